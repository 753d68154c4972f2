//! A function's block, apart from the records of its instructions.

use super::abbreviations::{in_attachments, in_function, in_metadata, in_names};
use super::catalog::Catalog;
use super::constants::Numbered;
use super::inst::Resolved;
use super::node::Location;
use super::stream::{Abbreviation, Stream};
use super::{WriteError, valid_name};
use crate::bitcode::codes::{block, function, is_char6, metadata, sole};
use crate::ir::storage::{Column, LocalMap, Ref, RefKind};
use crate::ir::{
    ArgList, Attachment, Attachments, DebugRecord, Error, FunctionRef, Inst, InstRef, Module, Node, RecordKind, Str,
    Tables, Type, Value, ValueKind, ensure, invalid,
};
use crate::text::Printer;

/// Writes one function after another. It only reads the catalog, and a block that begins at a word boundary ends at
/// one, so functions can go to streams of their own.
pub(super) struct FunctionWriter<'a, 'm> {
    pub catalog: &'a Catalog<'m>,
    pub out: &'a mut Stream,
    /// The record being put together.
    pub record: Vec<u64>,
    /// The operands of an instruction that may have any number of them.
    pub operands: Resolved,
    /// Arguments and results by value number, and blocks by their own count.
    pub locals: LocalMap<Numbered>,
    /// The number of the first value that is not defined yet.
    pub next_value: u32,
    /// How many terminators have been written. A reader begins a new block at each.
    pub blocks_ended: u32,
    /// The values that the function has as metadata.
    wrapped_values: Vec<Ref>,
    /// One more than the place in `wrapped_values`, by how far the value's number is from the module's.
    wrapped_places: Column<u32>,
    lists: Vec<ArgList>,
    /// One more than the place in `lists`, by [`ArgList::index`].
    list_places: Column<u32>,
    /// The instructions that have attachments, by their count.
    attached: Vec<(u32, Attachments)>,
    named_values: Vec<(u32, Str)>,
    named_blocks: Vec<(u32, Str)>,
}

impl<'a, 'm> FunctionWriter<'a, 'm> {
    pub fn new(catalog: &'a Catalog<'m>, out: &'a mut Stream) -> Self {
        Self {
            catalog,
            out,
            record: Vec::new(),
            operands: Resolved::default(),
            locals: LocalMap::default(),
            next_value: 0,
            blocks_ended: 0,
            wrapped_values: Vec::new(),
            wrapped_places: Column::default(),
            lists: Vec::new(),
            list_places: Column::default(),
            attached: Vec::new(),
            named_values: Vec::new(),
            named_blocks: Vec::new(),
        }
    }

    pub fn write(&mut self, body: FunctionRef<'m>) -> Result<(), WriteError> {
        let module = self.catalog.module;
        let failed = |cause| WriteError::in_global(module, body.id().into(), cause);
        let block = self.out.enter(block::FUNCTION, in_function::ID_BITS);
        let block_count = self.number_values(body).map_err(failed)?;
        self.out.record(function::BLOCK_COUNT, &[block_count.into()]);
        self.write_own_metadata(body).map_err(failed)?;
        self.next_value = self.catalog.values.count() + body.args().len() as u32;
        let mut last_location = None;
        for block in body.blocks() {
            self.blocks_ended = 0;
            for inst in body.insts(block) {
                let written = match self.blocks_ended {
                    0 => self.inst_with_debug_info(inst, &mut last_location),
                    _ => Err(invalid!("it stands behind a terminator")),
                };
                if let Err(cause) = written {
                    return Err(failed(in_inst(module, body, inst.id(), cause)));
                }
            }
            if self.blocks_ended == 0 {
                let name = Printer::for_function(body).value(Some(body), block);
                return Err(failed(invalid!("block {name} does not end in a terminator")));
            }
        }
        if let Some(users) = self.catalog.block_addresses.users(body.id()) {
            self.out.record(function::BLOCK_ADDRESS_USERS, users);
        }
        self.write_names().map_err(failed)?;
        self.write_attachments(body);
        self.out.leave(block);
        Ok(())
    }

