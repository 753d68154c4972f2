//! Slots that no bug can reach, and that so need no place in the frame.
//!
//! Such a slot is touched only in scope and at constant offsets within it, by its function or by those that its
//! address is passed to. A function whose slots are all like that saves the fake stack, which is most of a frame's cost.

use super::pointers::constant_offset;
use super::scopes::Scopes;
use super::survey::Survey;
use crate::ir::{AttrKind, AttrPlace, FunctionRef, InstRef, Op, ValueKind};
use crate::passes::asan::Context;
use crate::{Function, Intrinsic, Module, Value};

/// How many offsets in a row, and how many calls in a row, an address is followed through.
const DEPTH: usize = 8;

/// The bytes that may be touched, counted from an address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Nothing,
    Between(i64, i64),
    Anything,
}

impl Reach {
    fn of(bytes: Option<u64>) -> Self {
        bytes.and_then(|bytes| bytes.try_into().ok()).map_or(Self::Anything, |end| Self::Between(0, end))
    }

    fn moved(self, offset: i64) -> Self {
        let Self::Between(start, end) = self else { return self };
        start.checked_add(offset).zip(end.checked_add(offset)).map_or(Self::Anything, |(a, b)| Self::Between(a, b))
    }

    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, reach) | (reach, Self::Nothing) => reach,
            (Self::Between(a, b), Self::Between(c, d)) => Self::Between(a.min(c), b.max(d)),
            _ => Self::Anything,
        }
    }
}

/// What an instruction does with an address.
enum Use {
    Touches(Reach),
    /// It becomes this parameter of this function.
    Passes(Function, usize),
}

/// The value that a pointer is a constant offset from, unless the way there is too long.
fn trace(function: FunctionRef<'_>, mut pointer: Value) -> Option<(Value, i64)> {
    let mut total = 0_i64;
    for _ in 0..DEPTH {
        let step = function.definition(pointer).and_then(|inst| {
            let Op::Gep(source) = inst.op() else { return None };
            Some((inst.operand(0), constant_offset(function, source, inst.operands().skip(1))?))
        });
        let Some((base, offset)) = step else { return Some((pointer, total)) };
        (pointer, total) = (base, total.checked_add(offset)?);
    }
    None
}

/// Gives `visit` each use by an instruction of an address that is wanted, or of a constant offset from one.
fn each_use(user: InstRef<'_>, is_wanted: impl Fn(Value) -> bool, mut visit: impl FnMut(Value, i64, Use)) {
    let function = user.function();
    for (index, operand) in user.operands().enumerate() {
        if operand.is_local()
            && function.type_of(operand).is_pointer()
            && let Some((base, offset)) = trace(function, operand)
            && is_wanted(base)
        {
            visit(base, offset, use_at(user, index, base));
        }
    }
}

fn use_at(user: InstRef<'_>, index: usize, base: Value) -> Use {
    use Intrinsic as I;
    let function = user.function();
    let is_followed = || user.ty().is_pointer() && trace(function, user.value()).is_some_and(|it| it.0 == base);
    Use::Touches(match user.op() {
        Op::Load(ty, _) => Reach::of(function.store_size(ty).fixed()),
        Op::Store(_) if index == 1 => Reach::of(function.store_size(function.type_of(user.operand(0))).fixed()),
        Op::ICmp(_) => Reach::Nothing,
        Op::Gep(_) if is_followed() => Reach::Nothing,
        Op::Call(..) | Op::Invoke(_) if (1..=user.args().len()).contains(&index) => {
            match (user.intrinsic(), user.called_function()) {
                (Some(I::LIFETIME_START | I::LIFETIME_END), _) => Reach::Nothing,
                (Some(I::MEMCPY | I::MEMMOVE | I::MEMSET), _) => Reach::of(function.as_u64(user.operand(3))),
                (None, Some(callee)) if user.call_attr(AttrPlace::Param(index - 1), AttrKind::ByVal).is_none() => {
                    return Use::Passes(callee, index - 1);
                }
                _ => Reach::Anything,
            }
        }
        _ => Reach::Anything,
    })
}

/// One parameter, while the functions that it is passed on to are not yet known.
#[derive(Clone)]
struct Param {
    reach: Reach,
    /// Callee, parameter and offset.
    passed_on: Vec<(Function, usize, i64)>,
}

