//! Deciding which slots get redzones, and every write to their shadow.

use std::ops::Range;

use smallvec::SmallVec;

use super::reachable::Reachable;
use super::survey::{Slot, Survey};
use super::{Plan, Room};
use crate::ir::{AddressSpace, Align, AttachmentKind, AttrKind, AttrPlace, Field, FunctionRef, InstRef, Op, ValueKind};
use crate::passes::asan::frame::{Layout, Poison, Run, Variable, Write, Writes};
use crate::passes::asan::{Construct, Context, UseAfterReturn};
use crate::{Global, Inst, Type, Value};

#[derive(Default)]
pub(in crate::passes::asan) struct Stack {
    pub copies: Vec<ParamCopy>,
    pub frame: Option<Frame>,
    /// Slots that get redzones of their own, each time they are allocated.
    pub dynamic: Vec<Inst>,
    pub restores: Vec<Inst>,
    pub exits: SmallVec<[Inst; 2]>,
    /// All of them are erased.
    pub markers: Vec<(Inst, MarkerEdit)>,
}

/// A `byval` parameter. The caller's copy has no redzones, so it is copied once more.
pub(in crate::passes::asan) struct ParamCopy {
    pub param: Value,
    pub ty: Type,
    pub align: Align,
    pub name: Vec<u8>,
}

pub(in crate::passes::asan) enum MarkerEdit {
    Nothing,
    /// These of the frame's writes.
    Write(Range<u32>),
    /// The runtime opens or closes this many bytes of a dynamic slot.
    Call {
        starts: bool,
        size: u64,
    },
}

/// The slots that are allocated together. Each is known by its `alloca`, or by the parameter that it is a copy of.
pub(in crate::passes::asan) struct Frame {
    pub layout: Layout,
    /// With their offsets, which rise.
    pub variables: SmallVec<[(Value, u64); 4]>,
    /// Where the prologue goes.
    pub first: Value,
    /// What has to stay in the entry block, ahead of the prologue.
    pub hoisted: SmallVec<[Value; 4]>,
    /// Its class of the fake stack, if it may live there.
    pub fake_class: Option<u8>,
    /// Whether the real frame is allocated only where it is needed.
    pub lazy: bool,
    pub description: SmallVec<[u8; 64]>,
    /// Set once the module has the description.
    pub description_global: Option<Global>,
    pub writes: SmallVec<[Write; 6]>,
    pub at_entry: Range<u32>,
    pub at_exit: Range<u32>,
    /// What retires a fake frame, unless the runtime does that.
    pub at_fake_exit: Option<Range<u32>>,
}

/// A variable of the frame.
struct Member {
    origin: Value,
    slot: Option<usize>,
    /// The first line of its scope, or zero.
    line: u64,
}

/// How the entry block begins, once the checks have cut it short.
#[derive(Default)]
struct Entry {
    /// The slots before this one are in it.
    slot_count: usize,
    hoisted_slots: Vec<Value>,
    hoisted_stores: Vec<Value>,
}

/// What planning stacks reuses from function to function.
#[derive(Default)]
pub(super) struct Scratch {
    reachable: Reachable,
    entry: Entry,
    homes: Vec<Home>,
    variables: Vec<Variable<Member>>,
    writes: Writes,
    description: Vec<u8>,
}

