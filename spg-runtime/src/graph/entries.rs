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

pub(super) enum Work {
    Node(Box<dyn RawNode>),
    History(History),
    HandOver(HandOverWork),
}

pub(super) struct PortEntry {
    pub(super) name: String,
    pub(super) origin: Origin,
    pub(super) wanted: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Origin {
    Input,
    Value,
    Node(usize),
}
