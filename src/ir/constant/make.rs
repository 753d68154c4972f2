//! Making constants: checking them, and choosing their one form.

use smallvec::SmallVec;

use super::{ConstExpr, Constant, Form, Head};
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{
    Error, FloatKind, Op, OrPanic, Tables, TargetProperties, Type, TypeKind, Typed, Value, ensure, invalid, limits,
};

/// So many bytes of data count as one part, since they print about as long as a member does.
const BYTES_PER_PART: usize = 16;

/// The width in bytes of an element that [`Constant::Data`] can hold.
#[inline]
fn data_width(element: Type) -> Option<usize> {
    element.scalar_bits().filter(|bits| matches!(bits, 8 | 16 | 32 | 64)).map(|bits| bits as usize / 8)
}

impl Tables {
    /// An integer, cut or sign-extended to the type's width; for a vector type, its splat. Panics on other types.
    #[doc(alias = "ConstantInt")]
    #[inline(always)]
    #[track_caller]
    pub fn const_int(&mut self, ty: Type, number: i64) -> Value {
        let Some(bits) = ty.int_width() else { return self.const_int_splat(ty, number) };
        let unused = 64_u32.saturating_sub(bits);
        let number = number << unused >> unused;
        Value::small_int(ty, number).unwrap_or_else(|| self.leaf(ty, Form::Int(number)))
    }

    #[inline(never)]
    #[track_caller]
    fn const_int_splat(&mut self, ty: Type, number: i64) -> Value {
        let element = self.scalar_type(ty);
        assert!(element.is_int(), "an integer constant cannot have type {}", self.show_type(ty));
        let scalar = self.const_int(element, number);
        self.const_splat(ty, scalar)
    }

    /// The value of this type with all bits zero. Panics if it has none.
    #[doc(alias = "getNullValue", alias = "zeroinitializer")]
    #[track_caller]
    pub fn const_zero(&mut self, ty: Type) -> Value {
        self.try_constant(ty, Constant::Null).or_panic()
    }

    /// `undef` of this type. Panics if no value can have the type.
    #[track_caller]
    pub fn const_undef(&mut self, ty: Type) -> Value {
        self.try_constant(ty, Constant::Undef).or_panic()
    }

    /// `poison` of this type. Panics if no value can have the type.
    #[track_caller]
    pub fn const_poison(&mut self, ty: Type) -> Value {
        self.try_constant(ty, Constant::Poison).or_panic()
    }

