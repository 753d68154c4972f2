//! Registering a fat binary, and then each of its kernels and variables, with CUDA or HIP.

use super::entry::{FIELD_TYPES, Field, entry_type};
use super::parts::{self, EARLY_PRIORITY, Images, Import};
use super::{EntryFlags, EntryTable, Error, Language, Options};
use crate::build::StructorList;
use crate::ir::{Align, IntPredicate, Linkage, Os};
use crate::{Builder, Function, Module, Type, Value};

/// Where the two runtimes differ.
struct Runtime {
    name: &'static str,
    language: Language,
    magic: i64,
    image_section: &'static str,
    wrapper_section: &'static str,
}

const CUDA: Runtime = Runtime {
    name: "cuda",
    language: Language::CUDA,
    magic: 0x4662_43b1,
    image_section: ".nv_fatbin",
    wrapper_section: ".nvFatBinSegment",
};

const CUDA_ON_MACOS: Runtime =
    Runtime { image_section: "__NV_CUDA,__nv_fatbin", wrapper_section: "__NV_CUDA,__fatbin", ..CUDA };

const HIP: Runtime = Runtime {
    name: "hip",
    language: Language::HIP,
    magic: 0x4849_5046,
    image_section: ".hip_fatbin",
    wrapper_section: ".hipFatBinSegment",
};

const WRAPPER_VERSION: i64 = 1;

/// Adds a CUDA fat binary to the module, with a constructor that registers it and each CUDA entry.
#[doc(alias = "wrapCudaBinary")]
pub fn wrap_cuda(module: &mut Module, image: &[u8], options: &Options<'_>) -> Result<(), Error> {
    let runtime = if matches!(module.target().os, Os::MacOs | Os::Darwin) { &CUDA_ON_MACOS } else { &CUDA };
    wrap(module, runtime, image, options)
}

/// Adds a HIP bundle to the module, with a constructor that registers it and each HIP entry.
#[doc(alias = "wrapHIPBinary")]
pub fn wrap_hip(module: &mut Module, image: &[u8], options: &Options<'_>) -> Result<(), Error> {
    wrap(module, &HIP, image, options)
}

fn wrap(module: &mut Module, runtime: &Runtime, image: &[u8], options: &Options<'_>) -> Result<(), Error> {
    parts::check_room(module, [image.len()])?;
    let wrapper_type = parts::named_struct(module, "fatbin_wrapper", &[Type::I32, Type::I32, Type::PTR, Type::PTR])?;
    let entry = entry_type(module)?;
    let (for_binary, for_entries) = imports(module, runtime)?;
    let entries = EntryTable::or_usual(options.entries, module)?;

    let (suffix, mut images) = (options.suffix, Images::default());
    let name = |stem| format!(".{}.{stem}{suffix}", runtime.name);
    let image = images.add(module, &format!(".fatbin_image{suffix}"), image);
    parts::place(module, image, runtime.image_section, None);
    let [magic, version] = [runtime.magic, WRAPPER_VERSION].map(|number| module.const_int(Type::I32, number));
    let wrapper = module.const_aggregate(wrapper_type, &[magic, version, image.into(), Value::NULL]);
    let wrapper = parts::add_internal_constant(module, &format!(".fatbin_wrapper{suffix}"), wrapper);
    parts::place(module, wrapper, runtime.wrapper_section, Some(Align::new(8)));
    let saved_handle = module.add_global_variable(name("binary_handle"), Value::NULL);
    module.global_mut(saved_handle).linkage = Linkage::Internal;

    let [register, unregister] =
        ["fatbin_reg", "fatbin_unreg"].map(|stem| parts::add_startup_function(module, &name(stem), &[]));
    let [register_binary, end_binary, unregister_binary, atexit] = for_binary.map(|import| import.declare(module));
    let callees = for_entries.map(|import| import.declare(module));
    let register_all = parts::add_startup_function(module, &format!(".{}.globals_reg", runtime.name), &[Type::PTR]);

    let (language, size_type) = (runtime.language, parts::size_type(module));
    let walk = Walk { language, entry, size_type, callees, surfaces_and_textures: options.surfaces_and_textures };
    parts::define(module, register_all, |b| walk.each_entry(b, entries));
    parts::define(module, register, |b| {
        let handle = b.call(register_binary, [wrapper]);
        b.store(handle, saved_handle);
        b.call(register_all, [handle]);
        if language == Language::CUDA {
            b.call(end_binary, [handle]);
        }
        b.call(atexit, [unregister]);
    });
    parts::define(module, unregister, |b| {
        let handle = b.load(Type::PTR, saved_handle);
        b.call(unregister_binary, [handle]);
    });
    parts::schedule(module, StructorList::Constructors, EARLY_PRIORITY, register)?;
    images.fill(module);
    Ok(())
}

