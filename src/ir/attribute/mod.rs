//! Attributes, and their interned sets and lists.

mod effects;
mod kind;
mod suits;

use std::ops::Range;

pub use effects::{AllocKind, CaptureComponents, Captures, FloatClass, MemoryEffects, MemoryLocation, ModRef};
pub(crate) use kind::AttrPlaces;
pub use kind::{AttrKind, AttrShape};
use smallvec::SmallVec;

use super::storage::{Inline, Interner, Tag};
use super::{Align, Function, Str, Tables, Type, Value};

/// One attribute. An [`AttrKind`] that the text form can give as a bare word converts into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attribute {
    /// Such as `nounwind`.
    Flag(AttrKind),
    /// Such as `byval(T)`.
    Type(AttrKind, Type),
    /// Such as `dereferenceable(8)`. The number is that of bitcode: bytes for `align` and `alignstack`; 1 (sync) or
    /// 2 for `uwtable`; two 32-bit halves, the first one high, for `allocsize` (all ones if absent) and `vscale_range`.
    Int(AttrKind, u64),
    /// `range(T start, end)`: two integer constants of one type.
    Range(Value, Value),
    /// `initializes(...)`, made by [`Tables::initializes`].
    Initializes(Str),
    /// `"key"="value"`, made by [`Tables::string_attribute`].
    String(Str, Str),
}

impl crate::ir::storage::Item for Attribute {}

impl Attribute {
    /// Its keyword, unless it is a string attribute.
    #[inline]
    pub const fn kind(self) -> Option<AttrKind> {
        match self {
            Self::Flag(kind) | Self::Type(kind, _) | Self::Int(kind, _) => Some(kind),
            Self::Range(..) => Some(AttrKind::Range),
            Self::Initializes(_) => Some(AttrKind::Initializes),
            Self::String(..) => None,
        }
    }
}

impl From<AttrKind> for Attribute {
    fn from(kind: AttrKind) -> Self {
        if kind == AttrKind::UwTable { Self::Int(kind, 2) } else { Self::Flag(kind) }
    }
}

impl From<Align> for Attribute {
    fn from(align: Align) -> Self {
        Self::Int(AttrKind::Align, align.bytes())
    }
}

impl From<MemoryEffects> for Attribute {
    fn from(effects: MemoryEffects) -> Self {
        Self::Int(AttrKind::Memory, effects.bits())
    }
}

impl From<Captures> for Attribute {
    fn from(captures: Captures) -> Self {
        Self::Int(AttrKind::Captures, captures.bits())
    }
}

table_handle! {
    /// The attributes of one function, result, parameter or variable. Equal sets have equal handles.
    #[doc(alias = "AttributeSet")]
    AttrSet, fixed = 1
}

table_handle! {
    /// The attribute sets of a function or call, its result and its parameters. Equal lists have equal handles.
    #[doc(alias = "AttributeList")]
    AttrList, fixed = 1
}

impl crate::ir::storage::Item for AttrSet {}

impl AttrSet {
    /// No attributes.
    pub const EMPTY: Self = Self::new(0, Tag::UNIVERSAL);
}

impl AttrList {
    /// No attributes anywhere.
    pub const EMPTY: Self = Self::new(0, Tag::UNIVERSAL);
}

/// One set's place in an [`AttrList`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AttrPlace {
    /// The function or call as a whole.
    Function,
    /// The result.
    Return,
    /// The parameter at this position, from 0.
    Param(usize),
}

impl AttrPlace {
    #[inline]
    const fn position(self) -> usize {
        match self {
            Self::Function => 0,
            Self::Return => 1,
            Self::Param(index) => index + 2,
        }
    }

