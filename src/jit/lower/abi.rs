//! Where the System V convention, as LLVM applies it to IR, puts arguments and results.
//!
//! Cranelift has no variadic functions and differs over `i128` and `byval`, so it is only told about registers and
//! words of the stack, in order.

use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, Value, types};
use smallvec::SmallVec;

use super::integers::Sign;
use super::shape::{self, Member, holder, width};
use super::{Leaves, Lowering};
use crate::ir::{AttrKind, AttrPlace, AttrSet, CallingConvention, Tables};
use crate::jit::error::{Outcome, refuse};
use crate::{Function, Type};

/// What a private signature has, for messages.
pub(in crate::jit) const PRIVATE: &str = "a vector or result type that C does not pass in SSE registers";

/// How many registers of each class.
#[derive(Clone, Copy, Default)]
pub(super) struct Registers {
    pub general: u32,
    pub sse: u32,
}

pub(super) const FOR_ARGUMENTS: Registers = Registers { general: 6, sse: 8 };
const FOR_RESULTS: Registers = Registers { general: 3, sse: 2 };

/// A scalar, or a vector that fits one register.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    scalar: Type,
    lanes: u32,
    sign: Sign,
    /// Its offset among the arguments on the stack, unless it is in registers.
    pub on_stack: Option<u32>,
    /// Whether its low half is in the last register, and only the high half on the stack.
    pub straddles: bool,
}

impl Piece {
    /// The type that it travels as. A vector is its bits.
    pub(super) fn carrier(self) -> clif::Type {
        match holder(self.scalar) {
            _ if self.lanes > 1 => types::I128,
            types::I8 | types::I16 => types::I32,
            holder => holder,
        }
    }

    fn is_sse(self) -> bool {
        self.lanes > 1 || self.scalar.is_float()
    }

    /// The types of its registers.
    pub(super) fn registers(self) -> impl Iterator<Item = clif::Type> {
        match self.carrier() {
            _ if self.on_stack.is_some() => std::iter::repeat_n(types::I64, self.straddles.into()),
            _ if self.lanes > 1 => std::iter::repeat_n(types::I64X2, 1),
            types::I128 => std::iter::repeat_n(types::I64, 2),
            carrier => std::iter::repeat_n(carrier, 1),
        }
    }
}

pub(super) type Pieces = SmallVec<[Piece; 2]>;

pub(super) enum Param {
    Pieces(Pieces),
    /// `byval`: a copy on the stack.
    Copy {
        offset: u32,
        size: u32,
    },
}

/// The attributes of a parameter or result: those of the call, and those of the function.
pub(super) type Attributes = [AttrSet; 2];

#[derive(Default)]
pub(super) struct Abi {
    pub params: SmallVec<[Param; 6]>,
    /// `None` if it goes to memory, whose address is a first argument.
    pub result: Option<Pieces>,
    /// The parameter that is `sret`.
    pub struct_return: Option<usize>,
    pub used: Registers,
    pub stack_bytes: u32,
    /// Whether LLVM would do it otherwise, or by the processor. Such a signature serves only direct calls within the JIT.
    pub private: bool,
}

pub(in crate::jit) fn has_private_signature(tables: &Tables, function: Function) -> bool {
    Abi::of_function(tables, function).is_ok_and(|abi| abi.private)
}

impl Abi {
    pub(super) fn of_function(tables: &Tables, function: Function) -> Outcome<Self> {
        let (data, ty) = (tables.function(function), tables.signature(tables.global(function).value_type));
        let attributes = |place| [tables.attrs_at(data.attributes, place), AttrSet::EMPTY];
        Self::new(tables, data.convention, ty.result, ty.params.iter().copied(), attributes)
    }

    pub(super) fn new(
        tables: &Tables,
        convention: CallingConvention,
        result: Type,
        params: impl Iterator<Item = Type>,
        attributes: impl Fn(AttrPlace) -> Attributes,
    ) -> Outcome<Self> {
        use CallingConvention as Convention;
        if !matches!(convention, Convention::C | Convention::FAST | Convention::COLD | Convention::X86_64_SYSV) {
            let name = convention.keyword().map_or_else(|| format!("cc {}", convention.code()), str::to_owned);
            return refuse(format_args!("the calling convention `{name}`"));
        }
        let mut abi = Self::default();
        let pieces = abi.pieces(tables, result, attributes(AttrPlace::Return))?;
        let mut needed = Registers::default();
        pieces.iter().for_each(|&piece| *needed.class(piece) += piece.registers().count() as u32);
        // LLVM returns a third and fourth number in registers that Cranelift does not use.
        abi.private |= needed.sse > FOR_RESULTS.sse && needed.sse <= 8 && needed.general <= FOR_RESULTS.general;
        abi.result = (needed.general <= FOR_RESULTS.general && needed.sse <= FOR_RESULTS.sse).then_some(pieces);
        abi.used.general = abi.result.is_none().into();
        for (index, ty) in params.enumerate() {
            let attributes = attributes(AttrPlace::Param(index));
            if attributes.iter().any(|&set| tables.has_attr(set, AttrKind::StructRet)) {
                abi.struct_return = Some(index);
            }
            let param = abi.param(tables, ty, attributes)?;
            abi.params.push(param);
        }
        Ok(abi)
    }

