//! A file's entry points. Each is compiled by itself, so that none needs a device feature, or fails, for another's sake.

use spg_spirv::rays::{self as spirv_rays, Shader, Stage};

use super::entry::Wanted;
use super::rays::{self, Tracer};
use super::slangc::{Outcome, Output, Slangc};
use super::source::{EntryPoint, Scope, Sources};
use super::usage;
use crate::compiled::{Compiled, Entry};
use crate::error::{Error, Result};

pub(super) struct File<'a> {
    pub(super) slangc: Slangc<'a>,
    pub(super) sources: &'a Sources,
    /// The ray-generation shader that is wanted, if no other entry point is.
    pub(super) only: Option<&'a str>,
    pub(super) compiled: Compiled,
    /// The entry points that trace rays. They come last, and change nothing about the others.
    pub(super) traced: Vec<Entry>,
    /// The compute entry points that cannot be used, and why.
    pub(super) refused: Vec<(String, Error)>,
    /// The same for ray-generation shaders.
    pub(super) untraceable: Vec<(String, Error)>,
}

impl<'a> File<'a> {
    /// Adds the entry points of a file that compiles as a whole.
    pub(super) fn add_listed(&mut self, whole: &Output) -> Result<()> {
        self.compiled.warnings.clone_from(&whole.warnings);
        let listed = &whole.reflection.entry_points;
        let is_wanted = self.only.is_none();
        for (index, entry) in listed.iter().enumerate().filter(|(_, entry)| is_wanted && entry.stage == "compute") {
            let namesakes = listed[..index].iter().filter(|earlier| earlier.name == entry.name).count();
            let written = self.sources.entry_point(&entry.name, namesakes);
            let name = written.map_or(&entry.name, |function| &function.name);
            let wanted = Wanted { chosen: None, name: &entry.name, written };
            // slangc cannot pick one by name if a helper or a built-in, such as `step`, has that name too.
            match if listed.len() > 1 { self.slangc.compile(Some(name))? } else { Outcome::Nothing } {
                Outcome::Compiled(alone) => self.add(&alone, Wanted { chosen: Some(name), ..wanted }),
                _ => self.add(whole, wanted),
            }
        }
        let shaders = spirv_rays::shaders(&whole.spirv).unwrap_or_default();
        for shader in shaders.iter().filter(|it| it.stage == Stage::RayGeneration) {
            if self.only.is_none_or(|only| only == shader.name) {
                match self.tracer().ray_generation(shader, &shaders, &whole.reflection) {
                    Ok(entry) => self.traced.push(entry),
                    Err(error) => self.untraceable.push((shader.name.clone(), error)),
                }
            }
        }
        Ok(())
    }

    /// Adds the compute entry points that the source shows, since slangc lists none unless it can compile them all.
    pub(super) fn add_written(&mut self, failure: Option<Error>) -> Result<()> {
        let is_named = self.slangc.named_entry().or(self.only).is_some();
        let has_others = self.written_entry_points().count() > 1 && !is_named;
        for function in
            self.written_entry_points().filter(|it| has_others && it.entry_point == Some(EntryPoint::Compute))
        {
            match self.slangc.compile(Some(&function.name))? {
                Outcome::Compiled(alone) => {
                    self.add(&alone, Wanted::named(&function.name, Some(function)));
                    self.compiled.dependencies.extend(alone.dependencies);
                    self.compiled.warnings.extend(alone.warnings);
                }
                Outcome::Refused(error) => self.refused.push((function.name.clone(), error)),
                Outcome::Nothing => {}
            }
        }
        self.compiled.warnings.sort();
        self.compiled.warnings.dedup();
        let Some(failure) = failure else { return Ok(()) };
        if self.is_empty() && self.refused.is_empty() {
            return Err(failure);
        }
        for function in self.written_entry_points().filter(|it| rays::is_ray_generation(it)) {
            self.untraceable.push((function.name.clone(), Error::new(failure.to_string())));
        }
        Ok(())
    }

    /// Fails only if it leaves no entry point to use.
    pub(super) fn finish(mut self) -> Result<Compiled> {
        if self.is_empty() {
            // A folder of kernels may hold the ray shaders of a renderer, and must still build.
            if self.slangc.job.options.for_run_time {
                self.refused.append(&mut self.untraceable);
            }
            Error::gather(self.refused.drain(..).map(|(_, error)| error))?;
            let generic = self.written_entry_points().filter(|it| it.entry_point == Some(EntryPoint::Generic));
            self.compiled.warnings.extend(generic.map(|Scope { name, location, .. }| {
                format!("{location}: `{name}` is generic; name an instance of it, or call it from an entry point")
            }));
        }
        let written = self.written_entry_points().count();
        let ray_shaders = self.written_entry_points().filter(|it| rays::is_run_by_a_ray(it)).count();
        for (entries, others) in [(&mut self.compiled.entries, written), (&mut self.traced, written - ray_shaders)] {
            if others > entries.len() {
                usage::mark_spare(entries);
            }
        }
        self.compiled.entries.append(&mut self.traced);
        for (name, error) in self.refused.into_iter().chain(self.untraceable) {
            self.compiled.warnings.push(format!("`{name}` is left out: {error}"));
            self.compiled.left_out.push(name);
        }
        Ok(self.compiled)
    }

    fn is_empty(&self) -> bool {
        self.compiled.entries.is_empty() && self.traced.is_empty()
    }

    fn written_entry_points(&self) -> impl Iterator<Item = &'a Scope> + use<'a> {
        // Those of an imported module are not this file's.
        let file = self.slangc.job.source.display().to_string();
        self.sources.functions.iter().filter(move |it| it.entry_point.is_some() && it.location.file == file)
    }

    fn add(&mut self, output: &Output, wanted: Wanted<'_>) {
        let shaders = spirv_rays::shaders(&output.spirv).unwrap_or_default();
        let is_it = |it: &&Shader| it.stage == Stage::Compute && (shaders.len() == 1 || it.name == wanted.name);
        let added = match shaders.iter().find(is_it).filter(|shader| !shader.calls.is_empty()) {
            Some(shader) => self.tracer().compute(shader, wanted).map(|entry| self.traced.push(entry)),
            None => wanted.read(&self.slangc, self.sources, output).map(|entry| self.compiled.entries.push(entry)),
        };
        self.refused.extend(added.err().map(|error| (wanted.name.to_owned(), error)));
    }

    fn tracer(&self) -> Tracer<'a> {
        Tracer { job: self.slangc.job, sources: self.sources }
    }
}
