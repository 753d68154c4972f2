//! Building a function and getting its address, with irena and with Cranelift's own builder.

use std::hint::black_box;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, MemFlagsData};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Linkage, Module as _, default_libcall_names};
use irena::Module;
use irena::jit::{Effort, Jit, Options};

use crate::workloads::micro;
use crate::{FUNCTIONS, INSTS, best, row};

/// As many as `llvm_peer.cpp` compiles.
const COMPILED: usize = 300;

/// One module for each function, all in one JIT.
#[inline(never)]
fn build_and_jit(effort: Effort) -> Jit {
    let mut options = Options::default();
    options.effort = effort;
    let mut jit = Jit::with_options(options).expect("the host is supported");
    for index in 0..COMPILED {
        let mut module = Module::new("m");
        micro::build_function(&mut module, index, 20);
        jit.add(module).expect("the module is valid");
        black_box(jit.function(format!("f{index}")).expect("it compiles"));
    }
    jit
}

/// The function of [`micro::build_function`].
fn cranelift_build(function: &mut Function, scratch: &mut FunctionBuilderContext, target: TargetFrontendConfig) {
    function.signature.call_conv = target.default_call_conv;
    function.signature.params.extend([AbiParam::new(I64); 2]);
    function.signature.returns.push(AbiParam::new(I64));
    let mut b = FunctionBuilder::new(function, scratch);
    let (entry, exit, flags) = (b.create_block(), b.create_block(), MemFlagsData::trusted());
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    let (base, start) = (b.block_params(entry)[0], b.block_params(entry)[1]);
    let mut state = start;
    for round in 0..20 {
        let offset = b.ins().ishl_imm_u(state, 3);
        let address = b.ins().iadd(base, offset);
        let value = b.ins().load(I64, flags, address, 0);
        let sum = b.ins().iadd_imm_s(value, round + 1);
        let product = b.ins().imul(sum, state);
        let mixed = b.ins().bxor(product, value);
        let larger = b.ins().umax(mixed, sum);
        b.ins().store(flags, larger, address, 0);
        state = b.ins().band_imm_u(larger, 255);
        let (below, next) = (b.ins().icmp(IntCC::UnsignedLessThan, state, value), b.create_block());
        b.ins().brif(below, next, &[], exit, &[]);
        b.switch_to_block(next);
    }
    b.ins().return_(&[state]);
    b.switch_to_block(exit);
    b.ins().return_(&[start]);
    b.seal_all_blocks();
    b.finalize(target);
}

/// With the settings of irena's default effort.
fn cranelift_module() -> JITModule {
    let flags = [
        ("opt_level", "none"),
        ("regalloc_algorithm", "backtracking"),
        ("enable_verifier", "false"),
        ("enable_llvm_abi_extensions", "true"),
        ("preserve_frame_pointers", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
    ];
    JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).expect("the flags exist"))
}

#[inline(never)]
fn cranelift_build_and_jit() {
    let mut module = cranelift_module();
    let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
    for index in 0..COMPILED {
        cranelift_build(&mut context.func, &mut scratch, module.target_config());
        let id = module.declare_function(&format!("f{index}"), Linkage::Export, &context.func.signature);
        let id = id.expect("the name is new");
        module.define_function(id, &mut context).expect("it compiles");
        module.finalize_definitions().expect("there is memory");
        black_box(module.get_finalized_function(id));
        context.clear();
    }
}

pub fn time_all() {
    let (target, mut scratch) = (cranelift_module().target_config(), FunctionBuilderContext::new());
    let mut build = |function: &mut Function| cranelift_build(function, &mut scratch, target);
    let fresh = best(5, || {
        let mut functions: Vec<_> = (0..FUNCTIONS).map(|_| Function::new()).collect();
        functions.iter_mut().for_each(&mut build);
    });
    let mut function = Function::new();
    let reused = best(5, || {
        for _ in 0..FUNCTIONS {
            function.clear();
            build(black_box(&mut function));
        }
    });
    row("cranelift-build", fresh * 1e9 / INSTS, "ns/inst");
    row("cranelift-build-reused", reused * 1e9 / INSTS, "ns/inst");
    // The two take turns, since they differ by less than the machine drifts.
    let (mut theirs, mut ours) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..15 {
        theirs = theirs.min(best(1, cranelift_build_and_jit));
        ours = ours.min(best(1, || build_and_jit(Effort::default())));
    }
    row("cranelift-build+jit", theirs * 1e6 / COMPILED as f64, "us/function");
    // That never frees its code, so this is the row to set beside it. LLVM's side does, as the rows after it do.
    row("build+jit-kept", ours * 1e6 / COMPILED as f64, "us/function");
    for (name, effort) in
        [("build+jit", Effort::default()), ("build+jit-least", Effort::Least), ("build+jit-most", Effort::Most)]
    {
        row(name, best(7, || drop(build_and_jit(effort))) * 1e6 / COMPILED as f64, "us/function");
    }
}

/// One round of each side of `build+jit`, for a profiler.
pub fn once() {
    cranelift_build_and_jit();
    std::mem::forget(build_and_jit(Effort::default()));
}

/// The resident memory after each tenth of a million rounds of compiling a function and freeing it.
pub fn churn() -> std::io::Result<()> {
    let mut jit = Jit::new().expect("the host is supported");
    for round in 1..=1_000_000 {
        let mut module = Module::new("m");
        micro::build_function(&mut module, round, 1);
        let id = jit.add(module).expect("the module is valid");
        black_box(jit.function(format!("f{round}")).expect("it compiles"));
        jit.remove(id);
        if round % 100_000 == 0 {
            let status = std::fs::read_to_string("/proc/self/status")?;
            println!("{round:>8} {}", status.lines().find(|line| line.starts_with("VmRSS")).unwrap_or_default());
        }
    }
    Ok(())
}
