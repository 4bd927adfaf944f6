//! A camera's calibration, from the YAML of ROS or OpenCV.

mod yaml;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use spg_runtime::{Result, Size2D};

use self::yaml::Document;
use super::error::{about_file, refusal};

const MAX_FILE_BYTES: u64 = 4 << 20;
const IDENTITY: [[f64; 3]; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

/// A camera's intrinsics and lens, as ROS's `CameraInfo` has them. Matrices are row by row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Calibration {
    /// The camera's name or frame, which may be empty.
    pub name: String,
    /// The size of the images that the numbers are for, if the file says.
    pub size: Option<Size2D>,
    /// `K`: `[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]`.
    pub camera_matrix: [[f64; 3]; 3],
    /// `D`: k1 k2 p1 p2 k3 for `plumb_bob`, then k4 k5 k6 for `rational_polynomial`; k1 k2 k3 k4 for `equidistant`.
    pub coefficients: Vec<f64>,
    /// `plumb_bob`, `rational_polynomial` or `equidistant`.
    pub model: String,
    /// `R`: the rotation into a stereo pair's common plane. The identity if the file has none.
    pub rectification: [[f64; 3]; 3],
    /// `P`: the matrix of the rectified image. `K` and a column of zeros if the file has none.
    pub projection: [[f64; 4]; 3],
}

impl Calibration {
    /// Reads the `ost.yaml` of ROS's camera_calibration, a printed `CameraInfo` message, or a file of OpenCV's.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let attempt = || {
            let mut bytes = Vec::new();
            if File::open(&path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
                let cause = format!("it is over the limit of {} MiB for a calibration", MAX_FILE_BYTES >> 20);
                return Err(refusal(cause, "keep one message in the file"));
            }
            Self::parse(&encoding_rs::UTF_8.decode(&bytes).0)
        };
        attempt().map_err(about_file("load", path.as_ref()))
    }

    /// The same, from the text of such a file.
    pub fn parse(text: &str) -> Result<Self> {
        let document = Document::parse(text)?;
        let camera_matrix = camera_matrix(&document)?;
        let (model, coefficients) = lens(&document)?;
        let name = document.get(&["camera_name", "header.frame_id"]).map(|(_, words)| words.concat());
        let side = |names: &[&str]| count(&document, names).map(|side| Some(side).filter(|side| *side > 0));
        let size = side(&["image_width", "width"])?.zip(side(&["image_height", "height"])?);
        let unshifted = camera_matrix.map(|[a, b, c]| [a, b, c, 0.0]);
        let calibration = Self {
            name: name.unwrap_or_default(),
            size: size.map(|(width, height)| Size2D { width, height }),
            camera_matrix,
            coefficients,
            model: model.into(),
            rectification: matrix(&document, &["rectification_matrix", "R"])?.unwrap_or(IDENTITY),
            projection: matrix(&document, &["projection_matrix", "P"])?.unwrap_or(unshifted),
        };
        calibration.for_delivered_images(&document)
    }

    /// A message's numbers are for the whole sensor, of which the camera may deliver a region, or binned pixels.
    fn for_delivered_images(mut self, document: &Document) -> Result<Self> {
        let axes = [("roi.x_offset", "roi.width", "binning_x"), ("roi.y_offset", "roi.height", "binning_y")];
        for (axis, (offset, side, binning)) in axes.into_iter().enumerate() {
            let (offset, side) = (count(document, &[offset])? as f64, count(document, &[side])?);
            let binning = count(document, &[binning])?.max(1);
            for row in [&mut self.camera_matrix[axis][..], &mut self.projection[axis]] {
                row[2] -= offset;
                row.iter_mut().for_each(|number| *number /= binning as f64);
            }
            if let Some(Size2D { width, height }) = &mut self.size {
                let whole = if axis == 0 { width } else { height };
                *whole = if side == 0 { *whole } else { side } / binning;
            }
        }
        Ok(self)
    }
}

