//! Finds out whether the cores of a launch met in memory, and takes the launch back if they did.
//!
//! Each core runs its blocks in order. So if none touched what another wrote, the result is that of one core.

use std::ops::Range;
use std::sync::OnceLock;

use super::machine::Machine;
use super::request::{Deed, Request};
use crate::registers::{Lanes, lanes};
use crate::storage::{Snapshot, Storage, bit_spans};

const PAGE_BYTES: usize = 1 << 14;

/// One bit for each byte of a page.
type Bits = [u32; PAGE_BYTES / 32];

/// What a memory held before the launch, kept a page at a time as it is first written.
pub(super) struct Backup<'a> {
    storage: &'a Storage,
    pages: Vec<OnceLock<Snapshot>>,
}

impl<'a> Backup<'a> {
    pub(super) fn new(storage: &'a Storage) -> Self {
        Self { storage, pages: (0..storage.len().div_ceil(PAGE_BYTES)).map(|_| OnceLock::new()).collect() }
    }

    fn keep(&self, page: usize) {
        self.pages[page].get_or_init(|| self.storage.snapshot(page * PAGE_BYTES..(page + 1) * PAGE_BYTES));
    }

    pub(super) fn restore(&self) {
        self.pages.iter().filter_map(OnceLock::get).for_each(|page| self.storage.restore(page));
    }
}

/// The bytes that one core has touched, of the memory that the launch may write.
#[derive(Default)]
pub(super) struct Trail(Vec<Track>);

/// The bytes of one memory that were touched in one way.
struct Track {
    memory: usize,
    deed: Deed,
    pages: Vec<Option<Box<Bits>>>,
}

impl Track {
    fn page(&mut self, index: usize) -> &mut Option<Box<Bits>> {
        if self.pages.len() <= index {
            self.pages.resize_with(index + 1, || None);
        }
        &mut self.pages[index]
    }

    fn add(&mut self, Range { mut start, end }: Range<usize>, backup: &Backup<'_>) {
        while start < end {
            let (index, offset, writes) = (start / PAGE_BYTES, start % PAGE_BYTES, self.deed != Deed::Read);
            let page = self.page(index).get_or_insert_with(|| {
                if writes {
                    backup.keep(index);
                }
                Box::new([0; _])
            });
            let length = (end - start).min(PAGE_BYTES - offset);
            bit_spans(offset..offset + length).for_each(|(word, bits)| page[word] |= bits);
            start += length;
        }
    }

    /// Reads commute with reads, and an atomic update with those of its own kind.
    fn clashes(&self, other: &Self) -> bool {
        let commute = self.deed == other.deed && matches!(self.deed, Deed::Read | Deed::Update(_));
        let mut both =
            self.pages.iter().zip(&other.pages).filter_map(|(ours, theirs)| ours.as_ref().zip(theirs.as_ref()));
        self.memory == other.memory
            && !commute
            && both.any(|(ours, theirs)| ours.iter().zip(&**theirs).fold(0, |common, (a, b)| common | a & b) != 0)
    }
}

impl Trail {
    fn track(&mut self, memory: usize, deed: Deed) -> &mut Track {
        match self.0.iter().position(|track| (track.memory, track.deed) == (memory, deed)) {
            Some(index) => &mut self.0[index],
            None => self.0.push_mut(Track { memory, deed, pages: Vec::new() }),
        }
    }

    /// Adds another core's trail, and says whether the two clash.
    pub(super) fn merge(&mut self, other: Self) -> bool {
        let clashes = self.0.iter().any(|ours| other.0.iter().any(|theirs| ours.clashes(theirs)));
        for Track { memory, deed, pages } in other.0 {
            let track = self.track(memory, deed);
            for (index, theirs) in pages.into_iter().enumerate().filter_map(|(index, page)| Some((index, page?))) {
                match track.page(index) {
                    Some(ours) => ours.iter_mut().zip(&*theirs).for_each(|(a, b)| *a |= b),
                    empty => *empty = Some(theirs),
                }
            }
        }
        clashes
    }
}

impl Machine<'_> {
    /// Notes an access to writable memory before it is made, if other cores are running too.
    pub(super) fn leave_trail(&mut self, request: Request, memory: Option<usize>, offsets: &Lanes<usize>, mask: u32) {
        let (Some(memory), Some(trail)) = (memory, &mut self.worker.trail) else { return };
        let (track, backup) = (trail.track(memory, request.deed), &self.context.backups[memory]);
        let mut run = 0..0;
        for lane in lanes(mask) {
            if offsets[lane] != run.end {
                track.add(run, backup);
                run = offsets[lane]..offsets[lane];
            }
            run.end += request.size;
        }
        track.add(run, backup);
    }
}
