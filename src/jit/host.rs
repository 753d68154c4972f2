//! What compiled code takes from the process: symbols of libraries, and operations that Cranelift lacks.

use std::ffi::CString;

/// The address of a symbol of the process, or of libm, which a Rust program need not have loaded.
pub(super) fn symbol(name: &[u8]) -> Option<u64> {
    let name = CString::new(name).ok()?;
    // SAFETY: the strings end in NUL, the handle is checked, and libm is never closed.
    let address = unsafe {
        let mut address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        if address.is_null() {
            let libm = libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY);
            address = if libm.is_null() { libm } else { libc::dlsym(libm, name.as_ptr()) };
        }
        address
    };
    (!address.is_null()).then(|| address.expose_provenance() as u64)
}

/// Defines, for each C function, a Rust function that gives its address.
macro_rules! helpers {
    ($(fn $name:ident($($param:ident: $ty:ty),*) -> $result:ty $body:block)*) => {$(
        pub(super) fn $name() -> u64 {
            extern "C" fn $name($($param: $ty),*) -> $result $body
            ($name as *const u8).expose_provenance() as u64
        }
    )*};
}

// A division that IR leaves undefined gives zero: a panic could not unwind through compiled code.
helpers! {
    fn unsigned_quotient(left: u128, right: u128) -> u128 { left.checked_div(right).unwrap_or(0) }
    fn unsigned_remainder(left: u128, right: u128) -> u128 { left.checked_rem(right).unwrap_or(0) }
    fn signed_quotient(left: i128, right: i128) -> i128 { left.checked_div(right).unwrap_or(0) }
    fn signed_remainder(left: i128, right: i128) -> i128 { left.checked_rem(right).unwrap_or(0) }
    fn unsigned_product_overflows(left: u128, right: u128) -> bool { left.checked_mul(right).is_none() }
    fn signed_product_overflows(left: i128, right: i128) -> bool { left.checked_mul(right).is_none() }
    fn unsigned_to_float(number: u128) -> f32 { number as f32 }
    fn unsigned_to_double(number: u128) -> f64 { number as f64 }
    fn signed_to_float(number: i128) -> f32 { number as f32 }
    fn signed_to_double(number: i128) -> f64 { number as f64 }
    fn double_to_unsigned(number: f64) -> u128 { number as u128 }
    fn double_to_signed(number: f64) -> i128 { number as i128 }
    fn float_power(base: f32, exponent: i32) -> f32 { base.powi(exponent) }
    fn double_power(base: f64, exponent: i32) -> f64 { base.powi(exponent) }
    fn cpuid(leaf: u32, sub_leaf: u32) -> u128 {
        std::cfg_select! {
            target_arch = "x86_64" => {
                let std::arch::x86_64::CpuidResult { eax, ebx, ecx, edx } = std::arch::x86_64::__cpuid_count(leaf, sub_leaf);
                [edx, ecx, ebx, eax].into_iter().fold(0, |all, register| all << 32 | u128::from(register))
            }
            _ => { unreachable!("no JIT can be made on this host, to ask for leaf {leaf}.{sub_leaf}") }
        }
    }
}
