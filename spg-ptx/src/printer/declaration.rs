//! Signatures, variables and their initial values.

use std::collections::HashMap;

use super::Edits;
use crate::{Function, Initializer, Relocation, Space, Type, Variable};

/// All that comes before a function's body.
pub(super) fn signature(function: &Function, edits: &Edits) -> String {
    let declare = |param: &Variable| variable(param, &param.name);
    let returns: Vec<_> = function.returns.iter().map(declare).collect();
    let params: Vec<_> = function.params.iter().map(declare).chain(edits.params.iter().cloned()).collect();
    let mut text = function.linkage.prefix().to_owned() + if function.is_entry { ".entry " } else { ".func " };
    if !function.attribute.is_empty() {
        text += &format!("{} ", function.attribute);
    }
    if !returns.is_empty() {
        text += &format!("({}) ", returns.join(", "));
    }
    text += &format!("{}({})", function.name, params.join(", "));
    for (directive, block) in [(".maxntid", function.max_block), (".reqntid", function.required_block)] {
        text.extend(block.map(|[x, y, z]| format!("\n{directive} {x}, {y}, {z}")));
    }
    let directives = function.directives.iter().map(|it| &**it).chain(edits.directives.iter().map(String::as_str));
    text.extend(directives.map(|directive| format!("\n{directive}")));
    text
}

/// A declaration under this name, without its `;`. An array has one axis.
pub(super) fn variable(variable: &Variable, name: &str) -> String {
    let Variable { space, ty, count, align, is_array, attribute, pointee, .. } = variable;
    let is_aligned = *space != Space::Reg && (*is_array || *align != ty.size());
    let words = [
        format!("{}.{}", variable.linkage.prefix(), space.name()),
        attribute.to_string(),
        if is_aligned { format!(".align {align}") } else { String::new() },
        format!(".{}", ty.name()),
        pointee.to_string(),
        match (is_array, count) {
            (false, _) => name.to_owned(),
            (true, 0) => format!("{name}[]"),
            (true, count) => format!("{name}[{count}]"),
        },
        match variable.initializer.as_ref().filter(|it| !it.bytes.is_empty()) {
            Some(initializer) if *is_array => format!("= {{{}}}", values(initializer, *ty)),
            Some(initializer) => format!("= {}", values(initializer, *ty)),
            None => String::new(),
        },
    ];
    words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn values(Initializer { bytes, relocations }: &Initializer, ty: Type) -> String {
    let size = ty.size() as usize;
    let addresses: HashMap<usize, &Relocation> = relocations.iter().map(|it| (it.at / size, it)).collect();
    let value = |(index, bytes): (usize, &[u8])| {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        match (addresses.get(&index), ty) {
            (Some(relocation), _) => address(relocation, size),
            (None, Type::F32) => format!("0f{bits:08X}"),
            (None, Type::F64) => format!("0d{bits:016X}"),
            (None, _) => bits.to_string(),
        }
    };
    bytes.chunks(size).enumerate().map(value).collect::<Vec<_>>().join(", ")
}

fn address(Relocation { symbol, addend, generic, shift, .. }: &Relocation, size: usize) -> String {
    let mut text = if *generic { format!("generic({symbol})") } else { symbol.to_string() };
    if *addend != 0 {
        text += &format!("+{addend}");
    }
    if size == 1 { format!("{:#X}({text})", 0xFF_u64 << shift) } else { text }
}
