//! From overload types to an intrinsic's function type, and back.

use smallvec::SmallVec;

use super::{Intrinsic, generated};
use crate::ir::{
    AddressSpace, Described, Error, FunctionType, Lanes, StructBody, Tables, TargetType, Type, TypeKind, ensure,
    invalid,
};

const MOST_OVERLOADS: usize = 9;

/// The types that one instance of an intrinsic is overloaded on. It dereferences to a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overloads {
    types: [Type; MOST_OVERLOADS],
    len: u8,
}

impl std::ops::Deref for Overloads {
    type Target = [Type];

    #[inline]
    fn deref(&self) -> &[Type] {
        &self.types[..self.len.into()]
    }
}

/// The position of an overload type.
type Slot = u8;

/// What an overload type may be.
#[derive(Clone, Copy)]
pub(super) enum Family {
    Any,
    Int,
    Float,
    Vector,
    Pointer,
}

/// The type of one result or parameter.
#[derive(Clone, Copy)]
pub(super) enum Pattern {
    Exactly(Type),
    Pointer(u32),
    Vector(Type, Lanes),
    SvCount,
    /// The place where an overload type stands for itself.
    Overload(Slot, Family),
    /// An overload type that is a vector of pointers, with as many lanes as the second slot has.
    PointersLike(Slot, Slot),
    Same(Slot),
    /// With elements twice as wide.
    Wider(Slot),
    /// With elements half as wide.
    Narrower(Slot),
    Element(Slot),
    /// With integer elements of the same width.
    Ints(Slot),
    /// With this many times more elements, as many times narrower.
    Subdivided(Slot, u32),
    /// With this many times fewer elements.
    Fraction(Slot, u32),
    /// This type, or a vector of it with the slot's lanes.
    ShapedLike(Slot, Type),
}

/// Its start and length in `PATTERN_RUNS`, how many of those are results, its overload count, and whether it is variadic.
#[derive(Clone, Copy)]
pub(super) struct Signature(pub u16, pub u8, pub u8, pub u8, pub bool);

const SV_COUNT: TargetType<'static> = TargetType { name: b"aarch64.svcount", types: &[], ints: &[] };

impl Signature {
    #[inline]
    pub(super) fn overload_count(self) -> usize {
        self.3.into()
    }

    #[inline]
    fn result_count(self) -> usize {
        self.2.into()
    }

    #[inline]
    fn is_variadic(self) -> bool {
        self.4
    }

    /// Results, then parameters.
    #[inline]
    fn patterns(self) -> impl ExactSizeIterator<Item = Pattern> + Clone {
        let run = &generated::PATTERN_RUNS[self.0.into()..][..self.1.into()];
        run.iter().map(|&pattern| generated::PATTERNS[usize::from(pattern)])
    }
}

impl Intrinsic {
    #[inline]
    pub(super) fn signature(self) -> Signature {
        generated::SIGNATURES[usize::from(generated::SIGNATURE_OF[usize::from(self.0)])]
    }
}

fn narrower(element: Type, factor: u32) -> Option<Type> {
    match (element, factor) {
        (Type::DOUBLE, 2) => Some(Type::FLOAT),
        (Type::DOUBLE, 4) | (Type::FLOAT, 2) => Some(Type::HALF),
        _ => element.int_width().filter(|bits| bits % factor == 0).map(|bits| Type::int(bits / factor)),
    }
}

impl Tables {
    /// What a pattern asks for, unless the overload types do not suit it. Not for `SvCount`.
    #[inline]
    fn describe(&self, pattern: Pattern, overloads: &[Type]) -> Option<Described> {
        let slot = |slot: Slot| overloads[usize::from(slot)];
        let parts = |at| (self.scalar_type(slot(at)), self.lanes(slot(at)));
        let vector = |at| Some((parts(at).0, parts(at).1?));
        Some(match pattern {
            Pattern::Exactly(ty) => Described::Known(ty),
            Pattern::Pointer(space) => Described::Known(Type::pointer(AddressSpace::new(space))),
            Pattern::Vector(element, lanes) => Described::Vector(element, lanes),
            Pattern::SvCount => return None,
            Pattern::Overload(at, family) => {
                let suits = match family {
                    Family::Any => true,
                    Family::Int => parts(at).0.is_int(),
                    Family::Float => parts(at).0.is_float(),
                    Family::Vector => slot(at).is_vector(),
                    Family::Pointer => slot(at).is_pointer(),
                };
                suits.then_some(Described::Known(slot(at)))?
            }
            Pattern::PointersLike(at, like) => {
                let (element, lanes) = vector(at)?;
                (element.is_pointer() && lanes == vector(like)?.1).then_some(Described::Known(slot(at)))?
            }
            Pattern::Same(at) => Described::Known(slot(at)),
            Pattern::Wider(at) => {
                Described::shaped(Type::try_int(u64::from(parts(at).0.int_width()?) * 2)?, parts(at).1)
            }
            Pattern::Narrower(at) => Described::shaped(narrower(parts(at).0, 2)?, parts(at).1),
            Pattern::Element(at) => Described::Known(vector(at)?.0),
            Pattern::Ints(at) => Described::Vector(Type::int(vector(at)?.0.scalar_bits()?), vector(at)?.1),
            Pattern::Subdivided(at, factor) => {
                let (element, lanes) = vector(at)?;
                Described::Vector(narrower(element, factor)?, Lanes { min: lanes.min.checked_mul(factor)?, ..lanes })
            }
            Pattern::Fraction(at, divisor) => {
                let (element, lanes) = vector(at).filter(|(_, lanes)| lanes.min % divisor == 0)?;
                Described::Vector(element, Lanes { min: lanes.min / divisor, ..lanes })
            }
            Pattern::ShapedLike(at, element) => Described::shaped(element, parts(at).1),
        })
    }

