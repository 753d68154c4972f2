//! Copying instructions, bodies and functions within a module.

use smallvec::SmallVec;

use super::map::{Ends, Extent, Mapper, NodeFate, Policy};
use crate::ir::body::{Body, Remap};
use crate::ir::storage::{HashMap, Tag};
use crate::ir::{
    AttachmentKind, BodyState, Constant, DebugRecord, Error, Field, FunctionMut, FunctionRef, GlobalData, Metadata,
    MetadataKind, Node, NodeKind, Op, OrPanic, Position, Tables, ensure,
};
use crate::{Function, Inst, Module, Value};

/// What the values of one body are in another.
#[doc(alias = "ValueToValueMapTy")]
#[derive(Clone, Debug, Default)]
pub struct ValueMap(HashMap<Value, Value>);

impl ValueMap {
    /// Says what a value becomes.
    pub fn insert(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        self.0.insert(old.into(), new.into());
    }

    /// What a value becomes.
    pub fn get(&self, old: impl Into<Value>) -> Option<Value> {
        self.0.get(&old.into()).copied()
    }
}

impl<K: Into<Value>, V: Into<Value>> FromIterator<(K, V)> for ValueMap {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(old, new)| (old.into(), new.into())).collect())
    }
}

/// Copies the debug scopes of one subprogram and all else that has an identity, and shares the rest.
struct OwnScopes {
    subprogram: Option<Node>,
    /// What the subprogram becomes, if not a copy.
    successor: Option<Node>,
    is_inside: HashMap<Node, bool>,
}

impl OwnScopes {
    fn is_inside(&mut self, tables: &Tables, start: Node) -> bool {
        let mut chain = SmallVec::<[Node; 8]>::new();
        let mut scope = Some(tables.node(start));
        let answer = loop {
            let Some(node) = scope.filter(|node| node.kind() != NodeKind::Subprogram) else {
                break scope.is_some_and(|top| Some(top.id()) == self.subprogram);
            };
            // The entry also ends the walk round a cycle of scopes.
            if let Some(known) = self.is_inside.insert(node.id(), false) {
                chain.push(node.id());
                break known;
            }
            chain.push(node.id());
            scope = node.child(Field::Scope);
        };
        self.is_inside.extend(chain.into_iter().map(|node| (node, answer)));
        answer
    }
}

impl Policy for OwnScopes {
    const TRANSLATES: bool = false;

    fn node(&mut self, ends: &mut Ends<'_>, node: Node) -> NodeFate {
        use NodeKind::*;
        let is_copied = match ends.source().node(node).kind() {
            Subprogram if Some(node) == self.subprogram => return self.successor.map_or(NodeFate::Copy, NodeFate::Is),
            LexicalBlock | LexicalBlockFile | LocalVariable | Label => self.is_inside(ends.source(), node),
            Tuple | Location | AssignId | ImportedEntity | Generic => true,
            _ => false,
        };
        if is_copied { NodeFate::Copy } else { NodeFate::Is(node) }
    }
}

impl Module {
    /// Adds a copy of a function, with its own copy of its debug scopes. A name that is taken gets a suffix.
    ///
    /// The copy has all properties of the original but its comdat, and calls what the original calls, the original
    /// included. Its instructions and blocks have the same [`index`](Inst::index) as theirs. Panics if it is unloaded.
    #[doc(alias = "CloneFunction")]
    #[track_caller]
    pub fn clone_function(&mut self, original: Function, name: impl AsRef<[u8]>) -> Function {
        let data = GlobalData { comdat: None, ..*self.global(original) };
        let mut body = self.body(original).map(|body| Box::new(body.body.clone()));
        let (copy, tag) = (Function::from_global(self.add_global(name, data)), self.tag);
        let mut mapper = self.scope_mapper(original, None);
        if let Some(body) = &mut body {
            body.tag = Tag::fresh();
            mapper.set_moved_blocks(original.into(), copy.into(), body.tag);
            body.remap(tag, tag, &mut mapper);
        }
        let data = mapper.fill_global(data, &data);
        mapper.finish().or_panic();
        *self.global_mut(copy) = data;
        body.into_iter().for_each(|body| self.put_body(copy, body));
        copy
    }

