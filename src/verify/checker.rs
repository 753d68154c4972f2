//! The state of one worker: where it is, what it has found, and what it need not check again.

use super::attributes::Bearer;
use super::body::BodyScratch;
use super::constants::Address;
use super::debug::{AssignmentUse, Owners};
use super::lookup::PassedTypes;
use super::memo::Memos;
use super::metadata::SPARE_STEPS_FOR_EACH_NODE;
use super::{Fault, Rule};
use crate::ir::storage::{Column, HashMap};
use crate::ir::{AddressSpace, Error, Function, Global, Inst, Module, Node, Type};

/// The outcome of one rule, or of a few that are only worth asking in turn.
pub(super) type Checked<T = ()> = Result<T, Error>;

/// What an item of one of the module's tables has passed, or is known to be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Mark(u16);

impl Mark {
    /// A constant with no erased global in it.
    pub const SEEN: Self = Self(1);
    /// A valid constant, function attribute set or intrinsic declaration, or a call site valid for any callee.
    pub const VALID: Self = Self(1 << 1);
    /// A call site that is valid for intrinsics.
    pub const VALID_FOR_INTRINSIC: Self = Self(1 << 2);
    /// A valid call site that asks nothing of its callee and arguments.
    pub const PLAIN: Self = Self(1 << 3);
    /// A constant whose globals are all defined here.
    pub const DEFINED: Self = Self(1 << 4);
    /// A function attribute set that asks something of the function's type.
    pub const ABOUT_TYPE: Self = Self(1 << 5);

    // The roles that a node is valid in.
    pub const TBAA_TAG: Self = Self(1 << 1);
    pub const TBAA_SCALAR: Self = Self(1 << 2);
    pub const TBAA_AGGREGATE: Self = Self(1 << 3);
    pub const SCOPE: Self = Self(1 << 4);
    pub const SCOPE_LIST: Self = Self(1 << 5);
    pub const RANGES: Self = Self(1 << 6);
    pub const TBAA_SIZED_TYPE: Self = Self(1 << 7);
    /// A node that is known not to be a scalar type.
    pub const TBAA_NOT_SCALAR: Self = Self(1 << 8);
    /// A type that the tag which is being checked has led through.
    pub const TBAA_ON_PATH: Self = Self(1 << 9);
}

/// Marks by the number of an item.
pub(super) struct Marks {
    bits: Vec<u16>,
    /// Why an item did not get a mark, so that the fault shows at each place that has it.
    failures: HashMap<(usize, Mark), Error>,
}

impl Marks {
    fn new(bound: usize) -> Self {
        Self { bits: vec![0; bound], failures: HashMap::default() }
    }

    #[inline(always)]
    pub fn has(&self, index: usize, mark: Mark) -> bool {
        self.bits[index] & mark.0 != 0
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, mark: Mark) {
        self.bits[index] |= mark.0;
    }

    pub fn unset(&mut self, index: usize, mark: Mark) {
        self.bits[index] &= !mark.0;
    }

    /// The outcome of `check`, which runs only the first time for each item.
    #[inline(always)]
    pub fn once(&mut self, index: usize, mark: Mark, check: impl FnOnce(&mut Self) -> Checked) -> Checked {
        if self.has(index, mark) { Ok(()) } else { self.unmarked(index, mark, check) }
    }

    #[inline(never)]
    fn unmarked(&mut self, index: usize, mark: Mark, check: impl FnOnce(&mut Self) -> Checked) -> Checked {
        if let Some(cause) = self.failures.get(&(index, mark)) {
            return Err(cause.clone());
        }
        check(self).inspect_err(|cause| drop(self.failures.insert((index, mark), cause.clone())))?;
        self.set(index, mark);
        Ok(())
    }
}

/// What a worker hands back. The rules that span functions are decided from it.
#[derive(Default)]
pub(super) struct Findings {
    pub faults: Vec<Fault>,
    pub has_debug_info: bool,
    /// The compile units that were reached.
    pub units: Vec<Node>,
    pub assignments: Vec<AssignmentUse>,
    /// Nodes where LLVM does not look: attached to variables, or passed to what is not a known intrinsic.
    pub unverified: Vec<(Global, Option<Inst>, Node)>,
}

