//! The weights along one axis of a filter, as OpenCV works them out.

use crate::image::Sample;

/// What OpenCV has, in 256ths, for a Gaussian of 1 to 9 taps that is given no sigma.
const SMALL_GAUSSIANS: [&[u16]; 5] =
    [&[256], &[64, 128, 64], &[16, 64, 96, 64, 16], &[8, 28, 56, 72, 56, 28, 8], &[4, 13, 30, 51, 60, 51, 30, 13, 4]];

/// Three sigmas each way for bytes, and four for the rest.
pub(super) fn gaussian_length(sigma: f64, sample: Sample) -> usize {
    let sigmas = if sample == Sample::Uint8 { 6.0 } else { 8.0 };
    (sigma * sigmas + 1.0).round_ties_even() as usize | 1
}

/// `length` is odd. A sigma of 0 follows from it.
pub(super) fn gaussian(sigma: f64, length: usize, sample: Sample) -> Vec<f32> {
    let radius = length / 2;
    if let Some(table) = SMALL_GAUSSIANS.get(radius).filter(|_| sigma == 0.0) {
        return table.iter().map(|&weight| f32::from(weight) / 256.0).collect();
    }
    let sigma = if sigma == 0.0 { 0.15 * length as f64 + 0.35 } else { sigma };
    let mut side: Vec<f64> = (1..=radius).rev().map(|away| (-0.5 * (away as f64 / sigma).powi(2)).exp()).collect();
    let total = 1.0 + 2.0 * side.iter().sum::<f64>();
    side.iter_mut().for_each(|weight| *weight /= total);
    if !sample.is_float() {
        round_to_steps(&mut side, f64::from(sample.white()) + 1.0);
    }
    let centre = 1.0 - 2.0 * side.iter().sum::<f64>();
    side.iter().chain([&centre]).chain(side.iter().rev()).map(|&weight| weight as f32).collect()
}

/// OpenCV blurs integers in fixed point, which can move a result by two steps.
/// Each weight takes on the last one's error.
fn round_to_steps(weights: &mut [f64], steps: f64) {
    let mut error = 0.0;
    for weight in weights {
        let wanted = *weight * steps + error;
        error = wanted - wanted.round_ties_even();
        *weight = wanted.round_ties_even() / steps;
    }
}

/// Sobel's: `order` differences of neighbours, and sums of them for the rest of the length.
pub(super) fn derivative(order: usize, length: usize) -> Vec<f32> {
    let mut weights = vec![1.0_f64];
    for step in 1..length {
        let sign = if step <= order { -1.0 } else { 1.0 };
        let earlier = [0.0].iter().chain(&weights);
        weights = earlier.zip(weights.iter().chain(&[0.0])).map(|(before, here)| before + sign * here).collect();
    }
    weights.into_iter().map(|weight| weight as f32).collect()
}