pub(super) fn plan(
    context: &Context<'_>,
    function: FunctionRef<'_>,
    survey: &Survey,
    scratch: &mut Scratch,
    plan: &Plan,
) -> Result<Option<Box<Stack>>, Construct> {
    let options = context.options;
    if !options.stack || context.target.arch.is_amdgpu() {
        return Ok(None);
    }
    let copies = if options.byval_redzones { param_copies(function) } else { Vec::new() };
    if copies.is_empty() && !survey.slots.iter().any(|slot| slot.exposed) {
        return Ok(None);
    }
    let Scratch { reachable, entry, homes, variables, writes, description } = scratch;
    reachable.compute(function);
    homes.clear();
    variables.clear();
    writes.all.clear();
    writes.is_overfull = false;
    let is_reachable = |inst: &Inst| reachable.contains(function.inst(*inst).block());
    let mut stack = Box::new(Stack { copies, ..Stack::default() });
    let mut hoisted = SmallVec::new();
    let mut add_variable = |origin, slot, size, align| {
        variables.push(Variable { id: Member { origin, slot, line: 0 }, size, align, scoped: false, offset: 0 });
    };
    let mut has_copy = false;
    for copy in &stack.copies {
        expect_default_space(function, copy.param)?;
        match function.alloc_size(copy.ty).fixed() {
            Some(size @ 1..) => (has_copy, ()) = (true, add_variable(copy.param, None, size, copy.align)),
            _ if has_copy => hoisted.push(copy.param),
            _ => {}
        }
    }
    entry.compute(function, survey, plan, has_copy);
    for (number, slot) in survey.slots.iter().enumerate() {
        let is_static = slot.is_static && number < entry.slot_count;
        // LLVM settles whether an empty slot counts when it first meets it.
        let counts = slot.interesting || (slot.exposed && !is_static && !slot.accessed);
        homes.push(match slot.size {
            _ if !counts || is_scalable(function, slot) || !is_reachable(&slot.inst) => Home::AsItIs,
            Some(size) if is_static => {
                expect_default_space(function, slot.inst.into())?;
                add_variable(slot.inst.into(), Some(number), size, slot.alloca.align);
                Home::Frame(0)
            }
            _ if options.dynamic_allocas => {
                expect_default_space(function, slot.inst.into())?;
                stack.dynamic.push(slot.inst);
                Home::Dynamic
            }
            _ => Home::AsItIs,
        });
    }
    stack.exits = survey.exits.iter().copied().filter(is_reachable).collect();
    stack.restores = survey.stack_restores.iter().copied().filter(is_reachable).collect();
    hoisted.extend(entry.hoisted_slots.iter().chain(&entry.hoisted_stores).copied());
    hoisted.extend(survey.local_escape.map(Value::from));
    let pinned = survey.pinning_calls.iter().any(is_reachable);
    let mut framing = Framing { context, function, survey, reachable, homes, variables, writes, description };
    let layout = framing.lay_out()?;
    stack.markers = framing.marker_edits(layout.map(|(layout, _)| layout));
    stack.frame = layout.map(|(layout, first)| framing.finish(layout, first, hoisted, pinned, &stack.copies));
    if writes.is_overfull { Err(Construct::TooManyChecks) } else { Ok(Some(stack)) }
}

fn expect_default_space(function: FunctionRef<'_>, slot: Value) -> Result<(), Construct> {
    match function.type_of(slot).address_space() {
        Some(space) if space != AddressSpace::DEFAULT => Err(Construct::AllocaInSpace(space)),
        _ => Ok(()),
    }
}

fn is_scalable(function: FunctionRef<'_>, slot: &Slot) -> bool {
    slot.size.is_none() && function.alloc_size(slot.alloca.ty).scalable
}

fn param_copies(function: FunctionRef<'_>) -> Vec<ParamCopy> {
    let copy = |(place, attributes)| {
        let (AttrPlace::Param(index), ty) = (place, function.type_attr(attributes, AttrKind::ByVal)?) else {
            return None;
        };
        let align = function.int_attr(attributes, AttrKind::Align).and_then(Align::try_new);
        let param = function.arg(index);
        let name = match function.name(param) {
            b"" => format!("Arg{index}.byval").into_bytes(),
            name => [name, b".byval"].concat(),
        };
        Some(ParamCopy { param, ty, align: align.unwrap_or_else(|| function.abi_align(ty)), name })
    };
    function.attr_sets(function.function(function.id()).attributes).filter_map(copy).collect()
}

impl Entry {
    /// `after_copy` says that the prologue will stand ahead of everything.
    fn compute(&mut self, function: FunctionRef<'_>, survey: &Survey, plan: &Plan, after_copy: bool) {
        self.slot_count = 0;
        self.hoisted_slots.clear();
        self.hoisted_stores.clear();
        let mut checks = plan.checks.iter().map(|check| check.inst).peekable();
        let branching = plan.lanes.iter().find(|check| check.branches(function, plan.by_calls)).map(|check| check.inst);
        let (mut after_prologue, mut in_opening) = (after_copy, !after_copy);
        let mut previous = None;
        for inst in function.entry().into_iter().flat_map(|entry| function.insts(entry)) {
            let is_checked = std::iter::from_fn(|| checks.next_if_eq(&inst.id())).count() > 0;
            if (is_checked && !plan.by_calls) || Some(inst.id()) == branching {
                break;
            }
            if let Some(number) = survey.slot_of(inst.value()) {
                let slot = &survey.slots[number];
                let is_protected = slot.interesting && !is_scalable(function, slot);
                self.slot_count = number + 1;
                if slot.is_static && !is_protected && after_prologue {
                    self.hoisted_slots.push(inst.value());
                    continue;
                }
                in_opening &= slot.is_static || !after_prologue || !is_protected;
                after_prologue |= slot.is_static && is_protected;
            } else if after_prologue && in_opening {
                match inst.op() {
                    Op::Store(_) if !is_checked => self.hoist_if_param_is_saved(survey, inst, previous),
                    Op::Cast(..) => {}
                    _ => in_opening = false,
                }
            }
            previous = Some(inst.value());
        }
    }

