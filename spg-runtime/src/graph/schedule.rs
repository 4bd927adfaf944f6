//! Which nodes run, and when each port is dead.

use super::entries::{NodeEntry, Origin, PortEntry, Work};
use crate::base::{Error, Result};

/// Made anew whenever the wiring changes.
#[derive(Default)]
pub(super) struct Schedule {
    /// In the order of adding, in which every node comes after those that feed it.
    pub(super) steps: Vec<Step>,
    /// The graph's inputs that the steps need.
    pub(super) inputs: Vec<usize>,
    /// The ports of nodes that the caller can get after a frame.
    pub(super) outputs: Vec<usize>,
    /// Each port that has a history, with the nodes that keep one of it.
    pub(super) remembered: Vec<(usize, Vec<usize>)>,
}

pub(super) struct Step {
    pub(super) node: usize,
    /// Whether one of its outputs is wanted after the frame.
    pub(super) outlives_frame: bool,
    /// The ports that nothing after it reads.
    pub(super) last_use_of: Vec<usize>,
}

impl Schedule {
    pub(super) fn new(nodes: &[NodeEntry], ports: &[PortEntry]) -> Result<Self> {
        let mut schedule = Self::default();
        let mut kept: Vec<bool> = ports.iter().map(|port| port.wanted).collect();
        let mut needed = vec![false; nodes.len()];
        let mut seen = vec![false; ports.len()];
        let mut waiting: Vec<usize> = (0..ports.len()).filter(|&port| kept[port]).collect();
        if waiting.is_empty() {
            return Err(
                Error::invalid("the graph has no output, so nothing would run").with_help("name one with `output`")
            );
        }
        while let Some(port) = waiting.pop() {
            if std::mem::replace(&mut seen[port], true) {
                continue;
            }
            match ports[port].origin {
                Origin::Input => schedule.inputs.push(port),
                Origin::Node(node) if !std::mem::replace(&mut needed[node], true) => {
                    waiting.extend(nodes[node].inputs.iter().filter_map(|input| input.port));
                    if let Work::History(history) = &nodes[node].work {
                        let of = history.of.ok_or_else(|| {
                            Error::invalid("a feedback loop is open").with_help("close it with `close`")
                        })?;
                        schedule.remember(of, node);
                        kept[of] = true;
                        waiting.push(of);
                    }
                }
                Origin::Node(_) | Origin::Value => {}
            }
        }
        schedule.inputs.sort_unstable();

        let is_computed = |port: usize| matches!(ports[port].origin, Origin::Node(_));
        schedule.outputs = (0..ports.len()).filter(|&port| ports[port].wanted && is_computed(port)).collect();
        let mut read_later = kept.clone();
        for (index, node) in nodes.iter().enumerate().rev().filter(|(index, _)| needed[*index]) {
            let touched = node.outputs.clone().chain(node.inputs.iter().filter_map(|input| input.port));
            let last_use_of =
                touched.filter(|&port| is_computed(port) && !std::mem::replace(&mut read_later[port], true));
            let outlives_frame = node.outputs.clone().any(|port| kept[port]);
            schedule.steps.push(Step { node: index, outlives_frame, last_use_of: last_use_of.collect() });
        }
        schedule.steps.reverse();
        Ok(schedule)
    }

    fn remember(&mut self, port: usize, history: usize) {
        match self.remembered.iter_mut().find(|(known, _)| *known == port) {
            Some((_, histories)) => histories.push(history),
            None => self.remembered.push((port, vec![history])),
        }
    }
}