    /// An array, vector or struct of this type. Panics unless the members suit it.
    #[track_caller]
    pub fn const_aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        self.try_constant(ty, Constant::Aggregate(members)).or_panic()
    }

    /// A vector of this type with `scalar` in every lane; for the scalar's own type, the scalar. Panics unless the
    /// scalar suits the type, and beyond [`limits::SPLAT_LANES`].
    #[track_caller]
    pub fn const_splat(&mut self, ty: Type, scalar: Value) -> Value {
        self.try_const_splat(ty, scalar).or_panic()
    }

    /// As [`const_splat`](Self::const_splat), with an error if the types do not suit.
    #[track_caller]
    pub(crate) fn try_const_splat(&mut self, ty: Type, scalar: Value) -> Result<Value, Error> {
        self.expect_constant("a splat's element", scalar, self.scalar_type(ty))?;
        let Some(lanes) = self.lanes(ty) else { return Ok(scalar) };
        if let Some(form) = self.uniform_form(&[scalar]) {
            return Ok(self.leaf(ty, form));
        }
        if !lanes.scalable {
            ensure!(lanes.min <= limits::SPLAT_LANES, "a splat has at most {} lanes", limits::SPLAT_LANES);
            return self.aggregate(ty, &SmallVec::<[Value; 64]>::from_elem(scalar, lanes.min as usize));
        }
        let poison = self.leaf(ty, Form::Poison);
        let insert = [poison, scalar, self.const_int(Type::I64, 0)];
        let first = self.try_const_expr_unfolded(ConstExpr::new(Op::InsertElement, &insert))?;
        let mask_type = self.try_vector_type(Type::I32, lanes)?;
        let shuffle = [first, poison, self.leaf(mask_type, Form::Null)];
        self.try_const_expr_unfolded(ConstExpr::new(Op::ShuffleVector, &shuffle))
    }

    /// The member at `index` of a constant array, vector or struct, unless it is an expression.
    #[doc(alias = "getAggregateElement")]
    #[track_caller]
    pub fn const_member(&mut self, aggregate: Value, index: u64) -> Option<Value> {
        let ty = self.type_of_constant(aggregate).ok()?;
        let count = self.member_count(ty).or(self.lanes(ty).map(|lanes| lanes.min.into()))?;
        let member = self.member_type(ty, index).filter(|_| index < count)?;
        let constant = match self.constant(aggregate)? {
            Constant::Aggregate(members) => return Some(members[index as usize]),
            Constant::Null => Constant::Null,
            Constant::Undef => Constant::Undef,
            Constant::Poison => Constant::Poison,
            Constant::Data(bytes) => {
                let width = data_width(member)?;
                let mut word = [0; 8];
                word[..width].copy_from_slice(&bytes[index as usize * width..][..width]);
                let bits = u64::from_le_bytes(word);
                if member.is_int() { Constant::Int(bits as i64) } else { Constant::Float(bits.into()) }
            }
            _ => return None,
        };
        self.try_constant(member, constant).ok()
    }

    /// Makes any constant, if it can have type `ty`. Integers are cut to the type's width; nothing is folded.
    #[track_caller]
    pub fn try_constant(&mut self, ty: Type, constant: Constant<'_>) -> Result<Value, Error> {
        self.check_type(ty);
        let has_values = ty.is_first_class() && ty != Type::LABEL && ty != Type::METADATA;
        let value = match constant {
            Constant::Int(number) if ty.is_int() => self.const_int(ty, number),
            Constant::WideInt(bytes) if ty.is_int() => self.wide_int(ty, bytes),
            Constant::Float(bits) if ty.is_float() => {
                let unused = 128 - ty.float_kind().map_or(0, FloatKind::bits);
                let bits = bits << unused >> unused;
                self.leaf(ty, Form::Float([bits as u64, (bits >> 64) as u64]))
            }
            Constant::Null if has_values => return self.zero(ty),
            Constant::Undef if has_values => self.leaf(ty, Form::Undef),
            Constant::Poison if has_values => self.leaf(ty, Form::Poison),
            Constant::Data(bytes) => return self.data(ty, bytes),
            Constant::Aggregate(members) => return self.aggregate(ty, members),
            Constant::Expr(expr) => self.try_const_expr_unfolded(expr)?,
            Constant::Global(global) => global.into(),
            Constant::BlockAddress(function, block) => {
                self.like_first(Form::BlockAddress(block), &[function.into()])?
            }
            Constant::DsoLocalEquivalent(global) => self.like_first(Form::DsoLocalEquivalent, &[global.into()])?,
            Constant::NoCfi(global) => self.like_first(Form::NoCfi, &[global.into()])?,
            Constant::PtrAuth(operands) => self.ptr_auth(operands)?,
            Constant::InlineAsm(asm) => {
                self.check_type(asm.ty);
                ensure!(asm.ty.is_function(), "inline assembly needs a function type, not {}", self.show_type(asm.ty));
                let text = self.intern([asm.text, asm.constraints].concat());
                let constraints_at = asm.text.len() as u32;
                self.leaf(Type::PTR, Form::InlineAsm { ty: asm.ty, text, constraints_at, flags: asm.flags })
            }
            Constant::Int(_) | Constant::WideInt(_) => {
                return Err(invalid!("an integer constant cannot have type {}", self.show_type(ty)));
            }
            Constant::Float(_) => {
                return Err(invalid!("a floating-point constant cannot have type {}", self.show_type(ty)));
            }
            _ => return Err(invalid!("no constant can have type {}", self.show_type(ty))),
        };
        self.expect_constant("the constant", value, ty)?;
        Ok(value)
    }

    /// Makes a constant expression exactly as given, if it is well typed.
    #[track_caller]
    pub(crate) fn try_const_expr_unfolded(&mut self, expr: ConstExpr<'_>) -> Result<Value, Error> {
        let ConstExpr { op, flags, operands, in_range } = expr;
        ensure!(op.is_constant_expression(), "{} is not available as a constant expression", op.keyword());
        let mut items = SmallVec::<[Value; 8]>::from_slice(operands);
        items.extend(in_range.into_iter().flatten());
        let types =
            items.iter().map(|&item| self.type_of_constant(item)).collect::<Result<SmallVec<[Type; 8]>, _>>()?;
        let typed = Typed { values: operands, types: &types[..operands.len()] };
        let ty = self.result_type_of_any(op, flags, typed, Type::VOID)?.make(self)?;
        self.composite(ty, Form::Expr { op, flags, in_range: in_range.is_some() }, &items)
    }

    #[track_caller]
    fn expect_constant(&self, role: impl std::fmt::Display, value: Value, expected: Type) -> Result<(), Error> {
        let found = self.type_of_constant(value)?;
        ensure!(found == expected, "{role} has type {}, expected {}", self.show_type(found), self.show_type(expected));
        Ok(())
    }

    #[inline(never)]
    fn leaf(&mut self, ty: Type, form: Form) -> Value {
        self.intern_constant(Head { ty, form, depth: 0, parts: 0 }, &[])
    }

    fn composite(&mut self, ty: Type, form: Form, items: &[Value]) -> Result<Value, Error> {
        let (mut depth, mut parts) = (1, items.len() as u64);
        for &item in items.iter().filter(|item| item.raw.is(RefKind::Constant)) {
            let head = self.constant_entry(item).0;
            (depth, parts) = (depth.max(head.depth + 1), parts + self.parts(head));
        }
        ensure!(depth <= limits::NESTING, "constants nest more than {} deep", limits::NESTING);
        Ok(self.intern_constant(Head { ty, form, depth, parts: parts.try_into().unwrap_or(u32::MAX) }, items))
    }

    /// How long a constant is when it is written out with its type.
    #[inline]
    fn parts(&self, head: &Head) -> u64 {
        let own = match head.form {
            Form::Data(bytes) | Form::WideInt(bytes) => (self.bytes(bytes).len() / BYTES_PER_PART) as u64,
            Form::Expr { op: Op::Gep(source), .. } => self.type_parts(source).into(),
            _ => 0,
        };
        own + u64::from(head.parts) + u64::from(self.type_parts(head.ty))
    }

    /// The constant, unless it is beyond [`limits::CONSTANT_PARTS`].
    #[inline]
    pub(crate) fn within_parts_limit(&self, value: Value) -> Result<Value, Error> {
        let most = limits::CONSTANT_PARTS;
        let fits = !value.raw.is(RefKind::Constant) || self.parts(self.constant_entry(value).0) <= most.into();
        ensure!(fits, "a constant, written out, has more than {most} parts");
        Ok(value)
    }

    fn intern_constant(&mut self, head: Head, items: &[Value]) -> Value {
        Value { raw: Ref::new(RefKind::Constant, self.constants.intern(head, items)), tag: self.tag }
    }

    /// A constant that has the type of its first operand.
    #[track_caller]
    fn like_first(&mut self, form: Form, items: &[Value]) -> Result<Value, Error> {
        self.composite(self.type_of(items[0]), form, items)
    }

    fn zero(&mut self, ty: Type) -> Result<Value, Error> {
        Ok(match self.type_kind(ty) {
            TypeKind::Int(_) => self.const_int(ty, 0),
            TypeKind::Float(_) => self.leaf(ty, Form::Float([0; 2])),
            TypeKind::Target(target) if !target.properties().contains(TargetProperties::ZERO) => {
                return Err(invalid!("type {} has no zero value", self.show_type(ty)));
            }
            _ if ty == Type::PTR => Value::NULL,
            _ => self.leaf(ty, Form::Null),
        })
    }

    fn wide_int(&mut self, ty: Type, bytes: &[u8]) -> Value {
        let bits = ty.int_width().expect("the type is an integer") as usize;
        let mut bytes = SmallVec::<[u8; 32]>::from_slice(&bytes[..bytes.len().min(bits.div_ceil(8))]);
        if let (unused @ 1.., Some(top)) = ((bytes.len() * 8).saturating_sub(bits), bytes.last_mut()) {
            *top = ((*top << unused) as i8 >> unused) as u8;
        }
        let sign_of = |byte: u8| (byte as i8 >> 7) as u8;
        while matches!(bytes[..], [.., below, top] if top == sign_of(below)) {
            bytes.pop();
        }
        if bytes.len() > 8 {
            let bytes = self.intern(bytes);
            return self.leaf(ty, Form::WideInt(bytes));
        }
        let mut word = [bytes.last().map_or(0, |&top| sign_of(top)); 8];
        word[..bytes.len()].copy_from_slice(&bytes);
        self.const_int(ty, i64::from_le_bytes(word))
    }

    fn data(&mut self, ty: Type, bytes: &[u8]) -> Result<Value, Error> {
        let width = self.member_type(ty, 0).filter(|_| !ty.is_struct()).and_then(data_width);
        let size = width.zip(self.member_count(ty)).and_then(|(width, count)| count.checked_mul(width as u64));
        ensure!(
            size == Some(bytes.len() as u64),
            "{} bytes of data cannot have type {}",
            bytes.len(),
            self.show_type(ty)
        );
        let form = if bytes.iter().all(|&byte| byte == 0) { Form::Null } else { Form::Data(self.intern(bytes)) };
        Ok(self.leaf(ty, form))
    }

    #[track_caller]
    fn aggregate(&mut self, ty: Type, members: &[Value]) -> Result<Value, Error> {
        let count = members.len() as u64;
        ensure!(self.member_count(ty) == Some(count), "{count} members cannot have type {}", self.show_type(ty));
        let member_types = self.member_types(ty);
        for (index, (&member, &expected)) in members.iter().zip(member_types.iter().cycle()).enumerate() {
            self.expect_constant(format_args!("member {index}"), member, expected)?;
        }
        if let Some(form) = self.uniform_form(members) {
            return Ok(self.leaf(ty, form));
        }
        if let Some(width) = data_width(member_types[0]).filter(|_| !ty.is_struct())
            && let Some(bytes) = self.pack_numbers(members, width)
        {
            return self.data(ty, &bytes);
        }
        self.composite(ty, Form::Aggregate, members)
    }

    /// The form of an aggregate whose members are all zero, all `undef` or all `poison`.
    fn uniform_form(&self, members: &[Value]) -> Option<Form> {
        let all = |constant| members.iter().all(|&member| self.constant(member) == Some(constant));
        if members.iter().all(|&member| self.is_zero(member)) {
            Some(Form::Null)
        } else if all(Constant::Undef) {
            Some(Form::Undef)
        } else {
            all(Constant::Poison).then_some(Form::Poison)
        }
    }

    fn pack_numbers(&self, members: &[Value], width: usize) -> Option<SmallVec<[u8; 64]>> {
        let mut bytes = SmallVec::with_capacity(members.len() * width);
        for &member in members {
            let bits = match self.constant(member)? {
                Constant::Int(number) => number as u64,
                Constant::Float(bits) => bits as u64,
                _ => return None,
            };
            bytes.extend_from_slice(&bits.to_le_bytes()[..width]);
        }
        Some(bytes)
    }

    #[track_caller]
    fn ptr_auth(&mut self, operands: &[Value; 5]) -> Result<Value, Error> {
        let [pointer, key, discriminator, address, symbol] = *operands;
        for (role, operand) in [("base", pointer), ("address discriminator", address), ("deactivation symbol", symbol)]
        {
            ensure!(self.type_of_constant(operand)?.is_pointer(), "the {role} of ptrauth must be a pointer");
        }
        for (role, operand, ty) in [("key", key, Type::I32), ("integer discriminator", discriminator, Type::I64)] {
            self.expect_constant(format_args!("the {role} of ptrauth"), operand, ty)?;
            ensure!(self.as_i64(operand).is_some(), "the {role} of ptrauth must be a plain integer");
        }
        self.like_first(Form::PtrAuth, operands)
    }
}
