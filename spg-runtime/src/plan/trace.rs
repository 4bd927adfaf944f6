//! A frame in a form that is quick to make and to compare.

use std::hash::{Hash, Hasher};

use super::pool::Pool;
use crate::base::Fusion;
use crate::untyped::{Binding, Command, Indexing, LaunchCommand, Op, Record};

/// All that a frame's submission follows from, but for its data.
///
/// As a [`Hasher`] it keeps what it is given, so equal means the same.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Trace {
    words: Vec<u64>,
    bytes: Vec<u8>,
    /// How many of the pool's resources were held.
    held: usize,
}

impl Trace {
    /// Makes it that of a record, or empty if that can have none.
    #[inline]
    pub(super) fn set(&mut self, record: &Record, pool: &Pool, fusion: Fusion) {
        self.clear();
        if !self.add_record(record) {
            return self.clear();
        }
        fusion.hash(self);
        // The graph may use spare memory, and leaves out what nobody holds.
        let holdings = pool.holdings().inspect(|holding| holding.hash(self));
        self.held = holdings.filter(|&(_, is_held)| is_held).count();
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.words.clear();
        self.bytes.clear();
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Whether a plan that was made after it is a plan for it. Another thread may have dropped a handle in between.
    pub(super) fn still_holds(&self, pool: &Pool) -> bool {
        !self.is_empty() && pool.held().count() == self.held
    }

    /// Adds a record, unless it has an op that no graph holds, or no work.
    #[inline]
    fn add_record(&mut self, Record { ops, bindings, .. }: &Record) -> bool {
        (ops.len(), bindings.len()).hash(self);
        // Like frames differ in these, and a comparison ends at the first difference.
        for Binding { region, sampling, writable } in bindings {
            let is_sampled = *sampling != Default::default();
            self.write_u64(u64::from(region.is_some()) << 2 | u64::from(is_sampled) << 1 | u64::from(*writable));
            region.iter().for_each(|region| region.hash(self));
            if is_sampled {
                sampling.hash(self);
            }
        }
        for Op { node, command } in ops {
            let kind = |kind: usize| node << 3 | kind;
            match command {
                Command::Launch(launch) => self.add_launch(kind(0), launch),
                Command::Discard { region, zero } => (kind(1 + usize::from(*zero)), region).hash(self),
                Command::Zero(region) => (kind(3), region).hash(self),
                Command::Copy { from, to } => (kind(4), from, to).hash(self),
                Command::Upload { .. } | Command::SetConstant { .. } | Command::Foreign(_) => return false,
            }
        }
        ops.iter().any(|op| op.launch().is_some())
    }

    #[inline]
    fn add_launch(&mut self, kind: usize, launch: &LaunchCommand) {
        let LaunchCommand { program, grid, count, block, shared_bytes, data, bindings, indexing, parts: _ } = launch;
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let flags = u32::from(matches!(indexing, Indexing::Proved)) << 1 | u32::from(count.is_some());
        let sides = [0, 1, 2].map(|axis| pair(grid[axis], block[axis]));
        self.words.extend([kind as u64, program.id, data.start as u64, bindings.start as u64]);
        self.words.extend([sides[0], sides[1], sides[2], pair(*shared_bytes, flags)]);
        count.iter().for_each(|count| (&count.region, count.largest, count.per_block).hash(self));
    }
}

impl Hasher for Trace {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.words.push(word);
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.words.push(word as u64);
    }

    fn finish(&self) -> u64 {
        unreachable!("traces are compared whole")
    }
}
