//! A file's entry points. Each is compiled by itself, so that none needs a device feature, or fails, for another's sake.

use std::sync::Arc;

use spg_abi::Code;
use spg_spirv::rays::{self as spirv_rays, BuiltIn, Shader, Stage};
use spg_spirv::reflect as spirv;

use super::rays::{self, RayGeneration, Table};
use super::slangc::{Outcome, Output, Slangc};
use super::source::{EntryPoint, Scope, Sources, unqualified};
use super::{body, reflect, usage};
use crate::compiled::{Compiled, Entry};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::source::SourceKind;

pub(super) struct File<'a> {
    pub(super) job: &'a Job<'a>,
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
            let written = self.function(&entry.name, namesakes);
            let name = written.map_or(&entry.name, |function| &function.name);
            // slangc cannot pick one by name if a helper or a built-in, such as `step`, has that name too.
            match if listed.len() > 1 { self.slangc.compile(Some(name))? } else { Outcome::Nothing } {
                Outcome::Compiled(alone) => self.add(&alone, Some(name), &entry.name, written),
                _ => self.add(whole, None, &entry.name, written),
            }
        }
        let shaders = spirv_rays::shaders(&whole.spirv).unwrap_or_default();
        for shader in shaders.iter().filter(|it| it.stage == Stage::RayGeneration) {
            if self.only.is_none_or(|only| only == shader.name) {
                match self.ray_generation(whole, shader, &shaders) {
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
                    self.add(&alone, Some(&function.name), unqualified(&function.name), Some(function));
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
            if self.job.options.for_run_time {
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
        let file = self.job.source.display().to_string();
        self.sources.functions.iter().filter(move |it| it.entry_point.is_some() && it.location.file == file)
    }

    /// The definition of the entry point called `name` that comes after `namesakes` others.
    fn function(&self, name: &str, namesakes: usize) -> Option<&'a Scope> {
        let named = || self.sources.functions.iter().filter(|function| unqualified(&function.name) == name);
        named().filter(|function| function.entry_point.is_some()).nth(namesakes).or_else(|| named().next_back())
    }

    /// `chosen` is the name by which slangc was asked for `output`, and `name` the one that it gives.
    fn add(&mut self, output: &Output, chosen: Option<&str>, name: &str, written: Option<&Scope>) {
        let shaders = spirv_rays::shaders(&output.spirv).unwrap_or_default();
        let is_it = |shader: &&Shader| shader.stage == Stage::Compute && (shaders.len() == 1 || shader.name == name);
        let entry = match shaders.iter().find(is_it).filter(|shader| !shader.calls.is_empty()) {
            Some(shader) => {
                rays::check(shader, &shaders, self.sources).and_then(|()| self.traced("", chosen, name, written, None))
            }
            None => self.entry(&self.slangc, self.sources, output, chosen, name, written),
        };
        match entry {
            Ok(entry) if entry.interface.tracing.is_some() => self.traced.push(entry),
            Ok(entry) => self.compiled.entries.push(entry),
            Err(error) => self.refused.push((name.to_owned(), error)),
        }
    }

    fn ray_generation(&self, whole: &Output, shader: &Shader, all: &[Shader]) -> Result<Entry> {
        rays::check(shader, all, self.sources)?;
        let table = shader.first_call(BuiltIn::TraceRay).map(|_| Table::new(all, &whole.reflection, self.sources));
        let (table, written) = (table.transpose()?, rays::definition(&shader.name, self.sources));
        let (addition, chosen) = RayGeneration { name: &shader.name, written, table: table.as_ref() }.addition();
        let mut entry = self.traced(&addition, Some(&chosen), unqualified(&chosen), written, table.as_ref())?;
        written.map_or(&shader.name, |function| &function.name).clone_into(&mut entry.interface.name);
        Ok(entry)
    }

    /// Compiles an entry point again, with spg's own ray tracing, and with `addition` after the file.
    fn traced(
        &self,
        addition: &str,
        chosen: Option<&str>,
        name: &str,
        written: Option<&Scope>,
        table: Option<&Table<'_>>,
    ) -> Result<Entry> {
        if self.job.kind == SourceKind::SlangModule {
            let message = format!("{} is compiled, and traces rays", self.job.source.display());
            return Err(Error::new(message).help(rays::NEEDS_SOURCE));
        }
        let slangc = Slangc::for_rays(self.job, addition)?;
        let output = match slangc.compile(chosen)? {
            Outcome::Compiled(output) => output,
            Outcome::Refused(error) => return Err(error.help("spg's own ray tracing lacks something that it uses")),
            Outcome::Nothing => {
                return Err(self.job.failure(&format!("`{name}` gives no code with spg's ray tracing")));
            }
        };
        rays::check_replaced(&output.spirv)?;
        let mut sources = self.sources.clone();
        sources.add("spg_rays.slang", addition);
        let mut entry = self.entry(&slangc, &sources, &output, chosen, name, written)?;
        rays::describe(&mut entry.interface, table);
        Ok(entry)
    }

    fn entry(
        &self,
        slangc: &Slangc<'_>,
        sources: &Sources,
        output: &Output,
        chosen: Option<&str>,
        name: &str,
        written: Option<&Scope>,
    ) -> Result<Entry> {
        let job = self.job;
        let unreadable = |error: spg_spirv::Error| job.failure(&error.to_string()).because(error);
        let code = match sources.mentions_register {
            true => spg_spirv::separate_bindings(&output.spirv).map_err(unreadable)?,
            false => output.spirv.clone(),
        };
        let mut compiled = spirv::entry_points(&code).map_err(unreadable)?;
        let mut reflected: Vec<_> = output.reflection.entry_points.iter().collect();
        if reflected.len() > 1 {
            compiled.retain(|entry| entry.name == name);
            reflected.retain(|entry| entry.name == name);
        }
        let ([reflected], [compiled]) = (&reflected[..], &compiled[..]) else {
            return Err(job
                .failure(&format!("slangc did not give exactly one compute entry point called `{name}`"))
                .help("give each entry point a name of its own, and name at most one with `-entry`"));
        };
        let file = &job.source.display().to_string();
        let globals = &output.reflection.parameters;
        let mut interface =
            reflect::interface(&reflect::Accounts { file, globals, reflected, compiled, written, sources })?;
        if let Some(instance) = slangc.named_entry().filter(|name| name.contains('<')) {
            instance.clone_into(&mut interface.name);
        }
        if sources.mentions_wave_size {
            interface.wave_size = slangc.wave_size(chosen, name)?;
        }
        Ok(Entry { interface: body::add(interface, compiled), code: Arc::new(Code::Spirv(code.into())) })
    }
}
