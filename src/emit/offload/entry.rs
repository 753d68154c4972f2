//! The records that pair a host's kernel or variable with a device's, and the table that the linker makes of them.

use super::parts::{self, CONTAINER_ALIGN};
use super::{Error, Language};
use crate::build::UsedList;
use crate::ir::{Align, CastOp, ConstExpr, Flags, Linkage, ObjectFormat, Op, Visibility};
use crate::{Global, Module, Type, Value};

const VERSION: i64 = 1;

/// The fields of an entry that are read at run time, by their index.
#[derive(Clone, Copy)]
pub(super) enum Field {
    Language = 2,
    Flags,
    Address,
    Name,
    Size,
    Data,
    SecondAddress,
}

/// The first two are a reserved zero and the version.
pub(super) const FIELD_TYPES: [Type; 9] =
    [Type::I64, Type::I16, Type::I16, Type::I32, Type::PTR, Type::PTR, Type::I64, Type::I64, Type::PTR];

pub(super) fn entry_type(module: &mut Module) -> Result<Type, Error> {
    parts::named_struct(module, "struct.__tgt_offload_entry", &FIELD_TYPES)
}

/// LLVM always asks for 8, which leaves gaps in the table where an entry takes 44 bytes, as on i386.
fn entry_align(module: &Module, ty: Type) -> Align {
    let leaves_no_gap = module.alloc_size(ty).min.is_multiple_of(CONTAINER_ALIGN.bytes());
    if leaves_no_gap { CONTAINER_ALIGN } else { module.abi_align(ty) }
}

/// What kind of variable an [`Entry`] is for. The constants are CUDA's and HIP's: one class, `|` any of the last three.
#[doc(alias = "OffloadEntryKindFlag")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct EntryFlags(pub u32);

impl EntryFlags {
    /// The class of kernels and plain variables.
    pub const GLOBAL: Self = Self(0);
    /// The class of `__managed__` variables.
    pub const MANAGED: Self = Self(1);
    /// The class of surfaces.
    pub const SURFACE: Self = Self(2);
    /// The class of textures.
    pub const TEXTURE: Self = Self(3);
    /// The variable is `extern`.
    pub const EXTERN: Self = Self(8);
    /// The variable is `__constant__`.
    pub const CONSTANT: Self = Self(16);
    /// The texture is normalized.
    pub const NORMALIZED: Self = Self(32);

    pub(super) const CLASS: Self = Self(7);
}

impl std::ops::BitOr for EntryFlags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A kernel or a variable that a wrapper registers.
#[doc(alias = "__tgt_offload_entry", alias = "EntryTy")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// The runtime that it is for. The others skip it.
    pub language: Language,
    /// Its symbol in the device image.
    pub name: &'a [u8],
    /// What stands for it on the host: a constant pointer.
    pub address: Value,
    /// Its size in bytes; 0 makes it a kernel.
    pub size: u64,
    /// What kind of variable it is.
    pub flags: EntryFlags,
    /// The alignment of a managed variable, or the dimension of a surface or texture.
    #[doc(alias = "datum")]
    pub data: u64,
    /// For a managed variable, the host's pointer to it. Otherwise null.
    #[doc(alias = "AuxAddr")]
    pub second_address: Value,
}

impl<'a> Entry<'a> {
    /// The section that the entries of all languages share.
    pub const SECTION: &'static str = "llvm_offload_entries";

    /// The entry of a kernel.
    pub fn kernel(language: Language, name: &'a (impl AsRef<[u8]> + ?Sized), address: impl Into<Value>) -> Self {
        let (name, address) = (name.as_ref(), address.into());
        Self { language, name, address, size: 0, flags: EntryFlags::GLOBAL, data: 0, second_address: Value::NULL }
    }

    /// The entry of a plain variable of this many bytes.
    pub fn variable(language: Language, name: &'a (impl AsRef<[u8]> + ?Sized), address: Global, size: u64) -> Self {
        Self { size, ..Self::kernel(language, name, address) }
    }

    /// Adds the entry to the module, in [`SECTION`](Self::SECTION).
    #[doc(alias = "emitOffloadingEntry")]
    pub fn add_to(&self, module: &mut Module) -> Result<Global, Error> {
        self.add_to_section(module, Self::SECTION)
    }

    /// Adds the entry to the table that [`EntryTable::of_section`] finds.
    pub fn add_to_section(&self, module: &mut Module, section: &str) -> Result<Global, Error> {
        let record = self.record(module)?;
        let name = [symbol(module, ".offloading.entry.").as_bytes(), self.name].concat();
        let global = module.add_global_constant(name, record);
        module.global_mut(global).linkage = Linkage::Weak;
        let part = if module.target().object_format == ObjectFormat::Coff { "$OE" } else { "" };
        let align = entry_align(module, module.type_of(record));
        parts::place(module, global, &format!("{section}{part}"), Some(align));
        Ok(global)
    }

