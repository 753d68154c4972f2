//! Making definitions into declarations.

use crate::ir::{Attachments, BodyState, CastOp, ConstExpr, GlobalData, GlobalKind, Linkage, Op, OrPanic};
use crate::{Global, Module, Type, Value};

impl Module {
    /// Makes a definition an external declaration, without its comdat, metadata, personality, prefix and prologue.
    /// An alias or ifunc becomes a function or variable. A declaration stays as it is.
    #[doc(alias = "deleteBody", alias = "convertToDeclaration")]
    #[track_caller]
    pub fn make_declaration(&mut self, global: impl Into<Global>) {
        let global = global.into();
        if !self.is_declaration(global) {
            drop_body(self, global);
            *self.global_mut(global) = as_declaration(*self.global(global));
        }
    }
}

/// As in LLVM, the address of a block that is gone becomes `inttoptr (i32 1)`.
pub(super) fn drop_body(module: &mut Module, global: Global) {
    let loaded = module.as_function(global).filter(|&function| module.body_state(function) == BodyState::Loaded);
    let mut addresses: Vec<Value> = Vec::new();
    if let Some(body) = loaded.and_then(|function| module.body(function)) {
        addresses.extend(body.blocks().filter_map(|block| module.find_block_address(body.id(), block)));
    }
    module.take_body(global);
    if !addresses.is_empty() {
        let (op, one) = (Op::Cast(CastOp::IntToPtr, module.type_of(global)), module.const_int(Type::I32, 1));
        let gone = module.try_const_expr(ConstExpr::new(op, &[one])).or_panic();
        module.replace_in_users(&addresses.into_iter().map(|address| (address, Some(gone))).collect::<Vec<_>>());
    }
}

pub(super) fn as_declaration(definition: GlobalData) -> GlobalData {
    let mut kind = definition.kind;
    match &mut kind {
        GlobalKind::Function(function) => {
            (function.personality, function.prefix, function.prologue) = (None, None, None)
        }
        GlobalKind::Variable(variable) => variable.initializer = None,
        _ if definition.value_type.is_function() => kind = GlobalData::function(definition.value_type).kind,
        _ => kind = GlobalData::variable(definition.value_type, None).kind,
    }
    GlobalData { kind, linkage: Linkage::External, comdat: None, attachments: Attachments::EMPTY, ..definition }
}
