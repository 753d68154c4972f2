//! What is fixed about a call, interned, since most calls share it with many others.

use smallvec::SmallVec;

use crate::ir::storage::{Inline, Interner};
use crate::ir::{AttrList, CallingConvention, Str, Tables, Type};

keywords! {
    /// What a `call` says about reusing its caller's frame.
    pub enum TailCall {
        Tail = "tail";
        MustTail = "musttail";
        NoTail = "notail";
    }
}

table_handle! {
    /// An interned [`CallInfo`].
    CallSite
}

/// All about a call but its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallInfo<'m> {
    /// The function type that the callee is called with.
    pub ty: Type,
    /// The attributes of the call, its result and its arguments.
    pub attributes: AttrList,
    /// The calling convention.
    pub convention: CallingConvention,
    /// The operand bundles.
    pub bundles: &'m [BundleShape],
}

impl CallInfo<'_> {
    /// A C call of this function type, with no attributes or bundles.
    #[inline]
    pub const fn new(ty: Type) -> Self {
        Self { ty, attributes: AttrList::EMPTY, convention: CallingConvention::C, bundles: &[] }
    }

    /// How many operands the bundles have together.
    #[inline]
    pub(crate) fn bundle_operand_count(&self) -> usize {
        self.bundles.iter().map(|bundle| bundle.len as usize).sum()
    }
}

/// An operand bundle without its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BundleShape {
    /// The tag, such as `deopt`.
    pub tag: Str,
    /// How many operands it has.
    pub len: u32,
}

pub(in crate::ir) type CallTable = Interner<(Type, AttrList, CallingConvention), BundleShape, Inline<2>>;

impl crate::ir::storage::Item for BundleShape {}

impl Tables {
    /// The handle for calls like this. Panics unless the type is a function type.
    #[inline]
    #[track_caller]
    pub fn call_site(&mut self, info: CallInfo<'_>) -> CallSite {
        assert!(info.ty.is_function(), "a call needs a function type, not {}", self.show_type(info.ty));
        self.check_type(info.ty);
        info.attributes.tag.check(self.tag, "attribute list");
        for bundle in info.bundles {
            bundle.tag.tag.check(self.tag, "string");
        }
        CallSite { id: self.calls.intern((info.ty, info.attributes, info.convention), info.bundles), tag: self.tag }
    }

    /// What a call site says.
    #[inline(always)]
    #[track_caller]
    pub fn call_info(&self, site: CallSite) -> CallInfo<'_> {
        site.tag.check(self.tag, "call site");
        let (&(ty, attributes, convention), bundles) = self.calls.get(site.id);
        CallInfo { ty, attributes, convention, bundles }
    }

    /// A call site like this one, after `change` has had its way with the description.
    #[must_use]
    #[track_caller]
    pub fn changed_call_site(&mut self, site: CallSite, change: impl FnOnce(&mut Self, &mut CallInfo<'_>)) -> CallSite {
        let CallInfo { ty, attributes, convention, bundles } = self.call_info(site);
        let bundles = SmallVec::<[BundleShape; 4]>::from_slice(bundles);
        let mut info = CallInfo { ty, attributes, convention, bundles: &bundles };
        change(self, &mut info);
        self.call_site(info)
    }

    /// Every `CallSite::id` is below this.
    pub(crate) fn call_site_bound(&self) -> usize {
        self.calls.len()
    }
}
