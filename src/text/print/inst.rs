//! Instructions. One with too few or too many operands for its own syntax gets them as a plain list.

use super::constant::Sign;
use super::writer::{DANGLING, Kept, Writer};
use crate::ir::spelling::{write_address_space, write_quoted};
use crate::ir::storage::Ref;
use crate::ir::{
    Access, AddressSpace, Align, Alloca, AtomicOrdering, Attachments, AttrPlace, CallSite, CmpXchg, Constant, Inst,
    InstRef, Intrinsic, Op, SyncScope, TailCall, Type, TypeKind, Value,
};

/// Begins the second line of an instruction.
const CONTINUED: &str = "\n          ";

impl<'a> Writer<'a> {
    /// Writes an instruction of the function that was entered, without indentation or newline.
    #[inline(always)]
    pub fn inst(&mut self, inst: InstRef<'a>) {
        if let Some(result) = self.memory.locals.get(inst.id().raw) {
            self.memory.locals.write(result, &mut self.out);
            self.out.text(" = ");
        }
        let is_relocation = self.operation(inst);
        if let Some(location) = inst.location() {
            self.out.text(", !dbg ");
            self.node_label(location.raw);
        }
        let attachments = inst.attachments();
        if attachments != Attachments::EMPTY {
            self.kept(Kept::Attachments, attachments.id as usize, |this| this.attachments(attachments, ", !"));
        }
        if is_relocation {
            self.relocation_comment(inst.id());
        }
    }

