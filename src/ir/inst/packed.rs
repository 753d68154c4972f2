//! An instruction in 28 bytes.

use super::{
    Access, Alloca, AtomicOrdering, BinaryOp, CallSite, CastOp, CmpXchg, Flags, FloatPredicate, IntPredicate, Op,
    RmwOp, SyncScope, TailCall,
};
use crate::ir::storage::{Ref, Tag};
use crate::ir::{Align, Node, RawType, Type};

/// The part of an [`Op`] that fits two bytes. Those from `Invoke` on keep the rest in the detail word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::ir) enum Code {
    /// A slot that a reader holds for a value that is used before it is defined.
    Reserved,
    Ret,
    Br,
    CondBr,
    Switch,
    IndirectBr,
    Resume,
    Unreachable,
    CleanupRet,
    CatchRet,
    CatchSwitch(bool),
    FNeg,
    Binary(BinaryOp),
    Cast(CastOp),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Phi,
    Select,
    Freeze,
    VaArg,
    ExtractElement,
    InsertElement,
    ShuffleVector,
    ExtractValue,
    InsertValue,
    LandingPad(bool),
    CatchPad,
    CleanupPad,
    Invoke,
    CallBr,
    Call(Option<TailCall>),
    /// The alignment's logarithm, `inalloca` and `swifterror`.
    Alloca(u8),
    Load,
    Store,
    Fence(AtomicOrdering),
    CmpXchg,
    AtomicRmw(RmwOp),
    Gep,
}

impl Code {
    #[inline(always)]
    pub(in crate::ir) fn has_detail(self) -> bool {
        use Code::*;
        matches!(self, Invoke | CallBr | Call(_) | Alloca(_) | Load | Store | Fence(_) | CmpXchg | AtomicRmw(_) | Gep)
    }
}

#[derive(Copy)]
pub(in crate::ir) struct InstData {
    pub code: Code,
    /// The low bits are how many operands are inline, or `POOLED`. The top bit says which byte of [`Flags`] is kept.
    shape: u8,
    flags: u8,
    pub ty: RawType,
    pub block: Ref,
    pub location: Ref,
    /// Inline: the operands. Pooled: their start and count. The last word is the detail if the code has one, and
    /// otherwise the room of a pooled list. Beside inline operands there are only words of kind `Number`.
    words: [Ref; 3],
}

/// Word by word. Copied as a whole, it goes through the stack in overlapping halves when an arena is cloned, which stalls.
#[expect(clippy::non_canonical_clone_impl)]
impl Clone for InstData {
    #[inline(always)]
    fn clone(&self) -> Self {
        let Self { code, shape, flags, ty, block, location, words: [first, second, third] } = *self;
        Self { code, shape, flags, ty, block, location, words: [first, second, third] }
    }
}

const POOLED: u8 = 4;
const COUNT_BITS: u8 = 7;
const FAST_MATH: u8 = 0x80;

#[inline(always)]
fn pack_access(access: Access, module: Tag) -> u32 {
    access.scope.tag.check(module, "synchronisation scope");
    let ordering = access.ordering.map_or(0, |ordering| ordering.code() as u32);
    u32::from(access.align.log2()) | u32::from(access.volatile) << 7 | access.scope.id << 8 | ordering << 16
}

#[inline(always)]
fn unpack_access(word: u32, module: Tag) -> Access {
    Access {
        align: Align::from_log2_in_range(word as u8 & 0x3f),
        volatile: word >> 7 & 1 != 0,
        scope: SyncScope::new(word >> 8 & 0xff, module),
        ordering: AtomicOrdering::from_code((word >> 16 & 7).into()),
    }
}

