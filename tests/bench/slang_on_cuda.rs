//! Shaders on CUDA: against themselves on Vulkan, against CUDA C++, and against handing frames over.

use spg::prelude::*;
use spg::{Api, Result};
use spg_tests::kernels::bench::{brighten_cu, brighten_slang};
use spg_tests::kernels::*;

use crate::copy_rate::noise;
use crate::hand_written::{FRAMES_A_BATCH, NODES, SIZE};
use crate::harness::Figure::Seconds;
use crate::harness::{Report, Target, ensure};
use crate::timing::{Timing, medians, time};

const FRAME: Size2D = Size2D { width: 3840, height: 2160 };
const PIXELS: usize = FRAME.width * FRAME.height;

/// The threads of a pointwise shader, each of which takes four pixels.
const STRIPS: Size2D = Size2D { height: FRAME.height / 4, ..FRAME };
const POINTS: usize = 130_000;

/// Launches in one frame, so that the device's time counts and not that of submitting.
const LAUNCHES: usize = 24;

/// Pictures are taken in turn, and together are far more than the GPU's cache holds.
const PICTURES: usize = 6;

const SHADERS: [&str; 16] = [
    "grayscale",
    "invert",
    "threshold",
    "swizzle",
    "add",
    "multiply",
    "difference",
    "trail",
    "scale",
    "resize",
    "blur",
    "histogram",
    "swizzle_uint",
    "add_uint",
    "multiply_uint",
    "resize_uint",
];

type Image<A> = Texture2D<uchar4, A>;

/// What the ready-made shaders work on.
struct Bench<A> {
    device: Device<A>,
    inputs: Vec<Image<A>>,
    outputs: Vec<Image<A>>,
    weights: Buffer<f32, A>,
    coordinates: Buffer<f32, A>,
    counts: Buffer<i32, A>,
}

impl<A: Api> Bench<A> {
    fn new(device: Device<A>) -> Result<Self> {
        let (pixels, mut random) = (noise(PIXELS + PICTURES), fastrand::Rng::with_seed(2));
        let pictures =
            || (0..PICTURES).map(|at| device.image_from(FRAME, &pixels[at..][..PIXELS])).collect::<Result<_>>();
        let coordinates: Vec<f32> = (0..3 * POINTS).map(|_| random.f32() * 100.0 - 50.0).collect();
        Ok(Self {
            inputs: pictures()?,
            outputs: pictures()?,
            weights: device.buffer_from(&[0.2, 0.176, 0.121, 0.065, 0.027, 0.009, 0.002])?,
            coordinates: device.buffer_from(&coordinates)?,
            counts: device.buffer_from(&[POINTS as i32])?,
            device,
        })
    }

    fn time(&mut self, shader: &str) -> Result<Timing> {
        let device = self.device.clone();
        let frame = || device.run(|cx| (0..LAUNCHES).try_for_each(|turn| self.launch(cx, shader, turn)));
        time(2, frame, || device.synchronize())
    }

    fn launch(&mut self, cx: &mut Frame<A>, shader: &str, turn: usize) -> Result<()> {
        let (a, b) = (&self.inputs[turn % PICTURES], &self.inputs[(turn + PICTURES / 2) % PICTURES]);
        let out = &mut self.outputs[turn % PICTURES];
        let sources = uint4(2, 1, 0, 5);
        macro_rules! strips {
            ($module:ident::$kernel:ident { $($field:ident: $value:expr),* } $($input:ident: $from:ident),+ => $output:ident) => {
                cx.launch_over(STRIPS, $module::$kernel { $($field: $value,)* $($input: $from.texture(),)+ $output: out.surface() })
            };
        }
        match shader {
            "grayscale" => strips!(grayscale_slang::Grayscale {} color: a => gray),
            "invert" => strips!(invert_slang::Invert {} color: a => negative),
            "threshold" => strips!(threshold_slang::Threshold { level: 128 } color: a => mask),
            "swizzle" => strips!(swizzle_slang::Swizzle { sources: sources } input: a => output),
            "swizzle_uint" => strips!(swizzle_slang::SwizzleUint { sources: sources } input: a => output),
            "add" => strips!(add_slang::Add {} a: a, b: b => result),
            "add_uint" => strips!(add_slang::AddUint {} a: a, b: b => result),
            "multiply" => strips!(multiply_slang::Multiply { holds_bytes: true } a: a, b: b => result),
            "multiply_uint" => strips!(multiply_slang::MultiplyUint {} a: a, b: b => result),
            "difference" => strips!(difference_slang::Difference {} current: a, previous: b => change),
            "trail" => strips!(trail_slang::Trail { decay: 0.9 } color: a => history),
            "scale" => strips!(scale_slang::Scale { step: float2(0.7, 0.7) } input: a => output),
            "resize" => strips!(scale_slang::Resize {} input: a => output),
            "resize_uint" => strips!(scale_slang::ResizeUint {} input: a => output),
            "blur" => cx.launch(blur_slang::Blur {
                axis: if turn.is_multiple_of(2) { int2(1, 0) } else { int2(0, 1) },
                radius: 6,
                weights: self.weights.buffer(),
                color: a.texture(),
                blurred: out.surface(),
            }),
            _ => {
                let (coordinates, counts) = (self.coordinates.buffer(), self.counts.buffer());
                let (bins, max_range, capacity, chart) = (64, 80.0, POINTS as i32, out.surface());
                let kernel = histogram_slang::Histogram { bins, max_range, capacity, coordinates, counts, chart };
                cx.launch_over(Extent::blocks(PIXELS.div_ceil(1 << 21)), kernel)
            }
        }
    }
}

