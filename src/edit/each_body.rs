//! Work on every body of a module, on several threads.
//!
//! The bodies are cut into consecutive runs. The first is worked on with the module's own tables and each other with a
//! fork of them. The forks are then merged in order, which gives what one thread going through all bodies would.

use std::ops::Range;

use super::renumbering::{Moved, Renumbering, renumber_bodies};
use crate::ir::body::{Body, Remap};
use crate::ir::fork::Namespace;
use crate::ir::storage::{Ref, RefKind, Tag};
use crate::ir::{Attachments, FunctionMut, FunctionRef, Node, OrPanic, Str, Tables, threads};
use crate::{Function, Global, Module};

impl Module {
    /// Runs `read` on every body and returns its results in module order. Panics at a body that is unloaded.
    ///
    /// With the `parallel` feature, a large module is spread over the threads of the current rayon pool. Scratch is
    /// made once for each run of bodies that share a thread.
    ///
    /// ```
    /// let module = irena::text::parse("define void @f() { ret void }", "demo")?;
    /// assert_eq!(module.map_bodies(|| (), |(), f| f.inst_count()), [1]);
    /// # Ok::<(), irena::text::ParseError>(())
    /// ```
    pub fn map_bodies<S, R: Send>(
        &self,
        new_scratch: impl Fn() -> S + Sync,
        read: impl Fn(&mut S, FunctionRef<'_>) -> R + Sync,
    ) -> Vec<R> {
        let bodies: Vec<FunctionRef<'_>> = self.bodies().collect();
        let read_run = |run: Range<usize>| {
            let mut scratch = new_scratch();
            bodies[run].iter().map(|&body| read(&mut scratch, body)).collect::<Vec<R>>()
        };
        joined(threads::map(runs_of(bodies.iter().map(|body| body.inst_count())), read_run))
    }

    /// Runs `work` on every body and returns its results in module order. Panics at a body that is unloaded.
    ///
    /// With the `parallel` feature, a large module is spread over the threads of the current rayon pool. The module
    /// comes out the same for any number of threads, provided that the work keeps to these rules:
    ///
    /// - It may add to the [`Tables`], but cannot count on seeing what the work on other bodies adds. What it adds
    ///   because a look-up by name failed becomes one with the others of that name, so these must be alike.
    /// - It looks for a declaration before it adds one, as [`declare_function`](Tables::declare_function) does.
    /// - Handles to what it adds, to the tables or through them, are valid only while it runs.
    /// - It does not rename or give a body to a struct, or define a reserved node, that was there before.
    ///
    /// ```
    /// # use irena::{Module, Type, ir::{CallInfo, Flags, Op, Position}};
    /// let mut module = irena::text::parse("define void @f() { ret void }", "demo")?;
    /// module.for_each_body(|mut f| {
    ///     let ty = f.function_type(&[], Type::VOID);
    ///     let hook = f.declare_function("entered", ty).unwrap();
    ///     let (entry, site) = (f.view().entry().unwrap(), f.call_site(CallInfo::new(ty)));
    ///     f.insert(Position::Start(entry), Op::Call(site, None), Flags::empty(), &[hook.into()]);
    /// });
    /// assert!(module.to_string().contains("call void @entered()"));
    /// # Ok::<(), irena::text::ParseError>(())
    /// ```
    pub fn for_each_body<R: Send>(&mut self, work: impl Fn(FunctionMut<'_>) -> R + Sync) -> Vec<R> {
        self.for_each_body_with(|| (), |(), body| work(body))
    }

    /// As [`for_each_body`](Self::for_each_body), with scratch that is made once for each run of bodies that share a
    /// thread and tables. The scratch may keep handles to what the work has added.
    pub fn for_each_body_with<S, R: Send>(
        &mut self,
        new_scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, FunctionMut<'_>) -> R + Sync,
    ) -> Vec<R> {
        let (functions, sizes): (Vec<Function>, Vec<usize>) = self.bodies().map(|f| (f.id(), f.inst_count())).unzip();
        let runs = runs_of(sizes.iter().copied());
        let (tables, mut bodies) = self.tables_and_bodies(&functions);
        let work_on_run = |(tables, bodies): (&mut Tables, &mut [&mut Body])| {
            let mut scratch = new_scratch();
            bodies.iter_mut().map(|body| tables.with_body(body, |f| work(&mut scratch, f))).collect::<Vec<R>>()
        };
        if runs.len() <= 1 {
            return work_on_run((tables, &mut bodies));
        }

        let old_globals: Vec<Global> = tables.globals().collect();
        tables.freeze();
        let mut forks: Vec<Tables> = runs[1..].iter().map(|_| tables.fork()).collect();
        let all_tables = std::iter::once(&mut *tables).chain(&mut forks);
        let results = threads::map(all_tables.zip(cut(&mut bodies, &runs)).collect(), work_on_run);

        let blocks: Vec<_> = functions.iter().zip(&bodies).map(|(&function, body)| (function, body.tag)).collect();
        let renumberings: Vec<Renumbering> =
            forks.iter().map(|fork| merge(fork, tables, &old_globals, &blocks)).collect();
        renumber_bodies(renumberings.iter().zip(cut(&mut bodies, &runs).skip(1)));
        drop(forks);
        tables.thaw();
        joined(results)
    }
}

/// A run for each thread that bodies of these sizes are worth.
fn runs_of(sizes: impl Iterator<Item = usize> + Clone) -> Vec<Range<usize>> {
    threads::runs(sizes.clone(), threads::count_for(sizes.sum()))
}

fn joined<R>(parts: Vec<Vec<R>>) -> Vec<R> {
    let join = |mut all: Vec<R>, part| {
        all.extend(part);
        all
    };
    parts.into_iter().reduce(join).unwrap_or_default()
}

fn cut<'a, T>(mut items: &'a mut [T], runs: &[Range<usize>]) -> impl Iterator<Item = &'a mut [T]> {
    runs.iter().map(move |run| items.split_off_mut(..run.len()).expect("the runs cover the items"))
}

