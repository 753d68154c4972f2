//! Constants, and the uses of a global's address.

use super::Rule;
use super::checker::{Checked, Checker, Mark};
use super::{calls, globals, lookup};
use crate::ir::storage::RefKind;
use crate::ir::{
    BodyState, CastOp, ConstExpr, Constant, Global, GlobalKind, Module, Op, Tables, Type, Typed, Value, ensure, invalid,
};

/// What an instruction needs to know about a global that is its operand.
#[derive(Clone, Copy)]
pub(super) struct Address {
    /// Tells it from an erased global that had the same index.
    pub global: Global,
    pub ty: Type,
    /// Whether only some uses are allowed.
    pub restricted: bool,
    pub is_function: bool,
    /// Whether a call of it has nothing to be checked for.
    pub plain_callee: bool,
}

impl Checker<'_> {
    /// `None`, after a fault, if the global is not safe to look at.
    #[inline(always)]
    pub(super) fn address(&mut self, global: Global) -> Option<Address> {
        match self.addresses[global.index()] {
            Some(address) if address.global == global => Some(address),
            _ => self.first_address(global),
        }
    }

    #[inline(never)]
    fn first_address(&mut self, global: Global) -> Option<Address> {
        let module = self.module;
        self.note(Rule::Handle, lookup::check_handles(module, global)).then_some(())?;
        let restricted = check_address_use(module, global).is_err();
        let plain_callee = !restricted && calls::is_plain_callee(module, global);
        let is_function = module.as_function(global).is_some();
        self.addresses[global.index()] =
            Some(Address { global, ty: module.type_of(global), is_function, restricted, plain_callee });
        self.addresses[global.index()]
    }

    /// Whether a constant is safe to look at, and can be written. That is all that metadata asks of its constants.
    ///
    /// Constants nest no deeper than `limits::NESTING`, which bounds the recursion here and below.
    #[inline]
    pub(super) fn is_live(&mut self, value: Value) -> bool {
        if let Some(global) = value.as_global() {
            return self.address(global).is_some();
        }
        !value.raw.is(RefKind::Constant) || self.constants.has(value.raw.index(), Mark::SEEN) || self.all_live(value)
    }

    fn all_live(&mut self, value: Value) -> bool {
        let module = self.module;
        let live = module.constant_operands(value).iter().all(|&operand| self.is_live(operand))
            && self.note(Rule::Handle, check_block_exists(module, value))
            && self.note(Rule::Constant, check_readable(module, value));
        if live {
            self.constants.set(value.raw.index(), Mark::SEEN);
        }
        live
    }

    /// Checks a constant that an instruction or a global holds, and says whether it is safe to look at.
    pub(super) fn constant(&mut self, value: Value) -> bool {
        let live = self.is_live(value);
        if live {
            let outcome = self.check_constant(value);
            self.note(Rule::Constant, outcome);
        }
        live
    }

    fn check_constant(&mut self, value: Value) -> Checked {
        let module = self.module;
        if let Some(global) = value.as_global() {
            return check_address_use(module, global);
        }
        if value.raw.is(RefKind::Constant) && !self.constants.has(value.raw.index(), Mark::VALID) {
            check_form(module, value)?;
            module.constant_operands(value).iter().try_for_each(|&operand| self.check_constant(operand))?;
            self.constants.set(value.raw.index(), Mark::VALID);
        }
        Ok(())
    }
}

/// For any use of a global but as a callee.
pub(super) fn check_address_use(tables: &Tables, global: Global) -> Checked {
    let name = tables.global_name(global);
    if name.starts_with(b"llvm.") {
        let shown = name.escape_ascii();
        match tables.global(global).kind {
            GlobalKind::Function(_) => return Err(invalid!("the intrinsic @{shown} can only be called")),
            GlobalKind::Variable(_) => ensure!(globals::special_list(name).is_none(), "nothing may refer to @{shown}"),
            _ => {}
        }
    }
    Ok(())
}

fn check_block_exists(module: &Module, value: Value) -> Checked {
    if let Some(Constant::BlockAddress(function, block)) = module.constant(value)
        && module.body_state(function) != BodyState::Unloaded
    {
        let exists = module.body(function).is_some_and(|body| body.contains(block));
        ensure!(exists, "a blockaddress names a block that its function does not have");
    }
    Ok(())
}

/// What the text form insists on, even in metadata.
fn check_readable(tables: &Tables, value: Value) -> Checked {
    match tables.constant(value) {
        Some(Constant::Null | Constant::Undef | Constant::Poison) => {
            lookup::check_has_body(tables, tables.type_of(value))?
        }
        Some(Constant::InlineAsm(_)) => return Err(invalid!("inline assembly can only be called")),
        Some(Constant::DsoLocalEquivalent(global)) => {
            ensure!(tables.global(global).value_type.is_function(), "dso_local_equivalent needs a function");
        }
        Some(Constant::Expr(ConstExpr { op: Op::Gep(source), in_range, .. })) => {
            tables.check_constant_stride(source)?;
            let bounds = in_range.map(|bounds| bounds.map(|bound| lookup::integer(tables, bound)));
            ensure!(bounds.is_none_or(|[start, end]| start < end), "the end of inrange must be above its start");
        }
        _ => {}
    }
    Ok(())
}

#[inline(never)]
fn check_form(module: &Module, value: Value) -> Checked {
    let ty = module.type_of(value);
    match module.constant(value) {
        Some(Constant::BlockAddress(function, block)) if module.body_state(function) == BodyState::Loaded => {
            let entry = module.body(function).and_then(|body| body.entry());
            ensure!(entry != Some(block), "a blockaddress cannot name the entry block");
        }
        Some(Constant::PtrAuth(&[.., symbol])) => {
            let fits = symbol.as_global().is_some() || module.is_zero(symbol);
            ensure!(fits, "the deactivation symbol of ptrauth must be a global or null");
        }
        // These were well typed when they were made, but a global's address space can change.
        Some(Constant::Aggregate(members)) => {
            let mut pairs = members.iter().zip(module.member_types(ty).iter().cycle());
            let fit = pairs.all(|(&member, &ty)| member.as_global().is_none() || module.type_of(member) == ty);
            ensure!(fit, "a constant of type {} holds a global of another address space", module.show_type(ty));
        }
        Some(Constant::Expr(ConstExpr { op, flags, operands, .. })) => {
            let types: smallvec::SmallVec<[Type; 8]> = operands.iter().map(|&part| module.type_of(part)).collect();
            let result = module.result_type_of_any(op, flags, Typed { values: operands, types: &types }, Type::VOID)?;
            ensure!(result.is(module, ty), "a constant {} no longer has type {}", op.keyword(), module.show_type(ty));
            if let Op::Cast(CastOp::PtrToAddr, to) = op {
                check_address_width(module, types[0], to)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// `integer` must be as wide as the index of `pointer`. Both may be vectors.
pub(super) fn check_address_width(tables: &Tables, pointer: Type, integer: Type) -> Checked {
    let expected = tables.index_type(tables.scalar_type(pointer).address_space().unwrap_or_default());
    ensure!(
        tables.scalar_type(integer) == expected,
        "an address in {} is {}, not {}",
        tables.show_type(pointer),
        tables.show_type(expected),
        tables.show_type(integer)
    );
    Ok(())
}
