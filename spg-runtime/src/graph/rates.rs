//! Which nodes run in a frame that follows only the new inputs.

use super::entries::{NodeEntry, Origin, PortEntry};
use super::payload::Payload;
use crate::plan::Owner;

pub(super) struct Rates {
    needed: Vec<usize>,
    /// By port: the nodes that follow from it.
    followers: Vec<Vec<usize>>,
    /// By node: the input or node that it always runs with, unless it follows no input. Where rates meet, it is itself.
    leaders: Vec<Option<Owner>>,
    /// By node: whether all that it cannot do without has arrived.
    is_ready: Vec<bool>,
    /// By node.
    runs: Vec<bool>,
    /// The nodes that a search has yet to visit.
    waiting: Vec<usize>,
}

impl Rates {
    pub(super) fn new(nodes: &[NodeEntry], ports: &[PortEntry], needed: Vec<usize>, inputs: &[usize]) -> Self {
        let mut followers = vec![Vec::new(); ports.len()];
        for &node in &needed {
            nodes[node].follows().for_each(|port| followers[port].push(node));
        }
        let (is_ready, runs) = (vec![true; nodes.len()], vec![false; nodes.len()]);
        let mut rates = Self { needed, followers, leaders: Vec::new(), is_ready, runs, waiting: Vec::new() };
        rates.add_followers(nodes, inputs.iter().copied());
        rates.leaders = (0..nodes.len()).map(|node| rates.runs[node].then_some(Owner::Node(node))).collect();
        for &node in &rates.needed {
            let mut leaders = nodes[node].follows().filter_map(|port| match ports[port].origin {
                Origin::Input => Some(Owner::Input(port)),
                Origin::Value => None,
                Origin::Node(source) => rates.leaders[source],
            });
            if let Some(only) = leaders.next().filter(|&first| leaders.all(|other| other == first)) {
                rates.leaders[node] = Some(only);
            }
        }
        rates
    }

    /// The ports that may be read in a frame in which their own node does not run.
    pub(super) fn ports_between_rates(&self, nodes: &[NodeEntry], ports: &[PortEntry]) -> impl Iterator<Item = usize> {
        self.needed.iter().flat_map(move |&reader| {
            nodes[reader].reads().filter(move |&port| {
                let Origin::Node(source) = ports[port].origin else { return false };
                self.leaders[source].is_some() && self.leaders[source] != self.leaders[reader]
            })
        })
    }

    #[inline]
    pub(super) fn runs(&self, node: usize) -> bool {
        self.runs[node]
    }

    pub(super) fn renews(&self, port: &PortEntry) -> bool {
        match port.origin {
            Origin::Input => port.has_arrived,
            Origin::Value => true,
            Origin::Node(node) => self.runs[node],
        }
    }

    /// Chooses the nodes of the next frame.
    pub(super) fn choose(
        &mut self,
        nodes: &[NodeEntry],
        ports: &[PortEntry],
        payloads: &[Option<Payload>],
        inputs: &[usize],
    ) {
        self.runs.fill(false);
        for &node in &self.needed {
            let mut required = nodes[node].inputs.iter().filter(|input| !input.is_optional).flat_map(|it| &it.ports);
            self.is_ready[node] = required.all(|&port| match ports[port].origin {
                Origin::Node(source) => self.is_ready[source],
                Origin::Input | Origin::Value => payloads[port].is_some(),
            });
        }
        self.add_followers(nodes, inputs.iter().copied().filter(|&input| ports[input].has_arrived));
        for &node in self.needed.iter().filter(|&&node| self.leaders[node].is_none() && self.is_ready[node]) {
            let outputs = &ports[nodes[node].outputs.clone()];
            self.runs[node] = outputs.is_empty() || outputs.iter().any(|output| output.wanted);
        }
        self.add_sources(nodes, ports, payloads);
    }

    /// Adds the nodes that are ready, and follow from these ports.
    fn add_followers(&mut self, nodes: &[NodeEntry], new: impl Iterator<Item = usize>) {
        self.waiting.extend(new.flat_map(|port| &self.followers[port]));
        while let Some(node) = self.waiting.pop() {
            if self.start(node) {
                self.waiting.extend(self.followers[nodes[node].outputs.clone()].iter().flatten());
            }
        }
    }

    /// Adds the nodes that a running one needs: those that follow no input, and those that have left nothing behind.
    fn add_sources(&mut self, nodes: &[NodeEntry], ports: &[PortEntry], payloads: &[Option<Payload>]) {
        self.waiting.extend(self.needed.iter().filter(|&&node| self.runs[node]));
        while let Some(reader) = self.waiting.pop() {
            let missing = nodes[reader].reads().map(|port| (port, payloads[port].is_none()));
            for (port, is_missing) in missing.chain(nodes[reader].follows().map(|port| (port, false))) {
                if let Origin::Node(source) = ports[port].origin
                    && (is_missing || self.leaders[source].is_none())
                    && self.start(source)
                {
                    self.waiting.push(source);
                }
            }
        }
    }

    /// Has a node run. False if it is not ready, or runs already.
    fn start(&mut self, node: usize) -> bool {
        self.is_ready[node] && !std::mem::replace(&mut self.runs[node], true)
    }
}
