//! The time to verify and to print grows in step with the input, however many places share one long thing.

use std::fmt::Write;

use crate::support::{IRENA, repository, run};

/// Going through the shared thing at each place would be 900 million steps.
const COUNT: usize = 30_000;

fn expand(template: &str) -> String {
    let template = template.replace("$n", &COUNT.to_string());
    let mut parts = template.split("[[");
    let mut text = parts.next().unwrap().to_owned();
    for (repeated, rest) in parts.map(|part| part.split_once("]]").unwrap()) {
        let pieces: Vec<_> = repeated.split('$').collect();
        for count in 0..COUNT {
            text += pieces[0];
            for (counter, piece) in pieces[1..].iter().map(|piece| piece.split_at(1)) {
                write!(text, "{}{piece}", count + usize::from(counter == "j")).unwrap();
            }
        }
        text += rest;
    }
    text
}

/// The caps are on the address space and on processor time, which other work on the machine does not use up.
fn capped(command: &str, text: &str) -> Option<i32> {
    let script = format!("ulimit -v 4000000 -t 15; exec \"$0\" {command} >/dev/null 2>&1");
    run("bash", &["-c", &script, IRENA], text).status.code()
}

#[test]
fn what_many_places_share_is_gone_through_once() {
    let cases = std::fs::read_to_string(repository("tests/data/verify/growth.txt")).unwrap();
    for (title, template) in cases.split("=== ").skip(1).map(|case| case.split_once('\n').unwrap()) {
        let text = expand(template);
        if title.starts_with("error") {
            assert!(irena::read(text.as_bytes(), title).is_ok(), "{title}");
            assert_eq!(capped("verify", &text), Some(1), "{title}");
        } else {
            // The text of an expression is repeated at each use.
            let command = if template.contains("DIExpression") { "verify" } else { "opt -S" };
            assert_eq!(capped(command, &text), Some(0), "{title}");
        }
    }
}
