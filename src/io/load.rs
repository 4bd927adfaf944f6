//! Reading a file of any format.

use std::fs::File;
use std::io::Read;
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
    read(path, &Request::of::<T, B>()?)?.upload_typed(device)
}

/// Reads a file by the rules of [`load`], for a resource whose type is known only at run time.
pub fn read(path: impl AsRef<Path>, request: &Request) -> Result<HostArray> {
    let path = path.as_ref();
    let decoded = std::panic::catch_unwind(|| decode(path, request));
    decoded
        .unwrap_or_else(|_| Err(refusal("the file is damaged", "save or copy it again")))
        .map_err(about_file("load", path))
}

fn decode(path: &Path, request: &Request) -> Result<HostArray> {
    let mut file = File::open(path)?;
    let length = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
    let mut start = Vec::new();
    (&mut file).take(Format::SIGNATURE_BYTES).read_to_end(&mut start)?;
    let contents = start.chain(file);
    match Format::of_content(&start)? {
        #[cfg(feature = "npy")]
        Format::Npy => super::npy::decode(contents, length)?.into_array(request),
        #[cfg(feature = "image")]
        format if format != Format::Npy => super::image::decode(format, contents, length)?.into_array(request),
        format => Err(format.needs_feature()),
    }
}
