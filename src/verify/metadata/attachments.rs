//! The attachments of instructions.

use super::{Locations, profile, ranges};
use crate::ir::{
    Align, Attachment, AttachmentKind as Kind, CaptureComponents, CastOp, InstRef, Metadata, ModRef, NodeKind, NodeRef,
    Op, Tables, Type, ensure,
};
use crate::verify::attributes::memory_effects;
use crate::verify::calls::Call;
use crate::verify::checker::{Checked, Checker};
use crate::verify::memo::{Items, Memos};
use crate::verify::{Rule, lookup};

impl<'m> Checker<'m> {
    /// The instruction is well typed.
    pub(in crate::verify) fn attachments(&mut self, inst: InstRef<'m>) {
        let module = self.module;
        let (mut previous, faults) = (Kind::DBG, self.found.faults.len());
        let mut suits_any_access = true;
        for &Attachment { kind, node } in module.attachments(inst.attachments()) {
            suits_any_access &= matches!(kind, Kind::TBAA | Kind::ALIAS_SCOPE | Kind::NOALIAS | Kind::ACCESS_GROUP);
            if std::mem::replace(&mut previous, kind) == kind {
                self.fault(Rule::Metadata, Some(node), "an instruction can have only one attachment of each kind");
            }
            self.walk(node, if kind == Kind::LOOP { Locations::Allowed } else { Locations::Forbidden });
            if kind == Kind::LOOP {
                self.loop_locations(module.node(node));
            } else if kind == Kind::ASSIGN_ID {
                self.assignment_attachment(inst, node);
            } else if let Err(cause) = self.check_attachment(inst, kind, module.node(node)) {
                let name = module.attachment_kind_name(kind).escape_ascii();
                self.fault(Rule::Metadata, Some(node), format_args!("!{name}: {cause}"));
            }
        }
        if suits_any_access && self.found.faults.len() == faults {
            self.access_attachments.set(inst.attachments().id as usize, true);
        }
    }

    #[inline]
    fn check_attachment(&mut self, inst: InstRef<'m>, kind: Kind, node: NodeRef<'m>) -> Checked {
        let (tables, op): (&Tables, _) = (self.module, inst.op());
        ensure!(applies_to(inst, kind), "it does not apply to this {}", op.keyword());
        match kind {
            Kind::TBAA => self.check_access_tag(node)?,
            Kind::ALIAS_SCOPE | Kind::NOALIAS => self.check_scope_list(node)?,
            Kind::RANGE | Kind::NOALIAS_ADDRSPACE => {
                let ty = if kind == Kind::RANGE { tables.scalar_type(inst.ty()) } else { Type::I32 };
                ranges::check(tables, &mut self.nodes, node, ty)?;
            }
            Kind::PROF => profile::check_instruction(inst, node)?,
            Kind::NONNULL | Kind::NOFREE => ensure!(node.is_empty(), "the node must be empty"),
            _ => check_content(tables, &self.memos, kind, node)?,
        }
        Ok(())
    }
}

/// The text form cannot give an empty name.
pub(in crate::verify) fn check_kind_has_name(tables: &Tables, kind: Kind) -> Checked {
    ensure!(!tables.attachment_kind_name(kind).is_empty(), "the kind of an attachment needs a name");
    Ok(())
}

#[inline]
fn applies_to(inst: InstRef<'_>, kind: Kind) -> bool {
    let (body, op) = (inst.function(), inst.op());
    let (is_load, is_call) = (matches!(op, Op::Load(..)), op.call_site().is_some());
    let is_access = matches!(op, Op::Load(..) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(_));
    let makes_pointer = matches!(op, Op::Cast(CastOp::IntToPtr, ty) if ty.is_pointer());
    let loads_pointer = is_load && inst.ty().is_pointer();
    match kind {
        Kind::TBAA => is_access || matches!(op, Op::Call(..) | Op::VaArg(_)),
        Kind::NOALIAS_ADDRSPACE => is_access || matches!(op, Op::Call(..)),
        Kind::RANGE => is_load || matches!(op, Op::Call(..) | Op::Invoke(_)),
        Kind::INVARIANT_GROUP => is_load || matches!(op, Op::Store(_)),
        Kind::NONNULL | Kind::ALIGN => loads_pointer,
        Kind::DEREFERENCEABLE | Kind::DEREFERENCEABLE_OR_NULL => loads_pointer || makes_pointer,
        Kind::NOFREE => makes_pointer,
        Kind::FPMATH => body.scalar_type(inst.ty()).is_float(),
        Kind::MEMPROF | Kind::CALLSITE | Kind::CALLEE_TYPE | Kind::ALLOC_TOKEN => is_call,
        Kind::CAPTURES => matches!(op, Op::Store(_)) && body.type_of(inst.operand(0)).is_pointer(),
        Kind::MMRA => {
            is_access || matches!(op, Op::Fence(..)) || Call::of(inst).is_some_and(|call| touches_memory(&call))
        }
        _ => true,
    }
}

