//! What an instruction does, apart from where it sits.

mod call;
mod flags;
mod memory;
mod op;
mod packed;
mod typing;

pub(super) use call::CallTable;
pub use call::{BundleShape, CallInfo, CallSite, TailCall};
pub use flags::Flags;
pub use memory::{Access, Alloca, AtomicOrdering, CmpXchg, RmwOp, SyncScope};
pub use op::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Op};
pub(super) use packed::{Code, InstData};
pub(crate) use typing::Typed;
