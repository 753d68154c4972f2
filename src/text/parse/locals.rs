//! The names of the arguments, blocks and instructions of the function being read.

use super::numbered::{Counter, Numbered};
use super::room::check_room;
use super::{Fault, Name, Parsed, Parser};
use crate::ir::storage::Ref;
use crate::ir::{Block, Function, FunctionMut, RawType, Str, Tables, Type, Value};

pub(super) struct Locals {
    function: Option<Function>,
    pub returns: Type,
    counter: Counter,
    all: Vec<Local>,
    /// Places in `all`, by number and by `Str::id`. They are never cleared: a place counts only if it has that name.
    places: [Numbered<u32>; 2],
    awaited: usize,
}

/// A [`Name`] in one word. That stays in a register, where an enum is written in halves and stalls when read whole.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key(u64);

impl Key {
    #[inline(always)]
    fn of(name: Name) -> Self {
        match name {
            Name::Named(name) => Self(u64::from(name.id) << 1 | 1),
            Name::Numbered(number) => Self(u64::from(number) << 1),
        }
    }

    #[inline(always)]
    fn is_named(self) -> bool {
        self.0 & 1 != 0
    }

    #[inline(always)]
    fn number(self) -> u32 {
        (self.0 >> 1) as u32
    }

    #[inline(always)]
    fn name(self, tables: &Tables) -> Name {
        if self.is_named() { Name::Named(Str::new(self.number(), tables.tag)) } else { Name::Numbered(self.number()) }
    }
}

#[derive(Clone, Copy)]
struct Local {
    key: Key,
    value: Value,
    ty: RawType,
    /// Its first mention, or [`DEFINED`].
    awaited_since: u32,
}

/// No local is mentioned at the start of the input.
const DEFINED: u32 = 0;

/// A name that is free for a new value.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    key: Key,
    ty: RawType,
    /// The slot that earlier mentions got, or none.
    held: Ref,
}

impl Claim {
    /// Where the value must go, if it was mentioned earlier.
    #[inline(always)]
    pub(super) fn held(self, body: &FunctionMut<'_>) -> Option<Value> {
        Some(Value::from_ref(self.held.some()?, body.view().tags()))
    }
}

impl Locals {
    pub(super) fn new(input_len: usize) -> Self {
        Self {
            function: None,
            returns: Type::VOID,
            counter: Counter::default(),
            all: Vec::new(),
            places: [Numbered::new(input_len), Numbered::new(input_len)],
            awaited: 0,
        }
    }

    /// `None` outside a body.
    #[inline(always)]
    pub(super) fn function(&self) -> Option<Function> {
        self.function
    }

    #[inline(always)]
    fn find(&mut self, key: Key) -> Option<&mut Local> {
        let place = self.places[key.is_named() as usize].get(key.number());
        self.all.get_mut(place as usize).filter(|local| local.key == key)
    }

    #[inline(always)]
    pub(super) fn bind(&mut self, body: &mut FunctionMut<'_>, Claim { key, ty, held }: Claim, value: Value) {
        if let Name::Named(name) = key.name(body) {
            body.set_unique_name(value, name);
        }
        if held.is_none() {
            self.add(Local { key, value, ty, awaited_since: DEFINED });
        } else {
            self.awaited -= 1;
        }
    }

    #[inline(always)]
    fn add(&mut self, local: Local) {
        self.places[local.key.is_named() as usize].set(local.key.number(), self.all.len() as u32);
        self.awaited += usize::from(local.awaited_since != DEFINED);
        self.all.push(local);
    }
}

