//! `spg doctor`: what this machine has, and the remedy for what it lacks.

use std::fmt::{self, Display};
use std::path::PathBuf;

use spg::{Api, Cuda, Device, DeviceChoice, DeviceKind, Vulkan};
use spg_build::tools::{Tool, host_compiler, libclang_version};

use crate::arguments::KernelLanguage;
use crate::failure::{Failure, Result};
use crate::pip::Pip;
use crate::report;

/// One thing that was looked for.
pub(crate) struct Finding {
    subject: &'static str,
    /// What was found, or the cause of the gap and its remedy.
    outcome: Result<String>,
}

pub(crate) fn run() -> Result {
    let mut findings: Vec<Finding> = KernelLanguage::chosen(None).flat_map(examine).collect();
    if [Tool::Nvcc, Tool::Slangc].iter().any(|tool| tool.find().is_err()) {
        findings.push(Finding { subject: "pip", outcome: Pip::find().map(|pip| pip.to_string()) });
    }
    findings.push(Finding { subject: "cache", outcome: cache_dir().map(|it| it.display().to_string()) });
    findings.iter().try_for_each(report::print)?;

    let gaps: Vec<&str> = findings.iter().filter(|it| it.is_gap()).map(|it| it.subject).collect();
    if gaps.is_empty() { Ok(()) } else { Err(Failure::new(format!("missing: {}", gaps.join(", ")))) }
}

/// Looks for everything that kernels in `language` need.
pub(crate) fn examine(language: KernelLanguage) -> Vec<Finding> {
    let compiler = |tool: Tool| {
        Finding::new(tool.name(), tool.find().map(|it| format!("{} at {}", it.version, it.path.display())))
    };
    match language {
        KernelLanguage::Cuda => vec![
            compiler(Tool::Nvcc),
            Finding::new("C++ compiler", host_compiler().map(|path| path.display().to_string())),
            Finding::new("libclang", libclang_version()),
            Finding::new("CUDA device", device::<Cuda>()),
        ],
        KernelLanguage::Slang => vec![compiler(Tool::Slangc), Finding::new("Vulkan device", device::<Vulkan>())],
    }
}

/// The device that a program gets by default, and any further GPUs.
fn device<A: Api>() -> spg::Result<String> {
    let default = Device::<A>::new()?;
    let mut lines = vec![default.info().to_string()];
    if default.info().kind() == DeviceKind::Gpu {
        let others = (1..).map_while(|index| Some((index, Device::<A>::open(DeviceChoice::GpuIndex(index)).ok()?)));
        lines.extend(others.map(|(index, other)| format!("{} with SPG_DEVICE={index}", other.info())));
    } else if let Err(cause) = Device::<A>::open(DeviceChoice::Gpu) {
        lines.push(format!("for a GPU: {cause}"));
    }
    Ok(lines.join("\n"))
}

pub(crate) fn cache_dir() -> Result<PathBuf> {
    spg_build::tools::cache_dir().ok_or_else(|| Failure::new("this user has no cache folder").help("set SPG_CACHE_DIR"))
}

impl Finding {
    fn new(subject: &'static str, outcome: std::result::Result<String, impl Into<Failure>>) -> Self {
        Self { subject, outcome: outcome.map_err(Into::into) }
    }

    pub(crate) fn is_gap(&self) -> bool {
        self.outcome.is_err()
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (status, text) = match &self.outcome {
            Ok(found) => ("ok", found.clone()),
            Err(gap) => ("missing", gap.to_string()),
        };
        let margin = format!("{status:<8}{:<15}", self.subject);
        write!(f, "{margin}{}", text.trim_end().replace('\n', &format!("\n{:1$}", "", margin.len())))
    }
}