    /// Debuggers look for a parameter in its slot as soon as the function is entered.
    fn hoist_if_param_is_saved(&mut self, survey: &Survey, store: InstRef<'_>, previous: Option<Value>) {
        let is_param = |value: Value| matches!(value.kind(), ValueKind::Arg(_));
        let (value, slot) = (store.operand(0), survey.slot_of(store.operand(1)).map(|slot| &survey.slots[slot]));
        if slot.is_none_or(|slot| slot.interesting || !slot.is_static) {
            return;
        }
        let cast = store.function().definition(value).filter(|cast| matches!(cast.op(), Op::Cast(..)));
        if cast.is_some_and(|cast| Some(value) == previous && is_param(cast.operand(0))) {
            self.hoisted_stores.extend([value, store.value()]);
        } else if is_param(value) {
            self.hoisted_stores.push(store.value());
        }
    }
}

#[derive(Clone, Copy)]
enum Home {
    AsItIs,
    Dynamic,
    /// At this position among the variables.
    Frame(usize),
}

struct Framing<'a> {
    context: &'a Context<'a>,
    function: FunctionRef<'a>,
    survey: &'a Survey,
    reachable: &'a Reachable,
    /// By slot.
    homes: &'a mut [Home],
    variables: &'a mut [Variable<Member>],
    writes: &'a mut Writes,
    description: &'a mut Vec<u8>,
}

impl Framing<'_> {
    /// The layout and the variable that came first, if there is one.
    fn lay_out(&mut self) -> Result<Option<(Layout, Value)>, Construct> {
        let Some(first) = self.variables.first().map(|variable| variable.id.origin) else { return Ok(None) };
        let target = self.context.target;
        let header = Align::new(4 * target.word_bytes).max(target.granule);
        let layout = Layout::new(self.variables, target.granule, header, target.largest_object());
        for (position, variable) in self.variables.iter().enumerate() {
            if let Some(slot) = variable.id.slot {
                self.homes[slot] = Home::Frame(position);
            }
        }
        Ok(Some((layout.ok_or(Construct::HugeFrame)?, first)))
    }

    fn write(&mut self, image: impl IntoIterator<Item = Run>, end: u64) -> Range<u32> {
        self.writes.add(image, end, self.context.target.word_bytes, self.context.options.inline_poisoning_limit.into())
    }

    fn marker_edits(&mut self, layout: Option<Layout>) -> Vec<(Inst, MarkerEdit)> {
        let (function, survey) = (self.function, self.survey);
        if survey.markers.is_empty() {
            return Vec::new();
        }
        let file = function.subprogram().map(|subprogram| function.node(subprogram).get(Field::File));
        let mut edits = Vec::with_capacity(survey.markers.len());
        for marker in &survey.markers {
            let counts = self.context.options.use_after_scope && self.reachable.contains(marker.block);
            let edit = match (self.homes[marker.slot], survey.slots[marker.slot].size, layout) {
                (Home::AsItIs, ..) => continue,
                (Home::Dynamic, Some(size), _) if counts => MarkerEdit::Call { starts: marker.starts, size },
                (Home::Frame(position), _, Some(layout)) if counts => {
                    let variable = &mut self.variables[position];
                    variable.scoped = true;
                    if let Some(location) = function.inst(marker.inst).location().map(|node| function.node(node))
                        && location.child(Field::Scope).map(|scope| scope.get(Field::File)) == file
                        && let line @ 1.. = location.number(Field::Line)
                        && (variable.id.line == 0 || line < variable.id.line)
                    {
                        variable.id.line = line;
                    }
                    let (open, closed) = (layout.in_scope(variable), layout.out_of_scope(variable));
                    MarkerEdit::Write(if marker.starts {
                        self.write(open, closed.end)
                    } else {
                        self.write([closed], closed.end)
                    })
                }
                _ => MarkerEdit::Nothing,
            };
            edits.push((marker.inst, edit));
        }
        edits
    }

    fn finish(
        mut self,
        layout: Layout,
        first: Value,
        hoisted: SmallVec<[Value; 4]>,
        pinned: bool,
        copies: &[ParamCopy],
    ) -> Frame {
        let options = self.context.options;
        let may_be_fake = !pinned && !options.kernel && options.use_after_return != UseAfterReturn::Never;
        let fake_class = layout.size_class().filter(|_| may_be_fake);
        let (variables, end) = (&*std::mem::take(&mut self.variables), layout.granules(layout.size));
        let at_entry = self.write(layout.at_entry(variables), end);
        let at_exit = self.write(layout.at_entry(variables).map(|run| Run { byte: 0, ..run }), end);
        let at_fake_exit = fake_class.filter(|&class| class <= 4 && options.inline_poisoning_limit > 0).map(|class| {
            let end = layout.granules(Layout::class_bytes(class));
            self.write([Run { start: 0, end, byte: Poison::Returned as u8 }], end)
        });
        describe(self.function, variables, copies, self.description);
        Frame {
            layout,
            variables: variables.iter().map(|variable| (variable.id.origin, variable.offset)).collect(),
            first,
            hoisted,
            fake_class,
            lazy: options.lazy_frame && !pinned,
            description: SmallVec::from_slice(self.description),
            description_global: None,
            writes: SmallVec::from_slice(&self.writes.all),
            at_entry,
            at_exit,
            at_fake_exit,
        }
    }
}

