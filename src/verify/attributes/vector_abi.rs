//! The names in `"vector-function-abi-variant"`: `_ZGV`, instruction set, mask, length, parameters, `_`, name.

use super::strings::unsigned;
use crate::ir::{FunctionType, Tables, Type, ensure};
use crate::verify::checker::Checked;

pub(super) fn check(tables: &Tables, name: &[u8], signature: FunctionType<'_>) -> Checked {
    let fits = Cursor(name).variant(tables, signature).is_some();
    ensure!(fits, "\"{}\" does not name a vector variant of this function", name.escape_ascii());
    Ok(())
}

struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.0.strip_prefix(text.as_bytes()).map(|rest| self.0 = rest).is_some()
    }

    fn number(&mut self) -> Option<u32> {
        let (digits, rest) = self.0.split_at(self.0.iter().take_while(|byte| byte.is_ascii_digit()).count());
        self.0 = rest;
        unsigned(digits)
    }

    /// Reads one parameter, and says whether it is a vector.
    fn parameter(&mut self) -> Option<bool> {
        let kind = *self.0.split_off_first()?;
        match kind {
            b'v' | b'u' => {}
            b'l' | b'R' | b'L' | b'U' if self.eat("s") => drop(self.number()?),
            b'l' | b'R' | b'L' | b'U' => drop((self.eat("n"), self.number())),
            _ => return None,
        }
        if self.eat("a") {
            self.number().filter(|align| align.is_power_of_two())?;
        }
        Some(kind == b'v')
    }

    fn variant(mut self, tables: &Tables, signature: FunctionType<'_>) -> Option<()> {
        let require = |condition: bool| condition.then_some(());
        require(self.eat("_ZGV"))?;
        let set = if self.eat("_LLVM_") { None } else { Some(*self.0.split_off_first()?) };
        require(self.eat("M") || self.eat("N"))?;
        let scalable = self.eat("x");
        require(if scalable { matches!(set, Some(b's' | b'r')) } else { self.number()? != 0 })?;

        // A scalable length follows from the widest type that becomes a vector.
        let mut vectors = match signature.result {
            Type::VOID => Vec::new(),
            result => tables.plain_struct_fields(result).unwrap_or(&[result]).to_vec(),
        };
        for &ty in signature.params {
            vectors.extend(self.parameter()?.then_some(ty));
        }
        let has_lanes = |ty: &Type| ty.is_pointer() || matches!(ty.scalar_bits(), Some(8 | 16 | 32 | 64));
        require(!scalable || (!vectors.is_empty() && vectors.iter().all(has_lanes)))?;
        require(!signature.params.is_empty() && self.eat("_"))?;

        let (scalar, redirection) = self.0.split_at(memchr::memchr(b'(', self.0).unwrap_or(self.0.len()));
        let ends_well = matches!(redirection, [b'(', _, .., b')']) || (redirection.is_empty() && set.is_some());
        require(!scalar.is_empty() && ends_well)
    }
}
