//! A caller's passes and copies at their place in a frame.

use std::sync::Arc;

use super::share::{binding, gpu, image};
use crate::backend::vulkan::EncoderWork;
use crate::base::backing::{self, Backing};
use crate::base::{Result, TextureSize};
use crate::typed::foreign::{Lends, Loan};
use crate::typed::{Frame, Uses, Vulkan};
use crate::untyped::{AnyResource, ForeignWork, Region};

/// Has `work` add its passes and copies to the frame's encoder at this place. It is called while the frame is submitted.
///
/// It also gets each resource of `uses`: a buffer as a `BufferBinding`, and a texture as a `&Texture`. What it writes
/// through the queue lands before the whole frame.
pub fn record<L: Loan>(
    cx: &mut Frame<Vulkan>,
    uses: impl Uses<Handles, Vulkan, Loan = L>,
    mut work: impl for<'a> FnMut(&wgpu::Device, &mut wgpu::CommandEncoder, L::Lent<'a>) -> Result<()> + Send + 'static,
) -> Result<()> {
    cx.foreign(uses, |mut loan| {
        let work: EncoderWork = Box::new(move |device, encoder| work(device, encoder, loan.lend()?));
        ForeignWork::Native(Box::new(work))
    })
}

/// Lends resources as wgpu knows them.
pub enum Handles {}

pub struct BufferLoan(Arc<Region>);

pub struct TextureLoan(Arc<Region>);

impl<T, const WRITES: bool> Lends<T, backing::Storage, WRITES> for Handles {
    type Loan = BufferLoan;

    fn loan(buffer: &AnyResource) -> Result<BufferLoan> {
        gpu(buffer.device()).map(|_| BufferLoan(buffer.region().clone()))
    }
}

impl<T, B: Backing<Size: TextureSize>, const WRITES: bool> Lends<T, B, WRITES> for Handles {
    type Loan = TextureLoan;

    fn loan(texture: &AnyResource) -> Result<TextureLoan> {
        gpu(texture.device()).map(|_| TextureLoan(texture.region().clone()))
    }
}

impl Loan for BufferLoan {
    type Lent<'a> = wgpu::BufferBinding<'a>;

    fn lend(&mut self) -> Result<wgpu::BufferBinding<'_>> {
        Ok(binding(&self.0))
    }
}

impl Loan for TextureLoan {
    type Lent<'a> = &'a wgpu::Texture;

    fn lend(&mut self) -> Result<&wgpu::Texture> {
        image(&self.0)
    }
}
