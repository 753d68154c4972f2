//! Constants that have operands. An operand may come later in the block, so they are made at its end.
//!
//! What LLVM 22 no longer has as a constant stays here, and becomes instructions wherever a function uses it.

use std::ops::Range;

use super::decode::is_bitcast_between_spaces;
use super::stream::Place;
use super::undefined;
use super::values::Values;
use crate::ir::storage::Ref;
use crate::ir::{CastOp, ConstExpr, Constant, Error, Flags, Op, Tables, Type, Value, ensure};

/// How a constant is made from its operands.
#[derive(Clone, Copy)]
pub enum Recipe {
    Aggregate,
    PtrAuth,
    Op { op: Op, flags: Flags, in_range: Option<[Value; 2]> },
}

#[derive(Clone)]
struct Expression {
    recipe: Recipe,
    operands: Range<usize>,
    /// Its own number as a value.
    id: usize,
    place: Place,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    /// Its operands are being made.
    Open,
    Closed,
}

#[derive(Clone, Default)]
pub struct Expressions {
    all: Vec<Expression>,
    /// Numbers of values. Those behind the last expression's are for the next one.
    operands: Vec<u32>,
    path: Vec<(usize, Range<usize>)>,
    made: Vec<Value>,
}

impl Expressions {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.all.truncate(len);
        self.operands.truncate(self.operands_end());
    }

    fn operands_end(&self) -> usize {
        self.all.last().map_or(0, |last| last.operands.end)
    }

    /// The recipe, and the numbers of the operands.
    pub fn get(&self, expression: usize) -> (Recipe, &[u32]) {
        let Expression { recipe, operands, .. } = &self.all[expression];
        (*recipe, &self.operands[operands.clone()])
    }

    /// Gives the next expression some operands.
    pub fn add_operands(&mut self, ids: &[u64]) -> Result<(), Error> {
        for &id in ids {
            self.operands.push(id.try_into().map_err(|_| undefined("value", id))?);
        }
        Ok(())
    }

    /// Adds the expression that is value `id`, and returns its number.
    pub fn add(&mut self, recipe: Recipe, id: usize, place: Place) -> Result<u32, Error> {
        ensure!(self.all.len() < Ref::PAYLOAD_LIMIT as usize, "more than {} constants", Ref::PAYLOAD_LIMIT);
        let operands = self.operands_end()..self.operands.len();
        self.all.push(Expression { recipe, operands, id, place, state: State::Waiting });
        Ok(self.all.len() as u32 - 1)
    }

    /// Makes constants of the expressions from `first` on, where they can be. `blamed` follows the work, for errors.
    pub fn make_constants(
        &mut self,
        first: usize,
        tables: &mut Tables,
        values: &mut Values,
        blamed: &mut Place,
    ) -> Result<(), Error> {
        self.path.clear();
        for root in first..self.all.len() {
            self.open(root)?;
            while let Some((expression, unseen)) = self.path.last_mut() {
                let expression = *expression;
                *blamed = self.all[expression].place;
                if let Some(next) = unseen.next() {
                    let operand = values.operand(self.operands[next].into())?;
                    operand.expression().map_or(Ok(()), |inner| self.open(inner))?;
                } else {
                    self.path.pop();
                    self.close(expression, tables, values)?;
                }
            }
        }
        Ok(())
    }

    fn open(&mut self, number: usize) -> Result<(), Error> {
        let expression = &mut self.all[number];
        ensure!(expression.state != State::Open, "a constant contains itself");
        if expression.state == State::Waiting {
            expression.state = State::Open;
            self.path.push((number, expression.operands.clone()));
        }
        Ok(())
    }

    fn close(&mut self, number: usize, tables: &mut Tables, values: &mut Values) -> Result<(), Error> {
        let Expression { recipe, operands, id, state, .. } = &mut self.all[number];
        *state = State::Closed;
        self.made.clear();
        for &operand in &self.operands[operands.clone()] {
            if values[operand as usize].expression().is_some() {
                return Ok(());
            }
            self.made.push(values.constant(operand.into())?);
        }
        if let Some(constant) = make(tables, *recipe, values[*id].ty, &self.made)? {
            values[*id].value = tables.within_parts_limit(constant)?;
        }
        Ok(())
    }
}

/// `None` if it takes an instruction.
fn make(tables: &mut Tables, recipe: Recipe, ty: Type, operands: &[Value]) -> Result<Option<Value>, Error> {
    tables.check_room(0, size_of_val(operands))?;
    Ok(Some(match recipe {
        Recipe::Aggregate => tables.try_constant(ty, Constant::Aggregate(operands))?,
        Recipe::PtrAuth => {
            let operands = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(Value::NULL));
            tables.try_constant(ty, Constant::PtrAuth(&operands))?
        }
        Recipe::Op { op: Op::Gep(source), .. } if tables.is_scalable(source) => return Ok(None),
        Recipe::Op { op, .. } if matches!(*operands, [only] if is_bitcast_between_spaces(op, tables.type_of(only))) => {
            let bits = tables.try_const_expr(ConstExpr::new(Op::Cast(CastOp::PtrToInt, Type::I64), operands))?;
            tables.try_const_expr(ConstExpr::new(Op::Cast(CastOp::IntToPtr, ty), &[bits]))?
        }
        Recipe::Op { op, .. } if !op.is_constant_expression() => return Ok(None),
        Recipe::Op { op, flags, in_range } => {
            let constant = tables.try_const_expr(ConstExpr { op, flags, operands, in_range })?;
            expect_type(tables, tables.type_of(constant), ty)?;
            constant
        }
    }))
}

/// Checks a value against the type that another record gave it.
#[inline]
pub fn expect_type(tables: &Tables, found: Type, expected: Type) -> Result<(), Error> {
    let show = |ty| tables.show_type(ty);
    ensure!(found == expected, "a value has type {}, but was announced as {}", show(found), show(expected));
    Ok(())
}
