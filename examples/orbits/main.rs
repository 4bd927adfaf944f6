//! Runs a moving scene through a graph of CUDA and Slang nodes, and saves pictures: `cargo run --example orbits`.

mod node;

use spg::Port;
use spg::nodes::NodeApi;
use spg::prelude::*;

spg::include_kernels!();

const SIZE: Size2D = Size2D { width: 720, height: 280 };

fn main() -> spg::Result<()> {
    std::fs::create_dir_all("target/demo")?;
    let cuda = Device::<Cuda>::new()?;

    let mut graph = Graph::new(&cuda);
    let trails = node::trails(&mut graph, SIZE);
    let trails = graph.hand_over(trails, &Device::<Vulkan>::new()?);
    glow_and_save(graph, trails, "orbits")?;

    // With the shaders on CUDA too, nothing is handed over.
    let mut graph = Graph::new(&cuda);
    let trails = node::trails(&mut graph, SIZE);
    glow_and_save(graph, trails, "orbits-on-cuda")
}

fn glow_and_save<A: NodeApi>(mut graph: Graph, color: Port<Texture2D<uchar4, A>>, name: &str) -> spg::Result<()> {
    let picture = graph.add(node::GlowNode { color });
    let picture = graph.output(picture);
    println!("{graph}");

    for frame in 1..=60 {
        graph.run()?;
        if frame % 15 == 0 {
            let path = format!("target/demo/{name}-{frame}.png");
            spg::io::save(&graph.get(picture)?, &path)?;
            println!("wrote {path}");
        }
    }
    Ok(())
}
