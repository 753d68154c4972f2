//! Guards, which let an initialiser run once.

use super::unwind::{self, Handler};
use super::{Exceptions, GlobalInit, Variable, runtime};
use crate::ir::{
    Access, Align, AtomicOrdering, AttachmentKind, ComdatKind, GlobalData, IntPredicate, Tables, ThreadLocal,
};
use crate::{Block, Builder, Global, Type, Value};

/// How many times a guard is found set for each time that it is not.
#[derive(Clone, Copy)]
pub(super) enum Odds {
    PerThread = (1 << 10) - 1,
    PerProcess = (1 << 20) - 1,
}

/// What a guard still needs after the initialiser.
#[derive(Clone, Copy)]
enum Protocol {
    /// The byte is set already.
    SetBefore,
    SetAfter,
    /// `__cxa_guard_acquire` has been called.
    Locked,
    /// Microsoft's: `_Init_thread_header` has been called.
    Epoch,
    /// Microsoft's: this bit of the word is set already.
    Bit(u32),
}

/// A guarded region that is being built. It is `first` and all blocks after that.
pub(super) struct Guard {
    variable: Global,
    protocol: Protocol,
    first: Block,
    end: Block,
}

/// Goes on in a new block if the condition holds.
pub(super) fn enter_if(b: &mut Builder<'_>, condition: Value, name: &str, or: Block, odds: Option<Odds>) -> Block {
    let block = b.add_named_block(name);
    let branch = b.cond_br(condition, block, or);
    if let Some(odds) = odds {
        let weights = b.branch_weights(&[1, odds as u32]);
        b.set_attachment(branch, AttachmentKind::PROF, Some(weights));
    }
    b.switch_to(block);
    block
}

/// Goes on in a block that was made earlier, which becomes the last.
pub(super) fn continue_in(b: &mut Builder<'_>, block: Block) {
    if !b.is_terminated() {
        b.br(block);
    }
    b.move_block(block, None);
    b.switch_to(block);
}

pub(super) fn is_uninitialized(b: &mut Builder<'_>, byte: Value) -> Value {
    b.named("guard.uninitialized").icmp(IntPredicate::Eq, byte, 0)
}

fn align_of(tables: &Tables, guard: Global) -> Align {
    tables.global(guard).align.unwrap_or(Align::ONE)
}

impl GlobalInit {
    pub(super) fn enter_global_guard(&mut self, b: &mut Builder<'_>, variable: &Variable<'_>) -> Guard {
        let locks = self.may_lock(b, variable) && variable.is_inline(b);
        self.enter_itanium(b, variable, if locks { Protocol::Locked } else { Protocol::SetBefore }, None)
    }

    pub(super) fn enter_local_guard(&mut self, b: &mut Builder<'_>, variable: &Variable<'_>) -> Guard {
        let odds = if b.global(variable.global).thread_local.is_some() { Odds::PerThread } else { Odds::PerProcess };
        match (self.target.is_microsoft, self.may_lock(b, variable)) {
            (false, true) => self.enter_itanium(b, variable, Protocol::Locked, Some(odds)),
            (false, false) => self.enter_itanium(b, variable, Protocol::SetAfter, Some(odds)),
            (true, locks) => self.enter_microsoft(b, variable, locks, odds),
        }
    }

    fn may_lock(&self, tables: &Tables, variable: &Variable<'_>) -> bool {
        self.options.thread_safe_statics && tables.global(variable.global).thread_local.is_none()
    }

    /// Only a local static has `odds`.
    fn enter_itanium(
        &mut self,
        b: &mut Builder<'_>,
        variable: &Variable<'_>,
        protocol: Protocol,
        odds: Option<Odds>,
    ) -> Guard {
        let locks = matches!(protocol, Protocol::Locked);
        let ty = match b.global(variable.global).linkage.is_local() && !locks {
            true => Type::I8,
            false if self.target.has_arm_guards() => b.pointer_int_type(Default::default()),
            false => Type::I64,
        };
        let guard = self.guard_variable(b, variable, ty, odds.is_none());
        let align = align_of(b, guard);
        let access = if locks { Access::atomic(align, AtomicOrdering::Acquire) } else { align.into() };
        let mut byte = b.load_with(Type::I8, guard, access);
        if self.target.has_arm_guards() && ty != Type::I8 {
            byte = b.and(byte, 1);
        }
        let (unset, end) = (is_uninitialized(b, byte), b.add_named_block("init.end"));
        let mut first = enter_if(b, unset, "init.check", end, odds);
        if locks {
            let answer = self.call_runtime(b, "__cxa_guard_acquire", &[guard.into()], Type::I32);
            let is_ours = b.icmp(IntPredicate::Ne, answer, 0);
            first = enter_if(b, is_ours, "init", end, None);
        } else if let Protocol::SetBefore = protocol {
            b.store_with(1_u8, guard, align);
        }
        Guard { variable: guard, protocol, first, end }
    }

