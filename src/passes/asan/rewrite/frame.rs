//! The frame that holds a function's variables between redzones: its prologue, scopes and epilogues.

use std::ops::Range;

use super::Rewriter;
use super::repeats::{Part, Repeats};
use crate::ir::{
    AddressSpace, Align, Alloca, Attachments, DebugRecord, Flags, IntPredicate, Metadata, Op, Position, Record,
    RecordKind, dwarf,
};
use crate::passes::asan::UseAfterReturn;
use crate::passes::asan::frame::{Layout, Write};
use crate::passes::asan::plan::{Frame, MarkerEdit, ParamCopy, Stack};
use crate::passes::asan::runtime::{Routine, Runtime};
use crate::{Inst, Type, Value};

/// The first word of a frame, by which the runtime knows it, while it is in use and afterwards.
const LIVE_MAGIC: u64 = 0x41b5_8ab3;
const RETIRED_MAGIC: u64 = 0x45e0_360e;

#[derive(Default)]
pub(super) struct Scratch {
    /// The slot of each of the plan's copies.
    copies: Vec<Value>,
    /// By [`Inst::index`], the offset of each slot in the frame; zero, which is in the header, for all else.
    offsets: Vec<u64>,
    declarations: Vec<(Record, DebugRecord, u64)>,
    /// What an expression becomes at an offset, if that is from an address that has to be loaded, and if not.
    expressions: hashbrown::HashMap<(Metadata, u64, bool), Metadata, foldhash::fast::FixedState>,
}

/// The values of the prologue that the rest of the function needs.
#[derive(Clone, Copy)]
struct Prologue {
    base: Value,
    /// The address of the shadow of `base`.
    shadow: Value,
    fake: Option<FakeFrame>,
}

/// What the fake stack gave, which may be nothing.
#[derive(Clone, Copy)]
struct FakeFrame {
    class: u8,
    address: Value,
    pointer: Value,
}

impl Rewriter<'_, '_> {
    pub(super) fn protect_stack(&mut self, stack: &Stack) {
        self.copy_params(&stack.copies);
        if !stack.dynamic.is_empty() {
            self.protect_dynamic_slots(stack);
        }
        let frame = stack.frame.as_ref().map(|frame| (frame, self.open_frame(stack, frame)));
        for (marker, edit) in &stack.markers {
            if let (MarkerEdit::Write(writes), Some((frame, prologue))) = (edit, frame) {
                self.b.position_before(*marker);
                self.write_shadow(frame, writes, prologue.shadow);
            }
            self.b.erase_unchecked(*marker);
        }
        if let Some((frame, prologue)) = frame {
            stack.exits.iter().for_each(|&exit| self.close_frame(exit, frame, prologue));
        }
    }

    pub(super) fn alloca(&mut self, ty: Type, count: Option<Value>, align: Align) -> Value {
        let count = count.unwrap_or_else(|| self.b.const_int(Type::I32, 1));
        self.b.alloca_with(Alloca::new(ty, align, AddressSpace::DEFAULT), count)
    }

    /// Makes an `alloca` into what takes its place, so that its uses need not be found.
    pub(super) fn turn_slot_into(&mut self, slot: Inst, op: Op, operands: &[Value]) {
        let location = self.b.current_location();
        self.b.rewrite_unchecked(slot, op, Flags::empty(), Type::PTR, operands);
        self.b.set_attachments(slot, Attachments::EMPTY);
        self.b.set_location(slot, location);
    }

