//! Shaders that trace rays, as compute shaders.
//!
//! slangc first compiles the file as it is, which shows what each entry point does. One that traces is then compiled
//! again, with `spg_rays.slang` in place of the built-ins.

mod entry;
mod table;

use spg_abi::{Interface, Location, RayStage, Tracing};
use spg_spirv::rays::{BuiltIn, Shader, Stage};

pub(super) use self::entry::RayGeneration;
pub(super) use self::table::Table;
use super::omissions::error_at;
use super::source::{Scope, Sources, unqualified};
use crate::error::{Error, Result};

/// The module, by the names of its files.
pub(super) const MODULE: [(&str, &str); 2] =
    [("spg_rays.slang", include_str!("spg_rays.slang")), ("spg_rays_walk.slang", include_str!("spg_rays_walk.slang"))];

pub(super) const NEEDS_SOURCE: &str = "give spg the `.slang` source of all that traces rays";

/// These end a shader, which a function cannot do.
pub(super) const DEFINES: [&str; 2] =
    ["-DIgnoreHit=return spg_rays::ignoreHit", "-DAcceptHitAndEndSearch=return spg_rays::acceptHitAndEndSearch"];

pub(super) fn is_ray_generation(function: &Scope) -> bool {
    function.stage.as_deref() == Some("raygeneration")
}

pub(super) fn is_run_by_a_ray(function: &Scope) -> bool {
    let stages = [RayStage::Miss, RayStage::ClosestHit, RayStage::AnyHit];
    stages.iter().any(|stage| function.stage.as_deref() == Some(stage.name()))
}

/// Refuses what spg leaves out, in an entry point and in the shaders that its rays may run.
pub(super) fn check(entry: &Shader, all: &[Shader], sources: &Sources) -> Result<()> {
    let trace_ray = entry.first_call(BuiltIn::TraceRay);
    let runs = |it: &&Shader| trace_ray.is_some() && matches!(it.stage, Stage::Ray(_) | Stage::Intersection);
    let mut errors = Vec::new();
    for shader @ Shader { name, stage, calls } in [entry].into_iter().chain(all.iter().filter(runs)) {
        if *stage == Stage::Intersection {
            let location = definition(name, sources).map(|it| &it.location).or(trace_ray).cloned().unwrap_or_default();
            let what = format!("`{name}` is an intersection shader, but spg has no procedural geometry");
            errors.push(error_at(&location, what).help("make the shape of triangles, and remove that shader"));
        }
        errors.extend(calls.iter().find_map(|(built_in, location)| refusal(shader, *built_in, location, sources)));
    }
    Error::gather(errors)
}

fn refusal(shader: &Shader, built_in: BuiltIn, location: &Location, sources: &Sources) -> Option<Error> {
    let name = &shader.name;
    let (what, help) = match built_in {
        BuiltIn::LeftOut(built_in, purpose) => (
            format!("`{name}` uses `{built_in}`, but spg leaves out {purpose}"),
            "trace triangles, with `TraceRay` or a `RayQuery`",
        ),
        BuiltIn::TraceRay if shader.stage != Stage::RayGeneration => (
            format!("`{name}` calls `TraceRay`, but spg leaves out recursion"),
            "trace that ray with a `RayQuery`, or return the hit in the payload and trace it from the first shader",
        ),
        BuiltIn::Ending(built_in) if !is_in_any_hit(location, sources) => (
            format!("`{name}` calls `{built_in}` through another function, from which spg cannot end the shader"),
            "have that function return a `bool`, and make the call in the any-hit shader itself",
        ),
        _ => return None,
    };
    Some(error_at(location, what).help(help))
}

/// Refuses what is left of Vulkan's own ray tracing in the code that was compiled with spg's.
pub(super) fn check_replaced(spirv: &[u8]) -> Result<()> {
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

fn is_in_any_hit(location: &Location, sources: &Sources) -> bool {
    let before = sources.functions.iter().filter(|it| it.location.file == location.file);
    let around = before.filter(|it| it.location.line <= location.line).max_by_key(|it| it.location.line);
    around.is_some_and(|function| function.stage.as_deref() == Some(RayStage::AnyHit.name()))
}

/// The source of the entry point that slangc calls `name`.
pub(super) fn definition<'a>(name: &str, sources: &'a Sources) -> Option<&'a Scope> {
    let named = || sources.functions.iter().filter(|function| unqualified(&function.name) == name);
    named().find(|function| function.entry_point.is_some()).or_else(|| named().next_back())
}

/// Takes what spg added out of a ray-generation shader's parameters, and notes where launches fill that in.
pub(super) fn describe(interface: &mut Interface, table: Option<&Table<'_>>) {
    interface.specializations.sort_by_key(|constant| constant.id);
    let size = interface.params.extract_if(.., |param| param.name == entry::SIZE).last();
    interface.tracing = Some(Box::new(Tracing {
        dimensions: size.map(|param| param.offset),
        calls_trace_ray: table.is_some(),
        shaders: table.map(Table::shaders).unwrap_or_default(),
    }));
}
