//! Finds a prim that lies inside an instance.
//!
//! Inside an instance openusd misses some variants and classes, and loses the prims of a further instance unless it is
//! asked through their prototypes.

use openusd::pcp::{ArcType, LayerId, Node, PrimIndex};
use openusd::sdf::{ChildrenKey, Path};
use openusd::usd::Stage;
use spg_runtime::Result;

use super::nodes::{arc_height, chain, has_field};
use super::offsets;
use crate::scene::mistake::wrong;

/// Where openusd has a prim. That holds until the next edit of a layer.
pub(super) struct Place {
    pub(super) path: Path,
    /// The prototype that it lies in, with the path on the stage of the instance that this stands for.
    prototype: Option<(Path, Path)>,
}

/// What is alike in the instances of one prototype: the sites that their own arcs bring in, with their times.
///
/// openusd can tell that too, but compares each instance with all before it.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct PrototypeKey(Vec<(ArcType, LayerId, Path, [u64; 2])>);

impl PrototypeKey {
    pub(super) fn of(stage: &Stage, instance: &PrimIndex) -> Self {
        let site = |node: &Node| {
            let time = offsets::to_stage(stage, instance, node);
            (node.arc(), node.layer_id(), node.path().clone(), [time.offset, time.scale].map(f64::to_bits))
        };
        Self(instance.nodes().filter(|node| !is_from_above(instance, node)).map(site).collect())
    }
}

/// Makes ordinary prims of the instances above `path`, as far as that changes no value.
pub(super) fn dissolve_above(stage: &Stage, path: &Path) -> Result<()> {
    for ancestor in ancestors(path) {
        let prim = stage.prim(ancestor.clone());
        if !prim.is_instance().map_err(wrong)? {
            continue;
        }
        if ignored_overrides(stage, &prim.prim_index().graph().map_err(wrong)?).next().is_some() {
            break;
        }
        stage.override_prim(ancestor).and_then(|prim| prim.set_instanceable(false)).map_err(wrong)?;
    }
    Ok(())
}

/// From the top down.
fn ancestors(path: &Path) -> impl Iterator<Item = Path> {
    let above: Vec<Path> = std::iter::successors(path.parent(), Path::parent).collect();
    above.into_iter().rev().filter(|path| !path.is_abs_root())
}

/// The nodes that give an instance children by other than its own arcs. USD ignores those.
fn ignored_overrides<'a>(stage: &'a Stage, index: &'a PrimIndex) -> impl Iterator<Item = &'a Node> {
    index
        .nodes()
        .filter(|node| is_from_above(index, node) && has_field(stage, node, ChildrenKey::PrimChildren.as_str()))
}

/// Whether openusd applies some of those all the same, as it does where a variant or a class brings them.
pub(super) fn leaks_overrides(stage: &Stage, index: &PrimIndex) -> bool {
    let is_plain = |node: &Node| matches!(node.arc(), ArcType::Root | ArcType::Reference | ArcType::Payload);
    ignored_overrides(stage, index).any(|node| !chain(index, node).all(is_plain))
}

/// Whether none of the prim's own arcs leads to the node.
fn is_from_above(index: &PrimIndex, node: &Node) -> bool {
    chain(index, node).all(|node| arc_height(index, node) != Some(0))
}

impl Place {
    pub(super) fn outside_instances(on_stage: &Path) -> Self {
        Self { path: on_stage.clone(), prototype: None }
    }

    pub(super) fn of(stage: &Stage, on_stage: &Path) -> Result<Self> {
        let mut prototype: Option<(Path, Path)> = None;
        let inside = |path: &Path, prototype: &Option<(Path, Path)>| {
            let moved = prototype.as_ref().and_then(|(root, instance)| path.replace_prefix(instance, root));
            moved.unwrap_or_else(|| path.clone())
        };
        for ancestor in ancestors(on_stage) {
            if let Some(root) = stage.prim(inside(&ancestor, &prototype)).prototype().map_err(wrong)? {
                prototype = Some((root, ancestor));
            }
        }
        Ok(Self { path: inside(on_stage, &prototype), prototype })
    }

    /// The path on the stage of something that the prim points to.
    pub(super) fn on_stage(&self, target: Path) -> Path {
        self.prototype.as_ref().and_then(|(root, instance)| target.replace_prefix(root, instance)).unwrap_or(target)
    }

    /// The innermost instance that the prim lies in.
    pub(super) fn instance(&self) -> Option<&Path> {
        self.prototype.as_ref().map(|(_, instance)| instance)
    }
}
