use std::f32::consts::TAU;

use spg::Port;
use spg::nodes::{BlurWeights, NodeApi, TrailNode, add, blur, in_slang};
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

/// Adds a haze around whatever is bright, by the ready-made shaders.
#[spg::node]
pub(crate) fn glow<A: NodeApi>(
    cx: &mut Frame<A>,
    color: &Texture2D<uchar4, A>,
    weights: &mut BlurWeights<A>,
) -> spg::Result<Texture2D<uchar4, A>> {
    in_slang(|| {
        let haze = blur(cx, color, 7.0, weights)?;
        let haze = add(cx, &haze, &haze)?;
        add(cx, color, &haze)
    })
}

/// Adds the nodes by which CUDA C++ draws the lights and their trails.
pub(crate) fn trails(graph: &mut Graph, size: Size2D) -> Port<Texture2D<uchar4, Cuda>> {
    let lights = graph.add(LightsNode { size: size.into() });
    graph.add(TrailNode { color: lights }.decay(0.94))
}