    /// Code that is out of line takes a handle, which lets its caller keep the `InstRef` in registers.
    #[inline(always)]
    pub fn read(&self, inst: Inst) -> InstRef<'a> {
        self.function.expect("a function was entered").inst(inst)
    }

    /// Returns whether it is a call of `llvm.experimental.gc.relocate`.
    #[inline(always)]
    fn operation(&mut self, inst: InstRef<'a>) -> bool {
        let refs = inst.operands().refs;
        match (inst.op(), refs) {
            (Op::Load(ty, access), &[address]) => {
                self.out.text("load ");
                self.access_keywords(access);
                self.ty(ty);
                self.out.text(", ");
                self.typed(address);
                self.access_details(access);
            }
            (Op::Store(access), &[value, address]) => {
                self.out.text("store ");
                self.access_keywords(access);
                self.typed(value);
                self.out.text(", ");
                self.typed(address);
                self.access_details(access);
            }
            (Op::Gep(source), operands) => {
                self.out.text("getelementptr");
                self.flags(inst.flags());
                self.out.push(b' ');
                self.ty(source);
                for &operand in operands {
                    self.out.text(", ");
                    self.typed(operand);
                }
            }
            (Op::Br, &[target]) => {
                self.out.text("br ");
                self.typed(target);
            }
            (Op::CondBr, operands @ [_, _, _]) => {
                self.out.text("br ");
                self.list(
                    operands,
                    #[inline(always)]
                    |this, &operand| this.typed(operand),
                );
            }
            (Op::Call(site, tail), &[callee, ..]) => {
                match tail {
                    None => self.out.text("call"),
                    Some(tail) => {
                        self.out.text(tail.keyword());
                        self.out.text(" call");
                    }
                }
                self.call(inst.id(), site, callee);
                let callee = inst.operand(0).as_global().filter(|&callee| self.tables.contains_global(callee));
                return callee.and_then(|callee| self.tables.intrinsic_of(callee))
                    == Some(Intrinsic::EXPERIMENTAL_GC_RELOCATE);
            }
            (Op::Alloca(alloca), &[count]) => self.alloca(alloca, count),
            (op, operands) => {
                self.out.text(op.keyword());
                self.flags(inst.flags());
                self.after_opcode(inst, op, operands);
            }
        }
        false
    }

    #[inline(always)]
    fn after_opcode(&mut self, inst: InstRef<'a>, op: Op, operands: &[Ref]) {
        match (op, operands) {
            (Op::Binary(_), &[left, right]) => self.pair(left, right),
            (Op::ICmp(predicate), &[left, right]) => {
                self.out.word(predicate.keyword());
                self.pair(left, right);
            }
            (Op::FCmp(predicate), &[left, right]) => {
                self.out.word(predicate.keyword());
                self.pair(left, right);
            }
            (Op::Cast(_, ty), &[value]) => {
                self.out.push(b' ');
                self.typed(value);
                self.out.text(" to ");
                self.ty(ty);
            }
            (Op::Phi(ty), _) if operands.len().is_multiple_of(2) => {
                self.out.push(b' ');
                self.ty(ty);
                self.out.push(b' ');
                self.list(operands.as_chunks().0, |this, &[value, block]| {
                    this.out.text("[ ");
                    this.value(value);
                    this.out.text(", ");
                    this.value(block);
                    this.out.text(" ]");
                });
            }
            (Op::Ret, []) => self.out.text(" void"),
            _ => self.rare_operation(inst.id()),
        }
    }

    #[inline(never)]
    fn rare_operation(&mut self, inst: Inst) {
        let inst = self.read(inst);
        let (op, operands) = (inst.op(), inst.operands().refs);
        match (op, operands) {
            (Op::Switch, [_, _, cases @ ..]) if cases.len().is_multiple_of(2) => {
                self.operands(" ", &operands[..2], " [");
                cases.chunks(2).for_each(|case| self.operands("\n    ", case, ""));
                self.out.text("\n  ]");
            }
            (Op::IndirectBr, [_, targets @ ..]) => {
                self.operands(" ", &operands[..1], ", ");
                self.operands("[", targets, "]");
            }
            (Op::Invoke(site), &[callee, .., normal, unwind]) => {
                self.call(inst.id(), site, callee);
                self.out.text(CONTINUED);
                self.operands("to ", &[normal], "");
                self.operands(" unwind ", &[unwind], "");
            }
            (Op::CallBr(site), &[callee, ..]) => {
                let end = self.call(inst.id(), site, callee);
                let targets = operands.get(end..).unwrap_or_default();
                let (fall_through, indirect) = targets.split_at(targets.len().min(1));
                self.out.text(CONTINUED);
                self.operands("to ", fall_through, " ");
                self.operands("[", indirect, "]");
            }
            (Op::CleanupRet, [pad, target @ ..]) => {
                self.out.text(" from ");
                self.value(*pad);
                self.unwind_target(target);
            }
            (Op::CatchRet, [pad, target @ ..]) => {
                self.out.text(" from ");
                self.value(*pad);
                self.operands(" to ", target, "");
            }
            (Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad, [parent, rest @ ..]) => {
                let (target, list) =
                    rest.split_at(usize::from(op == Op::CatchSwitch { unwinds: true }).min(rest.len()));
                self.out.text(" within ");
                self.value(*parent);
                self.operands(" [", list, "]");
                if matches!(op, Op::CatchSwitch { .. }) {
                    self.unwind_target(target);
                }
            }
            (Op::LandingPad { ty, cleanup }, clauses) => self.landing_pad(ty, cleanup, clauses),
            (Op::Fence(ordering, scope), []) => self.ordering(Some(ordering), scope),
            (Op::CmpXchg(CmpXchg { access, failure, weak }), _) => {
                self.out.text_if(weak, " weak");
                self.operands(if access.volatile { " volatile " } else { " " }, operands, "");
                self.ordering(access.ordering, access.scope);
                self.out.word(failure.keyword());
                self.align(access.align);
            }
            (Op::AtomicRmw(op, access), _) => {
                self.out.text_if(access.volatile, " volatile");
                self.out.word(op.keyword());
                self.operands(" ", operands, "");
                self.access_details(access);
            }
            (Op::VaArg(ty), _) => {
                self.operands(" ", operands, ", ");
                self.ty(ty);
            }
            (Op::ShuffleVector, [_, _, _]) => {
                self.operands(" ", &operands[..2], ", ");
                self.shuffle_mask(inst.operand(2));
            }
            (Op::ExtractValue, [_, ..]) | (Op::InsertValue, [_, _, ..]) => {
                let count = if op == Op::ExtractValue { 1 } else { 2 };
                self.operands(" ", &operands[..count], "");
                for index in inst.operands().slice(count..) {
                    self.out.text(", ");
                    self.int_as_number(index, Sign::Unsigned);
                }
            }
            (_, []) => {}
            _ => self.operands(" ", operands, ""),
        }
    }

    fn operands(&mut self, open: &str, operands: &[Ref], close: &str) {
        self.out.text(open);
        self.typed_list(operands);
        self.out.text(close);
    }

    /// Writes two operands that should have one type. If they do not, both types show.
    #[inline(always)]
    fn pair(&mut self, left: Ref, right: Ref) {
        self.out.push(b' ');
        self.typed(left);
        self.out.text(", ");
        if self.type_of(left) == self.type_of(right) { self.value(right) } else { self.typed_list(&[right]) }
    }

    fn unwind_target(&mut self, target: &[Ref]) {
        self.operands(" unwind ", target, if target.is_empty() { "to caller" } else { "" });
    }

    fn landing_pad(&mut self, ty: Type, cleanup: bool, clauses: &[Ref]) {
        self.out.push(b' ');
        self.ty(ty);
        if cleanup {
            self.out.text(CONTINUED);
            self.out.text("cleanup");
        }
        for &clause in clauses {
            let is_filter = self.type_of(clause).is_some_and(|ty| ty.tagged(self.tables.tag).is_array());
            self.out.text(CONTINUED);
            self.operands(if is_filter { "filter " } else { "catch " }, &[clause], "");
        }
    }

    #[inline]
    fn alloca(&mut self, alloca: Alloca, count: Ref) {
        self.out.text("alloca ");
        self.out.text_if(alloca.inalloca, "inalloca ");
        self.out.text_if(alloca.swifterror, "swifterror ");
        self.ty(alloca.ty);
        let one = Value::from_ref(count, self.tables.tags());
        if self.tables.as_i64(one) != Some(1) || self.tables.type_of(one) != Type::I32 {
            self.operands(", ", &[count], "");
        }
        self.align(alloca.align);
        if alloca.address_space != AddressSpace::DEFAULT {
            self.out.push(b',');
            write_address_space(&mut self.out, alloca.address_space);
        }
    }

    #[inline(always)]
    fn access_keywords(&mut self, access: Access) {
        self.out.text_if(access.ordering.is_some(), "atomic ");
        self.out.text_if(access.volatile, "volatile ");
    }

    #[inline(always)]
    fn access_details(&mut self, access: Access) {
        if access.ordering.is_some() {
            self.ordering(access.ordering, access.scope);
        }
        self.align(access.align);
    }

    #[inline(always)]
    fn align(&mut self, align: Align) {
        self.out.text(", align ");
        if align.bytes() < 10 {
            self.out.push(b'0' + align.bytes() as u8);
        } else {
            self.out.number(align.bytes());
        }
    }

    fn ordering(&mut self, ordering: Option<AtomicOrdering>, scope: SyncScope) {
        if scope != SyncScope::SYSTEM {
            self.out.text(" syncscope(");
            write_quoted(&mut self.out, self.tables.sync_scope_name(scope));
            self.out.push(b')');
        }
        if let Some(ordering) = ordering {
            self.out.word(ordering.keyword());
        }
    }

    /// Writes what all kinds of call have behind their opcode. Returns how many operands that covers.
    fn call(&mut self, inst: Inst, site: CallSite, callee: Ref) -> usize {
        let (tables, inst) = (self.tables, self.read(inst));
        let (info, args, op) = (tables.call_info(site), inst.args().refs, inst.op());
        let (signature, attributes) = (tables.signature(info.ty), |place| tables.attrs_at(info.attributes, place));
        if matches!(op, Op::Call(..)) {
            self.flags(inst.flags());
        }
        self.convention(info.convention);
        self.attributes(attributes(AttrPlace::Return));
        if let Some(space) = self.type_of(callee).and_then(|ty| ty.tagged(tables.tag).address_space())
            && !matches!(op, Op::CallBr(_))
        {
            self.code_address_space(space);
        }
        self.out.push(b' ');
        self.ty(if signature.variadic { info.ty } else { signature.result });
        self.out.push(b' ');
        self.value(callee);
        self.out.push(b'(');
        self.list(args.iter().enumerate(), |this, (position, &arg)| {
            this.typed_with(arg, |this| this.attributes(attributes(AttrPlace::Param(position))));
        });
        if op == Op::Call(site, Some(TailCall::MustTail))
            && let TypeKind::Function(caller) = tables.type_kind(tables.global(inst.function().id()).value_type)
        {
            self.out.text_if(caller.variadic, if args.is_empty() { "..." } else { ", ..." });
        }
        self.out.push(b')');
        self.group_number(attributes(AttrPlace::Function));
        if !info.bundles.is_empty() {
            self.out.text(" [ ");
            self.list(inst.bundles(), |this, bundle| {
                write_quoted(&mut this.out, tables.bytes(bundle.tag));
                this.operands("(", bundle.operands.refs, ")");
            });
            self.out.text(" ]");
        }
        1 + args.len() + info.bundle_operand_count()
    }

    /// Names the base and the derived pointer that a `gc.relocate` is about.
    #[cold]
    fn relocation_comment(&mut self, inst: Inst) {
        let inst = self.read(inst);
        let (tables, args) = (self.tables, inst.args());
        let token = args.get(0).and_then(|token| tables.constant(token));
        let live = self.statepoint(inst).map(|statepoint| {
            let bundle = statepoint.bundles().find(|bundle| tables.bytes(bundle.tag) == b"gc-live");
            bundle.map_or(statepoint.args(), |bundle| bundle.operands)
        });
        self.out.text(" ; (");
        self.list([1, 2], |this, position| {
            let index = args.get(position).and_then(|index| tables.as_u64(index));
            match (live.as_ref().zip(index).and_then(|(live, index)| live.get(index as usize)), token) {
                (Some(pointer), _) => this.value(pointer.raw),
                (None, Some(Constant::Undef | Constant::Poison | Constant::Null)) => this.out.text("undef"),
                (None, _) => this.out.text(DANGLING),
            }
        });
        self.out.push(b')');
    }

    /// The call whose token a `gc.relocate` takes, directly or through a `landingpad`.
    fn statepoint(&self, relocation: InstRef<'a>) -> Option<InstRef<'a>> {
        let body = relocation.function();
        let token = body.definition(relocation.args().next().filter(|&token| body.contains(token))?)?;
        if !matches!(token.op(), Op::LandingPad { .. }) {
            return Some(token);
        }
        let from = self.memory.locals.predecessors(token.block()).next()?;
        body.terminator(Value::from_ref(from, body.tags()).as_block()?)
    }
}
