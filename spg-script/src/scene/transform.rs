//! A prim's transform from its `xformOpOrder`.

use spg_abi::Number;

use super::usd::{Datum, Prim};

/// Row by row, for row vectors: the translation is the last row.
pub(super) type Matrix = [f64; 16];

pub(super) const IDENTITY: Matrix = [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1.];
const RESET: &str = "!resetXformStack!";

/// Whether the prim ignores the transforms of its ancestors.
pub(super) fn stands_alone(prim: &Prim) -> bool {
    prim.texts("xformOpOrder").iter().any(|name| name == RESET)
}

/// From the prim's own space to its parent's. An operation that has no value does nothing.
pub(super) fn local(prim: &Prim, time: f64) -> Matrix {
    let names = prim.texts("xformOpOrder").iter().rev().take_while(|name| *name != RESET);
    let operations = names.filter_map(|name| match name.strip_prefix("!invert!") {
        Some(name) => inverse(operation(prim, name, time)?),
        None => operation(prim, name, time),
    });
    operations.fold(IDENTITY, then)
}

/// Applies `first`, then `second`.
pub(super) fn then(first: Matrix, second: Matrix) -> Matrix {
    std::array::from_fn(|at| (0..4).map(|inner| first[at / 4 * 4 + inner] * second[inner * 4 + at % 4]).sum())
}

fn operation(prim: &Prim, name: &str, time: f64) -> Option<Matrix> {
    let Datum::Numbers(numbers) = prim.properties.get(name)?.timeline.at(time)? else { return None };
    let numbers: Vec<f64> = numbers.components().map(Number::to_f64).collect();
    let kind = name.split(':').nth(1)?;
    let (verb, letters) = kind.split_at(kind.find(['X', 'Y', 'Z']).unwrap_or(kind.len()));
    let letters = if letters.is_empty() { "XYZ" } else { letters };
    let mut matrix = IDENTITY;
    match (verb, &numbers[..]) {
        ("transform", all) => return all.try_into().ok(),
        ("orient", &[x, y, z, w]) => return Some(rotation([x, y, z], w)),
        _ => {}
    }
    for letter in letters.chars() {
        let axis = "XYZ".find(letter)?;
        let amount = *numbers.get(if letters.len() == 1 { 0 } else { axis })?;
        match verb {
            "translate" => matrix[12 + axis] = amount,
            "scale" => matrix[5 * axis] = amount,
            "rotate" => {
                let (sine, cosine) = (amount.to_radians() / 2.0).sin_cos();
                matrix = then(matrix, rotation(std::array::from_fn(|it| if it == axis { sine } else { 0.0 }), cosine));
            }
            _ => return None,
        }
    }
    Some(matrix)
}

/// The rotation of a quaternion, which need not be of unit length.
#[rustfmt::skip]
fn rotation([x, y, z]: [f64; 3], w: f64) -> Matrix {
    let s = 2.0 / (x * x + y * y + z * z + w * w).max(f64::MIN_POSITIVE);
    [
        1.0 - s * (y * y + z * z), s * (x * y + z * w),       s * (x * z - y * w),       0.0,
        s * (x * y - z * w),       1.0 - s * (x * x + z * z), s * (y * z + x * w),       0.0,
        s * (x * z + y * w),       s * (y * z - x * w),       1.0 - s * (x * x + y * y), 0.0,
        0.0,                       0.0,                       0.0,                       1.0,
    ]
}

/// Gauss-Jordan elimination with partial pivoting.
fn inverse(matrix: Matrix) -> Option<Matrix> {
    let entry = |row: usize, column: usize| if column < 4 { matrix } else { IDENTITY }[row * 4 + column % 4];
    let mut rows: [[f64; 8]; 4] = std::array::from_fn(|row| std::array::from_fn(|column| entry(row, column)));
    for column in 0..4 {
        let best = (column..4).max_by(|&one, &other| rows[one][column].abs().total_cmp(&rows[other][column].abs()))?;
        rows.swap(column, best);
        let pivot = Some(rows[column][column]).filter(|pivot| pivot.is_normal())?;
        let unit = rows[column].map(|entry| entry / pivot);
        rows = rows.map(|row| std::array::from_fn(|at| row[at] - row[column] * unit[at]));
        rows[column] = unit;
    }
    Some(std::array::from_fn(|at| rows[at / 4][4 + at % 4]))
}
