//! Reading a file of any format, and writing one that appears whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::Outcome;
use super::array::{HostArray, Request};
use super::format::Format;
use crate::backing::{Backing, Holds};
use crate::{Api, Device, Element, Error, ErrorKind, Resource, Result};

/// Loads an image or a `.npy` file, known by its content, into a new texture or buffer.
///
/// An image is turned upright, and gains or drops alpha to suit `T`. Between floats and 8- and 16-bit unsigned
/// integers, its white stays white: 1.0, 255 or 65535. An array's axes are in memory order with the components last,
/// and its numbers keep their values.
///
/// ```no_run
/// # use spg::prelude::*;
/// # let device = Device::<Cuda>::new()?;
/// let photo: Texture2D<uchar4, Cuda> = spg::io::load(&device, "photo.jpg")?;
/// let points: Buffer<float3, Cuda> = spg::io::load(&device, "points.npy")?;
/// spg::io::save(&photo, "photo.png")?;
/// # spg::Result::<()>::Ok(())
/// ```
pub fn load<T: Element, B: Holds<T>, A: Api>(device: &Device<A>, path: impl AsRef<Path>) -> Result<Resource<T, B, A>> {
    read(path.as_ref(), Request::of::<T, B>()?)?.upload_typed(device)
}

/// Waits for all submitted work, and saves a resource in the format that the extension of `path` names.
///
/// The file appears whole or not at all. `.npy` and TIFF keep every dtype exactly, and EXR all floats but doubles.
/// PNG keeps 8- and 16-bit integers exactly, and floats clamped to 0..1 in 16 bits. JPEG is lossy and has no alpha.
pub fn save<T: Element, B: Backing, A: Api>(resource: &Resource<T, B, A>, path: impl AsRef<Path>) -> Result<()> {
    Draft::write(path.as_ref(), HostArray::download(resource.raw())?)?.publish()
}

/// Reads an image or a `.npy` file, whatever its name.
pub fn read(path: &Path, request: Request) -> Result<HostArray> {
    let decoded = std::panic::catch_unwind(|| decode(path, request));
    decoded.unwrap_or_else(|_| Err("the file is damaged; save or copy it again".into())).map_err(failure("load", path))
}

fn decode(path: &Path, request: Request) -> Outcome<HostArray> {
    let mut file = File::open(path).map_err(|cause| cause.to_string())?;
    let length = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
    let mut start = Vec::new();
    (&mut file).take(Format::SIGNATURE_BYTES).read_to_end(&mut start).map_err(|cause| cause.to_string())?;
    let contents = start.chain(file);
    match Format::of_content(&start)? {
        #[cfg(feature = "npy")]
        Format::Npy => super::npy::decode(contents, length)?.into_array(request),
        #[cfg(feature = "image")]
        format if format != Format::Npy => super::image::decode(format, contents, length)?.into_array(request),
        format => Err(needs_feature(format)),
    }
}

/// A complete file that does not have its name yet. Dropping it leaves no trace.
pub struct Draft {
    file: TempPath,
    destination: PathBuf,
    loss: Option<String>,
}

impl Draft {
    /// Writes `array` beside `path`, in the format that its extension names.
    pub fn write(path: &Path, array: HostArray) -> Result<Self> {
        Self::encode(path, array).map_err(failure("save", path))
    }

    /// What the format could not keep.
    pub fn loss(&self) -> Option<&str> {
        self.loss.as_deref()
    }

    /// Gives it its name, in one step.
    pub fn publish(self) -> Result<()> {
        self.file
            .persist(&self.destination)
            .map_err(|cause| failure("save", &self.destination)(cause.error.to_string()))
    }

    fn encode(path: &Path, array: HostArray) -> Outcome<Self> {
        let format = Format::of_name(path)?;
        let (file, destination) = beside(path)?;
        let mut writer = BufWriter::new(file.as_file());
        let loss = match format {
            #[cfg(feature = "npy")]
            Format::Npy => super::npy::encode(&array, &mut writer).map(|()| None)?,
            #[cfg(feature = "image")]
            format if format != Format::Npy => super::image::encode(format, array, &mut writer)?,
            format => return Err(needs_feature(format)),
        };
        writer.flush().map_err(|cause| cause.to_string())?;
        drop(writer);
        Ok(Self { file: file.into_temp_path(), destination, loss })
    }
}

/// Checks that a file could be saved under this name, before any work goes into it.
pub fn check_destination(path: &Path) -> Result<()> {
    Format::of_name(path).and_then(|_| beside(path)).map(drop).map_err(failure("save", path))
}

/// A new hidden file in the folder of the file that `path` names, through any link, and that file's own path.
fn beside(path: &Path) -> Outcome<(tempfile::NamedTempFile, PathBuf)> {
    let destination = if path.is_symlink() { path.canonicalize().unwrap_or(path.into()) } else { path.into() };
    let existing = destination.metadata().ok();
    if existing.as_ref().is_some_and(|it| !it.is_file()) {
        return Err("a folder or a device has that name; choose another".into());
    }
    let folder = destination.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(existing.map_or(std::os::unix::fs::PermissionsExt::from_mode(0o666), |it| it.permissions()));
    match builder.prefix(".spg-").tempfile_in(folder) {
        Ok(file) => Ok((file, destination)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            Err(format!("the folder {} does not exist; make it first", folder.display()))
        }
        Err(cause) => Err(format!("cannot write in {}: {}", folder.display(), cause.kind())),
    }
}

fn needs_feature(format: Format) -> String {
    format!("{format} files need spg's feature `{}`", if format == Format::Npy { "npy" } else { "image" })
}

fn failure(verb: &str, path: &Path) -> impl FnOnce(String) -> Error {
    move |cause| Error::new(ErrorKind::File, format_args!("cannot {verb} {}: {cause}", path.display()))
}
