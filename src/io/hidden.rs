//! A file that appears whole or not at all.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use spg_runtime::Result;
use tempfile::NamedTempFile;

use super::error::{about_file, invalid, refusal};

/// A hidden file that is to take a name. Dropping it leaves no trace.
#[derive(Debug)]
pub(super) struct HiddenFile {
    file: NamedTempFile,
    pub(super) destination: PathBuf,
}

impl HiddenFile {
    /// Makes an empty one beside the file that `path` names, through any link.
    pub(super) fn beside(path: &Path) -> Result<Self> {
        Self::create(path).map_err(about_file("save", path))
    }

    /// Where it is until it is published.
    pub(super) fn path(&self) -> &Path {
        self.file.path()
    }

    /// What to write to.
    pub(super) fn as_file(&self) -> &File {
        self.file.as_file()
    }

    /// Gives it its name, in one step.
    pub(super) fn publish(self) -> Result<()> {
        let published = self.file.persist(&self.destination);
        published.map(drop).map_err(|cause| about_file("save", &self.destination)(cause.error.into()))
    }

    fn create(path: &Path) -> Result<Self> {
        let destination = if path.is_symlink() { path.canonicalize().unwrap_or(path.into()) } else { path.into() };
        let existing = destination.metadata().ok();
        if existing.as_ref().is_some_and(|it| !it.is_file()) {
            return Err(refusal("a folder or a device has that name", "choose another"));
        }
        let folder = destination.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder
            .permissions(existing.map_or(std::os::unix::fs::PermissionsExt::from_mode(0o666), |it| it.permissions()));
        match builder.prefix(".spg-").tempfile_in(folder) {
            Ok(file) => Ok(Self { file, destination }),
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                Err(refusal(format!("the folder {} does not exist", folder.display()), "make it first"))
            }
            Err(cause) => Err(invalid(format!("cannot write in {}: {}", folder.display(), cause.kind()))),
        }
    }
}
