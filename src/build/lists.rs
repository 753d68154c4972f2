//! The lists that a module keeps in `appending` variables: constructors, destructors, and globals to keep.
//!
//! As in LLVM, adding to a list sets its variable anew and moves it to the end of the module. That takes time linear in the
//! list's length, so many entries are best added in one call.

use crate::ir::storage::HashSet;
use crate::ir::{
    CastOp, ConstExpr, Constant, Error, Function, Global, Linkage, Module, Op, Tables, Type, Value, ensure,
};

keywords! {
    /// A list of functions that run when the program starts or ends.
    pub enum StructorList {
        Constructors = "llvm.global_ctors";
        Destructors = "llvm.global_dtors";
    }
}

keywords! {
    /// A list of globals that must be kept although nothing uses them: by the linker too, or by the compiler only.
    pub enum UsedList {
        Linker = "llvm.used";
        Compiler = "llvm.compiler.used";
    }
}

/// An entry of a [`StructorList`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Structor {
    /// Constructors run from low to high, and destructors the other way.
    pub priority: u32,
    /// What runs.
    pub function: Function,
    /// A global without which the linker drops the entry.
    pub key: Option<Global>,
}

impl From<Function> for Structor {
    /// With the default priority, 65535, and no key.
    fn from(function: Function) -> Self {
        Self { priority: 65535, function, key: None }
    }
}

impl Tables {
    /// The entries of the list that name a function, in order.
    pub fn structors(&self, list: StructorList) -> impl Iterator<Item = Structor> {
        self.list_members(list.keyword()).iter().filter_map(|&entry| {
            let [priority, function, rest @ ..] = self.constant_operands(entry) else { return None };
            let key = rest.first().and_then(|&key| self.behind_cast(key));
            Some(Structor { priority: self.as_u64(*priority)? as u32, function: self.as_function(*function)?, key })
        })
    }

    /// The globals in the list, in order.
    #[doc(alias = "collectUsedGlobalVariables")]
    pub fn used_globals(&self, list: UsedList) -> impl Iterator<Item = Global> {
        self.list_members(list.keyword()).iter().filter_map(|&member| self.behind_cast(member))
    }

    fn list_members(&self, name: &str) -> &[Value] {
        let value = self.find_global(name).and_then(|list| self.initializer(list));
        value.map_or(&[], |value| self.constant_operands(value))
    }

    fn behind_cast(&self, value: Value) -> Option<Global> {
        match self.constant(value)? {
            Constant::Expr(ConstExpr { op: Op::Cast(CastOp::AddrSpaceCast, _), operands, .. }) => {
                operands[0].as_global()
            }
            _ => value.as_global(),
        }
    }

    fn address_as(&mut self, ty: Type, global: Global) -> Result<Value, Error> {
        if self.type_of(global) == ty {
            return Ok(global.into());
        }
        let (op, operands) = (Op::Cast(CastOp::AddrSpaceCast, ty), &[global.into()]);
        self.try_const_expr(ConstExpr::new(op, operands))
    }
}

impl Module {
    /// Adds entries at the end of a list. An error, and no change, if the module's list is malformed.
    #[doc(alias = "appendToGlobalCtors", alias = "appendToGlobalDtors")]
    #[track_caller]
    pub fn add_structors(
        &mut self,
        list: StructorList,
        entries: impl IntoIterator<Item = impl Into<Structor>>,
    ) -> Result<(), Error> {
        let mut entries = entries.into_iter().map(Into::into).peekable();
        let Some(first) = entries.peek() else { return Ok(()) };
        let mut members = self.list_members(list.keyword()).to_vec();
        let usual = [Type::I32, self.type_of(first.function), Type::PTR];
        // A list that is there decides the entries' type, even if it is empty.
        let old =
            self.find_global(list.keyword()).and_then(|old| self.member_types(self.global(old).value_type).first());
        let old = old.copied().filter(|&ty| !members.is_empty() || self.member_types(ty).len() == usual.len());
        let ty = old.unwrap_or_else(|| self.struct_type(&usual));
        let fields: [Type; 3] = self.member_types(ty).try_into().unwrap_or(usual);
        ensure!(fields[0].is_int(), "the entries of @{list} have type {}", self.show_type(ty));
        for Structor { priority, function, key } in entries {
            let key = if let Some(key) = key {
                self.address_as(fields[2], key)
            } else {
                self.try_constant(fields[2], Constant::Null)
            };
            let entry =
                [self.const_int(fields[0], priority.into()), self.address_as(fields[1], function.into())?, key?];
            members.push(self.try_constant(ty, Constant::Aggregate(&entry))?);
        }
        self.replace_list(list.keyword(), ty, &members).map(drop)
    }

    /// Adds those globals to a list that are not in it. An error, and no change, if the module's list is malformed.
    #[doc(alias = "appendToUsed", alias = "appendToCompilerUsed")]
    #[track_caller]
    pub fn add_used(
        &mut self,
        list: UsedList,
        globals: impl IntoIterator<Item = impl Into<Global>>,
    ) -> Result<(), Error> {
        let mut members = self.list_members(list.keyword()).to_vec();
        let ty = members.first().map_or(Type::PTR, |&member| self.type_of(member));
        for global in globals {
            members.push(self.address_as(ty, global.into())?);
        }
        let mut seen = HashSet::default();
        members.retain(|&member| seen.insert(member));
        if !members.is_empty() {
            let variable = self.replace_list(list.keyword(), ty, &members)?;
            self.global_mut(variable).section = self.intern("llvm.metadata");
        }
        Ok(())
    }

    fn replace_list(&mut self, name: &str, element: Type, members: &[Value]) -> Result<Global, Error> {
        let ty = self.try_array_type(element, members.len() as u64)?;
        let value = self.try_constant(ty, Constant::Aggregate(members))?;
        let mut data = self.defined_variable(value, false);
        data.linkage = Linkage::Appending;
        let Some(list) = self.find_global(name) else { return Ok(self.add_global(name, data)) };
        ensure!(self.global(list).as_variable().is_some(), "@{name} is not a variable");
        // Metadata may refer to it, so it stays the same global.
        *self.global_mut(list) = data;
        self.move_global(list, None);
        Ok(list)
    }
}
