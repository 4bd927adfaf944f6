//! Compiling and reflecting Slang.
//!
//! Three accounts of a shader are joined. slangc's JSON lists every declaration, used or not. The SPIR-V has the
//! descriptors, offsets and strides that the GPU obeys. The source has the comments and the names of enums.

mod bare;
mod json;
mod omissions;
mod places;
mod reflect;
mod resources;
mod slangc;
mod source;
mod staging;
mod usage;
mod values;

use std::path::Path;
use std::sync::Arc;

use spg_abi::{Code, Language};
use spg_spirv::reflect as spirv;
pub use usage::own_interfaces;

use self::slangc::{Output, Slangc};
use self::source::{Scope, Sources, unqualified};
use crate::compiled::{Compiled, Entry};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::source::SourceKind;
use crate::text;

pub(crate) fn compile(job: &Job) -> Result<Compiled> {
    if job.kind == SourceKind::Spirv {
        return precompiled(job);
    }
    let mut compiled = Compiled::new(Language::Slang);
    let slangc = Slangc::new(job)?;
    let Some(whole) = slangc.compile_all()? else {
        compiled.dependencies = slangc.imports();
        return Ok(compiled);
    };
    let sources = read_sources(job.source, &whole);
    let reflected = &whole.reflection.entry_points;
    for (index, entry) in reflected.iter().enumerate().filter(|(_, entry)| entry.stage == "compute") {
        let namesakes = reflected[..index].iter().filter(|earlier| earlier.name == entry.name).count();
        let written = function(&sources, &entry.name, namesakes);
        // Each entry point gets SPIR-V of its own, so that it never needs a device feature for another's sake.
        let name = written.map_or(&entry.name, |function| &function.name);
        let alone = if reflected.len() > 1 { slangc.compile_entry(name)? } else { None };
        compiled.entries.push(entry_point(job, alone.as_ref().unwrap_or(&whole), &entry.name, written, &sources)?);
    }
    Ok(Compiled { dependencies: whole.dependencies, warnings: whole.warnings, ..compiled })
}

fn read_sources(main: &Path, output: &Output) -> Sources {
    let mut sources = Sources::default();
    let others = output.dependencies.iter().map(|path| path.as_path()).filter(|path| *path != main);
    for path in std::iter::once(main).chain(others).filter(|path| SourceKind::of(path) != Some(SourceKind::SlangModule))
    {
        if let Ok(bytes) = std::fs::read(path) {
            sources.add(&path.display().to_string(), &text::decode(&bytes));
        }
    }
    sources
}

/// The definition of the entry point called `name` that comes after `namesakes` others.
fn function<'a>(sources: &'a Sources, name: &str, namesakes: usize) -> Option<&'a Scope> {
    let named = || sources.functions.iter().filter(|function| unqualified(&function.name) == name);
    named().filter(|function| function.is_entry_point).nth(namesakes).or_else(|| named().next_back())
}

fn entry_point(job: &Job, output: &Output, name: &str, written: Option<&Scope>, sources: &Sources) -> Result<Entry> {
    let mut compiled = spirv::entry_points(&output.spirv).map_err(|error| job.failure(&error.to_string()))?;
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
    let (file, globals) = (&job.source.display().to_string(), &output.reflection.parameters);
    let interface = reflect::interface(&reflect::Accounts { file, globals, reflected, compiled, written, sources })?;
    Ok(Entry { interface, code: Arc::new(Code::Spirv(output.spirv.clone().into())) })
}

fn precompiled(job: &Job) -> Result<Compiled> {
    let file = job.source.display().to_string();
    let bytes = std::fs::read(job.source).map_err(|cause| Error::io("read", job.source, cause))?;
    let entry_points = spirv::entry_points(&bytes).map_err(|error| {
        Error::new(format!("cannot read {file}: {error}")).help("compile it again, with `slangc -target spirv`")
    })?;
    if entry_points.is_empty() {
        return Err(Error::new(format!("{file} has no compute entry point")).help("compile it with `-stage compute`"));
    }
    let code = Arc::new(Code::Spirv(bytes.into()));
    let entry = |entry| Ok(Entry { interface: bare::interface(&file, entry)?, code: code.clone() });
    Ok(Compiled { entries: entry_points.iter().map(entry).collect::<Result<_>>()?, ..Compiled::new(Language::Slang) })
}
