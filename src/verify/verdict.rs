//! From faults to a report: which of them LLVM would forgive, and what they look like.
//!
//! LLVM verifies a module of the current "Debug Info Version", strips its debug information if only that is at fault,
//! and verifies it again. A module of any other version is stripped first. We keep the debug information, so where
//! there is a doubt we ask a stripped copy.

use std::hash::Hash;

use super::{Fault, Report, Rule, Severity, check, lookup};
use crate::ir::storage::{HashMap, HashSet};
use crate::ir::{Function, Global, Inst, Module, Node};
use crate::text::Printer;

const DEBUG_INFO_VERSION: u64 = 3;

/// How much a fault shows of a name, an instruction or a node. A large one can have a fault for each of its parts.
const EXCERPT_BYTES: usize = 1000;

pub(super) fn is_unreadable(fault: &Fault) -> bool {
    // Of a constant that stripping removes, the only thing asked is that it can be read back.
    fault.rule == Rule::DebugForm || (fault.rule == Rule::Constant && fault.severity == Severity::Warning)
}

type Place = (Option<Global>, Option<Inst>);

/// A node's fault is the same fault whichever instruction leads to it.
fn identity(fault: &Fault) -> (String, Option<Node>, Option<Place>) {
    let place = (fault.node.is_none() || !fault.rule.is_debug()).then_some((fault.global, fault.inst));
    (fault.message.clone(), fault.node, place)
}

/// All faults of a module. Those that stripping would remove, and that LLVM lets it, are warnings.
pub(super) fn of_module(module: &Module) -> Vec<Fault> {
    // The lists are open to any handle, and both the rules and the printer read them.
    let mut lists = module.all_named_metadata();
    if let Some((name, _)) = lists.find(|(_, nodes)| nodes.iter().any(|node| node.tag != module.tag)) {
        return vec![Fault::new(Rule::Handle, format!("!{} holds a node of another module", name.escape_ascii()))];
    }
    let found = check(module);
    let mut faults = found.faults;
    let is_current = module.int_flag("Debug Info Version") == Some(DEBUG_INFO_VERSION);
    let is_outdated = found.has_debug_info && !is_current;
    let may_go = |fault: &Fault| fault.rule.is_debug() || is_outdated;
    // Stripping can also make a fault, as where named metadata leads to a unit that is no longer listed.
    let is_stripped = is_outdated || faults.iter().any(may_go);
    if is_stripped && !faults.iter().any(|fault| matches!(fault.rule, Rule::Handle | Rule::Unloaded)) {
        let mut stripped = module.clone();
        stripped.strip_debug_info_and_all_units();
        let remaining = check(&stripped).faults;
        let (before, after): (HashSet<_>, HashSet<_>) =
            (faults.iter().map(identity).collect(), remaining.iter().map(identity).collect());
        for fault in faults.iter_mut().filter(|fault| may_go(fault)) {
            fault.severity = if after.contains(&identity(fault)) { Severity::Error } else { Severity::Warning };
        }
        faults.extend(remaining.into_iter().filter(|fault| !before.contains(&identity(fault))).map(|fault| {
            let node = fault.node.filter(|node| node.index() < module.node_bound());
            Fault { severity: Severity::Error, node, ..fault }
        }));
    }
    if is_outdated {
        let message = format!("LLVM drops debug information unless \"Debug Info Version\" is {DEBUG_INFO_VERSION}");
        faults.push(Fault::new(Rule::DebugVersion, message));
    }
    faults
}

/// The report on a module that stays as it is, so that what LLVM could not read is an error.
pub(super) fn report(module: &Module, mut faults: Vec<Fault>, only: Option<Function>) -> Result<Report, Report> {
    faults.iter_mut().filter(|fault| is_unreadable(fault)).for_each(|fault| fault.severity = Severity::Error);
    let report = described(module, faults, only);
    if report.errors().next().is_some() { Err(report) } else { Ok(report) }
}

/// Adds the text of what each fault is about. `only` is the one function that was checked.
pub(super) fn described(module: &Module, mut faults: Vec<Fault>, only: Option<Function>) -> Report {
    if faults.iter().all(|fault| fault.global.is_none() && fault.node.is_none()) {
        return Report { faults };
    }
    // The printer refuses handles of other modules.
    let is_foreign = |fault: &Fault| fault.global.is_some_and(|global| lookup::check_handles(module, global).is_err());
    let mut printer = match only {
        _ if faults.iter().any(|fault| fault.rule == Rule::Unloaded || is_foreign(fault)) => None,
        Some(function) => module.body(function).map(Printer::for_function),
        None => Some(Printer::new(module)),
    };
    let (mut owners, mut insts, mut nodes) = (HashMap::default(), HashMap::default(), HashMap::default());
    for fault in &mut faults {
        fault.owner.extend(fault.global.map(|global| {
            excerpt(&mut owners, global, || match &mut printer {
                Some(printer) => printer.value(None, global),
                None => format!("@{}", module.global_name(global).escape_ascii()),
            })
        }));
        let Some(printer) = &mut printer else { continue };
        let body = fault.inst.and(fault.function).and_then(|function| module.body(function));
        let inst = body.zip(fault.inst).map(|(body, inst)| body.inst(inst));
        fault.excerpt.extend(inst.map(|inst| excerpt(&mut insts, inst.id(), || printer.inst(inst))));
        fault.excerpt.extend(fault.node.map(|node| excerpt(&mut nodes, node, || printer.node(node))));
    }
    Report { faults }
}

/// The start of the text that `print` gives. It is called once for each key.
fn excerpt<K: Hash + Eq>(known: &mut HashMap<K, String>, key: K, print: impl FnOnce() -> String) -> String {
    let abridged = || match print() {
        text if text.len() <= EXCERPT_BYTES => text,
        text => format!("{} ...", &text[..text.floor_char_boundary(EXCERPT_BYTES)]),
    };
    known.entry(key).or_insert_with(abridged).clone()
}
