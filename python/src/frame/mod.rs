//! Frames: a launch by itself is one, and so is each call of a decorated function.

mod bind;
mod current;
mod graph;
mod host;
mod own;
mod submit;
mod transfer;
mod visit;

use std::sync::{Arc, Weak};

use spg::named::AnyResource;
use spg::raw::checking::Frames;

pub(crate) use self::bind::{Bound, Need};
pub(crate) use self::current::{Spares, refuse_in_graph, skips_launches, with, with_repeating, without_launches};
pub(crate) use self::graph::Graph;
use self::host::Staged;
pub(crate) use self::transfer::{lend, read};
use self::visit::Visit;
use crate::array::Data;
use crate::device::Open;
use crate::gpu::FormerContext;

/// It serves one frame after another, and keeps its pools between them.
#[derive(Default)]
pub(crate) struct Frame {
    frames: Box<Frames>,
    /// By API: the devices of `frames`, and whether this frame uses each.
    devices: [Option<Arc<Open>>; 2],
    uses: [bool; 2],
    is_graph: bool,
    /// Whether the next frame is likely to be the same, so that it is worth fusing and replaying.
    repeats: bool,
    visits: Vec<Visit>,
    /// The latest visits' views, by their addresses. They hold no memory, and finding one is quicker than making it.
    views: Vec<(usize, AnyResource)>,
    staged: Vec<Staged>,
    /// The arrays that a repeating frame has given memory, and which of them outlived the last frame.
    placed: Vec<Weak<Data>>,
    outlived: Vec<bool>,
    former_context: Option<FormerContext>,
}
