//! What the verifier finds, as data and as text.

use std::fmt;

use crate::ir::{Function, Global, Inst, Node};

keywords! {
    /// The family of rules that a fault breaks.
    #[non_exhaustive]
    pub enum Rule {
        /// Something that was erased, never defined, or is of another module.
        Handle = "handle";
        /// A body that is not loaded.
        Unloaded = "unloaded";
        /// Blocks and their terminators.
        Structure = "structure";
        /// The types of operands, results, arguments and initialisers.
        Type = "type";
        /// The place and the edges of a `phi`.
        Phi = "phi";
        /// A use that its definition does not dominate.
        Dominance = "dominance";
        /// What single instructions ask beyond their types.
        Instruction = "instruction";
        /// Constants, and what may have its address taken.
        Constant = "constant";
        /// Linkage, comdats, variables, aliases and ifuncs.
        Global = "global";
        /// A function's signature and calling convention.
        Function = "function";
        /// The attributes of functions and calls.
        Attribute = "attribute";
        /// Calls, `musttail` and operand bundles.
        Call = "call";
        /// Inline assembly and its constraints.
        InlineAsm = "inline-asm";
        /// The declarations and calls of intrinsics.
        Intrinsic = "intrinsic";
        /// Landing pads and funclets.
        Exception = "exception";
        /// Convergence control tokens.
        Convergence = "convergence";
        /// Attachments and named metadata, other than debug information.
        Metadata = "metadata";
        /// `!llvm.module.flags`
        ModuleFlag = "module-flag";
        /// Debug information that LLVM reads, finds invalid and drops.
        DebugInfo = "debug-info";
        /// Debug information so malformed that LLVM could not read it back.
        DebugForm = "debug-form";
        /// Debug information that LLVM drops for lack of the right `"Debug Info Version"`.
        DebugVersion = "debug-version";
    }
}

impl Rule {
    /// Whether it is about debug information.
    pub const fn is_debug(self) -> bool {
        matches!(self, Self::DebugInfo | Self::DebugForm | Self::DebugVersion)
    }
}

keywords! {
    /// What LLVM would do about a fault.
    pub enum Severity {
        /// It would drop the module's debug information and accept the rest.
        Warning = "warning";
        /// It would refuse the module.
        Error = "error";
    }
}

/// One broken rule, and where. It displays as a headline and the offending IR.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// Whether LLVM would refuse the module for it.
    pub severity: Severity,
    /// The family of the rule.
    pub rule: Rule,
    /// What is wrong.
    pub message: String,
    /// The function, variable, alias or ifunc that it is in.
    pub global: Option<Global>,
    /// The same global, if it is a function.
    pub function: Option<Function>,
    /// The offending instruction, or for a node the first that refers to it.
    pub inst: Option<Inst>,
    /// The offending metadata node.
    pub node: Option<Node>,
    /// The global's name as the text form has it.
    pub(super) owner: String,
    /// The instruction and the node as the text form has them.
    pub(super) excerpt: Vec<String>,
}

impl Fault {
    /// A fault of the module as a whole.
    pub(super) fn new(rule: Rule, message: String) -> Self {
        let severity = if rule.is_debug() { Severity::Warning } else { Severity::Error };
        let (owner, excerpt) = Default::default();
        Self { severity, rule, message, global: None, function: None, inst: None, node: None, owner, excerpt }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.severity)?;
        if !self.owner.is_empty() {
            write!(f, "in {}: ", self.owner)?;
        }
        write!(f, "{} [{}]", self.message, self.rule)?;
        self.excerpt.iter().flat_map(|text| text.lines()).try_for_each(|line| write!(f, "\n    {}", line.trim()))
    }
}

/// Every fault that was found. As an `Ok` it holds only warnings, and as an `Err` at least one error.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Report {
    pub(super) faults: Vec<Fault>,
}

impl Report {
    /// Errors and warnings: those of functions in module order, then those of the rest of the module.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// The faults for which LLVM would refuse the module.
    pub fn errors(&self) -> impl Iterator<Item = &Fault> {
        self.faults.iter().filter(|fault| fault.severity == Severity::Error)
    }

    /// The faults for which LLVM would drop the module's debug information.
    pub fn warnings(&self) -> impl Iterator<Item = &Fault> {
        self.faults.iter().filter(|fault| fault.severity == Severity::Warning)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, fault) in self.faults.iter().enumerate() {
            write!(f, "{}{fault}", if index == 0 { "" } else { "\n" })?;
        }
        Ok(())
    }
}

/// The same as `Display`, since this is what `unwrap` and a failing `main` show.
impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Report {}
