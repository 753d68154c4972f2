//! Cranelift, set up for the host, and the memory that is reused between functions.

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::types::I128;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::{FuncId, ModuleReloc};

use super::Error;
use super::batch::Linker;
use super::error::{Outcome, refuse};
use super::lower::{self, Scratch};
use super::memory::MachineCode;
use crate::ir::FunctionRef;
use crate::passes::Mem2Reg;

/// How much compile time is spent on the speed of the code.
#[doc(alias = "CodeGenOptLevel")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// No optimisation, and registers allocated in one pass.
    Least,
    /// No optimisation, but good use of registers.
    #[default]
    Normal,
    /// Cranelift's optimiser as well, except in functions with integers of over 64 bits.
    Most,
}

pub(super) struct Compiler {
    pub isa: OwnedTargetIsa,
    /// Not for functions with `i128`, of which the optimiser makes operations that the back end lacks.
    optimising: Option<OwnedTargetIsa>,
    pub mem2reg: Mem2Reg,
    context: Context,
    builder: FunctionBuilderContext,
    scratch: Scratch,
}

fn host_isa(effort: Effort) -> Result<OwnedTargetIsa, Error> {
    let unsupported = |cause: &str| Error::Host(format!("the JIT does not support this host: {cause}"));
    if !cfg!(all(target_arch = "x86_64", target_os = "linux", target_pointer_width = "64")) {
        return Err(unsupported("it needs x86-64 Linux"));
    }
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", if effort == Effort::Most { "speed" } else { "none" }),
        ("regalloc_algorithm", if effort == Effort::Least { "single_pass" } else { "backtracking" }),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("enable_llvm_abi_extensions", "true"),
        // Arguments on the stack are found through it.
        ("preserve_frame_pointers", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    let isa = cranelift_native::builder().map_err(unsupported)?.finish(settings::Flags::new(flags));
    isa.map_err(|cause| unsupported(&cause.to_string()))
}

impl Compiler {
    pub(super) fn new(effort: Effort) -> Result<Self, Error> {
        let (isa, optimising) = match effort {
            Effort::Most => (host_isa(Effort::Normal)?, Some(host_isa(effort)?)),
            _ => (host_isa(effort)?, None),
        };
        let (mem2reg, builder, scratch) = Default::default();
        Ok(Self { isa, optimising, mem2reg, context: Context::new(), builder, scratch })
    }

    pub(super) fn compile(&mut self, body: FunctionRef<'_>, linker: Linker<'_>, number: u32) -> Outcome<MachineCode> {
        let Self { isa, optimising, context, builder, scratch, .. } = self;
        context.clear();
        let mut b = FunctionBuilder::new(&mut context.func, builder);
        if let Err(refusal) = lower::function(body, &mut b, linker, scratch) {
            *builder = FunctionBuilderContext::new();
            return Err(refusal);
        }
        b.seal_all_blocks();
        b.finalize(isa.frontend_config());
        let dfg = &context.func.dfg;
        let isa =
            optimising.as_ref().filter(|_| dfg.values().all(|value| dfg.value_type(value) != I128)).unwrap_or(isa);
        if let Err(error) = context.compile(&**isa, &mut ControlPlane::default()) {
            return refuse(format_args!("this function, which Cranelift refuses ({:?})", error.inner));
        }
        let buffer = &context.compiled_code().expect("it was just compiled").buffer;
        let relocation = |found| ModuleReloc::from_mach_reloc(found, &context.func, FuncId::from_u32(number));
        let asked = body.global(body.id()).align.map_or(0, |align| align.bytes());
        if asked > 4096 {
            return refuse("functions aligned to more than a page");
        }
        Ok(MachineCode {
            bytes: buffer.data().to_vec(),
            align: asked.max(buffer.alignment.into()).max(16),
            relocations: buffer.relocs().iter().map(relocation).collect(),
        })
    }
}
