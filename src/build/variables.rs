//! Variables that are set and read in any order of blocks, and the phis that takes.
//!
//! A read that its block does not answer gets a phi without edges. Once the graph is complete, those on the iterated
//! dominance frontier of the variable's assignments get their edges, and the others give way to the value that
//! dominates them. So no block needs sealing, and nothing recurses.

use super::{Builder, Operand};
use crate::analysis::{Cfg, Dominators, IteratedFrontier};
use crate::ir::storage::{HashMap, Tag, bad_handle};
use crate::ir::{
    Block, DebugRecord, Field, Flags, FunctionMut, Inst, Node, Op, OrPanic, Position, RecordKind, Type, Value,
};

/// A variable of one [`Builder`], which needs no stack slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    index: u32,
    tag: Tag,
}

pub(super) struct Variables {
    tag: Tag,
    /// Each one's type and `DILocalVariable`.
    declared: Vec<(Type, Option<Node>)>,
    mentions: Vec<Mention>,
    numbers: HashMap<(u32, Block), usize>,
}

/// What one block does with one variable.
struct Mention {
    variable: u32,
    block: Block,
    /// What stands for the value at the start of the block.
    phi: Option<Inst>,
    last_set: Option<Value>,
    /// Whether different assignments meet at the start of the block.
    is_join: bool,
    /// For a join, the mention that decides the value on each edge.
    incoming: Vec<(Block, Option<usize>)>,
}

impl Builder<'_> {
    /// A new variable. Until it is set, it reads as `undef`. [`finish`](Self::finish) places its phis.
    ///
    /// Within a block, reads and assignments count in the order of the calls.
    ///
    /// ```
    /// # use irena::{Module, Type, ir::IntPredicate};
    /// # let mut module = Module::new("demo");
    /// let abs = module.add_function("abs", &[Type::I32], Type::I32);
    /// let mut b = module.define(abs);
    /// let (x, result) = (b.arg(0), b.variable(Type::I32));
    /// b.set(result, x);
    /// let negative = b.icmp(IntPredicate::Slt, x, 0);
    /// b.if_then(negative, |b| {
    ///     let negated = b.neg(x);
    ///     b.set(result, negated);
    /// });
    /// let value = b.get(result);
    /// b.ret(value);
    /// b.finish();
    /// assert!(module.to_string().contains("phi i32 [ %0, %1 ], [ %4, %3 ]"));
    /// ```
    #[doc(alias = "SSAUpdater", alias = "declare_var")]
    #[track_caller]
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.try_result_type(Op::Phi(ty), Flags::empty(), &[]).or_panic();
        let variables = self.variables.get_or_insert_with(|| {
            Box::new(Variables {
                tag: Tag::fresh(),
                declared: Vec::new(),
                mentions: Vec::new(),
                numbers: HashMap::default(),
            })
        });
        variables.declared.push((ty, None));
        Variable { index: variables.declared.len() as u32 - 1, tag: variables.tag }
    }

    /// Lets a debugger see the variable as this `DILocalVariable`: each assignment and phi gets a `#dbg_value`.
    #[track_caller]
    pub fn describe_variable(&mut self, variable: Variable, local: Node) {
        self.check_optional_node(Some(local));
        self.owner(variable).declared[variable.index as usize].1 = Some(local);
    }

    /// Gives a variable a value. Panics unless that has the variable's type.
    #[doc(alias = "def_var")]
    #[track_caller]
    pub fn set(&mut self, variable: Variable, value: impl Operand) {
        let (ty, local) = self.owner(variable).declared[variable.index as usize];
        let value = self.operand(value, |_| ty);
        let (found, block) = (self.type_of(value), self.current_block());
        assert!(found == ty, "set: the value has type {}, expected {}", self.show_type(found), self.show_type(ty));
        self.owner(variable).mention(variable.index, block).last_set = Some(value);
        if let Some(local) = local {
            self.dbg_value(value, local);
        }
    }

    /// A variable's value here. The handle may go stale in [`finish`](Self::finish).
    #[doc(alias = "use_var")]
    #[track_caller]
    pub fn get(&mut self, variable: Variable) -> Value {
        let block = self.current_block();
        let variables = self.owner(variable);
        let ty = variables.declared[variable.index as usize].0;
        let mention = variables.mention(variable.index, block);
        if let Some(known) = mention.last_set.or(mention.phi.map(Value::from)) {
            return known;
        }
        let phi = add_empty_phi(self, block, ty);
        self.owner(variable).mention(variable.index, block).phi = Some(phi);
        if self.position() == Position::Start(block) {
            self.set_position(Position::After(phi));
        }
        phi.into()
    }

    #[track_caller]
    fn owner(&mut self, variable: Variable) -> &mut Variables {
        match self.variables.as_deref_mut() {
            Some(variables) if variables.tag == variable.tag => variables,
            _ => bad_handle("variable", false),
        }
    }
}

fn add_empty_phi(function: &mut FunctionMut<'_>, block: Block, ty: Type) -> Inst {
    function.insert_unchecked(Position::Start(block), Op::Phi(ty), Flags::empty(), ty, &[])
}

impl Variables {
    fn mention(&mut self, variable: u32, block: Block) -> &mut Mention {
        let number = *self.numbers.entry((variable, block)).or_insert_with(|| {
            self.mentions.push(Mention {
                variable,
                block,
                phi: None,
                last_set: None,
                is_join: false,
                incoming: Vec::new(),
            });
            self.mentions.len() - 1
        });
        &mut self.mentions[number]
    }

