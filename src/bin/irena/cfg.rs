//! `irena cfg`

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use irena::analysis::Cfg;
use irena::ir::{FunctionRef, InstKind, InstRef};
use irena::text::Printer;

use crate::failure::Failure;
use crate::{input, output};

/// Draw a function's control-flow graph, in Graphviz's DOT
#[derive(clap::Args)]
#[command(after_help = "Example:\n  irena cfg prog.ll --function main | dot -Tsvg -o main.svg")]
pub struct Arguments {
    /// Text or bitcode; - is standard input
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    /// The function's name, without the @
    #[arg(long, value_name = "NAME")]
    function: OsString,
    /// Show the blocks' names only
    #[arg(long)]
    no_instructions: bool,
}

/// Longer lines go on below, so that one call does not make its block as wide as the whole picture.
const LINE_WIDTH: usize = 80;

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let module = input::read_module(&arguments.input)?;
    let name = arguments.function.as_encoded_bytes();
    let name = name.strip_prefix(b"@").filter(|_| module.find_global(name).is_none()).unwrap_or(name);
    let missing =
        |cause| Failure::about(input::name_of(&arguments.input), format_args!("@{} {cause}", name.escape_ascii()));
    let function = module.find_function(name).ok_or_else(|| missing("is not a function of this module"))?;
    let body = module.body(function).ok_or_else(|| missing("is only declared"))?;
    output::write_to(Path::new("-"), |out| {
        let mut out = BufWriter::new(out);
        write_graph(&mut out, Printer::new(&module), body, !arguments.no_instructions)?;
        out.flush()
    })
}

fn write_graph<'m>(
    out: &mut impl Write,
    mut printer: Printer<'m>,
    body: FunctionRef<'m>,
    with_insts: bool,
) -> io::Result<()> {
    let (cfg, title) = (Cfg::new(body), escape(&printer.value(None, body.id())));
    let mut numbers = vec![0; body.block_bound()];
    body.blocks().enumerate().for_each(|(number, block)| numbers[block.index()] = number);
    writeln!(out, "digraph cfg {{\n  label=\"{title}\";\n  labelloc=t;")?;
    writeln!(
        out,
        "  graph [fontname=Courier];\n  node [shape=box, fontname=Courier, fontsize=10];\n  edge [fontname=Courier, fontsize=10];"
    )?;
    for block in body.blocks() {
        let mut label = String::new();
        push_lines(&mut label, "", &format!("{}:", printer.value(Some(body), block)));
        body.insts(block).filter(|_| with_insts).for_each(|inst| push_lines(&mut label, "  ", &printer.inst(inst)));
        let (source, style) = (numbers[block.index()], if cfg.is_reachable(block) { "" } else { ", style=dashed" });
        writeln!(out, "  b{source} [label=\"{label}\"{style}];")?;
        let mut labels =
            body.terminator(block).map(|last| edge_labels(&mut printer, last)).unwrap_or_default().into_iter();
        for target in cfg.successors(block) {
            let label = labels.next().map(|label| format!(" [label=\" {}\"]", escape(&label))).unwrap_or_default();
            writeln!(out, "  b{source} -> b{}{label};", numbers[target.index()])?;
        }
    }
    writeln!(out, "}}")
}

/// What the first edges of a terminator mean.
fn edge_labels<'m>(printer: &mut Printer<'m>, terminator: InstRef<'m>) -> Vec<String> {
    let fixed: &[&str] = match terminator.kind() {
        InstKind::CondBr { .. } => &["true", "false"],
        InstKind::Switch { .. } => &["default"],
        InstKind::Invoke { .. } => &["normal", "unwind"],
        InstKind::CallBr { .. } => &["fallthrough"],
        InstKind::CleanupRet { .. } | InstKind::CatchSwitch { unwind: Some(_), .. } => &["unwind"],
        _ => &[],
    };
    fixed
        .iter()
        .map(|&label| label.to_owned())
        .chain(terminator.cases().map(|(case, _)| printer.value(None, case)))
        .collect()
}

fn push_lines(label: &mut String, indent: &str, text: &str) {
    for mut rest in text.lines() {
        let mut indent = indent;
        while !rest.is_empty() {
            let limit = rest.floor_char_boundary(LINE_WIDTH);
            let space = rest[..limit].rfind(' ').filter(|&space| limit < rest.len() && space > limit / 2);
            let (line, more) = rest.split_at(space.unwrap_or(limit));
            label.extend([indent, &escape(line), "\\l"]);
            (rest, indent) = (more.trim_start(), "      ");
        }
    }
}

/// For a quoted string of DOT, in which Graphviz also reads HTML entities.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
