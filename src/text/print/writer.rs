//! The state of printing, and how types and operands are written.

use super::locals::Locals;
use super::numbering::Numbering;
use crate::ir::spelling::{Buffer, Short, write_name};
use crate::ir::storage::{Column, HashMap, Ref, RefKind};
use crate::ir::{Field, Flags, Function, FunctionRef, Global, Module, RawType, Str, Tables, Type, Value};

/// Stands for a value that was erased, or has no place in the function.
pub(super) const DANGLING: &str = "<badref>";

/// Writes any part of a module into a buffer of its own. All that it shares is read-only.
pub(super) struct Writer<'a> {
    pub tables: &'a Tables,
    /// Absent if only one function is at hand.
    pub module: Option<&'a Module>,
    pub numbering: &'a Numbering,
    /// The function that `memory.locals` is for.
    pub function: Option<FunctionRef<'a>>,
    pub memory: Memory,
    pub out: Buffer,
}

/// What a writer has worked out so far.
#[derive(Default)]
pub(super) struct Memory {
    pub locals: Locals,
    /// For `blockaddress`, which names a block of any function.
    pub other_locals: HashMap<Function, Locals>,
    /// The keys of [`Kept::Field`].
    pub field_keys: HashMap<(Field, u64), usize>,
    spellings: [Spellings; Kept::Expression as usize + 1],
}

/// The kinds of things that are spelled once and then copied.
#[derive(Clone, Copy)]
pub(super) enum Kept {
    Type,
    Global,
    Constant,
    Flags,
    Attributes,
    Comment,
    Attachments,
    /// A number of a node that is written as names.
    Field,
    Expression,
}

/// Spellings that were written once, by a small number. None of them is empty.
#[derive(Default)]
struct Spellings {
    /// Start and length in `text`.
    spans: Column<(u32, u32)>,
    text: Buffer,
}

impl Spellings {
    /// Appends a spelling, if it is known.
    #[inline(always)]
    fn recall(&self, key: usize, out: &mut Buffer) -> bool {
        let (start, len) = self.spans.get(key);
        out.start_of::<48>(self.text.source_from(start as usize), len as usize);
        len != 0
    }

    fn remember(&mut self, key: usize, text: &[u8]) {
        if u32::try_from(self.text.len() + text.len()).is_ok() {
            self.spans.set(key, (self.text.len() as u32, text.len() as u32));
            self.text.bytes(text);
        }
    }
}

/// The spelling of a type that is very common.
#[inline(always)]
pub(super) fn common_type(ty: RawType) -> Option<&'static Short<8>> {
    let (common, name) = &COMMON_TYPES[common_slot(ty)];
    if *common == ty.0 { Some(name) } else { None }
}

#[inline(always)]
const fn common_slot(ty: RawType) -> usize {
    (ty.0 >> 17 | ty.0 & 127) as usize & 511
}

/// The types of nearly all operands, found without a branch.
static COMMON_TYPES: [(u32, Short<8>); 512] = {
    let common = [
        (Type::VOID, "void"),
        (Type::LABEL, "label"),
        (Type::PTR, "ptr"),
        (Type::I1, "i1"),
        (Type::I8, "i8"),
        (Type::I16, "i16"),
        (Type::I32, "i32"),
        (Type::I64, "i64"),
        (Type::FLOAT, "float"),
        (Type::DOUBLE, "double"),
    ];
    let (mut table, mut row) = ([(u32::MAX, Short::EMPTY); 512], 0);
    while row < common.len() {
        let (ty, name) = common[row];
        table[common_slot(ty.raw)] = (ty.raw.0, Short::EMPTY.then(name));
        row += 1;
    }
    table
};

impl<'a> Writer<'a> {
    pub fn new(tables: &'a Tables, module: Option<&'a Module>, numbering: &'a Numbering) -> Self {
        Self { tables, module, numbering, function: None, memory: Memory::default(), out: Buffer::default() }
    }

    /// Makes the values of `function` known.
    pub fn enter(&mut self, function: FunctionRef<'a>) {
        self.function = Some(function);
        self.memory.locals.number(function);
    }

    /// Writes what `spell` writes, which must not depend on the function, and calls it once for each key.
    #[inline(always)]
    pub fn kept(&mut self, kind: Kept, key: usize, spell: impl FnOnce(&mut Self)) {
        if !self.memory.spellings[kind as usize].recall(key, &mut self.out) {
            self.spell_and_keep(kind, key, spell);
        }
    }

    #[inline(never)]
    fn spell_and_keep(&mut self, kind: Kept, key: usize, spell: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        spell(self);
        self.memory.spellings[kind as usize].remember(key, &self.out[start..]);
    }

