//! Memory over a long run.

use spg::interop::cudarc_0_19::stream;
use spg::nodes::{BlurNode, DifferenceNode, NodeApi, TrailNode};
use spg::prelude::*;
use spg::{Error, Result};
use spg_tests::kernels::bench::sized_cu::AddOne;

use crate::copy_rate::noise;
use crate::harness::Figure::Bytes;
use crate::harness::{Report, Target, ensure};

const FRAMES_A_SIZE: usize = 100;
const LARGEST_SIDE: usize = 256;

/// The process's resident memory, which includes what the drivers hold.
fn host_bytes() -> Result<usize> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kilobytes = line.and_then(|line| line.split_whitespace().next()?.parse::<usize>().ok());
    kilobytes.map(|kilobytes| kilobytes * 1024).ok_or_else(|| Error::other("the system does not give resident memory"))
}

/// What is in use on the whole GPU, through any API.
fn device_bytes(cuda: &Device<Cuda>) -> Result<usize> {
    stream(cuda)?.context().mem_get_info().map(|(free, total)| total - free).map_err(Error::other)
}

/// A graph with memory, history and intermediates, whose input keeps taking sizes that it has not had before.
pub(crate) fn changing_sizes<A: NodeApi>(report: &mut Report) -> Result<()> {
    let (Some(cuda), Some(device)) = (report.gpu::<Cuda>()?, report.fusing_gpu::<A>()?) else { return Ok(()) };
    let mut graph = Graph::new(&device);
    let color = graph.input::<Texture2D<uchar4, A>>("color");
    let current = graph.add(BlurNode { color }.sigma(0.5));
    let previous = graph.previous(current, 1);
    let change = graph.add(DifferenceNode { current, previous });
    let trail = graph.add(TrailNode { color: change });
    graph.output(trail);

    let (pixels, mut random) = (noise(LARGEST_SIDE * LARGEST_SIDE), fastrand::Rng::with_seed(1));
    let work = format!("100,000 {} frames of 1,000 sizes", A::KIND);
    watch(report, &cuda, &work, |frames| {
        for _ in 0..frames / FRAMES_A_SIZE {
            let size = Size2D { width: random.usize(1..=LARGEST_SIDE), height: random.usize(1..=LARGEST_SIDE) };
            graph.upload(color, size, &pixels[..size.width * size.height])?;
            (0..FRAMES_A_SIZE).try_for_each(|_| graph.run())?;
        }
        graph.synchronize()
    })
}

#[spg::node]
fn add_one(cx: &mut Frame<Cuda>, values: &Buffer<f32, Cuda>, length: usize) -> Result<Buffer<f32, Cuda>> {
    let mut sums = cx.buffer(length)?;
    let kernel = AddOne { width: length.try_into()?, height: 1, input: values.buffer(), output: sums.buffer_mut() };
    cx.launch_over(length, kernel).map(|()| sums)
}

/// A fused chain with another length in every frame, so that every frame is planned.
pub(crate) fn changing_lengths(report: &mut Report) -> Result<()> {
    const LONGEST: usize = 130_000;
    const NODES: usize = 4;
    let Some(device) = report.fusing_gpu::<Cuda>()? else { return Ok(()) };
    let mut graph = Graph::new(&device);
    let (input, length) = (graph.input("values"), graph.variable(LONGEST));
    graph.feed(input, &device.buffer(LONGEST)?)?;
    let last = (0..NODES).fold(input, |values, _| graph.add(AddOneNode { values, length: length.into() }));
    let output = graph.output(last);

    let mut random = fastrand::Rng::with_seed(1);
    watch(report, &device, "100,000 fused frames, each of another length", |frames| {
        for _ in 0..frames {
            graph.set(length, random.usize(LONGEST / 2..LONGEST))?;
            graph.run()?;
        }
        let is_right = graph.get(output)?.read()?.iter().all(|&sum| sum == NODES as f32);
        ensure(is_right && graph.to_string().contains("\nfused: "), "the fused chain")
    })
}

/// Adds the memory after 100,000 frames beside that after a tenth of them. `run` runs so many, and waits for them.
fn watch(report: &mut Report, cuda: &Device<Cuda>, work: &str, mut run: impl FnMut(usize) -> Result<()>) -> Result<()> {
    let mut after = |frames| run(frames).and_then(|()| Ok((host_bytes()?, device_bytes(cuda)?)));
    let (early, late) = (after(10_000)?, after(90_000)?);
    for (memory, late, early) in [("host", late.0, early.0), ("device", late.1, early.1)] {
        let work = format!("{work}: {memory} memory");
        report.add(&work, Bytes(late), "after 10,000", Bytes(early), Target::AtMost(1.02));
    }
    Ok(())
}
