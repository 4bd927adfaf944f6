//! Chooses and launches the kernel for a neighbourhood: a tiled one if that fits, and else the plain one.

use spg::types::{float4, int2};
use spg::{Api, Error, ErrorKind, Extent, Frame, Result, Size2D};

use crate::Border;
use crate::error::invalid;
use crate::image::{Pixels, Sample, with_images};
use crate::kernels::stencil_slang::{
    Large, MAX_SMALL_TAPS, MAX_TAPS, Separable, Small, TILE_COLUMNS, TILE_ROWS, Weights,
};

/// The longest side of a neighbourhood, and the most weights of one that is not separable.
const MAX_SIDE: usize = 4095;
const MAX_WEIGHTS: usize = 255 * 255;

/// `Join` in `stencil.slang`.
#[derive(Clone, Copy)]
pub(super) enum Join {
    Sum,
    Least,
    Greatest,
}

#[derive(Clone, Copy)]
pub(super) struct Stencil {
    pub(super) join: Join,
    pub(super) border: Border,
    /// The result's.
    pub(super) sample: Sample,
}

/// Sets a launch's constants from a [`Tiling`].
macro_rules! with_tiling {
    ($kernel:expr, $tiling:expr) => {
        $kernel
            .with_taps_across($tiling.taps.width as i32)
            .with_taps_down($tiling.taps.height as i32)
            .with_result_columns($tiling.columns as i32)
            .with_result_rows($tiling.rows as i32)
            .with_run_columns($tiling.run_columns as i32)
    };
}
pub(super) use with_tiling;

impl Stencil {
    /// Each weight is the product of one `across` and one `down`.
    pub(super) fn separable<A: Api>(
        self,
        cx: &mut Frame<A>,
        input: &Pixels<A>,
        across: &[f32],
        down: &[f32],
    ) -> Result<Pixels<A>> {
        let taps = Size2D { width: across.len(), height: down.len() };
        if taps.width.max(taps.height) > MAX_TAPS as usize {
            let between =
                Self { sample: Sample::Float32, ..self }.large(cx, input, Size2D { width: 1, ..taps }, down)?;
            return self.large(cx, &between, Size2D { height: 1, ..taps }, across);
        }
        let mut output = input.blank(cx, input.size, input.format.with_sample(self.sample))?;
        self.fill_tiles(cx, input, [across, down], &mut output, false).map(|()| output)
    }

    /// The same for taps that fit in a tile. An output of 16 bits may hold integers that are signed.
    pub(super) fn fill_tiles<A: Api>(
        self,
        cx: &mut Frame<A>,
        input: &Pixels<A>,
        [across, down]: [&[f32]; 2],
        output: &mut Pixels<A>,
        is_signed: bool,
    ) -> Result<()> {
        let tiling = Tiling::new(output, Size2D { width: across.len(), height: down.len() }, 0);
        let kernel = with_images!(Separable { across: uniform(across), down: uniform(down) }, input, output)
            .with_is_mean(is_mean(across) && is_mean(down))
            .with_is_signed(is_signed);
        let kernel = kernel.with_join_code(self.join as u32).with_border_code(self.border as u32);
        cx.launch_over(tiling.groups, with_tiling!(kernel, tiling))
    }

    /// Any weights, row by row.
    pub(super) fn whole<A: Api>(
        self,
        cx: &mut Frame<A>,
        input: &Pixels<A>,
        taps: Size2D,
        weights: &[f32],
    ) -> Result<Pixels<A>> {
        if taps.width.max(taps.height) > MAX_SMALL_TAPS as usize {
            return self.large(cx, input, taps, weights);
        }
        let mut output = input.blank(cx, input.size, input.format.with_sample(self.sample))?;
        let tiling = Tiling::new(&output, taps, taps.height - 1);
        let kernel = with_images!(Small { weights: uniform(weights) }, input, output);
        let kernel = kernel.with_join_code(self.join as u32).with_border_code(self.border as u32);
        cx.launch_over(tiling.groups, with_tiling!(kernel, tiling))?;
        Ok(output)
    }

    fn large<A: Api>(self, cx: &mut Frame<A>, input: &Pixels<A>, taps: Size2D, weights: &[f32]) -> Result<Pixels<A>> {
        let mut output = input.blank(cx, input.size, input.format.with_sample(self.sample))?;
        let weights = cx.buffer_from(weights)?;
        let size = int2(taps.width as i32, taps.height as i32);
        let kernel = with_images!(Large { size, weights: weights.buffer() }, input, output);
        cx.launch_over(input.size, kernel.with_join_code(self.join as u32).with_border_code(self.border as u32))?;
        Ok(output)
    }
}

/// How `tile.slang` cuts up a result. Columns are of four samples.
pub(super) struct Tiling {
    pub(super) taps: Size2D,
    pub(super) columns: usize,
    pub(super) rows: usize,
    pub(super) run_columns: usize,
    pub(super) groups: Extent,
}

impl Tiling {
    /// `spare_rows` are those that the tile holds above and below the result's.
    pub(super) fn new<A: Api>(output: &Pixels<A>, taps: Size2D, spare_rows: usize) -> Self {
        let margin = (taps.width / 2 * output.format.channels).div_ceil(4);
        let run_columns = if output.pitch.is_multiple_of(16) { 4 / output.format.sample.bytes() } else { 1 };
        let columns = (TILE_COLUMNS as usize - 2 * margin) / run_columns * run_columns;
        let rows = (TILE_ROWS as usize - spare_rows) / run_columns * run_columns;
        Self { taps, columns, rows, run_columns, groups: Extent::blocks(output.tiles(columns, rows)) }
    }
}

fn is_mean(weights: &[f32]) -> bool {
    let total: f64 = weights.iter().copied().map(f64::from).sum();
    weights.iter().all(|&weight| weight >= 0.0) && total < 1.000_001
}

fn uniform(weights: &[f32]) -> Weights {
    let at = |index: usize| weights.get(index).copied().unwrap_or_default();
    Weights {
        fours: std::array::from_fn(|four| float4(at(4 * four), at(4 * four + 1), at(4 * four + 2), at(4 * four + 3))),
    }
}

/// Refuses a neighbourhood that is empty or endless. `name` is the parameter that made it so.
pub(super) fn check_taps(name: &str, Size2D { width, height }: Size2D, is_separable: bool) -> Result<()> {
    let described = || format!("`{name}` makes a neighbourhood of {width}×{height} pixels");
    if width == 0 || height == 0 {
        return Err(invalid(described(), "make each side 1 or more"));
    }
    let limit = match () {
        () if width.max(height) > MAX_SIDE => format!("{MAX_SIDE} along a side"),
        () if !is_separable && width * height > MAX_WEIGHTS => format!("{MAX_WEIGHTS} in all"),
        () => return Ok(()),
    };
    let message = format!("{}, which is over the limit of {limit}", described());
    Err(Error::new(ErrorKind::Limit, message).with_help("shrink the image first"))
}
