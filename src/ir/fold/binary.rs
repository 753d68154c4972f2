//! Folding operations on two numbers.

use crate::ir::BinaryOp::{self, *};
use crate::ir::{Align, CastOp, Constant, Flags, FunctionPointerAlign, Global, GlobalKind, Linkage, Op, Tables, Value};

fn commutes(op: BinaryOp) -> bool {
    matches!(op, Add | Mul | And | Or | Xor | FAdd | FMul)
}

fn divides(op: BinaryOp) -> bool {
    matches!(op, UDiv | SDiv | URem | SRem)
}

impl Tables {
    /// The flags survive only on an expression with these very operands.
    pub(super) fn fold_binary(&mut self, op: BinaryOp, flags: Flags, left: Value, right: Value) -> Option<Value> {
        self.simplify_binary(op, left, right).or_else(|| self.unfolded(Op::Binary(op), flags, &[left, right]))
    }

    pub(super) fn binary_constant(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        self.fold_binary(op, Flags::empty(), left, right)
    }

    fn simplify_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let ty = self.type_of(left);
        if commutes(op) && self.is_identity(op, left) {
            return Some(right);
        }
        if self.is_identity(op, right) {
            return Some(left);
        }
        if self.is_poison(left) || self.is_poison(right) {
            return Some(self.const_poison(ty));
        }
        if self.is_whole_undef(left) || self.is_whole_undef(right) {
            return Some(self.with_undef(op, left, right));
        }
        if divides(op) && self.is_zero(right) {
            return Some(self.const_poison(ty));
        }
        if self.is_plain_int(right) {
            match (op, self.as_u64(right)) {
                (Or, _) if self.is_all_ones(right) => return Some(right),
                (And | Mul, Some(0)) | (URem | SRem, Some(1)) => return Some(self.const_zero(ty)),
                (And, Some(mask)) if self.low_bits_are_clear(left, mask) => return Some(self.const_zero(ty)),
                _ => {}
            }
        }
        if let Some(result) = self.int_arithmetic(op, left, right).or_else(|| self.float_arithmetic(op, left, right)) {
            return Some(result);
        }
        if self.is_plain_int(left) {
            if commutes(op) {
                return self.binary_constant(op, right, left);
            }
            if op != Sub && self.is_zero(left) {
                return Some(left);
            }
        }
        if let Some(lanes) = self.lanes(ty)
            && (!lanes.scalable || (self.splat_value(left).is_some() && self.splat_value(right).is_some()))
        {
            return self.lanewise(ty, [left, right], |tables, [left, right]| tables.binary_constant(op, left, right));
        }
        self.with_expression(op, left, right)
    }

    fn with_expression(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let halves = |tables: &Self, value| match tables.as_expr(value) {
            Some(expr) if expr.op == Op::Binary(op) => Some((expr.operands[0], expr.operands[1])),
            _ => None,
        };
        if self.as_expr(left).is_none() && self.as_expr(right).is_some() && commutes(op) {
            return self.simplify_binary(op, right, left);
        }
        // (a + b) + c is a + (b + c), where b + c gets simpler.
        if let Some((first, second)) = halves(self, left).filter(|_| op != Sub)
            && let Some(rest) = self.binary_constant(op, second, right)
            && halves(self, rest).is_none()
        {
            return self.binary_constant(op, first, rest);
        }
        match (self.type_of(left).int_width(), op) {
            (Some(1), Add | Sub) => self.binary_constant(Xor, left, right),
            // Any right operand but one would make these undefined.
            (Some(1), Shl | LShr | AShr | UDiv | SDiv) => Some(left),
            (Some(1), URem | SRem) => Some(Value::FALSE),
            _ => None,
        }
    }

    /// Whether the operation gives its left operand when this is the right one.
    fn is_identity(&mut self, op: BinaryOp, value: Value) -> bool {
        let scalar = self.splat_value(value).unwrap_or(value);
        let is_float = |tables: &mut Self, number| {
            tables.float_parts(scalar).is_some() && tables.const_float(tables.type_of(scalar), number) == scalar
        };
        match op {
            Add | Sub | Or | Xor | Shl | LShr | AShr | FSub => self.is_zero(value),
            Mul | UDiv | SDiv => self.as_u64(scalar) == Some(1),
            And => self.is_all_ones(value),
            FAdd => is_float(self, -0.0),
            FMul | FDiv => is_float(self, 1.0),
            URem | SRem | FRem => false,
        }
    }

    /// At least one operand is `undef`, and neither is `poison`.
    fn with_undef(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let ty = self.type_of(left);
        let (undef, other) = if self.is_undef(left) { (left, right) } else { (right, left) };
        let scalar = self.splat_value(other).unwrap_or(other);
        let odd = matches!(self.constant(scalar), Some(Constant::Int(number)) if number & 1 != 0)
            || matches!(self.constant(scalar), Some(Constant::WideInt([low, ..])) if low & 1 != 0);
        match op {
            Xor if left == right => self.const_zero(ty),
            Add | Sub | Xor => undef,
            UDiv | SDiv | URem | SRem if undef == right || self.is_zero(right) => self.const_poison(ty),
            Shl | LShr | AShr if undef == right => self.const_poison(ty),
            _ if left == right => undef,
            Mul if odd => undef,
            Or => self.const_int(ty, -1),
            FSub if undef == right && self.is_identity(FAdd, left) => undef,
            _ if op.is_float() => self.const_float(ty, f64::from_bits(0x7ff8 << 48)),
            _ => self.const_zero(ty),
        }
    }

    /// Whether the value is the address of a global whose alignment clears the bits of `mask`.
    fn low_bits_are_clear(&self, value: Value, mask: u64) -> bool {
        let address = self.as_expr(value).filter(|e| matches!(e.op, Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr, _)));
        let global = address.and_then(|expr| expr.operands[0].as_global());
        global.is_some_and(|global| mask < self.assumed_align(global).bytes())
    }

    fn assumed_align(&self, global: Global) -> Align {
        let data = self.global(global);
        let ty = data.value_type;
        match (&data.kind, data.align) {
            (GlobalKind::Function(_), own) => match self.data_layout().function_pointer_align() {
                Some(FunctionPointerAlign::Independent(align)) => align,
                Some(FunctionPointerAlign::MultipleOfFunction(align)) => own.map_or(align, |own| own.max(align)),
                None => Align::new(4),
            },
            (GlobalKind::Variable(_), Some(own)) => own,
            (GlobalKind::Variable(variable), None) if self.is_sized(ty) => {
                let replaceable = data.linkage.is_weak_for_linker() || data.linkage == Linkage::AvailableExternally;
                if variable.initializer.is_none() || replaceable {
                    self.abi_align(ty)
                } else {
                    self.preferred_align(ty).max(Align::new(if self.size_in_bits(ty).min > 128 { 16 } else { 1 }))
                }
            }
            _ => Align::ONE,
        }
    }
}
