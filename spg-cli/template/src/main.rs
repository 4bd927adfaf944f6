use spg::prelude::*;

// Defines `mod kernels`, with a launch struct for each kernel in kernels/.
spg::include_kernels!();

/// Draws rings with the CUDA kernel.
#[spg::node]
fn rings(cx: &mut Frame<Cuda>, size: Size2D, #[default(48.0)] spacing: f32) -> spg::Result<Texture2D<uchar4, Cuda>> {
    let mut picture = cx.image(size)?;
    let [width, height] = picture.sides();
    cx.launch(kernels::rings_cu::Rings {
        width,
        height,
        spacing,
        output: picture.surface(),
    })?;
    Ok(picture)
}

/// Darkens the corners with the Slang kernel.
#[spg::node]
fn vignette(
    cx: &mut Frame<Vulkan>,
    color: &Texture2D<uchar4, Vulkan>,
    #[default(0.9)] strength: f32,
) -> spg::Result<Texture2D<uchar4, Vulkan>> {
    let mut darkened = cx.image(color.size())?;
    cx.launch(kernels::vignette_slang::Vignette { strength, input: color.texture(), output: darkened.surface() })?;
    Ok(darkened)
}

fn main() -> spg::Result<()> {
    let (cuda, vulkan) = (Device::<Cuda>::new()?, Device::<Vulkan>::new()?);
    println!("running on {} and {}", cuda.info(), vulkan.info());

    let mut graph = Graph::new(&cuda);
    let color = graph.add(RingsNode { size: Size2D { width: 640, height: 480 }.into() });
    let color = graph.hand_over(color, &vulkan);
    let picture = graph.add(VignetteNode { color });
    let picture = graph.output(picture);
    graph.run()?;

    spg::io::save(&graph.get(picture)?, "picture.png")?;
    println!("saved picture.png");
    Ok(())
}
