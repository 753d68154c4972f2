//! The pages that code is loaded into.
//!
//! To map and first touch one page costs a tenth of compiling a function, so they are mapped in runs and cut off those.

use std::io;
use std::ptr::{null_mut, with_exposed_provenance_mut};

/// That of x86-64 Linux.
const PAGE: usize = 4096;
/// The most bytes that are mapped before anything needs them.
const MOST_AHEAD: usize = 64 * PAGE;

/// Whole pages, writable at first, that are unmapped when this is dropped.
#[derive(Default)]
pub(super) struct Pages {
    start: usize,
    len: usize,
}

impl Pages {
    fn map(len: usize) -> io::Result<Self> {
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON | POPULATE);
        // SAFETY: the system chooses a place where nothing is.
        match unsafe { libc::mmap(null_mut(), len, access, kind, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Self { start: start.expose_provenance(), len }),
        }
    }

    pub(super) fn addresses(&self) -> std::ops::Range<usize> {
        self.start..self.start + self.len
    }

    /// They are no longer writable then.
    pub(super) fn make_executable(&self) -> io::Result<()> {
        let (start, access) = (with_exposed_provenance_mut(self.start), libc::PROT_READ | libc::PROT_EXEC);
        // SAFETY: it owns them, and there is no reference into them.
        if unsafe { libc::mprotect(start, self.len, access) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

#[cfg(target_os = "linux")]
const POPULATE: libc::c_int = libc::MAP_POPULATE;
#[cfg(not(target_os = "linux"))]
const POPULATE: libc::c_int = 0;

impl Drop for Pages {
    fn drop(&mut self) {
        if self.len > 0 {
            // SAFETY: it owns them. No other compiled code refers to them, and whoever calls an address has promised
            // that it is live.
            unsafe { libc::munmap(with_exposed_provenance_mut(self.start), self.len) };
        }
    }
}

/// Maps ahead as much as it has given out, up to [`MOST_AHEAD`].
#[derive(Default)]
pub(super) struct PageSource {
    spare: Pages,
    given: usize,
}

impl PageSource {
    pub(super) fn take(&mut self, bytes: usize) -> io::Result<Pages> {
        let len = bytes.next_multiple_of(PAGE);
        if self.spare.len < len {
            self.spare = Pages::map(len + self.given)?;
        }
        self.given = (self.given + len).min(MOST_AHEAD);
        let taken = Pages { start: self.spare.start, len };
        (self.spare.start, self.spare.len) = (self.spare.start + len, self.spare.len - len);
        Ok(taken)
    }
}
