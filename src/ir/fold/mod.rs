//! Constant folding, with the results of LLVM's default folder. It knows nothing of the target but the alignment
//! of globals.
//!
//! The rules take well-typed constants. They answer `None` where no constant stands for the result, and also where
//! making it would pass a bound in [`limits`].

mod binary;
mod cast;
mod compare;
mod float;
mod int;
mod members;

use smallvec::SmallVec;

use super::{ConstExpr, Constant, Error, Flags, Op, Tables, Type, TypeKind, Typed, Value, ensure, limits};

type Values = SmallVec<[Value; 16]>;

impl Op {
    /// Whether constant operands can make it a constant.
    #[inline(always)]
    pub(crate) const fn can_fold(self) -> bool {
        use Op::*;
        matches!(self, FNeg | Binary(_) | Cast(..) | ICmp(_) | FCmp(_) | Gep(_) | Select)
            || matches!(self, ExtractElement | InsertElement | ShuffleVector | ExtractValue | InsertValue)
    }
}

impl Tables {
    /// The constant that an operation gives, which may be a constant expression. `None` if it takes an instruction,
    /// as it does when an operand is not a constant. An error if constant operands are not well typed.
    ///
    /// ```
    /// # use irena::ir::{BinaryOp, Flags, Module, Op, Type};
    /// let mut module = Module::new("demo");
    /// let operands = [6, 7].map(|number| module.const_int(Type::I32, number));
    /// let product = module.try_fold(Op::Binary(BinaryOp::Mul), Flags::empty(), &operands)?;
    /// assert_eq!(product, Some(module.const_int(Type::I32, 42)));
    /// # Ok::<(), irena::ir::Error>(())
    /// ```
    #[doc(alias = "ConstantFolder")]
    #[track_caller]
    pub fn try_fold(&mut self, op: Op, flags: Flags, operands: &[Value]) -> Result<Option<Value>, Error> {
        self.try_fold_expr(ConstExpr { op, flags, operands, in_range: None })
    }

    #[track_caller]
    fn try_fold_expr(&mut self, expr: ConstExpr<'_>) -> Result<Option<Value>, Error> {
        let ConstExpr { op, flags, operands, in_range } = expr;
        if !op.can_fold() || !operands.iter().all(|operand| operand.is_constant()) {
            return Ok(None);
        }
        ensure!(in_range.is_none() || matches!(op, Op::Gep(_)), "{}: it cannot have an inrange", op.keyword());
        let types: SmallVec<[Type; 16]> = operands.iter().map(|&operand| self.type_of(operand)).collect();
        let typed = Typed { values: operands, types: &types };
        let ty = self.result_type_of_any(op, flags, typed, Type::VOID)?.make(self)?;
        Ok(match (op, operands) {
            (Op::FNeg, &[value]) => self.fold_fneg(value),
            (Op::Binary(op), &[left, right]) => self.fold_binary(op, flags, left, right),
            (Op::Cast(op, to), &[value]) => self.fold_cast(op, value, to),
            (Op::ICmp(_) | Op::FCmp(_), &[left, right]) => self.fold_compare(op, left, right, ty),
            (Op::Gep(source), _) if self.is_scalable(source) => None,
            (Op::Gep(_), _) => self.fold_gep(expr, ty),
            (Op::Select, &[condition, yes, no]) => self.fold_select(condition, yes, no),
            (Op::ExtractElement, &[vector, index]) => self.fold_extract_element(vector, index),
            (Op::InsertElement, &[vector, element, index]) => self.fold_insert_element(vector, element, index),
            (Op::ShuffleVector, &[first, second, mask]) => self.fold_shuffle(first, second, mask, ty),
            (Op::ExtractValue, [aggregate, indices @ ..]) => {
                indices.iter().try_fold(*aggregate, |outer, &index| self.const_member(outer, self.as_u64(index)?))
            }
            (Op::InsertValue, [aggregate, member, indices @ ..]) => {
                self.fold_insert_value(*aggregate, *member, indices)
            }
            _ => None,
        })
    }

    pub(crate) fn check_constant_stride(&self, source: Type) -> Result<(), Error> {
        ensure!(!self.is_scalable(source), "a constant getelementptr cannot step over {}", self.show_type(source));
        Ok(())
    }

    /// A constant expression, folded as far as LLVM folds it. An error unless it is well typed and
    /// [`Op::is_constant_expression`] admits the operation.
    #[doc(alias = "ConstantExpr")]
    #[track_caller]
    pub fn try_const_expr(&mut self, expr: ConstExpr<'_>) -> Result<Value, Error> {
        if let Op::Gep(source) = expr.op {
            self.check_constant_stride(source)?;
        }
        if expr.op.is_constant_expression()
            && let Some(folded) = self.try_fold_expr(expr)?
        {
            return Ok(folded);
        }
        self.try_const_expr_unfolded(expr)
    }

