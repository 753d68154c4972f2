//! `call`, `invoke` and `callbr`, and the operand bundles whose records come before theirs.

use super::BodyReader;
use super::older_calls::add_element_types;
use super::operands::List;
use crate::bitcode::codes::call_bits;
use crate::bitcode::read::decode::flags;
use crate::bitcode::read::stream::Words;
use crate::bitcode::read::types::Origin;
use crate::bitcode::read::values::Operand;
use crate::bitcode::read::{known, numbered};
use crate::ir::{BundleShape, CallInfo, CallSite, CallingConvention, Error, Flags, Op, TailCall, Type, ensure};
use crate::upgrade;

/// The bundles of the next call.
#[derive(Clone, Default)]
pub struct Bundles {
    shapes: Vec<BundleShape>,
    operands: Vec<Operand>,
}

impl Bundles {
    pub fn is_empty(&self) -> bool {
        self.shapes.is_empty()
    }

    pub fn clear(&mut self) {
        self.shapes.clear();
        self.operands.clear();
    }

    /// Moves the operands to the end of `list`.
    #[inline(always)]
    fn hand_over(&mut self, list: &mut List) {
        self.operands.iter().for_each(|&operand| list.push(operand));
        self.clear();
    }
}

/// The first two words of any call, taken apart.
#[derive(Clone, Copy)]
struct Head {
    attributes: u64,
    convention: u64,
    has_explicit_type: bool,
}

impl Head {
    /// `other_bits` are those that the caller knows.
    #[inline(always)]
    fn of_call([attributes, bits]: [u64; 2], other_bits: u64) -> Self {
        let convention = (bits & !(other_bits | call_bits::EXPLICIT_TYPE)) >> call_bits::CONVENTION_SHIFT;
        Self { attributes, convention, has_explicit_type: bits & call_bits::EXPLICIT_TYPE != 0 }
    }
}

impl BodyReader<'_> {
    pub(super) fn bundle(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let (tag, mut len) = (*numbered(&self.ids.bundle_tags, words.next()?, "bundle tag")?, 0);
        while !words.is_empty() {
            let operand = if words.0[0] == call_bits::BUNDLE_METADATA {
                self.metadata_operand(self.relative(words.take::<2>()?[1]) as u64)?
            } else {
                self.typed(&mut words)?
            };
            self.ids.scratch.bundles.operands.push(operand);
            len += 1;
        }
        self.ids.scratch.bundles.shapes.push(BundleShape { tag, len });
        Ok(())
    }

    #[inline(never)]
    pub(super) fn call(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        use call_bits::{FAST_MATH, MUST_TAIL, NO_TAIL, TAIL};
        let first @ [_, bits] = words.take()?;
        let flag_bits = if bits & FAST_MATH != 0 { words.next()? } else { 0 };
        let marks = [(NO_TAIL, TailCall::NoTail), (MUST_TAIL, TailCall::MustTail), (TAIL, TailCall::Tail)];
        let tail = marks.into_iter().find(|&(bit, _)| bits & bit != 0).map(|(_, tail)| tail);
        let (site, origin) =
            self.list_call(Head::of_call(first, TAIL | MUST_TAIL | NO_TAIL | FAST_MATH), words, &[])?;
        let op = Op::Call(site, tail);
        self.add_listed(op, flags(op, flag_bits)?, origin)
    }

    pub(super) fn invoke(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let [attributes, bits, normal, unwind] = words.take()?;
        let convention = bits & !call_bits::INVOKE_EXPLICIT_TYPE;
        let (site, origin) =
            self.list_call(Head { attributes, convention, has_explicit_type: bits != convention }, words, &[])?;
        self.add_any(Op::Invoke(site), Flags::empty(), &[self.target(normal)?, self.target(unwind)?], origin)
    }

    pub(super) fn call_br(&mut self, mut words: Words<'_>) -> Result<(), Error> {
        let head = Head::of_call(words.take()?, 0);
        let [fall_through, count] = words.take()?;
        let indirect = words.run(count)?.0;
        let (site, origin) = self.list_call(head, words, indirect)?;
        self.list_targets(&[fall_through])?;
        self.list_targets(indirect)?;
        self.add_any(Op::CallBr(site), Flags::empty(), &[], origin)
    }

    /// Lists the callee, the arguments and the operands of bundles. Returns the call site and the result's origin.
    #[inline]
    fn list_call(
        &mut self,
        head: Head,
        mut words: Words<'_>,
        indirect_targets: &[u64],
    ) -> Result<(CallSite, Origin), Error> {
        ensure!(head.has_explicit_type, "the call does not say the type of its callee");
        let type_id = words.next()?;
        let (mut ty, origin) = (self.ids.types.function(type_id)?, Origin::of(type_id));
        let callee = self.typed(&mut words)?;
        self.list(callee);
        let fixed = self.body.signature(ty).params.len();
        for index in 0..fixed {
            let (id, param) = (self.relative(words.next()?), self.body.member_types(ty)[index]);
            let argument =
                if param == Type::METADATA { self.metadata_operand(id as u64)? } else { self.value(id, param)? };
            self.list(argument);
        }
        let mut variadic_origins = Vec::new();
        while !words.is_empty() {
            let argument = self.list_one(&mut words)?;
            variadic_origins.extend(self.ids.types.has_typed_pointers.then_some(argument.origin));
        }
        if !indirect_targets.is_empty() {
            ty = self.name_labels_in_constraints(ty, indirect_targets)?;
        }

        let (types, count) = (&self.ids.types, self.ids.scratch.list.values.len() - 1);
        let pointee = |index: usize| {
            let variadic = || variadic_origins.get(index - fixed).copied().unwrap_or(Origin::UNKNOWN);
            types.pointee(if index < fixed { types.member(origin, index as u64 + 1) } else { variadic() })
        };
        let mut attributes = self.ids.attributes.list(head.attributes)?.completed(&mut self.body, pointee)?;
        if types.has_typed_pointers {
            attributes = add_element_types(&mut self.body, attributes, callee.value, count, pointee)?;
        }
        if count > fixed {
            let result = self.body.signature(ty).result;
            attributes =
                upgrade::without_misfits(&mut self.body, attributes, result, &self.ids.scratch.list.types[1..]);
        }
        let convention = known("calling convention", head.convention, CallingConvention::from_code)?;
        let scratch = &mut self.ids.scratch;
        let site = self.body.call_site(CallInfo { ty, attributes, convention, bundles: &scratch.bundles.shapes });
        scratch.bundles.hand_over(&mut scratch.list);
        Ok((site, self.ids.types.member(origin, 0)))
    }
}
