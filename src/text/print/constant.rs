//! Constants.

use rustc_apfloat::Float as _;
use rustc_apfloat::ieee::Double;

use super::loaded_body;
use super::locals::Locals;
use super::writer::{DANGLING, Writer};
use crate::ir::spelling::{Buffer, write_quoted};
use crate::ir::{
    AsmFlags, Block, ConstExpr, Constant, FloatKind, Function, InlineAsm, Op, StructType, Type, TypeKind, Value,
};

/// How the top bit of an integer is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}

impl Writer<'_> {
    pub fn constant(&mut self, value: Value) {
        let ty = self.tables.type_of(value);
        match self.tables.constant(value) {
            Some(Constant::Aggregate(members)) => self.aggregate(ty, members),
            Some(Constant::Expr(expr)) => self.expression_constant(ty, expr),
            Some(Constant::PtrAuth(operands)) => {
                let last = operands.iter().rposition(|&operand| !self.tables.is_zero(operand)).unwrap_or(0);
                self.members("ptrauth (", &operands[..=last.max(1)], ")");
            }
            Some(leaf) => self.leaf(ty, leaf),
            None => self.out.text(DANGLING),
        }
    }

    fn leaf(&mut self, ty: Type, constant: Constant<'_>) {
        match constant {
            Constant::Int(number) => self.int(ty, number),
            Constant::WideInt(bytes) => self.out.display(num_bigint::BigInt::from_signed_bytes_le(bytes)),
            Constant::Float(bits) => self.float(ty, bits),
            Constant::Null if ty.is_pointer() => self.out.text("null"),
            Constant::Null if ty == Type::TOKEN => self.out.text("none"),
            Constant::Null => self.out.text("zeroinitializer"),
            Constant::Undef => self.out.text("undef"),
            Constant::Poison => self.out.text("poison"),
            Constant::Data(bytes) => self.data(ty, bytes),
            Constant::Global(global) => self.global_name(global),
            Constant::BlockAddress(function, block) => self.block_address(function, block),
            Constant::DsoLocalEquivalent(global) => {
                self.out.text("dso_local_equivalent ");
                self.global_name(global);
            }
            Constant::NoCfi(global) => {
                self.out.text("no_cfi ");
                self.global_name(global);
            }
            Constant::InlineAsm(asm) => self.inline_asm(asm),
            Constant::Aggregate(_) | Constant::Expr(_) | Constant::PtrAuth(_) => unreachable!("it has members"),
        }
    }

    #[inline]
    pub fn int(&mut self, ty: Type, number: i64) {
        if ty == Type::I1 { self.out.text(if number == 0 { "false" } else { "true" }) } else { self.out.signed(number) }
    }

    /// Writes an integer constant as a number, whatever its width.
    pub fn int_as_number(&mut self, value: Value, sign: Sign) {
        let wide = match self.tables.constant(value) {
            Some(Constant::Int(number)) if number >= 0 || sign == Sign::Signed => return self.out.signed(number),
            Some(Constant::Int(number)) => number.into(),
            Some(Constant::WideInt(bytes)) => num_bigint::BigInt::from_signed_bytes_le(bytes),
            _ => return self.typed(value.raw),
        };
        let wraps = sign == Sign::Unsigned && wide.sign() == num_bigint::Sign::Minus;
        let width = self.tables.type_of(value).int_width().unwrap_or(0);
        self.out.display(if wraps { wide + (num_bigint::BigInt::from(1) << width) } else { wide });
    }

    fn float(&mut self, ty: Type, bits: u128) {
        let (out, low, high) = (&mut self.out, bits as u64, (bits >> 64) as u64);
        match ty.float_kind().expect("the constant is a floating-point number") {
            FloatKind::Half => hexadecimal(out, "0xH", bits, 4),
            FloatKind::BFloat => hexadecimal(out, "0xR", bits, 4),
            FloatKind::X86Fp80 => hexadecimal(out, "0xK", bits, 20),
            FloatKind::Fp128 => hexadecimal(out, "0xL", u128::from(low) << 64 | u128::from(high), 32),
            FloatKind::PpcFp128 => hexadecimal(out, "0xM", u128::from(low) << 64 | u128::from(high), 32),
            FloatKind::Double => double(out, low),
            FloatKind::Float => double(out, widen(low as u32)),
        }
    }

    fn members(&mut self, open: &str, members: &[Value], close: &str) {
        self.out.text(open);
        for (position, member) in members.iter().enumerate() {
            self.out.text_if(position > 0, ", ");
            self.typed_with(member.raw, |_| {});
        }
        self.out.text(close);
    }

    fn is_number(&self, value: Value) -> bool {
        matches!(self.tables.constant(value), Some(Constant::Int(_) | Constant::WideInt(_) | Constant::Float(_)))
    }

    fn is_undefined(&self, value: Value) -> bool {
        matches!(self.tables.constant(value), Some(Constant::Undef | Constant::Poison))
    }

    fn aggregate(&mut self, ty: Type, members: &[Value]) {
        match self.tables.type_kind(ty) {
            TypeKind::Struct(StructType { packed: true, .. }) => self.members("<{ ", members, " }>"),
            TypeKind::Struct(_) => self.members("{ ", members, " }"),
            TypeKind::Array(..) => self.members("[", members, "]"),
            _ if self.is_number(members[0]) && members.iter().all(|&member| member == members[0]) => {
                self.members("splat (", &members[..1], ")");
            }
            _ => self.members("<", members, ">"),
        }
    }

    fn data(&mut self, ty: Type, bytes: &[u8]) {
        let element = self.tables.member_types(ty)[0];
        let width = element.scalar_bits().unwrap_or(8) as usize / 8;
        if ty.is_array() && element == Type::I8 {
            self.out.push(b'c');
            write_quoted(&mut self.out, bytes);
        } else if ty.is_array() {
            self.elements("[", element, bytes, "]");
        } else if bytes[width..] == bytes[..bytes.len() - width] {
            self.elements("splat (", element, &bytes[..width], ")");
        } else {
            self.elements("<", element, bytes, ">");
        }
    }

    fn elements(&mut self, open: &str, ty: Type, bytes: &[u8], close: &str) {
        let bits = ty.scalar_bits().unwrap_or(8);
        self.out.text(open);
        self.list(bytes.chunks_exact(bits as usize / 8), |this, element| {
            let word = element.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            this.ty(ty);
            this.out.push(b' ');
            if ty.is_int() {
                this.out.signed((word << (64 - bits)) as i64 >> (64 - bits));
            } else {
                this.float(ty, word.into());
            }
        });
        self.out.text(close);
    }

    /// Writes the mask of a `shufflevector` with its type. It is never a `splat`, and has no `undef`.
    pub fn shuffle_mask(&mut self, mask: Value) {
        let tables = self.tables;
        let Some(constant @ (Constant::Undef | Constant::Data(_) | Constant::Aggregate(_))) = tables.constant(mask)
        else {
            return self.typed(mask.raw);
        };
        let ty = tables.type_of(mask);
        self.ty(ty);
        match constant {
            Constant::Data(bytes) => self.elements(" <", tables.member_types(ty)[0], bytes, ">"),
            Constant::Aggregate(lanes) if !lanes.iter().all(|&lane| self.is_undefined(lane)) => {
                self.out.text(" <");
                self.list(lanes, |this, &lane| {
                    if this.is_undefined(lane) { this.out.text("i32 poison") } else { this.typed(lane.raw) }
                });
                self.out.push(b'>');
            }
            _ => self.out.text(" poison"),
        }
    }

    /// The number that a `shufflevector` of an `insertelement` puts in every lane.
    fn splat_number(&self, expr: ConstExpr<'_>) -> Option<Value> {
        let tables = self.tables;
        let (Op::ShuffleVector, &[first, second, mask]) = (expr.op, expr.operands) else { return None };
        let Constant::Expr(ConstExpr { op: Op::InsertElement, operands: &[into, scalar, index], .. }) =
            tables.constant(first)?
        else {
            return None;
        };
        let fills =
            self.is_undefined(second) && self.is_undefined(into) && tables.is_zero(index) && tables.is_zero(mask);
        (fills && self.is_number(scalar)).then_some(scalar)
    }

    fn expression_constant(&mut self, ty: Type, expr: ConstExpr<'_>) {
        if let Some(scalar) = self.splat_number(expr) {
            return self.members("splat (", &[scalar], ")");
        }
        self.expression_head(expr);
        match (expr.op, expr.operands) {
            (Op::ShuffleVector, [vectors @ .., mask]) => {
                self.members("", vectors, ", ");
                self.shuffle_mask(*mask);
            }
            (Op::Cast(..), operands) => {
                self.members("", operands, " to ");
                self.ty(ty);
            }
            (_, operands) => self.members("", operands, ""),
        }
        self.out.push(b')');
    }

    fn expression_head(&mut self, expr: ConstExpr<'_>) {
        self.out.text(expr.op.keyword());
        self.flags(expr.flags);
        if let Some(bounds) = expr.in_range {
            self.out.text(" inrange(");
            self.list(bounds, |this, bound| this.int_as_number(bound, Sign::Signed));
            self.out.push(b')');
        }
        self.out.text(" (");
        if let Op::Gep(source) = expr.op {
            self.ty(source);
            self.out.text(", ");
        }
    }

    fn block_address(&mut self, function: Function, block: Block) {
        self.out.text("blockaddress(");
        self.global_name(function.into());
        self.out.text(", ");
        let own = self.function.filter(|own| own.id() == function);
        let body = own.or_else(|| loaded_body(self.module?, function));
        let locals = body.filter(|body| body.contains(block)).map(|body| {
            &*self.memory.other_locals.entry(function).or_insert_with(|| {
                let mut locals = Locals::default();
                locals.number(body);
                locals
            })
        });
        match locals.and_then(|locals| Some((locals, locals.get(block.raw)?))) {
            Some((locals, local)) => locals.write(local, &mut self.out),
            None => self.out.text(DANGLING),
        }
        self.out.push(b')');
    }

    fn inline_asm(&mut self, asm: InlineAsm<'_>) {
        self.out.text("asm ");
        self.out.text_if(asm.flags.contains(AsmFlags::SIDE_EFFECT), "sideeffect ");
        self.out.text_if(asm.flags.contains(AsmFlags::ALIGN_STACK), "alignstack ");
        self.out.text_if(asm.flags.contains(AsmFlags::INTEL_DIALECT), "inteldialect ");
        self.out.text_if(asm.flags.contains(AsmFlags::UNWIND), "unwind ");
        self.list([asm.text, asm.constraints], |this, text| write_quoted(&mut this.out, text));
    }
}

