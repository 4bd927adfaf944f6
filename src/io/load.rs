//! Reading a file of any format.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use spg_runtime::backing::Holds;
use spg_runtime::{Api, Device, Element, Resource, Result, Size2D};

use super::array::{HostArray, Request};
use super::error::{about_file, refusal};
use super::format::Format;
use super::source::Source;
#[cfg(feature = "npy")]
use super::{cloud, records, table::Table};

/// Loads an image, a `.npy` file or a point cloud, known by its content, into a new texture or buffer.
///
/// An image is turned upright, and gains or drops alpha to suit `T`. Between floats and 8- and 16-bit unsigned
/// integers, its white stays white: 1.0, 255 or 65535. An array's axes are in memory order with the components last,
/// and its numbers keep their values. What is left out of a file, such as further pages, is a `tracing` warning.
///
/// A point cloud gives x, y, z and intensity, as points × 4 numbers or as vectors. A kernel's struct is read from the
/// fields of a cloud or the records of a `.npy` file, by the names of its members.
///
/// ```no_run
/// # use spg::prelude::*;
/// # let device = Device::<Cuda>::new()?;
/// let photo: Texture2D<uchar4, Cuda> = spg::io::load(&device, "photo.jpg")?;
/// let points: Buffer<float3, Cuda> = spg::io::load(&device, "points.npy")?;
/// let sweep: Buffer<float4, Cuda> = spg::io::load(&device, "sweep.pcd")?;
/// spg::io::save(&photo, "photo.png")?;
/// # spg::Result::<()>::Ok(())
/// ```
pub fn load<T: Element, B: Holds<T>, A: Api>(device: &Device<A>, path: impl AsRef<Path>) -> Result<Resource<T, B, A>> {
    let path = path.as_ref();
    #[cfg(feature = "npy")]
    if T::TYPE.dtype().is_none() {
        let array =
            read_table(path).and_then(|table| records::to_structs(table, T::type_on(A::KIND), T::layout_on(A::KIND)));
        return warn_and_upload(device, path, &array.map_err(about_file("load", path))?);
    }
    warn_and_upload(device, path, &read(path, &Request::of::<T, B>()?)?)
}

/// Like [`load`], for a layer or a channel of an EXR file, such as `"diffuse"` or `"Z"`, or a page of a TIFF file,
/// from `"0"`.
#[cfg(feature = "image")]
pub fn load_layer<T: Element, B: Holds<T>, A: Api>(
    device: &Device<A>,
    path: impl AsRef<Path>,
    layer: &str,
) -> Result<Resource<T, B, A>> {
    let request = Request { layer: Some(layer.into()), ..Request::of::<T, B>()? };
    warn_and_upload(device, path.as_ref(), &read(&path, &request)?)
}

/// Like [`load`], for these fields of a point cloud or of a `.npy` file's records, such as `["x", "y", "z", "time"]`.
#[cfg(feature = "npy")]
pub fn load_fields<T: Element, B: Holds<T>, A: Api>(
    device: &Device<A>,
    path: impl AsRef<Path>,
    fields: &[&str],
) -> Result<Resource<T, B, A>> {
    let request = Request { fields: fields.iter().map(|&name| name.into()).collect(), ..Request::of::<T, B>()? };
    warn_and_upload(device, path.as_ref(), &read(&path, &request)?)
}

/// Loads a frame that has no header: packed rows of little-endian `T`. A file of any other length is an error.
pub fn load_raw<T: Element, B: Holds<T>, A: Api>(
    device: &Device<A>,
    path: impl AsRef<Path>,
    size: Size2D,
) -> Result<Resource<T, B, A>> {
    let request = Request { raw_shape: Some([size.height, size.width].into()), ..Request::of::<T, B>()? };
    read(path, &request)?.upload_typed(device)
}

fn warn_and_upload<T: Element, B: Holds<T>, A: Api>(
    device: &Device<A>,
    path: &Path,
    array: &HostArray,
) -> Result<Resource<T, B, A>> {
    for warning in &array.warnings {
        tracing::warn!("{}: {warning}", path.display());
    }
    array.upload_typed(device)
}

/// Reads a file by the rules of [`load`], for a resource whose type is known only at run time.
pub fn read(path: impl AsRef<Path>, request: &Request) -> Result<HostArray> {
    let path = path.as_ref();
    let attempt = || {
        let (format, source) = identify(Source::open(path)?, path, request)?;
        let decoded = catch_unwind(AssertUnwindSafe(|| decode(format, source, request)));
        decoded.unwrap_or_else(|_| Err(format.unsupported("the decoder gave up on it")))
    };
    attempt().map_err(about_file("load", path))
}

/// Like [`read`], for the contents of a file of this name. A decoder's panic is not caught.
pub fn read_bytes(name: &str, bytes: &[u8], request: &Request) -> Result<HostArray> {
    let (format, source) = identify(Source::of_bytes(bytes), Path::new(name), request)?;
    decode(format, source, request)
}

/// A cloud's `fields`, or else all, each of its own type, as a `.npy` file of records. The warnings come second.
#[cfg(feature = "npy")]
pub fn read_records(path: &Path, fields: &[String]) -> Result<(Vec<u8>, Vec<String>)> {
    let attempt = || {
        let table = cloud::keep(read_table(path)?, fields)?;
        let mut file = super::memory::with_room(table.bytes.len() + Format::SIGNATURE_BYTES as usize)?;
        super::npy::write_records(&table, &mut file)?;
        Ok((file, table.warnings))
    };
    attempt().map_err(about_file("load", path))
}

#[cfg(feature = "npy")]
fn read_table(path: &Path) -> Result<Table> {
    let (format, source) = Source::open(path)?.identify(path)?;
    cloud::read(format, source)
}

fn identify<'a>(source: Source<'a>, path: &Path, request: &Request) -> Result<(Format, Source<'a>)> {
    if request.raw_shape.is_some() { Ok((Format::Headerless, source)) } else { source.identify(path) }
}

fn decode(format: Format, source: Source<'_>, request: &Request) -> Result<HostArray> {
    if request.layer.is_some() && !matches!(format, Format::Exr | Format::Tiff) {
        return Err(refusal(format!("a {format} file has no layers"), "choose one only of an EXR or a TIFF file"));
    }
    if !request.fields.is_empty() && !format.has_fields() {
        return Err(format.lacks_fields());
    }
    match format {
        Format::Headerless => super::headerless::decode(source, request),
        #[cfg(feature = "npy")]
        format if format.has_fields() => cloud::read(format, source).and_then(|table| cloud::to_array(table, request)),
        #[cfg(feature = "image")]
        format if format.is_image() => super::image::decode(format, source, request),
        format => Err(format.needs_feature()),
    }
}
