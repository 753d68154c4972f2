//! What follows from a function's control flow.
