//! The one pass over a function's instructions: structure, handles and types.
//!
//! What looks beyond one instruction is put off until the pass has shown that the body is safe to look at.

use super::checker::{Checker, Mark};
use super::debug::FunctionDebugInfo;
use super::flow::Flow;
use super::lookup::PassedTypes;
use super::{Rule, calls, constants};
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{
    Attachments, Block, CastOp, Constant, Error, FunctionRef, Inst, InstRef, Op, SyncScope, Type, Typed, Value, invalid,
};

/// Where in its block an instruction belongs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Phi,
    Ordinary,
    Terminator,
}

/// Memory that is reused from one body to the next.
#[derive(Default)]
pub(super) struct BodyScratch {
    operands: (Vec<Value>, Vec<Type>),
    /// By `Inst::index`: the visit in which its result became available to the rest of its block.
    defined: Vec<u64>,
    /// Counts the blocks of all bodies, so that `defined` needs no clearing.
    visit: u64,
    entry_visit: u64,
    /// The uses that only the dominator tree can vouch for, phis aside.
    pub far_uses: Vec<FarUse>,
    pub blocks_with_phis: Vec<Block>,
    /// Well-typed instructions that have rules of their own.
    pub special: Vec<Inst>,
    pub traits: Traits,
    pub flow: Flow,
    /// The types that an `alloca` may hold, and that `byval` may copy.
    pub stack_types: PassedTypes,
    /// The types that hold nothing scalable.
    pub indexed_types: PassedTypes,
    pub case_values: Vec<Ref>,
    pub debug: FunctionDebugInfo,
}

#[derive(Clone, Copy)]
pub(super) struct FarUse {
    pub definition: Ref,
    pub user: Ref,
    pub index: u32,
}

bitflags::bitflags! {
    /// What the pass has seen in a body.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Traits: u8 {
        /// A stale handle or a misplaced terminator, so that no rule can follow an operand or an edge.
        const UNSOUND = 1;
        const ILL_TYPED = 1 << 1;
        const EXCEPTIONS = 1 << 2;
        const CONVERGENCE_CONTROL = 1 << 3;
        const SWIFT_ERROR = 1 << 4;
        const LOCAL_ESCAPE = 1 << 5;
    }
}

impl<'m> Checker<'m> {
    pub(super) fn body(&mut self, body: FunctionRef<'m>) {
        let Some(entry) = body.entry() else { return self.fault(Rule::Structure, None, "the body has no blocks") };
        body.prefetch();
        let scratch = &mut self.scratch;
        if scratch.defined.len() < body.inst_bound() {
            scratch.defined.resize(body.inst_bound(), 0);
        }
        scratch.entry_visit = scratch.visit + 1;
        scratch.far_uses.clear();
        scratch.blocks_with_phis.clear();
        scratch.special.clear();
        scratch.traits = Traits::empty();
        scratch.flow.forget();
        scratch.debug.begin(body);
        for (number, block) in body.blocks().enumerate() {
            self.block(body, block, number, entry);
        }
        if self.scratch.traits.contains(Traits::UNSOUND) {
            return;
        }
        self.phis_and_dominance(body);
        let special = std::mem::take(&mut self.scratch.special);
        for &inst in &special {
            self.inst = Some(inst);
            self.special_instruction(body.inst(inst));
        }
        self.restricted_values(body);
        let traits = self.scratch.traits;
        if !traits.contains(Traits::ILL_TYPED) {
            if traits.contains(Traits::EXCEPTIONS) {
                self.exceptions(body, &special);
            }
            if traits.contains(Traits::CONVERGENCE_CONTROL) {
                self.convergence(body);
            }
        }
        self.scratch.special = special;
    }

    #[cold]
    fn unsound(&mut self, rule: Rule, cause: impl ToString) {
        self.scratch.traits |= Traits::UNSOUND;
        self.fault(rule, None, cause);
    }

