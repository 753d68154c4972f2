//! A function's block.

mod attachments;
mod calls;
mod debug;
mod expansion;
mod instructions;
mod memory;
mod names;
mod older_calls;
mod operands;
mod terminators;

pub use attachments::RecentAttachments;
use memory::Atomicity;

use super::stream::{Entry, Extent, Record, Stream, Words, unknown_block};
use super::types::Origin;
use super::values::Operand;
use super::{Numbering, Reader, StoredBody, undefined};
use crate::bitcode::codes::{block, function};
use crate::ir::body::BodySize;
use crate::ir::storage::Column;
use crate::ir::{Block, BodyState, Error, Function, FunctionMut, Inst, Node, RecordKind, ensure, invalid, limits};

/// The fewest bits that an instruction takes.
const INST_BITS: u64 = 2;

/// Fewer bits than an instruction takes on average, so that a body seldom has to grow.
const USUAL_INST_BITS: u64 = 32;

impl StoredBody {
    /// Each block takes a terminator.
    pub(super) fn most_blocks(&self) -> u64 {
        (self.extent.bits() / INST_BITS).min(limits::ARENA_LEN as u64 - 1)
    }
}

/// What is known of the function that is being read. One is reused for all.
#[derive(Clone, Default)]
pub struct Scratch {
    blocks: Vec<Block>,
    /// The place in `blocks` of the one that gets the next instruction.
    current: usize,
    /// Those that have a record.
    insts: Vec<Inst>,
    location: Option<Node>,
    has_own_attachments: bool,
    /// The number of the first argument.
    first_local: usize,
    /// No value's number reaches this, as each takes some of the function's bits.
    value_bound: u64,
    /// Instructions that were used before their record, by their number as a value less `first_local`.
    early: Column<Option<Inst>>,
    early_count: usize,
    /// How many more operands its records may have.
    operands_left: usize,
    /// The operands of an instruction that can have any number.
    list: operands::List,
    bundles: calls::Bundles,
    expansion: expansion::Expansion,
    pub names: names::Names,
}

impl Scratch {
    fn reset(&mut self, first_local: usize, value_bound: u64) {
        let Self { blocks, current, insts, location, early, early_count, list, bundles, expansion, names, .. } = self;
        blocks.clear();
        insts.clear();
        if *early_count > 0 {
            early.clear();
        }
        (*current, *location, *early_count) = (0, None, 0);
        self.has_own_attachments = false;
        list.clear();
        bundles.clear();
        expansion.clear();
        names.strings.next_function();
        (self.first_local, self.value_bound) = (first_local, value_bound);
        self.operands_left = limits::FUNCTION_OPERANDS;
    }

    /// The limit keeps the body's own tables, and what it adds to the module's, from overflowing.
    #[inline(always)]
    fn count_operands(&mut self, count: usize) -> Result<(), Error> {
        let is_over;
        (self.operands_left, is_over) = self.operands_left.overflowing_sub(count);
        ensure!(!is_over, "a function's records have more than {} operands", limits::FUNCTION_OPERANDS);
        Ok(())
    }
}

/// Reads the records of a function.
struct BodyReader<'a> {
    body: FunctionMut<'a>,
    ids: &'a mut Numbering,
}

impl Reader<'_> {
    pub(super) fn read_bodies(&mut self, functions: &[Function]) -> Result<(), Error> {
        functions.iter().try_for_each(|&function| self.read_body(function))
    }

    /// Reads a function's body, and leaves the numbering as it was.
    pub(super) fn read_body(&mut self, function: Function) -> Result<(), Error> {
        let ids = &*self.ids;
        let (values, expressions, metadata) = (ids.values.len(), ids.expressions.len(), ids.metadata.mark());
        let result = self.fill_body(function);
        self.ids.values.truncate(values);
        self.ids.expressions.truncate(expressions);
        self.ids.metadata.rewind(metadata);
        result
    }

    fn fill_body(&mut self, function: Function) -> Result<(), Error> {
        let stored =
            *self.ids.bodies.get(&function).ok_or_else(|| invalid!("the file has no body for the function"))?;
        self.module.check_room(0, (stored.extent.bits() / 8) as usize)?;
        let room = (stored.extent.bits() / USUAL_INST_BITS) as usize;
        let mut body = match self.module.body_state(function) {
            BodyState::Declaration => {
                self.module.add_body_with_room(function, BodySize { insts: room, blocks: 0, pool: room })
            }
            _ => self.module.begin_loading(function),
        };
        body.reserve(room, 0, 0);

        let Numbering { types, values, metadata, scratch, .. } = self.ids;
        metadata.batch.iter_mut().for_each(|batch| batch.begin_function(&body));
        let first_local = values.len();
        values.extend(body.view().args().zip(1..).map(|(value, position)| Operand {
            value,
            ty: body.type_of(value),
            origin: types.member(Origin::of(stored.ty), position),
        }));
        scratch.reset(first_local, values.len() as u64 + stored.extent.bits() / INST_BITS);

        self.stream.enter(stored.extent);
        loop {
            let mut reader = BodyReader { body: self.module.body_mut(function), ids: self.ids };
            let Some(inner) = reader.read_records(&mut self.stream, &mut self.record, &stored)? else {
                return reader.finish();
            };
            match inner.id {
                block::CONSTANTS => {
                    ensure!(self.ids.scratch.insts.is_empty(), "constants come after an instruction");
                    self.read_constants(inner)?;
                }
                block::METADATA => self.read_metadata(inner)?,
                block::VALUE_NAMES => self.read_names(inner, function)?,
                block::ATTACHMENTS => self.read_attachments(inner, function)?,
                block::USE_LISTS => {}
                _ => return Err(unknown_block(inner)),
            }
        }
    }
}