    /// Whether the type's size depends on `vscale`.
    pub(crate) fn is_scalable(&self, ty: Type) -> bool {
        ty.index().is_some() && self.is_sized(ty) && self.store_size(ty).scalable
    }

    /// The operation as a constant expression, if there is such a one.
    fn unfolded(&mut self, op: Op, flags: Flags, operands: &[Value]) -> Option<Value> {
        let expr = op.is_constant_expression().then_some(ConstExpr { op, flags, operands, in_range: None })?;
        self.try_const_expr_unfolded(expr).ok()
    }

    fn as_expr(&self, value: Value) -> Option<ConstExpr<'_>> {
        if let Constant::Expr(expr) = self.constant(value)? { Some(expr) } else { None }
    }

    fn is_poison(&self, value: Value) -> bool {
        self.constant(value) == Some(Constant::Poison)
    }

    /// `poison` counts, as in LLVM.
    fn is_undef(&self, value: Value) -> bool {
        matches!(self.constant(value), Some(Constant::Undef | Constant::Poison))
    }

    fn is_plain_int(&self, value: Value) -> bool {
        matches!(self.constant(value), Some(Constant::Int(_) | Constant::WideInt(_)))
    }

    /// A fixed vector is folded lane by lane even when it is `undef`.
    fn is_whole_undef(&self, value: Value) -> bool {
        self.is_undef(value) && self.lanes(self.type_of(value)).is_none_or(|lanes| lanes.scalable)
    }

    fn is_all_ones(&mut self, value: Value) -> bool {
        let scalar = self.splat_value(value).unwrap_or(value);
        match (self.constant(scalar), self.type_of(scalar).scalar_bits()) {
            (Some(Constant::Float(bits)), Some(width)) => bits.count_ones() == width,
            (constant, _) => constant == Some(Constant::Int(-1)),
        }
    }

    /// What a constant vector has in every lane, if they are all the same.
    #[doc(alias = "getSplatValue")]
    #[track_caller]
    pub fn splat_value(&mut self, vector: Value) -> Option<Value> {
        let TypeKind::Vector(element, _) = self.type_kind(self.type_of_constant(vector).ok()?) else { return None };
        let uniform = match self.constant(vector)? {
            Constant::Null | Constant::Poison => true,
            Constant::Aggregate(members) => members.iter().all(|&member| member == members[0]),
            Constant::Data(bytes) => {
                let width = element.scalar_bits()? as usize / 8;
                bytes[width..] == bytes[..bytes.len() - width]
            }
            Constant::Expr(ConstExpr { op: Op::ShuffleVector, operands: &[first, second, mask], .. }) => {
                let ConstExpr { op: Op::InsertElement, operands: &[rest, scalar, index], .. } = self.as_expr(first)?
                else {
                    return None;
                };
                let spreads = self.is_undef(second) && self.is_undef(rest) && self.is_zero(mask) && self.is_zero(index);
                return spreads.then_some(scalar);
            }
            _ => false,
        };
        if uniform { self.const_member(vector, 0) } else { None }
    }

    /// How many members a constant of this type has, if they are few enough to be written out.
    fn foldable_count(&self, ty: Type) -> Option<u64> {
        self.member_count(ty).filter(|&count| count <= limits::FOLDED_MEMBERS)
    }

    /// The array, struct or fixed vector whose members `member` gives.
    fn tabulate(&mut self, ty: Type, mut member: impl FnMut(&mut Self, u64) -> Option<Value>) -> Option<Value> {
        let members = (0..self.foldable_count(ty)?).map(|index| member(self, index)).collect::<Option<Values>>()?;
        self.try_constant(ty, Constant::Aggregate(&members)).ok()
    }

    fn splat(&mut self, ty: Type, scalar: Value) -> Option<Value> {
        let fits = self.member_count(ty).is_none() || self.foldable_count(ty).is_some();
        if fits || self.is_zero(scalar) || self.is_undef(scalar) { self.try_const_splat(ty, scalar).ok() } else { None }
    }

    /// Applies a rule for scalars to vectors: once if they are all splats, and otherwise to each lane.
    fn lanewise<const N: usize>(
        &mut self,
        ty: Type,
        vectors: [Value; N],
        rule: impl Fn(&mut Self, [Value; N]) -> Option<Value>,
    ) -> Option<Value> {
        let all =
            |scalars: [Option<Value>; N]| scalars.iter().all(Option::is_some).then(|| scalars.map(Option::unwrap));
        if let Some(scalars) = all(vectors.map(|vector| self.splat_value(vector))) {
            let result = rule(self, scalars)?;
            return self.splat(ty, result);
        }
        self.tabulate(ty, |tables, index| {
            let scalars = all(vectors.map(|vector| tables.lane(vector, index)))?;
            rule(tables, scalars)
        })
    }
}
