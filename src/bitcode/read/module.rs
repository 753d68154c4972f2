//! The module's block: its own records, and the order in which the blocks inside it are read.

use super::globals::Globals;
use super::stream::{Entry, Extent, Words, unknown_block, unknown_record};
use super::{File, Reader, StoredBody};
use crate::bitcode::codes::{MODULE_VERSION, block, module, sole};
use crate::ir::{DataLayout, Error, Function, Module, SyncScope, ensure, invalid};
use crate::upgrade;

/// The data layout, which can be set only once the triple is known too, and must be before the first global.
enum Layout {
    Waiting(Vec<u8>),
    Set,
}

impl Layout {
    fn settle(&mut self, module: &mut Module) -> Result<(), Error> {
        if let Self::Waiting(text) = std::mem::replace(self, Self::Set) {
            let text = upgrade::data_layout(&String::from_utf8_lossy(&text), module.triple());
            module.set_data_layout(DataLayout::parse(&text)?);
        }
        Ok(())
    }
}

impl Reader<'_> {
    /// Reads all but the bodies, and returns the functions that have one.
    pub(super) fn read_module(&mut self, file: &File, input: &[u8]) -> Result<Vec<Function>, Error> {
        let (mut globals, mut layout) = (Globals::new(file.strings(input)), Layout::Waiting(Vec::new()));
        // Constants wait until the bodies have been found, since a `blockaddress` names one. Metadata holds constants.
        let (mut bodies, mut waiting) = (Vec::new(), Vec::new());
        let (mut has_version, mut has_constants) = (false, false);
        self.stream.enter(file.module);
        loop {
            match self.stream.next(&mut self.record)? {
                Entry::End => break,
                Entry::Block(extent) if extent.id == block::FUNCTION => bodies.push(extent),
                Entry::Block(extent) if matches!(extent.id, block::CONSTANTS | block::METADATA) => {
                    has_constants |= extent.id == block::CONSTANTS;
                    waiting.push(extent);
                }
                Entry::Block(extent) => self.read_table(extent)?,
                Entry::Record(code) => {
                    let mut words = self.record.words();
                    if Globals::has_record(code) {
                        ensure!(has_version, "a global comes before the module's version");
                        ensure!(!has_constants, "a global comes after the constants");
                        if code != module::COMDAT {
                            layout.settle(self.module)?;
                        }
                        globals.read(code, &mut words, self.module, self.ids, self.stream.place)?;
                    } else {
                        has_version |= code == module::VERSION;
                        read_property(code, &mut words, self.module, &mut layout)?;
                    }
                    words.end()?;
                }
            }
        }
        layout.settle(self.module)?;
        let (expected, found) = (globals.defined.len(), bodies.len());
        ensure!(expected == found, "{expected} functions are defined, but there are {found} bodies");
        let stored = globals.defined.iter().zip(bodies);
        self.ids.bodies.extend(stored.map(|(&(function, ty), extent)| (function, StoredBody { extent, ty })));
        if self.ids.sync_scopes.is_empty() {
            self.ids.sync_scopes = vec![SyncScope::SINGLE_THREAD, SyncScope::SYSTEM];
        }
        for extent in waiting {
            if extent.id == block::CONSTANTS {
                self.read_constants(extent)?;
            } else {
                self.read_metadata(extent)?;
            }
        }
        globals.set_operands(self.module, &self.ids.values, &mut self.stream.place)?;
        Ok(globals.defined.into_iter().map(|(function, _)| function).collect())
    }

    /// A block that needs neither constants nor metadata.
    fn read_table(&mut self, extent: Extent) -> Result<(), Error> {
        let Self { stream, record, module, ids, .. } = self;
        let mut text = Vec::new();
        match extent.id {
            block::BLOCK_INFO => stream.read_block_info(extent, record),
            block::TYPES => self.read_types(extent),
            block::ATTRIBUTE_GROUPS | block::ATTRIBUTE_LISTS => {
                stream.each_record(extent, record, |code, words| ids.attributes.read(code, words, module, &ids.types))
            }
            block::ATTACHMENT_KINDS | block::BUNDLE_TAGS | block::SYNC_SCOPES => {
                stream.each_record(extent, record, |code, words| {
                    match (extent.id, code) {
                        (block::ATTACHMENT_KINDS, sole::ATTACHMENT_KIND) => {
                            ids.attachment_kinds
                                .insert(words.next()?, module.attachment_kind(words.text_in(&mut text)?));
                        }
                        (block::BUNDLE_TAGS, sole::BUNDLE_TAG) => {
                            ids.bundle_tags.push(module.intern(words.text_in(&mut text)?))
                        }
                        (block::SYNC_SCOPES, sole::SYNC_SCOPE) => {
                            ids.sync_scopes.push(module.try_sync_scope(words.text_in(&mut text)?)?);
                        }
                        _ => return Err(unknown_record(code)),
                    }
                    Ok(())
                })
            }
            // Derived data. The module's value names hold only the offsets of bodies.
            block::VALUE_NAMES | block::USE_LISTS | block::SUMMARY | block::FULL_LTO_SUMMARY | block::MODULE_PATHS => {
                Ok(())
            }
            _ => Err(unknown_block(extent)),
        }
    }
}

fn read_property(code: u32, words: &mut Words<'_>, module: &mut Module, layout: &mut Layout) -> Result<(), Error> {
    match (code, layout) {
        (module::VERSION, _) => {
            let version = words.next()?;
            let age = if version < MODULE_VERSION { "older than LLVM 9" } else { "newer than LLVM 22" };
            ensure!(version == MODULE_VERSION, "the module has version {version}, so its producer is {age}");
        }
        (module::TRIPLE | module::DATA_LAYOUT, Layout::Set) => {
            return Err(invalid!("the target is named after a global"));
        }
        (module::TRIPLE, _) => module.set_triple(words.text()?),
        (module::DATA_LAYOUT, Layout::Waiting(text)) => *text = words.text()?,
        (module::ASSEMBLY, _) => module.append_assembly(words.text()?),
        (module::SOURCE_FILENAME, _) => module.set_source_filename(words.text()?),
        (module::VALUE_NAMES_OFFSET | module::HASH, _) => _ = words.rest(),
        _ => return Err(unknown_record(code)),
    }
    Ok(())
}
