//! The type table, and what typed pointers said beyond it.

use std::ops::Range;

use super::decode::{address_space, int_type};
use super::stream::{Extent, Words, unknown_record};
use super::{Reader, known, numbered, undefined};
use crate::bitcode::codes::types;
use crate::ir::storage::HashMap;
use crate::ir::{Error, FloatKind, FunctionType, Lanes, StructBody, Tables, TargetType, Type, ensure, invalid, limits};

/// A value's type as the file has it, which for a typed pointer includes the pointee.
#[derive(Clone, Copy, PartialEq)]
pub struct Origin(u32);

impl Origin {
    /// For a type that holds no pointer, or whose pointee does not matter.
    pub const UNKNOWN: Self = Self(Self::POINTER - 1);
    /// Set for a pointer that the table need not have. The other bits are then the pointee's number.
    const POINTER: u32 = 1 << 31;

    /// The type with this number, which has been checked.
    #[inline(always)]
    pub fn of(id: u64) -> Self {
        Self(id as u32)
    }

    #[inline(always)]
    pub fn pointer_to(id: u64) -> Self {
        Self::of(id).pointer()
    }

    #[inline(always)]
    pub fn pointer(self) -> Self {
        Self(self.0 | Self::POINTER)
    }
}

#[derive(Clone, Default)]
pub struct Types {
    all: Vec<Type>,
    /// For each type, where `members` has its pointee, element or fields, or its result and parameters.
    ranges: Vec<Range<u32>>,
    members: Vec<Origin>,
    pub has_typed_pointers: bool,
}

impl Types {
    #[inline(always)]
    pub fn get(&self, id: u64) -> Result<Type, Error> {
        numbered(&self.all, id, "type").copied()
    }

    /// A type that must be a function's.
    #[inline(always)]
    pub fn function(&self, id: u64) -> Result<Type, Error> {
        let ty = self.get(id)?;
        ensure!(ty.is_function(), "type {id} is not a function type");
        Ok(ty)
    }

    /// A struct's field, any element of an array or vector, or a function's result (0) or parameter (from 1).
    #[inline]
    pub fn member(&self, outer: Origin, index: u64) -> Origin {
        let member = || {
            let (ty, range) = (self.all.get(outer.0 as usize)?, self.ranges.get(outer.0 as usize)?);
            let index = if ty.is_struct() || ty.is_function() { index.try_into().ok()? } else { 0 };
            self.members[range.start as usize..range.end as usize].get(index).copied()
        };
        self.has_typed_pointers.then(member).flatten().unwrap_or(Origin::UNKNOWN)
    }

    /// What a typed pointer points to.
    pub fn pointee(&self, pointer: Origin) -> Result<Type, Error> {
        let is_listed = self.all.get(pointer.0 as usize).is_some_and(|ty| ty.is_pointer());
        let pointee = if is_listed { self.member(pointer, 0).0 } else { pointer.0 ^ Origin::POINTER };
        let pointee = self.all.get(pointee as usize).copied().filter(|_| self.has_typed_pointers);
        pointee.ok_or_else(|| invalid!("a type is left to a pointer to say, and that is not a typed pointer"))
    }
}

struct TypeReader<'a> {
    tables: &'a mut Tables,
    types: &'a mut Types,
    /// Identified structs that were named before their record.
    early: HashMap<u64, Type>,
    /// For the next identified struct or target extension type.
    name: Vec<u8>,
    inner: Vec<Type>,
}

impl Reader<'_> {
    pub(super) fn read_types(&mut self, extent: Extent) -> Result<(), Error> {
        ensure!(self.ids.types.all.is_empty(), "the module has a second type table");
        let (early, name, inner) = Default::default();
        let mut reader = TypeReader { tables: self.module, types: &mut self.ids.types, early, name, inner };
        self.stream.each_record(extent, &mut self.record, |code, words| reader.read(code, words))?;
        reader.early.keys().min().map_or(Ok(()), |&id| Err(undefined("type", id)))
    }
}