    fn enter_microsoft(&mut self, b: &mut Builder<'_>, variable: &Variable<'_>, locks: bool, odds: Odds) -> Guard {
        let guard = self.guard_variable(b, variable, Type::I32, false);
        let (end, align) = (b.add_named_block("init.end"), align_of(b, guard));
        if !locks {
            let (word, bit) = (b.load(Type::I32, guard), 1_u32 << variable.guard_bit);
            let masked = b.and(word, bit);
            let unset = b.icmp(IntPredicate::Eq, masked, 0);
            let first = enter_if(b, unset, "init", end, Some(odds));
            let word = b.or(word, bit);
            b.store(word, guard);
            return Guard { variable: guard, protocol: Protocol::Bit(bit), first, end };
        }
        let epoch = runtime::variable(b, "_Init_thread_epoch", Type::I32, |data| {
            (data.thread_local, data.align) = (Some(ThreadLocal::GeneralDynamic), Some(align));
        });
        let access = Access::atomic(align, AtomicOrdering::Unordered);
        let (stamp, epoch) = (b.load_with(Type::I32, guard, access), b.load(Type::I32, epoch));
        let is_unseen = b.icmp(IntPredicate::Sgt, stamp, epoch);
        enter_if(b, is_unseen, "init.attempt", end, Some(odds));
        self.call_runtime(b, "_Init_thread_header", &[guard.into()], Type::VOID);
        let stamp = b.load_with(Type::I32, guard, access);
        let is_ours = b.icmp(IntPredicate::Eq, stamp, -1);
        Guard { variable: guard, protocol: Protocol::Epoch, first: enter_if(b, is_ours, "init", end, None), end }
    }

    /// A guard that is there already is used again: the same static may be in several variants of a constructor.
    fn guard_variable(&mut self, tables: &mut Tables, variable: &Variable<'_>, ty: Type, is_global: bool) -> Global {
        let name = match variable.guard_name {
            Some(name) => name.into(),
            None if variable.symbol(tables).is_empty() => Vec::new(),
            None if self.target.is_microsoft => [variable.symbol(tables), b"$guard"].concat(),
            None => variable.itanium_helper(tables, "_ZGV"),
        };
        let is_guard = |&found: &Global| tables.global(found).value_type == ty && !tables.is_declaration(found);
        if let Some(guard) = tables.find_global(&name).filter(is_guard) {
            return guard;
        }
        self.claim(tables, &name);
        let (model, mut data) =
            (*tables.global(variable.global), GlobalData::variable(ty, Some(tables.const_zero(ty))));
        (data.linkage, data.visibility, data.dll_storage) = (model.linkage, model.visibility, model.dll_storage);
        (data.thread_local, data.address_space) = (model.thread_local, model.address_space);
        data.dso_local = model.dso_local && !self.target.is_microsoft;
        data.align = Some(tables.abi_align(ty));
        data.comdat = model.comdat.filter(|_| is_global && self.target.shares_comdats());
        if data.comdat.is_none() && self.target.has_comdats && data.linkage.is_weak_for_linker() {
            data.comdat = Some(tables.declare_comdat(&name, ComdatKind::Any));
        }
        tables.add_global(name, data)
    }

    pub(super) fn leave_guard(&mut self, b: &mut Builder<'_>, guard: Guard, handler: Option<Handler<'_>>) {
        let address = [guard.variable.into()];
        match guard.protocol {
            Protocol::SetBefore | Protocol::Bit(_) => {}
            Protocol::SetAfter => {
                let align = align_of(b, guard.variable);
                b.store_with(1_u8, guard.variable, align);
            }
            Protocol::Locked => _ = self.call_runtime(b, "__cxa_guard_release", &address, Type::VOID),
            Protocol::Epoch => _ = self.call_runtime(b, "_Init_thread_footer", &address, Type::VOID),
        }
        b.br(guard.end);
        if handler.is_some() || !matches!(guard.protocol, Protocol::SetBefore | Protocol::SetAfter) {
            self.reopen_on_exception(b, &guard, handler);
        }
        continue_in(b, guard.end);
    }

    fn reopen_on_exception(&mut self, b: &mut Builder<'_>, guard: &Guard, handler: Option<Handler<'_>>) {
        let clauses = handler.as_ref().map_or(&[][..], |handler| handler.clauses);
        let (exception, is_funclet) = match self.options.exceptions {
            Exceptions::Off => return,
            Exceptions::LandingPads(_) => (unwind::to_landing_pad(b, guard.first, clauses), false),
            Exceptions::Funclets(_) => (unwind::to_cleanup_pad(b, guard.first), true),
        };
        let Some(exception) = exception else { return };
        self.runtime.needs_personality.push(b.view().id());
        let (funclet, address) = (is_funclet.then_some(exception), [guard.variable.into()]);
        match guard.protocol {
            Protocol::SetBefore | Protocol::SetAfter => {}
            Protocol::Locked => _ = self.call_runtime_within(b, funclet, "__cxa_guard_abort", &address, Type::VOID),
            Protocol::Epoch => _ = self.call_runtime_within(b, funclet, "_Init_thread_abort", &address, Type::VOID),
            Protocol::Bit(bit) => {
                let word = b.load(Type::I32, guard.variable);
                let word = b.and(word, !bit);
                b.store(word, guard.variable);
            }
        }
        match handler {
            Some(handler) => (handler.unwind)(b, exception),
            None if is_funclet => _ = b.cleanup_ret(exception, None),
            None => _ = b.resume(exception),
        }
    }
}
