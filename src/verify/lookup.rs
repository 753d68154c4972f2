//! Questions that several rules ask. None of them trusts the IR to be valid.

use num_bigint::BigInt;
use smallvec::SmallVec;

use super::checker::Checked;
use super::memo::Memos;
use crate::ir::storage::{Column, Tag};
use crate::ir::{
    AttrKind, AttrPlace, CastOp, Constant, Flags, Function, FunctionRef, Global, GlobalData, GlobalKind, InstRef,
    Linkage, Metadata, Op, Tables, TargetProperties, Type, TypeKind, Value, ensure,
};

/// A global's properties are public fields, so nothing has checked whose handles they hold.
pub(super) fn check_handles(tables: &Tables, global: Global) -> Checked {
    ensure!(tables.contains_global(global), "it refers to a global that was erased");
    let data = tables.global(global);
    let ours = |tag: Tag| tag == tables.tag || tag == Tag::UNIVERSAL;
    let own_fields = match data.kind {
        GlobalKind::Function(function) => ours(function.attributes.tag) && ours(function.gc.tag),
        GlobalKind::Variable(variable) => ours(variable.attributes.tag),
        _ => true,
    };
    ensure!(
        own_fields
            && [data.value_type.tag, data.section.tag, data.partition.tag, data.attachments.tag].into_iter().all(ours)
            && data.comdat.is_none_or(|comdat| ours(comdat.tag))
            && data.operands().all(|value| ours(value.tag) && value.is_constant()),
        "the global holds something of another module, or a value that is not a constant"
    );
    ensure!(data.as_function().is_none() || data.value_type.is_function(), "the function has no function type");
    Ok(())
}

/// The global that a value is, if it is safe to look at.
pub(super) fn global(tables: &Tables, value: Value) -> Option<(Global, &GlobalData)> {
    let global = value.as_global().filter(|&global| check_handles(tables, global).is_ok())?;
    Some((global, tables.global(global)))
}

/// The function that a value is, if it is safe to look at.
pub(super) fn function(tables: &Tables, value: Value) -> Option<Function> {
    tables.as_function(global(tables, value)?.0)
}

/// Whether a function has a name that is reserved for intrinsics, known or not.
pub(super) fn has_reserved_name(tables: &Tables, function: Function) -> bool {
    tables.global_name(function).starts_with(b"llvm.")
}

pub(super) fn is_declaration_for_linker(tables: &Tables, global: Global) -> bool {
    tables.is_declaration(global) || tables.global(global).linkage == Linkage::AvailableExternally
}

/// The instruction that a value is, unless that was erased.
pub(super) fn definition(body: FunctionRef<'_>, value: Value) -> Option<InstRef<'_>> {
    value.as_inst().filter(|&inst| body.contains(inst)).map(|inst| body.inst(inst))
}

pub(super) fn param_has(body: FunctionRef<'_>, index: usize, kind: AttrKind) -> bool {
    body.has_attr(body.function_attrs(body.id(), AttrPlace::Param(index)), kind)
}

/// What to see through on the way to the base of a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Through {
    /// Casts and offsets of zero.
    Casts,
    CastsAndAliases,
    CastsAndInBoundsOffsets,
}

impl Through {
    fn step(self, tables: &Tables, op: Op, flags: Flags, mut operands: impl Iterator<Item = Value>) -> Option<Value> {
        let base = operands.next()?;
        let passes = match op {
            Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast, ty) => ty.is_pointer(),
            Op::Gep(_) if self == Self::CastsAndInBoundsOffsets => flags.contains(Flags::INBOUNDS),
            Op::Gep(_) => operands.all(|index| tables.as_i64(index) == Some(0)),
            _ => false,
        };
        passes.then_some(base)
    }

    fn constant_step(self, tables: &Tables, value: Value) -> Option<Value> {
        match tables.constant(value)? {
            Constant::Expr(expr) => self.step(tables, expr.op, expr.flags, expr.operands.iter().copied()),
            Constant::Global(_) if self == Self::CastsAndAliases => match global(tables, value)?.1.kind {
                GlobalKind::Alias(aliasee) => Some(aliasee),
                _ => None,
            },
            _ => None,
        }
    }

    /// The base of a constant.
    pub fn constant(self, tables: &Tables, memos: &Memos, value: Value) -> Value {
        if self != Self::CastsAndAliases && value.as_global().is_some() {
            return value;
        }
        memos.base(self, value, |value| self.constant_step(tables, value))
    }

    /// The base of any value. A call that returns one of its arguments counts as a cast.
    pub fn value(self, body: FunctionRef<'_>, memos: &Memos, value: Value) -> Value {
        memos.base(self, value, |value| {
            let Some(inst) = definition(body, value) else { return self.constant_step(&body, value) };
            if inst.op().call_site().is_none() {
                return self.step(&body, inst.op(), inst.flags(), inst.operands());
            }
            inst.operands().get(0).filter(|&callee| callee.as_global().is_none() || global(&body, callee).is_some())?;
            let returned = |&index: &usize| inst.call_attr(AttrPlace::Param(index), AttrKind::Returned).is_some();
            inst.args().get((0..inst.args().len()).find(returned)?)
        })
    }
}

