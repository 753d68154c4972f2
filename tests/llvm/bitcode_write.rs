//! Tests of `bitcode_write`.
