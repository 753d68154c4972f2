//! Refusing input before it fills a table, which would be a panic.

use super::error::Locate;
use super::{Parsed, Parser};
use crate::ir::{FunctionMut, limits};

/// This much text adds far less than lies between a limit and what its table can hold.
const BYTES_BETWEEN_CHECKS: usize = 1 << 16;

pub(super) fn check_input(source: &[u8]) -> Parsed {
    require!(source.len() <= limits::INPUT_BYTES, 0, "the input has more than {} bytes", limits::INPUT_BYTES);
    Ok(())
}

#[inline(always)]
pub(super) fn check_room(body: &FunctionMut<'_>, at: usize) -> Parsed {
    require!(!body.is_full(), at, "more than {} instructions or blocks in a function", limits::ARENA_LEN);
    Ok(())
}

impl Parser<'_> {
    /// To be called after whatever can be repeated without end.
    #[inline(always)]
    pub(super) fn check_tables_if_due(&mut self) -> Parsed {
        if self.scan.at() < self.next_check { Ok(()) } else { self.check_tables() }
    }

    /// To be called before what can make much of little text.
    #[inline(never)]
    pub(super) fn check_tables(&mut self) -> Parsed {
        let (at, most) = (self.scan.at(), limits::FUNCTION_OPERANDS);
        self.next_check = at.saturating_add(BYTES_BETWEEN_CHECKS);
        if self.locals.function().is_some() {
            // Not their sum: between instructions, the draft still has the operands of the last.
            let operands = self.body().view().listed_operands().max(self.draft.values.len());
            require!(operands <= most, at, "a function has more than {most} operands");
        }
        self.module.check_room(0, 0).at(at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Module;
    use crate::ir::filled::Filled;

    /// Why the text is refused by a module with only this much room left, and how far it was read.
    #[track_caller]
    fn refusal(table: Filled, left: usize, text: &str) -> (String, usize) {
        let mut module = Module::new("m");
        module.pretend_filled(table, left);
        let read = Parser::new(text.as_bytes(), module).entities(text.len());
        let error = read.map_err(|fault| fault.in_source(text.as_bytes(), "m")).unwrap_err();
        (error.message, error.span.start)
    }

    #[test]
    fn no_repetition_runs_far_past_the_limit_of_a_table() {
        use Filled::*;
        for (table, start, item) in [
            (Constants, "@0 = global [0 x i64] [", "i64 N, "),
            (Constants, "define void @0() { phi i64 ", "[N, %0], "),
            (Constants, "define void @0() { switch i64 0, label %0 [", "i64 N, label %0 "),
            (Constants, "define void @0() { getelementptr i8, ptr null, ", "i64 N, "),
            (Constants, "define void @0() { extractvalue {} poison, ", "N, "),
            (Constants, "define void @0() { landingpad i8 ", "catch i64 N "),
            (Constants, "define void @0() { call void null(", "i64 N, "),
            (Constants, "define void @0() { ", "freeze i64 N "),
            (Constants, "declare void @0(i64 ", "range(i64 0, N) "),
            (Strings, "declare void @0(ptr ", "initializes((0, N)) "),
            (Strings, "declare void @0() ", "\"N\" "),
            (Strings, "@0 = global i8 0", ", section \"N\""),
            (Strings, "!0 = !{", "!\"N\", "),
            (StringBytes, "!0 = !{", "!\"N\", "),
            (Nodes, "!0 = !{", "!{i64 N}, "),
            (Nodes, "", "!N = distinct !{}\n"),
        ] {
            let items = (0..15_000).map(|number| item.replace('N', &(100_000_000 + number).to_string()));
            let (message, at) = refusal(table, 1000, &(start.to_owned() + &items.collect::<String>()));
            let expected = match table {
                Constants => "a module can have at most 134217728 constants",
                Strings => "a module can have at most 134217728 strings",
                Nodes => "a module can have at most 134217728 metadata nodes",
                _ => "a module's strings can take at most 4160749567 bytes",
            };
            assert_eq!(message, expected, "{start}{item}");
            assert!(at < BYTES_BETWEEN_CHECKS + 100, "{start}{item}");
        }
    }

    #[test]
    fn the_last_type_is_taken_and_the_next_refused() {
        const LAST: &str = "@0 = external global <1 x i8>\n";
        for next in ["[1 x i8]", "{ i8 }", "<2 x i8>", "target(\"t\")", "%named", "i8 ()*"] {
            let (message, at) = refusal(Filled::Types, 1, &format!("{LAST}@1 = external global {next}"));
            assert!(message == "more than 16777216 types" && at > LAST.len(), "{next}: {message}");
        }
    }
}
