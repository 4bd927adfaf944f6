//! The description of a launch.

use std::ops::Range;

use crate::{Array, Format, Memory};

/// Everything that one run of a kernel is given. The default is one thread with no arguments.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// Threads of a block along x, y and z.
    pub block: [u32; 3],
    /// The size of dynamic shared memory.
    pub shared_bytes: u32,
    /// The arguments, each at the next multiple of its alignment. Trailing padding is allowed.
    pub params: &'a [u8],
    /// All that the kernel may reach besides its module's variables.
    pub bindings: &'a [Binding<'a>],
    /// Whether the kernel may read a binding that it may write. If not, a race can be undone with no copy of those.
    pub reads_outputs: bool,
    /// What to look for.
    pub checks: Checks,
}

impl Default for Launch<'_> {
    fn default() -> Self {
        Self {
            grid: [1; 3],
            block: [1; 3],
            shared_bytes: 0,
            params: &[],
            bindings: &[],
            reads_outputs: true,
            checks: Checks::default(),
        }
    }
}

/// The checks that can be chosen. Bounds, alignment, writes to inputs and barriers are always checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checks {
    /// Also find races, uses of undefined values, unconverted texels, and unwritten parts of an [`Access::Fill`].
    pub strict: bool,
    /// Also find the first NaN that is made from numbers and then stored.
    pub nan: bool,
    /// The most steps that one block may take. A step is one simple instruction of one warp; slower ones count as
    /// several, so that the limit stands for a time. The default is a few seconds' worth: 250 million, or 10 million
    /// where this crate is compiled without optimisation.
    pub step_limit: u64,
    /// The stack that a GPU sets aside for the calls of each thread, if the kernel may recurse.
    pub stack_bytes: usize,
}

impl Default for Checks {
    fn default() -> Self {
        let step_limit = if cfg!(unoptimized) { 10_000_000 } else { 250_000_000 };
        Self { strict: false, nan: false, step_limit, stack_bytes: 32 * 1024 }
    }
}

/// A resource given to a kernel.
#[derive(Clone, Debug)]
pub struct Binding<'a> {
    /// The parameter's name, for messages.
    pub name: &'a str,
    /// Where in [`Launch::params`] the 8-byte address or handle goes. `None` suits memory that the kernel reaches
    /// through a stored [`Memory::address`].
    pub offset: Option<usize>,
    /// What is bound.
    pub resource: Resource<'a>,
}

/// What a pointer or handle stands for.
#[derive(Clone, Debug)]
pub enum Resource<'a> {
    /// A pointer.
    Buffer {
        /// The memory pointed into.
        memory: &'a Memory,
        /// The bytes that may be reached; the pointer is to the first.
        range: Range<usize>,
        /// What may be done to them.
        access: Access,
    },
    /// A `cudaTextureObject_t`.
    Texture {
        /// What is sampled.
        texels: Texels<'a>,
        /// How it is sampled.
        sampler: Sampler,
    },
    /// A `cudaSurfaceObject_t`.
    Surface {
        /// The texels.
        array: &'a Array,
        /// What may be done to them.
        access: Access,
    },
}

/// What a kernel may do to a buffer or surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Only read it.
    Read,
    /// Read and write it.
    Write,
    /// Read and write it. In strict mode, nothing that `forget` marked may be left unwritten when the launch ends.
    Fill,
}

/// The memory behind a texture.
#[derive(Clone, Debug)]
pub enum Texels<'a> {
    /// An array of any shape.
    Array(&'a Array),
    /// Linear memory, for `tex1Dfetch`.
    Linear {
        /// The memory.
        memory: &'a Memory,
        /// The bytes that hold the texels.
        range: Range<usize>,
        /// The layout of a texel.
        format: Format,
    },
    /// Rows in linear memory, for `tex2D`.
    Pitched {
        /// The memory.
        memory: &'a Memory,
        /// The byte at which the first row starts.
        offset: usize,
        /// Texels in a row.
        width: u32,
        /// The number of rows.
        height: u32,
        /// Bytes from one row to the next.
        pitch: usize,
        /// The layout of a texel.
        format: Format,
    },
}

/// How a texture is read. The default takes the nearest texel as stored, clamping at the edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    /// What lies between texels.
    pub filter: Filter,
    /// What lies outside the texture, along x, y and z.
    pub address: [AddressMode; 3],
    /// Whether coordinates run from 0 to 1, and not in texels.
    pub normalized_coordinates: bool,
    /// What becomes of integer texels.
    pub read: ReadMode,
}

/// What lies between texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    /// The nearest texel.
    #[default]
    Point,
    /// A blend of the neighbours, for reads that give floats.
    Linear,
}

/// What lies outside a texture. Wrap and mirror act as clamp unless coordinates are normalised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AddressMode {
    /// The texel at the edge.
    #[default]
    Clamp,
    /// Zero.
    Border,
    /// The texture again.
    Wrap,
    /// The texture again, reversed every other time.
    Mirror,
}

/// What becomes of 8- and 16-bit integer texels. Other texels are read as stored in either mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReadMode {
    /// They stay integers.
    #[default]
    Element,
    /// They become floats from 0 to 1, or from -1 to 1 if signed.
    NormalizedFloat,
}

/// The x, y and z of the item at `index` in a box of this extent.
pub(crate) fn unflatten(index: u64, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let (width, height) = (u64::from(width), u64::from(height));
    [index % width, index / width % height, index / width / height].map(|coordinate| coordinate as u32)
}
