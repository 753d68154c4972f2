//! Folding what picks among values: lanes, members, addresses of members, and `select`.

use super::Values;
use crate::ir::{ConstExpr, Constant, Flags, GlobalKind, Op, Tables, Type, Value, limits};

impl Tables {
    pub(super) fn lane(&mut self, vector: Value, index: u64) -> Option<Value> {
        let index = self.const_int(Type::I32, index as i64);
        self.fold_extract_element(vector, index)
    }

    /// The value of a plain integer as a lane's number. One beyond 64 bits is as far out of range as any.
    fn lane_number(&self, index: Value) -> Option<u64> {
        self.is_plain_int(index).then(|| self.as_u64(index).unwrap_or(u64::MAX))
    }

    pub(super) fn fold_extract_element(&mut self, vector: Value, index: Value) -> Option<Value> {
        self.simplify_extract_element(vector, index)
            .or_else(|| self.unfolded(Op::ExtractElement, Flags::empty(), &[vector, index]))
    }

    fn simplify_extract_element(&mut self, vector: Value, index: Value) -> Option<Value> {
        let ty = self.type_of(vector);
        let (element, lanes) = (self.scalar_type(ty), self.lanes(ty)?);
        if self.is_poison(vector) || self.is_undef(index) {
            return Some(self.const_poison(element));
        }
        if self.is_undef(vector) {
            return Some(self.const_undef(element));
        }
        let number = self.lane_number(index)?;
        let in_range = number < lanes.min.into();
        if !in_range && !lanes.scalable {
            return Some(self.const_poison(element));
        }
        match self.as_expr(vector) {
            Some(ConstExpr { op: op @ Op::Gep(_), flags, operands, in_range }) => {
                let mut operands = Values::from_slice(operands);
                for operand in &mut operands {
                    if self.type_of(*operand).is_vector() {
                        *operand = self.fold_extract_element(*operand, index)?;
                    }
                }
                self.fold_gep(ConstExpr { op, flags, operands: &operands, in_range }, element)
            }
            Some(ConstExpr { op: Op::InsertElement, operands: &[rest, inserted, at], .. }) => {
                if self.lane_number(at)? == number { Some(inserted) } else { self.fold_extract_element(rest, index) }
            }
            Some(_) => self.splat_value(vector).filter(|_| in_range),
            None => self.const_member(vector, number),
        }
    }

    pub(super) fn fold_insert_element(&mut self, vector: Value, element: Value, index: Value) -> Option<Value> {
        let ty = self.type_of(vector);
        if self.is_undef(index) {
            return Some(self.const_poison(ty));
        }
        if self.is_zero(vector) && self.is_zero(element) {
            return Some(vector);
        }
        let folded = match (self.lane_number(index), self.member_count(ty)) {
            (Some(number), Some(count)) if number >= count => Some(self.const_poison(ty)),
            (Some(number), _) => {
                self.tabulate(ty, |tables, lane| if lane == number { Some(element) } else { tables.lane(vector, lane) })
            }
            (None, _) => None,
        };
        folded.or_else(|| self.unfolded(Op::InsertElement, Flags::empty(), &[vector, element, index]))
    }

    /// `ty` is the type of the result.
    pub(super) fn fold_shuffle(&mut self, first: Value, second: Value, mask: Value, ty: Type) -> Option<Value> {
        let picks_nothing = match self.constant(mask)? {
            Constant::Aggregate(lanes) => lanes.iter().all(|&lane| self.is_undef(lane)),
            _ => self.is_undef(mask),
        };
        let source = self.lanes(self.type_of(first))?;
        let folded = if picks_nothing {
            Some(self.const_poison(ty))
        } else if self.is_zero(mask) {
            let scalar = self.lane(first, 0)?;
            let simpler = !source.scalable || self.is_zero(scalar) || self.is_undef(scalar);
            if simpler { self.splat(ty, scalar) } else { None }
        } else {
            self.tabulate(ty, |tables, lane| {
                let pick = tables.const_member(mask, lane)?;
                match tables.as_u64(pick) {
                    Some(pick) if pick < source.min.into() => tables.lane(first, pick),
                    Some(pick) => tables.lane(second, pick - u64::from(source.min)),
                    None => Some(tables.const_undef(tables.scalar_type(ty))),
                }
            })
        };
        folded.or_else(|| self.unfolded(Op::ShuffleVector, Flags::empty(), &[first, second, mask]))
    }

