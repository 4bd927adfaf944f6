use std::f32::consts::TAU;

use spg::Output;
use spg::nodes::{AddNode, BlurNode, TrailNode};
use spg::prelude::*;

use super::kernels::orbits_cu::{DrawLights, Light};

const LIGHTS: usize = 9;

/// Where a light is in a frame, in pixels. The inner ones go round faster.
pub(crate) fn position(light: usize, frame: u64, size: Size2D) -> float2 {
    let radius = 0.22 + 0.7 * light as f32 / (LIGHTS - 1) as f32;
    let (sin, cos) = (0.075 * frame as f32 / radius.sqrt() + 2.4 * light as f32).sin_cos();
    let (x, y) = (radius * cos, radius * (0.85 * sin - 0.4 * cos));
    float2((1.0 + x) * size.width as f32 / 2.0, (1.0 + y) * size.height as f32 / 2.0)
}

/// Draws the lights as they move in this frame.
#[spg::node]
pub(crate) fn lights(cx: &mut Frame<Cuda>, size: Size2D) -> spg::Result<Texture2D<uchar4, Cuda>> {
    let frame = cx.index();
    let lights: [Light; LIGHTS] = std::array::from_fn(|light| Light {
        from: position(light, frame, size),
        to: position(light, frame + 1, size),
        color: [0.0, 1.0, 2.0]
            .map(|third| 0.6 + 0.4 * (TAU * (light as f32 / LIGHTS as f32 - third / 3.0)).cos())
            .into(),
    });
    let (lights, mut picture) = (cx.buffer_from(&lights)?, cx.image(size)?);
    let [width, height] = picture.sides();
    cx.launch(DrawLights {
        width,
        height,
        radius: 2.5,
        count: lights.try_len()?,
        lights: lights.buffer(),
        picture: picture.surface(),
    })?;
    Ok(picture)
}

/// CUDA draws the lights and their trails, and Slang makes them glow.
pub(crate) fn wire(
    cuda: &Device<Cuda>,
    vulkan: &Device<Vulkan>,
    size: Size2D,
) -> (Graph, Output<Texture2D<uchar4, Vulkan>>) {
    let mut graph = Graph::new(cuda);
    let lights = graph.add(LightsNode { size: size.into() });
    let trails = graph.add(TrailNode { color: lights }.decay(0.94));
    let trails = graph.hand_over(trails, vulkan);
    let haze = graph.add(BlurNode { color: trails }.sigma(7.0));
    let glow = graph.add(AddNode { a: haze, b: haze });
    let picture = graph.add(AddNode { a: trails, b: glow });
    let picture = graph.output(picture);
    (graph, picture)
}
