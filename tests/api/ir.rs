//! Tests of `ir`.
