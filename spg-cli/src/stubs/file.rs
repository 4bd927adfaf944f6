//! The text of a `.pyi` file.

use std::collections::BTreeMap;

use spg::named::{Kernel, Module, Parameter};
use spg_abi::Type;

use super::annotation::{annotation, struct_name};
use super::names::{attribute, keywords, unused};

const HEAD: &str = "# ruff: noqa
import typing
from collections.abc import Iterator, Sequence
from enum import Enum
from typing import Any, Literal

import numpy as np
from spg import Kernel, Sampler
from spg.rays import Geometry
from spg.typing import Bool, Buffer, Float, Int, Record, Several, Texture

class _Module:
    def __getitem__(self, name: str) -> Kernel: ...
    def __iter__(self) -> Iterator[str]: ...
";

pub(super) fn stub(module: &Module) -> String {
    let (mut structs, mut classes, mut attributes) = (BTreeMap::new(), String::new(), String::new());
    for kernel in module.kernels() {
        let Some(name) = attribute(module, kernel) else { continue };
        kernel.parameters().for_each(|parameter| add_structs(parameter.ty(), &mut structs));
        classes += &class(&name, kernel);
        attributes += &format!("    {name}: _Kernel_{name}\n");
    }
    let source = module.path().file_name().unwrap_or_default().to_string_lossy();
    let structs: String = structs.into_values().collect();
    let all = format!("class Kernels(_Module):\n    \"\"\"What `spg.load` gives.\"\"\"\n\n{attributes}");
    format!("# Written by `spg stubs` from {source:?}.\n{HEAD}{structs}{classes}\n{all}")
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
    let keywords = keywords(kernel.parameters());
    let line = |(keyword, it): (_, Parameter)| format!("        {keyword}: {},\n", annotation(it.ty()));
    let parameters: String = keywords.iter().zip(kernel.parameters()).map(line).collect();
    let this = unused("self", &keywords);
    let star = if parameters.is_empty() { "" } else { "        *,\n" };
    let docs = docstring(kernel).replace('\\', "\\\\").replace('"', "\\\"");
    let docs: Vec<String> = docs.lines().map(|line| format!("        {line}").trim_end().to_owned()).collect();
    let call = format!("    def __call__(\n        {this},\n        /,\n{star}{parameters}    ) -> None:");
    format!("\nclass _Kernel_{name}(Kernel):\n{call}\n        \"\"\"{}\"\"\"\n", docs.join("\n").trim_start())
}

fn add_structs(ty: &Type, structs: &mut BTreeMap<String, String>) {
    match ty.innermost() {
        Type::Resource(resource) if resource.kind.is_geometry() => {}
        Type::Resource(resource) => resource.kind.elements().into_iter().for_each(|(ty, _)| add_structs(ty, structs)),
        Type::Struct(structure) => {
            let members = structure.fields.iter().map(|field| format!("{:?}: {}", field.name, annotation(&field.ty)));
            let (name, members) = (struct_name(structure), members.collect::<Vec<_>>().join(", "));
            structs.insert(name.clone(), format!("\n{name} = typing.TypedDict(\"{name}\", {{{members}}})\n"));
            structure.fields.iter().for_each(|field| add_structs(&field.ty, structs));
        }
        _ => {}
    }
}
