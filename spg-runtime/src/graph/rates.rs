//! Which nodes run in a frame that follows only the new inputs.

use super::entries::{NodeEntry, Origin, PortEntry};
use super::payload::Payload;

/// The lists are by node.
pub(super) struct Rates {
    needed: Vec<usize>,
    /// How many of the graph's inputs each follows from. A reader follows all that its source does, so the two run
    /// together exactly if their numbers agree.
    inputs_followed: Vec<usize>,
    /// Whether all that it cannot do without has arrived.
    is_ready: Vec<bool>,
    runs: Vec<bool>,
}

impl Rates {
    pub(super) fn new(nodes: &[NodeEntry], ports: &[PortEntry], needed: Vec<usize>, inputs: &[usize]) -> Self {
        let mut followers = vec![Vec::new(); ports.len()];
        for &node in &needed {
            nodes[node].follows().for_each(|port| followers[port].push(node));
        }
        let (mut inputs_followed, mut last_reached_by) = (vec![0; nodes.len()], vec![None; nodes.len()]);
        for &input in inputs {
            let mut waiting = followers[input].clone();
            while let Some(node) = waiting.pop() {
                if last_reached_by[node].replace(input) != Some(input) {
                    inputs_followed[node] += 1;
                    waiting.extend(followers[nodes[node].outputs.clone()].iter().flatten());
                }
            }
        }
        Self { needed, inputs_followed, is_ready: vec![false; nodes.len()], runs: vec![false; nodes.len()] }
    }

    /// The ports that may be read in a frame in which their own node does not run.
    pub(super) fn ports_between_rates(&self, nodes: &[NodeEntry], ports: &[PortEntry]) -> impl Iterator<Item = usize> {
        self.needed.iter().flat_map(move |&reader| {
            nodes[reader].reads().filter(move |&port| {
                let Origin::Node(source) = ports[port].origin else { return false };
                let run_together = self.inputs_followed[source] == self.inputs_followed[reader]
                    && nodes[reader].follows().any(|followed| followed == port);
                self.inputs_followed[source] > 0 && !run_together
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
            Origin::Value => false,
            Origin::Node(node) => self.runs[node],
        }
    }

    /// Chooses the nodes of the next frame.
    pub(super) fn choose(&mut self, nodes: &[NodeEntry], ports: &[PortEntry], payloads: &[Option<Payload>]) {
        self.runs.fill(false);
        for &node in &self.needed {
            let mut required = nodes[node].inputs.iter().filter(|input| !input.is_optional).flat_map(|it| &it.ports);
            self.is_ready[node] = required.all(|&port| match ports[port].origin {
                Origin::Node(source) => self.is_ready[source],
                Origin::Input | Origin::Value => payloads[port].is_some(),
            });
        }
        // A feedback loop leads backwards, so one pass may not do.
        while self.add_followers(nodes, ports) {}
        for &node in &self.needed {
            let (outputs, is_source) = (nodes[node].outputs.clone(), self.inputs_followed[node] == 0);
            let is_owed = |port: usize| ports[port].wanted && (is_source || payloads[port].is_none());
            self.runs[node] |=
                self.is_ready[node] && (is_source && outputs.is_empty() || outputs.into_iter().any(is_owed));
        }
        while self.add_sources(nodes, ports, payloads) {}
    }

    /// Adds the nodes that follow from something new. False if there were no more.
    fn add_followers(&mut self, nodes: &[NodeEntry], ports: &[PortEntry]) -> bool {
        let mut has_added = false;
        for &node in &self.needed {
            if self.is_ready[node] && !self.runs[node] && nodes[node].follows().any(|port| self.renews(&ports[port])) {
                (self.runs[node], has_added) = (true, true);
            }
        }
        has_added
    }

    /// Adds the nodes that a running one needs: those that follow no input, and those that have left nothing behind.
    fn add_sources(&mut self, nodes: &[NodeEntry], ports: &[PortEntry], payloads: &[Option<Payload>]) -> bool {
        let mut has_added = false;
        for &reader in self.needed.iter().rev() {
            if !self.runs[reader] {
                continue;
            }
            let missing = nodes[reader].reads().map(|port| (port, payloads[port].is_none()));
            for (port, is_missing) in missing.chain(nodes[reader].follows().map(|port| (port, false))) {
                if let Origin::Node(source) = ports[port].origin
                    && self.is_ready[source]
                    && (is_missing || self.inputs_followed[source] == 0)
                {
                    has_added |= !std::mem::replace(&mut self.runs[source], true);
                }
            }
        }
        has_added
    }
}