    /// Writes the items with commas between them.
    #[inline(always)]
    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (position, item) in items.into_iter().enumerate() {
            self.out.prefix(b", ", if position > 0 { 2 } else { 0 });
            write(self, item);
        }
    }

    /// Writes `lead` and the string in quotes, unless it is empty.
    #[inline]
    pub fn optional_string(&mut self, lead: &str, string: Str) {
        if !string.is_empty() {
            self.out.text(lead);
            self.tables.write_interned_quoted(&mut self.out, string);
        }
    }

    /// Writes each flag with a space ahead of it.
    #[inline]
    pub fn flags(&mut self, flags: Flags) {
        if !flags.is_empty() {
            // The two bytes are never mixed.
            let key = if flags.intersects(Flags::FAST) { 256 + (flags.bits() >> 8) } else { flags.bits() };
            self.kept(Kept::Flags, key as usize, |this| keywords(Flags::KEYWORDS, flags, |word| this.out.word(word)));
        }
    }

    #[inline(always)]
    pub fn ty(&mut self, ty: Type) {
        self.raw_type(ty.raw);
    }

    #[inline(always)]
    fn raw_type(&mut self, ty: RawType) {
        match common_type(ty) {
            Some(name) => self.out.short(name),
            None => self.other_type(ty.tagged(self.tables.tag)),
        }
    }

    #[inline(never)]
    fn other_type(&mut self, ty: Type) {
        let spell =
            |this: &mut Self| this.tables.write_type(&mut this.out, ty, &|ty| this.numbering.unnamed_struct(ty));
        match ty.index() {
            Some(index) => self.kept(Kept::Type, index, spell),
            None => spell(self),
        }
    }

    /// The type of an operand, unless it dangles.
    #[inline(always)]
    pub fn type_of(&self, raw: Ref) -> Option<RawType> {
        match self.memory.locals.get(raw) {
            Some(local) => Some(local.ty),
            None => self.type_of_other(raw),
        }
    }

    #[inline]
    fn type_of_other(&self, raw: Ref) -> Option<RawType> {
        let value = Value::from_ref(raw, self.tables.tags());
        match raw.kind() {
            RefKind::Immediate => Some(value.immediate_type().raw),
            RefKind::Global if !self.tables.contains_global(Global { raw, tag: value.tag }) => None,
            RefKind::Global | RefKind::Constant => Some(self.tables.type_of(value).raw),
            RefKind::Node | RefKind::String | RefKind::Wrapped => Some(Type::METADATA.raw),
            _ => None,
        }
    }

    /// Writes an operand with its type.
    #[inline(always)]
    pub fn typed(&mut self, raw: Ref) {
        let locals = &self.memory.locals;
        match locals.get(raw) {
            Some(local) if local.has_type() => locals.write_typed(local, &mut self.out),
            _ => self.other_typed(raw),
        }
    }

    #[inline(never)]
    fn other_typed(&mut self, raw: Ref) {
        if raw.is(RefKind::Immediate) {
            let value = Value::from_ref(raw, self.tables.tags());
            self.ty(value.immediate_type());
            self.out.push(b' ');
            self.immediate(value);
        } else {
            self.typed_with(raw, |_| {});
        }
    }

    /// Writes an operand's type, what `between` writes, and the operand.
    #[inline]
    pub fn typed_with(&mut self, raw: Ref, between: impl FnOnce(&mut Self)) {
        if let Some(ty) = self.type_of(raw) {
            self.raw_type(ty);
            between(self);
            self.out.push(b' ');
        }
        self.value(raw);
    }

    pub fn typed_list(&mut self, operands: &[Ref]) {
        self.list(operands, |this, &operand| this.typed(operand));
    }

    /// Writes an operand without its type.
    #[inline(always)]
    pub fn value(&mut self, raw: Ref) {
        match self.memory.locals.get(raw) {
            Some(local) => self.memory.locals.write(local, &mut self.out),
            None => self.other_value(raw),
        }
    }

    #[inline(always)]
    fn immediate(&mut self, value: Value) {
        if value == Value::NULL {
            self.out.text("null")
        } else {
            self.int(value.immediate_type(), value.immediate_number())
        }
    }

    #[inline(never)]
    fn other_value(&mut self, raw: Ref) {
        let value = Value::from_ref(raw, self.tables.tags());
        match raw.kind() {
            RefKind::Immediate => self.immediate(value),
            RefKind::Global => self.global_name(Global { raw, tag: value.tag }),
            // Aggregates are left out because they are large, and seldom come twice.
            RefKind::Constant if self.tables.type_of(value).is_aggregate() => self.constant(value),
            RefKind::Constant => self.kept(Kept::Constant, raw.index(), |this| this.constant(value)),
            RefKind::Node | RefKind::String | RefKind::Wrapped => self.metadata(raw),
            RefKind::Inst | RefKind::Block | RefKind::Arg => self.out.text(DANGLING),
            RefKind::Number | RefKind::LargeNumber => self.out.text("<null operand>"),
        }
    }

    #[inline]
    pub fn global_name(&mut self, global: Global) {
        if !self.tables.contains_global(global) {
            return self.out.text(DANGLING);
        }
        self.kept(Kept::Global, global.index(), |this| {
            this.out.push(b'@');
            match this.numbering.global(global) {
                Some(number) => this.out.number(number),
                None => write_name(&mut this.out, this.tables.global_name(global)),
            }
        });
    }
}

/// Gives the keywords that make up `flags`, each time taking the first that fits.
#[inline]
pub(super) fn keywords<F: bitflags::Flags + Copy>(table: &[(F, &str)], mut flags: F, mut each: impl FnMut(&str)) {
    for &(flag, word) in table {
        if flags.contains(flag) {
            flags.remove(flag);
            each(word);
        }
    }
}
