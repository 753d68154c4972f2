//! What IR is.
//!
//! A [`Module`] is its [`Tables`], which hold everything that functions share, and one body per defined function,
//! read through [`FunctionRef`] and changed through [`FunctionMut`]. Everything is named by small `Copy` handles.
//! Using a handle after its target was erased, or with another module or function, panics.

#[macro_use]
mod keywords;
#[macro_use]
pub(crate) mod storage;

pub(crate) mod asm;
mod attribute;
pub(crate) mod body;
mod constant;
mod convention;
mod error;
#[cfg(test)]
pub(crate) mod filled;
mod fold;
pub(crate) mod fork;
mod global;
mod holders;
mod inst;
pub(crate) mod intrinsic;
mod layout;
pub mod limits;
mod linkage;
mod loading;
mod memory_use;
pub(crate) mod metadata;
mod module;
mod module_flags;
mod room;
pub(crate) mod spelling;
mod tables;
pub(crate) mod threads;
mod triple;
mod types;
mod value;

pub(crate) use attribute::AttrPlaces;
pub use attribute::{
    AllocKind, AttrKind, AttrList, AttrPlace, AttrSet, AttrShape, Attribute, CaptureComponents, Captures, FloatClass,
    MemoryEffects, MemoryLocation, ModRef,
};
pub use body::{
    Assignment, Bundle, CallParts, DebugRecord, FunctionMut, FunctionRef, InstKind, InstRef, Operands, Position,
    Record, RecordKind, Snippet, Use,
};
pub use constant::{AsmFlags, ConstExpr, Constant, InlineAsm};
pub use convention::CallingConvention;
pub use error::Error;
pub(crate) use error::{OrPanic, ensure, invalid};
pub use global::{
    Comdat, ComdatData, Function, FunctionData, Global, GlobalData, GlobalKind, NameTaken, Sanitizers, VariableData,
};
pub(crate) use inst::Typed;
pub use inst::{
    Access, Alloca, AtomicOrdering, BinaryOp, BundleShape, CallInfo, CallSite, CastOp, CmpXchg, Flags, FloatPredicate,
    IntPredicate, Op, RmwOp, SyncScope, TailCall,
};
pub use intrinsic::{Intrinsic, Overloads};
pub use layout::{Align, DataLayout, FunctionPointerAlign, Mangling, PointerLayout, Size};
pub use linkage::{CodeModel, ComdatKind, DllStorage, Linkage, ThreadLocal, UnnamedAddr, Visibility};
pub(crate) use loading::BodyLoader;
pub use loading::{BodyState, LoadError};
pub use memory_use::MemoryUse;
pub use metadata::{
    ArgList, Attachment, AttachmentKind, Attachments, DebugFlags, Field, Metadata, MetadataKind, Node, NodeContent,
    NodeKind, NodeRef, SubprogramFlags, dwarf,
};
pub(crate) use metadata::{FieldSpec, FieldType};
pub use module::Module;
pub use module_flags::{FlagBehavior, ModuleFlag};
pub use tables::{Str, Tables};
pub use triple::{Arch, Environment, ObjectFormat, Os, Triple};
pub use types::{
    AddressSpace, FloatKind, FunctionType, Lanes, StructBody, StructType, TargetProperties, TargetType, Type, TypeKind,
};
pub(crate) use types::{Described, RawType};
pub use value::{Block, Inst, Value, ValueKind};
