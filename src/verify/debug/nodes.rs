//! The rules of specialised nodes that go beyond what sort of thing each field is.

#![allow(non_upper_case_globals, reason = "DWARF's names")]

use super::expression;
use super::fields::Sorts;
use crate::ir::dwarf::*;
use crate::ir::{DebugFlags, Field, Metadata, NodeKind, NodeKind::*, NodeRef, SubprogramFlags, Tables, ensure};
use crate::verify::checker::{Checked, Checker};
use crate::verify::memo::{Items, Memos};
use crate::verify::metadata::Locations;
use crate::verify::{Rule, lookup};

/// The `kind` of a fixed-point type whose scale is a fraction.
const RATIONAL: u64 = 2;

impl<'m> Checker<'m> {
    /// One step of the walk.
    #[inline]
    pub(in crate::verify) fn specialised_node(&mut self, node: NodeRef<'m>, locations: Locations) {
        let kind = node.kind();
        if kind == Expression {
            if !node.is_empty() && expression::summary(&self.memos, node).is_none() {
                self.fault(Rule::DebugInfo, Some(node.id()), "the expression is not valid");
            }
        } else if self.fields(node, locations) {
            match kind {
                Location | LexicalBlockFile | LocalVariable | Namespace | TemplateTypeParameter | Enumerator => {}
                _ => self.rarer_node(node),
            }
        } else {
            self.note_node(Rule::DebugForm, node.id(), self.described(node).check_form());
        }
    }

    fn described(&self, node: NodeRef<'m>) -> Described<'_> {
        Described { tables: self.module, memos: &self.memos, node }
    }

    fn rarer_node(&mut self, node: NodeRef<'m>) {
        self.note_node(Rule::DebugForm, node.id(), self.described(node).check_form());
        let outcome = self.described(node).check().and_then(|()| self.check_retained_nodes(node));
        self.note_node(Rule::DebugInfo, node.id(), outcome);
        if node.kind() == CompileUnit {
            self.found.units.push(node.id());
        }
    }

    fn check_retained_nodes(&mut self, subprogram: NodeRef<'m>) -> Checked {
        let module = self.module;
        let Some(locals) = subprogram.child(Field::RetainedNodes) else { return Ok(()) };
        for local in locals.fields().filter_map(|local| module.as_node(local)) {
            let scope = local.get(Field::Scope);
            let is_ours = Sorts::LOCAL_SCOPE.includes(module, scope) && self.owner(scope) == Some(subprogram.id());
            ensure!(is_ours, "a retained node is not local to this subprogram");
        }
        Ok(())
    }
}

#[inline]
pub(super) fn is_definition(subprogram: NodeRef<'_>) -> bool {
    subprogram.number(Field::SpFlags) & u64::from(SubprogramFlags::DEFINITION.bits()) != 0
}

/// A node whose fields are of the right sorts.
#[derive(Clone, Copy)]
struct Described<'m> {
    tables: &'m Tables,
    memos: &'m Memos,
    node: NodeRef<'m>,
}

impl<'m> Described<'m> {
    #[inline(always)]
    fn has(self, field: Field) -> bool {
        !self.node.get(field).is_null()
    }

    #[inline(always)]
    fn tag(self) -> u64 {
        self.node.number(Field::Tag)
    }

    #[inline(always)]
    fn flags(self) -> DebugFlags {
        DebugFlags::from_bits_retain(self.node.number(Field::Flags) as u32)
    }

