//! Functions, blocks and debug records.

use super::writer::Writer;
use crate::ir::{AttrPlace, Block, DebugRecord, Function, FunctionRef, Metadata, RecordKind};

/// Where the comment behind a label begins.
const COMMENT_COLUMN: usize = 50;

impl<'a> Writer<'a> {
    /// Writes a declaration or a definition, with the comment above it.
    pub fn function(&mut self, function: Function, body: Option<FunctionRef<'a>>) {
        if let Some(own) = self.tables.global(function).as_function() {
            self.attribute_comment(self.tables.attrs_at(own.attributes, AttrPlace::Function));
        }
        let is_unknown =
            self.tables.global_name(function).starts_with(b"llvm.") && self.tables.intrinsic_of(function).is_none();
        self.out.text_if(is_unknown, "; Unknown intrinsic\n");
        let Some(body) = body else {
            self.global(function.into(), None);
            return self.out.push(b'\n');
        };
        self.enter(body);
        self.global(function.into(), Some(body));
        self.out.text(" {");
        for block in body.blocks() {
            self.block(body, block);
        }
        self.out.text("}\n");
    }

    fn block(&mut self, body: FunctionRef<'a>, block: Block) {
        let label = self.memory.locals.get(block.raw).expect("the block is in the function");
        let is_entry = body.entry() == Some(block);
        self.out.push(b'\n');
        if !is_entry || !body.local_name(block.into()).is_empty() {
            let start = self.out.len();
            self.memory.locals.write_label(label, &mut self.out);
            self.out.push(b':');
            if !is_entry {
                self.out.prefix(&[b' '; COMMENT_COLUMN], COMMENT_COLUMN.saturating_sub(self.out.len() - start).max(1));
                self.predecessors(block);
            }
            self.out.push(b'\n');
        }
        for inst in body.insts(block) {
            for (_, record) in inst.records() {
                self.record_line(&record);
            }
            self.out.text("  ");
            self.inst(inst);
            self.out.push(b'\n');
        }
        for (_, record) in body.trailing_records(block) {
            self.record_line(&record);
        }
    }

    fn predecessors(&mut self, block: Block) {
        let (locals, out) = (&self.memory.locals, &mut self.out);
        let start = out.len();
        out.text("; preds = ");
        let first = out.len();
        for from in locals.predecessors(block) {
            locals.write(locals.get(from).expect("the block is in the function"), out);
            out.text(", ");
        }
        if out.len() == first {
            out.truncate(start);
            out.text("; No predecessors!");
        } else {
            out.truncate(out.len() - ", ".len());
        }
    }

    #[inline]
    fn record_line(&mut self, record: &DebugRecord) {
        self.out.text("    ");
        self.record(record);
        self.out.push(b'\n');
    }

    pub fn record(&mut self, record: &DebugRecord) {
        self.out.push(b'#');
        self.out.text(record.kind.keyword());
        self.out.push(b'(');
        let mut field = |field: Metadata| {
            self.metadata(field.raw);
            self.out.text(", ");
        };
        if record.kind == RecordKind::Label {
            field(record.variable);
        } else {
            field(record.value);
            field(record.variable);
            field(record.expression);
        }
        if let Some(extra) = record.assignment {
            [extra.id, extra.address, extra.address_expression].into_iter().for_each(field);
        }
        self.metadata(record.location.raw);
        self.out.push(b')');
    }
}
