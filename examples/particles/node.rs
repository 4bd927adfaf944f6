use spg::prelude::*;

use super::kernels::particles_cu::{Advance, World};

pub(crate) const EARTH: World = World { gravity: float3(0.0, 0.0, -9.81), bounce: 0.6 };

/// A grid of particles on the device.
pub(crate) struct Particles {
    pub(crate) positions: Buffer<float3, Cuda>,
    /// A layer each for x, y and z.
    pub(crate) velocity: LayeredTexture2D<f32, Cuda>,
}

impl Particles {
    /// Particles that leave the origin at 10 m/s upwards, and the faster sideways the further along the grid they are.
    pub(crate) fn fountain(device: &Device<Cuda>, Size2D { width, height }: Size2D) -> spg::Result<Self> {
        let layer = |speed: fn(usize, usize) -> f32| (0..width * height).map(move |at| speed(at % width, at / width));
        let layers = [layer(|x, _| 0.1 * x as f32), layer(|_, y| 0.1 * y as f32), layer(|_, _| 10.0)];
        let speeds: Vec<f32> = layers.into_iter().flatten().collect();
        Ok(Self {
            positions: device.buffer([height, width])?,
            velocity: device.image_from(LayeredSize2D { width, height, layers: 3 }, &speeds)?,
        })
    }

    /// Moves them on by `dt` seconds.
    pub(crate) fn advance(&mut self, cx: &mut Frame<Cuda>, dt: f32) -> spg::Result<()> {
        let LayeredSize2D { width, height, .. } = self.velocity.size();
        let layer = Size2D { width, height };
        let [width, height] = layer.try_sides()?;
        // A thread takes all three layers of its particle, so the launch covers one layer, not the whole surface.
        cx.launch_over(
            layer,
            Advance {
                width,
                height,
                dt,
                world: EARTH,
                velocity: self.velocity.surface(),
                positions: self.positions.buffer_mut(),
            },
        )
    }
}
