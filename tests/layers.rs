//! Holds the layers of `docs/architecture.md`.
//!
//! `passes`, `emit` and `jit` are compiled again here, outside the crate, where only its public API is in reach.

use std::fs;
use std::path::Path;

#[allow(unused_imports, reason = "they stand for the root of the crate")]
use irena::{
    Block, Builder, Function, Global, Inst, Intrinsic, Module, Type, Value, analysis, bitcode, build, edit, ir, text,
    verify,
};

macro_rules! outside {
    ($($(#[$attribute:meta])* $folder:ident;)*) => {
        $($(#[$attribute])*
        #[allow(unused, unfulfilled_lint_expectations, clippy::all, reason = "they are linted within the crate")]
        mod $folder;)*
    };
}

outside! {
    #[path = "../src/emit/mod.rs"] emit;
    #[path = "../src/passes/mod.rs"] passes;
    #[cfg(feature = "jit")] #[path = "../src/jit/mod.rs"] jit;
}

/// From the bottom. A folder may import from those in earlier rows.
const ROWS: [&[&str]; 9] = [
    &["ir"],
    &["analysis"],
    &["edit"],
    &["build"],
    &["upgrade"],
    &["text"],
    &["verify", "bitcode"],
    &["passes", "emit"],
    &["jit"],
];

/// The folder that a name in the crate's root comes from.
fn home(name: &str) -> &str {
    match name {
        "Block" | "Function" | "Global" | "Inst" | "Intrinsic" | "Module" | "Type" | "Value" => "ir",
        "Builder" => "build",
        folder => folder,
    }
}

/// The names that follow `crate::`, outside comments.
fn root_names(source: &str) -> Vec<String> {
    let code: String = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let first_word = |path: &str| path.trim().chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split_terminator(',').collect(),
        None => vec![rest],
    });
    paths.map(first_word).collect()
}

fn check(path: &Path, allowed: &[&str]) {
    if path.is_dir() {
        fs::read_dir(path).unwrap().for_each(|entry| check(&entry.unwrap().path(), allowed));
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        for name in root_names(&fs::read_to_string(path).unwrap()) {
            assert!(allowed.contains(&home(&name)), "{} imports crate::{name}", path.display());
        }
    }
}

#[test]
fn a_folder_imports_only_from_rows_below_its_own() {
    assert_eq!(
        root_names("use crate::{Builder, ir::Op};\n// crate::jit\ncrate::text::parse"),
        ["Builder", "ir", "text"]
    );
    for (number, row) in ROWS.iter().enumerate() {
        for &folder in *row {
            let allowed = [&ROWS[..number].concat()[..], &[folder]].concat();
            check(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder), &allowed);
        }
    }
}
