//! Declaring the intrinsics that take the place of retired ones, in the order in which LLVM would.

use crate::ir::storage::{HashMap, HashSet};
use crate::ir::{Function, Intrinsic, Module, Tables, Type};

/// The turn in which LLVM deals with one name or declaration.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(u32);

/// The declarations that the upgrade has added. One sweep serves all turns, so they are put in order afterwards.
#[derive(Default)]
pub(super) struct Declarations {
    /// For each, the earliest turn that needs it, and when in the sweep that turn first asked.
    added: HashMap<Function, (Rank, usize)>,
    /// The declarations of intrinsics that the input has. They stay where they are.
    pub existing: HashSet<Function>,
    requests: usize,
    last_rank: Rank,
    /// The one turn of all that bodies ask for, if they are not taken declaration by declaration.
    pub rank_of_bodies: Option<Rank>,
}

impl Declarations {
    pub(super) fn next_rank(&mut self) -> Rank {
        self.last_rank.0 += 1;
        self.last_rank
    }

    pub(super) fn is_new(&self, function: Function) -> bool {
        self.added.contains_key(&function)
    }

    /// Notes that this turn needs the declaration.
    fn request(&mut self, function: Function, rank: Rank) -> Function {
        if !self.existing.contains(&function) {
            self.requests += 1;
            let now = (rank, self.requests);
            self.added.entry(function).and_modify(|earliest| *earliest = now.min(*earliest)).or_insert(now);
        }
        function
    }

    /// The declaration of an intrinsic, for a call in a body.
    pub(super) fn for_call(
        &mut self,
        tables: &mut Tables,
        new: Intrinsic,
        types: &[Type],
        rank: Rank,
    ) -> Option<Function> {
        Some(self.request(tables.try_declare_intrinsic(new, types).ok()?, self.rank_of_bodies.unwrap_or(rank)))
    }

    /// The declaration of an intrinsic. A global of another type that has its name is renamed.
    pub(super) fn claim(
        &mut self,
        module: &mut Module,
        new: Intrinsic,
        types: &[Type],
        rank: Rank,
    ) -> Option<Function> {
        if let Ok(ty) = module.try_intrinsic_type(new, types)
            && let name = module.intrinsic_name(new, types, ty)
            && let Some(holder) = module.find_global(&name)
            && (module.global(holder).value_type != ty || module.as_function(holder).is_none())
        {
            module.rename_global(holder, [&name[..], b".renamed"].concat());
        }
        Some(self.request(module.try_declare_intrinsic(new, types).ok()?, rank))
    }

    /// Declares a lifetime marker as if it were overloaded on the size that `old` takes. LLVM leaves that behind.
    pub(super) fn add_size_overload(&mut self, tables: &mut Tables, old: Function, new: Intrinsic, rank: Rank) {
        if let Some(&size) = tables.signature(tables.global(old).value_type).params.first()
            && let Ok(ty) = tables.try_function_type(&[size], Type::VOID, false)
            && let Ok(function) = tables.declare_function(tables.intrinsic_name(new, &[size], ty), ty)
        {
            self.request(function, rank);
        }
    }

    /// Moves the added declarations to the end of the module, turn by turn.
    pub(super) fn arrange(&self, module: &mut Module) {
        let mut added: Vec<_> = self.added.iter().collect();
        added.sort_unstable_by_key(|&(_, turn)| turn);
        added.into_iter().for_each(|(&function, _)| module.move_global(function, None));
    }
}
