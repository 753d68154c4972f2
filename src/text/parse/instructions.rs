//! Instructions, but for calls and those that reach memory.

use super::attributes::{GroupNumbers, GroupUser};
use super::error::Locate;
use super::globals::AttachmentList;
use super::room::check_room;
use super::{Name, Parsed, Parser};
use crate::ir::storage::HashSet;
use crate::ir::{
    AttachmentKind, Attachments, BinaryOp, Block, CastOp, Constant, Flags, FloatPredicate, Inst, IntPredicate, Node,
    Op, Position, TailCall, Type, Typed, Value,
};

/// The instruction being read.
#[derive(Default)]
pub(super) struct Draft {
    pub values: Vec<Value>,
    pub types: Vec<Type>,
    pub flags: Flags,
    pub groups: GroupNumbers,
    /// The type of an `alloca`, if its rule cannot be applied until a type is defined. The verifier applies it then.
    pub unchecked_result: Option<Type>,
    pub has_node_operand: bool,
    cases: HashSet<Value>,
}

impl Draft {
    #[inline(always)]
    pub(super) fn push(&mut self, value: Value, ty: Type) {
        self.values.push(value);
        self.types.push(ty);
    }
}

/// What is known of an instruction before its opcode.
#[derive(Clone, Copy)]
struct Head {
    block: Block,
    name: Option<Name>,
    at: usize,
}

