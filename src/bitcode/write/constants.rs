//! The numbers of globals and constants, and the block of constants. All constants belong to the module.

use super::abbreviations::in_constants;
use super::catalog::Catalog;
use super::stream::Stream;
use crate::bitcode::codes::{block, constant, encode_flags, encode_signed};
use crate::ir::storage::{HashMap, Ref, RefKind, Tag};
use crate::ir::{
    ConstExpr, Constant, Error, FloatKind, Global, Metadata, Op, RawType, Tables, Type, Value, ensure, invalid,
};

/// A value as records mention it.
#[derive(Clone, Copy)]
pub(super) struct Numbered {
    pub number: u32,
    pub ty: RawType,
}

impl Numbered {
    pub const NONE: Self = Self { number: u32::MAX, ty: Type::VOID.raw };
}

/// A plain number of a node counts as an `i64` constant, for the records that want one.
pub(super) struct ValueNumbers {
    /// Variables, functions, aliases, ifuncs.
    pub globals: Vec<Global>,
    /// Each after those inside it.
    constants: Vec<Ref>,
    count: u32,
    by_global: Vec<(Ref, Numbered)>,
    by_constant: Vec<Numbered>,
    /// By [`tiny_place`].
    by_tiny_immediate: Vec<Numbered>,
    /// Which of those an instruction uses.
    noted: [bool; TINY_PLACES],
    by_immediate: HashMap<Ref, Numbered>,
}

impl ValueNumbers {
    pub fn new(tables: &Tables) -> Self {
        Self {
            globals: Vec::new(),
            constants: Vec::new(),
            count: 0,
            by_global: vec![(Ref::NONE, Numbered::NONE); tables.global_bound()],
            by_constant: vec![Numbered::NONE; tables.constant_bound()],
            by_tiny_immediate: vec![Numbered::NONE; TINY_PLACES],
            noted: [false; TINY_PLACES],
            by_immediate: HashMap::default(),
        }
    }

    /// The number of a function's first value.
    pub fn count(&self) -> u32 {
        self.count
    }

    #[inline(always)]
    fn find(&self, raw: Ref) -> Option<Numbered> {
        let found = if let Some(place) = tiny_place(raw) {
            self.by_tiny_immediate[place]
        } else if raw.is(RefKind::Global) {
            self.by_global.get(raw.slot()).filter(|slot| slot.0 == raw)?.1
        } else if raw.is(RefKind::Constant) {
            self.by_constant[raw.payload() as usize]
        } else {
            self.find_hashed(raw)?
        };
        if found.number == Numbered::NONE.number { None } else { Some(found) }
    }

    #[inline(never)]
    fn find_hashed(&self, raw: Ref) -> Option<Numbered> {
        self.by_immediate.get(&raw).copied()
    }

    /// Whether it is one of the commonest immediates. Those are only noted, which takes no branch, and get their
    /// numbers last of all, so that they are near the values of functions.
    #[inline(always)]
    pub fn note_if_tiny(&mut self, raw: Ref) -> bool {
        let (place, is_tiny) = place_if_tiny(raw);
        self.noted[std::hint::select_unpredictable(is_tiny, place, NO_PLACE) % TINY_PLACES] = is_tiny;
        is_tiny
    }

    /// A global, or a constant that has been added.
    #[inline(always)]
    pub fn get(&self, raw: Ref) -> Result<Numbered, Error> {
        self.find(raw).ok_or_else(|| missing(raw))
    }

    pub fn of(&self, value: impl Into<Value>) -> Result<u64, Error> {
        Ok(self.get(value.into().raw)?.number.into())
    }

    fn next(&mut self, ty: Type) -> Numbered {
        self.count += 1;
        Numbered { number: self.count - 1, ty: ty.raw }
    }
}

const TINY_BITS: u32 = 8;
const TINY_PLACES: usize = 8 << TINY_BITS;
/// No immediate has it.
const NO_PLACE: usize = TINY_PLACES - 1;

