//! Which stack slots can become values.

use crate::ir::{CastOp, FunctionRef, InstRef, Op};
use crate::{Inst, Intrinsic, Type};

/// A use of a slot's address that does not stand in the way of promotion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Touch {
    Load,
    Store,
    /// A call that only says something about the slot, or the same address for such calls alone.
    Remark,
}

/// Whether an instruction is an `alloca` that is only loaded and stored whole, and never as `volatile`.
///
/// Lifetime markers and assumptions do not count. It builds the body's use lists.
#[doc(alias = "isAllocaPromotable")]
#[track_caller]
pub fn is_promotable(function: FunctionRef<'_>, alloca: Inst) -> bool {
    let Op::Alloca(slot) = function.inst(alloca).op() else { return false };
    function.uses(alloca).all(|used| is_promotable_use(function.inst(used.user), used.index, slot.ty))
}

/// Whether [`is_promotable`] allows operand `index` of `user` to be an `alloca` of type `ty`.
///
/// For passes that walk all instructions anyway, and so need no use lists.
#[inline]
pub(in crate::passes) fn is_promotable_use(user: InstRef<'_>, index: usize, ty: Type) -> bool {
    touch(user, index, ty).is_some()
}

#[inline(always)]
pub(super) fn touch(user: InstRef<'_>, index: usize, ty: Type) -> Option<Touch> {
    match user.op() {
        Op::Load(loaded, access) => (loaded == ty && !access.volatile).then_some(Touch::Load),
        Op::Store(access) => {
            (index == 1 && !access.volatile && user.function().type_of(user.operand(0)) == ty).then_some(Touch::Store)
        }
        _ => is_remark(user).then_some(Touch::Remark),
    }
}

fn is_remark(user: InstRef<'_>) -> bool {
    let function = user.function();
    let is_only_for = |allowed: &[Intrinsic]| {
        let is_allowed = |call: InstRef<'_>| call.intrinsic().is_some_and(|called| allowed.contains(&called));
        // Nearly always a user close by settles it, which saves building the use lists.
        let close_by = std::iter::successors(user.next(), |inst| inst.next()).take(32);
        close_by.filter(|inst| inst.operands().any(|operand| operand == user.value())).all(is_allowed)
            && function.uses(user.id()).all(|used| is_allowed(function.inst(used.user)))
    };
    const REMARKS: [Intrinsic; 4] =
        [Intrinsic::LIFETIME_START, Intrinsic::LIFETIME_END, Intrinsic::ASSUME, Intrinsic::FAKE_USE];
    match user.op() {
        Op::Call(..) => user.intrinsic().is_some_and(|called| REMARKS.contains(&called)),
        Op::Gep(_) => {
            user.operands().skip(1).all(|index| function.as_i64(index) == Some(0)) && is_only_for(&REMARKS[..3])
        }
        Op::Cast(CastOp::BitCast, _) => is_only_for(&REMARKS[..3]),
        Op::Cast(CastOp::AddrSpaceCast, _) => is_only_for(&REMARKS[..2]),
        _ => false,
    }
}
