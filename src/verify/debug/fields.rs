//! What each field of a specialised node may hold: one table, made from the schema and the rows here.

use super::nodes::is_definition;
use crate::ir::storage::RefKind;
use crate::ir::{Field, FieldType, Metadata, Node, NodeKind, NodeKind::*, NodeRef, Tables, dwarf};
use crate::verify::Rule;
use crate::verify::checker::Checker;
use crate::verify::metadata::Locations;

/// A set of kinds of metadata: a bit for each [`NodeKind`], one for subprograms that are only declared, and four for
/// what is not a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::verify) struct Sorts(u64);

impl Sorts {
    pub const NULL: Self = Self(1 << 60);
    pub const NUMBER: Self = Self(1 << 61);
    pub const STRING: Self = Self(1 << 62);
    pub const CONSTANT: Self = Self(1 << 63);
    pub const DECLARATION: Self = Self(1 << 59);
    pub const LOCATION: Self = Self::of(&[Location]);
    const NODE: Self = Self(Self::NULL.0 - 1);
    const ANY: Self = Self(!0);
    const ANY_BUT_NUMBER: Self = Self(!Self::NUMBER.0);

    pub const TYPE: Self =
        Self::of(&[BasicType, FixedPointType, StringType, DerivedType, SubrangeType, CompositeType, SubroutineType]);
    const CODE_SCOPE: Self = Self::of(&[Subprogram, LexicalBlock, LexicalBlockFile]);
    pub const LOCAL_SCOPE: Self = Self::CODE_SCOPE.or(Self::DECLARATION);
    const SCOPE: Self =
        Self::of(&[File, CompileUnit, Namespace, CommonBlock, Module]).or(Self::TYPE).or(Self::LOCAL_SCOPE);
    /// What has a DWARF tag.
    const ENTITY: Self = Self::NODE.without(Self::of(&[
        Tuple,
        Location,
        Expression,
        GlobalVariableExpression,
        AssignId,
        Macro,
        MacroFile,
    ]));
    const COMPUTED: Self = Self::of(&[LocalVariable, GlobalVariable, Expression]);
    const BOUND: Self = Self::COMPUTED.or(Self::CONSTANT);
    const SIZE: Self = Self::BOUND.or(Self::NUMBER);

