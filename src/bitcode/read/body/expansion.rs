//! Instructions for the constant expressions that LLVM 22 no longer has, placed and named as LLVM does it.

use smallvec::SmallVec;

use super::BodyReader;
use crate::bitcode::codes::decode_signed;
use crate::bitcode::read::expressions::{Recipe, expect_type};
use crate::bitcode::read::values::Operand;
use crate::ir::storage::HashMap;
use crate::ir::{Block, Constant, Error, Flags, Op, Position, Type, Value, ensure, invalid};

#[derive(Clone, Default)]
pub struct Expansion {
    /// The edges that got a block, to compute what a `phi` takes along them, in the order in which they got it.
    edges: Vec<Edge>,
    edge_blocks: HashMap<(Block, Block), Block>,
    /// The block for the next such edge. LLVM makes it early, which shows in the numbers of names.
    spare: Option<Block>,
    has_given_names: bool,
}

#[derive(Clone)]
struct Edge {
    to: Block,
    through: Block,
}

impl Expansion {
    #[inline]
    pub fn clear(&mut self) {
        if self.has_given_names {
            *self = Self::default();
        }
    }

    #[inline(always)]
    pub fn has_edge_blocks(&self) -> bool {
        !self.edges.is_empty()
    }

    pub fn has_given_names(&self) -> bool {
        self.has_given_names
    }
}

impl BodyReader<'_> {
    /// Computes the expression that is value `root` at the end of `block`, or of the current one.
    #[cold]
    #[inline(never)]
    pub(super) fn expanded(&mut self, root: usize, block: Option<Block>) -> Result<Operand, Error> {
        let block = block.map_or_else(|| self.current_block(), Ok)?;
        let (mut made, mut waiting) = (HashMap::<usize, Value>::default(), vec![root]);
        while let Some(&id) = waiting.last() {
            let Operand { value, ty, .. } = self.ids.values[id];
            let Some(expression) = self.ids.values[id].expression().filter(|_| !made.contains_key(&id)) else {
                made.entry(id).or_insert(value);
                waiting.pop();
                continue;
            };
            let (recipe, ids) = self.ids.expressions.get(expression);
            let operands: SmallVec<[Value; 8]> =
                ids.iter().map_while(|&id| made.get(&(id as usize)).copied()).collect();
            if operands.len() == ids.len() {
                self.ids.scratch.count_operands(operands.len())?;
                made.insert(id, self.compute(block, recipe, ty, &operands)?);
            } else {
                waiting.extend(ids.iter().rev().map(|&id| id as usize));
            }
        }
        Ok(Operand { value: made[&root], ..self.ids.values[root] })
    }

    fn compute(&mut self, block: Block, recipe: Recipe, ty: Type, operands: &[Value]) -> Result<Value, Error> {
        let value = match recipe {
            Recipe::Op { op, flags, .. } => self.add_named(block, op, flags, operands, "constexpr")?,
            Recipe::PtrAuth => return Err(invalid!("the operands of ptrauth must be constants")),
            Recipe::Aggregate => {
                let count = operands.len() as u64;
                ensure!(
                    self.body.member_count(ty) == Some(count),
                    "{count} members cannot have type {}",
                    self.body.show_type(ty)
                );
                let op = if ty.is_vector() { Op::InsertElement } else { Op::InsertValue };
                let mut whole = self.body.try_constant(ty, Constant::Poison)?;
                for (&member, index) in operands.iter().zip(0..) {
                    let operands = [whole, member, self.body.const_int(Type::I32, index)];
                    whole = self.add_named(block, op, Flags::empty(), &operands, "constexpr.ins")?;
                }
                whole
            }
        };
        expect_type(&self.body, self.body.type_of(value), ty).map(|()| value)
    }

    fn add_named(
        &mut self,
        block: Block,
        op: Op,
        flags: Flags,
        operands: &[Value],
        name: &str,
    ) -> Result<Value, Error> {
        self.expect_room()?;
        let inst = self.body.try_insert(Position::End(block), op, flags, operands)?;
        self.give_name(inst.into(), name);
        Ok(inst.into())
    }

    fn give_name(&mut self, value: Value, name: &str) {
        self.ids.scratch.expansion.has_given_names = true;
        self.body.set_name(value, name);
    }

    /// Lists the remaining edges of a `phi`, in a function where some `phi` takes an expression.
    #[cold]
    pub(super) fn list_edges_with_expressions(&mut self, edges: &[[u64; 2]], ty: Type) -> Result<(), Error> {
        let to = self.current_block()?;
        let listed = self.ids.scratch.list.values.as_chunks().0.iter();
        let mut seen: HashMap<Value, Value> = listed.map(|&[value, block]| (block, value)).collect();
        for &[distance, from] in edges {
            let (id, from) = (self.relative(decode_signed(distance) as u64), self.block(from)?);
            let through = self.ids.scratch.expansion.edge_blocks.get(&(from, to)).copied();
            let value = match (seen.get(&Value::from(from)), through) {
                // Several edges from one block become a single one through the new block.
                (Some(_), Some(_)) => continue,
                (Some(&value), None) => Operand::plain(value, self.body.type_of(value)),
                (None, _) => self.edge_value(id, ty, from, to, through)?,
            };
            seen.insert(from.into(), value.value);
            self.list(value);
            self.list(Operand::plain(from, Type::LABEL));
        }
        Ok(())
    }

    fn edge_value(
        &mut self,
        id: usize,
        ty: Type,
        from: Block,
        to: Block,
        through: Option<Block>,
    ) -> Result<Operand, Error> {
        let block = match through.or(self.ids.scratch.expansion.spare) {
            Some(block) => block,
            None => {
                self.expect_room()?;
                let block = self.body.add_block();
                self.give_name(block.into(), "phi.constexpr");
                *self.ids.scratch.expansion.spare.insert(block)
            }
        };
        if self.ids.values.get(id).is_none_or(|value| value.expression().is_none()) {
            return self.value(id, ty);
        }
        if through.is_none() {
            let expansion = &mut self.ids.scratch.expansion;
            expansion.spare = None;
            expansion.edges.push(Edge { to, through: block });
            expansion.edge_blocks.insert((from, to), block);
        }
        self.expanded(id, Some(block))
    }

    /// Leads each edge that got a block through it.
    #[inline]
    pub(super) fn link_edge_blocks(&mut self) -> Result<(), Error> {
        if !self.ids.scratch.expansion.has_edge_blocks() {
            return Ok(());
        }
        let Expansion { edges, edge_blocks, spare, .. } = std::mem::take(&mut self.ids.scratch.expansion);
        if let Some(spare) = spare {
            self.body.erase_block_unchecked(spare);
        }
        for place in 0..self.ids.scratch.insts.len() {
            let inst = self.body.view().inst(self.ids.scratch.insts[place]);
            let (id, here, is_phi) = (inst.id(), inst.block(), matches!(inst.op(), Op::Phi(_)));
            let detour = |other: Value| {
                edge_blocks.get(&if is_phi { (other.as_block()?, here) } else { (here, other.as_block()?) })
            };
            let changes: Vec<_> =
                inst.operands().enumerate().filter_map(|(index, other)| Some((index, *detour(other)?))).collect();
            for (index, through) in changes {
                self.body.set_operand_unchecked(id, index, through);
            }
        }
        for Edge { to, through } in edges {
            self.expect_room()?;
            self.body.insert(Position::End(through), Op::Br, Flags::empty(), &[to.into()]);
            self.body.move_block(through, Some(to));
        }
        Ok(())
    }
}
