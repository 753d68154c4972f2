//! The blocks that have their address taken, and who takes it.

use super::catalog::Catalog;
use crate::ir::storage::{HashMap, HashSet};
use crate::ir::{Block, Constant, Function, Value};

#[derive(Default)]
pub(super) struct BlockAddresses {
    /// The constants that are a `blockaddress` or have one inside.
    holders: HashSet<Value>,
    /// For each function that a `blockaddress` names, the place of each block.
    places: HashMap<Function, HashMap<Block, u64>>,
    /// For each function, the numbers of the others that take the address of one of its blocks. LLVM's linker must
    /// load those before it moves the blocks.
    users: HashMap<Function, Vec<u64>>,
    /// The function that last used each holder.
    last_users: HashMap<Value, Function>,
}

impl BlockAddresses {
    pub fn place(&self, function: Function, block: Block) -> Option<u64> {
        self.places.get(&function)?.get(&block).copied()
    }

    pub fn users(&self, function: Function) -> Option<&[u64]> {
        self.users.get(&function).map(Vec::as_slice)
    }
}

impl Catalog<'_> {
    /// Looks at a new constant, after those inside it.
    pub fn note_block_addresses_in(&mut self, value: Value) {
        let (module, BlockAddresses { holders, places, .. }) = (self.module, &mut self.block_addresses);
        if let Some(Constant::BlockAddress(function, _)) = module.constant(value) {
            holders.insert(value);
            places.entry(function).or_insert_with(|| {
                let body = module.contains_global(function).then(|| module.body(function)).flatten();
                body.into_iter().flat_map(|body| body.blocks()).zip(0..).collect()
            });
        } else if !holders.is_empty() && module.constant_operands(value).iter().any(|inner| holders.contains(inner)) {
            holders.insert(value);
        }
    }

    /// Notes that a function uses a constant that has been added. All uses by one function must come together.
    #[inline(always)]
    pub fn note_constant_use(&mut self, user: Function, value: Value) {
        if !self.block_addresses.holders.is_empty() {
            self.note_possible_holder_use(user, value);
        }
    }

    fn note_possible_holder_use(&mut self, user: Function, value: Value) {
        let BlockAddresses { holders, last_users, users, .. } = &mut self.block_addresses;
        if !holders.contains(&value) || last_users.insert(value, user) == Some(user) {
            return;
        }
        if let (Some(Constant::BlockAddress(owner, _)), Ok(number)) =
            (self.module.constant(value), self.values.of(user))
            && owner != user
        {
            let users = users.entry(owner).or_default();
            users.extend(Some(number).filter(|number| users.last() != Some(number)));
        }
        for &inner in self.tables().constant_operands(value) {
            self.note_possible_holder_use(user, inner);
        }
    }
}
