//! Vector accesses that touch only some of their lanes, and so are checked lane by lane.

use super::pointers::known_align;
use crate::ir::{Align, AttrKind, AttrPlace, Attribute, Constant, FunctionRef, InstRef, Lanes, Size, TypeKind};
use crate::passes::asan::Context;
use crate::passes::asan::runtime::{Direction, Width};
use crate::{Inst, Intrinsic, Type, Value};

/// How many lanes, from the first, the mask is asked about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::passes::asan) enum Length {
    All,
    AtMost(Value),
    /// As many as this mask has ones.
    OnesOf(Value),
}

#[derive(Clone, Copy)]
pub(in crate::passes::asan) struct LaneCheck {
    pub inst: Inst,
    pub direction: Direction,
    /// One address, or one for each lane.
    pub pointer: Value,
    pub element: Type,
    pub lanes: Lanes,
    /// Of each lane.
    pub width: Width,
    pub align: Option<Align>,
    /// `None` for all ones.
    pub mask: Option<Value>,
    pub length: Length,
    /// In bytes, if the lanes are not next to each other.
    pub stride: Option<Value>,
    /// For each lane, in bytes.
    pub offsets: Option<Value>,
    /// If not, only the ones of the mask are counted, as LLVM does that before it decides.
    pub needed: bool,
}

/// Where an intrinsic has the arguments that matter, and how it is aligned.
struct Form {
    direction: Direction,
    pointer: usize,
    align: AlignedBy,
    mask: Option<usize>,
    length: Option<usize>,
    /// What the argument after the pointer is.
    spread: Spread,
}

enum AlignedBy {
    Attribute,
    Pointer,
}

#[derive(PartialEq)]
enum Spread {
    Adjacent,
    /// Adjacent, and as many as the mask has ones.
    Packed,
    Stride,
    Offsets,
}

impl Form {
    fn of(call: InstRef<'_>, intrinsic: Intrinsic, on_riscv: bool) -> Option<Self> {
        let direction = if call.ty().is_void() { Direction::Write } else { Direction::Read };
        let pointer = usize::from(direction == Direction::Write);
        let (align, spread, mask, has_length) = match intrinsic {
            Intrinsic::MASKED_LOAD | Intrinsic::MASKED_STORE | Intrinsic::MASKED_GATHER | Intrinsic::MASKED_SCATTER => {
                (AlignedBy::Attribute, Spread::Adjacent, pointer + 1, false)
            }
            Intrinsic::MASKED_EXPANDLOAD | Intrinsic::MASKED_COMPRESSSTORE => {
                (AlignedBy::Pointer, Spread::Packed, pointer + 1, false)
            }
            Intrinsic::VP_LOAD | Intrinsic::VP_STORE => (AlignedBy::Pointer, Spread::Adjacent, pointer + 1, true),
            Intrinsic::VP_GATHER | Intrinsic::VP_SCATTER => (AlignedBy::Attribute, Spread::Adjacent, pointer + 1, true),
            Intrinsic::EXPERIMENTAL_VP_STRIDED_LOAD | Intrinsic::EXPERIMENTAL_VP_STRIDED_STORE => {
                (AlignedBy::Pointer, Spread::Stride, pointer + 2, true)
            }
            _ if on_riscv => return Self::of_riscv(intrinsic.name().strip_prefix("llvm.riscv.")?, direction),
            _ => return None,
        };
        Some(Self { direction, pointer, align, mask: Some(mask), length: has_length.then_some(mask + 1), spread })
    }

    /// The arguments are the vector, the pointer, any stride or offsets, any mask, and the length.
    fn of_riscv(name: &str, direction: Direction) -> Option<Self> {
        let (stem, masked) = name.strip_suffix(".mask").map_or((name, false), |stem| (stem, true));
        let spread = match stem.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "vle" | "vse" | "vlseg" | "vsseg" => Spread::Adjacent,
            "vlse" | "vsse" | "vlsseg" | "vssseg" => Spread::Stride,
            "vloxei" | "vluxei" | "vsoxei" | "vsuxei" | "vloxseg" | "vluxseg" | "vsoxseg" | "vsuxseg" => {
                Spread::Offsets
            }
            _ => return None,
        };
        let next = if spread == Spread::Adjacent { 2 } else { 3 };
        let (mask, length) = (masked.then_some(next), Some(next + usize::from(masked)));
        Some(Self { direction, pointer: 1, align: AlignedBy::Pointer, mask, length, spread })
    }
}

