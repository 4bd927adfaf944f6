//! A function's or a loop's body, with each loop inside it as one node, so that no way leads back.

use std::collections::{BTreeSet, HashMap};

use super::blocks::Blocks;

/// Its nodes are in order, and a loop's body has one more after them, which stands for the next iteration.
pub(super) struct Region {
    /// The first block of each node.
    pub(super) blocks: Vec<usize>,
    /// The node that each block starts. A loop's own first block gives the one for the next iteration.
    pub(super) nodes: HashMap<usize, usize>,
    /// The last node before each that every way to it passes.
    pub(super) dominators: Vec<usize>,
    /// Whether every way from a node's dominator leads to it.
    pub(super) is_unavoidable: Vec<bool>,
}

impl Region {
    /// The body of the loop that starts at `header`, or else of the function.
    pub(super) fn of(all: &Blocks, header: Option<usize>) -> Self {
        let mut left: BTreeSet<usize> =
            header.map_or_else(|| (0..all.loops.len()).collect(), |at| all.loops[at].clone());
        let (mut blocks, mut exits) = (Vec::new(), Vec::new());
        while let Some(block) = left.pop_first() {
            let inner = &all.loops[block];
            blocks.push(block);
            exits.push(if inner.is_empty() || header == Some(block) {
                all.successors[block].clone()
            } else {
                left.retain(|other| !inner.contains(other));
                inner.iter().flat_map(|&it| &all.successors[it]).copied().filter(|to| !inner.contains(to)).collect()
            });
        }
        let (again, outside) = (blocks.len(), blocks.len() + 1);
        let mut nodes: HashMap<usize, usize> = blocks.iter().copied().zip(0..).collect();
        nodes.extend(header.map(|header| (header, again)));
        let successors = |node: usize| exits[node].iter().map(|to| nodes.get(to).copied().unwrap_or(outside));

        let mut dominators = vec![None; outside + 1];
        for node in 0..again {
            for to in successors(node) {
                let before = |node: usize| dominators[node].unwrap_or(0);
                dominators[to] = Some(dominators[to].map_or(node, |other| meet(node, other, usize::max, before)));
            }
        }
        let dominators: Vec<usize> = dominators[..outside].iter().map(|it| it.unwrap_or(0)).collect();

        let mut followers = vec![outside; outside + 1];
        for node in (0..again).rev() {
            let follower = successors(node).reduce(|one, other| meet(one, other, usize::min, |it| followers[it]));
            followers[node] = follower.unwrap_or(outside);
        }
        let is_unavoidable = (0..outside).map(|node| followers[dominators[node]] == node).collect();
        Self { blocks, nodes, dominators, is_unavoidable }
    }
}

/// Where the ways from two nodes to the root of a tree meet. `farther` picks the one that is not above the other.
fn meet(
    mut one: usize,
    mut other: usize,
    farther: fn(usize, usize) -> usize,
    parent: impl Fn(usize) -> usize,
) -> usize {
    while one != other {
        let moved = if farther(one, other) == one { &mut one } else { &mut other };
        *moved = parent(*moved);
    }
    one
}