    #[inline]
    fn block(&mut self, body: FunctionRef<'m>, block: Block, number: usize, entry: Block) {
        self.scratch.visit += 1;
        self.inst = None;
        let (mut phis, mut others, mut ended) = (0, 0, false);
        for inst in body.insts(block) {
            if ended {
                self.unsound(Rule::Structure, "a terminator must be the last instruction of its block");
            }
            self.inst = Some(inst.id());
            let role = self.instruction(inst);
            ended = role == Role::Terminator;
            if role != Role::Phi {
                others += 1;
            } else if others == 0 {
                phis += 1;
            } else {
                self.fault(Rule::Phi, None, "a phi must come before all other instructions of its block");
            }
            if ended && inst.operands().refs.contains(&entry.raw) {
                self.fault(Rule::Structure, None, "the entry block cannot be a target");
            }
        }
        if phis > 0 {
            self.scratch.blocks_with_phis.push(block);
        }
        if !ended {
            let name = match body.name(block) {
                [] => format!("number {number}, counting from 0,"),
                name => format!("%{}", name.escape_ascii()),
            };
            self.unsound(Rule::Structure, format_args!("block {name} does not end in a terminator"));
        } else if body.trailing_records(block).next().is_some() {
            self.fault(Rule::DebugForm, None, "debug records cannot follow a terminator");
        }
    }

    /// Each arm gets its own copy of the checks, with only the rule of its operation left in it.
    #[inline(always)]
    fn instruction(&mut self, inst: InstRef<'m>) -> Role {
        let (count, op) = (inst.operands().len(), inst.op());
        let is_valid = match (op, count) {
            (Op::Load(..), 1) => self.with_operands::<1>(inst, op),
            (Op::Store(_), 2) => self.with_operands::<2>(inst, op),
            (Op::Gep(_), 2) => self.with_operands::<2>(inst, op),
            (Op::Gep(_), 3) => self.with_operands::<3>(inst, op),
            (Op::Binary(_), 2) => self.with_operands::<2>(inst, op),
            (Op::ICmp(_), 2) => self.with_operands::<2>(inst, op),
            (Op::Cast(..), 1) => self.with_operands::<1>(inst, op),
            (Op::Br, 1) => self.with_operands::<1>(inst, op),
            (Op::CondBr, 3) => self.with_operands::<3>(inst, op),
            (Op::Phi(_), 4) => self.with_operands::<4>(inst, op),
            (Op::Call(..), 2) => self.with_operands::<2>(inst, op),
            (Op::Call(..), 3) => self.with_operands::<3>(inst, op),
            (Op::Alloca(_), 1) => self.with_operands::<1>(inst, op),
            (Op::Unreachable, 0) => self.with_operands::<0>(inst, op),
            _ => self.with_any_operands(inst),
        };
        if is_valid {
            if let Some(location) = inst.location() {
                self.location(location);
            }
            if inst.has_records() {
                self.records(inst);
            }
            let list = inst.attachments();
            let is_known = match op {
                Op::Load(..) | Op::Store(_) => self.access_attachments.get(list.id as usize),
                _ => false,
            };
            if !is_known & (list != Attachments::EMPTY) {
                self.attachments(inst);
            }
        }
        match op {
            Op::Phi(_) => Role::Phi,
            _ if op.is_terminator() => Role::Terminator,
            _ => Role::Ordinary,
        }
    }

    #[inline(always)]
    fn with_operands<const N: usize>(&mut self, inst: InstRef<'m>, op: Op) -> bool {
        self.is_well_typed(inst, op, &mut [Value::NULL; N], &mut [Type::VOID; N])
    }

    #[inline(never)]
    fn with_any_operands(&mut self, inst: InstRef<'m>) -> bool {
        let ((mut values, mut types), count) = (std::mem::take(&mut self.scratch.operands), inst.operands().len());
        if values.len() < count {
            values.resize(count, Value::NULL);
            types.resize(count, Type::VOID);
        }
        let is_valid = self.is_well_typed(inst, inst.op(), &mut values[..count], &mut types[..count]);
        self.scratch.operands = (values, types);
        is_valid
    }

    /// The two slices are room for the operands.
    #[inline(always)]
    fn is_well_typed(&mut self, inst: InstRef<'m>, op: Op, values: &mut [Value], types: &mut [Type]) -> bool {
        let (body, operands) = (inst.function(), inst.operands());
        let refs = &operands.refs[..values.len()];
        for index in 0..values.len() {
            values[index] = Value::from_ref(refs[index], operands.tags);
            let Some(ty) = self.operand(inst, op, index, values[index]) else {
                self.scratch.traits |= Traits::UNSOUND;
                return false;
            };
            types[index] = ty;
        }
        // An invoke's result is there on one edge only.
        if !matches!(op, Op::Invoke(_)) {
            self.scratch.defined[inst.id().raw.slot()] = self.scratch.visit;
        }
        let outcome = match body.result_type(op, inst.flags(), Typed { values, types }, body.return_type()) {
            Ok(result) if result.is(&body, inst.ty()) && inst.ty() != Type::METADATA => Ok(()),
            Ok(_) => Err(wrong_result(inst)),
            Err(error) => Err(error),
        };
        if !self.note(Rule::Type, outcome) {
            self.scratch.traits |= Traits::ILL_TYPED;
            return false;
        }
        if self.has_rules_of_its_own(inst, op) {
            self.scratch.special.push(inst.id());
        }
        true
    }

