//! Chains of small CUDA nodes, where launching is all the cost.

use spg::prelude::*;
use spg::{Fusion, Output, Result, Variable};
use spg_tests::kernels::bench::brighten_cu::Brighten;

use crate::hand_written::{FRAMES_A_BATCH, HandWritten, NODES, SIZE};
use crate::harness::Figure::Seconds;
use crate::harness::{Report, Target, ensure};
use crate::timing::{Timing, medians, time};

/// As many as a camera's driver fills in turn.
const INPUTS: usize = 4;

type Image = Texture2D<uchar4, Cuda>;

#[spg::node]
fn brighten(cx: &mut Frame<Cuda>, color: &Image, #[default(1)] amount: i32) -> Result<Image> {
    let mut brighter = cx.image(color.size())?;
    cx.launch(Brighten {
        width: color.width().try_into()?,
        height: color.height().try_into()?,
        amount,
        input: color.texture(),
        output: brighter.surface(),
    })?;
    Ok(brighter)
}

/// Nodes that each add 1 to an image of zeros, but for the first, which adds `first_amount`.
struct Chain {
    device: Device<Cuda>,
    graph: Graph,
    nodes: usize,
    first_amount: (Variable<i32>, i32),
    /// With the images that it is fed in turn.
    input: (Port<Image>, Vec<Image>),
    output: Output<Image>,
}

/// What differs from one frame to the next.
#[derive(Clone, Copy)]
enum Change {
    Value,
    ValueAndInput,
}

impl Chain {
    fn new(device: &Device<Cuda>, nodes: usize) -> Result<Self> {
        let mut graph = Graph::new(device);
        let (color, amount) = (graph.input("color"), graph.variable(1));
        let images = (0..INPUTS).map(|_| device.image(SIZE)).collect::<Result<Vec<_>>>()?;
        graph.feed(color, &images[0])?;
        let first = graph.add(BrightenNode { color }.amount(amount));
        let last = (1..nodes).fold(first, |color, _| graph.add(BrightenNode { color }));
        let output = graph.output(last);
        Ok(Self { device: device.clone(), graph, nodes, first_amount: (amount, 1), input: (color, images), output })
    }

    fn time(&mut self, frames: usize) -> Result<Timing> {
        time(frames, || self.graph.run(), || self.device.synchronize())
    }

    fn time_with_changes(&mut self, change: Change) -> Result<Timing> {
        let (variable, amount) = &mut self.first_amount;
        let (input, images) = &self.input;
        let frame = || {
            *amount += 1;
            self.graph.set(*variable, *amount)?;
            if let Change::ValueAndInput = change {
                self.graph.feed(*input, &images[*amount as usize % INPUTS])?;
            }
            self.graph.run()
        };
        time(FRAMES_A_BATCH, frame, || self.device.synchronize())
    }

    fn check(&self) -> Result<()> {
        let sum = self.first_amount.1 + self.nodes as i32 - 1;
        ensure(is_level(&self.graph.get(self.output)?.read()?, sum as u8), "the graph")
    }
}

fn is_level(pixels: &[uchar4], level: u8) -> bool {
    pixels.iter().all(|&pixel| pixel == uchar4(level, level, level, 0))
}

pub(crate) fn sixteen_nodes(report: &mut Report) -> Result<()> {
    let Some(device) = report.gpu::<Cuda>()? else { return Ok(()) };
    let hand = HandWritten::new(&device)?;
    let (mut steady, mut changing) = (Chain::new(&device, NODES)?, Chain::new(&device, NODES)?);
    let Some(fusing) = report.fusing_gpu()? else { return Ok(()) };
    let mut fused = Chain::new(&fusing, NODES)?;
    let by_graph = HandWritten::new(&device)?;
    let captured = by_graph.capture_chain()?;
    let [by_hand, replayed, same, changed, as_one] = medians(
        101,
        [
            &mut || hand.time_chain(),
            &mut || time(FRAMES_A_BATCH, || captured.launch().map_err(spg::Error::other), || by_graph.bare.wait()),
            &mut || steady.time(FRAMES_A_BATCH),
            &mut || changing.time_with_changes(Change::Value),
            &mut || fused.time(FRAMES_A_BATCH),
        ],
    )?;
    ensure(is_level(&hand.chain_output()?, NODES as u8), "the hand-written loop")?;
    ensure(is_level(&by_graph.chain_output()?, NODES as u8), "the hand-made CUDA graph")?;
    steady.check()?;
    changing.check()?;
    fused.check()?;

    let mut row = |work, ours, theirs, most| {
        report.add(work, Seconds(ours), "a loop of `cuLaunchKernelEx`", Seconds(theirs), Target::AtMost(most));
    };
    row("16 CUDA nodes at 256×256: wall time", same.wall, by_hand.wall, 0.55);
    row("16 CUDA nodes at 256×256: host time", same.host, by_hand.host, 0.15);
    row("the same with a value changed every frame: wall time", changed.wall, by_hand.wall, 0.65);
    for (time, ours, theirs) in [("wall", same.wall, replayed.wall), ("host", same.host, replayed.host)] {
        let work = format!("16 CUDA nodes at 256×256: {time} time");
        report.add(&work, Seconds(ours), "a hand-made CUDA graph", Seconds(theirs), Target::None);
    }
    let work = "16 CUDA nodes at 256×256, fused: wall time";
    report.add(work, Seconds(as_one.wall), "a hand-made CUDA graph", Seconds(replayed.wall), Target::AtMost(0.30));
    Ok(())
}

/// Frames that are not the last one again.
pub(crate) fn changing_frames(report: &mut Report) -> Result<()> {
    let (Some(fusing), Some(plain)) = (report.fusing_gpu()?, report.gpu::<Cuda>()?) else { return Ok(()) };
    plain.set_fusion(Fusion::Off);
    let hand = HandWritten::new(&plain)?;
    let captured = hand.capture_chain()?;
    for (what, change) in [("a value", Change::Value), ("a value and the input", Change::ValueAndInput)] {
        let (mut fused, mut separate) = (Chain::new(&fusing, NODES)?, Chain::new(&plain, NODES)?);
        let mut replay = || time(FRAMES_A_BATCH, || captured.launch().map_err(spg::Error::other), || hand.bare.wait());
        let [ours, unfused, replayed] = medians(
            201,
            [&mut || fused.time_with_changes(change), &mut || separate.time_with_changes(change), &mut replay],
        )?;
        fused.check()?;
        separate.check()?;
        let work = format!("16 pointwise nodes at 256×256, with {what} changed every frame");
        report.add(&work, Seconds(ours.wall), "an unchanging CUDA graph", Seconds(replayed.wall), Target::None);
        let work = "the same: host time";
        report.add(work, Seconds(ours.host), "`SPG_FUSE=off`", Seconds(unfused.host), Target::AtMost(1.02));
    }
    Ok(())
}

pub(crate) fn long_chains(report: &mut Report) -> Result<()> {
    let Some(device) = report.gpu::<Cuda>()? else { return Ok(()) };
    let (mut short, mut long) = (Chain::new(&device, 100)?, Chain::new(&device, 1000)?);
    let [hundred, thousand] = medians(101, [&mut || short.time(2), &mut || long.time(2)])?;
    short.check()?;
    long.check()?;
    let (thousand, hundred) = (Seconds(thousand.host / 1000.0), Seconds(hundred.host / 100.0));
    report.add("1,000 CUDA nodes: host time a node", thousand, "100 nodes", hundred, Target::AtMost(1.25));
    Ok(())
}
