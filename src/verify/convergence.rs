//! Convergence control tokens. The body is sound and well typed.

use super::Rule;
use super::calls::Call;
use super::checker::{Checked, Checker};
use super::cycles::{Cycles, Standing};
use super::flow::Flow;
use super::nesting::{Nesting, Region};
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
