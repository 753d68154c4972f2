//! Making and reading the types that live in a module.

use smallvec::SmallVec;

use super::{
    Class, FunctionType, Lanes, RawType, StructBody, StructType, TargetProperties, TargetType, Type, TypeKind,
};
use crate::ir::fork::Namespace;
use crate::ir::storage::{HashMap, HashSet, Inline, Interner};
use crate::ir::{Error, OrPanic, Str, Tables, ensure, limits};

#[derive(Clone, Default)]
pub(in crate::ir) struct TypeTable {
    /// The items are the element, the fields, the parameters, or the type parameters.
    pub entries: Interner<Head, Type, Inline<4>>,
    /// The integer parameters of target extension types.
    pub ints: Interner<(), u32>,
    by_name: HashMap<Str, Type>,
    /// Opaque structs that are inside other types. Only these can come to contain themselves.
    contained_while_opaque: HashSet<Type>,
    last_suffix: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::ir) struct Head {
    shape: Shape,
    /// Levels of nesting, down to scalars and identified structs.
    depth: u16,
    /// How many other types its spelling names. Types can be shared, so this can double with each level.
    parts: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shape {
    Vector(Lanes),
    Array(u64),
    Literal { packed: bool },
    Identified { name: Str, packed: bool, opaque: bool },
    Function { result: Type, variadic: bool },
    Target { name: Str, ints: u32 },
}

impl Shape {
    #[inline(always)]
    fn class(self) -> u32 {
        match self {
            Self::Vector(_) => Class::VECTOR,
            Self::Array(_) => Class::ARRAY,
            Self::Literal { .. } | Self::Identified { .. } => Class::STRUCT,
            Self::Function { .. } => Class::FUNCTION,
            Self::Target { .. } => Class::TARGET,
        }
    }
}

impl Tables {
    #[inline(always)]
    #[track_caller]
    fn type_entry(&self, ty: Type) -> (&Head, &[Type]) {
        self.check_type(ty);
        self.types.entries.get(ty.payload())
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn check_type(&self, ty: Type) -> RawType {
        ty.tag.check(self.tag, "type");
        ty.raw
    }

    /// Takes a type apart.
    #[inline]
    #[track_caller]
    pub fn type_kind(&self, ty: Type) -> TypeKind<'_> {
        if ty.index().is_none() {
            return ty.builtin_kind();
        }
        let (head, items) = self.type_entry(ty);
        match head.shape {
            Shape::Vector(lanes) => TypeKind::Vector(items[0], lanes),
            Shape::Array(len) => TypeKind::Array(items[0], len),
            Shape::Literal { packed } => {
                TypeKind::Struct(StructType { name: None, fields: items, packed, opaque: false })
            }
            Shape::Identified { name, packed, opaque } => {
                TypeKind::Struct(StructType { name: Some(self.bytes(name)), fields: items, packed, opaque })
            }
            Shape::Function { result, variadic } => {
                TypeKind::Function(FunctionType { result, params: items, variadic })
            }
            Shape::Target { name, ints } => {
                TypeKind::Target(TargetType { name: self.bytes(name), types: items, ints: self.types.ints.get(ints).1 })
            }
        }
    }

    /// What counts towards `limits::TYPE_PARTS`.
    #[inline]
    pub(in crate::ir) fn type_parts(&self, ty: Type) -> u32 {
        if ty.index().is_some() { self.type_entry(ty).0.parts } else { 0 }
    }

    /// The parts of a function type. Panics on any other type.
    #[inline(always)]
    #[track_caller]
    pub fn signature(&self, ty: Type) -> FunctionType<'_> {
        match ty.is_function().then(|| self.type_entry(ty)) {
            Some((&Head { shape: Shape::Function { result, variadic }, .. }, params)) => {
                FunctionType { result, params, variadic }
            }
            _ => panic!("expected a function type, found {}", self.show_type(ty)),
        }
    }

    /// A vector's element type; any other type itself.
    #[doc(alias = "getScalarType")]
    #[inline(always)]
    #[track_caller]
    pub fn scalar_type(&self, ty: Type) -> Type {
        if ty.is_vector() { self.type_entry(ty).1[0] } else { ty }
    }

    /// The number of elements, if it is a vector type.
    #[inline(always)]
    #[track_caller]
    pub fn lanes(&self, ty: Type) -> Option<Lanes> {
        match ty.is_vector().then(|| self.type_entry(ty).0.shape) {
            Some(Shape::Vector(lanes)) => Some(lanes),
            _ => None,
        }
    }

    /// The types directly inside `ty`: its element, fields, parameters (but not its result) or type parameters.
    #[inline]
    #[track_caller]
    pub fn member_types(&self, ty: Type) -> &[Type] {
        if ty.index().is_some() { self.type_entry(ty).1 } else { &[] }
    }

    /// How many members a struct, array or fixed vector has.
    #[inline]
    #[track_caller]
    pub fn member_count(&self, ty: Type) -> Option<u64> {
        ty.index()?;
        match self.type_entry(ty) {
            (Head { shape: Shape::Array(len), .. }, _) => Some(*len),
            (Head { shape: Shape::Vector(Lanes { min, scalable: false }), .. }, _) => Some((*min).into()),
            (_, fields) => ty.is_struct().then_some(fields.len() as u64),
        }
    }

    /// The type of a struct's field, or of any element of an array or vector, in range or not.
    #[doc(alias = "getTypeAtIndex")]
    #[inline]
    #[track_caller]
    pub fn member_type(&self, ty: Type, index: u64) -> Option<Type> {
        let index = match ty.class() {
            Class::STRUCT => usize::try_from(index).ok()?,
            Class::ARRAY | Class::VECTOR => 0,
            _ => return None,
        };
        self.type_entry(ty).1.get(index).copied()
    }

    /// The fields, if it is a literal struct that is not packed.
    pub(crate) fn plain_struct_fields(&self, ty: Type) -> Option<&[Type]> {
        match self.type_kind(ty) {
            TypeKind::Struct(StructType { name: None, fields, packed: false, .. }) => Some(fields),
            _ => None,
        }
    }

    /// The type with this [`Type::index`].
    pub(crate) fn type_at(&self, index: u32) -> Type {
        RawType(self.types.entries.head(index).shape.class() << 24 | index).tagged(self.tag)
    }

    /// Every [`Type::index`] is below this.
    pub fn type_bound(&self) -> usize {
        self.types.entries.len()
    }

    /// `<lanes x element>`. Panics where [`try_vector_type`](Self::try_vector_type) fails.
    #[track_caller]
    pub fn vector_type(&mut self, element: Type, lanes: impl Into<Lanes>) -> Type {
        self.try_vector_type(element, lanes).or_panic()
    }

    /// `<lanes x element>`, if there is at least one lane and the element is a scalar.
    #[track_caller]
    pub fn try_vector_type(&mut self, element: Type, lanes: impl Into<Lanes>) -> Result<Type, Error> {
        let lanes = lanes.into();
        ensure!(lanes.min > 0, "a vector cannot have zero elements");
        let fits = match self.type_kind(element) {
            TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Pointer(_) => true,
            TypeKind::Target(target) => target.properties().contains(TargetProperties::VECTOR_ELEMENT),
            _ => false,
        };
        ensure!(fits, "invalid vector element type {}", self.show_type(element));
        self.intern_type(Shape::Vector(lanes), &[element])
    }

    /// `[len x element]`. Panics where [`try_array_type`](Self::try_array_type) fails.
    #[track_caller]
    pub fn array_type(&mut self, element: Type, len: u64) -> Type {
        self.try_array_type(element, len).or_panic()
    }

    /// `[len x element]`, if an array can hold the element.
    #[track_caller]
    pub fn try_array_type(&mut self, element: Type, len: u64) -> Result<Type, Error> {
        ensure!(element != Type::X86_AMX, "invalid array element type x86_amx");
        self.admit_members("array element", &[element])?;
        self.intern_type(Shape::Array(len), &[element])
    }

    /// The literal struct `{ fields }`. Panics where [`try_struct_type`](Self::try_struct_type) fails.
    #[track_caller]
    pub fn struct_type(&mut self, fields: &[Type]) -> Type {
        self.try_struct_type(StructBody { fields, packed: false }).or_panic()
    }

    /// The literal struct `<{ fields }>`. Panics where [`try_struct_type`](Self::try_struct_type) fails.
    #[track_caller]
    pub fn packed_struct_type(&mut self, fields: &[Type]) -> Type {
        self.try_struct_type(StructBody { fields, packed: true }).or_panic()
    }

    /// A literal struct, packed or not, if a struct can hold the fields.
    #[track_caller]
    pub fn try_struct_type(&mut self, body: StructBody<'_>) -> Result<Type, Error> {
        let StructBody { fields, packed } = body;
        self.admit_members("struct field", fields)?;
        self.intern_type(Shape::Literal { packed }, fields)
    }

    /// `result (params)`. Panics where [`try_function_type`](Self::try_function_type) fails.
    #[inline]
    #[track_caller]
    pub fn function_type(&mut self, params: &[Type], result: Type) -> Type {
        self.try_function_type(FunctionType { params, result, variadic: false }).or_panic()
    }

    /// `result (params, ...)`. Panics where [`try_function_type`](Self::try_function_type) fails.
    #[track_caller]
    pub fn variadic_function_type(&mut self, params: &[Type], result: Type) -> Type {
        self.try_function_type(FunctionType { params, result, variadic: true }).or_panic()
    }

    /// A function type, if a function can take and return those types.
    ///
    /// ```
    /// # use irena::ir::{FunctionType, Module, Type};
    /// # let mut module = Module::new("demo");
    /// let printf = FunctionType { result: Type::I32, params: &[Type::PTR], variadic: true };
    /// let ty = module.try_function_type(printf)?;
    /// assert_eq!(module.signature(ty), printf);
    /// assert!(module.try_function_type(FunctionType { result: Type::LABEL, ..printf }).is_err());
    /// # Ok::<(), irena::ir::Error>(())
    /// ```
    #[track_caller]
    pub fn try_function_type(&mut self, signature: FunctionType<'_>) -> Result<Type, Error> {
        let FunctionType { result, params, variadic } = signature;
        let returnable = !result.is_function() && result != Type::LABEL && result != Type::METADATA;
        ensure!(returnable, "invalid function return type {}", self.show_type(result));
        for &param in params {
            let passable = param.is_first_class() && param != Type::LABEL;
            ensure!(passable, "invalid function parameter type {}", self.show_type(param));
        }
        self.intern_type(Shape::Function { result, variadic }, params)
    }

    /// `target("name", types, ints)`, if the parameters suit the name.
    #[track_caller]
    pub fn try_target_type(&mut self, target: TargetType<'_>) -> Result<Type, Error> {
        target.check_parameters()?;
        self.note_opaque_members(target.types);
        let shape = Shape::Target { name: self.intern(target.name), ints: self.types.ints.intern((), target.ints) };
        self.intern_type(shape, target.types)
    }

    /// A new identified struct, opaque until [`set_struct_body`](Self::set_struct_body).
    ///
    /// A name that is taken gets a suffix such as `.0`. With an empty name, the text form numbers it.
    #[doc(alias = "StructType::create", alias = "opaque_struct_type")]
    pub fn add_struct(&mut self, name: impl AsRef<[u8]>) -> Type {
        assert!(self.type_bound() < limits::TYPES, "more than {} types", limits::TYPES);
        let shape = Shape::Identified { name: Str::EMPTY, packed: false, opaque: true };
        let number = self.types.entries.add(Head { shape, depth: 0, parts: 0 }, &[]);
        let ty = self.new_type(Class::STRUCT, number);
        self.rename_struct(ty, name);
        ty
    }

    /// All identified structs, used or not, oldest first.
    pub(crate) fn identified_structs(&self) -> impl Iterator<Item = Type> {
        let is_identified = |&number: &u32| matches!(self.types.entries.head(number).shape, Shape::Identified { .. });
        (0..self.type_bound() as u32)
            .filter(is_identified)
            .map(|number| RawType(Class::STRUCT << 24 | number).tagged(self.tag))
    }

    /// The identified struct with this name.
    #[doc(alias = "getTypeByName")]
    pub fn find_struct(&self, name: impl AsRef<[u8]>) -> Option<Type> {
        let found = self.find_str(name.as_ref()).and_then(|name| self.types.by_name.get(&name).copied());
        self.noting_miss(Namespace::Structs, name.as_ref(), found)
    }

    /// Renames an identified struct. A name that is taken gets a suffix. Panics on any other type.
    #[track_caller]
    pub fn rename_struct(&mut self, ty: Type, name: impl AsRef<[u8]>) {
        let Some(&Head { shape: Shape::Identified { name: old, packed, opaque }, .. }) =
            ty.is_struct().then(|| self.type_entry(ty).0)
        else {
            panic!("expected an identified struct, found {}", self.show_type(ty))
        };
        self.types.by_name.remove(&old);
        let wanted = self.intern(name.as_ref());
        let mut free = wanted;
        while self.types.by_name.contains_key(&free) {
            free = self.intern_with_suffix(name.as_ref(), b".", self.types.last_suffix);
            self.types.last_suffix += 1;
            self.note_wanted_name(free, wanted);
        }
        if free != Str::EMPTY {
            self.types.by_name.insert(free, ty);
        }
        self.types.entries.get_mut(ty.payload()).0.shape = Shape::Identified { name: free, packed, opaque };
    }

    /// Gives an opaque struct its fields. Panics where [`try_set_struct_body`](Self::try_set_struct_body) fails.
    #[doc(alias = "setBody")]
    #[track_caller]
    pub fn set_struct_body(&mut self, ty: Type, fields: &[Type]) {
        self.try_set_struct_body(ty, StructBody { fields, packed: false }).or_panic();
    }

    /// Gives an opaque struct its fields, if a struct can hold them and it would not contain itself.
    #[track_caller]
    pub fn try_set_struct_body(&mut self, ty: Type, body: StructBody<'_>) -> Result<(), Error> {
        let StructBody { fields, packed } = body;
        let Some(&Head { shape: Shape::Identified { name, opaque: true, .. }, .. }) =
            ty.is_struct().then(|| self.type_entry(ty).0)
        else {
            return Err(crate::ir::invalid!("{} is not an opaque struct", self.show_type(ty)));
        };
        self.admit_members("struct field", fields)?;
        if self.types.contained_while_opaque.contains(&ty) {
            let recursive = self.any_type_within(fields, |inner| inner == ty);
            ensure!(!recursive, "struct {} contains itself", self.show_type(ty));
            self.types.contained_while_opaque.remove(&ty);
        }
        let shape = Shape::Identified { name, packed, opaque: false };
        self.types.entries.replace(ty.payload(), Head { shape, depth: 0, parts: 0 }, fields);
        Ok(())
    }

    /// Whether `test` holds for one of `roots` or for a member of theirs, at any depth.
    pub(crate) fn any_type_within(&self, roots: &[Type], mut test: impl FnMut(Type) -> bool) -> bool {
        let mut seen = HashSet::default();
        let mut pending = SmallVec::<[Type; 16]>::from_slice(roots);
        while let Some(ty) = pending.pop() {
            if test(ty) {
                return true;
            }
            if ty.index().is_some() && seen.insert(ty) {
                pending.extend_from_slice(self.member_types(ty));
            }
        }
        false
    }

    #[track_caller]
    fn admit_members(&mut self, role: &str, members: &[Type]) -> Result<(), Error> {
        for &member in members {
            let storable = member.is_first_class() && !matches!(member, Type::LABEL | Type::METADATA | Type::TOKEN);
            ensure!(storable, "invalid {role} type {}", self.show_type(member));
        }
        self.note_opaque_members(members);
        Ok(())
    }

    #[track_caller]
    fn note_opaque_members(&mut self, members: &[Type]) {
        for &member in members {
            self.check_type(member);
            if member.is_struct() && matches!(self.type_entry(member).0.shape, Shape::Identified { opaque: true, .. }) {
                self.types.contained_while_opaque.insert(member);
            }
        }
    }

    #[inline]
    #[track_caller]
    fn intern_type(&mut self, shape: Shape, items: &[Type]) -> Result<Type, Error> {
        let result = if let Shape::Function { result, .. } = &shape { Some(result) } else { None };
        let (mut depth, mut parts) = (1, items.len() as u64 + u64::from(result.is_some()));
        for &inner in items.iter().chain(result).filter(|inner| inner.index().is_some()) {
            let head = self.type_entry(inner).0;
            (depth, parts) = (depth.max(head.depth + 1), parts + u64::from(head.parts));
        }
        ensure!(parts <= limits::TYPE_PARTS.into(), "a type, written out, has more than {} parts", limits::TYPE_PARTS);
        ensure!(depth <= limits::NESTING, "types nest more than {} deep", limits::NESTING);
        ensure!(self.type_bound() < limits::TYPES, "more than {} types", limits::TYPES);
        let number = self.types.entries.intern(Head { shape, depth, parts: parts as u32 }, items);
        Ok(self.new_type(shape.class(), number))
    }

    #[inline]
    fn new_type(&mut self, class: u32, number: u32) -> Type {
        let ty = RawType(class << 24 | number).tagged(self.tag);
        if ty.is_aggregate() {
            self.layouts.make_room(number as usize);
        }
        ty
    }
}
