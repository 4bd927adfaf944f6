//! Finds out whether the cores of a launch met in memory, and takes the launch back if they did.
//!
//! Each core runs its blocks in order. So if none touched what another wrote, the result is that of one core.

use std::ops::Range;
use std::sync::OnceLock;

use hashbrown::HashMap;

use super::machine::Machine;
use super::request::{Deed, Request};
use crate::registers::{Lanes, WARP, lanes};
use crate::storage::{Snapshot, Storage, bit_spans};

const PAGE_BYTES: usize = 1 << 12;
const SNAPSHOT_BYTES: usize = 4 * PAGE_BYTES;

/// The fewest pages that a core gathers before it hands its trail in.
const MIN_PAGES: usize = 64;

/// One bit for each byte of a page.
type Bits = [u32; PAGE_BYTES / 32];

const WHOLE: Bits = [u32::MAX; _];

/// What a memory held before the launch, kept a part at a time as it is first written.
pub(super) struct Backup<'a> {
    storage: &'a Storage,
    parts: Vec<OnceLock<Snapshot>>,
}

impl<'a> Backup<'a> {
    pub(super) fn new(storage: &'a Storage) -> Self {
        Self { storage, parts: (0..storage.len().div_ceil(SNAPSHOT_BYTES)).map(|_| OnceLock::new()).collect() }
    }

    fn keep(&self, offset: usize) {
        let start = offset - offset % SNAPSHOT_BYTES;
        self.parts[offset / SNAPSHOT_BYTES].get_or_init(|| self.storage.snapshot(start..start + SNAPSHOT_BYTES));
    }

    pub(super) fn restore(&self) {
        self.parts.iter().filter_map(OnceLock::get).for_each(|part| self.storage.restore(part));
    }
}

/// The bytes that some blocks have touched, of the memory that the launch may write.
#[derive(Default)]
pub(super) struct Trail {
    tracks: Vec<Track>,
    /// The sizes of a core's accesses, summed since it last handed them in.
    bytes: usize,
}

/// The bytes of one memory that were touched in one way.
struct Track {
    memory: usize,
    deed: Deed,
    pages: HashMap<usize, Box<Bits>>,
    /// One bit for each page that merging has filled. Those leave `pages`, so a dense output takes next to nothing.
    whole: Vec<u64>,
}

impl Track {
    #[inline(always)]
    fn add(&mut self, Range { mut start, end }: Range<usize>, backup: Option<&Backup<'_>>) {
        while start < end {
            let page = self.pages.entry(start / PAGE_BYTES).or_insert_with(|| {
                backup.inspect(|backup| backup.keep(start));
                Box::new([0; _])
            });
            let offset = start % PAGE_BYTES;
            let length = (end - start).min(PAGE_BYTES - offset);
            bit_spans(offset..offset + length).for_each(|(word, bits)| page[word] |= bits);
            start += length;
        }
    }

    fn page(&self, index: usize) -> Option<&Bits> {
        let is_whole = self.whole.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 != 0);
        if is_whole { Some(&WHOLE) } else { self.pages.get(&index).map(Box::as_ref) }
    }

    fn merge_page(&mut self, index: usize, mut bits: Box<Bits>) {
        bits.iter_mut().zip(self.page(index).into_iter().flatten()).for_each(|(new, old)| *new |= old);
        if *bits == WHOLE {
            self.pages.remove(&index);
            self.whole.resize(self.whole.len().max(index / 64 + 1), 0);
            self.whole[index / 64] |= 1 << (index % 64);
        } else {
            self.pages.insert(index, bits);
        }
    }

    /// Reads commute with reads, and an atomic update with those of its own kind.
    fn clashes(&self, added: &Self) -> bool {
        let commute = self.deed == added.deed && matches!(self.deed, Deed::Read | Deed::Update(_));
        let meet = |ours: &Bits, theirs: &Bits| ours.iter().zip(theirs).fold(0, |common, (a, b)| common | a & b) != 0;
        self.memory == added.memory
            && !commute
            && added.pages.iter().any(|(&index, theirs)| self.page(index).is_some_and(|ours| meet(ours, theirs)))
    }
}

impl Trail {
    fn track(&mut self, memory: usize, deed: Deed) -> &mut Track {
        match self.tracks.iter().position(|track| (track.memory, track.deed) == (memory, deed)) {
            Some(index) => &mut self.tracks[index],
            None => self.tracks.push_mut(Track { memory, deed, pages: HashMap::new(), whole: Vec::new() }),
        }
    }

    /// Whether it is time to hand it in. Pages that are barely touched would cost more to merge than they did to note.
    pub(super) fn is_long(&self) -> bool {
        let pages: usize = self.tracks.iter().map(|track| track.pages.len()).sum();
        pages >= MIN_PAGES && self.bytes >= pages * PAGE_BYTES / 8
    }

    /// Empties a core's trail into this one, and says whether the two clashed.
    pub(super) fn merge(&mut self, added: &mut Self) -> bool {
        let clashes = self.tracks.iter().any(|ours| added.tracks.iter().any(|theirs| ours.clashes(theirs)));
        for Track { memory, deed, pages, .. } in &mut added.tracks {
            let track = self.track(*memory, *deed);
            pages.drain().for_each(|(index, bits)| track.merge_page(index, bits));
        }
        added.bytes = 0;
        clashes
    }
}

impl Machine<'_> {
    /// Notes an access to writable memory before it is made, if other cores are running too.
    pub(super) fn leave_trail(&mut self, request: Request, memory: Option<usize>, offsets: &Lanes<usize>, mask: u32) {
        let (Some(memory), Some(trail)) = (memory, &mut self.worker.trail) else { return };
        trail.bytes += mask.count_ones() as usize * request.size;
        let track = trail.track(memory, request.deed);
        let backup = self.context.backups.get(memory).filter(|_| request.writes());
        let (first, size) = (offsets[0], request.size);
        let strays = offsets.iter().zip(0..).fold(0, |all, (at, lane)| all | at ^ first.wrapping_add(lane * size));
        if mask == u32::MAX && strays == 0 {
            return track.add(first..first + WARP * size, backup);
        }
        let mut run = 0..0;
        for lane in lanes(mask) {
            if !(run.start..=run.end).contains(&offsets[lane]) {
                track.add(run, backup);
                run = offsets[lane]..offsets[lane];
            }
            run.end = run.end.max(offsets[lane] + size);
        }
        track.add(run, backup);
    }
}
