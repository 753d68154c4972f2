//! How a body's uses are kept: a chain of links for each value.

use super::Body;
use super::uses::DebugUse;
use crate::ir::inst::InstData;
use crate::ir::storage::{HashMap, Ref, RefKind, Tag};

/// A place in `UseLists::links` or `UseLists::debug_links`. Zero is none.
pub(super) type LinkId = u32;

/// An instruction with room for no more operands than this has links only for those that it has.
pub(super) const FEW_OPERANDS: usize = 3;

#[derive(Clone, Copy, Default)]
struct Link {
    previous: LinkId,
    next: LinkId,
    user: Ref,
}

/// The starts of a value's two chains.
#[derive(Clone, Copy, Default, PartialEq)]
struct Head {
    operands: LinkId,
    debug: LinkId,
}

#[derive(Clone)]
pub(super) struct UseLists {
    /// Each instruction has a run here, with a link for each operand.
    links: Vec<Link>,
    /// By slot.
    first_links: Vec<LinkId>,
    debug_links: Vec<(DebugUse, LinkId)>,
    /// For instructions, blocks and arguments by slot, with the value that each head is for.
    local_heads: [Vec<(Ref, Head)>; 3],
    /// For the rest, and for a value whose slot is held by an erased one that still has uses.
    other_heads: HashMap<Ref, Head>,
    has_displaced_local: bool,
    /// The globals, constants and metadata that have had a use, as they came, for the module's index of holders.
    pub shared: Vec<Ref>,
    /// Tells these lists from others that the body has had.
    pub serial: Tag,
}

/// Which of `UseLists::local_heads` a value belongs in; beyond them if none.
#[inline(always)]
fn column(value: Ref) -> usize {
    const _: () =
        assert!(RefKind::Block as u8 == RefKind::Inst as u8 + 1 && RefKind::Arg as u8 == RefKind::Inst as u8 + 2);
    (value.kind() as usize).wrapping_sub(RefKind::Inst as usize)
}

impl UseLists {
    pub(super) fn build(body: &Body) -> Box<Self> {
        let mut lists = Box::new(Self {
            links: Vec::with_capacity(2 * body.insts.len() + body.pool.len() + 8),
            first_links: vec![0; body.insts.bound()],
            debug_links: Vec::new(),
            local_heads: [body.insts.bound(), body.blocks.bound(), body.params.len()]
                .map(|len| vec![Default::default(); len]),
            other_heads: HashMap::with_capacity_and_hasher(body.insts.len() / 8, Default::default()),
            has_displaced_local: false,
            shared: Vec::new(),
            serial: Tag::fresh(),
        });
        lists.links.push(Link::default());
        for (_, block) in body.blocks.iter(body.order.first) {
            for (inst, data) in body.insts.iter(block.insts.first) {
                lists.add(inst, data, &body.pool);
            }
        }
        if let Some(side) = &body.side {
            lists.debug_links.reserve(side.records.all.len());
            for place in 0..side.records.all.len() as u32 {
                for place in [DebugUse::Value(place), DebugUse::Address(place)] {
                    lists.add_debug(body.debug_value(place), place);
                }
            }
            for place in side.wrapped_places().into_iter().map(|place| DebugUse::Wrapped(place as u32)) {
                lists.add_debug(body.debug_value(place), place);
            }
        }
        lists
    }

    #[inline(always)]
    fn head(&self, value: Ref) -> Head {
        match self.local_heads.get(column(value)).map(|heads| heads.get(value.slot())) {
            Some(Some(&(owner, head))) if owner == value => head,
            Some(_) if !self.has_displaced_local => Head::default(),
            _ => self.other_heads.get(&value).copied().unwrap_or_default(),
        }
    }

    #[inline(always)]
    fn head_mut(&mut self, value: Ref) -> &mut Head {
        let (column, slot) = (column(value), value.slot());
        let is_usable = |&(owner, _): &(Ref, Head)| owner == value || owner.is_none();
        if self.local_heads.get(column).and_then(|heads| heads.get(slot)).is_some_and(is_usable) {
            let (owner, head) = &mut self.local_heads[column][slot];
            *owner = value;
            return head;
        }
        self.other_head_mut(value)
    }

    fn other_head_mut(&mut self, value: Ref) -> &mut Head {
        if let Some(heads) = self.local_heads.get_mut(column(value)) {
            heads.resize(heads.len().max(value.slot() + 1), Default::default());
            let (owner, head) = &mut heads[value.slot()];
            if *head == Head::default() && !(self.has_displaced_local && self.other_heads.contains_key(&value)) {
                *owner = value;
                return head;
            }
            self.has_displaced_local = true;
        }
        self.other_heads.entry(value).or_insert_with(|| {
            self.shared.extend(value.is_shared().then_some(value));
            Head::default()
        })
    }

