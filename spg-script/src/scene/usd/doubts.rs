//! Warns of the prims that openusd may compose otherwise than USD does.

use openusd::pcp::{ArcType, Node, PrimIndex};
use openusd::sdf::{FieldKey, Layer, Path, Value};
use openusd::usd::Stage;

use super::nodes::{arc_height, chain, field, has_field, layers};

/// `instance` is the one that the prim lies in.
pub(super) fn about(stage: &Stage, index: &PrimIndex, instance: Option<&Path>) -> Option<String> {
    let inside = instance.and_then(|instance| inside_instance(stage, index, instance));
    inside.or_else(|| into_instance(stage, index)).or_else(|| class_named_twice(stage, index))
}

fn is_class(node: &&Node) -> bool {
    matches!(node.arc(), ArcType::Inherit | ArcType::Specialize)
}

/// Inside an instance openusd misses some variants and classes.
fn inside_instance(stage: &Stage, index: &PrimIndex, instance: &Path) -> Option<String> {
    let help = "remove the overrides below that, or its `instanceable`";
    let with = |key: FieldKey| index.nodes().filter(move |node| has_field(stage, node, key.as_str()));
    if with(FieldKey::VariantSetNames).any(|set| with(FieldKey::VariantSelection).any(|it| !std::ptr::eq(it, set))) {
        return Some(format!("a choice of variant may be ignored inside {instance}; {help}"));
    }
    let classes = || index.all_nodes().filter(is_class);
    let root = Some(stage.root_layer().identifier().to_owned());
    let is_composed =
        |class: &Path| classes().any(|node| node.path() == class && stage.layer_identifier(node.layer_id()) == root);
    let is_overridden = |class: &Path| {
        stage.layer_stack().iter().filter_map(|it| stage.layer(it)).any(|layer| layer.data().has_spec(class))
    };
    let class = classes().map(|node| node.path()).find(|class| !is_composed(class) && is_overridden(class))?;
    Some(format!("the scene's override of {class} is ignored inside {instance}; {help}"))
}

/// An arc to a prim inside an instance also brings the overrides which that instance ignores.
fn into_instance(stage: &Stage, index: &PrimIndex) -> Option<String> {
    let is_instanceable = |node: &Node, path: &Path| {
        layers(stage, node).find_map(|layer| field(&layer, path, FieldKey::Instanceable.as_str()))
            == Some(Value::Bool(true))
    };
    let overridden_through = |arc: &Node| {
        let height = arc_height(index, arc).filter(|_| arc.arc() != ArcType::Variant)?;
        let is_arc = |node: &Node| std::ptr::eq(node, arc);
        let brought = || index.all_nodes().filter(|node| chain(index, node).any(is_arc));
        let instance_heights = brought().flat_map(|node| {
            let levels = |path: &Path| path.strip_all_variant_selections().prim_element_count();
            let above = node.path().ancestors().map(move |path| (levels(node.path()) - levels(&path), path));
            above.filter(move |(up, path)| *up > height && is_instanceable(node, path)).map(|(up, _)| up)
        });
        // An instance has what comes through its own arcs, and nothing else.
        let is_shared = |node: &Node, up: usize| {
            chain(index, node).take_while(|node| !is_arc(node)).any(|node| arc_height(index, node) == Some(up))
        };
        let is_overridden = |&up: &usize| {
            brought().any(|node| is_shared(node, up)) && brought().any(|node| node.has_specs() && !is_shared(node, up))
        };
        instance_heights.into_iter().find(is_overridden).map(|_| arc.path().clone())
    };
    let target = index.all_nodes().find_map(overridden_through)?;
    Some(format!("it refers to {target} in an instance, and gets overrides there that USD ignores; remove those"))
}

/// A class is composed once, and openusd may take it from the weaker of two nodes that name it.
fn class_named_twice(stage: &Stage, index: &PrimIndex) -> Option<String> {
    let has_stronger_claim = |class: &Node| {
        // One that is specialized was moved from under the node that names it.
        let is_same = |it: &&Node| is_class(it) && it.layer_id() == class.layer_id() && it.path() == class.path();
        let class = class.origin().map(|id| index.node(id)).filter(is_same).unwrap_or(class);
        let (owner, named) = (index.node(class.parent()?), class.path().ancestors().nth(arc_height(index, class)?)?);
        let names_it = |layer: &Layer, path: &Path| {
            let lists = [FieldKey::InheritPaths, FieldKey::Specializes].map(|key| field(layer, path, key.as_str()));
            lists.into_iter().flatten().filter_map(Value::try_as_path_list_op).any(|it| it.flatten().contains(&named))
        };
        let stronger = index.all_nodes().take_while(|node| !std::ptr::eq(*node, owner));
        let mut rivals = stronger.filter(|node| node.layer_id() == class.layer_id());
        let claims =
            |node: &Node| layers(stage, node).any(|layer| node.path().ancestors().any(|path| names_it(&layer, &path)));
        rivals.any(claims).then_some(named)
    };
    index.nodes().filter(is_class).find(|class| class.has_specs())?;
    let class = index.all_nodes().filter(is_class).find_map(has_stronger_claim)?;
    let risk = "and may get the weaker one's strength and time offset, unlike in USD";
    Some(format!("the class {class} comes into it by two arcs, {risk}; remove one, or flatten the scene"))
}
