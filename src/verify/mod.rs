//! LLVM's rules for valid IR.