/// Checks any number of a module's globals. It only reads the module, so several can work side by side.
pub(super) struct Checker<'m> {
    pub module: &'m Module,
    /// The address space that the target wants every `alloca` in, if it cares.
    pub stack_space: Option<AddressSpace>,
    pub global: Option<Global>,
    pub inst: Option<Inst>,
    pub found: Findings,
    pub nodes: Marks,
    pub constants: Marks,
    pub call_sites: Marks,
    pub attribute_sets: Marks,
    pub declarations: Marks,
    /// By `AttrList::id`: the last function type and bearer that the list was valid for.
    pub passed_lists: Column<Option<(Type, Bearer)>>,
    /// By `Global::index`.
    pub addresses: Vec<Option<Address>>,
    /// By `Node::index`: zero until the walk reaches the node, and then its sort.
    pub reached: Vec<u8>,
    /// By `Attachments::id`: whether the list is known to be valid on any load or store.
    pub access_attachments: Column<bool>,
    pub owners: Owners,
    pub memos: Memos,
    /// How many more steps beyond their own share the paths of `!tbaa` tags may take.
    pub spare_tbaa_steps: usize,
    /// The types that a call may pass or return.
    pub passable_types: PassedTypes,
    /// How many slots each function hands to `llvm.localescape`.
    pub escaped: HashMap<Function, usize>,
    /// The stack of the walk over nodes.
    pub pending: Vec<Node>,
    pub scratch: BodyScratch,
}

impl<'m> Checker<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self {
            module,
            stack_space: module.target().arch.is_amdgpu().then_some(AddressSpace::new(5)),
            global: None,
            inst: None,
            found: Findings::default(),
            nodes: Marks::new(module.node_bound()),
            constants: Marks::new(module.constant_bound()),
            call_sites: Marks::new(module.call_site_bound()),
            attribute_sets: Marks::new(module.attr_set_bound()),
            declarations: Marks::new(module.global_bound()),
            passed_lists: Column::default(),
            addresses: vec![None; module.global_bound()],
            reached: vec![0; module.node_bound()],
            access_attachments: Column::default(),
            owners: Owners::new(module.node_bound()),
            memos: Memos::default(),
            spare_tbaa_steps: SPARE_STEPS_FOR_EACH_NODE * module.node_bound(),
            passable_types: PassedTypes::default(),
            escaped: HashMap::default(),
            pending: Vec::new(),
            scratch: BodyScratch::default(),
        }
    }

    /// Takes over from a worker that has checked other functions and found no fault.
    pub fn absorb(&mut self, other: Self) {
        let Findings { faults: _, has_debug_info, units, assignments, unverified } = other.found;
        self.found.has_debug_info |= has_debug_info;
        self.found.units.extend(units);
        self.found.assignments.extend(assignments);
        self.found.unverified.extend(unverified);
        self.reached.iter_mut().zip(other.reached).for_each(|(ours, theirs)| *ours |= theirs);
    }

    /// Moves on to a global, or to the module as a whole.
    pub fn enter(&mut self, global: Option<Global>) {
        (self.global, self.inst) = (global, None);
    }

    /// Records a failure at the current place, and says whether there was none.
    #[inline(always)]
    pub fn note(&mut self, rule: Rule, outcome: Checked) -> bool {
        outcome.map_err(|error| self.fault(rule, None, error)).is_ok()
    }

    /// As [`note`](Self::note), about a node.
    #[inline(always)]
    pub fn note_node(&mut self, rule: Rule, node: Node, outcome: Checked) -> bool {
        outcome.map_err(|error| self.fault(rule, Some(node), error)).is_ok()
    }

    #[cold]
    #[inline(never)]
    pub fn fault(&mut self, rule: Rule, node: Option<Node>, cause: impl ToString) {
        let function = self.global.and_then(|global| self.module.as_function(global));
        let place =
            Fault { global: self.global, function, inst: self.inst, node, ..Fault::new(rule, cause.to_string()) };
        self.found.faults.push(place);
    }
}
