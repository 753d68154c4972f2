//! Sizes, alignments and field offsets of types.

use std::sync::OnceLock;

use super::{Align, Aligns, DataLayout, Size};
use crate::ir::types::TargetLayout;
use crate::ir::{AddressSpace, Tables, Type, TypeKind};

/// The layouts of arrays and structs, by `Type::index`, each worked out when first asked for.
#[derive(Clone, Default)]
pub(in crate::ir) struct LayoutCache(Vec<OnceLock<Box<AggregateLayout>>>);

impl LayoutCache {
    pub(in crate::ir) fn make_room(&mut self, index: usize) {
        if self.0.len() <= index {
            self.0.resize_with(index + 1, OnceLock::new);
        }
    }

    pub(in crate::ir) fn clear(&mut self) {
        self.0.fill_with(OnceLock::new);
    }

    #[inline]
    fn cell(&self, aggregate: Type) -> &OnceLock<Box<AggregateLayout>> {
        &self.0[aggregate.index().expect("the type is an aggregate")]
    }
}

#[derive(Clone)]
struct AggregateLayout {
    whole: Layout,
    offsets: Box<[u64]>,
}

#[derive(Clone, Copy)]
struct Layout {
    bits: u64,
    /// Kept apart from `bits`, which overflows first.
    store_bytes: u64,
    scalable: bool,
    aligns: Aligns,
}

impl Layout {
    #[inline(always)]
    fn of_bits(bits: u64, scalable: bool, aligns: Aligns) -> Self {
        Self { bits, store_bytes: bits.div_ceil(8), scalable, aligns }
    }

    fn of_bytes(store_bytes: u64, scalable: bool, aligns: Aligns) -> Self {
        Self { bits: store_bytes.wrapping_mul(8), store_bytes, scalable, aligns }
    }

    #[inline(always)]
    fn alloc_bytes(self) -> u64 {
        self.aligns.abi.round_up(self.store_bytes)
    }

    fn repeated(self, count: u64) -> Self {
        Self::of_bytes(self.alloc_bytes().wrapping_mul(count), self.scalable, self.aligns)
    }
}

impl DataLayout {
    #[inline(always)]
    fn int(&self, bits: u32) -> Layout {
        Layout::of_bits(bits.into(), false, self.int_aligns(bits))
    }

    fn vector(&self, bits: u64, scalable: bool) -> Layout {
        Layout::of_bits(bits, scalable, Self::exact_aligns(&self.vectors, bits))
    }
}

impl Tables {
    #[inline(always)]
    #[track_caller]
    fn layout(&self, ty: Type) -> Option<Layout> {
        if let Some(bits) = ty.int_width() {
            Some(self.data_layout.int(bits))
        } else if let Some(space) = ty.address_space() {
            let pointer = self.data_layout.pointer(space);
            Some(Layout::of_bits(pointer.bits.into(), false, Aligns { abi: pointer.abi, preferred: pointer.preferred }))
        } else {
            self.other_layout(ty)
        }
    }

    #[track_caller]
    fn other_layout(&self, ty: Type) -> Option<Layout> {
        if ty.is_aggregate() {
            return self.aggregate_layout(ty).map(|layout| layout.whole);
        }
        let data_layout = &self.data_layout;
        Some(match self.type_kind(ty) {
            TypeKind::Float(kind) => {
                let bits = kind.bits().into();
                Layout::of_bits(bits, false, DataLayout::exact_aligns(&data_layout.floats, bits))
            }
            TypeKind::X86Amx => Layout::of_bits(8192, false, Aligns::of(64, 64)),
            TypeKind::Vector(element, lanes) => {
                data_layout.vector(self.layout(element)?.bits * u64::from(lanes.min), lanes.scalable)
            }
            TypeKind::Target(target) => match target.layout(self) {
                TargetLayout::Unsized => return None,
                TargetLayout::As(ty) => self.layout(ty)?,
                TargetLayout::Vector { bits, scalable } => data_layout.vector(bits, scalable),
                TargetLayout::Array { bits, count } => data_layout.int(bits).repeated(count),
            },
            _ => return None,
        })
    }

    /// Members first, with a stack of our own: a chain of identified structs can be as long as the input.
    #[track_caller]
    fn aggregate_layout(&self, ty: Type) -> Option<&AggregateLayout> {
        self.check_type(ty);
        if let Some(layout) = self.layouts.cell(ty).get() {
            return Some(layout);
        }
        let mut path = vec![(ty, self.member_types(ty).iter())];
        while let Some((aggregate, members)) = path.last_mut() {
            match members.find(|member| member.is_aggregate() && self.layouts.cell(**member).get().is_none()) {
                Some(&member) => path.push((member, self.member_types(member).iter())),
                None => {
                    let layout = self.lay_out(*aggregate)?;
                    self.layouts.cell(*aggregate).get_or_init(|| Box::new(layout));
                    path.pop();
                }
            }
        }
        self.layouts.cell(ty).get().map(|layout| &**layout)
    }

