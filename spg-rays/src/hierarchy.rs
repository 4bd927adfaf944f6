//! A hierarchy of boxes, over the triangles of a mesh or the instances of a geometry.

use std::ops::Range;

use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::bvh2::leaf_collapser::collapse;
use obvhs::bvh2::node::Bvh2Node;
use obvhs::bvh2::reinsertion::ReinsertionOptimizer;
use obvhs::ploc::{PlocBuilder, PlocSearchDistance, SortPrecision};

use crate::rows::{self, Kind, Link, Row};

/// The shader's stack holds two such paths.
const MAX_DEPTH: u32 = 40;

/// What a hierarchy holds.
pub(crate) struct Leaves<'a, const ROWS: usize> {
    pub(crate) kind: Kind,
    pub(crate) boxes: &'a [Aabb],
    pub(crate) most_in_a_leaf: usize,
    /// The rows of the one with this index, given the link to the next of its leaf.
    pub(crate) rows: &'a dyn Fn(usize, Link) -> [Row; ROWS],
}

impl<const ROWS: usize> Leaves<'_, ROWS> {
    /// Appends them and the nodes over them. Gives the link to the root, and the box around all.
    pub(crate) fn append_to(&self, rows: &mut Vec<Row>) -> (Link, Aabb) {
        if self.boxes.is_empty() {
            return (Link::END, Aabb::empty());
        }
        let tree = cluster(self.boxes, self.most_in_a_leaf);
        let (order, starts) = depth_first(&tree);
        let mut writer = Writer { leaves: self, tree: &tree, order: &order, starts: &starts, rows };
        writer.write(Some(0), 0..order.len(), 0)
    }
}

fn cluster(boxes: &[Aabb], most_in_a_leaf: usize) -> Bvh2 {
    // Among equal boxes, as in a strip of quads, the builder would join one pair a round, and take quadratic time.
    let mut random = fastrand::Rng::with_seed(0);
    let mut uneven = |it: &Aabb| {
        let size = it.diagonal().max_element().max(it.center().abs().max_element() * 1e-4).max(1e-12);
        let margin = size * random.f32() / 64.0;
        Aabb::new(it.min - margin, it.max + margin)
    };
    let boxes: Vec<Aabb> = boxes.iter().map(&mut uneven).collect();
    let indices = (0..boxes.len() as u32).collect();
    let mut tree = PlocBuilder::with_capacity(boxes.len()).build(
        PlocSearchDistance::Medium,
        &boxes,
        indices,
        SortPrecision::U128,
        2,
    );
    // Moving the largest nodes to better places saves a ray a fifth of its time. The search for such a place visits as
    // many nodes as a ray does, so where nearly all overlap, fewer are moved.
    let area = |node: &Bvh2Node| f64::from(node.aabb().half_area());
    let visited = tree.nodes.iter().map(area).sum::<f64>() / area(&tree.nodes[0]);
    ReinsertionOptimizer::default().run(&mut tree, (10.0 / visited).min(0.05) as f32, None);
    collapse(&mut tree, most_in_a_leaf as u32, 1.0);
    tree
}

/// The boxes' indices from left to right, and where in that order each node starts.
fn depth_first(tree: &Bvh2) -> (Vec<u32>, Vec<u32>) {
    let (mut order, mut starts, mut waiting) = (Vec::new(), vec![0; tree.nodes.len()], vec![0]);
    while let Some(index) = waiting.pop() {
        starts[index] = order.len() as u32;
        let node = &tree.nodes[index];
        let first = node.first_index as usize;
        if node.is_leaf() {
            order.extend(&tree.primitive_indices[first..][..node.prim_count as usize]);
        } else {
            waiting.extend([first + 1, first]);
        }
    }
    (order, starts)
}

struct Writer<'a, const ROWS: usize> {
    leaves: &'a Leaves<'a, ROWS>,
    tree: &'a Bvh2,
    order: &'a [u32],
    starts: &'a [u32],
    rows: &'a mut Vec<Row>,
}

impl<const ROWS: usize> Writer<'_, ROWS> {
    /// Writes a part of the order as the tree's `node` splits it, or else in halves.
    fn write(&mut self, node: Option<usize>, part: Range<usize>, depth: u32) -> (Link, Aabb) {
        let leaves_room = depth + 1 + part.len().next_power_of_two().ilog2() <= MAX_DEPTH;
        let node = node.map(|index| &self.tree.nodes[index]).filter(|node| leaves_room && !node.is_leaf());
        let (middle, children) = match node.map(|node| node.first_index as usize) {
            Some(left) => (self.starts[left + 1] as usize, [Some(left), Some(left + 1)]),
            None if part.len() <= self.leaves.most_in_a_leaf => return self.write_leaf(part),
            None => (part.start.midpoint(part.end), [None, None]),
        };
        let row = self.rows.len();
        self.rows.push(Row::default());
        let left = self.write(children[0], part.start..middle, depth + 1);
        let right = self.write(children[1], middle..part.end, depth + 1);
        self.rows[row] = rows::node([left, right]);
        (Link::to(Kind::Node, row), left.1.union(&right.1))
    }

    fn write_leaf(&mut self, part: Range<usize>) -> (Link, Aabb) {
        let (mut next, mut bounds) = (Link::END, Aabb::empty());
        for &index in self.order[part].iter().rev() {
            let link = Link::to(self.leaves.kind, self.rows.len());
            self.rows.extend((self.leaves.rows)(index as usize, next));
            (next, bounds) = (link, bounds.union(&self.leaves.boxes[index as usize]));
        }
        (next, bounds)
    }
}
