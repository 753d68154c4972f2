//! Operand bundles.

use smallvec::SmallVec;

use super::Call;
use crate::ir::{AttrKind, InstRef, Intrinsic, Op, Type, Value};
use crate::verify::body::Traits;
use crate::verify::checker::Checker;
use crate::verify::{Rule, lookup};

const ATTACHED_CALL: &str = "clang.arc.attachedcall";

/// Whether an operand is in the one bundle that may name an intrinsic.
pub(in crate::verify) fn is_attached_call(user: InstRef<'_>, index: usize) -> bool {
    let mut end = 1 + user.args().len();
    user.bundles().any(|bundle| {
        let start = end;
        end += bundle.operands.len();
        (start..end).contains(&index) && user.function().bytes(bundle.tag) == ATTACHED_CALL.as_bytes()
    })
}

impl Checker<'_> {
    pub(super) fn bundles(&mut self, call: &Call<'_>) {
        if call.bundles("convergencectrl").next().is_some() {
            self.scratch.traits |= Traits::CONVERGENCE_CONTROL;
        }
        let mut seen = SmallVec::<[_; 4]>::new();
        for bundle in call.inst.bundles() {
            let tag = call.body.bytes(bundle.tag);
            let operands: SmallVec<[Value; 4]> = bundle.operands.collect();
            let Some((fits, expected)) = shape(call, tag, &operands) else { continue };
            let shown = tag.escape_ascii();
            if seen.contains(&tag) {
                self.fault(Rule::Call, None, format_args!("a call can have only one \"{shown}\" bundle"));
                continue;
            }
            seen.push(tag);
            if !fits {
                self.fault(Rule::Call, None, format_args!("a \"{shown}\" bundle needs {expected}"));
            }
        }
    }
}

/// For a tag that LLVM knows: whether the bundle is as it should be, and how that is.
fn shape(call: &Call<'_>, tag: &[u8], operands: &[Value]) -> Option<(bool, &'static str)> {
    let body = call.body;
    let only = |test: &dyn Fn(Value) -> bool| matches!(*operands, [value] if test(value));
    let is_i32 = |value| lookup::is_integer(&body, value) && body.type_of(value) == Type::I32;
    Some(match tag {
        b"deopt" | b"gc-transition" | b"gc-live" => (true, ""),
        b"funclet" => {
            let is_pad =
                |pad| body.definition(pad).is_some_and(|pad| matches!(pad.op(), Op::CatchPad | Op::CleanupPad));
            (only(&is_pad), "one catchpad or cleanuppad")
        }
        b"cfguardtarget" => (operands.len() == 1, "one operand"),
        b"kcfi" => (only(&is_i32), "one i32 constant"),
        b"ptrauth" => {
            let fits = matches!(*operands, [key, extra] if is_i32(key) && body.type_of(extra) == Type::I64);
            (fits && call.function().is_none(), "an indirect call, an i32 constant and an i64")
        }
        b"preallocated" => {
            let is_setup = |token| Call::producing(body, token, Intrinsic::CALL_PREALLOCATED_SETUP).is_some();
            (only(&is_setup), "one token from llvm.call.preallocated.setup")
        }
        _ if tag == ATTACHED_CALL.as_bytes() => {
            let result = call.signature.result;
            let has_object = result.is_pointer() || (result.is_void() && call.is(AttrKind::NoReturn));
            let takes_object = |value| {
                let name = body.as_function(value).map_or(&[][..], |function| body.global_name(function));
                matches!(
                    name.strip_prefix(b"llvm.objc.").or(name.strip_prefix(b"objc_")).unwrap_or_default(),
                    b"retainAutoreleasedReturnValue"
                        | b"claimAutoreleasedReturnValue"
                        | b"unsafeClaimAutoreleasedReturnValue"
                )
            };
            (has_object && only(&takes_object), "a call that returns a pointer or never, and a function to claim it")
        }
        _ => return None,
    })
}
