//! Each operation's typing rule. The builder, both readers and the verifier all ask here.
//!
//! A rule sees one operation and its operands. What depends on the rest of the function is the verifier's.

use super::{Access, AtomicOrdering, BinaryOp, CallSite, CastOp, CmpXchg, Flags, Op, RmwOp};
use crate::ir::{Constant, Described, Error, Lanes, Tables, Type, TypeKind, Value, ensure, invalid};

/// Operands with their types.
#[derive(Clone, Copy)]
pub(crate) struct Typed<'a> {
    pub values: &'a [Value],
    pub types: &'a [Type],
}

/// One application of a rule.
#[derive(Clone, Copy)]
struct Rule<'a> {
    tables: &'a Tables,
    name: &'static str,
    values: &'a [Value],
    types: &'a [Type],
}

type Checked<T = ()> = Result<T, Error>;

const VOID: Described = Described::Known(Type::VOID);
const TOKEN: Described = Described::Known(Type::TOKEN);

impl Tables {
    /// The type of the operation's result, if it is well typed in a function that returns `returns`.
    ///
    /// Where `op` is known at compile time, only its own rule is left after inlining.
    #[inline(always)]
    pub(crate) fn result_type(&self, op: Op, flags: Flags, operands: Typed<'_>, returns: Type) -> Checked<Described> {
        let rule = Rule { tables: self, name: op.keyword(), values: operands.values, types: operands.types };
        let result = rule.apply(op, returns)?;
        if !flags.is_empty() {
            rule.flags(op, flags, result)?;
        }
        Ok(result)
    }

    /// [`result_type`](Self::result_type), compiled once.
    #[inline(never)]
    pub(crate) fn result_type_of_any(
        &self,
        op: Op,
        flags: Flags,
        operands: Typed<'_>,
        returns: Type,
    ) -> Checked<Described> {
        self.result_type(op, flags, operands, returns)
    }

    /// The result of `callee`, a function type, if it takes arguments of these types. Errors begin with `name`.
    #[inline(always)]
    pub(crate) fn check_arguments(&self, name: &str, args: &[Type], callee: Type) -> Checked<Type> {
        let signature = self.signature(callee);
        let fixed = signature.params.len();
        let rest_fits = || signature.variadic && args.get(fixed..).is_some_and(|rest| !rest.contains(&Type::LABEL));
        if (args.len() != fixed && !rest_fits())
            || args.iter().zip(signature.params).any(|(found, expected)| found != expected)
        {
            return Err(bad_arguments(self, name, args, callee));
        }
        Ok(signature.result)
    }

    /// Whether a `phi`, `select` or `call` of this type can have fast-math flags.
    pub(crate) fn takes_fast_math(&self, mut ty: Type) -> bool {
        if let Some([first, rest @ ..]) = ty.is_struct().then(|| self.plain_struct_fields(ty)).flatten() {
            return rest.iter().all(|field| field == first) && self.scalar_type(*first).is_float();
        }
        while ty.is_array() {
            ty = self.member_types(ty)[0];
        }
        self.scalar_type(ty).is_float()
    }

    /// Whether `op` can convert `from` to `to`.
    #[doc(alias = "castIsValid")]
    #[inline(always)]
    pub fn can_cast(&self, op: CastOp, from: Type, to: Type) -> bool {
        let (a, b) = (self.scalar_type(from), self.scalar_type(to));
        let (ints, floats) = (a.is_int() && b.is_int(), a.is_float() && b.is_float());
        let elements_suit = match op {
            CastOp::Trunc => ints && a.int_width() > b.int_width(),
            CastOp::ZExt | CastOp::SExt => ints && a.int_width() < b.int_width(),
            CastOp::FpTrunc => floats && a.scalar_bits() > b.scalar_bits(),
            CastOp::FpExt => floats && a.scalar_bits() < b.scalar_bits(),
            CastOp::FpToUi | CastOp::FpToSi => a.is_float() && b.is_int(),
            CastOp::UiToFp | CastOp::SiToFp => a.is_int() && b.is_float(),
            CastOp::PtrToInt | CastOp::PtrToAddr => a.is_pointer() && b.is_int(),
            CastOp::IntToPtr => a.is_int() && b.is_pointer(),
            CastOp::AddrSpaceCast => a.is_pointer() && b.is_pointer() && a != b,
            CastOp::BitCast => return self.can_bitcast(from, to),
        };
        elements_suit && self.lanes(from) == self.lanes(to)
    }