#[inline(always)]
#[track_caller]
fn pack(op: Op, module: Tag) -> (Code, u32) {
    let type_word = |ty: Type| {
        ty.tag.check(module, "type");
        ty.raw.0
    };
    if let Some(site) = op.call_site() {
        site.tag.check(module, "call site");
    }
    match op {
        Op::Ret => (Code::Ret, 0),
        Op::Br => (Code::Br, 0),
        Op::CondBr => (Code::CondBr, 0),
        Op::Switch => (Code::Switch, 0),
        Op::IndirectBr => (Code::IndirectBr, 0),
        Op::Resume => (Code::Resume, 0),
        Op::Unreachable => (Code::Unreachable, 0),
        Op::CleanupRet => (Code::CleanupRet, 0),
        Op::CatchRet => (Code::CatchRet, 0),
        Op::CatchSwitch { unwinds } => (Code::CatchSwitch(unwinds), 0),
        Op::FNeg => (Code::FNeg, 0),
        Op::Binary(op) => (Code::Binary(op), 0),
        Op::Cast(op, _) => (Code::Cast(op), 0),
        Op::ICmp(predicate) => (Code::ICmp(predicate), 0),
        Op::FCmp(predicate) => (Code::FCmp(predicate), 0),
        Op::Phi(_) => (Code::Phi, 0),
        Op::Select => (Code::Select, 0),
        Op::Freeze => (Code::Freeze, 0),
        Op::VaArg(_) => (Code::VaArg, 0),
        Op::ExtractElement => (Code::ExtractElement, 0),
        Op::InsertElement => (Code::InsertElement, 0),
        Op::ShuffleVector => (Code::ShuffleVector, 0),
        Op::ExtractValue => (Code::ExtractValue, 0),
        Op::InsertValue => (Code::InsertValue, 0),
        Op::LandingPad { cleanup, .. } => (Code::LandingPad(cleanup), 0),
        Op::CatchPad => (Code::CatchPad, 0),
        Op::CleanupPad => (Code::CleanupPad, 0),
        Op::Invoke(site) => (Code::Invoke, site.id),
        Op::CallBr(site) => (Code::CallBr, site.id),
        Op::Call(site, tail) => (Code::Call(tail), site.id),
        Op::Alloca(Alloca { ty, align, inalloca, swifterror, .. }) => {
            (Code::Alloca(align.log2() | u8::from(inalloca) << 6 | u8::from(swifterror) << 7), type_word(ty))
        }
        Op::Load(_, access) => (Code::Load, pack_access(access, module)),
        Op::Store(access) => (Code::Store, pack_access(access, module)),
        Op::Fence(ordering, scope) => {
            (Code::Fence(ordering), pack_access(Access { scope, ..Align::ONE.into() }, module))
        }
        Op::CmpXchg(CmpXchg { access, failure, weak }) => {
            (Code::CmpXchg, pack_access(access, module) | (failure as u32) << 20 | u32::from(weak) << 24)
        }
        Op::AtomicRmw(op, access) => (Code::AtomicRmw(op), pack_access(access, module)),
        Op::Gep(source) => (Code::Gep, type_word(source)),
    }
}

impl InstData {
    pub(in crate::ir) fn reserved(ty: RawType) -> Self {
        Self {
            code: Code::Reserved,
            shape: 0,
            flags: 0,
            ty,
            block: Ref::NONE,
            location: Ref::NONE,
            words: [Ref::NONE; 3],
        }
    }

    /// Operands that do not fit inline are added to `pool`.
    #[inline(always)]
    #[track_caller]
    pub(in crate::ir) fn new(
        op: Op,
        flags: Flags,
        ty: RawType,
        operands: impl ExactSizeIterator<Item = Ref>,
        pool: &mut Vec<Ref>,
        module: Tag,
    ) -> Self {
        let (code, detail) = pack(op, module);
        let count = operands.len();
        let mut data = Self { code, ..Self::reserved(ty) };
        if count <= data.inline_room() {
            data.words[2] = Ref::from_bits(detail);
            data.words.iter_mut().zip(operands).for_each(|(word, operand)| *word = operand);
            data.shape = count as u8;
        } else {
            let last = if code.has_detail() { detail } else { count as u32 };
            data.words = [pool.len() as u32, count as u32, last].map(Ref::from_bits);
            data.shape = POOLED;
            pool.extend(operands);
        }
        data.set_flags(flags);
        data
    }

    #[inline(always)]
    pub(in crate::ir) fn located(self, location: Option<Node>) -> Self {
        Self { location: location.map_or(Ref::NONE, |node| node.raw), ..self }
    }

    /// With these bits added to its words. For inline operands that are `Ref::NONE`, that sets them.
    #[inline(always)]
    pub(in crate::ir) fn filled(self, added: [Ref; 3]) -> Self {
        let word = |index: usize| Ref::from_bits(self.words[index].bits() | added[index].bits());
        Self { words: [word(0), word(1), word(2)], ..self }
    }

    #[inline(always)]
    pub(in crate::ir) fn inside(self, block: Ref) -> Self {
        Self { block, ..self }
    }

    #[inline(always)]
    fn inline_room(&self) -> usize {
        if self.code.has_detail() { 2 } else { 3 }
    }

