//! Checks of the parameters that several nodes have.

use spg::Result;
use spg::types::{float3, float4x4};

use crate::error::{check_finite, invalid};

/// Refuses a pose that is not finite or not affine, which most often means that it is transposed.
pub(super) fn check_pose(name: &str, pose: &float4x4) -> Result<()> {
    check_finite(name, pose.rows.as_flattened())?;
    // An inverse that was worked out in floats is off by a little.
    if pose.rows[3].iter().zip([0.0, 0.0, 0.0, 1.0]).any(|(given, wanted)| (given - wanted).abs() > 1e-5) {
        let help = "make it [0, 0, 0, 1], with the translation in the last column; transpose a matrix from USD";
        return Err(invalid(format!("the last row of `{name}` is {:?}", pose.rows[3]), help));
    }
    Ok(())
}

pub(super) fn check_box(low: float3, high: float3) -> Result<()> {
    let [low, high] = [low, high].map(<[f32; 3]>::from);
    if low.iter().zip(&high).all(|(low, high)| low <= high) {
        return Ok(());
    }
    Err(invalid(
        format!("the box runs from {low:?} to {high:?}"),
        "make `low` at most `high` on every axis, with no NaN",
    ))
}

pub(super) fn check_elevations(top_degrees: f32, bottom_degrees: f32) -> Result<()> {
    if !(-90.0 <= bottom_degrees && bottom_degrees < top_degrees && top_degrees <= 90.0) {
        let message = format!("the elevations run from {top_degrees} down to {bottom_degrees} degrees");
        return Err(invalid(message, "put the top above the bottom, with both from -90 to 90"));
    }
    Ok(())
}

pub(super) fn check_positive(name: &str, number: f32) -> Result<()> {
    if number.is_normal() && number > 0.0 {
        return Ok(());
    }
    Err(invalid(format!("`{name}` is {number}"), "give a finite number over 0"))
}