    fn param(&mut self, tables: &Tables, ty: Type, attributes: Attributes) -> Outcome<Param> {
        let mut pieces = self.pieces(tables, ty, attributes)?;
        if let Some(copied) = attributes.iter().find_map(|&set| tables.type_attr(set, AttrKind::ByVal)) {
            let asked = attributes.iter().find_map(|&set| tables.int_attr(set, AttrKind::Align));
            let (size, align) = (tables.alloc_size(copied).min, asked.unwrap_or(tables.abi_align(copied).bytes()));
            if align > 16 {
                return refuse("`byval` aligned to more than 16 bytes");
            }
            return Ok(Param::Copy { offset: self.push(size.max(1), align)?, size: size as u32 });
        }
        for piece in &mut pieces {
            let needed = piece.registers().count() as u32;
            if *self.used.class(*piece) + needed <= *{ FOR_ARGUMENTS }.class(*piece) {
                *self.used.class(*piece) += needed;
            } else {
                // Only an argument that is just an `i128` is kept together. Other wide integers are two words.
                let (size, together) = (piece.carrier().bytes().into(), piece.is_sse() || ty == Type::I128);
                piece.straddles = !together && self.used.general < FOR_ARGUMENTS.general;
                self.used.general += u32::from(piece.straddles);
                piece.on_stack =
                    Some(self.push(if piece.straddles { 8 } else { size }, if together { size } else { 8 })?);
            }
        }
        Ok(Param::Pieces(pieces))
    }

    /// Makes room on the stack, in whole words.
    fn push(&mut self, size: u64, align: u64) -> Outcome<u32> {
        let start = self.stack_bytes.next_multiple_of(align as u32);
        if size.saturating_add(start.into()) > 1 << 26 {
            return refuse("more than 64 MiB of arguments");
        }
        self.stack_bytes = (start + size as u32).next_multiple_of(8);
        Ok(start)
    }

    fn pieces(&mut self, tables: &Tables, ty: Type, attributes: Attributes) -> Outcome<Pieces> {
        use AttrKind::{InAlloca, InReg, Nest, Preallocated, SignExt, SwiftAsync, SwiftError, SwiftSelf};
        let has = |kind| attributes.iter().any(|&set| set != AttrSet::EMPTY && tables.has_attr(set, kind));
        if let Some(kind) =
            [InAlloca, InReg, Nest, Preallocated, SwiftAsync, SwiftError, SwiftSelf].into_iter().find(|&kind| has(kind))
        {
            return refuse(format_args!("the attribute `{kind}`"));
        }
        let sign = if has(SignExt) { Sign::Signed } else { Sign::Unsigned };
        let mut pieces = Pieces::new();
        for Member { scalar, lanes, .. } in shape::members(tables, ty)? {
            let piece = Piece { scalar, lanes, sign, on_stack: None, straddles: false };
            if lanes == 1 || (matches!(width(scalar), 8 | 16 | 32 | 64) && lanes * width(scalar) <= 128) {
                pieces.push(piece);
            } else {
                self.private = true;
                pieces.extend(std::iter::repeat_n(Piece { lanes: 1, ..piece }, lanes as usize));
            }
        }
        Ok(pieces)
    }

    /// What Cranelift is to return.
    pub(super) fn result_registers(&self) -> Vec<AbiParam> {
        self.result.iter().flatten().flat_map(|piece| piece.registers()).map(AbiParam::new).collect()
    }
}

impl Registers {
    fn class(&mut self, piece: Piece) -> &mut u32 {
        if piece.is_sse() { &mut self.sse } else { &mut self.general }
    }
}

impl Lowering<'_, '_, '_> {
    /// Takes a piece's leaves from the front, and gives its carrier.
    pub(super) fn pack(&mut self, piece: Piece, leaves: &mut &[Value]) -> Value {
        let lanes = leaves.split_off(..piece.lanes as usize).expect("the value has the pieces of its type");
        match *lanes {
            [value] if piece.scalar.is_float() => value,
            [value] => self.extend(piece.sign, piece.scalar, value, piece.carrier()),
            _ => self.repack(lanes, piece.scalar, Type::I128, 1)[0],
        }
    }

    /// The leaves in a carrier, whose other bits may be anything.
    pub(super) fn unpack(&mut self, piece: Piece, carrier: Value) -> Leaves {
        let from = Type::int(piece.carrier().bits());
        if piece.carrier().is_float() {
            Leaves::from_elem(carrier, 1)
        } else {
            self.repack(&[carrier], from, piece.scalar, piece.lanes)
        }
    }

    /// Adds the values of a piece's registers.
    pub(super) fn put_in_registers(&mut self, piece: Piece, carrier: Value, registers: &mut Leaves) {
        match piece.carrier() {
            _ if piece.lanes > 1 => registers.push(self.reinterpret(carrier, types::I64X2)),
            types::I128 => registers.extend(<[Value; 2]>::from(self.b.ins().isplit(carrier))),
            _ => registers.push(carrier),
        }
    }

    /// Takes the values of a piece's registers from the front, and gives its leaves.
    pub(super) fn take_from_registers(&mut self, piece: Piece, registers: &mut &[Value]) -> Leaves {
        let carrier = match *registers.split_off(..piece.registers().count()).expect("the signature has them") {
            [low, high] => self.b.ins().iconcat(low, high),
            [register, ..] => self.reinterpret(register, piece.carrier()),
            [] => unreachable!("the piece is in registers"),
        };
        self.unpack(piece, carrier)
    }
}
