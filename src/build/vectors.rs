//! Lanes of vectors and members of aggregates.

use smallvec::SmallVec;

use super::operand::Values;
use super::{Args, Builder, Operand};
use crate::ir::{Flags, Intrinsic, Lanes, Op, Size, Type, Value};

impl Builder<'_> {
    /// `extractelement`. A plain index is an `i64`.
    #[doc(alias = "CreateExtractElement", alias = "build_extract_element")]
    #[track_caller]
    pub fn extract_element(&mut self, vector: Value, index: impl Operand) -> Value {
        let index = self.operand(index, |_| Type::I64);
        self.build(Op::ExtractElement, Flags::empty(), &[vector, index])
    }

    /// `insertelement`. A plain index is an `i64`.
    #[doc(alias = "CreateInsertElement", alias = "build_insert_element")]
    #[track_caller]
    pub fn insert_element(&mut self, vector: Value, element: impl Operand, index: impl Operand) -> Value {
        let ty = self.scalar_type(self.type_of(vector));
        let operands = [vector, self.operand(element, |_| ty), self.operand(index, |_| Type::I64)];
        self.build(Op::InsertElement, Flags::empty(), &operands)
    }

    /// `shufflevector`. A negative entry of the mask gives `poison`, and so does a missing second vector. For scalable
    /// vectors, panics unless the mask is all 0 or all negative.
    #[doc(alias = "CreateShuffleVector", alias = "build_shuffle_vector")]
    #[track_caller]
    pub fn shuffle(&mut self, first: Value, second: impl Into<Option<Value>>, mask: &[i32]) -> Value {
        self.shuffle_by(first, second.into(), mask.iter().map(|&lane| lane.into()))
    }

    #[track_caller]
    fn shuffle_by(&mut self, first: Value, second: Option<Value>, mask: impl Iterator<Item = i64>) -> Value {
        let lane = |lane| if lane < 0 { self.const_poison(Type::I32) } else { self.const_int(Type::I32, lane) };
        let picks: SmallVec<[Value; 64]> = mask.map(lane).collect();
        let mut mask = self.const_vector(&picks);
        let ty = self.type_of(first);
        if self.lanes(ty).is_some_and(|lanes| lanes.scalable) {
            let pick = self.splat_value(mask).expect("the mask of a scalable shuffle must be all 0 or all poison");
            let mask_type = self.vector_type(Type::I32, Lanes::scalable(picks.len() as u32));
            mask = self.const_splat(mask_type, pick);
        }
        let second = second.unwrap_or_else(|| self.const_poison(ty));
        self.build(Op::ShuffleVector, Flags::empty(), &[first, second, mask])
    }

    /// A vector with the scalar in every lane.
    #[doc(alias = "CreateVectorSplat")]
    #[track_caller]
    pub fn splat(&mut self, lanes: impl Into<Lanes>, scalar: impl Operand) -> Value {
        let (lanes, scalar) = (lanes.into(), self.value(scalar));
        let element = self.type_of(scalar);
        let (ty, mask_type) = (self.vector_type(element, lanes), self.vector_type(Type::I32, lanes));
        let (poison, mask) = (self.const_poison(ty), self.const_zero(mask_type));
        let first = self.insert_element(poison, scalar, 0);
        self.build(Op::ShuffleVector, Flags::empty(), &[first, poison, mask])
    }

    /// `extractvalue`
    #[doc(alias = "CreateExtractValue", alias = "build_extract_value")]
    #[track_caller]
    pub fn extract_value(&mut self, aggregate: Value, path: &[u32]) -> Value {
        self.build_with_path(Op::ExtractValue, &[aggregate], path)
    }

    /// `insertvalue`
    #[doc(alias = "CreateInsertValue", alias = "build_insert_value")]
    #[track_caller]
    pub fn insert_value(&mut self, aggregate: Value, member: impl Operand, path: &[u32]) -> Value {
        let ty = path.iter().try_fold(self.type_of(aggregate), |ty, &index| self.member_type(ty, index.into()));
        let member = self.operand(member, |_| ty.unwrap_or(Type::VOID));
        self.build_with_path(Op::InsertValue, &[aggregate, member], path)
    }

    #[track_caller]
    fn build_with_path(&mut self, op: Op, first: &[Value], path: &[u32]) -> Value {
        let mut operands = Values::from_slice(first);
        operands.extend(path.iter().map(|&index| self.const_int(Type::I32, index.into())));
        self.build(op, Flags::empty(), &operands)
    }

    /// The struct, array or fixed vector of these members, put together one by one.
    #[track_caller]
    pub fn aggregate(&mut self, ty: Type, members: impl Args) -> Value {
        let count = members.count();
        assert!(self.member_count(ty) == Some(count as u64), "{count} members cannot have type {}", self.show_type(ty));
        let mut whole = self.const_poison(ty);
        for index in 0..count {
            whole = if ty.is_vector() {
                self.insert_element(whole, members.at(index), index)
            } else {
                self.insert_value(whole, members.at(index), &[index as u32])
            };
        }
        whole
    }

    /// `llvm.vscale`
    #[doc(alias = "CreateVScale")]
    #[track_caller]
    pub fn vscale(&mut self, ty: Type) -> Value {
        self.overloaded_intrinsic(Intrinsic::VSCALE, &[ty], ())
    }

    /// A number of lanes as an integer of this type.
    #[doc(alias = "CreateElementCount")]
    #[track_caller]
    pub fn element_count(&mut self, ty: Type, lanes: impl Into<Lanes>) -> Value {
        let Lanes { min, scalable } = lanes.into();
        self.type_size(ty, Size { min: min.into(), scalable })
    }

    /// A size as an integer of this type.
    #[doc(alias = "CreateTypeSize", alias = "size_of")]
    #[track_caller]
    pub fn type_size(&mut self, ty: Type, size: Size) -> Value {
        let factor = self.const_i128(ty, size.min.into());
        if !size.scalable || size.min == 0 {
            return factor;
        }
        let vscale = self.vscale(ty);
        if size.min == 1 { vscale } else { self.mul_nuw(vscale, factor) }
    }

    /// The vector 0, 1, 2 and so on.
    #[doc(alias = "CreateStepVector")]
    #[track_caller]
    pub fn step_vector(&mut self, ty: Type) -> Value {
        let (element, lanes) = (self.scalar_type(ty), self.expect_lanes("step vector: the result", ty));
        if !lanes.scalable {
            let steps: SmallVec<[Value; 64]> =
                (0..lanes.min).map(|step| self.const_int(element, step.into())).collect();
            return self.const_aggregate(ty, &steps);
        }
        // The intrinsic takes no elements narrower than a byte.
        let wide =
            if element.int_width().is_some_and(|bits| bits < 8) { self.vector_type(Type::I8, lanes) } else { ty };
        let steps = self.overloaded_intrinsic(Intrinsic::STEPVECTOR, &[wide], ());
        self.trunc(steps, ty)
    }

    /// The lanes in the opposite order.
    #[doc(alias = "CreateVectorReverse")]
    #[track_caller]
    pub fn reverse(&mut self, vector: Value) -> Value {
        let lanes = self.expect_lanes("reverse: the operand", self.type_of(vector));
        if !lanes.scalable {
            return self.shuffle_by(vector, None, (0..lanes.min.into()).rev());
        }
        let mut exact = self.scoped();
        exact.settings = exact.settings.without_fast_math();
        exact.intrinsic(Intrinsic::VECTOR_REVERSE, [vector])
    }

    /// As many lanes as one vector has, taken from the two end to end. They start at lane `offset` of the first, or if
    /// that is negative, so many before its end. Panics if the offset is beyond the lanes.
    #[doc(alias = "CreateVectorSplice")]
    #[track_caller]
    pub fn splice(&mut self, first: Value, second: Value, offset: i32) -> Value {
        let lanes = self.expect_lanes("splice: the first vector", self.type_of(first));
        if lanes.scalable {
            let intrinsic = if offset < 0 { Intrinsic::VECTOR_SPLICE_RIGHT } else { Intrinsic::VECTOR_SPLICE_LEFT };
            return self.intrinsic(intrinsic, (first, second, offset.unsigned_abs()));
        }
        let (count, offset) = (i64::from(lanes.min), i64::from(offset));
        assert!((-count..count).contains(&offset), "splice: the offset {offset} is beyond {count} lanes");
        let start = offset.rem_euclid(count);
        self.shuffle_by(first, Some(second), start..start + count)
    }

    /// The first lanes of 2 to 8 vectors, then their second lanes, and so on. Panics on any other number of them.
    #[doc(alias = "CreateVectorInterleave")]
    #[track_caller]
    pub fn interleave(&mut self, vectors: &[Value]) -> Value {
        let intrinsic = match vectors.len() {
            2 => Intrinsic::VECTOR_INTERLEAVE2,
            3 => Intrinsic::VECTOR_INTERLEAVE3,
            4 => Intrinsic::VECTOR_INTERLEAVE4,
            5 => Intrinsic::VECTOR_INTERLEAVE5,
            6 => Intrinsic::VECTOR_INTERLEAVE6,
            7 => Intrinsic::VECTOR_INTERLEAVE7,
            8 => Intrinsic::VECTOR_INTERLEAVE8,
            count => panic!("interleave: {count} vectors were given, expected 2 to 8"),
        };
        let ty = self.type_of(vectors[0]);
        let (element, lanes) = (self.scalar_type(ty), self.expect_lanes("interleave: the first vector", ty));
        let result = self.vector_type(element, Lanes { min: lanes.min.saturating_mul(vectors.len() as u32), ..lanes });
        self.overloaded_intrinsic(intrinsic, &[result], vectors)
    }

    /// The vector of type `ty` that starts at this lane of a longer one.
    #[doc(alias = "CreateExtractVector")]
    #[track_caller]
    pub fn extract_vector(&mut self, ty: Type, vector: Value, start: u64) -> Value {
        self.intrinsic_returning(Intrinsic::VECTOR_EXTRACT, ty, (vector, start))
    }

    /// The vector with a shorter one put in from this lane on.
    #[doc(alias = "CreateInsertVector")]
    #[track_caller]
    pub fn insert_vector(&mut self, vector: Value, part: Value, start: u64) -> Value {
        self.intrinsic(Intrinsic::VECTOR_INSERT, (vector, part, start))
    }

    #[track_caller]
    pub(super) fn expect_lanes(&self, role: &str, ty: Type) -> Lanes {
        let Some(lanes) = self.lanes(ty) else { panic!("{role} has type {}, expected a vector", self.show_type(ty)) };
        lanes
    }
}
