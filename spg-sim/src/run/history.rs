//! Strict mode's record of who last wrote and read each part of a memory.

use std::ops::Range;

use super::order::Moment;
use crate::program::{Pc, Strength};

const PAGE_BYTES: usize = 4096;

/// A record that grows past this starts anew. That can hide a race, but makes none up.
const MAX_BYTES: usize = 1 << 29;

/// One access.
#[derive(Clone, Copy, Default)]
pub(super) struct Stamp {
    pub(super) moment: Moment,
    pub(super) pc: Pc,
    pub(super) strength: Strength,
    pub(super) trace: Trace,
}

/// What an access did to the memory.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Trace {
    #[default]
    Read,
    Changed,
    /// It stored the value that was there.
    Kept,
    /// It stored the value that another thread was storing too.
    Agreed,
    /// A `cp.async`, whose moment holds the number of its group in place of a time.
    Copying,
}

#[derive(Default)]
pub(super) struct History {
    pages: Vec<Option<Box<Page>>>,
    bytes: usize,
}

/// A page has a cell for each word, until something smaller is accessed.
struct Page {
    cell_bytes: usize,
    writes: Vec<Stamp>,
    /// Empty until there are any, since most outputs are only written.
    reads: Vec<[Stamp; 2]>,
}

/// The record of some bytes that have always been accessed together.
pub(super) struct Cell<'a> {
    page: &'a mut Page,
    index: usize,
}

impl Cell<'_> {
    pub(super) fn write(&mut self) -> &mut Stamp {
        &mut self.page.writes[self.index]
    }

    /// The latest access that changed nothing, and an earlier one that is not ordered before it.
    pub(super) fn reads(&self) -> [Stamp; 2] {
        self.page.reads.get(self.index).copied().unwrap_or_default()
    }

    pub(super) fn set_reads(&mut self, reads: [Stamp; 2]) {
        self.page.reads.resize(self.page.writes.len(), Default::default());
        self.page.reads[self.index] = reads;
    }
}

impl Page {
    fn footprint(&self) -> usize {
        size_of_val(&self.writes[..]) + size_of_val(&self.reads[..])
    }

    #[cold]
    fn split(&mut self, cell_bytes: usize) {
        let parts = self.cell_bytes / cell_bytes;
        self.cell_bytes = cell_bytes;
        self.writes = self.writes.iter().flat_map(|&write| std::iter::repeat_n(write, parts)).collect();
        self.reads = self.reads.iter().flat_map(|&reads| std::iter::repeat_n(reads, parts)).collect();
    }
}

impl History {
    pub(super) fn footprint(&self) -> usize {
        self.bytes
    }

    /// Visits each cell of a range with the bytes that it stands for, until the visitor gives something.
    #[inline]
    pub(super) fn find_map<T>(
        &mut self,
        range: Range<usize>,
        mut visitor: impl FnMut(Cell<'_>, Range<usize>) -> Option<T>,
    ) -> Option<T> {
        if self.bytes > MAX_BYTES {
            *self = Self::default();
        }
        if self.pages.len() * PAGE_BYTES < range.end {
            self.pages.resize_with(range.end.div_ceil(PAGE_BYTES), || None);
        }
        let (largest, mut at) = (1 << (range.start | range.end | 4).trailing_zeros(), range.start);
        while at < range.end {
            let page = &mut self.pages[at / PAGE_BYTES];
            let before = page.as_ref().map_or(0, |page| page.footprint());
            let page = page.get_or_insert_with(|| {
                Box::new(Page { cell_bytes: 4, writes: vec![Stamp::default(); PAGE_BYTES / 4], reads: Vec::new() })
            });
            if page.cell_bytes > largest {
                page.split(largest);
            }
            let (index, end) = ((at % PAGE_BYTES) >> page.cell_bytes.trailing_zeros(), at + page.cell_bytes);
            let found = visitor(Cell { page, index }, at..end);
            self.bytes += page.footprint() - before;
            if found.is_some() {
                return found;
            }
            at = end;
        }
        None
    }
}
