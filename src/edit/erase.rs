//! Erasing what nothing uses any more.

use super::{StillUsed, User};
use crate::analysis::Cfg;
use crate::ir::storage::HashSet;
use crate::ir::{FunctionMut, FunctionRef, Op, Tables};
use crate::{Block, Function, Global, Inst, Module, Value};

impl FunctionMut<'_> {
    /// Erases an instruction, unless another uses it. Debug records that have its value get `poison`.
    ///
    /// The phis in a terminator's targets stay as they are: see [`remove_incoming`](Self::remove_incoming).
    #[doc(alias = "eraseFromParent")]
    #[track_caller]
    pub fn erase(&mut self, inst: Inst) -> Result<(), StillUsed> {
        let view = self.view();
        if !view.type_of(inst).is_void() {
            if let Some(used) = view.uses(inst).find(|used| used.user != inst) {
                return Err(StillUsed::new(&view, Some(view), inst.into(), User::Inst(view.id(), used)));
            }
            self.poison_debug_uses(inst.into());
        }
        self.erase_unchecked(inst);
        Ok(())
    }

    /// Puts `new` wherever the function has an instruction's result, and erases that. Panics if their types differ,
    /// or `new` is that result.
    #[doc(alias = "ReplaceInstWithValue")]
    #[track_caller]
    pub fn replace_and_erase(&mut self, inst: Inst, new: impl Into<Value>) {
        let new = new.into();
        assert!(new != inst.into(), "an instruction cannot take its own place");
        self.replace_all_uses(inst, new);
        self.erase_unchecked(inst);
    }

    fn poison_debug_uses(&mut self, value: Value) {
        if self.view().has_debug_uses(value) {
            let ty = self.type_of(value);
            let poison = self.const_poison(ty);
            self.replace_debug_uses(value, poison);
        }
    }

    /// Erases a block with its instructions, as [`erase_blocks`](Self::erase_blocks) does.
    #[doc(alias = "DeleteDeadBlock")]
    #[track_caller]
    pub fn erase_block(&mut self, block: Block) -> Result<(), StillUsed> {
        self.erase_blocks(&[block])
    }

    /// Erases blocks with their instructions, and takes their edges out of phis.
    ///
    /// It is an error if the rest of the function uses one of the blocks or their values, or if it or a global has
    /// one's `blockaddress`. Other bodies are out of sight here, so if there are any, a block whose address has ever
    /// been taken is refused too: [`Module::erase_blocks`] is for those.
    #[doc(alias = "DeleteDeadBlocks")]
    #[track_caller]
    pub fn erase_blocks(&mut self, blocks: &[Block]) -> Result<(), StillUsed> {
        let going: HashSet<Block> = blocks.iter().copied().collect();
        blocks.iter().try_for_each(|&block| self.view().check_address_unused(block, &going))?;
        self.erase_unaddressed_blocks(blocks, &going)
    }

    /// `going` has the same blocks.
    #[track_caller]
    fn erase_unaddressed_blocks(&mut self, blocks: &[Block], going: &HashSet<Block>) -> Result<(), StillUsed> {
        let view = self.view();
        let mut phis = Vec::new();
        for &block in blocks {
            for value in view.insts(block).map(|inst| inst.value()).chain([block.into()]) {
                for used in view.uses(value) {
                    let user = view.inst(used.user);
                    let is_going = |block: Option<Block>| block.is_some_and(|block| going.contains(&block));
                    if is_going(Some(user.block())) {
                        continue;
                    }
                    if !matches!(user.op(), Op::Phi(_)) || !is_going(user.operand(used.index | 1).as_block()) {
                        return Err(StillUsed::new(&view, Some(view), value, User::Inst(view.id(), used)));
                    }
                    phis.push(used.user);
                }
            }
        }
        phis.sort_unstable_by_key(|phi| phi.index());
        phis.dedup();
        phis.into_iter().for_each(|phi| self.retain_incoming(phi, |_, source| !going.contains(&source)));
        for &block in blocks {
            if self.view().contains(block) {
                let values: Vec<Value> = self.view().insts(block).map(|inst| inst.value()).collect();
                values.into_iter().for_each(|value| self.poison_debug_uses(value));
                self.erase_block_unchecked(block);
            }
        }
        Ok(())
    }

    /// Erases the blocks that no path from the entry reaches, and returns how many there were. It fails as
    /// [`erase_blocks`](Self::erase_blocks) does.
    #[doc(alias = "EliminateUnreachableBlocks")]
    pub fn erase_unreachable_blocks(&mut self) -> Result<usize, StillUsed> {
        let cfg = Cfg::new(self.view());
        let unreachable: Vec<Block> = cfg.blocks().iter().copied().filter(|&block| !cfg.is_reachable(block)).collect();
        self.erase_blocks(&unreachable).map(|()| unreachable.len())
    }
}

