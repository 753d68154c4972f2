//! How names and types are spelled. It is here, below the printer, because error messages name types.

mod buffer;

use std::fmt;

use super::{AddressSpace, Str, StructType, Tables, Type, TypeKind};
pub(crate) use buffer::{Buffer, Short};

/// Gives the number that the text form has for an identified struct without a name.
pub(crate) type StructNumbers<'a> = &'a dyn Fn(Type) -> u64;

/// Whether the first `len` bytes pass the test. It looks at all of them at once.
#[inline(always)]
fn all_of_first<const N: usize>(bytes: &[u8; N], len: usize, test: impl Fn(u8) -> bool) -> bool {
    let mut failed = false;
    for (position, &byte) in bytes.iter().enumerate() {
        failed |= !test(byte) & ((position as u8) < len as u8);
    }
    !failed
}

/// Whether every byte passes the test.
#[inline(always)]
fn all_bytes(bytes: &[u8], test: impl Fn(u8) -> bool + Copy) -> bool {
    let Some(last) = bytes.last_chunk::<16>() else { return bytes.iter().all(|&byte| test(byte)) };
    let mut all = all_of_first(last, 16, test);
    for chunk in bytes.as_chunks::<16>().0 {
        all &= all_of_first(chunk, 16, test);
    }
    all
}

#[inline(always)]
fn is_plain_in_quotes(byte: u8) -> bool {
    matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\')
}

#[inline(always)]
fn is_plain_in_name(byte: u8) -> bool {
    (byte | 0x20).is_ascii_lowercase() | byte.is_ascii_digit() | matches!(byte, b'-' | b'.') | (byte == b'_')
}

/// Writes `bytes` in double quotes, with `\XX` for whatever is not printable ASCII.
pub(crate) fn write_quoted(out: &mut Buffer, bytes: &[u8]) {
    out.push(b'"');
    if all_bytes(bytes, is_plain_in_quotes) {
        out.bytes(bytes);
    } else {
        for &byte in bytes {
            match byte {
                _ if is_plain_in_quotes(byte) => out.push(byte),
                b'\\' => out.bytes(b"\\\\"),
                _ => write_escape(out, byte),
            }
        }
    }
    out.push(b'"');
}

pub(crate) fn write_escape(out: &mut Buffer, byte: u8) {
    let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
    out.bytes(&[b'\\', digit(byte >> 4), digit(byte & 15)]);
}

/// Writes a name without its sigil, in quotes if it needs them.
pub(crate) fn write_name(out: &mut Buffer, name: &[u8]) {
    if name.first().is_some_and(|first| !first.is_ascii_digit()) && all_bytes(name, is_plain_in_name) {
        out.bytes(name);
    } else {
        write_quoted(out, name);
    }
}

/// Writes ` addrspace(N)`.
pub(crate) fn write_address_space(out: &mut Buffer, space: AddressSpace) {
    out.bytes(b" addrspace(");
    out.number(space.get());
    out.push(b')');
}

impl Tables {
    /// As [`write_name`], and without a loop if the name is short.
    #[inline]
    pub(crate) fn write_interned_name(&self, out: &mut Buffer, name: Str) {
        match self.short_bytes::<32>(name) {
            Some((bytes, len)) if !bytes[0].is_ascii_digit() & all_of_first(bytes, len, is_plain_in_name) => {
                out.prefix(bytes, len);
            }
            _ => write_name(out, self.bytes(name)),
        }
    }

    /// As [`write_quoted`], and without a loop if the string is short.
    #[inline]
    pub(crate) fn write_interned_quoted(&self, out: &mut Buffer, string: Str) {
        match self.short_bytes::<32>(string) {
            Some((bytes, len)) if all_of_first(bytes, len, is_plain_in_quotes) => {
                out.push(b'"');
                out.prefix(bytes, len);
                out.push(b'"');
            }
            _ => write_quoted(out, self.bytes(string)),
        }
    }

    /// Shows a type as the text form does.
    pub fn show_type(&self, ty: Type) -> impl fmt::Display + use<> {
        let mut text = Buffer::default();
        self.write_type(&mut text, ty, &|ty| ty.index().unwrap_or(0) as u64);
        String::from_utf8_lossy(&text).into_owned()
    }

    pub(crate) fn write_type(&self, out: &mut Buffer, ty: Type, numbers: StructNumbers<'_>) {
        match self.type_kind(ty) {
            TypeKind::Void => out.bytes(b"void"),
            TypeKind::Label => out.bytes(b"label"),
            TypeKind::Metadata => out.bytes(b"metadata"),
            TypeKind::Token => out.bytes(b"token"),
            TypeKind::X86Amx => out.bytes(b"x86_amx"),
            TypeKind::Int(bits) => {
                out.push(b'i');
                out.number(bits);
            }
            TypeKind::Float(kind) => out.bytes(kind.keyword().as_bytes()),
            TypeKind::Pointer(space) => {
                out.bytes(b"ptr");
                if space != AddressSpace::DEFAULT {
                    write_address_space(out, space);
                }
            }
            TypeKind::Vector(element, lanes) => {
                out.bytes(if lanes.scalable { b"<vscale x " } else { b"<" });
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
                if name.is_empty() { out.number(numbers(ty)) } else { write_name(out, name) }
            }
            TypeKind::Function(signature) => {
                self.write_type(out, signature.result, numbers);
                out.bytes(b" (");
                self.write_types(out, signature.params, numbers);
                if signature.variadic {
                    out.bytes(if signature.params.is_empty() { b"..." } else { b", ..." });
                }
                out.push(b')');
            }
            TypeKind::Target(target) => {
                out.bytes(b"target(");
                write_quoted(out, target.name);
                if !target.types.is_empty() {
                    out.bytes(b", ");
                    self.write_types(out, target.types, numbers);
                }
                for &int in target.ints {
                    out.bytes(b", ");
                    out.number(int);
                }
                out.push(b')');
            }
        }
    }

    pub(crate) fn write_struct_body(&self, out: &mut Buffer, body: StructType<'_>, numbers: StructNumbers<'_>) {
        if body.opaque {
            return out.bytes(b"opaque");
        }
        out.bytes(if body.packed { b"<{" } else { b"{" });
        if !body.fields.is_empty() {
            out.push(b' ');
            self.write_types(out, body.fields, numbers);
            out.push(b' ');
        }
        out.bytes(if body.packed { b"}>" } else { b"}" });
    }

    fn write_repeated(&self, out: &mut Buffer, count: u64, element: Type, numbers: StructNumbers<'_>) {
        out.number(count);
        out.bytes(b" x ");
        self.write_type(out, element, numbers);
    }

    fn write_types(&self, out: &mut Buffer, types: &[Type], numbers: StructNumbers<'_>) {
        for (position, &ty) in types.iter().enumerate() {
            if position > 0 {
                out.bytes(b", ");
            }
            self.write_type(out, ty, numbers);
        }
    }
}
