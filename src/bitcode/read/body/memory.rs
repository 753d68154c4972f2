//! Instructions that reach memory, or compute addresses.

use super::BodyReader;
use crate::bitcode::codes::{alloca_bits, function};
use crate::bitcode::read::decode::{address_space, align, flags};
use crate::bitcode::read::stream::Words;
use crate::bitcode::read::types::Origin;
use crate::bitcode::read::{known, numbered};
use crate::ir::{Access, Align, Alloca, AtomicOrdering, CmpXchg, Error, Flags, Op, RmwOp, SyncScope, Type, ensure};

/// Whether the record of a `load` or `store` ends in an ordering and a scope. Its code says so.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Atomicity {
    Plain,
    Atomic,
}

fn ordering(words: &mut Words<'_>) -> Result<AtomicOrdering, Error> {
    known("atomic ordering", words.next()?, AtomicOrdering::from_code)
}

impl BodyReader<'_> {
    #[inline(never)]
    pub(super) fn load(&mut self, mut words: Words<'_>, atomicity: Atomicity) -> Result<(), Error> {
        let address = self.typed(&mut words)?;
        let (ty, origin) = self.named_type(&mut words)?;
        self.add(Op::Load(ty, self.access(words, ty, atomicity)?), Flags::empty(), [address], origin)
    }

    #[inline(never)]
    pub(super) fn store(&mut self, mut words: Words<'_>, atomicity: Atomicity) -> Result<(), Error> {
        let (address, value) = (self.typed(&mut words)?, self.typed(&mut words)?);
        self.add(Op::Store(self.access(words, value.ty, atomicity)?), Flags::empty(), [value, address], Origin::UNKNOWN)
    }

    /// What ends the record of a `load` or `store`.
    #[inline(always)]
    fn access(&self, mut words: Words<'_>, ty: Type, atomicity: Atomicity) -> Result<Access, Error> {
        let [alignment, volatile] = words.take()?;
        let align = align(alignment)?.unwrap_or_else(|| self.body.default_align(ty));
        let mut access = Access { volatile: volatile != 0, ..align.into() };
        if atomicity == Atomicity::Atomic {
            (access.ordering, access.scope) = (Some(ordering(&mut words)?), self.scope(&mut words)?);
        }
        words.end().map(|()| access)
    }

    fn scope(&self, words: &mut Words<'_>) -> Result<SyncScope, Error> {
        numbered(&self.ids.sync_scopes, words.next()?, "synchronisation scope").copied()
    }

    /// The part of a `cmpxchg` or `atomicrmw` that comes before the alignment.
    fn exchange_access(&self, words: &mut Words<'_>) -> Result<Access, Error> {
        let (volatile, ordering) = (words.next()? != 0, Some(ordering(words)?));
        Ok(Access { align: Align::ONE, volatile, ordering, scope: self.scope(words)? })
    }

    /// Before it could be given, the alignment of an exchange was the size of its value.
    fn exchange_align(&self, mut words: Words<'_>, ty: Type) -> Result<Align, Error> {
        let size = || self.body.is_sized(ty).then(|| self.body.store_size(ty).min).and_then(Align::try_new);
        let align = align(words.or_zero())?.or_else(size).unwrap_or(Align::ONE);
        words.end().map(|()| align)
    }

    pub(super) fn cmpxchg(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        self.list_one(&mut words)?;
        let expected = self.list_one(&mut words)?;
        self.list_of_type(&mut words, expected.ty)?;
        let (access, failure, weak) = (self.exchange_access(&mut words)?, ordering(&mut words)?, words.next()? != 0);
        let access = Access { align: self.exchange_align(words, expected.ty)?, ..access };
        self.add_any(Op::CmpXchg(CmpXchg { access, failure, weak }), Flags::empty(), &[], Origin::UNKNOWN)
    }

    pub(super) fn atomic_rmw(&mut self, code: u32, mut words: Words<'_>) -> Result<(), Error> {
        let address = self.typed(&mut words)?;
        let value = if code == function::OLD_ATOMIC_RMW {
            let id = self.relative(words.next()?);
            let known_type = self.ids.values.get(id).map(|value| value.ty);
            self.value(id, known_type.map_or_else(|| self.ids.types.pointee(address.origin), Ok)?)?
        } else {
            self.typed(&mut words)?
        };
        let (op, access) =
            (known("atomic operation", words.next()?, RmwOp::from_code)?, self.exchange_access(&mut words)?);
        let access = Access { align: self.exchange_align(words, value.ty)?, ..access };
        self.add_any(Op::AtomicRmw(op, access), Flags::empty(), &[address, value], value.origin)
    }

    pub(super) fn fence(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let op = Op::Fence(ordering(&mut words)?, self.scope(&mut words)?);
        words.end()?;
        self.add_any(op, Flags::empty(), &[], Origin::UNKNOWN)
    }

    #[inline(never)]
    pub(super) fn alloca(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        use alloca_bits::*;
        let ((ty, origin), (count_type, _)) = (self.named_type(&mut words)?, self.named_type(&mut words)?);
        let [count, bits] = words.take()?;
        ensure!(bits & EXPLICIT_TYPE != 0, "the alloca does not say the type of its element");
        let preferred = || if self.body.is_sized(ty) { self.body.preferred_align(ty) } else { Align::ONE };
        let alloca = Alloca {
            ty,
            align: align(bits & LOW_ALIGN | (bits >> HIGH_ALIGN_SHIFT) << LOW_ALIGN.count_ones())?
                .unwrap_or_else(preferred),
            address_space: words.optional().map_or(Ok(self.body.data_layout().alloca_space()), address_space)?,
            inalloca: bits & INALLOCA != 0,
            swifterror: bits & SWIFTERROR != 0,
        };
        words.end()?;
        let count = self.value(count as u32 as usize, count_type)?;
        self.add(Op::Alloca(alloca), Flags::empty(), [count], origin.pointer())
    }

    #[inline(never)]
    pub(super) fn gep(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let flag_bits = words.next()?;
        let (source, mut reached) = self.named_type(&mut words)?;
        let (op, base) = (Op::Gep(source), self.typed(&mut words)?);
        let flags = flags(op, flag_bits)?;
        // With typed pointers, the general way also finds the pointee.
        if words.is_empty() || self.ids.types.has_typed_pointers {
            self.list(base);
        } else {
            let first = self.typed(&mut words)?;
            if words.is_empty() {
                return self.add(op, flags, [base, first], Origin::UNKNOWN);
            }
            let second = self.typed(&mut words)?;
            if words.is_empty() {
                return self.add(op, flags, [base, first, second], Origin::UNKNOWN);
            }
            [base, first, second].into_iter().for_each(|operand| self.list(operand));
        }
        self.list_typed(&mut words)?;
        if self.ids.types.has_typed_pointers {
            for &index in self.ids.scratch.list.values.iter().skip(2) {
                reached = self.ids.types.member(reached, self.body.as_u64(index).unwrap_or(0));
            }
        }
        self.add_any(op, flags, &[], reached.pointer())
    }
}
