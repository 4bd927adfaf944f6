//! Running nvcc.
//!
//! nvcc pastes its arguments into shell commands, where a `$` or a quote in a path would come alive. So it is given
//! only paths in the scratch folder: a file that includes the user's, and a file of options for its preprocessor.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use spg_ptx::Module;

use super::{messages, ptx};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::options::Architecture;
use crate::process::Finished;
use crate::toolchain::{self, Installed, Tool};
use crate::{depfile, paths};

/// Whether nvcc can pass `path` through a shell, even unquoted and in a list.
pub(crate) fn is_safe_in_shell(path: &Path) -> bool {
    path.to_str()
        .is_some_and(|path| path.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-+".contains(letter)))
}

/// The source as the front end saw it for one architecture.
pub(super) struct Unit {
    pub(super) ptx: String,
    pub(super) module: Module,
    /// The user's files, without those of the toolkit and the system.
    pub(super) dependencies: Vec<PathBuf>,
    pub(super) setup: Setup,
    pub(super) warnings: Vec<String>,
}

/// What `nvcc -v` tells of how it works.
#[derive(Default)]
pub(super) struct Setup {
    /// The toolkit's header folders.
    pub(super) include_paths: Vec<PathBuf>,
    /// The `-D` options that it adds.
    pub(super) defines: Vec<String>,
    /// Where its other programs are.
    search_path: OsString,
}

pub(super) struct Nvcc<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) installed: &'a Installed,
    program: PathBuf,
}

impl<'a> Nvcc<'a> {
    pub(super) fn new(job: &'a Job<'a>) -> Result<Self> {
        check_flags(&job.options.nvcc_flags)?;
        let installed = job.tool(Tool::Nvcc)?;
        let nvcc = Self { job, installed, program: reachable(&installed.path, job.scratch) };
        let (mut text, mut options) = (Vec::new(), Vec::new());
        for (name, value) in &job.options.defines {
            match cfg!(windows) {
                true => text.extend(format!("#define {name} {value}\n").bytes()),
                false => options.push(OsString::from(format!("-D{name}={value}"))),
            }
        }
        options.extend(job.options.include_paths.iter().flat_map(|folder| ["-I".into(), folder.into()]));
        options.extend(["-MMD".into(), "-MF".into(), job.scratch.join("unit.d").into()]);
        text.extend(include_line(job.source)?);
        nvcc.write("unit.cu", &text)?;
        nvcc.write("options", &response_file(&options))?;
        Ok(nvcc)
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.job.scratch.join(name);
        std::fs::write(&path, bytes).map_err(|cause| Error::io("write", &path, cause))?;
        Ok(path)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, self.job.scratch)));
        if cfg!(windows)
            && let Ok(compiler) = toolchain::host_compiler()
        {
            command.env("NVCC_CCBIN", compiler);
        }
        command.args(["-lineinfo", "-Wno-deprecated-gpu-targets"]).args(&self.job.options.nvcc_flags);
        command
    }

    /// The architectures that it can make machine code for.
    pub(super) fn supported(&self) -> Result<Vec<u32>> {
        let list = self.job.run(Command::new(&self.program).arg("--list-gpu-code"))?;
        let mut numbers: Vec<u32> = list.lines().filter_map(|name| name.strip_prefix("sm_")?.parse().ok()).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// Compiles the source to PTX.
    pub(super) fn front_end(&self, architecture: Architecture) -> Result<Unit> {
        let Job { scratch, options, .. } = self.job;
        let (output, depfile) = (scratch.join("unit.ptx"), scratch.join("unit.d"));
        let mut command = self.command();
        command.args(["-v", "-ptx", &format!("-arch=compute_{architecture}")]).arg(scratch.join("unit.cu"));
        // 177, "never referenced", would be said of every static kernel.
        command.args(["-diag-suppress", "177", "-o"]).arg(&output);
        if cfg!(windows) {
            command.args(["-MMD", "-MF"]).arg(&depfile);
            command.args(options.include_paths.iter().flat_map(|folder| [Path::new("-I"), folder]));
        } else {
            command.arg(format!("-Xcompiler=@{}", scratch.join("options").display()));
        }

        let Finished { succeeded, text } = Finished::run(&mut command)?;
        if !succeeded {
            return Err(messages::front_end_error(self.job, &text, architecture));
        }
        let setup = Setup::parse(&text);
        let ptx = std::fs::read(&output).map_err(|cause| Error::io("read", &output, cause))?;
        let ptx = ptx::with_stable_symbols(&String::from_utf8_lossy(&ptx));
        let module = ptx::parse(self.job, &ptx)?;
        let mut dependencies: Vec<PathBuf> =
            depfile::read(&depfile)?.iter().map(|path| paths::absolute(path)).collect();
        dependencies.retain(|path| !setup.include_paths.iter().any(|toolkit| path.starts_with(toolkit)));
        let warnings = messages::warnings(self.job, &text);
        Ok(Unit { ptx, module, dependencies, setup, warnings })
    }

    /// Compiles PTX to machine code, and gives the file that holds it with what ptxas said.
    pub(super) fn assemble(&self, unit: &Unit, target: Architecture) -> Result<(PathBuf, Vec<String>)> {
        // ptxas cannot read the escaped quotes that the front end writes.
        let ptx = spg_ptx::rename_files(&unit.ptx, |path| path.replace('"', "'"));
        let (input, output) =
            (self.write("kernel.ptx", ptx.as_bytes())?, self.job.scratch.join(format!("{target}.cubin")));
        let Finished { succeeded, text } = Finished::run(
            self.command().args(["-cubin", &format!("-arch=sm_{target}")]).arg(&input).arg("-o").arg(&output),
        )?;
        let text = messages::at_source_lines(self.job, &text, &input, &unit.module);
        if !succeeded {
            return Err(messages::failure(self.job, &text, target));
        }
        Ok((output, messages::warnings(self.job, &text)))
    }

    /// One cubin as it is, or several as a fatbin.
    pub(super) fn bundle(&self, cubins: &[(Architecture, PathBuf)], setup: &Setup) -> Result<Vec<u8>> {
        let mut output = self.job.scratch.join("kernel.fatbin");
        if let [(_, only)] = cubins {
            output.clone_from(only);
        } else {
            let program = which::which_in("fatbinary", Some(&setup.search_path), self.job.scratch);
            let mut command = Command::new(program.unwrap_or_else(|_| self.program.with_file_name("fatbinary")));
            command.current_dir(self.job.scratch).args(["-64", "--create=kernel.fatbin"]);
            command.args(cubins.iter().map(|(target, _)| format!("--image3=kind=elf,sm={target},file={target}.cubin")));
            self.job.run(&mut command)?;
        }
        std::fs::read(&output).map_err(|cause| Error::io("read", &output, cause))
    }
}

