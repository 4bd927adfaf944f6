//! Runs grayscale and the lidar histogram in both languages and on both APIs, and saves the pictures:
//! `cargo run --example both_languages`.

mod sweep;

use spg::nodes::{self, Lidar, NodeApi};
use spg::prelude::*;

const PHOTO: &str = "examples/data/chelsea.png";
const FOLDER: &str = "target/demo";

fn run<A: NodeApi>(language: &str) -> spg::Result<()> {
    let device = Device::<A>::new()?;
    println!("{}", device.info());

    let photo = spg::io::load(&device, PHOTO)?;
    let (points, count) = sweep::courtyard();
    let mut coordinates = device.buffer([3, sweep::CAPACITY])?;
    coordinates.write(&points)?;
    let counts = device.buffer_from(&[count.try_into()?])?;
    let sweep = Lidar { coordinates, counts, max_points: sweep::CAPACITY.try_into()? };

    let gray = device.run(|cx| nodes::grayscale(cx, &photo))?;
    let chart = device.run(|cx| nodes::lidar_histogram(cx, &sweep, 64, 32.0, Size2D { width: 512, height: 256 }))?;

    for (name, picture) in [("grayscale", gray), ("histogram", chart)] {
        let path = format!("{FOLDER}/{name}-{language}.png");
        spg::io::save(&picture, &path)?;
        println!("  wrote {path}");
    }
    Ok(())
}

fn main() -> spg::Result<()> {
    std::fs::create_dir_all(FOLDER)?;
    run::<Cuda>("cuda")?;
    run::<Vulkan>("slang")?;
    nodes::in_slang(|| run::<Cuda>("slang-on-cuda"))
}
