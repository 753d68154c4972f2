//! Locations, and the records that tie variables to values.

use crate::build::Builder;
use crate::ir::{
    Assignment, AttachmentKind, DebugRecord, Inst, Metadata, Node, NodeKind, Position, Record, RecordKind, Value,
};

impl Builder<'_> {
    /// Sets the debug location of new instructions to a line and column within a function's scope.
    #[doc(alias = "create_debug_location")]
    #[track_caller]
    pub fn set_line(&mut self, line: u32, column: u32, scope: Node) {
        let location = self.di_location(line, column, scope, None);
        self.set_current_location(Some(location));
    }

    /// Says that a `DILocalVariable` lives at this address. Like all records, it panics without a current location.
    #[doc(alias = "insertDeclare", alias = "insert_declare_at_end")]
    #[track_caller]
    pub fn dbg_declare(&mut self, address: Value, variable: Node) -> Record {
        self.dbg_record(RecordKind::Declare, address, variable, &[])
    }

    /// Says that a `DILocalVariable` has this value from here on.
    #[doc(alias = "insertDbgValueIntrinsic", alias = "insert_dbg_value_before")]
    #[track_caller]
    pub fn dbg_value(&mut self, value: Value, variable: Node) -> Record {
        self.dbg_record(RecordKind::Value, value, variable, &[])
    }

    /// Says that a `DILabel` is here.
    #[doc(alias = "insertLabel")]
    #[track_caller]
    pub fn dbg_label(&mut self, label: Node) -> Record {
        let record = self.record_here(RecordKind::Label, Metadata::NULL, label, &[]);
        self.put_record(DebugRecord { expression: Metadata::NULL, ..record })
    }

    /// A `#dbg_declare`, `#dbg_value` or `#dbg_declare_value` of a value or an argument list, with the elements of
    /// its expression.
    #[doc(alias = "insertDeclareValue")]
    #[track_caller]
    pub fn dbg_record(
        &mut self,
        kind: RecordKind,
        value: impl Into<Metadata>,
        variable: Node,
        expression: &[u64],
    ) -> Record {
        let record = self.record_here(kind, value.into(), variable, expression);
        self.put_record(record)
    }

    /// Adds a `#dbg_assign` behind an instruction that gives the variable at `address` this value, and ties the two.
    #[doc(alias = "insertDbgAssign")]
    #[track_caller]
    pub fn dbg_assign(&mut self, store: Inst, value: Value, variable: Node, address: Value) -> Record {
        self.type_of(address);
        let id = self.view().inst(store).attachment(AttachmentKind::ASSIGN_ID);
        let id = id.unwrap_or_else(|| self.debug_node(NodeKind::AssignId).distinct().finish());
        self.set_attachment(store, AttachmentKind::ASSIGN_ID, Some(id));
        let record = self.record_here(RecordKind::Assign, value.into(), variable, &[]);
        let assignment = Assignment { id: id.into(), address: address.into(), address_expression: record.expression };
        self.add_record(Position::After(store), DebugRecord { assignment: Some(assignment), ..record })
    }

    #[track_caller]
    fn record_here(&mut self, kind: RecordKind, value: Metadata, variable: Node, expression: &[u64]) -> DebugRecord {
        if let Some(value) = value.as_value() {
            self.type_of(value);
        }
        let location = self.current_location().expect("a debug record needs a current debug location").into();
        let expression = self.di_expression(expression).into();
        DebugRecord { kind, value, variable: variable.into(), expression, location, assignment: None }
    }

    /// What is added later must come behind the record, which it does only at `Before` and `End`.
    #[track_caller]
    fn put_record(&mut self, record: DebugRecord) -> Record {
        if let Position::After(_) | Position::Start(_) = self.position() {
            self.set_position(self.next_inst().map_or(Position::End(self.current_block()), Position::Before));
        }
        let position = self.position();
        self.add_record(position, record)
    }
}
