//! What a front end says about one variable, and the names that follow from it.

use super::shell::Origin;
use crate::build::Site;
use crate::ir::{Linkage, Tables};
use crate::{Function, Global, Type};

/// A variable, with what its global does not tell. A [`Global`] converts into one with nothing more.
///
/// Linkage, visibility, comdat and thread-local mode are read from the global. One that is `linkonce_odr` or
/// `weak_odr` counts as `inline`, unless it is said to be a template instance or `selectany`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Variable<'a> {
    pub(super) global: Global,
    pub(super) position: Option<u64>,
    pub(super) destructor: Option<Destructor>,
    pub(super) priority: Option<u16>,
    pub(super) init_seg: Option<&'a str>,
    pub(super) guard_name: Option<&'a str>,
    pub(super) guard_bit: u32,
    pub(super) is_template_instance: bool,
    pub(super) is_constant: bool,
    pub(super) is_constinit: bool,
    is_select_any: bool,
    mangled_name: Option<&'a str>,
    file: Option<&'a str>,
    site: Option<Site>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Destructor {
    pub function: Function,
    /// For an array, the type and number of its elements.
    pub elements: Option<(Type, u64)>,
}

impl From<Global> for Variable<'_> {
    fn from(global: Global) -> Self {
        Self::new(global)
    }
}

impl<'a> Variable<'a> {
    /// An ordinary variable of the main file, with no destructor.
    pub fn new(global: Global) -> Self {
        Self {
            global,
            position: None,
            destructor: None,
            priority: None,
            init_seg: None,
            guard_name: None,
            guard_bit: 0,
            is_template_instance: false,
            is_constant: false,
            is_constinit: false,
            is_select_any: false,
            mangled_name: None,
            file: None,
            site: None,
        }
    }

    /// Its rank in the source. Without one it comes after all variables so far.
    pub fn position(self, position: u64) -> Self {
        Self { position: Some(position), ..self }
    }

    /// With a destructor, whose one parameter is the object's address.
    pub fn destructor(self, function: Function) -> Self {
        Self { destructor: Some(Destructor { function, elements: None }), ..self }
    }

    /// With a destructor that runs on each of `count` elements, from the last to the first.
    pub fn array_destructor(self, function: Function, element: Type, count: u64) -> Self {
        Self { destructor: (count > 0).then_some(Destructor { function, elements: Some((element, count)) }), ..self }
    }

    /// With `init_priority`. Lower numbers run first.
    pub fn priority(self, priority: u16) -> Self {
        Self { priority: Some(priority), ..self }
    }

    /// Under `#pragma init_seg` with this section. `compiler`, `lib` and `user` are `.CRT$XCC`, `.CRT$XCL` and
    /// `.CRT$XCU`.
    pub fn init_seg(self, section: &'a str) -> Self {
        Self { init_seg: Some(section).filter(|&section| section != ".CRT$XCU"), ..self }
    }

    /// An instance of a template, or a static member of one. Its initialiser has no order among the others.
    pub fn template_instance(self) -> Self {
        Self { is_template_instance: true, ..self }
    }

    /// With `__declspec(selectany)`.
    pub fn select_any(self) -> Self {
        Self { is_select_any: true, ..self }
    }

    /// Never written once it is initialised.
    pub fn constant(self) -> Self {
        Self { is_constant: true, ..self }
    }

    /// A thread-local variable that is `constinit` in every unit. Without a destructor, none goes through its wrapper.
    pub fn constinit(self) -> Self {
        Self { is_constinit: true, ..self }
    }

    /// The variable's name as it stands within those of its helpers: `N1n1aE` in `_ZGVN1n1aE`, or `a@n@@` in
    /// `??__Ea@n@@YAXXZ`. The default comes from the symbol. With Microsoft's ABI that is not clang's name for a
    /// variable template, a local static, or a variable in an unnamed namespace.
    pub fn mangled_name(self, name: &'a str) -> Self {
        Self { mangled_name: Some(name), ..self }
    }

