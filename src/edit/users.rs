//! Who uses a value.

use std::fmt;

use crate::ir::{FunctionRef, Node, Tables, Use};
use crate::{Block, Function, Global, Module, Value};

/// A place that has a value, itself or inside a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum User {
    /// An operand of an instruction of this function.
    Inst(Function, Use),
    /// This global's initialiser, aliasee, resolver, personality, prefix or prologue.
    Global(Global),
    /// A field of this node. It keeps nothing from being erased.
    Node(Node),
    /// Debug records or metadata operands of this function. They keep nothing from being erased.
    Debug(Function),
    /// This function's body may have it, and cannot be looked at. Only a [`StillUsed`] gives this.
    Unseen(Function),
}

/// The error for erasing what is still used. Nothing has been changed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StillUsed {
    /// What could not be erased.
    pub value: Value,
    /// One of its users.
    pub user: User,
    message: String,
}

impl StillUsed {
    /// `body` is that of the function that the value or the user is in.
    #[cold]
    pub(super) fn new(tables: &Tables, body: Option<FunctionRef<'_>>, value: Value, user: User) -> Self {
        let describe = |value| describe(tables, body, value);
        let by = match (user, body) {
            (User::Inst(function, Use { user, .. }), Some(body)) => {
                let block = body.inst(user).block();
                format!("{} in {} of {}", describe(user.into()), describe(block.into()), describe(function.into()))
            }
            (User::Global(global), _) => describe(global.into()),
            _ => "metadata".to_owned(),
        };
        Self { value, user, message: format!("cannot erase {}: it is still used by {by}", describe(value)) }
    }

    /// For a block that is in `home`, and has its address used in any function.
    #[cold]
    pub(super) fn of_address(module: &Module, home: FunctionRef<'_>, block: Block, user: User) -> Self {
        let by = match user {
            User::Inst(function, _) => function.into(),
            User::Global(global) => global,
            _ => home.id().into(),
        };
        let (block_name, by) = (describe_local(home, block.into()), describe_global(module, by));
        Self {
            value: block.into(),
            user,
            message: format!("cannot erase {block_name}: its address is still used by {by}"),
        }
    }

    /// `cause` says why the body of `user` cannot be looked at.
    #[cold]
    pub(super) fn perhaps(
        tables: &Tables,
        body: Option<FunctionRef<'_>>,
        value: Value,
        user: Function,
        cause: impl fmt::Display,
    ) -> Self {
        let (what, by) = (describe(tables, body, value), describe_global(tables, user.into()));
        Self { value, user: User::Unseen(user), message: format!("cannot erase {what}: {by} may use it, and {cause}") }
    }
}

fn describe(tables: &Tables, body: Option<FunctionRef<'_>>, value: Value) -> String {
    match (value.as_global(), body) {
        (Some(global), _) => describe_global(tables, global),
        (None, Some(body)) => describe_local(body, value),
        (None, None) => "a value".to_owned(),
    }
}

pub(super) fn describe_global(tables: &Tables, global: Global) -> String {
    match tables.global_name(global) {
        [] => "an unnamed global".to_owned(),
        name => format!("@{}", name.escape_ascii()),
    }
}

fn describe_local(body: FunctionRef<'_>, value: Value) -> String {
    match (body.name(value), body.definition(value)) {
        ([], Some(inst)) => {
            let place = body.insts(inst.block()).take_while(|other| other.id() != inst.id()).count();
            format!("the {} at position {place}", inst.op().keyword())
        }
        ([], None) => {
            format!("the block at position {}", body.blocks().take_while(|&block| value != block.into()).count())
        }
        (name, _) => format!("%{}", name.escape_ascii()),
    }
}

impl fmt::Display for StillUsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for StillUsed {}

impl<'m> FunctionRef<'m> {
    /// The source of each edge to a block, in no particular order.
    ///
    /// It works from the use lists, so it stays right while the function is changed.
    /// [`Cfg`](crate::analysis::Cfg) is quicker for a function that stays as it is.
    #[track_caller]
    pub fn predecessors(self, block: Block) -> impl Iterator<Item = Block> + Clone + use<'m> {
        let users = self.uses(Value::from(block)).map(move |used| self.inst(used.user));
        users.filter(|user| user.op().is_terminator()).map(|terminator| terminator.block())
    }
}

impl Module {
    /// The places that have a global, also inside constants, in no particular order. Panics if a body is unloaded.
    ///
    /// The first call indexes the module. Later ones cost in step with their answer and the changes made since.
    #[doc(alias = "uses")]
    #[track_caller]
    pub fn users(&self, global: impl Into<Global>) -> Vec<User> {
        self.users_but(Value::from(global.into()), |_| false)
    }

    /// Of a global or a `blockaddress`. Leaves out, at no cost, the users that are or are in an `excluded` global.
    #[track_caller]
    pub(super) fn users_but(&self, address: Value, excluded: impl Fn(Global) -> bool) -> Vec<User> {
        let (mut users, mut others) = (Vec::new(), Vec::new());
        for (held, holder) in self.possible_holders(address) {
            if let Some(node) = self.as_node(holder).filter(|node| node.stored.contains(&held.raw)) {
                others.push((holder.raw, User::Node(node.id())));
            }
            let Some(owner) = holder.as_value().and_then(Value::as_global).filter(|&owner| !excluded(owner)) else {
                continue;
            };
            if self.global(owner).operands().any(|operand| operand == held) {
                others.push((holder.raw, User::Global(owner)));
            }
            if let Some(body) = self.as_function(owner).and_then(|function| self.body(function)) {
                users.extend(body.uses(held).map(|used| User::Inst(body.id(), used)));
                others.extend(body.has_debug_uses(held).then_some((holder.raw, User::Debug(body.id()))));
            }
        }
        others.sort_by_key(|&(holder, user)| (holder, matches!(user, User::Debug(_))));
        others.dedup();
        users.extend(others.into_iter().map(|(_, user)| user));
        users
    }
}
