//! Runs a moving scene through a graph of CUDA and Slang nodes, and saves pictures: `cargo run --example orbits`.

mod node;

use spg::prelude::*;

spg::include_kernels!();

fn main() -> spg::Result<()> {
    let (cuda, vulkan) = (Device::<Cuda>::new()?, Device::<Vulkan>::new()?);
    let (mut graph, picture) = node::wire(&cuda, &vulkan, Size2D { width: 720, height: 280 });
    println!("{graph}");

    std::fs::create_dir_all("target/demo")?;
    for frame in 1..=60 {
        graph.run()?;
        if frame % 15 == 0 {
            let path = format!("target/demo/orbits-{frame}.png");
            spg::io::save(&graph.get(picture)?, &path)?;
            println!("wrote {path}");
        }
    }
    Ok(())
}
