//! What all generated functions share: linkage, convention, section, attributes and debug information.

use super::{Exceptions, GlobalInit, IgnoreList, Options, Sanitizer, Subject};
use crate::build::Site;
use crate::ir::{
    AttachmentKind, AttrKind, AttrList, AttrPlace, DebugFlags, Field, Linkage, Metadata, Node, NodeKind, Str,
    SubprogramFlags,
};
use crate::{Builder, Function, Module};

/// Where a variable is defined. Without a file, that is the main one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub file: Option<Str>,
    pub site: Option<Site>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Role {
    /// A variable's initialiser, or the helper that destroys an array.
    Initializer(Origin),
    /// A destructor's stub or finaliser.
    Stub(Origin),
    Collector,
}

#[derive(Debug)]
pub(super) struct Shells {
    /// Without those of sanitizers.
    pub attributes: AttrList,
    section: Str,
}

impl Shells {
    pub fn new(module: &mut Module, options: &Options) -> Self {
        let place = AttrPlace::Function;
        let mut attributes = module.with_attr_set(AttrList::EMPTY, place, options.attributes);
        attributes = module.without_attr(attributes, place, AttrKind::OptimizeNone);
        if !options.optimize {
            attributes = module.with_attr(attributes, place, AttrKind::NoInline);
        }
        if options.exceptions == Exceptions::Off {
            attributes = module.with_attr(attributes, place, AttrKind::NoUnwind);
        }
        Self { attributes, section: module.intern(&options.section) }
    }
}

/// Begins a shell's body, at line 0 if it is described.
pub(super) fn define(module: &mut Module, function: Function) -> Builder<'_> {
    let mut b = module.define(function);
    if let Some(scope) = b.view().subprogram() {
        b.set_line(0, 0, scope);
    }
    b
}

impl GlobalInit {
    /// Makes a plain function a shell.
    #[doc(alias = "CreateGlobalInitOrCleanUpFunction")]
    pub(super) fn dress(&self, module: &mut Module, function: Function, role: Role) {
        let mut attributes = self.shells.attributes;
        for &sanitizer in &self.options.sanitizers {
            if !self.options.ignore_list.as_ref().is_some_and(|list| ignores(list, sanitizer, module, function, role)) {
                attributes = module.with_attr(attributes, AttrPlace::Function, sanitizer.attribute());
            }
        }
        let data = module.function_mut(function);
        (data.convention, data.attributes) = (self.options.convention, attributes);
        let data = module.global_mut(function);
        (data.linkage, data.section) = (Linkage::Internal, self.shells.section);
        if let Some(unit) = self.options.debug_unit {
            let subprogram = self.describe(module, function, role, unit);
            module.set_global_attachment(function, AttachmentKind::DBG, Some(subprogram));
        }
    }

    fn describe(&self, module: &mut Module, function: Function, role: Role, unit: Node) -> Node {
        let (name_field, types, site): (_, &[Metadata], _) = match role {
            Role::Initializer(_) => (Field::Name, &[Metadata::NULL], None),
            Role::Stub(origin) => (Field::Name, &[Metadata::NULL], origin.site),
            Role::Collector => (Field::LinkageName, &[], None),
        };
        let ty = module.debug_node(NodeKind::SubroutineType).list(Field::Types, types.iter().copied()).finish();
        let file = site.map_or(module.node(unit).get(Field::File), |site| site.file.into());
        let line = site.map_or(0, |site| site.line);
        let mut flags = SubprogramFlags::LOCAL_TO_UNIT | SubprogramFlags::DEFINITION;
        flags.set(SubprogramFlags::OPTIMIZED, self.options.optimize);
        let name = module.global_name(function).to_vec();
        let node = module.debug_node(NodeKind::Subprogram).distinct().string(name_field, name);
        node.node(Field::Scope, file)
            .node(Field::File, file)
            .number(Field::Line, line)
            .number(Field::ScopeLine, line)
            .node(Field::Type, ty)
            .number(Field::Flags, DebugFlags::ARTIFICIAL.bits())
            .number(Field::SpFlags, flags.bits())
            .node(Field::Unit, unit)
            .finish()
    }
}

fn ignores(list: &IgnoreList, sanitizer: Sanitizer, module: &Module, function: Function, role: Role) -> bool {
    let listed = |subject| (list.0)(sanitizer, subject);
    let main = module.source_filename();
    let source = |file: Option<Str>| listed(Subject::Source(file.map_or(main, |file| module.bytes(file))));
    listed(Subject::Function(module.global_name(function)))
        || listed(Subject::MainFile(main))
        || match role {
            Role::Initializer(origin) => source(origin.file) && source(None),
            Role::Stub(origin) => source(origin.file),
            Role::Collector => source(None),
        }
}
