//! What judging each launch adds to a frame's host time.

use spg::prelude::*;
use spg::{Output, Proofs, Result, Variable};
use spg_tests::kernels::bench::sized_cu::{AddOne, AddOneByRows, AddOneToLeft};

use crate::hand_written::{FRAMES_A_BATCH, NODES};
use crate::harness::Figure::{AddedSeconds, Seconds};
use crate::harness::{Report, Target, ensure};
use crate::timing::{Timing, medians, time};

const SIDE: i32 = 256;
const ALLOWED_A_LAUNCH: f64 = 0.5e-6;

type Values = Buffer<f32, Cuda>;

#[derive(Clone, Copy)]
enum Indexing {
    Flat,
    Rows,
    Strided,
}

/// No two nodes have one size, and a size comes back only after thousands of frames.
#[spg::node]
fn add_one(cx: &mut Frame<Cuda>, values: &Values, indexing: Indexing, place: i32, frame: i32) -> Result<Values> {
    let (width, height) = (SIDE - frame % 64 - place, SIDE - frame / 64 % 64);
    let mut sums = cx.buffer(values.len())?;
    let (input, output) = (values.buffer(), sums.buffer_mut());
    let (flat, square) =
        (Extent::threads(values.len()), Extent::threads(Size2D { width: SIDE as usize, height: SIDE as usize }));
    match indexing {
        Indexing::Flat => cx.launch_over(flat, AddOne { width, height, input, output }),
        Indexing::Rows => cx.launch_over(square, AddOneByRows { width, height, input, output }),
        Indexing::Strided => cx.launch_over(flat, AddOneToLeft { width, height, input, output }),
    }?;
    Ok(sums)
}

struct Chain {
    device: Device<Cuda>,
    graph: Graph,
    frame: (Variable<i32>, i32),
    output: Output<Values>,
}

impl Chain {
    fn new(device: &Device<Cuda>, indexing: Indexing) -> Result<Self> {
        let mut graph = Graph::new(device);
        let (input, frame) = (graph.input("values"), graph.variable(0));
        graph.feed(input, &device.buffer((SIDE * SIDE) as usize)?)?;
        let last = (0..NODES as i32).fold(input, |values, place| {
            graph.add(AddOneNode { values, indexing: indexing.into(), place: place.into(), frame: frame.into() })
        });
        let output = graph.output(last);
        Ok(Self { device: device.clone(), graph, frame: (frame, 0), output })
    }

    fn time(&mut self, proofs: Proofs, step: i32) -> Result<Timing> {
        self.device.set_proofs(proofs);
        let (variable, frame) = &mut self.frame;
        let run = || {
            *frame += step;
            self.graph.set(*variable, *frame)?;
            self.graph.run()
        };
        time(FRAMES_A_BATCH, run, || self.device.synchronize())
    }
}

pub(crate) fn sixteen_nodes(report: &mut Report) -> Result<()> {
    let Some(device) = report.gpu::<Cuda>()? else { return Ok(()) };
    let kernels = [
        ("a flat index", Indexing::Flat),
        ("rows and columns", Indexing::Rows),
        ("a loop, a division and a clamp", Indexing::Strided),
    ];
    for (name, indexing) in kernels {
        // One graph serves both, since its place in memory moves the time more than a steady proof does.
        let chain = &std::cell::RefCell::new(Chain::new(&device, indexing)?);
        let pair = |step| {
            let [mut judged, mut skipped] =
                [Proofs::Attempted, Proofs::Skipped].map(|proofs| move || chain.borrow_mut().time(proofs, step));
            medians(201, [&mut judged, &mut skipped]).map(|pair| pair.map(|timing| timing.host))
        };
        let ([judged, skipped], [changed, changed_skipped]) = (pair(0)?, pair(1)?);
        let work = format!("16 steady nodes with {name}: host time");
        report.add(&work, Seconds(judged), "proofs skipped", Seconds(skipped), Target::AtMost(1.05));
        let work = "the same with new sizes in every frame: host time";
        report.add(work, Seconds(changed), "proofs skipped", Seconds(changed_skipped), Target::None);
        let added = AddedSeconds((changed - changed_skipped) / NODES as f64);
        let work = "the same: added to a launch";
        report.add(work, added, "the allowance", Seconds(ALLOWED_A_LAUNCH), Target::AtMost(1.0));
        let Chain { graph, output, .. } = &*chain.borrow();
        ensure(graph.get(*output)?.read()?[0] == NODES as f32, name)?;
    }
    Ok(())
}
