//! Editing and cloning.

mod cloning;
mod commands;
mod functions;
mod globals;
mod queries;
mod random;

use irena::ir::FunctionRef;
use irena::{Module, Value};

#[track_caller]
pub fn parse(text: &str) -> Module {
    let module = irena::read(text.as_bytes(), "test").unwrap();
    module.verify().unwrap();
    module
}

/// The text of a module that must be valid, without its header, comments and empty lines.
#[track_caller]
pub fn checked_text(module: &Module) -> String {
    module.verify().unwrap();
    let text = module.to_string();
    let lines = text.lines().skip(2).map(|line| line.split(';').next().unwrap().trim_end());
    lines.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
}

/// The instruction or block with this name.
#[track_caller]
fn local(body: FunctionRef<'_>, name: &str) -> Value {
    let mut all = body.all_insts().map(|inst| inst.value()).chain(body.blocks().map(Value::from));
    all.find(|&value| body.name(value) == name.as_bytes()).expect("something has the name")
}

/// Debug information for a function with `!dbg !3`: a variable `!4` and a location `!5`, both in a lexical block.
pub const DEBUG_INFO: &str = r#"
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !6, type: !DIBasicType(name: "int", size: 32))
!5 = !DILocation(line: 2, scope: !6)
!6 = distinct !DILexicalBlock(scope: !3)
"#;
