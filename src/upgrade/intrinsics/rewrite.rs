//! Building the instructions that replace one call. Every step is checked, since the call may be malformed.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::Rebuilding;
use super::order::{Declarations, Rank};
use super::rule::{Arg, bfloats_like};
use crate::ir::{
    Access, Align, AttrList, CallInfo, CastOp, Constant, Flags, Function, FunctionMut, Inst, InstRef, Intrinsic, Lanes,
    Op, Position, RmwOp, Type, Value,
};

/// Builds the replacement and returns its result, which may be any value if the call has none.
pub(super) type Build = fn(&mut Rewrite<'_>) -> Option<Value>;

pub(super) type Values = SmallVec<[Value; 8]>;

/// What a [`Build`] returns for a call without a result.
pub(super) const NO_RESULT: Option<Value> = Some(Value::FALSE);

/// One call that is being replaced. It dereferences to the body. New instructions get the call's debug location.
pub(super) struct Rewrite<'r> {
    body: FunctionMut<'r>,
    declarations: &'r mut Declarations,
    call: Inst,
    how: Rebuilding,
    rank: Rank,
    added: SmallVec<[Inst; 8]>,
}

impl<'r> Rewrite<'r> {
    /// Returns the new result. The old call is left without a name; on failure, all is as it was.
    pub(super) fn run(
        body: FunctionMut<'r>,
        declarations: &'r mut Declarations,
        call: Inst,
        how: Rebuilding,
        rank: Rank,
    ) -> Option<Value> {
        let mut rewrite = Self { body, declarations, call, how, rank, added: SmallVec::new() };
        let result = (how.build)(&mut rewrite).filter(|&result| rewrite.can_replace(result));
        match result {
            Some(_) => rewrite.body.set_name(call, ""),
            None => rewrite.added.iter().for_each(|&inst| rewrite.body.erase_unchecked(inst)),
        }
        result
    }

    /// An old value would not do, as it may be replaced in the same sweep.
    fn can_replace(&self, result: Value) -> bool {
        let is_settled = result.as_inst().is_none_or(|inst| self.added.contains(&inst));
        self.ty().is_void() || (is_settled && self.type_of(result) == self.ty())
    }

