//! Alias scopes, and the tags and types of type-based alias analysis.

use crate::ir::{Metadata, Node, NodeRef, Tables, Type, ensure, invalid};
use crate::verify::checker::{Checked, Checker, Mark, Marks};
use crate::verify::lookup;

impl Checker<'_> {
    #[inline]
    pub(in crate::verify) fn check_scope_list(&mut self, list: NodeRef<'_>) -> Checked {
        let tables: &Tables = self.module;
        self.nodes.once(list.id().index(), Mark::SCOPE_LIST, |marks| {
            list.fields().try_for_each(|scope| {
                let scope = scope.as_node().ok_or_else(|| invalid!("a scope must be a node"))?;
                marks.once(scope.index(), Mark::SCOPE, |_| check_scope(tables, tables.node(scope)))
            })
        })
    }
}

/// A scope or domain is itself or a string, `extra` more fields, and optionally a description.
fn is_named(tables: &Tables, node: NodeRef<'_>, extra: usize) -> bool {
    let is_string = |position| tables.as_string(node.field(position)).is_some();
    (node.field(0) == node.id().into() || is_string(0))
        && (node.len() == 1 + extra || (node.len() == 2 + extra && is_string(1 + extra)))
}

fn check_scope(tables: &Tables, scope: NodeRef<'_>) -> Checked {
    ensure!(is_named(tables, scope, 1), "a scope must hold itself or a name, a domain, and at most a description");
    let has_domain = tables.as_node(scope.field(1)).is_some_and(|domain| is_named(tables, domain, 0));
    ensure!(has_domain, "a domain must be a node that holds itself or a name, and at most a description");
    Ok(())
}

/// How a type node lays out its members.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    /// A name, then a type and an offset for each member.
    Plain,
    /// A parent, a size and a name, then a type, an offset and a size for each member.
    Sized,
}

impl Format {
    /// The position of each member's type.
    fn members(self, ty: NodeRef<'_>) -> impl DoubleEndedIterator<Item = usize> + use<> {
        if self == Self::Plain { (1..ty.len()).step_by(2) } else { (3..ty.len()).step_by(3) }
    }
}

#[inline]
pub(super) fn check_access_tag(tables: &Tables, marks: &mut Marks, tag: NodeRef<'_>) -> Checked {
    marks.once(tag.id().index(), Mark::TBAA_TAG, |marks| Tbaa { tables, marks }.check_tag(tag))
}

struct Tbaa<'a> {
    tables: &'a Tables,
    marks: &'a mut Marks,
}

fn is_root(ty: NodeRef<'_>) -> bool {
    ty.len() < 2
}

impl<'a> Tbaa<'a> {
    /// An integer field, with its type.
    fn offset(&self, field: Metadata) -> Checked<(u64, Type)> {
        let value =
            lookup::integer_in(self.tables, field).ok_or_else(|| invalid!("offsets and sizes must be integers"))?;
        Ok((self.tables.as_u64(value).unwrap_or(u64::MAX), self.tables.type_of(value)))
    }

    fn check_tag(&mut self, tag: NodeRef<'a>) -> Checked {
        let tables = self.tables;
        let [Some(base), Some(accessed)] = [0, 1].map(|position| tables.as_node(tag.field(position))) else {
            return Err(invalid!("a tag must begin with a base type and an access type"));
        };
        let format =
            if accessed.len() >= 3 && accessed.field(0).as_node().is_some() { Format::Sized } else { Format::Plain };
        let len = if format == Format::Sized { 4 } else { 3 };
        ensure!(tag.len() == len || tag.len() == len + 1, "the tag must have {len} or {} fields", len + 1);
        self.offset(tag.field(len - 1))?;
        let is_flag = tag.len() == len || lookup::number_in(tables, tag.field(len)).is_some_and(|flag| flag < 2);
        ensure!(is_flag, "the last field of the tag must be 0 or 1");
        ensure!(format == Format::Sized || self.is_scalar(accessed), "the access type must be a scalar type");
        self.check_path(base, accessed, self.offset(tag.field(2))?, format)
    }

