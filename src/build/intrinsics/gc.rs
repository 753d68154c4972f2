//! The intrinsics of garbage collection by statepoints.

use smallvec::SmallVec;

use crate::build::{Args, Builder, Call};
use crate::ir::{AttrKind, AttrPlace, Attribute, Block, Intrinsic, Op, OrPanic, Type, Value};

/// All about a statepoint but its call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statepoint<'a> {
    /// Its number in the stack map.
    pub id: u64,
    /// How many bytes to leave for patching in place of the call; zero for a real call.
    pub patch_bytes: u32,
    /// Whether the call leaves managed code.
    pub leaves_managed_code: bool,
    /// Whether the `deopt` state is live only on entry to the call.
    pub deopt_live_in: bool,
    /// The `deopt` bundle.
    pub deopt: Option<&'a [Value]>,
    /// The `gc-transition` bundle.
    pub transition: Option<&'a [Value]>,
    /// The pointers that the collector may move.
    pub live: &'a [Value],
}

impl Builder<'_> {
    /// Calls through `llvm.experimental.gc.statepoint`, and returns its token. Of `call`, the callee and type count.
    #[doc(alias = "CreateGCStatepointCall")]
    #[track_caller]
    pub fn gc_statepoint_call<'a>(
        &mut self,
        point: Statepoint<'_>,
        call: impl Into<Call<'a>>,
        args: impl Args,
    ) -> Value {
        self.statepoint(point, &call.into(), &args, &[])
    }

    /// As [`gc_statepoint_call`](Self::gc_statepoint_call), with an `invoke`.
    #[doc(alias = "CreateGCStatepointInvoke")]
    #[track_caller]
    pub fn gc_statepoint_invoke<'a>(
        &mut self,
        point: Statepoint<'_>,
        call: impl Into<Call<'a>>,
        args: impl Args,
        normal: Block,
        unwind: Block,
    ) -> Value {
        self.statepoint(point, &call.into(), &args, &[normal, unwind])
    }

    #[track_caller]
    fn statepoint(&mut self, point: Statepoint<'_>, call: &Call<'_>, args: &dyn Args, targets: &[Block]) -> Value {
        let (callee, ty) = self.callee_of(call).or_panic();
        let flags = u32::from(point.leaves_managed_code) | u32::from(point.deopt_live_in) << 1;
        let [patch_bytes, count, flags, zero] =
            [point.patch_bytes, args.count() as u32, flags, 0].map(|n| self.i32_of(n));
        let head = [self.value(point.id), patch_bytes, callee, count, flags];
        let mut operands = self.arguments(&head, ty, args).or_panic();
        let types = self.arg_types(&&operands[head.len()..], |own| own);
        self.check_arguments("statepoint", &types, ty).or_panic();
        operands.extend([zero; 2]);

        let live = Some(point.live).filter(|live| !live.is_empty());
        let bundles = [("deopt", point.deopt), ("gc-transition", point.transition), ("gc-live", live)];
        let bundles: SmallVec<[_; 3]> = bundles.into_iter().filter_map(|(tag, values)| Some((tag, values?))).collect();
        let pointer = self.type_of(callee);
        let statepoint = self.declare_intrinsic(Intrinsic::EXPERIMENTAL_GC_STATEPOINT, &[pointer]);
        let attributes = self.attr_list_of(&[(AttrPlace::Param(2), Some(Attribute::Type(AttrKind::ElementType, ty)))]);
        let call = Call::direct(statepoint).attributes(attributes).bundles(&bundles);
        let op = |site| if targets.is_empty() { Op::Call(site, None) } else { Op::Invoke(site) };
        self.try_any_call(&call, &&operands[..], targets, op).or_panic().into()
    }

    /// What the call in a statepoint returned.
    #[doc(alias = "CreateGCResult")]
    #[track_caller]
    pub fn gc_result(&mut self, ty: Type, token: Value) -> Value {
        self.overloaded_intrinsic(Intrinsic::EXPERIMENTAL_GC_RESULT, &[ty], [token])
    }

    /// A pointer as it is after a statepoint. `base` and `derived` are positions in [`Statepoint::live`].
    #[doc(alias = "CreateGCRelocate")]
    #[track_caller]
    pub fn gc_relocate(&mut self, ty: Type, token: Value, base: u32, derived: u32) -> Value {
        self.overloaded_intrinsic(Intrinsic::EXPERIMENTAL_GC_RELOCATE, &[ty], (token, base, derived))
    }

    /// The start of the object that a pointer is in.
    #[doc(alias = "CreateGCGetPointerBase")]
    #[track_caller]
    pub fn gc_pointer_base(&mut self, pointer: Value) -> Value {
        self.intrinsic_returning(Intrinsic::EXPERIMENTAL_GC_GET_POINTER_BASE, self.type_of(pointer), [pointer])
    }

    /// How far a pointer is from the start of its object, as an `i64`.
    #[doc(alias = "CreateGCGetPointerOffset")]
    #[track_caller]
    pub fn gc_pointer_offset(&mut self, pointer: Value) -> Value {
        self.intrinsic(Intrinsic::EXPERIMENTAL_GC_GET_POINTER_OFFSET, [pointer])
    }
}
