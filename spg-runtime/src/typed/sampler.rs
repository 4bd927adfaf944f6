//! Samplers.

use std::marker::PhantomData;

use spg_abi::{Address, Filter, Sampling};

use crate::typed::bind::{LinearFilter, PointFilter};

/// How a texture is sampled. It starts out clamped, at coordinates counted in texels.
///
/// CUDA takes it with the texture, in [`Resource::texture_with`](crate::Resource::texture_with). Slang takes it in a
/// `SamplerState` field of its own, through [`state`](Self::state).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler<F> {
    pub(crate) sampling: Sampling,
    filter: PhantomData<F>,
}

impl Sampler<PointFilter> {
    /// Reads the nearest texel.
    pub const fn point() -> Self {
        Self::filtered(Filter::Point)
    }
}

impl Sampler<LinearFilter> {
    /// Interpolates between neighbouring texels. The kernel must read floats.
    pub const fn linear() -> Self {
        Self::filtered(Filter::Linear)
    }
}

impl<F> Sampler<F> {
    const fn filtered(filter: Filter) -> Self {
        let sampling = Sampling { filter, address: Address::Clamp, normalized: false, reads_floats: false };
        Self { sampling, filter: PhantomData }
    }

    /// Sets what a read outside the texture gives. Wrap and mirror need [`normalized`](Self::normalized).
    #[must_use]
    pub const fn address(mut self, address: Address) -> Self {
        self.sampling.address = address;
        self
    }

    /// Makes coordinates run from 0 to 1.
    #[must_use]
    pub const fn normalized(mut self) -> Self {
        self.sampling.normalized = true;
        self
    }

    /// Makes 8-bit and 16-bit integers read as fractions where the field's type has [`AnyRead`](crate::bind::AnyRead).
    ///
    /// Everywhere else the kernel's own read chooses, and this changes nothing.
    #[must_use]
    pub const fn read_floats(mut self) -> Self {
        self.sampling.reads_floats = true;
        self
    }

    /// Binds it to a Slang `SamplerState`.
    pub const fn state(self) -> crate::typed::fields::slang::SamplerState {
        crate::typed::fields::slang::SamplerState(self.sampling)
    }
}