    /// The operand's type; `None`, after a fault, if it is not safe to look at.
    #[inline(always)]
    fn operand(&mut self, user: InstRef<'m>, op: Op, index: usize, value: Value) -> Option<Type> {
        let body = user.function();
        if let Some(inst) = value.as_inst() {
            if body.contains(inst) {
                let (ty, scratch) = (body.inst(inst).ty(), &mut self.scratch);
                let defined = scratch.defined[inst.raw.slot()];
                if !matches!(op, Op::Phi(_)) {
                    // Taking it back costs less than a branch that is hard to predict.
                    let is_near = (defined == scratch.visit) | (defined == scratch.entry_visit);
                    scratch.far_uses.push(FarUse { definition: inst.raw, user: user.id().raw, index: index as u32 });
                    scratch.far_uses.truncate(scratch.far_uses.len() - usize::from(is_near));
                }
                if ty != Type::VOID && ty != Type::LABEL {
                    return Some(ty);
                }
            }
        } else if value.raw.is(RefKind::Immediate) {
            return Some(value.immediate_type());
        } else if value.raw.is(RefKind::Block) && body.contains(value) {
            return Some(Type::LABEL);
        } else if let Some(global) = value.as_global() {
            let address = self.address(global)?;
            if !address.restricted || (address.is_function && index == 0 && op.call_site().is_some()) {
                return Some(address.ty);
            }
        } else if value.raw.is(RefKind::Arg)
            || (value.raw.is(RefKind::Constant) && self.constants.has(value.raw.index(), Mark::VALID))
        {
            return Some(body.type_of(value));
        }
        self.unusual_operand(user, index, value)
    }

    #[inline(never)]
    fn unusual_operand(&mut self, user: InstRef<'m>, index: usize, value: Value) -> Option<Type> {
        let body = user.function();
        if !body.contains(value) {
            self.fault(Rule::Handle, None, format_args!("operand {index} was erased"));
            return None;
        }
        let (op, ty) = (user.op(), body.type_of(value));
        let is_callee = index == 0 && op.call_site().is_some();
        let is_safe = if let Some(global) = value.as_global() {
            if !calls::is_attached_call(user, index) {
                self.note(Rule::Constant, constants::check_address_use(&body, global));
            }
            true
        } else if let Some(constant) = body.constant(value) {
            (is_callee && matches!(constant, Constant::InlineAsm(_))) || self.constant(value)
        } else if let Some(metadata) = body.as_metadata(value) {
            match metadata.as_node().filter(|_| user.intrinsic().is_none()) {
                Some(node) => self.found.unverified.push((body.id().into(), Some(user.id()), node)),
                None => return self.local_metadata(body, metadata).then_some(ty),
            }
            true
        } else if ty.is_void() || op.is_terminator() {
            self.fault(
                Rule::Type,
                None,
                format_args!("operand {index} cannot be a result of type {}", body.show_type(ty)),
            );
            false
        } else {
            true
        };
        is_safe.then_some(ty)
    }

    #[inline(always)]
    fn has_rules_of_its_own(&self, inst: InstRef<'m>, op: Op) -> bool {
        match op {
            Op::Ret | Op::Br | Op::CondBr | Op::Unreachable | Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_) => false,
            Op::Select | Op::ExtractValue | Op::InsertValue | Op::FNeg | Op::Freeze => false,
            Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => false,
            Op::Cast(cast, _) => cast == CastOp::PtrToAddr,
            Op::Phi(ty) => ty == Type::TOKEN || ty.is_target(),
            Op::Load(_, access) | Op::Store(access) => access.ordering.is_some() || access.scope != SyncScope::SYSTEM,
            Op::Gep(source) => source.is_struct() && !self.scratch.indexed_types.knows(source),
            Op::Alloca(alloca) => {
                alloca.swifterror
                    || self.stack_space.is_some()
                    || alloca.ty == Type::X86_AMX
                    || !self.scratch.stack_types.knows(alloca.ty)
            }
            Op::Call(..) => !self.is_plain_call(inst, op),
            _ => true,
        }
    }
}

#[cold]
fn wrong_result(inst: InstRef<'_>) -> Error {
    let shown = inst.function().show_type(inst.ty());
    invalid!("{}: with these operands, the result cannot have type {shown}", inst.op().keyword())
}
