//! How many threads a launch runs, and how they are grouped.

use spg_abi::Shape;

use super::texture_size::TextureSize;

/// How many threads a launch runs.
///
/// A `usize`, a [`Size2D`](crate::Size2D), any other size or a [`Shape`] converts to one thread for each of its points,
/// rounded up to whole blocks. A CUDA block is 16×16 threads, or 256 along one axis, halved until the kernel allows it.
/// A Slang block is the shader's `[numthreads]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub(crate) sides: [usize; 3],
    pub(crate) is_flat: bool,
    pub(crate) counts_blocks: bool,
    pub(crate) block: Option<[usize; 3]>,
    pub(crate) shared_bytes: usize,
}

impl Extent {
    /// Exactly one thread, where the extent `1` would run a whole block.
    pub const ONE_THREAD: Self =
        Self { sides: [1; 3], is_flat: true, counts_blocks: false, block: Some([1; 3]), shared_bytes: 0 };

    /// At least one thread for each point of `size`.
    pub fn threads(size: impl TextureSize) -> Self {
        Self::over(&size.into())
    }

    /// Exactly one block for each point of `grid`.
    pub fn blocks(grid: impl TextureSize) -> Self {
        Self { counts_blocks: true, ..Self::threads(grid) }
    }

    /// Sets the threads of each block.
    #[must_use]
    pub fn block(self, size: impl TextureSize) -> Self {
        Self { block: Some(Self::threads(size).sides), ..self }
    }

    /// Sets the bytes of dynamic shared memory that each CUDA block gets.
    #[must_use]
    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    #[inline]
    pub(crate) fn over(shape: &Shape) -> Self {
        let (sides, is_flat) = match *shape.lengths() {
            [] => ([1, 1, 1], true),
            [x] => ([x, 1, 1], true),
            [y, x] => ([x, y, 1], false),
            [ref rest @ .., y, x] => ([x, y, rest.iter().copied().fold(1, usize::saturating_mul)], false),
        };
        Self { sides, is_flat, counts_blocks: false, block: None, shared_bytes: 0 }
    }
}

impl<S: TextureSize> From<S> for Extent {
    fn from(size: S) -> Self {
        Self::threads(size)
    }
}

/// The last axis runs along x, the one before along y, and all others together along z.
impl From<Shape> for Extent {
    fn from(shape: Shape) -> Self {
        Self::over(&shape)
    }
}
