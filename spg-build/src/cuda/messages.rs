//! nvcc's messages, without the traces of how it was run.

use std::path::Path;

use spg_ptx::Module;

use crate::error::Error;
use crate::job::Job;
use crate::options::Architecture;
use crate::toolchain;

const TEXTURE_REFERENCES: &str = "CUDA 12 removed `texture<>` and `surface<>` references: make each one a \
    `cudaTextureObject_t` or `cudaSurfaceObject_t` parameter of the kernel, and read it with `tex2D<T>(object, x, y)`";

/// CUDA libraries that `spg setup` does not install, by how the names of their headers start.
const LIBRARY_HEADERS: [&str; 6] = ["cufft", "cublas", "cusparse", "cusolver", "cudnn", "npp"];

const CURAND: &str = "this nvcc comes without cuRAND's headers: `spg setup` adds them to the pinned one, and for \
    another, install them with its toolkit";

pub(super) fn front_end_error(job: &Job, printed: &str, tried: Architecture) -> Error {
    let text = tidy(job, printed);
    let names_compiler = job.options.nvcc_flags.iter().any(|flag| flag.contains("-ccbin") || flag.contains("-bindir"));
    if !names_compiler && let Err(missing) = toolchain::host_compiler() {
        return missing;
    }
    if text.contains("cannot execute") && text.contains("cc1plus") {
        return toolchain::missing_host_compiler();
    }
    let error = failure(job, &text, tried);
    let is_about = |line: &str, name: &str| line.replace('"', "").contains(&format!("{name} is not a template"));
    if text.lines().any(|line| is_about(line, "texture") || is_about(line, "surface")) {
        return error.help(TEXTURE_REFERENCES);
    }
    if text.contains("fatal error: curand") {
        return error.help(CURAND);
    }
    if let Some(library) = LIBRARY_HEADERS.iter().find(|name| text.contains(&format!("fatal error: {name}"))) {
        return error.help(format!(
            "this nvcc comes without the {library} headers: set SPG_NVCC to the nvcc of a full CUDA toolkit"
        ));
    }
    if text.split(" is undefined\n").skip(1).any(|code| code.trim_start().starts_with("#pragma unroll")) {
        return error.help("nvcc expands no macro in `#pragma unroll`: give it a number or a `constexpr int`");
    }
    if text.contains("unsupported GNU version") {
        return error.help("install an older g++ beside this one, and name it in NVCC_CCBIN");
    }
    error
}

/// The error for what the front end or ptxas said, which may show that the source needs a newer GPU.
pub(super) fn failure(job: &Job, said: &str, tried: Architecture) -> Error {
    let signs =
        ["requires .target", "not supported on .target", "identifier \"__", "\"cluster_group\"", "architecture"];
    let error = job.failure(said);
    if !signs.iter().any(|sign| said.contains(sign)) {
        return error;
    }
    error.help(format!("this was compiled for sm_{tried}; if it needs a newer GPU, name that in SPG_CUDA_ARCH"))
}

/// Each warning with the lines that belong to it.
pub(super) fn warnings(job: &Job, printed: &str) -> Vec<String> {
    let text = tidy(job, printed);
    text.split("\n\n")
        .map(|warning| warning.trim_matches('\n'))
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect()
}

fn tidy(job: &Job, printed: &str) -> String {
    let wrapper = job.scratch.join("unit.cu").display().to_string();
    let is_noise = |line: &str| {
        let starts = ["#$ ", "# --error", "Remark: The warnings can be suppressed", "compilation terminated."];
        line == "unit.cu" || line.contains(&wrapper) || starts.iter().any(|start| line.starts_with(start))
    };
    let lines: Vec<&str> = printed.lines().filter(|line| !is_noise(line) || line.contains(": fatal error")).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}

/// Turns the PTX lines in the messages of ptxas into the user's lines.
pub(super) fn at_source_lines(job: &Job, printed: &str, ptx_file: &Path, module: &Module) -> String {
    let prefix = format!("ptxas {}, line ", ptx_file.display());
    let relocate = |line: &str| {
        let (number, message) = line.strip_prefix(&prefix)?.split_once("; ")?;
        let number: u32 = number.parse().ok()?;
        let position = module.functions.iter().find_map(|function| {
            module.user_position(function, function.instructions.iter().find(|it| it.ptx_line == number)?)
        });
        let place = position.map_or_else(|| job.source.display().to_string(), |position| position.to_string());
        Some(format!("{place}: ptxas {message}"))
    };
    printed.lines().map(|line| relocate(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}