    #[inline(never)]
    pub(super) fn place_phis(mut self, function: &mut FunctionMut<'_>) {
        if self.mentions.iter().all(|mention| mention.phi.is_none()) {
            return;
        }
        let cfg = Cfg::new(function.view());
        let dominators = Dominators::new(&cfg);
        self.find_joins(&cfg, &dominators);
        let passed_down = self.connect(&cfg, &dominators, function.view().block_bound());

        let mentions = self.mentions.iter().enumerate();
        let mut unfilled =
            mentions.filter(|(_, it)| it.is_join && it.phi.is_some()).map(|(number, _)| number).collect();
        let mut replacements = HashMap::<Value, Value>::default();
        for &(phi, above) in &passed_down {
            let ty = function.type_of(phi);
            let value = self.value_at_end(function, above, ty, &mut unfilled);
            replacements.insert(phi.into(), replacements.get(&value).copied().unwrap_or(value));
        }
        while let Some(number) = unfilled.pop() {
            self.fill(function, number, &mut unfilled);
        }
        function.replace_results(passed_down.iter().map(|&(phi, _)| (phi, replacements[&Value::from(phi)])));
        passed_down.iter().for_each(|&(phi, _)| function.erase_unchecked(phi));
    }

    /// Marks the iterated dominance frontier of the assignments to each variable that is read across blocks.
    fn find_joins(&mut self, cfg: &Cfg, dominators: &Dominators) {
        let mut crosses = vec![false; self.declared.len()];
        self.mentions.iter().for_each(|mention| crosses[mention.variable as usize] |= mention.phi.is_some());
        let sets = self.mentions.iter().filter(|it| it.last_set.is_some() && crosses[it.variable as usize]);
        let mut sets: Vec<_> = sets.map(|mention| (mention.variable, mention.block)).collect();
        sets.sort_by_key(|&(variable, _)| variable);
        let mut frontier = IteratedFrontier::default();
        frontier.compute(cfg, dominators);
        for sets in sets.chunk_by(|left, right| left.0 == right.0) {
            for &join in frontier.of(cfg, dominators, sets.iter().map(|&(_, block)| block), |_| true) {
                self.mention(sets[0].0, join).is_join = true;
            }
        }
    }

    /// Walks down the dominator tree and notes what reaches each join. Returns the phis that are not at a join, each
    /// with the mention that decides its value, and behind the phis that this value may be.
    fn connect(&mut self, cfg: &Cfg, dominators: &Dominators, block_bound: usize) -> Vec<(Inst, Option<usize>)> {
        let mut in_block = vec![Vec::new(); block_bound];
        self.mentions.iter().enumerate().for_each(|(number, mention)| in_block[mention.block.index()].push(number));
        let mut nearest = vec![None; self.declared.len()];
        // For each entry of `nearest` that was overwritten: where in the preorder that ends, the variable, the entry.
        let mut shadowed: Vec<(usize, usize, Option<usize>)> = Vec::new();
        let mut passed_down = Vec::new();
        let unreachable = cfg.blocks().iter().filter(|&&block| !cfg.is_reachable(block));
        for (place, &block) in dominators.preorder().iter().chain(unreachable).enumerate() {
            while let Some((_, variable, outer)) = shadowed.pop_if(|entry| entry.0 <= place) {
                nearest[variable] = outer;
            }
            for &number in &in_block[block.index()] {
                let Mention { variable, phi, last_set, is_join, .. } = self.mentions[number];
                let variable = variable as usize;
                passed_down.extend(phi.filter(|_| !is_join).map(|phi| (phi, nearest[variable])));
                if is_join || last_set.is_some() {
                    shadowed.push((dominators.subtree(block).end, variable, nearest[variable].replace(number)));
                }
            }
            for &number in cfg.successors(block).iter().flat_map(|successor| &in_block[successor.index()]) {
                let mention = &mut self.mentions[number];
                if mention.is_join {
                    mention.incoming.push((block, nearest[mention.variable as usize]));
                }
            }
        }
        passed_down
    }

    /// A join that nothing has read so far gets its phi here, and goes on the list.
    fn value_at_end(
        &mut self,
        function: &mut FunctionMut<'_>,
        number: Option<usize>,
        ty: Type,
        unfilled: &mut Vec<usize>,
    ) -> Value {
        let Some(number) = number else { return function.const_undef(ty) };
        let Mention { block, phi, last_set, .. } = &mut self.mentions[number];
        last_set.unwrap_or_else(|| {
            Value::from(*phi.get_or_insert_with(|| {
                unfilled.push(number);
                add_empty_phi(function, *block, ty)
            }))
        })
    }

    fn fill(&mut self, function: &mut FunctionMut<'_>, number: usize, unfilled: &mut Vec<usize>) {
        let Mention { variable, block, phi: Some(phi), .. } = self.mentions[number] else { return };
        let (ty, local) = self.declared[variable as usize];
        let edges = std::mem::take(&mut self.mentions[number].incoming).into_iter();
        let operands: Vec<Value> =
            edges.flat_map(|(source, from)| [self.value_at_end(function, from, ty, unfilled), source.into()]).collect();
        function.try_add_operands(phi, &operands).or_panic();

        let scope = local.and_then(|local| function.node(local).get(Field::Scope).as_node());
        let Some(((local, scope), first)) =
            local.zip(scope).and_then(|it| Some((it, function.view().first_non_phi(block)?)))
        else {
            return;
        };
        let position = match (first.op(), first.previous()) {
            (Op::CatchSwitch { .. }, _) => return,
            (op, Some(last_phi)) if !op.is_pad() => Position::After(last_phi.id()),
            _ => Position::After(first.id()),
        };
        let (expression, location) =
            (function.di_expression(&[]).into(), function.di_location(0, 0, scope, None).into());
        let (value, variable) = (Value::from(phi).into(), local.into());
        function.add_record(
            position,
            DebugRecord { kind: RecordKind::Value, value, variable, expression, location, assignment: None },
        );
    }
}