    fn can_bitcast(&self, from: Type, to: Type) -> bool {
        let (a, b) = (self.scalar_type(from), self.scalar_type(to));
        let lanes = |ty| self.lanes(ty).unwrap_or(Lanes::fixed(1));
        if a.is_pointer() || b.is_pointer() {
            return a == b && lanes(from) == lanes(to);
        }
        // As in LLVM, what has no primitive size counts as zero bits wide.
        let bits = |ty, element: Type| {
            let each = if element == Type::X86_AMX { 8192 } else { element.scalar_bits().unwrap_or(0) };
            (u64::from(each) * u64::from(lanes(ty).min), lanes(ty).scalable)
        };
        let castable = |ty: Type| ty.is_first_class() && !ty.is_aggregate();
        castable(from) && castable(to) && bits(from, a) == bits(to, b)
    }

    /// The number that indexes a struct: an `i32` constant, or a fixed vector with the same one in every lane.
    #[inline]
    pub(crate) fn field_index(&self, index: Value, ty: Type) -> Option<u64> {
        if ty == Type::I32 {
            return self.as_u64(index);
        }
        let TypeKind::Vector(Type::I32, Lanes { scalable: false, .. }) = self.type_kind(ty) else { return None };
        match self.constant(index)? {
            Constant::Null => Some(0),
            Constant::Data(bytes) => {
                let (first, rest) = bytes.as_chunks().0.split_first()?;
                rest.iter().all(|lane| lane == first).then(|| u32::from_le_bytes(*first).into())
            }
            _ => None,
        }
    }
}

#[cold]
#[inline(never)]
fn wrong_type(tables: &Tables, name: &str, role: &str, found: Type, expected: &dyn std::fmt::Display) -> Error {
    invalid!("{name}: {role} has type {}, expected {expected}", tables.show_type(found))
}

#[cold]
#[inline(never)]
fn other_type(tables: &Tables, name: &str, role: &str, found: Type, expected: Type) -> Error {
    wrong_type(tables, name, role, found, &tables.show_type(expected))
}

#[cold]
#[inline(never)]
fn broken(name: &str, cause: &str) -> Error {
    invalid!("{name}: {cause}")
}