    /// Numbers values and blocks, and gathers what goes ahead of the instructions and behind them. Returns the
    /// number of blocks.
    fn number_values(&mut self, body: FunctionRef<'m>) -> Result<u32, Error> {
        let signature = body.signature(body.global(body.id()).value_type);
        let args_fit = body.args().map(|arg| body.type_of(arg)).eq(signature.params.iter().copied());
        ensure!(args_fit && body.return_type() == signature.result, "its body is for another type than it has");
        ensure!(body.entry().is_some(), "its body has no blocks");
        body.prefetch();
        self.locals.reset(body.inst_bound(), body.block_bound(), body.args().len(), Numbered::NONE);
        self.next_value = self.catalog.values.count();
        self.wrapped_values.clear();
        self.attached.clear();
        self.named_values.clear();
        self.named_blocks.clear();
        self.list_places.clear();
        self.lists.clear();
        let (has_names, has_records) = (body.has_names(), body.all_records().next().is_some());
        let has_own_metadata = has_records || body.has_wrapped_values();
        for (arg, &ty) in body.args().zip(signature.params) {
            self.number_value(arg, ty, body.local_name(arg));
        }
        let (mut block_count, mut inst_count) = (0, 0);
        for block in body.blocks() {
            ensure!(
                !has_records || body.trailing_records(block).next().is_none(),
                "a debug record stands behind a terminator"
            );
            self.locals.insert(block.raw, Numbered { number: block_count, ty: Type::LABEL.raw });
            if has_names {
                let name = body.local_name(block.into());
                push_if(&mut self.named_blocks, (block_count, name), !name.is_empty());
            }
            block_count += 1;
            for inst in body.insts(block) {
                self.number_value(inst.value(), inst.ty(), body.local_name(inst.value()));
                push_if(&mut self.attached, (inst_count, inst.attachments()), inst.attachments() != Attachments::EMPTY);
                inst_count += 1;
                if has_own_metadata {
                    self.gather_own_metadata(inst);
                }
            }
        }
        Ok(block_count)
    }

    /// An instruction without a result has the number of the next value, but its type keeps it from being used.
    #[inline(always)]
    fn number_value(&mut self, value: Value, ty: Type, name: Str) {
        self.locals.insert(value.raw, Numbered { number: self.next_value, ty: ty.raw });
        push_if(&mut self.named_values, (self.next_value, name), !name.is_empty() & !ty.is_void());
        self.next_value += u32::from(!ty.is_void());
    }

    #[inline(always)]
    fn gather_own_metadata(&mut self, inst: InstRef<'m>) {
        if inst.function().has_wrapped_values() && inst.has_operand_of([RefKind::Wrapped]) {
            for &operand in inst.operands().refs.iter().filter(|operand| operand.is(RefKind::Wrapped)) {
                self.gather(inst.function(), operand);
            }
        }
        for (_, record) in inst.records() {
            // A value that is defined by now can be named without metadata.
            if record.kind != RecordKind::Value || self.locals.get(record.value.raw).is_none() {
                self.gather(inst.function(), record.value.raw);
            }
            if let Some(extra) = record.assignment {
                self.gather(inst.function(), extra.address.raw);
            }
        }
    }

    fn gather(&mut self, body: FunctionRef<'m>, raw: Ref) {
        if !raw.is(RefKind::Wrapped) {
            return self.wrapped_values.extend(raw.is_local().then_some(raw));
        }
        let list = ArgList { raw, tag: body.tags().body };
        self.wrapped_values.extend(body.arg_list(list).refs.iter().filter(|value| value.is_local()));
        if unwrapped(body, raw) == raw && self.list_places.get(list.index()) == 0 {
            self.lists.push(list);
            self.list_places.set(list.index(), self.lists.len() as u32);
        }
    }

