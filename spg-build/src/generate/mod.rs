//! Generating launch structs.

use std::path::PathBuf;

use crate::Result;
use crate::compiled::Compiled;
use crate::out_dir::OutDir;

/// One compiled file of a build.
pub(crate) struct KernelFile {
    /// Its path within the kernel folder, which names its module.
    pub(crate) relative: PathBuf,
    /// Its absolute path.
    pub(crate) path: PathBuf,
    pub(crate) compiled: Compiled,
}

pub(crate) fn generate(_files: &[KernelFile], _out: &OutDir) -> Result<()> {
    Err(crate::Error::new("generating is not supported yet"))
}

/// Runs bindgen on the types of a freshly compiled CUDA file. The result is cached in [`Compiled::bindings`].
pub(crate) fn bindings(_compiled: &Compiled) -> Result<String> {
    Ok(String::new())
}
