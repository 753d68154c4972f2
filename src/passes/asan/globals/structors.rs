//! The module's constructor and destructor, and the calls around the program's own constructors.

use super::Globals;
use super::register::Registration;
use crate::build::{Call, Structor, StructorList, UsedList};
use crate::ir::{
    AttachmentKind, AttrKind, AttrList, AttrPlace, AttrSet, Attribute, ComdatKind, Environment, Linkage, ObjectFormat,
    Op, Os, Position, Tables,
};
use crate::passes::asan::plan::last_chance;
use crate::passes::asan::{Construct, Error, runtime};
use crate::{Builder, Function, Module, Type, Value};

/// Makes sure that the lists which the pass adds to can take an entry.
pub(in crate::passes::asan) fn check_lists(tables: &Tables) -> Result<(), Error> {
    let is_structor =
        |entry| matches!(tables.member_types(entry), [Type::I32, a, b] if a.is_pointer() && b.is_pointer());
    let structors = StructorList::ALL.iter().map(|list| (list.keyword(), true));
    for (name, holds_structors) in structors.chain(UsedList::ALL.iter().map(|list| (list.keyword(), false))) {
        let Some(list) = tables.find_global(name).map(|list| tables.global(list)) else { continue };
        let entry = tables.member_type(list.value_type, 0).filter(|_| list.as_variable().is_some());
        if !entry.is_some_and(|entry| if holds_structors { is_structor(entry) } else { entry.is_pointer() }) {
            return Err(Error::Unsupported { global: name.to_owned(), construct: Construct::MalformedList });
        }
    }
    Ok(())
}

pub(super) const LISTS_CHECKED: &str = "the module's lists have been checked";

impl Globals<'_> {
    fn priority(&self) -> u32 {
        // Emscripten sets its C library up first.
        if self.context.target.os == Os::Emscripten { 50 } else { 1 }
    }

    /// While a module's constructor runs, the runtime poisons the variables that other modules have yet to initialise.
    pub(super) fn guard_initializers(&mut self) {
        let later = self.module.structors(StructorList::Constructors).filter(|it| it.priority > self.priority());
        let defined: Vec<Function> =
            later.map(|it| it.function).filter(|&it| !self.module.is_declaration(it)).collect();
        for function in defined {
            let name = self.module_name();
            let body = self.module.body_mut(function);
            let view = body.view();
            let Some(first) = view.all_insts().next() else { continue };
            let ends = view.blocks().filter_map(|block| view.terminator(block));
            let exits: Vec<_> = ends.filter(|end| end.op() == Op::Ret).map(last_chance).collect();
            let (entry, location) = (first.block(), first.location());
            let mut b = Builder::new(body, Position::Start(entry));
            b.set_current_location(location);
            call(&mut b, "__asan_before_dynamic_init", &[name]);
            b.set_current_location(None);
            for exit in exits {
                b.set_position(Position::Before(exit));
                call(&mut b, "__asan_after_dynamic_init", &[]);
            }
        }
    }

    pub(super) fn add_structors(&mut self, registration: &Registration) {
        let (options, target) = (self.context.options, self.context.target);
        let is_shared =
            registration.is_shared && options.structor_comdats && !options.kernel && target.format == ObjectFormat::Elf;
        let register = |b: &mut Builder<'_>, prefix: &str| {
            if let Some(routine) = registration.routine {
                call(b, &[prefix, routine].concat(), &registration.args);
            }
        };
        let is_newer = target.word_bytes == 4 && self.module.target().environment == Environment::Android;
        let constructor = options.constructor.then(|| {
            self.add_structor(StructorList::Constructors, "asan.module_ctor", is_shared, |b| {
                if !options.kernel {
                    call(b, "__asan_init", &[]);
                }
                if !options.kernel && options.version_check {
                    call(
                        b,
                        if is_newer { "__asan_version_mismatch_check_v9" } else { "__asan_version_mismatch_check_v8" },
                        &[],
                    );
                }
                register(b, "__asan_register_");
            })
        });
        if let Some(constructor) = constructor {
            self.add_kcfi_type(constructor);
        }
        let destructor = (options.destructor && registration.needs_destructor).then(|| {
            self.add_structor(StructorList::Destructors, "asan.module_dtor", is_shared, |b| {
                register(b, "__asan_unregister_")
            })
        });
        self.module.add_used(UsedList::Linker, constructor.into_iter().chain(destructor)).expect(LISTS_CHECKED);
    }

    fn add_structor(
        &mut self,
        list: StructorList,
        name: &str,
        is_shared: bool,
        body: impl FnOnce(&mut Builder<'_>),
    ) -> Function {
        let priority = self.priority();
        let module = &mut *self.module;
        let function = module.add_function(name, &[], Type::VOID);
        let attributes = attributes_from_flags(module);
        module.function_mut(function).attributes = module.attr_list(attributes, AttrSet::EMPTY, &[]);
        module.global_mut(function).linkage = Linkage::Internal;
        if is_shared {
            module.global_mut(function).comdat = Some(module.declare_comdat(name, ComdatKind::Any));
        }
        let mut b = module.define(function);
        body(&mut b);
        b.ret_void();
        let entry = Structor { priority, function, key: is_shared.then_some(function.into()) };
        module.add_structors(list, [entry]).expect(LISTS_CHECKED);
        function
    }

    /// Under the kernel's control-flow integrity, what is called through a pointer carries a hash of its type.
    fn add_kcfi_type(&mut self, function: Function) {
        let module = &mut *self.module;
        if module.flag("kcfi").is_none() {
            return;
        }
        let is_fnv = module.flag("kcfi-hash").and_then(|flag| module.as_string(flag)) == Some(b"FNV-1a");
        // Of `_ZTSFvvE`, which is `void ()`, or of that with `.normalized` appended.
        let hash = match (is_fnv, module.flag("cfi-normalize-integers").is_some()) {
            (false, false) => -1_522_505_972,
            (false, true) => -440_107_680,
            (true, false) => 1_088_476_104,
            (true, true) => -190_626_649,
        };
        let hash = module.const_int(Type::I32, hash);
        let (node, old) = (module.md_tuple(&[hash.into()]), module.global(function).attachments);
        module.global_mut(function).attachments = module.with_attachment(old, AttachmentKind::KCFI_TYPE, Some(node));
        if let Some(nops @ 1..) = module.int_flag("kcfi-offset") {
            let prefix = module.string_attribute("patchable-function-prefix", nops.to_string());
            module.add_function_attr(function, AttrPlace::Function, prefix);
        }
    }
}

