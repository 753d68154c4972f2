//! Which variables get a redzone, and how large.

use crate::ir::{Align, ComdatKind, Constant, GlobalData, Linkage, ObjectFormat, Sanitizers, StructBody, Tables};
use crate::passes::asan::{Construct, Context, Error};
use crate::{Global, Type, Value};

/// A variable, and what it is to become.
pub(in crate::passes::asan) struct Padded {
    pub global: Global,
    pub ty: Type,
    pub initializer: Value,
    pub size: u64,
    pub redzone: u64,
}

/// What the names of a compiler's own variables begin with.
const GENERATED: [&str; 6] =
    ["llvm.", "___asan_gen_", "__odr_asan_gen_", "__sancov_gen_", "__llvm_gcov_ctr", "__llvm_rtti_proxy"];

/// The least redzone, which is also what padded variables are aligned to.
pub(super) fn least_redzone(context: &Context<'_>) -> Align {
    context.target.granule.max(Align::new(32))
}

/// Changes nothing that shows.
pub(in crate::passes::asan) fn select(context: &Context<'_>, tables: &mut Tables) -> Result<Vec<Padded>, Error> {
    let mut excluded = Vec::new();
    if context.options.kernel {
        // The kernel's linker scripts lay out what is known under such a name.
        let special = tables.aliases().filter(|&alias| tables.global_name(alias).starts_with(b"__"));
        excluded.extend(special.filter_map(|alias| tables.aliased_global(alias)).map(Global::index));
        excluded.sort_unstable();
    }
    let is_wanted = |&global: &Global| {
        context.options.globals && can_pad(context, tables, global) && excluded.binary_search(&global.index()).is_err()
    };
    let wanted: Vec<Global> = tables.variables().filter(is_wanted).collect();
    let padded = |global| {
        pad(context, tables, global).ok_or_else(|| Error::Unsupported {
            global: String::from_utf8_lossy(tables.global_name(global)).into_owned(),
            construct: Construct::UnpaddableType,
        })
    };
    wanted.into_iter().map(padded).collect()
}

fn pad(context: &Context<'_>, tables: &mut Tables, global: Global) -> Option<Padded> {
    let data = *tables.global(global);
    let (size, least) = (tables.alloc_size(data.value_type).fixed()?, least_redzone(context).bytes());
    let redzone = if size <= least / 2 {
        least - size
    } else {
        (size / 4 / least * least).clamp(least, 1 << 18) + size.wrapping_neg() % least
    };
    size.checked_add(redzone).filter(|&whole| whole <= context.target.largest_object())?;
    let tail = tables.try_array_type(Type::I8, redzone).ok()?;
    let ty = tables.try_struct_type(StructBody { fields: &[data.value_type, tail], packed: false }).ok()?;
    let members = [data.as_variable()?.initializer?, tables.const_zero(tail)];
    let initializer = tables.try_constant(ty, Constant::Aggregate(&members)).ok()?;
    Some(Padded { global, ty, initializer, size, redzone })
}

fn can_pad(context: &Context<'_>, tables: &Tables, global: Global) -> bool {
    let (data, name) = (tables.global(global), tables.global_name(global));
    let section = tables.bytes(data.section);
    data.as_variable().is_some_and(|it| it.initializer.is_some() && !it.sanitizers.contains(Sanitizers::NO_ADDRESS))
        && tables.is_sized(data.value_type)
        && context.checks_space(data.address_space)
        && data.linkage != Linkage::Appending
        && data.thread_local.is_none()
        && data.align.is_none_or(|align| align <= least_redzone(context))
        && !GENERATED.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
        && is_the_only_definition(context, tables, data)
        && (section.is_empty() || !is_laid_out_by_others(context.target.format, section))
        && !(context.options.kernel && (!section.is_empty() || name.starts_with(b"__")))
}

/// Whether the linker cannot choose a definition that has no redzone instead.
fn is_the_only_definition(context: &Context<'_>, tables: &Tables, data: &GlobalData) -> bool {
    if context.is_interposable(data) || data.linkage == Linkage::AvailableExternally {
        return false;
    }
    let comdat = data.comdat.map(|comdat| tables.comdat(comdat).kind);
    match context.target.format {
        ObjectFormat::Coff => !matches!(comdat, Some(ComdatKind::Largest | ComdatKind::SameSize)),
        _ => comdat.is_none() && !data.linkage.is_weak_for_linker(),
    }
}

/// Whether something reads the section as a table, which redzones would break up.
fn is_laid_out_by_others(format: ObjectFormat, section: &[u8]) -> bool {
    let contains = |part: &str| memchr::memmem::find(section, part.as_bytes()).is_some();
    let is_array = [".preinit_array", ".init_array", ".fini_array"].iter().any(|it| section.starts_with(it.as_bytes()));
    if is_array || section == b"llvm.metadata" || contains("__llvm") || contains("__LLVM") {
        return true;
    }
    match format {
        // The linker makes `__start_` and `__stop_` symbols for these.
        ObjectFormat::Elf => section.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_'),
        ObjectFormat::Coff => section.contains(&b'$'),
        ObjectFormat::MachO => {
            let mut parts = section.split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
            match std::array::from_fn::<_, 3, _>(|_| parts.next().unwrap_or_default()) {
                [b"__OBJC", ..] | [b"__DATA", b"__cfstring", _] | [b"__TEXT", _, b"cstring_literals"] => true,
                [segment, name, _] => segment == b"__DATA" && name.starts_with(b"__objc_"),
            }
        }
        _ => false,
    }
}