/// The functions for the binary as a whole, and those for each kind of entry.
fn imports(module: &mut Module, runtime: &Runtime) -> Result<([Import; 4], [Import; 5]), Error> {
    let (ptr, int, size, void) = (Type::PTR, Type::I32, parts::size_type(module), Type::VOID);
    let (end, atexit) = (Import::new(module, "__cudaRegisterFatBinaryEnd", &[ptr], void)?, Import::atexit(module)?);
    let mut import =
        |stem: &str, params: &[Type], result| Import::new(module, &format!("__{}{stem}", runtime.name), params, result);
    let for_binary =
        [import("RegisterFatBinary", &[ptr], ptr)?, end, import("UnregisterFatBinary", &[ptr], void)?, atexit];
    let for_entries = [
        import("RegisterFunction", &[ptr, ptr, ptr, ptr, int, ptr, ptr, ptr, ptr, ptr], int)?,
        import("RegisterVar", &[ptr, ptr, ptr, ptr, int, size, int, int], void)?,
        import("RegisterManagedVar", &[ptr, ptr, ptr, ptr, size, int], void)?,
        import("RegisterSurface", &[ptr, ptr, ptr, ptr, int, int], void)?,
        import("RegisterTexture", &[ptr, ptr, ptr, ptr, int, int, int], void)?,
    ];
    Ok((for_binary, for_entries))
}

/// The loop over the entries, in a function whose argument is the binary's handle.
struct Walk {
    language: Language,
    entry: Type,
    size_type: Type,
    /// What registers a kernel, a variable, a managed variable, a surface and a texture.
    callees: [Function; 5],
    surfaces_and_textures: bool,
}

impl Walk {
    fn each_entry(&self, b: &mut Builder<'_>, EntryTable { begin, end }: EntryTable) {
        let (start, head) = (b.current_block(), b.add_named_block("while.entry"));
        let any = b.icmp(IntPredicate::Ne, begin, end);

        b.switch_to(head);
        let cursor = b.named("entry1").phi(Type::PTR, &[(begin, start)]);
        self.one_entry(b, cursor);
        let (latch, exit) = (b.current_block(), b.add_named_block("while.end"));
        let one = b.const_int(self.size_type, 1);
        let next = b.inbounds_gep(self.entry, cursor, [one]);
        b.add_incoming(cursor, next, latch);
        let done = b.icmp(IntPredicate::Eq, next, end);
        b.cond_br(done, exit, head);

        b.switch_to(start);
        b.cond_br(any, head, exit);
        b.switch_to(exit);
    }

    fn one_entry(&self, b: &mut Builder<'_>, cursor: Value) {
        let mut load = |field: Field, name: &str| {
            let place = b.inbounds_gep(self.entry, cursor, [0, field as i32]);
            b.named(name).load(FIELD_TYPES[field as usize], place)
        };
        let (address, second_address) = (load(Field::Address, "addr"), load(Field::SecondAddress, "aux_addr"));
        let (language, name) = (load(Field::Language, "kind"), load(Field::Name, "name"));
        let (wide_size, flags, data) =
            (load(Field::Size, "size"), load(Field::Flags, "flags"), load(Field::Data, "data"));
        let (data, size) = (b.trunc(data, Type::I32), b.zext_or_trunc(wide_size, self.size_type));
        let class = b.named("type").and(flags, EntryFlags::CLASS.0);
        let mut bit = |EntryFlags(mask), name: &str| {
            let masked = b.and(flags, mask);
            b.named(name).lshr(masked, mask.trailing_zeros())
        };
        let (is_extern, constant) = (bit(EntryFlags::EXTERN, "extern"), bit(EntryFlags::CONSTANT, "constant"));
        let normalized = bit(EntryFlags::NORMALIZED, "normalized");

        let [ours, kernel, variable] = ["if.kind", "if.then", "if.else"].map(|name| b.add_named_block(name));
        let arms = ["sw.global", "sw.managed", "sw.surface", "sw.texture"].map(|name| b.add_named_block(name));
        let after = b.add_named_block("if.end");
        let is_ours = b.icmp(IntPredicate::Eq, language, self.language.0);
        b.cond_br(is_ours, ours, after);
        b.switch_to(ours);
        let is_kernel = b.is_null(wide_size);
        b.cond_br(is_kernel, kernel, variable);

        let [for_kernel, for_variable, for_managed, for_surface, for_texture] = self.callees;
        let (handle, null, zero, no_thread_limit) = (b.arg(0), Value::NULL, b.value(0), b.value(-1));
        b.switch_to(kernel);
        b.call(for_kernel, [handle, address, name, name, no_thread_limit, null, null, null, null, null]);
        b.br(after);

        b.switch_to(variable);
        let switch = b.switch(class, after);
        let cases: [(EntryFlags, Function, &[Value]); 4] = [
            (EntryFlags::GLOBAL, for_variable, &[handle, address, name, name, is_extern, size, constant, zero]),
            (EntryFlags::MANAGED, for_managed, &[handle, second_address, address, name, size, data]),
            (EntryFlags::SURFACE, for_surface, &[handle, address, name, name, data, is_extern]),
            (EntryFlags::TEXTURE, for_texture, &[handle, address, name, name, data, normalized, is_extern]),
        ];
        for (arm, (class, callee, args)) in arms.into_iter().zip(cases) {
            b.add_case(switch, class.0, arm);
            b.switch_to(arm);
            if self.surfaces_and_textures || matches!(class, EntryFlags::GLOBAL | EntryFlags::MANAGED) {
                b.call(callee, args);
            }
            b.br(after);
        }
        b.switch_to(after);
    }
}
