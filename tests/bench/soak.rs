//! Memory over a long run.

use spg::interop::cudarc_0_19::stream;
use spg::nodes::{BlurNode, DifferenceNode, NodeApi, TrailNode};
use spg::prelude::*;
use spg::{Error, Result};

use crate::copy_rate::noise;
use crate::harness::Figure::Bytes;
use crate::harness::{Report, Target};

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
    let mut run = |frames: usize| -> Result<(usize, usize)> {
        for _ in 0..frames / FRAMES_A_SIZE {
            let size = Size2D { width: random.usize(1..=LARGEST_SIDE), height: random.usize(1..=LARGEST_SIDE) };
            graph.upload(color, size, &pixels[..size.width * size.height])?;
            (0..FRAMES_A_SIZE).try_for_each(|_| graph.run())?;
        }
        graph.synchronize()?;
        Ok((host_bytes()?, device_bytes(&cuda)?))
    };
    let (early, late) = (run(10_000)?, run(90_000)?);

    for (memory, late, early) in [("host", late.0, early.0), ("device", late.1, early.1)] {
        let work = format!("100,000 {} frames of 1,000 sizes: {memory} memory", A::KIND);
        report.add(&work, Bytes(late), "after 10,000", Bytes(early), Target::AtMost(1.02));
    }
    Ok(())
}
