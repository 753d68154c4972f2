//! The attributes of functions and calls.

mod function;
mod strings;
mod vector_abi;

pub(super) use function::{check_declared, check_form, check_jump_table};
pub(super) use strings::is_known_string;

use super::checker::{Checked, Checker, Mark};
use super::lookup::{self, PassedTypes};
use crate::ir::{
    AttrKind, AttrKind::*, AttrList, AttrPlace, AttrPlaces, AttrSet, Attribute, CastOp, FloatClass, FunctionType,
    MemoryEffects, MemoryLocation, ModRef, Tables, Type, ensure, invalid,
};

/// What an attribute list is on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bearer {
    /// An ordinary function, or a call of one.
    Function,
    /// An intrinsic, or a call of one.
    Intrinsic,
    /// A call of inline assembly.
    Assembly,
}

/// A set of attribute keywords.
#[derive(Clone, Copy, Default)]
pub(super) struct Kinds(u128);

impl Kinds {
    pub const fn new(mut kinds: &[AttrKind]) -> Self {
        let mut bits = 0;
        while let [kind, rest @ ..] = kinds {
            bits |= 1 << *kind as u32;
            kinds = rest;
        }
        Self(bits)
    }

    #[inline(always)]
    pub fn of(tables: &Tables, set: AttrSet) -> Self {
        Self(tables.attr_kind_bits(set))
    }

    pub fn at(tables: &Tables, list: AttrList, place: AttrPlace) -> Self {
        Self::of(tables, tables.attrs_at(list, place))
    }

