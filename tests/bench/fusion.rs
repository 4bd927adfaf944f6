//! Fused, widened and branched frames, against hand-made CUDA graphs and kernels that were fused by hand.

use std::time::Instant;

use spg::interop::cudarc_0_19::address;
use spg::interop::cudarc_0_19::cudarc::driver::CudaGraph;
use spg::named::AnyResource;
use spg::prelude::*;
use spg::{Error, Fusion, Output, Port, Result, Texel};
use spg_tests::kernels::bench::color_cu;

use crate::bare::{Arguments, Bare, binary};
use crate::copy_rate::noise;
use crate::harness::Figure::Seconds;
use crate::harness::{Report, Target, ensure};
use crate::timing::{Timing, medians, time};

const AMOUNT: f32 = 0.9;
const UHD: Size2D = Size2D { width: 3840, height: 2160 };
const TENSOR: Size2D = Size2D { width: 640, height: 640 };
const FRAMES: usize = 20;

type Image<T> = Texture2D<T, Cuda>;

/// A node of `color.cu` whose output is like its input: its kernel's name, and what adds it to a graph.
struct Step<T: Texel>(&'static str, Add<Image<T>>);
type Add<T> = fn(&mut Graph, Port<T>) -> Port<T>;

macro_rules! step {
    ($name:ident, $kernel:ident, $pixel:ty) => {{
        #[spg::node]
        fn node(cx: &mut Frame<Cuda>, input: &Image<$pixel>) -> Result<Image<$pixel>> {
            let ([width, height], mut output) = (input.sides(), cx.image(input.size())?);
            cx.launch(color_cu::$kernel {
                width,
                height,
                amount: AMOUNT,
                input: input.texture(),
                output: output.surface(),
            })?;
            Ok(output)
        }
        &Step(stringify!($name), |graph, input| graph.add(NodeNode { input }))
    }};
}

const SMOOTH: &Step<uchar4> = step!(smooth, Smooth, uchar4);
const BYTE_STEPS: [&Step<uchar4>; 6] = [
    step!(black_uchar4, BlackUchar4, uchar4),
    step!(balance_uchar4, BalanceUchar4, uchar4),
    step!(matrix_uchar4, MatrixUchar4, uchar4),
    step!(vignette_uchar4, VignetteUchar4, uchar4),
    step!(fade_uchar4, FadeUchar4, uchar4),
    step!(finish_uchar4, FinishUchar4, uchar4),
];
const FLOAT_STEPS: [&Step<float4>; 6] = [
    step!(black_float4, BlackFloat4, float4),
    step!(balance_float4, BalanceFloat4, float4),
    step!(matrix_float4, MatrixFloat4, float4),
    step!(vignette_float4, VignetteFloat4, float4),
    step!(fade_float4, FadeFloat4, float4),
    step!(finish_float4, FinishFloat4, float4),
];

#[spg::node]
fn resize(cx: &mut Frame<Cuda>, photo: &Image<uchar4>) -> Result<Image<float4>> {
    let mut small = cx.image(TENSOR)?;
    let [width, height] = small.sides();
    cx.launch(color_cu::Resize { width, height, amount: AMOUNT, input: photo.texture(), output: small.surface() })?;
    Ok(small)
}

#[spg::node]
fn to_tensor(cx: &mut Frame<Cuda>, input: &Image<float4>) -> Result<Buffer<f16, Cuda>> {
    let ([width, height], mut planes) = (input.sides(), cx.buffer([3, TENSOR.height, TENSOR.width])?);
    let kernel =
        color_cu::ToTensor { width, height, amount: AMOUNT, input: input.texture(), output: planes.buffer_mut() };
    cx.launch_over(TENSOR, kernel).map(|()| planes)
}

/// A chain of steps on each input.
struct Chains<T: Texel> {
    graph: Graph,
    inputs: Vec<Port<Image<T>>>,
    outputs: Vec<Output<Image<T>>>,
}

impl<T: Texel> Chains<T> {
    fn new(device: &Device<Cuda>, steps: &[&Step<T>], images: &[Image<T>]) -> Result<Self> {
        let (mut graph, mut inputs, mut outputs) = (Graph::new(device), Vec::new(), Vec::new());
        for image in images {
            let input = *inputs.push_mut(graph.input("input"));
            graph.feed(input, image)?;
            let last = steps.iter().fold(input, |last, Step(_, add)| add(&mut graph, last));
            outputs.push(graph.output(last));
        }
        Ok(Self { graph, inputs, outputs })
    }

    /// Its bytes must be those of the separate kernels.
    fn check(&self, by_hand: &ByHand<T>) -> Result<()> {
        let bytes = |image: &Image<T>| AnyResource::from(image).read();
        let mut pairs = self.outputs.iter().zip(&by_hand.outputs);
        pairs.try_for_each(|(&ours, theirs)| ensure(bytes(&self.graph.get(ours)?)? == bytes(theirs)?, "the graph"))
    }
}

/// The same by hand, in one stream, with two images that all chains write in turn.
struct ByHand<T: Texel> {
    graph: CudaGraph,
    outputs: Vec<Texture2D<T, Cuda>>,
    _between: [Texture2D<T, Cuda>; 2],
}

impl<T: Texel> ByHand<T> {
    fn new(device: &Device<Cuda>, names: &[&str], inputs: &[Texture2D<T, Cuda>]) -> Result<Self> {
        let (bare, size) = (Bare::new(device, binary::<color_cu::Smooth>())?, inputs[0].size());
        let handles = |image| Bare::handles(image, size_of::<T>() == 4);
        let between = [device.image(size)?, device.image(size)?];
        let outputs: Vec<_> = inputs.iter().map(|_| device.image(size)).collect::<Result<_>>()?;
        let (turns, mut launches) = ([handles(&between[0])?, handles(&between[1])?], Vec::new());
        for (input, output) in inputs.iter().zip(&outputs) {
            let mut from = handles(input)?;
            for (index, name) in names.iter().enumerate() {
                let to = if index + 1 == names.len() { handles(output)? } else { turns[index % 2] };
                launches.push((bare.function(name)?, Arguments(values(size), from[0], to[1])));
                from = to;
            }
        }
        let graph = bare.capture(|| launches.into_iter().try_for_each(|(kernel, it)| bare.launch(kernel, it)))?;
        Ok(Self { graph, outputs, _between: between })
    }
}

fn values(size: Size2D) -> [u32; 3] {
    [size.width as u32, size.height as u32, AMOUNT.to_bits()]
}

fn replay(device: &Device<Cuda>, graph: &CudaGraph) -> Result<Timing> {
    time(FRAMES, || graph.launch().map_err(Error::other), || device.synchronize())
}

fn run(device: &Device<Cuda>, graph: &mut Graph) -> Result<Timing> {
    time(FRAMES, || graph.run(), || device.synchronize())
}

pub(crate) fn color_nodes(report: &mut Report) -> Result<()> {
    let bytes = noise(UHD.width * UHD.height);
    let floats = bytes.iter().map(|&it| <[u8; 4]>::from(it).map(|byte| f32::from(byte) / 255.0).into());
    color_chain(report, BYTE_STEPS, &bytes, 0.35)?;
    color_chain(report, FLOAT_STEPS, &floats.collect::<Vec<_>>(), 0.20)
}

fn color_chain<T: Texel>(report: &mut Report, steps: [&Step<T>; 6], pixels: &[T], most: f64) -> Result<()> {
    let Some(device) = report.fusing_gpu()? else { return Ok(()) };
    let input = [device.image_from(UHD, pixels)?];
    let mut chain = Chains::new(&device, &steps, &input)?;
    let separate = ByHand::new(&device, &steps.map(|step| step.0), &input)?;
    let joined = ByHand::new(&device, &[&format!("all_{}", T::TYPE)], &input)?;
    let (mut by_graph, mut by_hand) = (|| replay(&device, &separate.graph), || replay(&device, &joined.graph));
    let [ours, by_graph, by_hand] = medians(21, [&mut || run(&device, &mut chain.graph), &mut by_graph, &mut by_hand])?;
    chain.check(&separate)?;
    let work = format!("6 colour nodes, 4K `{}`", T::TYPE);
    report.add(&work, Seconds(ours.wall), "a hand-made CUDA graph", Seconds(by_graph.wall), Target::AtMost(most));
    report.add(&work, Seconds(ours.wall), "one kernel fused by hand", Seconds(by_hand.wall), Target::AtMost(1.10));
    Ok(())
}

pub(crate) fn resize_to_tensor(report: &mut Report) -> Result<()> {
    let Some(device) = report.fusing_gpu()? else { return Ok(()) };
    let (image, mut graph) = (device.image_from(UHD, &noise(UHD.width * UHD.height))?, Graph::new(&device));
    let photo = graph.input("photo");
    graph.feed(photo, &image)?;
    let small = graph.add(ResizeNode { photo });
    let input = FLOAT_STEPS[1..3].iter().fold(small, |last, Step(_, add)| add(&mut graph, last));
    let tensor = graph.add(ToTensorNode { input });
    graph.output(tensor);

    let bare = Bare::new(&device, binary::<color_cu::Smooth>())?;
    let (kernel, tensor) = (bare.function("all_to_tensor")?, device.buffer::<f16>([3, TENSOR.height, TENSOR.width])?);
    let arguments = Arguments(values(TENSOR), Bare::handles(&image, false)?[0], address(&tensor)?);
    let captured = bare.capture(|| bare.launch(kernel, arguments))?;
    let [ours, by_hand] = medians(101, [&mut || run(&device, &mut graph), &mut || replay(&device, &captured)])?;
    let work = "4K resized to 640², then 3 nodes, into a tensor";
    report.add(work, Seconds(ours.wall), "one kernel fused by hand", Seconds(by_hand.wall), Target::AtMost(1.10));
    Ok(())
}

pub(crate) fn eight_cameras(report: &mut Report) -> Result<()> {
    let Some(device) = report.fusing_gpu()? else { return Ok(()) };
    for (width, height, most) in [(256, 256, 0.55), (640, 480, 1.02), (1280, 720, 1.02), (1920, 1080, 1.02)] {
        let (size, pixels) = (Size2D { width, height }, noise(width * height + 8));
        let cameras = (0..8).map(|camera| device.image_from(size, &pixels[camera..][..width * height]));
        let cameras: Vec<_> = cameras.collect::<Result<_>>()?;
        let (mut rig, hand) =
            (Chains::new(&device, &[SMOOTH; 4], &cameras)?, ByHand::new(&device, &[SMOOTH.0; 4], &cameras)?);
        let [ours, by_graph] =
            medians(31, [&mut || run(&device, &mut rig.graph), &mut || replay(&device, &hand.graph)])?;
        rig.check(&hand)?;
        let work = format!("8 cameras of 4 stencil nodes, {width}×{height}");
        report.add(&work, Seconds(ours.wall), "a hand-made CUDA graph", Seconds(by_graph.wall), Target::AtMost(most));
    }
    Ok(())
}

/// Frames that gain little or nothing must not pay for the looking.
pub(crate) fn costs(report: &mut Report) -> Result<()> {
    let (Some(fusing), Some(plain)) = (report.gpu::<Cuda>()?, report.gpu::<Cuda>()?) else { return Ok(()) };
    fusing.set_fusion(Fusion::Background);
    plain.set_fusion(Fusion::Off);
    for (work, steps, sizes) in [
        ("16 stencil nodes at 256×256", &[SMOOTH; 16][..], 1),
        ("3 stencil nodes, with 64 sizes in turn", &[SMOOTH; 3], 64),
        ("3 pointwise nodes, with 64 sizes in turn", &BYTE_STEPS[..3], 64),
    ] {
        let rival = |device: &Device<Cuda>| -> Result<_> {
            let images = (0..sizes).map(|less| device.image(Size2D { width: 256 - less, height: 256 }));
            let (images, device, mut turn) = (images.collect::<Result<Vec<_>>>()?, device.clone(), 0);
            let Chains { mut graph, inputs, .. } = Chains::new(&device, steps, &images[..1])?;
            Ok(move || {
                let frame = || {
                    turn += 1;
                    graph.feed(inputs[0], &images[turn % sizes]).and_then(|()| graph.run())
                };
                time(50, frame, || device.synchronize())
            })
        };
        let [ours, theirs] = medians(51, [&mut rival(&fusing)?, &mut rival(&plain)?])?;
        report.add(work, Seconds(ours.wall), "`SPG_FUSE=off`", Seconds(theirs.wall), Target::AtMost(1.02));
    }
    Ok(())
}

/// The first frame of a graph, in which all is planned, once the device has its kernels.
pub(crate) fn planning(report: &mut Report) -> Result<()> {
    let Some(device) = report.fusing_gpu()? else { return Ok(()) };
    let image = [device.image(Size2D { width: 64, height: 64 })?];
    let first_frame = |nodes: usize| {
        let steps = [SMOOTH, BYTE_STEPS[0], BYTE_STEPS[4], BYTE_STEPS[5]].repeat(nodes / 4);
        let mut chain = Chains::new(&device, &steps, &image)?;
        time(1, || chain.graph.run(), || device.synchronize())
    };
    let [hundred, thousand] = medians(5, [&mut || first_frame(100), &mut || first_frame(1000)])?;
    let (thousand, hundred) = (Seconds(thousand.host / 1000.0), Seconds(hundred.host / 100.0));
    report.add("a first frame of 1,000 nodes: host time a node", thousand, "100 nodes", hundred, Target::AtMost(1.25));
    Ok(())
}

/// The longest frame while a kernel that the driver has never seen is compiled in the background.
pub(crate) fn while_compiling(report: &mut Report) -> Result<()> {
    let Some(device) = report.gpu::<Cuda>()? else { return Ok(()) };
    device.set_fusion(Fusion::Off);
    let steps = [(); 24].map(|()| BYTE_STEPS[fastrand::usize(..6)]);
    let Chains { mut graph, .. } = Chains::new(&device, &steps, &[device.image(Size2D { width: 256, height: 256 })?])?;
    graph.make_reports(true);
    (0..3).try_for_each(|_| graph.run())?;
    device.set_fusion(Fusion::Background);
    let (start, mut longest) = (Instant::now(), 0_f64);
    while graph.report().is_some_and(|report| report.launches.len() > 1) && start.elapsed().as_secs() < 10 {
        longest = longest.max(time(1, || graph.run(), || device.synchronize())?.wall);
    }
    let work = "24 nodes: the longest frame while they are compiled";
    report.add(work, Seconds(longest), "the whole compile", Seconds(start.elapsed().as_secs_f64()), Target::None);
    Ok(())
}