    fn scope_mapper(&mut self, function: Function, successor: Option<Node>) -> Mapper<'_, OwnScopes> {
        let subprogram = self.global_attachment(function, AttachmentKind::DBG);
        let policy = OwnScopes { subprogram, successor, is_inside: HashMap::default() };
        Mapper::new(None, &mut self.tables, Extent::Part, policy)
    }

    /// Appends a copy of one function's blocks to another function, of any signature. Returns the copies of the `ret`s,
    /// which are the caller's to change if the result types differ.
    ///
    /// `map` says what the arguments become: values of `target`, or constants. It may also replace globals.
    /// Afterwards it has the copy of each instruction and block too. The target gets a body if it has none, and the
    /// source's personality, garbage collector and a copy of its subprogram where it has none of its own.
    ///
    /// It is an error, and nothing is changed, if the source has no body or an argument that it uses is not in the
    /// map. Panics if the map changes a value's type, or a body is unloaded.
    #[doc(alias = "CloneFunctionInto")]
    #[track_caller]
    pub fn clone_body_into(
        &mut self,
        source: Function,
        target: Function,
        map: &mut ValueMap,
    ) -> Result<Vec<Inst>, Error> {
        ensure!(self.body_state(source) != BodyState::Declaration, "the function to copy has no body");
        let from = self.body(source).expect("it is not a declaration");
        let mut lost = Vec::new();
        for (position, arg) in from.args().enumerate().filter(|&(_, arg)| map.get(arg).is_none()) {
            ensure!(from.uses(arg).next().is_none(), "argument {position} is used, but is not in the map");
            lost.push((arg, from.type_of(arg)));
        }
        let given = map.0.iter().filter(|(old, _)| old.as_inst().is_none() && old.as_block().is_none());
        for (&old, &new) in given.filter(|(old, _)| from.contains(**old)) {
            let found = self.body(target).map_or_else(|| self.type_of(new), |body| body.type_of(new));
            let show = |ty| self.show_type(ty);
            assert!(
                found == from.type_of(old),
                "the map gives {} for a value of type {}",
                show(found),
                show(from.type_of(old))
            );
        }
        let (mut draft, blocks) = (from.body.clone(), from.blocks().collect::<Vec<_>>());
        lost.into_iter().for_each(|(arg, ty)| map.insert(arg, self.const_poison(ty)));
        if self.is_declaration(target) {
            self.add_body(target);
        }
        let mut addresses = Vec::new();
        for block in blocks {
            let copy = self.body_mut(target).add_block();
            map.insert(block, copy);
            if let Some(address) = self.find_block_address(source, block) {
                let ty = self.type_of(target);
                addresses.push((address, self.try_constant(ty, Constant::BlockAddress(target, copy))?));
            }
        }
        self.map_shared(source, target, &mut draft, map, &addresses)?;
        Ok(Copier { from: &draft, to: self.body_mut(target), map }.run())
    }

    /// Maps the constants and metadata of `draft`, and gives the target what its body will need.
    fn map_shared(
        &mut self,
        source: Function,
        target: Function,
        draft: &mut Body,
        map: &ValueMap,
        addresses: &[(Value, Value)],
    ) -> Result<(), Error> {
        let (tag, from, attachments) = (self.tag, *self.function(source), self.global(target).attachments);
        let successor = self.find_attachment(attachments, AttachmentKind::DBG);
        let mut mapper = self.scope_mapper(source, successor);
        let constants = map.0.iter().map(|(&old, &new)| (old, new)).chain(addresses.iter().copied());
        constants.filter(|(_, new)| new.is_constant()).for_each(|(old, new)| mapper.set_constant(old, Some(new)));
        draft.remap(tag, tag, &mut mapper);
        let subprogram = mapper.policy.subprogram.map(|subprogram| mapper.node(subprogram));
        let personality = from.personality.map(|personality| mapper.value(personality));
        mapper.finish()?;
        self.global_mut(target).attachments =
            self.with_attachment(attachments, AttachmentKind::DBG, successor.or(subprogram));
        let to = self.function_mut(target);
        to.personality = to.personality.or(personality);
        if to.gc.is_empty() {
            to.gc = from.gc;
        }
        Ok(())
    }
}

