//! The descriptor that the SYCL runtime takes.

use super::entry::entry_type;
use super::parts::{self, IMAGE_SECTION, Images, Import};
use super::{Container, Entry, Error, Language};
use crate::build::StructorList;
use crate::{Module, Type, Value};

const IMAGE_VERSION: i64 = 3;
const DESCRIPTOR_VERSION: i64 = 1;
const PRIORITY: u32 = 1;

/// What the SYCL runtime passes to the device's tools, if it has to compile an image.
#[doc(alias = "SYCLJITOptions")]
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SyclOptions<'a> {
    /// The compiler's options.
    pub compile: &'a str,
    /// The linker's options.
    pub link: &'a str,
}

/// Adds SYCL device images to the module, with a constructor and a destructor that register and unregister them.
///
/// Each input is one or more [`Container`]s, whose string `symbols` has the name of a kernel on each line.
#[doc(alias = "wrapSYCLBinaries")]
pub fn wrap_sycl(module: &mut Module, inputs: &[impl AsRef<[u8]>], options: &SyclOptions<'_>) -> Result<(), Error> {
    let mut containers = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        for (container, _) in parts::containers_in(input.as_ref(), index)? {
            if u8::try_from(container.kind.0).is_err() {
                let error = Error::new(format_args!("SYCL has no image kind {}", container.kind.0));
                return Err(Error { input: Some(index), ..error });
            }
            containers.push(container);
        }
    }
    wrap(module, &containers, options)
}

fn wrap(module: &mut Module, containers: &[Container<'_>], options: &SyclOptions<'_>) -> Result<(), Error> {
    let count = u16::try_from(containers.len())
        .map_err(|_| Error::new(format_args!("SYCL takes at most {} images, not {}", u16::MAX, containers.len())))?;
    let copied = containers.iter().flat_map(|it| [it.image, string(it, "triple"), string(it, "symbols")]);
    parts::check_room(module, copied.map(<[u8]>::len))?;
    let (ptr, entry) = (Type::PTR, entry_type(module)?);
    let image_fields = [&[Type::I16, Type::I8, Type::I8][..], &[ptr; 9]].concat();
    let image_type = parts::named_struct(module, "__sycl.tgt_device_image", &image_fields)?;
    let descriptor_type = parts::named_struct(module, "__sycl.tgt_bin_desc", &[Type::I16, Type::I16, ptr, ptr, ptr])?;
    let register_lib = Import::new(module, "__sycl_register_lib", &[ptr], Type::VOID)?;
    let unregister_lib = Import::new(module, "__sycl_unregister_lib", &[ptr], Type::VOID)?;

    let (mut images, mut records) = (Images::default(), Vec::new());
    for (index, container) in containers.iter().enumerate() {
        let mut fields = vec![
            module.const_int(Type::I16, IMAGE_VERSION),
            module.const_int(Type::I8, Language::SYCL.0.into()),
            module.const_int(Type::I8, container.kind.0.into()),
        ];
        let (compile, link) = (options.compile.as_bytes(), options.link.as_bytes());
        for (stem, text) in [("target", string(container, "triple")), ("opts.compile", compile), ("opts.link", link)] {
            let text = module.const_string(text);
            fields
                .push(parts::add_mergeable_constant(module, &format!(".sycl_offloading.{stem}.{index}"), text).into());
        }
        let image = images.add_mergeable(module, &format!(".sycl_offloading.{index}.data"), container.image);
        parts::place(module, image, IMAGE_SECTION, None);
        fields.extend(parts::bounds(module, image, 0..container.image.len())?);
        fields.extend(add_kernels(module, entry, string(container, "symbols"))?);
        let no_properties = [Value::NULL; 2];
        fields.extend(no_properties);
        records.push(module.const_aggregate(image_type, &fields));
    }
    let array = module.const_array(image_type, &records);
    let array = parts::add_mergeable_constant(module, ".sycl_offloading.device_images", array);
    let [version, count] = [DESCRIPTOR_VERSION, count.into()].map(|number| module.const_int(Type::I16, number));
    let descriptor = module.const_aggregate(descriptor_type, &[version, count, array.into(), Value::NULL, Value::NULL]);
    let descriptor = parts::add_internal_constant(module, ".sycl_offloading.descriptor", descriptor);

    for (name, import, list) in [
        ("sycl.descriptor_reg", register_lib, StructorList::Constructors),
        ("sycl.descriptor_unreg", unregister_lib, StructorList::Destructors),
    ] {
        let (function, callee) = (parts::add_startup_function(module, name, &[]), import.declare(module));
        parts::define(module, function, |b| _ = b.call(callee, [descriptor]));
        parts::schedule(module, list, PRIORITY, function)?;
    }
    images.fill(module);
    Ok(())
}

fn string<'a>(container: &Container<'a>, key: &str) -> &'a [u8] {
    container.string(key).unwrap_or_default()
}

/// Adds an entry for each line, and returns the bounds of an array of copies of them.
fn add_kernels(module: &mut Module, entry: Type, symbols: &[u8]) -> Result<[Value; 2], Error> {
    let lines = symbols.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    let mut records = Vec::new();
    for name in lines.filter(|line| !line.is_empty()) {
        let global = Entry::kernel(Language::SYCL, name, Value::NULL).add_to(module)?;
        records.extend(module.global(global).operands());
    }
    let array = module.const_array(entry, &records);
    let array = parts::add_internal_constant(module, ".sycl_offloading.entries_arr", array);
    parts::bounds(module, array, 0..records.len())
}
