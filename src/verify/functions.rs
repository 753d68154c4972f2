//! A function apart from its instructions: signature, calling convention and attachments.

use super::attributes::{self, Bearer, Kinds};
use super::checker::{Checked, Checker};
use super::metadata::{self, Locations};
use super::{Rule, intrinsics, lookup};
use crate::ir::{
    Attachment, AttachmentKind, AttrKind, AttrPlace, BodyState, CallingConvention, Function, FunctionRef, FunctionType,
    Linkage, Module, Tables, Type, ensure,
};

impl Checker<'_> {
    /// Checks a function and its body.
    pub(super) fn function(&mut self, function: Function) {
        let module = self.module;
        if !self.global_header(function.into()) {
            return;
        }
        let data = module.global(function);
        let signature = module.signature(data.value_type);
        self.note(Rule::Function, check_signature(module, function, signature));
        self.note(Rule::Function, check_convention(module, function, signature));
        self.note(Rule::Intrinsic, intrinsics::check_pointer_queries(module, function, signature));
        self.function_attributes(function, signature);
        self.function_debug_info(function);
        let is_declaration = module.is_declaration(function);
        let mut previous = None;
        for &attachment in module.attachments(data.attachments) {
            let outcome = check_attachment(module, function, attachment, previous.replace(attachment.kind));
            self.note_node(Rule::Metadata, attachment.node, outcome);
            let is_debug = is_declaration || attachment.kind == AttachmentKind::DBG;
            self.walk(attachment.node, if is_debug { Locations::Allowed } else { Locations::Forbidden });
        }
        if module.body_state(function) == BodyState::Unloaded {
            self.fault(Rule::Unloaded, None, "the body is not loaded: call Module::load_all first");
        } else if let Some(body) = module.body(function) {
            self.note(Rule::Type, check_arguments(body, signature));
            self.body(body);
        }
    }

    fn function_attributes(&mut self, function: Function, signature: FunctionType<'_>) {
        let module = self.module;
        let list = module.function(function).attributes;
        let bearer = if lookup::has_reserved_name(module, function) { Bearer::Intrinsic } else { Bearer::Function };
        let outcome = attributes::check_count(module, list, signature.params.len())
            .and_then(|()| self.check_attributes(list, module.global(function).value_type, bearer))
            .and_then(|()| attributes::check_declared(module, function));
        self.note(Rule::Attribute, outcome);
    }
}

fn check_signature(tables: &Tables, function: Function, signature: FunctionType<'_>) -> Checked {
    let (data, own) = (tables.global(function), tables.function(function));
    ensure!(data.linkage != Linkage::Common, "a function cannot have common linkage");
    let is_declaration = tables.is_declaration(function);
    ensure!(!is_declaration || own.personality.is_none(), "a declaration cannot have a personality");
    let returns_in_memory = Kinds::of_params(tables, own.attributes).has(AttrKind::StructRet);
    ensure!(!returns_in_memory || signature.result.is_void(), "a function with an sret parameter must return void");
    signature.params.iter().try_for_each(|&ty| lookup::check_has_body(tables, ty))?;
    if lookup::has_reserved_name(tables, function) {
        ensure!(is_declaration, "names that begin with llvm. are for intrinsics, which cannot be defined");
        return Ok(());
    }
    for &ty in signature.params.iter().chain([&signature.result]) {
        let reserved = tables.is_only_for_intrinsics(ty);
        ensure!(!reserved, "only an intrinsic can take or return {}", tables.show_type(ty));
    }
    Ok(())
}

fn check_convention(tables: &Tables, function: Function, signature: FunctionType<'_>) -> Checked {
    use CallingConvention as C;
    let (convention, list) = (tables.function(function).convention, tables.function(function).attributes);
    let name = convention.keyword().unwrap_or_default();
    let first_has = |kind| tables.has_attr(tables.attrs_at(list, AttrPlace::Param(0)), kind);
    let is_kernel =
        matches!(convention, C::AMDGPU_KERNEL | C::SPIR_KERNEL | C::AMDGPU_CS_CHAIN | C::AMDGPU_CS_CHAIN_PRESERVE);
    let is_shader = matches!(convention, C::AMDGPU_VS | C::AMDGPU_HS | C::AMDGPU_GS | C::AMDGPU_PS | C::AMDGPU_CS);
    let is_fixed = matches!(
        convention,
        C::FAST | C::COLD | C::INTEL_OCL_BI | C::PTX_KERNEL | C::PTX_DEVICE | C::AMDGPU_GFX_WHOLE_WAVE
    );
    ensure!(!signature.variadic || !(is_kernel || is_shader || is_fixed), "a {name} function cannot be variadic");
    ensure!(!is_kernel || signature.result.is_void(), "a {name} function must return void");
    if convention == C::X86_INTR {
        ensure!(signature.params.is_empty() || first_has(AttrKind::ByVal), "the first parameter of {name} needs byval");
    } else if convention == C::AMDGPU_GFX_WHOLE_WAVE {
        let fits = signature.params.first() == Some(&Type::I1) && !first_has(AttrKind::InReg);
        ensure!(fits, "the first parameter of {name} must be an i1 that is not inreg");
    } else if is_kernel || is_shader {
        let stack = Type::pointer(tables.data_layout().alloca_space());
        for (index, &ty) in signature.params.iter().enumerate() {
            for kind in Kinds::at(tables, list, AttrPlace::Param(index)).iter() {
                let on_stack = matches!(kind, AttrKind::ByVal | AttrKind::Preallocated | AttrKind::InAlloca)
                    || (kind == AttrKind::ByRef && ty == stack);
                let forbidden = kind == AttrKind::StructRet || (on_stack && convention != C::SPIR_KERNEL);
                ensure!(!forbidden, "parameter {index} of a {name} function cannot be {kind}");
            }
        }
    }
    Ok(())
}

/// Attachments are in order of their kinds. `previous` is that of the one before.
fn check_attachment(
    module: &Module,
    function: Function,
    Attachment { kind, node }: Attachment,
    previous: Option<AttachmentKind>,
) -> Checked {
    let node = module.node(node);
    let is_declaration = module.is_declaration(function);
    if kind == AttachmentKind::PROF {
        ensure!(!is_declaration, "a declaration cannot have !prof");
        metadata::check_entry_count(module, node)?;
    } else if kind == AttachmentKind::KCFI_TYPE {
        let hash = lookup::integer_in(module, node.field(0)).filter(|&hash| module.type_of(hash) == Type::I32);
        ensure!(node.len() == 1 && hash.is_some(), "!kcfi_type must hold exactly one i32");
    } else {
        return Ok(());
    }
    let name = module.attachment_kind_name(kind).escape_ascii();
    ensure!(is_declaration || previous != Some(kind), "a function can have only one !{name}");
    Ok(())
}

/// A body keeps its own copy of the signature, which retyping can change.
fn check_arguments(body: FunctionRef<'_>, signature: FunctionType<'_>) -> Checked {
    let (count, shown) = (body.args().len(), |ty| body.show_type(ty));
    ensure!(count == signature.params.len(), "the body has {count} arguments, and the type {}", signature.params.len());
    for (index, (arg, &expected)) in body.args().zip(signature.params).enumerate() {
        let found = body.type_of(arg);
        ensure!(found == expected, "argument {index} has type {}, expected {}", shown(found), shown(expected));
    }
    let found = body.return_type();
    ensure!(found == signature.result, "the body returns {}, expected {}", shown(found), shown(signature.result));
    Ok(())
}
