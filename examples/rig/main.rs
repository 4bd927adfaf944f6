//! Two raw cameras with automatic exposure and a lidar, each at its own rate, made into a network's inputs:
//! `cargo run --example rig`.

mod node;

use kernels::rig_camera_cu::WHITE;
use node::Rig;
use spg::prelude::*;

spg::include_kernels!();

const SIZE: Size2D = Size2D { width: 160, height: 120 };

/// A gray ramp up to this share of white.
fn raw_frame(light: f32) -> Vec<u16> {
    let pixel = |index: usize| light * WHITE as f32 * (index % SIZE.width) as f32 / SIZE.width as f32;
    (0..SIZE.width * SIZE.height).map(|index| pixel(index) as u16).collect()
}

/// A round wall. No two sweeps have as many points.
fn sweep(radius: f32, points: usize) -> Vec<float4> {
    let angles = (0..points).map(|index| std::f32::consts::TAU * index as f32 / points as f32);
    angles.map(|angle| float4(radius * angle.cos(), radius * angle.sin(), 1.0, 0.5)).collect()
}

fn main() -> spg::Result<()> {
    let Rig { mut graph, front, rear, sweep: lidar, images, grid } = Rig::new(&Device::new()?)?;
    print!("{graph}");

    for tick in 0..18 {
        // The vehicle enters a tunnel.
        let light = if tick < 6 { 0.4 } else { 0.05 };
        graph.upload(front.raw, SIZE, &raw_frame(light))?;
        if tick % 2 == 1 {
            graph.upload(rear.raw, SIZE, &raw_frame(0.9))?;
        }
        if tick % 3 == 2 {
            let points = sweep(22.0 - tick as f32, 2000 + 7 * tick);
            graph.upload(lidar, points.len(), &points)?;
        }
        graph.run()?;

        // A network would take the tensors where they are. These reads are for show.
        print!("{tick:2}");
        for (name, exposure) in [("front", front.exposure), ("rear", rear.exposure)] {
            if graph.is_new(exposure) {
                print!("  {name} gain {:4.2}", graph.get(exposure)?.read()?[0].gain);
            }
        }
        if graph.is_new(images) {
            print!("  tensor {:?}", graph.get(images)?.shape().lengths());
        }
        if graph.is_new(grid) {
            print!("  {} points in the grid", graph.get(grid)?.read()?.iter().sum::<u32>());
        }
        println!();
    }
    Ok(())
}
