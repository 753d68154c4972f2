//! Carrying types to another module.

use smallvec::{SmallVec, smallvec};

use super::{Mapper, Policy};
use crate::Type;
use crate::ir::body::Remap;
use crate::ir::{FunctionType, StructBody, StructType, TargetType, TypeKind};

impl<P: Policy> Mapper<'_, P> {
    /// Members come first. Identified structs nest without bound, so this keeps its own stack.
    #[inline(never)]
    pub(super) fn new_type(&mut self, root: Type) -> Type {
        let mut pending: SmallVec<[Type; 16]> = smallvec![root];
        while let Some(&ty) = pending.last() {
            let is_new = |ty: &Type| ty.index().is_some_and(|index| self.types.get(index).is_none());
            let (source, waiting) = (self.ends.source(), pending.len());
            if !is_new(&ty) {
                pending.pop();
                continue;
            }
            let result = ty.is_function().then(|| source.signature(ty).result);
            pending.extend(source.member_types(ty).iter().copied().rev().chain(result).filter(is_new));
            if pending.len() == waiting {
                let made = self.type_from_members(ty);
                self.types.set(ty.index().expect("it is in the table"), made);
            }
        }
        self.ty(root)
    }

    fn type_from_members(&mut self, ty: Type) -> Type {
        let source = self.ends.other_source.expect("types change only between modules");
        let members: SmallVec<[Type; 16]> = source.member_types(ty).iter().map(|&member| self.ty(member)).collect();
        let made = match source.type_kind(ty) {
            TypeKind::Struct(StructType { name: Some(_), .. }) => {
                return self.policy.identified_struct(&mut self.ends, ty, &members);
            }
            TypeKind::Struct(literal) => {
                self.ends.target.try_struct_type(StructBody { fields: &members, packed: literal.packed })
            }
            TypeKind::Vector(_, lanes) => self.ends.target.try_vector_type(members[0], lanes),
            TypeKind::Array(_, len) => self.ends.target.try_array_type(members[0], len),
            TypeKind::Function(signature) => {
                let result = self.ty(signature.result);
                self.ends.target.try_function_type(FunctionType {
                    params: &members,
                    result,
                    variadic: signature.variadic,
                })
            }
            TypeKind::Target(target) => self.ends.target.try_target_type(TargetType { types: &members, ..target }),
            _ => Ok(ty),
        };
        made.expect("a type of the same shape was valid in the source")
    }
}
