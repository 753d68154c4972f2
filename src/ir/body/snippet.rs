//! Code that is built and checked once, and then copied into many places.

use smallvec::SmallVec;

use super::{Body, BodySize, FunctionMut, FunctionRef, Position};
use crate::ir::inst::InstData;
use crate::ir::storage::{Ref, RefKind, Tag};
use crate::ir::{FunctionType, Inst, Node, Type, Value};

/// Instructions and blocks with parameters, for instrumentation that puts the same code before many instructions.
///
/// [`FunctionMut::record_snippet`] makes one, and [`FunctionMut::insert_snippet`] copies it into any function of the
/// module, several times faster than building it again. Each copy is given `L` debug locations.
///
/// ```
/// use irena::{Builder, Intrinsic, Type, build::ArmEnd, ir::Position};
///
/// let mut module = irena::text::parse("define void @f(ptr %p) { store i8 0, ptr %p  ret void }", "demo")?;
/// let mut f = module.body_mut(module.find_function("f").unwrap());
/// let trap_if_null = f.record_snippet(&[Type::PTR], |code, [here]| {
///     let entry = code.view().entry().unwrap();
///     let mut b = Builder::new(code, Position::End(entry));
///     b.set_current_location(Some(here));
///     let is_null = b.is_null(b.arg(0));
///     b.split_if(is_null, ArmEnd::Unreachable, None);
///     b.intrinsic(Intrinsic::TRAP, ());
/// });
/// let store = f.view().all_insts().next().unwrap();
/// let (store, pointer, location) = (store.id(), store.operand(1), store.location());
/// f.insert_snippet(Position::Before(store), &trap_if_null, &[pointer], [location]);
/// assert!(module.verify().is_ok() && module.to_string().contains("icmp eq ptr %p, null"));
/// # Ok::<(), irena::text::ParseError>(())
/// ```
#[derive(Clone)]
pub struct Snippet<const L: usize> {
    module: Tag,
    params: SmallVec<[Type; 4]>,
    steps: Vec<Step>,
    /// Where in `steps` each block ends.
    block_ends: SmallVec<[usize; 6]>,
    pool: Vec<Ref>,
}

/// What a copy has of its own, by number: nothing, then the locations, the arguments, the blocks and the instructions.
struct Known([Ref; Known::LEN]);

impl Known {
    const LEN: usize = 64;

    #[inline(always)]
    fn get(&self, number: u8) -> Ref {
        self.0[usize::from(number) % Self::LEN]
    }
}

/// An instruction with holes, and the numbers in [`Known`] of what goes into each.
#[derive(Clone, Copy)]
struct Step {
    data: InstData,
    operands: [u8; 3],
    location: u8,
    attachments: u32,
    /// Where in the snippet's pool its operands are, unless they are inline. There a hole is an `Arg` with the number,
    /// and `data` has a hole for their start.
    pooled: Option<u32>,
}

impl<const L: usize> Snippet<L> {
    #[track_caller]
    fn of(code: FunctionRef<'_>, params: &[Type], locations: [Node; L]) -> Self {
        let (body, module) = (code.body, code.tables.tag);
        assert!(code.all_records().next().is_none(), "a snippet cannot hold debug records");
        let (mut steps, mut block_ends, mut pool) = (Vec::new(), SmallVec::new(), Vec::new());
        let mut known = vec![Ref::NONE];
        known.extend(locations.map(|node| node.raw));
        known.extend(code.args().chain(code.blocks().map(Value::from)).map(|value| value.raw));
        assert!(known.len() + code.inst_count() <= Known::LEN, "the snippet has too many parts");
        for block in code.blocks() {
            let is_last = Some(block) == code.last_block();
            assert!(code.terminator(block).is_none() == is_last, "only the last block of a snippet has no terminator");
            for inst in code.insts(block) {
                let number = |raw| known.iter().position(|&it| it == raw);
                let own = |raw| number(raw).expect("a snippet uses only earlier values") as u32;
                let hole = |&raw: &Ref| if raw.is_local() { Ref::new(RefKind::Arg, own(raw)) } else { raw };
                let (mut own_pool, ty) = (Vec::new(), body.insts[inst.raw].ty);
                let holed = inst.operands().refs.iter().map(hole);
                let mut data = InstData::new(inst.op(), inst.flags(), ty, holed, &mut own_pool, module);
                let (pooled, mut operands) = ((!own_pool.is_empty()).then_some(pool.len() as u32), [0; 3]);
                for (operand, number) in data.operands_mut(&mut own_pool).iter_mut().zip(&mut operands) {
                    if operand.is(RefKind::Arg) && pooled.is_none() {
                        *number = std::mem::take(operand).payload() as u8;
                    }
                }
                pool.extend(own_pool);
                let location = inst.location().and_then(|node| number(node.raw)).unwrap_or(0) as u8;
                let data = data.located(inst.location().filter(|_| location == 0));
                steps.push(Step { data, operands, location, attachments: inst.attachments().id, pooled });
                known.push(inst.raw);
            }
            block_ends.push(steps.len());
        }
        Self { module, params: params.into(), steps, block_ends, pool }
    }

