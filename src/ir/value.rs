//! Handles to values.

use super::storage::{Ref, RefKind, Tag, Tags};
use super::{Global, Type};

ref_handle! {
    /// Anything that can be an operand: an instruction's result, an argument, a block, a global or a constant.
    ///
    /// Equal constants have equal handles.
    Value
}

ref_handle! {
    /// An instruction of some function.
    #[doc(alias = "Instruction")]
    Inst: Value; by slot
}

ref_handle! {
    /// A basic block of some function.
    #[doc(alias = "BasicBlock")]
    Block: Value; by slot
}

/// What a [`Value`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// An instruction's result.
    Inst(Inst),
    /// The function's argument at this position.
    Arg(usize),
    /// A block, as the target of a branch or in a `phi`.
    Block(Block),
    /// The address of a global.
    Global(Global),
    /// Any other constant, or inline assembly. See [`Tables::constant`](super::Tables::constant).
    Constant,
    /// Metadata as a call's argument. See [`FunctionRef::as_metadata`](super::FunctionRef::as_metadata).
    Metadata,
}

/// The types of immediates, by the three bits above the number. The number of a pointer is zero.
const IMMEDIATE_TYPES: [Type; 8] =
    [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::PTR, Type::VOID, Type::VOID];
const IMMEDIATE_BITS: u32 = 25;

impl crate::ir::storage::Item for Value {}

impl Value {
    /// `i1 true`
    pub const TRUE: Self = Self::immediate(0, -1);
    /// `i1 false`
    pub const FALSE: Self = Self::immediate(0, 0);
    /// `ptr null`
    pub const NULL: Self = Self::immediate(5, 0);

    /// `i1 true` or `i1 false`.
    #[inline]
    pub const fn bool(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }

    #[inline(always)]
    pub(crate) fn from_ref(raw: Ref, tags: Tags) -> Self {
        Self { raw, tag: tags.of(raw) }
    }

    #[inline(always)]
    pub(crate) const fn immediate(class: u32, number: i64) -> Self {
        let payload = class << IMMEDIATE_BITS | number as u32 & ((1 << IMMEDIATE_BITS) - 1);
        Self { raw: Ref::new(RefKind::Immediate, payload), tag: Tag::UNIVERSAL }
    }

    /// The integer constant that needs no table, if there is one. `number` is sign-extended from the type's width.
    #[inline(always)]
    pub(super) fn small_int(ty: Type, number: i64) -> Option<Self> {
        let class = match ty.int_width()? {
            1 => 0,
            bits @ (8 | 16 | 32 | 64) => bits.trailing_zeros() - 2,
            _ => return None,
        };
        let half = 1 << (IMMEDIATE_BITS - 1);
        (-half..half).contains(&number).then(|| Self::immediate(class, number))
    }

    #[inline(always)]
    pub(crate) fn immediate_type(self) -> Type {
        let raw = IMMEDIATE_TYPES[self.immediate_class()].raw;
        Type { raw, tag: Tag::UNIVERSAL }
    }

    /// A number below eight that stands for its type.
    #[inline(always)]
    pub(crate) fn immediate_class(self) -> usize {
        (self.raw.payload() >> IMMEDIATE_BITS) as usize
    }

    #[inline(always)]
    pub(crate) fn immediate_number(self) -> i64 {
        i64::from((self.raw.bits() << (32 - IMMEDIATE_BITS)) as i32 >> (32 - IMMEDIATE_BITS))
    }

    /// What it is.
    #[inline(always)]
    pub fn kind(self) -> ValueKind {
        let Self { raw, tag } = self;
        match raw.kind() {
            RefKind::Inst => ValueKind::Inst(Inst { raw, tag }),
            RefKind::Arg => ValueKind::Arg(raw.payload() as usize),
            RefKind::Block => ValueKind::Block(Block { raw, tag }),
            RefKind::Global => ValueKind::Global(Global { raw, tag }),
            RefKind::Immediate | RefKind::Constant => ValueKind::Constant,
            _ => ValueKind::Metadata,
        }
    }

    /// The instruction, if it is one.
    #[inline(always)]
    pub fn as_inst(self) -> Option<Inst> {
        self.raw.is(RefKind::Inst).then_some(Inst { raw: self.raw, tag: self.tag })
    }

    /// The block, if it is one.
    #[inline(always)]
    pub fn as_block(self) -> Option<Block> {
        self.raw.is(RefKind::Block).then_some(Block { raw: self.raw, tag: self.tag })
    }

    /// The global, if it is one.
    #[inline(always)]
    pub fn as_global(self) -> Option<Global> {
        self.raw.is(RefKind::Global).then_some(Global { raw: self.raw, tag: self.tag })
    }

    /// Whether it is a constant, the address of a global, or inline assembly.
    #[inline(always)]
    pub fn is_constant(self) -> bool {
        const KINDS: u32 = 1 << RefKind::Immediate as u32 | 1 << RefKind::Constant as u32 | 1 << RefKind::Global as u32;
        self.raw.kind_bit() & KINDS != 0
    }

    /// Whether it belongs to one function.
    #[inline(always)]
    pub fn is_local(self) -> bool {
        self.raw.is_local()
    }
}
