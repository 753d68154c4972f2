//! The types of the source language.

use super::{DebugBuilder, DebugNode, Site};
use crate::ir::{AddressSpace, DebugFlags, Field, Metadata, Node, NodeKind, Tables, Type, dwarf, limits};

/// A struct, class or union, apart from its members.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Composite<'a> {
    /// `DW_TAG_structure_type`, `DW_TAG_class_type` or `DW_TAG_union_type`.
    pub tag: u64,
    /// Its name, which may be empty.
    pub name: &'a str,
    /// Where it is declared.
    pub site: Site,
    /// Its size in bits.
    pub bits: u64,
    /// An alignment in bits that the source asks for, or zero.
    pub align_bits: u32,
    /// Its `flags:`.
    pub flags: DebugFlags,
    /// A name that is the same in every unit, by which linkers merge its descriptions; or none.
    pub identifier: &'a str,
    /// Further elements, such as methods and base classes.
    pub extras: &'a [Node],
    /// For a recursive type: the node from [`Tables::reserve_node`] that has stood for it so far.
    pub reserved: Option<Node>,
}

impl<'a> Composite<'a> {
    /// A plain struct of this many bits.
    pub fn new(name: &'a str, site: Site, bits: u64) -> Self {
        let (tag, flags) = (dwarf::DW_TAG_structure_type, DebugFlags::empty());
        Self { tag, name, site, bits, align_bits: 0, flags, identifier: "", extras: &[], reserved: None }
    }
}

/// A field of a [`Composite`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Member<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its type.
    pub ty: Node,
    /// Where it begins, in bits.
    pub offset_bits: u64,
    /// Its size in bits.
    pub bits: u64,
    /// The line that declares it, if that is not the composite's.
    pub line: Option<u32>,
    /// Its `flags:`, such as its accessibility.
    pub flags: DebugFlags,
    /// For a bit field: where its storage unit begins, in bits.
    pub storage_offset_bits: Option<u64>,
}

impl<'a> Member<'a> {
    /// A plain field.
    pub fn new(name: &'a str, ty: Node, offset_bits: u64, bits: u64) -> Self {
        Self { name, ty, offset_bits, bits, line: None, flags: DebugFlags::empty(), storage_offset_bits: None }
    }
}

fn derived(tables: &mut Tables, tag: u64, base: Option<Node>) -> DebugNode<'_> {
    tables.debug_node(NodeKind::DerivedType).number(Field::Tag, tag).node(Field::BaseType, base)
}

fn composite(tables: &mut Tables, tag: u64, bits: u64) -> DebugNode<'_> {
    tables.debug_node(NodeKind::CompositeType).number(Field::Tag, tag).number(Field::Size, bits)
}

/// The size of a type, through typedefs and qualifiers; zero if it is not known.
fn bits_of(tables: &Tables, ty: Node) -> u64 {
    let chain = std::iter::successors(Some(tables.node(ty)), |ty| {
        ty.child(Field::BaseType).filter(|_| ty.kind() == NodeKind::DerivedType)
    });
    chain.take(limits::NESTING.into()).map(|ty| ty.number(Field::Size)).find(|&bits| bits != 0).unwrap_or(0)
}

impl DebugBuilder {
    /// A number, character or truth value. `encoding` is a `DW_ATE_` constant.
    #[doc(alias = "createBasicType", alias = "create_basic_type")]
    pub fn basic_type(&self, tables: &mut Tables, name: &str, bits: u64, encoding: u64) -> Node {
        let node = tables.debug_node(NodeKind::BasicType).string(Field::Name, name);
        node.number(Field::Size, bits).number(Field::Encoding, encoding).finish()
    }

    /// A pointer to a type, or to `void`, as wide as those of address space 0.
    #[doc(alias = "createPointerType", alias = "create_pointer_type")]
    #[track_caller]
    pub fn pointer_type(&self, tables: &mut Tables, to: impl Into<Option<Node>>) -> Node {
        let bits = tables.data_layout().pointer(AddressSpace::DEFAULT).bits;
        derived(tables, dwarf::DW_TAG_pointer_type, to.into()).number(Field::Size, bits).finish()
    }

