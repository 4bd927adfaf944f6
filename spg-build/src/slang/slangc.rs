//! Running slangc.

use std::path::{Path, PathBuf};

use super::staging::Staging;
use super::{json, source};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::process::Finished;
use crate::toolchain::Tool;
use crate::{depfile, paths, text};

/// "SPIR-V output contains no exported symbols"
const NO_ENTRY_POINT: &str = "57004";
const GENERIC_ENTRY_POINT: &str = "38014";
const NO_SUCH_FUNCTION: &str = "38000";
const UNDEFINED_IDENTIFIER: &str = "30015";
/// Warnings about how things are bound that matter only to hosts that do not reflect: a global without `uniform`, a
/// resource in a `cbuffer`, a D3D register with no Vulkan binding, and two globals in one place, which is an error here
/// if one entry point uses both.
const HARMLESS_WARNINGS: &str = "39019,31106,31107,39029,39013,39001";

/// What one run made.
pub(super) struct Output {
    pub(super) spirv: Vec<u8>,
    pub(super) reflection: json::Reflection,
    pub(super) dependencies: Vec<PathBuf>,
    pub(super) warnings: Vec<String>,
}

pub(super) enum Outcome {
    Compiled(Output),
    /// There is no code to make: the file is there for others to use, or the entry point is generic or absent.
    Nothing,
    Refused(Error),
}

pub(super) struct Slangc<'a> {
    pub(super) job: &'a Job<'a>,
    staging: Staging,
    own_flags: &'a [&'a str],
}

impl<'a> Slangc<'a> {
    pub(super) fn new(job: &'a Job<'a>) -> Result<Self> {
        Ok(Self { job, staging: Staging::new(job)?, own_flags: &[] })
    }

