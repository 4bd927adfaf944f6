//! Writing a file that appears whole or not at all.

use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use spg_abi::Layout;
use spg_runtime::backing::Backing;
use spg_runtime::by_name::AnyResource;
use spg_runtime::{Api, Element, ErrorKind, Resource, Result};
use tempfile::NamedTempFile;

use super::array::HostArray;
use super::error::{invalid, refusal};
use super::format::{Format, about_file};

/// Waits for all submitted work, and saves a resource in the format that the extension of `path` names.
///
/// The file appears whole or not at all. `.npy` and TIFF keep every dtype exactly, and EXR all floats but doubles.
/// PNG keeps 8- and 16-bit integers exactly, and floats clamped to 0..1 in 16 bits. JPEG is lossy and has no alpha.
/// Both turn a NaN into 0, with a `tracing` warning. Structs go into `.npy` files, as records.
pub fn save<T: Element, B: Backing, A: Api>(resource: &Resource<T, B, A>, path: impl AsRef<Path>) -> Result<()> {
    let mut draft = Draft::create(path)?;
    if let Some(nans) = draft.write_as(&resource.into(), Some(T::layout_on(A::KIND)))?.nans {
        tracing::warn!("{}: {nans}", draft.destination.display());
    }
    draft.publish()
}

/// What a format could not keep.
#[derive(Default)]
pub(super) struct Losses {
    pub(super) nans: Option<String>,
    pub(super) precision: Option<&'static str>,
}

/// A hidden file that is to take a name, for saving resources of any type, or several together.
///
/// Dropping it leaves no trace.
#[derive(Debug)]
pub struct Draft {
    file: NamedTempFile,
    format: Format,
    destination: PathBuf,
}

impl Draft {
    /// Checks that the extension of `path` names a format, without looking at any file.
    pub fn check_name(path: impl AsRef<Path>) -> Result<()> {
        Format::of_name(path.as_ref()).map(drop)
    }

    /// Makes an empty one beside the file that `path` names, through any link.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::beside(path.as_ref()).map_err(about_file("save", path.as_ref()))
    }

    /// The hidden file, for a program that must remove it when it is interrupted.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Waits for all submitted work, and fills it by the rules of [`save`]. It says what the format could not keep.
    pub fn write(&mut self, resource: &AnyResource) -> Result<Option<String>> {
        let Losses { nans, precision } = self.write_as(resource, resource.layout())?;
        Ok(nans
            .into_iter()
            .chain(precision.map(str::to_owned))
            .reduce(|nans, precision| format!("{nans}; {precision}")))
    }

    /// Gives it its name, in one step.
    pub fn publish(self) -> Result<()> {
        let published = self.file.persist(&self.destination);
        published.map(drop).map_err(|cause| about_file("save", &self.destination)(cause.error.into()))
    }

    fn beside(path: &Path) -> Result<Self> {
        let format = Format::of_name(path)?;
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
            Ok(file) => Ok(Self { file, format, destination }),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                Err(refusal(format!("the folder {} does not exist", folder.display()), "make it first"))
            }
            Err(cause) => Err(invalid(format!("cannot write in {}: {}", folder.display(), cause.kind()))),
        }
    }

    fn write_as(&mut self, resource: &AnyResource, layout: Option<&Layout>) -> Result<Losses> {
        let array = HostArray::download(resource).map_err(|cause| {
            let doing = format!("cannot save {}", self.destination.display());
            if cause.kind() == ErrorKind::OutOfMemory { cause.context(doing) } else { cause }
        })?;
        let layout = layout.filter(|_| array.description.element.dtype().is_none());
        self.encode(array, layout).map_err(about_file("save", &self.destination))
    }

    /// `layout` is that of elements that are no dtype.
    #[cfg_attr(not(feature = "npy"), expect(unused_variables, reason = "only `.npy` has records"))]
    fn encode(&self, array: HostArray, layout: Option<&Layout>) -> Result<Losses> {
        self.file.as_file().set_len(0)?;
        let mut writer = BufWriter::new(self.file.as_file());
        writer.rewind()?;
        let loss = match self.format {
            #[cfg(feature = "npy")]
            Format::Npy => {
                let dtype = || super::array::dtype_of(array.description.element).map(Layout::Packed);
                let layout = layout.copied().map_or_else(dtype, Ok)?;
                spg_abi::npy::write(&array.description, &layout, &array.bytes, &mut writer)
                    .map(|()| Losses::default())
                    .map_err(invalid)?
            }
            #[cfg(feature = "image")]
            format if format != Format::Npy => super::image::encode(format, array, &mut writer)?,
            format => return Err(format.needs_feature()),
        };
        writer.flush()?;
        Ok(loss)
    }
}
