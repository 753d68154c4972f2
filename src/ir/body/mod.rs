//! A function's body: its instructions, their order, and the rarer facts about them.

mod blocks;
mod inst_view;
mod insts;
mod kind;
mod names;
mod operands;
mod records;
mod remap;
mod snippet;
mod use_lists;
mod uses;
mod view;
mod wrapped;

use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

pub use inst_view::{Bundle, InstRef};
pub use insts::Position;
pub use kind::{CallParts, InstKind};
pub use operands::Operands;
pub use records::{Assignment, DebugRecord, Record, RecordKind};
pub(crate) use remap::Remap;
use smallvec::SmallVec;
pub use snippet::Snippet;
pub use uses::Use;
pub use view::FunctionRef;

use super::inst::InstData;
use super::storage::{Arena, ArenaKey, Column, List, Ref, RefKind, Tag, ThinVec, reserve_tightly};
use super::{Function, FunctionType, RawType, Tables};

slotmap::new_key_type! {
    struct InstKey;
    struct BlockKey;
}

impl ArenaKey for InstKey {
    const KIND: RefKind = RefKind::Inst;
}

impl ArenaKey for BlockKey {
    const KIND: RefKind = RefKind::Block;
}

const _: () = assert!(Arena::<InstKey, InstData>::SLOT_BYTES == 40);
const _: () = assert!(Arena::<BlockKey, BlockData>::SLOT_BYTES == 24);
const _: () = assert!(size_of::<super::Value>() == 8 && size_of::<Option<super::Type>>() == 8);

#[derive(Clone)]
pub(crate) struct Body {
    pub(crate) tag: Tag,
    pub(super) function: Function,
    pub(super) loaded: bool,
    returns: RawType,
    params: SmallVec<[RawType; 4]>,
    insts: Arena<InstKey, InstData>,
    blocks: Arena<BlockKey, BlockData>,
    order: List,
    /// Operand lists that do not fit their instruction. What an erased instruction had here is not reused.
    pool: Vec<Ref>,
    side: Option<Box<Side>>,
    /// Built by the first query, then kept current.
    uses: OnceLock<Box<use_lists::UseLists>>,
    /// Operands scanned so far to keep phis right without the use lists.
    scanned: u32,
    /// Whether a block has been split, after which the order of instructions is far from that of their slots.
    is_scattered: bool,
}

#[derive(Clone, Copy, Default)]
struct BlockData {
    insts: List,
    /// What the block's instructions have as their block: the block itself or, after a split, the number of a pool
    /// word that names it. Changing that word hands all of them to another block at once.
    label: Ref,
}

/// What plain instructions do without. Columns go by slot.
#[derive(Clone, Default)]
struct Side {
    names: names::Names,
    /// `Attachments::id`
    attachments: Column<u32>,
    records: records::Records,
    /// Runs of a header and values; see `wrapped`.
    wrapped: ThinVec<Ref>,
}

/// Room for a body's contents.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct BodySize {
    pub insts: usize,
    pub blocks: usize,
    pub pool: usize,
}

impl BodySize {
    /// A module's first body. If it fits, what is left over is too little to be worth giving back.
    pub(super) const FIRST: Self = Self { insts: 48, blocks: 8, pool: 16 };
    /// A guess beyond this could cost more than growing does.
    const LARGEST_GUESS: usize = 1024;
}

impl Body {
    /// The box comes before its content, which is then written in place.
    #[inline(always)]
    pub(super) fn new(function: Function, signature: FunctionType<'_>, room: BodySize) -> Box<Self> {
        let mut params = SmallVec::with_capacity(signature.params.len());
        signature.params.iter().for_each(|param| params.push(param.raw));
        let (insts, blocks) = (Arena::with_capacity(room.insts), Arena::with_capacity(room.blocks));
        let (pool, tag) = (Vec::with_capacity(room.pool), Tag::fresh());
        let (returns, order, uses) = (signature.result.raw, List::default(), OnceLock::new());
        Box::write(
            Box::new_uninit(),
            Self {
                tag,
                function,
                loaded: true,
                returns,
                params,
                insts,
                blocks,
                order,
                pool,
                side: None,
                uses,
                scanned: 0,
                is_scattered: false,
            },
        )
    }

    pub(super) fn bytes(&self) -> usize {
        let side = self.side.as_deref().map_or(0, |side @ Side { names, attachments, records, wrapped }| {
            size_of_val(side)
                + names.bytes()
                + size_of_val(attachments.cells())
                + records.bytes()
                + size_of_val(&wrapped[..])
        });
        size_of::<Self>() + self.insts.bytes() + self.blocks.bytes() + size_of_val(&self.pool[..]) + side
    }

