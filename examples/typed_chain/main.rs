//! One shader writes `RWBuffer<float4>` over RGBA8, and the next reads `Buffer<float4>`, on each API:
//! `cargo run --example typed_chain`.

mod node;

use node::{MeasureNode, RampNode};
use spg::prelude::*;

spg::include_kernels!();

fn main() -> spg::Result<()> {
    run(&Device::<Vulkan>::new()?)?;
    run(&Device::<Cuda>::new()?)
}

fn run<A: spg::Api>(device: &Device<A>) -> spg::Result<()> {
    let mut graph = Graph::new(device);
    let colors = graph.add(RampNode { length: 6.into(), types: std::marker::PhantomData::<A> });
    let lumas = graph.add(MeasureNode { colors });
    let (colors, lumas) = (graph.output(colors), graph.output(lumas));
    graph.run()?;

    println!("{}", device.info());
    for (color, luma) in graph.get(colors)?.read()?.into_iter().zip(graph.get(lumas)?.read()?) {
        println!("{:3?} has luma {luma:.3}", <[u8; 4]>::from(color));
    }
    Ok(())
}
