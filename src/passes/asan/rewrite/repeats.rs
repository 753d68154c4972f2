//! Most frames are like others, so a part of one that has come up often is copied instead of built.

use foldhash::fast::FixedState;
use hashbrown::HashMap;

use super::Rewriter;
use crate::ir::{Align, Position, Snippet};
use crate::passes::asan::frame::Write;
use crate::{Inst, Value};

/// A part of a frame's code, with all that it depends on besides its arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Choice { size: u64, align: Align, lazy: bool },
    Header,
    Retirement { size: u64 },
}

/// A place in [`Repeats`].
#[derive(Clone, Copy)]
pub(super) struct Pattern(usize);

#[derive(Default)]
pub(super) struct Repeats {
    parts: HashMap<Part, Pattern, FixedState>,
    writes: HashMap<Vec<Write>, Pattern, FixedState>,
    /// By pattern: how often it has been built, and its snippet.
    seen: Vec<(u8, Option<Box<Snippet<1>>>)>,
}

impl Repeats {
    /// The most writes that fit a snippet, with room for a retirement around them.
    pub const MOST_WRITES: usize = 12;
    /// Making a snippet costs about as much as building its code this often.
    const WORTH_IT: u8 = 4;

    pub fn of_part(&mut self, part: Part) -> Pattern {
        *self.parts.entry(part).or_insert_with(|| add(&mut self.seen))
    }

    pub fn of_writes(&mut self, writes: &[Write]) -> Pattern {
        *self.writes.entry_ref(writes).or_insert_with(|| add(&mut self.seen))
    }
}

fn add<T: Default>(seen: &mut Vec<T>) -> Pattern {
    seen.push(T::default());
    Pattern(seen.len() - 1)
}

impl Rewriter<'_, '_> {
    /// Adds the code of `build` at the builder's position, which is next to an instruction, and returns its last
    /// instruction, as `build` does. Code of one pattern must differ only in its arguments and current location.
    ///
    /// `build` is given the instruction and the arguments. Afterwards the builder must be positioned anew.
    pub(super) fn build_or_copy<const N: usize>(
        &mut self,
        pattern: Option<Pattern>,
        args: [Value; N],
        build: impl Fn(&mut Rewriter<'_, '_>, Inst, [Value; N]) -> Inst,
    ) -> Inst {
        let (position, location) = (self.b.position(), self.b.current_location());
        let (Position::Before(anchor) | Position::After(anchor)) = position else { unreachable!("it is in a block") };
        // A snippet cannot name the funclet of a call.
        let Some(Pattern(index)) = pattern.filter(|_| !self.has_funclets) else { return build(self, anchor, args) };
        let (uses, snippet) = &mut self.scratch.repeats.seen[index];
        if let Some(snippet) = snippet {
            return self.b.insert_snippet(position, snippet, &args, [location]).expect("it is not empty");
        }
        *uses += 1;
        if *uses == Repeats::WORTH_IT {
            let params = args.map(|arg| self.b.type_of(arg));
            let snippet = self.record(&params, |this, [location]| {
                this.b.set_current_location(location);
                let (anchor, args) = (this.b.unreachable(), std::array::from_fn(|index| this.b.arg(index)));
                this.b.position_before(anchor);
                build(this, anchor, args);
                this.b.erase_unchecked(anchor);
            });
            self.scratch.repeats.seen[index].1 = Some(snippet);
        }
        build(self, anchor, args)
    }

    /// The pattern of a part that splits blocks, unless its branches need a location of their own.
    pub(super) fn branching_pattern(&mut self, part: Part) -> Option<Pattern> {
        let location = self.b.current_location();
        (self.without_atom(location) == location).then(|| self.scratch.repeats.of_part(part))
    }
}
