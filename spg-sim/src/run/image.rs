//! The textures and surfaces of a launch.

use super::fault::bytes;
use crate::program::Geometry;
use crate::registers::{Lanes, row};
use crate::storage::Storage;
use crate::{Access, AddressMode, Array, Binding, Channel, Error, Filter, Format, Memory, ReadMode};
use crate::{Resource, Result, Sampler, Shape, Texels};

pub(super) struct Image<'a> {
    pub(super) name: &'a str,
    pub(super) storage: &'a Storage,
    pub(super) geometry: Geometry,
    pub(super) format: Format,
    /// Width, height, and depth or layers.
    pub(super) extent: [u32; 3],
    /// The byte offset of the first texel.
    start: usize,
    /// Bytes from one row to the next.
    pitch: usize,
    /// `None` for a surface.
    pub(super) sampler: Option<Sampler>,
    pub(super) is_writable: bool,
    /// The index of its storage among those that the launch may write.
    pub(super) writable: Option<usize>,
}

pub(super) fn geometry(shape: Shape) -> Geometry {
    match shape {
        Shape::D1 { .. } => Geometry::D1,
        Shape::D2 { .. } => Geometry::D2,
        Shape::D3 { .. } => Geometry::D3,
        Shape::Layered1D { .. } => Geometry::Layered1D,
        Shape::Layered2D { .. } => Geometry::Layered2D,
    }
}

impl Geometry {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Linear => "linear-memory",
            Self::D1 => "1D",
            Self::D2 => "2D",
            Self::D3 => "3D",
            Self::Layered1D => "layered 1D",
            Self::Layered2D => "layered 2D",
        }
    }

    pub(super) fn coordinates(self, [x, y, z]: [i64; 3]) -> String {
        match self {
            Self::Linear | Self::D1 => format!("x = {x}"),
            Self::D2 => format!("x = {x}, y = {y}"),
            Self::D3 => format!("x = {x}, y = {y}, z = {z}"),
            Self::Layered1D => format!("x = {x}, layer {z}"),
            Self::Layered2D => format!("x = {x}, y = {y}, layer {z}"),
        }
    }
}

/// The sampler as the hardware takes it, with what does not apply to the format or the coordinates taken out.
fn effective(mut sampler: Sampler, format: Format, geometry: Geometry) -> Result<Sampler> {
    let is_float = matches!(format.channel, Channel::F16 | Channel::F32);
    if is_float || format.channel.size() == 4 {
        sampler.read = ReadMode::Element;
    }
    if geometry == Geometry::Linear {
        return Ok(Sampler { read: sampler.read, ..Sampler::default() });
    }
    if sampler.filter == Filter::Linear && !is_float && sampler.read == ReadMode::Element {
        return Err(Error::argument("texels that are read as integers cannot be filtered linearly"));
    }
    for mode in
        sampler.address.iter_mut().filter(|mode| !sampler.normalized_coordinates && **mode != AddressMode::Border)
    {
        *mode = AddressMode::Clamp;
    }
    Ok(sampler)
}

impl<'a> Image<'a> {
    /// `None` for a buffer.
    pub(super) fn new(binding: &Binding<'a>) -> Result<Option<Self>> {
        let name = binding.name;
        let (texels, sampler) = match binding.resource {
            Resource::Buffer { .. } => return Ok(None),
            Resource::Surface { array, access } => {
                return Ok(Some(Self { is_writable: access != Access::Read, ..Self::of_array(name, array) }));
            }
            Resource::Texture { ref texels, sampler } => (texels, sampler),
        };
        let image = match *texels {
            Texels::Array(array) => Self::of_array(name, array),
            Texels::Linear { memory, ref range, format } => {
                let width = (range.len() / format.size().max(1)).try_into().unwrap_or(u32::MAX);
                Self {
                    geometry: Geometry::Linear,
                    ..Self::of_rows(name, memory, range.start, [width, 1], range.len(), format)?
                }
            }
            Texels::Pitched { memory, offset, width, height, pitch, format } => {
                if width == 0 || height == 0 {
                    return Err(Error::argument("a pitched texture cannot be empty"));
                }
                Self::of_rows(name, memory, offset, [width, height], pitch, format)?
            }
        };
        Ok(Some(Self { sampler: Some(effective(sampler, image.format, image.geometry)?), ..image }))
    }

    fn of_array(name: &'a str, array: &'a Array) -> Self {
        let (storage, geometry, format, extent) =
            (array.storage(), geometry(array.shape()), array.format(), array.shape().extent());
        let pitch = extent[0] as usize * format.size();
        Self {
            name,
            storage,
            geometry,
            format,
            extent,
            start: 0,
            pitch,
            sampler: None,
            is_writable: false,
            writable: None,
        }
    }

    fn of_rows(
        name: &'a str,
        memory: &'a Memory,
        start: usize,
        [width, height]: [u32; 2],
        pitch: usize,
        format: Format,
    ) -> Result<Self> {
        format.validate()?;
        let (storage, row) = (memory.storage(), (width as usize).saturating_mul(format.size()));
        if width.max(height) > 1 << 30 || pitch < row {
            return Err(Error::argument(format!(
                "a texture cannot have {height} rows of {width} texels, {pitch} bytes apart"
            )));
        }
        storage.range(start, pitch.saturating_mul(height as usize - 1).saturating_add(row))?;
        let (geometry, extent) = (Geometry::D2, [width, height, 1]);
        Ok(Self {
            name,
            storage,
            geometry,
            format,
            extent,
            start,
            pitch,
            sampler: None,
            is_writable: false,
            writable: None,
        })
    }

    /// The offset in the storage of a texel, with x in bytes. Coordinates outside the image give nonsense, not a panic.
    #[inline(always)]
    pub(super) fn offset(&self, x_bytes: usize, y: u32, z: u32) -> usize {
        let row = (z as usize).wrapping_mul(self.extent[1] as usize).wrapping_add(y as usize);
        row.wrapping_mul(self.pitch).wrapping_add(self.start).wrapping_add(x_bytes)
    }

    /// [`offset`](Self::offset) for a whole warp, with x in units of `1 << shift` bytes.
    pub(super) fn offsets(&self, [x, y, z]: [&Lanes<u32>; 3], shift: u32) -> Lanes<usize> {
        match u32::try_from(self.pitch) {
            // This vectorises.
            Ok(pitch) if self.extent[2] == 1 => row(|lane| {
                let offset =
                    (u64::from(y[lane]) * u64::from(pitch)).wrapping_add(u64::from(x[lane]).wrapping_shl(shift));
                self.start.wrapping_add(offset as usize)
            }),
            _ => row(|lane| self.offset((x[lane] as usize) << shift, y[lane], z[lane])),
        }
    }

    pub(super) fn describe_size(&self) -> String {
        let ([width, height, depth], texel) = (self.extent, bytes(self.format.size()));
        match self.geometry {
            Geometry::Linear | Geometry::D1 => format!("{width} texels of {texel}"),
            Geometry::D2 => format!("{width}x{height} texels of {texel}"),
            Geometry::D3 => format!("{width}x{height}x{depth} texels of {texel}"),
            Geometry::Layered1D => format!("{depth} layers of {width} texels of {texel}"),
            Geometry::Layered2D => format!("{depth} layers of {width}x{height} texels of {texel}"),
        }
    }
}
