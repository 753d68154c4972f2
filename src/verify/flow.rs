//! Phis and dominance.

use super::Rule;
use super::body::FarUse;
use super::checker::{Checked, Checker};
use super::memo::Memo;
use crate::analysis::{Cfg, Dominators};
use crate::ir::storage::Ref;
use crate::ir::{Block, FunctionRef, Inst, InstRef, Op, Use, ensure, invalid};

/// The control flow of the current body, worked out when it is first asked for.
#[derive(Default)]
pub(super) struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    has_graph: bool,
    has_dominators: bool,
    /// By `Block::index`. All zero between blocks.
    edges: Vec<Edges>,
    /// For a block: the source of the one edge into it that does not come back from it.
    sole_entries: Memo<Block, Option<Block>>,
}

/// The edges from one block to the block whose phis are being checked.
#[derive(Clone, Copy, Default)]
struct Edges {
    count: u32,
    /// How many the current phi has named, and with which value.
    named: u32,
    value: Ref,
}

impl Flow {
    pub fn forget(&mut self) {
        (self.has_graph, self.has_dominators) = (false, false);
    }

    pub fn graph_of(&mut self, body: FunctionRef<'_>) -> &Cfg {
        if !std::mem::replace(&mut self.has_graph, true) {
            self.cfg.compute(body);
        }
        &self.cfg
    }

    pub fn dominators_of(&mut self, body: FunctionRef<'_>) {
        self.graph_of(body);
        if !std::mem::replace(&mut self.has_dominators, true) {
            self.dominators.compute(&self.cfg);
        }
    }

    /// Changes the count of each edge into a block.
    fn count_edges(&mut self, block: Block, change: impl Fn(u32) -> u32) {
        for source in self.cfg.predecessors(block) {
            let edges = &mut self.edges[source.index()];
            edges.count = change(edges.count);
        }
    }

    /// Whether the phi plainly has one entry for each of two edges from different blocks, as most do.
    #[inline(always)]
    fn matches_two_edges(&self, phi: InstRef<'_>, block: Block) -> bool {
        let (&[left, right], &[_, first, _, second]) = (self.cfg.predecessors(block), phi.operands().refs) else {
            return false;
        };
        let is_order = |a, b| (left.raw == a) & (right.raw == b);
        (first != second) & (is_order(first, second) | is_order(second, first))
    }

    fn check_edges(&mut self, phi: InstRef<'_>) -> Checked {
        let sources = self.cfg.predecessors(phi.block());
        let count = phi.operands().len() / 2;
        ensure!(count == sources.len(), "the phi has {count} entries, but {} edges lead to its block", sources.len());
        sources.iter().for_each(|source| self.edges[source.index()].named = 0);
        for (entry, (value, source)) in phi.operands().pairs().enumerate() {
            let edges = source.as_block().map(|source| &mut self.edges[source.index()]);
            let Some(edges) = edges.filter(|edges| edges.named < edges.count) else {
                return Err(invalid!("entry {entry} of the phi matches no edge into its block"));
            };
            ensure!(
                edges.named == 0 || edges.value == value.raw,
                "the phi has two values for the block of entry {entry}"
            );
            (edges.named, edges.value) = (edges.named + 1, value.raw);
        }
        Ok(())
    }

    /// For a use that no earlier instruction of its own block defines, or a use in a phi.
    #[inline(always)]
    fn dominates(&self, body: FunctionRef<'_>, definition: Inst, place: Block, user: Inst, in_phi: bool) -> bool {
        let home = body.inst(definition);
        if home.call_site().is_some() && matches!(home.op(), Op::Invoke(_)) {
            self.has_returned(home.block(), place, in_phi.then(|| body.inst(user).block()))
        } else if home.block() == place {
            in_phi || !self.cfg.is_reachable(place)
        } else {
            self.dominators.dominates(home.block(), place)
        }
    }

    /// Whether the `invoke` that ends `home` has returned at `place`, or on the edge from there to a block of phis.
    fn has_returned(&self, home: Block, place: Block, phis: Option<Block>) -> bool {
        let Some(&normal) = self.cfg.successors(home).first() else { return true };
        let sources = self.cfg.predecessors(normal);
        let sole_entry = || {
            let mut entries = sources.iter().filter(|&&source| !self.dominators.dominates(normal, source));
            entries.next().copied().filter(|_| entries.next().is_none())
        };
        !self.cfg.is_reachable(place)
            || (place == home && phis == Some(normal))
            || (self.dominators.dominates(normal, place)
                && self.sole_entries.answer(normal, sources.len(), sole_entry) == Some(home))
    }
}

impl Checker<'_> {
    pub(super) fn phis_and_dominance(&mut self, body: FunctionRef<'_>) {
        let scratch = &mut self.scratch;
        if scratch.far_uses.is_empty() && scratch.blocks_with_phis.is_empty() {
            return;
        }
        let flow = &mut scratch.flow;
        flow.dominators_of(body);
        if flow.edges.len() < body.block_bound() {
            flow.edges.resize(body.block_bound(), Edges::default());
        }
        let (mut bad_phis, mut bad_uses) = (Vec::new(), Vec::new());
        for &block in &scratch.blocks_with_phis {
            let mut is_counted = false;
            for phi in body.phis(block) {
                if !flow.matches_two_edges(phi, block) {
                    if !std::mem::replace(&mut is_counted, true) {
                        flow.count_edges(block, |count| count + 1);
                    }
                    bad_phis.extend(flow.check_edges(phi).err().map(|cause| (phi.id(), cause)));
                }
                for (entry, (value, source)) in phi.operands().pairs().enumerate() {
                    let operand = Use { user: phi.id(), index: entry * 2 };
                    if let (Some(definition), Some(source)) = (value.as_inst(), source.as_block())
                        && !flow.dominates(body, definition, source, phi.id(), true)
                    {
                        bad_uses.push((definition, operand));
                    }
                }
            }
            if is_counted {
                flow.count_edges(block, |_| 0);
            }
        }
        for &FarUse { definition, user, index } in &scratch.far_uses {
            let [definition, user] = [definition, user].map(|raw| Inst { raw, tag: body.tags().body });
            let operand = Use { user, index: index as usize };
            if !flow.dominates(body, definition, body.inst(user).block(), user, false) {
                bad_uses.push((definition, operand));
            }
        }

        for (phi, cause) in bad_phis {
            self.inst = Some(phi);
            self.fault(Rule::Phi, None, cause);
        }
        for (definition, Use { user, index }) in bad_uses {
            self.inst = Some(user);
            if definition == user && !matches!(body.inst(user).op(), Op::Phi(_)) {
                self.fault(Rule::Dominance, None, "only a phi can use its own result");
            } else {
                self.fault(Rule::Dominance, None, format_args!("operand {index} is not defined on every path to here"));
            }
        }
    }
}