/// Calls a function of the runtime that takes at most three words.
pub(in crate::passes::asan) fn call(b: &mut Builder<'_>, name: &str, args: &[Value]) {
    let params: smallvec::SmallVec<[Type; 3]> = args.iter().map(|&arg| b.type_of(arg)).collect();
    let ty = b.function_type(&params, Type::VOID);
    let callee = runtime::function(b, name, ty, AttrList::EMPTY);
    b.call(Call::indirect(ty, callee), args);
}

/// The attributes of a function that never unwinds and is compiled as the module's flags say that all are.
#[doc(alias = "createWithDefaultAttr")]
fn attributes_from_flags(module: &mut Module) -> AttrSet {
    let flags: smallvec::SmallVec<[_; 16]> = module.flags().collect();
    let flag = |key: &str| flags.iter().find(|flag| flag.key == key.as_bytes());
    let number = |key| module.as_u64(flag(key)?.value.as_value()?);
    let is_set = |key| number(key).is_some_and(|value| value != 0);
    let mut keywords = smallvec::SmallVec::<[Attribute; 8]>::from_slice(&[AttrKind::NoUnwind.into()]);
    // The flag can hold any number, and the attribute only 1 for `sync` and 2 for `async`.
    let unwind_table = number("uwtable").filter(|&kind| kind != 0);
    keywords.extend(unwind_table.map(|kind| Attribute::Int(AttrKind::UwTable, kind.min(2))));
    keywords.extend(flag("function_return_thunk_extern").map(|_| AttrKind::FnRetThunkExtern.into()));
    let frame_pointer = match number("frame-pointer") {
        Some(1) => Some("non-leaf"),
        Some(2) => Some("all"),
        Some(3) => Some("reserved"),
        Some(4) => Some("non-leaf-no-reserve"),
        _ => None,
    };
    let signed = if is_set("sign-return-address-all") {
        Some("all")
    } else {
        is_set("sign-return-address").then_some("non-leaf")
    };
    let key = signed.map(|_| if is_set("sign-return-address-with-bkey") { "b_key" } else { "a_key" });
    let switches = ["branch-target-enforcement", "branch-protection-pauth-lr", "guarded-control-stack"]
        .map(|name| (name, is_set(name).then_some("")));
    let valued = [("frame-pointer", frame_pointer), ("sign-return-address", signed), ("sign-return-address-key", key)];
    drop(flags);
    let strings = valued.into_iter().chain(switches);
    keywords.extend(strings.filter_map(|(name, value)| Some(module.string_attribute(name, value?))));
    module.attr_set(keywords)
}