impl Parser<'_> {
    /// Reads an instruction, and the debug records before it. Returns whether it ends the block.
    #[inline(always)]
    pub(super) fn instruction(&mut self, block: Block) -> Parsed<bool> {
        while self.scan.peek() == b'#' {
            self.debug_record(block)?;
        }
        let mut head = Head { block, name: None, at: self.scan.at() };
        if self.scan.peek() == b'%' {
            head.name = Some(self.name()?);
            self.scan.expect(b'=')?;
        }
        self.draft.values.clear();
        self.draft.types.clear();
        self.draft.flags = Flags::empty();
        match self.scan.peek() {
            b'l' if self.scan.eat_word("load") => self.add_instruction(&head, Self::load),
            b's' if self.scan.eat_word("store") => self.add_instruction(&head, Self::store),
            b'g' if self.scan.eat_word("getelementptr") => self.add_instruction(&head, Self::element_pointer),
            b'a' if self.scan.eat_word("alloca") => self.add_instruction(&head, Self::alloca),
            b'p' if self.scan.eat_word("phi") => self.add_instruction(&head, Self::phi),
            b'i' if self.scan.eat_word("icmp") => self.add_instruction(&head, Self::integer_comparison),
            b'c' if self.scan.eat_word("call") => self.add_instruction(&head, |parser| parser.call(None)),
            b'b' if self.scan.eat_text("br label ") => {
                self.add_instruction(&head, |parser| parser.operand(Type::LABEL).map(|()| Op::Br))
            }
            b'b' if self.scan.eat_word("br") => self.add_instruction(&head, Self::branch),
            _ => self.add_instruction(&head, Self::operation),
        }
    }

    /// Adds the instruction that `read` drafts. Where that gives one kind only, just its rule and packing are compiled.
    #[inline(never)]
    fn add_instruction(&mut self, head: &Head, read: impl FnOnce(&mut Self) -> Parsed<Op>) -> Parsed<bool> {
        let op = read(self)?;
        let unchecked = if let Op::Alloca(_) = op { self.draft.unchecked_result.take() } else { None };
        let ty = match unchecked {
            Some(ty) => ty,
            None => {
                let Draft { values, types, flags, .. } = &self.draft;
                let result = self.module.result_type(op, *flags, Typed { values, types }, self.locals.returns);
                result.at(head.at)?.make(&mut self.module).at(head.at)?
            }
        };
        let (location, attachments) = self.instruction_attachments()?;
        let result = if ty.is_void() {
            require!(head.name.is_none(), head.at, "an instruction without a result cannot have a name");
            None
        } else {
            Some(self.claim_local(head.name, ty, head.at)?)
        };
        let function = self.locals.function().expect("a body is being read");
        let (mut body, draft) = (self.module.body_mut_in_any_state(function), &self.draft);
        check_room(&body, head.at)?;
        let inst = match result.and_then(|result| result.held(&body)?.as_inst()) {
            None => body.place(Position::End(head.block), op, draft.flags, ty, &draft.values, location),
            Some(inst) => {
                body.define_reserved(inst, head.block, op, draft.flags, &draft.values);
                body.set_location(inst, location);
                inst
            }
        };
        if attachments != Attachments::EMPTY {
            body.set_attachments(inst, attachments);
        }
        if let Some(result) = result {
            self.locals.bind(&mut body, result, inst.into());
        }
        if (op.call_site().is_some() || op.is_pad()) && (!self.draft.groups.is_empty() || self.draft.has_node_operand) {
            self.settle_later(inst);
        }
        Ok(op.is_terminator())
    }

    /// Notes an instruction that depends on attribute groups or nodes, which are defined later.
    fn settle_later(&mut self, inst: Inst) {
        let function = self.body().view().id();
        self.attributes.note_user(GroupUser::Call(function, inst), &self.draft.groups);
        self.draft.groups.clear();
        if std::mem::take(&mut self.draft.has_node_operand) {
            self.nodes.users.push((function, inst));
        }
    }

    #[inline(always)]
    fn instruction_attachments(&mut self) -> Parsed<(Option<Node>, Attachments)> {
        let location = if self.scan.eat_text(", !dbg ") { Some(self.node()?) } else { None };
        if self.scan.peek() == b',' { self.other_attachments(location) } else { Ok((location, Attachments::EMPTY)) }
    }

    #[inline(never)]
    fn other_attachments(&mut self, location: Option<Node>) -> Parsed<(Option<Node>, Attachments)> {
        let before = self.scan;
        let line = |text: &[u8]| memchr::memchr(b'\n', text);
        let mut found = self.memoised(|memos| &mut memos.attachments, line, Self::attachment_list)?;
        if self.scan.peek() == b',' {
            // This time the list goes on in the next line.
            self.scan = before;
            found = self.attachment_list()?;
        }
        Ok((found.0.or(location), found.1))
    }

    fn attachment_list(&mut self) -> Parsed<(Option<Node>, Attachments)> {
        let mut location = None;

        let mut list = AttachmentList::new();
        while self.scan.eat(b',') {
            let attachment = self.attachment()?;
            if attachment.kind == AttachmentKind::DBG {
                location = Some(attachment.node);
            } else {
                list.push(attachment);
            }
        }
        // Of two of one kind, the later counts.
        list.reverse();
        list.sort_by_key(|attachment| attachment.kind.id);
        list.dedup_by_key(|attachment| attachment.kind);
        Ok((location, self.module.attachment_list(&list)))
    }

    /// Passes a comma, unless an attachment follows it.
    #[inline(always)]
    pub(super) fn eat_operand_comma(&mut self) -> bool {
        let mut ahead = self.scan;
        let found = ahead.eat(b',') && ahead.peek() != b'!';
        if found {
            self.scan = ahead;
        }
        found
    }

    /// Reads a type and a value as the next operand.
    #[inline(never)]
    pub(super) fn typed_operand(&mut self) -> Parsed<Type> {
        let ty = self.ty()?;
        self.operand(ty).map(|()| ty)
    }

    /// Reads this many, with commas between.
    #[inline]
    pub(super) fn typed_operands(&mut self, count: usize) -> Parsed {
        self.typed_operand()?;
        for _ in 1..count {
            self.scan.expect(b',')?;
            self.typed_operand()?;
        }
        Ok(())
    }

    /// Reads `label %block` as the next operand.
    #[inline]
    pub(super) fn target(&mut self) -> Parsed {
        self.scan.expect_word("label")?;
        self.operand(Type::LABEL)
    }

    /// Reads `[label %a, label %b]`.
    pub(super) fn targets(&mut self) -> Parsed {
        self.scan.expect(b'[')?;
        self.list(b']', Self::target)
    }

    /// Reads the flags that an operation can have, in any order.
    #[inline(always)]
    pub(super) fn flags(&mut self, op: Op) -> Flags {
        if !self.scan.peek().is_ascii_lowercase() || self.scan.sees_plain_type() {
            Flags::empty()
        } else if let Op::Gep(_) = op
            && self.scan.eat_text("inbounds ")
        {
            let nuw = if self.scan.eat_text("nuw ") { Flags::NUW } else { Flags::empty() };
            let more = self.scan.peek().is_ascii_lowercase() && !self.scan.sees_plain_type();
            Flags::INBOUNDS | nuw | if more { self.flags_among(op.allowed_flags()) } else { Flags::empty() }
        } else {
            self.flags_among(op.allowed_flags())
        }
    }

    #[inline(always)]
    pub(super) fn fast_math_flags(&mut self) -> Flags {
        self.flags(Op::FNeg)
    }

    #[inline(never)]
    fn flags_among(&mut self, allowed: Flags) -> Flags {
        let mut flags = Flags::empty();
        let meaning = |word: &[u8]| Flags::from_keyword(word).filter(|&flag| allowed.contains(flag));
        while !self.scan.sees_plain_type()
            && let Some(flag) = self.scan.eat_keyword(meaning)
        {
            flags |= flag;
        }
        flags
    }

    /// Reads one of the rarer instructions, up to its attachments. The operands and flags go into the draft.
    #[inline(never)]
    fn operation(&mut self) -> Parsed<Op> {
        let (before, word) = (self.scan, self.scan.peek_word());
        self.scan.advance(word.len());
        self.operation_named(word)?.ok_or_else(|| before.expected("an instruction"))
    }

    #[inline]
    fn operation_named(&mut self, word: &[u8]) -> Parsed<Option<Op>> {
        if let Some(binary) = BinaryOp::from_keyword(word) {
            self.draft.flags = self.flags(Op::Binary(binary));
            return self.operand_pair().map(|()| Some(Op::Binary(binary)));
        }
        if let Some(cast) = CastOp::from_keyword(word) {
            self.draft.flags = self.flags(Op::Cast(cast, Type::VOID));
            self.typed_operand()?;
            self.scan.expect_word("to")?;
            return Ok(Some(Op::Cast(cast, self.ty()?)));
        }
        if let Some(tail) = TailCall::from_keyword(word) {
            self.scan.expect_word("call")?;
            return self.call(Some(tail)).map(Some);
        }
        let op = match word {
            b"ret" => {
                let ty = self.type_or_void()?;
                if !ty.is_void() {
                    self.operand(ty)?;
                }
                Op::Ret
            }
            b"fcmp" => {
                self.draft.flags = self.fast_math_flags();
                let predicate = self.scan.keyword("a predicate such as `oeq`", FloatPredicate::from_keyword)?;
                self.operand_pair().map(|()| Op::FCmp(predicate))?
            }
            b"unreachable" => Op::Unreachable,
            b"select" => self.plain(Op::Select, 3)?,
            b"fneg" => self.plain(Op::FNeg, 1)?,
            b"freeze" => self.plain(Op::Freeze, 1)?,
            b"resume" => self.plain(Op::Resume, 1)?,
            b"extractelement" => self.plain(Op::ExtractElement, 2)?,
            b"insertelement" => self.plain(Op::InsertElement, 3)?,
            b"shufflevector" => self.plain(Op::ShuffleVector, 3)?,
            b"extractvalue" => self.member_access(Op::ExtractValue, 1)?,
            b"insertvalue" => self.member_access(Op::InsertValue, 2)?,
            b"switch" => self.switch()?,
            b"indirectbr" => {
                self.typed_operand()?;
                self.scan.expect(b',')?;
                self.targets().map(|()| Op::IndirectBr)?
            }
            b"va_arg" => {
                self.typed_operand()?;
                self.scan.expect(b',')?;
                Op::VaArg(self.value_type()?)
            }
            b"fence" => self.fence()?,
            b"cmpxchg" => self.compare_exchange()?,
            b"atomicrmw" => self.read_modify_write()?,
            b"invoke" => self.invoke()?,
            b"callbr" => self.call_branch()?,
            b"landingpad" => self.landing_pad()?,
            b"catchswitch" => self.catch_switch()?,
            b"catchpad" => self.funclet_pad().map(|()| Op::CatchPad)?,
            b"cleanuppad" => self.funclet_pad().map(|()| Op::CleanupPad)?,
            b"catchret" => {
                self.scan.expect_word("from")?;
                self.operand(Type::TOKEN)?;
                self.scan.expect_word("to")?;
                self.target().map(|()| Op::CatchRet)?
            }
            b"cleanupret" => {
                self.scan.expect_word("from")?;
                self.operand(Type::TOKEN)?;
                self.unwind_target().map(|_| Op::CleanupRet)?
            }
            _ => return Ok(None),
        };
        Ok(Some(op))
    }

    /// Flags, then typed operands.
    fn plain(&mut self, op: Op, count: usize) -> Parsed<Op> {
        self.draft.flags = self.flags(op);
        self.typed_operands(count).map(|()| op)
    }

    /// `T left, right`
    #[inline]
    fn operand_pair(&mut self) -> Parsed {
        let ty = self.typed_operand()?;
        self.scan.expect(b',')?;
        self.operand(ty)
    }

    #[inline(always)]
    fn integer_comparison(&mut self) -> Parsed<Op> {
        self.draft.flags = if self.scan.eat_word("samesign") { Flags::SAMESIGN } else { Flags::empty() };
        let predicate = self.scan.keyword("a predicate such as `eq`", IntPredicate::from_keyword)?;
        self.operand_pair().map(|()| Op::ICmp(predicate))
    }

    #[inline(always)]
    fn branch(&mut self) -> Parsed<Op> {
        if self.scan.sees_word("label") {
            return self.target().map(|()| Op::Br);
        }
        self.typed_operand()?;
        for _ in 0..2 {
            self.scan.expect(b',')?;
            self.target()?;
        }
        Ok(Op::CondBr)
    }

    #[inline(always)]
    fn phi(&mut self) -> Parsed<Op> {
        self.draft.flags = self.flags(Op::Phi(Type::VOID));
        let ty = self.value_type()?;
        let mut more = self.scan.peek() == b'[';
        while more {
            self.scan.expect(b'[')?;
            self.operand(ty)?;
            self.scan.expect(b',')?;
            self.operand(Type::LABEL)?;
            self.scan.expect(b']')?;
            more = self.eat_operand_comma();
            self.check_tables_if_due()?;
        }
        Ok(Op::Phi(ty))
    }

    fn switch(&mut self) -> Parsed<Op> {
        let switched = self.typed_operand()?;
        self.scan.expect(b',')?;
        self.target()?;
        self.scan.expect(b'[')?;
        while !self.scan.eat(b']') {
            let at = self.scan.at();
            let ty = self.ty()?;
            let case = self.value(ty)?;
            let is_integer = matches!(self.module.constant(case), Some(Constant::Int(_) | Constant::WideInt(_)));
            let show = |ty| self.module.show_type(ty);
            require!(is_integer && ty == switched, at, "a case must be a plain integer of type {}", show(switched));
            require!(self.draft.cases.insert(case), at, "this switch already has a case for this value");
            self.draft.push(case, ty);
            self.check_tables_if_due()?;
            self.scan.expect(b',')?;
            self.target()?;
        }
        // Clearing would cost as much as the largest switch so far.
        for case in self.draft.values.iter().skip(2).step_by(2) {
            self.draft.cases.remove(case);
        }
        Ok(Op::Switch)
    }

    fn member_access(&mut self, op: Op, count: usize) -> Parsed<Op> {
        self.typed_operands(count)?;
        self.scan.expect(b',')?;
        loop {
            let index = self.module.const_int(Type::I32, self.scan.u32()?.into());
            self.draft.push(index, Type::I32);
            if !self.eat_operand_comma() {
                return Ok(op);
            }
            self.check_tables_if_due()?;
        }
    }

    fn landing_pad(&mut self) -> Parsed<Op> {
        let op = Op::LandingPad { ty: self.ty()?, cleanup: self.scan.eat_word("cleanup") };
        while let clause @ (b"catch" | b"filter") = self.scan.peek_word() {
            self.scan.advance(clause.len());
            let at = self.scan.at();
            let suits = self.typed_operand()?.is_array() == (clause == b"filter");
            require!(suits, at, "`filter` takes an array, and `catch` anything else");
            self.check_tables_if_due()?;
        }
        Ok(op)
    }

    fn parent_pad(&mut self) -> Parsed {
        self.scan.expect_word("within")?;
        if self.scan.peek() != b'%' && !self.scan.sees_word("none") {
            return Err(self.scan.expected("a pad or `none`"));
        }
        self.operand(Type::TOKEN)
    }

    /// Returns whether there is a target other than the caller.
    fn unwind_target(&mut self) -> Parsed<bool> {
        self.scan.expect_word("unwind")?;
        if self.scan.eat_word("to") {
            self.scan.expect_word("caller").map(|()| false)
        } else {
            self.target().map(|()| true)
        }
    }

    fn catch_switch(&mut self) -> Parsed<Op> {
        self.parent_pad()?;
        let at = self.scan.at();
        self.targets()?;
        require!(self.draft.values.len() > 1, at, "a catchswitch needs a handler");
        let unwinds = self.unwind_target()?;
        if unwinds {
            self.draft.values[1..].rotate_right(1);
        }
        Ok(Op::CatchSwitch { unwinds })
    }

    fn funclet_pad(&mut self) -> Parsed {
        self.parent_pad()?;
        self.scan.expect(b'[')?;
        self.list(b']', Self::value_or_metadata_operand)
    }
}
