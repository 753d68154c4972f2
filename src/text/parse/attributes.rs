//! Attributes, and the groups that hold them by number.

use smallvec::SmallVec;

use super::error::Locate;
use super::{Parsed, Parser};
use crate::ir::storage::HashMap;
use crate::ir::{
    Align, AllocKind, AttrKind, AttrList, AttrPlace, AttrPlaces, AttrSet, AttrShape, Attribute, CaptureComponents,
    Captures, FloatClass, Function, Global, GlobalKind, Inst, MemoryEffects, MemoryLocation, ModRef, Tables,
};
use crate::upgrade::OldAttribute;

pub(super) type Attributes = SmallVec<[Attribute; 8]>;
pub(super) type GroupNumbers = SmallVec<[u32; 2]>;

/// Groups come after the functions that name them, so they are applied at the end.
#[derive(Default)]
pub(super) struct Groups {
    defined: HashMap<u32, AttrSet>,
    users: Vec<(GroupUser, u32)>,
}

#[derive(Clone, Copy)]
pub(super) enum GroupUser {
    Global(Global),
    Call(Function, Inst),
}

impl Groups {
    #[inline]
    pub(super) fn note_user(&mut self, user: GroupUser, groups: &[u32]) {
        self.users.extend(groups.iter().map(|&group| (user, group)));
    }

    /// `own` gives this module's global for one of the other parser's.
    pub(super) fn adopt_users(&mut self, other: Self, own: impl Fn(Global) -> Global) {
        self.users.extend(other.users.into_iter().map(|(user, group)| match user {
            GroupUser::Global(global) => (GroupUser::Global(own(global)), group),
            GroupUser::Call(function, inst) => {
                (GroupUser::Call(Function::from_global(own(function.into())), inst), group)
            }
        }));
    }
}

/// Where attributes of a function as a whole stand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Setting {
    Inline,
    /// Alignments are written `align=N` here.
    Group,
}

