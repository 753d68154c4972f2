//! Intrinsics of single targets.

use super::{check_bounds, check_element_type};
use crate::ir::{
    AttrKind, AttrPlace, CallingConvention as C, InstRef, Intrinsic, Op, Type, Value, ValueKind, ensure, invalid,
};
use crate::verify::calls::Call;
use crate::verify::checker::Checked;
use crate::verify::lookup;

pub(super) fn check(call: &Call<'_>, intrinsic: Intrinsic) -> Checked {
    match &intrinsic.name()["llvm.".len()..] {
        "aarch64.ldaxr" | "aarch64.ldxr" | "arm.ldaex" | "arm.ldrex" => check_element_type(call, 0),
        "aarch64.stlxr" | "aarch64.stxr" | "arm.stlex" | "arm.strex" => check_element_type(call, 1),
        "aarch64.prefetch" => check_bounds(call, &[(1, 2), (2, 4), (3, 2), (4, 2)]),
        "aarch64.range.prefetch" => check_bounds(call, &[(1, 2), (2, 2)]),
        "nvvm.setmaxnreg.inc.sync.aligned.u32" | "nvvm.setmaxnreg.dec.sync.aligned.u32" => {
            ensure!(call.number(0).is_some_and(|count| count % 8 == 0), "the count must be a multiple of 8");
            Ok(())
        }
        name => name.strip_prefix("amdgcn.").map_or(Ok(()), |name| check_amdgpu(call, name)),
    }
}

/// Whether a parameter of the caller is `inreg`; `None` for any other value.
fn is_scalar_parameter(call: &Call<'_>, value: Value) -> Option<bool> {
    let ValueKind::Arg(index) = value.kind() else { return None };
    Some(lookup::param_has(call.body, index, AttrKind::InReg))
}

fn check_amdgpu(call: &Call<'_>, name: &str) -> Checked {
    let body = call.body;
    let caller = body.function(body.id()).convention;
    let is_chained = matches!(caller, C::AMDGPU_CS_CHAIN | C::AMDGPU_CS_CHAIN_PRESERVE);
    let space = || call.arg_type(0).address_space().unwrap_or_default().get();
    match name {
        "cs.chain" => {
            let is_shader = matches!(caller, C::AMDGPU_CS | C::AMDGPU_ES | C::AMDGPU_GS)
                || matches!(caller, C::AMDGPU_HS | C::AMDGPU_LS | C::AMDGPU_VS);
            ensure!(is_chained || is_shader, "a function of this calling convention cannot call it");
            let fits = call.has(2, AttrKind::InReg) && !call.has(3, AttrKind::InReg);
            ensure!(fits, "argument 2 must be inreg, and argument 3 must not");
            ensure!(call.inst.next().is_some_and(is_dead_end), "unreachable must follow it");
        }
        "init.exec.from.input" => {
            ensure!(is_scalar_parameter(call, call.arg(0)) == Some(true), "the input must be an inreg parameter");
        }
        "set.inactive.chain.arg" => {
            ensure!(is_chained, "its caller must be amdgpu_cs_chain or amdgpu_cs_chain_preserve");
            let fits = !call.has(1, AttrKind::InReg) && is_scalar_parameter(call, call.arg(1)) == Some(false);
            ensure!(fits, "the value for inactive lanes must be a parameter that is not inreg");
        }
        "call.whole.wave" => check_whole_wave(call)?,
        "s.prefetch.data" => ensure!(matches!(space(), 0 | 1 | 4 | 10..), "it needs global or constant memory"),
        "mfma.scale.f32.16x16x128.f8f6f4" | "mfma.scale.f32.32x32x64.f8f6f4" => {
            check_formats(call, [(0, 3), (1, 4)], 1)?
        }
        "wmma.f32.16x16x128.f8f6f4" | "wmma.scale.f32.16x16x128.f8f6f4" | "wmma.scale16.f32.16x16x128.f8f6f4" => {
            check_formats(call, [(1, 0), (3, 2)], 2)?;
        }
        _ if name.starts_with("cooperative.atomic.") => {
            ensure!(space() <= 1, "it needs a generic or global pointer");
            let scope = body.as_metadata(call.arg(call.args.len() - 1)).and_then(|scope| body.as_node(scope));
            let is_named = scope.is_some_and(|scope| scope.len() == 1 && body.as_string(scope.field(0)).is_some());
            ensure!(is_named, "the last argument must be a node that holds one string");
        }
        _ => {}
    }
    Ok(())
}

pub(in crate::verify) fn is_dead_end(inst: InstRef<'_>) -> bool {
    let called = Call::of(inst).and_then(|call| call.intrinsic());
    inst.op() == Op::Unreachable || called.map(Intrinsic::name) == Some("llvm.amdgcn.unreachable")
}

fn check_whole_wave(call: &Call<'_>) -> Checked {
    let body = call.body;
    let target = lookup::function(&body, call.arg(0));
    let target = target.filter(|&target| body.function(target).convention == C::AMDGPU_GFX_WHOLE_WAVE);
    let target = target.ok_or_else(|| invalid!("the first argument must be an amdgpu_gfx_whole_wave function"))?;
    let params = body.signature(body.global(target).value_type).params;
    ensure!(params.len() == call.args.len(), "the target takes {} arguments", params.len());
    for (index, &ty) in params.iter().enumerate().skip(1) {
        let attributes = body.function_attrs(target, AttrPlace::Param(index));
        let in_register = body.has_attr(attributes, AttrKind::InReg);
        let alike = call.arg_type(index) == ty && call.has(index, AttrKind::InReg) == in_register;
        ensure!(alike, "argument {index} must have the type and the inreg of the target's parameter");
    }
    Ok(())
}

/// Each pair is the position of a matrix and of its format. An 8-bit format takes `8 * scale` registers.
fn check_formats(call: &Call<'_>, pairs: [(usize, usize); 2], scale: u32) -> Checked {
    for (matrix, format) in pairs {
        let bits = call.number(format).and_then(|format| [8, 8, 6, 6, 4].get(format as usize));
        let bits = *bits.ok_or_else(|| invalid!("argument {format} is not a matrix format"))?;
        let ty = call.arg_type(matrix);
        let lanes = call.body.lanes(ty).filter(|lanes| !lanes.scalable && call.body.scalar_type(ty) == Type::I32);
        let fits =
            [4, 6, 8].into_iter().any(|size| size >= bits && lanes.is_some_and(|lanes| lanes.min == size * scale));
        ensure!(fits, "argument {matrix} is not a vector of i32 that holds its format");
    }
    Ok(())
}
