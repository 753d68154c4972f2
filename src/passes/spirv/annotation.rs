//! `llvm.ptr.annotation` as SPIR-V decorations.

use super::prepare::spv;
use crate::ir::{CastOp, Constant, Metadata, Op, Tables};
use crate::{Builder, Inst, Type, Value};

/// The decoration that carries any text.
const USER_SEMANTIC: &[u8] = b"5635";

/// The number of a decoration, or one of its arguments.
#[derive(Debug, PartialEq)]
enum Item<'a> {
    /// Too many digits for an `i32` stay text.
    Digits(&'a [u8]),
    Text(&'a [u8]),
}

/// Decorates the pointer ahead of the annotation, which stays but loses its uses.
pub(super) fn lower(b: &mut Builder<'_>, call: Inst) {
    let args = b.view().inst(call).args();
    let (Some(annotated), Some(string), arguments) = (args.get(0), args.get(1), args.get(4)) else { return };
    let cast = b.view().definition(annotated).filter(|inst| matches!(inst.op(), Op::Cast(CastOp::BitCast, _)));
    let pointer = cast.map_or(annotated, |cast| cast.operand(0));
    let text = text_of(b, string, arguments);
    let groups = decorations(&text).unwrap_or_else(|| vec![vec![Item::Digits(USER_SEMANTIC), Item::Text(&text)]]);
    let mut node = |items: &Vec<Item<'_>>| {
        let fields: Vec<Metadata> = items.iter().map(|item| item.metadata(b)).collect();
        Metadata::from(b.md_tuple(&fields))
    };
    let nodes: Vec<Metadata> = groups.iter().map(&mut node).collect();
    let list = b.md_tuple(&nodes);
    let list = b.metadata_operand(list);
    b.intrinsic(spv("assign.decoration"), [pointer, list]);
    b.replace_all_uses(call, annotated);
}

fn initializer(tables: &Tables, pointer: Value) -> Option<Value> {
    tables.initializer(tables.base_global(pointer.is_constant().then_some(pointer)?)?)
}

/// The string, then the integers of the argument struct as `: 1, 2`.
fn text_of(tables: &mut Tables, string: Value, arguments: Option<Value>) -> Vec<u8> {
    let mut text = match initializer(tables, string).and_then(|string| tables.constant(string)) {
        Some(Constant::Data(bytes)) => bytes.iter().copied().take_while(|&byte| byte != 0).collect(),
        _ => Vec::new(),
    };
    let arguments = arguments.and_then(|arguments| initializer(tables, arguments));
    let Some(record) = arguments.filter(|&record| tables.type_of(record).is_struct()) else { return text };
    for position in 0..tables.member_count(tables.type_of(record)).unwrap_or(0) {
        let Some(member) = tables.const_member(record, position) else { continue };
        if let Some(number) = tables.as_i64(member) {
            let number = if tables.type_of(member) == Type::I1 { -number } else { number };
            text.extend(format!("{} {}", if position == 0 { ':' } else { ',' }, number as u64).bytes());
        }
    }
    text
}

/// The groups `{K}` and `{K:arg,arg}`, if the text is nothing else.
fn decorations(mut text: &[u8]) -> Option<Vec<Vec<Item<'_>>>> {
    let mut groups = Vec::new();
    loop {
        text = text.strip_prefix(b"{")?;
        let mut items = vec![Item::Digits(take_digits(&mut text)?)];
        let mut separators: &[u8] = b":,";
        while separators.contains(text.first()?) {
            (text, separators) = (&text[1..], b",");
            let Some(quoted) = text.strip_prefix(b"\"") else {
                items.push(Item::Digits(take_digits(&mut text)?));
                continue;
            };
            let (inside, rest) = quoted.split_at(memchr::memchr(b'"', quoted)?);
            let numbers = inside.split(|&byte| byte == b',');
            if numbers.clone().all(|number| !number.is_empty() && number.iter().all(u8::is_ascii_digit)) {
                items.extend(numbers.map(Item::Digits));
            } else {
                items.push(Item::Text(inside));
            }
            text = &rest[1..];
        }
        groups.push(items);
        text = text.strip_prefix(b"}")?;
        if text.is_empty() {
            return Some(groups);
        }
    }
}

fn take_digits<'a>(text: &mut &'a [u8]) -> Option<&'a [u8]> {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    text.split_off(..count).filter(|digits| !digits.is_empty())
}

impl Item<'_> {
    fn metadata(&self, tables: &mut Tables) -> Metadata {
        let (Self::Digits(bytes) | Self::Text(bytes)) = *self;
        match String::from_utf8_lossy(bytes).parse::<i32>() {
            Ok(number) if matches!(self, Self::Digits(_)) => tables.const_int(Type::I32, number.into()).into(),
            _ => tables.md_string(bytes),
        }
    }
}
