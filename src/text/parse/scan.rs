//! A cursor over the input. It always rests on the first byte of a token, or at the end.

use std::borrow::Cow;

use super::{Fault, Parsed};

#[derive(Clone, Copy)]
pub(super) struct Scanner<'s> {
    rest: &'s [u8],
    input_len: usize,
}

/// Part of a keyword.
const WORD: u8 = 1;
/// Part of a name or label without quotes.
const NAME: u8 = 2;
/// White space, or what may begin a comment.
const GAP: u8 = 4;
/// What may begin `*`, `addrspace(N)*` or parameters after a type.
const SUFFIX: u8 = 8;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128_u8 {
        classes[byte as usize] = match byte {
            b'*' | b'(' => SUFFIX,
            b'a' => WORD | NAME | SUFFIX,
            b'b'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => WORD | NAME,
            b'-' | b'$' | b'.' => NAME,
            0 | b' ' | b'\t' | b'\n' | b'\r' | b';' | b'/' => GAP,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// Whether a type is over when this byte follows it and a space.
#[inline(always)]
pub(super) fn ends_type(next: u8) -> bool {
    !is(GAP | SUFFIX, next)
}

#[inline(always)]
fn is(class: u8, byte: u8) -> bool {
    CLASSES[usize::from(byte)] & class != 0
}

/// A label, without its colon.
pub(super) enum Label<'s> {
    Named(Cow<'s, [u8]>),
    Numbered(u32),
}

impl<'s> Scanner<'s> {
    pub(super) fn new(source: &'s [u8]) -> Self {
        const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
        Self { rest: after_gap(source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source)), input_len: source.len() }
    }

    /// `at` is the first byte of a token, or the end.
    pub(super) fn on_token(source: &'s [u8], at: usize) -> Self {
        Self { rest: &source[at..], input_len: source.len() }
    }

    /// The offset in the input.
    #[inline(always)]
    pub(super) fn at(&self) -> usize {
        self.input_len - self.rest.len()
    }

    /// All that has not been read.
    #[inline(always)]
    pub(super) fn rest(&self) -> &'s [u8] {
        self.rest
    }

    /// Zero at the end.
    #[inline(always)]
    pub(super) fn peek(&self) -> u8 {
        self.peek_ahead(0)
    }

    #[inline(always)]
    pub(super) fn peek_ahead(&self, distance: usize) -> u8 {
        if distance < self.rest.len() { self.rest[distance] } else { 0 }
    }

    /// Passes a token of this length.
    #[inline(always)]
    pub(super) fn advance(&mut self, len: usize) {
        self.rest = match &self.rest[len..] {
            rest @ &[next, ..] if !is(GAP, next) => rest,
            [b' ', rest @ ..] if matches!(*rest, [next, ..] if !is(GAP, next)) => rest,
            rest => after_gap(rest),
        };
    }

    /// Passes this many bytes, after which a token is known to begin.
    #[inline(always)]
    pub(super) fn skip(&mut self, len: usize) {
        self.rest = &self.rest[len..];
    }

    /// How far ahead the bytes of a class end that begin at `start`.
    #[inline(always)]
    fn run_end(&self, class: u8, start: usize) -> usize {
        let mut end = start;
        while is(class, self.peek_ahead(end)) {
            end += 1;
        }
        end
    }

    #[inline(always)]
    pub(super) fn eat(&mut self, mark: u8) -> bool {
        let found = self.peek() == mark;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub(super) fn expect(&mut self, mark: u8) -> Parsed {
        if self.eat(mark) { Ok(()) } else { Err(self.expected_marks(&[mark])) }
    }

    #[inline(always)]
    pub(super) fn expect_end_of_list(&mut self, close: u8) -> Parsed {
        if self.eat(close) { Ok(()) } else { Err(self.expected_marks(&[b',', close])) }
    }

    #[inline(always)]
    pub(super) fn sees_text(&self, text: &str) -> bool {
        self.rest.len() >= text.len() && self.rest[..text.len()] == *text.as_bytes()
    }

    /// Whether `void`, `ptr` or an integer type is next, which saves looking for the keywords that may precede a type.
    #[inline(always)]
    pub(super) fn sees_plain_type(&self) -> bool {
        matches!(self.rest().first_chunk::<4>(), Some([b'i', b'0'..=b'9', ..] | b"ptr " | b"void"))
    }

    /// Passes exactly these bytes, which must end a token.
    #[inline(always)]
    pub(super) fn eat_text(&mut self, text: &str) -> bool {
        let found = self.sees_text(text);
        if found {
            self.advance(text.len());
        }
        found
    }

    #[inline(always)]
    pub(super) fn sees_word(&self, word: &str) -> bool {
        self.sees_text(word) && !is(WORD, self.peek_ahead(word.len()))
    }

    #[inline(always)]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.sees_word(word);
        if found {
            self.advance(word.len());
        }
        found
    }

    #[inline(always)]
    pub(super) fn expect_word(&mut self, word: &str) -> Parsed {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_word(word)) }
    }

    /// The keyword that is next; empty if something else is.
    #[inline(always)]
    pub(super) fn peek_word(&self) -> &'s [u8] {
        &self.rest[..self.run_end(WORD, 0)]
    }

    /// Passes the next keyword, if `meaning` knows it.
    #[inline(always)]
    pub(super) fn eat_keyword<T>(&mut self, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let found = meaning(word)?;
        self.advance(word.len());
        Some(found)
    }

    #[inline(always)]
    pub(super) fn keyword<T>(&mut self, what: &str, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Parsed<T> {
        self.eat_keyword(meaning).ok_or_else(|| self.expected(what))
    }

    /// Passes one of a few keywords, and returns what it stands for.
    #[inline]
    pub(super) fn one_of<T: Copy>(&mut self, what: &str, choices: &[(T, &str)]) -> Parsed<T> {
        let chosen = choices.iter().find(|(_, keyword)| self.eat_word(keyword));
        chosen.map(|&(meaning, _)| meaning).ok_or_else(|| self.expected(what))
    }

    /// The value of the digits that begin this far ahead, and how far ahead they end. There must be from 1 to 19.
    #[inline(always)]
    pub(super) fn digits_ahead(&self, distance: usize) -> Option<(u64, usize)> {
        const EACH: u64 = u64::from_le_bytes([1; 8]);
        let text = &self.rest[distance..];
        if let [a, b, c, d, e, f, g, h, ..] = *text {
            // Up to seven digits at once, since a loop would end at a place that is hard to predict.
            let digits = u64::from_le_bytes([a, b, c, d, e, f, g, h]) ^ (EACH * u64::from(b'0'));
            let others = (digits | digits.wrapping_add(EACH * (0x80 - 10))) & (EACH << 7);
            if others != 0 {
                let len = others.trailing_zeros() / 8;
                let digits = digits.checked_shl(64 - 8 * len)?;
                let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
                let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
                return Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32, distance + len as usize));
            }
        }
        many_digits(text).map(|(value, len)| (value, distance + len))
    }

    /// Passes a sigil and the 32-bit number that directly follows it, if one does.
    #[inline(always)]
    pub(super) fn number_after_sigil(&mut self) -> Option<u32> {
        let (value, len) = self.digits_ahead(1)?;
        let number = u32::try_from(value).ok()?;
        self.advance(len);
        Some(number)
    }

    /// Passes a sigil and a name, in quotes or not.
    #[inline(always)]
    pub(super) fn name_after_sigil(&mut self) -> Parsed<Cow<'s, [u8]>> {
        let (first, text) = (self.peek_ahead(1), &self.rest[1..]);
        if !is(NAME, first) || first.is_ascii_digit() {
            return self.quoted_name_after_sigil();
        }
        let name = &text[..name_len(text)];
        self.advance(1 + name.len());
        Ok(Cow::Borrowed(name))
    }

    #[inline(never)]
    fn quoted_name_after_sigil(&mut self) -> Parsed<Cow<'s, [u8]>> {
        let at = self.at();
        require!(!self.peek_ahead(1).is_ascii_digit(), at, "the number in a name must fit 32 bits");
        require!(self.peek_ahead(1) == b'"', at, "expected a name or number directly after `{}`", self.peek() as char);
        self.skip(1);
        let name = self.string()?;
        require!(!name.contains(&0), at, "a name cannot contain a NUL byte");
        Ok(name)
    }

    /// Whether `!name` is next.
    #[inline(always)]
    pub(super) fn sees_metadata_name(&self) -> bool {
        let first = self.peek_ahead(1);
        self.peek() == b'!' && (is(NAME, first) || first == b'\\') && !first.is_ascii_digit()
    }

    /// Passes `!name`.
    #[inline]
    pub(super) fn metadata_name(&mut self) -> Parsed<Cow<'s, [u8]>> {
        if !self.sees_metadata_name() {
            return Err(self.expected("a metadata name such as `!dbg`"));
        }
        let plain_end = self.run_end(NAME, 1);
        let mut end = plain_end;
        while self.peek_ahead(end) == b'\\' {
            end = self.run_end(NAME, end + 1);
        }
        let name = &self.rest[1..end];
        self.advance(end);
        Ok(if end == plain_end { Cow::Borrowed(name) } else { Cow::Owned(unescape(name)) })
    }

    /// Passes a string in quotes.
    #[inline]
    pub(super) fn string(&mut self) -> Parsed<Cow<'s, [u8]>> {
        if self.peek() != b'"' {
            return Err(self.expected("a string in quotes"));
        }
        let rest = &self.rest()[1..];
        let unclosed = || fault!(self.at(), "this string is never closed");
        let plain = memchr::memchr2(b'"', b'\\', rest).ok_or_else(unclosed)?;
        if rest[plain] == b'"' {
            self.advance(plain + 2);
            return Ok(Cow::Borrowed(&rest[..plain]));
        }
        let len = plain + memchr::memchr(b'"', &rest[plain..]).ok_or_else(unclosed)?;
        self.advance(len + 2);
        Ok(Cow::Owned(unescape(&rest[..len])))
    }

    /// Passes a label and its colon, if one is next.
    #[inline]
    pub(super) fn label(&mut self) -> Parsed<Option<Label<'s>>> {
        let at = self.at();
        if self.peek() == b'"' {
            let name = self.string()?;
            require!(self.eat(b':'), at, "expected a label or an instruction, found a string");
            require!(!name.contains(&0), at, "a name cannot contain a NUL byte");
            return Ok(Some(Label::Named(name)));
        }
        let name = &self.rest()[..name_len(self.rest())];
        if name.is_empty() || self.peek_ahead(name.len()) != b':' {
            return Ok(None);
        }
        let label = if name.iter().all(u8::is_ascii_digit) {
            let number = self.digits_ahead(0).and_then(|(value, _)| u32::try_from(value).ok());
            Label::Numbered(number.ok_or_else(|| fault!(at, "the number in a label must fit 32 bits"))?)
        } else {
            Label::Named(Cow::Borrowed(name))
        };
        self.advance(name.len() + 1);
        Ok(Some(label))
    }

    /// Whether the word that is next only begins a label.
    pub(super) fn sees_label(&self) -> bool {
        self.peek_ahead(self.run_end(NAME, 0)) == b':'
    }

    /// The fault of finding the next token in place of `what`.
    #[cold]
    #[inline(never)]
    pub(super) fn expected(&self, what: &str) -> Fault {
        const LONGEST_SHOWN: usize = 60;
        let token = &self.rest[..token_len(self.rest).min(LONGEST_SHOWN)];
        if self.rest().starts_with(b"/*") {
            fault!(self.at(), "this comment is never closed")
        } else if token.is_empty() {
            fault!(self.at(), "expected {what}, found the end of the input")
        } else if token.is_ascii() && !token.iter().any(u8::is_ascii_control) {
            fault!(self.at(), "expected {what}, found `{}`", String::from_utf8_lossy(token))
        } else {
            fault!(self.at(), "expected {what}, found `{}`", token.escape_ascii())
        }
    }

    #[cold]
    #[inline(never)]
    fn expected_marks(&self, marks: &[u8]) -> Fault {
        let quoted: Vec<_> = marks.iter().map(|&mark| format!("`{}`", mark as char)).collect();
        self.expected(&quoted.join(" or "))
    }

    #[cold]
    #[inline(never)]
    fn expected_word(&self, word: &str) -> Fault {
        self.expected(&format!("`{word}`"))
    }
}