impl Parser<'_> {
    /// Reads the attributes of a parameter or result.
    #[inline(always)]
    pub(super) fn value_attributes(&mut self, place: AttrPlaces) -> Parsed<AttrSet> {
        if !matches!(self.scan.peek(), b'a'..=b'z' | b'"') || self.scan.sees_plain_type() {
            Ok(AttrSet::EMPTY)
        } else if place == AttrPlaces::PARAM {
            self.param_attributes()
        } else {
            self.some_value_attributes(place)
        }
    }

    #[inline(never)]
    fn param_attributes(&mut self) -> Parsed<AttrSet> {
        let len = |text: &[u8]| memchr::memchr3(b'%', b'@', b',', text);
        self.memoised(
            |memos| &mut memos.param_attributes,
            len,
            |parser| parser.some_value_attributes(AttrPlaces::PARAM),
        )
    }

    #[inline(never)]
    fn some_value_attributes(&mut self, place: AttrPlaces) -> Parsed<AttrSet> {
        let mut attributes = Attributes::new();
        loop {
            let (at, word) = (self.scan.at(), self.scan.peek_word());
            attributes.push(if let Some(kind) = AttrKind::from_keyword(word) {
                let what = if place == AttrPlaces::PARAM { "a parameter" } else { "a result" };
                require!(kind.places().contains(place), at, "`{kind}` is not an attribute of {what}");
                self.scan.advance(word.len());
                self.attribute(kind, Setting::Inline)?
            } else if self.scan.peek() == b'"' {
                self.string_attribute()?
            } else if let Some(OldAttribute::NoCapture) = OldAttribute::from_keyword(word) {
                self.scan.advance(word.len());
                Captures::default().into()
            } else {
                return Ok(if attributes.is_empty() { AttrSet::EMPTY } else { self.module.attr_set(attributes) });
            });
        }
    }

    /// Reads the attributes of a function, call or variable as a whole, and the numbers of its groups.
    #[inline]
    pub(super) fn function_attributes(&mut self, groups: &mut GroupNumbers) -> Parsed<AttrSet> {
        self.group_numbers(groups);
        // The next instruction is often a call, store or branch.
        if matches!(self.scan.peek(), b'a'..=b'z' | b'"')
            && !matches!(self.scan.rest().first_chunk::<4>(), Some(b"call" | b"stor" | [b'b', b'r', ..]))
        {
            self.listed_function_attributes(Setting::Inline, groups)
        } else {
            Ok(AttrSet::EMPTY)
        }
    }

    #[inline]
    fn group_numbers(&mut self, groups: &mut GroupNumbers) {
        while self.scan.peek() == b'#'
            && let Some(group) = self.scan.number_after_sigil()
        {
            groups.push(group);
        }
    }

    #[inline(never)]
    fn listed_function_attributes(&mut self, setting: Setting, groups: &mut GroupNumbers) -> Parsed<AttrSet> {
        let (mut attributes, mut old_effects) = (Attributes::new(), MemoryEffects::UNKNOWN);
        loop {
            if setting == Setting::Inline {
                self.group_numbers(groups);
            }
            let (at, word) = (self.scan.at(), self.scan.peek_word());
            if self.scan.peek() == b'"' {
                attributes.push(self.string_attribute()?);
            } else if let Some(OldAttribute::Memory(effects)) = OldAttribute::from_keyword(word) {
                self.scan.advance(word.len());
                old_effects = old_effects.intersection(effects);
            } else if let Some(kind) = AttrKind::from_keyword(word) {
                // A function's own alignment may stand among its attributes.
                let applies = kind.places().contains(AttrPlaces::FUNCTION) || kind == AttrKind::Align;
                require!(applies, at, "`{kind}` is not an attribute of a function");
                self.scan.advance(word.len());
                let attribute = self.attribute(kind, setting)?;
                if attribute != Attribute::Int(AttrKind::VScaleRange, 0) {
                    attributes.push(attribute);
                }
            } else {
                attributes.extend((old_effects != MemoryEffects::UNKNOWN).then(|| old_effects.into()));
                return Ok(self.module.attr_set(attributes));
            }
        }
    }

    fn string_attribute(&mut self) -> Parsed<Attribute> {
        let key = self.string()?;
        Ok(Attribute::String(key, if self.scan.eat(b'=') { self.string()? } else { Default::default() }))
    }

    /// Reads what an attribute carries.
    #[inline]
    fn attribute(&mut self, kind: AttrKind, setting: Setting) -> Parsed<Attribute> {
        match kind.shape() {
            AttrShape::Flag => Ok(kind.into()),
            AttrShape::Int => self.attribute_number(kind, setting).map(|number| Attribute::Int(kind, number)),
            AttrShape::Type => self.parenthesised(Self::ty).map(|ty| Attribute::Type(kind, ty)),
            AttrShape::Range => self.check_tables_if_due().and_then(|()| self.parenthesised(Self::range)),
            AttrShape::RangeList => self.parenthesised(Self::initialized_ranges),
        }
    }

    fn attribute_number(&mut self, kind: AttrKind, setting: Setting) -> Parsed<u64> {
        const SYNC_TABLES: u64 = 1;
        const ASYNC_TABLES: u64 = 2;
        let is_alignment = matches!(kind, AttrKind::Align | AttrKind::AlignStack);
        if is_alignment && setting == Setting::Group {
            self.scan.expect(b'=')?;
            return self.alignment().map(Align::bytes);
        }
        match kind {
            AttrKind::Align if self.scan.peek() != b'(' => return self.alignment().map(Align::bytes),
            AttrKind::UwTable if self.scan.peek() != b'(' => return Ok(ASYNC_TABLES),
            _ => self.scan.expect(b'(')?,
        }
        let at = self.scan.at();
        let number = match kind {
            _ if is_alignment => self.alignment()?.bytes(),
            AttrKind::UwTable => {
                self.scan.one_of("`sync` or `async`", &[(SYNC_TABLES, "sync"), (ASYNC_TABLES, "async")])?
            }
            AttrKind::AllocSize | AttrKind::VScaleRange => {
                let first = self.scan.u32()?;
                let second = self.scan.eat(b',').then(|| self.scan.u32()).transpose()?;
                let is_size = kind == AttrKind::AllocSize;
                require!(!is_size || second != Some(first), at, "`allocsize` cannot name one parameter twice");
                u64::from(first) << 32 | u64::from(second.unwrap_or(if is_size { u32::MAX } else { first }))
            }
            AttrKind::AllocKind => self.alloc_kind()?.bits().into(),
            AttrKind::Captures => self.captures()?.bits(),
            AttrKind::Memory => self.memory_effects()?.bits(),
            AttrKind::NoFpClass => self.float_classes()?.bits().into(),
            _ => {
                let bytes = self.scan.u64()?;
                require!(bytes != 0, at, "`{kind}` needs at least one byte");
                bytes
            }
        };
        self.scan.expect(b')')?;
        Ok(number)
    }

    /// Reads the number after `align`.
    #[inline(always)]
    pub(super) fn alignment(&mut self) -> Parsed<Align> {
        let at = self.scan.at();
        Align::try_new(self.scan.u64()?).ok_or_else(|| fault!(at, "an alignment is a power of two, at most 2^32"))
    }

    fn alloc_kind(&mut self) -> Parsed<AllocKind> {
        let at = self.scan.at();
        let kinds = self.scan.string()?;
        let kind = |word: &[u8]| {
            AllocKind::from_keyword(word)
                .ok_or_else(|| fault!(at, "`{}` is not a kind of allocation", word.escape_ascii()))
        };
        kinds.split(|&byte| byte == b',').map(kind).collect()
    }

    fn captures(&mut self) -> Parsed<Captures> {
        let named =
            |word: &[u8]| CaptureComponents::from_keyword(word).or((word == b"none").then(CaptureComponents::empty));
        let (mut other, mut returned) = (None::<CaptureComponents>, None);
        let mut after_ret = false;
        loop {
            let at = self.scan.at();
            if self.scan.eat_word("ret") {
                self.scan.expect(b':')?;
                require!(!after_ret, at, "`captures` can have only one `ret:`");
                after_ret = true;
            }
            let at = self.scan.at();
            let component = self.scan.keyword("what is captured, such as `address` or `none`", named)?;
            let so_far = if after_ret { &mut returned } else { &mut other };
            let consistent = so_far.is_none_or(|so_far| !so_far.is_empty() && !component.is_empty());
            require!(consistent, at, "`none` must stand alone");
            *so_far.get_or_insert_default() |= component;
            if !self.scan.eat(b',') {
                let other = other.unwrap_or_default();
                return Ok(Captures { other, returned: returned.unwrap_or(other) });
            }
        }
    }

    fn memory_effects(&mut self) -> Parsed<MemoryEffects> {
        let (mut effects, mut any_location) = (MemoryEffects::NONE, false);
        loop {
            let at = self.scan.at();
            let named = |word: &[u8]| MemoryLocation::from_keyword(word).filter(|&it| it != MemoryLocation::Other);
            let location = self.scan.eat_keyword(named);
            if location.is_some() {
                self.scan.expect(b':')?;
            }
            let access = self.scan.keyword("`none`, `read`, `write` or `readwrite`", ModRef::from_keyword)?;
            require!(location.is_some() || !any_location, at, "the access to all other memory must come first");
            effects = location.map_or(MemoryEffects::everywhere(access), |location| effects.with(location, access));
            any_location |= location.is_some();
            if !self.scan.eat(b',') {
                return Ok(effects);
            }
        }
    }

    fn float_classes(&mut self) -> Parsed<FloatClass> {
        let at = self.scan.at();
        if self.scan.sees_integer() {
            let classes = FloatClass::from_bits(self.scan.u32()?).filter(|classes| !classes.is_empty());
            return classes.ok_or_else(|| fault!(at, "a mask of classes is from 1 to {}", FloatClass::ALL.bits()));
        }
        let classes: FloatClass = std::iter::from_fn(|| self.scan.eat_keyword(FloatClass::from_keyword)).collect();
        if classes.is_empty() { Err(self.scan.expected("a class of numbers such as `nan`")) } else { Ok(classes) }
    }

    fn range(&mut self) -> Parsed<Attribute> {
        let at = self.scan.at();
        let ty = self.ty()?;
        let bits = ty.int_width().ok_or_else(|| fault!(at, "a range needs an integer type"))?;
        let [start, end] = self.integer_pair()?.map(|bound| {
            require!(bound.width <= bits.into(), at, "{} does not fit i{bits}", bound.value);
            bound.constant(&mut self.module, ty).at(at)
        });
        let (start, end) = (start?, end?);
        require!(start != end || self.module.is_zero(start), at, "an empty range is written `0, 0`");
        Ok(Attribute::Range(start, end))
    }

    fn initialized_ranges(&mut self) -> Parsed<Attribute> {
        self.check_tables_if_due()?;
        let mut ranges = SmallVec::<[std::ops::Range<i64>; 4]>::new();
        loop {
            let at = self.scan.at();
            let range = self.parenthesised(|parser| {
                let start = parser.scan.signed_within(i64::MIN, i64::MAX)?;
                parser.scan.expect(b',')?;
                Ok(start..parser.scan.signed_within(i64::MIN, i64::MAX)?)
            })?;
            let ascends = !range.is_empty() && ranges.last().is_none_or(|last| last.end < range.start);
            require!(ascends, at, "the ranges of `initializes` must ascend, with gaps between, and none be empty");
            ranges.push(range);
            if !self.scan.eat(b',') {
                return Ok(self.module.initializes(&ranges));
            }
        }
    }

    /// `#N = { ... }`. As in LLVM, of two with one number the later counts.
    pub(super) fn attribute_group(&mut self, at: usize) -> Parsed {
        let number = (self.scan.peek() == b'#').then(|| self.scan.number_after_sigil()).flatten();
        let number = number.ok_or_else(|| self.scan.expected("a group's number such as `#0`"))?;
        self.scan.expect(b'=')?;
        self.scan.expect(b'{')?;
        let set = self.listed_function_attributes(Setting::Group, &mut GroupNumbers::new())?;
        if !self.scan.eat(b'}') {
            return Err(self.scan.expected("an attribute or `}`"));
        }
        require!(set != AttrSet::EMPTY, at, "an attribute group cannot be empty");
        self.attributes.defined.insert(number, set);
        Ok(())
    }

    /// As in LLVM, a group that is never defined is empty.
    pub(super) fn apply_attribute_groups(&mut self) {
        let Groups { defined, users } = std::mem::take(&mut self.attributes);
        let module = &mut self.module;
        let mut sites = HashMap::default();
        for (user, group) in users {
            let Some(&added) = defined.get(&group) else { continue };
            match user {
                GroupUser::Global(global) => {
                    let mut kind = module.global(global).kind;
                    match &mut kind {
                        GlobalKind::Function(data) => data.attributes = with_group(module, data.attributes, added),
                        GlobalKind::Variable(data) => data.attributes = merged(module, data.attributes, added),
                        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => {}
                    }
                    module.global_mut(global).kind = kind;
                }
                GroupUser::Call(function, inst) => {
                    let mut body = module.body_mut_in_any_state(function);
                    let old = body.view().inst(inst).call_site().expect("only calls have attributes");
                    let new = *sites.entry((old, group)).or_insert_with(|| {
                        body.changed_call_site(old, |tables, info| {
                            info.attributes = with_group(tables, info.attributes, added);
                        })
                    });
                    body.set_call_attributes(inst, new);
                }
            }
        }
    }

    /// Moves `align` from among a function's attributes to the function.
    pub(super) fn settle_function_alignment(&mut self, function: Function) {
        let list = self.module.function(function).attributes;
        if let Some(bytes) = self.module.int_attr(self.module.attrs_at(list, AttrPlace::Function), AttrKind::Align) {
            let rest = self.module.without_attr(list, AttrPlace::Function, AttrKind::Align);
            self.module.function_mut(function).attributes = rest;
            self.module.global_mut(function).align = Align::try_new(bytes);
        }
    }
}

fn merged(tables: &mut Tables, set: AttrSet, added: AttrSet) -> AttrSet {
    if set == AttrSet::EMPTY {
        return added;
    }
    let all: SmallVec<[Attribute; 32]> = tables.attributes(set).chain(tables.attributes(added)).collect();
    tables.attr_set(all)
}

fn with_group(tables: &mut Tables, list: AttrList, added: AttrSet) -> AttrList {
    let set = merged(tables, tables.attrs_at(list, AttrPlace::Function), added);
    tables.with_attr_set(list, AttrPlace::Function, set)
}
