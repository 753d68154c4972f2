//! The descriptor that libomptarget takes.

use std::ops::Range;

use super::parts::{self, CONTAINER_ALIGN, EARLY_PRIORITY, IMAGE_SECTION, Images, Import};
use super::{Container, EntryTable, Error, Options};
use crate::build::StructorList;
use crate::{Module, Type};

/// Adds OpenMP device images to the module, with a constructor that registers them.
///
/// An input is a bare image, or one or more [`Container`]s. It is embedded whole, so that tools can extract it.
#[doc(alias = "wrapOpenMPBinaries")]
pub fn wrap_openmp(module: &mut Module, inputs: &[impl AsRef<[u8]>], options: &Options<'_>) -> Result<(), Error> {
    wrap(module, &inputs.iter().map(AsRef::as_ref).collect::<Vec<_>>(), options)
}

fn wrap(module: &mut Module, inputs: &[&[u8]], options: &Options<'_>) -> Result<(), Error> {
    parts::check_room(module, inputs.iter().map(|input| input.len()))?;
    let places: Vec<_> = inputs.iter().enumerate().map(images_in).collect::<Result<_, _>>()?;
    let image_type = parts::named_struct(module, "__tgt_device_image", &[Type::PTR; 4])?;
    let descriptor_type = parts::named_struct(module, "__tgt_bin_desc", &[Type::I32, Type::PTR, Type::PTR, Type::PTR])?;
    let register_lib = Import::new(module, "__tgt_register_lib", &[Type::PTR], Type::VOID)?;
    let unregister_lib = Import::new(module, "__tgt_unregister_lib", &[Type::PTR], Type::VOID)?;
    let atexit = Import::atexit(module)?;
    let entries = EntryTable::or_usual(options.entries, module)?;

    let name = |stem| format!(".omp_offloading.{stem}{}", options.suffix);
    let section = if options.relocatable { ".llvm.offloading.relocatable" } else { IMAGE_SECTION };
    let (mut images, mut records) = (Images::default(), Vec::new());
    for (input, places) in inputs.iter().zip(places) {
        let global = images.add_mergeable(module, &name("device_image"), input);
        parts::place(module, global, section, Some(CONTAINER_ALIGN));
        for place in places {
            let [begin, end] = parts::bounds(module, global, place)?;
            records.push(module.const_aggregate(image_type, &[begin, end, entries.begin, entries.end]));
        }
    }
    let array = module.const_array(image_type, &records);
    let array = parts::add_mergeable_constant(module, &name("device_images"), array);
    let count = module.const_int(Type::I32, records.len() as i64);
    let descriptor = module.const_aggregate(descriptor_type, &[count, array.into(), entries.begin, entries.end]);
    let descriptor = parts::add_internal_constant(module, &name("descriptor"), descriptor);

    let register = parts::add_startup_function(module, &name("descriptor_reg"), &[]);
    let (register_lib, atexit) = (register_lib.declare(module), atexit.declare(module));
    let unregister = parts::add_startup_function(module, &name("descriptor_unreg"), &[]);
    let unregister_lib = unregister_lib.declare(module);
    parts::define(module, register, |b| {
        b.call(register_lib, [descriptor]);
        // Unlike a destructor, this runs before the runtime's own objects go.
        b.call(atexit, [unregister]);
    });
    parts::define(module, unregister, |b| _ = b.call(unregister_lib, [descriptor]));
    parts::schedule(module, StructorList::Constructors, EARLY_PRIORITY, register)?;
    images.fill(module);
    Ok(())
}

fn images_in((index, input): (usize, &&[u8])) -> Result<Vec<Range<usize>>, Error> {
    if !Container::is_at(input) {
        return Ok(std::iter::once(0..input.len()).collect());
    }
    Ok(parts::containers_in(input, index)?.into_iter().map(|(_, place)| place).collect())
}
