//! The blocks that follow a function's instructions: names and attachments.

use smallvec::SmallVec;

use crate::bitcode::codes::{sole, value_name};
use crate::bitcode::read::stream::{Extent, unknown_record};
use crate::bitcode::read::{Reader, numbered};
use crate::ir::storage::Column;
use crate::ir::{Attachment, AttachmentKind, Error, Function, Value, ensure};

/// Tells a name that comes twice in a function, without a set for each function.
#[derive(Default)]
pub struct Names {
    /// By `Str::id`: the last function that had the name.
    last_use: Column<u32>,
    function: u32,
    text: Vec<u8>,
}

impl Names {
    pub fn next_function(&mut self) {
        self.function = self.function.wrapping_add(1);
    }
}

impl Reader<'_> {
    pub(super) fn read_names(&mut self, extent: Extent, function: Function) -> Result<(), Error> {
        let (mut body, values, scratch) = (self.module.body_mut(function), &self.ids.values, &mut self.ids.scratch);
        let mut may_clash = scratch.expansion.has_given_names();
        let Names { last_use, function, text } = &mut scratch.names;
        body.reserve_names();
        self.stream.each_record(extent, &mut self.record, |code, words| {
            let id = words.next()?;
            let value: Value = match code {
                value_name::VALUE => values.operand(id)?.value,
                value_name::BLOCK => (*numbered(&scratch.blocks, id, "block")?).into(),
                _ => return Err(unknown_record(code)),
            };
            ensure!(value.is_local(), "value {id} cannot be named by a function");
            let text = words.text_in(text)?;
            let name = body.intern(text);
            may_clash |= last_use.get(name.id as usize) == *function;
            if may_clash {
                body.set_name(value, text);
            } else {
                body.set_unique_name(value, name);
            }
            last_use.set(name.id as usize, *function);
            Ok(())
        })
    }

    /// A record is pairs of a kind and a node, after the number of an instruction unless they are the function's.
    pub(super) fn read_attachments(&mut self, extent: Extent, function: Function) -> Result<(), Error> {
        let (module, ids) = (&mut *self.module, &*self.ids);
        let (mut all, mut has_room) = (SmallVec::<[Attachment; 8]>::new(), false);
        self.stream.each_record(extent, &mut self.record, |code, words| {
            if code != sole::ATTACHMENT {
                return Err(unknown_record(code));
            }
            if words.len() % 2 == 0 {
                return ids.attach_to_global(function.into(), words, module);
            }
            let (inst, mut body) =
                (*numbered(&ids.scratch.insts, words.next()?, "instruction")?, module.body_mut(function));
            if !std::mem::replace(&mut has_room, true) {
                body.reserve_attachments(0);
            }
            all.clear();
            for &pair in words.pairs()? {
                let attachment = ids.attachment(pair, &body)?;
                let is_new = all.iter().all(|earlier| earlier.kind != attachment.kind);
                ensure!(
                    is_new && attachment.kind != AttachmentKind::DBG,
                    "an instruction has two attachments of a kind"
                );
                all.push(attachment);
            }
            let attachments = body.attachment_list(&all);
            body.set_attachments(inst, attachments);
            Ok(())
        })
    }
}
