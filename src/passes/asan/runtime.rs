//! The functions and variables of the runtime, declared when first asked for.

use super::frame::FILL_BYTES;
use super::{Context, UseAfterReturn};
use crate::ir::{
    Attachment, AttachmentKind, Attachments, AttrKind, AttrList, AttrPlace, CallInfo, CallSite, GlobalData, Tables,
};
use crate::{Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
}

/// How much of memory one check covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Width {
    /// Two to this power of bytes, within one granule or in whole ones.
    Regular(u8),
    /// Any other size or alignment. Its first and last byte are tested.
    Odd,
}

/// What the code in bodies calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Routine {
    Report(Direction, Width),
    Check(Direction, Width),
    StackMalloc(u8),
    StackFree(u8),
    SetShadow(u8),
    Memcpy,
    Memmove,
    Memset,
    NoReturn,
    PointerCompare,
    PointerSubtract,
    PoisonStack,
    UnpoisonStack,
    PoisonAlloca,
    UnpoisonAllocas,
}

impl Routine {
    const COUNT: usize = 69;

    /// Every [`access_kind`](Self::access_kind) is below this.
    pub const ACCESS_KINDS: usize = 12;

    #[inline]
    pub fn access_kind(direction: Direction, width: Width) -> usize {
        6 * direction as usize + if let Width::Regular(log2) = width { usize::from(log2) } else { 5 }
    }

    #[inline]
    fn index(self) -> usize {
        match self {
            Self::Report(direction, width) => Self::access_kind(direction, width),
            Self::Check(direction, width) => 12 + Self::access_kind(direction, width),
            Self::StackMalloc(class) => 24 + usize::from(class),
            Self::StackFree(class) => 35 + usize::from(class),
            Self::SetShadow(byte) => 46 + FILL_BYTES.iter().position(|&it| it == byte).expect("the runtime has it"),
            Self::Memcpy => 59,
            Self::Memmove => 60,
            Self::Memset => 61,
            Self::NoReturn => 62,
            Self::PointerCompare => 63,
            Self::PointerSubtract => 64,
            Self::PoisonStack => 65,
            Self::UnpoisonStack => 66,
            Self::PoisonAlloca => 67,
            Self::UnpoisonAllocas => 68,
        }
    }

    fn name(self, context: &Context<'_>) -> String {
        let options = context.options;
        let prefix = options.callback_prefix.as_str();
        let memory_prefix = if options.kernel && !options.kernel_memory_prefix { "" } else { prefix };
        let access = |prefix, direction, width, odd| {
            let experiment = if options.experiment == 0 { "" } else { "exp_" };
            let verb = if direction == Direction::Read { "load" } else { "store" };
            let size =
                if let Width::Regular(log2) = width { ["1", "2", "4", "8", "16"][usize::from(log2)] } else { odd };
            [prefix, experiment, verb, size, if options.recover { "_noabort" } else { "" }].concat()
        };
        match self {
            Self::Report(direction, width) => access("__asan_report_", direction, width, "_n"),
            Self::Check(direction, width) => access(prefix, direction, width, "N"),
            Self::StackMalloc(class) if options.use_after_return == UseAfterReturn::Always => {
                format!("__asan_stack_malloc_always_{class}")
            }
            Self::StackMalloc(class) => format!("__asan_stack_malloc_{class}"),
            Self::StackFree(class) => format!("__asan_stack_free_{class}"),
            Self::SetShadow(byte) => format!("__asan_set_shadow_{byte:02x}"),
            Self::Memcpy => [memory_prefix, "memcpy"].concat(),
            Self::Memmove => [memory_prefix, "memmove"].concat(),
            Self::Memset => [memory_prefix, "memset"].concat(),
            Self::NoReturn => "__asan_handle_no_return".into(),
            Self::PointerCompare => "__sanitizer_ptr_cmp".into(),
            Self::PointerSubtract => "__sanitizer_ptr_sub".into(),
            Self::PoisonStack => "__asan_poison_stack_memory".into(),
            Self::UnpoisonStack => "__asan_unpoison_stack_memory".into(),
            Self::PoisonAlloca => "__asan_alloca_poison".into(),
            Self::UnpoisonAllocas => "__asan_allocas_unpoison".into(),
        }
    }