/// Copies the instructions of a body whose constants and metadata are already the target's.
struct Copier<'a, 'm> {
    from: &'a Body,
    to: FunctionMut<'m>,
    map: &'a mut ValueMap,
}

impl Copier<'_, '_> {
    fn source(&self) -> FunctionRef<'_> {
        FunctionRef::new(self.to.tables, self.from)
    }

    fn run(mut self) -> Vec<Inst> {
        let originals: Vec<Inst> = self.source().all_insts().map(|inst| inst.id()).collect();
        let mut operands = Vec::new();
        let mut copies = Vec::with_capacity(originals.len());
        for &original in &originals {
            let inst = self.source().inst(original);
            operands.resize(inst.operands().len(), Value::NULL);
            let end = Position::End(self.value(inst.block().into()).as_block().expect("every block has its copy"));
            let (op, flags, ty, location, attachments) =
                (inst.op(), inst.flags(), inst.ty(), inst.location(), inst.attachments());
            let copy = self.to.place_any(end, op, flags, ty, &operands, location);
            self.to.set_attachments(copy, attachments);
            self.map.insert(original, copy);
            copies.push(copy);
        }
        let blocks = self.source().blocks().map(Value::from);
        for original in
            self.source().args().chain(blocks).chain(originals.iter().map(|&inst| inst.into())).collect::<Vec<_>>()
        {
            let (name, copy) = (SmallVec::<[u8; 32]>::from_slice(self.source().name(original)), self.value(original));
            if !name.is_empty() && self.to.view().name(copy).is_empty() {
                self.to.set_name(copy, name);
            }
        }
        originals.into_iter().zip(&copies).for_each(|(original, &copy)| self.connect(original, copy));
        copies.retain(|&copy| self.to.view().inst(copy).op() == Op::Ret);
        copies
    }

    fn connect(&mut self, original: Inst, copy: Inst) {
        for index in 0..self.source().inst(original).operands().len() {
            let operand = self.source().inst(original).operand(index);
            let operand = match self.source().as_metadata(operand) {
                Some(held) => {
                    let held = self.metadata(held);
                    self.to.metadata_operand(held)
                }
                None => self.value(operand),
            };
            self.to.set_operand_unchecked(copy, index, operand);
        }
        let records: SmallVec<[DebugRecord; 4]> =
            self.source().inst(original).records().map(|(_, fields)| fields).collect();
        for mut record in records {
            record.value = self.metadata(record.value);
            record.assignment.iter_mut().for_each(|assignment| assignment.address = self.metadata(assignment.address));
            self.to.add_record(Position::Before(copy), record);
        }
    }

    /// A constant that becomes another has been mapped already.
    fn value(&self, value: Value) -> Value {
        self.map.get(value).filter(|new| value.is_local() || new.is_local()).unwrap_or(value)
    }

    fn metadata(&mut self, metadata: Metadata) -> Metadata {
        match self.to.metadata_kind(metadata) {
            MetadataKind::Value(value) => self.value(value).into(),
            MetadataKind::ArgList(list) => {
                let values: SmallVec<[Value; 4]> =
                    self.source().arg_list(list).map(|value| self.value(value)).collect();
                self.to.add_arg_list(&values).into()
            }
            _ => metadata,
        }
    }
}

impl FunctionMut<'_> {
    /// Adds a copy of an instruction, with the same operands, location and metadata, and no name.
    #[doc(alias = "clone")]
    #[track_caller]
    pub fn clone_inst(&mut self, original: Inst, position: Position) -> Inst {
        let inst = self.view().inst(original);
        let (operands, attachments) = (inst.operands().collect::<SmallVec<[Value; 16]>>(), inst.attachments());
        let copy = self.place_any(position, inst.op(), inst.flags(), inst.ty(), &operands, inst.location());
        self.set_attachments(copy, attachments);
        copy
    }
}