impl LaneCheck {
    /// The check that a call of an intrinsic could need.
    pub(super) fn of(context: &Context<'_>, call: InstRef<'_>, intrinsic: Intrinsic) -> Option<Self> {
        let Form { direction, pointer, align, mask, length, spread } =
            Form::of(call, intrinsic, context.target.arch.is_riscv())?;
        let function = call.function();
        let arg = |index: usize| call.operand(1 + index);
        let (element, lanes) =
            shape(call, if direction == Direction::Read { call.ty() } else { function.type_of(arg(0)) })?;
        let after_pointer = |wanted| (spread == wanted).then(|| arg(pointer + 1));
        let (stride, offsets) = (after_pointer(Spread::Stride), after_pointer(Spread::Offsets));
        let align = match align {
            AlignedBy::Attribute => {
                let stated = match call.call_attr(AttrPlace::Param(pointer), AttrKind::Align) {
                    Some(Attribute::Int(_, bytes)) => Align::try_new(bytes),
                    _ => None,
                };
                match (length, context.options.llvm_exact) {
                    (Some(_), _) => stated,
                    (None, true) => stated.filter(|_| direction == Direction::Read),
                    (None, false) => stated.or(Some(Align::ONE)),
                }
            }
            AlignedBy::Pointer => {
                let align = known_align(function, arg(pointer));
                let keeps_it = |stride| function.as_u64(stride).is_some_and(|stride| stride % align.bytes() == 0);
                Some(if offsets.is_none() && stride.is_none_or(keeps_it) { align } else { Align::ONE })
            }
        };
        let (mask, length) = match (mask.map(arg), length.map(arg)) {
            (Some(mask), _) if spread == Spread::Packed => (None, Length::OnesOf(mask)),
            (mask, length) => (mask, length.map_or(Length::All, Length::AtMost)),
        };
        let width = context.width(function.store_size(element), align);
        let (inst, pointer) = (call.id(), arg(pointer));
        Some(Self {
            inst,
            direction,
            pointer,
            element,
            lanes,
            width,
            align,
            mask,
            length,
            stride,
            offsets,
            needed: true,
        })
    }

    /// The size of all lanes together.
    pub(super) fn size(&self, function: FunctionRef<'_>) -> Size {
        let bits = function.size_in_bits(self.element).min * u64::from(self.lanes.min);
        Size { min: bits.div_ceil(8), scalable: self.lanes.scalable }
    }

    /// Whether the lanes lie within [`size`](Self::size) bytes of the pointer.
    pub(super) fn is_contiguous(&self) -> bool {
        self.stride.is_none() && self.offsets.is_none()
    }

    /// Whether each lane gets code of its own, rather than a turn of a loop.
    pub fn is_unrolled(&self) -> bool {
        self.length == Length::All && !self.lanes.scalable
    }

    /// Whether checking it adds a branch.
    pub(super) fn branches(&self, function: FunctionRef<'_>, by_calls: bool) -> bool {
        let is_straight = |mask| match function.constant(mask) {
            Some(Constant::Null) => true,
            Some(Constant::Aggregate(bits)) => by_calls && bits.iter().all(|&bit| function.as_i64(bit).is_some()),
            _ => false,
        };
        self.needed && !(self.is_unrolled() && self.mask.is_some_and(is_straight))
    }
}

/// The lanes of a vector. A lane of a RISC-V tuple is one element of each of its vectors.
fn shape(call: InstRef<'_>, ty: Type) -> Option<(Type, Lanes)> {
    let function = call.function();
    match function.type_kind(ty) {
        TypeKind::Vector(element, lanes) => Some((element, lanes)),
        TypeKind::Target(tuple) => {
            let element_bits = 1_u32.checked_shl(function.as_u64(call.args().next_back()?)?.try_into().ok()?)?;
            let count = function.lanes(*tuple.types.first()?)?.min.checked_mul(8)? / element_bits;
            let segment = Type::try_int(u64::from(element_bits) * u64::from(*tuple.ints.first()?))?;
            (count > 0).then_some((segment, Lanes::scalable(count)))
        }
        _ => None,
    }
}
