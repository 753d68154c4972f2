//! The tags and types of type-based alias analysis.

use smallvec::SmallVec;

use crate::ir::{Metadata, Node, NodeRef, Tables, Type, ensure, invalid};
use crate::verify::checker::{Checked, Checker, Mark, Marks};
use crate::verify::lookup;

/// A tag's path through its types is followed this far in any case.
const STEPS_FOR_EACH_TAG: usize = 64;
/// Longer paths share an allowance. Without one, many tags into one long chain of types would take quadratic time.
pub(in crate::verify) const SPARE_STEPS_FOR_EACH_NODE: usize = 16;

impl Checker<'_> {
    #[inline]
    pub(super) fn check_access_tag(&mut self, tag: NodeRef<'_>) -> Checked {
        let (tables, spare_steps): (&Tables, _) = (self.module, &mut self.spare_tbaa_steps);
        self.nodes.once(tag.id().index(), Mark::TBAA_TAG, |marks| {
            let mut tbaa = Tbaa { tables, marks, spare_steps, path: SmallVec::new() };
            let outcome = tbaa.check_tag(tag);
            tbaa.path.iter().for_each(|ty| tbaa.marks.unset(ty.index(), Mark::TBAA_ON_PATH));
            outcome
        })
    }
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
    fn members(self, ty: NodeRef<'_>) -> impl ExactSizeIterator<Item = usize> + use<> {
        let stride = if self == Self::Plain { 2 } else { 3 };
        (self.member(0)..ty.len()).step_by(stride)
    }

    /// The position of one member's type. Its offset comes next.
    fn member(self, number: usize) -> usize {
        if self == Self::Plain { 1 + 2 * number } else { 3 + 3 * number }
    }
}

struct Tbaa<'a> {
    tables: &'a Tables,
    marks: &'a mut Marks,
    spare_steps: &'a mut usize,
    /// The types that the tag has led through so far.
    path: SmallVec<[Node; 8]>,
}

fn is_root(ty: NodeRef<'_>) -> bool {
    ty.len() < 2
}

impl<'a> Tbaa<'a> {
    fn check_tag(&mut self, tag: NodeRef<'a>) -> Checked {
        let tables = self.tables;
        let [Some(base), Some(accessed)] = [0, 1].map(|position| tables.as_node(tag.field(position))) else {
            return Err(invalid!("a tag must begin with a base type and an access type"));
        };
        let format =
            if accessed.len() >= 3 && accessed.field(0).as_node().is_some() { Format::Sized } else { Format::Plain };
        let len = if format == Format::Sized { 4 } else { 3 };
        ensure!(tag.len() == len || tag.len() == len + 1, "the tag must have {len} or {} fields", len + 1);
        integer(self.tables, tag.field(len - 1))?;
        let is_flag = tag.len() == len || lookup::number_in(tables, tag.field(len)).is_some_and(|flag| flag < 2);
        ensure!(is_flag, "the last field of the tag must be 0 or 1");
        ensure!(format == Format::Sized || self.is_scalar(accessed), "the access type must be a scalar type");
        self.check_path(base, accessed, integer(self.tables, tag.field(2))?, format)
    }

