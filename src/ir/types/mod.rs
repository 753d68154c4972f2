//! Types: the handle, and what it can be taken apart into.

mod described;
mod table;
mod target;

use std::fmt;

pub(crate) use described::Described;
pub(super) use table::TypeTable;
pub(super) use target::TargetLayout;
pub use target::{TargetProperties, TargetType};

use super::limits;
use super::storage::Tag;

/// A type. Equal types have equal handles.
///
/// Scalars and pointers mean the same in every module and need none to be made. The rest come from
/// [`Tables`](super::Tables).
///
/// ```
/// # use irena::{Module, Type};
/// let mut module = Module::new("demo");
/// let pair = module.struct_type(&[Type::int(37), Type::PTR]);
/// assert_eq!(module.show_type(pair).to_string(), "{ i37, ptr }");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type {
    pub(crate) raw: RawType,
    pub(crate) tag: Tag,
}

/// A stored type: eight bits of [`Class`], then a width, an address space or a place in the type table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RawType(pub(crate) u32);

/// The values of a [`RawType`]'s top byte. Those from `VECTOR` on are in the type table.
struct Class;

impl Class {
    const SIMPLE: u32 = 0;
    const INT: u32 = 1;
    const FLOAT: u32 = 2;
    const POINTER: u32 = 3;
    const VECTOR: u32 = 4;
    const ARRAY: u32 = 5;
    const STRUCT: u32 = 6;
    const FUNCTION: u32 = 7;
    const TARGET: u32 = 8;
}

impl RawType {
    /// How many values of [`dense_index`](Self::dense_index) come before those of the type table.
    pub(crate) const SMALL_SCALARS: usize = (Class::VECTOR << 7) as usize;

    /// A place in a side table, for all types but those with a width or an address space from 128 on.
    #[inline(always)]
    pub(crate) const fn dense_index(self) -> Option<usize> {
        if self.0 & !0x0300_007f == 0 {
            Some((self.0 >> 17 | self.0 & 0x7f) as usize)
        } else if self.0 >> 24 >= Class::VECTOR {
            Some(Self::SMALL_SCALARS + (self.0 as usize & 0xff_ffff))
        } else {
            None
        }
    }

    /// No type. A comparison with it is cheaper than an `Option`.
    pub(crate) const NONE: Self = Self(u32::MAX);

    /// The type, if it is not in the type table.
    #[inline(always)]
    pub(crate) const fn builtin(self) -> Option<Type> {
        if self.0 >> 24 < Class::VECTOR { Some(Type { raw: self, tag: Tag::UNIVERSAL }) } else { None }
    }

    #[inline(always)]
    pub(crate) const fn tagged(self, module: Tag) -> Type {
        Type { raw: self, tag: if self.0 >> 24 >= Class::VECTOR { module } else { Tag::UNIVERSAL } }
    }
}

/// An address space of pointers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AddressSpace(u32);

impl AddressSpace {
    /// Address space 0.
    pub const DEFAULT: Self = Self(0);

    /// The space with this number. Panics above [`limits::ADDRESS_SPACE`].
    #[track_caller]
    pub const fn new(number: u32) -> Self {
        Self::try_new(number as u64).expect("an address space must be a 24-bit integer")
    }

    /// The space with this number, if it is at most [`limits::ADDRESS_SPACE`].
    pub const fn try_new(number: u64) -> Option<Self> {
        if number <= limits::ADDRESS_SPACE as u64 { Some(Self(number as u32)) } else { None }
    }

    /// Its number.
    pub const fn get(self) -> u32 {
        self.0
    }
}

impl fmt::Display for AddressSpace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

keywords! {
    /// A floating-point format.
    #[non_exhaustive]
    pub enum FloatKind {
        Half = "half", 10;
        BFloat = "bfloat", 23;
        Float = "float", 3;
        Double = "double", 4;
        X86Fp80 = "x86_fp80", 13;
        Fp128 = "fp128", 14;
        PpcFp128 = "ppc_fp128", 15;
    }
}

impl FloatKind {
    /// The width of its encoding.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}

/// How many elements a vector has.
#[doc(alias = "ElementCount")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lanes {
    /// The count, or its factor if scalable.
    pub min: u32,
    /// Whether the count is `min` times `vscale`.
    pub scalable: bool,
}

impl Lanes {
    /// Exactly `count` elements.
    pub const fn fixed(count: u32) -> Self {
        Self { min: count, scalable: false }
    }

