//! Linear device memory.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use crate::storage::Storage;
use crate::{Error, ErrorKind, Result, address};

/// Linear device memory. Clones share the same bytes.
#[derive(Clone)]
pub struct Memory(Arc<Allocation>);

struct Allocation {
    storage: Storage,
    window: u64,
}

/// The address windows that no live memory has.
struct FreeWindows {
    fresh: Range<u64>,
    returned: VecDeque<u64>,
}

static FREE_WINDOWS: Mutex<FreeWindows> =
    Mutex::new(FreeWindows { fresh: address::MEMORY_WINDOWS, returned: VecDeque::new() });

impl FreeWindows {
    /// A window rests for a while before it is used again, so that a dangling pointer faults.
    const RESTING: usize = 1024;

    fn take(&mut self) -> Option<u64> {
        if self.returned.len() > Self::RESTING { self.returned.pop_front() } else { self.fresh.next() }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        FREE_WINDOWS.lock().unwrap_or_else(PoisonError::into_inner).returned.push_back(self.window);
    }
}

impl Memory {
    /// Allocates `len` zero bytes, which count as written.
    pub fn new(len: usize) -> Result<Self> {
        let storage = Storage::new(len)?;
        let window = FREE_WINDOWS.lock().unwrap_or_else(PoisonError::into_inner).take();
        let window = window.ok_or_else(|| Error::new(ErrorKind::OutOfMemory, "too many live allocations"))?;
        Ok(Self(Arc::new(Allocation { storage, window })))
    }

    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.0.storage.len()
    }

    /// The address that kernels see. It never changes, and no other live memory has it.
    pub fn address(&self) -> u64 {
        address::middle(self.0.window)
    }

    /// Copies the bytes at `offset` to the host.
    pub fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.0.storage.read(offset, bytes)
    }

    /// Copies bytes from the host to `offset`.
    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        self.0.storage.write(offset, bytes)
    }

    /// Sets every byte of a range.
    pub fn fill(&self, range: Range<usize>, byte: u8) -> Result<()> {
        self.0.storage.fill(range, byte)
    }

    /// Marks the contents as never written, for [`Checks::strict`](crate::Checks::strict). The bytes stay as they are.
    pub fn forget(&self) -> Result<()> {
        self.0.storage.forget()
    }

    /// Among the elements of `size` bytes in a range, the index of the first of which no byte has been written since
    /// [`forget`](Self::forget), and how many such there are. The range is cut to the memory.
    pub fn unwritten(&self, range: Range<usize>, size: usize) -> Option<(usize, usize)> {
        let whole = (range.start..range.end.min(self.size())).len().checked_div(size).filter(|&count| count > 0)?;
        self.0.storage.unwritten(range.start..range.start + whole * size, size)
    }

    pub(crate) fn storage(&self) -> &Storage {
        &self.0.storage
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Memory({} bytes at {:#x})", self.size(), self.address())
    }
}
