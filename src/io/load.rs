//! Reading a file of any format.

use std::fs::File;
use std::io::{Cursor, Read};
use std::panic::UnwindSafe;
use std::path::Path;

use spg_runtime::backing::Holds;
use spg_runtime::{Api, Device, Element, Resource, Result};

use super::array::{HostArray, Request};
use super::error::refusal;
use super::format::{Format, about_file};

/// Loads an image or a `.npy` file, known by its content, into a new texture or buffer.
///
/// An image is turned upright, and gains or drops alpha to suit `T`. Between floats and 8- and 16-bit unsigned
/// integers, its white stays white: 1.0, 255 or 65535. An array's axes are in memory order with the components last,
/// and its numbers keep their values. What is left out of a file, such as further pages, is a `tracing` warning.
/// A kernel's struct is read from the records of a `.npy` file, by the names of its members.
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
    let path = path.as_ref();
    #[cfg(feature = "npy")]
    if T::TYPE.dtype().is_none() {
        let array = read_records(path, T::type_on(A::KIND), T::layout_on(A::KIND)).map_err(about_file("load", path))?;
        return warn_and_upload(device, path, &array);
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
    decode(path.as_ref(), request).map_err(about_file("load", path.as_ref()))
}

/// A file's format, its contents, and its length if that is known.
fn open(path: &Path) -> Result<(Format, impl Read + UnwindSafe, Option<u64>)> {
    let mut file = File::open(path)?;
    let length = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
    let mut start = Vec::new();
    (&mut file).take(Format::SIGNATURE_BYTES).read_to_end(&mut start)?;
    Ok((Format::of_content(&start)?, Cursor::new(start).chain(file), length))
}

#[cfg(feature = "npy")]
fn read_records(path: &Path, element: spg_abi::ElementType, layout: &spg_abi::Layout) -> Result<HostArray> {
    match open(path)? {
        (Format::Npy, contents, length) => super::records::decode(contents, length, element, layout),
        (format, ..) => {
            Err(refusal(format!("a {format} file cannot hold `{element}`"), "load a dtype, or a `.npy` file"))
        }
    }
}

fn decode(path: &Path, request: &Request) -> Result<HostArray> {
    let (format, contents, length) = open(path)?;
    if request.layer.is_some() && !matches!(format, Format::Exr | Format::Tiff) {
        return Err(refusal(format!("a {format} file has no layers"), "choose one only of an EXR or a TIFF file"));
    }
    let decoded = std::panic::catch_unwind(|| match format {
        #[cfg(feature = "npy")]
        Format::Npy => super::npy::decode(contents, length, request),
        #[cfg(feature = "image")]
        format if format != Format::Npy => super::image::decode(format, contents, length, request),
        format => Err(format.needs_feature()),
    });
    decoded.unwrap_or_else(|_| Err(format.unsupported("the decoder gave up on it")))
}
