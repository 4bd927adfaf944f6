//! Where installers put compilers.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use super::tool::Tool;
use super::version::Version;
use crate::options::{Options, variable};

/// The programs that may be `tool`, best first.
pub(super) fn candidates(tool: Tool, options: &Options) -> Vec<PathBuf> {
    let (settings, usual): (&[&str], _) = match tool {
        Tool::Nvcc => (&["CUDA_HOME", "CUDA_PATH"], usual_cuda_roots()),
        Tool::Slangc => (&["VULKAN_SDK"], usual_slang_roots()),
    };
    let named = settings.iter().filter_map(|name| variable(name)).map(PathBuf::from);
    let caches = [options.cache_dir(), Options::default_cache_dir()];
    let pinned = caches.iter().flatten().map(|cache| tool.pinned_dir(cache));
    let program = |root: PathBuf| root.join("bin").join(format!("{}{EXE_SUFFIX}", tool.name()));

    let on_path = which::which_all(tool.name()).into_iter().flatten();
    let mut found = Vec::new();
    for path in named.map(program).chain(on_path).chain(usual.into_iter().chain(pinned).map(program)) {
        if path.is_file() && !found.contains(&path) {
            found.push(path);
        }
    }
    found
}

/// nvcc looks for its toolkit beside the path that it was started by, so a link to it must be followed. A link to
/// another program, such as a compiler cache, must not.
pub(super) fn behind_links(tool: Tool, path: PathBuf) -> PathBuf {
    let target = (tool == Tool::Nvcc && path.is_symlink()).then(|| path.canonicalize().ok()).flatten();
    let has_profile = |program: &Path| program.with_file_name("nvcc.profile").is_file();
    target.filter(|target| has_profile(target) && !has_profile(&path)).unwrap_or(path)
}

/// On Windows the compiler is on the `PATH` only in a developer prompt.
pub(super) fn host_compiler() -> Option<PathBuf> {
    if !cfg!(windows) {
        return which::which("g++").ok();
    }
    which::which("cl").ok().or_else(|| {
        let roots = ["ProgramFiles", "ProgramFiles(x86)"].into_iter().filter_map(std::env::var_os);
        roots
            .flat_map(|root| newest_first(&Path::new(&root).join("Microsoft Visual Studio"), ""))
            .flat_map(|release| newest_first(&release, ""))
            .flat_map(|edition| newest_first(&edition.join(r"VC\Tools\MSVC"), ""))
            .map(|tools| tools.join(r"bin\Hostx64\x64\cl.exe"))
            .find(|compiler| compiler.is_file())
    })
}

fn usual_cuda_roots() -> Vec<PathBuf> {
    if cfg!(windows) {
        let programs = PathBuf::from(std::env::var_os("ProgramFiles").unwrap_or(r"C:\Program Files".into()));
        return newest_first(&programs.join(r"NVIDIA GPU Computing Toolkit\CUDA"), "v");
    }
    [vec!["/usr/local/cuda".into(), "/opt/cuda".into()], newest_first(Path::new("/usr/local"), "cuda-")].concat()
}

fn usual_slang_roots() -> Vec<PathBuf> {
    if cfg!(windows) { newest_first(Path::new(r"C:\VulkanSDK"), "") } else { Vec::new() }
}

/// The entries of `folder` whose names start with `prefix`, by the version that follows it.
fn newest_first(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let versioned = |entry: std::fs::DirEntry| {
        Some((Version::parse(entry.file_name().to_str()?.strip_prefix(prefix)?), entry.path()))
    };
    let mut entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().filter_map(versioned).collect();
    entries.sort();
    entries.into_iter().rev().map(|(_, path)| path).collect()
}
