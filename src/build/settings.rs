//! What a builder gives every instruction that it adds, and changing that for a while.

use std::ops::{Deref, DerefMut};

use super::{Builder, StrictFp, strict_fp};
use crate::ir::{AttachmentKind, Attachments, AttrKind, AttrPlace, Flags, Inst, Node, Op, Position, Str, Type, Value};

#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub location: Option<Node>,
    folding: bool,
    /// Whether all below are at their defaults, so that the quick route has one thing to ask.
    pub is_plain: bool,
    fast_math: Flags,
    fpmath: Option<Node>,
    pub strict_fp: Option<StrictFp>,
    attachments: Attachments,
}

impl Settings {
    pub(super) const PLAIN: Self = Self {
        location: None,
        folding: true,
        is_plain: true,
        fast_math: Flags::empty(),
        fpmath: None,
        strict_fp: None,
        attachments: Attachments::EMPTY,
    };

    fn change(&mut self, change: impl FnOnce(&mut Self)) {
        change(self);
        self.is_plain = self.fast_math.is_empty()
            && self.fpmath.is_none()
            && self.strict_fp.is_none()
            && self.attachments == Attachments::EMPTY;
    }

    pub(super) fn folds(&self, op: Op) -> bool {
        self.folding && (self.strict_fp.is_none() || strict_fp::constrained(op).is_none())
    }

    /// The same, but for floating-point flags and accuracy.
    pub(super) fn without_fast_math(mut self) -> Self {
        self.change(|settings| (settings.fast_math, settings.fpmath) = (Flags::empty(), None));
        self
    }
}

/// A [`Builder`] whose settings go back to what they were when this is dropped.
///
/// As a temporary it covers one call:
///
/// ```
/// # use irena::ir::{Flags, Module, Type};
/// # let mut module = Module::new("demo");
/// # let function = module.add_function("f", &[Type::FLOAT], Type::FLOAT);
/// # let mut b = module.define(function);
/// let x = b.arg(0);
/// let twice = b.named("twice").with_fast_math(Flags::NNAN).fmul(x, 2.0);
/// # b.ret(twice);
/// assert!(b.view().to_string().contains("%twice = fmul nnan float %0, 2.000000e+00"));
/// ```
#[doc(alias = "InsertPointGuard", alias = "FastMathFlagGuard")]
#[must_use = "the settings go back as soon as it is dropped"]
pub struct Scoped<'b, 'm> {
    builder: &'b mut Builder<'m>,
    settings: Settings,
    position: Option<Position>,
    /// With the builder's [`latest`](Builder::latest) at the start.
    name: Option<(Str, [Option<Inst>; 2])>,
}

impl Drop for Scoped<'_, '_> {
    fn drop(&mut self) {
        let builder = &mut *self.builder;
        if let Some((name, earlier)) = self.name.filter(|_| !std::thread::panicking())
            && let Some(last) =
                builder.latest().into_iter().zip(earlier).find_map(|(now, then)| now.filter(|_| now != then))
        {
            let name = smallvec::SmallVec::<[u8; 64]>::from_slice(builder.bytes(name));
            builder.set_name(last, name);
        }
        builder.settings = self.settings;
        if let Some(position) = self.position {
            builder.set_position(position);
        }
    }
}

impl<'m> Deref for Scoped<'_, 'm> {
    type Target = Builder<'m>;

    fn deref(&self) -> &Builder<'m> {
        self.builder
    }
}

impl DerefMut for Scoped<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.builder
    }
}

impl<'m> Builder<'m> {
    /// The debug location that new instructions get.
    #[doc(alias = "getCurrentDebugLocation")]
    #[inline]
    pub fn current_location(&self) -> Option<Node> {
        self.settings.location
    }

    /// Sets the debug location that new instructions get.
    #[doc(alias = "SetCurrentDebugLocation", alias = "set_current_debug_location")]
    #[inline]
    #[track_caller]
    pub fn set_current_location(&mut self, location: Option<Node>) {
        self.check_optional_node(location);
        self.settings.location = location;
    }

    /// Whether operations on constants give constants, as they do at first, or instructions.
    pub fn folding(&self) -> bool {
        self.settings.folding
    }

    /// Turns [`folding`](Self::folding) on or off.
    #[doc(alias = "NoFolder")]
    pub fn set_folding(&mut self, folding: bool) {
        self.settings.folding = folding;
    }

    /// The fast-math flags that new floating-point instructions and calls get.
    #[doc(alias = "getFastMathFlags")]
    pub fn fast_math(&self) -> Flags {
        self.settings.fast_math
    }

    /// Sets the [`fast_math`](Self::fast_math) flags. Panics on any other flag.
    #[doc(alias = "setFastMathFlags")]
    #[track_caller]
    pub fn set_fast_math(&mut self, flags: Flags) {
        assert!(Flags::FAST.contains(flags), "{flags:?} are not all fast-math flags");
        self.settings.change(|settings| settings.fast_math = flags);
    }

    /// The `!fpmath` of new instructions and calls with a floating-point result.
    #[doc(alias = "getDefaultFPMathTag")]
    pub fn fpmath(&self) -> Option<Node> {
        self.settings.fpmath
    }

