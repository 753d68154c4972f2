//! The two pieces of inline assembly that otherwise portable C has: `cpuid`, and the empty barrier.

use cranelift_codegen::ir::{InstBuilder, types};

use super::{Leaves, Lowering, shape};
use crate::Type;
use crate::ir::{InlineAsm, InstRef};
use crate::jit::error::{Outcome, refuse};
use crate::jit::host;

/// The registers of `cpuid`, in the order of [`host::cpuid`]'s result.
const REGISTERS: [&str; 4] = ["{ax}", "{bx}", "{cx}", "{dx}"];

/// Which of [`REGISTERS`] each output and each input is, if that is all that the constraints say.
fn registers(constraints: &[u8]) -> Option<(Vec<usize>, Vec<usize>)> {
    let named = |name: &str| REGISTERS.iter().position(|&register| register == name);
    let (mut outputs, mut inputs) = (Vec::new(), Vec::new());
    for constraint in str::from_utf8(constraints).ok()?.split(',').filter(|constraint| !constraint.starts_with('~')) {
        match constraint.strip_prefix('=') {
            Some(name) => outputs.push(named(name)?),
            None => inputs.push(named(constraint).or_else(|| outputs.get(constraint.parse::<usize>().ok()?).copied())?),
        }
    }
    Some((outputs, inputs))
}

impl Lowering<'_, '_, '_> {
    pub(super) fn assembly(&mut self, inst: InstRef<'_>, asm: InlineAsm<'_>) -> Outcome<Leaves> {
        let text = asm.text.trim_ascii();
        if text.is_empty() && inst.ty().is_void() && inst.args().is_empty() {
            self.b.ins().fence();
            return Ok(Leaves::new());
        }
        let Some((outputs, inputs)) = registers(asm.constraints).filter(|_| text == b"cpuid") else {
            return refuse("inline assembly");
        };
        let results = shape::leaves(&self.f, inst.ty())?;
        let mut types = inst.args().map(|arg| self.f.type_of(arg)).chain(results.iter().copied());
        if results.len() != outputs.len() || types.any(|ty| ty != Type::I32) {
            return refuse("inline assembly");
        }
        let mut before = [self.number(Type::I32, 0); REGISTERS.len()];
        for (register, arg) in inputs.into_iter().zip(inst.args()) {
            before[register] = self.scalar(arg)?;
        }
        let [leaf, _, sub_leaf, _] = before;
        let after = self.call_helper(host::cpuid(), &[leaf, sub_leaf], types::I128);
        let after = self.repack(&[after], Type::I128, Type::I32, REGISTERS.len() as u32);
        Ok(outputs.into_iter().map(|register| after[register]).collect())
    }
}
