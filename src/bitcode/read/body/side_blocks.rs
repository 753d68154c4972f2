//! The blocks that follow a function's instructions: names and attachments.

use smallvec::SmallVec;

use crate::bitcode::codes::{sole, value_name};
use crate::bitcode::read::stream::{Extent, unknown_record};
use crate::bitcode::read::{Numbering, Reader, numbered};
use crate::ir::storage::Column;
use crate::ir::{Attachment, AttachmentKind, Attachments, Error, Function, Tables, Value, ensure};

/// Tells a name that comes twice in a function, without a set for each function.
#[derive(Default)]
pub struct Names {
    /// By `Str::id`: the last function that had the name.
    last_use: Column<u32>,
    function: u32,
    /// The values that a block names, each with where its name ends in `text`.
    named: Vec<(Value, usize)>,
    text: Vec<u8>,
}

impl Names {
    pub fn next_function(&mut self) {
        self.function = self.function.wrapping_add(1);
    }
}

/// The lists that recent records with one attachment came to, by the low bits of the node's index.
pub struct RecentAttachments([Option<(Attachment, Attachments)>; 256]);

impl Default for RecentAttachments {
    fn default() -> Self {
        Self([None; _])
    }
}

impl RecentAttachments {
    #[inline(always)]
    fn list_of(&mut self, only: Attachment, tables: &mut Tables) -> Attachments {
        match &mut self.0[only.node.index() % 256] {
            Some((recent, list)) if *recent == only => *list,
            place => place.insert((only, tables.attachment_list(&[only]))).1,
        }
    }
}

impl Reader<'_> {
    #[inline(never)]
    pub(super) fn read_names(&mut self, extent: Extent, function: Function) -> Result<(), Error> {
        let (mut body, values, scratch) = (self.module.body_mut(function), &self.ids.values, &mut self.ids.scratch);
        let mut may_clash = scratch.expansion.has_given_names();
        let Names { last_use, function, named, text } = &mut scratch.names;
        named.clear();
        text.clear();
        body.reserve_names();
        self.stream.enter(extent);
        while let Some((code, id)) = self.stream.next_name(&mut self.record)? {
            let value: Value = match code {
                value_name::VALUE => values.operand(id)?.value,
                value_name::BLOCK => (*numbered(&scratch.blocks, id, "block")?).into(),
                _ => return Err(unknown_record(code)),
            };
            ensure!(value.is_local(), "value {id} cannot be named by a function");
            self.record.append_text(text);
            named.push((value, text.len()));
        }
        // In a loop of its own, one search can begin while the last still waits for memory.
        let mut start = 0;
        for &(value, end) in named.iter() {
            let text = &text[std::mem::replace(&mut start, end)..end];
            let name = body.intern(text);
            may_clash |= last_use.get(name.id as usize) == *function;
            if may_clash {
                body.set_name(value, text);
            } else {
                body.set_unique_name(value, name);
            }
            last_use.set(name.id as usize, *function);
        }
        Ok(())
    }

    /// A record is pairs of a kind and a node, after the number of an instruction unless they are the function's.
    #[inline(never)]
    pub(super) fn read_attachments(&mut self, extent: Extent, function: Function) -> Result<(), Error> {
        let (mut body, ids) = (self.module.body_mut(function), &*self.ids);
        let mut has_room = false;
        self.stream.enter(extent);
        while let Some(code) = self.stream.next_record(&mut self.record)? {
            if code != sole::ATTACHMENT {
                return Err(unknown_record(code));
            }
            let mut words = self.record.words();
            if words.len().is_multiple_of(2) {
                ids.attach_to_global(function.into(), &mut words, self.module)?;
                body = self.module.body_mut(function);
                continue;
            }
            let inst = *numbered(&ids.scratch.insts, words.next()?, "instruction")?;
            let list = match words.pairs()? {
                &[only] => self.recent_attachments.list_of(inst_attachment(only, ids, &body)?, &mut body),
                pairs => {
                    let all = pairs.iter().map(|&pair| inst_attachment(pair, ids, &body));
                    let all = all.collect::<Result<SmallVec<[Attachment; 8]>, _>>()?;
                    let list = body.attachment_list(&all);
                    let all_differ = body.attachments(list).array_windows().all(|[a, b]| a.kind != b.kind);
                    ensure!(all_differ, "an instruction has two attachments of one kind");
                    list
                }
            };
            if !std::mem::replace(&mut has_room, true) {
                body.reserve_attachments(0);
            }
            body.set_attachments(inst, list);
        }
        Ok(())
    }
}

#[inline(always)]
fn inst_attachment(pair: [u64; 2], ids: &Numbering, tables: &Tables) -> Result<Attachment, Error> {
    let attachment = ids.attachment(pair, tables)?;
    ensure!(attachment.kind != AttachmentKind::DBG, "an instruction's location cannot be an attachment");
    Ok(attachment)
}
