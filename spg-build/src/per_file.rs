//! What a build script chooses for one file.

use std::path::Path;

use crate::compiled::Compiled;
use crate::compiler::Compiler;
use crate::error::{Error, Result};
use crate::options::Options;
use crate::source::SourceKind;

#[derive(Clone, Debug, Default)]
pub(crate) struct PerFile {
    pub(crate) defines: Vec<(String, String)>,
    /// Generic entry points with their arguments.
    pub(crate) instances: Vec<String>,
}

impl PerFile {
    /// Compiles the file at `path` with these on top of `common`.
    pub(crate) fn compile(&self, compiler: &Compiler, path: &Path, common: &Options) -> Result<Compiled> {
        let mut options = common.clone();
        for (name, value) in &self.defines {
            options.defines.retain(|(other, _)| other != name);
            options.defines.push((name.clone(), value.clone()));
        }
        if !self.instances.is_empty() && SourceKind::of(path) != Some(SourceKind::Slang) {
            return Err(Error::new(format!(
                "{} is no Slang source, so `instance` cannot name its generics",
                path.display()
            ))
            .help("a CUDA file names its own, as in `template __global__ void blur<3>(float*);`"));
        }
        let mut all = compiler.compile_with(path, &options)?;
        for name in &self.instances {
            let mut options = options.clone();
            options.slangc_flags.extend(["-entry", name, "-stage", "compute"].map(str::to_owned));
            let compiled = compiler.compile_with(path, &options)?;
            let Some(entry) = compiled.entry(name).cloned() else {
                return Err(Error::new(format!("{} has no generic entry point for `{name}`", path.display()))
                    .help("give its name and all its arguments, as in `blur<3>`"));
            };
            if all.entries.is_empty() {
                all = Compiled { entries: Vec::new(), ..compiled };
            }
            if all.entry(name).is_none() {
                all.entries.push(entry);
            }
        }
        Ok(all)
    }
}