    /// Writes each value that the function has as metadata, once, and then its argument lists.
    fn write_own_metadata(&mut self, body: FunctionRef<'m>) -> Result<(), Error> {
        if self.wrapped_values.is_empty() && self.lists.is_empty() {
            return Ok(());
        }
        let block = self.out.enter(block::METADATA, in_metadata::ID_BITS);
        self.wrapped_places.clear();
        let mut count = 0;
        for place in 0..self.wrapped_values.len() {
            let value = self.value(self.wrapped_values[place]).map_err(|cause| invalid!("in metadata, {cause}"))?;
            let own_number = (value.number - self.catalog.values.count()) as usize;
            if self.wrapped_places.get(own_number) == 0 {
                count += 1;
                self.wrapped_places.set(own_number, count);
                self.out.abbreviated(in_metadata::VALUE, &[self.type_number(value), value.number.into()]);
            }
        }
        self.wrapped_values.truncate(count as usize);
        for place in 0..self.lists.len() {
            self.record.clear();
            for value in body.arg_list(self.lists[place]) {
                ensure!(value.kind() != ValueKind::Metadata, "an argument list holds metadata");
                self.record.push(self.metadata_number(body, value.raw)?);
            }
            self.out.record(metadata::ARG_LIST, &self.record);
        }
        self.out.leave(block);
        Ok(())
    }

    /// The number of any metadata that the function mentions.
    pub fn metadata_number(&self, body: FunctionRef<'m>, raw: Ref) -> Result<u64, Error> {
        let (shared, raw) = (&self.catalog.metadata, unwrapped(body, raw));
        let own_place = if raw.is(RefKind::Wrapped) {
            self.wrapped_values.len() as u32 + self.list_places.get(raw.index())
        } else if raw.is_local() {
            self.wrapped_places.get((self.value(raw)?.number - self.catalog.values.count()) as usize)
        } else {
            return shared.reference(raw)?.checked_sub(1).ok_or_else(|| invalid!("it has null where metadata belongs"));
        };
        Ok(shared.count() + u64::from(own_place) - 1)
    }