    /// The name of its guard. Microsoft's ABI needs it for a static that other compilers' units share.
    pub fn guard_name(self, name: &'a str) -> Self {
        Self { guard_name: Some(name), ..self }
    }

    /// Its bit, where Microsoft's ABI has statics that do not lock share a guard. Panics beyond 31.
    #[track_caller]
    pub fn guard_bit(self, bit: u32) -> Self {
        assert!(bit < u32::BITS, "a guard has no bit {bit}");
        Self { guard_bit: bit, ..self }
    }

    /// The file that defines it, for the ignore list.
    pub fn file(self, file: &'a str) -> Self {
        Self { file: Some(file), ..self }
    }

    /// Where it is defined, for debug information.
    pub fn site(self, site: Site) -> Self {
        Self { site: Some(site), ..self }
    }

    #[track_caller]
    pub(super) fn check_definition(&self, tables: &Tables) {
        let name = |global: Global| tables.global_name(global).escape_ascii();
        let is_defined = tables.initializer(self.global).is_some();
        assert!(is_defined, "@{} is not the definition of a variable", name(self.global));
        if let Some(Destructor { function, .. }) = self.destructor {
            let params = tables.signature(tables.global(function).value_type).params;
            let takes_object = matches!(params, [object] if object.is_pointer());
            assert!(takes_object, "the destructor @{} must take one pointer", name(function.into()));
        }
    }

    pub(super) fn origin(&self, tables: &mut Tables) -> Origin {
        Origin { file: self.file.map(|file| tables.intern(file)), site: self.site }
    }

    fn is_odr(&self, tables: &Tables) -> bool {
        matches!(tables.global(self.global).linkage, Linkage::LinkOnceOdr | Linkage::WeakOdr)
    }

    pub(super) fn is_inline(&self, tables: &Tables) -> bool {
        self.is_odr(tables) && !self.is_template_instance && !self.is_select_any
    }

    /// Whether it gets a list entry of its own.
    pub(super) fn is_unordered(&self, tables: &Tables) -> bool {
        self.is_odr(tables) || self.is_template_instance || self.is_select_any
    }

    /// Whether its initialiser may be reached more than once.
    pub(super) fn needs_guard(&self, tables: &Tables) -> bool {
        let data = tables.global(self.global);
        data.linkage.is_weak_for_linker() || self.is_template_instance && data.thread_local.is_some()
    }

    /// The symbol, without the byte that turns off the target's prefix.
    pub(super) fn symbol<'t>(&self, tables: &'t Tables) -> &'t [u8] {
        let symbol = tables.global_name(self.global);
        symbol.strip_prefix(b"\x01").unwrap_or(symbol)
    }

    pub(super) fn itanium_helper(&self, tables: &Tables, prefix: &str) -> Vec<u8> {
        let symbol = self.symbol(tables);
        match self.mangled_name.map(str::as_bytes).or(symbol.strip_prefix(b"_Z")) {
            Some(name) => [prefix.as_bytes(), name].concat(),
            None => [prefix.as_bytes(), itoa::Buffer::new().format(symbol.len()).as_bytes(), symbol].concat(),
        }
    }

    pub(super) fn microsoft_helper(&self, tables: &Tables, prefix: &str) -> Vec<u8> {
        let symbol = self.symbol(tables);
        // A static member's whole symbol is used, and so is an unmangled one.
        let (name, end) = match self.mangled_name {
            Some(name) => (name.as_bytes(), ""),
            None => (plain_microsoft_name(symbol).unwrap_or(symbol), "@@"),
        };
        [prefix.as_bytes(), name, end.as_bytes(), b"YAXXZ"].concat()
    }
}

/// The `a@n` of `?a@n@@3HA`: a variable in named namespaces.
fn plain_microsoft_name(symbol: &[u8]) -> Option<&[u8]> {
    let rest = symbol.strip_prefix(b"?")?;
    let (name, kind) = rest.split_at(memchr::memmem::find(rest, b"@@")?);
    (kind.starts_with(b"@@3") && !name.contains(&b'?')).then_some(name)
}