/// What the runtime reads to name the variable in a report: their count, then each one's offset, size and label.
fn describe(function: FunctionRef<'_>, variables: &[Variable<Member>], copies: &[ParamCopy], text: &mut Vec<u8>) {
    let (mut digits, mut line_digits) = (itoa::Buffer::new(), itoa::Buffer::new());
    text.clear();
    text.extend_from_slice(digits.format(variables.len()).as_bytes());
    for Variable { id: Member { origin, line, .. }, size, offset, .. } in variables {
        let name = match function.definition(*origin) {
            Some(alloca) => source_name(alloca),
            None => &copies[ParamCopy::position(copies, *origin)].name,
        };
        let line = if *line == 0 { ["", ""] } else { [":", line_digits.format(*line)] };
        let label = [name, line[0].as_bytes(), line[1].as_bytes()];
        for number in [*offset, *size, label.iter().map(|part| part.len() as u64).sum()] {
            text.push(b' ');
            text.extend_from_slice(digits.format(number).as_bytes());
        }
        text.push(b' ');
        label.iter().for_each(|part| text.extend_from_slice(part));
    }
}

/// Clang notes a variable's own name where that of the `alloca` had to differ.
fn source_name(alloca: InstRef<'_>) -> &[u8] {
    let tables = alloca.function().tables();
    let notes = alloca.attachment(AttachmentKind::ANNOTATION).into_iter().flat_map(|node| tables.node(node).fields());
    let mut altered = notes.filter_map(|note| tables.as_node(note)).flat_map(|note| {
        let is_key = move |&at: &usize| tables.as_string(note.field(at)) == Some(b"alloca_name_altered");
        (0..note.len()).filter(is_key).filter_map(move |at| tables.as_string(note.field(at + 1)))
    });
    let name = altered.next().unwrap_or_else(|| alloca.name());
    // The runtime reads a C string.
    &name[..memchr::memchr(0, name).unwrap_or(name.len())]
}

impl Frame {
    pub fn writes_in(&self, range: &Range<u32>) -> &[Write] {
        &self.writes[range.start as usize..range.end as usize]
    }
}

impl ParamCopy {
    /// Where among the copies that of a parameter is.
    pub fn position(copies: &[Self], param: Value) -> usize {
        let index = |param: Value| if let ValueKind::Arg(index) = param.kind() { index } else { usize::MAX };
        copies.partition_point(|copy| index(copy.param) < index(param))
    }
}

impl Stack {
    /// The instructions before which the runtime may be called.
    pub(super) fn sites(&self) -> impl Iterator<Item = Inst> {
        let markers = self.markers.iter().map(|&(marker, _)| marker);
        self.dynamic.iter().chain(&self.restores).chain(&self.exits).copied().chain(markers)
    }

    pub(super) fn add_room(&self, room: &mut Room) {
        room.add(self.copies.len(), [2, 0, 5]);
        if !self.dynamic.is_empty() {
            room.add(self.dynamic.len(), [16, 0, 3]);
            room.add(1 + self.exits.len() + self.restores.len() + self.markers.len(), [6, 0, 3]);
        }
        if let Some(frame) = &self.frame {
            let per_exit = frame.at_exit.len() + frame.at_fake_exit.as_ref().map_or(0, ExactSizeIterator::len);
            room.add(1, [24, 4, 8]);
            room.add(frame.writes.len() + self.exits.len().saturating_sub(1) * per_exit, [3, 0, 3]);
            room.add(self.exits.len(), [9, 3, 3]);
        }
    }
}
