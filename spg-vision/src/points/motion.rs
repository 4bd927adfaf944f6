//! Moving points.

use glam::{DMat3, DMat4, DQuat, DVec4};
use spg::types::float4x4;
use spg::{Frame, Result};

use super::checks::check_pose;
use super::cloud::{Cloud, Points};
use super::rows::Rows;
use crate::error::invalid;
use crate::kernels::points::deskew_slang::{Deskew, Keyframe, MOST_POSES};
use crate::kernels::points::transform_slang::Transform;

/// Moves each point's x, y and z to `pose` times them, and keeps its other fields.
#[spg_macros::node]
pub fn transform_points<P: Points>(
    cx: &mut Frame<P::Api>,
    points: &P,
    /// Any affine matrix, with the translation in its last column.
    pose: float4x4,
) -> Result<Cloud<P::Api>> {
    check_pose("pose", &pose)?;
    let rows = Rows::of(cx, points)?;
    let mut moved = Cloud::blank(cx, rows.capacity(), rows.fields)?;
    cx.launch_over(moved.threads(), Transform { points: rows.field(), pose, moved: moved.field() })?;
    Ok(moved)
}

/// Undoes a sensor's motion during a sweep: moves each point by the pose at its own time.
///
/// Between two poses the translation is linear, and the rotation takes the shortest way at an even rate. The first
/// pose holds before its time, and the last after.
#[spg_macros::node]
pub fn deskew<P: Points>(
    cx: &mut Frame<P::Api>,
    points: &P,
    /// From 2 to 48 rigid poses of the sensor, in the frame that the result is to have.
    poses: &[float4x4],
    /// The time of each pose, rising. Count from the sweep's start, since a float has only seven digits.
    times: &[f32],
    /// Which field holds a point's time, where x is 0.
    time_field: usize,
) -> Result<Cloud<P::Api>> {
    let keyframes = keyframes(poses, times)?;
    let rows = Rows::of(cx, points)?;
    if !(3..rows.fields).contains(&time_field) {
        let message = format!("`time_field` is {time_field}, and the points have {} fields", rows.fields);
        return Err(invalid(message, "name one after x, y and z, which are 0, 1 and 2"));
    }
    let mut moved = Cloud::blank(cx, rows.capacity(), rows.fields)?;
    let threads = moved.threads();
    let (time_field, poses) = (time_field as u32, poses.len() as u32);
    cx.launch_over(threads, Deskew { keyframes, points: rows.field(), time_field, poses, moved: moved.field() })?;
    Ok(moved)
}

fn keyframes(poses: &[float4x4], times: &[f32]) -> Result<[Keyframe; MOST_POSES as usize]> {
    if !(2..=MOST_POSES as usize).contains(&poses.len()) || times.len() != poses.len() {
        let message = format!("there are {} poses and {} times", poses.len(), times.len());
        return Err(invalid(message, format!("give 2 to {MOST_POSES} poses, and a time for each")));
    }
    if !times.is_sorted_by(|earlier, later| (later - earlier).is_normal() && earlier < later) {
        let help = "give finite times that rise, counted from the sweep's start so that floats can tell them apart";
        return Err(invalid(format!("`times` is {times:?}"), help));
    }
    let rotations = poses.iter().enumerate().map(|(index, pose)| rotation_of(&format!("poses[{index}]"), pose));
    let rotations = rotations.collect::<Result<Vec<_>>>()?;

    let mut keyframes = [Keyframe::default(); MOST_POSES as usize];
    for (index, &rotation) in rotations.iter().enumerate() {
        let next = rotations.get(index + 1).copied().unwrap_or(rotation);
        let [x, y, z, _] = poses[index].rows.map(|row| row[3]);
        keyframes[index] = Keyframe {
            rotation: rotation.as_vec4().to_array().into(),
            arc: arc(rotation, next).as_vec4().to_array().into(),
            translation: [x, y, z].into(),
            time: times[index],
        };
    }
    Ok(keyframes)
}

/// As a unit quaternion.
fn rotation_of(name: &str, pose: &float4x4) -> Result<DVec4> {
    check_pose(name, pose)?;
    let matrix = DMat3::from_mat4(DMat4::from_cols_array_2d(&pose.rows.map(|row| row.map(f64::from))).transpose());
    if !(matrix * matrix.transpose()).abs_diff_eq(DMat3::IDENTITY, 1e-3) || matrix.determinant() < 0.0 {
        return Err(invalid(format!("`{name}` scales, shears or mirrors"), "give a rotation and a translation"));
    }
    Ok(DQuat::from_mat3(&matrix).normalize().into())
}

/// The direction in which the shortest way from one rotation to another starts, times its angle.
fn arc(from: DVec4, to: DVec4) -> DVec4 {
    // A quaternion and its negative are the same rotation.
    let to = to * from.dot(to).signum();
    let across = to.reject_from_normalized(from);
    across.normalize_or_zero() * across.length().atan2(from.dot(to))
}