#[inline(never)]
fn many_digits(text: &[u8]) -> Option<(u64, usize)> {
    let digits = &text[..text.iter().take_while(|byte| byte.is_ascii_digit()).count()];
    let value = || digits.iter().fold(0, |value, digit| value * 10 + u64::from(digit - b'0'));
    (1..=19).contains(&digits.len()).then(|| (value(), digits.len()))
}

/// As the table has it, but so that many bytes can be tested at once.
#[inline(always)]
pub(super) fn is_in_name(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26)
        | (byte.wrapping_sub(b'0') < 10)
        | (byte.wrapping_sub(b'-') < 2)
        | (byte == b'_')
        | (byte == b'$')
}

/// How much of `text` is a name. Sixteen bytes are tested at once, since mangled names are long.
#[inline]
fn name_len(text: &[u8]) -> usize {
    let whole = |chunk: &&[u8; 16]| chunk.iter().fold(true, |all, &byte| all & is_in_name(byte));
    let len = 16 * text.as_chunks().0.iter().take_while(whole).count();
    len + text[len..].iter().take_while(|&&byte| is(NAME, byte)).count()
}

/// What follows the white space and comments that `text` begins with. A comment that is never closed counts as a token.
///
/// A line's end and indent are passed here, in a function that saves no registers.
#[inline(never)]
fn after_gap(text: &[u8]) -> &[u8] {
    match text {
        [b'\n', b' ', b' ', rest @ ..] | [b'\n', rest @ ..] if matches!(*rest, [next, ..] if !is(GAP, next)) => rest,
        [b'\n', b' ', b' ', b' ', b' ', rest @ ..] if matches!(*rest, [b'#', ..]) => rest,
        _ => after_any_gap(text),
    }
}

