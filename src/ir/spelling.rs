//! How names and types are spelled. It is here, below the printer, because error messages name types.

use std::fmt;

use super::{AddressSpace, StructType, Tables, Type, TypeKind};

/// Gives the number that the text form has for an identified struct without a name.
pub(crate) type StructNumbers<'a> = &'a dyn Fn(Type) -> u64;

#[inline]
pub(crate) fn write_number(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// Whether every byte passes the test. It looks at many at a time, and does not stop early.
#[inline(always)]
fn all_bytes(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    let all = |bytes: &[u8]| bytes.iter().fold(true, |all, &byte| all & test(byte));
    match bytes.last_chunk::<16>() {
        Some(last) => bytes.as_chunks::<16>().0.iter().fold(all(last), |before, chunk| before & all(chunk)),
        None => all(bytes),
    }
}

/// Writes `bytes` in double quotes, with `\XX` for whatever is not printable ASCII.
pub(crate) fn write_quoted(out: &mut Vec<u8>, bytes: &[u8]) {
    let plain = |byte: u8| matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\');
    out.push(b'"');
    if all_bytes(bytes, plain) {
        out.extend_from_slice(bytes);
    } else {
        for &byte in bytes {
            match byte {
                _ if plain(byte) => out.push(byte),
                b'\\' => out.extend_from_slice(b"\\\\"),
                _ => write_escape(out, byte),
            }
        }
    }
    out.push(b'"');
}

pub(crate) fn write_escape(out: &mut Vec<u8>, byte: u8) {
    let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
    out.extend_from_slice(&[b'\\', digit(byte >> 4), digit(byte & 15)]);
}

/// Writes a name without its sigil, in quotes if it needs them.
#[inline]
pub(crate) fn write_name(out: &mut Vec<u8>, name: &[u8]) {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() | matches!(byte, b'-' | b'.') | (byte == b'_');
    if name.first().is_some_and(|first| !first.is_ascii_digit()) && all_bytes(name, plain) {
        out.extend_from_slice(name);
    } else {
        write_quoted(out, name);
    }
}

/// Writes ` addrspace(N)`.
pub(crate) fn write_address_space(out: &mut Vec<u8>, space: AddressSpace) {
    out.extend_from_slice(b" addrspace(");
    write_number(out, space.get());
    out.push(b')');
}

impl Tables {
    /// Shows a type as the text form does.
    pub fn show_type(&self, ty: Type) -> impl fmt::Display + use<> {
        let mut text = Vec::new();
        self.write_type(&mut text, ty, &|ty| ty.index().unwrap_or(0) as u64);
        String::from_utf8_lossy(&text).into_owned()
    }

    pub(crate) fn write_type(&self, out: &mut Vec<u8>, ty: Type, numbers: StructNumbers<'_>) {
        match self.type_kind(ty) {
            TypeKind::Void => out.extend_from_slice(b"void"),
            TypeKind::Label => out.extend_from_slice(b"label"),
            TypeKind::Metadata => out.extend_from_slice(b"metadata"),
            TypeKind::Token => out.extend_from_slice(b"token"),
            TypeKind::X86Amx => out.extend_from_slice(b"x86_amx"),
            TypeKind::Int(bits) => {
                out.push(b'i');
                write_number(out, bits);
            }
            TypeKind::Float(kind) => out.extend_from_slice(kind.keyword().as_bytes()),
            TypeKind::Pointer(space) => {
                out.extend_from_slice(b"ptr");
                if space != AddressSpace::DEFAULT {
                    write_address_space(out, space);
                }
            }
            TypeKind::Vector(element, lanes) => {
                out.extend_from_slice(if lanes.scalable { b"<vscale x " } else { b"<" });
                self.write_repeated(out, lanes.min.into(), element, numbers);
                out.push(b'>');
            }
            TypeKind::Array(element, len) => {
                out.push(b'[');
                self.write_repeated(out, len, element, numbers);
                out.push(b']');
            }
            TypeKind::Struct(body @ StructType { name: None, .. }) => self.write_struct_body(out, body, numbers),
            TypeKind::Struct(StructType { name: Some(name), .. }) => {
                out.push(b'%');
                if name.is_empty() { write_number(out, numbers(ty)) } else { write_name(out, name) }
            }
            TypeKind::Function(signature) => {
                self.write_type(out, signature.result, numbers);
                out.extend_from_slice(b" (");
                self.write_types(out, signature.params, numbers);
                if signature.variadic {
                    out.extend_from_slice(if signature.params.is_empty() { b"..." } else { b", ..." });
                }
                out.push(b')');
            }
            TypeKind::Target(target) => {
                out.extend_from_slice(b"target(");
                write_quoted(out, target.name);
                if !target.types.is_empty() {
                    out.extend_from_slice(b", ");
                    self.write_types(out, target.types, numbers);
                }
                for &int in target.ints {
                    out.extend_from_slice(b", ");
                    write_number(out, int);
                }
                out.push(b')');
            }
        }
    }

    pub(crate) fn write_struct_body(&self, out: &mut Vec<u8>, body: StructType<'_>, numbers: StructNumbers<'_>) {
        if body.opaque {
            return out.extend_from_slice(b"opaque");
        }
        out.extend_from_slice(if body.packed { b"<{" } else { b"{" });
        if !body.fields.is_empty() {
            out.push(b' ');
            self.write_types(out, body.fields, numbers);
            out.push(b' ');
        }
        out.extend_from_slice(if body.packed { b"}>" } else { b"}" });
    }

    fn write_repeated(&self, out: &mut Vec<u8>, count: u64, element: Type, numbers: StructNumbers<'_>) {
        write_number(out, count);
        out.extend_from_slice(b" x ");
        self.write_type(out, element, numbers);
    }

    fn write_types(&self, out: &mut Vec<u8>, types: &[Type], numbers: StructNumbers<'_>) {
        for (position, &ty) in types.iter().enumerate() {
            if position > 0 {
                out.extend_from_slice(b", ");
            }
            self.write_type(out, ty, numbers);
        }
    }
}
