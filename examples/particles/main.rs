//! Particles whose velocity is a three-layer CUDA surface, read and written each step: `cargo run --example particles`.

mod node;

use node::Particles;
use spg::prelude::*;

spg::include_kernels!();

fn main() -> spg::Result<()> {
    let device = Device::<Cuda>::new()?;
    println!("{}", device.info());

    let mut particles = Particles::fountain(&device, Size2D { width: 40, height: 25 })?;
    for quarter in 1..=16 {
        device.run(|cx| (0..25).try_for_each(|_| particles.advance(cx, 0.01)))?;
        let height = particles.positions.read()?[0].z;
        println!("{:4.2} s {height:4.2} m {}o", quarter as f32 / 4.0, " ".repeat((height * 10.0) as usize));
    }
    Ok(())
}