impl Parser<'_> {
    /// The body being read.
    #[inline(always)]
    pub(super) fn body(&mut self) -> FunctionMut<'_> {
        self.module.body_mut_in_any_state(self.locals.function.expect("a body is being read"))
    }

    pub(super) fn begin_locals(&mut self, function: Function, params: &[(Option<Name>, usize)]) -> Parsed {
        self.locals.function = Some(function);
        self.locals.returns = self.body().view().return_type();
        self.locals.counter = Counter::default();
        self.locals.all.clear();
        for (name, (block, at)) in self.symbols.take_awaited_blocks(function) {
            self.locals.add(Local {
                key: Key::of(name),
                value: block.into(),
                ty: Type::LABEL.raw,
                awaited_since: at as u32,
            });
        }
        for (index, &(name, at)) in params.iter().enumerate() {
            let value = self.body().view().arg(index);
            let ty = self.body().type_of(value);
            let claim = self.claim_local(name, ty, at)?;
            self.locals.bind(&mut self.module.body_mut_in_any_state(function), claim, value);
        }

        Ok(())
    }

    pub(super) fn end_locals(&mut self) -> Parsed {
        self.locals.function = None;
        if self.locals.awaited == 0 {
            return Ok(());
        }
        let undefined = self.locals.all.iter().filter(|local| local.awaited_since != DEFINED);
        let undefined = undefined.map(|local| (local.key.name(&self.module), local.awaited_since));
        let (name, at) = undefined.min_by_key(|&(name, _)| self.report_order(name)).expect("they were counted");
        Err(fault!(at as usize, "{} is never defined", self.show('%', name)))
    }

    /// Reads a value of this type. Outside a body, that is a constant.
    #[inline(always)]
    pub(super) fn value(&mut self, ty: Type) -> Parsed<Value> {
        if self.scan.peek() == b'%' && self.locals.function.is_some() { self.local(ty) } else { self.constant(ty) }
    }

    #[inline(never)]
    fn local(&mut self, ty: Type) -> Parsed<Value> {
        let at = self.scan.at();
        let name = self.name()?;
        self.local_named(name, ty, at)
    }

    /// Reads a value of this type as the next operand.
    #[inline(always)]
    pub(super) fn operand(&mut self, ty: Type) -> Parsed {
        if self.scan.peek() == b'%' { self.local_operand(ty) } else { self.constant_operand(ty) }
    }

    /// The value goes straight into the draft, as a result would go through memory.
    #[inline(never)]
    fn local_operand(&mut self, ty: Type) -> Parsed {
        let (at, name) = (self.scan.at(), self.name()?);
        let value = self.local_named(name, ty, at)?;
        self.draft.push(value, ty);
        Ok(())
    }

    #[inline(never)]
    fn constant_operand(&mut self, ty: Type) -> Parsed {
        let value = self.constant(ty)?;
        self.draft.push(value, ty);
        Ok(())
    }

    #[inline(always)]
    fn local_named(&mut self, name: Name, ty: Type, at: usize) -> Parsed<Value> {
        let key = Key::of(name);
        match self.locals.find(key) {
            Some(local) if local.ty == ty.raw => Ok(local.value),
            Some(&mut Local { ty: found, .. }) => Err(self.wrong_type(key, found, ty.raw, at)),
            None => self.await_local(key, ty, at),
        }
    }

    pub(super) fn local_block(&mut self, name: Name, at: usize) -> Parsed<Block> {
        self.local_named(name, Type::LABEL, at)?.as_block().ok_or_else(|| fault!(at, "expected a block"))
    }

    #[cold]
    #[inline(never)]
    fn wrong_type(&self, key: Key, found: RawType, expected: RawType, at: usize) -> Fault {
        let name = key.name(&self.module);
        let show = |ty: RawType| self.module.show_type(ty.tagged(self.module.tag));
        fault!(at, "{} has type {}, but is used as {}", self.show('%', name), show(found), show(expected))
    }

    #[inline(never)]
    fn await_local(&mut self, key: Key, ty: Type, at: usize) -> Parsed<Value> {
        self.check_value_type(ty, at)?;
        let mut body = self.body();
        check_room(&body, at)?;
        let value = if ty == Type::LABEL { body.reserve_block().into() } else { body.reserve_inst(ty).into() };
        self.locals.add(Local { key, value, ty: ty.raw, awaited_since: at as u32 });
        Ok(value)
    }

    /// Takes a name, or the next number, for a value that is about to be made.
    #[inline(always)]
    pub(super) fn claim_local(&mut self, name: Option<Name>, ty: Type, at: usize) -> Parsed<Claim> {
        let key = match name {
            Some(Name::Named(name)) if !name.is_empty() => Key::of(Name::Named(name)),
            Some(Name::Numbered(number)) => Key::of(Name::Numbered(self.locals.counter.take(Some(number), at)?)),
            _ => Key::of(Name::Numbered(self.locals.counter.take(None, at)?)),
        };
        let held = match self.locals.find(key) {
            None => Ref::NONE,
            Some(Local { awaited_since: DEFINED, .. }) => return Err(self.defined_twice(key, at)),
            Some(&mut Local { ty: used, .. }) if used != ty.raw => return Err(self.wrong_type(key, ty.raw, used, at)),
            Some(local) => {
                local.awaited_since = DEFINED;
                local.value.raw
            }
        };
        Ok(Claim { key, ty: ty.raw, held })
    }

    #[cold]
    #[inline(never)]
    fn defined_twice(&self, key: Key, at: usize) -> Fault {
        fault!(at, "{} is defined twice", self.show('%', key.name(&self.module)))
    }

    /// Adds a block at the end of the function.
    pub(super) fn define_block(&mut self, name: Option<Name>, at: usize) -> Parsed<Block> {
        let claim = self.claim_local(name, Type::LABEL, at)?;
        let mut body = self.module.body_mut_in_any_state(self.locals.function.expect("a body is being read"));
        check_room(&body, at)?;
        let block = claim.held(&body).and_then(Value::as_block).unwrap_or_else(|| body.reserve_block());
        body.place_block(block, None);
        self.locals.bind(&mut body, claim, block.into());
        Ok(block)
    }
}