    /// `vscale` times `min` elements.
    pub const fn scalable(min: u32) -> Self {
        Self { min, scalable: true }
    }
}

impl From<u32> for Lanes {
    fn from(count: u32) -> Self {
        Self::fixed(count)
    }
}

/// A type taken apart by [`Tables::type_kind`](super::Tables::type_kind).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TypeKind<'m> {
    /// `void`
    Void,
    /// `label`
    Label,
    /// `metadata`
    Metadata,
    /// `token`
    Token,
    /// `x86_amx`
    X86Amx,
    /// An integer of this many bits.
    Int(u32),
    /// A floating-point number.
    Float(FloatKind),
    /// A pointer.
    Pointer(AddressSpace),
    /// A vector of this element type.
    Vector(Type, Lanes),
    /// An array of this element type and length.
    Array(Type, u64),
    /// A struct, literal or identified.
    Struct(StructType<'m>),
    /// A function's signature.
    Function(FunctionType<'m>),
    /// A target extension type.
    Target(TargetType<'m>),
}

/// The parts of a struct type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StructType<'m> {
    /// `None` for a literal struct. An identified struct's name is empty if the text form numbers it.
    pub name: Option<&'m [u8]>,
    /// The field types; none if it is opaque.
    pub fields: &'m [Type],
    /// Whether the fields have no padding between them.
    pub packed: bool,
    /// Whether it has no body.
    pub opaque: bool,
}

/// What a struct is made of.
///
/// ```
/// # use irena::ir::{Module, StructBody, Type};
/// # let mut module = Module::new("demo");
/// let header = module.add_struct("header");
/// module.try_set_struct_body(header, StructBody { fields: &[Type::I8, Type::I32], packed: true })?;
/// assert_eq!(module.field_offsets(header), [0, 1]);
/// # Ok::<(), irena::ir::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StructBody<'a> {
    /// The field types.
    pub fields: &'a [Type],
    /// Whether the fields have no padding between them.
    pub packed: bool,
}

/// The parts of a function type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionType<'m> {
    /// The return type.
    pub result: Type,
    /// The types of the fixed parameters.
    pub params: &'m [Type],
    /// Whether more arguments may follow.
    pub variadic: bool,
}

impl crate::ir::storage::Item for Type {}

impl Type {
    /// `void`
    pub const VOID: Self = Self::builtin(Class::SIMPLE, 0);
    /// `label`
    pub const LABEL: Self = Self::builtin(Class::SIMPLE, 1);
    /// `metadata`
    pub const METADATA: Self = Self::builtin(Class::SIMPLE, 2);
    /// `token`
    pub const TOKEN: Self = Self::builtin(Class::SIMPLE, 3);
    /// `x86_amx`
    pub const X86_AMX: Self = Self::builtin(Class::SIMPLE, 4);
    /// `i1`
    pub const I1: Self = Self::int(1);
    /// `i8`
    pub const I8: Self = Self::int(8);
    /// `i16`
    pub const I16: Self = Self::int(16);
    /// `i32`
    pub const I32: Self = Self::int(32);
    /// `i64`
    pub const I64: Self = Self::int(64);
    /// `i128`
    pub const I128: Self = Self::int(128);
    /// `half`
    pub const HALF: Self = Self::float(FloatKind::Half);
    /// `bfloat`
    pub const BFLOAT: Self = Self::float(FloatKind::BFloat);
    /// `float`
    pub const FLOAT: Self = Self::float(FloatKind::Float);
    /// `double`
    pub const DOUBLE: Self = Self::float(FloatKind::Double);
    /// `x86_fp80`
    pub const X86_FP80: Self = Self::float(FloatKind::X86Fp80);
    /// `fp128`
    pub const FP128: Self = Self::float(FloatKind::Fp128);
    /// `ppc_fp128`
    pub const PPC_FP128: Self = Self::float(FloatKind::PpcFp128);
    /// `ptr`
    pub const PTR: Self = Self::pointer(AddressSpace::DEFAULT);

    #[inline(always)]
    const fn builtin(class: u32, payload: u32) -> Self {
        Self { raw: RawType(class << 24 | payload), tag: Tag::UNIVERSAL }
    }

    #[inline(always)]
    const fn class(self) -> u32 {
        self.raw.0 >> 24
    }

    #[inline(always)]
    const fn payload(self) -> u32 {
        self.raw.0 & 0xff_ffff
    }