    /// Makes the link `id`, and the chain from it to `last`, the start of a value's uses.
    #[inline(always)]
    fn prepend(&mut self, value: Ref, id: LinkId, last: LinkId) {
        let next = std::mem::replace(&mut self.head_mut(value).operands, id);
        self.links[last as usize].next = next;
        self.links[next as usize].previous = last;
    }

    #[inline]
    pub(super) fn link(&mut self, user: Ref, index: usize, value: Ref) {
        let id = self.first_links[user.slot()] + index as LinkId;
        self.links[id as usize] = Link { previous: 0, next: 0, user };
        self.prepend(value, id, id);
    }

    #[inline]
    pub(super) fn unlink(&mut self, user: Ref, index: usize, value: Ref) {
        let id = self.first_links[user.slot()] + index as LinkId;
        let Link { previous, next, .. } = self.links[id as usize];
        self.links[next as usize].previous = previous;
        if previous != 0 {
            self.links[previous as usize].next = next;
        } else {
            self.head_mut(value).operands = next;
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, user: Ref, data: &InstData, pool: &[Ref]) {
        let start = self.links.len();
        if self.first_links.len() <= user.slot() {
            self.first_links.resize(user.slot() + 1, 0);
        }
        self.first_links[user.slot()] = start as LinkId;
        for &operand in data.operands(pool) {
            let id = self.links.len() as LinkId;
            let next = std::mem::replace(&mut self.head_mut(operand).operands, id);
            self.links.push(Link { previous: 0, next, user });
            self.links[next as usize].previous = id;
        }
        if data.operand_room() > FEW_OPERANDS {
            self.links.resize(start + data.operand_room(), Link::default());
        }
    }

    /// The user and operand position of each use of a value.
    #[inline(always)]
    pub(super) fn uses(&self, value: Ref) -> impl Iterator<Item = (Ref, usize)> + Clone {
        let mut cursor = self.head(value).operands;
        std::iter::from_fn(move || (cursor != 0).then(|| self.step(&mut cursor)))
    }

    #[inline(always)]
    fn step(&self, cursor: &mut LinkId) -> (Ref, usize) {
        let Link { next, user, .. } = self.links[*cursor as usize];
        (user, (std::mem::replace(cursor, next) - self.first_links[user.slot()]) as usize)
    }

    /// Hands all uses of `old` to `new`, and shows each to `rewrite`. Returns whether `old` may have debug uses.
    #[inline(always)]
    pub(super) fn move_uses(&mut self, old: Ref, new: Ref, mut rewrite: impl FnMut(Ref, usize)) -> bool {
        let head = match self.local_heads[0].get_mut(old.slot()) {
            Some((owner, head)) if *owner == old && old.is(RefKind::Inst) => head,
            _ => self.head_mut(old),
        };
        let (first, has_debug) = (std::mem::take(&mut head.operands), head.debug != 0);
        let (mut cursor, mut last) = (first, 0);
        while cursor != 0 {
            last = cursor;
            let (user, index) = self.step(&mut cursor);
            rewrite(user, index);
        }
        if first != 0 {
            self.prepend(new, first, last);
        }
        has_debug
    }

    #[inline]
    pub(super) fn add_debug(&mut self, value: Ref, place: DebugUse) {
        if !value.is_none() {
            let id = self.debug_links.len() as LinkId + 1;
            let next = std::mem::replace(&mut self.head_mut(value).debug, id);
            self.debug_links.push((place, next));
        }
    }

    /// The places that have held a value.
    pub(super) fn debug_uses(&self, value: Ref) -> impl Iterator<Item = DebugUse> {
        let link = |id: LinkId| self.debug_links.get((id as usize).wrapping_sub(1));
        std::iter::successors(link(self.head(value).debug), move |&&(_, next)| link(next)).map(|&(place, _)| place)
    }

    /// Hands to `new` those places that have held `old` for which `rewrite` says so, and forgets the rest.
    pub(super) fn move_debug_uses(&mut self, old: Ref, new: Ref, mut rewrite: impl FnMut(DebugUse) -> bool) {
        let mut cursor = std::mem::take(&mut self.head_mut(old).debug);
        while cursor != 0 {
            let (place, next) = self.debug_links[cursor as usize - 1];
            if rewrite(place) {
                self.debug_links[cursor as usize - 1].1 = std::mem::replace(&mut self.head_mut(new).debug, cursor);
            }
            cursor = next;
        }
    }
}