/// What each function may touch through each of its parameters. By [`Function::index`].
#[derive(Default)]
pub(in crate::passes::asan) struct Params(Vec<Vec<Param>>);

impl Params {
    /// `defined` has the functions with a body, in module order.
    pub fn of(context: &Context<'_>, module: &Module, defined: &[Function]) -> Self {
        let mut all = Self(vec![Vec::new(); module.global_bound()]);
        for (function, params) in defined.iter().zip(module.map_bodies(|| (), |(), body| own_uses(context, body))) {
            all.0[function.index()] = params;
        }
        for _ in 0..DEPTH {
            for function in defined.iter().map(|function| function.index()) {
                for index in 0..all.0[function].len() {
                    let Param { reach, passed_on } = &all.0[function][index];
                    let with = |reach: Reach, &(callee, param, offset): &(Function, usize, i64)| {
                        Some(reach.or(all.settled(callee, param)?.moved(offset)))
                    };
                    if let Some(reach) = passed_on.iter().try_fold(*reach, with) {
                        all.0[function][index] = Param { reach, passed_on: Vec::new() };
                    }
                }
            }
        }
        all
    }

    /// `None` while it waits for another, which recursion does for ever.
    fn settled(&self, function: Function, param: usize) -> Option<Reach> {
        let Some(param) = self.0.get(function.index())?.get(param) else { return Some(Reach::Anything) };
        param.passed_on.is_empty().then_some(param.reach)
    }

    /// Makes the slots that no bug can reach uninteresting.
    pub(super) fn exempt_safe_slots(&self, function: FunctionRef<'_>, survey: &mut Survey, scopes: &mut Scopes) {
        let mut is_safe: smallvec::SmallVec<[bool; 128]> =
            survey.slots.iter().map(|slot| slot.interesting && slot.is_static).collect();
        if !is_safe.contains(&true) {
            return;
        }
        for inst in function.all_insts() {
            scopes.pass_call(survey, inst.id());
            let is_wanted = |base: Value| survey.slot_of(base).is_some_and(|slot| survey.slots[slot].interesting);
            each_use(inst, is_wanted, |base, offset, used| {
                let Some(slot) = survey.slot_of(base) else { return };
                let reach = match used {
                    Use::Touches(reach) => reach,
                    Use::Passes(callee, param) => self.settled(callee, param).unwrap_or(Reach::Anything),
                };
                is_safe[slot] &= match reach.moved(offset) {
                    Reach::Nothing => true,
                    Reach::Between(start, end) => {
                        start >= 0
                            && Some(end as u64) <= survey.slots[slot].size
                            && scopes.is_in_scope(slot, inst.block())
                    }
                    Reach::Anything => false,
                };
            });
        }
        scopes.rewind();
        for (slot, _) in survey.slots.iter_mut().zip(is_safe).filter(|(_, is_safe)| *is_safe) {
            (slot.interesting, slot.exposed) = (false, false);
        }
    }
}

/// Nothing if another body may run in this one's place, or if it has no parameter that is a pointer.
fn own_uses(context: &Context<'_>, function: FunctionRef<'_>) -> Vec<Param> {
    let data = function.global(function.id());
    let attributes = function.function_attrs(function.id(), AttrPlace::Function);
    if !data.is_dso_local()
        || context.is_interposable(data)
        || function.has_attr(attributes, AttrKind::Naked)
        || !function.args().any(|arg| function.type_of(arg).is_pointer())
    {
        return Vec::new();
    }
    let mut params = vec![Param { reach: Reach::Nothing, passed_on: Vec::new() }; function.args().len()];
    for inst in function.all_insts() {
        let is_param = |base: Value| matches!(base.kind(), ValueKind::Arg(_));
        each_use(inst, is_param, |base, offset, used| {
            let ValueKind::Arg(index) = base.kind() else { return };
            let param = &mut params[index];
            match used {
                _ if param.reach == Reach::Anything => {}
                Use::Touches(reach) => param.reach = param.reach.or(reach.moved(offset)),
                Use::Passes(callee, position) => param.passed_on.push((callee, position, offset)),
            }
        });
    }
    params
}
