//! Declaring intrinsics in a module, through a cache.

use hashbrown::HashTable;
use smallvec::SmallVec;

use super::Intrinsic;
use crate::ir::{CallInfo, CallSite, Error, Function, OrPanic, Tables, Type, ensure, invalid};

/// A declaration, with all that a plain call of it needs.
#[derive(Clone, Copy)]
pub(crate) struct Declared {
    pub function: Function,
    pub site: CallSite,
    pub result: Type,
}

/// What the types of a key are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum By {
    Overloads,
    /// Those of a well-typed call, so that a hit needs neither deduction nor a type check.
    Arguments,
}

#[derive(Clone, Copy)]
struct Key<'a>(Intrinsic, By, &'a [Type]);

#[derive(Clone)]
struct Entry {
    intrinsic: Intrinsic,
    by: By,
    types: SmallVec<[Type; 4]>,
    declared: Declared,
}

/// Declarations by intrinsic and types. A miss falls back on the name, so forgetting is always safe.
#[derive(Clone, Default)]
pub(in crate::ir) struct DeclarationCache {
    /// While there is one entry it is here, so that a small module needs no table.
    only: Option<Entry>,
    several: HashTable<Entry>,
}

impl Entry {
    fn hash(&self) -> u64 {
        Key(self.intrinsic, self.by, &self.types).hash()
    }

    #[inline(always)]
    fn has(&self, key: Key<'_>) -> bool {
        self.intrinsic == key.0 && self.by == key.1 && self.types[..] == *key.2
    }
}

impl Key<'_> {
    /// The first type and the last tell nearly all instances of an intrinsic apart, and need no loop.
    #[inline(always)]
    fn hash(self) -> u64 {
        let types = match self.2 {
            [] => 0,
            all => u64::from(all[0].raw.0) << 32 | u64::from(all[all.len() - 1].raw.0),
        };
        let mixed = (types ^ u64::from(self.0.0) << 10 ^ self.1 as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        mixed ^ mixed >> 32
    }
}

impl DeclarationCache {
    #[inline(always)]
    fn get(&self, key: Key<'_>) -> Option<&Declared> {
        let entry = match &self.only {
            Some(only) => Some(only).filter(|only| only.has(key)),
            None => self.several.find(
                key.hash(),
                #[inline(always)]
                |entry| entry.has(key),
            ),
        };
        entry.map(|entry| &entry.declared)
    }

    fn insert(&mut self, key: Key<'_>, declared: Declared) {
        let entry = Entry { intrinsic: key.0, by: key.1, types: SmallVec::from_slice(key.2), declared };
        if self.is_empty() {
            self.only = Some(entry);
            return;
        }
        for entry in self.only.take().into_iter().chain([entry]) {
            self.several.insert_unique(entry.hash(), entry, Entry::hash);
        }
    }

    fn is_empty(&self) -> bool {
        self.only.is_none() && self.several.is_empty()
    }

    /// To be called before an intrinsic's declaration is erased, renamed or changed.
    pub(in crate::ir) fn clear(&mut self) {
        if !self.is_empty() {
            *self = Self::default();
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
        match self.intrinsics.get(Key(intrinsic, By::Overloads, overloads)) {
            Some(declared) => Ok(declared.function),
            None => self.declare_for_overloads(intrinsic, overloads).map(|declared| declared.function),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn declared(&mut self, intrinsic: Intrinsic, overloads: &[Type]) -> Result<Declared, Error> {
        match self.intrinsics.get(Key(intrinsic, By::Overloads, overloads)) {
            Some(&declared) => Ok(declared),
            None => self.declare_for_overloads(intrinsic, overloads),
        }
    }

    #[cold]
    #[track_caller]
    fn declare_for_overloads(&mut self, intrinsic: Intrinsic, overloads: &[Type]) -> Result<Declared, Error> {
        let ty = self.try_intrinsic_type(intrinsic, overloads)?;
        let declared = self.declare_by_name(intrinsic, overloads, ty)?;
        self.intrinsics.insert(Key(intrinsic, By::Overloads, overloads), declared);
        Ok(declared)
    }

    /// The declaration that arguments of these types decide, if a call with them is well typed.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn declared_for_args(&mut self, intrinsic: Intrinsic, args: &[Type]) -> Result<Declared, Error> {
        match self.intrinsics.get(Key(intrinsic, By::Arguments, args)) {
            Some(&declared) => Ok(declared),
            None => self.declare_for_args(intrinsic, args),
        }
    }

    #[cold]
    #[track_caller]
    fn declare_for_args(&mut self, intrinsic: Intrinsic, args: &[Type]) -> Result<Declared, Error> {
        let overloads = self.deduce_overloads(intrinsic, None, args);
        let overloads = overloads.ok_or_else(|| invalid!("the arguments do not decide the types of {intrinsic}"))?;
        let ty = self.try_intrinsic_type(intrinsic, &overloads)?;
        self.check_arguments(intrinsic.name(), args, ty)?;
        let declared = self.declare_by_name(intrinsic, &overloads, ty)?;
        self.intrinsics.insert(Key(intrinsic, By::Arguments, args), declared);
        Ok(declared)
    }

    #[inline(always)]
    #[track_caller]
    fn declare_by_name(&mut self, intrinsic: Intrinsic, overloads: &[Type], ty: Type) -> Result<Declared, Error> {
        let name = self.intrinsic_name(intrinsic, overloads, ty);
        let name = self.intern(name);
        let global = self.global_named(name).unwrap_or_else(|| {
            let mut data = self.plain_function(ty);
            data.as_function_mut().expect("it is a function").attributes = self.intrinsic_attrs(intrinsic, ty);
            let global = self.add_unnamed_global(data);
            self.bind_name(global, name, Some(intrinsic));
            global
        });
        let found = self.global(global);
        let fits = found.value_type == ty && found.as_function().is_some();
        let name = self.bytes(name).escape_ascii();
        ensure!(fits, "@{name} has type {}, expected {}", self.show_type(found.value_type), self.show_type(ty));
        let (function, result) = (Function::from_global(global), self.signature(ty).result);
        Ok(Declared { function, site: self.call_site(CallInfo::new(ty)), result })
    }
}
