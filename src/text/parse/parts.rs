//! Reading on several threads.
//!
//! Compilers write the types and variables, then the functions, then a few other things, and last the numbered nodes.
//! What comes before the first function is read first. The nodes and the functions are then shared out, in that order,
//! so that the module's own parser has the nodes, which cost the most to merge. What is left over is read last.
//!
//! Where to cut is a guess that is checked: a piece counts only if the one before it ends exactly there. Whatever could
//! come out differently than in order is a fault, and after any fault the input is read again on one thread.

use std::ops::Range;

use super::error::Locate;
use super::{Parsed, Parser, Scanner};
use crate::edit::parts::{self, Assembly, Part};
use crate::ir::storage::{HashMap, Ref};
use crate::ir::{Global, Value, threads};

/// About what an instruction takes, with its share of the metadata.
const BYTES_PER_INST: usize = 64;

/// This many bytes of nodes take about as long as one of a function.
const NODE_BYTES_PER_BYTE: usize = 2;

/// What one thread reads.
struct Run {
    nodes: Range<usize>,
    functions: Range<usize>,
}

impl<'s> Parser<'s> {
    /// Reads all the rest, if that is worth several threads.
    pub(super) fn read_in_parts(&mut self) -> Parsed {
        let end = self.source.len();
        if threads::count_for(end / BYTES_PER_INST) == 1 {
            return Ok(());
        }
        while !self.scan.rest().is_empty() && !self.scan.sees_word("define") {
            self.entity(end)?;
        }
        let start = self.scan.at();
        let count = parts::count_for(end - start, BYTES_PER_INST, start);
        if count == 1 || self.types.any_awaited() {
            return Ok(());
        }
        (self.has_used_threads, self.is_out_of_order) = (true, true);
        let first_node = start_of_nodes(self.source, start);
        let runs = runs(self.source, start, first_node, count);

        let (mut assembly, shared) = (Assembly::new(&self.module), Shared::of(self));
        let mut others = threads::map(vec![(); count - 1], |()| self.for_part());
        let parsers = std::iter::once(&mut *self).chain(&mut others);
        let results = threads::map(parsers.zip(&runs).collect(), |(parser, run)| parser.read_run(run, &shared));
        let mut results = results.into_iter();
        let mut reached = results.next().expect("there are several runs")?;
        for ((other, run), result) in others.into_iter().zip(&runs[1..]).zip(results) {
            if reached != run.functions.start {
                // Runs that have nodes come first, and those before them have no functions to stop short in.
                break;
            }
            reached = result?;
            self.module.check_room_for(&other.module).at(reached)?;
            let part = self.adopt(other, &shared)?;
            assembly.add(&mut self.module, part).at(reached)?;
        }
        assembly.finish(&mut self.module);

        self.is_out_of_order = first_node < end;
        self.go_to(reached);
        self.entities(first_node)?;
        require!(self.scan.at() == first_node, first_node, "the nodes do not begin where they seemed to");
        self.go_to(end);
        Ok(())
    }

    /// Refuses what depends on all that is above it and on nothing below, unless just that has been read.
    pub(super) fn expect_order(&self, at: usize) -> Parsed {
        require!(!self.is_out_of_order, at, "this must be read in order");
        Ok(())
    }

    fn go_to(&mut self, token: usize) {
        (self.scan, self.next_check) = (Scanner::on_token(self.source, token), token);
    }

    /// A parser with a clone of the module, and no numbered nodes yet.
    fn for_part(&self) -> Self {
        let mut parser = Self::new(self.source, self.module.clone());
        (parser.types, parser.symbols) = (self.types.clone(), self.symbols.clone());
        parser.is_out_of_order = true;
        parser.make_room_for_nodes();
        parser
    }