    fn copy_params(&mut self, copies: &[ParamCopy]) {
        self.scratch.frame.copies.clear();
        if copies.is_empty() {
            return;
        }
        let first = self.b.view().inst(self.first_inst());
        let start = first.next().filter(|_| Some(first.value()) == self.shadow).unwrap_or(first).id();
        self.b.position_before(start);
        for copy in copies {
            let slot = self.alloca(copy.ty, None, copy.align);
            self.b.set_name(slot, &copy.name);
            self.scratch.frame.copies.push(slot);
        }
        let slots = &self.scratch.frame.copies;
        self.b.replace_values(|value| {
            let at = (value.is_local() && value.as_inst().is_none()).then(|| ParamCopy::position(copies, value))?;
            (copies.get(at)?.param == value).then(|| slots[at])
        });
        for (copy, &slot) in copies.iter().zip(slots) {
            let size = self.b.alloc_size(copy.ty).min;
            self.b.set_position(Position::After(slot.as_inst().expect("a slot is an instruction")));
            self.b.memcpy((slot, copy.align), (copy.param, copy.align), size);
        }
    }

    /// The instruction that the plan knows by this value.
    fn resolve(&self, stack: &Stack, origin: Value) -> Inst {
        let copy = || self.scratch.frame.copies[ParamCopy::position(&stack.copies, origin)].as_inst();
        origin.as_inst().or_else(copy).expect("a slot is an instruction")
    }

    fn open_frame(&mut self, stack: &Stack, frame: &Frame) -> Prologue {
        let first = self.resolve(stack, frame.first);
        for &hoisted in &frame.hoisted {
            let hoisted = self.resolve(stack, hoisted);
            self.b.move_inst(hoisted, Position::Before(first));
        }
        self.b.position_before(first);
        let (base, holder, fake, mut last) = match frame.fake_class {
            Some(class) => {
                let Layout { size, align, .. } = frame.layout;
                let pattern = self.branching_pattern(Part::Choice { size, align, lazy: frame.lazy });
                let store = self.build_or_copy(pattern, [], |this, before, []| this.choose_frame(before, frame, class));
                let operand = |of: Value, index| self.b.view().inst(inst_of(of)).operand(index);
                let [base, holder] = [0, 1].map(|index| operand(store.into(), index));
                let pointer = operand(base, 0);
                (base, Some(holder), Some(FakeFrame { class, address: operand(pointer, 0), pointer }), store)
            }
            None => {
                let base = self.real_frame(frame);
                (base, None, None, inst_of(base))
            }
        };
        self.retarget_declarations(stack, frame, base, holder);

        for &(origin, offset) in &frame.variables {
            let (slot, offset) = (self.resolve(stack, origin), self.number(offset));
            self.b.move_inst(slot, Position::After(last));
            self.turn_slot_into(slot, Op::Gep(Type::I8), &[base, offset]);
            last = slot;
        }
        self.b.set_position(Position::After(last));
        let description = frame.description_global.expect("the module has been prepared");
        let args = [base, self.address(description.into()), self.address(self.b.view().id().into())];
        let pattern = self.shadow.is_none_or(Value::is_constant).then(|| self.scratch.repeats.of_part(Part::Header));
        let shadow = self.build_or_copy(pattern, args, |this, _, args| this.write_header(args));
        self.b.set_position(Position::After(shadow));
        let shadow = shadow.into();
        self.write_shadow(frame, &frame.at_entry, shadow);
        Prologue { base, shadow, fake }
    }

    /// Ends with the address of the frame's shadow.
    fn write_header(&mut self, [base, description, function]: [Value; 3]) -> Inst {
        let magic = self.number(LIVE_MAGIC);
        self.b.store(magic, base);
        for (index, word) in [(1, description), (2, function)] {
            let place = self.offset(base, index * self.context.target.word_bytes);
            self.b.store(word, place);
        }
        let address = self.address(base);
        inst_of(self.shadow_of(address))
    }

    fn real_frame(&mut self, frame: &Frame) -> Value {
        let (size, align) = (frame.layout.size, frame.layout.align.max(self.context.options.frame_align));
        if frame.lazy {
            let size = self.b.const_int(Type::I64, size as i64);
            self.alloca(Type::I8, Some(size), align)
        } else {
            let bytes = self.b.array_type(Type::I8, size);
            self.alloca(bytes, None, align)
        }
    }

