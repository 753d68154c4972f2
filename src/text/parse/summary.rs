//! ThinLTO summaries. They are derived from the module, so their form is checked and they are not kept.

use super::{Parsed, Parser};

impl Parser<'_> {
    /// `^N = kind: ...`
    pub(super) fn summary_entry(&mut self) -> Parsed {
        self.summary_reference()?;
        self.scan.expect(b'=')?;
        let is_number = self.scan.keyword("a kind of summary such as `gv`", |word| match word {
            b"flags" | b"blockcount" => Some(true),
            b"gv" | b"module" | b"typeid" | b"typeidCompatibleVTable" => Some(false),
            _ => None,
        })?;
        self.scan.expect(b':')?;
        if is_number { self.scan.u64().map(drop) } else { self.summary_list() }
    }

    fn summary_reference(&mut self) -> Parsed {
        self.scan.number_after_sigil().map(drop).ok_or_else(|| self.scan.expected("an entry's number such as `^0`"))
    }

    fn summary_list(&mut self) -> Parsed {
        let close = if self.scan.eat(b'[') { b']' } else { self.scan.expect(b'(').map(|()| b')')? };
        self.nested(|parser| parser.list(close, Self::summary_item))
    }

    /// A value, after any number of labels such as `name:` and of marks such as `readonly`.
    fn summary_item(&mut self) -> Parsed {
        loop {
            match self.scan.peek() {
                b'(' | b'[' => return self.summary_list(),
                b'^' => return self.summary_reference(),
                b'"' => return self.scan.string().map(drop),
                _ if self.scan.sees_integer() => return self.scan.integer().map(drop),
                _ => self.scan.keyword("a field of a summary", |word| (!word.is_empty()).then_some(()))?,
            }
            if !self.scan.eat(b':') && self.scan.peek() != b'^' {
                return Ok(());
            }
        }
    }
}
