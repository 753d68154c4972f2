//! Instructions, but for calls and those that reach memory.

use super::attributes::{GroupNumbers, GroupUser};
use super::error::Locate;
use super::globals::AttachmentList;
use super::locals::check_room;
use super::{Name, Parsed, Parser};
use crate::ir::storage::HashSet;
use crate::ir::{
    AttachmentKind, Attachments, BinaryOp, Block, CastOp, Constant, Flags, FloatPredicate, FunctionMut, Inst,
    IntPredicate, Node, Op, Position, TailCall, Type, Typed, Value,
};

/// The instruction being read.
#[derive(Default)]
pub(super) struct Draft {
    pub values: Vec<Value>,
    pub types: Vec<Type>,
    pub flags: Flags,
    pub groups: GroupNumbers,
    /// The type of its result, if its rule cannot be applied until a type is defined. The verifier applies it then.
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

impl Parser<'_> {
    /// Reads an instruction, and the debug records before it. Returns whether it ends the block.
    #[inline(always)]
    pub(super) fn instruction(&mut self, block: Block) -> Parsed<bool> {
        while self.scan.peek() == b'#' {
            self.debug_record(block)?;
        }
        let at = self.scan.at();
        let name = if self.scan.peek() == b'%' { Some(self.name()?) } else { None };
        if name.is_some() {
            self.scan.expect(b'=')?;
        }
        self.draft.values.clear();
        self.draft.types.clear();
        self.draft.flags = Flags::empty();
        let op_at = self.scan.at();
        let op = self.operation()?;
        let ty = match self.draft.unchecked_result.take() {
            Some(ty) => ty,
            None => {
                let Draft { values, types, flags, .. } = &self.draft;
                let result = self.module.result_type_of_any(op, *flags, Typed { values, types }, self.locals.returns);
                result.and_then(|result| result.make(&mut self.module)).at(op_at)?
            }
        };
        let (location, attachments) = self.instruction_attachments()?;
        let inst = self.add_instruction(block, name, op, ty, location, at)?;
        if attachments != Attachments::EMPTY {
            self.body().set_attachments(inst, attachments);
        }
        if !self.draft.groups.is_empty() || self.draft.has_node_operand {
            self.settle_later(inst);
        }
        Ok(op.is_terminator())
    }

    #[inline(always)]
    fn add_instruction(
        &mut self,
        block: Block,
        name: Option<Name>,
        op: Op,
        ty: Type,
        location: Option<Node>,
        at: usize,
    ) -> Parsed<Inst> {
        check_room(&self.body(), at)?;
        let (operands, flags) = (std::mem::take(&mut self.draft.values), self.draft.flags);
        let make = |body: &mut FunctionMut<'_>, held: Option<Inst>| match held {
            None => body.place_any(Position::End(block), op, flags, ty, &operands, location),
            Some(inst) => {
                body.define_reserved(inst, block, op, flags, &operands);
                body.set_location(inst, location);
                inst
            }
        };
        let inst = if ty.is_void() {
            require!(name.is_none(), at, "an instruction without a result cannot have a name");
            make(&mut self.body(), None)
        } else {
            self.define_result(name, ty, at, make)?
        };
        self.draft.values = operands;
        Ok(inst)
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
    fn other_attachments(&mut self, mut location: Option<Node>) -> Parsed<(Option<Node>, Attachments)> {
        let mut list = AttachmentList::new();
        while self.scan.eat(b',') {
            let attachment = self.attachment()?;
            if attachment.kind == AttachmentKind::DBG {
                location = Some(attachment.node);
            } else {
                list.retain(|earlier| earlier.kind != attachment.kind);
                list.push(attachment);
            }
        }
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

    /// Reads a value of this type as the next operand.
    #[inline(always)]
    pub(super) fn operand(&mut self, ty: Type) -> Parsed {
        let value = self.value(ty)?;
        self.draft.push(value, ty);
        Ok(())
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
        let is_type = self.scan.peek() == b'p' || self.scan.peek_ahead(1).is_ascii_digit();
        if is_type || !self.scan.peek().is_ascii_lowercase() {
            Flags::empty()
        } else {
            self.flags_among(op.allowed_flags())
        }
    }

    #[inline(never)]
    pub(super) fn flags_among(&mut self, allowed: Flags) -> Flags {
        let meaning = |word: &[u8]| Flags::from_keyword(word).filter(|&flag| allowed.contains(flag));
        std::iter::from_fn(|| self.scan.eat_keyword(meaning)).collect()
    }

    /// Reads an instruction from its opcode to its attachments. The operands and flags go into the draft.
    #[inline(always)]
    fn operation(&mut self) -> Parsed<Op> {
        let (before, word) = (self.scan, self.scan.peek_word());
        self.scan.advance(word.len());
        match word {
            b"load" => self.load(),
            b"store" => self.store(),
            b"getelementptr" => self.element_pointer(),
            b"alloca" => self.alloca(),
            b"call" => self.call(None),
            b"br" => self.branch(),
            b"phi" => self.phi(),
            b"icmp" => {
                self.draft.flags = if self.scan.eat_word("samesign") { Flags::SAMESIGN } else { Flags::empty() };
                let predicate = self.scan.keyword("a predicate such as `eq`", IntPredicate::from_keyword)?;
                self.operand_pair().map(|()| Op::ICmp(predicate))
            }
            _ => self.rarer_operation(word)?.ok_or_else(|| before.expected("an instruction")),
        }
    }

    #[inline(never)]
    fn rarer_operation(&mut self, word: &[u8]) -> Parsed<Option<Op>> {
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
                self.draft.flags = self.flags_among(Flags::FAST);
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
                Op::VaArg(self.ty()?)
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
                self.token_after("from")?;
                self.scan.expect_word("to")?;
                self.target().map(|()| Op::CatchRet)?
            }
            b"cleanupret" => {
                self.token_after("from")?;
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

    #[inline]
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

    #[inline]
    fn phi(&mut self) -> Parsed<Op> {
        self.draft.flags = self.flags(Op::Phi(Type::VOID));
        let ty = self.ty()?;
        let mut more = self.scan.peek() == b'[';
        while more {
            self.scan.expect(b'[')?;
            self.operand(ty)?;
            self.scan.expect(b',')?;
            self.operand(Type::LABEL)?;
            self.scan.expect(b']')?;
            more = self.eat_operand_comma();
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
        }
    }

    fn landing_pad(&mut self) -> Parsed<Op> {
        let op = Op::LandingPad { ty: self.ty()?, cleanup: self.scan.eat_word("cleanup") };
        while let clause @ (b"catch" | b"filter") = self.scan.peek_word() {
            self.scan.advance(clause.len());
            let at = self.scan.at();
            let suits = self.typed_operand()?.is_array() == (clause == b"filter");
            require!(suits, at, "`filter` takes an array, and `catch` anything else");
        }
        Ok(op)
    }

    fn token_after(&mut self, keyword: &str) -> Parsed {
        self.scan.expect_word(keyword)?;
        if self.scan.peek() != b'%' && keyword == "within" && !self.scan.sees_word("none") {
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
        self.token_after("within")?;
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
        self.token_after("within")?;
        self.scan.expect(b'[')?;
        self.list(b']', Self::value_or_metadata_operand)
    }
}