    /// Asks the fake stack for a frame, and falls back on a real one.
    ///
    /// It ends by storing the base in its holder. The base is a phi whose first value is the fake frame's pointer.
    fn choose_frame(&mut self, before: Inst, frame: &Frame, class: u8) -> Inst {
        let (eager, align) = ((!frame.lazy).then(|| self.real_frame(frame)), self.b.preferred_align(self.word));
        let holder = self.alloca(self.word, None, align);
        let [zero, size] = [0, frame.layout.size].map(|number| self.number(number));
        let address = if self.context.options.use_after_return == UseAfterReturn::Always {
            self.call(Routine::StackMalloc(class), &[size])
        } else {
            let (switch, off) = (Runtime::fake_stack_switch(&mut self.b), self.b.const_int(Type::I32, 0));
            let switch = self.b.load(Type::I32, switch);
            let is_on = self.b.icmp(IntPredicate::Ne, switch, off);
            self.value_if(is_on, before, zero, |this| this.call(Routine::StackMalloc(class), &[size]))
        };
        let pointer = self.b.inttoptr(address, Type::PTR);
        let has_none = self.b.icmp(IntPredicate::Eq, address, zero);
        let base = self.value_if(has_none, before, pointer, |this| eager.unwrap_or_else(|| this.real_frame(frame)));
        self.b.store(base, holder)
    }

    /// What `then` makes, in a block of its own, if the condition holds, and else `otherwise`.
    fn value_if(
        &mut self,
        condition: Value,
        before: Inst,
        otherwise: Value,
        then: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let head = self.b.current_block();
        self.if_then(condition, before);
        let (value, arm) = (then(self), self.b.current_block());
        self.b.position_before(before);
        self.b.phi(self.b.type_of(value), &[(otherwise, head), (value, arm)])
    }

    /// A declaration needs an `alloca` to be found by: the frame, or `holder`, which has the frame's address.
    fn retarget_declarations(&mut self, stack: &Stack, frame: &Frame, base: Value, holder: Option<Value>) {
        if self.b.view().all_records().next().is_none() {
            return;
        }
        for &(origin, offset) in &frame.variables {
            let (slot, offsets) = (self.resolve(stack, origin).index(), &mut self.scratch.frame.offsets);
            offsets.resize(offsets.len().max(slot + 1), 0);
            offsets[slot] = offset;
        }
        let Scratch { offsets, declarations, expressions, .. } = &mut self.scratch.frame;
        let declared = self.b.view().all_records().filter(|(_, fields)| fields.kind == RecordKind::Declare);
        declarations.extend(declared.filter_map(|(record, fields)| {
            let offset = *offsets.get(fields.value.as_value()?.as_inst()?.index())?;
            (offset != 0).then_some((record, fields, offset))
        }));
        offsets.clear();
        for (record, fields, offset) in declarations.drain(..) {
            let expression = *expressions.entry((fields.expression, offset, holder.is_some())).or_insert_with(|| {
                let Some(old) = self.b.as_node(fields.expression) else { return Metadata::NULL };
                let prefix = holder.map(|_| dwarf::DW_OP_deref).into_iter().chain([dwarf::DW_OP_plus_uconst, offset]);
                let elements: smallvec::SmallVec<[u64; 16]> = prefix.chain(old.elements()).collect();
                self.b.di_expression(&elements).into()
            });
            if expression.is_null() {
                continue;
            }
            self.b.set_record(record, DebugRecord { value: holder.unwrap_or(base).into(), expression, ..fields });
        }
    }

    fn close_frame(&mut self, exit: Inst, frame: &Frame, Prologue { base, shadow, fake }: Prologue) {
        self.b.position_before(exit);
        if let Some(FakeFrame { class, address, pointer }) = fake {
            let fits = frame.at_fake_exit.as_ref().is_none_or(|writes| writes.len() <= Repeats::MOST_WRITES);
            let pattern = self.branching_pattern(Part::Retirement { size: frame.layout.size }).filter(|_| fits);
            let args = [base, shadow, address, pointer];
            let on_real = self.build_or_copy(pattern, args, |this, exit, [base, shadow, address, pointer]| {
                this.mark_retired(base);
                this.retire_if_fake(exit, frame, FakeFrame { class, address, pointer }, shadow)
            });
            self.b.position_before(on_real);
        } else {
            self.mark_retired(base);
        }
        self.write_shadow(frame, &frame.at_exit, shadow);
    }

