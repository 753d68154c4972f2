//! Metadata attached to instructions and globals.

use smallvec::SmallVec;

use super::Node;
use crate::ir::Tables;
use crate::ir::storage::Tag;

table_handle! {
    /// The name under which a node is attached, such as `!tbaa`. Those that LLVM knows are constants.
    #[doc(alias = "MDKind")]
    AttachmentKind, fixed = FIXED_NAMES.len() as u32
}

macro_rules! fixed_kinds {
    ($($name:ident = $keyword:literal, $id:literal;)*) => {
        const FIXED_NAMES: &[&str] = &[$($keyword),*];

        impl AttachmentKind {
            $(#[doc = concat!("`!", $keyword, "`")] pub const $name: Self = Self::new($id, Tag::UNIVERSAL);)*

            #[inline]
            fn fixed(name: &[u8]) -> Option<Self> {
                mod spelled { $(pub const $name: &[u8] = $keyword.as_bytes();)* }
                match name { $(spelled::$name => Some(Self::$name),)* _ => None }
            }
        }
    };
}

fixed_kinds! {
    DBG = "dbg", 0;
    TBAA = "tbaa", 1;
    PROF = "prof", 2;
    FPMATH = "fpmath", 3;
    RANGE = "range", 4;
    TBAA_STRUCT = "tbaa.struct", 5;
    INVARIANT_LOAD = "invariant.load", 6;
    ALIAS_SCOPE = "alias.scope", 7;
    NOALIAS = "noalias", 8;
    NONTEMPORAL = "nontemporal", 9;
    MEM_PARALLEL_LOOP_ACCESS = "llvm.mem.parallel_loop_access", 10;
    NONNULL = "nonnull", 11;
    DEREFERENCEABLE = "dereferenceable", 12;
    DEREFERENCEABLE_OR_NULL = "dereferenceable_or_null", 13;
    MAKE_IMPLICIT = "make.implicit", 14;
    UNPREDICTABLE = "unpredictable", 15;
    INVARIANT_GROUP = "invariant.group", 16;
    ALIGN = "align", 17;
    LOOP = "llvm.loop", 18;
    TYPE = "type", 19;
    SECTION_PREFIX = "section_prefix", 20;
    ABSOLUTE_SYMBOL = "absolute_symbol", 21;
    ASSOCIATED = "associated", 22;
    CALLEES = "callees", 23;
    IRR_LOOP = "irr_loop", 24;
    ACCESS_GROUP = "llvm.access.group", 25;
    CALLBACK = "callback", 26;
    PRESERVE_ACCESS_INDEX = "llvm.preserve.access.index", 27;
    VCALL_VISIBILITY = "vcall_visibility", 28;
    NOUNDEF = "noundef", 29;
    ANNOTATION = "annotation", 30;
    NOSANITIZE = "nosanitize", 31;
    FUNC_SANITIZE = "func_sanitize", 32;
    EXCLUDE = "exclude", 33;
    MEMPROF = "memprof", 34;
    CALLSITE = "callsite", 35;
    KCFI_TYPE = "kcfi_type", 36;
    PCSECTIONS = "pcsections", 37;
    ASSIGN_ID = "DIAssignID", 38;
    CORO_OUTSIDE_FRAME = "coro.outside.frame", 39;
    MMRA = "mmra", 40;
    NOALIAS_ADDRSPACE = "noalias.addrspace", 41;
    CALLEE_TYPE = "callee_type", 42;
    NOFREE = "nofree", 43;
    CAPTURES = "captures", 44;
    ALLOC_TOKEN = "alloc_token", 45;
    IMPLICIT_REF = "implicit.ref", 46;
}

/// A node under a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attachment {
    /// The name.
    pub kind: AttachmentKind,
    /// The node.
    pub node: Node,
}

table_handle! {
    /// The attachments of one instruction or global. Equal lists have equal handles.
    Attachments, fixed = 1
}

