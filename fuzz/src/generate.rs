//! Valid modules, made through the API, that are unlike what a compiler writes.
//!
//! Each step offers something of any shape to the `try_` methods, which take only what is well typed.

use fastrand::Rng;
use irena::ir::{
    Access, AddressSpace, Align, Alloca, AtomicOrdering, AttrKind, AttrPlace, AttrShape, Attribute, BinaryOp, CallInfo,
    CallingConvention, CastOp, CmpXchg, CodeModel, ComdatKind, ConstExpr, Constant, Flags, FloatKind, FloatPredicate,
    FunctionType, GlobalData, IntPredicate, Lanes, Linkage, Metadata, Node, NodeContent, NodeKind, Op, Position, RmwOp,
    StructBody, ThreadLocal, UnnamedAddr, Visibility,
};
use irena::{Function, Global, Module, Type, Value};

use crate::random_functions::{self, Storage};

const TRIPLES: &[&str] = &["x86_64-linux-gnu", "arm64-apple-macosx", "i686-pc-windows-msvc", "powerpc64-ibm-aix"];

/// A valid module that takes one step for each four bytes.
pub fn module(bytes: &[u8]) -> Module {
    let triple = TRIPLES[bytes.len() % TRIPLES.len()];
    let mut it = Generator {
        module: Module::for_target("input", triple).expect("the target is known"),
        random: Rng::with_seed(0),
        types: vec![Type::I1, Type::I8, Type::I32, Type::I64, Type::DOUBLE, Type::PTR],
        constants: vec![Value::NULL, Value::TRUE],
        nodes: Vec::new(),
        open: None,
    };
    for random in crate::steps(bytes) {
        it.random = random;
        // The steps that cannot tell whether they keep the module valid are taken back if they do not.
        let (before, sizes) = (it.module.clone(), (it.types.len(), it.constants.len(), it.nodes.len(), it.open));
        if it.step().is_none() || it.module.verify().is_err() {
            it.module = before;
            it.types.truncate(sizes.0);
            it.constants.truncate(sizes.1);
            it.nodes.truncate(sizes.2);
            it.open = sizes.3;
        }
    }
    if bytes.len().is_multiple_of(7) {
        let storage = it.pick(&[Storage::Variables, Storage::Slots]);
        random_functions::add(&mut it.module, it.random.u64(..), storage);
    }
    it.module
}

struct Generator {
    module: Module,
    random: Rng,
    types: Vec<Type>,
    constants: Vec<Value>,
    nodes: Vec<Node>,
    /// The function that instructions go into.
    open: Option<Function>,
}