/// A place in a table for the commonest immediates, those from -1 to 254.
#[inline(always)]
fn tiny_place(raw: Ref) -> Option<usize> {
    let (place, is_tiny) = place_if_tiny(raw);
    is_tiny.then_some(place)
}

#[inline(always)]
fn place_if_tiny(raw: Ref) -> (usize, bool) {
    let value = Value { raw, tag: Tag::UNIVERSAL };
    let number = value.immediate_number().wrapping_add(1) as usize;
    (value.immediate_class() << TINY_BITS | number, raw.is(RefKind::Immediate) & (number >> TINY_BITS == 0))
}

#[cold]
fn missing(raw: Ref) -> Error {
    match raw.kind() {
        RefKind::Global => invalid!("it uses a global that was erased"),
        RefKind::Inst | RefKind::Block | RefKind::Arg => invalid!("it uses a value that is not in the function"),
        _ => invalid!("it has metadata or nothing where a value belongs"),
    }
}

impl Catalog<'_> {
    pub fn add_global(&mut self, global: Global) {
        let ty = self.tables().type_of(global);
        self.add_type(ty);
        self.add_type(self.tables().global(global).value_type);
        self.values.by_global[global.index()] = (global.raw, self.values.next(ty));
    }

    /// Numbers a constant. Anything else is left alone.
    #[inline(always)]
    pub fn add_value(&mut self, raw: Ref) {
        if (raw.is(RefKind::Immediate) || raw.is(RefKind::Constant)) && self.values.find(raw).is_none() {
            self.add_new_constant(Value::from_ref(raw, self.tables().tags()));
        }
    }

    #[inline(never)]
    fn add_new_constant(&mut self, value: Value) {
        let tables = self.tables();
        let mut operands = tables.constant_operands(value);
        match tables.constant(value) {
            Some(Constant::InlineAsm(asm)) => self.add_type(asm.ty),
            Some(Constant::Expr(ConstExpr { op: Op::Gep(source), operands: without_range, .. })) => {
                self.add_type(source);
                operands = without_range;
            }
            _ => {}
        }
        for operand in operands {
            self.add_value(operand.raw);
        }
        self.note_block_addresses_in(value);
        self.number_constant(value.raw, tables.type_of(value));
    }

    /// The smallest come last.
    pub fn add_noted_values(&mut self) {
        let mut places = Vec::new();
        for (noted, first) in self.values.noted.as_chunks::<32>().0.iter().zip((0..).step_by(32)) {
            if *noted != [false; 32] {
                places.extend((first..).zip(noted).filter_map(|(place, &is_noted)| is_noted.then_some(place)));
            }
        }
        let parts = |place: u32| (i64::from(place % (1 << TINY_BITS)) - 1, place >> TINY_BITS);
        places.sort_unstable_by_key(|&place| std::cmp::Reverse(parts(place)));
        for (number, class) in places.into_iter().map(parts) {
            self.add_value(Value::immediate(class, number).raw);
        }
    }

    /// Numbers the `i64` that stands for a plain number of a node.
    pub fn add_number(&mut self, number: Ref) {
        if self.values.find(number).is_none() {
            self.number_constant(number, Type::I64);
        }
    }

    fn number_constant(&mut self, raw: Ref, ty: Type) {
        self.add_type(ty);
        let (numbered, values) = (self.values.next(ty), &mut self.values);
        values.constants.push(raw);
        if raw.is(RefKind::Constant) {
            values.by_constant[raw.index()] = numbered;
        } else if let Some(place) = tiny_place(raw) {
            values.by_tiny_immediate[place] = numbered;
        } else {
            values.by_immediate.insert(raw, numbered);
        }
    }

    pub fn write_constants(&self, out: &mut Stream) -> Result<(), Error> {
        if self.values.constants.is_empty() {
            return Ok(());
        }
        let tables = self.tables();
        let block = out.enter(block::CONSTANTS, in_constants::ID_BITS);
        let (mut current_type, mut record) = (Type::VOID, Vec::new());
        for &raw in &self.values.constants {
            let value = Value::from_ref(raw, tables.tags());
            let (ty, constant) = match tables.as_number(Metadata::from(value)) {
                Some(number) => (Type::I64, Constant::Int(number as i64)),
                None => (tables.type_of(value), tables.constant(value).expect("only constants were added")),
            };
            if std::mem::replace(&mut current_type, ty) != ty {
                out.abbreviated(in_constants::SET_TYPE, &[self.types.of(ty)]);
            }
            match constant {
                Constant::Int(number) if ty.int_width() <= Some(64) => {
                    out.abbreviated(in_constants::INT, &[encode_signed(number)]);
                }
                Constant::Data(bytes) if ty.is_array() && tables.member_types(ty) == [Type::I8] => match bytes {
                    [text @ .., 0] if text.is_ascii() => out.with_text(in_constants::ASCII_C_STRING, &[], text),
                    _ => out.with_text(in_constants::STRING, &[], bytes),
                },
                _ => {
                    record.clear();
                    let code = self.constant_record(value, ty, constant, &mut record);
                    out.record(code.map_err(|cause| invalid!("a constant is broken: {cause}"))?, &record);
                }
            }
        }
        out.leave(block);
        Ok(())
    }

    /// Fills in a constant's record and returns its code.
    fn constant_record(
        &self,
        value: Value,
        ty: Type,
        constant: Constant<'_>,
        record: &mut Vec<u64>,
    ) -> Result<u32, Error> {
        let tables = self.tables();
        let operands = tables.constant_operands(value);
        Ok(match constant {
            Constant::Null => constant::NULL,
            Constant::Undef => constant::UNDEF,
            Constant::Poison => constant::POISON,
            Constant::Int(_) | Constant::WideInt(_) => self.push_words(record, value).map(|_| constant::WIDE_INT)?,
            Constant::Float(bits) => {
                match ty.float_kind() {
                    Some(FloatKind::X86Fp80) => record.extend([(bits >> 16) as u64, bits as u64 & 0xffff]),
                    Some(FloatKind::Fp128 | FloatKind::PpcFp128) => record.extend([bits as u64, (bits >> 64) as u64]),
                    _ => record.push(bits as u64),
                }
                constant::FLOAT
            }
            Constant::Data(bytes) => {
                let width = tables.member_types(ty)[0].scalar_bits().unwrap_or(8) as usize / 8;
                record.extend(bytes.chunks_exact(width).map(little_endian));
                constant::DATA
            }
            Constant::Aggregate(_) => self.push_values(record, operands).map(|()| constant::AGGREGATE)?,
            Constant::PtrAuth(_) => self.push_values(record, operands).map(|()| constant::PTR_AUTH)?,
            Constant::NoCfi(_) => self.push_typed(record, operands).map(|()| constant::NO_CFI)?,
            Constant::DsoLocalEquivalent(_) => {
                self.push_typed(record, operands).map(|()| constant::DSO_LOCAL_EQUIVALENT)?
            }
            Constant::BlockAddress(function, block) => {
                self.push_typed(record, operands)?;
                let number = self.block_addresses.place(function, block);
                record.push(number.ok_or_else(|| invalid!("it takes the address of a block that was erased"))?);
                constant::BLOCK_ADDRESS
            }
            Constant::InlineAsm(asm) => {
                record.extend([self.types.of(asm.ty), asm.flags.bits().into()]);
                for text in [asm.text, asm.constraints] {
                    record.push(text.len() as u64);
                    record.extend(text.iter().map(|&byte| u64::from(byte)));
                }
                constant::INLINE_ASM
            }
            Constant::Expr(expr) => self.expression_record(ty, expr, record)?,
            Constant::Global(_) => unreachable!("globals are numbered apart"),
        })
    }

    fn expression_record(&self, ty: Type, expr: ConstExpr<'_>, record: &mut Vec<u64>) -> Result<u32, Error> {
        let ConstExpr { op, flags, operands, in_range } = expr;
        Ok(match op {
            Op::Binary(binary) => {
                record.push(binary.code());
                self.push_values(record, operands)?;
                record.extend(Some(encode_flags(op, flags)).filter(|&flags| flags != 0));
                constant::BINARY
            }
            Op::Cast(cast, _) => {
                ensure!(flags.is_empty(), "a constant {cast} cannot have flags");
                record.push(cast.code());
                self.push_typed(record, operands).map(|()| constant::CAST)?
            }
            Op::Gep(source) => {
                record.extend([self.types.of(source), encode_flags(op, flags)]);
                in_range.map_or(Ok(()), |bounds| self.push_range(record, bounds))?;
                self.push_typed(record, operands)?;
                if in_range.is_some() { constant::IN_RANGE_GEP } else { constant::GEP }
            }
            Op::ExtractElement => self.push_typed(record, operands).map(|()| constant::EXTRACT_ELEMENT)?,
            Op::InsertElement => {
                self.push_values(record, &operands[..2])?;
                self.push_typed(record, &operands[2..]).map(|()| constant::INSERT_ELEMENT)?
            }
            _ if self.tables().type_of(operands[0]) == ty => {
                self.push_values(record, operands).map(|()| constant::SHUFFLE)?
            }
            _ => {
                self.push_typed(record, &operands[..1])?;
                self.push_values(record, &operands[1..]).map(|()| constant::RESIZING_SHUFFLE)?
            }
        })
    }

    fn push_values(&self, record: &mut Vec<u64>, values: &[Value]) -> Result<(), Error> {
        values.iter().try_for_each(|&value| self.values.of(value).map(|number| record.push(number)))
    }

    pub fn push_typed(&self, record: &mut Vec<u64>, values: &[Value]) -> Result<(), Error> {
        for value in values {
            let Numbered { number, ty } = self.values.get(value.raw)?;
            record.extend([self.types.of(ty.tagged(self.tables().tag)), number.into()]);
        }
        Ok(())
    }

    /// The width of an integer constant.
    pub fn int_width(&self, value: Value) -> Result<u32, Error> {
        let is_int = matches!(self.tables().constant(value), Some(Constant::Int(_) | Constant::WideInt(_)));
        let width = is_int.then(|| self.tables().type_of(value).int_width()).flatten();
        width.ok_or_else(|| invalid!("it has something else where an integer constant belongs"))
    }

    /// Adds the words of an integer's unsigned value, without the zero ones at the top, and returns their count.
    pub fn push_words(&self, record: &mut Vec<u64>, value: Value) -> Result<u64, Error> {
        let (width, start) = (self.int_width(value)?, record.len());
        let small = self.tables().as_i64(value).unwrap_or(0).to_le_bytes();
        let bytes = if let Some(Constant::WideInt(bytes)) = self.tables().constant(value) { bytes } else { &small };
        let is_negative = bytes.last().is_some_and(|top| top >> 7 != 0);
        let count = if is_negative { width.div_ceil(64) as usize } else { bytes.len().div_ceil(8) };
        for place in 0..count {
            let byte = |offset| bytes.get(place * 8 + offset).copied().unwrap_or(if is_negative { 0xff } else { 0 });
            let unused = ((place as u32 + 1) * 64).saturating_sub(width);
            record.push(encode_signed((u64::from_le_bytes(std::array::from_fn(byte)) << unused >> unused) as i64));
        }
        while record.len() > start + 1 && record.last() == Some(&0) {
            record.pop();
        }
        Ok((record.len() - start) as u64)
    }

    /// Adds the width of two integers, and then the two.
    pub fn push_range(&self, record: &mut Vec<u64>, [start, end]: [Value; 2]) -> Result<(), Error> {
        let width = self.int_width(start)?;
        ensure!(self.int_width(end)? == width, "the ends of a range have different types");
        record.push(width.into());
        if width <= 64 {
            record.extend([start, end].map(|bound| encode_signed(self.tables().as_i64(bound).unwrap_or(0))));
        } else {
            let counts = record.len();
            record.push(0);
            record[counts] = self.push_words(record, start)? | self.push_words(record, end)? << 32;
        }
        Ok(())
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}
