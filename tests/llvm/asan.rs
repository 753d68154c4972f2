//! Tests of `asan`.
