//! Fused, widened and branched frames, against hand-made CUDA graphs and kernels that were fused by hand.

use std::sync::LazyLock;
use std::time::Instant;

use spg::interop::cudarc_0_19::address;
use spg::interop::cudarc_0_19::cudarc::driver::CudaGraph;
use spg::named::{self, AnyResource, ApiKind, Backing, ClosureNode, Description, Dtype};
use spg::prelude::*;
use spg::{Error, Fusion, Output, Port, Result, Texel};
use spg_tests::kernels::bench::color_cu::Smooth;

use crate::bare::{Arguments, Bare, binary};
use crate::copy_rate::noise;
use crate::harness::Figure::Seconds;
use crate::harness::{Report, Target, Timing, ensure, medians, time};

const AMOUNT: f32 = 0.9;
const UHD: Size2D = Size2D { width: 3840, height: 2160 };
const COLOR_STEPS: [&str; 6] = ["black", "balance", "matrix", "vignette", "fade", "finish"];
const FRAMES: usize = 20;

fn color_kernels() -> Result<named::Module> {
    static MODULE: LazyLock<Result<named::Module>> = LazyLock::new(|| named::load("kernels/bench/color.cu"));
    MODULE.clone()
}

/// A node of `color.cu`. Its output is like its input unless it is described.
fn add(
    graph: &mut Graph,
    name: &str,
    input: Port<AnyResource>,
    output: Option<Description>,
) -> Result<Port<AnyResource>> {
    let kernel = color_kernels()?.kernel(name)?;
    let node = ClosureNode::new(name, ApiKind::Cuda, move |cx, ports| {
        let input: AnyResource = ports.get("input")?;
        let mut output = cx.create(output.as_ref().unwrap_or(input.description()))?;
        let [width, height, _] = output.description().extent();
        let call = kernel.over(Size2D { width, height }).arg("width", width).arg("height", height);
        call.arg("amount", AMOUNT).arg("input", &input).arg("output", &mut output).launch(cx)?;
        ports.set("output", &output)
    });
    Ok(graph.add(node.input("input", input).output("output"))[0].cast())
}

/// A chain of these kernels on each input.
fn chains(
    device: &Device<Cuda>,
    names: &[String],
    inputs: &[AnyResource],
) -> Result<(Graph, Vec<Output<AnyResource>>)> {
    let (mut graph, mut outputs) = (Graph::new(device), Vec::new());
    for resource in inputs {
        let input = graph.input("input");
        graph.feed(input, resource)?;
        let last = names.iter().try_fold(input, |last, name| add(&mut graph, name, last, None))?;
        outputs.push(graph.output(last));
    }
    Ok((graph, outputs))
}

/// The same by hand, in one stream, with two images that all chains write in turn.
struct ByHand<T: Texel> {
    graph: CudaGraph,
    outputs: Vec<Texture2D<T, Cuda>>,
    _between: [Texture2D<T, Cuda>; 2],
}

