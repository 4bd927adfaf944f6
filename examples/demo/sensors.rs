//! A made-up camera and lidar, with their calibration. `examples/kernels/street.slang` draws what they see.

use kernels::street_slang::{Expose, Scan};
use spg::prelude::*;

spg::include_kernels!();

pub(crate) const SIZE: Size2D = Size2D { width: 1280, height: 512 };
pub(crate) const CAMERA_MATRIX: [[f64; 3]; 3] = [[800.0, 0.0, 640.0], [0.0, 800.0, 230.0], [0.0, 0.0, 1.0]];
/// `k1 k2 p1 p2`
pub(crate) const DISTORTION: [f64; 4] = [-0.28, 0.09, 0.0, 0.0];
/// What makes grey grey.
pub(crate) const GAINS: float3 = float3(1.9, 1.0, 1.6);

/// The camera looks along the lidar's x, from a little below it.
const CAMERA: float3 = float3(0.3, 0.0, -0.15);
pub(crate) const LIDAR_TO_CAMERA: float4x4 =
    float4x4 { rows: [[0., -1., 0., CAMERA.y], [0., 0., -1., CAMERA.z], [1., 0., 0., -CAMERA.x], [0., 0., 0., 1.]] };

/// The lidar's steps in one turn, and its beams.
const SHOTS: Size2D = Size2D { width: 2048, height: 64 };

/// A raw frame, and a sweep of the same moment.
pub(crate) fn capture<A: spg::Api>(device: &Device<A>) -> spg::Result<(Buffer<u16, A>, Buffer<float4, A>)> {
    let ([[focal_length, _, x], [_, _, y], _], [k1, k2, ..]) = (CAMERA_MATRIX, DISTORTION);
    let (mut raw, mut sweep) = (device.buffer(SIZE)?, device.buffer(SHOTS.width * SHOTS.height)?);
    let expose = Expose {
        width: SIZE.width.try_into()?,
        height: SIZE.height.try_into()?,
        focal_length: focal_length as f32,
        centre: float2(x as f32, y as f32),
        k: float2(k1 as f32, k2 as f32),
        position: CAMERA,
        gains: GAINS,
        raw: raw.buffer_mut(),
    };
    let scan = Scan { steps: SHOTS.width.try_into()?, beams: SHOTS.height.try_into()?, points: sweep.buffer_mut() };
    device.run(|cx| cx.launch_over(SIZE, expose).and_then(|()| cx.launch_over(SHOTS, scan)))?;
    Ok((raw, sweep))
}
