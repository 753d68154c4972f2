//! Tests of `bitcode_read`.