    /// The old call.
    pub(super) fn old(&self) -> InstRef<'_> {
        self.body.view().inst(self.call)
    }

    /// The type of the old result.
    pub(super) fn ty(&self) -> Type {
        self.old().ty()
    }

    /// An argument of the old call.
    pub(super) fn arg(&self, index: usize) -> Option<Value> {
        self.old().args().get(index)
    }

    /// An argument of the old call that is an integer constant, as unsigned.
    pub(super) fn number(&self, index: usize) -> Option<u64> {
        self.as_u64(self.arg(index)?)
    }

    /// The intrinsic that the rule names.
    pub(super) fn intrinsic(&self) -> Option<Intrinsic> {
        self.how.intrinsic
    }

    /// The arguments that the rule lists.
    pub(super) fn listed_args(&mut self) -> Option<Values> {
        let mut values = Values::new();
        for &arg in self.how.args {
            match arg {
                Arg::All => values.extend(self.old().args()),
                Arg::At(index) => values.push(self.arg(index)?),
                Arg::Bfloats(index) => {
                    let (bits, ty) = self.arg(index).map(|arg| (arg, self.type_of(arg)))?;
                    let ty = bfloats_like(self, ty)?;
                    values.push(self.cast(CastOp::BitCast, bits, ty)?);
                }
                Arg::False => values.push(Value::FALSE),
                Arg::Int(ty, number) => values.push(self.const_int(ty, number)),
                Arg::NullLike(index) => values.push(self.constant_of(self.type_of(self.arg(index)?), Constant::Null)?),
                Arg::NoToken => values.push(self.constant_of(Type::TOKEN, Constant::Null)?),
            }
        }
        Some(values)
    }

    pub(super) fn constant_of(&mut self, ty: Type, constant: Constant<'_>) -> Option<Value> {
        self.try_constant(ty, constant).ok()
    }

    /// Adds an instruction, unless it folds to a constant.
    pub(super) fn emit(&mut self, op: Op, operands: &[Value]) -> Option<Value> {
        if let Ok(Some(folded)) = self.try_fold(op, Flags::empty(), operands) {
            return Some(folded);
        }
        let ty = self.try_result_type(op, Flags::empty(), operands).ok().filter(|_| !self.is_full())?;
        let location = self.old().location();
        let inst = self.body.place_any(Position::Before(self.call), op, Flags::empty(), ty, operands, location);
        self.added.push(inst);
        Some(inst.into())
    }

    /// Names a value that was added here.
    pub(super) fn named(&mut self, value: Value, name: impl AsRef<[u8]>) -> Value {
        if value.as_inst().is_some_and(|inst| self.added.contains(&inst)) {
            self.body.set_name(value, name);
        }
        value
    }

    /// Gives a value that was added here the name of the old call.
    pub(super) fn take_name(&mut self, value: Value) -> Value {
        if !self.old().name().is_empty() && value.as_inst().is_some_and(|inst| self.added.contains(&inst)) {
            self.body.take_name(value, self.call);
        }
        value
    }

    /// Gives a value that was added here the name of the old call, with a suffix.
    pub(super) fn share_name(&mut self, value: Value) -> Value {
        let name = SmallVec::<[u8; 32]>::from_slice(self.old().name());
        self.named(value, name)
    }

    pub(super) fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Option<Value> {
        if self.type_of(value) == ty { Some(value) } else { self.emit(Op::Cast(op, ty), &[value]) }
    }

    /// The value in another type. An integer that has to grow does so by `widen`.
    pub(super) fn coerce(&mut self, value: Value, ty: Type, widen: CastOp) -> Option<Value> {
        let op = match self.type_of(value).int_width().zip(ty.int_width()) {
            Some((from, to)) if from < to => widen,
            Some(_) => CastOp::Trunc,
            None if ty.is_pointer() => CastOp::AddrSpaceCast,
            None => CastOp::BitCast,
        };
        self.cast(op, value, ty)
    }

    pub(super) fn extract(&mut self, aggregate: Value, index: usize) -> Option<Value> {
        let index = self.const_int(Type::I32, index as i64);
        self.emit(Op::ExtractValue, &[aggregate, index])
    }

    pub(super) fn shuffle(&mut self, left: Value, right: Value, mask: impl IntoIterator<Item = u32>) -> Option<Value> {
        let mask: Values = mask.into_iter().map(|lane| self.const_int(Type::I32, lane.into())).collect();
        let ty = self.try_vector_type(Type::I32, Lanes::fixed(mask.len() as u32)).ok()?;
        let mask = self.constant_of(ty, Constant::Aggregate(&mask))?;
        self.emit(Op::ShuffleVector, &[left, right, mask])
    }

    /// An `atomicrmw` at the old call's first argument, aligned to the size of the value.
    pub(super) fn atomic(&mut self, op: RmwOp, value: Value, access: Access) -> Option<Value> {
        let ty = Some(self.type_of(value)).filter(|&ty| self.is_sized(ty))?;
        let align = Align::try_new(self.store_size(ty).fixed()?)?;
        self.emit(Op::AtomicRmw(op, Access { align, ..access }), &[self.arg(0)?, value])
    }

    /// The declaration of an intrinsic for these arguments, and for this result if that decides anything.
    pub(super) fn declare(&mut self, intrinsic: Intrinsic, result: Option<Type>, args: &[Value]) -> Option<Function> {
        let types: SmallVec<[Type; 8]> = args.iter().map(|&arg| self.type_of(arg)).collect();
        let overloads = self.deduce_overloads(intrinsic, result, &types)?;
        self.declarations.for_call(&mut self.body, intrinsic, &overloads, self.rank)
    }

    /// The declaration of the intrinsic that the rule names.
    pub(super) fn callee(&mut self, args: &[Value]) -> Option<Function> {
        self.how.callee.or_else(|| {
            let intrinsic = self.how.intrinsic?;
            self.declare(intrinsic, None, args).or_else(|| self.declare(intrinsic, Some(self.ty()), args))
        })
    }

    /// The type of a parameter of a function.
    pub(super) fn param_type(&self, callee: Function, index: usize) -> Option<Type> {
        self.signature(self.global(callee).value_type).params.get(index).copied()
    }

    /// A call, with each argument cast to the type of its parameter.
    pub(super) fn call(&mut self, callee: Function, args: &[Value]) -> Option<Value> {
        let mut operands = Values::from_slice(&[callee.into()]);
        for (index, &arg) in args.iter().enumerate() {
            let ty = self.param_type(callee, index).unwrap_or(self.type_of(arg));
            operands.push(self.coerce(arg, ty, CastOp::ZExt)?);
        }
        let info = CallInfo::new(self.global(callee).value_type);
        let site = self.call_site(info);
        self.emit(Op::Call(site, None), &operands)
    }

    /// A call of any intrinsic. See [`declare`](Self::declare).
    pub(super) fn call_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        result: Option<Type>,
        args: &[Value],
    ) -> Option<Value> {
        let callee = self.declare(intrinsic, result, args)?;
        self.call(callee, args)
    }

    /// A call of a target's intrinsic, by its full name.
    pub(super) fn call_named(&mut self, name: &str, result: Option<Type>, args: &[Value]) -> Option<Value> {
        self.call_intrinsic(Intrinsic::from_name(name)?, result, args)
    }

    /// Gives the callee of a call that was added here the turn of the retired declaration, also in bitcode.
    pub(super) fn declared_in_turn(&mut self, call: Value) -> Option<Value> {
        let callee = self.view().definition(call)?.called_function()?;
        self.declarations.request(callee, self.rank);
        Some(call)
    }

    /// The call that the rule describes.
    pub(super) fn listed_call(&mut self) -> Option<Value> {
        let args = self.listed_args()?;
        let callee = self.callee(&args)?;
        self.call(callee, &args)
    }

    /// Gives a call that was added here these attributes and, if asked, the old call's `tail`.
    pub(super) fn dress(&mut self, call: Value, attributes: AttrList, keeps_tail: bool) -> Option<Inst> {
        let new = self.view().definition(call)?;
        let (inst, operands) = (new.id(), new.operands().collect::<Values>());
        let (Op::Call(site, _), Op::Call(_, tail)) = (new.op(), self.old().op()) else { return None };
        let (ty, site) = (new.ty(), self.changed_call_site(site, |_, info| info.attributes = attributes));
        self.rewrite_unchecked(inst, Op::Call(site, tail.filter(|_| keeps_tail)), Flags::empty(), ty, &operands);
        Some(inst)
    }

    /// The value in the type of the old result, if there is one.
    pub(super) fn result(&mut self, value: Value, widen: CastOp) -> Option<Value> {
        if self.ty().is_void() { NO_RESULT } else { self.coerce(value, self.ty(), widen) }
    }
}

/// The call that the rule describes, under the old one's name. A narrower result is signed.
pub(super) fn named_call(call: &mut Rewrite<'_>) -> Option<Value> {
    let new = call.listed_call()?;
    let result = call.result(new, CastOp::SExt)?;
    call.take_name(new);
    Some(result)
}

/// The call that the rule describes. A narrower result is unsigned.
pub(super) fn unnamed_call(call: &mut Rewrite<'_>) -> Option<Value> {
    let new = call.listed_call()?;
    call.result(new, CastOp::ZExt)
}

impl<'r> Deref for Rewrite<'r> {
    type Target = FunctionMut<'r>;

    fn deref(&self) -> &FunctionMut<'r> {
        &self.body
    }
}

impl DerefMut for Rewrite<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.body
    }
}
