//! Stack slots, addresses, and accesses to memory.

use super::{Args, Builder, Operand};
use crate::ir::{
    Access, Align, Alloca, AtomicOrdering, AttachmentKind, AttrKind, AttrPlace, CmpXchg, Flags, Function, Inst, Op,
    Position, RmwOp, SyncScope, Type, Value,
};

impl Access {
    /// A `volatile` access.
    pub fn volatile(align: Align) -> Self {
        Self { volatile: true, ..align.into() }
    }

    /// An atomic access that synchronises with all threads.
    pub fn atomic(align: Align, ordering: AtomicOrdering) -> Self {
        Self { ordering: Some(ordering), ..align.into() }
    }
}

impl Builder<'_> {
    /// `alloca`, with the type's preferred alignment, in the address space of the stack.
    #[doc(alias = "CreateAlloca", alias = "build_alloca")]
    #[track_caller]
    pub fn alloca(&mut self, ty: Type) -> Value {
        self.array_alloca(ty, 1)
    }

    /// As [`alloca`](Self::alloca), for several elements.
    #[doc(alias = "build_array_alloca")]
    #[track_caller]
    pub fn array_alloca(&mut self, ty: Type, count: impl Operand) -> Value {
        let align = if self.is_sized(ty) { self.preferred_align(ty) } else { Align::ONE };
        self.alloca_with(Alloca::new(ty, align, self.data_layout().alloca_space()), count)
    }

    /// Any `alloca`.
    #[track_caller]
    pub fn alloca_with(&mut self, alloca: Alloca, count: impl Operand) -> Value {
        let count = self.value(count);
        self.add_any(Op::Alloca(alloca), &[count]).into()
    }

    /// As [`alloca`](Self::alloca), among the slots that the entry block begins with and without a debug location.
    /// Only there is a slot made once for each call, and open to promotion.
    #[doc(alias = "SetInsertPointPastAllocas")]
    #[track_caller]
    pub fn entry_alloca(&mut self, ty: Type) -> Value {
        let view = self.view();
        let entry = view.entry().expect("the builder is in a block");
        let known = self.last_entry_alloca.filter(|&slot| view.contains(slot) && view.inst(slot).block() == entry);
        let slots = || view.insts(entry).take_while(|inst| matches!(inst.op(), Op::Alloca(_)));
        let last = known.or_else(|| slots().last().map(|slot| slot.id()));
        let (behind_slots, resume) = (last.map_or(Position::Start(entry), Position::After), self.position());
        // In the middle of the entry block, the builder itself may be ahead of the last slot.
        let may_be_ahead = resume != behind_slots && self.current_block() == entry && self.next_inst().is_some();
        let position = if may_be_ahead { Position::Start(entry) } else { behind_slots };
        let slot = self.at(position).with_metadata(AttachmentKind::DBG, None).alloca(ty);
        self.last_entry_alloca = slot.as_inst();
        if let Some(slot) = slot.as_inst().filter(|_| resume == position) {
            self.set_position(Position::After(slot));
        }
        slot
    }

    /// `load`, with the type's ABI alignment.
    #[doc(alias = "CreateLoad", alias = "build_load")]
    #[inline]
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: impl Into<Value>) -> Value {
        self.plain_load(ty, address.into())
    }

    #[track_caller]
    fn plain_load(&mut self, ty: Type, address: Value) -> Value {
        self.fixed(Op::Load(ty, self.default_align(ty).into()), [address]).into()
    }

    /// `load`, with an [`Align`] or any [`Access`].
    #[doc(alias = "CreateAlignedLoad")]
    #[track_caller]
    pub fn load_with(&mut self, ty: Type, address: impl Into<Value>, access: impl Into<Access>) -> Value {
        self.fixed(Op::Load(ty, access.into()), [address.into()]).into()
    }

    /// `store`, with the type's ABI alignment.
    #[doc(alias = "CreateStore", alias = "build_store")]
    #[inline]
    #[track_caller]
    pub fn store(&mut self, value: impl Operand, address: impl Into<Value>) -> Inst {
        let value = self.value(value);
        self.plain_store(value, address.into())
    }

    #[track_caller]
    fn plain_store(&mut self, value: Value, address: Value) -> Inst {
        let align = self.default_align(self.type_of(value));
        self.fixed(Op::Store(align.into()), [value, address])
    }

    /// `store`, with an [`Align`] or any [`Access`].
    #[doc(alias = "CreateAlignedStore")]
    #[track_caller]
    pub fn store_with(&mut self, value: impl Operand, address: impl Into<Value>, access: impl Into<Access>) -> Inst {
        let value = self.value(value);
        self.fixed(Op::Store(access.into()), [value, address.into()])
    }

    /// `fence`
    #[doc(alias = "CreateFence", alias = "build_fence")]
    #[track_caller]
    pub fn fence(&mut self, ordering: AtomicOrdering, scope: SyncScope) -> Inst {
        self.add_any(Op::Fence(ordering, scope), &[])
    }

    /// `atomicrmw`, aligned to the size of the value.
    #[doc(alias = "CreateAtomicRMW", alias = "build_atomicrmw")]
    #[track_caller]
    pub fn atomic_rmw(
        &mut self,
        op: RmwOp,
        address: impl Into<Value>,
        value: impl Operand,
        ordering: AtomicOrdering,
    ) -> Value {
        let value = self.value(value);
        self.atomic_rmw_with(op, address, value, self.atomic_access(value, ordering))
    }

    /// Any `atomicrmw`.
    #[track_caller]
    pub fn atomic_rmw_with(
        &mut self,
        op: RmwOp,
        address: impl Into<Value>,
        value: impl Operand,
        access: Access,
    ) -> Value {
        let value = self.value(value);
        self.add_any(Op::AtomicRmw(op, access), &[address.into(), value]).into()
    }

    /// A strong `cmpxchg`, aligned to the size of the value. The result is the old value and whether it was replaced.
    #[doc(alias = "CreateAtomicCmpXchg", alias = "build_cmpxchg")]
    #[track_caller]
    pub fn cmpxchg(
        &mut self,
        address: impl Into<Value>,
        expected: impl Operand,
        new: impl Operand,
        success: AtomicOrdering,
        failure: AtomicOrdering,
    ) -> Value {
        let [expected, new] = self.alike(expected, new);
        self.cmpxchg_with(
            address,
            expected,
            new,
            CmpXchg { access: self.atomic_access(new, success), failure, weak: false },
        )
    }

    /// Any `cmpxchg`.
    #[track_caller]
    pub fn cmpxchg_with(
        &mut self,
        address: impl Into<Value>,
        expected: impl Operand,
        new: impl Operand,
        how: CmpXchg,
    ) -> Value {
        let [expected, new] = self.alike(expected, new);
        self.add_any(Op::CmpXchg(how), &[address.into(), expected, new]).into()
    }

    #[track_caller]
    fn atomic_access(&self, value: Value, ordering: AtomicOrdering) -> Access {
        let ty = self.type_of(value);
        let natural = self.is_sized(ty).then(|| Align::try_new(self.store_size(ty).min)).flatten();
        Access::atomic(natural.unwrap_or_else(|| self.default_align(ty)), ordering)
    }

    /// `getelementptr` without flags.
    #[doc(alias = "CreateGEP", alias = "build_gep")]
    #[inline]
    #[track_caller]
    pub fn gep(&mut self, source: Type, base: impl Into<Value>, indices: impl Args) -> Value {
        self.gep_with(Flags::empty(), source, base, indices)
    }

    /// `getelementptr inbounds`
    #[doc(alias = "CreateInBoundsGEP", alias = "build_in_bounds_gep")]
    #[inline]
    #[track_caller]
    pub fn inbounds_gep(&mut self, source: Type, base: impl Into<Value>, indices: impl Args) -> Value {
        self.gep_with(Flags::INBOUNDS, source, base, indices)
    }

    /// `getelementptr` with any flags.
    #[inline(always)]
    #[track_caller]
    pub fn gep_with(&mut self, flags: Flags, source: Type, base: impl Into<Value>, indices: impl Args) -> Value {
        match indices.count() {
            1 => {
                let index = self.value(indices.at(0));
                self.element_address(flags, source, base.into(), index)
            }
            2 => {
                let indices = [self.value(indices.at(0)), self.value(indices.at(1))];
                self.member_address(flags, source, base.into(), indices)
            }
            _ => {
                let operands = self.values(&[base.into()], &indices);
                self.build(Op::Gep(source), flags, &operands)
            }
        }
    }

    #[track_caller]
    fn element_address(&mut self, flags: Flags, source: Type, base: Value, index: Value) -> Value {
        self.folded(Op::Gep(source), flags, [base, index])
    }

    #[track_caller]
    fn member_address(&mut self, flags: Flags, source: Type, base: Value, [element, member]: [Value; 2]) -> Value {
        self.folded(Op::Gep(source), flags, [base, element, member])
    }

    /// The address of a field of the struct at `base`.
    #[doc(alias = "CreateStructGEP", alias = "build_struct_gep")]
    #[inline]
    #[track_caller]
    pub fn struct_gep(&mut self, ty: Type, base: impl Into<Value>, field: u32) -> Value {
        let indices = [0, field].map(|index| self.const_int(Type::I32, index.into()));
        self.gep_with(Flags::INBOUNDS | Flags::NUW, ty, base, indices)
    }

    /// The address this many bytes on. A plain number is as wide as the pointer's offsets.
    #[doc(alias = "CreatePtrAdd")]
    #[track_caller]
    pub fn ptr_add(&mut self, base: impl Into<Value>, offset: impl Operand) -> Value {
        self.ptr_add_with(Flags::empty(), base, offset)
    }

    /// As [`ptr_add`](Self::ptr_add), with flags such as `inbounds`.
    #[doc(alias = "CreateInBoundsPtrAdd")]
    #[track_caller]
    pub fn ptr_add_with(&mut self, flags: Flags, base: impl Into<Value>, offset: impl Operand) -> Value {
        let base = base.into();
        let ty = self.index_type(self.type_of(base).address_space().unwrap_or_default());
        let offset = self.operand(offset, |_| ty);
        self.element_address(flags, Type::I8, base, offset)
    }

    /// How many elements `left` is beyond `right`, as an `i64`.
    #[doc(alias = "CreatePtrDiff", alias = "build_ptr_diff")]
    #[track_caller]
    pub fn ptr_diff(&mut self, element: Type, left: impl Into<Value>, right: impl Into<Value>) -> Value {
        let (left, right) = (self.ptrtoint(left.into(), Type::I64), self.ptrtoint(right.into(), Type::I64));
        let bytes = self.sub(left, right);
        let size = self.type_size(Type::I64, self.alloc_size(element));
        self.sdiv_exact(bytes, size)
    }

    /// Calls `malloc` for `count` elements. Panics if the module has something else by that name.
    #[doc(alias = "CreateMalloc", alias = "build_malloc", alias = "build_array_malloc")]
    #[track_caller]
    pub fn malloc(&mut self, element: Type, count: impl Operand) -> Value {
        let size_type = self.pointer_int_type(Default::default());
        let count = self.operand(count, |_| size_type);
        let count = self.zext_or_trunc(count, size_type);
        let size = self.type_size(size_type, self.alloc_size(element));
        let bytes = self.mul(count, size);
        let malloc = self.library_function("malloc", size_type, Type::PTR);
        self.call_with_attrs(malloc, &[bytes], &[(AttrPlace::Return, Some(AttrKind::NoAlias.into()))]).into()
    }

    /// Calls `free`. Panics if the module has something else by that name.
    #[doc(alias = "CreateFree", alias = "build_free")]
    #[track_caller]
    pub fn free(&mut self, pointer: Value) -> Inst {
        let free = self.library_function("free", Type::PTR, Type::VOID);
        self.call_with_attrs(free, &[pointer], &[])
    }

    #[track_caller]
    fn library_function(&mut self, name: &str, param: Type, result: Type) -> Function {
        let ty = self.function_type(&[param], result);
        match self.declare_function(name, ty) {
            Ok(function) => function,
            Err(taken) => {
                let found = self.global(taken.by).value_type;
                panic!("@{name} has type {}, expected {}", self.show_type(found), self.show_type(ty))
            }
        }
    }

    /// `va_arg`
    #[doc(alias = "CreateVAArg", alias = "build_va_arg")]
    #[track_caller]
    pub fn va_arg(&mut self, ty: Type, list: Value) -> Value {
        self.add_any(Op::VaArg(ty), &[list]).into()
    }
}
