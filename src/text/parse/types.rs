//! Types, and the definitions of named ones.

use smallvec::SmallVec;

use super::error::Locate;
use super::scan::ends_type;
use super::{Name, Parsed, Parser};
use crate::ir::storage::HashMap;
use crate::ir::{AddressSpace, FloatKind, FunctionType, Lanes, StructBody, TargetType, Type, TypeKind, limits};

#[derive(Clone, Default)]
pub(super) struct NamedTypes {
    defined: HashMap<Name, Type>,
    /// Not yet defined, each with its first mention.
    awaited: HashMap<Name, (Type, usize)>,
}

impl NamedTypes {
    /// Whether a type that has no size now may yet get one.
    pub(super) fn any_awaited(&self) -> bool {
        !self.awaited.is_empty()
    }
}

pub(super) type Types = SmallVec<[Type; 16]>;

impl Parser<'_> {
    /// Reads any type but `void`.
    #[inline(always)]
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        match self.eat_common_type() {
            Some(ty) => Ok(ty),
            None => self.other_type(),
        }
    }

    /// Reads any type.
    #[inline(always)]
    pub(super) fn type_or_void(&mut self) -> Parsed<Type> {
        match self.eat_common_type() {
            Some(ty) => Ok(ty),
            None => self.any_type(),
        }
    }

    /// Reads a type that a value can have.
    #[inline]
    pub(super) fn value_type(&mut self) -> Parsed<Type> {
        let (at, ty) = (self.scan.at(), self.ty()?);
        self.check_value_type(ty, at).map(|()| ty)
    }

    /// As in LLVM, a struct must have its body before a value of it is mentioned.
    #[inline]
    pub(super) fn check_value_type(&self, ty: Type, at: usize) -> Parsed {
        let is_opaque = ty.is_struct() && matches!(self.module.type_kind(ty), TypeKind::Struct(body) if body.opaque);
        require!(!is_opaque, at, "no value can have type {}, which has no body here", self.module.show_type(ty));
        require!(ty.is_first_class(), at, "no value can have type {}", self.module.show_type(ty));
        Ok(())
    }

    /// Passes `ptr` or a usual integer type, unless what follows could continue the type.
    #[inline(always)]
    fn eat_common_type(&mut self) -> Option<Type> {
        let [a, b, c, d, e, ..] = *self.scan.rest() else { return None };
        let (ty, len, after, next) = match [a, b, c, 0] {
            word if word == *b"ptr\0" => (Type::PTR, 3, d, e),
            word if word == *b"i32\0" => (Type::I32, 3, d, e),
            word if word == *b"i64\0" => (Type::I64, 3, d, e),
            word if word == *b"i16\0" => (Type::I16, 3, d, e),
            [b'i', b'8', ..] => (Type::I8, 2, c, d),
            [b'i', b'1', ..] => (Type::I1, 2, c, d),
            _ => return None,
        };
        match after {
            b' ' if ends_type(next) => self.scan.skip(len + 1),
            b',' => self.scan.skip(len),
            _ => return None,
        }
        Some(ty)
    }

    #[inline(never)]
    fn other_type(&mut self) -> Parsed<Type> {
        let at = self.scan.at();
        let ty = self.any_type()?;
        require!(!ty.is_void(), at, "only a function's result can be void");
        Ok(ty)
    }

    #[inline(never)]
    fn any_type(&mut self) -> Parsed<Type> {
        let start = self.scan.at();
        let mut ty = match self.scan.peek() {
            b'v' if self.scan.eat_word("void") => Type::VOID,
            b'%' => self.named_type()?,
            open @ (b'[' | b'<' | b'{') => {
                // In ASCII, each closing bracket is two on from its opening one.
                let len = |text: &[u8]| memchr::memchr(open + 2, text).map(|close| close + 1);
                self.memoised(|memos| &mut memos.types, len, |parser| parser.nested(Self::bracketed_type))?
            }
            _ => self.keyword_type()?,
        };
        loop {
            ty = match self.scan.peek() {
                b'(' => self.nested(|parser| parser.function_type(ty, start))?,
                b'*' => self.typed_pointer(ty)?,
                b'a' if self.sees_address_space() => self.typed_pointer(ty)?,
                _ => return Ok(ty),
            };
        }
    }

    fn keyword_type(&mut self) -> Parsed<Type> {
        if self.scan.peek() == b'i' && self.scan.peek_ahead(1).is_ascii_digit() {
            let sized = self.scan.digits_ahead(1).and_then(|(bits, len)| Some((Type::try_int(bits)?, len)));
            let Some((ty, len)) = sized else {
                return Err(fault!(self.scan.at(), "an integer type has from 1 to {} bits", limits::INT_WIDTH));
            };
            self.scan.advance(len);
            return Ok(ty);
        }
        if self.scan.eat_word("ptr") {
            let ty = Type::pointer(self.address_space_or(AddressSpace::DEFAULT)?);
            require!(self.scan.peek() != b'*', self.scan.at(), "a pointer to `ptr` is written `ptr`, without a `*`");
            require!(!self.sees_address_space(), self.scan.at(), "a pointer has only one address space");
            return Ok(ty);
        }
        if self.scan.eat_word("target") {
            return self.nested(Self::target_type);
        }
        self.scan.keyword("a type", |word| match word {
            b"label" => Some(Type::LABEL),
            b"metadata" => Some(Type::METADATA),
            b"token" => Some(Type::TOKEN),
            b"x86_amx" => Some(Type::X86_AMX),
            _ => FloatKind::from_keyword(word).map(Type::float),
        })
    }

    /// The suffix of `T*` or `T addrspace(N)*`, which LLVM reads as an opaque pointer.
    fn typed_pointer(&mut self, pointee: Type) -> Parsed<Type> {
        let pointable = !matches!(pointee, Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN | Type::X86_AMX);
        require!(pointable, self.scan.at(), "nothing can point to {}; use `ptr`", self.module.show_type(pointee));
        let space = self.address_space_or(AddressSpace::DEFAULT)?;
        self.scan.expect(b'*')?;
        Ok(Type::pointer(space))
    }

    #[inline]
    pub(super) fn sees_address_space(&self) -> bool {
        self.scan.sees_word("addrspace") && !self.scan.sees_label()
    }

    /// Reads `addrspace(N)`, if that is next.
    #[inline]
    pub(super) fn address_space_or(&mut self, default: AddressSpace) -> Parsed<AddressSpace> {
        if !self.sees_address_space() {
            return Ok(default);
        }
        self.scan.expect_word("addrspace")?;
        self.parenthesised(Self::address_space)
    }

    fn address_space(&mut self) -> Parsed<AddressSpace> {
        let at = self.scan.at();
        if self.scan.peek() != b'"' {
            let space = AddressSpace::try_new(self.scan.u64()?);
            return space.ok_or_else(|| fault!(at, "an address space can be at most {}", limits::ADDRESS_SPACE));
        }
        let layout = self.module.data_layout();
        match &*self.scan.string()? {
            b"A" => Ok(layout.alloca_space()),
            b"G" => Ok(layout.globals_space()),
            b"P" => Ok(layout.program_space()),
            _ => Err(fault!(at, "an address space is a number, \"A\", \"G\" or \"P\"")),
        }
    }

    fn bracketed_type(&mut self) -> Parsed<Type> {
        let at = self.scan.at();
        if self.sees_struct_body() {
            let (fields, packed) = self.struct_body()?;
            return self.module.try_struct_type(StructBody { fields: &fields, packed }).at(at);
        }
        let is_vector = self.scan.peek() == b'<';
        self.scan.advance(1);
        let scalable = is_vector && self.scan.eat_word("vscale");
        if scalable {
            self.scan.expect_word("x")?;
        }
        let count = self.scan.unsigned_up_to(if is_vector { u32::MAX.into() } else { u64::MAX })?;
        self.scan.expect_word("x")?;
        let element = self.ty()?;
        self.scan.expect(if is_vector { b'>' } else { b']' })?;
        if is_vector {
            self.module.try_vector_type(element, Lanes { min: count as u32, scalable }).at(at)
        } else {
            self.module.try_array_type(element, count).at(at)
        }
    }

    /// Whether `{` or `<{` is next.
    pub(super) fn sees_struct_body(&self) -> bool {
        let mut ahead = self.scan;
        ahead.eat(b'<');
        ahead.peek() == b'{'
    }

    /// The fields, and whether they are packed.
    fn struct_body(&mut self) -> Parsed<(Types, bool)> {
        let packed = self.scan.eat(b'<');
        self.scan.expect(b'{')?;
        let mut fields = Types::new();
        self.list(b'}', |parser| parser.ty().map(|field| fields.push(field)))?;
        if packed {
            self.scan.expect(b'>')?;
        }
        Ok((fields, packed))
    }

    fn function_type(&mut self, result: Type, at: usize) -> Parsed<Type> {
        let mut params = Types::new();
        let variadic = self.parameter_list(|parser| parser.value_type().map(|param| params.push(param)))?;
        self.module.try_function_type(FunctionType { params: &params, result, variadic }).at(at)
    }

    /// Reads a list in parentheses, and returns whether it ends in `...`.
    #[inline]
    pub(super) fn parameter_list(&mut self, mut item: impl FnMut(&mut Self) -> Parsed) -> Parsed<bool> {
        let mut variadic = false;
        self.scan.expect(b'(')?;
        self.list(b')', |parser| {
            variadic = parser.scan.eat_text("...");
            match variadic {
                false => item(parser),
                true if parser.scan.peek() == b')' => Ok(()),
                true => Err(parser.scan.expected("`)` after `...`")),
            }
        })?;
        Ok(variadic)
    }

    fn target_type(&mut self) -> Parsed<Type> {
        self.scan.expect(b'(')?;
        let name = self.scan.string()?;
        let (mut types, mut ints) = (Types::new(), SmallVec::<[u32; 8]>::new());
        while self.scan.eat(b',') {
            if self.scan.sees_integer() || !ints.is_empty() {
                ints.push(self.scan.u32()?);
            } else {
                types.push(self.type_or_void()?);
            }
        }
        self.scan.expect_end_of_list(b')')?;
        // LLVM names the token that follows.
        self.module.try_target_type(TargetType { name: &name, types: &types, ints: &ints }).at(self.scan.at())
    }

    fn named_type(&mut self) -> Parsed<Type> {
        let at = self.scan.at();
        let name = self.name()?;
        if let Some(&ty) = self.types.defined.get(&name).or_else(|| self.types.awaited.get(&name).map(|(ty, _)| ty)) {
            return Ok(ty);
        }
        let ty = self.add_struct(name, at)?;
        self.types.awaited.insert(name, (ty, at));
        Ok(ty)
    }

    fn add_struct(&mut self, name: Name, at: usize) -> Parsed<Type> {
        require!(self.module.type_bound() < limits::TYPES, at, "more than {} types", limits::TYPES);
        let name = if let Name::Named(name) = name { self.module.bytes(name) } else { &[] };
        let name = SmallVec::<[u8; 128]>::from_slice(name);
        Ok(self.module.add_struct(name))
    }

    /// `%name = type ...`
    pub(super) fn type_definition(&mut self) -> Parsed {
        let at = self.scan.at();
        let name = self.name()?;
        self.scan.expect(b'=')?;
        self.scan.expect_word("type")?;
        require!(!self.types.defined.contains_key(&name), at, "type {} is defined twice", self.show('%', name));
        let opaque = self.scan.eat_word("opaque");
        if !opaque && !self.sees_struct_body() {
            let ty = self.ty()?;
            let in_time = !self.types.awaited.contains_key(&name);
            require!(in_time, at, "type {} is not a struct, so it must be defined before use", self.show('%', name));
            self.types.defined.insert(name, ty);
            return Ok(());
        }
        let ty = match self.types.awaited.remove(&name) {
            Some((ty, _)) => ty,
            None => self.add_struct(name, at)?,
        };
        self.types.defined.insert(name, ty);
        if !opaque {
            let (fields, packed) = self.struct_body()?;
            // LLVM names the token that follows.
            self.module.try_set_struct_body(ty, StructBody { fields: &fields, packed }).at(self.scan.at())?;
        }
        Ok(())
    }

    pub(super) fn check_types_defined(&self) -> Parsed {
        match self.types.awaited.iter().min_by_key(|(_, (_, at))| at) {
            Some((&name, &(_, at))) => Err(fault!(at, "type {} is never defined", self.show('%', name))),
            None => Ok(()),
        }
    }
}
