//! Calls of intrinsics: the signature, then the rules that single intrinsics have.

mod assume;
mod frame;
mod numbers;
mod statepoint;
mod target;
mod vectors;

pub(super) use statepoint::check_pointer_queries;
pub(super) use target::is_dead_end;

use super::body::Traits;
use super::calls::Call;
use super::checker::{Checked, Checker, Mark};
use super::lookup::{self, Through};
use super::memo::Memos;
use super::{Rule, constants};
use crate::ir::{
    AttrKind, AttrPlace, CallingConvention, Constant, Function, FunctionRef, GlobalKind, Intrinsic, Intrinsic as I, Op,
    Tables, Type, Value, ensure, invalid,
};

impl<'m> Checker<'m> {
    /// The callee has a name that begins with `llvm.`. Its own rules count on `arguments_are_valid` for `immarg`.
    pub(super) fn intrinsic_call(&mut self, call: &Call<'m>, arguments_are_valid: bool) {
        let (tables, Some(callee)) = (call.body.tables(), call.callee) else { return };
        let declared = tables.global(callee).value_type;
        if declared != call.info.ty {
            let [declared, called] = [declared, call.info.ty].map(|ty| tables.show_type(ty));
            return self.fault(Rule::Intrinsic, None, format_args!("the intrinsic has type {declared}, not {called}"));
        }
        let Some(intrinsic) = tables.intrinsic_of(callee) else {
            if matches!(call.inst.op(), Op::Invoke(_)) {
                self.fault(Rule::Intrinsic, None, "an unknown intrinsic cannot be invoked");
            }
            return;
        };
        let outcome =
            self.declarations.once(callee.index(), Mark::VALID, |_| check_declaration(tables, callee, intrinsic));
        if self.note(Rule::Intrinsic, outcome) && arguments_are_valid {
            let outcome = check_use(call, intrinsic).and_then(|()| self.check_own_rules(call, intrinsic));
            self.note(Rule::Intrinsic, outcome.map_err(|cause| invalid!("{intrinsic}: {cause}")));
        }
    }

    /// Each file beside this one knows some of the intrinsics, and passes the others.
    fn check_own_rules(&mut self, call: &Call<'m>, intrinsic: Intrinsic) -> Checked {
        let body = call.body;
        match intrinsic {
            I::MEMCPY | I::MEMMOVE | I::MEMSET => {}
            I::LIFETIME_START | I::LIFETIME_END => {
                let is_poison = body.constant(call.arg(0)) == Some(Constant::Poison);
                ensure!(is_poison || is_alloca(body, call.arg(0)), "the argument must be an alloca or poison");
            }
            I::EXPERIMENTAL_NOALIAS_SCOPE_DECL => {
                let list = body.as_metadata(call.arg(0)).and_then(|list| body.tables().as_node(list));
                let list =
                    list.filter(|list| list.len() == 1).ok_or_else(|| invalid!("it needs a list of one scope"))?;
                self.check_scope_list(list)?;
            }
            I::EXPERIMENTAL_CONVERGENCE_ENTRY
            | I::EXPERIMENTAL_CONVERGENCE_ANCHOR
            | I::EXPERIMENTAL_CONVERGENCE_LOOP => {
                self.scratch.traits |= Traits::CONVERGENCE_CONTROL;
            }
            I::ASSUME => assume::check(call)?,
            I::LOCALESCAPE => self.check_local_escape(call)?,
            I::LOCALRECOVER => self.check_local_recover(call)?,
            I::CALLBR_LANDINGPAD => self.check_callbr_landing(call)?,
            I::EXPERIMENTAL_GC_RELOCATE => self.check_relocation(call)?,
            _ => {
                check_memory(call, intrinsic)?;
                check_control(call, &self.memos, intrinsic)?;
                frame::check(call, &self.memos, intrinsic)?;
                numbers::check(call, intrinsic)?;
                statepoint::check(call, &self.memos, intrinsic)?;
                target::check(call, intrinsic)?;
                vectors::check(call, intrinsic)?;
            }
        }
        Ok(())
    }

