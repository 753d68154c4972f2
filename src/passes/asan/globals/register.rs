//! Where the descriptors go, so that the runtime finds them and the linker can drop those of unused variables.

use md5::{Digest, Md5};

use super::structors::LISTS_CHECKED;
use super::{Described, Globals, new_variable};
use crate::build::UsedList;
use crate::ir::{
    Align, Arch, Attachment, AttachmentKind, CodeModel, ComdatKind, GlobalData, Linkage, ObjectFormat, Os, Str, Triple,
    Visibility,
};
use crate::{Global, Module, Value};

/// What the constructor and destructor do for the variables.
pub(super) struct Registration {
    /// What follows `__asan_register_` and `__asan_unregister_` in the names of the runtime's functions.
    pub routine: Option<&'static str>,
    pub args: Vec<Value>,
    pub needs_destructor: bool,
    /// Whether they are the same in every module, so that the linker needs only one of each.
    pub is_shared: bool,
}

impl Default for Registration {
    fn default() -> Self {
        Self { routine: None, args: Vec::new(), needs_destructor: false, is_shared: true }
    }
}

impl Globals<'_> {
    pub(super) fn register(&mut self, described: &[Described]) -> Registration {
        let mut kept: Vec<Global> = described.iter().map(|it| it.global).collect();
        kept.retain(|&global| !self.module.global_name(global).is_empty());
        let options = self.context.options;
        let format = Some(self.context.target.format).filter(|_| options.descriptor_sections && !options.kernel);
        let (routine, args) = match format {
            Some(ObjectFormat::Elf) => (Some("elf_globals"), self.in_elf_section(described, &mut kept)),
            _ if described.is_empty() => return Registration::default(),
            Some(ObjectFormat::Coff) => (None, self.in_coff_section(described, &mut kept)),
            Some(ObjectFormat::MachO) if has_live_support(&self.module.target()) => {
                (Some("image_globals"), self.in_mach_o_section(described, &mut kept))
            }
            _ => (Some("globals"), self.in_array(described)),
        };
        self.module.add_used(UsedList::Compiler, kept).expect(LISTS_CHECKED);
        let needs_destructor = routine.is_some() && !described.is_empty();
        Registration { routine, args, needs_destructor, is_shared: format == Some(ObjectFormat::Elf) }
    }

    fn in_elf_section(&mut self, described: &[Described], kept: &mut Vec<Global>) -> Vec<Value> {
        // A comdat hides a second definition from the linker, so then the indicators have to find it.
        let id =
            (self.context.options.odr_indicators && !described.is_empty()).then(|| unique_id(self.module)).flatten();
        // The flag's numbers for the medium and the large model.
        let is_large = |model| matches!(model, 3 | 4);
        let is_far =
            self.context.target.arch == Arch::X86_64 && self.module.int_flag("Code Model").is_some_and(is_large);
        let section = self.module.intern("asan_globals");
        for it in described {
            let descriptor = self.add_associated(it, section);
            if is_far {
                self.module.global_mut(descriptor).as_variable_mut().expect("it is a variable").code_model =
                    Some(CodeModel::Large);
            }
            if let Some(id) = &id {
                self.share_comdat(it.global, descriptor, id);
            }
            kept.push(descriptor);
        }
        let mut bound = GlobalData::variable(self.context.target.word, None);
        (bound.linkage, bound.visibility) = (Linkage::ExternWeak, Visibility::Hidden);
        bound.address_space = self.module.data_layout().globals_space();
        let mut args = vec![self.add_registered_flag()];
        for name in ["__start_asan_globals", "__stop_asan_globals"] {
            let bound = self.module.add_global(name, bound);
            args.push(self.address(bound));
        }
        args
    }

    /// The runtime of Windows finds the section by itself.
    fn in_coff_section(&mut self, described: &[Described], kept: &mut Vec<Global>) -> Vec<Value> {
        let section = self.module.intern(".ASAN$GL");
        for it in described {
            let descriptor = self.add_associated(it, section);
            // An incremental link pads between descriptors. So aligned, the padding is whole empty ones.
            self.module.global_mut(descriptor).align = Some(Align::new(8 * self.context.target.word_bytes));
            self.share_comdat(it.global, descriptor, "");
            kept.push(descriptor);
        }
        Vec::new()
    }

    fn in_mach_o_section(&mut self, described: &[Described], kept: &mut Vec<Global>) -> Vec<Value> {
        let [section, liveness] = ["__DATA,__asan_globals,regular", "__DATA,__asan_liveness,regular,live_support"]
            .map(|name| self.module.intern(name));
        let pair = self.module.struct_type(&[self.context.target.word; 2]);
        for it in described {
            let descriptor = self.add_descriptor(it, Linkage::Internal, section);
            // It keeps the descriptor alive for as long as the variable is.
            let fields = [it.address, self.address(descriptor)];
            let binding = self.module.const_aggregate(pair, &fields);
            let mut binder = new_variable(self.module, Linkage::Internal, binding);
            binder.section = liveness;
            let name = [b"__asan_binder_", self.module.global_name(it.global)].concat();
            kept.push(self.module.add_global(name, binder));
        }
        vec![self.add_registered_flag()]
    }

    fn in_array(&mut self, described: &[Described]) -> Vec<Value> {
        let descriptors: Vec<Value> = described.iter().map(|it| it.descriptor).collect();
        let ty = self.module.array_type(self.descriptor, descriptors.len() as u64);
        let all = self.module.const_aggregate(ty, &descriptors);
        let mut data = new_variable(self.module, Linkage::Internal, all);
        data.align = Some(self.context.target.granule).filter(|granule| granule.bytes() > 8);
        let array = self.module.add_global("", data);
        vec![self.address(array), self.number(descriptors.len() as u64)]
    }

    fn add_descriptor(&mut self, it: &Described, linkage: Linkage, section: Str) -> Global {
        let symbol = self.module.global_name(it.global);
        let mut name = smallvec::SmallVec::<[u8; 128]>::from_slice(b"__asan_global_");
        name.extend_from_slice(symbol.strip_prefix(b"\x01").unwrap_or(symbol));
        let mut data = new_variable(self.module, linkage, it.descriptor);
        data.section = section;
        self.module.add_global(name, data)
    }

    /// Adds a descriptor that the linker drops together with its variable.
    fn add_associated(&mut self, it: &Described, section: Str) -> Global {
        let descriptor = self.add_descriptor(it, Linkage::Private, section);
        let node = self.module.md_tuple(&[Value::from(it.global).into()]);
        let attachments = self.module.attachment_list(&[Attachment { kind: AttachmentKind::ASSOCIATED, node }]);
        self.module.global_mut(descriptor).attachments = attachments;
        descriptor
    }

    /// `id` keeps the comdats of local variables apart from those of other modules.
    fn share_comdat(&mut self, global: Global, descriptor: Global, id: &str) {
        if self.module.global(global).comdat.is_none() {
            if self.module.global_name(global).is_empty() {
                self.module.rename_global(global, "___asan_gen_anon_global");
            }
            let linkage = self.module.global(global).linkage;
            let mut name = smallvec::SmallVec::<[u8; 128]>::from_slice(self.module.global_name(global));
            name.extend_from_slice(if linkage.is_local() { id.as_bytes() } else { b"" });
            let comdat = self.module.declare_comdat(name, ComdatKind::Any);
            self.module.global_mut(global).comdat = Some(comdat);
            if self.context.target.format == ObjectFormat::Coff {
                self.module.set_comdat_kind(comdat, ComdatKind::NoDeduplicate);
                // A comdat of COFF needs a symbol.
                self.module.global_mut(global).linkage = if linkage.is_local() { Linkage::Internal } else { linkage };
            }
        }
        self.module.global_mut(descriptor).comdat = self.module.global(global).comdat;
    }

    /// One for each linked image. The runtime finds the image by it, and notes in it that that is registered.
    fn add_registered_flag(&mut self) -> Value {
        let zero = self.number(0);
        let mut data = new_variable(self.module, Linkage::Common, zero);
        data.visibility = Visibility::Hidden;
        let flag = self.module.add_global("___asan_globals_registered", data);
        self.address(flag)
    }
}

