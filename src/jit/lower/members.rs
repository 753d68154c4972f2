//! Taking vectors and aggregates apart, and putting them together.

use std::ops::Range;

use cranelift_codegen::ir::{self as clif, InstBuilder};

use super::{Leaves, Lowering, shape};
use crate::ir::{Constant, InstRef, IntPredicate, Operands};
use crate::jit::constants::mask;
use crate::jit::error::Outcome;
use crate::{Type, Value};

impl Lowering<'_, '_, '_> {
    /// For each of `count` lanes that an index which is not constant can name, whether it does.
    fn lane_tests(&mut self, index: Value, count: usize) -> Outcome<Leaves> {
        let (ty, index) = (self.f.type_of(index), self.scalar(index)?);
        let lanes = (0..count as u128).take_while(|&lane| lane <= mask(shape::width(ty)));
        Ok(lanes.map(|lane| self.compare_with(IntPredicate::Eq, ty, index, lane)).collect())
    }

    /// An index out of range gives poison, for which any lane will do.
    pub(super) fn extract_element(&mut self, inst: InstRef<'_>) -> Outcome<clif::Value> {
        let lanes = self.value(inst.operand(0))?;
        if let Some(index) = self.f.as_u64(inst.operand(1)) {
            return Ok(*lanes.get(index as usize).unwrap_or(&lanes[0]));
        }
        let tests = self.lane_tests(inst.operand(1), lanes.len())?;
        Ok(tests.iter().zip(&lanes).fold(lanes[0], |found, (&is_it, &lane)| self.b.ins().select(is_it, lane, found)))
    }

    pub(super) fn insert_element(&mut self, inst: InstRef<'_>) -> Outcome<Leaves> {
        let (mut lanes, element) = (self.value(inst.operand(0))?, self.scalar(inst.operand(1))?);
        if let Some(index) = self.f.as_u64(inst.operand(2)) {
            lanes.get_mut(index as usize).into_iter().for_each(|lane| *lane = element);
            return Ok(lanes);
        }
        for (is_it, lane) in self.lane_tests(inst.operand(2), lanes.len())?.into_iter().zip(&mut lanes) {
            *lane = self.b.ins().select(is_it, element, *lane);
        }
        Ok(lanes)
    }

    pub(super) fn shuffle(&mut self, inst: InstRef<'_>) -> Outcome<Leaves> {
        let count = shape::leaves(&self.f, inst.ty())?.len();
        let mut lanes = self.value(inst.operand(0))?;
        lanes.extend(self.value(inst.operand(1))?);
        let source = |lane: usize| match self.f.constant(inst.operand(2)) {
            Some(Constant::Data(bytes)) => u32::from_le_bytes(bytes.as_chunks().0[lane]) as usize,
            Some(Constant::Aggregate(indices)) => self.f.as_u64(indices[lane]).unwrap_or(0) as usize,
            _ => 0,
        };
        Ok((0..count).map(|lane| lanes[source(lane)]).collect())
    }

    /// Which leaves of an aggregate are the member at these indices.
    fn member_span(&self, mut ty: Type, indices: Operands<'_>) -> Outcome<Range<usize>> {
        let count = |ty| shape::leaves(&self.f, ty).map(|leaves| leaves.len());
        let mut start = 0;
        for index in indices {
            let index = self.f.as_u64(index).expect("the index is a constant") as usize;
            let types = self.f.member_types(ty);
            if ty.is_array() {
                (start, ty) = (start + index * count(types[0])?, types[0]);
            } else {
                start += types[..index].iter().map(|&field| count(field)).sum::<Outcome<usize>>()?;
                ty = types[index];
            }
        }
        Ok(start..start + count(ty)?)
    }

    pub(super) fn extract_value(&mut self, inst: InstRef<'_>) -> Outcome<Leaves> {
        let leaves = self.value(inst.operand(0))?;
        let span = self.member_span(self.f.type_of(inst.operand(0)), inst.operands().slice(1..))?;
        Ok(Leaves::from_slice(&leaves[span]))
    }

    pub(super) fn insert_value(&mut self, inst: InstRef<'_>) -> Outcome<Leaves> {
        let mut leaves = self.value(inst.operand(0))?;
        let span = self.member_span(inst.ty(), inst.operands().slice(2..))?;
        leaves[span].copy_from_slice(&self.value(inst.operand(1))?);
        Ok(leaves)
    }
}
