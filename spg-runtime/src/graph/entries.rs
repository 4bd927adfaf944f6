//! What a graph keeps of each node and port.

use std::ops::Range;

use spg_abi::ApiKind;

use super::hand_over::HandOverWork;
use super::history::History;
use super::node::{Input, RawNode};

pub(super) struct NodeEntry {
    pub(super) name: String,
    pub(super) api: Option<ApiKind>,
    pub(super) inputs: Vec<Input>,
    pub(super) outputs: Range<usize>,
    pub(super) work: Work,
}

impl NodeEntry {
    /// The ports that it reads in its own frame.
    pub(super) fn reads(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().flat_map(|input| &input.ports).copied()
    }

    /// The ports that it follows from. A history follows what it remembers, and only takes a size from its input.
    pub(super) fn follows(&self) -> impl Iterator<Item = usize> {
        let (of, inputs) = match &self.work {
            Work::History(history) => (history.of, 0),
            _ => (None, usize::MAX),
        };
        of.into_iter().chain(self.reads().take(inputs))
    }
}

pub(super) enum Work {
    Node(Box<dyn RawNode>),
    History(History),
    HandOver(HandOverWork),
}

pub(super) struct PortEntry {
    pub(super) name: String,
    pub(super) origin: Origin,
    pub(super) wanted: bool,
    /// For an input: whether it was filled after the last frame.
    pub(super) has_arrived: bool,
    /// For an output: whether the last frame gave it.
    pub(super) is_new: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Origin {
    Input,
    Value,
    Node(usize),
}
