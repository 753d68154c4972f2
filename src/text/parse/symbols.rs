//! The names of globals, of comdats and of other functions' blocks, which may be used before they are defined.

use super::error::Locate;
use super::numbered::Counter;
use super::{Name, Parsed, Parser};
use crate::ir::body::BodySize;
use crate::ir::storage::{Column, HashMap};
use crate::ir::{
    Block, BodyState, Comdat, ComdatKind, Constant, Function, FunctionType, Global, GlobalData, Str, Type, Value,
    limits,
};
use crate::upgrade;

#[derive(Clone, Default)]
pub(super) struct Symbols {
    numbered: HashMap<u32, Global>,
    counter: Counter,
    /// By `Global::index`: the globals that have been mentioned but not defined. Each is a `void ()` function until then.
    awaited: Column<Option<Mention>>,
    /// In the order of their definitions.
    pub defined: Vec<Global>,
    awaited_comdats: HashMap<Comdat, usize>,
    /// The blocks that a `blockaddress` has named, by the function that is yet to define them.
    awaited_blocks: HashMap<Function, HashMap<Name, (Block, usize)>>,
    /// The blocks of finished functions, gathered when one is asked for.
    finished_blocks: HashMap<Function, HashMap<Str, Block>>,
    equivalents: Vec<(Global, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Mention {
    global: Global,
    name: Name,
    at: usize,
    only_called: bool,
}

impl Symbols {
    /// What `dso_local_equivalent` names must turn out to be a function.
    pub(super) fn note_equivalent(&mut self, global: Global, at: usize) {
        self.equivalents.push((global, at));
    }

    /// The blocks of a function that were named before it, each with its first mention.
    pub(super) fn take_awaited_blocks(&mut self, function: Function) -> Vec<(Name, (Block, usize))> {
        self.awaited_blocks.remove(&function).map_or_else(Vec::new, Vec::from_iter)
    }

    /// `own` gives this module's global for one of the other parser's.
    pub(super) fn adopt_equivalents(&mut self, other: &Self, own: impl Fn(Global) -> Global) {
        self.equivalents.extend(other.equivalents.iter().map(|&(global, at)| (own(global), at)));
    }

    /// Notes a mention that is not a call.
    #[inline]
    fn note_address_taken(&mut self, global: Global) {
        if let Some(mention) = self.awaited.get(global.index()) {
            self.awaited.set(global.index(), Some(Mention { only_called: false, ..mention }));
        }
    }

    pub(super) fn is_awaited(&self, global: Global) -> bool {
        self.awaited.get(global.index()).is_some()
    }
}

impl Parser<'_> {
    #[inline]
    pub(super) fn find_global(&self, name: Name) -> Option<Global> {
        match name {
            Name::Named(name) => self.module.global_named(name),
            Name::Numbered(number) => self.symbols.numbered.get(&number).copied(),
        }
    }

    /// Reads `@name` where it is not called.
    #[inline]
    pub(super) fn global_operand(&mut self, ty: Type) -> Parsed<Global> {
        let global = self.callee_global(ty)?;
        self.symbols.note_address_taken(global);
        Ok(global)
    }

    /// Reads `@name`, whose address has this type.
    pub(super) fn callee_global(&mut self, ty: Type) -> Parsed<Global> {
        let at = self.scan.at();
        let name = self.name_with(b'@', "the name of a global")?;
        self.mention_global(name, ty, at)
    }

    #[inline(always)]
    fn mention_global(&mut self, name: Name, ty: Type, at: usize) -> Parsed<Global> {
        let Some(global) = self.find_global(name) else { return self.await_global(name, ty, at) };
        let found = self.module.type_of(global);
        let show = |ty| self.module.show_type(ty);
        require!(found == ty, at, "{} has type {}, expected {}", self.show('@', name), show(found), show(ty));
        Ok(global)
    }

    fn await_global(&mut self, name: Name, ty: Type, at: usize) -> Parsed<Global> {
        let Some(address_space) = ty.address_space() else {
            return Err(fault!(at, "{} is a pointer, expected {}", self.show('@', name), self.module.show_type(ty)));
        };
        require!(name != Name::Named(Str::EMPTY), at, "a global without a name is referred to by its number");
        let data = GlobalData::function(
            self.module.try_function_type(FunctionType { params: &[], result: Type::VOID, variadic: false }).at(at)?,
        );
        let global = self.add_global(name, GlobalData { address_space, ..data }, at)?;
        self.symbols.awaited.set(global.index(), Some(Mention { global, name, at, only_called: true }));
        Ok(global)
    }

    fn add_global(&mut self, name: Name, data: GlobalData, at: usize) -> Parsed<Global> {
        require!(self.module.global_bound() < limits::ARENA_LEN, at, "more than {} globals", limits::ARENA_LEN - 1);
        Ok(match name {
            Name::Named(name) => self.module.add_global_named(name, data),
            Name::Numbered(number) => {
                let global = self.module.add_global_named(Str::EMPTY, data);
                self.symbols.numbered.insert(number, global);
                global
            }
        })
    }

    /// Reads the name that a global is being defined under. An empty one is the next number.
    pub(super) fn new_global_name(&mut self) -> Parsed<Name> {
        let at = self.scan.at();
        match self.name_with(b'@', "a name such as `@f`")? {
            Name::Numbered(number) => self.symbols.counter.take(Some(number), at).map(Name::Numbered),
            Name::Named(Str::EMPTY) => self.symbols.counter.take(None, at).map(Name::Numbered),
            name => Ok(name),
        }
    }

    /// Adds a global at the end of the module, under the handle that earlier mentions got.
    pub(super) fn define_global(&mut self, name: Name, mut data: GlobalData, at: usize) -> Parsed<Global> {
        data.dso_local = data.is_dso_local();
        let global = match self.find_global(name) {
            None => self.add_global(name, data, at)?,
            Some(global) => {
                let Some(mention) = self.symbols.awaited.take(global.index()) else {
                    return Err(fault!(at, "{} is defined twice", self.show('@', name)));
                };
                let (used, defined) = (self.module.global(global).address_space, data.address_space);
                require!(
                    used == defined,
                    if data.as_function().is_some() { mention.at } else { at },
                    "{} is used in address space {used}, but defined in {defined}",
                    self.show('@', name)
                );
                *self.module.global_mut(global) = data;
                self.module.move_global(global, None);
                global
            }
        };
        self.symbols.defined.push(global);
        Ok(global)
    }

    /// Mentions a global that another parser has added.
    pub(super) fn adopt_mention(&mut self, other: &Self, global: Global, at: usize) -> Parsed<Global> {
        let name = Name::Named(self.module.intern(other.module.global_name(global)));
        let own = self.mention_global(name, other.module.type_of(global), at)?;
        if other.symbols.awaited.get(global.index()).is_none_or(|mention| !mention.only_called) {
            self.symbols.note_address_taken(own);
        }
        Ok(own)
    }

    /// Puts a global that another parser has defined at the end of the module. Its properties are yet to follow.
    pub(super) fn adopt_definition(&mut self, other: &Self, global: Global, at: usize) -> Parsed {
        let mention = self.symbols.awaited.take(global.index());
        require!(
            matches!(mention, Some(Mention { name: Name::Named(_), .. })),
            at,
            "a global is numbered, or defined twice"
        );
        let function = Function::from_global(global);
        if !other.symbols.awaited_blocks.contains_key(&function) {
            self.symbols.awaited_blocks.remove(&function);
        }
        self.module.move_global(global, None);
        self.symbols.defined.push(global);
        Ok(())
    }

    /// The comdat of this name, which may be defined later.
    pub(super) fn comdat_named(&mut self, name: &[u8], at: usize) -> Comdat {
        let known = self.module.comdats().len();
        let comdat = self.module.declare_comdat(name, ComdatKind::Any);
        if self.module.comdats().len() > known {
            self.symbols.awaited_comdats.insert(comdat, at);
        }
        comdat
    }

    /// `$name = comdat kind`
    pub(super) fn comdat_definition(&mut self) -> Parsed {
        let at = self.scan.at();
        let name = self.scan.name_after_sigil()?;
        self.scan.expect(b'=')?;
        self.scan.expect_word("comdat")?;
        let kind = self.scan.keyword("a kind of comdat such as `any`", ComdatKind::from_keyword)?;
        let known = self.module.comdats().len();
        let comdat = self.module.declare_comdat(&name, kind);
        let is_first = self.module.comdats().len() > known || self.symbols.awaited_comdats.remove(&comdat).is_some();
        require!(is_first, at, "comdat ${} is defined twice", String::from_utf8_lossy(&name));
        self.module.set_comdat_kind(comdat, kind);
        Ok(())
    }

    /// `@function, %block`
    pub(super) fn block_address(&mut self, ty: Type) -> Parsed<Value> {
        let function_at = self.scan.at();
        let global = self.global_operand(ty)?;
        self.scan.expect(b',')?;
        let at = self.scan.at();
        let name = self.name_with(b'%', "the name of a block")?;
        let function = self.module.as_function(global).ok_or_else(|| fault!(function_at, "expected a function"))?;
        let block = if self.locals.function() == Some(function) {
            self.local_block(name, at)?
        } else {
            self.expect_order(at)?;
            match self.symbols.is_awaited(global) {
                true => self.await_block(function, name, at)?,
                false => self.finished_block(function, name, at)?,
            }
        };
        self.module.try_constant(ty, Constant::BlockAddress(function, block)).at(at)
    }

    fn await_block(&mut self, function: Function, name: Name, at: usize) -> Parsed<Block> {
        if self.module.body_state(function) == BodyState::Declaration {
            self.module.add_body_with_room(function, BodySize::default());
        }
        let mut body = self.module.body_mut_in_any_state(function);
        require!(!body.is_full(), at, "more than {} blocks in a function", limits::ARENA_LEN);
        let blocks = self.symbols.awaited_blocks.entry(function).or_default();
        Ok(blocks.entry(name).or_insert_with(|| (body.reserve_block(), at)).0)
    }

    /// A block of a function that has been read to its end.
    pub(super) fn finished_block(&mut self, function: Function, name: Name, at: usize) -> Parsed<Block> {
        let body = self.module.body(function).ok_or_else(|| fault!(at, "a declaration has no blocks"))?;
        let Name::Named(spelled) = name else {
            return Err(fault!(at, "after the end of its function, a block cannot be named by its number"));
        };
        let gather = || body.blocks().map(|block| (body.local_name(block.into()), block)).collect();
        let block = self.symbols.finished_blocks.entry(function).or_insert_with(gather).get(&spelled).copied();
        block.filter(|_| !spelled.is_empty()).ok_or_else(|| fault!(at, "there is no block {}", self.show('%', name)))
    }

    /// Checks that all that was mentioned is defined. Returns the intrinsics that are called without a declaration.
    pub(super) fn check_symbols_defined(&self) -> Parsed<Vec<Global>> {
        let symbols = &self.symbols;
        if let Some((_, at)) = symbols.awaited_blocks.values().flat_map(|blocks| blocks.values()).min_by_key(|it| it.1)
        {
            return Err(fault!(*at, "the function of this block is never defined"));
        }
        if let Some((&comdat, &at)) = symbols.awaited_comdats.iter().min_by_key(|(_, at)| **at) {
            return Err(fault!(
                at,
                "comdat {} is never defined",
                self.show('$', Name::Named(self.module.comdat(comdat).name))
            ));
        }
        let is_intrinsic = |mention: &&Mention| self.module.global_name(mention.global).starts_with(b"llvm.");
        let mentions = symbols.awaited.cells().iter().flatten();
        let undefined = mentions.clone().filter(|mention| !(is_intrinsic(mention) && mention.only_called));
        if let Some(mention) = undefined.min_by_key(|mention| self.report_order(mention.name)) {
            let cause =
                if is_intrinsic(&mention) { "is an intrinsic, so it can only be called" } else { "is never defined" };
            return Err(fault!(mention.at, "{} {cause}", self.show('@', mention.name)));
        }
        for &(global, at) in &symbols.equivalents {
            let is_code = self.module.global(global).value_type.is_function();
            require!(is_code, at, "dso_local_equivalent needs a function, an alias of one, or an ifunc");
        }
        Ok(mentions.map(|mention| mention.global).collect())
    }

    pub(super) fn upgrade(&mut self, undeclared: &[Global]) -> Parsed {
        upgrade::text_module(&mut self.module, undeclared).map_err(|upgrade::BadCallee { callee, cause }| {
            fault!(self.symbols.awaited.get(callee.index()).map_or(0, |mention| mention.at), "{cause}")
        })
    }
}
