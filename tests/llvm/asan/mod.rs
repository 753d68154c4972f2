//! AddressSanitizer against `opt-22`, and under the real runtime.

mod exact;
mod runtime;
