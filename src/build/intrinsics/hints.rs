//! Intrinsics that only tell the optimiser something.

use crate::build::{Builder, Call, Operand};
use crate::ir::{AttachmentKind, AttrKind, AttrPlace, Attribute, Constant, Inst, Intrinsic, Node, Op, Type, Value};

impl Builder<'_> {
    /// `llvm.lifetime.start`. Panics unless the slot is an `alloca` or `poison`.
    #[doc(alias = "CreateLifetimeStart")]
    #[track_caller]
    pub fn lifetime_start(&mut self, slot: Value) -> Inst {
        self.lifetime(Intrinsic::LIFETIME_START, slot)
    }

    /// `llvm.lifetime.end`. Panics unless the slot is an `alloca` or `poison`.
    #[doc(alias = "CreateLifetimeEnd")]
    #[track_caller]
    pub fn lifetime_end(&mut self, slot: Value) -> Inst {
        self.lifetime(Intrinsic::LIFETIME_END, slot)
    }

    #[track_caller]
    fn lifetime(&mut self, marker: Intrinsic, slot: Value) -> Inst {
        let is_slot = self.view().definition(slot).is_some_and(|inst| matches!(inst.op(), Op::Alloca(_)));
        assert!(is_slot || self.constant(slot) == Some(Constant::Poison), "{marker}: the operand must be an alloca");
        self.helper(marker, None, &[slot], &[])
    }

    /// `llvm.invariant.start`, for this many bytes or for an object of any size.
    #[doc(alias = "CreateInvariantStart")]
    #[track_caller]
    pub fn invariant_start(&mut self, pointer: impl Into<Value>, size: Option<u64>) -> Value {
        self.intrinsic(Intrinsic::INVARIANT_START, (size.unwrap_or(u64::MAX), pointer.into()))
    }

    /// The `llvm.invariant.end` of an [`invariant_start`](Self::invariant_start). Panics on any other value.
    #[track_caller]
    pub fn invariant_end(&mut self, start: Value) -> Inst {
        let call = self.view().definition(start).filter(|call| call.intrinsic() == Some(Intrinsic::INVARIANT_START));
        let call = call.expect("llvm.invariant.end: the operand must be a call of llvm.invariant.start");
        self.helper(Intrinsic::INVARIANT_END, None, &[start, call.operand(1), call.operand(2)], &[])
    }

    /// `llvm.launder.invariant.group`
    #[doc(alias = "CreateLaunderInvariantGroup")]
    #[track_caller]
    pub fn launder_invariant_group(&mut self, pointer: impl Into<Value>) -> Value {
        self.intrinsic(Intrinsic::LAUNDER_INVARIANT_GROUP, [pointer.into()])
    }

    /// `llvm.strip.invariant.group`
    #[doc(alias = "CreateStripInvariantGroup")]
    #[track_caller]
    pub fn strip_invariant_group(&mut self, pointer: impl Into<Value>) -> Value {
        self.intrinsic(Intrinsic::STRIP_INVARIANT_GROUP, [pointer.into()])
    }

    /// `llvm.assume`
    #[doc(alias = "CreateAssumption")]
    #[track_caller]
    pub fn assume(&mut self, condition: Value) -> Inst {
        self.assume_with(condition, &[])
    }

    /// `llvm.assume` with operand bundles, each a tag and its operands.
    #[track_caller]
    pub fn assume_with(&mut self, condition: Value, bundles: &[(&str, &[Value])]) -> Inst {
        let assume = self.declare_intrinsic(Intrinsic::ASSUME, &[]);
        self.call_inst(&Call::direct(assume).bundles(bundles), &[condition])
    }

    /// Assumes that the pointer, less `offset`, is a multiple of `align`. A plain number is as wide as the pointer.
    #[doc(alias = "CreateAlignmentAssumption")]
    #[track_caller]
    pub fn assume_aligned(&mut self, pointer: impl Into<Value>, align: impl Operand, offset: Option<Value>) -> Inst {
        let pointer = pointer.into();
        let align = self.pointer_sized(pointer, align);
        let operands = [pointer, align, offset.unwrap_or(align)];
        self.assume_with(Value::TRUE, &[("align", &operands[..2 + usize::from(offset.is_some())])])
    }

    /// Assumes that this many bytes can be read at the pointer. A plain number is as wide as the pointer.
    #[doc(alias = "CreateDereferenceableAssumption")]
    #[track_caller]
    pub fn assume_dereferenceable(&mut self, pointer: impl Into<Value>, size: impl Operand) -> Inst {
        let pointer = pointer.into();
        let size = self.pointer_sized(pointer, size);
        self.assume_with(Value::TRUE, &[("dereferenceable", &[pointer, size])])
    }

    #[track_caller]
    fn pointer_sized(&mut self, pointer: Value, number: impl Operand) -> Value {
        let ty = self.type_of(pointer);
        let Some(space) = ty.address_space() else {
            panic!("llvm.assume: the address has type {}, expected a pointer", self.show_type(ty))
        };
        self.operand(number, |b| b.pointer_int_type(space))
    }

    /// `llvm.experimental.noalias.scope.decl`, for a list of one scope.
    #[doc(alias = "CreateNoAliasScopeDeclaration")]
    #[track_caller]
    pub fn declare_noalias_scope(&mut self, scope_list: Node) -> Inst {
        let list = self.metadata_operand(scope_list);
        self.helper(Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL, None, &[list], &[])
    }

    /// The address of an array's element, as a relocation for BPF. `debug_type` is the array's.
    #[doc(alias = "CreatePreserveArrayAccessIndex")]
    #[track_caller]
    pub fn preserve_array_access(
        &mut self,
        ty: Type,
        base: impl Into<Value>,
        dimension: u32,
        index: u32,
        debug_type: Option<Node>,
    ) -> Value {
        let args = [base.into(), self.i32_of(dimension), self.i32_of(index)];
        self.preserve_access(Intrinsic::PRESERVE_ARRAY_ACCESS_INDEX, Some(ty), &args, debug_type)
    }

    /// The address of a union's member, as a relocation for BPF. `debug_field` counts members of `debug_type`.
    #[doc(alias = "CreatePreserveUnionAccessIndex")]
    #[track_caller]
    pub fn preserve_union_access(
        &mut self,
        base: impl Into<Value>,
        debug_field: u32,
        debug_type: Option<Node>,
    ) -> Value {
        let args = [base.into(), self.i32_of(debug_field)];
        self.preserve_access(Intrinsic::PRESERVE_UNION_ACCESS_INDEX, None, &args, debug_type)
    }

    /// The address of a struct's field, as a relocation for BPF. `debug_field` counts members of `debug_type`.
    #[doc(alias = "CreatePreserveStructAccessIndex")]
    #[track_caller]
    pub fn preserve_struct_access(
        &mut self,
        ty: Type,
        base: impl Into<Value>,
        field: u32,
        debug_field: u32,
        debug_type: Option<Node>,
    ) -> Value {
        let args = [base.into(), self.i32_of(field), self.i32_of(debug_field)];
        self.preserve_access(Intrinsic::PRESERVE_STRUCT_ACCESS_INDEX, Some(ty), &args, debug_type)
    }

    #[track_caller]
    fn preserve_access(
        &mut self,
        intrinsic: Intrinsic,
        ty: Option<Type>,
        args: &[Value],
        debug_type: Option<Node>,
    ) -> Value {
        let element = (AttrPlace::Param(0), ty.map(|ty| Attribute::Type(AttrKind::ElementType, ty)));
        let call = self.helper(intrinsic, Some(self.type_of(args[0])), args, &[element]);
        self.set_attachment(call, AttachmentKind::PRESERVE_ACCESS_INDEX, debug_type);
        call.into()
    }
}
