//! The block that attaches metadata to a function and its instructions.

use smallvec::SmallVec;

use crate::bitcode::codes::sole;
use crate::bitcode::read::stream::{Extent, unknown_record};
use crate::bitcode::read::{Numbering, Reader, numbered};
use crate::ir::{Attachment, AttachmentKind, Attachments, Error, Function, Tables, ensure};
use crate::upgrade;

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
    /// A record is pairs of a kind and a node, after the number of an instruction unless they are the function's.
    #[inline(never)]
    pub(super) fn read_attachments(&mut self, extent: Extent, function: Function) -> Result<(), Error> {
        let (mut body, ids) = (self.module.body_mut(function), &mut *self.ids);
        let mut has_room = false;
        self.stream.enter(extent);
        while let Some(code) = self.stream.next_record(&mut self.record)? {
            if code != sole::ATTACHMENT {
                return Err(unknown_record(code));
            }
            let mut words = self.record.words();
            if words.len().is_multiple_of(2) {
                let is_second = std::mem::replace(&mut ids.scratch.has_own_attachments, true);
                ensure!(!is_second, "a function has a second record of attachments");
                ids.attach_to_global(function.into(), &mut words, self.module)?;
                body = self.module.body_mut(function);
                continue;
            }
            let inst = *numbered(&ids.scratch.insts, words.next()?, "instruction")?;
            let (list, has_profile) = match words.pairs()? {
                &[only] => {
                    let only = inst_attachment(only, ids, &body)?;
                    (self.recent_attachments.list_of(only, &mut body), only.kind == AttachmentKind::PROF)
                }
                pairs => {
                    let all = pairs.iter().map(|&pair| inst_attachment(pair, ids, &body));
                    let all = all.collect::<Result<SmallVec<[Attachment; 8]>, _>>()?;
                    let list = body.attachment_list(&all);
                    let all_differ = body.attachments(list).array_windows().all(|[a, b]| a.kind != b.kind);
                    ensure!(all_differ, "an instruction has two attachments of one kind");
                    (list, body.find_attachment(list, AttachmentKind::PROF).is_some())
                }
            };
            if !std::mem::replace(&mut has_room, true) {
                body.reserve_attachments(0);
            }
            body.set_attachments(inst, list);
            if has_profile && upgrade::has_faulty_weights(body.view().inst(inst)) {
                body.set_attachment(inst, AttachmentKind::PROF, None);
            }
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