    /// Sets or removes the [`fpmath`](Self::fpmath).
    #[doc(alias = "setDefaultFPMathTag")]
    #[track_caller]
    pub fn set_fpmath(&mut self, accuracy: Option<Node>) {
        self.check_optional_node(accuracy);
        self.settings.change(|settings| settings.fpmath = accuracy);
    }

    /// What floating-point operations may assume, if they are [constrained](Self::set_strict_fp).
    #[doc(alias = "getIsFPConstrained")]
    pub fn strict_fp(&self) -> Option<StrictFp> {
        self.settings.strict_fp
    }

    /// With `Some`, floating-point operations become constrained intrinsics and calls get `strictfp`.
    /// The function needs that attribute too.
    #[doc(alias = "setIsFPConstrained")]
    pub fn set_strict_fp(&mut self, mode: Option<StrictFp>) {
        self.settings.change(|settings| settings.strict_fp = mode);
    }

    /// The metadata of one kind that every new instruction gets.
    pub fn default_attachment(&self, kind: AttachmentKind) -> Option<Node> {
        match kind {
            AttachmentKind::DBG => self.current_location(),
            _ => self.find_attachment(self.settings.attachments, kind),
        }
    }

    /// Sets or removes metadata that every new instruction gets, such as `!nosanitize`.
    #[doc(alias = "SetNoSanitizeMetadata", alias = "AddOrRemoveMetadataToCopy")]
    #[track_caller]
    pub fn set_default_attachment(&mut self, kind: AttachmentKind, node: Option<Node>) {
        if kind == AttachmentKind::DBG {
            return self.set_current_location(node);
        }
        let old = self.settings.attachments;
        let new = self.with_attachment(old, kind, node);
        self.settings.change(|settings| settings.attachments = new);
    }

    /// The builder, until the result is dropped; then its settings and debug location go back.
    pub fn scoped(&mut self) -> Scoped<'_, 'm> {
        Scoped { settings: self.settings, builder: self, position: None, name: None }
    }

    /// As [`scoped`](Self::scoped), at another position. The position goes back too.
    pub fn at(&mut self, position: Position) -> Scoped<'_, 'm> {
        let mut scoped = self.scoped();
        scoped.position = Some(scoped.builder.position());
        scoped.set_position(position);
        scoped
    }

    /// As [`scoped`](Self::scoped), and the last instruction that it adds gets this name.
    #[track_caller]
    pub fn named(&mut self, name: impl AsRef<[u8]>) -> Scoped<'_, 'm> {
        let name = (self.intern(name), self.latest());
        let mut scoped = self.scoped();
        scoped.name = Some(name);
        scoped
    }

    /// The two places where something just added can be: before the position, and among the entry block's slots.
    fn latest(&self) -> [Option<Inst>; 2] {
        [self.previous_inst().map(|inst| inst.id()), self.last_entry_alloca]
    }

    /// As [`scoped`](Self::scoped), with these fast-math flags added to the builder's.
    #[doc(alias = "FMFSource")]
    #[track_caller]
    pub fn with_fast_math(&mut self, flags: Flags) -> Scoped<'_, 'm> {
        let mut scoped = self.scoped();
        let flags = scoped.fast_math() | flags;
        scoped.set_fast_math(flags);
        scoped
    }

    /// As [`scoped`](Self::scoped), with this metadata on all that it adds: `!tbaa`, `!range`, `!prof` and so on.
    #[doc(alias = "AAMDNodes")]
    #[track_caller]
    pub fn with_metadata(&mut self, kind: AttachmentKind, node: impl Into<Option<Node>>) -> Scoped<'_, 'm> {
        let mut scoped = self.scoped();
        scoped.set_default_attachment(kind, node.into());
        scoped
    }

    #[inline(never)]
    #[track_caller]
    pub(super) fn put_with_settings(&mut self, mut op: Op, mut flags: Flags, ty: Type, operands: &[Value]) -> Inst {
        let Settings { fast_math, fpmath, mut attachments, .. } = self.settings;
        if self.settings.strict_fp.is_some() {
            if let Some(intrinsic) = strict_fp::constrained(op) {
                return self.put_constrained(intrinsic, op, flags, ty, operands);
            }
            if let Some(site) = op.call_site() {
                op = op.with_call_site(self.changed_call_site(site, |tables, info| {
                    info.attributes = tables.with_attr(info.attributes, AttrPlace::Function, AttrKind::StrictFp);
                }));
            }
        }
        if op.allowed_flags() == Flags::FAST && (matches!(op, Op::FCmp(_)) || self.takes_fast_math(ty)) {
            flags |= fast_math;
            if fpmath.is_some() && self.scalar_type(ty).is_float() {
                attachments = self.with_attachment(attachments, AttachmentKind::FPMATH, fpmath);
            }
        }
        let inst = self.put_as_is(op, flags, ty, operands);
        self.set_attachments(inst, attachments);
        inst
    }
}

impl std::fmt::Debug for Scoped<'_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Scoped").field(&self.builder).finish()
    }
}
