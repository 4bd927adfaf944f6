//! The graph of where values may go.

use super::usage::Usage;

/// A register, a word of a variable, or an intermediate value.
pub(super) type Node = usize;

/// Stands for every value that comes from no parameter and is the address of no variable of ours.
pub(super) const FOREIGN: Node = 0;

/// How a value changes on its way to another node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// This constant is added; with zero it is a copy.
    Offset(i64),
    /// Something unknown is added.
    Index,
    /// Low bits may be set or cleared, as in aligning an address.
    Align,
    /// Anything else, or it may not go that way at all.
    Blur,
}

impl Step {
    pub(super) const COPY: Self = Self::Offset(0);
}

pub(super) struct Flow {
    /// For each node, the nodes that it gets its value from.
    pub(super) sources: Vec<Vec<(Node, Step)>>,
    usages: Vec<Usage>,
}

impl Flow {
    pub(super) fn new() -> Self {
        Self { sources: vec![Vec::new()], usages: vec![Usage::default()] }
    }

    /// Adds `count` nodes and gives the first.
    pub(super) fn add(&mut self, count: usize) -> Node {
        let first = self.usages.len();
        self.sources.resize(first + count, Vec::new());
        self.usages.resize(first + count, Usage::default());
        first
    }

    pub(super) fn connect(&mut self, from: Node, to: Node, step: Step) {
        if to != FOREIGN {
            self.sources[to].push((from, step));
        }
    }

    pub(super) fn mark(&mut self, node: Node, usage: Usage) {
        self.usages[node] = self.usages[node].with(usage);
    }

    /// Gives each node the uses of all that it flows into. A node is visited again only when it gains a mark.
    pub(super) fn solve(mut self) -> Vec<Usage> {
        let mut pending: Vec<Node> = (0..self.usages.len()).collect();
        let mut is_pending = vec![true; pending.len()];
        while let Some(node) = pending.pop() {
            is_pending[node] = false;
            let usage = self.usages[node];
            for &(source, step) in &self.sources[node] {
                let grown = self.usages[source].with(match step {
                    Step::COPY => usage,
                    Step::Offset(_) | Step::Index => usage.shifted(),
                    Step::Align | Step::Blur => usage.blurred(),
                });
                if std::mem::replace(&mut self.usages[source], grown) != grown && !is_pending[source] {
                    is_pending[source] = true;
                    pending.push(source);
                }
            }
        }
        self.usages
    }
}
