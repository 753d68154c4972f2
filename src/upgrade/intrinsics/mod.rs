//! Intrinsics that were renamed, changed or retired.
//!
//! A [`Plan`] is made from the declarations alone. If it retires none, no body is looked at.

mod amdgpu;
mod arm;
mod calls;
mod generic;
mod nvvm;
mod order;
mod rewrite;
mod rule;
mod undeclared;
mod x86;

use order::{Declarations, Rank};
use rewrite::Build;
use rule::{Arg, Old, Quirk, Rule};

use super::BadCallee;
use crate::ir::storage::{Column, Ref, RefKind};
use crate::ir::{Function, Global, Intrinsic, Module, Overloads, RecordKind, Value};

/// What becomes of the calls of a retired declaration.
#[derive(Clone, Copy)]
enum Recipe {
    /// They call this function, and are otherwise as they were.
    Redirect(Function),
    Record(RecordKind),
    Rebuild(Rebuilding),
}

/// How a call is replaced by other instructions.
#[derive(Clone, Copy)]
struct Rebuilding {
    build: Build,
    args: &'static [Arg],
    intrinsic: Option<Intrinsic>,
    /// The declaration of the intrinsic, unless that waits for the first call.
    callee: Option<Function>,
}

/// What takes the place of a declaration, before anything is declared.
#[derive(Clone, Copy)]
enum Successor {
    Renamed(Intrinsic, Overloads),
    /// With the overloads, if the intrinsic is declared whether or not it is called.
    Rebuilt(&'static Rule, Option<Intrinsic>, Option<Overloads>),
    Record(RecordKind),
}

#[derive(Clone, Copy)]
struct Retired {
    function: Function,
    recipe: Recipe,
    rank: Rank,
}

/// The declarations to retire, and how.
#[derive(Default)]
pub(super) struct Plan {
    retired: Vec<Retired>,
    /// By `Global::index`: one more than the place in `retired`.
    places: Column<u32>,
    declarations: Declarations,
}

impl Plan {
    pub(super) fn for_text(module: &mut Module, undeclared: &[Global]) -> Result<Self, BadCallee> {
        let mut plan = Self::default();
        let successors = survey(module, undeclared, &mut plan.declarations);
        plan.declare_called(module, undeclared)?;
        plan.retire_all(module, successors);
        Ok(plan)
    }

    pub(super) fn for_bitcode(module: &mut Module) -> Self {
        let mut plan = Self::default();
        let successors = survey(module, &[], &mut plan.declarations);
        plan.retire_all(module, successors);
        plan.declarations.rank_of_bodies = Some(plan.declarations.next_rank());
        plan
    }

    fn retire_all(&mut self, module: &mut Module, successors: Vec<(Function, Successor)>) {
        for (function, successor) in successors {
            let rank = self.declarations.next_rank();
            self.retire(module, function, successor, rank);
        }
    }

    fn retire(&mut self, module: &mut Module, function: Function, successor: Successor, mut rank: Rank) {
        let recipe = match successor {
            Successor::Record(kind) => Recipe::Record(kind),
            Successor::Renamed(intrinsic, overloads) => {
                let convention = module.function(function).convention;
                let Some(new) = self.declarations.claim(module, intrinsic, &overloads, rank) else { return };
                if convention != module.function(new).convention && self.declarations.is_new(new) {
                    module.function_mut(new).convention = convention;
                }
                Recipe::Redirect(new)
            }
            Successor::Rebuilt(rule, intrinsic, overloads) => {
                match (rule.quirk, intrinsic) {
                    (Some(Quirk::SizeOverload), Some(new)) => {
                        self.declarations.add_size_overload(module, function, new, rank)
                    }
                    (Some(Quirk::DeclaredLate), _) => rank = rank.late(),
                    _ => {}
                }
                let callee = intrinsic.zip(overloads);
                let callee = callee.and_then(|(new, overloads)| self.declarations.claim(module, new, &overloads, rank));
                Recipe::Rebuild(Rebuilding { build: rule.build, args: rule.args, intrinsic, callee })
            }
        };
        self.add(Retired { function, recipe, rank });
    }

