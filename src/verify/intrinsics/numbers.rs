//! Intrinsics of integer and floating-point arithmetic.

use super::{check_bounds, vectors};
use crate::ir::{CastOp, FloatClass, FloatPredicate, IntPredicate, Intrinsic, Intrinsic as I, Type, ensure};
use crate::verify::calls::Call;
use crate::verify::checker::Checked;

pub(super) fn check(call: &Call<'_>, intrinsic: Intrinsic) -> Checked {
    let result = call.signature.result;
    let width = || u64::from(call.body.scalar_type(result).int_width().unwrap_or(0));
    match intrinsic {
        I::BSWAP => ensure!(width() % 16 == 0, "it needs an even number of bytes"),
        I::SCMP | I::UCMP => {
            ensure!(width() >= 2, "the result needs at least two bits");
            vectors::check_lanes(call, call.arg_type(0), result)?;
        }
        I::SMUL_FIX | I::SMUL_FIX_SAT | I::SDIV_FIX | I::SDIV_FIX_SAT => check_bounds(call, &[(2, width())])?,
        I::UMUL_FIX | I::UMUL_FIX_SAT | I::UDIV_FIX | I::UDIV_FIX_SAT => check_bounds(call, &[(2, width() + 1)])?,
        I::LRINT | I::LLRINT | I::LROUND | I::LLROUND => vectors::check_lanes(call, call.arg_type(0), result)?,
        I::IS_FPCLASS | I::VP_IS_FPCLASS => check_bounds(call, &[(1, u64::from(FloatClass::ALL.bits()) + 1)])?,
        I::FPTRUNC_ROUND => ensure!(is_static_rounding(call.string(1)), "it needs a rounding mode that is not dynamic"),
        I::VP_ICMP => ensure!(call.string(2).and_then(IntPredicate::from_keyword).is_some(), "unknown predicate"),
        I::VP_FCMP | I::EXPERIMENTAL_CONSTRAINED_FCMP | I::EXPERIMENTAL_CONSTRAINED_FCMPS => {
            let predicate = call.string(2).and_then(FloatPredicate::from_keyword);
            ensure!(
                !matches!(predicate, None | Some(FloatPredicate::True | FloatPredicate::False)),
                "unknown predicate"
            );
        }
        I::EXPERIMENTAL_CONSTRAINED_LRINT
        | I::EXPERIMENTAL_CONSTRAINED_LLRINT
        | I::EXPERIMENTAL_CONSTRAINED_LROUND
        | I::EXPERIMENTAL_CONSTRAINED_LLROUND => {
            ensure!(!result.is_vector() && !call.arg_type(0).is_vector(), "it does not take vectors");
        }
        _ => {}
    }
    if let Some(op) = conversion(intrinsic) {
        let (from, shown) = (call.arg_type(0), |ty| call.body.show_type(ty));
        ensure!(call.body.can_cast(op, from, result), "it cannot convert {} to {}", shown(from), shown(result));
    }
    if intrinsic.name().starts_with("llvm.experimental.constrained.") {
        check_environment(call, intrinsic)?;
    }
    Ok(())
}

/// The instruction that an intrinsic converts like.
fn conversion(intrinsic: Intrinsic) -> Option<CastOp> {
    let name = intrinsic.name();
    let operation = name.strip_prefix("llvm.vp.").or(name.strip_prefix("llvm.experimental.constrained."))?;
    // The constrained `trunc` rounds.
    CastOp::from_keyword(operation.as_bytes()).filter(|_| intrinsic != I::EXPERIMENTAL_CONSTRAINED_TRUNC)
}

fn is_static_rounding(mode: Option<&[u8]>) -> bool {
    let direction = mode.and_then(|mode| mode.strip_prefix(b"round."));
    matches!(direction, Some(b"tonearest" | b"tonearestaway" | b"downward" | b"upward" | b"towardzero"))
}

/// The last argument says what becomes of exceptions. Metadata before it is the rounding mode, or a predicate.
fn check_environment(call: &Call<'_>, intrinsic: Intrinsic) -> Checked {
    let last = call.args.len() - 1;
    let behavior = call.string(last).and_then(|behavior| behavior.strip_prefix(b"fpexcept."));
    ensure!(matches!(behavior, Some(b"ignore" | b"maytrap" | b"strict")), "unknown exception behaviour");
    let compares = matches!(intrinsic, I::EXPERIMENTAL_CONSTRAINED_FCMP | I::EXPERIMENTAL_CONSTRAINED_FCMPS);
    if call.arg_type(last - 1) == Type::METADATA && !compares {
        let mode = call.string(last - 1);
        ensure!(is_static_rounding(mode) || mode == Some(b"round.dynamic"), "unknown rounding mode");
    }
    Ok(())
}