/// Whether Apple's linker for the target knows `live_support`.
fn has_live_support(triple: &Triple<'_>) -> bool {
    let version = triple.os_version();
    match triple.os {
        Os::MacOs => version >= [10, 11, 0],
        Os::Darwin => version[0] >= 15,
        Os::Ios | Os::TvOs => version[0] >= 9,
        Os::WatchOs => version[0] >= 2,
        os => matches!(os, Os::DriverKit | Os::XrOs),
    }
}

/// A suffix that no other module of a program has, since no two define the same external symbol.
#[doc(alias = "getUniqueModuleId")]
fn unique_id(module: &Module) -> Option<String> {
    let mut hash = Md5::new();
    if let Some(source) = module.flag("Unique Source File Identifier").and_then(|flag| module.as_node(flag)) {
        hash.update(module.as_string(source.field(0))?);
        return Some(format!(".{:x}", hash.finalize()));
    }
    let all =
        module.functions().map(Global::from).chain(module.variables()).chain(module.aliases()).chain(module.ifuncs());
    let exported = all.filter(|&global| {
        module.global(global).linkage == Linkage::External
            && !module.is_declaration(global)
            && module.comdat_of(global).is_none()
    });
    let mut names =
        exported.map(|global| module.global_name(global)).filter(|name| !name.starts_with(b"llvm.")).peekable();
    names.peek()?;
    for name in names {
        hash.update(name);
        hash.update([0]);
    }
    Some(format!(".{:x}", hash.finalize()))
}