impl<T: Texel> ByHand<T> {
    fn new(device: &Device<Cuda>, names: &[String], inputs: &[Texture2D<T, Cuda>]) -> Result<Self> {
        let (bare, size) = (Bare::new(device, binary::<Smooth>())?, inputs[0].size());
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
    // Even with no GPU, so that a bundle's cache has them.
    color_kernels()?;
    let bytes = noise(UHD.width * UHD.height);
    let floats = bytes.iter().map(|&it| <[u8; 4]>::from(it).map(|byte| f32::from(byte) / 255.0).into());
    let floats: Vec<float4> = floats.collect();
    color_chain(report, "uchar4", &bytes, 0.35)?;
    color_chain(report, "float4", &floats, 0.20)
}

fn color_chain<T: Texel>(report: &mut Report, dtype: &str, pixels: &[T], most: f64) -> Result<()> {
    let Some(device) = report.fusing_gpu()? else { return Ok(()) };
    let (input, names) = ([device.image_from(UHD, pixels)?], COLOR_STEPS.map(|step| format!("{step}_{dtype}")));
    let (mut graph, outputs) = chains(&device, &names, &[(&input[0]).into()])?;
    let (separate, joined) =
        (ByHand::new(&device, &names, &input)?, ByHand::new(&device, &[format!("all_{dtype}")], &input)?);
    let [ours, by_graph, by_hand] = medians(
        21,
        [&mut || run(&device, &mut graph), &mut || replay(&device, &separate.graph), &mut || {
            replay(&device, &joined.graph)
        }],
    )?;
    ensure(graph.get(outputs[0])?.read()? == AnyResource::from(&separate.outputs[0]).read()?, "the fused chain")?;
    let work = format!("6 colour nodes, 4K `{dtype}`");
    report.add(&work, Seconds(ours.wall), "a hand-made CUDA graph", Seconds(by_graph.wall), Target::AtMost(most));
    report.add(&work, Seconds(ours.wall), "one kernel fused by hand", Seconds(by_hand.wall), Target::AtMost(1.10));
    Ok(())
}

pub(crate) fn resize_to_tensor(report: &mut Report) -> Result<()> {
    const SIDE: usize = 640;
    let Some(device) = report.fusing_gpu()? else { return Ok(()) };
    let photo = device.image_from(UHD, &noise(UHD.width * UHD.height))?;
    let dtype = |name: &str| name.parse::<Dtype>().map(Into::into).map_err(Error::other);
    let small = Description { element: dtype("float4")?, backing: Backing::Tex2D, shape: [SIDE, SIDE].into() };
    let planes = Description { element: dtype("half")?, backing: Backing::Storage, shape: [3, SIDE, SIDE].into() };
    let mut graph = Graph::new(&device);
    let input = graph.input("photo");
    graph.feed(input, &AnyResource::from(&photo))?;
    let steps =
        [("resize", Some(small)), ("balance_float4", None), ("matrix_float4", None), ("to_tensor", Some(planes))];
    let tensor = steps.into_iter().try_fold(input, |last, (name, output)| add(&mut graph, name, last, output))?;
    graph.output(tensor);

    let (bare, tensor) = (Bare::new(&device, binary::<Smooth>())?, device.buffer::<f16>(planes.count())?);
    let arguments =
        Arguments(values(Size2D { width: SIDE, height: SIDE }), Bare::handles(&photo, false)?[0], address(&tensor)?);
    let kernel = bare.function("all_to_tensor")?;
    let captured = bare.capture(|| bare.launch(kernel, arguments))?;
    let [ours, by_hand] = medians(101, [&mut || run(&device, &mut graph), &mut || replay(&device, &captured)])?;
    let work = "4K resized to 640², then 3 nodes, into a tensor";
    report.add(work, Seconds(ours.wall), "one kernel fused by hand", Seconds(by_hand.wall), Target::AtMost(1.10));
    Ok(())
}

pub(crate) fn eight_cameras(report: &mut Report) -> Result<()> {
    let Some(device) = report.fusing_gpu()? else { return Ok(()) };
    let names = ["smooth"; 4].map(String::from);
    for (width, height, most) in [(256, 256, 0.55), (640, 480, 1.02), (1280, 720, 1.02), (1920, 1080, 1.02)] {
        let (size, pixels) = (Size2D { width, height }, noise(width * height + 8));
        let cameras = (0..8).map(|camera| device.image_from(size, &pixels[camera..][..width * height]));
        let cameras: Vec<_> = cameras.collect::<Result<_>>()?;
        let (mut graph, outputs) = chains(&device, &names, &Vec::from_iter(cameras.iter().map(AnyResource::from)))?;
        let hand = ByHand::new(&device, &names, &cameras)?;
        let [ours, by_graph] = medians(31, [&mut || run(&device, &mut graph), &mut || replay(&device, &hand.graph)])?;
        for (&ours, theirs) in outputs.iter().zip(&hand.outputs) {
            ensure(graph.get(ours)?.read()? == AnyResource::from(theirs).read()?, "a camera")?;
        }
        let work = format!("8 cameras of 4 stencil nodes, {width}×{height}");
        report.add(&work, Seconds(ours.wall), "a hand-made CUDA graph", Seconds(by_graph.wall), Target::AtMost(most));
    }
    Ok(())
}

/// Frames that gain little or nothing must not pay for the looking.
pub(crate) fn costs(report: &mut Report) -> Result<()> {
    let (Some(fusing), Some(plain)) = (report.gpu::<Cuda>()?, report.gpu::<Cuda>()?) else { return Ok(()) };
    fusing.set_fusion(Fusion::Background);
    for (work, names, changes) in [
        ("16 stencil nodes at 256×256", vec!["smooth"; 16], false),
        ("3 stencil nodes, with 64 sizes in turn", vec!["smooth"; 3], true),
        ("3 pointwise nodes, with 64 sizes in turn", vec!["finish_uchar4"; 3], true),
    ] {
        let rival = |device: &Device<Cuda>| -> Result<_> {
            let mut graph = Graph::new(device);
            let input = graph.input("input");
            let last = names.iter().try_fold(input, |last, name| add(&mut graph, name, last, None))?;
            graph.output(last);
            let sizes = (0..if changes { 64 } else { 1 }).map(|less| Size2D { width: 256 - less, height: 256 });
            let images = sizes.map(|size| Ok(AnyResource::from(&device.image::<uchar4, _>(size)?)));
            let (mut images, device) = (images.collect::<Result<Vec<_>>>()?.into_iter().cycle(), device.clone());
            Ok(move || {
                let frame = || images.next().iter().try_for_each(|it| graph.feed(input, it)).and_then(|()| graph.run());
                time(64, frame, || device.synchronize())
            })
        };
        let [ours, theirs] = medians(if changes { 11 } else { 101 }, [&mut rival(&fusing)?, &mut rival(&plain)?])?;
        report.add(work, Seconds(ours.wall), "`SPG_FUSE=off`", Seconds(theirs.wall), Target::AtMost(1.02));
        report.add("the same: host time", Seconds(ours.host), "`SPG_FUSE=off`", Seconds(theirs.host), Target::None);
    }
    Ok(())
}

/// The first frame of a graph, in which all is planned, once the device has its kernels.
pub(crate) fn planning(report: &mut Report) -> Result<()> {
    let Some(device) = report.fusing_gpu()? else { return Ok(()) };
    let image = AnyResource::from(&device.image::<uchar4, _>(Size2D { width: 64, height: 64 })?);
    let first_frame = |nodes: usize| {
        let names = ["smooth", "black_uchar4", "fade_uchar4", "finish_uchar4"].map(String::from);
        let (mut graph, _) =
            chains(&device, &Vec::from_iter(names.iter().cycle().take(nodes).cloned()), std::slice::from_ref(&image))?;
        time(1, || graph.run(), || device.synchronize())
    };
    let [hundred, thousand] = medians(5, [&mut || first_frame(100), &mut || first_frame(1000)])?;
    let (thousand, hundred) = (Seconds(thousand.host / 1000.0), Seconds(hundred.host / 100.0));
    report.add("a first frame of 1,000 nodes: host time a node", thousand, "100 nodes", hundred, Target::AtMost(1.25));
    Ok(())
}

/// The longest frame while a kernel that the driver has never seen is compiled in the background.
pub(crate) fn while_compiling(report: &mut Report) -> Result<()> {
    let Some(device) = report.gpu::<Cuda>()? else { return Ok(()) };
    let image = AnyResource::from(&device.image::<uchar4, _>(Size2D { width: 256, height: 256 })?);
    let names = Vec::from_iter((0..24).map(|_| format!("{}_uchar4", COLOR_STEPS[fastrand::usize(..6)])));
    let (mut graph, _) = chains(&device, &names, &[image])?;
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
