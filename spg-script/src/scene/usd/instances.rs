//! Finds a prim that lies inside an instance.
//!
//! Inside an instance openusd misses some variants and classes, and loses the prims of a further instance unless it is
//! asked through their prototypes.

use openusd::pcp::{ArcType, Node, PrimIndex};
use openusd::sdf::{ChildrenKey, FieldKey, Path};
use openusd::usd::Stage;
use spg_runtime::Result;

use crate::scene::mistake::wrong;

/// Where openusd has a prim. That holds until the next edit of a layer.
pub(super) struct Place {
    pub(super) path: Path,
    /// The prototype that it lies in, with the path on the stage of the instance that this stands for.
    prototype: Option<(Path, Path)>,
}

/// Makes ordinary prims of the instances above `path`, as far as that changes no value.
pub(super) fn dissolve_above(stage: &Stage, path: &Path) -> Result<()> {
    for ancestor in ancestors(path) {
        let prim = stage.prim(ancestor.clone());
        if !prim.is_instance().map_err(wrong)? {
            continue;
        }
        if has_ignored_overrides(stage, &prim.prim_index().graph().map_err(wrong)?) {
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

/// Whether an instance is given children by other than its own arcs. USD ignores those.
fn has_ignored_overrides(stage: &Stage, index: &PrimIndex) -> bool {
    let is_from_above = |node: &&Node| {
        let mut node = *node;
        while let Some(parent) = node.parent().map(|id| index.node(id)) {
            let depth = parent.path().strip_all_variant_selections().prim_element_count();
            if node.arc() != ArcType::Root && depth <= node.namespace_depth().into() {
                return false;
            }
            node = parent;
        }
        true
    };
    index.nodes().filter(is_from_above).any(|node| has_field(stage, node, ChildrenKey::PrimChildren.as_str()))
}

fn has_field(stage: &Stage, node: &Node, field: &str) -> bool {
    let identifiers = stage.node_layer_stack(node).into_iter().filter_map(|(id, _)| stage.layer_identifier(id));
    let mut layers = identifiers.filter_map(|identifier| stage.layer(&identifier));
    layers.any(|layer| layer.data().has_field(node.path(), field))
}

/// Whether one node chooses a variant of a set that another has.
fn chooses_across_nodes(stage: &Stage, index: &PrimIndex) -> bool {
    let with = |key: FieldKey| index.nodes().filter(move |node| has_field(stage, node, key.as_str()));
    with(FieldKey::VariantSetNames).any(|set| with(FieldKey::VariantSelection).any(|it| !std::ptr::eq(it, set)))
}

impl Place {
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

    /// A warning of what openusd may miss, since the prim is inside an instance.
    pub(super) fn missed(&self, stage: &Stage, index: &PrimIndex) -> Option<String> {
        let (_, instance) = self.prototype.as_ref()?;
        let help = "remove the overrides below that, or its `instanceable`";
        if chooses_across_nodes(stage, index) {
            return Some(format!("a choice of variant may be ignored inside {instance}; {help}"));
        }
        let classes = || index.all_nodes().filter(|node| matches!(node.arc(), ArcType::Inherit | ArcType::Specialize));
        let root = Some(stage.root_layer().identifier().to_owned());
        let is_composed = |class: &Path| {
            classes().any(|node| node.path() == class && stage.layer_identifier(node.layer_id()) == root)
        };
        let is_overridden = |class: &Path| {
            stage.layer_stack().iter().filter_map(|it| stage.layer(it)).any(|layer| layer.data().has_spec(class))
        };
        let class = classes().map(|node| node.path()).find(|class| !is_composed(class) && is_overridden(class))?;
        Some(format!("the scene's override of {class} is ignored inside {instance}; {help}"))
    }
}
