//! Keeping some rows of a buffer.

use spg::{Api, Buffer, Element, Extent, Frame, Result};

use super::array::{Array, Input};
use super::count::Count;
use super::scan::{Operator, TileTotals};
use super::valid::{Valid, paired};
use crate::kernels::points::compact_slang::{MARKED_TILE, MarkFlagged, Marks, MoveMarked, THREADS};

/// What [`compact`] gives.
#[derive(Debug, spg_macros::Composite)]
pub struct Compacted<T: Element, A: Api> {
    /// The rows that were kept, and then room for the others, whose contents mean nothing.
    pub values: Buffer<T, A>,
    /// One number: how many were kept.
    pub count: Buffer<u32, A>,
}

/// Keeps the rows whose flag is set, in their order, as `values[keep]` does in NumPy.
#[spg_macros::node]
pub fn compact<A: Api, V: Array<A>, K: Array<A>>(
    cx: &mut Frame<A>,
    /// Its rows are along the first axis. An element has a multiple of 4 bytes.
    values: &V,
    /// For each row, a `bool` or an integer of 8 or 32 bits.
    keep: &K,
    /// How many rows are valid, if not all.
    count: Option<&Buffer<u32, A>>,
) -> Result<V::Compacted> {
    let (values, keep) = (Input::of(cx, "values", values)?, Input::of(cx, "keep", keep)?);
    let (words, flags) = (values.words()?, *keep.description());
    // Flags of any shape go in memory order, unless their count is one of longer rows.
    let is_list = keep.count.is_none() || keep.rows == flags.count();
    let keep = Input { rows: flags.count(), ..keep };
    let are_flags = [bool::TYPE, u8::TYPE, i8::TYPE, u32::TYPE, i32::TYPE].contains(&flags.element);
    if !(are_flags && is_list && paired(&values, &keep)) {
        return Err(keep.refusal(format!("give a bool for each of the {} rows", values.rows)));
    }
    let count = Valid::of_both(cx, &keep, &values, count)?.rows;
    let bytes: Buffer<u8, A> = keep.resource.as_bytes()?.try_into()?;

    let mut marked = Marked::new(cx, &count)?;
    let are_bytes = flags.element.size() == 1;
    let tiles = marked.tiles();
    cx.launch_over(
        tiles,
        MarkFlagged { flags: bytes.buffer(), are_bytes, count: count.field(), marks: marked.field() },
    )?;
    let mut kept = values.blank(cx, count.capacity)?;
    let count = marked.move_rows(cx, Some(&words), &mut kept.words)?;
    kept.finish(Some(&count))
}

/// Which rows to keep. A kernel that calls `Marks.mark` of `kernels/points/marks.slang` fills it.
pub(crate) struct Marked<A> {
    bits: Buffer<u32, A>,
    totals: Buffer<u32, A>,
    rows: usize,
}

impl<A: Api> Marked<A> {
    pub(crate) fn new(cx: &mut Frame<A>, count: &Count<A>) -> Result<Self> {
        let tiles = count.tiles(MARKED_TILE);
        Ok(Self { bits: cx.buffer([tiles, THREADS as usize])?, totals: cx.buffer(tiles)?, rows: count.capacity })
    }

    /// The extent of that kernel.
    pub(crate) fn tiles(&self) -> Extent {
        Extent::blocks(self.totals.len())
    }

    pub(crate) fn field(&mut self) -> Marks<'_, A> {
        Marks { bits: self.bits.buffer_mut(), totals: self.totals.buffer_mut() }
    }

    /// Puts the marked `rows`, or else their indices, at the front of `kept`, which has room for all. Counts them.
    pub(crate) fn move_rows(
        self,
        cx: &mut Frame<A>,
        rows: Option<&Buffer<u32, A>>,
        kept: &mut Buffer<u32, A>,
    ) -> Result<Buffer<u32, A>> {
        let (extent, tiles) = (self.tiles(), self.totals.try_len()?);
        let totals = TileTotals::new(cx, Operator::ADD, self.totals)?;
        let mut count = cx.buffer(1)?;
        let kernel = MoveMarked {
            bits: self.bits.buffer(),
            totals: totals.field(),
            tiles,
            rows: rows.unwrap_or(&self.bits).buffer(),
            width: (kept.len() / self.rows.max(1)) as u32,
            kept: kept.buffer_mut(),
            kept_count: count.buffer_mut(),
        };
        cx.launch_over(extent, kernel.with_gives_indices(rows.is_none()))?;
        Ok(count)
    }
}
