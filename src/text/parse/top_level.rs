//! The module as a whole: its target, its entities, and what is settled at its end.

use super::error::Locate;
use super::{Fault, Parsed, Parser};
use crate::ir::DataLayout;

/// Compiler output has a new name or string about this often, or more so.
const BYTES_PER_STRING: usize = 1024;

impl Parser<'_> {
    /// `share_out` may read any number of the entities.
    pub(super) fn read_module(&mut self, share_out: fn(&mut Self) -> Parsed) -> Parsed {
        self.preamble()?;
        self.module.reserve_strings(self.scan.rest().len() / BYTES_PER_STRING, 0);
        // More than compilers' output needs, so that the table is not copied to grow.
        self.module.reserve_strings_at_most(self.source.len() / 128, self.source.len() / 4);
        self.make_room_for_nodes();
        share_out(self)?;
        self.entities(self.source.len())?;
        self.finish()
    }

    /// Reads those that begin before `end`.
    pub(super) fn entities(&mut self, end: usize) -> Parsed {
        while self.scan.at() < end {
            self.entity(end)?;
        }
        Ok(())
    }

    fn preamble(&mut self) -> Parsed {
        let mut layout = None;
        loop {
            if self.scan.eat_word("source_filename") {
                self.scan.expect(b'=')?;
                self.module.set_source_filename(self.scan.string()?);
            } else if !self.scan.eat_word("target") {
                break;
            } else if self.scan.eat_word("triple") {
                self.scan.expect(b'=')?;
                self.module.set_triple(self.scan.string()?);
            } else if self.scan.eat_word("datalayout") {
                self.scan.expect(b'=')?;
                layout = Some((self.scan.at(), self.scan.string()?));
            } else {
                return Err(self.scan.expected("`triple` or `datalayout`"));
            }
        }
        if let Some((at, text)) = layout {
            self.module.set_data_layout(DataLayout::parse(&String::from_utf8_lossy(&text)).at(at)?);
        }
        Ok(())
    }

    /// Reads one, or as many nodes as follow each other before `end`.
    pub(super) fn entity(&mut self, end: usize) -> Parsed {
        self.check_tables_if_due()?;
        let at = self.scan.at();
        match self.scan.peek() {
            b'!' if self.scan.sees_metadata_name() => self.named_metadata(),
            b'!' => self.node_definitions(end),
            b'@' => self.global_definition(),
            b'%' => self.type_definition(),
            b'$' => self.comdat_definition(),
            b'^' => self.summary_entry(),
            _ if self.scan.eat_word("define") => self.function_definition(),
            _ if self.scan.eat_word("declare") => self.function_declaration(),
            _ if self.scan.eat_word("attributes") => self.attribute_group(at),
            _ if self.scan.eat_word("uselistorder") => self.use_list_order(at),
            _ if self.scan.eat_word("uselistorder_bb") => self.block_use_list_order(at),
            _ if self.scan.eat_word("module") => {
                self.scan.expect_word("asm")?;
                self.module.append_assembly(self.scan.string()?);
                Ok(())
            }
            _ => Err(self.not_an_entity()),
        }
    }

    fn not_an_entity(&self) -> Fault {
        const C_OPENINGS: &str = "#include #define #if #pragma // int void char long unsigned float double struct class \
                                  enum typedef static extern const namespace template using";
        let opens_with = |opening: &str| self.scan.rest().starts_with(opening.as_bytes());
        let is_first = self.module.global_bound() <= 1 && self.module.node_bound() == 0;
        if self.scan.sees_word("target") || self.scan.sees_word("source_filename") {
            fault!(self.scan.at(), "`target` and `source_filename` must come before all else")
        } else if is_first && C_OPENINGS.split(' ').any(opens_with) {
            fault!(self.scan.at(), "this looks like C or C++ source, not LLVM IR; compile it with clang -S -emit-llvm")
        } else {
            self.scan.expected("a definition or declaration")
        }
    }

    fn finish(&mut self) -> Parsed {
        self.check_types_defined()?;
        let undeclared = self.check_symbols_defined()?;
        self.check_nodes_defined()?;
        self.module.finish_batch();
        self.apply_attribute_groups();
        for function in self.module.functions().collect::<Vec<_>>() {
            self.settle_function_alignment(function);
        }
        self.simplify_node_operands();
        self.module.merge_equal_nodes();
        self.upgrade(&undeclared)?;
        self.module.shrink_to_fit();
        Ok(())
    }
}
