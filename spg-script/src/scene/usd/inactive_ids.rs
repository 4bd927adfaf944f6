//! A PointInstancer's `inactiveIds`, which is metadata that layers edit as a list.

use std::collections::HashSet;

use openusd::pcp::PrimIndex;
use openusd::sdf::{Int64ListOp, Value};
use openusd::usd::Stage;

use super::nodes::{field, layers};

pub(super) const INACTIVE_IDS: &str = "inactiveIds";
pub(super) const LIST_EDITS: [&str; 5] = ["delete", "add", "prepend", "append", "reorder"];

/// The parser takes no edit of this list, so each kind of edit is respelled as metadata of its own.
pub(super) fn key_of(edit: &str) -> String {
    format!("spg_{edit}_{INACTIVE_IDS}")
}

pub(super) fn read(stage: &Stage, index: &PrimIndex) -> HashSet<i64> {
    let mut ids = HashSet::new();
    for node in index.nodes().rev() {
        for layer in layers(stage, node).collect::<Vec<_>>().iter().rev() {
            let written = |key: &str| field(layer, node.path(), key);
            let edited = |edit: &str| written(&key_of(edit)).map(listed).unwrap_or_default();
            let list = match written(INACTIVE_IDS) {
                Some(Value::Int64ListOp(list)) => list,
                Some(whole) => Int64ListOp::explicit(listed(whole)),
                None => Int64ListOp {
                    deleted_items: edited("delete"),
                    ..Int64ListOp::added(["add", "prepend", "append"].into_iter().flat_map(edited))
                },
            };
            if list.explicit {
                ids.clear();
            }
            list.deleted_items.iter().for_each(|id| _ = ids.remove(id));
            ids.extend([list.explicit_items, list.added_items, list.prepended_items, list.appended_items].concat());
        }
    }
    ids
}

fn listed(value: Value) -> Vec<i64> {
    match value {
        Value::Int64(id) => vec![id],
        Value::Int64Vec(ids) => ids,
        _ => Vec::new(),
    }
}
