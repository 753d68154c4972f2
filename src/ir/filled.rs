//! Tables that look nearly full, for tests of the limits.

use super::{Tables, limits};

/// Which table.
#[derive(Clone, Copy)]
pub(crate) enum Filled {
    Types,
    Strings,
    StringBytes,
    Constants,
    Nodes,
}

impl Tables {
    /// Leaves this much room below the table's limit, and touches no memory for the rest.
    pub(crate) fn pretend_filled(&mut self, table: Filled, left: usize) {
        match table {
            Filled::Types => self.types.entries.skip_to(limits::TYPES - left),
            Filled::Strings => self.strings.skip_to(limits::TABLE_LEN - left),
            Filled::StringBytes => self.strings.pretend_bytes(limits::TABLE_BYTES - left),
            Filled::Constants => self.constants.skip_to(limits::TABLE_LEN - left),
            Filled::Nodes => self.metadata.nodes.skip_to(limits::TABLE_LEN - left),
        }
    }
}