    /// The entry as a constant, for a table of one's own. Only its name is added to the module.
    #[doc(alias = "getOffloadingEntryInitializer")]
    pub fn record(&self, module: &mut Module) -> Result<Value, Error> {
        let ty = entry_type(module)?;
        let (address, second_address) = (flat(module, self.address)?, flat(module, self.second_address)?);
        let (text, symbol) = (module.const_string(self.name), symbol(module, ".offloading.entry_name"));
        let name = parts::add_mergeable_constant(module, &symbol, text);
        parts::place(module, name, ".llvm.rodata.offloading", Some(Align::ONE));
        let listed = module.md_tuple(&[Value::from(name).into()]);
        module.named_metadata_mut("llvm.offloading.symbols").push(listed);
        let fields = [
            module.const_int(Type::I64, 0),
            module.const_int(Type::I16, VERSION),
            module.const_int(Type::I16, self.language.0.into()),
            module.const_int(Type::I32, self.flags.0.into()),
            address,
            flat(module, name.into())?,
            module.const_int(Type::I64, self.size as i64),
            module.const_int(Type::I64, self.data as i64),
            second_address,
        ];
        Ok(module.const_aggregate(ty, &fields))
    }
}

/// PTX allows no dot in a name.
fn symbol(module: &Module, name: &str) -> String {
    if module.target().arch.is_nvptx() { name.replace('.', "$") } else { name.to_owned() }
}

/// A constant pointer, in address space 0.
fn flat(module: &mut Module, pointer: Value) -> Result<Value, Error> {
    if !pointer.is_constant() || !module.type_of(pointer).is_pointer() {
        return Err(Error::new("an address of offload entries is not a constant pointer"));
    }
    if module.type_of(pointer) == Type::PTR {
        return Ok(pointer);
    }
    let op = Op::Cast(CastOp::AddrSpaceCast, Type::PTR);
    Ok(module.try_const_expr(ConstExpr { op, flags: Flags::empty(), operands: &[pointer], in_range: None })?)
}

/// The bounds of an array of entries, as constant pointers.
#[doc(alias = "EntryArrayTy")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryTable {
    /// The first entry.
    pub begin: Value,
    /// Just past the last entry.
    pub end: Value,
}

impl EntryTable {
    /// The entries that the linker gathers in a section. Bounds that the module already has are reused.
    ///
    /// Only ELF and COFF linkers define the bounds. With other formats the program has to.
    #[doc(alias = "getOffloadEntryArray")]
    pub fn of_section(module: &mut Module, section: &str) -> Result<Self, Error> {
        let (entry, format) = (entry_type(module)?, module.target().object_format);
        let ty = module.array_type(entry, 0);
        let empty = module.const_zero(ty);
        let [begin, end] = [("start", "$OA"), ("stop", "$OZ")].map(|(side, part)| {
            let name = format!("__{side}_{section}");
            module.find_global(&name).unwrap_or_else(|| {
                let bound = parts::add_empty_constant(module, &name, ty);
                module.global_mut(bound).visibility = Visibility::Hidden;
                if format != ObjectFormat::Elf {
                    // COFF's linker sorts the parts of a section by name.
                    parts::place(module, bound, &format!("{section}{part}"), None);
                }
                if format == ObjectFormat::Coff {
                    module.global_mut(bound).linkage = Linkage::WeakOdr;
                    module.set_initializer(bound, empty);
                }
                bound
            })
        });
        // ELF's linker defines the bounds only if the section exists.
        let dummy = format!("__dummy.{section}");
        if format == ObjectFormat::Elf && module.find_global(&dummy).is_none() {
            let (dummy, align) = (parts::add_internal_constant(module, &dummy, empty), entry_align(module, entry));
            parts::place(module, dummy, section, Some(align));
            module.add_used(UsedList::Compiler, [dummy])?;
        }
        Ok(Self { begin: begin.into(), end: end.into() })
    }

    /// The table that a wrapper was given, or else the usual one.
    pub(super) fn or_usual(given: Option<Self>, module: &mut Module) -> Result<Self, Error> {
        let Self { begin, end } = given.map_or_else(|| Self::of_section(module, Entry::SECTION), Ok)?;
        Ok(Self { begin: flat(module, begin)?, end: flat(module, end)? })
    }
}
