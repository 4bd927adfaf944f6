//! Makes openusd go by a prim's `variantSets`.
//!
//! USD applies the sets that this list names, the first being strongest. openusd applies every `variantSet` block, in
//! the order of the file, which USD writes alphabetically.

use openusd::pcp::{Node, PrimIndex};
use openusd::sdf::{ChildrenKey, FieldKey, LayerEdit, Path, Value};
use openusd::tf::Token;
use openusd::usd::Stage;
use spg_runtime::Result;

use super::nodes::{field, layers};
use crate::scene::mistake::wrong;

/// Corrects the layers of a prim, and tells whether it must be composed again.
pub(super) fn follow_lists(stage: &Stage, index: &PrimIndex) -> Result<bool> {
    let mut is_edited = false;
    for node in index.all_nodes() {
        for path in node.path().ancestors() {
            is_edited |= follow_list(stage, node, &path)?;
        }
    }
    Ok(is_edited)
}

fn follow_list(stage: &Stage, node: &Node, path: &Path) -> Result<bool> {
    let (blocks_key, list_key) = (ChildrenKey::VariantSetChildren.as_str(), FieldKey::VariantSetNames.as_str());
    let list = |value: Value| match value {
        Value::StringListOp(list) => Some(list.map(Token::from)),
        other => other.try_as_token_list_op(),
    };
    let (mut holders, mut lists, mut applied) = (Vec::new(), Vec::new(), Vec::new());
    for layer in layers(stage, node) {
        let own = field(&layer, path, list_key).and_then(list);
        if let Some(Value::TokenVec(mut blocks)) = field(&layer, path, blocks_key) {
            blocks.retain(|name| !applied.contains(name));
            applied.extend(blocks);
            holders.push((layer.identifier().to_owned(), own.clone().unwrap_or_default()));
        }
        lists.extend(own);
    }
    let named = lists.iter().rev().fold(Vec::new(), |weaker, list| list.compose_over(&weaker));
    if holders.is_empty() || applied == named {
        return Ok(false);
    }
    for (identifier, mut list) in holders {
        // openusd composes anew only if the list changes too, so it deletes a name that no set can have.
        list.deleted_items.push(Token::default());
        let correct = |edit: &mut LayerEdit| {
            edit.data_mut().set_field(path, blocks_key, Value::TokenVec(named.clone()));
            edit.data_mut().set_field(path, list_key, Value::TokenListOp(list));
            Ok(())
        };
        stage.layer_mut(&identifier).map(|mut layer| layer.edit(correct)).transpose().map_err(wrong)?;
    }
    Ok(true)
}
