//! Finds a prim that lies inside an instance.
//!
//! openusd loses the prims of an instance within an instance, unless it is asked through their prototypes.

use openusd::pcp::{ArcType, PrimIndex};
use openusd::sdf::Path;
use openusd::usd::Stage;
use spg_runtime::Result;

use crate::scene::mistake::wrong;

/// Where openusd has a prim. That holds until the next edit of a layer.
pub(super) struct Place {
    pub(super) path: Path,
    /// The prototype that it lies in, with the path on the stage of the instance that this stands for.
    prototype: Option<(Path, Path)>,
}

impl Place {
    pub(super) fn of(stage: &Stage, on_stage: &Path) -> Result<Self> {
        let mut above: Vec<Path> = std::iter::successors(on_stage.parent(), Path::parent).collect();
        above.retain(|path| !path.is_abs_root());
        let mut prototype: Option<(Path, Path)> = None;
        let inside = |path: &Path, prototype: &Option<(Path, Path)>| {
            let moved = prototype.as_ref().and_then(|(root, instance)| path.replace_prefix(instance, root));
            moved.unwrap_or_else(|| path.clone())
        };
        for ancestor in above.into_iter().rev() {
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

    /// A warning, if the stage's own layers override a class of the prim. openusd misses that inside an instance.
    pub(super) fn missed_class(&self, stage: &Stage, index: &PrimIndex) -> Option<String> {
        let (_, instance) = self.prototype.as_ref()?;
        let classes = || index.all_nodes().filter(|node| matches!(node.arc(), ArcType::Inherit | ArcType::Specialize));
        let root = Some(stage.root_layer().identifier().to_owned());
        let is_composed = |class: &Path| {
            classes().any(|node| node.path() == class && stage.layer_identifier(node.layer_id()) == root)
        };
        let is_overridden = |class: &Path| {
            stage.layer_stack().iter().filter_map(|it| stage.layer(it)).any(|layer| layer.data().has_spec(class))
        };
        let class = classes().map(|node| node.path()).find(|class| !is_composed(class) && is_overridden(class))?;
        Some(format!("the scene's override of {class} is ignored inside {instance}; make that not `instanceable`"))
    }
}