impl BodyReader<'_> {
    /// Reads up to the next block, which it returns, or to the end.
    #[inline(never)]
    fn read_records(
        &mut self,
        stream: &mut Stream<'_>,
        record: &mut Record,
        stored: &StoredBody,
    ) -> Result<Option<Extent>, Error> {
        loop {
            let code = match stream.next(record)? {
                Entry::Record(code) => code,
                Entry::Block(inner) => return Ok(Some(inner)),
                Entry::End => return Ok(None),
            };
            let words = record.words();
            self.ids.scratch.count_operands(words.len())?;
            match code {
                function::LOCATION => self.location(words),
                function::SAME_LOCATION => self.same_location(words),
                function::LOAD => self.load(words, Atomicity::Plain),
                function::STORE => self.store(words, Atomicity::Plain),
                function::GEP => self.gep(words),
                function::BR => self.br(words),
                function::CALL => self.call(words),
                function::BINARY => self.binary(words),
                function::CAST => self.cast(words),
                function::COMPARE => self.compare(words),
                function::PHI => self.phi(words),
                function::ALLOCA => self.alloca(words),
                function::SIMPLE_DEBUG_VALUE => self.simple_debug_value(words),
                function::BLOCK_COUNT => self.add_blocks(words, stored),
                _ => self.read_rarer(code, words),
            }?;
        }
    }

    #[inline(never)]
    fn read_rarer(&mut self, code: u32, words: Words<'_>) -> Result<(), Error> {
        match code {
            function::RET => self.ret(words),
            function::SWITCH => self.switch(words),
            function::INDIRECT_BR => self.indirect_br(words),
            function::INVOKE => self.invoke(words),
            function::CALL_BR => self.call_br(words),
            function::BUNDLE => self.bundle(words),
            function::LANDING_PAD => self.landing_pad(words),
            function::CLEANUP_RET | function::CATCH_RET => self.pad_ret(code, words),
            function::CATCH_SWITCH => self.catch_switch(words),
            function::CATCH_PAD | function::CLEANUP_PAD => self.pad(code, words),
            function::ATOMIC_LOAD => self.load(words, Atomicity::Atomic),
            function::ATOMIC_STORE => self.store(words, Atomicity::Atomic),
            function::CMPXCHG => self.cmpxchg(words),
            function::ATOMIC_RMW | function::OLD_ATOMIC_RMW => self.atomic_rmw(code, words),
            function::FENCE => self.fence(words),
            function::EXTRACT_VALUE | function::INSERT_VALUE => self.member(code, words),
            function::SELECT => self.select(words),
            // Tells LLVM which other bodies to load; a `blockaddress` here needs none.
            function::BLOCK_ADDRESS_USERS => Ok(()),
            _ => match RecordKind::from_code(code.into()) {
                Some(kind) => self.debug_record(kind, words),
                None => self.plain(code, words),
            },
        }
    }

    /// A `blockaddress` may have added the first ones.
    fn add_blocks(&mut self, mut words: Words<'_>, stored: &StoredBody) -> Result<(), Error> {
        let (count, blocks) = (words.next()?, &mut self.ids.scratch.blocks);
        ensure!(blocks.is_empty(), "the blocks are counted twice");
        ensure!((1..=stored.most_blocks()).contains(&count), "the function cannot have {count} blocks");
        blocks.extend(self.body.view().blocks());
        let missing = (count as usize).checked_sub(blocks.len());
        let missing =
            missing.ok_or_else(|| invalid!("a blockaddress names a block that the function does not have"))?;
        self.body.reserve(0, missing, 0);
        blocks.extend((0..missing).map(|_| self.body.add_block()));
        words.end()
    }

    fn finish(&mut self) -> Result<(), Error> {
        let scratch = &self.ids.scratch;
        if scratch.early_count > 0 {
            let place = scratch.early.cells().iter().take_while(|inst| inst.is_none()).count();
            return Err(undefined("value", (scratch.first_local + place) as u64));
        }
        ensure!(scratch.current == scratch.blocks.len().max(1), "block {} has no terminator", scratch.current);
        ensure!(scratch.bundles.is_empty(), "an operand bundle has no call");
        self.link_edge_blocks()?;
        self.body.shrink_to_fit();
        Ok(())
    }
}
