//! `irena stats`

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use irena::Module;
use serde_json::{Map, Value, json};

use crate::failure::Failure;
use crate::{input, output};

/// Count a module's functions, opcodes, intrinsics and memory
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  irena stats prog.bc\n  irena stats prog.bc --json | jq .opcodes.call")]
pub struct Arguments {
    /// Text or bitcode; - is standard input
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    /// Write JSON, which lists every function, in place of a table
    #[arg(long)]
    json: bool,
}

const FUNCTIONS_IN_TABLE: usize = 20;

/// Some counts under one heading.
struct Section {
    key: &'static str,
    heading: &'static str,
    rows: Vec<(&'static str, usize)>,
}

struct FunctionSize {
    name: String,
    blocks: usize,
    insts: usize,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let module = input::read_module(&arguments.input)?;
    let size = |body: irena::ir::FunctionRef<'_>| FunctionSize {
        name: as_text(module.global_name(body.id())),
        blocks: body.block_count(),
        insts: body.inst_count(),
    };
    let mut functions: Vec<_> = module.bodies().map(size).collect();
    functions.sort_by_key(|function| Reverse(function.insts));
    let sections = sections(&module);
    output::write_to(Path::new("-"), |out| {
        let mut out = BufWriter::new(out);
        if arguments.json {
            write_json(&mut out, &sections, &functions)
        } else {
            write_table(&mut out, &sections, &functions)
        }?;
        out.flush()
    })
}

/// A name with `\XX`, as in the text form, for a backslash, a control character and what is not UTF-8.
fn as_text(name: &[u8]) -> String {
    let escape = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\{byte:02X}")).collect::<String>();
    let show = |c: char| if c.is_control() || c == '\\' { escape(c.to_string().as_bytes()) } else { c.to_string() };
    name.utf8_chunks().flat_map(|chunk| chunk.valid().chars().map(show).chain([escape(chunk.invalid())])).collect()
}

fn sections(module: &Module) -> [Section; 4] {
    let (mut opcodes, mut intrinsics) = (HashMap::new(), HashMap::new());
    for inst in module.bodies().flat_map(|body| body.all_insts()) {
        *opcodes.entry(inst.op().keyword()).or_default() += 1;
        inst.intrinsic().into_iter().for_each(|intrinsic| *intrinsics.entry(intrinsic.name()).or_default() += 1);
    }
    let commonest_first = |counts: HashMap<&'static str, usize>| {
        let mut rows = Vec::from_iter(counts);
        rows.sort_by_key(|&(name, count)| (Reverse(count), name));
        rows
    };
    let defined = module.bodies().count();
    let totals = vec![
        ("defined_functions", defined),
        ("declared_functions", module.functions().count() - defined),
        ("variables", module.variables().count()),
        ("aliases", module.aliases().count()),
        ("ifuncs", module.ifuncs().count()),
        ("blocks", module.bodies().map(|body| body.block_count()).sum()),
        ("instructions", opcodes.values().sum()),
        ("debug_records", module.bodies().map(|body| body.all_records().count()).sum()),
        ("metadata_nodes", module.node_bound()),
    ];
    let memory = module.memory_use();
    let memory = vec![
        ("total", memory.total()),
        ("bodies", memory.bodies),
        ("metadata", memory.metadata),
        ("strings", memory.strings),
        ("constants", memory.constants),
        ("globals", memory.globals),
        ("types_and_attributes", memory.types_and_attributes),
    ];
    [
        Section { key: "totals", heading: "Totals", rows: totals },
        Section { key: "memory", heading: "Memory, in bytes", rows: memory },
        Section { key: "opcodes", heading: "Opcodes", rows: commonest_first(opcodes) },
        Section { key: "intrinsics", heading: "Calls of intrinsics", rows: commonest_first(intrinsics) },
    ]
}

fn write_table(out: &mut impl Write, sections: &[Section], functions: &[FunctionSize]) -> io::Result<()> {
    for Section { key, heading, rows } in sections.iter().filter(|section| !section.rows.is_empty()) {
        writeln!(out, "{heading}")?;
        for &(name, count) in rows {
            let name = if matches!(*key, "totals" | "memory") { &name.replace('_', " ") } else { name };
            writeln!(out, "{count:>12}  {name}")?;
        }
        writeln!(out)?;
    }
    let shown = &functions[..functions.len().min(FUNCTIONS_IN_TABLE)];
    writeln!(out, "Largest functions ({} of {})\ninstructions  blocks  name", shown.len(), functions.len())?;
    shown.iter().try_for_each(|FunctionSize { name, blocks, insts }| writeln!(out, "{insts:>12}  {blocks:>6}  {name}"))
}

fn write_json(out: &mut impl Write, sections: &[Section], functions: &[FunctionSize]) -> io::Result<()> {
    let mut all: Map<String, Value> =
        sections.iter().map(|section| (section.key.to_owned(), section.rows.iter().copied().collect())).collect();
    let functions =
        functions.iter().map(|size| json!({ "name": size.name, "blocks": size.blocks, "instructions": size.insts }));
    all.insert("functions".to_owned(), functions.collect());
    serde_json::to_writer_pretty(&mut *out, &all)?;
    writeln!(out)
}