    fn check_callbr_landing(&mut self, call: &Call<'m>) -> Checked {
        let (body, block) = (call.body, call.inst.block());
        let source = body.definition(call.arg(0)).filter(|source| matches!(source.op(), Op::CallBr(_)));
        let source = source.ok_or_else(|| invalid!("the argument must be a callbr"))?.block();
        ensure!(call.inst.previous().is_none(), "it must be the first instruction of its block");
        let cfg = self.scratch.flow.graph_of(body);
        let (edges, falls_here) = (cfg.predecessors(block), cfg.successors(source).first() == Some(&block));
        let fits = edges.iter().all(|&from| from == source) && edges.len() > usize::from(falls_here);
        ensure!(fits, "its block must be reached only as an indirect target of that callbr");
        Ok(())
    }

    pub(super) fn deoptimize_conventions(&mut self) {
        let module = self.module;
        let is_it = |&function: &Function| module.intrinsic_of(function) == Some(I::EXPERIMENTAL_DEOPTIMIZE);
        let mut first = None;
        for function in module.functions().filter(is_it) {
            let convention = module.function(function).convention;
            if *first.get_or_insert(convention) != convention {
                self.enter(Some(function.into()));
                self.fault(
                    Rule::Intrinsic,
                    None,
                    "all declarations of this intrinsic need the same calling convention",
                );
            }
        }
    }
}

fn check_declaration(tables: &Tables, function: Function, intrinsic: Intrinsic) -> Checked {
    let ty = tables.global(function).value_type;
    let overloads = tables.intrinsic_overloads(intrinsic, tables.signature(ty));
    let overloads = overloads.ok_or_else(|| invalid!("{intrinsic} cannot have type {}", tables.show_type(ty)))?;
    let name = tables.intrinsic_name(intrinsic, &overloads, ty);
    ensure!(*name == *tables.global_name(function), "with this type, its name must be @{}", name.escape_ascii());
    Ok(())
}

fn check_use(call: &Call<'_>, intrinsic: Intrinsic) -> Checked {
    let mut typed = call.args.clone().zip(call.signature.params);
    let has_tile = typed.any(|(arg, &ty)| ty == Type::X86_AMX && arg.is_constant());
    ensure!(!has_tile, "an x86_amx argument cannot be a constant");
    let may_unwind = || {
        matches!(intrinsic, I::DONOTHING | I::CORO_RESUME | I::CORO_DESTROY | I::EXPERIMENTAL_GC_STATEPOINT)
            || [
                "llvm.seh.",
                "llvm.coro.await.suspend.",
                "llvm.experimental.patchpoint",
                "llvm.wasm.throw",
                "llvm.wasm.rethrow",
            ]
            .iter()
            .any(|stem| intrinsic.name().starts_with(stem))
    };
    ensure!(!matches!(call.inst.op(), Op::Invoke(_)) || may_unwind(), "it cannot be invoked");
    Ok(())
}

fn is_alloca(body: FunctionRef<'_>, value: Value) -> bool {
    body.definition(value).is_some_and(|inst| matches!(inst.op(), Op::Alloca(_)))
}

/// Arguments that must be constants below a bound, by position.
fn check_bounds(call: &Call<'_>, bounds: &[(usize, u64)]) -> Checked {
    for &(index, bound) in bounds {
        ensure!(call.number(index).is_some_and(|number| number < bound), "argument {index} must be below {bound}");
    }
    Ok(())
}

fn check_element_type(call: &Call<'_>, index: usize) -> Checked {
    ensure!(call.has(index, AttrKind::ElementType), "argument {index} needs the elementtype attribute");
    Ok(())
}

