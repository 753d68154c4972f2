//! What instructions say about memory.

use crate::ir::storage::Tag;
use crate::ir::{AddressSpace, Align, Error, OrPanic, Tables, Type, ensure, limits};

keywords! {
    /// How an atomic operation is ordered with others.
    ///
    /// Variants compare in the order of declaration, although `Release` is no stronger than `Acquire`.
    pub enum AtomicOrdering {
        Unordered = "unordered", 1;
        Monotonic = "monotonic", 2;
        Acquire = "acquire", 3;
        Release = "release", 4;
        AcqRel = "acq_rel", 5;
        SeqCst = "seq_cst", 6;
    }
}

keywords! {
    /// What an `atomicrmw` does.
    #[non_exhaustive]
    pub enum RmwOp {
        Xchg = "xchg", 0;
        Add = "add", 1;
        Sub = "sub", 2;
        And = "and", 3;
        Nand = "nand", 4;
        Or = "or", 5;
        Xor = "xor", 6;
        Max = "max", 7;
        Min = "min", 8;
        UMax = "umax", 9;
        UMin = "umin", 10;
        FAdd = "fadd", 11;
        FSub = "fsub", 12;
        FMax = "fmax", 13;
        FMin = "fmin", 14;
        UIncWrap = "uinc_wrap", 15;
        UDecWrap = "udec_wrap", 16;
        USubCond = "usub_cond", 17;
        USubSat = "usub_sat", 18;
        FMaximum = "fmaximum", 19;
        FMinimum = "fminimum", 20;
    }
}

impl RmwOp {
    /// Whether it works on floating-point numbers.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMax | Self::FMin | Self::FMaximum | Self::FMinimum)
    }
}

table_handle! {
    /// The threads that an atomic operation synchronises with.
    SyncScope, fixed = 2
}

impl SyncScope {
    /// `syncscope("singlethread")`
    pub const SINGLE_THREAD: Self = Self::new(0, Tag::UNIVERSAL);
    /// All threads: the default.
    pub const SYSTEM: Self = Self::new(1, Tag::UNIVERSAL);
    const FIXED_NAMES: [&[u8]; 2] = [b"singlethread", b""];
}

/// How an instruction reaches memory. An [`Align`] converts into a plain access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The alignment of the address.
    pub align: Align,
    /// `volatile`
    pub volatile: bool,
    /// The ordering, if it is atomic.
    pub ordering: Option<AtomicOrdering>,
    /// The scope of an atomic access.
    pub scope: SyncScope,
}

impl From<Align> for Access {
    #[inline(always)]
    fn from(align: Align) -> Self {
        Self { align, volatile: false, ordering: None, scope: SyncScope::SYSTEM }
    }
}

/// What is fixed about a `cmpxchg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CmpXchg {
    /// The access, with the ordering on success.
    pub access: Access,
    /// The ordering on failure.
    pub failure: AtomicOrdering,
    /// Whether it may fail although the values are equal.
    pub weak: bool,
}

/// What is fixed about an `alloca`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alloca {
    /// The type of one element.
    pub ty: Type,
    /// The alignment of the slot.
    pub align: Align,
    /// The address space of the result.
    pub address_space: AddressSpace,
    /// `inalloca`
    pub inalloca: bool,
    /// `swifterror`
    pub swifterror: bool,
}

impl Alloca {
    /// An ordinary slot.
    pub const fn new(ty: Type, align: Align, address_space: AddressSpace) -> Self {
        Self { ty, align, address_space, inalloca: false, swifterror: false }
    }
}

impl Tables {
    /// The synchronisation scope with this name. Panics beyond [`limits::SYNC_SCOPES`].
    #[track_caller]
    pub fn sync_scope(&mut self, name: impl AsRef<[u8]>) -> SyncScope {
        self.try_sync_scope(name.as_ref()).or_panic()
    }

    pub(crate) fn try_sync_scope(&mut self, name: &[u8]) -> Result<SyncScope, Error> {
        if let Some(id) = SyncScope::FIXED_NAMES.iter().position(|&fixed| fixed == name) {
            return Ok(SyncScope::new(id as u32, self.tag));
        }
        let name = self.intern(name);
        let fits = self.sync_scopes().len() < limits::SYNC_SCOPES || self.sync_scopes.find(name, &[]).is_some();
        ensure!(fits, "more than {} synchronisation scopes", limits::SYNC_SCOPES);
        Ok(SyncScope::from_entry(self.sync_scopes.intern(name, &[]), self.tag))
    }

    /// A scope's name; empty for [`SyncScope::SYSTEM`].
    #[track_caller]
    pub fn sync_scope_name(&self, scope: SyncScope) -> &[u8] {
        match scope.entry(self.tag) {
            Some(entry) => self.bytes(*self.sync_scopes.head(entry)),
            None => SyncScope::FIXED_NAMES[scope.id as usize],
        }
    }

    /// All scopes, by `SyncScope::id`.
    pub(crate) fn sync_scopes(&self) -> impl ExactSizeIterator<Item = SyncScope> + use<> {
        let tag = self.tag;
        (0..(SyncScope::FIXED_NAMES.len() + self.sync_scopes.len()) as u32).map(move |id| SyncScope::new(id, tag))
    }
}
