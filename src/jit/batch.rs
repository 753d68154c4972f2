//! Compiling and initialising everything that some addresses reach, all of it or none.

use super::Error;
use super::compiler::Compiler;
use super::error::{Outcome, Refusal, refuse};
use super::lower;
use super::memory::{self, Data, MachineCode, RegionKey};
use super::pages::Pages;
use super::program::{Definition, HashMap, Program, Symbol, Unit, UnitKey};
use crate::ir::GlobalKind;
use crate::{Global, Value};

/// Where a function is.
#[derive(Clone, Copy)]
pub(super) enum Callee {
    Host(u64),
    Compiled(u64),
    /// At this position among the batch's code.
    Pending(u32),
}

/// What the batch makes code for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Function(Symbol),
    /// See [`lower::variadic_stub`].
    VariadicStub(u32),
}

/// A constant to be written to memory that nothing uses yet.
#[derive(Clone, Copy)]
struct Initializer {
    owner: Symbol,
    value: Value,
    address: u64,
}

#[derive(Default)]
pub(super) struct Batch {
    sources: Vec<Source>,
    positions: HashMap<Source, u32>,
    /// Of `sources`, once they are loaded.
    addresses: Vec<u64>,
    variables: HashMap<Symbol, ()>,
    unwritten: Vec<Initializer>,
    /// Those that hold the address of a pending function, to be written again.
    provisional: Vec<Initializer>,
    cells: Vec<Data>,
    needs: HashMap<RegionKey, ()>,
}

/// Gives addresses to one function or variable, and notes what they oblige the batch to make.
pub(super) struct Linker<'a> {
    pub program: &'a Program,
    batch: &'a mut Batch,
    pub user: Symbol,
    /// Whether an address given so far stood in for that of a pending function.
    pub provisional: bool,
}

/// The values of constant pointers of `user`'s module, with all that they reach ready to run.
pub(super) fn link(
    program: &mut Program,
    compiler: &mut Compiler,
    user: Symbol,
    roots: &[Value],
) -> Result<Vec<u64>, Error> {
    let mut batch = Batch::default();
    let evaluate_roots = |program: &Program, batch: &mut Batch| {
        let mut linker = Linker::new(program, batch, user);
        let addresses: Outcome<_> = roots.iter().map(|&root| Ok(linker.evaluate(root)? as u64)).collect();
        addresses.map_err(|refusal| refusal.at(program.name(user)))
    };
    evaluate_roots(program, &mut batch)?;
    let mut functions = Vec::new();
    loop {
        if let Some(initializer) = batch.unwritten.pop() {
            batch.write(program, initializer)?;
        } else if functions.len() < batch.sources.len() {
            functions.push(batch.compile(program, compiler, functions.len())?);
        } else {
            break;
        }
    }
    let code;
    (code, batch.addresses) = memory::load(&compiler.isa, &mut program.pages, &functions)?;
    for initializer in std::mem::take(&mut batch.provisional) {
        batch.write(program, initializer)?;
    }
    let addresses = evaluate_roots(program, &mut batch)?;
    batch.commit(program, code);
    Ok(addresses)
}

impl Batch {
    fn compile(
        &mut self,
        program: &mut Program,
        compiler: &mut Compiler,
        position: usize,
    ) -> Result<MachineCode, Error> {
        let symbol = match self.sources[position] {
            Source::Function(symbol) => symbol,
            Source::VariadicStub(offset) => return Ok(lower::variadic_stub(offset)),
        };
        let module = &mut program.units[symbol.unit].module;
        let function = module.as_function(symbol.global).expect("only functions are queued");
        compiler.mem2reg.run_on(&mut module.body_mut(function));
        let body = program.module(symbol.unit).body(function).expect("only definitions are queued");
        let compiled = compiler.compile(body, Linker::new(program, self, symbol), position as u32);
        compiled.map_err(|refusal| refusal.at(program.name(symbol)))
    }