    #[inline]
    fn side_mut(&mut self) -> &mut Side {
        self.side.get_or_insert_default()
    }

    #[inline(always)]
    fn block_of(&self, inst: &InstData) -> Ref {
        if inst.block.is(RefKind::Block) { inst.block } else { self.pool[inst.block.payload() as usize] }
    }
}

/// One function's body, open for change, together with the module's [`Tables`], which it dereferences to.
///
/// Reading goes through [`view`](Self::view). Methods check types and handles, and panic on a mistake, unless their
/// name ends in `_unchecked`: those check handles only, and leave the rest to the verifier.
pub struct FunctionMut<'m> {
    pub(crate) tables: &'m mut Tables,
    pub(crate) body: &'m mut Body,
    next_body_size: &'m mut BodySize,
}

impl<'m> FunctionMut<'m> {
    #[inline(always)]
    pub(super) fn new(tables: &'m mut Tables, body: &'m mut Body, next_body_size: &'m mut BodySize) -> Self {
        Self { tables, body, next_body_size }
    }

    /// The body, to read it.
    #[inline(always)]
    pub fn view(&self) -> FunctionRef<'_> {
        FunctionRef::new(self.tables, self.body)
    }

    /// The same body, for a shorter time.
    #[inline(always)]
    pub fn reborrow(&mut self) -> FunctionMut<'_> {
        FunctionMut::new(self.tables, self.body, self.next_body_size)
    }

    /// The type of any value of this function or its module.
    #[inline(always)]
    #[track_caller]
    pub fn type_of(&self, value: impl Into<super::Value>) -> super::Type {
        self.view().type_of(value)
    }

    /// Takes the types of the arguments and result from the function again, for a reader that reserved blocks in the
    /// body before it knew the function's type.
    pub(crate) fn adopt_signature(&mut self) {
        let signature = self.tables.signature(self.tables.global(self.body.function).value_type);
        self.body.returns = signature.result.raw;
        self.body.params = signature.params.iter().map(|param| param.raw).collect();
    }

    /// Makes room, so that adding this many instructions and blocks allocates nothing.
    ///
    /// `operands` counts those of instructions that have more than two. Attachments and debug records
    /// get room if the body already has some; [`reserve_attachments`](Self::reserve_attachments) does not ask that.
    pub fn reserve(&mut self, insts: usize, blocks: usize, operands: usize) {
        let body = &mut *self.body;
        body.insts.reserve(insts);
        body.blocks.reserve(blocks);
        reserve_tightly(&mut body.pool, operands + blocks);
        if let Some(side) = &mut body.side {
            let (insts, blocks) = (body.insts.bound() + insts, body.blocks.bound() + blocks);
            side.attachments.reserve_if_used(insts);
            side.records.reserve(insts, blocks);
        }
    }

    /// Makes room for attachments on the instructions that there are, and on this many more.
    pub fn reserve_attachments(&mut self, insts: usize) {
        let bound = self.body.insts.bound() + insts;
        self.body.side_mut().attachments.reserve(bound);
    }

    /// Gives back the room that the body holds in reserve, which may copy all of it.
    #[inline]
    pub fn shrink_to_fit(&mut self) {
        let body = &mut *self.body;
        let guess = |len: usize| len.min(BodySize::LARGEST_GUESS);
        let was_first = *self.next_body_size == BodySize::FIRST;
        *self.next_body_size =
            BodySize { insts: guess(body.insts.len()), blocks: guess(body.blocks.len()), pool: guess(body.pool.len()) };
        if was_first && body.insts.capacity() <= BodySize::FIRST.insts {
            return;
        }
        body.insts.shrink();
        body.blocks.shrink();
        if body.pool.capacity() > body.pool.len() + body.pool.len() / 16 + 2 {
            body.pool.shrink_to_fit();
        }
        if let Some(side) = &mut body.side {
            side.names.shrink_to_fit();
            side.attachments.shrink_to_fit();
            side.records.shrink_to_fit();
            side.wrapped.shrink_to_fit();
        }
    }
}

impl Deref for FunctionMut<'_> {
    type Target = Tables;

    #[inline(always)]
    fn deref(&self) -> &Tables {
        self.tables
    }
}

impl DerefMut for FunctionMut<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Tables {
        self.tables
    }
}

impl std::fmt::Debug for FunctionMut<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("FunctionMut").field(&self.body.function).finish()
    }
}

impl std::fmt::Debug for FunctionRef<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("FunctionRef").field(&self.id()).finish()
    }
}
