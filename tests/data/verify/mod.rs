//! The verifier's table of cases, which is run against both irena and LLVM.
//!
//! Each `.cases` file begins with IR that all its cases share. A line `=== VERDICT` follows, then one case a line.
//! A verdict is `valid`, or a severity and a rule.

use crate::support::repository;

pub struct Case {
    pub verdict: String,
    pub line: String,
    pub source: String,
}

pub fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for entry in std::fs::read_dir(repository("tests/data/verify")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "cases") {
            let text = std::fs::read_to_string(path).unwrap();
            let mut sections = text.split("=== ");
            let shared = sections.next().unwrap();
            for (verdict, lines) in sections.map(|section| section.split_once('\n').unwrap()) {
                let case = |line: &str| Case {
                    verdict: verdict.into(),
                    line: line.into(),
                    source: format!("{shared}{line}\n"),
                };
                cases.extend(lines.lines().map(case));
            }
        }
    }
    assert!(cases.len() > 200);
    cases
}
