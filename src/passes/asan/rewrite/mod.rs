//! Carrying out a function's plan.
//!
//! New code takes the debug location of the instruction that it stands before, by LLVM's rules: a debugger and a
//! report must name the same lines with either.

mod checks;
mod dynamic;
mod frame;
mod lanes;
mod repeats;

use super::funclets::{Funclet, Funclets};
use super::plan::{Call, Plan};
use super::runtime::{self, Callee, Routine, Runtime};
use super::target::Offset;
use super::{Context, UseAfterReturn, globals};
use crate::build::{ArmEnd, Split};
use crate::ir::{
    AsmFlags, AttrKind, AttrPlace, BundleShape, CallInfo, Field, Flags, FunctionMut, InlineAsm, Metadata, Node,
    NodeContent, NodeKind, Op, Position, Snippet, Tables,
};
use crate::{Block, Builder, Inst, Type, Value};

/// Adds to the module what the rewrite of a function will refer to.
pub(super) fn prepare(context: &Context<'_>, tables: &mut Tables, runtime: &mut Runtime, plan: &mut Plan) {
    let routine = if plan.by_calls { Routine::Check } else { Routine::Report };
    for &(direction, width) in &plan.kinds {
        runtime.callee(context, tables, routine(direction, width));
    }
    if !plan.checks.is_empty() {
        runtime.unlikely(tables);
    }
    for &(_, call) in &plan.calls {
        if let Call::Replace(routine) | Call::Before(routine) = call {
            runtime.callee(context, tables, routine);
        }
    }
    if let Some(frame) = plan.stack.as_mut().and_then(|stack| stack.frame.as_mut()) {
        frame.description_global = Some(tables.add_global_string("___asan_gen_stack", &frame.description));
        if let Some(class) = frame.fake_class {
            runtime.callee(context, tables, Routine::StackMalloc(class));
            if context.options.use_after_return == UseAfterReturn::Runtime {
                Runtime::fake_stack_switch(tables);
            }
        }
    }
}

/// What rewriting reuses from function to function.
pub(super) struct Scratch {
    runtime: Runtime,
    /// The calls of the runtime in a function with funclets.
    runtime_calls: Vec<Inst>,
    frame: frame::Scratch,
    snippets: checks::Snippets,
    repeats: repeats::Repeats,
}

impl Scratch {
    pub fn new(runtime: Runtime) -> Self {
        Self {
            runtime,
            runtime_calls: Vec::new(),
            frame: frame::Scratch::default(),
            snippets: checks::Snippets::default(),
            repeats: repeats::Repeats::default(),
        }
    }
}

pub(super) fn apply(context: &Context<'_>, plan: &Plan, scratch: &mut Scratch, mut function: FunctionMut<'_>) {
    let Some(entry) = function.view().entry().filter(|_| plan.sanitized || plan.starts_runtime) else { return };
    function.reserve(plan.room.insts, plan.room.blocks, plan.room.operands);
    if plan.room.blocks > 0 {
        function.reserve_attachments(plan.room.insts);
    }
    scratch.runtime_calls.clear();
    if plan.has_funclets {
        scratch.runtime_calls.reserve(2 * plan.checks.len() + plan.calls.len());
    }
    let b = Builder::new(function, Position::Start(entry));
    let word = context.target.word;
    let mut rewriter = Rewriter {
        b,
        context,
        scratch,
        word,
        by_calls: plan.by_calls,
        has_funclets: plan.has_funclets,
        shadow: None,
        line_zero: None,
    };
    rewriter.run(plan);
}

struct Rewriter<'a, 'm> {
    b: Builder<'m>,
    context: &'a Context<'a>,
    scratch: &'a mut Scratch,
    /// The integer type as wide as a pointer.
    word: Type,
    by_calls: bool,
    has_funclets: bool,
    /// The shadow's offset, unless that is zero.
    shadow: Option<Value>,
    line_zero: Option<Option<Node>>,
}

