//! What can be told of a pointer without running the program.

use crate::ir::{
    Align, AttachmentKind, AttrKind, AttrPlace, Attribute, CastOp, Constant, FunctionRef, GlobalData, GlobalKind,
    Linkage, Op, Sanitizers, ValueKind,
};
use crate::passes::asan::Context;
use crate::{Global, Intrinsic, Type, Value};

/// How many steps a pointer is followed back.
const STEPS: usize = 10;

/// Whether a pointer plainly comes from a parameter or from memory, as most do. That spares adding up its offsets.
#[inline]
pub(super) fn has_unknown_origin(function: FunctionRef<'_>, mut pointer: Value) -> bool {
    for _ in 0..STEPS {
        let Some(inst) = function.definition(pointer) else { return !pointer.is_constant() };
        match inst.op() {
            Op::Gep(_) => pointer = inst.operand(0),
            Op::Phi(_) => return inst.operands().len() > 2,
            op => return matches!(op, Op::Load(..)),
        }
    }
    false
}

/// The value that a pointer leads back to by constant offsets, and their sum.
pub(super) fn origin(context: &Context<'_>, function: FunctionRef<'_>, pointer: Value) -> (Value, i64) {
    let (mut base, mut total) = (pointer, 0_i64);
    for _ in 0..STEPS {
        let Some((next, offset)) = step_back(context, function, base) else { break };
        (base, total) = (next, total.wrapping_add(offset));
    }
    let space = function.type_of(pointer).address_space().unwrap_or_default();
    let unused = 64_u32.saturating_sub(function.data_layout().pointer(space).index_bits);
    (base, total << unused >> unused)
}

#[inline]
fn step_back(context: &Context<'_>, function: FunctionRef<'_>, pointer: Value) -> Option<(Value, i64)> {
    let Some(inst) = function.definition(pointer) else {
        return match function.constant(pointer)? {
            Constant::Expr(expr) => through(function, expr.op, expr.operands.iter().copied()),
            Constant::Global(global) => match function.global(global) {
                data @ GlobalData { kind: GlobalKind::Alias(aliasee), .. } if !context.is_interposable(data) => {
                    Some((*aliasee, 0))
                }
                _ => None,
            },
            _ => None,
        };
    };
    match inst.op() {
        Op::Phi(_) => (inst.operands().len() == 2).then(|| (inst.operand(0), 0)),
        Op::Call(..) | Op::Invoke(_) => {
            let is_copy =
                matches!(inst.intrinsic(), Some(Intrinsic::LAUNDER_INVARIANT_GROUP | Intrinsic::STRIP_INVARIANT_GROUP));
            let is_returned =
                |&index: &usize| is_copy || inst.call_attr(AttrPlace::Param(index), AttrKind::Returned).is_some();
            Some((inst.args().get((0..inst.args().len()).find(is_returned)?)?, 0))
        }
        op => through(function, op, inst.operands()),
    }
}

#[inline]
fn through(function: FunctionRef<'_>, op: Op, mut operands: impl Iterator<Item = Value>) -> Option<(Value, i64)> {
    match op {
        Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast, _) => Some((operands.next()?, 0)),
        Op::Gep(source) => Some((operands.next()?, constant_offset(function, source, operands)?)),
        _ => None,
    }
}

pub(super) fn constant_offset(
    function: FunctionRef<'_>,
    source: Type,
    indices: impl Iterator<Item = Value>,
) -> Option<i64> {
    let (mut outer, mut offset) = (None::<Type>, 0_i64);
    for index in indices {
        let index = function.as_i64(index)?;
        let inner = outer.map_or(Some(source), |outer| function.member_type(outer, index as u64))?;
        let step = match outer {
            _ if index == 0 => 0,
            Some(outer) if outer.is_struct() => function.field_offsets(outer)[index as usize] as i64,
            _ => index.wrapping_mul(function.alloc_size(inner).fixed()? as i64),
        };
        (outer, offset) = (Some(inner), offset.wrapping_add(step));
    }
    Some(offset)
}

/// The size of a variable, if it has that size and may be touched from the program's start to its end.
pub(super) fn settled_size(context: &Context<'_>, function: FunctionRef<'_>, global: Global) -> Option<u64> {
    let data = function.global(global);
    let variable = data.as_variable().filter(|variable| variable.initializer.is_some())?;
    let poisoned_at_first =
        context.options.initialization_order && variable.sanitizers.contains(Sanitizers::DYNAMIC_INIT);
    if poisoned_at_first || context.is_interposable(data) || !function.is_sized(data.value_type) {
        return None;
    }
    function.alloc_size(data.value_type).fixed()
}

/// The alignment that a pointer's own definition promises.
#[doc(alias = "getPointerAlignment")]
pub(super) fn known_align(function: FunctionRef<'_>, pointer: Value) -> Align {
    let bytes = match pointer.kind() {
        ValueKind::Global(global) => return global_align(function, global),
        ValueKind::Arg(index) => {
            let attributes = function.function_attrs(function.id(), AttrPlace::Param(index));
            let result = function.type_attr(attributes, AttrKind::StructRet).filter(|&ty| function.is_sized(ty));
            function.int_attr(attributes, AttrKind::Align).or(result.map(|ty| function.abi_align(ty).bytes()))
        }
        ValueKind::Inst(inst) => {
            let inst = function.inst(inst);
            match (inst.op(), inst.call_attr(AttrPlace::Return, AttrKind::Align)) {
                (Op::Alloca(alloca), _) => return alloca.align,
                (_, Some(Attribute::Int(_, bytes))) => Some(bytes),
                _ => inst
                    .attachment(AttachmentKind::ALIGN)
                    .and_then(|node| function.as_u64(function.node(node).field(0).as_value()?)),
            }
        }
        _ => {
            let address = match function.constant(pointer) {
                Some(Constant::Null) => Some(0),
                Some(Constant::Expr(expr)) if matches!(expr.op, Op::Cast(CastOp::IntToPtr, _)) => {
                    function.as_u64(expr.operands[0])
                }
                _ => None,
            };
            address.map(|address| 1 << address.trailing_zeros().min(Align::MAX.log2().into()))
        }
    };
    bytes.and_then(Align::try_new).unwrap_or(Align::ONE)
}

fn global_align(function: FunctionRef<'_>, global: Global) -> Align {
    let data = function.global(global);
    let ty = data.value_type;
    match (data.as_variable(), data.align) {
        (Some(_), Some(align)) => align,
        (Some(variable), None) if function.is_sized(ty) => {
            let is_ours = variable.initializer.is_some()
                && !data.linkage.is_weak_for_linker()
                && data.linkage != Linkage::AvailableExternally;
            match is_ours {
                // Back ends give large variables more than their type asks for.
                true if function.size_in_bits(ty).min > 128 => function.preferred_align(ty).max(Align::new(16)),
                true => function.preferred_align(ty),
                false => function.abi_align(ty),
            }
        }
        _ => Align::ONE,
    }
}
