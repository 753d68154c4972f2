//! The names of the arguments, blocks and instructions of the function being read.

use super::numbered::{Counter, Numbered};
use super::{Fault, Name, Parsed, Parser};
use crate::ir::{Block, Function, FunctionMut, Type, Value, limits};

pub(super) struct Locals {
    function: Option<Function>,
    pub returns: Type,
    counter: Counter,
    all: Vec<Local>,
    /// Places in `all`, by number and by `Str::id`. They are never cleared: a place counts only if it has that name.
    by_number: Numbered<u32>,
    by_name: Numbered<u32>,
    awaited: usize,
}

#[derive(Clone, Copy)]
struct Local {
    name: Name,
    value: Value,
    ty: Type,
    /// Its first mention, until it is defined.
    awaited_since: Option<u32>,
}

/// A name that is free for a new value.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    name: Name,
    ty: Type,
    /// The slot that earlier mentions got, where the value must go.
    pub held: Option<Value>,
}

impl Locals {
    pub(super) fn new(input_len: usize) -> Self {
        Self {
            function: None,
            returns: Type::VOID,
            counter: Counter::default(),
            all: Vec::new(),
            by_number: Numbered::new(input_len),
            by_name: Numbered::new(input_len),
            awaited: 0,
        }
    }

    /// `None` outside a body.
    #[inline(always)]
    pub(super) fn function(&self) -> Option<Function> {
        self.function
    }

    #[inline(always)]
    fn find(&mut self, name: Name) -> Option<&mut Local> {
        match name {
            Name::Named(name) => {
                let local = self.all.get_mut(self.by_name.get(name.id) as usize);
                local.filter(|local| matches!(local.name, Name::Named(found) if found.id == name.id))
            }
            Name::Numbered(number) => {
                let local = self.all.get_mut(self.by_number.get(number) as usize);
                local.filter(|local| matches!(local.name, Name::Numbered(found) if found == number))
            }
        }
    }

    #[inline(always)]
    pub(super) fn bind(&mut self, body: &mut FunctionMut<'_>, Claim { name, ty, held }: Claim, value: Value) {
        if let Name::Named(name) = name {
            body.set_unique_name(value, name);
        }
        match held {
            Some(_) => self.awaited -= 1,
            None => self.add(Local { name, value, ty, awaited_since: None }),
        }
    }

    #[inline(always)]
    fn add(&mut self, local: Local) {
        let place = self.all.len() as u32;
        match local.name {
            Name::Named(name) => self.by_name.set(name.id, place),
            Name::Numbered(number) => self.by_number.set(number, place),
        }
        self.awaited += usize::from(local.awaited_since.is_some());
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
            self.locals.add(Local { name, value: block.into(), ty: Type::LABEL, awaited_since: Some(at as u32) });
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
        let undefined = self.locals.all.iter().filter_map(|local| Some((local.name, local.awaited_since?)));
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

    #[inline(always)]
    fn local_named(&mut self, name: Name, ty: Type, at: usize) -> Parsed<Value> {
        match self.locals.find(name) {
            Some(local) if local.ty.raw == ty.raw => Ok(local.value),
            Some(&mut Local { ty: found, .. }) => Err(self.wrong_type(name, found, ty, at)),
            None => self.await_local(name, ty, at),
        }
    }

    pub(super) fn local_block(&mut self, name: Name, at: usize) -> Parsed<Block> {
        self.local_named(name, Type::LABEL, at)?.as_block().ok_or_else(|| fault!(at, "expected a block"))
    }

    #[cold]
    #[inline(never)]
    fn wrong_type(&self, name: Name, found: Type, expected: Type, at: usize) -> Fault {
        let show = |ty| self.module.show_type(ty);
        fault!(at, "{} has type {}, but is used as {}", self.show('%', name), show(found), show(expected))
    }

    #[inline(never)]
    fn await_local(&mut self, name: Name, ty: Type, at: usize) -> Parsed<Value> {
        self.check_value_type(ty, at)?;
        let mut body = self.body();
        check_room(&body, at)?;
        let value = if ty == Type::LABEL { body.reserve_block().into() } else { body.reserve_inst(ty).into() };
        self.locals.add(Local { name, value, ty, awaited_since: Some(at as u32) });
        Ok(value)
    }

    /// Takes a name, or the next number, for a value that is about to be made.
    #[inline(always)]
    pub(super) fn claim_local(&mut self, name: Option<Name>, ty: Type, at: usize) -> Parsed<Claim> {
        let name = match name {
            Some(Name::Named(name)) if !name.is_empty() => Name::Named(name),
            Some(Name::Numbered(number)) => Name::Numbered(self.locals.counter.take(Some(number), at)?),
            _ => Name::Numbered(self.locals.counter.take(None, at)?),
        };
        let held = match self.locals.find(name) {
            None => None,
            Some(Local { awaited_since: None, .. }) => return Err(self.defined_twice(name, at)),
            Some(&mut Local { ty: used, .. }) if used != ty => return Err(self.wrong_type(name, ty, used, at)),
            Some(local) => {
                local.awaited_since = None;
                Some(local.value)
            }
        };
        Ok(Claim { name, ty, held })
    }

    #[cold]
    #[inline(never)]
    fn defined_twice(&self, name: Name, at: usize) -> Fault {
        fault!(at, "{} is defined twice", self.show('%', name))
    }

    /// Adds a block at the end of the function.
    pub(super) fn define_block(&mut self, name: Option<Name>, at: usize) -> Parsed<Block> {
        let claim = self.claim_local(name, Type::LABEL, at)?;
        let mut body = self.module.body_mut_in_any_state(self.locals.function.expect("a body is being read"));
        check_room(&body, at)?;
        let block = claim.held.and_then(Value::as_block).unwrap_or_else(|| body.reserve_block());
        body.place_block(block, None);
        self.locals.bind(&mut body, claim, block.into());
        Ok(block)
    }
}

#[inline(always)]
pub(super) fn check_room(body: &FunctionMut<'_>, at: usize) -> Parsed {
    require!(!body.is_full(), at, "more than {} instructions or blocks in a function", limits::ARENA_LEN);
    Ok(())
}
