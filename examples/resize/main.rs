//! Resizes a photo through a linearly filtered CUDA texture: `cargo run --example resize [PHOTO]`.

mod node;

use spg::prelude::*;

spg::include_kernels!();

fn main() -> spg::Result<()> {
    let device = Device::<Cuda>::new()?;
    let path = std::env::args_os().nth(1).unwrap_or("examples/data/chelsea.png".into());
    let photo: Texture2D<uchar4, Cuda> = spg::io::load(&device, path)?;

    let size = Size2D { width: photo.width() * 3 / 2, height: photo.height() * 3 / 2 };
    let resized = device.run(|cx| node::resize(cx, &photo, size))?;

    std::fs::create_dir_all("target/demo")?;
    spg::io::save(&resized, "target/demo/resize.png")?;
    println!("{} wrote target/demo/resize.png, {}×{}", device.info(), size.width, size.height);
    Ok(())
}
