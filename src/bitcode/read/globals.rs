//! The records of variables, functions, aliases, ifuncs and comdats.

use super::decode::{address_space, align};
use super::stream::{Place, Words};
use super::types::Origin;
use super::values::{Operand, Values};
use super::{Numbering, known, known_or_none, numbered, valid_name};
use crate::bitcode::codes::{module, variable_bits};
use crate::ir::{
    AttrKind, AttrPlace, Attribute, CallingConvention, CodeModel, Comdat, ComdatKind, DllStorage, Error, Function,
    Global, GlobalData, GlobalKind, Linkage, Module, Sanitizers, Str, ThreadLocal, Type, UnnamedAddr, Value,
    Visibility, ensure, invalid, limits,
};

pub struct Globals<'a> {
    strings: &'a [u8],
    sections: Vec<Str>,
    collectors: Vec<Str>,
    comdats: Vec<Comdat>,
    /// Constants come after the globals that hold them.
    waiting: Vec<WaitingOperands>,
    /// The functions that have a body, each with the number of its type.
    pub defined: Vec<(Function, u64)>,
}

/// The numbers of a global's operands, in the order of `GlobalData::operands`.
type OperandIds = [Option<u64>; 3];

/// What the record of a global says, beside its name.
struct Described {
    /// With a stand-in for each operand.
    data: GlobalData,
    operands: OperandIds,
    has_body: bool,
}

struct WaitingOperands {
    global: Global,
    operands: OperandIds,
    place: Place,
}

/// The item of a table that is named by one more than its number, or by zero for none.
fn optional<T: Copy>(table: &[T], word: u64, what: &str) -> Result<Option<T>, Error> {
    word.checked_sub(1).map(|id| numbered(table, id, what).copied()).transpose()
}

/// An operand that holds its place until the constants have been read.
fn stand_in(id: Option<u64>) -> Option<Value> {
    id.map(|_| Value::NULL)
}

impl<'a> Globals<'a> {
    pub fn new(strings: &'a [u8]) -> Self {
        let (sections, collectors, comdats) = Default::default();
        Self { strings, sections, collectors, comdats, waiting: Vec::new(), defined: Vec::new() }
    }

    pub fn has_record(code: u32) -> bool {
        use module::*;
        matches!(code, SECTION_NAME | GC_NAME | COMDAT | VARIABLE | FUNCTION | ALIAS | IFUNC)
    }

    pub fn read(
        &mut self,
        code: u32,
        words: &mut Words<'_>,
        module: &mut Module,
        ids: &mut Numbering,
        place: Place,
    ) -> Result<(), Error> {
        match code {
            module::SECTION_NAME => self.sections.push(module.intern(words.text()?)),
            module::GC_NAME => self.collectors.push(module.intern(words.text()?)),
            module::COMDAT => {
                let (name, kind) = (valid_name(self.string(words.take()?)?)?, words.next()?);
                ensure!(!name.is_empty(), "a comdat needs a name");
                module.check_room(0, name.len())?;
                self.comdats.push(module.declare_comdat(name, known("comdat kind", kind, ComdatKind::from_code)?));
            }
            _ => return self.read_global(code, words, module, ids, place),
        }
        Ok(())
    }

    fn read_global(
        &mut self,
        code: u32,
        words: &mut Words<'_>,
        module: &mut Module,
        ids: &mut Numbering,
        place: Place,
    ) -> Result<(), Error> {
        ensure!(module.global_bound() < limits::ARENA_LEN, "more than {} globals", limits::ARENA_LEN);
        let (name, type_id) = (valid_name(self.string(words.take()?)?)?, words.next()?);
        module.check_room(0, name.len())?;
        let ty = ids.types.get(type_id)?;
        let Described { mut data, operands, has_body } = match code {
            module::VARIABLE => self.variable(words, ty, module, ids)?,
            module::FUNCTION => self.function(words, type_id, module, ids)?,
            _ => self.indirect(code, words, ty, module)?,
        };
        if data.linkage.is_local() {
            (data.visibility, data.dll_storage) = (Visibility::Default, None);
        }
        data.dso_local |= data.implies_dso_local();
        let global = module.add_global(name, data);
        let ty = Type::pointer(data.address_space);
        ids.values.push(Operand { value: global.into(), ty, origin: Origin::pointer_to(type_id) });
        if has_body {
            self.defined.push((Function::from_global(global), type_id));
        }
        if operands != [None; 3] {
            self.waiting.push(WaitingOperands { global, operands, place });
        }
        Ok(())
    }

