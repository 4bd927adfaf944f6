//! Copying points to other places.

use spg::{Buffer, Frame, Result, Shape};

use super::cloud::{Cloud, Points};
use super::rows::Rows;
use crate::error::invalid;
use crate::kernels::points::rearrange_slang::{Concatenate, Gather};
use crate::parallel::check_length;

/// Gives the points of `first`, and then those of `second`.
#[spg_macros::node]
pub fn concatenate<P: Points, Q: Points<Api = P::Api>>(
    cx: &mut Frame<P::Api>,
    first: &P,
    second: &Q,
) -> Result<Cloud<P::Api>> {
    let (first, second) = (Rows::of(cx, first)?, Rows::of(cx, second)?);
    if first.fields != second.fields {
        let message =
            format!("the points of `first` have {} fields, but those of `second` {}", first.fields, second.fields);
        return Err(invalid(message, "give both the same fields"));
    }
    let mut both = Cloud::blank(cx, first.capacity() + second.capacity(), first.fields)?;
    cx.launch_over(both.threads(), Concatenate { first: first.field(), second: second.field(), both: both.field() })?;
    Ok(both)
}

/// Gives the fields of the point that each index names, along one more axis, or zeros where it names none.
///
/// With a projection's `index`, that is an image of intensities and whatever else the points have.
#[spg_macros::node]
pub fn gather_points<P: Points>(
    cx: &mut Frame<P::Api>,
    points: &P,
    index: &Buffer<i32, P::Api>,
) -> Result<Buffer<f32, P::Api>> {
    let rows = Rows::of(cx, points)?;
    let shape = Shape::new(&[index.shape().lengths(), &[rows.fields]].concat());
    let shape = shape.ok_or_else(|| invalid("`index` has no room for one more axis", "flatten it"))?;
    check_length("index", index.len().saturating_mul(rows.fields))?;
    let mut gathered = cx.buffer(shape)?;
    let threads = gathered.len();
    let kernel = Gather {
        points: rows.field(),
        indices: index.buffer(),
        index_count: index.try_len()?,
        gathered: gathered.buffer_mut(),
    };
    cx.launch_over(threads, kernel)?;
    Ok(gathered)
}
