//! Convergence control tokens. The body is sound and well typed.

use super::Rule;
use super::calls::Call;
use super::checker::{Checked, Checker};
use super::flow::Flow;
use super::nesting::{Nesting, Region};
use crate::analysis::Loops;
use crate::ir::storage::{HashMap, HashSet};
use crate::ir::{AttrKind, AttrPlace, Block, Error, FunctionRef, Inst, InstRef, Intrinsic, ensure, invalid};

const ENTRY: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_ENTRY;
const ANCHOR: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_ANCHOR;
const LOOP: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_LOOP;

/// The intrinsic, if the instruction makes a token.
fn control(inst: InstRef<'_>) -> Option<Intrinsic> {
    inst.intrinsic().filter(|intrinsic| [ENTRY, ANCHOR, LOOP].contains(intrinsic))
}

fn token_of<'m>(call: &Call<'m>) -> Checked<Option<InstRef<'m>>> {
    let mut bundles = call.bundles("convergencectrl");
    let Some(mut operands) = bundles.next() else { return Ok(None) };
    ensure!(bundles.next().is_none(), "a call can have only one \"convergencectrl\" bundle");
    let token = operands.next().filter(|_| operands.is_empty()).and_then(|token| call.body.definition(token));
    let token = token.filter(|&token| control(token).is_some());
    token.map(Some).ok_or_else(|| invalid!("a \"convergencectrl\" bundle needs one token from a convergence intrinsic"))
}

impl<'m> Checker<'m> {
    pub(super) fn convergence(&mut self, body: FunctionRef<'m>) {
        let mut is_controlled = None;
        for block in body.blocks() {
            let mut is_preceded = false;
            for call in body.insts(block).filter_map(Call::of) {
                self.inst = Some(call.inst.id());
                self.note(Rule::Convergence, check_call(&call, is_preceded, &mut is_controlled));
                is_preceded |= call.is(AttrKind::Convergent);
            }
        }
        self.scratch.flow.dominators_of(body);
        for (inst, cause) in Regions::new(&self.scratch.flow).faults(body) {
            self.inst = Some(inst);
            self.fault(Rule::Convergence, None, cause);
        }
    }
}

fn check_call(call: &Call<'_>, is_preceded: bool, is_controlled: &mut Option<bool>) -> Checked {
    let (body, token, control) = (call.body, token_of(call)?, control(call.inst));
    if let Some(intrinsic) = control {
        ensure!(intrinsic == ANCHOR || !is_preceded, "no convergent call can come before {intrinsic} in its block");
        ensure!(intrinsic != LOOP || token.is_some(), "{intrinsic} needs a token");
        ensure!(intrinsic == LOOP || token.is_none(), "{intrinsic} takes no token");
    }
    if control == Some(ENTRY) {
        let attributes = body.function_attrs(body.id(), AttrPlace::Function);
        let fits = body.has_attr(attributes, AttrKind::Convergent) && Some(call.inst.block()) == body.entry();
        ensure!(fits, "{ENTRY} must be in the entry block of a convergent function");
    }
    let has_control = token.is_some() || control.is_some();
    if has_control || call.is(AttrKind::Convergent) {
        let agrees = *is_controlled.get_or_insert(has_control) == has_control;
        ensure!(agrees, "in one function, either all convergent calls have tokens or none does");
    }
    Ok(())
}

/// The rules about where in the control flow a token is used.
struct Regions<'a> {
    flow: &'a Flow,
    cycles: Cycles,
    nesting: Nesting,
    /// The blocks that hold the one use of an outer token that their cycle may have.
    hearts: HashSet<Block>,
}

impl<'a> Regions<'a> {
    fn new(flow: &'a Flow) -> Self {
        Self { flow, cycles: Cycles::new(flow), nesting: Nesting::default(), hearts: HashSet::default() }
    }

