//! CUDA arrays: the memory behind textures and surfaces.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::storage::Storage;
use crate::{Error, ErrorKind, Result};

/// The type of one channel of a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "named as in Rust")]
pub enum Channel {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    F16,
    F32,
}

impl Channel {
    pub(crate) const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32)
    }

    pub(crate) const fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
        }
    }
}

/// The layout of a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    /// The type of each channel.
    pub channel: Channel,
    /// How many there are: 1, 2 or 4.
    pub channels: u32,
}

impl Format {
    /// The size of a texel in bytes.
    pub const fn size(self) -> usize {
        self.channel.size() * self.channels as usize
    }

    pub(crate) fn validate(self) -> Result<()> {
        match self.channels {
            1 | 2 | 4 => Ok(()),
            other => Err(Error::argument(format!("a texel has 1, 2 or 4 channels, not {other}"))),
        }
    }
}

/// The rank of an array, and its size in texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Shape {
    D1 { width: u32 },
    D2 { width: u32, height: u32 },
    D3 { width: u32, height: u32, depth: u32 },
    Layered1D { width: u32, layers: u32 },
    Layered2D { width: u32, height: u32, layers: u32 },
}

impl Shape {
    /// Width, height, and depth or layers.
    pub(crate) fn extent(self) -> [u32; 3] {
        match self {
            Self::D1 { width } => [width, 1, 1],
            Self::D2 { width, height } => [width, height, 1],
            Self::Layered1D { width, layers } => [width, 1, layers],
            Self::D3 { width, height, depth: planes } | Self::Layered2D { width, height, layers: planes } => {
                [width, height, planes]
            }
        }
    }
}

/// Texels for a texture or surface. Clones share them.
///
/// The host sees tightly packed bytes: x varies fastest, then y, then z or the layer.
#[derive(Clone)]
pub struct Array {
    storage: Arc<Storage>,
    shape: Shape,
    format: Format,
}

impl Array {
    /// Allocates zero texels, which count as written.
    pub fn new(shape: Shape, format: Format) -> Result<Self> {
        format.validate()?;
        if shape.extent().iter().any(|extent| !(1..=1 << 30).contains(extent)) {
            return Err(Error::argument(format!("each side of an array has 1 to 2^30 texels, unlike {shape:?}")));
        }
        let size = shape.extent().into_iter().try_fold(format.size(), |size, extent| size.checked_mul(extent as usize));
        let size = size.ok_or_else(|| Error::new(ErrorKind::OutOfMemory, format!("{shape:?} is too large")))?;
        Ok(Self { storage: Arc::new(Storage::new(size)?), shape, format })
    }

    /// The rank and extent.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The layout of a texel.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.storage.len()
    }

    /// Copies the bytes at `offset` to the host.
    pub fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.storage.read(offset, bytes)
    }

    /// Copies bytes from the host to `offset`.
    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        self.storage.write(offset, bytes)
    }

    /// Sets every byte of a range.
    pub fn fill(&self, range: Range<usize>, byte: u8) -> Result<()> {
        self.storage.fill(range, byte)
    }

    /// Marks the contents as never written, for [`Checks::strict`](crate::Checks::strict). The bytes stay as they are.
    pub fn forget(&self) -> Result<()> {
        self.storage.forget()
    }

    pub(crate) fn storage(&self) -> &Storage {
        &self.storage
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Array").field(&self.shape).field(&self.format).finish()
    }
}
