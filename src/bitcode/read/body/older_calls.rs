//! What calls say today that older records left to typed pointers or to arguments.

use smallvec::SmallVec;

use super::BodyReader;
use crate::ir::asm::{Role, check_constraints};
use crate::ir::{
    AttrKind, AttrList, AttrPlace, Attribute, Constant, Error, FunctionType, InlineAsm, Tables, Type, Value, ensure,
};
use crate::upgrade::with_attributes;

/// The intrinsics that need `elementtype`, each with the argument that has it.
const ELEMENT_TYPED: [(&str, usize); 10] = [
    ("llvm.preserve.array.access.index", 0),
    ("llvm.preserve.struct.access.index", 0),
    ("llvm.aarch64.ldaxr", 0),
    ("llvm.aarch64.ldxr", 0),
    ("llvm.aarch64.stlxr", 1),
    ("llvm.aarch64.stxr", 1),
    ("llvm.arm.ldaex", 0),
    ("llvm.arm.ldrex", 0),
    ("llvm.arm.stlex", 1),
    ("llvm.arm.strex", 1),
];

/// Gives `elementtype` to the arguments, of `count`, that the callee reaches memory through.
pub fn add_element_types(
    tables: &mut Tables,
    attributes: AttrList,
    callee: Value,
    count: usize,
    pointee: impl Fn(usize) -> Result<Type, Error>,
) -> Result<AttrList, Error> {
    let mut arguments = SmallVec::<[usize; 8]>::new();
    if let Some(Constant::InlineAsm(asm)) = tables.constant(callee) {
        let roles = check_constraints(tables, asm.constraints, asm.ty)?;
        let with_argument = roles.into_iter().filter(|role| role.takes_argument()).enumerate();
        arguments.extend(with_argument.filter(|(_, role)| role.is_indirect()).map(|(index, _)| index));
    } else if let Some(intrinsic) = tables.intrinsic_of(callee) {
        arguments.extend(ELEMENT_TYPED.iter().find(|(name, _)| *name == intrinsic.name()).map(|&(_, index)| index));
    }
    let mut added = Vec::new();
    for index in arguments.into_iter().take_while(|&index| index < count) {
        let place = AttrPlace::Param(index);
        if !tables.has_attr(tables.attrs_at(attributes, place), AttrKind::ElementType) {
            added.push((place, Attribute::Type(AttrKind::ElementType, pointee(index)?)));
        }
    }
    Ok(with_attributes(tables, attributes, &added))
}

impl BodyReader<'_> {
    /// A `callbr` once passed the address of each indirect target as a last argument. Turns those of the listed call
    /// into label constraints, and returns the function type that is left of `ty`.
    #[cold]
    pub(super) fn name_labels_in_constraints(&mut self, ty: Type, targets: &[u64]) -> Result<Type, Error> {
        let listed = &self.ids.scratch.list;
        let Some(Constant::InlineAsm(asm)) = self.body.constant(listed.values[0]) else { return Ok(ty) };
        let roles = check_constraints(&self.body, asm.constraints, asm.ty)?;
        if roles.contains(&Role::Label) {
            return Ok(ty);
        }
        let kept = (listed.values.len() - 1).saturating_sub(targets.len());
        for (position, &target) in targets.iter().enumerate() {
            let address = listed.values.get(1 + kept + position).and_then(|&argument| self.body.constant(argument));
            let expected = Constant::BlockAddress(self.body.view().id(), self.block(target)?);
            ensure!(address == Some(expected), "the last arguments of a callbr must be the addresses of its targets");
        }
        let mut arguments = 0;
        let marked = asm.constraints.split(|&byte| byte == b',').zip(roles).map(|(constraint, role)| {
            arguments += usize::from(role.takes_argument());
            [if role.takes_argument() && arguments > kept { &b"!"[..] } else { b"" }, constraint].concat()
        });
        let (constraints, text, flags) = (marked.collect::<Vec<_>>().join(&b','), asm.text.to_vec(), asm.flags);

        let listed = &mut self.ids.scratch.list;
        listed.values.truncate(1 + kept);
        listed.types.truncate(1 + kept);
        let (result, variadic) = (self.body.signature(ty).result, self.body.signature(ty).variadic);
        let ty = self.body.try_function_type(FunctionType { params: &listed.types[1..], result, variadic })?;
        let asm = InlineAsm { ty, text: &text, constraints: &constraints, flags };
        listed.values[0] = self.body.try_constant(Type::PTR, Constant::InlineAsm(asm))?;
        Ok(ty)
    }
}
