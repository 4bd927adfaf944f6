//! Compiling and reflecting Slang.
//!
//! Three accounts of a shader are joined. slangc's JSON lists every declaration, used or not. The SPIR-V has the
//! descriptors, offsets and strides that the GPU obeys. The source has the comments and the names of enums.

mod bare;
mod body;
mod entries;
mod entry;
mod json;
mod numeric;
mod omissions;
mod on_cuda;
mod places;
mod rays;
mod reflect;
mod resources;
mod slangc;
mod source;
mod staging;
mod usage;
mod values;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use on_cuda::admitted as admitted_to_cuda;
use spg_abi::{Code, Language};
use spg_spirv::reflect as spirv;
pub use usage::own_interfaces;

use self::entries::File;
pub(crate) use self::numeric::numeric_constants;
use self::slangc::{Outcome, Slangc};
use self::source::Sources;
use crate::compiled::{Compiled, Entry};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::options::Options;
use crate::source::SourceKind;
use crate::text;

pub(crate) fn compile(job: &Job) -> Result<Compiled> {
    if job.kind == SourceKind::Spirv {
        return precompiled(job);
    }
    let slangc = Slangc::new(job)?;
    let is_ray_generation = |name: &&str| {
        let sources = read_sources(job.source, &slangc.imports());
        sources.entry_point(source::unqualified(name), 0).is_some_and(rays::is_ray_generation)
    };
    // It needs the file's other entry points, which naming it to slangc would hide.
    if let Some(name) = slangc.named_entry().filter(is_ray_generation) {
        let mut slangc_flags = job.options.slangc_flags.clone();
        while let Some(at) = slangc_flags.windows(2).position(|pair| matches!(&*pair[0], "-entry" | "-stage")) {
            slangc_flags.drain(at..at + 2);
        }
        let job = Job { options: &Options { slangc_flags, ..job.options.clone() }, ..*job };
        return compile_source(Slangc::new(&job)?, Some(source::unqualified(name)));
    }
    compile_source(slangc, None)
}

fn compile_source<'a>(slangc: Slangc<'a>, only: Option<&'a str>) -> Result<Compiled> {
    let whole = slangc.compile(None)?;
    let dependencies = match &whole {
        Outcome::Compiled(whole) => whole.dependencies.clone(),
        _ => slangc.imports(),
    };
    let sources = &read_sources(slangc.job.source, &dependencies);
    let compiled = Compiled { dependencies, ..Compiled::new(Language::Slang) };
    let mut file =
        File { slangc, sources, only, compiled, traced: Vec::new(), refused: Vec::new(), untraceable: Vec::new() };
    match whole {
        Outcome::Compiled(whole) => file.add_listed(&whole)?,
        Outcome::Refused(error) => file.add_written(Some(error))?,
        Outcome::Nothing => file.add_written(None)?,
    }
    file.finish()
}

fn read_sources(main: &Path, dependencies: &[PathBuf]) -> Sources {
    let mut sources = Sources::default();
    let others = dependencies.iter().map(PathBuf::as_path).filter(|path| *path != main);
    let is_text = |path: &&Path| SourceKind::of(path) != Some(SourceKind::SlangModule);
    for path in [main].into_iter().chain(others).filter(is_text) {
        if let Ok(bytes) = std::fs::read(path) {
            sources.add(&path.display().to_string(), &text::decode(&bytes));
        }
    }
    sources
}

fn precompiled(job: &Job) -> Result<Compiled> {
    let file = job.source.display().to_string();
    let bytes = std::fs::read(job.source).map_err(|cause| Error::io("read", job.source, cause))?;
    let entry_points = spirv::entry_points(&bytes).map_err(|error| {
        let unreadable = Error::new(format!("cannot read {file}: {error}"));
        unreadable.help("compile it again, with `slangc -target spirv`").because(error)
    })?;
    if entry_points.is_empty() {
        let help = format!("compile it with `-stage compute`, or {}", rays::NEEDS_SOURCE);
        return Err(Error::new(format!("{file} has no compute entry point")).help(help));
    }
    let code = Arc::new(Code::Spirv(bytes.into()));
    let entry = |entry| Ok(Entry { interface: body::add(bare::interface(&file, entry)?, entry), code: code.clone() });
    Ok(Compiled { entries: entry_points.iter().map(entry).collect::<Result<_>>()?, ..Compiled::new(Language::Slang) })
}