    #[inline(always)]
    pub(in crate::ir) fn op(&self, module: Tag) -> Op {
        let detail = self.words[2].bits();
        let ty = self.ty.tagged(module);
        let site = CallSite { id: detail, tag: module };
        match self.code {
            Code::Ret => Op::Ret,
            Code::Br => Op::Br,
            Code::CondBr => Op::CondBr,
            Code::Switch => Op::Switch,
            Code::IndirectBr => Op::IndirectBr,
            Code::Resume => Op::Resume,
            Code::Unreachable => Op::Unreachable,
            Code::CleanupRet => Op::CleanupRet,
            Code::CatchRet => Op::CatchRet,
            Code::CatchSwitch(unwinds) => Op::CatchSwitch { unwinds },
            Code::FNeg => Op::FNeg,
            Code::Binary(op) => Op::Binary(op),
            Code::Cast(op) => Op::Cast(op, ty),
            Code::ICmp(predicate) => Op::ICmp(predicate),
            Code::FCmp(predicate) => Op::FCmp(predicate),
            Code::Phi | Code::Reserved => Op::Phi(ty),
            Code::Select => Op::Select,
            Code::Freeze => Op::Freeze,
            Code::VaArg => Op::VaArg(ty),
            Code::ExtractElement => Op::ExtractElement,
            Code::InsertElement => Op::InsertElement,
            Code::ShuffleVector => Op::ShuffleVector,
            Code::ExtractValue => Op::ExtractValue,
            Code::InsertValue => Op::InsertValue,
            Code::LandingPad(cleanup) => Op::LandingPad { ty, cleanup },
            Code::CatchPad => Op::CatchPad,
            Code::CleanupPad => Op::CleanupPad,
            Code::Invoke => Op::Invoke(site),
            Code::CallBr => Op::CallBr(site),
            Code::Call(tail) => Op::Call(site, tail),
            Code::Alloca(bits) => Op::Alloca(Alloca {
                ty: RawType(detail).tagged(module),
                align: Align::from_log2_in_range(bits & 0x3f),
                address_space: ty.address_space().unwrap_or_default(),
                inalloca: bits >> 6 & 1 != 0,
                swifterror: bits >> 7 != 0,
            }),
            Code::Load => Op::Load(ty, unpack_access(detail, module)),
            Code::Store => Op::Store(unpack_access(detail, module)),
            Code::Fence(ordering) => Op::Fence(ordering, unpack_access(detail, module).scope),
            Code::CmpXchg => Op::CmpXchg(CmpXchg {
                access: unpack_access(detail, module),
                failure: AtomicOrdering::ALL[(detail >> 20 & 7) as usize],
                weak: detail >> 24 & 1 != 0,
            }),
            Code::AtomicRmw(op) => Op::AtomicRmw(op, unpack_access(detail, module)),
            Code::Gep => Op::Gep(RawType(detail).tagged(module)),
        }
    }

    /// The call site of [`op`](Self::op), without unpacking that.
    #[inline(always)]
    pub(in crate::ir) fn call_site(&self, module: Tag) -> Option<CallSite> {
        let site = CallSite { id: self.words[2].bits(), tag: module };
        if matches!(self.code, Code::Call(_) | Code::Invoke | Code::CallBr) { Some(site) } else { None }
    }

    /// The type that an `alloca` or a `getelementptr` names, and `void` for any other instruction.
    #[inline(always)]
    pub(in crate::ir) fn element_type(&self) -> RawType {
        let has_one = matches!(self.code, Code::Alloca(_) | Code::Gep);
        std::hint::select_unpredictable(has_one, RawType(self.words[2].bits()), Type::VOID.raw)
    }

    /// Changes the operation and keeps the operands.
    #[inline]
    #[track_caller]
    pub(in crate::ir) fn set_op(&mut self, op: Op, pool: &mut Vec<Ref>, module: Tag) {
        let (code, detail) = pack(op, module);
        if code.has_detail() && !self.is_pooled() && self.operands(pool).len() > 2 {
            self.move_to_pool(3, pool);
        }
        if code.has_detail() {
            self.words[2] = Ref::from_bits(detail);
        } else if self.is_pooled() && self.code.has_detail() {
            self.words[2] = self.words[1];
        }
        self.code = code;
    }

    #[inline(always)]
    pub(in crate::ir) fn flags(&self) -> Flags {
        Flags::from_bits_retain(u32::from(self.flags) << (self.shape >> 7 << 3))
    }

