//! Making debug information.

mod node;
mod records;
mod scopes;
mod types;

pub use node::DebugNode;
pub use scopes::{Site, Subprogram};
pub use types::{Composite, Member};

use crate::ir::storage::HashMap;
use crate::ir::{Field, FlagBehavior, Metadata, Module, Node, NodeKind, Tables, dwarf};

/// Makes the debug information of one compile unit.
///
/// Its methods take the module, or a [`Builder`](super::Builder) in its place, and return plain [`Node`]s.
/// What they do not offer comes from [`Tables::debug_node`] and [`Module::set_node_field`].
///
/// ```
/// use irena::build::{DebugBuilder, Subprogram};
/// use irena::ir::dwarf;
/// use irena::{Module, Type};
///
/// let mut module = Module::for_target("demo", "x86_64-unknown-linux-gnu")?;
/// let mut di = DebugBuilder::new(&mut module, dwarf::DW_LANG_C11, "id.c", "/src", "demo 1.0");
/// let int = di.basic_type(&mut module, "int", 32, dwarf::DW_ATE_signed);
/// let ty = di.function_type(&mut module, &[int], Some(int));
/// let id = module.add_function("id", &[Type::I32], Type::I32);
/// let scope = di.define_function(&mut module, id, Subprogram::new("id", di.site(1), ty));
///
/// let mut b = module.define(id);
/// b.set_line(2, 5, scope);
/// let x = di.parameter(&mut b, "x", 1, di.site(1).inside(scope), int);
/// let value = b.arg(0);
/// b.dbg_value(value, x);
/// b.ret(value);
/// b.finish();
/// di.finish(&mut module);
/// assert!(module.to_string().contains("#dbg_value(i32 %0"));
/// # Ok::<(), irena::ir::Error>(())
/// ```
#[doc(alias = "DIBuilder", alias = "DebugInfoBuilder")]
#[derive(Clone, Debug)]
#[must_use = "the unit is complete only after `finish`"]
pub struct DebugBuilder {
    unit: Node,
    file: Node,
    optimized: bool,
    /// What goes into the lists of the unit and of subprograms, in the order in which the lists were begun.
    lists: Vec<(Node, Field, Vec<Metadata>)>,
    list_numbers: HashMap<(Node, Field), usize>,
}

/// The version of LLVM's metadata format. Readers drop debug information of any other.
const METADATA_VERSION: u32 = 3;

impl DebugBuilder {
    /// Adds a compile unit with full debug information for a source file. `language` is a `DW_LANG_` constant.
    #[doc(alias = "createCompileUnit", alias = "create_debug_info_builder")]
    pub fn new(module: &mut Module, language: u64, file: &str, directory: &str, producer: &str) -> Self {
        let file = module.di_file(file, directory);
        let unit = module.debug_node(NodeKind::CompileUnit).distinct().number(Field::Language, language);
        let unit = unit.node(Field::File, file).string(Field::Producer, producer);
        let unit = unit.number(Field::EmissionKind, dwarf::FullDebug).number(Field::SplitDebugInlining, false).finish();
        module.named_metadata_mut("llvm.dbg.cu").push(unit);
        Self { unit, file, optimized: false, lists: Vec::new(), list_numbers: HashMap::default() }
    }

    /// Says that the code will be optimised. Variables and labels made from now on stay known even if they vanish.
    pub fn optimized(self) -> Self {
        Self { optimized: true, ..self }
    }

    /// The `DICompileUnit`.
    pub fn unit(&self) -> Node {
        self.unit
    }

    /// The unit's `DIFile`.
    pub fn file(&self) -> Node {
        self.file
    }

    /// Keeps a type in the output although no variable or function has it.
    #[doc(alias = "retainType")]
    pub fn retain_type(&mut self, ty: Node) {
        self.list(self.unit, Field::RetainedTypes, ty);
    }

    fn list(&mut self, owner: Node, field: Field, member: Node) {
        let number = *self.list_numbers.entry((owner, field)).or_insert_with(|| {
            self.lists.push((owner, field, Vec::new()));
            self.lists.len() - 1
        });
        self.lists[number].2.push(member.into());
    }

    /// Completes the unit's lists, and gives the module those flags for debug information that it lacks:
    /// CodeView for Microsoft's ABI, DWARF 4 for Apple's systems, and otherwise DWARF 5.
    #[doc(alias = "finalize")]
    pub fn finish(self, module: &mut Module) {
        for (owner, field, members) in self.lists {
            let list = module.md_tuple(&members);
            module.set_node_field(owner, field, list);
        }
        let optimized = module.md_number(self.optimized.into());
        module.set_node_field(self.unit, Field::IsOptimized, optimized);
        if module.flag("CodeView").or(module.flag("Dwarf Version")).is_none() {
            match module.target() {
                target if target.is_msvc() => module.set_int_flag(FlagBehavior::Warning, "CodeView", 1),
                target if target.os.is_darwin() => module.set_int_flag(FlagBehavior::Max, "Dwarf Version", 4),
                _ => module.set_int_flag(FlagBehavior::Max, "Dwarf Version", 5),
            }
        }
        module.set_int_flag(FlagBehavior::Warning, "Debug Info Version", METADATA_VERSION);
        module.merge_equal_nodes();
    }
}

impl Tables {
    /// A `!DIFile`.
    #[doc(alias = "createFile")]
    pub fn di_file(&mut self, name: impl AsRef<[u8]>, directory: impl AsRef<[u8]>) -> Node {
        self.debug_node(NodeKind::File).string(Field::Filename, name).string(Field::Directory, directory).finish()
    }
}