    fn string(&self, [offset, len]: [u64; 2]) -> Result<&'a [u8], Error> {
        let within = || self.strings.get(offset.try_into().ok()?..)?.get(..len.try_into().ok()?);
        let missing = if self.strings.is_empty() { ", which is missing: the file may be truncated" } else { "" };
        within().ok_or_else(|| invalid!("a name lies outside the string table{missing}"))
    }

    fn partition(&self, words: &mut Words<'_>, module: &mut Module) -> Result<Str, Error> {
        let name = self.string([words.or_zero(), words.or_zero()])?;
        if !name.is_empty() {
            module.check_room(0, name.len())?;
        }
        Ok(module.intern(name))
    }

    /// Alignment, section and visibility, which variables and functions have in this order.
    fn placement(&self, words: &mut Words<'_>, data: &mut GlobalData) -> Result<(), Error> {
        data.align = align(words.next()?)?;
        data.section = optional(&self.sections, words.next()?, "section")?.unwrap_or_default();
        data.visibility = known("visibility", words.or_zero(), Visibility::from_code)?;
        Ok(())
    }

    fn variable(
        &self,
        words: &mut Words<'_>,
        ty: Type,
        module: &mut Module,
        ids: &Numbering,
    ) -> Result<Described, Error> {
        let [flags, initializer, linkage] = words.take()?;
        ensure!(flags & variable_bits::EXPLICIT_TYPE != 0, "the variable does not say the type of its content");
        let initializer = initializer.checked_sub(1);
        let mut data = GlobalData::variable(ty, stand_in(initializer));
        data.address_space = address_space(flags >> variable_bits::ADDRESS_SPACE_SHIFT)?;
        data.linkage = known("linkage", linkage, Linkage::from_code)?;
        self.placement(words, &mut data)?;
        data.thread_local = thread_local(words)?;
        data.unnamed_addr = unnamed_addr(words)?;
        let externally_initialized = words.or_zero() != 0;
        data.dll_storage = dll_storage(words)?;
        data.comdat = optional(&self.comdats, words.or_zero(), "comdat")?;
        let attributes = ids.attributes.list(words.or_zero())?.list;
        data.dso_local = words.or_zero() != 0;
        data.partition = self.partition(words, module)?;
        let variable = data.as_variable_mut().expect("it is a variable");
        (variable.constant, variable.externally_initialized) =
            (flags & variable_bits::CONSTANT != 0, externally_initialized);
        variable.attributes = module.attrs_at(attributes, AttrPlace::Function);
        variable.sanitizers =
            known("sanitizer flags", words.or_zero(), |bits| Sanitizers::from_bits(bits.try_into().ok()?))?;
        variable.code_model = known_or_none("code model", words.or_zero(), CodeModel::from_code)?;
        Ok(Described { data, operands: [initializer, None, None], has_body: false })
    }

    fn function(
        &self,
        words: &mut Words<'_>,
        type_id: u64,
        module: &mut Module,
        ids: &Numbering,
    ) -> Result<Described, Error> {
        let [convention, is_declaration, linkage, attributes] = words.take()?;
        let mut data = GlobalData::function(ids.types.function(type_id)?);
        data.linkage = known("linkage", linkage, Linkage::from_code)?;
        self.placement(words, &mut data)?;
        let gc = optional(&self.collectors, words.or_zero(), "garbage collector")?.unwrap_or_default();
        data.unnamed_addr = unnamed_addr(words)?;
        let prologue = words.or_zero().checked_sub(1);
        data.dll_storage = dll_storage(words)?;
        data.comdat = optional(&self.comdats, words.or_zero(), "comdat")?;
        let (prefix, personality) = (words.or_zero().checked_sub(1), words.or_zero().checked_sub(1));
        data.dso_local = words.or_zero() != 0;
        data.address_space = words.optional().map_or(Ok(module.data_layout().program_space()), address_space)?;
        data.partition = self.partition(words, module)?;

        let function = data.as_function_mut().expect("it is a function");
        function.convention = known("calling convention", convention, CallingConvention::from_code)?;
        let pointee = |index: usize| ids.types.pointee(ids.types.member(Origin::of(type_id), index as u64 + 1));
        function.attributes = ids.attributes.list(attributes)?.completed(module, pointee)?;
        // An interrupt handler's frame was passed by value before it had to say so.
        if function.convention == CallingConvention::X86_INTR
            && let Ok(frame) = pointee(0)
            && !module.has_attr(module.attrs_at(function.attributes, AttrPlace::Param(0)), AttrKind::ByVal)
        {
            let by_value = Attribute::Type(AttrKind::ByVal, frame);
            function.attributes = module.with_attr(function.attributes, AttrPlace::Param(0), by_value);
        }
        let operands = [personality, prefix, prologue];
        [function.personality, function.prefix, function.prologue] = operands.map(stand_in);
        function.gc = gc;
        Ok(Described { data, operands, has_body: is_declaration == 0 })
    }

    /// An alias or an ifunc.
    fn indirect(&self, code: u32, words: &mut Words<'_>, ty: Type, module: &mut Module) -> Result<Described, Error> {
        let [space, target, linkage] = words.take()?;
        let kind = if code == module::ALIAS { GlobalKind::Alias } else { GlobalKind::IFunc };
        let mut data = GlobalData::new(ty, kind(Value::NULL));
        data.address_space = address_space(space)?;
        data.linkage = known("linkage", linkage, Linkage::from_code)?;
        data.visibility = known("visibility", words.or_zero(), Visibility::from_code)?;
        if code == module::ALIAS {
            data.dll_storage = dll_storage(words)?;
            data.thread_local = thread_local(words)?;
            data.unnamed_addr = unnamed_addr(words)?;
        }
        data.dso_local = words.or_zero() != 0;
        data.partition = self.partition(words, module)?;
        Ok(Described { data, operands: [Some(target), None, None], has_body: false })
    }

    /// Gives the globals their constants. On an error, `blamed` is the place of the global's record.
    pub fn set_operands(&self, module: &mut Module, values: &Values, blamed: &mut Place) -> Result<(), Error> {
        for &WaitingOperands { global, operands, place } in &self.waiting {
            *blamed = place;
            for (operand, id) in module.global_mut(global).operands_mut().zip(operands.into_iter().flatten()) {
                *operand = values.constant(id)?;
            }
        }
        Ok(())
    }
}

fn thread_local(words: &mut Words<'_>) -> Result<Option<ThreadLocal>, Error> {
    known_or_none("thread-local model", words.or_zero(), ThreadLocal::from_code)
}

fn unnamed_addr(words: &mut Words<'_>) -> Result<Option<UnnamedAddr>, Error> {
    known_or_none("kind of unnamed_addr", words.or_zero(), UnnamedAddr::from_code)
}

fn dll_storage(words: &mut Words<'_>) -> Result<Option<DllStorage>, Error> {
    known_or_none("DLL storage class", words.or_zero(), DllStorage::from_code)
}
