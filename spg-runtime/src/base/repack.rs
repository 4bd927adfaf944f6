//! Moving an element's numbers from one language's places to the other's.

use spg_abi::{ElementType, Layout};

/// How elements in one layout become elements in another. Padding becomes zeros.
#[derive(Debug)]
pub(crate) struct Repack {
    pub(crate) from: ElementType,
    pub(crate) to: ElementType,
    pub(crate) runs: Vec<Run>,
    /// The most bytes, up to four, that every number and every place is a multiple of.
    pub(crate) unit: usize,
}

/// The name of each kernel that repacks.
pub(crate) const REPACKER: &str = "__spg_repack";

/// Bytes of an element that move together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) length: usize,
}

impl Repack {
    /// The layouts must have the same members.
    pub(super) fn new((from, source): (ElementType, &Layout), (to, target): (ElementType, &Layout)) -> Self {
        let (mut runs, mut bits) = (Vec::<Run>::new(), 4 | from.size() | to.size());
        for (source, target) in source.columns().iter().zip(target.columns()) {
            // Only a `bool` has two widths, and its first byte holds it.
            let length = source.width.min(target.width);
            for (from, to) in source.offsets().into_iter().zip(target.offsets()) {
                bits |= from | to | length;
                match runs.last_mut() {
                    Some(last) if [last.from, last.to].map(|at| at + last.length) == [from, to] => {
                        last.length += length
                    }
                    _ => runs.push(Run { from, to, length }),
                }
            }
        }
        Self { from, to, runs, unit: 1 << bits.trailing_zeros() }
    }

    /// Fills `target` with as many elements as `source` has. It leaves padding as it is.
    pub(crate) fn apply(&self, source: &[u8], target: &mut [u8]) {
        let elements = source.chunks_exact(self.from.size()).zip(target.chunks_exact_mut(self.to.size()));
        for (source, target) in elements {
            for &Run { from, to, length } in &self.runs {
                target[to..to + length].copy_from_slice(&source[from..from + length]);
            }
        }
    }
}