    /// One that has spg's ray tracing in place of the built-in one, and `addition` after the shader.
    pub(super) fn for_rays(job: &'a Job<'a>, addition: &str, own_flags: &'a [&'a str]) -> Result<Self> {
        Ok(Self { job, staging: Staging::for_rays(job, addition)?, own_flags })
    }

    /// The files that a module seems to need, since slangc lists none when it makes no code.
    pub(super) fn imports(&self) -> Vec<PathBuf> {
        self.staging.files.clone()
    }

    /// The entry point that the user's own flags name.
    pub(super) fn named_entry(&self) -> Option<&str> {
        self.job.options.slangc_flags.iter().skip_while(|flag| *flag != "-entry").nth(1).map(String::as_str)
    }

    /// Compiles one entry point, or else all of them together.
    pub(super) fn compile(&self, entry: Option<&str>) -> Result<Outcome> {
        let Finished { succeeded, text, .. } = self.run(entry, &[])?;
        let says = |code: &str| errors(&text).any(|line| line.contains(code));
        let only_says = |code: &str| says(code) && errors(&text).all(|line| line.contains(code));
        Ok(if succeeded {
            Outcome::Compiled(self.output(&text)?)
        } else if self.is_only_a_part(&text)
            || only_says(GENERIC_ENTRY_POINT)
            || entry.is_some() && says(NO_SUCH_FUNCTION) && says(UNDEFINED_IDENTIFIER)
        {
            Outcome::Nothing
        } else if entry.is_some() && only_says(NO_SUCH_FUNCTION) {
            Outcome::Refused(self.job.failure(&text).help("rename it, if a helper or a built-in has that name too"))
        } else {
            Outcome::Refused(self.job.failure(&text))
        })
    }

    /// The `[WaveSize]` of an entry point, which is in neither the SPIR-V nor the JSON, but in slangc's own IR.
    pub(super) fn wave_size(&self, entry: Option<&str>, symbol: &str) -> Result<Option<u32>> {
        // An instance of a generic appears only on the way to code. The generic itself is indented.
        let is_instance = self.named_entry().is_some_and(|name| name.contains('<'));
        let ir = self.run(entry, if is_instance { &["-dump-ir"] } else { &["-dump-ir", "-no-codegen"] })?.text;
        let name = format!(", \"{symbol}\",");
        let is_ours = |line: &str| line.starts_with("[entryPoint(") && line.contains(&name);
        let attributes = ir.split("\nfunc ").find(|attributes| attributes.lines().any(is_ours));
        let size = attributes.and_then(|it| it.split_once("\n[waveSize(")?.1.split(' ').next());
        let unknown =
            |_| self.job.failure(&format!("the `[WaveSize]` of `{symbol}` is no constant")).help("give a number");
        size.map(str::parse).transpose().map_err(unknown)
    }

    /// Whether a failure only shows that the file is a module, or a piece that compiles where it is included.
    fn is_only_a_part(&self, message: &str) -> bool {
        let text = std::fs::read(self.job.source).map(|bytes| text::decode(&bytes)).unwrap_or_default();
        let is_piece = !source::has_word(&text, &["numthreads", "shader", "module"]);
        let mut errors = errors(message).peekable();
        let is_expected = |line: &str| {
            line.contains(NO_ENTRY_POINT)
                || is_piece && (line.contains(UNDEFINED_IDENTIFIER) || line.contains("ceased"))
        };
        source::starts_with_word(&text, "implementing") || errors.peek().is_some() && errors.all(is_expected)
    }

    fn scratch(&self, name: &str) -> PathBuf {
        self.job.scratch.join(name)
    }

    fn run(&self, entry: Option<&str>, flags: &[&str]) -> Result<Finished> {
        let Self { job, staging, own_flags } = self;
        let mut command = job.tool(Tool::Slangc)?.command();
        command.arg(staging.source());
        // The wheel that `spg setup` installs has no optimiser, and drivers optimise anyway.
        command.args(["-target", "spirv", "-O0", "-fvk-use-entrypoint-name", "-default-image-format-unknown"]);
        // Lines, for the faults and refusals of a shader on CUDA.
        command.arg("-g1");
        command.args(["-warnings-disable", HARMLESS_WARNINGS]);
        for folder in staging.search_path(job) {
            command.arg("-I").arg(folder);
        }
        command.args(job.options.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        command.args(&job.options.slangc_flags).args(*own_flags).args(flags);
        command.args(entry.into_iter().flat_map(|name| ["-entry", name, "-stage", "compute"]));
        command.arg("-o").arg(self.scratch("shader.spv"));
        command.arg("-reflection-json").arg(self.scratch("shader.json")).arg("-depfile").arg(self.scratch("shader.d"));
        let finished = job.finish(&mut command)?;
        Ok(Finished { text: staging.restore_text(&finished.text), ..finished })
    }

    /// Names the user's files as dependencies are named, and not by their copies.
    fn with_own_files(&self, spirv: &[u8], read: &[PathBuf]) -> Result<Vec<u8>> {
        let read: Vec<PathBuf> = read.iter().map(|path| paths::absolute(path)).collect();
        let rename = |name: &str| {
            let path = paths::absolute(Path::new(name));
            read.contains(&path).then(|| self.staging.restore(&path).display().to_string())
        };
        spg_spirv::rename_files(spirv, rename).map_err(|error| self.job.failure(&error.to_string()).because(error))
    }

    fn output(&self, printed: &str) -> Result<Output> {
        let read = |path: &Path| std::fs::read(path).map_err(|cause| Error::io("read slangc's output", path, cause));
        let reflection = serde_json::from_str(&text::decode(&read(&self.scratch("shader.json"))?));
        let listed = depfile::read(&self.scratch("shader.d"))?;
        Ok(Output {
            spirv: self.with_own_files(&read(&self.scratch("shader.spv"))?, &listed)?,
            reflection: reflection
                .map_err(|error| self.job.failure(&format!("slangc's reflection is unusable: {error}")))?,
            dependencies: listed.iter().map(|path| self.staging.restore(&paths::absolute(path))).collect(),
            warnings: warnings(printed),
        })
    }
}

/// Whether a line starts a diagnostic: `error[E1]: ...` or, from older compilers, `file(3): error 1: ...`.
fn is_heading(line: &str, severity: &str) -> bool {
    line.trim_start_matches("fatal ").starts_with(&format!("{severity}[")) || line.contains(&format!("): {severity} "))
}

fn errors(printed: &str) -> impl Iterator<Item = &str> {
    printed.lines().filter(|line| is_heading(line, "error"))
}

/// Each warning once, with the lines that show where it is. Whoever prints it says that it is one.
fn warnings(printed: &str) -> Vec<String> {
    let mut all: Vec<String> = Vec::new();
    for line in printed.lines() {
        match all.last_mut() {
            Some(last) if !is_heading(line, "warning") => *last += &format!("\n{line}"),
            _ => all.push(line.strip_prefix("warning").unwrap_or(line).to_owned()),
        }
    }
    let mut seen = std::collections::HashSet::new();
    all.retain(|warning| !warning.trim().is_empty() && seen.insert(warning.clone()));
    all
}
