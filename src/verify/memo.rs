//! Answers about large things that many places can share, so that each is gone through once.

use std::cell::{OnceCell, RefCell};
use std::hash::Hash;

use super::calls::AbiAttributes;
use super::debug::ExpressionSummary;
use super::lookup::{Through, follow};
use crate::ir::storage::HashMap;
use crate::ir::{AttachmentKind, AttrList, Field, GlobalData, Metadata, Module, Node, NodeRef, Value};

/// Up to this many parts, going through them again costs less than a look-up.
const FEW_PARTS: usize = 32;

/// The answers to one question.
pub(super) struct Memo<K, V>(RefCell<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V: Copy> Memo<K, V> {
    /// What `work` says about something with so many parts. It may ask the memo about other things.
    #[inline(always)]
    pub fn answer(&self, key: K, parts: usize, work: impl FnOnce() -> V) -> V {
        if parts <= FEW_PARTS { work() } else { self.remembered(key, work) }
    }

    #[inline(never)]
    fn remembered(&self, key: K, work: impl FnOnce() -> V) -> V {
        if let Some(&known) = self.0.borrow().get(&key) {
            return known;
        }
        let answer = work();
        self.0.borrow_mut().insert(key, answer);
        answer
    }
}

/// What the fields of a list are tested for. Each stands for one test.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Items {
    Integers,
    Strings,
    /// What an instruction's attachment of this kind holds.
    OfAttachment(AttachmentKind),
    /// What the list in this field of a debug node holds.
    OfField(Field),
    /// What one allocation context of `!memprof` holds.
    OfAllocationContext,
    CallEdges,
}

#[derive(Default)]
pub(super) struct Memos {
    lists: Memo<(Node, Items), bool>,
    pub expressions: Memo<Node, Option<ExpressionSummary>>,
    pub abi_attributes: Memo<AttrList, AbiAttributes>,
    /// Where each chain of pointers ends, by any of its links.
    bases: RefCell<HashMap<(Through, Value), Value>>,
    semantic_interposition: OnceCell<bool>,
}

impl Memos {
    /// Whether all fields of the list pass the test.
    #[inline(always)]
    pub fn all(&self, list: NodeRef<'_>, items: Items, test: impl FnMut(Metadata) -> bool) -> bool {
        self.of_list(list, items, || list.fields().all(test))
    }

    /// As [`all`](Self::all), for a test of the list as a whole.
    #[inline(always)]
    pub fn of_list(&self, list: NodeRef<'_>, items: Items, test: impl FnOnce() -> bool) -> bool {
        self.lists.answer((list.id(), items), list.len(), test)
    }

    /// As [`follow`], where `next` is one step through a pointer.
    pub fn base(&self, through: Through, start: Value, next: impl Fn(Value) -> Option<Value>) -> Value {
        let (mut bases, mut links) = (self.bases.borrow_mut(), Vec::new());
        let last = follow(start, |link| {
            links.push(link);
            if bases.contains_key(&(through, link)) { None } else { next(link) }
        });
        let base = bases.get(&(through, last)).copied().unwrap_or(last);
        bases.extend(links.into_iter().map(|link| ((through, link), base)));
        base
    }

    /// Whether another definition may take the global's place when the program is linked or loaded.
    pub fn is_interposable(&self, module: &Module, data: &GlobalData) -> bool {
        let is_on = || module.int_flag("SemanticInterposition").is_some_and(|on| on != 0);
        data.linkage.is_interposable() || (!data.is_dso_local() && *self.semantic_interposition.get_or_init(is_on))
    }
}
