//! An instruction with its operands by name.

use crate::ir::{
    Access, Alloca, AtomicOrdering, BinaryOp, Block, CallInfo, CastOp, CmpXchg, FloatPredicate, InstRef, IntPredicate,
    Op, Operands, RmwOp, SyncScope, TailCall, Type, Value,
};

/// An instruction taken apart by [`InstRef::kind`], to `match` on. Its type, flags and metadata are on the [`InstRef`].
///
/// The variants are those of [`Op`], which documents them.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names of the variants and fields say all that there is to say")]
pub enum InstKind<'m> {
    Ret {
        value: Option<Value>,
    },
    Br {
        target: Block,
    },
    CondBr {
        condition: Value,
        if_true: Block,
        if_false: Block,
    },
    /// [`InstRef::cases`] gives the cases.
    Switch {
        value: Value,
        default: Block,
    },
    IndirectBr {
        address: Value,
        targets: Operands<'m>,
    },
    Invoke {
        call: CallParts<'m>,
        normal: Block,
        unwind: Block,
    },
    CallBr {
        call: CallParts<'m>,
        fallthrough: Block,
        indirect: Operands<'m>,
    },
    Resume {
        exception: Value,
    },
    Unreachable,
    CleanupRet {
        pad: Value,
        unwind: Option<Block>,
    },
    CatchRet {
        pad: Value,
        target: Block,
    },
    CatchSwitch {
        parent: Value,
        unwind: Option<Block>,
        handlers: Operands<'m>,
    },
    FNeg {
        value: Value,
    },
    Binary {
        op: BinaryOp,
        left: Value,
        right: Value,
    },
    Cast {
        op: CastOp,
        value: Value,
        to: Type,
    },
    ICmp {
        predicate: IntPredicate,
        left: Value,
        right: Value,
    },
    FCmp {
        predicate: FloatPredicate,
        left: Value,
        right: Value,
    },
    Alloca {
        slot: Alloca,
        count: Value,
    },
    Load {
        ty: Type,
        address: Value,
        access: Access,
    },
    Store {
        value: Value,
        address: Value,
        access: Access,
    },
    Fence {
        ordering: AtomicOrdering,
        scope: SyncScope,
    },
    CmpXchg {
        address: Value,
        expected: Value,
        new: Value,
        exchange: CmpXchg,
    },
    AtomicRmw {
        op: RmwOp,
        address: Value,
        value: Value,
        access: Access,
    },
    Gep {
        element: Type,
        address: Value,
        indices: Operands<'m>,
    },
    /// [`InstRef::incoming`] gives the edges.
    Phi,
    Select {
        condition: Value,
        if_true: Value,
        if_false: Value,
    },
    Freeze {
        value: Value,
    },
    Call {
        call: CallParts<'m>,
        tail: Option<TailCall>,
    },
    VaArg {
        list: Value,
    },
    ExtractElement {
        vector: Value,
        index: Value,
    },
    InsertElement {
        vector: Value,
        element: Value,
        index: Value,
    },
    ShuffleVector {
        first: Value,
        second: Value,
        mask: Value,
    },
    ExtractValue {
        aggregate: Value,
        indices: Operands<'m>,
    },
    InsertValue {
        aggregate: Value,
        member: Value,
        indices: Operands<'m>,
    },
    LandingPad {
        cleanup: bool,
        clauses: Operands<'m>,
    },
    CatchPad {
        catch_switch: Value,
        args: Operands<'m>,
    },
    CleanupPad {
        parent: Value,
        args: Operands<'m>,
    },
    /// Its operands are too few, or one is not the block that it should be. Only `_unchecked` methods make such.
    Malformed,
}

/// What `call`, `invoke` and `callbr` share. [`InstRef::bundles`] gives the operand bundles.
#[doc(alias = "CallBase")]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CallParts<'m> {
    /// What is called: a function, any other pointer, or inline assembly.
    pub callee: Value,
    /// The arguments.
    pub args: Operands<'m>,
    /// The function type, attributes and calling convention.
    pub info: CallInfo<'m>,
}