    /// The integer type of this width. Panics unless that is from 1 to [`limits::INT_WIDTH`].
    #[doc(alias = "getIntNTy")]
    #[inline]
    #[track_caller]
    pub const fn int(bits: u32) -> Self {
        Self::try_int(bits as u64).expect("an integer type must have 1 to 8388608 bits")
    }

    /// The integer type of this width, if there is one.
    #[inline]
    pub const fn try_int(bits: u64) -> Option<Self> {
        if bits >= 1 && bits <= limits::INT_WIDTH as u64 { Some(Self::builtin(Class::INT, bits as u32)) } else { None }
    }

    /// The type of this floating-point format.
    pub const fn float(kind: FloatKind) -> Self {
        Self::builtin(Class::FLOAT, kind as u32)
    }

    /// The type of pointers into this address space.
    #[inline]
    pub const fn pointer(space: AddressSpace) -> Self {
        Self::builtin(Class::POINTER, space.0)
    }

    /// The width, if it is an integer type.
    #[inline]
    pub const fn int_width(self) -> Option<u32> {
        if self.is_int() { Some(self.payload()) } else { None }
    }

    /// The format, if it is a floating-point type.
    #[inline]
    pub const fn float_kind(self) -> Option<FloatKind> {
        if self.is_float() { Some(FloatKind::ALL[self.payload() as usize]) } else { None }
    }

    /// The address space, if it is a pointer type.
    #[inline]
    pub const fn address_space(self) -> Option<AddressSpace> {
        if self.is_pointer() { Some(AddressSpace(self.payload())) } else { None }
    }

    /// The width, if it is an integer or floating-point type.
    #[inline]
    pub const fn scalar_bits(self) -> Option<u32> {
        match self.float_kind() {
            Some(kind) => Some(kind.bits()),
            None => self.int_width(),
        }
    }

    /// Whether it is `void`.
    #[inline]
    pub const fn is_void(self) -> bool {
        self.raw.0 == Self::VOID.raw.0
    }

    /// Whether it is an integer type, and not a vector of one.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.class() == Class::INT
    }

    /// Whether it is a floating-point type, and not a vector of one.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.class() == Class::FLOAT
    }

    /// Whether it is a pointer type, and not a vector of one.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.class() == Class::POINTER
    }

    /// Whether it is a vector type, fixed or scalable.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.class() == Class::VECTOR
    }

    /// Whether it is an array type.
    #[inline]
    pub const fn is_array(self) -> bool {
        self.class() == Class::ARRAY
    }

    /// Whether it is a struct type.
    #[inline]
    pub const fn is_struct(self) -> bool {
        self.class() == Class::STRUCT
    }

    /// Whether it is a function type.
    #[inline]
    pub const fn is_function(self) -> bool {
        self.class() == Class::FUNCTION
    }

    /// Whether it is a target extension type.
    #[inline]
    pub const fn is_target(self) -> bool {
        self.class() == Class::TARGET
    }

    /// Whether it is an array or struct type.
    #[inline]
    pub const fn is_aggregate(self) -> bool {
        self.is_array() || self.is_struct()
    }

    /// Whether a value can have this type: it is neither `void` nor a function type.
    #[inline]
    pub const fn is_first_class(self) -> bool {
        !self.is_void() && !self.is_function()
    }

    /// Its place in the module's type table, unless it needs none. For indexing side tables.
    #[inline]
    pub const fn index(self) -> Option<usize> {
        if self.class() >= Class::VECTOR { Some(self.payload() as usize) } else { None }
    }

    /// The kind of a type that is not in the type table.
    #[inline]
    fn builtin_kind(self) -> TypeKind<'static> {
        match (self.class(), self) {
            (Class::INT, _) => TypeKind::Int(self.payload()),
            (Class::POINTER, _) => TypeKind::Pointer(AddressSpace(self.payload())),
            (Class::FLOAT, _) => TypeKind::Float(FloatKind::ALL[self.payload() as usize]),
            (_, Self::VOID) => TypeKind::Void,
            (_, Self::LABEL) => TypeKind::Label,
            (_, Self::METADATA) => TypeKind::Metadata,
            (_, Self::TOKEN) => TypeKind::Token,
            _ => TypeKind::X86Amx,
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index() {
            Some(index) => write!(f, "Type({index})"),
            None => self.builtin_kind().fmt(f),
        }
    }
}
