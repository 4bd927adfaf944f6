//! The baseline for CUDA: `brighten` launched straight through the driver, with everything made beforehand.

use spg::Result;
use spg::interop::cudarc_0_19::cudarc::driver::{CudaGraph, sys};
use spg::prelude::*;
use spg_tests::kernels::bench::brighten_cu::Brighten;

use crate::bare::{Arguments, Bare, binary};
use crate::timing::{Timing, time};

pub(crate) const SIZE: Size2D = Size2D { width: 256, height: 256 };
pub(crate) const BLOCK_SIDE: u32 = 16;
pub(crate) const GRID_SIDE: u32 = SIZE.width as u32 / BLOCK_SIDE;
/// The nodes of the chain that graphs are measured on.
pub(crate) const NODES: usize = 16;
/// Few enough for the driver's queue to hold all their launches.
pub(crate) const FRAMES_A_BATCH: usize = 50;

/// An input, and two images that the launches of a chain write in turn.
pub(crate) struct HandWritten {
    pub bare: Bare,
    pub textures: [sys::CUtexObject; 3],
    pub surfaces: [sys::CUsurfObject; 3],
    function: sys::CUfunction,
    images: [Texture2D<uchar4, Cuda>; 3],
}

impl HandWritten {
    pub(crate) fn new(device: &Device<Cuda>) -> Result<Self> {
        let bare = Bare::new(device, binary::<Brighten>())?;
        let images = [device.image(SIZE)?, device.image(SIZE)?, device.image(SIZE)?];
        let (mut textures, mut surfaces) = ([0; 3], [0; 3]);
        for (index, image) in images.iter().enumerate() {
            [textures[index], surfaces[index]] = Bare::handles(image, true)?;
        }
        Ok(Self { function: bare.function("brighten")?, bare, textures, surfaces, images })
    }

    /// One launch, between two of its images.
    #[inline]
    pub(crate) fn launch(&self, amount: i32, from: usize, to: usize) -> Result<()> {
        let values = [SIZE.width as u32, SIZE.height as u32, amount as u32];
        self.bare.launch(self.function, Arguments(values, self.textures[from], self.surfaces[to]))
    }

    /// A chain of [`NODES`] launches that add 1.
    fn launch_chain(&self) -> Result<()> {
        self.launch(1, 0, 1)?;
        (1..NODES).try_for_each(|node| self.launch(1, 2 - node % 2, 1 + node % 2))
    }

    /// Times a batch of frames, each such a chain.
    pub(crate) fn time_chain(&self) -> Result<Timing> {
        time(FRAMES_A_BATCH, || self.launch_chain(), || self.bare.wait())
    }

    /// The chain as a CUDA graph.
    pub(crate) fn capture_chain(&self) -> Result<CudaGraph> {
        self.bare.capture(|| self.launch_chain())
    }

    /// What the last chain made of an input of zeros.
    pub(crate) fn chain_output(&self) -> Result<Vec<uchar4>> {
        self.images[2 - NODES % 2].read()
    }
}
