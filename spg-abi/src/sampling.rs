//! How a texture is sampled.

/// What a read between texels gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The nearest texel.
    #[default]
    Point,
    /// A weighted mean of the neighbours.
    Linear,
}

/// What a read outside the texture gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Address {
    /// The texel at the edge.
    #[default]
    Clamp,
    /// Zero.
    Border,
    /// The texture again. Needs normalised coordinates.
    Wrap,
    /// The texture again, flipped each time. Needs normalised coordinates.
    Mirror,
}

/// The settings of a sampler. The default is by point, clamped, at coordinates counted in texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampling {
    /// What a read between texels gives.
    pub filter: Filter,
    /// What a read outside the texture gives, on every axis.
    pub address: Address,
    /// Whether coordinates run from 0 to 1 instead of counting texels.
    pub normalized: bool,
    /// The caller's word that a CUDA kernel reads floats, for when its body does not show how it reads.
    pub reads_floats: bool,
}
