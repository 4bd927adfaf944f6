//! 3×3 matrices, row by row. They are worked on in doubles, and only then rounded for a kernel.

use std::array::from_fn;

use spg::Result;
use spg::types::float3;

use crate::error::invalid;
use crate::kernels::warp_slang::Homography;

pub(super) type Matrix = [[f64; 3]; 3];

/// The last row of a matrix that has no perspective.
pub(super) const AFFINE_ROW: [f64; 3] = [0.0, 0.0, 1.0];

/// Whether it has no perspective that a float could show.
pub(super) fn is_affine(matrix: Matrix) -> bool {
    matrix[2].map(|number| number as f32) == AFFINE_ROW.map(|number| number as f32)
}

pub(super) fn product(left: Matrix, right: Matrix) -> Matrix {
    from_fn(|row| from_fn(|column| (0..3).map(|at| left[row][at] * right[at][column]).sum()))
}

/// `name` is what a refusal calls it.
pub(super) fn inverse(name: &str, matrix: Matrix) -> Result<Matrix> {
    let cofactor = |row: usize, column: usize| {
        let at = |down: usize, across: usize| matrix[(row + down) % 3][(column + across) % 3];
        at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
    };
    let determinant: f64 = (0..3).map(|column| matrix[0][column] * cofactor(0, column)).sum();
    let inverse: Matrix = from_fn(|row| from_fn(|column| cofactor(column, row) / determinant));
    if !are_finite(inverse.as_flattened()) {
        return Err(invalid(format!("{name} has no inverse"), "give one that does not flatten the image to a line"));
    }
    Ok(inverse)
}

pub(super) fn check_finite(name: &str, numbers: &[f64]) -> Result<()> {
    if are_finite(numbers) {
        return Ok(());
    }
    Err(invalid(format!("`{name}` holds a NaN, or a number that no float can hold"), "give finite numbers"))
}

fn are_finite(numbers: &[f64]) -> bool {
    numbers.iter().all(|&number| (number as f32).is_finite())
}

pub(super) fn homography(matrix: Matrix) -> Homography {
    let [x, y, w] = matrix.map(|[x, y, z]| float3(x as f32, y as f32, z as f32));
    Homography { x, y, w }
}
