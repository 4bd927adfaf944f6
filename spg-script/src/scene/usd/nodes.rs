//! Questions about one node of a composed prim: a path in a stack of layers, and the arc that leads there.

use std::cell::Ref;

use openusd::pcp::{ArcType, Node, PrimIndex};
use openusd::sdf::{Layer, Path, Value};
use openusd::usd::Stage;

/// Strongest first.
pub(super) fn layers<'a>(stage: &'a Stage, node: &Node) -> impl Iterator<Item = Ref<'a, Layer>> + use<'a> {
    stage.node_layer_stack(node).into_iter().filter_map(|(id, _)| stage.layer(&stage.layer_identifier(id)?))
}

pub(super) fn field(layer: &Layer, path: &Path, key: &str) -> Option<Value> {
    Some(layer.data().try_field(path, key).ok()??.into_owned())
}

pub(super) fn has_field(stage: &Stage, node: &Node, key: &str) -> bool {
    layers(stage, node).any(|layer| layer.data().has_field(node.path(), key))
}

/// The node, then those that bring it in.
pub(super) fn chain<'a>(index: &'a PrimIndex, node: &'a Node) -> impl Iterator<Item = &'a Node> {
    std::iter::successors(Some(node), |node| Some(index.node(node.parent()?)))
}

/// How many levels above the prim the node's arc is written, if it has one.
pub(super) fn arc_height(index: &PrimIndex, node: &Node) -> Option<usize> {
    let parent = index.node(node.parent().filter(|_| node.arc() != ArcType::Root)?);
    let depth = parent.path().strip_all_variant_selections().prim_element_count();
    Some(depth.saturating_sub(node.namespace_depth().into()))
}
