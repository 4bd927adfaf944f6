//! Finding the compilers.

mod places;
mod version;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

pub use version::Version;

use crate::options::{Options, variable};
use crate::{Error, Result, paths};

/// A compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// NVIDIA's CUDA compiler.
    Nvcc,
    /// The Slang compiler.
    Slangc,
}

/// A compiler that runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installed {
    /// Its absolute path.
    pub path: PathBuf,
    /// Its version.
    pub version: Version,
}

impl Installed {
    /// A command that starts it.
    pub fn command(&self) -> Command {
        Command::new(&self.path)
    }
}

impl Tool {
    /// The name of its program.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Nvcc => "nvcc",
            Self::Slangc => "slangc",
        }
    }

    /// The environment variable that overrides the search for it.
    pub const fn variable(self) -> &'static str {
        match self {
            Self::Nvcc => "SPG_NVCC",
            Self::Slangc => "SPG_SLANGC",
        }
    }

    /// The version that `spg setup` installs.
    pub const fn pinned_version(self) -> Version {
        match self {
            Self::Nvcc => Version([13, 0, 88]),
            Self::Slangc => Version([2026, 14, 1]),
        }
    }

    /// The oldest version that is used.
    pub const fn oldest_version(self) -> Version {
        match self {
            Self::Nvcc => Version([12, 0, 0]),
            Self::Slangc => Version([2025, 1, 0]),
        }
    }

    /// The folder of `cache_dir` that `spg setup` installs it into. The program is in its `bin`.
    pub fn pinned_dir(self, cache_dir: &Path) -> PathBuf {
        let product = match self {
            Self::Nvcc => "cuda",
            Self::Slangc => "slang",
        };
        cache_dir.join("compilers").join(format!("{product}-{}", self.pinned_version()))
    }

    /// The one that the user named, or else the first usable one that is installed, or else the pinned one.
    pub fn find(self, options: &Options) -> Result<Installed> {
        let (name, setting) = (self.name(), self.variable());
        let given = match self {
            Self::Nvcc => &options.nvcc,
            Self::Slangc => &options.slangc,
        };
        if let Some(given) = given.clone().or_else(|| variable(setting).map(PathBuf::from)) {
            return self.examine(&which::which(&given).unwrap_or(given), options).map_err(|reason| {
                Error::new(format!("{setting} names no usable {name}: {reason}"))
                    .help(format!("correct {setting}, or unset it and run `spg setup`"))
            });
        }
        let mut message = format!("{name} was not found");
        for path in places::candidates(self, options) {
            match self.examine(&path, options) {
                Ok(installed) => return Ok(installed),
                Err(reason) => message += &format!("\nnote: {reason}"),
            }
        }
        Err(Error::new(message).help(format!("run `spg setup` to install it, or set {setting} to its path")))
    }

    /// What decides its output, apart from its arguments and wherever it is installed.
    pub(crate) fn identity(self, installed: &Installed) -> String {
        let settings: &[&str] = match self {
            Self::Nvcc => &["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH"],
            Self::Slangc => &[],
        };
        format!("{} {:?}", installed.version, settings.iter().map(|name| variable(name)).collect::<Vec<_>>())
    }

    fn examine(self, path: &Path, options: &Options) -> Result<Installed> {
        let path = paths::absolute(path);
        let (version, oldest) = (Version::of(self, &path, options)?, self.oldest_version());
        if version < oldest {
            return Err(Error::new(format!("{} is version {version}, and {oldest} is the oldest", path.display())));
        }
        Ok(Installed { path: places::behind_links(self, path), version })
    }
}

/// The compilers, each looked for when it is first needed.
#[derive(Default)]
pub(crate) struct Toolchain {
    nvcc: OnceLock<Installed>,
    slangc: OnceLock<Installed>,
}

impl Toolchain {
    pub(crate) fn found(&self) -> impl Iterator<Item = &Installed> {
        self.nvcc.get().into_iter().chain(self.slangc.get())
    }

    /// A failure is not remembered, so that a program that goes on running finds a compiler installed later.
    pub(crate) fn get(&self, tool: Tool, options: &Options) -> Result<&Installed> {
        let found = match tool {
            Tool::Nvcc => &self.nvcc,
            Tool::Slangc => &self.slangc,
        };
        match found.get() {
            Some(installed) => Ok(installed),
            None => tool.find(options).map(|installed| found.get_or_init(|| installed)),
        }
    }
}

/// The C++ compiler that nvcc preprocesses with.
pub fn host_compiler() -> Result<PathBuf> {
    match variable("NVCC_CCBIN") {
        Some(chosen) => which::which(&chosen).or_else(|_| {
            let folder = Some(PathBuf::from(&chosen)).filter(|folder| folder.is_dir());
            folder.ok_or_else(|| Error::new(format!("NVCC_CCBIN names no compiler: {}", chosen.display())))
        }),
        None => places::host_compiler().ok_or_else(missing_host_compiler),
    }
}

pub(crate) fn missing_host_compiler() -> Error {
    Error::new("nvcc needs a C++ compiler, and none was found").help(match cfg!(windows) {
        true => "install the C++ build tools of Visual Studio",
        false => "install g++ (on Debian and Ubuntu: `sudo apt install g++`)",
    })
}

/// The version of the libclang that reads CUDA declarations.
pub fn libclang_version() -> Result<String> {
    crate::cuda::libclang_version()
}