impl Rewriter<'_, '_> {
    fn run(&mut self, plan: &Plan) {
        if plan.starts_runtime {
            let location = self.location_of(self.first_inst());
            self.b.set_current_location(location);
            globals::call(&mut self.b, "__asan_init", &[]);
        }
        if !plan.sanitized {
            return;
        }
        self.find_shadow();
        self.check_accesses(&plan.checks);
        plan.lanes.iter().for_each(|check| self.check_lanes(check));
        for &(inst, call) in &plan.calls {
            match call {
                Call::Replace(routine) => self.replace_memory_intrinsic(inst, routine),
                Call::Library => self.b.add_call_attr(inst, AttrPlace::Function, AttrKind::NoBuiltin),
                Call::Before(_) => {}
            }
        }
        if let Some(stack) = &plan.stack {
            self.protect_stack(stack);
        }
        for &(inst, call) in &plan.calls {
            // A lifetime marker that claims not to return is gone by now.
            if let (Call::Before(routine), true) = (call, self.b.view().contains(inst)) {
                self.call_before(inst, routine);
            }
        }
        self.name_funclets();
        for &(call, block) in &plan.rooted {
            // No convergent call stood before it, so it passes none.
            if self.b.view().inst(call).block() != block {
                let end = self.b.view().terminator(block).expect("a split ends the first half").id();
                self.b.move_inst(call, Position::Before(end));
            }
        }
    }

    fn find_shadow(&mut self) {
        self.shadow = match self.context.target.offset {
            Offset::None => None,
            Offset::Add(offset) | Offset::Or(offset) => Some(self.number(offset)),
            Offset::Loaded => {
                self.b.position_before(self.first_inst());
                let holder = runtime::variable(&mut self.b, "__asan_shadow_memory_dynamic_address", self.word);
                Some(self.b.load(self.word, holder))
            }
            Offset::Symbol => {
                self.b.position_before(self.first_inst());
                let no_bytes = self.b.array_type(Type::I8, 0);
                let symbol = runtime::variable(&mut self.b, "__asan_shadow", no_bytes);
                Some(if self.context.options.ifunc_through_asm { self.opaque(symbol) } else { self.address(symbol) })
            }
        };
    }

    /// A pointer as an integer that a back end cannot work out anew at each use.
    fn opaque(&mut self, pointer: Value) -> Value {
        let pointer_type = self.b.type_of(pointer);
        let ty = self.b.function_type(&[pointer_type], self.word);
        let copy = InlineAsm { ty, text: b"", constraints: b"=r,0", flags: AsmFlags::empty() };
        let copy = self.b.inline_asm(copy);
        self.b.call(copy, [pointer])
    }

    fn replace_memory_intrinsic(&mut self, inst: Inst, routine: Routine) {
        let view = self.b.view().inst(inst);
        let [target, source, length] = [1, 2, 3].map(|index| view.operand(index));
        self.go_before_with_location(inst);
        let target = self.in_default_space(target);
        let source = if routine == Routine::Memset {
            self.b.zext_or_trunc(source, Type::I32)
        } else {
            self.in_default_space(source)
        };
        let length = self.b.zext_or_trunc(length, self.word);
        self.call(routine, &[target, source, length]);
        self.b.erase_unchecked(inst);
    }

    fn call_before(&mut self, inst: Inst, routine: Routine) {
        self.b.position_before(inst);
        if routine == Routine::NoReturn {
            self.call(routine, &[]);
        } else {
            let pair = [0, 1].map(|index| match self.b.view().inst(inst).operand(index) {
                pointer if self.b.type_of(pointer).is_pointer() => self.address(pointer),
                number => self.b.zext_or_trunc(number, self.word),
            });
            self.call(routine, &pair);
        }
    }

    /// A call in a funclet that does not name it would be taken for unreachable.
    fn name_funclets(&mut self) {
        let Some(funclets) = self.has_funclets.then(|| Funclets::of(self.b.view())).flatten() else { return };
        let bundles = [BundleShape { tag: self.b.intern("funclet"), len: 1 }];
        for &call in &self.scratch.runtime_calls {
            let view = self.b.view().inst(call);
            let (Funclet::Pad(pad), Some(info)) = (funclets.at(view.block()), view.call_info()) else { continue };
            let operands: smallvec::SmallVec<[Value; 5]> = view.operands().chain([pad.into()]).collect();
            let info = CallInfo { attributes: info.attributes, bundles: &bundles, ..CallInfo::new(info.ty) };
            let op = Op::Call(self.b.call_site(info), None);
            self.b.try_rewrite(call, op, Flags::empty(), &operands).expect("a bundle changes no type");
        }
    }

