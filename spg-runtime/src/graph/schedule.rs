//! Which nodes are needed, and when each port is dead.

use super::entries::{NodeEntry, Origin, PortEntry, Work};
use super::rates::Rates;
use crate::base::{Error, Result};

/// Made anew whenever the wiring changes.
#[derive(Default)]
pub(super) struct Schedule {
    /// In the order of adding, in which every node comes after those that feed it.
    pub(super) steps: Vec<Step>,
    /// The graph's inputs that the steps need.
    pub(super) inputs: Vec<usize>,
    /// The ports that keep their contents after a frame, for the caller or for a later frame, each with its node.
    pub(super) lasting: Vec<(usize, usize)>,
    /// The ports that have a history.
    pub(super) remembered: Vec<Remembered>,
    /// `None` if every step runs in every frame.
    pub(super) rates: Option<Rates>,
}

pub(super) struct Step {
    pub(super) node: usize,
    /// Whether one of its outputs is wanted after the frame.
    pub(super) outlives_frame: bool,
    /// The ports that nothing after it reads.
    pub(super) last_use_of: Vec<usize>,
}

pub(super) struct Remembered {
    pub(super) port: usize,
    /// The nodes that keep a history of it.
    pub(super) histories: Vec<usize>,
    /// Whether it is kept to the end of the frame for their sake alone.
    pub(super) is_passing: bool,
}

impl Schedule {
    pub(super) fn new(nodes: &[NodeEntry], ports: &[PortEntry], follows_new_inputs: bool) -> Result<Self> {
        let mut schedule = Self::default();
        let needed = schedule.find_needed(nodes, ports)?;
        let mut kept: Vec<bool> = ports.iter().map(|port| port.wanted).collect();
        if follows_new_inputs {
            let rates = schedule.rates.insert(Rates::new(nodes, ports, needed.clone(), &schedule.inputs));
            rates.ports_between_rates(nodes, ports).for_each(|port| kept[port] = true);
        }
        let outputs = needed.iter().flat_map(|&node| nodes[node].outputs.clone().map(move |port| (port, node)));
        schedule.lasting = outputs.filter(|&(port, _)| kept[port]).collect();

        let is_computed = |port: usize| matches!(ports[port].origin, Origin::Node(_));
        for Remembered { port, is_passing, .. } in &mut schedule.remembered {
            *is_passing = !std::mem::replace(&mut kept[*port], true) && is_computed(*port);
        }
        let mut read_later = kept.clone();
        for &index in needed.iter().rev() {
            let node = &nodes[index];
            let touched = node.outputs.clone().chain(node.reads());
            let last_use_of =
                touched.filter(|&port| is_computed(port) && !std::mem::replace(&mut read_later[port], true));
            let outlives_frame = node.outputs.clone().any(|port| kept[port]);
            schedule.steps.push(Step { node: index, outlives_frame, last_use_of: last_use_of.collect() });
        }
        schedule.steps.reverse();
        Ok(schedule)
    }

    /// Whether a needed node has a part in the present frame.
    #[inline]
    pub(super) fn runs(&self, node: usize) -> bool {
        self.rates.as_ref().is_none_or(|rates| rates.runs(node))
    }

    /// Whether a needed port gets new contents in the present frame.
    pub(super) fn renews(&self, port: &PortEntry) -> bool {
        self.rates.as_ref().is_none_or(|rates| rates.renews(port))
    }

    /// The nodes that lead to an output, or to a node that has none, in order. Notes their inputs and histories.
    fn find_needed(&mut self, nodes: &[NodeEntry], ports: &[PortEntry]) -> Result<Vec<usize>> {
        let mut needed: Vec<bool> = nodes.iter().map(|node| node.outputs.is_empty()).collect();
        let mut waiting: Vec<usize> = (0..ports.len()).filter(|&port| ports[port].wanted).collect();
        if waiting.is_empty() && !needed.contains(&true) {
            return Err(
                Error::invalid("the graph has no output, so nothing would run").with_help("name one with `output`")
            );
        }
        waiting.extend(nodes.iter().filter(|node| node.outputs.is_empty()).flat_map(NodeEntry::reads));
        let mut seen = vec![false; ports.len()];
        while let Some(port) = waiting.pop() {
            if std::mem::replace(&mut seen[port], true) {
                continue;
            }
            match ports[port].origin {
                Origin::Input => self.inputs.push(port),
                Origin::Node(node) if !std::mem::replace(&mut needed[node], true) => {
                    waiting.extend(nodes[node].reads());
                    if let Work::History(history) = &nodes[node].work {
                        let of = history.of.ok_or_else(|| {
                            Error::invalid("a feedback loop is open").with_help("close it with `close`")
                        })?;
                        self.remember(of, node);
                        waiting.push(of);
                    }
                }
                Origin::Node(_) | Origin::Value => {}
            }
        }
        self.inputs.sort_unstable();
        Ok((0..nodes.len()).filter(|&node| needed[node]).collect())
    }

    fn remember(&mut self, port: usize, history: usize) {
        match self.remembered.iter_mut().find(|known| known.port == port) {
            Some(known) => known.histories.push(history),
            None => self.remembered.push(Remembered { port, histories: vec![history], is_passing: false }),
        }
    }
}
