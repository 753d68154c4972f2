//! Which funclet each block runs in, under the personalities that outline handlers.

use crate::ir::{FunctionRef, Op};
use crate::{Block, Inst};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Funclet {
    Unreachable,
    /// The function itself.
    Main,
    /// The one that this pad begins.
    Pad(Inst),
    Several,
}

/// By [`Block::index`].
#[doc(alias = "colorEHFunclets")]
pub(super) struct Funclets(Vec<Funclet>);

const PERSONALITIES: [&str; 6] = [
    "__CxxFrameHandler3",
    "_except_handler3",
    "_except_handler4",
    "__C_specific_handler",
    "ProcessCLRException",
    "__gxx_wasm_personality_v0",
];

impl Funclets {
    /// `None` unless the function's personality has funclets.
    pub fn of(function: FunctionRef<'_>) -> Option<Self> {
        let name = function.global_name(function.function(function.id()).personality?.as_global()?);
        // Arm64EC marks its own symbols so.
        let name = name.strip_prefix(b"#").unwrap_or(name);
        PERSONALITIES.iter().find(|personality| personality.as_bytes() == name)?;

        let mut funclets = vec![Funclet::Unreachable; function.block_bound()];
        let mut pending = vec![(function.entry()?, Funclet::Main)];
        while let Some((block, entered_from)) = pending.pop() {
            let pad = function.first_non_phi(block).filter(|first| first.op().is_pad());
            let funclet = match (funclets[block.index()], pad.map_or(entered_from, |pad| Funclet::Pad(pad.id()))) {
                (Funclet::Unreachable, new) => new,
                (old, new) if old == new || old == Funclet::Several => continue,
                _ => Funclet::Several,
            };
            funclets[block.index()] = funclet;
            let onward = match function.terminator(block) {
                Some(leave) if leave.op() == Op::CatchRet => {
                    let parent = |pad: Inst| function.inst(pad).operand(0).as_inst();
                    parent(leave.id()).and_then(parent).and_then(parent).map_or(Funclet::Main, Funclet::Pad)
                }
                _ => funclet,
            };
            pending.extend(function.successors(block).map(|successor| (successor, onward)));
        }
        Some(Self(funclets))
    }

    pub fn at(&self, block: Block) -> Funclet {
        self.0[block.index()]
    }
}