    fn write(&mut self, program: &Program, initializer: Initializer) -> Result<(), Error> {
        let Initializer { owner, value, address } = initializer;
        let module = program.module(owner.unit);
        let size = module.alloc_size(module.type_of(value)).min as usize;
        // SAFETY: this much was set aside for it, and no code has its address before the batch is committed.
        let bytes =
            unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(address as usize), size) };
        let mut linker = Linker::new(program, self, owner);
        linker.write(value, bytes).map_err(|refusal| refusal.at(program.name(owner)))?;
        if linker.provisional {
            self.provisional.push(initializer);
        }
        Ok(())
    }

    fn commit(self, program: &mut Program, code: Pages) {
        let region = program.regions.add(code, self.cells, self.needs.into_keys().collect());
        let functions = self.sources.iter().zip(self.addresses).filter_map(|(source, address)| match source {
            Source::Function(symbol) => Some((*symbol, Some(address))),
            Source::VariadicStub(_) => None,
        });
        for (symbol, address) in functions.chain(self.variables.into_keys().map(|symbol| (symbol, None))) {
            let Unit { module, places, .. } = &mut program.units[symbol.unit];
            if let Some(function) = module.as_function(symbol.global) {
                module.remove_body(function);
            }
            let place = &mut places[symbol.global.index()];
            (place.address, place.region) = (address.unwrap_or(place.address), Some(region));
            program.regions.retain(region);
        }
        program.regions.release(vec![region]);
    }

    fn position(&mut self, source: Source) -> u32 {
        *self.positions.entry(source).or_insert_with(|| {
            self.sources.push(source);
            self.sources.len() as u32 - 1
        })
    }
}

/// What the address of a global stands for.
pub(super) enum Referent {
    Function(Callee),
    Address(u64),
    /// A constant of this module.
    Alias(UnitKey, Value),
}

impl<'a> Linker<'a> {
    fn new(program: &'a Program, batch: &'a mut Batch, user: Symbol) -> Self {
        Self { program, batch, user, provisional: false }
    }

    /// For a direct call, unless the global is neither a function nor the host's.
    pub(super) fn callee(&mut self, global: Global) -> Outcome<Option<Callee>> {
        let definition = self.program.resolve(Symbol { unit: self.user.unit, global })?;
        Ok(if let Referent::Function(callee) = self.require(definition)? { Some(callee) } else { None })
    }

    /// For any other use, after which anyone may call it.
    pub(super) fn referent(&mut self, symbol: Symbol) -> Outcome<Referent> {
        let definition = self.program.resolve(symbol)?;
        if let Definition::Module(found) = definition
            && let module = self.program.module(found.unit)
            && let Some(function) = module.as_function(found.global)
            && lower::has_private_signature(module, function)
        {
            return refuse(format_args!("the address of {}, which has {}", self.program.name(found), lower::PRIVATE));
        }
        self.require(definition)
    }

    fn require(&mut self, definition: Definition) -> Outcome<Referent> {
        let symbol = match definition {
            Definition::Host(address) => return Ok(Referent::Function(Callee::Host(address))),
            Definition::Module(symbol) => symbol,
        };
        let (batch, unit, place) = (&mut *self.batch, &self.program.units[symbol.unit], self.program.place(symbol));
        batch.needs.extend(place.region.map(|region| (region, ())));
        Ok(match unit.module.global(symbol.global).kind {
            GlobalKind::Function(_) if place.region.is_some() => Referent::Function(Callee::Compiled(place.address)),
            GlobalKind::Function(_) => {
                let position = batch.position(Source::Function(symbol));
                let loaded = batch.addresses.get(position as usize);
                Referent::Function(loaded.map_or(Callee::Pending(position), |&address| Callee::Compiled(address)))
            }
            GlobalKind::Variable(variable) => {
                if place.region.is_none() && batch.variables.insert(symbol, ()).is_none() {
                    batch.needs.extend(unit.variables.map(|region| (region, ())));
                    let initializer = |value| Initializer { owner: symbol, value, address: place.address };
                    batch.unwritten.extend(variable.initializer.map(initializer));
                }
                Referent::Address(place.address)
            }
            GlobalKind::Alias(target) => Referent::Alias(symbol.unit, target),
            GlobalKind::IFunc(_) => return refuse(format_args!("ifuncs ({})", self.program.name(symbol))),
        })
    }

    /// The address of memory that will hold a scalar constant, for one that is not known until the code is loaded.
    pub(super) fn cell(&mut self, value: Value) -> Outcome<u64> {
        let module = self.program.module(self.user.unit);
        let cell = Data::new(module.alloc_size(module.type_of(value)).min.max(16), 16);
        let cell = cell.ok_or_else(|| Refusal::Unsupported("a constant that there is no memory for".into()))?;
        let address = cell.address();
        self.batch.cells.push(cell);
        self.batch.provisional.push(Initializer { owner: self.user, value, address });
        Ok(address)
    }

    /// The stub for variadic calls whose target is this far into the arguments on the stack.
    pub(super) fn variadic_stub(&mut self, offset: u32) -> Callee {
        Callee::Pending(self.batch.position(Source::VariadicStub(offset)))
    }
}