/// The end of a chain, or some link of it if it is a cycle.
pub(super) fn follow<T: Copy + Eq>(mut link: T, mut next: impl FnMut(T) -> Option<T>) -> T {
    let (mut milestone, mut steps) = (link, 0_u64);
    while let Some(further) = next(link).filter(|&further| further != milestone) {
        link = further;
        steps += 1;
        if steps.is_power_of_two() {
            milestone = link;
        }
    }
    link
}

/// The signed value of an integer constant of any width.
pub(super) fn integer(tables: &Tables, value: Value) -> Option<BigInt> {
    match tables.constant(value)? {
        Constant::Int(number) => Some(number.into()),
        Constant::WideInt(bytes) => Some(BigInt::from_signed_bytes_le(bytes)),
        _ => None,
    }
}

pub(super) fn is_integer(tables: &Tables, value: Value) -> bool {
    matches!(tables.constant(value), Some(Constant::Int(_) | Constant::WideInt(_)))
}

pub(super) fn is_undefined(tables: &Tables, value: Value) -> bool {
    matches!(tables.constant(value), Some(Constant::Undef | Constant::Poison))
}

/// The integer constant that metadata holds.
pub(super) fn integer_in(tables: &Tables, metadata: Metadata) -> Option<Value> {
    metadata.as_value().filter(|&value| is_integer(tables, value))
}

/// The unsigned value of the integer constant that metadata holds.
pub(super) fn number_in(tables: &Tables, metadata: Metadata) -> Option<u64> {
    tables.as_u64(metadata.as_value()?)
}

/// The text form cannot mention a value of an opaque struct.
#[inline]
pub(super) fn check_has_body(tables: &Tables, ty: Type) -> Checked {
    let is_opaque = ty.is_struct() && matches!(tables.type_kind(ty), TypeKind::Struct(body) if body.opaque);
    ensure!(!is_opaque, "no value can have type {}, which has no body", tables.show_type(ty));
    Ok(())
}

/// Which types pass a test, for themselves and for all that they hold by value.
#[derive(Default)]
pub(super) struct PassedTypes(Column<Option<bool>>);

impl PassedTypes {
    /// Whether the type has passed before, or is a scalar, which no test refuses.
    #[inline]
    pub fn knows(&self, ty: Type) -> bool {
        ty.index().is_none_or(|index| self.0.get(index) == Some(true))
    }

    /// Whether `test` holds for the type and all its members. It must be the same test every time.
    pub fn all(&mut self, tables: &Tables, root: Type, test: impl Fn(Type) -> bool) -> bool {
        // The types around the one at hand, each with the members that are still to come.
        let mut path = SmallVec::<[(usize, &[Type]); 8]>::new();
        let mut ty = root;
        loop {
            if let Some(index) = ty.index().filter(|_| !self.knows(ty)) {
                path.push((index, if ty.is_aggregate() { tables.member_types(ty) } else { &[] }));
                if self.0.get(index) == Some(false) || !test(ty) {
                    path.iter().for_each(|&(index, _)| self.0.set(index, Some(false)));
                    return false;
                }
            }
            ty = loop {
                let Some((index, members)) = path.last_mut() else { return true };
                if let Some(&member) = members.split_off_first() {
                    break member;
                }
                self.0.set(*index, Some(true));
                path.pop();
            };
        }
    }
}

/// Whether the stack can hold a type. `passed` is for this question alone.
pub(super) fn is_storable_locally(tables: &Tables, ty: Type, passed: &mut PassedTypes) -> bool {
    passed.all(tables, ty, |part| match tables.type_kind(part) {
        TypeKind::Target(target) => target.properties().contains(TargetProperties::LOCAL),
        _ => true,
    })
}