    fn add(&mut self, retired: Retired) {
        self.retired.push(retired);
        self.places.set(retired.function.index(), self.retired.len() as u32);
    }

    /// Plans to call an intrinsic that has no overloads in place of a declared function, wherever the types allow.
    pub(super) fn replace_runtime_function(&mut self, module: &mut Module, name: &str, intrinsic: Intrinsic) {
        let Some(function) = module.find_function(name).filter(|&old| module.is_declaration(old)) else { return };
        let rank = self.declarations.next_rank();
        if let Some(new) = self.declarations.claim(module, intrinsic, &[], rank) {
            let rebuilding = Rebuilding { build: generic::runtime_call, args: &[], intrinsic: None, callee: Some(new) };
            self.add(Retired { function, recipe: Recipe::Rebuild(rebuilding), rank });
        }
    }

    #[inline]
    fn retired(&self, callee: Value) -> Option<&Retired> {
        let retired = &self.retired[(self.places.get(callee.as_global()?.index()) as usize).checked_sub(1)?];
        (callee == retired.function.into()).then_some(retired)
    }

    /// Erases the retired declarations. One that is still used stays, for the verifier to judge.
    pub(super) fn erase_retired(&self, module: &mut Module) {
        if self.retired.is_empty() {
            return;
        }
        let mut is_used = vec![false; module.global_bound()];
        for_each_used_global(module, |global| {
            is_used.get_mut(global.index()).into_iter().for_each(|used| *used = true)
        });
        for &Retired { function, .. } in &self.retired {
            if !module.contains_global(function) {
                continue;
            }
            if !is_used[function.index()] {
                module.erase_global_unchecked(function);
            } else if let Some(name) = module.global_name(function).strip_suffix(SET_ASIDE).map(<[u8]>::to_vec)
                && module.find_global(&name).is_none()
            {
                module.rename_global(function, name);
            }
        }
    }
}

/// What a declaration's name ends in while its successor may need the name.
const SET_ASIDE: &[u8] = b".old";

/// Gives current intrinsics their attributes, and returns what replaces the others, whose names it frees.
fn survey(module: &mut Module, undeclared: &[Global], declarations: &mut Declarations) -> Vec<(Function, Successor)> {
    let mut is_undeclared = Column::default();
    undeclared.iter().for_each(|global| is_undeclared.set(global.index(), true));
    let is_candidate = |&function: &Function| {
        module.global_name(function).starts_with(b"llvm.") && !is_undeclared.get(function.index())
    };
    let mut successors = Vec::new();
    for function in module.functions().filter(is_candidate).collect::<Vec<_>>() {
        let (name, ty) = (module.global_name(function).to_vec(), module.global(function).value_type);
        let old = Old::new(module, &name, ty);
        declarations.existing.insert(function);
        if !module.is_declaration(function) {
            continue;
        }
        if let Some(successor) = old.successor(module) {
            successors.push((function, successor));
        } else if let Some((intrinsic, _)) = old.fitting {
            module.function_mut(function).attributes = module.intrinsic_attrs(intrinsic, ty);
        }
    }
    for &(function, _) in &successors {
        module.rename_global(function, [module.global_name(function), SET_ASIDE].concat());
    }
    successors
}

/// Also visits those that only an unused constant or node has.
fn for_each_used_global(module: &mut Module, mut visit: impl FnMut(Global)) {
    let mut visit = |value: Value| value.as_global().into_iter().for_each(&mut visit);
    for function in super::loaded_functions(module) {
        module.body_mut(function).replace_values(|value| {
            visit(value);
            None
        });
    }
    module.globals().flat_map(|global| module.global(global).operands()).for_each(&mut visit);
    for index in 0..module.constant_bound() as u32 {
        let constant = Value::from_ref(Ref::new(RefKind::Constant, index), module.tags());
        module.constant_operands(constant).iter().copied().for_each(&mut visit);
    }
    for node in module.all_nodes() {
        let globals = module.node(node).stored.iter().filter(|field| field.is(RefKind::Global));
        globals.for_each(|&field| visit(Value::from_ref(field, module.tags())));
    }
}
