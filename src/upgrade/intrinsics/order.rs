//! Declaring the intrinsics that take the place of retired ones, in the order in which LLVM would.

use crate::ir::storage::{HashMap, HashSet};
use crate::ir::{Function, FunctionType, Intrinsic, Module, Tables, Type};

/// When LLVM deals with a call: by the turn of its name or declaration, then by its place among the calls of that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    /// Whether it waits until every declaration of the input has had its turn.
    is_late: bool,
    turn: u32,
    call: i64,
}

impl Rank {
    pub(super) fn late(self) -> Self {
        Self { is_late: true, ..self }
    }

    /// For the call with this number, counted through the module. Those that follow the declaration are taken
    /// backwards, and ahead of the others.
    pub(super) fn of_call(self, number: i64, follows_declaration: bool) -> Self {
        Self { call: if follows_declaration { -number } else { number }, ..self }
    }
}

/// The declarations that the upgrade has added. One sweep serves all turns, so they are put in order afterwards.
#[derive(Default)]
pub(super) struct Declarations {
    /// For each, the earliest rank that needs it, and when in the sweep that first asked.
    added: HashMap<Function, (Rank, usize)>,
    /// The declarations of intrinsics that the input has. They stay where they are.
    pub existing: HashSet<Function>,
    requests: usize,
    turns: u32,
    /// The one turn of all that bodies ask for, if they are not taken declaration by declaration.
    pub rank_of_bodies: Option<Rank>,
}

impl Declarations {
    pub(super) fn next_rank(&mut self) -> Rank {
        self.turns += 1;
        Rank { is_late: false, turn: self.turns, call: i64::MIN }
    }

    pub(super) fn is_new(&self, function: Function) -> bool {
        self.added.contains_key(&function)
    }

    /// Notes that this rank needs the declaration.
    pub(super) fn request(&mut self, function: Function, rank: Rank) -> Function {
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

    /// See `Quirk::SizeOverload`.
    pub(super) fn add_size_overload(&mut self, tables: &mut Tables, old: Function, new: Intrinsic, rank: Rank) {
        if let Some(&size) = tables.signature(tables.global(old).value_type).params.first()
            && let Ok(ty) =
                tables.try_function_type(FunctionType { params: &[size], result: Type::VOID, variadic: false })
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