impl Rule<'_> {
    #[inline(always)]
    fn apply(self, op: Op, returns: Type) -> Checked<Described> {
        let tables = self.tables;
        Ok(match op {
            Op::Ret => {
                let value = if self.types.is_empty() { Type::VOID } else { self.exactly::<1>()?[0] };
                self.same("the value", value, returns)?;
                VOID
            }
            Op::Br => {
                self.targets(&self.exactly::<1>()?)?;
                VOID
            }
            Op::CondBr => {
                let [condition, yes, no] = self.exactly()?;
                self.same("the condition", condition, Type::I1)?;
                self.targets(&[yes, no])?;
                VOID
            }
            Op::Unreachable => self.exactly::<0>().map(|_| VOID)?,
            Op::FNeg => {
                let [value] = self.exactly()?;
                self.floats("the operand", value)?;
                Described::Known(value)
            }
            Op::Binary(op) => Described::Known(self.binary(op)?),
            Op::Cast(op, to) => {
                let [from] = self.exactly()?;
                if !tables.can_cast(op, from, to) {
                    return Err(bad_cast(tables, op, from, to));
                }
                Described::Known(to)
            }
            Op::ICmp(_) => {
                let ty = self.alike()?;
                let element = tables.scalar_type(ty);
                self.is("the left operand", ty, element.is_int() || element.is_pointer(), "integers or pointers")?;
                Described::shaped(Type::I1, tables.lanes(ty))
            }
            Op::FCmp(_) => {
                let ty = self.alike()?;
                self.floats("the left operand", ty)?;
                Described::shaped(Type::I1, tables.lanes(ty))
            }
            Op::Alloca(alloca) => {
                let [count] = self.exactly()?;
                self.is("the element count", count, count.is_int(), "an integer")?;
                self.sized("the element", alloca.ty)?;
                Described::Known(Type::pointer(alloca.address_space))
            }
            Op::Load(ty, access) => {
                self.access(self.exactly::<1>()?[0], ty, access, AtomicOrdering::Release)?;
                Described::Known(ty)
            }
            Op::Store(access) => {
                let [value, address] = self.exactly()?;
                self.access(address, value, access, AtomicOrdering::Acquire)?;
                VOID
            }
            Op::Gep(source) => self.gep(source)?,
            Op::Call(site, _) => Described::Known(self.call(site, 0)?),
            Op::Phi(ty) => Described::Known(self.phi(ty)?),
            Op::Select => Described::Known(self.select()?),
            _ => self.apply_rarer(op)?,
        })
    }

    #[inline(never)]
    fn apply_rarer(self, op: Op) -> Checked<Described> {
        let types = self.types;
        Ok(match op {
            Op::Switch => {
                let ([value, default], cases) = self.at_least()?;
                self.is("the value", value, value.is_int(), "an integer")?;
                self.targets(&[default])?;
                self.holds(cases.len() % 2 == 0, "each case needs a value and a target")?;
                for (case, constant) in cases.chunks(2).zip(self.values[2..].iter().step_by(2)) {
                    self.case(value, *constant, case[0], case[1])?;
                }
                VOID
            }
            Op::IndirectBr => {
                let ([address], targets) = self.at_least()?;
                self.pointer("the address", address)?;
                self.targets(targets)?;
                VOID
            }
            Op::Invoke(site) => {
                self.targets(&types[types.len().saturating_sub(2)..])?;
                Described::Known(self.call(site, 2)?)
            }
            Op::CallBr(site) => {
                let targets = types.iter().rev().take_while(|&&ty| ty == Type::LABEL).count();
                self.holds(targets > 0, "it needs a fall-through target")?;
                Described::Known(self.call(site, targets)?)
            }
            Op::Resume => self.exactly::<1>().map(|_| VOID)?,
            Op::CleanupRet | Op::CatchRet | Op::CatchSwitch { .. } => {
                let ([pad], targets) = self.at_least()?;
                self.same("the pad", pad, Type::TOKEN)?;
                self.targets(targets)?;
                let (fits, result) = match op {
                    Op::CatchSwitch { unwinds } => (targets.len() >= usize::from(unwinds), TOKEN),
                    Op::CatchRet => (targets.len() == 1, VOID),
                    _ => (targets.len() <= 1, VOID),
                };
                self.holds(fits, "wrong number of targets")?;
                result
            }
            Op::CatchPad | Op::CleanupPad => {
                self.same("the parent", self.at_least::<1>()?.0[0], Type::TOKEN)?;
                TOKEN
            }
            Op::LandingPad { ty, .. } => {
                self.holds(self.values.iter().all(|clause| clause.is_constant()), "a clause must be a constant")?;
                Described::Known(self.value_type(ty)?)
            }
            Op::Fence(ordering, _) => {
                self.exactly::<0>()?;
                self.holds(ordering > AtomicOrdering::Monotonic, "the ordering cannot be unordered or monotonic")?;
                VOID
            }
            Op::CmpXchg(exchange) => self.cmpxchg(exchange)?,
            Op::AtomicRmw(op, access) => Described::Known(self.atomicrmw(op, access)?),
            Op::Freeze => Described::Known(self.value_type(self.exactly::<1>()?[0])?),
            Op::VaArg(ty) => self.exactly::<1>().and(self.value_type(ty)).map(Described::Known)?,
            Op::ExtractElement => {
                let [vector, index] = self.exactly()?;
                Described::Known(self.lane(vector, index)?)
            }
            Op::InsertElement => {
                let [vector, element, index] = self.exactly()?;
                self.same("the element", element, self.lane(vector, index)?)?;
                Described::Known(vector)
            }
            Op::ShuffleVector => self.shuffle()?,
            Op::ExtractValue => Described::Known(self.member(self.at_least::<2>()?.0[0], 1)?),
            Op::InsertValue => {
                let ([aggregate, member, _], _) = self.at_least()?;
                self.same("the member", member, self.member(aggregate, 2)?)?;
                Described::Known(aggregate)
            }
            _ => unreachable!("{} has its rule in `apply`", self.name),
        })
    }

    #[inline(always)]
    fn flags(self, op: Op, flags: Flags, result: Described) -> Checked {
        self.holds(op.allowed_flags().contains(flags), "it cannot have these flags")?;
        if let (Op::Phi(_) | Op::Select | Op::Call(..), Described::Known(ty)) = (op, result) {
            self.is("with fast-math flags, the result", ty, self.tables.takes_fast_math(ty), "floating point")?;
        }
        Ok(())
    }

    #[inline(always)]
    fn holds(self, condition: bool, cause: &str) -> Checked {
        if condition { Ok(()) } else { Err(broken(self.name, cause)) }
    }

    #[inline(always)]
    fn is(self, role: &str, found: Type, suits: bool, expected: &str) -> Checked {
        if suits { Ok(()) } else { Err(wrong_type(self.tables, self.name, role, found, &{ expected })) }
    }

    #[inline(always)]
    fn same(self, role: &str, found: Type, expected: Type) -> Checked {
        if found == expected { Ok(()) } else { Err(other_type(self.tables, self.name, role, found, expected)) }
    }

    #[inline(always)]
    fn exactly<const N: usize>(self) -> Checked<[Type; N]> {
        self.types.try_into().map_err(|_| broken(self.name, "wrong number of operands"))
    }

    #[inline(always)]
    fn at_least<const N: usize>(&self) -> Checked<([Type; N], &[Type])> {
        let (first, rest) = self.types.split_first_chunk().ok_or_else(|| broken(self.name, "too few operands"))?;
        Ok((*first, rest))
    }

    #[inline(always)]
    fn targets(self, types: &[Type]) -> Checked {
        for &ty in types {
            self.same("a target", ty, Type::LABEL)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn pointer(self, role: &str, ty: Type) -> Checked {
        self.is(role, ty, ty.is_pointer(), "a pointer")
    }

    #[inline(always)]
    fn floats(self, role: &str, ty: Type) -> Checked {
        self.is(role, ty, self.tables.scalar_type(ty).is_float(), "floating point")
    }

    #[inline(always)]
    fn sized(self, role: &str, ty: Type) -> Checked {
        self.is(role, ty, self.tables.is_sized(ty), "a sized type")
    }

    #[inline(always)]
    fn value_type(self, ty: Type) -> Checked<Type> {
        let suits = ty.is_first_class() && ty != Type::LABEL;
        self.is("the result", ty, suits, "a first-class type other than label").map(|()| ty)
    }

    /// The type of two operands that must have the same.
    #[inline(always)]
    fn alike(self) -> Checked<Type> {
        let [left, right] = self.exactly()?;
        self.same("the right operand", right, left).map(|()| left)
    }

    #[inline(always)]
    fn binary(self, op: BinaryOp) -> Checked<Type> {
        let ty = self.alike()?;
        if op.is_float() {
            self.floats("the left operand", ty)?;
        } else {
            self.is("the left operand", ty, self.tables.scalar_type(ty).is_int(), "integers")?;
        }
        Ok(ty)
    }

    #[inline]
    fn case(self, switched: Type, constant: Value, ty: Type, target: Type) -> Checked {
        self.same("a case value", ty, switched)?;
        let plain = matches!(self.tables.constant(constant), Some(Constant::Int(_) | Constant::WideInt(_)));
        self.holds(plain, "a case value must be a plain integer constant")?;
        self.targets(&[target])
    }

    /// `forbidden` is the half of `acq_rel` that makes no sense for the access.
    #[inline(always)]
    fn access(self, address: Type, value: Type, access: Access, forbidden: AtomicOrdering) -> Checked {
        self.pointer("the address", address)?;
        self.sized("the value", value)?;
        match access.ordering {
            Some(ordering) if ordering == forbidden || ordering == AtomicOrdering::AcqRel => {
                Err(broken(self.name, &format!("the ordering cannot be {ordering}")))
            }
            _ => Ok(()),
        }
    }

    fn read_modify_write(self, address: Type, access: Access) -> Checked {
        self.pointer("the address", address)?;
        self.holds(access.ordering > Some(AtomicOrdering::Unordered), "the ordering must be at least monotonic")
    }

    fn cmpxchg(self, CmpXchg { access, failure, .. }: CmpXchg) -> Checked<Described> {
        let [address, expected, new] = self.exactly()?;
        self.read_modify_write(address, access)?;
        let only_reads =
            matches!(failure, AtomicOrdering::Monotonic | AtomicOrdering::Acquire | AtomicOrdering::SeqCst);
        self.holds(only_reads, "the failure ordering must be monotonic, acquire or seq_cst")?;
        self.same("the new value", new, expected)?;
        self.is("the expected value", expected, expected.is_int() || expected.is_pointer(), "an integer or pointer")?;
        Ok(Described::WithFlag(expected))
    }

    fn atomicrmw(self, op: RmwOp, access: Access) -> Checked<Type> {
        let [address, value] = self.exactly()?;
        self.read_modify_write(address, access)?;
        let (suits, expected) = if op == RmwOp::Xchg {
            (value.is_int() || value.is_float() || value.is_pointer(), "an integer, floating point or a pointer")
        } else if op.is_float() {
            let fixed = self.tables.lanes(value).is_none_or(|lanes| !lanes.scalable);
            (fixed && self.tables.scalar_type(value).is_float(), "floating point or a fixed vector of it")
        } else {
            (value.is_int(), "an integer")
        };
        self.is("the value", value, suits, expected).map(|()| value)
    }

    #[inline(always)]
    fn gep(self, source: Type) -> Checked<Described> {
        let tables = self.tables;
        let ([base], indices) = self.at_least()?;
        let pointer = tables.scalar_type(base);
        self.is("the base", base, pointer.is_pointer(), "a pointer or a vector of them")?;
        if indices.is_empty() {
            self.holds(!source.is_void(), "the source element cannot be void")?;
        } else {
            self.sized("the source element", source)?;
        }
        let mut lanes = tables.lanes(base);
        let mut reached = source;
        for (position, &index) in indices.iter().enumerate() {
            if !index.is_int() {
                self.is("an index", index, tables.scalar_type(index).is_int(), "an integer or a vector of them")?;
                self.holds(lanes.is_none() || lanes == tables.lanes(index), "its vectors differ in length")?;
                lanes = tables.lanes(index);
            }
            if position > 0 {
                let field =
                    if reached.is_struct() { tables.field_index(self.values[position + 1], index) } else { Some(0) };
                let member = field.and_then(|field| tables.member_type(reached, field));
                reached = member.ok_or_else(|| bad_index(tables, self.name, position, reached))?;
            }
        }
        Ok(Described::shaped(pointer, lanes))
    }

    /// The last `targets` operands are blocks.
    #[inline(always)]
    fn call(self, site: CallSite, targets: usize) -> Checked<Type> {
        let info = self.tables.call_info(site);
        let ([callee], rest) = self.at_least()?;
        self.pointer("the callee", callee)?;
        let count = rest.len().checked_sub(info.bundle_operand_count() + targets);
        let args = &rest[..count.ok_or_else(|| broken(self.name, "too few operands"))?];
        self.tables.check_arguments(self.name, args, info.ty)
    }

    #[inline]
    fn phi(self, ty: Type) -> Checked<Type> {
        let (edges, odd) = self.types.as_chunks();
        self.holds(odd.is_empty(), "each edge needs a value and a block")?;
        for &[value, block] in edges {
            self.same("an incoming value", value, ty)?;
            self.same("an incoming block", block, Type::LABEL)?;
        }
        self.value_type(ty)
    }

    #[inline]
    fn select(self) -> Checked<Type> {
        let [condition, yes, no] = self.exactly()?;
        self.same("the value if false", no, yes)?;
        self.holds(yes != Type::TOKEN && yes != Type::LABEL, "the values cannot be tokens or labels")?;
        let per_lane = || Described::shaped(Type::I1, self.tables.lanes(yes)).is(self.tables, condition);
        self.is("the condition", condition, condition == Type::I1 || per_lane(), "i1, or one i1 for each lane")?;
        Ok(yes)
    }

    /// The element type of a vector that is indexed.
    fn lane(self, vector: Type, index: Type) -> Checked<Type> {
        self.is("the vector", vector, vector.is_vector(), "a vector")?;
        self.is("the index", index, index.is_int(), "an integer")?;
        Ok(self.tables.scalar_type(vector))
    }

    fn shuffle(self) -> Checked<Described> {
        let tables = self.tables;
        let [first, second, mask] = self.exactly()?;
        self.same("the second vector", second, first)?;
        let (TypeKind::Vector(element, source), TypeKind::Vector(Type::I32, lanes)) =
            (tables.type_kind(first), tables.type_kind(mask))
        else {
            return Err(broken(self.name, "it needs two vectors and a mask that is a vector of i32"));
        };
        let in_range = |lane: u64| lane < 2 * u64::from(source.min);
        let is_lane = |&lane: &Value| {
            tables.as_u64(lane).is_some_and(in_range)
                || matches!(tables.constant(lane), Some(Constant::Undef | Constant::Poison))
        };
        let valid = match tables.constant(self.values[2]) {
            Some(Constant::Null | Constant::Undef | Constant::Poison) => true,
            Some(Constant::Data(bytes)) => {
                bytes.as_chunks().0.iter().all(|&lane| in_range(u32::from_le_bytes(lane).into()))
            }
            Some(Constant::Aggregate(members)) => members.iter().all(is_lane),
            _ => false,
        };
        self.holds(
            valid && source.scalable == lanes.scalable,
            "the mask must be a constant that names lanes of the vectors",
        )?;
        Ok(Described::Vector(element, lanes))
    }

    /// The type that the indices, which start at operand `first`, reach in an aggregate.
    fn member(self, aggregate: Type, first: usize) -> Checked<Type> {
        let tables = self.tables;
        let mut reached = aggregate;
        for (position, (&index, &ty)) in self.values.iter().zip(self.types).skip(first).enumerate() {
            self.same("an index", ty, Type::I32)?;
            let index = tables
                .as_u64(index)
                .filter(|&index| reached.is_aggregate() && Some(index) < tables.member_count(reached));
            let member = index.and_then(|index| tables.member_type(reached, index));
            reached = member.ok_or_else(|| bad_index(tables, self.name, position, reached))?;
        }
        Ok(reached)
    }
}

#[cold]
#[inline(never)]
fn bad_cast(tables: &Tables, op: CastOp, from: Type, to: Type) -> Error {
    invalid!(
        "{op}: the operand has type {}, which it cannot convert to {}",
        tables.show_type(from),
        tables.show_type(to)
    )
}

#[cold]
#[inline(never)]
fn bad_index(tables: &Tables, name: &str, position: usize, reached: Type) -> Error {
    invalid!("{name}: index {position} names no member of {}", tables.show_type(reached))
}

#[cold]
#[inline(never)]
fn bad_arguments(tables: &Tables, name: &str, args: &[Type], callee: Type) -> Error {
    let params = tables.signature(callee).params;
    match args.iter().zip(params).position(|(found, expected)| found != expected) {
        Some(at) => other_type(tables, name, &format!("argument {at}"), args[at], params[at]),
        None if args.contains(&Type::LABEL) => broken(name, "an argument cannot be a label"),
        None => invalid!("{name}: {} arguments were given to {}", args.len(), tables.show_type(callee)),
    }
}

impl Tables {
    /// Checks operands that are to be added to a `phi`, `switch`, `indirectbr`, `landingpad` or `catchswitch`, without
    /// going over those it has. `first` is the type of its first operand.
    pub(in crate::ir) fn check_added_operands(&self, op: Op, first: Option<Type>, added: Typed<'_>) -> Checked {
        let rule = Rule { tables: self, name: op.keyword(), values: added.values, types: added.types };
        match (op, first) {
            (Op::Phi(_) | Op::LandingPad { .. }, _) => rule.apply(op, Type::VOID).map(drop),
            (Op::IndirectBr | Op::CatchSwitch { .. }, _) => rule.targets(added.types),
            (Op::Switch, Some(switched)) => {
                let [ty, target] = rule.exactly()?;
                rule.case(switched, added.values[0], ty, target)
            }
            _ => {
                ensure!(added.types.is_empty(), "{}: operands cannot be added to it", rule.name);
                Ok(())
            }
        }
    }
}
