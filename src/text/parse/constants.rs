//! Constants and constant expressions.

use smallvec::SmallVec;

use super::error::Locate;
use super::literals::Integer;
use super::{Parsed, Parser};
use crate::ir::{
    AddressSpace, BinaryOp, CastOp, ConstExpr, Constant, Flags, Global, Op, StructType, Type, TypeKind, Value,
};

type Values = SmallVec<[Value; 8]>;

/// Instructions that older versions of LLVM also had as constant expressions.
const RETIRED_EXPRESSIONS: [&str; 6] = ["icmp", "fcmp", "select", "fneg", "extractvalue", "insertvalue"];

/// What comes before the operands of a constant expression.
struct ExpressionHead {
    op: Op,
    flags: Flags,
    bounds: Option<Box<[Integer; 2]>>,
}

impl Parser<'_> {
    pub(super) fn typed_constant(&mut self) -> Parsed<Value> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    /// Reads a constant of this type.
    #[inline(always)]
    pub(super) fn constant(&mut self, ty: Type) -> Parsed<Value> {
        if ty.is_int()
            && let Some(number) = self.scan.eat_small_signed()
        {
            return Ok(self.module.const_int(ty, number));
        }
        self.other_constant(ty)
    }

    #[inline(never)]
    fn other_constant(&mut self, ty: Type) -> Parsed<Value> {
        let at = self.scan.at();
        let value = match self.scan.peek() {
            b'n' if ty == Type::PTR && self.scan.eat_word("null") => return Ok(Value::NULL),
            b'@' => return self.global_operand(ty).map(Value::from),
            b'[' | b'<' | b'{' => return self.nested(|parser| parser.aggregate(ty)),
            b'%' => return Err(fault!(at, "a constant is needed here, not a value of a function")),
            b'0'..=b'9' | b'-' | b'+' => return self.number(ty),
            _ if self.scan.sees_integer() => return self.number(ty),
            _ => self.keyword_constant(ty)?,
        };
        let found = self.module.type_of(value);
        let show = |ty| self.module.show_type(ty);
        require!(found == ty, at, "this constant has type {}, expected {}", show(found), show(ty));
        Ok(value)
    }

    fn number(&mut self, ty: Type) -> Parsed<Value> {
        let at = self.scan.at();
        let Some(literal) = self.scan.eat_float()? else {
            return self.scan.integer()?.constant(&mut self.module, ty).at(at);
        };
        let bits = match ty.float_kind() {
            Some(kind) => {
                literal.bits_as(kind).map_err(|cause| fault!(at, "this is not a constant of type {kind}: {cause}"))?
            }
            None => 0,
        };
        self.module.try_constant(ty, Constant::Float(bits)).at(at)
    }

    fn keyword_constant(&mut self, ty: Type) -> Parsed<Value> {
        let (at, word) = (self.scan.at(), self.scan.peek_word());
        let (constant, suits) = match word {
            b"true" | b"false" => (Constant::Int((word == b"true").into()), ty == Type::I1),
            b"null" => (Constant::Null, ty.is_pointer()),
            b"none" => (Constant::Null, ty == Type::TOKEN),
            b"zeroinitializer" => (Constant::Null, true),
            b"undef" => (Constant::Undef, true),
            b"poison" => (Constant::Poison, true),
            b"c" => return self.byte_string(),
            _ => return self.nested(|parser| parser.compound_constant(ty)),
        };
        require!(suits, at, "`{}` cannot have type {}", word.escape_ascii(), self.module.show_type(ty));
        self.check_value_type(ty, at)?;

        self.scan.advance(word.len());
        self.module.try_constant(ty, constant).at(at)
    }

    fn byte_string(&mut self) -> Parsed<Value> {
        let at = self.scan.at();
        self.scan.advance(1);
        let bytes = self.scan.string()?;
        let ty = self.module.try_array_type(Type::I8, bytes.len() as u64).at(at)?;
        self.module.try_constant(ty, Constant::Data(&bytes)).at(at)
    }

    fn aggregate(&mut self, ty: Type) -> Parsed<Value> {
        let at = self.scan.at();
        self.check_value_type(ty, at)?;
        let packed = self.sees_struct_body() && self.scan.eat(b'<');
        let (close, suits) = match self.scan.peek() {
            b'[' => (b']', ty.is_array()),
            b'<' => (b'>', ty.is_vector()),
            _ => (
                b'}',
                matches!(self.module.type_kind(ty), TypeKind::Struct(StructType { packed: is, .. }) if is == packed),
            ),
        };
        self.scan.advance(1);
        let members = self.typed_constants(close)?;
        if packed {
            self.scan.expect(b'>')?;
        }
        require!(suits, at, "a constant in these brackets cannot have type {}", self.module.show_type(ty));
        // As in LLVM, `[]` is poison.
        let is_empty_array = ty.is_array() && members.is_empty() && self.module.member_count(ty) == Some(0);
        let constant = if is_empty_array { Constant::Poison } else { Constant::Aggregate(&members) };
        let value = self.module.try_constant(ty, constant).at(at)?;
        self.module.within_parts_limit(value).at(at)
    }

    fn typed_constants(&mut self, close: u8) -> Parsed<Values> {
        let mut values = Values::new();
        self.list(close, |parser| parser.typed_constant().map(|value| values.push(value)))?;
        Ok(values)
    }

    fn compound_constant(&mut self, ty: Type) -> Parsed<Value> {
        let at = self.scan.at();
        if self.scan.eat_word("splat") {
            let scalar = self.parenthesised(Self::typed_constant)?;
            require!(ty.is_vector(), at, "a splat cannot have type {}", self.module.show_type(ty));
            self.check_tables()?;
            self.module.try_const_splat(ty, scalar).at(at)
        } else if self.scan.eat_word("blockaddress") {
            self.parenthesised(|parser| parser.block_address(ty))
        } else if self.scan.eat_word("dso_local_equivalent") {
            let global = self.global_operand(ty)?;
            self.symbols.note_equivalent(global, at);
            self.wrapped_global(global, Constant::DsoLocalEquivalent, at)
        } else if self.scan.eat_word("no_cfi") {
            let global = self.global_operand(ty)?;
            self.wrapped_global(global, Constant::NoCfi, at)
        } else if self.scan.eat_word("ptrauth") {
            self.pointer_authentication(at)
        } else {
            self.constant_expression()
        }
    }

    fn wrapped_global(&mut self, global: Global, wrap: fn(Global) -> Constant<'static>, at: usize) -> Parsed<Value> {
        let ty = self.module.type_of(global);
        self.module.try_constant(ty, wrap(global)).at(at)
    }

    fn pointer_authentication(&mut self, at: usize) -> Parsed<Value> {
        self.scan.expect(b'(')?;
        let given = self.typed_constants(b')')?;
        require!((2..=5).contains(&given.len()), at, "ptrauth takes from two to five operands");
        let mut operands = [Value::NULL; 5];
        operands[2] = self.module.const_int(Type::I64, 0);
        operands[..given.len()].copy_from_slice(&given);
        let ty = self.module.type_of(operands[0]);
        let value = self.module.try_constant(ty, Constant::PtrAuth(&operands)).at(at)?;
        self.module.within_parts_limit(value).at(at)
    }

    /// Reads an operation on constants, which has its own type, and folds it as LLVM does.
    pub(super) fn constant_expression(&mut self) -> Parsed<Value> {
        let at = self.scan.at();
        let ExpressionHead { mut op, flags, bounds } = self.expression_head()?;
        let operands = match &mut op {
            Op::Cast(_, to) => self.cast_operand(to)?,
            _ => self.typed_constants(b')')?,
        };
        let in_range = bounds.map(|bounds| self.in_range(&bounds, &operands, at)).transpose()?;
        self.check_tables()?;
        let value = self.module.try_const_expr(ConstExpr { op, flags, operands: &operands, in_range }).at(at)?;
        self.module.within_parts_limit(value).at(at)
    }

    /// `T value to T)`
    fn cast_operand(&mut self, to: &mut Type) -> Parsed<Values> {
        let operand = self.typed_constant()?;
        self.scan.expect_word("to")?;
        *to = self.ty()?;
        self.scan.expect(b')').map(|()| Values::from_slice(&[operand]))
    }

    fn expression_head(&mut self) -> Parsed<ExpressionHead> {
        let (at, word) = (self.scan.at(), self.scan.peek_word());

        let op = match word {
            b"getelementptr" => Some(Op::Gep(Type::VOID)),
            b"extractelement" => Some(Op::ExtractElement),
            b"insertelement" => Some(Op::InsertElement),
            b"shufflevector" => Some(Op::ShuffleVector),
            _ => BinaryOp::from_keyword(word)
                .map(Op::Binary)
                .or(CastOp::from_keyword(word).map(|cast| Op::Cast(cast, Type::VOID))),
        };
        let retired = op.is_some_and(|op| !op.is_constant_expression())
            || RETIRED_EXPRESSIONS.iter().any(|retired| retired.as_bytes() == word);
        require!(!retired, at, "LLVM 22 has `{}` only as an instruction, not as a constant", word.escape_ascii());
        let mut op = op.ok_or_else(|| self.scan.expected("a value"))?;
        self.scan.advance(word.len());
        let flags = if let Op::Cast(..) = op { Flags::empty() } else { self.flags(op) };
        let bounds = matches!(op, Op::Gep(_)) && self.scan.eat_word("inrange");
        let bounds = bounds.then(|| self.parenthesised(Self::integer_pair)).transpose()?;
        self.scan.expect(b'(')?;
        if let Op::Gep(source) = &mut op {
            *source = self.ty()?;
            self.scan.expect(b',')?;
        }
        Ok(ExpressionHead { op, flags, bounds: bounds.map(Box::new) })
    }

    pub(super) fn integer_pair(&mut self) -> Parsed<[Integer; 2]> {
        let first = self.scan.integer()?;
        self.scan.expect(b',')?;
        Ok([first, self.scan.integer()?])
    }

    /// The bounds of `inrange`, as wide as the index of the pointer that `operands` begin with.
    fn in_range(&mut self, [start, end]: &[Integer; 2], operands: &[Value], at: usize) -> Parsed<[Value; 2]> {
        let base = operands.first().map(|&base| self.module.scalar_type(self.module.type_of(base)));
        let ty = self.module.index_type(base.and_then(Type::address_space).unwrap_or(AddressSpace::DEFAULT));
        let bounds = [start.constant(&mut self.module, ty).at(at)?, end.constant(&mut self.module, ty).at(at)?];
        let ascends = match bounds.map(|bound| self.module.as_i64(bound)) {
            [Some(start), Some(end)] => start < end,
            _ => start.value < end.value,
        };
        require!(ascends, at, "the end of `inrange` must be above its start");
        Ok(bounds)
    }
}
