//! ThinLTO summaries. They are derived from the module, so their form is checked and they are not kept.

use super::{Parsed, Parser};

impl Parser<'_> {
    /// `^N = kind: ...`
    pub(super) fn summary_entry(&mut self) -> Parsed {
        self.expect_order(self.scan.at())?;
        self.summary_reference()?;
        self.scan.expect(b'=')?;
        let kind = self.scan.peek_word();
        if !matches!(kind, b"gv" | b"module" | b"typeid" | b"typeidCompatibleVTable" | b"flags" | b"blockcount") {
            return Err(self.scan.expected("a kind of summary such as `gv`"));
        }
        self.scan.advance(kind.len());
        self.scan.expect(b':')?;
        match kind {
            b"flags" | b"blockcount" => self.scan.u64().map(drop),
            b"gv" => self.check_summarised_global().and_then(|()| self.summary_list()),
            _ => self.summary_list(),
        }
    }

    /// `(name: "x"` must be of a global that has been mentioned.
    fn check_summarised_global(&self) -> Parsed {
        let mut ahead = self.scan;
        if ahead.eat(b'(') && ahead.eat_word("name") && ahead.eat(b':') {
            let (at, name) = (ahead.at(), ahead.string()?);
            require!(self.module.find_global(&name).is_some(), at, "there is no @{} to summarise", name.escape_ascii());
        }
        Ok(())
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
