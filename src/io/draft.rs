//! Writing a file of any format.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::Path;

use spg_abi::Layout;
use spg_runtime::backing::Backing;
use spg_runtime::by_name::AnyResource;
use spg_runtime::{Api, Element, ErrorKind, Resource, Result};

use super::array::HostArray;
#[cfg(feature = "npy")]
use super::cloud::{self, Encoding};
use super::error::about_file;
use super::format::Format;
use super::hidden::HiddenFile;
use super::losses::Losses;

/// Waits for all submitted work, and saves a resource in the format that the extension of `path` names.
///
/// The file appears whole or not at all. `.npy`, `.raw` and TIFF keep every dtype exactly, and EXR all floats but
/// doubles. PNG, PGM and PPM keep 8- and 16-bit integers exactly, and floats clamped to 0..1 in 16 bits. JPEG is lossy
/// and has no alpha. They turn a NaN into 0, with a `tracing` warning. Structs go into `.npy` files, as records.
///
/// A point cloud (`.pcd`, `.ply`, `.bin`) takes structs, or x, y, z and perhaps intensity. A [`Draft`] names other fields.
pub fn save<T: Element, B: Backing, A: Api>(resource: &Resource<T, B, A>, path: impl AsRef<Path>) -> Result<()> {
    let mut draft = Draft::create(path)?;
    if let Some(contents) = draft.write_as(&resource.into(), Some(T::layout_on(A::KIND)))?.contents {
        tracing::warn!("{}: {contents}", draft.file.destination.display());
    }
    draft.publish()
}

/// A hidden file that is to take a name, for saving resources of any type, or several together.
///
/// Dropping it leaves no trace.
#[derive(Debug)]
pub struct Draft {
    file: HiddenFile,
    format: Format,
    #[cfg(feature = "npy")]
    cloud: cloud::Options,
}

impl Draft {
    /// Checks that the extension of `path` names a format, without looking at any file.
    pub fn check_name(path: impl AsRef<Path>) -> Result<()> {
        Format::of_name(path.as_ref()).map(drop)
    }

    /// Makes an empty one beside the file that `path` names, through any link.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let format = Format::of_name(path).map_err(about_file("save", path))?;
        Ok(Self { format, ..Self::create_raw(path)? })
    }

    /// The same whatever the extension is, for packed bytes, or for a format that you write to its [`path`](Self::path).
    pub fn create_raw(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self {
            format: Format::Headerless,
            file: HiddenFile::beside(path.as_ref())?,
            #[cfg(feature = "npy")]
            cloud: cloud::Options::default(),
        })
    }

    /// Names the columns of the points that it is to hold. A `.npy` file then holds records.
    #[cfg(feature = "npy")]
    pub fn with_fields(mut self, names: &[impl AsRef<str>]) -> Result<Self> {
        self.cloud.fields = names.iter().map(|name| name.as_ref().to_owned()).collect();
        self.checked()
    }

    /// Chooses how a PCD or PLY file holds its numbers.
    #[cfg(feature = "npy")]
    pub fn with_encoding(mut self, encoding: Encoding) -> Result<Self> {
        self.cloud.encoding = encoding;
        self.checked()
    }

    /// The hidden file, for a program that must remove it when it is interrupted.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Waits for all submitted work, and fills it by the rules of [`save`]. It says what the format could not keep.
    pub fn write(&mut self, resource: &AnyResource) -> Result<Option<String>> {
        self.write_as(resource, resource.layout()).map(Losses::described)
    }

    /// The same, for what is on the host already.
    #[doc(hidden)]
    pub fn write_array(&mut self, array: HostArray) -> Result<Option<String>> {
        self.fill(|writer| self.encode(array, None, writer)).map(Losses::described)
    }

    /// The same, for the records of this `.npy` file.
    #[doc(hidden)]
    #[cfg(feature = "npy")]
    pub fn write_records(&mut self, npy: &[u8]) -> Result<Option<String>> {
        let losses = self.fill(|writer| {
            if self.format == Format::Npy && self.cloud.fields.is_empty() {
                return Ok(writer.write_all(npy).map(|()| Losses::default())?);
            }
            let table = super::npy::read(super::source::Source::of_bytes(npy))?;
            cloud::write(self.format, table, &self.cloud, writer)
        });
        losses.map(Losses::described)
    }

    /// Gives it its name, in one step.
    pub fn publish(self) -> Result<()> {
        self.file.publish()
    }

    #[cfg(feature = "npy")]
    fn checked(self) -> Result<Self> {
        self.cloud.check(self.format).map_err(about_file("save", &self.file.destination))?;
        Ok(self)
    }

    fn write_as(&mut self, resource: &AnyResource, layout: Option<&Layout>) -> Result<Losses> {
        let array = HostArray::download(resource).map_err(|cause| {
            let doing = format!("cannot save {}", self.file.destination.display());
            if cause.kind() == ErrorKind::OutOfMemory { cause.context(doing) } else { cause }
        })?;
        let layout = layout.filter(|_| array.description.element.dtype().is_none());
        self.fill(|writer| self.encode(array, layout, writer))
    }

    /// Replaces what the file holds.
    fn fill(&self, encode: impl FnOnce(&mut BufWriter<&File>) -> Result<Losses>) -> Result<Losses> {
        let attempt = || {
            self.file.as_file().set_len(0)?;
            let mut writer = BufWriter::new(self.file.as_file());
            writer.rewind()?;
            let losses = encode(&mut writer)?;
            writer.flush()?;
            Ok(losses)
        };
        attempt().map_err(about_file("save", &self.file.destination))
    }

    /// `layout` is that of elements that are no dtype.
    #[cfg_attr(not(feature = "npy"), expect(unused_variables, reason = "only the formats of `npy` have records"))]
    fn encode(&self, array: HostArray, layout: Option<&Layout>, writer: &mut BufWriter<&File>) -> Result<Losses> {
        match self.format {
            Format::Headerless => Ok(writer.write_all(&array.bytes).map(|()| Losses::default())?),
            #[cfg(feature = "npy")]
            format if format.has_fields() => {
                let dtype = || super::array::dtype_of(array.description.element).map(Layout::Packed);
                let layout = layout.copied().map_or_else(dtype, Ok)?;
                if format != Format::Npy || !self.cloud.fields.is_empty() {
                    return cloud::write(format, super::table::Table::of(array, &layout), &self.cloud, writer);
                }
                spg_abi::npy::write(&array.description, &layout, &array.bytes, writer)?;
                Ok(Losses::default())
            }
            #[cfg(feature = "image")]
            format if format.is_image() => super::image::encode(format, array, writer),
            format => Err(format.needs_feature()),
        }
    }
}