pub(crate) fn ready_made_shaders(report: &mut Report) -> Result<()> {
    let (Some(cuda), Some(vulkan)) = (report.gpu::<Cuda>()?, report.gpu::<Vulkan>()?) else { return Ok(()) };
    let (mut cuda, mut vulkan) = (Bench::new(cuda)?, Bench::new(vulkan)?);
    for shader in SHADERS {
        let rounds = if shader == "histogram" { 3 } else { 61 };
        let [ours, theirs] = medians(rounds, [&mut || cuda.time(shader), &mut || vulkan.time(shader)])?;
        let [on_cuda, on_vulkan] = [cuda.outputs[0].read()?, vulkan.outputs[0].read()?];
        let bytes = |pixels: Vec<uchar4>| pixels.into_iter().flat_map(<[u8; 4]>::from);
        ensure(bytes(on_cuda).zip(bytes(on_vulkan)).all(|(a, b)| a.abs_diff(b) <= 1), shader)?;
        let [ours, theirs] = [ours, theirs].map(|timing| Seconds(timing.wall / LAUNCHES as f64));
        report.add(
            &format!("`{shader}` in Slang on CUDA, 4K `uchar4`"),
            ours,
            "on Vulkan",
            theirs,
            Target::AtMost(1.05),
        );
    }
    Ok(())
}

#[spg::node]
fn in_slang<A: Api>(cx: &mut Frame<A>, color: &Image<A>) -> Result<Image<A>> {
    let mut brighter = cx.image(color.size())?;
    cx.launch(brighten_slang::Brighten { amount: 1, input: color.texture(), output: brighter.surface() })?;
    Ok(brighter)
}

#[spg::node]
fn in_cuda(cx: &mut Frame<Cuda>, color: &Image<Cuda>) -> Result<Image<Cuda>> {
    let (mut brighter, [width, height]) = (cx.image(color.size())?, color.sides());
    cx.launch(brighten_cu::Brighten { width, height, amount: 1, input: color.texture(), output: brighter.surface() })?;
    Ok(brighter)
}

type Step<'a> = &'a dyn Fn(&mut Graph, Port<Image<Cuda>>) -> Port<Image<Cuda>>;

/// Times two graphs, each of `steps` that together brighten zeros to `level`.
fn race(
    device: &Device<Cuda>,
    size: Size2D,
    steps: usize,
    level: u8,
    frames: usize,
    rivals: [Step<'_>; 2],
) -> Result<[Timing; 2]> {
    let [first, second] = rivals.map(|step| -> Result<_> {
        let mut graph = Graph::new(device);
        let color = graph.input("color");
        graph.feed(color, &device.image(size)?)?;
        let last = (0..steps).fold(color, |color, _| step(&mut graph, color));
        Ok((graph.output(last), graph))
    });
    let (mut first, mut second) = (first?, second?);
    let run = |graph: &mut Graph| time(frames, || graph.run(), || device.synchronize());
    let timings = medians(101, [&mut || run(&mut first.1), &mut || run(&mut second.1)])?;
    for (output, graph) in [first, second] {
        ensure(graph.get(output)?.read()?.iter().all(|&pixel| pixel == uchar4(level, level, level, 0)), "a graph")?;
    }
    Ok(timings)
}

pub(crate) fn sixteen_nodes(report: &mut Report) -> Result<()> {
    let Some(device) = report.gpu::<Cuda>()? else { return Ok(()) };
    let rivals: [Step<'_>; 2] =
        [&|graph, color| graph.add(InSlangNode { color }), &|graph, color| graph.add(InCudaNode { color })];
    let [slang, cuda] = race(&device, SIZE, NODES, NODES as u8, FRAMES_A_BATCH, rivals)?;
    for (time, ours, theirs, target) in
        [("wall", slang.wall, cuda.wall, Target::AtMost(1.05)), ("host", slang.host, cuda.host, Target::None)]
    {
        let work = format!("16 Slang nodes on CUDA at 256×256: {time} time");
        report.add(&work, Seconds(ours), "16 CUDA nodes", Seconds(theirs), target);
    }
    Ok(())
}

pub(crate) fn alternating_languages(report: &mut Report) -> Result<()> {
    let (Some(cuda), Some(vulkan)) = (report.gpu::<Cuda>()?, report.gpu::<Vulkan>()?) else { return Ok(()) };
    let in_place: Step<'_> = &|graph, color| {
        let color = graph.add(InCudaNode { color });
        graph.add(InSlangNode { color })
    };
    let handed_over: Step<'_> = &|graph, color| {
        let color = graph.add(InCudaNode { color });
        let color = graph.hand_over(color, &vulkan);
        let color = graph.add(InSlangNode { color });
        graph.hand_over(color, &cuda)
    };
    let [ours, theirs] = race(&cuda, FRAME, 3, 6, 2, [in_place, handed_over])?.map(|timing| Seconds(timing.wall));
    report.add("6 nodes in alternate languages on CUDA, 4K", ours, "with hand-overs", theirs, Target::AtMost(0.25));
    Ok(())
}