    /// An lvalue reference.
    #[doc(alias = "createReferenceType", alias = "create_reference_type")]
    #[track_caller]
    pub fn reference_type(&self, tables: &mut Tables, to: Node) -> Node {
        let bits = tables.data_layout().pointer(AddressSpace::DEFAULT).bits;
        derived(tables, dwarf::DW_TAG_reference_type, Some(to)).number(Field::Size, bits).finish()
    }

    /// A type, or `void`, with a qualifier such as `DW_TAG_const_type`.
    #[doc(alias = "createQualifiedType")]
    #[track_caller]
    pub fn qualified_type(&self, tables: &mut Tables, tag: u64, ty: impl Into<Option<Node>>) -> Node {
        derived(tables, tag, ty.into()).finish()
    }

    /// Another name for a type, or for `void`.
    #[doc(alias = "createTypedef", alias = "create_typedef")]
    #[track_caller]
    pub fn typedef(&self, tables: &mut Tables, name: &str, site: Site, ty: impl Into<Option<Node>>) -> Node {
        derived(tables, dwarf::DW_TAG_typedef, ty.into()).string(Field::Name, name).site(site).finish()
    }

    /// An array with these lengths, the outermost first. The element's type must be complete.
    #[doc(alias = "createArrayType", alias = "create_array_type")]
    #[track_caller]
    pub fn array_type(&self, tables: &mut Tables, element: Node, lengths: &[u64]) -> Node {
        sequence(tables, element, lengths).finish()
    }

    /// A SIMD vector.
    #[doc(alias = "createVectorType")]
    #[track_caller]
    pub fn vector_type(&self, tables: &mut Tables, element: Node, lanes: u64) -> Node {
        sequence(tables, element, &[lanes]).number(Field::Flags, DebugFlags::VECTOR.bits()).finish()
    }

    /// The type of a function. A result of `None` is `void`.
    #[doc(alias = "createSubroutineType", alias = "create_subroutine_type")]
    #[track_caller]
    pub fn function_type(&self, tables: &mut Tables, params: &[Node], result: Option<Node>) -> Node {
        let types = [result].into_iter().chain(params.iter().copied().map(Some));
        tables.debug_node(NodeKind::SubroutineType).list(Field::Types, types).finish()
    }

    /// An enumeration whose values have the integer type `base`.
    #[doc(alias = "createEnumerationType", alias = "createEnumerator", alias = "create_enumeration_type")]
    #[track_caller]
    pub fn enum_type(
        &mut self,
        tables: &mut Tables,
        name: &str,
        site: Site,
        base: Node,
        values: &[(&str, i128)],
    ) -> Node {
        let (bits, encoding) = (bits_of(tables, base), tables.node(base).number(Field::Encoding));
        let unsigned = matches!(encoding, dwarf::DW_ATE_unsigned | dwarf::DW_ATE_unsigned_char | dwarf::DW_ATE_boolean);
        let enumerator = |&(name, value): &(&str, i128)| {
            let value = tables.const_i128(if bits > 64 { Type::I128 } else { Type::I64 }, value);
            let node = tables.debug_node(NodeKind::Enumerator).string(Field::Name, name).node(Field::Value, value);
            node.number(Field::IsUnsigned, unsigned).finish()
        };
        let elements: Vec<Node> = values.iter().map(enumerator).collect();
        let node = composite(tables, dwarf::DW_TAG_enumeration_type, bits).string(Field::Name, name).site(site);
        let node = node.node(Field::BaseType, base).list(Field::Elements, elements).finish();
        self.list(self.unit, Field::Enums, node);
        node
    }

    /// A struct whose members are not described in this unit.
    #[doc(alias = "createForwardDecl")]
    #[track_caller]
    pub fn opaque_struct_type(&self, tables: &mut Tables, name: &str, site: Site) -> Node {
        let node = composite(tables, dwarf::DW_TAG_structure_type, 0).string(Field::Name, name).site(site);
        node.number(Field::Flags, DebugFlags::FWD_DECL.bits()).finish()
    }

