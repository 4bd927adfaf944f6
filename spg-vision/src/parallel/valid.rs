//! Which part of a node's inputs is valid, by their own counts or by the node's `count`.

use spg::by_name::AnyResource;
use spg::{Api, Buffer, Frame, Result};

use super::array::Input;
use super::count::Count;
use crate::error::invalid;
use crate::kernels::points::scan_slang::LesserCount;

/// The rows that two inputs have in common, or those of one.
pub(super) struct Valid<A> {
    pub(super) rows: Count<A>,
    /// Their number, for the results, if an input came with a count.
    pub(super) passed_on: Option<Buffer<u32, A>>,
}

impl<A: Api> Valid<A> {
    pub(super) fn of(cx: &mut Frame<A>, input: &Input, count: Option<&Buffer<u32, A>>) -> Result<Self> {
        Self::of_both(cx, input, input, count)
    }

    /// The inputs must be [`paired`].
    pub(super) fn of_both(
        cx: &mut Frame<A>,
        first: &Input,
        second: &Input,
        count: Option<&Buffer<u32, A>>,
    ) -> Result<Self> {
        let rows = |count: Option<&AnyResource>| Count::new(&first.resource, first.rows.min(second.rows), count);
        let Some(counted) = [first, second].into_iter().find(|input| input.count.is_some()) else {
            return Ok(Self { rows: rows(count.map(AnyResource::from).as_ref())?, passed_on: None });
        };
        if count.is_some() {
            return Err(invalid(format!("`{}` has a count of its own", counted.name), "leave `count` out"));
        }
        let lesser = lesser(cx, &rows(first.count.as_ref())?, &rows(second.count.as_ref())?, 1)?;
        Ok(Self { rows: rows(Some(&(&lesser).into()))?, passed_on: Some(lesser) })
    }

    /// The numbers among the `words` of one input. Its own count is of rows, but the node's `count` is of numbers.
    pub(super) fn numbers(
        &self,
        cx: &mut Frame<A>,
        words: &Buffer<u32, A>,
        count: Option<&Buffer<u32, A>>,
    ) -> Result<Count<A>> {
        let width = words.len() / self.rows.capacity.max(1);
        let count = match &self.passed_on {
            Some(_) if width > 1 => Some(AnyResource::from(&lesser(cx, &self.rows, &self.rows, width)?)),
            rows => rows.as_ref().or(count).map(AnyResource::from),
        };
        Count::new(&words.into(), words.len(), count.as_ref())
    }
}

/// Whether each has a row for every row of the other that may be valid.
pub(super) fn paired(first: &Input, second: &Input) -> bool {
    let shorter = if first.rows < second.rows { first } else { second };
    first.rows == second.rows || shorter.count.is_some()
}

fn lesser<A: Api>(cx: &mut Frame<A>, first: &Count<A>, second: &Count<A>, times: usize) -> Result<Buffer<u32, A>> {
    let mut result = cx.buffer(1)?;
    let (first, second, times) = (first.field(), second.field(), times as u32);
    cx.launch_over(1, LesserCount { first, second, times, result: result.buffer_mut() })?;
    Ok(result)
}
