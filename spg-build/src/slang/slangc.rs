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
const UNDEFINED_IDENTIFIER: &str = "30015";
/// Warnings about how things are bound that matter only to hosts that do not reflect: a global without `uniform`, a
/// resource in a `cbuffer`, and a D3D register with no Vulkan binding.
const HARMLESS_WARNINGS: &str = "39019,31106,31107,39029";

/// What one run made.
pub(super) struct Output {
    pub(super) spirv: Vec<u8>,
    pub(super) reflection: json::Reflection,
    pub(super) dependencies: Vec<PathBuf>,
    pub(super) warnings: Vec<String>,
}

pub(super) struct Slangc<'a> {
    job: &'a Job<'a>,
    staging: Staging,
}

impl<'a> Slangc<'a> {
    pub(super) fn new(job: &'a Job<'a>) -> Result<Self> {
        Ok(Self { job, staging: Staging::new(job)? })
    }

    /// The files that a module seems to need, since slangc lists none when it makes no code.
    pub(super) fn imports(&self) -> Vec<PathBuf> {
        self.staging.files.clone()
    }

    /// Compiles every entry point together. Gives nothing for a file that is only there for others to use.
    pub(super) fn compile_all(&self) -> Result<Option<Output>> {
        let finished = self.run(&[])?;
        if finished.succeeded {
            self.output(&finished.text).map(Some)
        } else if self.is_only_a_part(&finished.text) {
            Ok(None)
        } else {
            Err(self.job.failure(&finished.text))
        }
    }

    /// Compiles one entry point. Gives nothing if slangc cannot pick it by name, because a helper or a built-in such
    /// as `step` or `sample` has that name too.
    pub(super) fn compile_entry(&self, name: &str) -> Result<Option<Output>> {
        let finished = self.run(&["-entry", name, "-stage", "compute"])?;
        if finished.succeeded { self.output(&finished.text).map(Some) } else { Ok(None) }
    }

    /// Whether a failure only shows that the file is a module, or a piece that compiles where it is included.
    fn is_only_a_part(&self, message: &str) -> bool {
        let text = std::fs::read(self.job.source).map(|bytes| text::decode(&bytes)).unwrap_or_default();
        let is_piece = !source::has_word(&text, &["numthreads", "shader", "module"]);
        let mut errors = message.lines().filter(|line| is_heading(line, "error")).peekable();
        let is_expected = |line: &str| {
            line.contains(NO_ENTRY_POINT)
                || is_piece && (line.contains(UNDEFINED_IDENTIFIER) || line.contains("ceased"))
        };
        source::starts_with_word(&text, "implementing") || errors.peek().is_some() && errors.all(is_expected)
    }

    fn scratch(&self, name: &str) -> PathBuf {
        self.job.scratch.join(name)
    }

    fn run(&self, entry: &[&str]) -> Result<Finished> {
        let Self { job, staging } = self;
        let mut command = job.tool(Tool::Slangc)?.command();
        command.arg(staging.source());
        // The wheel that `spg setup` installs has no optimiser, and drivers optimise anyway.
        command.args(["-target", "spirv", "-O0", "-fvk-use-entrypoint-name", "-default-image-format-unknown"]);
        command.args(["-warnings-disable", HARMLESS_WARNINGS]);
        for folder in staging.search_path(job) {
            command.arg("-I").arg(folder);
        }
        command.args(job.options.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        command.args(&job.options.slangc_flags).args(entry).arg("-o").arg(self.scratch("shader.spv"));
        command.arg("-reflection-json").arg(self.scratch("shader.json")).arg("-depfile").arg(self.scratch("shader.d"));
        let finished = Finished::run(&mut command)?;
        Ok(Finished { text: staging.restore_text(&finished.text), ..finished })
    }

    fn output(&self, printed: &str) -> Result<Output> {
        let read = |path: &Path| std::fs::read(path).map_err(|cause| Error::io("read slangc's output", path, cause));
        let reflection = serde_json::from_str(&text::decode(&read(&self.scratch("shader.json"))?));
        let listed = depfile::read(&self.scratch("shader.d"))?;
        Ok(Output {
            spirv: read(&self.scratch("shader.spv"))?,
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

/// Each warning once, with the lines that show where it is.
fn warnings(printed: &str) -> Vec<String> {
    let mut all: Vec<String> = Vec::new();
    for line in printed.lines() {
        match all.last_mut() {
            Some(last) if !is_heading(line, "warning") => *last += &format!("\n{line}"),
            _ => all.push(line.to_owned()),
        }
    }
    let mut seen = std::collections::HashSet::new();
    all.retain(|warning| !warning.trim().is_empty() && seen.insert(warning.clone()));
    all
}