    /// A struct that is laid out like the IR struct `layout`, with a name and a type for each of its fields. `reserved`
    /// is as in [`Composite`]. Panics unless there are as many fields as in `layout`.
    #[doc(alias = "createStructType", alias = "create_struct_type")]
    #[track_caller]
    pub fn struct_type(
        &self,
        tables: &mut Tables,
        name: &str,
        site: Site,
        layout: Type,
        fields: &[(&str, Node)],
        reserved: Option<Node>,
    ) -> Node {
        let (offsets, types) = (tables.field_offsets(layout), tables.member_types(layout));
        assert!(fields.len() == types.len(), "{} fields were given for {}", fields.len(), tables.show_type(layout));
        let bits = |ty| tables.alloc_size(ty).min * 8;
        let placed = fields.iter().zip(offsets.iter().zip(types));
        let members: Vec<_> =
            placed.map(|(&(name, ty), (at, &field))| Member::new(name, ty, at * 8, bits(field))).collect();
        let whole = Composite { reserved, ..Composite::new(name, site, bits(layout)) };
        self.composite_type(tables, whole, &members)
    }

    /// Any struct, class or union.
    #[doc(alias = "createClassType", alias = "createUnionType", alias = "createMemberType")]
    #[track_caller]
    pub fn composite_type(&self, tables: &mut Tables, whole: Composite<'_>, members: &[Member<'_>]) -> Node {
        let itself = whole.reserved.unwrap_or_else(|| tables.reserve_node());
        let member = |member: &Member<'_>| {
            let storage = member.storage_offset_bits.map(|bits| tables.const_int(Type::I64, bits as i64));
            let flags = member.flags | storage.map_or(DebugFlags::empty(), |_| DebugFlags::BIT_FIELD);
            derived(tables, dwarf::DW_TAG_member, Some(member.ty))
                .string(Field::Name, member.name)
                .site(Site { line: member.line.unwrap_or(whole.site.line), ..whole.site.inside(itself) })
                .number(Field::Size, member.bits)
                .number(Field::Offset, member.offset_bits)
                .number(Field::Flags, flags.bits())
                .node(Field::ExtraData, Metadata::from(storage))
                .finish()
        };
        let elements: Vec<Node> = members.iter().map(member).chain(whole.extras.iter().copied()).collect();
        composite(tables, whole.tag, whole.bits)
            .distinct()
            .string(Field::Name, whole.name)
            .site(whole.site)
            .number(Field::Align, whole.align_bits)
            .number(Field::Flags, whole.flags.bits())
            .list(Field::Elements, elements)
            .string(Field::Identifier, whole.identifier)
            .finish_as(itself)
    }

    /// One of a class's [`extras`](Composite::extras): it has `base` at this offset. `class` may still be reserved.
    #[doc(alias = "createInheritance")]
    #[track_caller]
    pub fn inheritance(
        &self,
        tables: &mut Tables,
        class: Node,
        base: Node,
        offset_bits: u64,
        flags: DebugFlags,
    ) -> Node {
        let node = derived(tables, dwarf::DW_TAG_inheritance, Some(base)).node(Field::Scope, class);
        node.number(Field::Offset, offset_bits).number(Field::Flags, flags.bits()).finish()
    }
}

#[track_caller]
fn sequence<'t>(tables: &'t mut Tables, element: Node, lengths: &[u64]) -> DebugNode<'t> {
    let bits = lengths.iter().fold(bits_of(tables, element), |bits, &length| bits.saturating_mul(length));
    let range = |&length: &u64| {
        let count = tables.const_int(Type::I64, length as i64);
        tables.debug_node(NodeKind::Subrange).node(Field::Count, count).finish()
    };
    let ranges: Vec<Node> = lengths.iter().map(range).collect();
    composite(tables, dwarf::DW_TAG_array_type, bits).node(Field::BaseType, element).list(Field::Elements, ranges)
}
