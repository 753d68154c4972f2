//! The records of comdats and globals, and the string table that holds their names.

use super::catalog::Catalog;
use super::stream::Stream;
use super::{WriteError, valid_name};
use crate::bitcode::codes::{encode_align, module, variable_bits};
use crate::ir::storage::HashMap;
use crate::ir::{Comdat, Error, Global, GlobalKind, Str, Value, Visibility, ensure};

/// Where a name is in the string table: its offset and its length.
type Span = [u64; 2];

/// Writes what a global's record refers to just ahead of its first use. All of those count from one.
struct GlobalWriter<'a, 'm> {
    catalog: &'a Catalog<'m>,
    out: &'a mut Stream,
    names: Vec<u8>,
    comdats: HashMap<Comdat, (u64, Span)>,
    sections: HashMap<Str, u64>,
    collectors: HashMap<Str, u64>,
}

impl Catalog<'_> {
    /// Returns the string table.
    pub fn write_globals(&self, out: &mut Stream) -> Result<Vec<u8>, WriteError> {
        let (comdats, sections, collectors) = Default::default();
        let mut writer = GlobalWriter { catalog: self, out, names: Vec::new(), comdats, sections, collectors };
        for &global in &self.values.globals {
            writer.global(global).map_err(|cause| WriteError::in_global(self.module, global, cause))?;
        }
        Ok(writer.names)
    }
}

impl GlobalWriter<'_, '_> {
    fn name(&mut self, name: &[u8]) -> Span {
        self.names.extend_from_slice(name);
        [if name.is_empty() { 0 } else { (self.names.len() - name.len()) as u64 }, name.len() as u64]
    }

    fn comdat(&mut self, comdat: Comdat) -> Result<(u64, Span), Error> {
        if let Some(&known) = self.comdats.get(&comdat) {
            return Ok(known);
        }
        let tables = self.catalog.tables();
        let data = tables.comdat(comdat);
        let new = (self.comdats.len() as u64 + 1, self.name(valid_name(tables.bytes(data.name))?));
        self.out.record(module::COMDAT, &[new.1[0], new.1[1], data.kind.code()]);
        self.comdats.insert(comdat, new);
        Ok(new)
    }

    /// The number of a section or a collector; zero for none.
    fn listed(&mut self, code: u32, name: Str) -> u64 {
        if name.is_empty() {
            return 0;
        }
        let list = if code == module::SECTION_NAME { &mut self.sections } else { &mut self.collectors };
        let next = list.len() as u64 + 1;
        *list.entry(name).or_insert_with(|| {
            self.out.text_record(code, &[], self.catalog.tables().bytes(name));
            next
        })
    }

    #[rustfmt::skip]
    fn global(&mut self, global: Global) -> Result<(), Error> {
        let (catalog, tables) = (self.catalog, self.catalog.tables());
        let (data, name) = (tables.global(global), tables.global_name(global));
        ensure!(!name.contains(&0), "its name has a zero byte");
        let is_hidden_twice = data.visibility != Visibility::Default || data.dll_storage.is_some();
        ensure!(!(data.linkage.is_local() && is_hidden_twice), "local linkage allows no visibility or DLL storage");
        let (comdat, comdat_name) = data.comdat.map_or(Ok((0, [0; 2])), |comdat| self.comdat(comdat))?;
        let shares_name = data.comdat.is_some_and(|comdat| tables.bytes(tables.comdat(comdat).name) == name);
        let [offset, len] = if shares_name { comdat_name } else { self.name(name) };
        let [partition, partition_len] = self.name(tables.bytes(data.partition));
        let section = self.listed(module::SECTION_NAME, data.section);
        let (ty, space) = (catalog.types.of(data.value_type), u64::from(data.address_space.get()));
        let (linkage, visibility, align) = (data.linkage.code(), data.visibility.code(), encode_align(data.align));
        let dll = data.dll_storage.map_or(0, |storage| storage.code());
        let thread_local = data.thread_local.map_or(0, |model| model.code());
        let unnamed = data.unnamed_addr.map_or(0, |unnamed| unnamed.code());
        let dso_local = data.is_dso_local().into();
        let optional = |value: Option<Value>| value.map_or(Ok(0), |value| catalog.values.of(value).map(|n| n + 1));
        data.check_fields()?;
        match &data.kind {
            GlobalKind::Variable(own) => {
                let initializer = optional(own.initializer)?;
                let fits = own.initializer.is_none_or(|value| tables.type_of(value) == data.value_type);
                ensure!(fits, "its initializer has another type than it has");
                let constant = if own.constant { variable_bits::CONSTANT } else { 0 };
                let kind = constant | variable_bits::EXPLICIT_TYPE | space << variable_bits::ADDRESS_SPACE_SHIFT;
                self.out.record(module::VARIABLE, &[
                    offset, len, ty, kind, initializer, linkage, align, section, visibility, thread_local, unnamed,
                    own.externally_initialized.into(), dll, comdat, catalog.attributes.of_variable(own.attributes),
                    dso_local, partition, partition_len, own.sanitizers.bits().into(),
                    own.code_model.map_or(0, |model| model.code()),
                ]);
            }
            GlobalKind::Function(own) => {
                ensure!(data.value_type.is_function(), "its type is not a function type");
                let gc = self.listed(module::GC_NAME, own.gc);
                self.out.record(module::FUNCTION, &[
                    offset, len, ty, own.convention.code(), tables.is_declaration(global).into(), linkage,
                    catalog.attributes.of(own.attributes), align, section, visibility, gc, unnamed,
                    optional(own.prologue)?, dll, comdat, optional(own.prefix)?, optional(own.personality)?, dso_local,
                    space, partition, partition_len,
                ]);
            }
            GlobalKind::Alias(target) => {
                let number = catalog.values.of(*target)?;
                ensure!(tables.type_of(*target) == tables.type_of(global), "its target has another type than it has");
                self.out.record(module::ALIAS, &[
                    offset, len, ty, space, number, linkage, visibility, dll, thread_local, unnamed, dso_local,
                    partition, partition_len,
                ]);
            }
            GlobalKind::IFunc(resolver) => {
                self.out.record(module::IFUNC, &[
                    offset, len, ty, space, catalog.values.of(*resolver)?, linkage, visibility, dso_local, partition,
                    partition_len,
                ]);
            }
        }
        Ok(())
    }
}
