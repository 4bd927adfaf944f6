//! Shaders that trace rays, as compute shaders.
//!
//! slangc first compiles the file as it is, which shows what each entry point does. One that traces is then compiled
//! again, with `spg_rays.slang` in place of the built-ins.

mod entry;
mod refusals;
mod table;

use spg_abi::{Interface, RayStage, Tracing};
use spg_spirv::rays::{BuiltIn, Shader};

use self::table::Table;
use super::entry::Wanted;
use super::json::Reflection;
use super::slangc::{Outcome, Slangc};
use super::source::{Scope, Sources, unqualified};
use crate::compiled::Entry;
use crate::error::{Error, Result};
use crate::job::Job;
use crate::source::SourceKind;

/// The module, by the names of its files.
pub(super) const MODULE: [(&str, &str); 2] =
    [("spg_rays.slang", include_str!("spg_rays.slang")), ("spg_rays_walk.slang", include_str!("spg_rays_walk.slang"))];

pub(super) const NEEDS_SOURCE: &str = "give spg the `.slang` source of all that traces rays";

/// These end a shader, which a function cannot do.
const ENDINGS: [&str; 2] =
    ["-DIgnoreHit=return spg_rays::ignoreHit", "-DAcceptHitAndEndSearch=return spg_rays::acceptHitAndEndSearch"];

pub(super) fn is_ray_generation(function: &Scope) -> bool {
    function.stage.as_deref() == Some("raygeneration")
}

pub(super) fn is_run_by_a_ray(function: &Scope) -> bool {
    let stages = [RayStage::Miss, RayStage::ClosestHit, RayStage::AnyHit];
    stages.iter().any(|stage| function.stage.as_deref() == Some(stage.name()))
}

/// The source of an entry point. Its lines tell it from a namesake, as in the other branch of an `#if`.
fn definition<'a>(shader: &Shader, sources: &'a Sources) -> Option<&'a Scope> {
    let mut named = sources.functions.iter().filter(|function| unqualified(&function.name) == shader.name);
    let compiled = named.find(|it| it.entry_point.is_some() && shader.lines.iter().any(|line| it.holds(line)));
    compiled.or_else(|| sources.entry_point(&shader.name, 0))
}

/// Compiles a file's entry points again, with spg's own ray tracing.
pub(super) struct Tracer<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) sources: &'a Sources,
}

impl Tracer<'_> {
    pub(super) fn compute(&self, shader: &Shader, wanted: Wanted<'_>) -> Result<Entry> {
        refusals::check(shader, &[], self.sources)?;
        self.compile(wanted, "", None)
    }

    pub(super) fn ray_generation(&self, shader: &Shader, all: &[Shader], reflection: &Reflection) -> Result<Entry> {
        refusals::check(shader, all, self.sources)?;
        let table = shader.first_call(BuiltIn::TraceRay).map(|call| Table::new(call, all, reflection, self.sources));
        let (table, written) = (table.transpose()?, definition(shader, self.sources));
        let (addition, chosen) = entry::addition(&shader.name, written, table.as_ref());
        let mut entry = self.compile(Wanted::named(&chosen, written), &addition, table.as_ref())?;
        written.map_or(&shader.name, |function| &function.name).clone_into(&mut entry.interface.name);
        Ok(entry)
    }

    /// `addition` follows the file's own text.
    fn compile(&self, wanted: Wanted<'_>, addition: &str, table: Option<&Table<'_>>) -> Result<Entry> {
        let job = self.job;
        if job.kind == SourceKind::SlangModule {
            return Err(Error::new(format!("{} is compiled, and traces rays", job.source.display())).help(NEEDS_SOURCE));
        }
        let slangc = Slangc::for_rays(job, addition, if table.is_some() { &ENDINGS } else { &[] })?;
        let output = match slangc.compile(wanted.chosen)? {
            Outcome::Compiled(output) => output,
            Outcome::Refused(error) => return Err(error.help("spg's own ray tracing lacks something that it uses")),
            Outcome::Nothing => {
                return Err(job.failure(&format!("`{}` gives no code with spg's ray tracing", wanted.name)));
            }
        };
        refusals::check_replaced(&output.spirv)?;
        let mut sources = self.sources.clone();
        sources.add("spg_rays.slang", addition);
        let mut entry = wanted.read(&slangc, &sources, &output)?;

        // Launches fill in the size themselves, so it is no parameter.
        let Interface { specializations, params, tracing, .. } = &mut entry.interface;
        specializations.sort_by_key(|constant| constant.id);
        *tracing = Some(Box::new(Tracing {
            dimensions: params.extract_if(.., |param| param.name == entry::SIZE).last().map(|param| param.offset),
            calls_trace_ray: table.is_some(),
            shaders: table.map(Table::shaders).unwrap_or_default(),
        }));
        Ok(entry)
    }
}
