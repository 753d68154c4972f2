//! Code that is built and checked once, and then copied into many places.

use smallvec::SmallVec;

use super::insts::Gap;
use super::{Body, BodySize, FunctionMut, FunctionRef};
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
/// f.insert_snippet(store, &trap_if_null, &[pointer], [location]);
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

/// An operand that is the snippet's own is an `Arg` whose number counts the parameters, the blocks, then the steps.
#[derive(Clone, Copy)]
struct Step {
    data: InstData,
    is_pooled: bool,
    /// Which of the given locations it takes, if not the one in `data`.
    location: u8,
    attachments: u32,
}

const OWN_LOCATION: u8 = u8::MAX;

impl<const L: usize> Snippet<L> {
    #[track_caller]
    fn of(code: FunctionRef<'_>, params: &[Type], locations: [Node; L]) -> Self {
        const { assert!(L < OWN_LOCATION as usize) };
        let (body, module) = (code.body, code.tables.tag);
        assert!(code.all_records().next().is_none(), "a snippet cannot hold debug records");
        let (mut steps, mut block_ends, mut pool) = (Vec::new(), SmallVec::new(), Vec::new());
        let mut known: Vec<Ref> = code.args().chain(code.blocks().map(Value::from)).map(|value| value.raw).collect();
        for block in code.blocks() {
            let is_last = Some(block) == code.last_block();
            assert!(code.terminator(block).is_none() == is_last, "only the last block of a snippet has no terminator");
            for inst in code.insts(block) {
                let number = |raw| known.iter().rposition(|&it| it == raw).expect("a snippet uses only earlier values");
                let operand =
                    |&raw: &Ref| if raw.is_local() { Ref::new(RefKind::Arg, number(raw) as u32) } else { raw };
                let (pooled_before, ty) = (pool.len(), body.insts[inst.raw].ty);
                let operands = inst.operands().refs.iter().map(operand);
                let data = InstData::new(inst.op(), inst.flags(), ty, operands, &mut pool, module);
                let given = locations.iter().position(|&location| Some(location) == inst.location());
                steps.push(Step {
                    data: data.located(inst.location()),
                    is_pooled: pool.len() > pooled_before,
                    location: given.map_or(OWN_LOCATION, |position| position as u8),
                    attachments: inst.attachments().id,
                });
                known.push(inst.raw);
            }
            block_ends.push(steps.len());
        }
        Self { module, params: params.into(), steps, block_ends, pool }
    }
}

impl FunctionMut<'_> {
    /// Makes a [`Snippet`] of what `build` puts into a body with these parameters, which begins as one empty block.
    ///
    /// `build` also gets stand-ins for the debug locations that each copy is given. The last block must have no
    /// terminator, since the code that a copy is put before goes on there. Values must be defined before they are
    /// used, and their names are not kept. This function is left as it is.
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

    /// Puts a copy of a snippet before an instruction. If it has several blocks, that splits the instruction's as
    /// [`split_block`](Self::split_block) does. Nothing is folded. Panics unless the arguments suit the parameters.
    #[track_caller]
    pub fn insert_snippet<const L: usize>(
        &mut self,
        before: Inst,
        snippet: &Snippet<L>,
        args: &[Value],
        locations: [Option<Node>; L],
    ) {
        snippet.module.check(self.tables.tag, "snippet");
        let suits = args.len() == snippet.params.len()
            && args.iter().zip(&snippet.params).all(|(&arg, &param)| self.type_of(arg) == param);
        assert!(suits, "the arguments do not have the types of the snippet's parameters");
        let locations = locations.map(|location| self.check_optional_node(location));

        let (first_block, first_step) = (args.len(), args.len() + snippet.block_ends.len());
        let mut known = SmallVec::<[Ref; 32]>::from_elem(Ref::NONE, first_step + snippet.steps.len());
        let known = &mut known[..];
        for (place, arg) in known.iter_mut().zip(args) {
            *place = arg.raw;
        }
        let head = self.view().inst(before).block();
        known[first_block] = head.raw;
        if let [between @ .., last] = &mut known[first_block + 1..first_step] {
            let tail = self.split_block(before);
            *last = tail.raw;
            for place in between {
                let block = self.reserve_block();
                self.place_block(block, Some(tail));
                *place = block.raw;
            }
        }

        let (body, mut start) = (&mut *self.body, 0);
        for (position, &end) in snippet.block_ends.iter().enumerate() {
            let block = known[first_block + position];
            let next = if position + 1 == snippet.block_ends.len() { before.raw } else { Ref::NONE };
            let owner = &mut body.blocks[block];
            let (mut list, label) = (owner.insts, owner.label);
            for (index, step) in (first_step + start..).zip(&snippet.steps[start..end]) {
                let mut data = step.data.inside(label);
                if step.is_pooled {
                    data = snippet.with_operands_in(&mut body.pool, data);
                }
                for operand in data.operands_mut(&mut body.pool) {
                    if operand.is(RefKind::Arg) {
                        *operand = known[operand.payload() as usize];
                    }
                }
                data.location = locations.get(usize::from(step.location)).copied().unwrap_or(data.location);
                known[index] = body.insts.insert_before(&mut list, next, data);
                if step.attachments != 0 {
                    body.side.get_or_insert_default().attachments.set(known[index].slot(), step.attachments);
                }
            }
            owner.insts = list;
            start = end;
        }
        if let Some(&first) = known.get(first_step) {
            let next = if snippet.block_ends.len() == 1 { before.raw } else { Ref::NONE };
            body.adopt_records(first, Gap { block: head.raw, next, behind_records: true });
        }
        if body.uses.get().is_some() {
            known[first_step..].iter().for_each(|&inst| body.add_uses(inst));
        }
    }
}

impl<const L: usize> Snippet<L> {
    /// A step whose operands are in the snippet's pool, with a copy of them in that of a body.
    #[inline(never)]
    fn with_operands_in(&self, pool: &mut Vec<Ref>, step: InstData) -> InstData {
        let operands = step.operands(&self.pool).iter().copied();
        let mut data = InstData::new(step.op(self.module), step.flags(), step.ty, operands, pool, self.module);
        (data.block, data.location) = (step.block, step.location);
        data
    }
}
