//! What follows from a function's control flow.
//!
//! An analysis is a snapshot: it borrows nothing, and does not follow later changes to blocks or terminators. Each has
//! `compute`, which reuses its memory for the next function. None recurses, and all accept broken IR.
//!
//! ```
//! use irena::analysis::{Cfg, Dominators};
//!
//! let text = "define void @f(i1 %c) {
//!   br i1 %c, label %then, label %end
//! then:
//!   br label %end
//! end:
//!   ret void
//! }";
//! let module = irena::read(text.as_bytes(), "demo")?;
//! let cfg = Cfg::new(module.bodies().next().unwrap());
//! let &[entry, then, end] = cfg.reverse_post_order() else { unreachable!() };
//! assert_eq!(cfg.predecessors(end), [entry, then]);
//! assert_eq!(Dominators::new(&cfg).immediate(end), Some(entry));
//! # Ok::<(), irena::ReadError>(())
//! ```

mod cfg;
mod dominators;
mod frontiers;
mod iterated;
mod lists;
mod loops;
mod search;
mod tree;

pub use cfg::Cfg;
pub use dominators::{Dominators, PostDominators};
pub use frontiers::Frontiers;
pub use iterated::IteratedFrontier;
pub use loops::{Loop, Loops};
