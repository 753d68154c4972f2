//! Tests of `passes`.