    #[inline(always)]
    pub(in crate::ir) fn set_flags(&mut self, flags: Flags) {
        let fast_math = flags.intersects(Flags::FAST);
        self.flags = (flags.bits() >> if fast_math { 8 } else { 0 }) as u8;
        self.shape = self.shape & COUNT_BITS | if fast_math { FAST_MATH } else { 0 };
    }

    #[inline(always)]
    fn is_pooled(&self) -> bool {
        self.shape & POOLED != 0
    }

    #[inline(always)]
    fn pooled_range(&self) -> std::ops::Range<usize> {
        let start = self.words[0].bits() as usize;
        start..start + self.words[1].bits() as usize
    }

    #[inline(always)]
    pub(in crate::ir) fn operands<'a>(&'a self, pool: &'a [Ref]) -> &'a [Ref] {
        if self.is_pooled() { &pool[self.pooled_range()] } else { &self.words[..usize::from(self.shape & 3)] }
    }

    /// Folds over the operands and up to three plain numbers, so that operands that are inline take no loop.
    #[inline(always)]
    pub(in crate::ir) fn fold_words<T>(&self, pool: &[Ref], start: T, mut add: impl FnMut(T, Ref) -> T) -> T {
        if self.is_pooled() {
            return pool[self.pooled_range()].iter().copied().fold(start, add);
        }
        let first = add(start, self.words[0]);
        let second = add(first, self.words[1]);
        add(second, self.words[2])
    }

    #[inline(always)]
    pub(in crate::ir) fn operands_mut<'a>(&'a mut self, pool: &'a mut [Ref]) -> &'a mut [Ref] {
        if self.is_pooled() { &mut pool[self.pooled_range()] } else { &mut self.words[..usize::from(self.shape & 3)] }
    }

    /// Whether an operand passes the test. Those that are inline take no loop, and `test` sees the other words too.
    #[inline(always)]
    pub(in crate::ir) fn any_operand(&self, pool: &[Ref], test: impl Fn(Ref) -> bool) -> bool {
        if self.is_pooled() {
            return pool[self.pooled_range()].iter().copied().any(test);
        }
        let [first, second, third] = self.words.map(test);
        let count = self.shape & 3;
        (first && count > 0) || (second && count > 1) || (third && count > 2)
    }

    /// Maps the operands that are inline. `map` sees the other words too, so that nothing branches on how many count.
    #[inline(always)]
    pub(in crate::ir) fn map_inline_operands(&mut self, map: impl Fn(Ref) -> Ref) {
        let count = usize::from(self.shape & 3);
        for (position, word) in self.words.iter_mut().enumerate() {
            *word = std::hint::select_unpredictable(position < count, map(*word), *word);
        }
    }

    /// How many operands fit where they are now.
    pub(in crate::ir) fn operand_room(&self) -> usize {
        match (self.is_pooled(), self.code.has_detail()) {
            (false, _) => self.inline_room(),
            (true, true) => self.words[1].bits() as usize,
            (true, false) => self.words[2].bits() as usize,
        }
    }

    /// Changes the number of operands. New ones are `Ref::NONE`. A list that outgrows its room gets twice as much.
    pub(in crate::ir) fn resize_operands(&mut self, count: usize, pool: &mut Vec<Ref>) {
        let old_count = self.operands(pool).len();
        self.operands_mut(pool)[old_count.min(count)..].fill(Ref::NONE);
        if count > self.operand_room() {
            self.move_to_pool(if self.code.has_detail() { count } else { count.max(old_count * 2) }, pool);
        }
        if self.is_pooled() {
            self.words[1] = Ref::from_bits(count as u32);
        } else {
            self.shape = self.shape & FAST_MATH | count as u8;
        }
        self.operands_mut(pool)[old_count.min(count)..].fill(Ref::NONE);
    }

    fn move_to_pool(&mut self, room: usize, pool: &mut Vec<Ref>) {
        let (start, count) = (pool.len(), self.operands(pool).len());
        if self.is_pooled() {
            pool.extend_from_within(self.pooled_range());
        } else {
            pool.extend_from_slice(&self.words[..count]);
        }
        pool.resize(start + room, Ref::NONE);
        let last = if self.code.has_detail() { self.words[2].bits() } else { room as u32 };
        self.words = [start as u32, count as u32, last].map(Ref::from_bits);
        self.shape = self.shape & FAST_MATH | POOLED;
    }
}
