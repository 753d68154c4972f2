//! Showing parts of a module.

use std::fmt;

use super::loaded_body;
use super::numbering::Numbering;
use super::writer::{DANGLING, Memory, Writer};
use crate::ir::{DebugRecord, FunctionRef, Global, InstRef, Metadata, MetadataKind, Module, Node, Tables, Type, Value};

/// Shows any number of instructions, values and nodes, for the price of numbering their module once.
///
/// Going from one function to another costs the size of that function. Bytes that are not UTF-8 are escaped.
///
/// ```
/// # use irena::text::{self, Printer};
/// let module = irena::read(b"define i8 @f(i8) { %2 = add i8 %0, 1 ret i8 %2 }", "demo")?;
/// let body = module.bodies().next().unwrap();
/// let mut printer = Printer::new(&module);
/// let lines: Vec<_> = body.all_insts().map(|inst| printer.inst(inst)).collect();
/// assert_eq!(lines, ["%2 = add i8 %0, 1", "ret i8 %2"]);
/// assert_eq!(printer.typed_value(Some(body), body.arg(0)), "i8 %0");
/// # Ok::<(), irena::ReadError>(())
/// ```
#[doc(alias = "ModuleSlotTracker", alias = "SlotTracker", alias = "AssemblyWriter")]
pub struct Printer<'m> {
    tables: &'m Tables,
    module: Option<&'m Module>,
    numbering: Numbering,
    function: Option<FunctionRef<'m>>,
    memory: Memory,
}

impl<'m> Printer<'m> {
    /// A printer whose numbers are those of the module's text. Unloaded bodies count as empty.
    pub fn new(module: &'m Module) -> Self {
        let numbering = Numbering::of_module(module);
        Self { tables: module, module: Some(module), numbering, function: None, memory: Memory::default() }
    }

    /// A printer for one function. Metadata, attribute groups and unnamed structs are numbered from that alone.
    pub fn for_function(function: FunctionRef<'m>) -> Self {
        let numbering = Numbering::of_function(function);
        Self { tables: function.tables(), module: None, numbering, function: None, memory: Memory::default() }
    }

    fn show(&mut self, function: Option<FunctionRef<'m>>, write: impl FnOnce(&mut Writer<'_>)) -> String {
        let memory = std::mem::take(&mut self.memory);
        let mut writer =
            Writer { memory, function: self.function, ..Writer::new(self.tables, self.module, &self.numbering) };
        if let Some(function) = function.filter(|new| self.function.is_none_or(|old| old.id() != new.id())) {
            writer.enter(function);
            self.function = Some(function);
        }
        write(&mut writer);
        self.memory = writer.memory;
        String::from_utf8_lossy(&writer.out).into_owned()
    }

    /// A type.
    pub fn ty(&mut self, ty: Type) -> String {
        self.tables.check_type(ty);
        self.show(None, |writer| writer.ty(ty))
    }

    /// A value as an operand, such as `%x`, `@f` or `7`. One that belongs to a function needs that function.
    #[doc(alias = "printAsOperand")]
    pub fn value(&mut self, function: Option<FunctionRef<'m>>, value: impl Into<Value>) -> String {
        self.operand(function, value.into(), |writer, value| writer.value(value.raw))
    }

    /// As [`value`](Self::value), with the type ahead of it.
    pub fn typed_value(&mut self, function: Option<FunctionRef<'m>>, value: impl Into<Value>) -> String {
        self.operand(function, value.into(), |writer, value| writer.typed(value.raw))
    }

    fn operand(
        &mut self,
        function: Option<FunctionRef<'m>>,
        value: Value,
        write: fn(&mut Writer<'_>, Value),
    ) -> String {
        if !function.map_or(value.tag == self.tables.tags().of(value.raw), |function| function.contains(value)) {
            return DANGLING.into();
        }
        self.numbering.add_metadata(self.tables, value.into());
        self.show(function, |writer| write(writer, value))
    }

    /// An instruction with its attachments, without indentation or debug records.
    pub fn inst(&mut self, inst: InstRef<'m>) -> String {
        let (function, id) = (inst.function(), inst.id());
        self.show(Some(function), |writer| writer.inst(writer.read(id)))
    }

    /// A debug record of a function.
    pub fn record(&mut self, function: FunctionRef<'m>, record: &DebugRecord) -> String {
        self.show(Some(function), |writer| writer.record(record))
    }

    /// The line that declares or defines a global. For a function, that is all before the body.
    pub fn global(&mut self, global: impl Into<Global>) -> String {
        let global = global.into();
        if !self.tables.contains_global(global) {
            return DANGLING.into();
        }
        let body = self
            .module
            .zip(self.tables.as_function(global))
            .and_then(|(module, function)| loaded_body(module, function));
        for attachment in self.tables.attachments(self.tables.global(global).attachments) {
            self.numbering.add_metadata(self.tables, attachment.node.into());
        }
        self.show(body, |writer| writer.global(global, body))
    }

    /// A whole function.
    pub fn function(&mut self, function: FunctionRef<'m>) -> String {
        self.show(Some(function), |writer| writer.function(function.id(), writer.function))
    }

    /// The line that defines a node, such as `!3 = !{!"a"}`. One that the module does not use gets a new number.
    pub fn node(&mut self, node: Node) -> String {
        self.tables.node(node);
        self.numbering.add_metadata(self.tables, node.into());
        self.show(None, |writer| writer.node_definition(node))
    }

    /// Metadata as a field shows it, such as `!3`, `!"a"` or `i32 7`.
    pub fn metadata(&mut self, function: Option<FunctionRef<'m>>, metadata: impl Into<Metadata>) -> String {
        let metadata = metadata.into();
        if let MetadataKind::Number(number) = self.tables.metadata_kind(metadata) {
            return number.to_string();
        }
        let value = Value { raw: metadata.raw, tag: metadata.tag };
        self.operand(function, value, |writer, value| writer.metadata(value.raw))
    }
}

/// The function's text, numbered as by [`Printer::for_function`].
impl fmt::Display for FunctionRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer::for_function(*self).function(*self))
    }
}

/// The instruction's text. This numbers its function each time: to show many, use a [`Printer`].
impl fmt::Display for InstRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer::for_function(self.function()).inst(*self))
    }
}

impl fmt::Debug for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Printer").finish_non_exhaustive()
    }
}
