//! Nodes that show change over time.

use super::checks::{common_size, invalid};
use super::launches::NodeApi;
use crate::Result;
use crate::prelude::*;

/// Shows how far each colour channel has moved between two frames, with the alpha of the current one.
///
/// In a graph, `previous` is usually [`graph.previous(current, 1)`](Graph::previous).
#[spg::node]
pub fn difference<A: NodeApi>(
    cx: &mut Frame<A>,
    current: &Texture2D<uchar4, A>,
    previous: &Texture2D<uchar4, A>,
) -> Result<Texture2D<uchar4, A>> {
    let mut change = cx.image(common_size(("current", current.size()), ("previous", previous.size()))?)?;
    A::difference(cx, current, previous, &mut change)?;
    Ok(change)
}

/// Leaves a fading trail behind bright things: each channel is the greater of `color` and `decay` times its last value.
///
/// The output is the node's own memory, so the next frame changes it. It starts from zeros when the size changes.
#[spg::node]
pub fn trail<A: NodeApi>(
    cx: &mut Frame<A>,
    color: &Texture2D<uchar4, A>,
    #[default(0.9)] decay: f32,
    history: &mut State<Texture2D<uchar4, A>>,
) -> Result<Texture2D<uchar4, A>> {
    if !(0.0..=1.0).contains(&decay) {
        return Err(invalid(format!("`decay` is {decay}; give the share that lasts a frame, from 0 to 1")));
    }
    let kept = history.get(cx, color.size())?;
    A::trail(cx, decay, color, kept)?;
    history.output()
}