fn touches_memory(call: &Call<'_>) -> bool {
    let touches = |list| memory_effects(&call.body, list).anywhere() != ModRef::None;
    let callee = call.callee.map(|callee| call.body.function(callee).attributes);
    touches(call.info.attributes) && (!call.info.bundles.is_empty() || callee.is_none_or(touches))
}

fn check_content(tables: &Tables, memos: &Memos, kind: Kind, node: NodeRef<'_>) -> Checked {
    let only = Some(node.field(0)).filter(|_| node.len() == 1);
    let only_i64 = || lookup::integer_in(tables, only?).filter(|&number| tables.type_of(number) == Type::I64);
    let is_string = |field| tables.as_string(field).is_some();
    let is_integer = |field| lookup::integer_in(tables, field).is_some();
    let tuple = |field: Metadata| tables.as_node(field).filter(|tuple| tuple.kind() == NodeKind::Tuple);
    let all_strings = |list| memos.all(list, Items::Strings, is_string);
    let some_integers = |list: NodeRef<'_>| !list.is_empty() && memos.all(list, Items::Integers, is_integer);
    let all = |test: &dyn Fn(Metadata) -> bool| memos.all(node, Items::OfAttachment(kind), test);
    let some = |test: &dyn Fn(Metadata) -> bool| !node.is_empty() && all(test);
    let (fits, expected) = match kind {
        Kind::ACCESS_GROUP => {
            let is_group = |field| tables.as_node(field).is_some_and(|group| group.is_empty() && group.is_distinct());
            (all(&is_group), "nothing, or distinct empty nodes")
        }
        Kind::DEREFERENCEABLE | Kind::DEREFERENCEABLE_OR_NULL => (only_i64().is_some(), "one i64"),
        Kind::ALIGN => {
            let align = only_i64().and_then(|bytes| Align::try_new(tables.as_u64(bytes)?));
            (align.is_some(), "one i64 that is a power of two up to 4 GiB")
        }
        Kind::FPMATH => {
            let accuracy = only
                .and_then(Metadata::as_value)
                .filter(|&it| it.as_global().is_none() && tables.type_of(it) == Type::FLOAT);
            let accuracy = accuracy.and_then(|accuracy| tables.as_f64(accuracy));
            (accuracy.is_some_and(|accuracy| accuracy > 0.0 && accuracy.is_finite()), "one positive, finite float")
        }
        Kind::CALLSITE => (some_integers(node), "integers"),
        Kind::MEMPROF => {
            let is_pair = |field| tables.as_node(field).is_some_and(|pair| pair.len() == 2 && some_integers(pair));
            let is_block = |field| {
                tables.as_node(field).is_some_and(|block| {
                    tables.as_node(block.field(0)).is_some_and(some_integers)
                        && is_string(block.field(1))
                        && memos.of_list(block, Items::OfAllocationContext, || block.fields().skip(2).all(is_pair))
                })
            };
            (some(&is_block), "nodes of a call stack, a string and pairs of integers")
        }
        Kind::CALLEE_TYPE => {
            let is_type = |ty: NodeRef<'_>| {
                let is_general = tables.as_string(ty.field(1)).is_some_and(|name| name.ends_with(b".generalized"));
                ty.len() == 2 && lookup::number_in(tables, ty.field(0)) == Some(0) && is_general
            };
            (all(&|ty| tables.as_node(ty).is_some_and(is_type)), "nodes of 0 and a generalized type name")
        }
        Kind::ALLOC_TOKEN => {
            (node.len() == 2 && is_string(node.field(0)) && is_integer(node.field(1)), "a string and an integer")
        }
        Kind::CAPTURES => {
            let is_part = |field| tables.as_string(field).and_then(CaptureComponents::from_keyword).is_some();
            (some(&is_part), "the names of parts of a pointer")
        }
        Kind::MMRA => {
            let is_tag = |field| tuple(field).is_some_and(|tag| tag.len() == 2 && all_strings(tag));
            let fits = is_tag(node.id().into()) || (node.kind() == NodeKind::Tuple && all(&is_tag));
            (fits, "two strings, or nodes of two strings")
        }
        Kind::ANNOTATION => {
            let is_note = |field| is_string(field) || tuple(field).is_some_and(all_strings);
            (node.kind() == NodeKind::Tuple && some(&is_note), "strings, or nodes of strings")
        }
        _ => return check_kind_has_name(tables, kind),
    };
    ensure!(fits, "it must hold {expected}");
    Ok(())
}