impl<'m> InstRef<'m> {
    /// The instruction with its operands by name.
    ///
    /// ```
    /// use irena::ir::InstKind;
    ///
    /// let module = irena::read(b"define void @f(ptr %p) {\n store i32 7, ptr %p\n ret void\n}", "demo")?;
    /// let f = module.bodies().next().unwrap();
    /// let InstKind::Store { value, address, .. } = f.all_insts().next().unwrap().kind() else { unreachable!() };
    /// assert_eq!((f.as_i64(value), address), (Some(7), f.arg(0)));
    /// # Ok::<(), irena::ReadError>(())
    /// ```
    #[doc(alias = "dyn_cast")]
    #[inline]
    pub fn kind(self) -> InstKind<'m> {
        self.well_formed_kind().unwrap_or(InstKind::Malformed)
    }

    /// Takes the operands in order, so the fields below must be written in that order.
    #[inline]
    fn well_formed_kind(self) -> Option<InstKind<'m>> {
        use InstKind as K;
        let mut rest = self.operands();
        let block = |value: Option<Value>| value?.as_block();
        let call = |rest: &mut Operands<'m>| {
            let call = CallParts { callee: rest.next()?, args: self.args(), info: self.call_info()? };
            *rest = rest.slice((call.args.len() + call.info.bundle_operand_count()).min(rest.len())..);
            Some(call)
        };
        Some(match self.op() {
            Op::Ret => K::Ret { value: rest.next() },
            Op::Br => K::Br { target: block(rest.next())? },
            Op::CondBr => {
                K::CondBr { condition: rest.next()?, if_true: block(rest.next())?, if_false: block(rest.next())? }
            }
            Op::Switch => K::Switch { value: rest.next()?, default: block(rest.next())? },
            Op::IndirectBr => K::IndirectBr { address: rest.next()?, targets: rest },
            Op::Invoke(_) => {
                K::Invoke { call: call(&mut rest)?, normal: block(rest.next())?, unwind: block(rest.next())? }
            }
            Op::CallBr(_) => K::CallBr { call: call(&mut rest)?, fallthrough: block(rest.next())?, indirect: rest },
            Op::Resume => K::Resume { exception: rest.next()? },
            Op::Unreachable => K::Unreachable,
            Op::CleanupRet => K::CleanupRet { pad: rest.next()?, unwind: block(rest.next()) },
            Op::CatchRet => K::CatchRet { pad: rest.next()?, target: block(rest.next())? },
            Op::CatchSwitch { unwinds } => K::CatchSwitch {
                parent: rest.next()?,
                unwind: if unwinds { Some(block(rest.next())?) } else { None },
                handlers: rest,
            },
            Op::FNeg => K::FNeg { value: rest.next()? },
            Op::Binary(op) => K::Binary { op, left: rest.next()?, right: rest.next()? },
            Op::Cast(op, to) => K::Cast { op, value: rest.next()?, to },
            Op::ICmp(predicate) => K::ICmp { predicate, left: rest.next()?, right: rest.next()? },
            Op::FCmp(predicate) => K::FCmp { predicate, left: rest.next()?, right: rest.next()? },
            Op::Alloca(slot) => K::Alloca { slot, count: rest.next()? },
            Op::Load(ty, access) => K::Load { ty, address: rest.next()?, access },
            Op::Store(access) => K::Store { value: rest.next()?, address: rest.next()?, access },
            Op::Fence(ordering, scope) => K::Fence { ordering, scope },
            Op::CmpXchg(exchange) => {
                K::CmpXchg { address: rest.next()?, expected: rest.next()?, new: rest.next()?, exchange }
            }
            Op::AtomicRmw(op, access) => K::AtomicRmw { op, address: rest.next()?, value: rest.next()?, access },
            Op::Gep(element) => K::Gep { element, address: rest.next()?, indices: rest },
            Op::Phi(_) => K::Phi,
            Op::Select => K::Select { condition: rest.next()?, if_true: rest.next()?, if_false: rest.next()? },
            Op::Freeze => K::Freeze { value: rest.next()? },
            Op::Call(_, tail) => K::Call { call: call(&mut rest)?, tail },
            Op::VaArg(_) => K::VaArg { list: rest.next()? },
            Op::ExtractElement => K::ExtractElement { vector: rest.next()?, index: rest.next()? },
            Op::InsertElement => K::InsertElement { vector: rest.next()?, element: rest.next()?, index: rest.next()? },
            Op::ShuffleVector => K::ShuffleVector { first: rest.next()?, second: rest.next()?, mask: rest.next()? },
            Op::ExtractValue => K::ExtractValue { aggregate: rest.next()?, indices: rest },
            Op::InsertValue => K::InsertValue { aggregate: rest.next()?, member: rest.next()?, indices: rest },
            Op::LandingPad { cleanup, .. } => K::LandingPad { cleanup, clauses: rest },
            Op::CatchPad => K::CatchPad { catch_switch: rest.next()?, args: rest },
            Op::CleanupPad => K::CleanupPad { parent: rest.next()?, args: rest },
        })
    }
}