fn camera_matrix(document: &Document) -> Result<[[f64; 3]; 3]> {
    const NAMES: [&str; 2] = ["camera_matrix", "K"];
    match matrix::<3>(document, &NAMES)? {
        Some(matrix @ [[fx, ..], [0.0, fy, _], [0.0, 0.0, 1.0]]) if fx != 0.0 && fy != 0.0 => Ok(matrix),
        Some(matrix) => Err(refusal(
            format!("{matrix:?} is no camera matrix"),
            "it must be fx, 0, cx, 0, fy, cy, 0, 0, 1, row by row",
        )),
        None if document.get(&NAMES).is_some() => Err(refusal(
            "its camera matrix is zero, as that of a camera without calibration is",
            "calibrate the camera",
        )),
        None => Err(refusal(
            "it has no `camera_matrix` or `K`",
            "use the .yaml file that ROS's camera_calibration or OpenCV's FileStorage wrote, or a printed CameraInfo",
        )),
    }
}

/// The model, and just its coefficients.
fn lens(document: &Document) -> Result<(&'static str, Vec<f64>)> {
    let mut coefficients = numbers(document, &["distortion_coefficients", "D", "dist_coeffs", "dist_coeff"])?
        .ok_or_else(|| refusal("it has no `distortion_coefficients` or `D`", "add them, as [] if there are none"))?;
    let named = document.get(&["distortion_model"]).map(|(_, words)| words.concat().to_ascii_lowercase());
    let is_fisheye = count(document, &["fisheye_model"])? == 1;
    let (model, length) = match (named.as_deref().unwrap_or_default(), coefficients.len()) {
        ("equidistant" | "fisheye", _) => ("equidistant", 4),
        ("", _) if is_fisheye => ("equidistant", 4),
        ("", 4) => {
            return Err(refusal(
                "it names no model, and 4 coefficients may be a fisheye's or an ordinary lens's",
                "add `distortion_model: equidistant` or `distortion_model: plumb_bob`",
            ));
        }
        ("rational_polynomial", _) | ("" | "plumb_bob", 6..) => ("rational_polynomial", 8),
        ("" | "plumb_bob" | "radtan", _) => ("plumb_bob", 5),
        (other, _) => {
            let help = "calibrate it as plumb_bob, rational_polynomial or equidistant";
            return Err(refusal(format!("the distortion model `{other:.40}` is unsupported"), help));
        }
    };
    let given = coefficients.len();
    if (1..4).contains(&given) || coefficients.iter().skip(length).any(|spare| *spare != 0.0) {
        let cause = format!("it has {given} distortion coefficients, but {model} has {length}");
        return Err(refusal(cause, "check the file. OpenCV's thin prism and tilted sensor are unsupported."));
    }
    coefficients.resize(length, 0.0);
    Ok((model, coefficients))
}

/// The numbers of the first of `names` that the document has.
fn numbers(document: &Document, names: &[&str]) -> Result<Option<Vec<f64>>> {
    let Some((name, words)) = document.get(names) else { return Ok(None) };
    if document.is_other_map(name) {
        return Err(refusal(format!("`{name}` has no `data`"), "give its numbers as a list"));
    }
    let number = |word: &String| {
        let finite = word.parse().ok().filter(|number: &f64| number.is_finite());
        finite.ok_or_else(|| refusal(format!("`{name}` has `{word:.40}` where a number belongs"), "correct the file"))
    };
    words.iter().map(number).collect::<Result<_>>().map(Some)
}

/// `None` if it is absent, or all zeros, as drivers leave what they do not know.
fn matrix<const COLUMNS: usize>(document: &Document, names: &[&str]) -> Result<Option<[[f64; COLUMNS]; 3]>> {
    let Some(numbers) = numbers(document, names)? else { return Ok(None) };
    if numbers.len() != 3 * COLUMNS {
        let cause = format!("`{}` has {} numbers, and not 3×{COLUMNS}", names[0], numbers.len());
        return Err(refusal(cause, "correct the file"));
    }
    let rows = std::array::from_fn(|row| numbers.as_chunks().0[row]);
    Ok(numbers.iter().any(|number| *number != 0.0).then_some(rows))
}

/// A whole number, or 0 if it is absent.
fn count(document: &Document, names: &[&str]) -> Result<usize> {
    let Some((name, words)) = document.get(names) else { return Ok(0) };
    let word = words.join(" ");
    let whole = word.parse::<f64>().ok().filter(|number| f64::from(*number as u32) == *number);
    let wrong = || refusal(format!("`{name}` is `{word:.40}`, and no whole number"), "correct the file");
    whole.map(|number| number as usize).ok_or_else(wrong)
}