    /// Follows the offset from the base type inwards.
    fn check_path(&mut self, base: NodeRef<'a>, accessed: NodeRef<'a>, start: (u64, Type), format: Format) -> Checked {
        let (mut offset, width) = start;
        let (mut next, mut is_found) = (Some(base), false);
        while let Some(ty) = next.filter(|&ty| !is_root(ty)) {
            ensure!(!self.marks.has(ty.id().index(), Mark::TBAA_ON_PATH), "the types form a cycle");
            if self.path.len() >= STEPS_FOR_EACH_TAG {
                let Some(left) = self.spare_steps.checked_sub(1) else { return Ok(()) };
                *self.spare_steps = left;
            }
            self.marks.set(ty.id().index(), Mark::TBAA_ON_PATH);
            self.path.push(ty.id());
            let is_scalar = self.is_scalar(ty);
            if ty.len() == 2 && !is_scalar {
                // LLVM gives up here without a complaint.
                return Ok(());
            }
            is_found |= ty.id() == accessed.id();
            ensure!(offset == 0 || !(is_scalar || ty.id() == accessed.id()), "the offset is inside a scalar");
            let mut member = if ty.len() == 2 { 1 } else { 0 };
            if ty.len() > 2 {
                let (tables, mark) =
                    (self.tables, if format == Format::Plain { Mark::TBAA_AGGREGATE } else { Mark::TBAA_SIZED_TYPE });
                self.marks.once(ty.id().index(), mark, |_| check_members(tables, ty, format))?;
                let first =
                    format.members(ty).next().map(|first| integer(self.tables, ty.field(first + 1))).transpose()?;
                ensure!(first.is_none_or(|first| first.1 == width), "the offsets differ in width");
                if format == Format::Sized && is_found {
                    break;
                }
                if first.is_some() {
                    member =
                        member_at(tables, ty, format, offset).ok_or_else(|| invalid!("no member is at the offset"))?;
                    offset -= integer(tables, ty.field(member + 1))?.0;
                } else {
                    offset = offset.wrapping_sub(integer(self.tables, ty.field(1))?.0);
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
        if is_root(ty) || self.marks.has(ty.id().index(), Mark::TBAA_SCALAR) {
            return !is_root(ty);
        }
        let has = |ty: Node, mark| self.marks.has(ty.index(), mark);
        let is_known = |ty| has(ty, Mark::TBAA_SCALAR) || has(ty, Mark::TBAA_NOT_SCALAR);
        let top = lookup::follow(ty.id(), |ty| if is_known(ty) { None } else { parent(ty) });
        let is_scalar = has(top, Mark::TBAA_SCALAR) || is_root(tables.node(top));
        let mark = if is_scalar { Mark::TBAA_SCALAR } else { Mark::TBAA_NOT_SCALAR };
        for ty in std::iter::successors(Some(ty.id()), |&ty| parent(ty)).take_while(|&ty| ty != top) {
            self.marks.set(ty.index(), mark);
        }
        self.marks.set(top.index(), mark);
        is_scalar
    }
}

/// An offset or a size, with its type.
fn integer(tables: &Tables, field: Metadata) -> Checked<(u64, Type)> {
    let value = lookup::integer_in(tables, field).ok_or_else(|| invalid!("offsets and sizes must be integers"))?;
    Ok((tables.as_u64(value).unwrap_or(u64::MAX), tables.type_of(value)))
}

/// The position of the last member that begins at or before the offset. The members are in order.
fn member_at(tables: &Tables, ty: NodeRef<'_>, format: Format, offset: u64) -> Option<usize> {
    let (mut low, mut high) = (0, format.members(ty).len());
    while low < high {
        let middle = low.midpoint(high);
        let begins = lookup::number_in(tables, ty.field(format.member(middle) + 1)).unwrap_or(u64::MAX);
        if begins <= offset { low = middle + 1 } else { high = middle }
    }
    Some(format.member(low.checked_sub(1)?))
}

fn check_members(tables: &Tables, ty: NodeRef<'_>, format: Format) -> Checked {
    if format == Format::Sized {
        ensure!(ty.len().is_multiple_of(3), "a type needs three fields, and three for each member");
        integer(tables, ty.field(1))?;
    } else {
        let fits = ty.len() % 2 == 1 && tables.as_string(ty.field(0)).is_some();
        ensure!(fits, "a type needs a name, and two fields for each member");
    }
    let mut previous = None;
    for member in format.members(ty) {
        ensure!(ty.field(member).as_node().is_some(), "a member's type must be a node");
        let (offset, width) = integer(tables, ty.field(member + 1))?;
        let (last_offset, last_width) = previous.replace((offset, width)).unwrap_or((0, width));
        ensure!(last_width == width, "the offsets differ in width");
        ensure!(last_offset <= offset, "the members must be in order of their offsets");
        if format == Format::Sized {
            integer(tables, ty.field(member + 2))?;
        }
    }
    Ok(())
}
