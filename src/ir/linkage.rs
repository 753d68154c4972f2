//! The keywords that say how a global is linked.

keywords! {
    /// How a global is merged with others of its name.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Linkage {
        #[default]
        External = "external", 0;
        AvailableExternally = "available_externally", 12;
        LinkOnce = "linkonce", 18;
        LinkOnceOdr = "linkonce_odr", 19;
        Weak = "weak", 16;
        WeakOdr = "weak_odr", 17;
        Appending = "appending", 2;
        Internal = "internal", 3;
        Private = "private", 9;
        ExternWeak = "extern_weak", 7;
        Common = "common", 8;
    }
}

impl Linkage {
    /// Whether other modules cannot see the global.
    pub const fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }

    /// Whether the linker may put a definition that behaves differently in its place.
    pub const fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::ExternWeak | Self::Common)
    }

    /// Whether the linker may put any other definition in its place.
    pub const fn is_weak_for_linker(self) -> bool {
        self.is_interposable() || matches!(self, Self::LinkOnceOdr | Self::WeakOdr)
    }

    /// Whether the global may be dropped when its module does not use it.
    pub const fn is_discardable(self) -> bool {
        self.is_local() || matches!(self, Self::LinkOnce | Self::LinkOnceOdr | Self::AvailableExternally)
    }
}

keywords! {
    /// Whether a global is seen outside its shared object.
    #[derive(Default)]
    pub enum Visibility {
        #[default]
        Default = "default", 0;
        Hidden = "hidden", 1;
        Protected = "protected", 2;
    }
}

keywords! {
    /// Whether a global crosses the edge of a DLL.
    pub enum DllStorage {
        Import = "dllimport", 1;
        Export = "dllexport", 2;
    }
}

keywords! {
    /// How a thread-local variable is reached. The text form leaves the general model unnamed.
    pub enum ThreadLocal {
        GeneralDynamic = "generaldynamic", 1;
        LocalDynamic = "localdynamic", 2;
        InitialExec = "initialexec", 3;
        LocalExec = "localexec", 4;
    }
}

keywords! {
    /// Where a global's address does not matter.
    pub enum UnnamedAddr {
        Local = "local_unnamed_addr", 2;
        Global = "unnamed_addr", 1;
    }
}

keywords! {
    /// How far away a variable may be.
    #[non_exhaustive]
    pub enum CodeModel {
        Tiny = "tiny", 1;
        Small = "small", 2;
        Kernel = "kernel", 3;
        Medium = "medium", 4;
        Large = "large", 5;
    }
}

keywords! {
    /// How the linker chooses among comdats of one name.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum ComdatKind {
        #[default]
        Any = "any", 1;
        ExactMatch = "exactmatch", 2;
        Largest = "largest", 3;
        NoDeduplicate = "nodeduplicate", 4;
        SameSize = "samesize", 5;
    }
}
