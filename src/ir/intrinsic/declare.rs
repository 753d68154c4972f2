//! Declaring intrinsics in a module, through a cache.

use hashbrown::HashTable;
use smallvec::SmallVec;

use super::Intrinsic;
use crate::ir::{CallInfo, CallSite, Error, Function, OrPanic, Tables, Type, ensure};

/// A declaration, with all that a plain call of it needs.
#[derive(Clone, Copy)]
pub(crate) struct Declared {
    pub function: Function,
    pub site: CallSite,
}

#[derive(Clone)]
struct Entry {
    intrinsic: Intrinsic,
    overloads: SmallVec<[Type; 3]>,
    declared: Declared,
}

/// Declarations by intrinsic and overload types. A miss falls back on the name, so forgetting is always safe.
#[derive(Clone, Default)]
pub(in crate::ir) struct DeclarationCache(HashTable<Entry>);

/// One multiplication a type. The keys are few, and small numbers that the input cannot choose freely.
#[inline(always)]
fn hash(intrinsic: Intrinsic, overloads: &[Type]) -> u64 {
    let mix = |state: u64, word: u32| (state.rotate_left(26) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = overloads.iter().fold(mix(0, intrinsic.0.into()), |state, ty| mix(state, ty.raw.0));
    mixed ^ mixed >> 32
}

impl DeclarationCache {
    /// To be called before an intrinsic's declaration is erased, renamed or changed.
    pub(in crate::ir) fn clear(&mut self) {
        if !self.0.is_empty() {
            self.0 = HashTable::new();
        }
    }
}

impl Tables {
    /// The declaration of an intrinsic, added if need be. Panics where
    /// [`try_declare_intrinsic`](Self::try_declare_intrinsic) fails.
    ///
    /// ```
    /// # use irena::{Intrinsic, Module, Type};
    /// let mut module = Module::new("demo");
    /// let memset = module.declare_intrinsic(Intrinsic::MEMSET, &[Type::PTR, Type::I64]);
    /// assert_eq!(module.global_name(memset), b"llvm.memset.p0.i64");
    /// ```
    #[doc(alias = "getOrInsertDeclaration", alias = "getDeclaration")]
    #[inline(always)]
    #[track_caller]
    pub fn declare_intrinsic(&mut self, intrinsic: Intrinsic, overloads: &[Type]) -> Function {
        self.try_declare_intrinsic(intrinsic, overloads).or_panic()
    }

    /// The declaration of an intrinsic, added if need be. A hit allocates nothing.
    ///
    /// It is an error if the overload types do not suit it, or if a global of another type has its name.
    #[inline(always)]
    #[track_caller]
    pub fn try_declare_intrinsic(&mut self, intrinsic: Intrinsic, overloads: &[Type]) -> Result<Function, Error> {
        self.declared(intrinsic, overloads).map(|declared| declared.function)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn declared(&mut self, intrinsic: Intrinsic, overloads: &[Type]) -> Result<Declared, Error> {
        let is_it = |entry: &Entry| entry.intrinsic == intrinsic && entry.overloads[..] == *overloads;
        match self.intrinsics.0.find(hash(intrinsic, overloads), is_it) {
            Some(entry) => Ok(entry.declared),
            None => self.declare_by_name(intrinsic, overloads),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn declare_by_name(&mut self, intrinsic: Intrinsic, overloads: &[Type]) -> Result<Declared, Error> {
        let ty = self.try_intrinsic_type(intrinsic, overloads)?;
        let name = self.intrinsic_name(intrinsic, overloads, ty);
        let name = self.intern(name);
        let global = self.global_named(name).unwrap_or_else(|| {
            let mut data = self.plain_function(ty);
            data.as_function_mut().expect("it is a function").attributes = self.intrinsic_attributes(intrinsic, ty);
            let global = self.add_unnamed_global(data);
            self.bind_name(global, name, Some(intrinsic));
            global
        });
        let found = self.global(global);
        let fits = found.value_type == ty && found.as_function().is_some();
        let name = self.bytes(name).escape_ascii();
        ensure!(fits, "@{name} has type {}, expected {}", self.show_type(found.value_type), self.show_type(ty));
        let declared = Declared { function: Function::from_global(global), site: self.call_site(CallInfo::new(ty)) };
        let entry = Entry { intrinsic, overloads: overloads.into(), declared };
        self.intrinsics
            .0
            .insert_unique(hash(intrinsic, overloads), entry, |entry| hash(entry.intrinsic, &entry.overloads));
        Ok(declared)
    }
}