    fn fits(&self, pattern: Pattern, overloads: &[Type], ty: Type) -> bool {
        match pattern {
            Pattern::SvCount => self.type_kind(ty) == TypeKind::Target(SV_COUNT),
            _ => self.describe(pattern, overloads).is_some_and(|described| described.is(self, ty)),
        }
    }

    /// The function type of an intrinsic with these overload types, if they suit it.
    #[track_caller]
    pub fn try_intrinsic_type(&mut self, intrinsic: Intrinsic, overloads: &[Type]) -> Result<Type, Error> {
        let signature = intrinsic.signature();
        let count = signature.overload_count();
        ensure!(overloads.len() == count, "{intrinsic} is overloaded on {count} types, not {}", overloads.len());
        let mut types = SmallVec::<[Type; 24]>::new();
        for pattern in signature.patterns() {
            types.push(match (pattern, self.describe(pattern, overloads)) {
                (Pattern::SvCount, _) => self.try_target_type(SV_COUNT)?,
                (_, Some(described)) => described.make(self)?,
                (_, None) => {
                    return Err(invalid!("{intrinsic} cannot be overloaded on {}", self.show_types(overloads)));
                }
            });
        }
        let (results, params) = types.split_at(signature.result_count());
        let result = match results {
            [] => Type::VOID,
            [only] => *only,
            several => self.try_struct_type(StructBody { fields: several, packed: false })?,
        };
        self.try_function_type(FunctionType { params, result, variadic: signature.is_variadic() })
    }

    /// The overload types with which an intrinsic has exactly this function type.
    #[doc(alias = "getIntrinsicSignature", alias = "matchIntrinsicSignature")]
    pub fn intrinsic_overloads(&self, intrinsic: Intrinsic, ty: FunctionType<'_>) -> Option<Overloads> {
        let signature = intrinsic.signature();
        let results = match signature.result_count() {
            0 => ty.result.is_void().then_some(&[][..])?,
            1 => std::slice::from_ref(&ty.result),
            count => self.plain_struct_fields(ty.result).filter(|fields| fields.len() == count)?,
        };
        if ty.variadic != signature.is_variadic() || results.len() + ty.params.len() != signature.patterns().len() {
            return None;
        }
        let mut pairs = signature.patterns().zip(results.iter().chain(ty.params).copied());
        let overloads = gather(signature, pairs.clone())?;
        pairs.all(|(pattern, ty)| self.fits(pattern, &overloads, ty)).then_some(overloads)
    }

    /// The overload types that a call with these arguments implies. The result's type is needed only where the
    /// arguments do not decide it. The types are not checked beyond that.
    #[inline]
    pub(crate) fn deduce_overloads(
        &self,
        intrinsic: Intrinsic,
        result: Option<Type>,
        args: &[Type],
    ) -> Option<Overloads> {
        let signature = intrinsic.signature();
        let results = match (&result, signature.result_count()) {
            (Some(only), 1) => std::slice::from_ref(only),
            (Some(several), 2..) => self.plain_struct_fields(*several)?,
            _ => &[],
        };
        let params = signature.patterns().skip(signature.result_count()).zip(args.iter().copied());
        // An argument of type `void` is one whose type is not known.
        let params = params.filter(|(_, ty)| !ty.is_void());
        gather(signature, signature.patterns().zip(results.iter().copied()).chain(params))
    }

    fn show_types(&self, types: &[Type]) -> String {
        types.iter().map(|&ty| self.show_type(ty).to_string()).collect::<Vec<_>>().join(", ")
    }
}

/// Takes each overload type from the first place that has it as it is.
#[inline]
fn gather(signature: Signature, pairs: impl Iterator<Item = (Pattern, Type)>) -> Option<Overloads> {
    let mut overloads = Overloads { types: [Type::VOID; MOST_OVERLOADS], len: signature.3 };
    let mut missing = (1_u32 << signature.overload_count()) - 1;
    for (pattern, ty) in pairs {
        if let Pattern::Overload(slot, _) | Pattern::PointersLike(slot, _) | Pattern::Same(slot) = pattern
            && missing >> slot & 1 != 0
        {
            overloads.types[usize::from(slot)] = ty;
            missing ^= 1 << slot;
        }
    }
    (missing == 0).then_some(overloads)
}
