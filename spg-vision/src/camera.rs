//! Checks of a camera's matrix.

use spg::Result;
use spg::types::float2;

use crate::error::{check_finite, invalid};

const FORM: &str = "give [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], row by row";
/// A matrix that was worked out may be off in its last digits.
const TOLERANCE: f64 = 1e-6;

/// It may have a skew, as OpenCV allows for undistortion.
pub(crate) fn check_camera_matrix(name: &str, matrix: [[f64; 3]; 3]) -> Result<()> {
    check_finite(name, matrix.as_flattened())?;
    let [[fx, ..], [_, fy, _], last @ [x, y, w]] = matrix;
    if [fx, fy].iter().any(|&length| !(length as f32).is_normal()) {
        return Err(invalid(format!("`{name}` has a focal length of 0"), FORM));
    }
    if [x, y, w - 1.0].iter().any(|excess| excess.abs() > TOLERANCE) {
        return Err(invalid(format!("the last row of `{name}` starts with {last:?}, not 0 0 1"), FORM));
    }
    Ok(())
}

/// The focal lengths and the principal point of a camera that has no skew.
pub(crate) fn pinhole(camera_matrix: [[f64; 3]; 3]) -> Result<(float2, float2)> {
    check_camera_matrix("camera_matrix", camera_matrix)?;
    let [[fx, skew, cx], [shear, fy, cy], _] = camera_matrix;
    if [skew / fx, shear / fy].iter().any(|excess| excess.abs() > TOLERANCE) {
        return Err(invalid("`camera_matrix` has a skew", FORM));
    }
    Ok((float2(fx as f32, fy as f32), float2(cx as f32, cy as f32)))
}