    pub(super) fn fold_insert_value(&mut self, aggregate: Value, member: Value, indices: &[Value]) -> Option<Value> {
        let Some((&index, deeper)) = indices.split_first() else { return Some(member) };
        let index = self.as_u64(index).filter(|_| deeper.len() < limits::NESTING.into())?;
        let old = self.const_member(aggregate, index)?;
        let new = self.fold_insert_value(old, member, deeper)?;
        self.tabulate(
            self.type_of(aggregate),
            |tables, at| {
                if at == index { Some(new) } else { tables.const_member(aggregate, at) }
            },
        )
    }

    /// `ty` is the type of the result.
    pub(super) fn fold_gep(&mut self, expr: ConstExpr<'_>, ty: Type) -> Option<Value> {
        let (Op::Gep(mut reached), [base, indices @ ..]) = (expr.op, expr.operands) else { return None };
        let stays = indices.iter().all(|&index| self.is_zero(index) || self.is_undef(index));
        if indices.is_empty() || self.is_undef(*base) || (stays && expr.in_range.is_none()) {
            return if self.type_of(*base) == ty { Some(*base) } else { self.splat(ty, *base) };
        }
        // In a vector of addresses, a field's number is a scalar and every other index is a vector.
        let mut operands = Values::from_slice(expr.operands);
        if let Some(lanes) = self.lanes(ty) {
            for (position, index) in operands[1..].iter_mut().enumerate() {
                let mut field = 0;
                if position > 0 && reached.is_struct() {
                    *index = self.splat_value(*index).unwrap_or(*index);
                    field = self.as_u64(*index)?;
                } else if self.type_of(*index).is_int() {
                    let vector = self.try_vector_type(self.type_of(*index), lanes).ok()?;
                    *index = self.splat(vector, *index)?;
                }
                if position > 0 {
                    reached = self.member_type(reached, field)?;
                }
            }
        }
        self.try_const_expr_unfolded(ConstExpr { operands: &operands, ..expr }).ok()
    }

    pub(super) fn fold_select(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let ty = self.type_of(yes);
        if self.is_zero(condition) || self.is_all_ones(condition) {
            return Some(if self.is_zero(condition) { no } else { yes });
        }
        if let Some(Constant::Aggregate(_)) = self.constant(condition)
            && let Some(mixed) = self.tabulate(ty, |tables, lane| {
                let (yes, no) = (tables.lane(yes, lane)?, tables.lane(no, lane)?);
                let condition = tables.const_member(condition, lane)?;
                if yes == no || tables.as_expr(condition).is_none() {
                    tables.fold_select(condition, yes, no)
                } else {
                    None
                }
            })
        {
            return Some(mixed);
        }
        if self.is_poison(condition) {
            Some(self.const_poison(ty))
        } else if self.is_undef(condition) {
            Some(if self.is_undef(yes) { yes } else { no })
        } else if yes == no || self.is_poison(yes) {
            Some(no)
        } else if self.is_poison(no) {
            Some(yes)
        } else if self.is_undef(yes) && self.is_never_poison(no) {
            Some(no)
        } else {
            (self.is_undef(no) && self.is_never_poison(yes)).then_some(yes)
        }
    }

    fn is_never_poison(&self, value: Value) -> bool {
        let ty = self.type_of(value);
        match self.constant(value) {
            Some(Constant::Int(_) | Constant::WideInt(_) | Constant::Float(_)) => true,
            Some(Constant::Null | Constant::Data(_)) => ty.is_pointer() || ty.is_vector(),
            Some(Constant::Global(global)) => {
                matches!(self.global(global).kind, GlobalKind::Function(_) | GlobalKind::Variable(_))
            }
            Some(Constant::Aggregate(lanes)) => {
                ty.is_vector() && lanes.iter().all(|&lane| !self.is_poison(lane) && self.as_expr(lane).is_none())
            }
            _ => false,
        }
    }
}