impl Generator {
    fn step(&mut self) -> Option<()> {
        match self.random.u8(..20) {
            0..=2 => self.ty().map(|ty| self.types.push(ty)),
            3..=5 => self.constant().map(|constant| self.constants.push(constant)),
            6 => self.variable(),
            7 => self.function(),
            8 => self.property(),
            9 => self.attribute(),
            10 => self.node(),
            _ => (0..20).find_map(|_| self.instruction()),
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn maybe<T: Copy>(&mut self, choices: &[T]) -> Option<T> {
        self.random.bool().then(|| self.pick(choices))
    }

    /// Of any magnitude.
    fn number(&mut self) -> u64 {
        self.random.u64(..) >> self.random.u8(..64)
    }

    fn align(&mut self) -> Align {
        Align::new(1 << self.random.u8(..=32))
    }

    /// Empty, or in one of the alphabets that the writers treat apart.
    fn name(&mut self) -> Vec<u8> {
        let alphabet = self.pick(&[&b"ab"[..], b"019", b"a.Z_9", b"a -$\"\\;", b"a\x01\n\x7f\xc3\xff"]);
        (0..self.random.usize(..4)).map(|_| self.pick(alphabet)).collect()
    }

    fn any_type(&mut self) -> Type {
        self.types[self.random.usize(..self.types.len())]
    }

    fn some_types(&mut self) -> Vec<Type> {
        (0..self.random.usize(..5)).map(|_| self.any_type()).collect()
    }

    fn any_global(&mut self) -> Option<Global> {
        self.random.choice(self.module.globals().collect::<Vec<_>>())
    }

    fn ty(&mut self) -> Option<Type> {
        let (inner, fields, flag, number) = (self.any_type(), self.some_types(), self.random.bool(), self.number());
        let len = if self.random.u8(..8) == 0 { number } else { number % 5 };
        match self.random.u8(..8) {
            0 => Type::try_int(number % 300),
            1 => Some(Type::float(self.pick(FloatKind::ALL))),
            2 => AddressSpace::try_new(len).map(Type::pointer),
            3 | 4 => self.module.try_vector_type(inner, Lanes { min: number as u32 % 9, scalable: flag }).ok(),
            5 => self.module.try_array_type(inner, len).ok(),
            6 => self.module.try_struct_type(StructBody { fields: &fields, packed: flag }).ok(),
            _ => {
                let name = self.name();
                let ty = self.module.add_struct(name);
                self.module.try_set_struct_body(ty, StructBody { fields: &fields, packed: flag }).ok().map(|()| ty)
            }
        }
    }

    fn constant(&mut self) -> Option<Value> {
        let ty = self.any_type();
        if self.random.u8(..3) > 0 {
            return Some(self.constant_of(ty, 2));
        }
        (0..20).find_map(|_| {
            let (op, count) = self.op().filter(|(op, _)| op.is_constant_expression())?;
            let operands: Vec<_> = (0..count).filter_map(|_| self.random.choice(&self.constants).copied()).collect();
            let expression = ConstExpr { op, flags: self.flags(op), operands: &operands, in_range: None };
            self.module.try_const_expr(expression).ok()
        })
    }

    fn constant_of(&mut self, ty: Type, depth: u32) -> Value {
        let known: Vec<_> = self.constants.iter().copied().filter(|&it| self.module.type_of(it) == ty).collect();
        let members = self.module.member_count(ty).filter(|&count| count < 9 && depth > 0);
        let members = members.filter(|_| self.module.lanes(ty).is_none_or(|lanes| !lanes.scalable));
        match (self.random.u8(..10), members) {
            (0, _) => self.module.const_undef(ty),
            (1, _) => self.module.const_poison(ty),
            (2..=4, _) if !known.is_empty() => self.pick(&known),
            (3.., _) if ty.is_int() => {
                let number = self.number() as i64 ^ self.pick(&[0, -1]);
                let unused = 64_u32.saturating_sub(ty.int_width().unwrap());
                self.module.const_int(ty, number << unused >> unused)
            }
            (3.., _) if ty.is_float() => {
                let bits = self.random.u128(..) >> (128 - ty.scalar_bits().unwrap()) & self.random.u128(..);
                // LLVM's readers change an `x86_fp80` whose exponent and leading bit disagree.
                let normal = if ty == Type::float(FloatKind::X86Fp80) { 3 << 63 } else { 0 };
                self.module.try_constant(ty, Constant::Float(bits | normal)).unwrap()
            }
            (3.., Some(count)) => {
                let types: Vec<_> = (0..count).map(|index| self.module.member_type(ty, index).unwrap()).collect();
                let members: Vec<_> = types.into_iter().map(|ty| self.constant_of(ty, depth - 1)).collect();
                self.module.const_aggregate(ty, &members)
            }
            _ => self.module.const_zero(ty),
        }
    }

    fn variable(&mut self) -> Option<()> {
        let (name, ty, value) = (self.name(), self.any_type(), *self.random.choice(&self.constants)?);
        let global = match self.random.u8(..4) {
            0 => self.module.add_global(name, GlobalData::variable(ty, None)),
            1 => self.any_global().map(|target| self.module.add_alias(name, target))?,
            2 => self.module.add_global_constant(name, value),
            _ => self.module.add_global_variable(name, value),
        };
        self.constants.push(global.into());
        Some(())
    }

    fn function(&mut self) -> Option<()> {
        let (name, params, result) = (self.name(), self.some_types(), self.any_type());
        let result = self.pick(&[result, Type::VOID]);
        let ty = self
            .module
            .try_function_type(FunctionType { params: &params, result, variadic: self.random.u8(..4) == 0 })
            .ok()?;
        let function = self.module.add_function_of_type(name, ty);
        self.constants.push(function.into());
        if self.random.u8(..4) > 0 {
            let mut b = self.module.define(function);
            b.unreachable();
            b.finish();
            self.open = Some(function);
        }
        Some(())
    }

    fn property(&mut self) -> Option<()> {
        let (global, name) = (self.any_global()?, self.name());
        let (mut data, text) = (*self.module.global(global), self.module.intern(&name));
        let is_object = data.as_function().is_some() || data.as_variable().is_some();
        match self.random.u8(..12) {
            0 | 1 => data.linkage = self.pick(Linkage::ALL),
            2 => data.visibility = self.pick(Visibility::ALL),
            3 if data.as_function().is_none() => data.thread_local = self.maybe(ThreadLocal::ALL),
            4 => data.unnamed_addr = self.maybe(UnnamedAddr::ALL),
            5 if is_object => data.align = Some(self.align()),
            6 if is_object => data.section = text,
            7 => data.partition = text,
            8 if is_object && !name.is_empty() => {
                let kind = self.pick(ComdatKind::ALL);
                data.comdat = Some(self.module.declare_comdat(name, kind));
            }
            9 => data.as_variable_mut()?.code_model = self.maybe(CodeModel::ALL),
            10 => data.as_function_mut()?.prefix = self.random.choice(&self.constants).copied(),
            _ => data.as_function_mut()?.convention = CallingConvention::from_code(self.number() % 1024)?,
        }
        *self.module.global_mut(global) = data;
        Some(())
    }

    fn attribute(&mut self) -> Option<()> {
        let function = self.any_global().and_then(|global| self.module.as_function(global))?;
        let (kind, key, value, param) = (self.pick(AttrKind::ALL), self.name(), self.name(), self.random.usize(..3));
        let attribute = match kind.shape() {
            // As in LLVM, reading upgrades the calls of such a function from one that is not.
            AttrShape::Flag if kind == AttrKind::StrictFp => return None,
            AttrShape::Flag => Attribute::Flag(kind),
            AttrShape::Type => Attribute::Type(kind, self.any_type()),
            _ if key.is_empty() => self.align().into(),
            _ => self.module.string_attribute(key, value),
        };
        let place = self.pick(&[AttrPlace::Function, AttrPlace::Return, AttrPlace::Param(param)]);
        self.module.add_function_attr(function, place, attribute);
        Some(())
    }

    fn node(&mut self) -> Option<()> {
        let own = self.random.bool().then(|| self.module.reserve_node());
        let mut field = |_| match (self.random.u8(..5), self.name()) {
            (0, name) => self.module.md_string(name),
            (1, _) => self.random.choice(&self.constants).copied().into(),
            (2, _) => own.into(),
            _ => self.random.choice(&self.nodes).copied().into(),
        };
        let mut fields: Vec<Metadata> = (0..4).map(&mut field).collect();
        fields.truncate(self.random.usize(..=4));
        let node = match own {
            Some(own) => self
                .module
                .try_define_node(own, NodeContent { kind: NodeKind::Tuple, distinct: true, fields: &fields })
                .ok()
                .map(|()| own)?,
            None => self.module.md_tuple(&fields),
        };
        self.nodes.push(node);
        let name = [&b"n"[..], &self.name()].concat();
        self.module.named_metadata_mut(name).push(node);
        Some(())
    }

    fn flags(&mut self, op: Op) -> Flags {
        let each = Flags::all().iter().chain([Flags::NUSW, Flags::NNAN, Flags::NSZ, Flags::AFN]);
        each.filter(|&flag| op.allowed_flags().contains(flag) && self.random.u8(..3) == 0).collect()
    }

    /// An operation that is no terminator, and a number of operands.
    fn op(&mut self) -> Option<(Op, usize)> {
        let (ty, align, volatile, name) = (self.any_type(), self.align(), self.random.bool(), self.name());
        let (ordering, failure) = (self.maybe(AtomicOrdering::ALL), self.pick(AtomicOrdering::ALL));
        let scope = self.module.sync_scope(&name[..name.len().min(1)]);
        let access = if ordering.is_some() { Access { align, volatile, ordering, scope } } else { align.into() };
        Some(match self.random.u8(..22) {
            0..=2 => (Op::Binary(self.pick(BinaryOp::ALL)), 2),
            3..=5 => (Op::Cast(self.pick(CastOp::ALL), ty), 1),
            6 => (Op::ICmp(self.pick(IntPredicate::ALL)), 2),
            7 => (Op::FCmp(self.pick(FloatPredicate::ALL)), 2),
            8 => (Op::Alloca(Alloca::new(ty, align, AddressSpace::new(self.random.u32(..2)))), 1),
            9 => (Op::Load(ty, access), 1),
            10 => (Op::Store(access), 2),
            11 => (Op::Fence(ordering?, scope), 0),
            12 => (Op::CmpXchg(CmpXchg { access, failure, weak: self.random.bool() }), 3),
            13 => (Op::AtomicRmw(self.pick(RmwOp::ALL), access), 2),
            14 | 15 => (Op::Gep(ty), self.random.usize(1..4)),
            16 => self.pick(&[(Op::FNeg, 1), (Op::Freeze, 1), (Op::VaArg(ty), 1), (Op::Select, 3)]),
            17 | 18 => self.pick(&[(Op::ExtractElement, 2), (Op::InsertElement, 3), (Op::ShuffleVector, 3)]),
            19 => self.pick(&[(Op::ExtractValue, 2), (Op::InsertValue, 3)]),
            _ => {
                let params = self.some_types();
                let ty = self
                    .module
                    .try_function_type(FunctionType { params: &params, result: ty, variadic: volatile })
                    .ok()?;
                (Op::Call(self.module.call_site(CallInfo::new(ty)), None), params.len() + 1)
            }
        })
    }

    fn instruction(&mut self) -> Option<()> {
        let (function, (op, count)) = (self.open?, self.op()?);
        let (flags, name, small) = (self.flags(op), self.name(), self.random.i64(..3));
        let (note, kind) = (self.random.choice(&self.nodes).copied(), self.module.attachment_kind("note"));
        let small = self.module.const_int(Type::I32, small);
        let body = self.module.body(function)?;
        let results = body.all_insts().filter(|inst| !inst.ty().is_void()).map(|inst| inst.value());
        let values: Vec<_> = results.chain(body.args()).chain(self.constants.iter().copied()).chain([small]).collect();
        let end = Position::Before(body.terminator(body.entry()?)?.id());
        let mut body = self.module.body_mut(function);
        let inst = (0..30).find_map(|_| {
            let operands: Vec<_> = (0..count).filter_map(|_| self.random.choice(&values).copied()).collect();
            body.try_insert(end, op, flags, &operands).ok()
        })?;
        if !body.view().inst(inst).ty().is_void() {
            body.set_name(inst, name);
        }
        body.set_attachment(inst, kind, note);
        Some(())
    }
}
