//! Sensors that trace a geometry, so that a pipeline can make its own inputs.

use glam::Mat4;
use spg::types::{float4, float4x4};
use spg::{Api, Buffer, Frame, Result, Size2D};
use spg_rays::Geometry;

use super::checks::{check_elevations, check_pose, check_positive};
use super::cloud::Points;
use crate::camera::pinhole;
use crate::error::invalid;
use crate::kernels::points::sensors_slang::{self, Photograph, Spread};
use crate::parallel::{check_length, compact};

/// What [`depth_camera`] sees. Each is shaped `[height, width]`, and `normal` has a last axis of 3.
#[derive(Debug, spg_macros::Outputs)]
pub struct DepthFrame<A: Api> {
    /// The distance along the camera's axis in metres, or 0 where there is nothing.
    pub depth: Buffer<f32, A>,
    /// The triangle's normal in the world, on the camera's side, or zeros.
    pub normal: Buffer<f32, A>,
    /// The instance's id, or −1.
    pub id: Buffer<i32, A>,
}

/// Gives the depths, normals and ids that a pinhole camera sees of a geometry.
///
/// In a scene, its RenderProduct and that product's camera give every input that is not authored.
#[spg_macros::node]
#[expect(clippy::too_many_arguments, reason = "a scene gives each by its name")]
pub fn depth_camera<A: Api>(
    cx: &mut Frame<A>,
    scene: &Geometry<A>,
    width: usize,
    height: usize,
    camera_matrix: [[f64; 3]; 3],
    /// From the camera to the world. As in USD, the camera looks along its −z, with y up.
    #[default(None)]
    pose: Option<float4x4>,
    /// The least depth, in metres.
    #[default(0.0)]
    near: f32,
    /// The greatest depth, in metres.
    #[default(1e9)]
    far: f32,
    /// The length of the geometry's unit.
    #[default(1.0)]
    meters_per_unit: f32,
) -> Result<DepthFrame<A>> {
    let (focal, centre) = pinhole(camera_matrix)?;
    let camera = frame(pose, near, far, meters_per_unit)?;
    let size = rays([("width", width), ("height", height)])?;
    let (mut depth, mut normal, mut id) = (cx.buffer(size)?, cx.buffer([height, width, 3])?, cx.buffer(size)?);
    let kernel = Photograph {
        scene: scene.buffer(),
        camera,
        focal,
        centre,
        depth: depth.buffer_mut(),
        normal: normal.buffer_mut(),
        id: id.buffer_mut(),
    };
    cx.launch_over(size, kernel)?;
    Ok(DepthFrame { depth, normal, id })
}

/// One turn of [`spinning_lidar`]: a lidar's composite, with the points that hit something first.
#[derive(Debug, spg_macros::Composite)]
pub struct Sweep<A: Api> {
    /// Metres in the lidar's frame, shaped `[3, capacity]`: every x, then every y, then every z.
    pub coordinates: Buffer<f32, A>,
    /// The cosine of the angle at which each beam met its triangle.
    pub intensity: Buffer<f32, A>,
    /// One number: how many points are valid.
    pub counts: Buffer<i32, A>,
    /// The capacity, which is the number of rays.
    #[param]
    pub max_points: i32,
}

impl<A: Api> Points for Sweep<A> {
    type Api = A;
}

/// Gives the points that a lidar finds in one turn about its z, with x ahead and y to the left.
///
/// The columns divide the turn evenly, clockwise from straight behind, and each fires at its middle. Points come
/// column by column, from the top. In a scene, `scene`, `pose` and `meters_per_unit` need not be authored.
#[spg_macros::node]
#[expect(clippy::too_many_arguments, reason = "a scene gives each by its name")]
pub fn spinning_lidar<A: Api>(
    cx: &mut Frame<A>,
    scene: &Geometry<A>,
    /// From the lidar to the world.
    #[default(None)]
    pose: Option<float4x4>,
    /// The beams of a column, evenly from `top_degrees` to `bottom_degrees`, both included.
    #[default(32)]
    channels: usize,
    #[default(1024)] columns: usize,
    #[default(15.0)] top_degrees: f32,
    #[default(-15.0)] bottom_degrees: f32,
    /// The least range, in metres. A beam passes through what is nearer.
    #[default(0.0)]
    near: f32,
    /// The greatest range, in metres.
    #[default(200.0)]
    far: f32,
    /// The length of the geometry's unit.
    #[default(1.0)]
    meters_per_unit: f32,
) -> Result<Sweep<A>> {
    let lidar = frame(pose, near, far, meters_per_unit)?;
    let size = rays([("columns", columns), ("channels", channels)])?;
    if channels > 1 || top_degrees != bottom_degrees || top_degrees.abs() > 90.0 {
        check_elevations(top_degrees, bottom_degrees)?;
    }
    let (top, span) = (top_degrees.to_radians(), (top_degrees - bottom_degrees).to_radians());
    let (top, drop) = if channels == 1 { (top - span / 2.0, 0.0) } else { (top, span / (channels - 1) as f32) };

    let capacity = columns * channels;
    let (mut returns, mut has_hit) = (cx.buffer::<float4>(capacity)?, cx.buffer::<u32>(capacity)?);
    let kernel = sensors_slang::Sweep {
        scene: scene.buffer(),
        lidar,
        top,
        drop,
        returns: returns.buffer_mut(),
        has_hit: has_hit.buffer_mut(),
    };
    cx.launch_over(size, kernel)?;
    let kept = compact(cx, &returns, &has_hit, None)?;

    let (mut coordinates, mut intensity, mut counts) = (cx.buffer([3, capacity])?, cx.buffer(capacity)?, cx.buffer(1)?);
    let kernel = Spread {
        capacity: capacity as u32,
        returns: kept.values.buffer(),
        count: kept.count.buffer(),
        coordinates: coordinates.buffer_mut(),
        intensity: intensity.buffer_mut(),
        counts: counts.buffer_mut(),
    };
    cx.launch_over(capacity, kernel)?;
    Ok(Sweep { coordinates, intensity, counts, max_points: capacity as i32 })
}

/// A sensor has no size, so a pose's scale does not count.
fn frame(pose: Option<float4x4>, near: f32, far: f32, meters_per_unit: f32) -> Result<sensors_slang::Frame> {
    check_positive("meters_per_unit", meters_per_unit)?;
    if !(0.0 <= near && near < far) {
        return Err(invalid(format!("`near` is {near} and `far` is {far}"), "make `near` 0 or more, and `far` larger"));
    }
    pose.iter().try_for_each(|pose| check_pose("pose", pose))?;
    let pose = pose.map_or(Mat4::IDENTITY, |pose| Mat4::from_cols_array_2d(&pose.rows).transpose());
    let axis = |index: usize| match pose.col(index).truncate().try_normalize() {
        Some(unit) => Ok((unit / meters_per_unit).to_array().into()),
        None => Err(invalid(format!("column {index} of `pose` is zero"), "give it a rotation, and no scale of 0")),
    };
    let origin = pose.w_axis.truncate().to_array().into();
    Ok(sensors_slang::Frame { origin, x: axis(0)?, y: axis(1)?, z: axis(2)?, near, far })
}

/// The size of a launch, from two parameters and their names.
fn rays(sides: [(&str, usize); 2]) -> Result<Size2D> {
    if let Some((name, _)) = sides.iter().find(|(_, side)| *side == 0) {
        return Err(invalid(format!("`{name}` is 0"), "give 1 or more"));
    }
    let [(_, width), (_, height)] = sides;
    check_length("rays", width.saturating_mul(height).saturating_mul(4)).map(|()| Size2D { width, height })
}