impl Setup {
    fn parse(text: &str) -> Self {
        let mut setup = Self::default();
        for line in text.lines().filter_map(|line| line.strip_prefix("#$ ")) {
            if let Some(options) = line.strip_prefix("INCLUDES=").or(line.strip_prefix("SYSTEM_INCLUDES=")) {
                let quoted =
                    options.split('"').skip(1).step_by(2).map(|option| option.strip_prefix("-I").unwrap_or(option));
                let folders = quoted.filter(|option| !option.starts_with('-'));
                setup.include_paths.extend(folders.map(|folder| paths::absolute(Path::new(folder))));
            } else if let Some(search_path) = line.strip_prefix("PATH=") {
                setup.search_path = search_path.into();
            } else if line.contains(" -D__CUDA_ARCH__=") {
                let defines =
                    line.split(' ').filter(|word| word.starts_with("-D__CUDA") || word.starts_with("-D__NVCC"));
                setup.defines.extend(defines.map(str::to_owned));
            }
        }
        setup
    }
}

/// nvcc pastes its own folder into commands too, so a toolkit whose path would come alive is reached by a link.
fn reachable(program: &Path, scratch: &Path) -> PathBuf {
    #[cfg(unix)]
    if program.to_string_lossy().contains(['$', '`', '"', '\\', ':'])
        && let Some(toolkit) = program.ancestors().nth(2)
        && std::os::unix::fs::symlink(toolkit, scratch.join("toolkit")).is_ok()
    {
        return scratch.join("toolkit").join(paths::relative(program, toolkit));
    }
    let _ = scratch;
    program.to_owned()
}

/// The directive that includes `source`. Nothing can be escaped in one.
pub(super) fn include_line(source: &Path) -> Result<Vec<u8>> {
    let path = source.as_os_str().as_encoded_bytes();
    let fits = |close: u8| !path.iter().any(|byte| [close, b'\n', b'\r'].contains(byte));
    let [open, close] = [*b"\"\"", *b"<>"].into_iter().find(|[_, close]| fits(*close)).ok_or_else(|| {
        Error::new(format!(
            "cannot compile {source:?}: C++ cannot name a path with a line break, or with both `\"` and `>`"
        ))
        .help("rename the file or folder")
    })?;
    Ok([b"#include ", &[open][..], path, &[close, b'\n']].concat())
}

/// Options as gcc and clang read them from an `@file`.
fn response_file(options: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for option in options {
        for &byte in option.as_encoded_bytes() {
            if byte.is_ascii_whitespace() || b"\\\"'\x0b".contains(&byte) {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.push(b'\n');
    }
    text
}

fn check_flags(flags: &[String]) -> Result<()> {
    Error::gather(flags.iter().filter_map(|flag| {
        let advice = match flag.split(['=', ' ']).next()? {
            "-arch" | "--gpu-architecture" | "-code" | "--gpu-code" | "-gencode" | "--generate-code" => {
                "choose architectures with `Builder::cuda_arch` or SPG_CUDA_ARCH"
            }
            "-G" | "--device-debug" => "types are read from optimised code; it has line numbers for debuggers anyway",
            "-dc" | "--device-c" | "-dlto" => "each file is compiled by itself: share device functions through headers",
            _ => return None,
        };
        Some(Error::new(format!("nvcc cannot be given `{flag}`")).help(advice))
    }))
}