    /// Returns how far it got among the functions: it stops at what only the module's own parser can read.
    fn read_run(&mut self, run: &Run, shared: &Shared) -> Parsed<usize> {
        if !run.nodes.is_empty() {
            self.go_to(run.nodes.start);
            self.node_definitions(run.nodes.end)?;
            require!(self.scan.at() == run.nodes.end, self.scan.at(), "the nodes do not end where they seemed to");
        }
        self.go_to(run.functions.start);
        while self.scan.at() < run.functions.end
            && (self.scan.peek() == b'@' || self.scan.sees_word("define") || self.scan.sees_word("declare"))
        {
            self.entity(run.functions.end)?;
        }
        let is_plain = !self.types.any_awaited() && self.module.comdats().len() == shared.comdats;
        require!(is_plain, self.scan.at(), "a type or comdat is defined further down");
        Ok(self.scan.at())
    }

    /// Takes over what another parser has mentioned, defined and left for the end.
    fn adopt(&mut self, other: Self, shared: &Shared) -> Parsed<Part> {
        let (mut globals, at) = (HashMap::<Ref, Value>::default(), other.scan.at());
        for global in other.module.globals().filter(|global| global.index() >= shared.globals) {
            globals.insert(global.raw, self.adopt_mention(&other, global, at)?.into());
        }
        let own = |global: Global| globals.get(&global.raw).and_then(|own| own.as_global()).unwrap_or(global);
        let defined = other.symbols.defined[shared.defined..].to_vec();
        for &global in &defined {
            self.adopt_definition(&other, own(global), at)?;
        }
        self.symbols.adopt_equivalents(&other.symbols, own);
        self.attributes.adopt_users(other.attributes, own);
        if let Some(form) = other.calls.debug_form {
            self.note_debug_form(form, at)?;
        }
        let nodes = self.adopt_nodes(other.nodes, &other.module, shared.nodes, own);
        Ok(Part { clone: other.module, globals, nodes, defined })
    }
}

/// How much there was when the clones were taken.
struct Shared {
    globals: usize,
    defined: usize,
    comdats: usize,
    nodes: usize,
}

impl Shared {
    fn of(Parser { module, symbols, .. }: &Parser<'_>) -> Self {
        let (globals, defined) = (module.global_bound(), symbols.defined.len());
        Self { globals, defined, comdats: module.comdats().len(), nodes: module.node_bound() }
    }
}

/// The first line in `within` that begins with `opening`, or else the end.
fn line_with(source: &[u8], opening: &str, within: Range<usize>) -> usize {
    let found = memchr::memmem::find(&source[within.clone()], format!("\n{opening}").as_bytes());
    found.map_or(within.end, |newline| within.start + newline + 1)
}

/// Where the lines `!N = ...` begin that the input seems to end in, or else its end.
fn start_of_nodes(source: &[u8], start: usize) -> usize {
    let line_around = |at: usize| memchr::memrchr(b'\n', &source[..at]).map_or(0, |newline| newline + 1);
    let is_node = |line: usize| matches!(source[line..], [b'!', b'0'..=b'9', ..]);
    let (mut other, mut node) = (start, line_around(source.trim_ascii_end().len()));
    if !is_node(node) || node <= start {
        return source.len();
    }
    while other + 1 < node {
        let middle = other.midpoint(node);
        match line_around(middle) {
            line if line > start && is_node(line) => node = line,
            _ => other = middle,
        }
    }
    node
}

/// `count` runs that take about equally long.
fn runs(source: &[u8], start: usize, first_node: usize, count: usize) -> Vec<Run> {
    let (end, all_nodes) = (source.len(), (source.len() - first_node) / NODE_BYTES_PER_BYTE);
    let share = (all_nodes + first_node - start) / count;
    let cut = |run: usize| match (run * share).checked_sub(all_nodes) {
        _ if run == 0 => (first_node, start),
        _ if run == count => (end, first_node),
        None => (line_with(source, "!", first_node + run * share * NODE_BYTES_PER_BYTE..end), start),
        Some(beyond) => (end, line_with(source, "define ", start + beyond..first_node)),
    };
    let cuts: Vec<_> = (0..=count).map(cut).collect();
    cuts.array_windows().map(|[from, to]| Run { nodes: from.0..to.0, functions: from.1..to.1 }).collect()
}