#[inline(never)]
fn after_any_gap(mut text: &[u8]) -> &[u8] {
    while let [first, ..] = *text
        && is(GAP, first)
    {
        let len = if first == b' ' {
            let spaces = |&bytes| (u128::from_le_bytes(bytes) ^ u128::from_le_bytes([b' '; 16])).trailing_zeros() / 8;
            text.first_chunk().map_or(1, spaces) as usize
        } else if first == b';' {
            memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())
        } else if first != b'/' {
            1
        } else if let Some(len) = text.strip_prefix(b"/*").and_then(|inside| memchr::memmem::find(inside, b"*/")) {
            len + 4
        } else {
            break;
        };
        text = &text[len..];
    }
    text
}

/// How long the token is that `text` begins with, near enough to show it in a message.
pub(super) fn token_len(text: &[u8]) -> usize {
    let Some((&first, rest)) = text.split_first() else { return 0 };

    let has_sigil = b"%@$!#^".contains(&first);
    let len = match rest {
        _ if first == b'"' => rest.iter().position(|&byte| byte == b'"').map_or(0, |len| len + 1),
        [b'"', quoted @ ..] if has_sigil => quoted.iter().position(|&byte| byte == b'"').map_or(0, |len| len + 2),
        _ if has_sigil || is(NAME, first) => rest.iter().take_while(|&&byte| is(NAME, byte)).count(),
        _ => rest.iter().take_while(|byte| !first.is_ascii() && !byte.is_ascii()).count(),
    };
    1 + len
}

/// `\\` and `\XX` become a byte. Any other backslash stands for itself.
fn unescape(mut text: &[u8]) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, len) = match *text {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => match digit(high).zip(digit(low)) {
                Some((high, low)) => ((high << 4 | low) as u8, 3),
                None => (b'\\', 1),
            },
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        text = &text[len..];
    }
}