fn hexadecimal(out: &mut Buffer, lead: &str, bits: u128, digits: u32) {
    out.text(lead);
    for place in (0..digits).rev() {
        out.push(b"0123456789ABCDEF"[(bits >> (4 * place)) as usize & 15]);
    }
}

/// The `double` of a `float`. A NaN keeps its payload, and stays signalling.
fn widen(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if value.is_nan() {
        u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
    } else {
        f64::from(value).to_bits()
    }
}

/// Six decimal digits if they give the very number back, and otherwise its bits.
fn double(out: &mut Buffer, bits: u64) {
    let (start, value) = (out.len(), f64::from_bits(bits));
    let mut reads_back = |digits: std::fmt::Arguments<'_>| {
        out.truncate(start);
        out.display(digits);
        str::from_utf8(&out[start..]).is_ok_and(|text| text.parse() == Ok(value))
    };
    // LLVM does not always round to the nearest six digits, but if those fail so do any others, and they cost less.
    if value.is_finite()
        && reads_back(format_args!("{value:.5e}"))
        && reads_back(format_args!("{:#padding$.6}", Double::from_bits(bits.into()), padding = 0))
    {
        return;
    }
    out.truncate(start);
    hexadecimal(out, "0x", bits.into(), 16 - bits.leading_zeros() / 4);
}