    /// Makes a snippet of what `build` adds with a rewriter at the end of its first block.
    #[cold]
    fn record<const L: usize>(
        &mut self,
        params: &[Type],
        build: impl FnOnce(&mut Rewriter<'_, '_>, [Option<Node>; L]),
    ) -> Box<Snippet<L>> {
        let Self { b, context, scratch, word, shadow, .. } = self;
        let (context, word, shadow) = (*context, *word, *shadow);
        Box::new(b.record_snippet(params, |code, stand_ins| {
            let entry = code.view().entry().expect("it has a block");
            let b = Builder::new(code, Position::End(entry));
            let mut rewriter =
                Rewriter { b, context, scratch, word, by_calls: false, has_funclets: false, shadow, line_zero: None };
            build(&mut rewriter, stand_ins.map(Some));
        }))
    }

    fn first_inst(&self) -> Inst {
        let view = self.b.view();
        view.entry().and_then(|entry| view.first_inst(entry)).expect("the body is valid").id()
    }

    #[inline]
    fn location_of(&self, inst: Inst) -> Option<Node> {
        self.b.view().inst(inst).location()
    }

    /// In a function with debug information, what stands for an unknown location.
    #[inline]
    fn or_line_zero(&mut self, location: Option<Node>) -> Option<Node> {
        let b = &mut self.b;
        let make = || b.view().subprogram().map(|scope| b.di_location(0, 0, scope, None));
        location.or_else(|| *self.line_zero.get_or_insert_with(make))
    }

    /// The same place, as one that a debugger does not stop at. For the branch that ends a split block.
    #[inline]
    fn without_atom(&mut self, location: Option<Node>) -> Option<Node> {
        let node = self.b.node(location?);
        if node.get(Field::AtomGroup).is_null() && node.get(Field::AtomRank).is_null() {
            return location;
        }
        let fields: [Metadata; 5] = std::array::from_fn(|position| node.field(position));
        Some(
            self.b
                .try_node(NodeContent { kind: NodeKind::Location, distinct: false, fields: &fields })
                .expect("the fields are those of a location"),
        )
    }

    #[inline]
    fn go_before_with_location(&mut self, inst: Inst) {
        let location = self.or_line_zero(self.location_of(inst));
        self.b.set_position(Position::Before(inst));
        self.b.set_current_location(location);
    }

    /// Splits the block before `inst`, goes to the end of the first half, and returns the second.
    #[inline]
    fn cut(&mut self, inst: Inst) -> Block {
        self.b.set_position(Position::Before(inst));
        self.b.split()
    }

    /// Adds a block ahead of `inst` that runs if the condition holds, and goes there.
    fn if_then(&mut self, condition: Value, inst: Inst) -> Split {
        self.b.position_before(inst);
        let split = self.b.split_if(condition, ArmEnd::Rejoin, None);
        self.quieten(split.branch);
        split
    }

    fn quieten(&mut self, branch: Inst) {
        let location = self.without_atom(self.location_of(branch));
        self.b.set_location(branch, location);
    }

    #[inline]
    fn mark_unlikely(&mut self, branch: Inst) {
        let weights = self.scratch.runtime.unlikely(&mut self.b);
        self.b.set_attachments(branch, weights);
    }

    #[inline]
    fn call(&mut self, routine: Routine, args: &[Value]) -> Value {
        let Callee { address, site } = self.scratch.runtime.callee(self.context, &mut self.b, routine);
        let mut operands = [address; 4];
        operands[1..=args.len()].copy_from_slice(args);
        let call = self.b.build(Op::Call(site, None), Flags::empty(), &operands[..=args.len()]);
        if self.has_funclets {
            self.scratch.runtime_calls.extend(call.as_inst());
        }
        call
    }

    #[inline]
    fn number(&mut self, number: u64) -> Value {
        self.b.const_int(self.word, number as i64)
    }

    #[inline]
    fn add(&mut self, value: Value, number: u64) -> Value {
        let number = self.number(number);
        self.b.add(value, number)
    }

    /// A pointer as an integer.
    #[inline]
    fn address(&mut self, pointer: Value) -> Value {
        self.b.ptrtoint(pointer, self.word)
    }

    /// The address of the shadow of an address.
    #[inline]
    fn shadow_of(&mut self, address: Value) -> Value {
        let scale = self.number(self.context.target.granule.log2().into());
        let scaled = self.b.lshr(address, scale);
        match (self.shadow, self.context.target.offset) {
            (None, _) => scaled,
            (Some(offset), Offset::Or(_)) => self.b.or(scaled, offset),
            (Some(offset), _) => self.b.add(scaled, offset),
        }
    }

    fn in_default_space(&mut self, pointer: Value) -> Value {
        self.b.addrspacecast(pointer, Type::PTR)
    }
}