impl TypeReader<'_> {
    fn read(&mut self, code: u32, words: &mut Words<'_>) -> Result<(), Error> {
        let (id, first_member) = (self.types.all.len(), self.types.members.len() as u32);
        ensure!(id + self.tables.type_bound() < limits::TYPES, "more than {} types", limits::TYPES);
        let ty = match code {
            types::COUNT => return words.next().map(drop),
            types::NAME => return words.text_in(&mut self.name).map(drop),
            types::OPAQUE_STRUCT | types::IDENTIFIED_STRUCT => self.identified_struct(code, words)?,
            _ => self.unidentified(code, words)?,
        };
        ensure!(!self.early.contains_key(&(id as u64)), "type {id} is used early, as only an identified struct may be");
        self.types.all.push(ty);
        self.types.ranges.push(first_member..self.types.members.len() as u32);
        Ok(())
    }

    fn identified_struct(&mut self, code: u32, words: &mut Words<'_>) -> Result<Type, Error> {
        super::valid_name(&self.name)?;
        let packed = words.next()? != 0;
        self.take_members(words.rest())?;
        let ty = match self.early.remove(&(self.types.all.len() as u64)) {
            Some(ty) => {
                self.tables.rename_struct(ty, &self.name);
                ty
            }
            None => self.tables.add_struct(&self.name),
        };
        self.name.clear();
        if code == types::IDENTIFIED_STRUCT {
            self.tables.try_set_struct_body(ty, StructBody { fields: &self.inner, packed })?;
        }
        Ok(ty)
    }

    fn unidentified(&mut self, code: u32, words: &mut Words<'_>) -> Result<Type, Error> {
        Ok(match code {
            types::VOID => Type::VOID,
            types::LABEL => Type::LABEL,
            types::METADATA => Type::METADATA,
            types::TOKEN => Type::TOKEN,
            types::X86_AMX => Type::X86_AMX,
            types::X86_MMX => self.tables.try_vector_type(Type::I64, Lanes::fixed(1))?,
            types::INT => int_type(words.next()?)?,
            types::POINTER => Type::pointer(address_space(words.next()?)?),
            types::TYPED_POINTER => {
                self.types.has_typed_pointers = true;
                self.types.members.push(Origin::of(words.next()?.min(limits::TYPES as u64)));
                Type::pointer(address_space(words.or_zero())?)
            }
            types::ARRAY => {
                let [len, element] = words.take()?;
                let element = self.member(element)?;
                self.tables.try_array_type(element, len)?
            }
            types::VECTOR => {
                let [lanes, element] = words.take()?;
                let min = known("vector length", lanes, |lanes| lanes.try_into().ok())?;
                let element = self.member(element)?;
                self.tables.try_vector_type(element, Lanes { min, scalable: words.or_zero() != 0 })?
            }
            types::LITERAL_STRUCT => {
                let packed = words.next()? != 0;
                self.take_members(words.rest())?;
                self.tables.try_struct_type(StructBody { fields: &self.inner, packed })?
            }
            types::FUNCTION => {
                let [variadic, result] = words.take()?;
                let result = self.member(result)?;
                self.take_members(words.rest())?;
                self.tables.try_function_type(FunctionType { params: &self.inner, result, variadic: variadic != 0 })?
            }
            types::TARGET => {
                let count = words.next()?;
                self.take_members(words.run(count)?.0)?;
                let ints = words.rest().iter().map(|&int| known("type parameter", int, |int| int.try_into().ok()));
                let (name, ints) = (std::mem::take(&mut self.name), ints.collect::<Result<Vec<u32>, _>>()?);
                self.tables.try_target_type(TargetType { name: &name, types: &self.inner, ints: &ints })?
            }
            _ => Type::float(FloatKind::from_code(code.into()).ok_or_else(|| unknown_record(code))?),
        })
    }

    /// A type inside the one that is being read.
    fn member(&mut self, id: u64) -> Result<Type, Error> {
        ensure!(
            id.max(self.tables.type_bound() as u64 + 1) < limits::TYPES as u64,
            "more than {} types",
            limits::TYPES
        );
        self.types.members.push(Origin::of(id));
        let defined = self.types.all.get(id as usize).copied();
        Ok(defined.unwrap_or_else(|| *self.early.entry(id).or_insert_with(|| self.tables.add_struct(""))))
    }

    fn take_members(&mut self, ids: &[u64]) -> Result<(), Error> {
        self.inner.clear();
        for &id in ids {
            let ty = self.member(id)?;
            self.inner.push(ty);
        }
        Ok(())
    }
}