    fn lay_out(&self, aggregate: Type) -> Option<AggregateLayout> {
        let body = match self.type_kind(aggregate) {
            TypeKind::Array(element, len) => {
                return Some(AggregateLayout { whole: self.layout(element)?.repeated(len), offsets: Box::default() });
            }
            TypeKind::Struct(body) if !body.opaque => body,
            _ => return None,
        };
        // Scalable fields have a size only in a struct of equal vectors.
        let uniform = body.fields.iter().all(|&field| field == body.fields[0] && field.is_vector());
        let (mut size, mut align, mut scalable) = (0_u64, Align::ONE, false);
        let mut offsets = Vec::with_capacity(body.fields.len());
        for &field in body.fields {
            let layout = self.layout(field).filter(|layout| uniform || !layout.scalable)?;
            let field_align = if body.packed { Align::ONE } else { layout.aligns.abi };
            (align, scalable) = (align.max(field_align), layout.scalable);
            offsets.push(field_align.round_up(size));
            size = field_align.round_up(size).wrapping_add(layout.alloc_bytes());
        }
        let least = self.data_layout.aggregates;
        let abi = if body.packed { Align::ONE } else { align.max(least.abi) };
        let aligns = Aligns { abi, preferred: align.max(least.preferred) };
        Some(AggregateLayout {
            whole: Layout::of_bytes(align.round_up(size), scalable, aligns),
            offsets: offsets.into(),
        })
    }

    #[inline(always)]
    #[track_caller]
    fn sized_layout(&self, ty: Type) -> Layout {
        match self.layout(ty) {
            Some(layout) => layout,
            None => self.no_size(ty),
        }
    }

    #[cold]
    #[track_caller]
    fn no_size(&self, ty: Type) -> ! {
        panic!("type {} has no size", self.show_type(ty))
    }

    /// Whether values of the type can be kept in memory. The methods that give a size panic on others.
    #[inline(always)]
    #[track_caller]
    pub fn is_sized(&self, ty: Type) -> bool {
        ty.is_int() || ty.is_pointer() || ty.is_float() || self.other_layout(ty).is_some()
    }

    /// How many bits a value has: 1 for `i1`, 80 for `x86_fp80`.
    #[doc(alias = "getTypeSizeInBits")]
    #[inline]
    #[track_caller]
    pub fn size_in_bits(&self, ty: Type) -> Size {
        let layout = self.sized_layout(ty);
        Size { min: layout.bits, scalable: layout.scalable }
    }

    /// How many bytes a store may write.
    #[doc(alias = "getTypeStoreSize")]
    #[inline]
    #[track_caller]
    pub fn store_size(&self, ty: Type) -> Size {
        let layout = self.sized_layout(ty);
        Size { min: layout.store_bytes, scalable: layout.scalable }
    }

    /// How many bytes apart the elements of an array are.
    #[doc(alias = "getTypeAllocSize", alias = "sizeof")]
    #[inline]
    #[track_caller]
    pub fn alloc_size(&self, ty: Type) -> Size {
        let layout = self.sized_layout(ty);
        Size { min: layout.alloc_bytes(), scalable: layout.scalable }
    }

    /// The alignment that the type needs.
    #[doc(alias = "getABITypeAlign")]
    #[inline(always)]
    #[track_caller]
    pub fn abi_align(&self, ty: Type) -> Align {
        self.sized_layout(ty).aligns.abi
    }

    /// [`abi_align`](Self::abi_align), or 1 for an unsized type, which the typing rules then refuse.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn default_align(&self, ty: Type) -> Align {
        self.layout(ty).map_or(Align::ONE, |layout| layout.aligns.abi)
    }

    /// The alignment that the type gets where there is a choice, as on the stack.
    #[doc(alias = "getPrefTypeAlign")]
    #[inline]
    #[track_caller]
    pub fn preferred_align(&self, ty: Type) -> Align {
        self.sized_layout(ty).aligns.preferred
    }

    /// Where each field of a struct begins, in bytes; for a scalable struct, in multiples of `vscale`. Panics on any
    /// other type.
    #[doc(alias = "getStructLayout", alias = "getElementOffset")]
    #[track_caller]
    pub fn field_offsets(&self, ty: Type) -> &[u64] {
        assert!(ty.is_struct(), "expected a struct, found {}", self.show_type(ty));
        match self.aggregate_layout(ty) {
            Some(layout) => &layout.offsets,
            None => self.no_size(ty),
        }
    }

    /// The integer type as wide as a pointer.
    #[doc(alias = "getIntPtrType")]
    #[track_caller]
    pub fn pointer_int_type(&self, space: AddressSpace) -> Type {
        Type::int(self.data_layout.pointer(space).bits)
    }

    /// The integer type of a pointer's offsets.
    #[doc(alias = "getIndexType")]
    #[track_caller]
    pub fn index_type(&self, space: AddressSpace) -> Type {
        Type::int(self.data_layout.pointer(space).index_bits)
    }
}
