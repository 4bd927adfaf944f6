//! What is run, on the GPU and in the simulator alike.

use spg_sim::{AddressMode, Channel, Filter, Format, ReadMode, Sampler, Shape};

use super::inputs::{Random, THREADS};

pub(crate) const MAX_COLUMNS: usize = 64;
pub(crate) const SCRATCH_WORDS: usize = 256;
pub(crate) const SHARED_BYTES: u32 = 1024;
/// The row pitch of [`Backing::Pitched`], a multiple of what hardware asks for.
pub(crate) const PITCH: usize = 128;

/// One compilation of a file, recorded as `recordings/NAME.zip`.
pub(crate) struct Unit {
    pub(crate) name: &'static str,
    pub(crate) file: &'static str,
    pub(crate) flags: &'static [&'static str],
}

const USUAL: &[&str] = &["-lineinfo", "-arch=compute_75"];
const NEWEST: &[&str] = &["-lineinfo", "-arch=compute_90"];

pub(crate) const UNITS: &[Unit] = &[
    Unit { name: "integer", file: "integer.cu", flags: USUAL },
    Unit { name: "float", file: "float.cu", flags: USUAL },
    Unit { name: "half", file: "half.cu", flags: USUAL },
    Unit { name: "maths", file: "maths.cu", flags: USUAL },
    Unit { name: "control", file: "control.cu", flags: USUAL },
    Unit { name: "control_debug", file: "control.cu", flags: &["-G", "-arch=compute_75"] },
    Unit { name: "warp", file: "warp.cu", flags: USUAL },
    Unit { name: "warp_sm90", file: "warp.cu", flags: NEWEST },
    Unit { name: "sm90", file: "sm90.cu", flags: NEWEST },
    Unit { name: "image", file: "image.cu", flags: USUAL },
];

/// One launch.
pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) scratch: [u32; SCRATCH_WORDS],
    pub(crate) image: Option<Image>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Backing {
    Array(Shape),
    Linear { width: u32 },
    Pitched { width: u32, height: u32 },
}

#[derive(Clone, Copy)]
pub(crate) struct Image {
    pub(crate) backing: Backing,
    pub(crate) format: Format,
    /// `None` for a surface.
    pub(crate) sampler: Option<Sampler>,
}

impl Image {
    /// Width, height, and depth or layers.
    pub(crate) fn extent(&self) -> [u32; 3] {
        match self.backing {
            Backing::Array(Shape::D1 { width }) | Backing::Linear { width } => [width, 1, 1],
            Backing::Array(Shape::D2 { width, height }) | Backing::Pitched { width, height } => [width, height, 1],
            Backing::Array(Shape::D3 { width, height, depth }) => [width, height, depth],
            Backing::Array(Shape::Layered1D { width, layers }) => [width, 1, layers],
            Backing::Array(Shape::Layered2D { width, height, layers }) => [width, height, layers],
        }
    }

    /// Random texels; floats lie in 0..1.
    pub(crate) fn bytes(&self) -> Vec<u8> {
        let size = match self.backing {
            Backing::Pitched { height, .. } => PITCH * height as usize,
            _ => self.extent().iter().product::<u32>() as usize * self.format.size(),
        };
        let mut random = Random(2);
        let word = move || match self.format.channel {
            Channel::F32 => (random.unit() as f32).to_bits(),
            Channel::F16 => (random.bits() as u32 & 0x0fff_0fff) + 0x2c00_2c00,
            _ => random.bits() as u32,
        };
        std::iter::repeat_with(word).flat_map(u32::to_le_bytes).take(size).collect()
    }

    fn label(&self) -> String {
        let layout =
            format!("{:?}-{:?}x{}", self.extent(), self.format.channel, self.format.channels).replace(", ", "x");
        let Some(Sampler { filter, address, normalized_coordinates, read }) = self.sampler else { return layout };
        let scale = if normalized_coordinates { "unit" } else { "texels" };
        format!("{layout}-{filter:?}-{:?}-{:?}-{scale}-{read:?}", address[0], address[1])
    }
}

const CHANNELS: [Channel; 8] =
    [Channel::F32, Channel::U8, Channel::F16, Channel::I8, Channel::U16, Channel::I16, Channel::U32, Channel::I32];

/// Every filter with every legal pairing of address mode and coordinates, and one with a different mode on each axis.
fn samplers(read: ReadMode) -> impl Iterator<Item = Sampler> {
    use AddressMode::{Border, Clamp, Mirror, Wrap};
    let uniform = [(Clamp, false), (Border, false), (Clamp, true), (Border, true), (Wrap, true), (Mirror, true)];
    let modes = uniform.map(|(mode, unit)| ([mode; 3], unit)).into_iter().chain([([Wrap, Border, Mirror], true)]);
    modes.flat_map(move |(address, normalized_coordinates)| {
        [Filter::Point, Filter::Linear].map(|filter| Sampler { filter, address, normalized_coordinates, read })
    })
}

