//! How readers keep the tables from overflowing, which would be a panic.
//!
//! The limits are well below what the tables can hold, so a reader need not ask before each entry.

use super::{Error, Tables, ensure, limits};

impl Tables {
    /// An error if the strings, the constants or the nodes would pass their limits with this much more.
    #[inline(never)]
    pub(crate) fn check_room(&self, entries: usize, bytes: usize) -> Result<(), Error> {
        for (what, len, size) in self.fillings() {
            let (most, most_bytes) = (limits::TABLE_LEN, limits::TABLE_BYTES);
            ensure!(len.saturating_add(entries) <= most, "a module can have at most {most} {what}");
            ensure!(size.saturating_add(bytes) <= most_bytes, "a module's {what} can take at most {most_bytes} bytes");
        }
        Ok(())
    }

    /// As [`check_room`](Self::check_room), for all that other tables hold.
    pub(crate) fn check_room_for(&self, other: &Self) -> Result<(), Error> {
        other.fillings().into_iter().try_for_each(|(_, len, size)| self.check_room(len, size))
    }

    fn fillings(&self) -> [(&'static str, usize, usize); 3] {
        [
            ("strings", self.strings.len(), self.strings.bytes()),
            ("constants", self.constants.len(), self.constants.bytes()),
            ("metadata nodes", self.metadata.nodes.len(), self.metadata.nodes.bytes()),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Module;

    #[test]
    fn what_is_there_counts() {
        let mut module = Module::new("m");
        assert!(module.check_room(limits::TABLE_LEN, 0).is_ok());
        module.md_tuple(&[]);
        let message = module.check_room(limits::TABLE_LEN, 0).unwrap_err().to_string();
        assert_eq!(message, "a module can have at most 134217728 metadata nodes");
        assert!(module.check_room(0, limits::TABLE_BYTES).is_err());
    }
}
