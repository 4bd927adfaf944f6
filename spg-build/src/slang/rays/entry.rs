//! The compute entry point that runs a ray-generation shader.

use super::table::Table;
use crate::slang::source::{Scope, unqualified};

/// The uniform block that holds the launch's size.
pub(super) const SIZE: &str = "spgLaunchSize";

/// `spg-runtime/src/plan/ray_grid.rs` lays these over the launch.
const THREADS: u32 = 64;

/// The text that follows the user's file, and the name of its entry point.
pub(super) fn addition(name: &str, written: Option<&Scope>, table: Option<&Table<'_>>) -> (String, String) {
    let name = written.map_or(name, |function| &function.name);
    let entry = format!("spg_trace_{}", unqualified(name));
    let parameters = written.map_or(&[][..], |function| &function.members);
    let declared: String = parameters.iter().map(|it| format!(", {}", it.declaration)).collect();
    let passed: Vec<&str> = parameters.iter().map(|it| it.name.as_str()).collect();
    let function = format!(
        "[shader(\"compute\")] [numthreads({THREADS}, 1, 1)]
        void {entry}(uint3 spgGroup: SV_GroupID, uint spgThread: SV_GroupIndex{declared}) {{
            if (spg_rays::begin({SIZE}, spgGroup, spgThread, {THREADS})) {}({});
        }}",
        unqualified(name),
        passed.join(", "),
    );
    let table = table.map(Table::text).unwrap_or_default();
    let (function, entry) = beside(name, &function, &entry);
    (format!("ConstantBuffer<uint4> {SIZE};\n{table}\n{function}\n"), entry)
}

/// Puts a function into the namespace of `neighbour`, whose names it uses. Gives that text, and its own full name.
pub(super) fn beside(neighbour: &str, function: &str, name: &str) -> (String, String) {
    match neighbour.rsplit_once("::") {
        Some((namespace, _)) => (format!("namespace {namespace} {{ {function} }}"), format!("{namespace}::{name}")),
        None => (function.to_owned(), name.to_owned()),
    }
}
