//! Terminators, phis and the pads of exceptions.

use super::operand::Values;
use super::{Args, Builder, Operand};
use crate::ir::{Block, Inst, Metadata, Node, Op, OrPanic, Tables, Type, Value};

impl Tables {
    /// The `!prof` of a `br`, `switch` or `select`: a weight for each target, in the order of the operands.
    #[doc(alias = "createBranchWeights")]
    pub fn branch_weights(&mut self, weights: &[u32]) -> Node {
        let mut fields = smallvec::SmallVec::<[Metadata; 8]>::from_slice(&[self.md_string("branch_weights")]);
        fields.extend(weights.iter().map(|&weight| self.const_int(Type::I32, weight.into()).into()));
        self.md_tuple(&fields)
    }

    /// The [`branch_weights`](Self::branch_weights) of a condition that almost never holds.
    #[doc(alias = "createUnlikelyBranchWeights")]
    pub fn unlikely_weights(&mut self) -> Node {
        self.branch_weights(&[1, (1 << 20) - 1])
    }
}

impl Builder<'_> {
    /// `ret` with a value.
    #[doc(alias = "CreateRet", alias = "build_return")]
    #[inline]
    #[track_caller]
    pub fn ret(&mut self, value: impl Operand) -> Inst {
        let value = self.operand(value, |b| b.view().return_type());
        self.ret_value(value)
    }

    #[track_caller]
    fn ret_value(&mut self, value: Value) -> Inst {
        self.fixed(Op::Ret, [value])
    }

    /// `ret void`
    #[doc(alias = "CreateRetVoid")]
    #[track_caller]
    pub fn ret_void(&mut self) -> Inst {
        self.fixed(Op::Ret, [])
    }

    /// Returns the struct or array of these members.
    #[doc(alias = "CreateAggregateRet", alias = "build_aggregate_return")]
    #[track_caller]
    pub fn ret_aggregate(&mut self, members: impl Args) -> Inst {
        let value = self.aggregate(self.view().return_type(), members);
        self.ret(value)
    }

    /// `br`
    #[doc(alias = "CreateBr", alias = "build_unconditional_branch")]
    #[track_caller]
    pub fn br(&mut self, target: Block) -> Inst {
        self.fixed(Op::Br, [target.into()])
    }

    /// `br` on a condition.
    #[doc(alias = "CreateCondBr", alias = "build_conditional_branch")]
    #[track_caller]
    pub fn cond_br(&mut self, condition: Value, if_true: Block, if_false: Block) -> Inst {
        self.fixed(Op::CondBr, [condition, if_true.into(), if_false.into()])
    }

    /// `switch`, with no cases until [`add_case`](Self::add_case).
    #[doc(alias = "CreateSwitch", alias = "build_switch")]
    #[track_caller]
    pub fn switch(&mut self, value: Value, default: Block) -> Inst {
        self.add_any(Op::Switch, &[value, default.into()])
    }

    /// Adds a case to a `switch`. Panics on any other instruction.
    #[doc(alias = "addCase")]
    #[track_caller]
    pub fn add_case(&mut self, switch: Inst, value: impl Operand, target: Block) {
        let value = self.like(value, self.view().inst(switch).operand(0));
        self.try_add_operands(switch, &[value, target.into()]).or_panic();
    }

    /// `indirectbr`
    #[doc(alias = "CreateIndirectBr", alias = "build_indirect_branch")]
    #[track_caller]
    pub fn indirect_br(&mut self, address: Value, targets: &[Block]) -> Inst {
        self.add_with_targets(Op::IndirectBr, address, targets.iter().copied())
    }

    /// `unreachable`
    #[doc(alias = "CreateUnreachable", alias = "build_unreachable")]
    #[track_caller]
    pub fn unreachable(&mut self) -> Inst {
        self.add_any(Op::Unreachable, &[])
    }

    /// `phi`, with the edges that are known by now.
    #[doc(alias = "CreatePHI", alias = "build_phi")]
    #[track_caller]
    pub fn phi(&mut self, ty: Type, incoming: &[(Value, Block)]) -> Value {
        let operands: Values = incoming.iter().flat_map(|&(value, block)| [value, block.into()]).collect();
        self.add_any(Op::Phi(ty), &operands).into()
    }

    /// Adds an edge to a `phi`. Panics on any other value.
    #[doc(alias = "addIncoming")]
    #[track_caller]
    pub fn add_incoming(&mut self, phi: Value, value: impl Operand, from: Block) {
        let inst = self.view().definition(phi).filter(|inst| matches!(inst.op(), Op::Phi(_)));
        let inst = inst.expect("only a phi has incoming values").id();
        let value = self.like(value, phi);
        self.try_add_operands(inst, &[value, from.into()]).or_panic();
    }

    /// `landingpad`. A clause of array type is a `filter`, and any other a `catch`.
    #[doc(alias = "CreateLandingPad", alias = "build_landing_pad")]
    #[track_caller]
    pub fn landing_pad(&mut self, ty: Type, clauses: &[Value]) -> Value {
        self.add_any(Op::LandingPad { ty, cleanup: false }, clauses).into()
    }

    /// A [`landing_pad`](Self::landing_pad) with `cleanup`, which is entered even if no clause matches.
    #[doc(alias = "setCleanup")]
    #[track_caller]
    pub fn cleanup_landing_pad(&mut self, ty: Type, clauses: &[Value]) -> Value {
        self.add_any(Op::LandingPad { ty, cleanup: true }, clauses).into()
    }

    /// `resume`
    #[doc(alias = "CreateResume", alias = "build_resume")]
    #[track_caller]
    pub fn resume(&mut self, exception: Value) -> Inst {
        self.add_any(Op::Resume, &[exception])
    }

    /// `catchswitch`, within a pad or none. Without `unwind`, it unwinds to the caller.
    #[doc(alias = "CreateCatchSwitch")]
    #[track_caller]
    pub fn catch_switch(&mut self, parent: Option<Value>, handlers: &[Block], unwind: Option<Block>) -> Value {
        let (op, parent) = (Op::CatchSwitch { unwinds: unwind.is_some() }, self.parent_pad(parent));
        self.add_with_targets(op, parent, unwind.into_iter().chain(handlers.iter().copied())).into()
    }

    /// `catchpad`
    #[doc(alias = "CreateCatchPad")]
    #[track_caller]
    pub fn catch_pad(&mut self, switch: Value, args: impl Args) -> Value {
        let operands = self.values(&[switch], &args);
        self.add_any(Op::CatchPad, &operands).into()
    }

    /// `cleanuppad`, within a pad or none.
    #[doc(alias = "CreateCleanupPad")]
    #[track_caller]
    pub fn cleanup_pad(&mut self, parent: Option<Value>, args: impl Args) -> Value {
        let parent = self.parent_pad(parent);
        let operands = self.values(&[parent], &args);
        self.add_any(Op::CleanupPad, &operands).into()
    }

    /// `catchret`
    #[doc(alias = "CreateCatchRet")]
    #[track_caller]
    pub fn catch_ret(&mut self, pad: Value, target: Block) -> Inst {
        self.add_with_targets(Op::CatchRet, pad, [target])
    }

    /// `cleanupret`. Without `unwind`, it unwinds to the caller.
    #[doc(alias = "CreateCleanupRet")]
    #[track_caller]
    pub fn cleanup_ret(&mut self, pad: Value, unwind: Option<Block>) -> Inst {
        self.add_with_targets(Op::CleanupRet, pad, unwind)
    }

    fn parent_pad(&mut self, parent: Option<Value>) -> Value {
        parent.unwrap_or_else(|| self.const_zero(Type::TOKEN))
    }

    #[track_caller]
    fn add_with_targets(&mut self, op: Op, first: Value, targets: impl IntoIterator<Item = Block>) -> Inst {
        let operands: Values = [first].into_iter().chain(targets.into_iter().map(Value::from)).collect();
        self.add_any(op, &operands)
    }
}