    const fn at(position: usize) -> Self {
        match position {
            0 => Self::Function,
            1 => Self::Return,
            _ => Self::Param(position - 2),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct AttrTable {
    /// The head has a bit for each kind present. The items are the attributes that carry something, in print order.
    pub sets: Interner<KindBits, Attribute, Inline<2>>,
    /// By [`AttrPlace::position`], without empty sets at the end.
    pub lists: Interner<(), AttrSet, Inline<2>>,
}

type KindBits = [u64; 2];

/// The bits of the kinds that carry nothing, which are declared first.
const FLAG_KINDS: u128 = (1 << AttrKind::ByRef as u32) - 1;

impl Tables {
    /// `"key"="value"`. The value may be empty.
    pub fn string_attribute(&mut self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Attribute {
        Attribute::String(self.intern(key), self.intern(value))
    }

    /// `initializes(...)` with these ranges of byte offsets.
    pub fn initializes(&mut self, ranges: &[Range<i64>]) -> Attribute {
        let bytes = ranges.iter().flat_map(|range| [range.start, range.end]).flat_map(i64::to_le_bytes);
        Attribute::Initializes(self.intern(bytes.collect::<SmallVec<[u8; 64]>>()))
    }

    /// The ranges in an [`Attribute::Initializes`].
    pub fn initialized_ranges(&self, ranges: Str) -> impl ExactSizeIterator<Item = Range<i64>> {
        let bounds = self.bytes(ranges).as_chunks::<8>().0;
        bounds.as_chunks().0.iter().map(|&[start, end]| i64::from_le_bytes(start)..i64::from_le_bytes(end))
    }

    /// The set of these attributes. Of two with the same keyword or key, the later counts. As in LLVM,
    /// `dereferenceable(0)` and its kin, which say nothing, are left out.
    ///
    /// Panics if an attribute does not carry what its kind does, such as `Flag(AttrKind::Align)`.
    #[track_caller]
    pub fn attr_set(&mut self, attributes: impl IntoIterator<Item = impl Into<Attribute>>) -> AttrSet {
        let mut kinds = 0_u128;
        let mut carrying = SmallVec::<[Attribute; 8]>::new();
        for attribute in attributes {
            let attribute = attribute.into();
            self.check_attribute(attribute);
            if let Attribute::Int(AttrKind::Dereferenceable | AttrKind::DereferenceableOrNull | AttrKind::UwTable, 0) =
                attribute
            {
                continue;
            }
            kinds |= attribute.kind().map_or(0, |kind| 1 << kind as u32);
            if !matches!(attribute, Attribute::Flag(_)) {
                carrying.push(attribute);
            }
        }
        if carrying.len() > 1 {
            let order = |attribute: &Attribute| match *attribute {
                Attribute::String(key, _) => (true, None, self.bytes(key)),
                other => (false, other.kind(), &[][..]),
            };
            carrying.reverse();
            carrying.sort_by_key(order);
            carrying.dedup_by_key(|attribute| order(attribute));
        }
        self.sorted_attr_set(kinds, &carrying)
    }

    /// `kinds` has a bit for every attribute, and `carrying` is in print order.
    pub(crate) fn sorted_attr_set(&mut self, kinds: u128, carrying: &[Attribute]) -> AttrSet {
        if kinds == 0 && carrying.is_empty() {
            return AttrSet::EMPTY;
        }
        AttrSet::from_entry(self.attributes.sets.intern([kinds as u64, (kinds >> 64) as u64], carrying), self.tag)
    }

    #[inline]
    #[track_caller]
    fn check_attribute(&self, attribute: Attribute) {
        let (kind, shape) = match attribute {
            Attribute::Flag(kind) => (kind, AttrShape::Flag),
            Attribute::Int(kind, _) => (kind, AttrShape::Int),
            Attribute::Type(kind, ty) => {
                self.check_type(ty);
                (kind, AttrShape::Type)
            }
            Attribute::Range(start, end) => {
                let ty = self.type_of(start);
                return assert!(ty.is_int() && ty == self.type_of(end), "a range needs two integers of one type");
            }
            Attribute::Initializes(ranges) => return ranges.tag.check(self.tag, "string"),
            Attribute::String(key, value) => return [key, value].iter().for_each(|s| s.tag.check(self.tag, "string")),
        };
        assert!(kind.shape() == shape, "attribute {kind} has shape {:?}, not {shape:?}", kind.shape());
    }

    #[inline(always)]
    #[track_caller]
    fn set_entry(&self, set: AttrSet) -> (u128, &[Attribute]) {
        set.entry(self.tag).map_or((0, &[]), |entry| {
            let (&[low, high], carrying) = self.attributes.sets.get(entry);
            (u128::from(high) << 64 | u128::from(low), carrying)
        })
    }

    /// The attributes in a set, in the order in which LLVM prints them.
    #[track_caller]
    pub fn attributes(&self, set: AttrSet) -> impl Iterator<Item = Attribute> + Clone {
        let (kinds, carrying) = self.set_entry(set);
        let mut flags = kinds & FLAG_KINDS;
        let flags = std::iter::from_fn(move || {
            let kind = *AttrKind::ALL.get(flags.trailing_zeros() as usize)?;
            flags &= flags - 1;
            Some(Attribute::Flag(kind))
        });
        flags.chain(carrying.iter().copied())
    }

    /// A bit for each kind in the set, by the kind's place in [`AttrKind::ALL`].
    #[inline(always)]
    pub(crate) fn attr_kind_bits(&self, set: AttrSet) -> u128 {
        self.set_entry(set).0
    }

    /// The attributes of a set that carry something.
    #[inline]
    pub(crate) fn attribute_payloads(&self, set: AttrSet) -> &[Attribute] {
        self.set_entry(set).1
    }

    /// Whether the set has an attribute of this kind.
    #[inline]
    #[track_caller]
    pub fn has_attr(&self, set: AttrSet, kind: AttrKind) -> bool {
        self.set_entry(set).0 >> kind as u32 & 1 != 0
    }

    /// The set's attribute of this kind.
    #[inline]
    #[track_caller]
    pub fn find_attr(&self, set: AttrSet, kind: AttrKind) -> Option<Attribute> {
        let (kinds, carrying) = self.set_entry(set);
        let found = || carrying.iter().copied().find(|attribute| attribute.kind() == Some(kind));
        let carries = FLAG_KINDS >> kind as u32 & 1 == 0;
        (kinds >> kind as u32 & 1 != 0).then(|| carries.then(found).flatten().unwrap_or(Attribute::Flag(kind)))
    }

    /// The number that the set's attribute of this kind carries.
    #[inline]
    #[track_caller]
    pub fn int_attr(&self, set: AttrSet, kind: AttrKind) -> Option<u64> {
        if let Attribute::Int(_, number) = self.find_attr(set, kind)? { Some(number) } else { None }
    }

    /// The type that the set's attribute of this kind carries.
    #[inline]
    #[track_caller]
    pub fn type_attr(&self, set: AttrSet, kind: AttrKind) -> Option<Type> {
        if let Attribute::Type(_, ty) = self.find_attr(set, kind)? { Some(ty) } else { None }
    }

    /// The value of the set's string attribute with this key.
    #[track_caller]
    pub fn string_attr(&self, set: AttrSet, key: impl AsRef<[u8]>) -> Option<&[u8]> {
        let (mut candidates, key) = (self.set_entry(set).1, key.as_ref());
        // Strings come last, in order of their keys. Among a few, comparing for equality is quicker.
        while candidates.len() > 16 {
            let (before, after) = candidates.split_at(candidates.len() / 2);
            let is_beyond = matches!(after[0], Attribute::String(found, _) if self.bytes(found) > key);
            candidates = if is_beyond { before } else { after };
        }
        candidates.iter().find_map(|attribute| match *attribute {
            Attribute::String(found, value) if self.bytes(found) == key => Some(self.bytes(value)),
            _ => None,
        })
    }

    /// The list of these sets.
    #[track_caller]
    pub fn attr_list(&mut self, function: AttrSet, result: AttrSet, params: &[AttrSet]) -> AttrList {
        let mut sets = SmallVec::<[AttrSet; 16]>::from_slice(&[function, result]);
        sets.extend_from_slice(params);
        self.attr_list_by_position(&sets)
    }

    #[track_caller]
    pub(crate) fn attr_list_by_position(&mut self, sets: &[AttrSet]) -> AttrList {
        let Some(last) = sets.iter().rposition(|&set| set != AttrSet::EMPTY) else { return AttrList::EMPTY };
        for set in sets {
            set.tag.check(self.tag, "attribute set");
        }
        AttrList::from_entry(self.attributes.lists.intern((), &sets[..=last]), self.tag)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn list_entry(&self, list: AttrList) -> &[AttrSet] {
        list.entry(self.tag).map_or(&[], |entry| self.attributes.lists.get(entry).1)
    }

    /// The sets of the parameters, up to the last that has any attribute.
    #[inline]
    pub(crate) fn param_attr_sets(&self, list: AttrList) -> &[AttrSet] {
        self.list_entry(list).get(AttrPlace::Param(0).position()..).unwrap_or_default()
    }

    /// The set at one place of a list.
    #[inline]
    #[track_caller]
    pub fn attrs_at(&self, list: AttrList, place: AttrPlace) -> AttrSet {
        self.list_entry(list).get(place.position()).copied().unwrap_or(AttrSet::EMPTY)
    }

    /// The attributes of a function, its result or one of its parameters.
    #[doc(alias = "getFnAttrs", alias = "getParamAttrs", alias = "hasFnAttribute")]
    #[inline]
    #[track_caller]
    pub fn function_attrs(&self, function: Function, place: AttrPlace) -> AttrSet {
        self.attrs_at(self.function(function).attributes, place)
    }

    /// The sets of a list that are not empty, in the order of [`AttrPlace`].
    #[track_caller]
    pub fn attr_sets(&self, list: AttrList) -> impl Iterator<Item = (AttrPlace, AttrSet)> + Clone {
        let sets = self.list_entry(list).iter().enumerate();
        sets.filter(|(_, set)| **set != AttrSet::EMPTY).map(|(position, &set)| (AttrPlace::at(position), set))
    }

    /// The list with the set at one place replaced.
    #[must_use]
    #[track_caller]
    pub fn with_attr_set(&mut self, list: AttrList, place: AttrPlace, set: AttrSet) -> AttrList {
        let mut sets = SmallVec::<[AttrSet; 16]>::from_slice(self.list_entry(list));
        sets.resize(sets.len().max(place.position() + 1), AttrSet::EMPTY);
        sets[place.position()] = set;
        self.attr_list_by_position(&sets)
    }

    /// The list with an attribute added at one place.
    #[must_use]
    #[track_caller]
    pub fn with_attr(&mut self, list: AttrList, place: AttrPlace, attribute: impl Into<Attribute>) -> AttrList {
        let attributes = self.attributes(self.attrs_at(list, place)).chain([attribute.into()]);
        let set = self.attr_set(attributes.collect::<SmallVec<[Attribute; 32]>>());
        self.with_attr_set(list, place, set)
    }

    /// The list without the attribute of this kind at one place.
    #[must_use]
    #[track_caller]
    pub fn without_attr(&mut self, list: AttrList, place: AttrPlace, kind: AttrKind) -> AttrList {
        self.with_attrs_where(list, place, |_, attribute| attribute.kind() != Some(kind))
    }

    /// The list without the string attribute that has this key at one place.
    #[must_use]
    pub fn without_string_attr(&mut self, list: AttrList, place: AttrPlace, key: impl AsRef<[u8]>) -> AttrList {
        self.with_attrs_where(list, place, |tables, attribute| {
            !matches!(attribute, Attribute::String(found, _) if tables.bytes(found) == key.as_ref())
        })
    }

    fn with_attrs_where(
        &mut self,
        list: AttrList,
        place: AttrPlace,
        keep: impl Fn(&Self, Attribute) -> bool,
    ) -> AttrList {
        let attributes = self.attributes(self.attrs_at(list, place)).filter(|&attribute| keep(self, attribute));
        let set = self.attr_set(attributes.collect::<SmallVec<[Attribute; 32]>>());
        self.with_attr_set(list, place, set)
    }

    /// Every `AttrSet::id` is below this.
    pub(crate) fn attr_set_bound(&self) -> usize {
        self.attributes.sets.len() + 1
    }

    /// Every `AttrList::id` is below this.
    pub(crate) fn attr_list_bound(&self) -> usize {
        self.attributes.lists.len() + 1
    }
}
