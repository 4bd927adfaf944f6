//! From a file to its compiled kernels, through the cache.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use spg_abi::Language;

use crate::cache::Cache;
use crate::compiled::Compiled;
use crate::error::{Error, Result};
use crate::job::Job;
use crate::options::Options;
use crate::source::SourceKind;
use crate::toolchain::{Installed, Tool, Toolchain};
use crate::{cuda, generate, paths, slang};

/// Compiles files one at a time, from any number of threads.
pub struct Compiler {
    options: Options,
    toolchain: Toolchain,
    cache: Cache,
}

impl Compiler {
    /// Looks for nothing yet: a compiler is needed only for a file that is not in the cache.
    pub fn new(options: Options) -> Self {
        Self::with_spare_cache(options, None)
    }

    /// Keeps results in `spare` where the user's cache cannot be written.
    pub(crate) fn with_spare_cache(mut options: Options, spare: Option<PathBuf>) -> Self {
        options.include_paths.iter_mut().for_each(|folder| *folder = paths::absolute(folder));
        let cache = Cache::new(options.cache_dir().into_iter().chain(spare));
        Self { options, toolchain: Toolchain::default(), cache }
    }

    /// Compiles and reflects the file at `path`, which may be of any [`SourceKind`].
    pub fn compile(&self, path: impl AsRef<Path>) -> Result<Compiled> {
        self.compile_with(path.as_ref(), &self.options)
    }

    /// As [`compile`](Self::compile), with defines or flags for this file alone.
    pub(crate) fn compile_with(&self, path: &Path, options: &Options) -> Result<Compiled> {
        let source = paths::absolute(path);
        let kind = SourceKind::of(&source).ok_or_else(|| {
            let extensions = SourceKind::ALL.map(SourceKind::extension).join(", .");
            Error::new(format!("{} is not a kernel", source.display()))
                .help(format!("a kernel's name ends in one of .{extensions}"))
        })?;
        let started = SystemTime::now();
        let contents = read_source(&source)?;
        let Some(tool) = kind.tool() else { return self.compile_afresh(&source, kind, options) };

        options.check_defines()?;
        let slot = self.cache.slot(&source, &contents, kind, options)?;
        let identity = self.toolchain.get(tool, &self.options).map(|installed| tool.identity(installed));
        if let Some(compiled) = slot.load(identity.as_deref().ok()) {
            return Ok(compiled);
        }
        let identity = identity?;
        let compiled = self.compile_afresh(&source, kind, options).map_err(|error| self.blame_age(tool, error))?;
        slot.store(&compiled, identity, started);
        Ok(compiled)
    }

    fn blame_age(&self, tool: Tool, error: Error) -> Error {
        match self.toolchain.get(tool, &self.options) {
            Ok(Installed { version, .. }) if *version < tool.recommended_version() => error.help(format!(
                "{} {version} is old, and may be the cause; `spg setup` installs a newer one",
                tool.name()
            )),
            _ => error,
        }
    }

    /// The programs of the compilers that have been found so far.
    pub(crate) fn programs(&self) -> impl Iterator<Item = &Path> {
        self.toolchain.found().map(|(_, installed)| installed.path.as_path())
    }

    /// The names and versions of those compilers.
    pub(crate) fn versions(&self) -> String {
        let found = self.toolchain.found().map(|(tool, installed)| format!("{} {}", tool.name(), installed.version));
        found.collect::<Vec<_>>().join(", ")
    }

    fn compile_afresh(&self, source: &Path, kind: SourceKind, options: &Options) -> Result<Compiled> {
        let scratch = scratch_folder()?;
        let job = Job { source, kind, options, scratch: scratch.path(), toolchain: &self.toolchain };
        let mut compiled = match kind.language() {
            Language::Cuda => cuda::compile(&job)?,
            Language::Slang => slang::compile(&job)?,
        };
        if kind == SourceKind::Cuda && !options.for_run_time {
            compiled.bindings = generate::bindings(&compiled)?;
        }
        let mut others: Vec<PathBuf> = compiled.dependencies.iter().map(|path| paths::absolute(path)).collect();
        others.retain(|path| path != source && !path.starts_with(job.scratch) && path.is_file());
        others.sort();
        others.dedup();
        compiled.dependencies = [vec![source.to_owned()], others].concat();
        if kind == SourceKind::Slang && !options.for_run_time && !compiled.entries.is_empty() {
            compiled.numbers = slang::numeric_constants(&job, &compiled.dependencies);
        }
        Ok(compiled)
    }
}

/// Compiles and reflects a small kernel with the `tool` that a build would use, whatever the cache holds.
pub fn try_out(tool: Tool) -> Result<()> {
    let (kind, text) = match tool {
        Tool::Nvcc => (SourceKind::Cuda, "__global__ void trial(float* x) { *x = rsqrtf(*x); }"),
        Tool::Slangc => (
            SourceKind::Slang,
            "[shader(\"compute\")] [numthreads(1, 1, 1)] void trial(uniform RWStructuredBuffer<float> x) { x[0] = 1; }",
        ),
    };
    let folder = scratch_folder()?;
    let source = folder.path().join("trial").with_extension(kind.extension());
    std::fs::write(&source, text).map_err(|cause| Error::io("write", &source, cause))?;
    let compiled = Compiler::new(Options::default()).compile_afresh(&source, kind, &Options::default())?;
    match &compiled.entries[..] {
        [entry] if entry.interface.params.iter().any(|param| param.name == "x") => Ok(()),
        _ => Err(Error::new(format!("a trial kernel was misread\n{}", compiled.warnings.join("\n")))),
    }
}

/// The size of the largest kernel file.
const MAX_SOURCE_BYTES: u64 = 256 << 20;

fn read_source(source: &Path) -> Result<Vec<u8>> {
    let file = source.metadata().map_err(|cause| Error::io("read", source, cause))?;
    if !file.is_file() {
        return Err(Error::new(format!("cannot read {}: it is not a file", source.display())));
    }
    if file.len() > MAX_SOURCE_BYTES {
        let limit = MAX_SOURCE_BYTES >> 20;
        return Err(Error::new(format!("{} is larger than a kernel may be ({limit} MiB)", source.display()))
            .help("pass large tables to the kernel in a buffer"));
    }
    std::fs::read(source).map_err(|cause| Error::io("read", source, cause))
}

/// nvcc hands the path of its working folder to a shell, so that path must mean nothing to one.
fn scratch_folder() -> Result<tempfile::TempDir> {
    let mut parent = paths::absolute(&tempfile::env::temp_dir());
    if cfg!(unix) && !parent.canonicalize().is_ok_and(|real| cuda::is_safe_in_shell(&real)) {
        parent = "/tmp".into();
    }
    tempfile::Builder::new().prefix("spg-").tempdir_in(&parent).map_err(|cause| Error::io("write in", &parent, cause))
}
