use spg::prelude::*;
use spg::{Output, Result};

use super::kernels::rig_camera_cu::{Adapt, Demosaic, DemosaicMosaic as Mosaic, Exposure, Meter, SIDE, TILE, ToPlanes};
use super::kernels::rig_lidar_cu::{Bounds, CELLS, Crop, Rasterize};

type Raw = Texture2D<u16, Cuda>;
type Color = Texture2D<float4, Cuda>;
type Points = Buffer<float4, Cuda>;
type Setting = Buffer<Exposure, Cuda>;

const BOUNDS: Bounds = Bounds { least: float3(-16.0, -16.0, -1.0), most: float3(16.0, 16.0, 3.0) };

fn square(side: i32) -> Size2D {
    Size2D { width: side as usize, height: side as usize }
}

#[spg::node]
fn demosaic(cx: &mut Frame<Cuda>, raw: &Raw, exposure: &Setting, mosaic: Mosaic) -> Result<Color> {
    let ([width, height], mut color) = (raw.sides(), cx.image(raw.size())?);
    let kernel = Demosaic { width, height, raw: raw.texture(), exposure: exposure.buffer(), color: color.surface() };
    cx.launch(kernel.variant(mosaic)?)?;
    Ok(color)
}

/// The exposure for the next frame.
#[spg::node]
fn adapt(cx: &mut Frame<Cuda>, color: &Color, used: &Setting) -> Result<Setting> {
    let ([width, height], mut total, mut next) = (color.sides(), cx.buffer::<u64>(1)?, cx.buffer(1)?);
    let tiles = Extent::threads(color.size()).block(square(TILE));
    cx.launch_over(tiles, Meter { width, height, color: color.texture(), total: total.buffer_mut() })?;
    let kernel =
        Adapt { pixels: color.try_len()?, total: total.buffer(), used: used.buffer(), next: next.buffer_mut() };
    cx.launch_over(Extent::ONE_THREAD, kernel)?;
    Ok(next)
}

/// A tensor of cameras × 3 × `SIDE` × `SIDE`.
#[spg::node]
fn batch(cx: &mut Frame<Cuda>, cameras: &[&Color]) -> Result<Buffer<f16, Cuda>> {
    let size @ Size2D { width, height } = square(SIDE);
    let (mut tensor, length) = (cx.buffer([cameras.len(), 3, height, width])?, 3 * height * width);
    for (index, camera) in cameras.iter().enumerate() {
        let mut planes = tensor.view_mut(index * length..(index + 1) * length)?;
        let color = camera.texture_with(Sampler::linear().normalized());
        cx.launch_over(size, ToPlanes { color, planes: planes.buffer_mut() })?;
    }
    Ok(tensor)
}

/// The first `count` of some points. The host never learns how many.
#[derive(spg::Composite)]
struct Cloud {
    points: Points,
    count: Buffer<u32, Cuda>,
}

#[spg::node]
fn crop(cx: &mut Frame<Cuda>, sweep: &Points) -> Result<Cloud> {
    let (mut points, mut count) = (cx.buffer(sweep.len())?, cx.buffer(1)?);
    let (length, kept) = (sweep.try_len()?, points.buffer_mut());
    cx.launch_over(
        sweep.len(),
        Crop { length, sweep: sweep.buffer(), bounds: BOUNDS, kept, count: count.buffer_mut() },
    )?;
    Ok(Cloud { points, count })
}

/// The points of all the clouds above each of `CELLS` × `CELLS` cells.
#[spg::node]
fn rasterize(cx: &mut Frame<Cuda>, clouds: &[&Cloud]) -> Result<Buffer<u32, Cuda>> {
    let mut grid = cx.buffer(square(CELLS))?;
    for Cloud { points, count } in clouds {
        let kernel =
            Rasterize { points: points.buffer(), count: count.buffer(), bounds: BOUNDS, grid: grid.buffer_mut() };
        cx.launch_counted(count, points.len(), kernel)?;
    }
    Ok(grid)
}

pub(crate) struct Camera {
    pub(crate) raw: Port<Raw>,
    pub(crate) exposure: Output<Setting>,
    color: Port<Color>,
}

/// Two cameras and a lidar, each of which may deliver at any time.
pub(crate) struct Rig {
    pub(crate) graph: Graph,
    pub(crate) front: Camera,
    pub(crate) rear: Camera,
    pub(crate) sweep: Port<Points>,
    pub(crate) images: Output<Buffer<f16, Cuda>>,
    /// Of the last two sweeps.
    pub(crate) grid: Output<Buffer<u32, Cuda>>,
}

impl Camera {
    fn new(graph: &mut Graph, device: &Device<Cuda>, mosaic: Mosaic) -> Result<Self> {
        let raw = graph.input("raw");
        let (used, feedback) = graph.feedback_from(device.buffer_from(&[Exposure { gain: 1.0, brightness: 0.0 }])?, 1);
        let color = graph.add(DemosaicNode { raw, exposure: used, mosaic: mosaic.into() });
        let next = graph.add(AdaptNode { color, used });
        graph.close(feedback, next);
        Ok(Self { raw, exposure: graph.output(next), color })
    }
}

impl Rig {
    pub(crate) fn new(device: &Device<Cuda>) -> Result<Self> {
        let mut graph = Graph::new(device);
        graph.follow_new_inputs(true);
        let front = graph.scope("front", |graph| Camera::new(graph, device, Mosaic::Rggb))?;
        let rear = graph.scope("rear", |graph| Camera::new(graph, device, Mosaic::Bggr))?;
        let images = graph.add(BatchNode { cameras: vec![front.color, rear.color] });

        let sweep = graph.input("sweep");
        let cloud = graph.add(CropNode { sweep });
        let earlier = graph.previous_any_size(cloud, 1);
        let grid = graph.add(RasterizeNode { clouds: vec![cloud, earlier] });
        Ok(Self { images: graph.output(images), grid: graph.output(grid), graph, front, rear, sweep })
    }
}
