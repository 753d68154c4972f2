//! Older forms of IR to LLVM 22's, once for both readers.