    fn mark_retired(&mut self, base: Value) {
        let magic = self.number(RETIRED_MAGIC);
        self.b.store(magic, base);
    }

    /// Returns the branch that is all of the arm for a real frame.
    fn retire_if_fake(&mut self, exit: Inst, frame: &Frame, fake: FakeFrame, shadow: Value) -> Inst {
        let zero = self.number(0);
        let is_fake = self.b.icmp(IntPredicate::Ne, fake.address, zero);
        let (location, tail) = (self.location_of(exit), self.cut(exit));
        let (head, quiet) = (self.b.current_block(), self.without_atom(location));
        let on_fake = self.b.add_block_after(head);
        let on_real = self.b.add_block_after(on_fake);
        self.b.set_current_location(quiet);
        self.b.cond_br(is_fake, on_fake, on_real);
        self.b.set_current_location(location);
        self.b.switch_to(on_fake);
        self.retire_fake_frame(frame, fake, shadow);
        self.b.br(tail);
        self.b.switch_to(on_real);
        self.b.br(tail)
    }

    fn retire_fake_frame(&mut self, frame: &Frame, fake: FakeFrame, shadow: Value) {
        let Some(writes) = &frame.at_fake_exit else {
            let size = self.number(frame.layout.size);
            self.call(Routine::StackFree(fake.class), &[fake.address, size]);
            return;
        };
        self.build_writes(frame.writes_in(writes), shadow);
        // The last word of a fake frame points to the flag that says it is taken.
        let last_word = self.offset(fake.pointer, Layout::class_bytes(fake.class) - self.context.target.word_bytes);
        let flag = self.b.load(self.word, last_word);
        let (flag, free) = (self.b.inttoptr(flag, Type::PTR), self.b.const_int(Type::I8, 0));
        self.b.store(free, flag);
    }

    fn write_shadow(&mut self, frame: &Frame, writes: &Range<u32>, shadow: Value) {
        let writes @ [_, ..] = frame.writes_in(writes) else { return };
        let pattern = (writes.len() <= Repeats::MOST_WRITES).then(|| self.scratch.repeats.of_writes(writes));
        self.build_or_copy(pattern, [shadow], |this, _, [shadow]| {
            this.build_writes(writes, shadow).expect("there are some")
        });
    }

    /// Returns the last instruction.
    fn build_writes(&mut self, writes: &[Write], shadow: Value) -> Option<Inst> {
        writes.iter().fold(None, |_, &write| Some(self.build_write(write, shadow)))
    }

    fn build_write(&mut self, write: Write, shadow: Value) -> Inst {
        match write {
            Write::Fill(run) => {
                let args = [self.add(shadow, run.start), self.number(run.end - run.start)];
                inst_of(self.call(Routine::SetShadow(run.byte), &args))
            }
            Write::Store { start, width, bytes } => {
                let bits = 8 * u32::from(width);
                let number = match self.b.data_layout().is_big_endian() {
                    true => u64::from_be_bytes(bytes) >> (64 - bits),
                    false => u64::from_le_bytes(bytes),
                };
                let (value, address) = (self.b.const_int(Type::int(bits), number as i64), self.add(shadow, start));
                let pointer = self.b.inttoptr(address, Type::PTR);
                self.b.store_with(value, pointer, Align::ONE)
            }
        }
    }

    fn offset(&mut self, pointer: Value, bytes: u64) -> Value {
        let bytes = self.number(bytes);
        self.b.ptr_add(pointer, bytes)
    }
}

fn inst_of(value: Value) -> Inst {
    value.as_inst().expect("nothing about a frame folds")
}
