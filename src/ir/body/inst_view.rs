//! Reading an instruction.

use super::{FunctionRef, Operands};
use crate::ir::inst::{Code, InstData};
use crate::ir::storage::{Ref, RefKind};
use crate::ir::{
    AttachmentKind, Attachments, AttrKind, AttrPlace, Attribute, Block, CallInfo, CallSite, Flags, Function, Inst,
    Intrinsic, Node, Op, Str, Type, Value,
};

/// An instruction, to read.
#[derive(Clone, Copy)]
pub struct InstRef<'m> {
    pub(super) function: FunctionRef<'m>,
    pub(super) raw: Ref,
    pub(super) data: &'m InstData,
}

/// An operand bundle of a call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bundle<'m> {
    /// The tag, such as `deopt`.
    pub tag: Str,
    /// Its operands.
    pub operands: Operands<'m>,
}

impl<'m> InstRef<'m> {
    /// Its handle.
    #[inline(always)]
    pub fn id(self) -> Inst {
        Inst { raw: self.raw, tag: self.function.body.tag }
    }

    /// Its result.
    #[inline(always)]
    pub fn value(self) -> Value {
        self.id().into()
    }

    /// The body that it is in.
    #[inline(always)]
    pub fn function(self) -> FunctionRef<'m> {
        self.function
    }

    /// The block that it is in.
    #[doc(alias = "getParent")]
    #[inline(always)]
    pub fn block(self) -> Block {
        Block { raw: self.function.body.block_of(self.data), tag: self.function.body.tag }
    }

    /// The next instruction of its block.
    #[inline]
    pub fn next(self) -> Option<Self> {
        self.function.inst_at(self.function.body.insts.next(self.raw))
    }

    /// The previous instruction of its block.
    #[inline]
    pub fn previous(self) -> Option<Self> {
        self.function.inst_at(self.function.body.insts.previous(self.raw))
    }

    /// What it does.
    #[inline(always)]
    pub fn op(self) -> Op {
        self.data.op(self.function.tables.tag)
    }

    /// Its flags.
    #[inline(always)]
    pub fn flags(self) -> Flags {
        self.data.flags()
    }

    /// The type of its result; `void` if it has none.
    #[inline(always)]
    pub fn ty(self) -> Type {
        self.data.ty.tagged(self.function.tables.tag)
    }

    /// Its operands, in the order that [`Op`] gives.
    #[inline(always)]
    pub fn operands(self) -> Operands<'m> {
        Operands { refs: self.data.operands(&self.function.body.pool), tags: self.function.tags() }
    }

    /// Whether an operand is of one of these kinds. It is quicker than a look at each.
    #[inline(always)]
    pub(crate) fn has_operand_of<const N: usize>(self, kinds: [RefKind; N]) -> bool {
        let mut wanted = 0;
        for kind in kinds {
            wanted |= 1 << kind as u32;
        }
        self.fold_operands(0, |kinds, operand| kinds | operand.kind_bit()) & wanted != 0
    }

    /// Folds over the operands, in order, and then over up to three plain numbers. That saves a loop.
    #[inline(always)]
    pub(crate) fn fold_operands<T>(self, start: T, add: impl FnMut(T, Ref) -> T) -> T {
        self.data.fold_words(&self.function.body.pool, start, add)
    }

    /// The operand at this position. Panics if there is none.
    #[inline(always)]
    #[track_caller]
    pub fn operand(self, index: usize) -> Value {
        self.operands().get(index).expect("the instruction has no such operand")
    }

    /// Its debug location.
    #[doc(alias = "getDebugLoc")]
    #[inline(always)]
    pub fn location(self) -> Option<Node> {
        self.data.location.some().map(|raw| Node { raw, tag: self.function.tables.tag })
    }

    /// Its metadata, apart from the location.
    #[inline(always)]
    pub fn attachments(self) -> Attachments {
        let id = self.function.body.side.as_ref().map_or(0, |side| side.attachments.get(self.raw.slot()));
        Attachments::new(id, self.function.tables.tag)
    }

    /// Its metadata of one kind.
    #[doc(alias = "getMetadata")]
    #[inline]
    pub fn attachment(self, kind: AttachmentKind) -> Option<Node> {
        if kind == AttachmentKind::DBG {
            self.location()
        } else {
            self.function.find_attachment(self.attachments(), kind)
        }
    }

    /// The name of its result; empty if it has none.
    #[inline]
    pub fn name(self) -> &'m [u8] {
        self.function.name(self.id())
    }

    /// As [`Op::call_site`], and quicker.
    #[inline(always)]
    pub(crate) fn call_site(self) -> Option<CallSite> {
        self.data.call_site(self.function.tables.tag)
    }

    /// The type that an `alloca` or a `getelementptr` names, and `void` for any other instruction.
    #[inline(always)]
    pub(crate) fn element_type(self) -> Type {
        self.data.element_type().tagged(self.function.tables.tag)
    }

    /// The type, attributes, convention and bundles of a `call`, `invoke` or `callbr`.
    #[inline(always)]
    pub fn call_info(self) -> Option<CallInfo<'m>> {
        Some(self.function.tables.call_info(self.call_site()?))
    }

    /// The function that a call names directly, if it is called with its own type.
    #[doc(alias = "getCalledFunction")]
    #[inline]
    pub fn called_function(self) -> Option<Function> {
        let ty = self.call_info()?.ty;
        self.function.as_function(self.operand(0)).filter(|&callee| self.function.global(callee).value_type == ty)
    }

    /// The intrinsic that a call calls.
    #[inline]
    pub fn intrinsic(self) -> Option<Intrinsic> {
        self.function.intrinsic_of(self.called_function()?)
    }

    /// The arguments of a call; none for other instructions.
    #[inline]
    pub fn args(self) -> Operands<'m> {
        let operands = self.operands();
        let Some(info) = self.call_info() else { return operands.slice(..0) };
        let targets = match self.data.code {
            Code::Call(_) => 0,
            Code::Invoke => 2,
            _ => operands.refs.iter().rev().take_while(|operand| operand.is(RefKind::Block)).count(),
        };
        let end = operands.len().saturating_sub(targets + info.bundle_operand_count());
        operands.slice(end.min(1)..end)
    }

    /// The operand bundles of a call; none for other instructions.
    pub fn bundles(self) -> impl ExactSizeIterator<Item = Bundle<'m>> + Clone + use<'m> {
        let mut end = 1 + self.args().len();
        self.call_info().map_or(&[][..], |info| info.bundles).iter().map(move |shape| {
            let Operands { refs, tags } = self.operands();
            let start = end;
            end += shape.len as usize;
            Bundle { tag: shape.tag, operands: Operands { refs: refs.get(start..end).unwrap_or_default(), tags } }
        })
    }

    /// An attribute of a call, or else of the function that it names directly.
    #[doc(alias = "hasFnAttr", alias = "paramHasAttr")]
    pub fn call_attr(self, place: AttrPlace, kind: AttrKind) -> Option<Attribute> {
        let tables = self.function.tables;
        let find = |list| tables.find_attr(tables.attrs_at(list, place), kind);
        find(self.call_info()?.attributes)
            .or_else(|| find(tables.function(tables.as_function(self.operand(0))?).attributes))
    }

    /// Each value of a `phi` with the block that it comes from; none for other instructions.
    #[inline]
    pub fn incoming(self) -> impl Iterator<Item = (Value, Block)> + Clone + use<'m> {
        self.valued_blocks(Code::Phi, 0)
    }

    /// Each case of a `switch` with its target; none for other instructions.
    #[inline]
    pub fn cases(self) -> impl Iterator<Item = (Value, Block)> + Clone + use<'m> {
        self.valued_blocks(Code::Switch, 2)
    }

    #[inline]
    fn valued_blocks(self, code: Code, start: usize) -> impl Iterator<Item = (Value, Block)> + Clone + use<'m> {
        let Operands { refs, tags } = self.operands();
        let refs = refs.get(start..).filter(|_| self.data.code == code).unwrap_or_default();
        Operands { refs, tags }.pairs().filter_map(|(value, block)| Some((value, block.as_block()?)))
    }
}

impl std::fmt::Debug for InstRef<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} = {} {:?}", self.raw, self.op().keyword(), self.operands())
    }
}
