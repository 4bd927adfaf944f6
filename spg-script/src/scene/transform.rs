//! A prim's transform from its `xformOpOrder`.

use spg_abi::Number;
use spg_runtime::Result;

use super::attributes::Attributes;
use super::edits::LOCAL_MATRIX;
use super::usd::{Datum, Prim};

/// Row by row, for row vectors: the translation is the last row.
pub(super) type Matrix = [f64; 16];

const IDENTITY: Matrix = [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1.];
const ORDER: &str = "xformOpOrder";
const RESET: &str = "!resetXformStack!";

/// From the prim's own space to the world's.
pub(super) fn world(attributes: &Attributes, prim: &Prim, time: f64) -> Result<Matrix> {
    let mut matrix = local(attributes, prim, time)?;
    let mut is_whole = stands_alone(prim);
    for path in prim.ancestors() {
        let Some(above) = attributes.document.prim(path)?.filter(|_| !is_whole) else { break };
        matrix = then(matrix, local(attributes, &above, time)?);
        is_whole = stands_alone(&above);
    }
    Ok(matrix)
}

/// Whether the transforms above a prim are ignored.
pub(super) fn stands_alone(prim: &Prim) -> bool {
    prim.is_xformable && prim.texts(ORDER).iter().any(|name| name == RESET)
}

/// From the prim's own space to its parent's. An operation that has no value does nothing.
pub(super) fn local(attributes: &Attributes, prim: &Prim, time: f64) -> Result<Matrix> {
    let moved = attributes.edits.get(&prim.path, LOCAL_MATRIX);
    if let Some(matrix) = moved.and_then(|datum| operation("xformOp:transform", datum)) {
        return Ok(matrix);
    }
    let ignore =
        |what: &str, reason: &str| attributes.warn(format!("{}: {what} is ignored, since {reason}", prim.path));
    let order = prim.texts(ORDER);
    if !prim.is_xformable && !order.is_empty() {
        ignore(ORDER, "its type has no transform; make it an Xform");
        return Ok(IDENTITY);
    }
    let mut matrix = IDENTITY;
    for entry in order.iter().rev().take_while(|entry| *entry != RESET) {
        let name = entry.trim_start_matches("!invert!");
        if !prim.properties.contains_key(name) {
            ignore(entry, "the prim has no such attribute");
        }
        let Some(datum) = attributes.own(prim, name)?.and_then(|timeline| timeline.at(time)) else { continue };
        match operation(name, datum).map(|it| if name == entry { Some(it) } else { inverse(it) }) {
            Some(Some(operation)) => matrix = then(matrix, operation),
            Some(None) => ignore(entry, "it has no inverse"),
            None => ignore(entry, "USD has no operation of that name and type"),
        }
    }
    Ok(matrix)
}

/// Applies `first`, then `second`.
fn then(first: Matrix, second: Matrix) -> Matrix {
    std::array::from_fn(|at| (0..4).map(|inner| first[at / 4 * 4 + inner] * second[inner * 4 + at % 4]).sum())
}

fn operation(name: &str, datum: Datum) -> Option<Matrix> {
    let Datum::Numbers(numbers) = datum else { return None };
    let numbers: Vec<f64> = numbers.components().map(Number::to_f64).collect();
    let kind = name.split(':').nth(1)?;
    let (verb, letters) = kind.split_at(kind.find(['X', 'Y', 'Z']).unwrap_or(kind.len()));
    let letters = if letters.is_empty() { "XYZ" } else { letters };
    let mut matrix = IDENTITY;
    match (verb, &numbers[..]) {
        ("transform", all) => return all.try_into().ok(),
        ("orient", &[x, y, z, w]) => return Some(orientation([x, y, z], w)),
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

/// USD takes the angle from `w` alone, whatever the quaternion's length.
fn orientation(axis: [f64; 3], w: f64) -> Matrix {
    let length = axis.iter().map(|it| it * it).sum::<f64>().sqrt();
    let (sine, cosine) = w.clamp(-1.0, 1.0).acos().sin_cos();
    if length > 1e-10 { rotation(axis.map(|it| it / length * sine), cosine) } else { IDENTITY }
}

/// The rotation of a quaternion of unit length.
#[rustfmt::skip]
fn rotation([x, y, z]: [f64; 3], w: f64) -> Matrix {
    let s = 2.0;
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