    /// In a file, the location and the debug records ahead of an instruction come behind it.
    #[inline(always)]
    fn inst_with_debug_info(&mut self, inst: InstRef<'m>, last_location: &mut Option<Node>) -> Result<(), Error> {
        self.inst(inst)?;
        self.next_value += u32::from(!inst.ty().is_void());
        match inst.location() {
            None => {}
            same if same == *last_location => self.out.abbreviated(in_function::SAME_LOCATION, &[]),
            Some(location) => {
                self.location(location)?;
                *last_location = Some(location);
            }
        }
        for (_, record) in inst.records() {
            self.debug_record(inst.function(), &record).map_err(|cause| invalid!("in a debug record, {cause}"))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn location(&mut self, location: Node) -> Result<(), Error> {
        let Location { line, column, scope, inlined_at, rest } =
            self.catalog.location(self.catalog.tables().node(location))?;
        let record = [line, column, scope, inlined_at, rest[0], rest[1], rest[2]];
        match (inlined_at, rest) {
            (0, [0, 0, 0]) => self.out.abbreviated(in_function::LOCATION, &record),
            (_, [0, 0, 0]) => self.out.abbreviated(in_function::INLINED_LOCATION, &record),
            _ => self.out.abbreviated(in_function::ATOM_LOCATION, &record),
        }
        Ok(())
    }

    #[inline]
    fn debug_record(&mut self, body: FunctionRef<'m>, record: &DebugRecord) -> Result<(), Error> {
        let (shared, code) = (&self.catalog.metadata, record.kind.code() as u32);
        let (location, variable) = (shared.node(record.location.raw)?, shared.node(record.variable.raw)?);
        if record.kind == RecordKind::Label {
            self.out.record(code, &[location, variable]);
            return Ok(());
        }
        let expression = shared.node(record.expression.raw)?;
        if record.kind == RecordKind::Value
            && record.value.as_value().is_some()
            && let value = self.value(record.value.raw)?
            && value.number < self.next_value
        {
            let distance = (self.next_value - value.number).into();
            self.out.abbreviated(in_function::DEBUG_VALUE, &[location, variable, expression, distance]);
            return Ok(());
        }
        let value = self.metadata_number(body, record.value.raw)?;
        match (record.kind, record.assignment) {
            (_, Some(extra)) => {
                let (id, address_expression) = (shared.node(extra.id.raw)?, shared.node(extra.address_expression.raw)?);
                let address = self.metadata_number(body, extra.address.raw)?;
                self.out.record(code, &[location, variable, expression, value, id, address_expression, address]);
            }
            (RecordKind::Declare, _) => {
                self.out.abbreviated(in_function::DEBUG_DECLARE, &[location, variable, expression, value]);
            }
            _ => self.out.record(code, &[location, variable, expression, value]),
        }
        Ok(())
    }

    fn write_names(&mut self) -> Result<(), Error> {
        if self.named_values.is_empty() && self.named_blocks.is_empty() {
            return Ok(());
        }
        let (tables, out) = (self.catalog.tables(), &mut *self.out);
        let block = out.enter(block::VALUE_NAMES, in_names::ID_BITS);
        write_names(tables, out, &self.named_values, in_names::PLAIN_VALUE, in_names::VALUE)?;
        write_names(tables, out, &self.named_blocks, in_names::PLAIN_BLOCK, in_names::BLOCK)?;
        out.leave(block);
        Ok(())
    }

    fn write_attachments(&mut self, body: FunctionRef<'m>) {
        let own = body.global(body.id()).attachments;
        if own == Attachments::EMPTY && self.attached.is_empty() {
            return;
        }
        let Self { catalog, out, record, attached, .. } = self;
        let block = out.enter(block::ATTACHMENTS, in_attachments::ID_BITS);
        if own != Attachments::EMPTY {
            record.clear();
            catalog.push_attachments(record, own);
            out.record(sole::ATTACHMENT, record);
        }
        for &(inst, list) in attached.iter() {
            if let [Attachment { kind, node }] = catalog.tables().attachments(list) {
                out.abbreviated(in_attachments::ONE, &[inst.into(), kind.id.into(), catalog.metadata.of(*node)]);
                continue;
            }
            record.clear();
            record.push(inst.into());
            catalog.push_attachments(record, list);
            out.record(sole::ATTACHMENT, record);
        }
        out.leave(block);
    }
}

#[cold]
fn in_inst(module: &Module, body: FunctionRef<'_>, inst: Inst, cause: Error) -> Error {
    invalid!("`{}`: {cause}", Printer::new(module).inst(body.inst(inst)))
}

/// Adds an item if the condition holds, without a branch on that.
#[inline(always)]
fn push_if<T>(list: &mut Vec<T>, item: T, condition: bool) {
    let len = list.len();
    list.push(item);
    list.truncate(len + usize::from(condition));
}

/// `plain` takes six bits for a character, and `any` eight.
#[inline(always)]
fn write_names(
    tables: &Tables,
    out: &mut Stream,
    names: &[(u32, Str)],
    plain: &Abbreviation<1>,
    any: &Abbreviation<1>,
) -> Result<(), Error> {
    let mut record = Vec::new();
    for &(number, name) in names {
        let number = [number.into()];
        if let Some(short) = tables.short_bytes(name)
            && out.try_char6(plain, &number, short)
        {
            continue;
        }
        let name = valid_name(tables.bytes(name))?;
        if is_char6(name) {
            record.clear();
            record.extend(number.into_iter().chain(name.iter().map(|&byte| byte.into())));
            out.abbreviated(plain, &record);
        } else {
            out.with_text(any, &number, name);
        }
    }
    Ok(())
}

/// The value inside an operand such as `metadata i32 %x`. Any other metadata is itself.
#[inline]
fn unwrapped(body: FunctionRef<'_>, raw: Ref) -> Ref {
    let inner = raw.is(RefKind::Wrapped).then(|| body.as_metadata(Value { raw, tag: body.tags().body }));
    inner.flatten().map_or(raw, |inner| inner.raw)
}