fn images(kernel: &str) -> Vec<Image> {
    let (width, height, depth, layers) = (7, 5, 3, 3);
    let shape = match kernel.split_once('_').map_or("", |(_, rank)| rank) {
        "1d" => Shape::D1 { width: 8 },
        "3d" => Shape::D3 { width, height, depth },
        "1d_layers" => Shape::Layered1D { width, layers },
        "2d_layers" => Shape::Layered2D { width, height, layers },
        _ => Shape::D2 { width, height },
    };
    let array = Backing::Array(shape);
    let image = |backing, channel, channels, sampler| Image { backing, format: Format { channel, channels }, sampler };
    let floats = |backing| samplers(ReadMode::Element).map(move |it| image(backing, Channel::F32, 1, Some(it)));
    let formats = |backing, channels: &[Channel], sampler| -> Vec<Image> {
        let counts = [2, 4, 1].into_iter().cycle();
        channels.iter().zip(counts).map(|(&channel, count)| image(backing, channel, count, Some(sampler))).collect()
    };
    let normalized = |filter| Sampler { filter, read: ReadMode::NormalizedFloat, ..Sampler::default() };
    let filterable =
        || [Filter::Point, Filter::Linear].map(|it| formats(array, &CHANNELS[..6], normalized(it))).concat();
    match kernel {
        "sample_2d" => floats(array).chain(floats(Backing::Pitched { width, height: 4 })).chain(filterable()).collect(),
        "sample_3d" => floats(array).chain(filterable()).collect(),
        "sample_1d" | "sample_1d_layers" | "sample_2d_layers" | "sample_at_edge_values" => floats(array).collect(),
        "sample_large" => [(8192, 3), (8193, 3), (3, 20_000), (70_001, 1)]
            .map(|(width, height)| Backing::Array(Shape::D2 { width, height }))
            .into_iter()
            .flat_map(|backing| floats(backing).skip(8).take(2))
            .collect(),
        "sample_level" => floats(array).take(2).collect(),
        "sample_integers" => formats(array, &CHANNELS, Sampler::default()),
        "gather" => samplers(ReadMode::Element).step_by(3).map(|it| image(array, Channel::F32, 2, Some(it))).collect(),
        "fetch" => [Sampler::default(), normalized(Filter::Point)]
            .map(|sampler| formats(Backing::Linear { width: 64 }, &CHANNELS[..6], sampler))
            .concat(),
        "surface_reads" | "surface_writes" => {
            [8, 7].map(|width| image(Backing::Array(Shape::D2 { width, height }), Channel::U8, 4, None)).into()
        }
        _ => vec![image(array, Channel::U32, 1, None)],
    }
}

/// The launches of one kernel.
pub(crate) fn cases(unit: &Unit, kernel: &str) -> Vec<Case> {
    let in_3d = kernel.ends_with("three_dimensions");
    let (grid, block) = if in_3d { ([1, 2, 2], [8, 2, 4]) } else { ([2, 1, 1], [THREADS as u32 / 2, 1, 1]) };
    if unit.name != "image" {
        return vec![Case { name: kernel.to_owned(), grid, block, scratch: [0; _], image: None }];
    }
    let case = |image: Image| {
        let sampler = image.sampler.unwrap_or_default();
        let scale = if sampler.normalized_coordinates { [1; 3] } else { image.extent() }.map(|side| side as f32);
        let tolerance: f32 = if sampler.filter == Filter::Linear { 2e-5 } else { 0. };
        // `Setup` in image.cu.
        let mut scratch = [0; SCRATCH_WORDS];
        scratch[..3].copy_from_slice(&scale.map(f32::to_bits));
        scratch[3..5].copy_from_slice(&[image.format.channels, tolerance.to_bits()]);
        Case { name: format!("{kernel}-{}", image.label()), grid, block, scratch, image: Some(image) }
    };
    images(kernel).into_iter().map(case).collect()
}

/// What a launch left behind.
pub(crate) struct Outcome {
    /// `Rule` in conformance.cuh, for each column.
    pub(crate) rules: Vec<[u32; 4]>,
    pub(crate) columns: Vec<u32>,
    pub(crate) scratch: Vec<u32>,
    pub(crate) surface: Vec<u32>,
}

impl Outcome {
    /// The form in which it is recorded: the columns in use, the scratch words, then the surface.
    pub(crate) fn words(&self) -> Vec<u32> {
        let used = self.rules.iter().take_while(|rule| rule[0] != 0).count();
        [&self.columns[..used * THREADS], &self.scratch, &self.surface].concat()
    }
}