    /// Follows the offset from the base type inwards.
    fn check_path(&mut self, base: NodeRef<'a>, accessed: NodeRef<'a>, start: (u64, Type), format: Format) -> Checked {
        let (mut offset, width) = start;
        let (mut next, mut is_found) = (Some(base), false);
        let mut steps = 0..self.tables.node_bound();
        while let Some(ty) = next.filter(|&ty| !is_root(ty)) {
            ensure!(steps.next().is_some(), "the types form a cycle");
            let is_scalar = self.is_scalar(ty);
            if ty.len() == 2 && !is_scalar {
                // LLVM gives up here without a complaint.
                return Ok(());
            }
            is_found |= ty.id() == accessed.id();
            ensure!(offset == 0 || !(is_scalar || ty.id() == accessed.id()), "the offset is inside a scalar");
            let mut member = if ty.len() == 2 { 1 } else { 0 };
            if ty.len() > 2 {
                self.check_members(ty, format)?;
                let first = format.members(ty).next().map(|first| self.offset(ty.field(first + 1))).transpose()?;
                ensure!(first.is_none_or(|first| first.1 == width), "the offsets differ in width");
                if format == Format::Sized && is_found {
                    break;
                }
                if first.is_some() {
                    let begins = |&at: &usize| lookup::number_in(self.tables, ty.field(at + 1)).unwrap_or(u64::MAX);
                    let holder = format.members(ty).rfind(|at| begins(at) <= offset);
                    member = holder.ok_or_else(|| invalid!("no member is at the offset"))?;
                    offset -= begins(&member);
                } else {
                    offset = offset.wrapping_sub(self.offset(ty.field(1))?.0);
                }
            }
            next = self.tables.as_node(ty.field(member));
        }
        ensure!(is_found, "the offset does not lead from the base type to the access type");
        Ok(())
    }

    /// Whether it is a name, a parent and at most a zero, and so are its ancestors up to a root.
    fn is_scalar(&mut self, ty: NodeRef<'a>) -> bool {
        let tables = self.tables;
        let parent = |ty| {
            let ty = tables.node(ty);
            let ends_well = ty.len() == 2 || (ty.len() == 3 && lookup::number_in(tables, ty.field(2)) == Some(0));
            ty.field(1).as_node().filter(|_| ends_well && tables.as_string(ty.field(0)).is_some())
        };
        let is_known = |ty: Node| self.marks.has(ty.index(), Mark::TBAA_SCALAR);
        let top = lookup::follow(ty.id(), |ty| parent(ty).filter(|_| !is_known(ty)));
        let is_scalar = !is_root(ty) && (is_known(top) || is_root(tables.node(top)));
        for ty in std::iter::successors(Some(ty.id()), |&ty| parent(ty)).take_while(|&ty| is_scalar && ty != top) {
            self.marks.set(ty.index(), Mark::TBAA_SCALAR);
        }
        is_scalar
    }

    fn check_members(&mut self, ty: NodeRef<'a>, format: Format) -> Checked {
        if format == Format::Sized {
            ensure!(ty.len().is_multiple_of(3), "a type needs three fields, and three for each member");
            self.offset(ty.field(1))?;
        } else {
            let fits = ty.len() % 2 == 1 && self.tables.as_string(ty.field(0)).is_some();
            ensure!(fits, "a type needs a name, and two fields for each member");
        }
        // The mark is for the format that nearly all tags have.
        if format == Format::Plain && self.marks.has(ty.id().index(), Mark::TBAA_AGGREGATE) {
            return Ok(());
        }
        let mut previous = None;
        for member in format.members(ty) {
            ensure!(ty.field(member).as_node().is_some(), "a member's type must be a node");
            let (offset, width) = self.offset(ty.field(member + 1))?;
            let (last_offset, last_width) = previous.replace((offset, width)).unwrap_or((0, width));
            ensure!(last_width == width, "the offsets differ in width");
            ensure!(last_offset <= offset, "the members must be in order of their offsets");
            if format == Format::Sized {
                self.offset(ty.field(member + 2))?;
            }
        }
        if format == Format::Plain {
            self.marks.set(ty.id().index(), Mark::TBAA_AGGREGATE);
        }
        Ok(())
    }
}
