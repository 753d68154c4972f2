//! Constants, kept in the one form that LLVM keeps each in, so that equal constants have equal handles.

mod make;

use std::hash::{Hash, Hasher};

use super::storage::{Interner, Ref, RefKind, bad_handle};
use super::{Block, Flags, Function, Global, Op, Str, Tables, Type, Value};

pub(super) type ConstantTable = Interner<Head, Value>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Head {
    pub ty: Type,
    form: Form,
    /// Levels of nesting, down to constants without operands.
    depth: u16,
    /// What its operands add to `limits::CONSTANT_PARTS`. It saturates.
    parts: u32,
}

impl Hash for Head {
    /// Most constants are integers, which take one step.
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.form {
            Form::Int(number) => state.write_u128(u128::from(self.ty.raw.0) << 64 | u128::from(number as u64)),
            form => (self.ty.raw, form).hash(state),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    Int(i64),
    WideInt(Str),
    Float([u64; 2]),
    Null,
    Undef,
    Poison,
    Data(Str),
    Aggregate,
    /// With an `inrange`, its two bounds follow the operands.
    Expr {
        op: Op,
        flags: Flags,
        in_range: bool,
    },
    BlockAddress(Block),
    DsoLocalEquivalent,
    NoCfi,
    PtrAuth,
    InlineAsm {
        ty: Type,
        text: Str,
        constraints_at: u32,
        flags: AsmFlags,
    },
}

/// A constant taken apart by [`Tables::constant`], or to be made by [`Tables::try_constant`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Constant<'m> {
    /// An integer of any width whose signed value fits 64 bits. `i1 true` is -1.
    Int(i64),
    /// Any other integer: two's complement, least significant byte first, without bytes that only repeat the sign.
    WideInt(&'m [u8]),
    /// The bits of a floating-point number. For `ppc_fp128`, the leading `double` is in the low half.
    Float(u128),
    /// `null`, `zeroinitializer` or `token none`. Integer and floating-point zeros are `Int` and `Float`.
    Null,
    /// `undef`
    Undef,
    /// `poison`
    Poison,
    /// An array or vector of 8, 16, 32 or 64-bit numbers, each with its least significant byte first.
    #[doc(alias = "ConstantDataSequential")]
    Data(&'m [u8]),
    /// Any other array, vector or struct.
    Aggregate(&'m [Value]),
    /// A constant expression.
    Expr(ConstExpr<'m>),
    /// The address of a global.
    Global(Global),
    /// `blockaddress(@function, %block)`
    BlockAddress(Function, Block),
    /// `dso_local_equivalent @function`
    DsoLocalEquivalent(Global),
    /// `no_cfi @function`
    NoCfi(Global),
    /// `ptrauth`: the pointer, key, discriminator, address discriminator and deactivation symbol.
    PtrAuth(&'m [Value; 5]),
    /// Inline assembly, which only a call may use.
    InlineAsm(InlineAsm<'m>),
}

/// An operation on constants that did not fold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstExpr<'m> {
    /// The operation, one of those that [`Op::is_constant_expression`] admits.
    pub op: Op,
    /// Its flags.
    pub flags: Flags,
    /// Its operands, in the order that the instruction has them.
    pub operands: &'m [Value],
    /// A `getelementptr`'s `inrange(start, end)`: integers as wide as the pointer's index.
    pub in_range: Option<[Value; 2]>,
}

impl<'m> ConstExpr<'m> {
    /// One without flags or `inrange`.
    pub const fn new(op: Op, operands: &'m [Value]) -> Self {
        Self { op, flags: Flags::empty(), operands, in_range: None }
    }
}

/// A piece of inline assembly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InlineAsm<'m> {
    /// The function type that it is called with.
    pub ty: Type,
    /// The template.
    pub text: &'m [u8],
    /// The constraint string.
    pub constraints: &'m [u8],
    /// Its keywords.
    pub flags: AsmFlags,
}

bitflags::bitflags! {
    /// The keywords of inline assembly. The bits are those of bitcode.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AsmFlags: u8 {
        /// `sideeffect`
        const SIDE_EFFECT = 1;
        /// `alignstack`
        const ALIGN_STACK = 1 << 1;
        /// `inteldialect`
        const INTEL_DIALECT = 1 << 2;
        /// `unwind`
        const UNWIND = 1 << 3;
    }
}

impl Tables {
    #[inline(always)]
    #[track_caller]
    pub(super) fn constant_entry(&self, value: Value) -> (&Head, &[Value]) {
        if value.tag != self.tag {
            bad_handle("constant", false)
        }
        self.constants.get(value.raw.payload())
    }

    /// Takes a constant apart. `None` for the values of a function, and for metadata.
    #[inline]
    #[track_caller]
    pub fn constant(&self, value: Value) -> Option<Constant<'_>> {
        match value.raw.kind() {
            RefKind::Immediate if value == Value::NULL => Some(Constant::Null),
            RefKind::Immediate => Some(Constant::Int(value.immediate_number())),
            RefKind::Global => value.as_global().map(Constant::Global),
            RefKind::Constant => Some(self.interned_constant(value)),
            _ => None,
        }
    }

    #[track_caller]
    fn interned_constant(&self, value: Value) -> Constant<'_> {
        let (head, items) = self.constant_entry(value);
        let global = || items[0].as_global().expect("the operand is a global");
        match head.form {
            Form::Int(number) => Constant::Int(number),
            Form::WideInt(bytes) => Constant::WideInt(self.bytes(bytes)),
            Form::Float([low, high]) => Constant::Float(u128::from(high) << 64 | u128::from(low)),
            Form::Null => Constant::Null,
            Form::Undef => Constant::Undef,
            Form::Poison => Constant::Poison,
            Form::Data(bytes) => Constant::Data(self.bytes(bytes)),
            Form::Aggregate => Constant::Aggregate(items),
            Form::Expr { op, flags, in_range } => Constant::Expr(match items.split_last_chunk() {
                Some((operands, &bounds)) if in_range => ConstExpr { op, flags, operands, in_range: Some(bounds) },
                _ => ConstExpr { op, flags, operands: items, in_range: None },
            }),
            Form::BlockAddress(block) => Constant::BlockAddress(Function::from_global(global()), block),
            Form::DsoLocalEquivalent => Constant::DsoLocalEquivalent(global()),
            Form::NoCfi => Constant::NoCfi(global()),
            Form::PtrAuth => Constant::PtrAuth(items.try_into().expect("ptrauth has five operands")),
            Form::InlineAsm { ty, text, constraints_at, flags } => {
                let (text, constraints) = self.bytes(text).split_at(constraints_at as usize);
                Constant::InlineAsm(InlineAsm { ty, text, constraints, flags })
            }
        }
    }

    /// The constants and globals directly inside a constant. Empty for any other value.
    #[inline]
    #[track_caller]
    pub fn constant_operands(&self, value: Value) -> &[Value] {
        if value.raw.is(RefKind::Constant) { self.constant_entry(value).1 } else { &[] }
    }

    /// The `blockaddress` of a block, if it was ever made.
    pub(crate) fn find_block_address(&self, function: Function, block: Block) -> Option<Value> {
        let head = Head { ty: self.type_of(function), form: Form::BlockAddress(block), depth: 1, parts: 1 };
        let number = self.constants.find(head, &[function.into()])?;
        Some(Value { raw: Ref::new(RefKind::Constant, number), tag: self.tag })
    }

    /// Every constant in the table has a `Ref::index` below this.
    pub(crate) fn constant_bound(&self) -> usize {
        self.constants.len()
    }

    /// The signed value of an integer constant, if that fits 64 bits.
    #[doc(alias = "getSExtValue")]
    #[inline]
    #[track_caller]
    pub fn as_i64(&self, value: Value) -> Option<i64> {
        match self.constant(value)? {
            Constant::Int(number) => Some(number),
            _ => None,
        }
    }

    /// The unsigned value of an integer constant, if that fits 64 bits.
    #[doc(alias = "getZExtValue")]
    #[inline]
    #[track_caller]
    pub fn as_u64(&self, value: Value) -> Option<u64> {
        match self.constant(value)? {
            Constant::Int(number @ 0..) => Some(number as u64),
            Constant::Int(number) => {
                let unused = 64_u32.checked_sub(self.type_of(value).int_width()?)?;
                Some((number as u64) << unused >> unused)
            }
            Constant::WideInt([low @ .., 0]) => low.try_into().ok().map(u64::from_le_bytes),
            _ => None,
        }
    }

    /// Whether it is a constant with all bits zero.
    #[doc(alias = "isNullValue")]
    #[inline]
    #[track_caller]
    pub fn is_zero(&self, value: Value) -> bool {
        matches!(self.constant(value), Some(Constant::Int(0) | Constant::Float(0) | Constant::Null))
    }
}