fn check_memory(call: &Call<'_>, intrinsic: Intrinsic) -> Checked {
    let (body, result) = (call.body, call.signature.result);
    match intrinsic {
        I::MEMCPY_ELEMENT_UNORDERED_ATOMIC
        | I::MEMMOVE_ELEMENT_UNORDERED_ATOMIC
        | I::MEMSET_ELEMENT_UNORDERED_ATOMIC => {
            let size = call.number(3).filter(|size| size.is_power_of_two());
            let size = size.ok_or_else(|| invalid!("the element size must be a power of two"))?;
            for index in (0..2).filter(|&index| call.arg_type(index).is_pointer()) {
                let align =
                    body.int_attr(body.attrs_at(call.info.attributes, AttrPlace::Param(index)), AttrKind::Align);
                ensure!(align >= Some(size), "argument {index} needs an alignment of at least {size}");
            }
        }
        I::EXPERIMENTAL_MEMSET_PATTERN => ensure!(body.is_sized(call.arg_type(1)), "the pattern must have a size"),
        I::PREFETCH => check_bounds(call, &[(1, 2), (2, 4), (3, 2)])?,
        I::INVARIANT_START => ensure!(body.as_i64(call.arg(0)) >= Some(-1), "the size cannot be below -1"),
        I::PRESERVE_ARRAY_ACCESS_INDEX | I::PRESERVE_STRUCT_ACCESS_INDEX => check_element_type(call, 0)?,
        I::PTRMASK => {
            let (pointer, mask) = (call.arg_type(0), call.arg_type(1));
            ensure!(body.scalar_type(pointer).is_pointer(), "the first argument must be a pointer or a vector of them");
            vectors::check_lanes(call, pointer, mask)?;
            constants::check_address_width(&body, pointer, mask)?;
        }
        I::THREAD_POINTER => {
            let space = body.data_layout().globals_space();
            ensure!(
                result.address_space() == Some(space),
                "the result must be in address space {space}, as globals are"
            );
        }
        I::THREADLOCAL_ADDRESS => {
            let is_thread_local =
                lookup::global(&body, call.arg(0)).is_some_and(|(_, data)| data.thread_local.is_some());
            ensure!(is_thread_local, "the argument must be a thread-local global");
        }
        I::RELOC_NONE => ensure!(call.string(0).is_some(), "the argument must be a metadata string"),
        _ => {}
    }
    Ok(())
}

fn check_control(call: &Call<'_>, memos: &Memos, intrinsic: Intrinsic) -> Checked {
    let (body, result) = (call.body, call.signature.result);
    match intrinsic {
        I::EXPERIMENTAL_GUARD | I::EXPERIMENTAL_DEOPTIMIZE => {
            ensure!(call.bundles("deopt").count() == 1, "it needs a \"deopt\" bundle");
            if intrinsic == I::EXPERIMENTAL_DEOPTIMIZE {
                ensure!(result == body.return_type(), "it must have the result type of its caller");
                let ret = call.inst.next().filter(|next| next.op() == Op::Ret);
                let returns_it = ret.is_some_and(|ret| ret.operands().all(|value| value == call.inst.value()));
                ensure!(returns_it, "a ret of its result must follow it");
            }
        }
        I::EXPERIMENTAL_PATCHPOINT if call.info.convention == CallingConvention::ANYREG => {
            let is_single = !result.is_aggregate() && !matches!(result, Type::VOID | Type::TOKEN);
            ensure!(is_single, "with anyregcc, the result must fit a register");
        }
        I::EH_EXCEPTIONCODE | I::EH_EXCEPTIONPOINTER => {
            let is_catch = body.definition(call.arg(0)).is_some_and(|pad| pad.op() == Op::CatchPad);
            ensure!(is_catch, "the argument must be a catchpad");
        }
        I::INIT_TRAMPOLINE => {
            let nested = lookup::function(&body, Through::Casts.value(body, memos, call.arg(1)));
            ensure!(nested.is_some(), "the second argument must be a function");
        }
        I::CORO_ID => {
            let info = Through::Casts.value(body, memos, call.arg(3));
            let table = lookup::global(&body, info).and_then(|(_, data)| match data.kind {
                GlobalKind::Variable(variable) if variable.constant && !variable.externally_initialized => {
                    variable.initializer.filter(|_| !data.linkage.is_interposable() && data.value_type.is_aggregate())
                }
                _ => None,
            });
            let is_table = table.is_some_and(|table| matches!(body.constant(table), Some(Constant::Aggregate(_))));
            ensure!(is_table || body.is_zero(info), "the last argument must be null, or a constant struct or array");
        }
        _ => {}
    }
    Ok(())
}
