//! The text of a `.pyi` file.

use std::collections::BTreeMap;

use spg::named::{Kernel, Module, Parameter};
use spg_abi::Type;

use super::annotation::{annotation, struct_name};
use super::names::{attribute, keyword};

const IMPORTS: &str = "# ruff: noqa
from collections.abc import Sequence
from typing import Any, Literal, TypedDict

import numpy as np
from spg import Kernel, Sampler
from spg.typing import Bool, Buffer, Float, Int, Record, Several, Texture
";

pub(super) fn stub(module: &Module) -> String {
    let (mut structs, mut classes, mut attributes) = (BTreeMap::new(), String::new(), String::new());
    for kernel in module.kernels() {
        let Some(name) = attribute(module, kernel) else { continue };
        kernel.parameters().for_each(|parameter| add_structs(parameter.ty(), &mut structs));
        classes += &class(&name, kernel);
        attributes += &format!("    {name}: _{name}\n");
    }
    let source = module.path().file_name().unwrap_or_default().to_string_lossy();
    let structs: String = structs.into_values().collect();
    let all = format!("class Kernels:\n    def __getitem__(self, name: str) -> Kernel: ...\n{attributes}");
    format!("# Written by `spg stubs` from {source:?}.\n{IMPORTS}{structs}{classes}\n{all}")
}

/// Its comment, and the declaration and comment of each parameter.
pub fn docstring(kernel: &Kernel) -> String {
    let line = |parameter: Parameter| {
        let written = if parameter.is_written() { " (written)" } else { "" };
        let docs: String = parameter.docs().lines().map(|line| format!("\n    {line}")).collect();
        format!("{}{written}{docs}", parameter.declaration())
    };
    let parameters: Vec<String> = kernel.parameters().map(line).collect();
    format!("{}\n\n{}", kernel.interface().docs.trim(), parameters.join("\n")).trim().to_owned()
}

fn class(name: &str, kernel: &Kernel) -> String {
    let line = |it: Parameter| format!("        {}: {},\n", keyword(&it.name()), annotation(it.ty()));
    let parameters: String = kernel.parameters().map(line).collect();
    let star = if parameters.is_empty() { "" } else { "        *,\n" };
    let docs = docstring(kernel).replace('\\', "\\\\").replace('"', "\\\"");
    let docs: Vec<String> = docs.lines().map(|line| format!("        {line}").trim_end().to_owned()).collect();
    let call = format!("    def __call__(\n        _self,\n        /,\n{star}{parameters}    ) -> None:");
    format!("\nclass _{name}(Kernel):\n{call}\n        \"\"\"{}\"\"\"\n", docs.join("\n").trim_start())
}

fn add_structs(ty: &Type, structs: &mut BTreeMap<String, String>) {
    match ty.innermost() {
        Type::Resource(resource) => resource.kind.elements().into_iter().for_each(|(ty, _)| add_structs(ty, structs)),
        Type::Struct(structure) => {
            let members = structure.fields.iter().map(|field| format!("{:?}: {}", field.name, annotation(&field.ty)));
            let (name, members) = (struct_name(structure), members.collect::<Vec<_>>().join(", "));
            structs.insert(name.clone(), format!("\n{name} = TypedDict(\"{name}\", {{{members}}})\n"));
            structure.fields.iter().for_each(|field| add_structs(&field.ty, structs));
        }
        _ => {}
    }
}
