//! A file's entry points. Each is compiled by itself, so that none needs a device feature, or fails, for another's sake.

use std::sync::Arc;

use spg_abi::Code;
use spg_spirv::reflect as spirv;

use super::slangc::{Outcome, Output, Slangc};
use super::source::{EntryPoint, Scope, Sources, unqualified};
use super::{body, reflect, usage};
use crate::compiled::{Compiled, Entry};
use crate::error::{Error, Result};
use crate::job::Job;

pub(super) struct File<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) slangc: Slangc<'a>,
    pub(super) sources: &'a Sources,
    pub(super) compiled: Compiled,
    /// The entry points that cannot be used, and why.
    pub(super) refused: Vec<(String, Error)>,
}

impl<'a> File<'a> {
    /// Adds the compute entry points of a file that compiles as a whole.
    pub(super) fn add_listed(&mut self, whole: &Output) -> Result<()> {
        self.compiled.warnings.clone_from(&whole.warnings);
        let listed = &whole.reflection.entry_points;
        for (index, entry) in listed.iter().enumerate().filter(|(_, entry)| entry.stage == "compute") {
            let namesakes = listed[..index].iter().filter(|earlier| earlier.name == entry.name).count();
            let written = self.function(&entry.name, namesakes);
            let name = written.map_or(&entry.name, |function| &function.name);
            // slangc cannot pick one by name if a helper or a built-in, such as `step`, has that name too.
            match if listed.len() > 1 { self.slangc.compile(Some(name))? } else { Outcome::Nothing } {
                Outcome::Compiled(alone) => self.add(&alone, Some(name), &entry.name, written),
                _ => self.add(whole, None, &entry.name, written),
            }
        }
        Ok(())
    }

    /// Adds the compute entry points that the source shows, since slangc lists none unless it can compile them all.
    pub(super) fn add_written(&mut self, failure: Option<Error>) -> Result<()> {
        let has_others = self.written_entry_points().count() > 1 && self.slangc.named_entry().is_none();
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
        failure.filter(|_| self.compiled.entries.is_empty() && self.refused.is_empty()).map_or(Ok(()), Err)
    }

    /// Fails only if it leaves no entry point to use.
    pub(super) fn finish(mut self) -> Result<Compiled> {
        if self.compiled.entries.is_empty() {
            Error::gather(self.refused.drain(..).map(|(_, error)| error))?;
            let generic = self.written_entry_points().filter(|it| it.entry_point == Some(EntryPoint::Generic));
            self.compiled.warnings.extend(generic.map(|Scope { name, location, .. }| {
                format!("{location}: `{name}` is generic; name an instance of it, or call it from an entry point")
            }));
        }
        if self.written_entry_points().count() > self.compiled.entries.len() {
            usage::mark_spare(&mut self.compiled.entries);
        }
        for (name, error) in self.refused {
            self.compiled.warnings.push(format!("`{name}` is left out: {error}"));
            self.compiled.left_out.push(name);
        }
        Ok(self.compiled)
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
        match self.entry(output, chosen, name, written) {
            Ok(entry) => self.compiled.entries.push(entry),
            Err(error) => self.refused.push((name.to_owned(), error)),
        }
    }

    fn entry(&self, output: &Output, chosen: Option<&str>, name: &str, written: Option<&Scope>) -> Result<Entry> {
        let Self { job, sources, slangc, .. } = self;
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
