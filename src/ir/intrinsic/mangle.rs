//! The suffixes that overload types give an intrinsic's name.

use smallvec::SmallVec;

use super::Intrinsic;
use crate::ir::{FloatKind, Tables, Type, TypeKind};

pub(super) struct Mangled {
    pub name: SmallVec<[u8; 96]>,
    /// Whether an identified struct without a name is in it, so that the name alone does not tell the types.
    pub ambiguous: bool,
}

impl Mangled {
    #[inline]
    pub(super) fn new(tables: &Tables, intrinsic: Intrinsic, overloads: &[Type]) -> Self {
        let mut mangled = Self { name: SmallVec::from_slice(intrinsic.name().as_bytes()), ambiguous: false };
        for &ty in overloads {
            mangled.name.push(b'.');
            mangled.ty(tables, ty);
        }
        mangled
    }

    fn text(&mut self, text: impl AsRef<[u8]>) {
        self.name.extend_from_slice(text.as_ref());
    }

    pub(super) fn numbered(&mut self, prefix: &str, number: impl itoa::Integer) {
        self.text(prefix);
        self.text(itoa::Buffer::new().format(number));
    }

    fn ty(&mut self, tables: &Tables, ty: Type) {
        match tables.type_kind(ty) {
            TypeKind::Int(bits) => self.numbered("i", bits),
            TypeKind::Float(FloatKind::BFloat) => self.text("bf16"),
            TypeKind::Float(FloatKind::PpcFp128) => self.text("ppcf128"),
            TypeKind::Float(kind) => self.numbered("f", kind.bits()),
            TypeKind::Pointer(space) => self.numbered("p", space.get()),
            TypeKind::Void => self.text("isVoid"),
            TypeKind::Metadata => self.text("Metadata"),
            TypeKind::X86Amx => self.text("x86amx"),
            TypeKind::Label => self.text("label"),
            TypeKind::Token => self.text("token"),
            TypeKind::Vector(element, lanes) => {
                self.numbered(if lanes.scalable { "nxv" } else { "v" }, lanes.min);
                self.ty(tables, element);
            }
            TypeKind::Array(element, len) => {
                self.numbered("a", len);
                self.ty(tables, element);
            }
            TypeKind::Struct(body) => {
                if let Some(name) = body.name {
                    self.text("s_");
                    self.text(name);
                    self.ambiguous |= name.is_empty();
                } else {
                    self.text("sl_");
                    body.fields.iter().for_each(|&field| self.ty(tables, field));
                }
                self.text("s");
            }
            TypeKind::Function(signature) => {
                self.text("f_");
                self.ty(tables, signature.result);
                signature.params.iter().for_each(|&param| self.ty(tables, param));
                self.text(if signature.variadic { "varargf" } else { "f" });
            }
            TypeKind::Target(target) => {
                self.text("t");
                self.text(target.name);
                for &param in target.types {
                    self.text("_");
                    self.ty(tables, param);
                }
                target.ints.iter().for_each(|&int| self.numbered("_", int));
                self.text("t");
            }
        }
    }
}

impl Tables {
    /// The name of an intrinsic's declaration, given its overload types and the function type that follows from them.
    pub(crate) fn intrinsic_name(&self, intrinsic: Intrinsic, overloads: &[Type], ty: Type) -> SmallVec<[u8; 96]> {
        let mut mangled = Mangled::new(self, intrinsic, overloads);
        if mangled.ambiguous {
            let stem = mangled.name.len();
            for number in 0_u32.. {
                mangled.name.truncate(stem);
                mangled.numbered(".", number);
                if self.find_global(&mangled.name).is_none_or(|global| self.global(global).value_type == ty) {
                    break;
                }
            }
        }
        mangled.name
    }
}