    pub const fn of(mut kinds: &[NodeKind]) -> Self {
        let mut bits = 0;
        while let [kind, rest @ ..] = kinds {
            bits |= 1 << *kind as u32;
            kinds = rest;
        }
        Self(bits)
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub const fn optional(self) -> Self {
        self.or(Self::NULL)
    }

    #[inline(always)]
    pub fn includes(self, tables: &Tables, metadata: Metadata) -> bool {
        self.0 & Self::sort(tables, metadata).0 != 0
    }

    /// A node's sort in a byte, which is never zero.
    #[inline(always)]
    pub fn code_of(node: NodeRef<'_>) -> u8 {
        let is_declaration = node.kind() == Subprogram && !is_definition(node);
        1 + if is_declaration { Self::DECLARATION.0.trailing_zeros() as u8 } else { node.kind() as u8 }
    }

    #[inline(always)]
    pub fn from_code(code: u8) -> Self {
        Self(1 << (code - 1))
    }

    #[inline(always)]
    fn sort(tables: &Tables, metadata: Metadata) -> Self {
        match metadata.as_node() {
            Some(node) => Self::from_code(Self::code_of(tables.node(node))),
            None if metadata.is_null() => Self::NULL,
            None if metadata.raw.is(RefKind::String) => Self::STRING,
            None if metadata.as_value().is_some() => Self::CONSTANT,
            None => Self::NUMBER,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::NULL => "missing",
            Self::NUMBER => "this number",
            Self::STRING => "a string",
            Self::CONSTANT => "a constant",
            Self::DECLARATION => "a subprogram that is only declared",
            _ if self == Self::of(&[Tuple]) => "a list",
            _ => NodeKind::ALL[self.0.trailing_zeros() as usize].keyword(),
        }
    }
}

/// What LLVM's verifier wants of a field that its readers leave open.
const fn wanted(kind: NodeKind, field: Field) -> Sorts {
    use Field as F;
    let optional = match (kind, field) {
        (Location | LexicalBlock | LexicalBlockFile, F::Scope) => return Sorts::CODE_SCOPE,
        (LocalVariable | Label, F::Scope) => return Sorts::LOCAL_SCOPE,
        (CompileUnit, F::File) => return Sorts::of(&[File]),
        (GlobalVariableExpression, F::Var) => return Sorts::of(&[GlobalVariable]),
        (GenericSubrange, F::LowerBound | F::Stride) => return Sorts::COMPUTED,
        (Module | Macro, F::Name) => return Sorts::STRING,

        (Location, F::InlinedAt) => Sorts::of(&[Location]),
        (GlobalVariableExpression, F::Expr) => Sorts::of(&[Expression]),
        (Subrange, _) => Sorts::BOUND,
        (GenericSubrange, _) => Sorts::COMPUTED,
        (SubrangeType, F::LowerBound | F::UpperBound) => Sorts::BOUND.or(Sorts::of(&[DerivedType])),
        (SubrangeType, F::Stride | F::Bias) => Sorts::BOUND,
        (BasicType | FixedPointType | SubrangeType, F::Size) => Sorts::NUMBER.or(Sorts::CONSTANT),
        (DerivedType | CompositeType, F::Size) => Sorts::SIZE,
        (CompositeType, F::Discriminator) | (GlobalVariable, F::Declaration) => Sorts::of(&[DerivedType]),
        (Subprogram, F::Type) => Sorts::of(&[SubroutineType]),
        (Subprogram, F::Unit) => Sorts::of(&[CompileUnit]),
        (Subprogram, F::Declaration) => Sorts::DECLARATION,
        (CommonBlock, F::Declaration) => Sorts::of(&[GlobalVariable]),
        (LocalVariable, F::Type) => Sorts::TYPE.without(Sorts::of(&[SubroutineType])),
        (ImportedEntity, F::Entity) => Sorts::ENTITY,
        (Macro | MacroFile, F::Type)
        | (SubrangeType | Module, F::Scope | F::File)
        | (LexicalBlock | LexicalBlockFile | CommonBlock | ImportedEntity, F::File | F::Elements)
        | (GlobalVariable, F::TemplateParams) => Sorts::ANY,
        (_, F::Scope) => Sorts::SCOPE,
        (_, F::File) => Sorts::of(&[File]),
        (_, F::Type | F::BaseType | F::VtableHolder | F::ContainingType) => Sorts::TYPE,
        (_, F::Elements | F::TemplateParams | F::Types | F::RetainedNodes | F::ThrownTypes | F::Nodes)
        | (_, F::Enums | F::RetainedTypes | F::Globals | F::Imports | F::Macros) => Sorts::of(&[Tuple]),
        _ => Sorts::ANY,
    };
    optional.optional()
}

/// What LLVM's readers take in a field, and the largest number among that.
const fn readable(kind: NodeKind, field: Field, ty: FieldType) -> (Sorts, u64) {
    let number = Sorts::NUMBER.optional();
    match ty {
        FieldType::Node => match (kind, field) {
            (Location | LexicalBlock | LexicalBlockFile | LocalVariable | Label, Field::Scope)
            | (CompileUnit, Field::File) => (Sorts::ANY_BUT_NUMBER.without(Sorts::NULL), 0),
            _ => (Sorts::ANY_BUT_NUMBER, 0),
        },
        FieldType::Bound | FieldType::ExpressionBound => (Sorts::ANY_BUT_NUMBER, 0),
        FieldType::Size => (Sorts::ANY, u64::MAX),
        FieldType::String | FieldType::OptionalString => (Sorts::STRING.optional(), 0),
        FieldType::Integer | FieldType::Optional => (Sorts::CONSTANT.optional(), 0),
        FieldType::OptionalEnumKind => (Sorts::CONSTANT.optional(), dwarf::DW_APPLE_ENUM_KIND_Open),
        FieldType::Unsigned(max) | FieldType::Named(_, max) => (number, max),
        FieldType::Bool => (number, 1),
        FieldType::Flags | FieldType::SubprogramFlags => (number, u32::MAX as u64),
        FieldType::Signed => (number, u64::MAX),
    }
}

#[derive(Clone, Copy)]
struct Slot {
    allowed: Sorts,
    max: u64,
}

const MOST_FIELDS: usize = 32;

struct Shape {
    slots: [Slot; MOST_FIELDS],
    /// One more than the position of the last field that cannot be left out.
    needed: usize,
}

static SHAPES: [Shape; NodeKind::ALL.len()] = {
    const EMPTY: Shape = Shape { slots: [Slot { allowed: Sorts::NULL, max: 0 }; MOST_FIELDS], needed: 0 };
    let mut shapes = [EMPTY; NodeKind::ALL.len()];
    let mut index = 0;
    while index < shapes.len() {
        let (kind, mut position) = (NodeKind::ALL[index], 0);
        while position < kind.fields().len() {
            let spec = kind.fields()[position];
            let (readable, max) = readable(kind, spec.field, spec.ty);
            let allowed = Sorts(readable.0 & wanted(kind, spec.field).0);
            shapes[index].slots[position] = Slot { allowed, max };
            position += 1;
            if allowed.0 & Sorts::NULL.0 == 0 {
                shapes[index].needed = position;
            }
        }
        index += 1;
    }
    shapes
};

impl<'m> Checker<'m> {
    /// Checks each field of a node of fixed shape, has the walk go on to them, and says whether all are of a right sort.
    #[inline]
    pub(super) fn fields(&mut self, node: NodeRef<'m>, locations: Locations) -> bool {
        let shape = &SHAPES[node.kind() as usize];
        let mut are_valid = true;
        for (position, (&raw, slot)) in node.stored.iter().zip(&shape.slots).enumerate() {
            // Which of these a field holds is hard to predict, so only nodes get a branch.
            let sort = if raw.is(RefKind::Node) {
                let sort = self.reach(Node { raw, tag: node.id().tag });
                if sort == Sorts::LOCATION && locations == Locations::Forbidden {
                    self.misplaced_location(node.id());
                }
                sort.0
            } else {
                let is_number = raw.is(RefKind::Number) & !raw.is_none() & (u64::from(raw.bits()) <= slot.max);
                let when = |is_so: bool, sort: Sorts| u64::from(is_so) * sort.0;
                when(raw.is_none(), Sorts::NULL)
                    | when(is_number, Sorts::NUMBER)
                    | when(raw.is(RefKind::String), Sorts::STRING)
            };
            if slot.allowed.0 & sort == 0 {
                are_valid &= self.unusual_field(node, position, *slot);
            }
        }
        for position in node.stored.len()..shape.needed {
            are_valid &= self.unusual_field(node, position, shape.slots[position]);
        }
        are_valid
    }

