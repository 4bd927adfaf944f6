//! What spg's ray tracing cannot stand in for.

use spg_abi::Location;
use spg_spirv::rays::{BuiltIn, Shader, Stage};

use super::{MODULE, NEEDS_SOURCE, definition};
use crate::error::{Error, Result};
use crate::slang::omissions::error_at;
use crate::slang::source::{Sources, unqualified};

/// Refuses what spg leaves out, in an entry point and in the shaders that its rays may run.
pub(super) fn check(entry: &Shader, all: &[Shader], sources: &Sources) -> Result<()> {
    let trace_ray = entry.first_call(BuiltIn::TraceRay);
    let runs = |it: &&Shader| trace_ray.is_some() && matches!(it.stage, Stage::Ray(_) | Stage::Intersection);
    let mut errors = Vec::new();
    for shader @ Shader { name, stage, calls, .. } in [entry].into_iter().chain(all.iter().filter(runs)) {
        if *stage == Stage::Intersection {
            let location =
                definition(shader, sources).map(|it| &it.location).or(trace_ray).cloned().unwrap_or_default();
            let what = format!("`{name}` is an intersection shader, but spg has no procedural geometry");
            errors.push(error_at(&location, what).help("make the shape of triangles, and remove that shader"));
        }
        errors.extend(calls.iter().find_map(|(built_in, location)| refusal(shader, *built_in, location, sources)));
    }
    Error::gather(errors)
}

fn refusal(shader: &Shader, built_in: BuiltIn, location: &Location, sources: &Sources) -> Option<Error> {
    let name = &shader.name;
    // The lines of an inlined function are still its own.
    let is_inlined = || sources.functions.iter().any(|it| it.holds(location) && unqualified(&it.name) != name);
    let (what, help) = match built_in {
        BuiltIn::LeftOut(built_in, purpose) => (
            format!("`{name}` uses `{built_in}`, but spg leaves out {purpose}"),
            "trace triangles, with `TraceRay` or a `RayQuery`",
        ),
        BuiltIn::TraceRay if shader.stage != Stage::RayGeneration => (
            format!("`{name}` calls `TraceRay`, but spg leaves out recursion"),
            "trace that ray with a `RayQuery`, or return the hit in the payload and trace it from the first shader",
        ),
        BuiltIn::Ending { name: built_in, is_direct } if !is_direct || is_inlined() => (
            format!("`{name}` calls `{built_in}` through another function, from which spg cannot end the shader"),
            "have that function return a `bool`, and make the call in the any-hit shader itself",
        ),
        _ => return None,
    };
    Some(error_at(location, what).help(help))
}

/// Refuses what is left of Vulkan's own ray tracing in the code that was compiled with spg's.
pub(super) fn check_replaced(spirv: &[u8]) -> Result<()> {
    if let Ok(Some(lines)) = spg_spirv::rays::lost_buffer(spirv) {
        let is_users = |line: &Location| MODULE.iter().all(|(file, _)| line.file != *file);
        let location = lines.into_iter().rfind(is_users).unwrap_or_default();
        let what = "slangc loses the geometry of a `RayQuery` that a function starts for its caller";
        return Err(error_at(&location, what).help("mark that function `[ForceInline]`"));
    }
    let shaders = spg_spirv::rays::shaders(spirv).unwrap_or_default();
    match shaders.iter().find_map(|shader| shader.calls.first()) {
        None => Ok(()),
        Some((BuiltIn::ShaderRecord, location)) => {
            let what = "it reads a `vk::shader_record`, but spg has no shader records";
            Err(error_at(location, what).help("remove that attribute, and bind the block like any other"))
        }
        Some((_, location)) => {
            Err(error_at(location, "it traces rays in a module that is compiled").help(NEEDS_SOURCE))
        }
    }
}
