//! How the time of a layer stack maps to the stage's.
//!
//! openusd's own answer counts an offset too many for a class that a reference implies, and for a reference within a
//! sublayer.

use openusd::pcp::{ArcType, Node, PrimIndex};
use openusd::sdf::{self, FieldKey, LayerOffset, Value};
use openusd::usd::Stage;

pub(super) fn to_stage(stage: &Stage, index: &PrimIndex, node: &Node) -> LayerOffset {
    let Some(parent) = node.parent().map(|id| index.node(id)) else { return LayerOffset::IDENTITY };
    let stays_in_stack = node.layer_id() == parent.layer_id();
    let stated = node.map_to_parent().time_offset();
    let own = match (node.arc(), node.origin()) {
        // It was moved up to rank last, but keeps the time of where it is from.
        (ArcType::Specialize, Some(origin)) if index.node(origin).layer_id() == node.layer_id() => {
            return to_stage(stage, index, index.node(origin));
        }
        (ArcType::Inherit | ArcType::Specialize, _) if stays_in_stack => LayerOffset::IDENTITY,
        (ArcType::Reference | ArcType::Payload, _) if stays_in_stack => as_written(stage, parent, stated),
        _ => stated,
    };
    to_stage(stage, index, parent).concatenate(&own)
}

/// The offset of an internal reference of `parent`, given that with its sublayer's own applied.
fn as_written(stage: &Stage, parent: &Node, with_sublayer: LayerOffset) -> LayerOffset {
    for (id, sublayer) in stage.node_layer_stack(parent).into_iter().filter(|(_, it)| *it != LayerOffset::IDENTITY) {
        let Some(layer) = stage.layer_identifier(id).and_then(|it| stage.layer(&it)) else { continue };
        let mut written = parent.path().ancestors().flat_map(|path| internal_offsets(layer.data(), &path));
        if let Some(offset) = written.find(|offset| sublayer.concatenate(offset) == with_sublayer) {
            return offset;
        }
    }
    with_sublayer
}

fn internal_offsets(layer: &dyn sdf::AbstractData, prim: &sdf::Path) -> Vec<LayerOffset> {
    let mut offsets = Vec::new();
    for key in [FieldKey::References, FieldKey::Payload] {
        match layer.try_field(prim, key.as_str()).ok().flatten().as_deref() {
            Some(Value::ReferenceListOp(list)) => {
                offsets.extend(list.iter().filter(|it| it.asset_path.is_empty()).map(|it| it.layer_offset));
            }
            Some(Value::PayloadListOp(list)) => {
                let internal = list.iter().filter(|it| it.asset_path.is_empty());
                offsets.extend(internal.map(|it| it.layer_offset.unwrap_or(LayerOffset::IDENTITY)));
            }
            _ => {}
        }
    }
    offsets
}