    /// Those on any parameter.
    pub fn of_params(tables: &Tables, list: AttrList) -> Self {
        tables.param_attr_sets(list).iter().fold(Self::default(), |all, &set| all.or(Self::of(tables, set)))
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn has(self, kind: AttrKind) -> bool {
        self.0 >> kind as u32 & 1 != 0
    }

    pub fn iter(mut self) -> impl Iterator<Item = AttrKind> {
        std::iter::from_fn(move || {
            let kind = *AttrKind::ALL.get(self.0.trailing_zeros() as usize)?;
            self.0 &= self.0 - 1;
            Some(kind)
        })
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn first(self) -> Option<AttrKind> {
        self.iter().next()
    }

    /// At most one of each group may be present.
    fn check_exclusive(self, groups: &[Self]) -> Checked {
        for group in groups {
            let mut present = self.and(*group).iter();
            if let (Some(first), Some(second)) = (present.next(), present.next()) {
                return Err(invalid!("{first} and {second} exclude each other"));
            }
        }
        Ok(())
    }
}

const PASSED_IN_MEMORY: Kinds = Kinds::new(&[ByVal, ByRef, InAlloca, Preallocated]);

const EXCLUSIVE_ON_VALUES: &[Kinds] = &[
    PASSED_IN_MEMORY.or(Kinds::new(&[Nest, InReg])),
    PASSED_IN_MEMORY.or(Kinds::new(&[Nest, StructRet])),
    Kinds::new(&[InAlloca, ReadOnly]),
    Kinds::new(&[StructRet, Returned]),
    Kinds::new(&[ZeroExt, SignExt]),
    Kinds::new(&[ReadNone, ReadOnly, WriteOnly]),
    Kinds::new(&[ReadNone, ReadOnly, Writable]),
];

const ON_ONE_PARAMETER: Kinds = Kinds::new(&[Nest, Returned, StructRet, SwiftSelf, SwiftAsync, SwiftError]);

impl Checker<'_> {
    /// Checks all but the attributes of variadic arguments.
    pub(super) fn check_attributes(&mut self, list: AttrList, function_type: Type, bearer: Bearer) -> Checked {
        let use_of_list = Some((function_type, bearer));
        if self.passed_lists.get(list.id as usize) != use_of_list {
            self.check_list(list, function_type, bearer)?;
            self.passed_lists.set(list.id as usize, use_of_list);
        }
        Ok(())
    }

    fn check_list(&mut self, list: AttrList, ty: Type, bearer: Bearer) -> Checked {
        let (tables, signature): (&Tables, _) = (self.module, self.module.signature(ty));
        let mut earlier = Kinds::default();
        for (place, set) in tables.attr_sets(list) {
            match place {
                AttrPlace::Function => {
                    self.attribute_sets.once(set.id as usize, Mark::VALID, |sets| {
                        if function::is_about_type(tables, set) {
                            sets.set(set.id as usize, Mark::ABOUT_TYPE);
                        }
                        function::check_set(tables, set)
                    })?;
                    if self.attribute_sets.has(set.id as usize, Mark::ABOUT_TYPE) {
                        function::check_against_type(tables, set, ty)?;
                    }
                }
                AttrPlace::Return => check_value(tables, set, signature.result, AttrPlaces::RETURN)
                    .map_err(|cause| invalid!("the result: {cause}"))?,
                AttrPlace::Param(index) if index < signature.params.len() => {
                    check_parameter(tables, set, signature, index, bearer, earlier)
                        .and_then(|()| check_by_value(tables, set, &mut self.scratch.stack_types))
                        .map_err(|cause| invalid!("parameter {index}: {cause}"))?;
                    earlier = earlier.or(Kinds::of(tables, set));
                }
                AttrPlace::Param(_) => {}
            }
        }
        if earlier.has(Writable) {
            let effects = memory_effects(tables, list).at(MemoryLocation::Argument);
            ensure!(matches!(effects, ModRef::Write | ModRef::ReadWrite), "writable needs memory(argmem: write)");
        }
        Ok(())
    }
}

pub(super) fn memory_effects(tables: &Tables, list: AttrList) -> MemoryEffects {
    let bits = tables.int_attr(tables.attrs_at(list, AttrPlace::Function), Memory);
    bits.map_or(MemoryEffects::UNKNOWN, MemoryEffects::from_bits)
}

pub(super) fn check_count(tables: &Tables, list: AttrList, count: usize) -> Checked {
    ensure!(tables.param_attr_sets(list).len() <= count, "there are attributes beyond the last of {count} parameters");
    Ok(())
}

fn check_parameter(
    tables: &Tables,
    set: AttrSet,
    signature: FunctionType<'_>,
    index: usize,
    bearer: Bearer,
    earlier: Kinds,
) -> Checked {
    let kinds = Kinds::of(tables, set);
    ensure!(!kinds.has(ImmArg) || bearer == Bearer::Intrinsic, "immarg is only for intrinsics");
    ensure!(!kinds.has(ElementType) || bearer != Bearer::Function, "elementtype is only for intrinsics and assembly");
    ensure!(!kinds.has(StructRet) || index < 2, "sret must be on the first or second parameter");
    ensure!(!kinds.has(InAlloca) || index + 1 == signature.params.len(), "inalloca must be on the last parameter");
    check_argument(tables, set, signature.params[index], signature.result, earlier.and(ON_ONE_PARAMETER))
}

/// `taken` has the attributes that only one argument may have, and another does.
pub(super) fn check_argument(tables: &Tables, set: AttrSet, ty: Type, result: Type, taken: Kinds) -> Checked {
    check_value(tables, set, ty, AttrPlaces::PARAM)?;
    let kinds = Kinds::of(tables, set);
    if let Some(kind) = kinds.and(taken).first() {
        return Err(invalid!("only one parameter can be {kind}"));
    }
    if kinds.has(Returned) && ty != result {
        let (is_amx, is_vector) = ([ty, result].contains(&Type::X86_AMX), [ty.is_vector(), result.is_vector()]);
        let converts = if is_vector == [true; 2] && [ty, result].iter().all(|&it| tables.scalar_type(it).is_pointer()) {
            // LLVM compares widths, and counts a pointer as having none.
            tables.is_scalable(ty) == tables.is_scalable(result)
        } else {
            (is_vector == [true; 2] || (is_amx && is_vector != [false; 2]))
                && tables.can_cast(CastOp::BitCast, ty, result)
        };
        ensure!(converts, "returned is on {}, but the result is {}", tables.show_type(ty), tables.show_type(result));
    }
    Ok(())
}

/// `byval` copies its argument to the stack.
#[inline]
pub(super) fn check_by_value(tables: &Tables, set: AttrSet, stack_types: &mut PassedTypes) -> Checked {
    if let Some(ty) = tables.type_attr(set, ByVal) {
        let fits = lookup::is_storable_locally(tables, ty, stack_types);
        ensure!(fits, "byval cannot put {} on the stack", tables.show_type(ty));
    }
    Ok(())
}

fn check_value(tables: &Tables, set: AttrSet, ty: Type, place: AttrPlaces) -> Checked {
    let kinds = Kinds::of(tables, set);
    kinds.check_exclusive(EXCLUSIVE_ON_VALUES)?;
    for attribute in tables.attributes(set) {
        let alone = matches!(attribute, Attribute::Flag(ImmArg) | Attribute::Range(..));
        ensure!(alone || !kinds.has(ImmArg), "immarg goes with no other attribute but range");
        if let Some(kind) = attribute.kind() {
            ensure!(kind.places().contains(place), "{kind} does not apply here");
            ensure!(tables.attr_suits(attribute, ty), "{kind} does not apply to {}", tables.show_type(ty));
        }
        check_content(tables, attribute)?;
    }
    Ok(())
}

/// What an attribute carries, wherever it is.
fn check_content(tables: &Tables, attribute: Attribute) -> Checked {
    match attribute {
        Attribute::String(key, value) => strings::check_boolean(tables.bytes(key), tables.bytes(value))?,
        Attribute::Type(kind, ty) if PASSED_IN_MEMORY.has(kind) => {
            ensure!(tables.is_sized(ty), "{kind} needs a sized type, not {}", tables.show_type(ty));
            ensure!(tables.alloc_size(ty).min < 1 << 32, "{kind} needs a type of less than 4 GiB");
        }
        Attribute::Type(kind, Type::VOID) => return Err(invalid!("{kind} cannot have type void")),
        Attribute::Int(NoFpClass, mask) => {
            ensure!(mask != 0 && mask <= FloatClass::ALL.bits().into(), "{mask} is not a mask for nofpclass");
        }
        Attribute::Int(kind, number) => kind.check_number(number)?,
        Attribute::Range(start, end) => {
            ensure!(lookup::is_integer(tables, start) && lookup::is_integer(tables, end), "range needs plain integers");
            ensure!(start != end || tables.is_zero(start), "the bounds of range can only be equal if they are 0");
        }
        Attribute::Initializes(ranges) => {
            let bounds = || tables.initialized_ranges(ranges).flat_map(|range| [range.start, range.end]);
            let ordered = bounds().next().is_some() && bounds().is_sorted_by(|a, b| a < b);
            ensure!(ordered, "initializes needs ranges that are in order and apart");
        }
        _ => {}
    }
    Ok(())
}