    #[inline(never)]
    fn unusual_field(&mut self, node: NodeRef<'m>, position: usize, slot: Slot) -> bool {
        let (tables, field): (&Tables, _) = (self.module, node.field(position));
        let is_enum_kind = node.kind().fields()[position].field == Field::EnumKind;
        let enum_kind = field.as_value().filter(|_| is_enum_kind).and_then(|kind| tables.as_u64(kind));
        let is_too_large = tables.as_number(field).or(enum_kind) > Some(slot.max);
        let sort = if is_too_large { Sorts::NUMBER } else { Sorts::sort(tables, field) };
        let fits = slot.allowed.0 & sort.0 != 0 && !is_too_large;
        if !fits {
            self.wrong_field(node, position, sort);
        }
        fits && field.as_value().is_none_or(|value| self.is_live(value))
    }

    #[cold]
    fn wrong_field(&mut self, node: NodeRef<'m>, position: usize, sort: Sorts) {
        let (kind, spec) = (node.kind(), node.kind().fields()[position]);
        let is_readable = sort != Sorts::NUMBER && readable(kind, spec.field, spec.ty).0.0 & sort.0 != 0;
        // LLVM follows these links before it has checked them.
        let is_followed = kind == GlobalVariableExpression
            || spec.field == Field::Imports
            || (matches!(kind, Location | LexicalBlock | LexicalBlockFile) && sort != Sorts::DECLARATION);
        let rule = if is_readable && !is_followed { Rule::DebugInfo } else { Rule::DebugForm };
        let article = if sort.name().starts_with(char::is_uppercase) { "a " } else { "" };
        let message = format_args!("the {} of a {kind} cannot be {article}{}", spec.field, sort.name());
        self.fault(rule, Some(node.id()), message);
    }
}
