//! Intrinsics that fill, copy and gather memory.

use crate::build::{Builder, Operand};
use crate::ir::{Align, AttrPlace, Attribute, Global, Inst, Intrinsic, Type, Value};

/// A pointer, with its alignment if that is known. A pointer converts into it, and so does `(pointer, align)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pointer: Value,
    align: Option<Align>,
}

impl From<Value> for Address {
    fn from(pointer: Value) -> Self {
        Self { pointer, align: None }
    }
}

impl From<Global> for Address {
    fn from(global: Global) -> Self {
        Value::from(global).into()
    }
}

impl<P: Into<Value>, A: Into<Option<Align>>> From<(P, A)> for Address {
    fn from((pointer, align): (P, A)) -> Self {
        Self { pointer: pointer.into(), align: align.into() }
    }
}

impl Address {
    /// Its `align` attribute, as the argument at this position.
    fn at(self, position: usize) -> (AttrPlace, Option<Attribute>) {
        (AttrPlace::Param(position), self.align.map(Attribute::from))
    }
}

/// The forms of `memset`, `memcpy` and `memmove`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemoryForm {
    /// The usual one.
    #[default]
    Plain,
    /// Volatile.
    Volatile,
    /// Never a call of the C library. There is no such `memmove`.
    Inline,
    /// Both inline and volatile.
    InlineVolatile,
    /// Each element of this many bytes is an unordered atomic access. It is a panic unless each [`Address`] has at
    /// least that alignment.
    ElementAtomic(u32),
}