    fn faults(mut self, body: FunctionRef<'_>) -> Vec<(Inst, Error)> {
        let Flow { cfg, dominators, .. } = self.flow;
        let mut faults = Vec::new();
        // The innermost token whose region is open on every way into a block.
        let mut open_at = HashMap::<Block, Region>::default();
        for &block in cfg.reverse_post_order() {
            let mut open = open_at.remove(&block).flatten();
            for call in body.insts(block).filter_map(Call::of) {
                let inst = call.inst.id();
                if let Ok(Some(token)) = token_of(&call) {
                    faults.extend(self.check_use(token, call.inst, &mut open).err().map(|cause| (inst, cause)));
                }
                if control(call.inst).is_some() {
                    self.nesting.add(inst, open.replace(inst));
                }
            }
            for &next in cfg.successors(block) {
                let reaching = match open_at.get(&next) {
                    Some(&known) => self.nesting.around(known, open),
                    None => self.nesting.innermost(open, |token| dominators.dominates(body.inst(token).block(), next)),
                };
                open_at.insert(next, reaching);
            }
        }
        faults
    }

    /// A use of a token ends the regions inside that token's own.
    fn check_use(&mut self, token: InstRef<'_>, user: InstRef<'_>, open: &mut Region) -> Checked {
        let region = Some(token.id());
        let is_open = self.nesting.has(region) && self.nesting.holds(region, *open);
        ensure!(is_open, "the token's region is not nested with the others");
        *open = region;
        let block = user.block();
        let standing = self.cycles.standing(self.flow, block, token.block());
        if standing != Standing::Outside {
            ensure!(control(user) == Some(LOOP), "in a cycle, only {LOOP} can use a token from outside it");
            ensure!(standing == Standing::Header, "{LOOP} must dominate all of its cycle");
            ensure!(self.hearts.insert(block), "a cycle can have only one use of a token from outside it");
        }
        Ok(())
    }
}

/// Where a block is in the cycles that do not go through one of its dominators.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Outside,
    /// It dominates all of those that it is in.
    Header,
    Inside,
}

enum Cycles {
    /// Each cycle has one way in.
    Natural(Loops),
    /// Some cycle has several, so it takes a search to find them.
    Irreducible {
        /// Each reachable block's place in reverse post-order.
        ranks: HashMap<Block, usize>,
        /// By rank: the highest rank, not above it, that an edge from it or from a later block goes back to.
        innermost_header: Vec<Option<usize>>,
    },
}

impl Cycles {
    fn new(Flow { cfg, dominators, .. }: &Flow) -> Self {
        let order = cfg.reverse_post_order();
        let ranks: HashMap<Block, usize> = order.iter().copied().zip(0..).collect();
        let (mut open, mut innermost_header, mut are_natural) = (Vec::new(), Vec::new(), true);
        for (rank, &block) in order.iter().enumerate() {
            let sources = || cfg.predecessors(block).iter().filter_map(|source| ranks.get(source).copied());
            are_natural &= sources().all(|source| source < rank || dominators.dominates(block, order[source]));
            open.extend(sources().max().map(|last| (rank, last)));
            while open.pop_if(|&mut (_, last)| last < rank).is_some() {}
            innermost_header.push(open.last().map(|&(header, _)| header));
        }
        if are_natural {
            Self::Natural(Loops::new(cfg, dominators))
        } else {
            Self::Irreducible { ranks, innermost_header }
        }
    }

    /// `home` dominates `block`, which is reachable.
    fn standing(&self, flow: &Flow, block: Block, home: Block) -> Standing {
        match self {
            Self::Natural(loops) => match loops.innermost(block).filter(|inner| !inner.contains(home)) {
                None => Standing::Outside,
                Some(inner) if inner.header() == block && inner.parent().is_none_or(|outer| outer.contains(home)) => {
                    Standing::Header
                }
                Some(_) => Standing::Inside,
            },
            Self::Irreducible { ranks, innermost_header } => {
                let may_be_inside = block != home && innermost_header[ranks[&block]] > ranks.get(&home).copied();
                if may_be_inside { search(flow, block, home) } else { Standing::Outside }
            }
        }
    }
}

/// Tries each way from `block` back to itself that avoids `home`.
fn search(flow: &Flow, block: Block, home: Block) -> Standing {
    let mut standing = Standing::Outside;
    let (mut pending, mut seen) = (vec![block], HashSet::from_iter([block, home]));
    while let Some(source) = pending.pop() {
        let successors = flow.cfg.successors(source);
        if successors.contains(&block) {
            if !flow.dominators.dominates(block, source) {
                return Standing::Inside;
            }
            standing = Standing::Header;
        }
        pending.extend(successors.iter().filter(|&&next| seen.insert(next)));
    }
    standing
}