impl FunctionRef<'_> {
    fn check_address_unused(self, block: Block, going: &HashSet<Block>) -> Result<(), StillUsed> {
        let Some(address) = self.find_block_address(self.id(), block) else { return Ok(()) };
        if let Some(user) = self.user_of_address(address, going) {
            return Err(StillUsed::new(&self, Some(self), block.into(), user));
        }
        let cause = "only Module::erase_blocks can look there for its address";
        let other = self.functions().find(|&other| other != self.id() && !self.is_declaration(other));
        other.map_or(Ok(()), |other| Err(StillUsed::perhaps(&self, Some(self), block.into(), other, cause)))
    }

    /// Few blocks ever have their address taken, so this can afford to search.
    fn user_of_address(self, address: Value, going: &HashSet<Block>) -> Option<User> {
        let mut seen = HashSet::default();
        let insts = self.all_insts().filter(|inst| !going.contains(&inst.block()));
        for inst in insts {
            if let Some(index) = inst.operands().position(|operand| holds(&self, operand, address, &mut seen)) {
                return Some(User::Inst(self.id(), crate::ir::Use { user: inst.id(), index }));
            }
        }
        let mut has_it =
            |global: Global| self.global(global).operands().any(|operand| holds(&self, operand, address, &mut seen));
        self.globals().find(|&global| has_it(global)).map(User::Global)
    }
}

/// Whether `outer` is `inner` or has it inside. `seen` are the constants that need no second look.
fn holds(tables: &Tables, outer: Value, inner: Value, seen: &mut HashSet<Value>) -> bool {
    let operands = tables.constant_operands(outer);
    outer == inner
        || (!operands.is_empty() && seen.insert(outer) && operands.iter().any(|&next| holds(tables, next, inner, seen)))
}

impl Module {
    /// As [`FunctionMut::erase_blocks`], but it looks for the blocks' addresses in every body, and first loads those
    /// that are unloaded. Metadata that has such an address gets `null`, and debug records get `poison`.
    /// Panics on a declaration.
    #[track_caller]
    pub fn erase_blocks(&mut self, function: Function, blocks: &[Block]) -> Result<(), StillUsed> {
        let Some(&first) = blocks.first() else { return Ok(()) };
        self.load_possible_users(Some(function), first.into())?;
        let (going, mut mentioned) = (blocks.iter().copied().collect::<HashSet<_>>(), Vec::new());
        let home = self.body(function).expect("a declaration has no blocks");
        for &block in blocks {
            let Some(address) = self.find_block_address(function, block) else { continue };
            for user in self.users_but(address, |_| false) {
                match user {
                    User::Inst(owner, used) if owner == function && going.contains(&home.inst(used.user).block()) => {}
                    User::Node(_) | User::Debug(_) => mentioned.push((address, None)),
                    _ => return Err(StillUsed::of_address(self, home, block, user)),
                }
            }
        }
        self.body_mut(function).erase_unaddressed_blocks(blocks, &going)?;
        self.forget_mentions(mentioned);
        Ok(())
    }

    /// Loads every body, since any may use `value`, which is a global or belongs to `owner`.
    fn load_possible_users(&mut self, owner: Option<Function>, value: Value) -> Result<(), StillUsed> {
        self.load_all().map_err(|cause| {
            let broken = self.first_unloaded().expect("a body that cannot be loaded stays unloaded");
            let home = owner.and_then(|owner| self.body(owner));
            StillUsed::perhaps(self, home, value, broken, format_args!("its body cannot be loaded: {cause}"))
        })
    }

    #[track_caller]
    fn forget_mentions(&mut self, mut mentioned: Vec<(Value, Option<Value>)>) {
        if !mentioned.is_empty() {
            mentioned.dedup();
            self.replace_in_users(&mentioned);
        }
    }

    /// Erases a global, as [`erase_globals`](Self::erase_globals) does. Erasing many, one by one, stays linear.
    #[doc(alias = "eraseFromParent")]
    #[track_caller]
    pub fn erase_global(&mut self, global: impl Into<Global>) -> Result<(), StillUsed> {
        self.erase_globals(&[global.into()])
    }

    /// Erases globals with their bodies, unless an instruction or a global that stays uses one of them.
    ///
    /// Metadata that has one gets `null`, and debug records get `poison`. Unloaded bodies are loaded first.
    #[track_caller]
    pub fn erase_globals(&mut self, globals: &[Global]) -> Result<(), StillUsed> {
        let Some(&first) = globals.first() else { return Ok(()) };
        self.load_possible_users(None, first.into())?;
        let going: HashSet<Global> = globals.iter().copied().collect();
        let mut mentioned = Vec::new();
        for &global in globals {
            for user in self.users_but(global.into(), |holder| going.contains(&holder)) {
                match user {
                    User::Inst(function, _) => {
                        return Err(StillUsed::new(self, self.body(function), global.into(), user));
                    }
                    User::Global(_) | User::Unseen(_) => return Err(StillUsed::new(self, None, global.into(), user)),
                    User::Node(_) | User::Debug(_) => mentioned.push((global.into(), None)),
                }
            }
        }
        self.forget_mentions(mentioned);
        for &global in globals {
            if self.contains_global(global) {
                self.erase_global_unchecked(global);
            }
        }
        Ok(())
    }
}
