//! Making IR.
//!
//! A [`Builder`] adds instructions to one function. Types, constants and globals come from the
//! [`Tables`](crate::ir::Tables) that it and the [`Module`](crate::Module) dereference to.
//!
//! ```
//! use irena::ir::IntPredicate;
//! use irena::{Module, Type};
//!
//! let mut module = Module::for_target("demo", "x86_64-unknown-linux-gnu")?;
//! let odd = module.add_function("odd", &[Type::I64], Type::I1);
//! let mut b = module.define(odd);
//! let low = b.and(b.arg(0), 1);
//! let set = b.icmp(IntPredicate::Ne, low, 0);
//! b.ret(set);
//! b.finish();
//! assert!(module.to_string().contains("%2 = and i64 %0, 1"));
//! # Ok::<(), irena::ir::Error>(())
//! ```

mod arithmetic;
mod builder;
mod calls;
mod casts;
mod constants;
mod control;
mod debug;
mod globals;
mod intrinsics;
mod lists;
mod memory;
mod operand;
mod settings;
mod split;
mod strict_fp;
mod variables;
mod vectors;

pub use builder::Builder;
pub use calls::Call;
pub use debug::{Composite, DebugBuilder, DebugNode, Member, Site, Subprogram};
pub use intrinsics::{Address, MemoryForm, Reduction, Statepoint};
pub use lists::{Structor, StructorList, UsedList};
pub use operand::{Args, Operand};
pub use settings::Scoped;
pub use split::{ArmEnd, Split};
pub use strict_fp::{FpExceptions, Rounding, StrictFp};
pub use variables::Variable;
