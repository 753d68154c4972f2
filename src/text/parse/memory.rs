//! Instructions that reach memory or compute addresses.

use super::error::Locate;
use super::{Parsed, Parser};
use crate::ir::{Access, AddressSpace, Align, Alloca, AtomicOrdering, CmpXchg, Op, RmwOp, SyncScope, Type};

impl Parser<'_> {
    /// Reads `, align N`, if that is next.
    #[inline(always)]
    fn comma_align(&mut self) -> Parsed<Option<Align>> {
        if self.scan.eat_text(", align ") {
            return self.alignment().map(Some);
        }
        if !self.eat_operand_comma() {
            return Ok(None);
        }
        self.scan.expect_word("align")?;
        self.alignment().map(Some)
    }

    #[inline(always)]
    pub(super) fn alloca(&mut self) -> Parsed<Op> {
        let (inalloca, swifterror) = (self.scan.eat_word("inalloca"), self.scan.eat_word("swifterror"));
        let (at, ty) = (self.scan.at(), self.ty()?);
        require!(ty != Type::X86_AMX, at, "an alloca cannot hold x86_amx");
        let (mut align, mut address_space) = (None, AddressSpace::DEFAULT);
        let mut more = self.eat_operand_comma();
        if more && !self.scan.sees_word("align") && !self.sees_address_space() {
            self.typed_operand()?;
            more = self.eat_operand_comma();
        } else {
            self.draft.push(self.module.const_int(Type::I32, 1), Type::I32);
        }
        if more && self.scan.eat_word("align") {
            align = Some(self.alignment()?);
            more = self.eat_operand_comma();
        }
        if more {
            if !self.sees_address_space() {
                return Err(self.scan.expected("`align`, `addrspace` or an attachment"));
            }
            address_space = self.address_space_or(address_space)?;
        }
        let align = match align {
            Some(align) => {
                // With an alignment given, LLVM does not need the size of a type that is defined further down.
                if ty.is_aggregate() && self.types.any_awaited() && !self.module.is_sized(ty) {
                    self.draft.unchecked_result = Some(Type::pointer(address_space));
                }
                align
            }

            None if self.module.is_sized(ty) => self.module.preferred_align(ty),
            None => Align::ONE,
        };
        Ok(Op::Alloca(Alloca { ty, align, address_space, inalloca, swifterror }))
    }

    #[inline(always)]
    fn atomic_and_volatile(&mut self) -> (bool, bool) {
        if matches!(self.scan.peek(), b'a' | b'v') {
            (self.scan.eat_word("atomic"), self.scan.eat_word("volatile"))
        } else {
            (false, false)
        }
    }

    /// What follows the operands of a `load` or `store` of a `ty`.
    #[inline(always)]
    fn access(&mut self, (atomic, volatile): (bool, bool), ty: Type) -> Parsed<Access> {
        let at = self.scan.at();
        let (scope, ordering) =
            if atomic { (self.sync_scope()?, Some(self.ordering()?)) } else { (SyncScope::SYSTEM, None) };
        let align = match self.comma_align()? {
            Some(align) => align,
            None => {
                require!(!atomic, at, "an atomic load or store needs an `align`");
                self.module.default_align(ty)
            }
        };
        Ok(Access { align, volatile, ordering, scope })
    }

    #[inline(always)]
    pub(super) fn load(&mut self) -> Parsed<Op> {
        let manner = self.atomic_and_volatile();
        let ty = self.ty()?;
        self.scan.expect(b',')?;
        self.typed_operand()?;
        Ok(Op::Load(ty, self.access(manner, ty)?))
    }

    #[inline(always)]
    pub(super) fn store(&mut self) -> Parsed<Op> {
        let manner = self.atomic_and_volatile();
        let ty = self.typed_operand()?;
        self.scan.expect(b',')?;
        self.typed_operand()?;
        Ok(Op::Store(self.access(manner, ty)?))
    }

    #[inline(always)]
    pub(super) fn element_pointer(&mut self) -> Parsed<Op> {
        self.draft.flags = self.flags(Op::Gep(Type::VOID));
        let at = self.scan.at();
        let source = self.ty()?;
        self.scan.expect(b',')?;
        self.typed_operand()?;
        while self.eat_operand_comma() {
            self.typed_operand()?;
            self.check_tables_if_due()?;
        }
        let scalable = source.is_struct() && self.module.is_sized(source) && self.module.size_in_bits(source).scalable;
        require!(!scalable, at, "getelementptr cannot index a struct that holds scalable vectors");
        Ok(Op::Gep(source))
    }

    fn sync_scope(&mut self) -> Parsed<SyncScope> {
        let at = self.scan.at();
        if !self.scan.eat_word("syncscope") {
            return Ok(SyncScope::SYSTEM);
        }
        let name = self.parenthesised(|parser| parser.scan.string())?;
        self.module.try_sync_scope(&name).at(at)
    }

    fn ordering(&mut self) -> Parsed<AtomicOrdering> {
        self.scan.keyword("an ordering such as `seq_cst`", AtomicOrdering::from_keyword)
    }

    pub(super) fn fence(&mut self) -> Parsed<Op> {
        let scope = self.sync_scope()?;
        Ok(Op::Fence(self.ordering()?, scope))
    }

    /// The alignment of an atomic update, which by default is the size of its value.
    fn update_alignment(&mut self) -> Parsed<Align> {
        let ty = self.draft.types[1];
        let size = if self.module.is_sized(ty) { self.module.store_size(ty).min } else { 1 };
        Ok(self.comma_align()?.or(Align::try_new(size)).unwrap_or(Align::ONE))
    }

    pub(super) fn compare_exchange(&mut self) -> Parsed<Op> {
        let (weak, volatile) = (self.scan.eat_word("weak"), self.scan.eat_word("volatile"));
        self.typed_operands(3)?;
        let (scope, success, failure) = (self.sync_scope()?, self.ordering()?, self.ordering()?);
        let access = Access { align: self.update_alignment()?, volatile, ordering: Some(success), scope };
        Ok(Op::CmpXchg(CmpXchg { access, failure, weak }))
    }

    pub(super) fn read_modify_write(&mut self) -> Parsed<Op> {
        let (at, volatile) = (self.scan.at(), self.scan.eat_word("volatile"));
        let op = self.scan.keyword("an operation such as `add`", RmwOp::from_keyword)?;
        self.typed_operands(2)?;
        let (scope, ordering) = (self.sync_scope()?, Some(self.ordering()?));
        let ty = self.draft.types[1];
        let is_whole = !self.module.is_sized(ty) || self.module.store_size(ty).min.is_power_of_two();
        require!(is_whole, at, "the value of an atomicrmw must take a power of two of bytes");
        Ok(Op::AtomicRmw(op, Access { align: self.update_alignment()?, volatile, ordering, scope }))
    }
}
