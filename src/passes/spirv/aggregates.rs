//! Replacing aggregates in signatures by `i32`, for a back end that restores them from a table.

use bumpalo::Bump;
use bumpalo::collections::CollectIn;

use crate::ir::{FunctionMut, FunctionType, InstRef, Metadata, Node, Op, Tables};
use crate::{Function, Inst, Module, Type};

/// A list that lasts for the work on one function or call.
type Scratch<'b, T> = bumpalo::collections::Vec<'b, T>;

/// What had its type changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Site {
    /// A function, and with it its direct calls.
    Function(Function),
    /// A call in this function, through a pointer or of inline assembly.
    Call(Function, Inst),
}

/// One row of the table that [`replace_aggregates`] returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retyped {
    /// What had its type changed.
    pub site: Site,
    /// The function type that it had. For a call, that has a parameter for every argument.
    pub original: Type,
}

/// `spirv-aggregates`: puts `i32` in the place of every struct and array that is passed or returned by value.
///
/// No conversions are inserted, so **the module is then in general not valid IR**: it can be printed, but not verified
/// or written as bitcode. The original types are returned, calls first, and recorded in `!spv.mutated_callsites` and
/// `!spv.cloned_funcs`. Panics if a body is unloaded.
pub fn replace_aggregates(module: &mut Module) -> Vec<Retyped> {
    let is_retyped = |&function: &Function| {
        let ty = module.global(function).value_type;
        let is_exempt =
            module.global_name(function).starts_with(b"llvm.") && module.signature(ty).result.is_aggregate();
        has_aggregates(module, ty) && !is_exempt
    };
    let functions: Vec<Function> = module.functions().filter(is_retyped).collect();
    // By the index of each function: its type, and whether that is to change.
    let mut callees = vec![(Type::VOID, false); module.global_bound()];
    module.functions().for_each(|function| callees[function.index()].0 = module.global(function).value_type);
    functions.iter().for_each(|function| callees[function.index()].1 = true);

    let (mut direct, mut indirect) = (Vec::new(), Vec::new());
    for body in module.bodies() {
        for block in body.blocks() {
            for call in body.insts(block) {
                let Some(info) = call.call_info() else { continue };
                let callee = call.operand(0).as_global();
                let (ty, will_change) = callee.map_or((Type::VOID, false), |callee| callees[callee.index()]);
                if ty != info.ty && passes_aggregates(call) {
                    indirect.push((body.id(), call.id()));
                } else if will_change && matches!(call.op(), Op::Call(..)) {
                    direct.extend(callee.map(|callee| (body.id(), call.id(), callee)));
                }
            }
        }
    }

    let (mut table, mut bump) = (Vec::new(), Bump::new());
    let calls = indirect.into_iter().map(|(function, call)| Site::Call(function, call));
    for site in calls.chain(functions.into_iter().map(Site::Function)) {
        let original = match site {
            Site::Call(function, call) => retype_indirect(module, &bump, function, call),
            Site::Function(function) => retype_function(module, &bump, function),
        };
        table.push(Retyped { site, original });
        bump.reset();
    }
    for (function, call, callee) in direct {
        let ty = module.global(callee).value_type;
        set_call_type(&mut module.body_mut(function), &bump, call, ty);
        bump.reset();
    }
    table
}

fn has_aggregates(tables: &Tables, ty: Type) -> bool {
    let signature = tables.signature(ty);
    signature.result.is_aggregate() || signature.params.iter().any(|param| param.is_aggregate())
}

fn passes_aggregates(call: InstRef<'_>) -> bool {
    call.ty().is_aggregate() || call.args().any(|arg| call.function().type_of(arg).is_aggregate())
}

fn replaced(ty: Type) -> Type {
    if ty.is_aggregate() { Type::I32 } else { ty }
}

fn without_aggregates(tables: &mut Tables, bump: &Bump, ty: Type) -> Type {
    let signature = tables.signature(ty);
    let (result, variadic) = (replaced(signature.result), signature.variadic);
    let params: Scratch<'_, Type> = signature.params.iter().copied().map(replaced).collect_in(bump);
    tables
        .try_function_type(FunctionType { params: &params, result, variadic })
        .expect("i32 can be passed and returned")
}

/// The name, then a position (-1 for the result) and a zero of the original type for each aggregate.
fn record(tables: &mut Tables, bump: &Bump, name: &[u8], original: Type) -> Node {
    let signature = tables.signature(original);
    let types: Scratch<'_, Type> =
        [signature.result].into_iter().chain(signature.params.iter().copied()).collect_in(bump);
    let mut fields = bumpalo::vec![in bump; tables.md_string(name)];
    for (position, ty) in (-1..).zip(types).filter(|(_, ty)| ty.is_aggregate()) {
        let pair = [tables.const_int(Type::I32, position), tables.const_zero(ty)].map(Metadata::from);
        fields.push(tables.md_tuple(&pair).into());
    }
    tables.md_tuple(&fields)
}

fn set_call_type(body: &mut FunctionMut<'_>, bump: &Bump, call: Inst, ty: Type) {
    let old = body.view().inst(call);
    let (op, flags, operands) = (old.op(), old.flags(), bump.alloc_slice_fill_iter(old.operands()));
    let site = body.changed_call_site(op.call_site().expect("it is a call"), |_, info| info.ty = ty);
    body.rewrite_unchecked(call, op.with_call_site(site), flags, body.signature(ty).result, operands);
}

/// Returns the original type.
fn retype_indirect(module: &mut Module, bump: &Bump, function: Function, call: Inst) -> Type {
    let mut body = module.body_mut(function);
    let (view, old) = (body.view(), body.view().inst(call));
    let args = bump.alloc_slice_fill_iter(old.args().map(|arg| view.type_of(arg)));
    let (result, variadic) = (old.ty(), old.call_info().is_some_and(|info| view.signature(info.ty).variadic));
    let name = match old.name() {
        b"" => [b"spv.mutated_callsite.", view.name(function)].concat(),
        own => [b"spv.named_mutated_callsite.", view.name(function), b".", own].concat(),
    };
    let original = body
        .try_function_type(FunctionType { params: args, result, variadic })
        .expect("the call has arguments of these types");
    let ty = without_aggregates(&mut body, bump, original);
    // The back end finds the call by its name, so it gets one even if it has no result.
    body.retype_unchecked(call, Type::I32);
    body.set_name(call, name);
    set_call_type(&mut body, bump, call, ty);
    let name = bump.alloc_slice_copy(body.view().name(call));
    let node = record(module, bump, name, original);
    module.named_metadata_mut("spv.mutated_callsites").push(node);
    original
}

/// Returns the original type.
fn retype_function(module: &mut Module, bump: &Bump, function: Function) -> Type {
    let (original, name) = (module.global(function).value_type, bump.alloc_slice_copy(module.global_name(function)));
    module.global_mut(function).value_type = without_aggregates(module, bump, original);
    module.move_global(function, None);
    if !module.is_declaration(function) {
        let mut body = module.body_mut(function);
        body.retype_return_unchecked(replaced(body.view().return_type()));
        for arg in body.view().args() {
            body.retype_unchecked(arg, replaced(body.type_of(arg)));
        }
    }
    let node = record(module, bump, name, original);
    module.named_metadata_mut("spv.cloned_funcs").push(node);
    original
}