    fn declare(self, context: &Context<'_>, tables: &mut Tables) -> Callee {
        let word = context.target.word;
        let mut params = smallvec::SmallVec::<[Type; 3]>::new();
        let (mut result, mut int_param) = (Type::VOID, None);
        match self {
            Self::Report(_, width) | Self::Check(_, width) => {
                params.resize(if width == Width::Odd { 2 } else { 1 }, word);
                if context.options.experiment != 0 {
                    int_param = Some(params.len());
                    params.push(Type::I32);
                }
            }
            Self::Memcpy | Self::Memmove => (params, result) = ([Type::PTR, Type::PTR, word].into(), Type::PTR),
            Self::Memset => (params, result, int_param) = ([Type::PTR, Type::I32, word].into(), Type::PTR, Some(1)),
            Self::StackMalloc(_) => (params, result) = (smallvec::smallvec![word], word),
            Self::NoReturn => {}
            _ => params.resize(2, word),
        }
        let ty = tables.function_type(&params, result);
        let attributes = match int_param.zip(context.target.int_extension) {
            Some((index, extension)) => tables.with_attr(AttrList::EMPTY, AttrPlace::Param(index), extension),
            None => AttrList::EMPTY,
        };
        let mut call = CallInfo::new(ty);
        if let Self::Report(..) = self {
            // Merged calls would all report one line.
            call.attributes = tables.with_attr(AttrList::EMPTY, AttrPlace::Function, AttrKind::NoMerge);
        }
        Callee { address: function(tables, &self.name(context), ty, attributes), site: tables.call_site(call) }
    }
}

/// The function of this name, declared if need be. As in C, whatever already has the name is taken for it.
pub(super) fn function(tables: &mut Tables, name: &str, ty: Type, attributes: AttrList) -> Value {
    let declare = |tables: &mut Tables| {
        let mut data = GlobalData::function(ty);
        data.address_space = tables.data_layout().program_space();
        data.as_function_mut().expect("it is a function").attributes = attributes;
        tables.add_global(name, data)
    };
    tables.find_global(name).unwrap_or_else(|| declare(tables)).into()
}

/// The variable of this name, declared if need be.
pub(super) fn variable(tables: &mut Tables, name: &str, ty: Type) -> Value {
    tables.declare_global_variable(name, ty).unwrap_or_else(|taken| taken.by).into()
}

#[derive(Clone, Copy)]
pub(super) struct Callee {
    pub address: Value,
    pub site: CallSite,
}

/// What has been declared so far. The pass asks for the usual ones before it works on bodies, so that threads share
/// them; each then goes on with a copy.
#[derive(Clone)]
pub(super) struct Runtime {
    callees: [Option<Callee>; Routine::COUNT],
    unlikely: Option<Attachments>,
}

impl Runtime {
    pub fn new() -> Self {
        Self { callees: [None; Routine::COUNT], unlikely: None }
    }

    #[inline]
    pub fn callee(&mut self, context: &Context<'_>, tables: &mut Tables, routine: Routine) -> Callee {
        *self.callees[routine.index()].get_or_insert_with(|| routine.declare(context, tables))
    }

    /// The `!prof` of a branch that is hardly ever taken.
    #[inline]
    pub fn unlikely(&mut self, tables: &mut Tables) -> Attachments {
        *self.unlikely.get_or_insert_with(|| {
            let node = tables.unlikely_weights();
            tables.attachment_list(&[Attachment { kind: AttachmentKind::PROF, node }])
        })
    }

    /// The `i32` that says whether the fake stack is in use.
    pub fn fake_stack_switch(tables: &mut Tables) -> Value {
        variable(tables, "__asan_option_detect_stack_use_after_return", Type::I32)
    }
}
