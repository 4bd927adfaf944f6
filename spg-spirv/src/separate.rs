//! HLSL's registers `b0`, `t0`, `s0` and `u0` all become binding 0. This moves such variables apart.

use std::collections::HashMap;

use rspirv::spirv::{Decoration, Op};

use crate::error::Result;
use crate::index::{Index, globals};
use crate::parse;

/// The module with a new binding for each variable that shares its own with an earlier one of another name.
///
/// The bytes are patched, since parsing drops what reflection still needs. They must be little-endian, as slangc's are.
pub fn separate_bindings(code: &[u8]) -> Result<Vec<u8>> {
    let module = parse::module(code)?;
    let index = Index::new(&module);
    let number = |id, decoration| index.number((id, None), decoration).ok();
    let bound: Vec<_> = globals(&module).filter_map(|(id, _)| Some((id, number(id, Decoration::Binding)?))).collect();
    let mut last = bound.iter().map(|&(_, binding)| binding).max().unwrap_or(0);

    let mut words = code.as_chunks().0.to_vec();
    let mut places: HashMap<_, HashMap<&str, u32>> = HashMap::new();
    for (id, old) in bound {
        let sharers = places.entry((number(id, Decoration::DescriptorSet), old)).or_default();
        let is_first = sharers.is_empty();
        let new = *sharers.entry(index.name((id, None))).or_insert_with(|| {
            last = last.wrapping_add((!is_first).into());
            if is_first { old } else { last }
        });
        let decoration = [4 << 16 | Op::Decorate as u32, id, Decoration::Binding as u32, old].map(u32::to_le_bytes);
        if let Some(at) = words.windows(4).position(|window| window == decoration) {
            words[at + 3] = new.to_le_bytes();
        }
    }
    Ok(words.into_flattened())
}
