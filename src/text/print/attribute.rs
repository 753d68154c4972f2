//! Attributes.

use super::constant::Sign;
use super::writer::{Kept, Writer, keywords};
use crate::ir::spelling::write_quoted;
use crate::ir::{
    AllocKind, AttrKind, AttrSet, Attribute, CaptureComponents, Captures, FloatClass, MemoryEffects, MemoryLocation,
    ModRef,
};

/// A few attributes are spelled in another way inside `attributes #N = { }`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Inline,
    Group,
}

impl Writer<'_> {
    /// Writes each attribute with a space ahead of it.
    #[inline]
    pub fn attributes(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY {
            self.kept(Kept::Attributes, set.id as usize, |this| {
                this.tables.attributes(set).for_each(|attribute| this.attribute(attribute, Style::Inline));
            });
        }
    }

    /// Writes ` #N`, unless the set is empty.
    #[inline]
    pub fn group_number(&mut self, set: AttrSet) {
        match self.numbering.group(set) {
            Some(number) => {
                self.out.text(" #");
                self.out.number(number);
            }
            None => self.attributes(set),
        }
    }

    pub fn group(&mut self, set: AttrSet) {
        self.out.text("attributes");
        self.group_number(set);
        self.out.text(" = {");
        self.tables.attributes(set).for_each(|attribute| self.attribute(attribute, Style::Group));
        self.out.text(" }\n");
    }

    /// Writes the line above a function that lists those of its attributes that have a keyword.
    pub fn attribute_comment(&mut self, set: AttrSet) {
        let mut shown = self.tables.attributes(set).take_while(|attribute| attribute.kind().is_some()).peekable();
        if shown.peek().is_some() {
            self.kept(Kept::Comment, set.id as usize, |this| {
                this.out.text("; Function Attrs:");
                shown.for_each(|attribute| this.attribute(attribute, Style::Inline));
                this.out.push(b'\n');
            });
        }
    }

    fn attribute(&mut self, attribute: Attribute, style: Style) {
        let tables = self.tables;
        self.out.word(attribute.kind().map_or("", AttrKind::keyword));
        match attribute {
            Attribute::Flag(_) => {}
            Attribute::Type(_, ty) => self.parenthesized(|this| this.ty(ty)),
            Attribute::Int(kind, number) => self.attribute_number(kind, number, style),
            Attribute::Range(start, end) => self.parenthesized(|this| {
                this.ty(tables.type_of(start));
                this.out.push(b' ');
                this.list([start, end], |this, bound| this.int_as_number(bound, Sign::Signed));
            }),
            Attribute::Initializes(ranges) => self.parenthesized(|this| {
                this.list(tables.initialized_ranges(ranges), |this, range| {
                    this.parenthesized(|this| this.list([range.start, range.end], |this, at| this.out.signed(at)));
                });
            }),
            Attribute::String(key, value) => {
                write_quoted(&mut self.out, tables.bytes(key));
                self.optional_string("=", value);
            }
        }
    }

    fn parenthesized(&mut self, write: impl FnOnce(&mut Self)) {
        self.out.push(b'(');
        write(self);
        self.out.push(b')');
    }

    fn attribute_number(&mut self, kind: AttrKind, number: u64, style: Style) {
        let (high, low) = ((number >> 32) as u32, number as u32);
        match kind {
            AttrKind::Align | AttrKind::AlignStack | AttrKind::Dereferenceable | AttrKind::DereferenceableOrNull
                if style == Style::Group || kind == AttrKind::Align =>
            {
                self.out.push(if style == Style::Group { b'=' } else { b' ' });
                self.out.number(number);
            }
            AttrKind::UwTable => self.out.text_if(number == 1, "(sync)"),
            AttrKind::AllocSize if low == u32::MAX => self.parenthesized(|this| this.out.number(high)),
            AttrKind::AllocSize | AttrKind::VScaleRange => self.parenthesized(|this| {
                this.out.number(high);
                this.out.push(b',');
                this.out.number(low);
            }),
            AttrKind::AllocKind => {
                self.out.text("(\"");
                self.joined(AllocKind::KEYWORDS, AllocKind::from_bits_retain(low), ",");
                self.out.text("\")");
            }
            AttrKind::NoFpClass => {
                self.parenthesized(|this| this.joined(FloatClass::KEYWORDS, FloatClass::from_bits_retain(low), " "));
            }
            AttrKind::Memory => self.parenthesized(|this| this.memory_effects(MemoryEffects::from_bits(number))),
            AttrKind::Captures => self.parenthesized(|this| this.captures(Captures::from_bits(number))),
            _ => self.parenthesized(|this| this.out.number(number)),
        }
    }

    fn joined<F: bitflags::Flags + Copy>(&mut self, table: &[(F, &str)], flags: F, separator: &str) {
        let mut lead = "";
        keywords(table, flags, |word| {
            self.out.text(std::mem::replace(&mut lead, separator));
            self.out.text(word);
        });
    }

    fn memory_effects(&mut self, effects: MemoryEffects) {
        let default = effects.at(MemoryLocation::Other);
        let shows_default = default != ModRef::None || effects == MemoryEffects::NONE;
        let others = MemoryLocation::ALL.iter().copied().filter(|&location| effects.at(location) != default);
        self.list(shows_default.then_some(MemoryLocation::Other).into_iter().chain(others), |this, location| {
            if location != MemoryLocation::Other {
                this.out.text(location.keyword());
                this.out.text(": ");
            }
            this.out.text(effects.at(location).keyword());
        });
    }

    fn captures(&mut self, Captures { returned, other }: Captures) {
        let parts = [
            (!other.is_empty() || other == returned).then_some(("", other)),
            (other != returned).then_some(("ret: ", returned)),
        ];
        self.list(parts.into_iter().flatten(), |this, (lead, components)| {
            this.out.text(lead);
            this.out.text_if(components.is_empty(), "none");
            this.joined(CaptureComponents::KEYWORDS, components, ", ");
        });
    }
}