/// Adds to `tables` all that `fork` has added, in the order in which it did.
fn merge(fork: &Tables, tables: &mut Tables, old_globals: &[Global], blocks: &[(Function, Tag)]) -> Renumbering {
    let (tag, added) = (fork.tag, fork.additions());
    let (mut renumbering, mut mapper) = Renumbering::begin(fork, tables, &added);
    old_globals.iter().for_each(|&global| mapper.set_global(global, Some(global.into())));
    blocks.iter().for_each(|&(function, body)| mapper.set_moved_blocks(function.into(), function.into(), body));

    let mut unfilled = Vec::new();
    for global in fork.globals().skip(old_globals.len()) {
        let (name, data) = (fork.wanted_name(fork.global_name(global)), fork.global(global));
        let bare = mapper.bare_global(*data);
        let target = &mut *mapper.ends.target;
        let is_common = fork.is_declaration(global) || fork.has_missed(Namespace::Globals, name);
        let is_shared = is_common && name == fork.global_name(global);
        let same =
            target.find_global(name).filter(|&other| is_shared && target.global(other).value_type == bare.value_type);
        let copy = same.unwrap_or_else(|| target.add_global(name, bare));
        unfilled.extend(same.is_none().then_some((copy, bare, data)));
        mapper.set_global(global, Some(copy.into()));
        renumbering.globals.insert(global.raw, copy.into());
    }
    for (copy, bare, data) in unfilled {
        let filled = mapper.fill_global(bare, data);
        mapper.ends.target.global_slot_mut(copy).data = filled;
    }

    renumbering.strings = Moved::new(added.strings.clone(), |entry| mapper.name(Str::from_entry(entry, tag)));
    renumbering.add_operands(&mut mapper, &added);
    renumbering.nodes =
        Moved::new(added.nodes, |number| mapper.node(Node { raw: Ref::new(RefKind::Node, number), tag }));
    renumbering.attachments =
        Moved::new(added.attachments, |entry| mapper.attachments(Attachments::from_entry(entry, tag)));
    mapper.finish().or_panic();
    renumbering
}