impl Attachments {
    /// No attachments.
    pub const EMPTY: Self = Self::new(0, Tag::UNIVERSAL);
}

impl crate::ir::storage::Item for Attachment {}

impl Tables {
    /// The attachment kind with this name, without the `!`.
    #[doc(alias = "getMDKindID")]
    #[inline]
    pub fn attachment_kind(&mut self, name: impl AsRef<[u8]>) -> AttachmentKind {
        AttachmentKind::fixed(name.as_ref()).unwrap_or_else(|| {
            let name = self.intern(name);
            AttachmentKind::from_entry(self.metadata.attachment_kinds.intern(name, &[]), self.tag)
        })
    }

    /// The attachment kind with this name, if LLVM or this module knows it.
    pub fn find_attachment_kind(&self, name: impl AsRef<[u8]>) -> Option<AttachmentKind> {
        AttachmentKind::fixed(name.as_ref()).or_else(|| {
            let entry = self.metadata.attachment_kinds.find(self.find_str(name.as_ref())?, &[])?;
            Some(AttachmentKind::from_entry(entry, self.tag))
        })
    }

    /// An attachment kind's name.
    #[inline]
    #[track_caller]
    pub fn attachment_kind_name(&self, kind: AttachmentKind) -> &[u8] {
        match kind.entry(self.tag) {
            Some(entry) => self.bytes(*self.metadata.attachment_kinds.head(entry)),
            None => FIXED_NAMES[kind.id as usize].as_bytes(),
        }
    }

    /// All kinds, by `AttachmentKind::id`.
    pub(crate) fn attachment_kinds(&self) -> impl ExactSizeIterator<Item = AttachmentKind> + use<> {
        let tag = self.tag;
        (0..(FIXED_NAMES.len() + self.metadata.attachment_kinds.len()) as u32)
            .map(move |id| AttachmentKind::new(id, tag))
    }

    /// The list of these attachments. A global may have several of one kind; an instruction may not.
    #[inline]
    #[track_caller]
    pub fn attachment_list(&mut self, attachments: &[Attachment]) -> Attachments {
        if attachments.is_empty() {
            return Attachments::EMPTY;
        }
        for attachment in attachments {
            attachment.kind.entry(self.tag);
            self.check_optional_node(Some(attachment.node));
        }
        let mut sorted = SmallVec::<[Attachment; 8]>::from_slice(attachments);
        sorted.sort_by_key(|attachment| attachment.kind.id);
        Attachments::from_entry(self.metadata.attachments.intern((), &sorted), self.tag)
    }

    /// The attachments in a list, in the order in which LLVM prints them.
    #[inline(always)]
    #[track_caller]
    pub fn attachments(&self, list: Attachments) -> &[Attachment] {
        list.entry(self.tag).map_or(&[], |entry| self.metadata.attachments.get(entry).1)
    }

    /// The first node of one kind in a list.
    #[inline]
    #[track_caller]
    pub fn find_attachment(&self, list: Attachments, kind: AttachmentKind) -> Option<Node> {
        let first = self.attachments(list).iter().find(|attachment| attachment.kind.id >= kind.id);
        first.filter(|attachment| attachment.kind == kind).map(|attachment| attachment.node)
    }

    /// The list with all of one kind replaced by `node`, or removed.
    #[must_use]
    #[track_caller]
    pub fn with_attachment(&mut self, list: Attachments, kind: AttachmentKind, node: Option<Node>) -> Attachments {
        let others = self.attachments(list).iter().copied().filter(|attachment| attachment.kind != kind);
        let all: SmallVec<[Attachment; 8]> = others.chain(node.map(|node| Attachment { kind, node })).collect();
        self.attachment_list(&all)
    }

    /// Every `Attachments::id` is below this.
    pub(crate) fn attachments_bound(&self) -> usize {
        self.metadata.attachments.len() + 1
    }
}
