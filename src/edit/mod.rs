//! Changing, cloning and linking IR.