impl Builder<'_> {
    /// `llvm.memset`. A plain length is an `i64`.
    ///
    /// ```
    /// # use irena::{Module, Type, ir::Align};
    /// # let mut module = Module::new("demo");
    /// # let function = module.add_function("f", &[Type::PTR], Type::VOID);
    /// # let mut b = module.define(function);
    /// b.memset((b.arg(0), Align::new(8)), 0, 64);
    /// assert!(b.view().to_string().contains("@llvm.memset.p0.i64(ptr align 8 %0, i8 0, i64 64, i1 false)"));
    /// ```
    #[doc(alias = "CreateMemSet", alias = "build_memset")]
    #[track_caller]
    pub fn memset(&mut self, to: impl Into<Address>, byte: impl Operand, len: impl Operand) -> Inst {
        self.memset_with(MemoryForm::Plain, to, byte, len)
    }

    /// Any form of [`memset`](Self::memset).
    #[doc(alias = "CreateMemSetInline", alias = "CreateElementUnorderedAtomicMemSet")]
    #[track_caller]
    pub fn memset_with(
        &mut self,
        form: MemoryForm,
        to: impl Into<Address>,
        byte: impl Operand,
        len: impl Operand,
    ) -> Inst {
        let family = (Intrinsic::MEMSET, Some(Intrinsic::MEMSET_INLINE), Intrinsic::MEMSET_ELEMENT_UNORDERED_ATOMIC);
        let byte = self.operand(byte, |_| Type::I8);
        self.bulk(family, form, [to.into(), byte.into()], len)
    }

    /// `llvm.memcpy`. A plain length is an `i64`.
    #[doc(alias = "CreateMemCpy", alias = "build_memcpy")]
    #[track_caller]
    pub fn memcpy(&mut self, to: impl Into<Address>, from: impl Into<Address>, len: impl Operand) -> Inst {
        self.memcpy_with(MemoryForm::Plain, to, from, len)
    }

    /// Any form of [`memcpy`](Self::memcpy).
    #[doc(alias = "CreateMemCpyInline", alias = "CreateElementUnorderedAtomicMemCpy", alias = "CreateMemTransferInst")]
    #[track_caller]
    pub fn memcpy_with(
        &mut self,
        form: MemoryForm,
        to: impl Into<Address>,
        from: impl Into<Address>,
        len: impl Operand,
    ) -> Inst {
        let family = (Intrinsic::MEMCPY, Some(Intrinsic::MEMCPY_INLINE), Intrinsic::MEMCPY_ELEMENT_UNORDERED_ATOMIC);
        self.bulk(family, form, [to.into(), from.into()], len)
    }

    /// `llvm.memmove`. A plain length is an `i64`.
    #[doc(alias = "CreateMemMove", alias = "build_memmove")]
    #[track_caller]
    pub fn memmove(&mut self, to: impl Into<Address>, from: impl Into<Address>, len: impl Operand) -> Inst {
        self.memmove_with(MemoryForm::Plain, to, from, len)
    }

    /// Any form of [`memmove`](Self::memmove). Panics on an inline one, which LLVM lacks.
    #[doc(alias = "CreateElementUnorderedAtomicMemMove")]
    #[track_caller]
    pub fn memmove_with(
        &mut self,
        form: MemoryForm,
        to: impl Into<Address>,
        from: impl Into<Address>,
        len: impl Operand,
    ) -> Inst {
        let family = (Intrinsic::MEMMOVE, None, Intrinsic::MEMMOVE_ELEMENT_UNORDERED_ATOMIC);
        self.bulk(family, form, [to.into(), from.into()], len)
    }

    /// The source of a `memset` is its byte.
    #[track_caller]
    fn bulk(
        &mut self,
        (plain, inline, atomic): (Intrinsic, Option<Intrinsic>, Intrinsic),
        form: MemoryForm,
        [to, from]: [Address; 2],
        len: impl Operand,
    ) -> Inst {
        let volatile = Value::bool(matches!(form, MemoryForm::Volatile | MemoryForm::InlineVolatile));
        let (intrinsic, last) = match form {
            MemoryForm::Plain | MemoryForm::Volatile => (plain, volatile),
            MemoryForm::Inline | MemoryForm::InlineVolatile => (inline.expect("memmove has no inline form"), volatile),
            MemoryForm::ElementAtomic(size) => {
                for address in [to, from] {
                    let aligned = address.align.is_some_and(|align| align.bytes() >= size.into());
                    let suits = aligned || !self.type_of(address.pointer).is_pointer();
                    assert!(suits, "{atomic}: the addresses must be aligned to the element size, {size}");
                }
                (atomic, self.i32_of(size))
            }
        };
        let len = self.operand(len, |_| Type::I64);
        self.helper(intrinsic, None, &[to.pointer, from.pointer, len, last], &[to.at(0), from.at(1)])
    }

    /// `llvm.masked.load`. Lanes that are off come from `otherwise`, or are `poison`.
    #[doc(alias = "CreateMaskedLoad")]
    #[track_caller]
    pub fn masked_load(&mut self, ty: Type, from: impl Into<Address>, mask: Value, otherwise: Option<Value>) -> Value {
        self.masked_read(Intrinsic::MASKED_LOAD, ty, from.into(), Some(mask), otherwise)
    }

    /// `llvm.masked.gather`, from a vector of pointers. Without a mask, all lanes are on.
    #[doc(alias = "CreateMaskedGather")]
    #[track_caller]
    pub fn masked_gather(
        &mut self,
        ty: Type,
        from: impl Into<Address>,
        mask: Option<Value>,
        otherwise: Option<Value>,
    ) -> Value {
        self.masked_read(Intrinsic::MASKED_GATHER, ty, from.into(), mask, otherwise)
    }

    /// `llvm.masked.expandload`
    #[doc(alias = "CreateMaskedExpandLoad")]
    #[track_caller]
    pub fn masked_expand_load(
        &mut self,
        ty: Type,
        from: impl Into<Address>,
        mask: Value,
        otherwise: Option<Value>,
    ) -> Value {
        self.masked_read(Intrinsic::MASKED_EXPANDLOAD, ty, from.into(), Some(mask), otherwise)
    }

    /// `llvm.masked.store`
    #[doc(alias = "CreateMaskedStore")]
    #[track_caller]
    pub fn masked_store(&mut self, value: Value, to: impl Into<Address>, mask: Value) -> Inst {
        self.masked_write(Intrinsic::MASKED_STORE, value, to.into(), Some(mask))
    }

    /// `llvm.masked.scatter`, to a vector of pointers. Without a mask, all lanes are on.
    #[doc(alias = "CreateMaskedScatter")]
    #[track_caller]
    pub fn masked_scatter(&mut self, value: Value, to: impl Into<Address>, mask: Option<Value>) -> Inst {
        self.masked_write(Intrinsic::MASKED_SCATTER, value, to.into(), mask)
    }

    /// `llvm.masked.compressstore`
    #[doc(alias = "CreateMaskedCompressStore")]
    #[track_caller]
    pub fn masked_compress_store(&mut self, value: Value, to: impl Into<Address>, mask: Value) -> Inst {
        self.masked_write(Intrinsic::MASKED_COMPRESSSTORE, value, to.into(), Some(mask))
    }

    #[track_caller]
    fn masked_read(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        from: Address,
        mask: Option<Value>,
        otherwise: Option<Value>,
    ) -> Value {
        let mask = self.mask_or_all(mask, ty);
        let otherwise = if let Some(otherwise) = otherwise { otherwise } else { self.const_poison(ty) };
        self.helper(intrinsic, Some(ty), &[from.pointer, mask, otherwise], &[from.at(0)]).into()
    }

    #[track_caller]
    fn masked_write(&mut self, intrinsic: Intrinsic, value: Value, to: Address, mask: Option<Value>) -> Inst {
        let mask = self.mask_or_all(mask, self.type_of(value));
        self.helper(intrinsic, None, &[value, to.pointer, mask], &[to.at(1)])
    }

    fn mask_or_all(&mut self, mask: Option<Value>, vector: Type) -> Value {
        mask.unwrap_or_else(|| {
            let ty = self.shaped_like(vector, Type::I1);
            self.const_int(ty, -1)
        })
    }

    /// The address of this thread's instance of a thread-local variable. Panics on any other global.
    #[doc(alias = "CreateThreadLocalAddress")]
    #[track_caller]
    pub fn thread_local_address(&mut self, global: Global) -> Value {
        let data = self.global(global);
        assert!(data.thread_local.is_some(), "@{} is not thread-local", self.global_name(global).escape_ascii());
        let align = data.align.map(Attribute::from);
        let attrs = [(AttrPlace::Param(0), align), (AttrPlace::Return, align)];
        self.helper(Intrinsic::THREADLOCAL_ADDRESS, None, &[global.into()], &attrs).into()
    }

    /// `llvm.stacksave`
    #[doc(alias = "CreateStackSave")]
    #[track_caller]
    pub fn stack_save(&mut self) -> Value {
        self.overloaded_intrinsic(Intrinsic::STACKSAVE, &[Type::pointer(self.data_layout().alloca_space())], ())
    }

    /// `llvm.stackrestore`
    #[doc(alias = "CreateStackRestore")]
    #[track_caller]
    pub fn stack_restore(&mut self, saved: Value) -> Inst {
        self.helper(Intrinsic::STACKRESTORE, None, &[saved], &[])
    }
}
