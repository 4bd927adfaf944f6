//! A separable Gaussian blur.

use super::checks::invalid;
use super::launches::NodeApi;
use crate::prelude::*;
use crate::{Api, Result};

const MAX_SIGMA: f32 = 1000.0;

/// The radii that one tiled launch has. A smaller one is filled up with weights of zero.
const TILED_RADII: [usize; 3] = [3, 6, 12];

/// Blurs every channel with a Gaussian of `sigma` pixels, cut off at three sigmas. Edge pixels repeat outwards.
///
/// `sigma` runs from 0, which changes nothing, to 1000. Up to 4 it is one launch, and beyond that one for each axis.
#[spg::node]
pub fn blur<A: NodeApi>(
    cx: &mut Frame<A>,
    color: &Texture2D<uchar4, A>,
    #[default(2.0)] sigma: f32,
    weights: &mut BlurWeights<A>,
) -> Result<Texture2D<uchar4, A>> {
    if !(0.0..=MAX_SIGMA).contains(&sigma) {
        return Err(invalid(format!("`sigma` is {sigma}; give a number of pixels from 0 to {MAX_SIGMA}")));
    }
    let weights = weights.get(cx, sigma)?;
    let mut blurred = cx.image(color.size())?;
    if TILED_RADII.contains(&(weights.len() - 1)) {
        A::blur_tiles(cx, weights, color, &mut blurred)?;
    } else {
        let mut across = cx.image(color.size())?;
        A::blur(cx, int2(1, 0), weights, color, &mut across)?;
        A::blur(cx, int2(0, 1), weights, &across, &mut blurred)?;
    }
    Ok(blurred)
}

/// The blocks of `blur_tiles`, from its constants.
pub(super) fn tiles(size: Size2D, radius: i32, tile_width: i32, reached_rows: i32) -> Extent {
    let tile_height = reached_rows - 2 * radius;
    let (width, height) = (size.width.div_ceil(tile_width as usize), size.height.div_ceil(tile_height as usize));
    Extent::blocks(Size2D { width, height })
}

/// The memory of [`blur()`]: its weights on the device, uploaded again only when `sigma` changes.
#[derive(Debug)]
pub struct BlurWeights<A> {
    sigma: Option<f32>,
    buffer: State<Buffer<f32, A>>,
}

impl<A: Api> BlurWeights<A> {
    fn get(&mut self, cx: &mut Frame<A>, sigma: f32) -> Result<&Buffer<f32, A>> {
        let radius = (3.0 * f64::from(sigma)).ceil() as usize;
        let length = TILED_RADII.into_iter().find(|&tiled| tiled >= radius).unwrap_or(radius) + 1;
        if self.sigma != Some(sigma) {
            let mut weights = gaussian(sigma.into(), radius);
            weights.resize(length, 0.0);
            // A new buffer, filled at once: a write recorded in the frame would be lost if the frame then failed.
            let mut buffer = State::<Buffer<f32, A>>::default();
            buffer.get(cx, length)?.write(&weights)?;
            *self = Self { sigma: Some(sigma), buffer };
        }
        Ok(self.buffer.get(cx, length)?)
    }
}

impl<A> Default for BlurWeights<A> {
    fn default() -> Self {
        Self { sigma: None, buffer: State::default() }
    }
}

impl<A> Clone for BlurWeights<A> {
    fn clone(&self) -> Self {
        Self { sigma: self.sigma, buffer: self.buffer.clone() }
    }
}

/// The weight at each distance up to `radius`, scaled so that both sides and the centre add up to 1.
fn gaussian(sigma: f64, radius: usize) -> Vec<f32> {
    let side = (1..=radius).map(|distance| (-((distance * distance) as f64) / (2.0 * sigma * sigma)).exp());
    let total = 1.0 + 2.0 * side.clone().sum::<f64>();
    std::iter::once(1.0).chain(side).map(|weight| (weight / total) as f32).collect()
}
