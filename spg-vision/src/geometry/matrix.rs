//! 3×3 matrices, row by row. They are worked on in doubles, and only then rounded for a kernel.

use glam::DMat3;
use spg::Result;
use spg::types::float3;

use crate::error::{check_finite, invalid};
use crate::kernels::warp_slang::Homography;

pub(super) type Matrix = [[f64; 3]; 3];

/// The last row of a matrix that has no perspective.
pub(super) const AFFINE_ROW: [f64; 3] = [0.0, 0.0, 1.0];

/// Whether it has no perspective that a float could show.
pub(super) fn is_affine(matrix: Matrix) -> bool {
    matrix[2].map(|number| number as f32) == AFFINE_ROW.map(|number| number as f32)
}

/// glam goes column by column.
fn transposed(matrix: Matrix) -> DMat3 {
    DMat3::from_cols_array_2d(&matrix)
}

pub(super) fn product(left: Matrix, right: Matrix) -> Matrix {
    (transposed(right) * transposed(left)).to_cols_array_2d()
}

/// `name` is what a refusal calls it.
pub(super) fn inverse(name: &str, matrix: Matrix) -> Result<Matrix> {
    let inverse = transposed(matrix).inverse().to_cols_array_2d();
    if is_singular(matrix) || check_finite(name, inverse.as_flattened()).is_err() {
        return Err(invalid(format!("{name} has no inverse"), "give one that does not flatten the image to a line"));
    }
    Ok(inverse)
}

/// Whether the terms of its determinant cancel, but for their rounding.
fn is_singular([x, y, w]: Matrix) -> bool {
    let terms = [(0, 1, 2), (1, 2, 0), (2, 0, 1)].map(|(i, j, k)| [x[i] * y[j] * w[k], -x[i] * y[k] * w[j]]);
    let terms = terms.as_flattened();
    terms.iter().sum::<f64>().abs() <= 1e-14 * terms.iter().map(|term| term.abs()).sum::<f64>()
}

pub(super) fn homography(matrix: Matrix) -> Homography {
    let [x, y, w] = matrix.map(|[x, y, z]| float3(x as f32, y as f32, z as f32));
    Homography { x, y, w }
}