    /// Copies the steps of a block to before `next` in `block`, or to its end. `first` numbers the first of them.
    #[inline(always)]
    fn copy(&self, steps: &[Step], first: usize, known: &mut Known, body: &mut Body, block: Ref, next: Ref) {
        let owner = &mut body.blocks[block];
        let (label, mut run) = (owner.label, body.insts.begin_run(&mut owner.insts, next));
        for (number, step) in (first..).zip(steps) {
            let [a, b, c] = step.operands;
            let first_word = match step.pooled {
                Some(start) => copy_operands(step.data.operands(&self.pool[start as usize..]), known, &mut body.pool),
                None => known.get(a),
            };
            let mut data = step.data.filled([first_word, known.get(b), known.get(c)]);
            data.location = Ref::from_bits(data.location.bits() | known.get(step.location).bits());
            data.block = label;
            let inst = run.push(data);
            known.0[number % Known::LEN] = inst;
            if step.attachments != 0 {
                body.side.get_or_insert_default().attachments.set(inst.slot(), step.attachments);
            }
        }
        run.finish();
    }
}

/// Returns where in `pool` they begin.
#[inline(never)]
fn copy_operands(operands: &[Ref], known: &Known, pool: &mut Vec<Ref>) -> Ref {
    let start = Ref::from_bits(pool.len() as u32);
    pool.extend(operands.iter().map(|&raw| if raw.is(RefKind::Arg) { known.get(raw.payload() as u8) } else { raw }));
    start
}

impl FunctionMut<'_> {
    /// Makes a [`Snippet`] of what `build` puts into a body with these parameters, which begins as one empty block.
    ///
    /// `build` also gets stand-ins for the debug locations that each copy is given. The last block must have no
    /// terminator, since the code that a copy is put before goes on there. Values must be defined before they are
    /// used, and their names are not kept. It may have 63 locations, parameters, blocks and
    /// instructions in all. It is a panic to break these rules, or to add a debug record.
    /// This function is left as it is.
    #[track_caller]
    pub fn record_snippet<const L: usize>(
        &mut self,
        params: &[Type],
        build: impl FnOnce(FunctionMut<'_>, [Node; L]),
    ) -> Snippet<L> {
        let stand_ins = std::array::from_fn(|position| {
            let fields = [self.md_string("snippet"), self.const_int(Type::I32, position as i64).into()];
            self.md_tuple(&fields)
        });
        params.iter().for_each(|&param| _ = self.check_type(param));
        let signature = FunctionType { result: Type::VOID, params, variadic: false };
        let mut body = Body::new(self.body.function, signature, BodySize::FIRST);
        self.tables.with_body(&mut body, |mut code| {
            code.add_block();
            build(code, stand_ins);
        });
        Snippet::of(FunctionRef::new(self.tables, &body), params, stand_ins)
    }

    /// Adds a copy of a snippet and returns its last instruction. Nothing is folded. Panics unless the arguments suit
    /// the parameters.
    ///
    /// One of several blocks must go [`Before`](Position::Before) an instruction, and splits the block there as
    /// [`split_block`](Self::split_block) does.
    #[track_caller]
    pub fn insert_snippet<const L: usize>(
        &mut self,
        position: Position,
        snippet: &Snippet<L>,
        args: &[Value],
        locations: [Option<Node>; L],
    ) -> Option<Inst> {
        snippet.module.check(self.tables.tag, "snippet");
        assert!(args.len() == snippet.params.len(), "the snippet takes {} arguments", snippet.params.len());
        let mut known = Known([Ref::NONE; Known::LEN]);
        for (place, &location) in known.0[1..].iter_mut().zip(&locations) {
            *place = self.check_optional_node(location);
        }
        for (index, (&arg, &param)) in args.iter().zip(&snippet.params).enumerate() {
            assert!(self.type_of(arg) == param, "argument {index} of the snippet needs type {}", self.show_type(param));
            known.0[1 + L + index] = arg.raw;
        }
        let (first_block, (&last_end, ends)) =
            (1 + L + args.len(), snippet.block_ends.split_last().expect("it has a block"));
        let first_step = first_block + 1 + ends.len();
        let mut gap = self.gap(position);
        let next = gap.next;
        known.0[first_block] = gap.block;
        if let [between @ .., last] = &mut known.0[first_block + 1..first_step] {
            let Position::Before(before) = position else {
                panic!("a snippet of several blocks goes before an instruction")
            };
            (*last, gap.next) = (self.split_block(before).raw, Ref::NONE);
            for place in between {
                *place = self.body.add_block_before(*last);
            }
        }

        let (body, mut start) = (&mut *self.body, 0);
        for (position, &end) in ends.iter().enumerate() {
            let block = known.0[first_block + position];
            snippet.copy(&snippet.steps[start..end], first_step + start, &mut known, body, block, Ref::NONE);
            start = end;
        }
        if start < last_end {
            let block = known.0[first_step - 1];
            snippet.copy(&snippet.steps[start..], first_step + start, &mut known, body, block, next);
        }
        let added = &known.0[first_step..first_step + last_end];
        if let Some(&first) = added.first() {
            body.adopt_records(first, gap);
        }
        if body.uses.get().is_some() {
            added.iter().for_each(|&inst| body.add_uses(inst));
        }
        added.last().map(|&raw| Inst { raw, tag: body.tag })
    }
}

impl<const L: usize> std::fmt::Debug for Snippet<L> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Snippet").field("params", &self.params).finish_non_exhaustive()
    }
}