    fn list(self, field: Field) -> impl Iterator<Item = Metadata> + use<'m> {
        self.node.child(field).into_iter().flat_map(NodeRef::fields)
    }

    #[inline(always)]
    fn check_list(self, field: Field, allowed: Sorts) -> Checked {
        self.check_items(field, |item| allowed.includes(self.tables, item))
    }

    /// Each field has one test, whichever node it is in.
    #[inline(always)]
    fn check_items(self, field: Field, test: impl Fn(Metadata) -> bool) -> Checked {
        ensure!(
            self.node.child(field).is_none_or(|list| self.memos.all(list, Items::OfField(field), test)),
            "the {field} of this {} has an item that cannot be there",
            self.node.kind()
        );
        Ok(())
    }

    fn is(self, metadata: Metadata, kind: NodeKind, test: impl FnOnce(NodeRef<'m>) -> bool) -> bool {
        self.tables.as_node(metadata).is_some_and(|node| node.kind() == kind && test(node))
    }

    fn is_enumeration(self, metadata: Metadata) -> bool {
        self.is(metadata, CompositeType, |ty| ty.number(Field::Tag) == DW_TAG_enumeration_type)
    }

    /// What LLVM's readers insist on. This alone may be asked of a node whose fields are of the wrong sorts.
    fn check_form(self) -> Checked {
        let (node, kind) = (self.node, self.node.kind());
        let is_unique = matches!(kind, CompileUnit | AssignId) || (kind == Subprogram && is_definition(node));
        ensure!(!is_unique || node.is_distinct(), "this {kind} must be distinct");
        match kind {
            File => {
                ensure!(self.has(Field::ChecksumKind) || !self.has(Field::Checksum), "a checksum needs a checksumkind")
            }
            CompileUnit if self.has(Field::SourceLanguageName) => {
                ensure!(!self.has(Field::Language), "a unit cannot have both language and sourceLanguageName")
            }
            CompileUnit => {
                ensure!(!self.has(Field::SourceLanguageVersion), "sourceLanguageVersion needs sourceLanguageName")
            }
            Subrange => {
                let count = node.get(Field::Count).as_value();
                let fits = count.is_none_or(|count| lookup::is_integer(self.tables, count));
                ensure!(fits, "a count that is a constant must be a plain integer");
            }
            _ => {}
        }
        // The bitcode reader looks into each import before anything is verified.
        self.check_list(Field::Imports, const { Sorts::of(&[ImportedEntity]) })
    }

    fn check(self) -> Checked {
        let (node, kind) = (self.node, self.node.kind());
        ensure!(self.tag_fits(), "a {kind} cannot have this tag");
        if matches!(kind, CompositeType | SubroutineType | Subprogram) {
            let is_both = self.flags().contains(DebugFlags::LVALUE_REFERENCE | DebugFlags::RVALUE_REFERENCE)
                || self.flags().contains(DebugFlags::TYPE_PASS_BY_VALUE | DebugFlags::TYPE_PASS_BY_REFERENCE);
            ensure!(!is_both, "two of the flags exclude each other");
            self.check_list(
                Field::TemplateParams,
                const { Sorts::of(&[TemplateTypeParameter, TemplateValueParameter]) },
            )?;
        }
        match kind {
            DerivedType => self.check_derived()?,
            CompositeType => self.check_composite()?,
            Subprogram => self.check_subprogram()?,
            CompileUnit => self.check_unit()?,
            SubroutineType => self.check_list(Field::Types, Sorts::TYPE.optional())?,
            MacroFile => self.check_list(Field::Nodes, Sorts::of(&[Macro, MacroFile]))?,
            Subrange | GenericSubrange => {
                ensure!(
                    !self.has(Field::Count) || !self.has(Field::UpperBound),
                    "it cannot have both count and upperBound"
                );
                let count = node.get(Field::Count).as_value().and_then(|count| self.tables.as_i64(count));
                ensure!(count.is_none_or(|count| count >= -1), "the count cannot be below -1");
            }
            LexicalBlock => {
                ensure!(self.has(Field::Line) || !self.has(Field::Column), "a block with a column needs a line")
            }
            FixedPointType => self.check_fixed_point()?,
            File if self.has(Field::ChecksumKind) => {
                let checksum = node.string(Field::Checksum);
                let len = match node.number(Field::ChecksumKind) {
                    CSK_MD5 => 32,
                    CSK_SHA1 => 40,
                    _ => 64,
                };
                let fits = checksum.len() == len && checksum.iter().all(u8::is_ascii_hexdigit);
                ensure!(fits, "the checksum must be {len} hexadecimal digits");
            }
            GlobalVariable => {
                ensure!(self.has(Field::Type) || !self.has(Field::IsDefinition), "a definition needs a type")
            }
            GlobalVariableExpression => {
                let summary = node.child(Field::Expr).and_then(|expr| expression::summary(self.memos, expr));
                if let Some((variable, summary)) = node.child(Field::Var).zip(summary) {
                    expression::check_fragment(self.tables, variable, summary)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn tag_fits(self) -> bool {
        let tag = self.tag();
        match self.node.kind() {
            BasicType => matches!(tag, DW_TAG_base_type | DW_TAG_unspecified_type | DW_TAG_string_type),
            FixedPointType => tag == DW_TAG_base_type,
            StringType => tag == DW_TAG_string_type,
            DerivedType => {
                self.is_pointer()
                    || matches!(
                        tag,
                        DW_TAG_typedef | DW_TAG_template_alias | DW_TAG_ptr_to_member_type | DW_TAG_set_type
                    )
                    || matches!(
                        tag,
                        DW_TAG_const_type | DW_TAG_volatile_type | DW_TAG_restrict_type | DW_TAG_atomic_type
                    )
                    || matches!(tag, DW_TAG_immutable_type | DW_TAG_LLVM_ptrauth_type)
                    || matches!(tag, DW_TAG_member | DW_TAG_inheritance | DW_TAG_friend)
                    || (tag == DW_TAG_variable && self.flags().contains(DebugFlags::STATIC_MEMBER))
            }
            CompositeType => {
                matches!(tag, DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type | DW_TAG_enumeration_type)
                    || matches!(tag, DW_TAG_array_type | DW_TAG_variant_part | DW_TAG_variant | DW_TAG_namelist)
            }
            TemplateValueParameter => matches!(
                tag,
                DW_TAG_template_value_parameter
                    | DW_TAG_GNU_template_template_param
                    | DW_TAG_GNU_template_parameter_pack
            ),
            ImportedEntity => matches!(tag, DW_TAG_imported_module | DW_TAG_imported_declaration),
            Macro => matches!(self.node.number(Field::Type), DW_MACINFO_define | DW_MACINFO_undef),
            MacroFile => self.node.number(Field::Type) == DW_MACINFO_start_file,
            _ => true,
        }
    }

    fn is_pointer(self) -> bool {
        matches!(self.tag(), DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type)
    }

    fn check_derived(self) -> Checked {
        let (tables, extra) = (self.tables, self.node.get(Field::ExtraData));
        let extra_fits = extra.is_null()
            || match self.tag() {
                DW_TAG_ptr_to_member_type => Sorts::TYPE.includes(tables, extra),
                DW_TAG_template_alias => self.is(extra, Tuple, |_| true),
                DW_TAG_inheritance | DW_TAG_member | DW_TAG_variable => {
                    Sorts::of(&[ObjcProperty]).or(Sorts::CONSTANT).or(Sorts::STRING).includes(tables, extra)
                        || self.is(extra, Tuple, |list| list.len() == 1 && list.field(0).as_value().is_some())
                }
                _ => true,
            };
        ensure!(extra_fits, "the extraData does not suit the tag");
        if let (DW_TAG_set_type, Some(base)) = (self.tag(), self.node.child(Field::BaseType)) {
            let is_integer = matches!(
                base.number(Field::Encoding),
                DW_ATE_boolean | DW_ATE_signed | DW_ATE_signed_char | DW_ATE_unsigned | DW_ATE_unsigned_char
            );
            let fits = (is_integer && base.kind() != StringType)
                || base.kind() == SubrangeType
                || self.is_enumeration(base.id().into());
            ensure!(fits, "a set must be of an integer, an enumeration or a subrange");
        }
        let fits = !self.has(Field::DwarfAddressSpace) || self.is_pointer();
        ensure!(fits, "only a pointer or a reference can have a dwarfAddressSpace");
        Ok(())
    }

    fn check_composite(self) -> Checked {
        ensure!(!self.flags().contains(DebugFlags::RESERVED_BIT4), "DIFlagReservedBit4 cannot be set");
        self.check_items(Field::Elements, |element| !element.is_null())?;
        if self.flags().contains(DebugFlags::VECTOR) {
            let is_range = |element| Sorts::of(&[Subrange, SubrangeType]).includes(self.tables, element);
            ensure!(self.list(Field::Elements).map(is_range).eq([true]), "a vector needs exactly one subrange");
        }
        let fits = !self.has(Field::Discriminator) || self.tag() == DW_TAG_variant_part;
        ensure!(fits, "only a variant part can have a discriminator");
        if self.tag() == DW_TAG_array_type {
            ensure!(self.has(Field::BaseType), "an array needs a baseType");
        } else {
            for field in [Field::DataLocation, Field::Associated, Field::Allocated, Field::Rank] {
                ensure!(!self.has(field), "only an array can have {field}");
            }
        }
        Ok(())
    }

    fn check_fixed_point(self) -> Checked {
        let encoding = self.node.number(Field::Encoding);
        ensure!(matches!(encoding, DW_ATE_signed_fixed | DW_ATE_unsigned_fixed), "it needs a fixed-point encoding");
        let is_zero = |field| !self.has(field) || lookup::number_in(self.tables, self.node.get(field)) == Some(0);
        if self.node.number(Field::Kind) == RATIONAL {
            ensure!(!self.has(Field::Factor), "a rational type cannot have a factor");
        } else {
            ensure!(
                is_zero(Field::Numerator) && is_zero(Field::Denominator),
                "only a rational type can have a fraction"
            );
        }
        Ok(())
    }

    fn check_subprogram(self) -> Checked {
        ensure!(self.has(Field::File) || !self.has(Field::Line), "a subprogram with a line needs a file");
        self.check_list(Field::RetainedNodes, const { Sorts::of(&[LocalVariable, Label, ImportedEntity]) })?;
        self.check_list(Field::ThrownTypes, Sorts::TYPE)?;
        if is_definition(self.node) {
            ensure!(self.has(Field::Unit), "a definition needs a unit");
        } else {
            ensure!(
                !self.has(Field::Unit) && !self.has(Field::Declaration),
                "a declaration cannot have a unit or a declaration"
            );
            let describes_calls = self.flags().contains(DebugFlags::ALL_CALLS_DESCRIBED);
            ensure!(!describes_calls, "only a definition can have DIFlagAllCallsDescribed");
        }
        Ok(())
    }

    fn check_unit(self) -> Checked {
        let is_named = self.node.child(Field::File).is_some_and(|file| !file.string(Field::Filename).is_empty());
        ensure!(is_named, "the file of a compile unit needs a name");
        self.check_items(Field::Enums, |ty| self.is_enumeration(ty))?;
        self.check_list(Field::RetainedTypes, Sorts::TYPE.or(Sorts::DECLARATION))?;
        self.check_list(Field::Globals, Sorts::of(&[GlobalVariableExpression]))?;
        self.check_list(Field::Macros, Sorts::of(&[Macro, MacroFile]))
    }
}
