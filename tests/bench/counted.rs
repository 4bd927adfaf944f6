//! A launch over a count on the device, beside the two things that one does without it.

use spg::Result;
use spg::prelude::*;
use spg_tests::kernels::rig_lidar_cu::{Bounds, CELLS, Rasterize};

use crate::harness::Figure::Seconds;
use crate::harness::{Report, Target, ensure};
use crate::timing::{medians, time};

const CAPACITY: usize = 2_000_000;
const POINTS: u32 = 100_000;
const LAUNCHES: usize = 8;

#[derive(Clone, Copy)]
enum Way {
    Counted,
    ReadBack,
    WholeCapacity,
}

#[spg::node]
fn rasterize(
    cx: &mut Frame<Cuda>,
    points: &Buffer<float4, Cuda>,
    count: &Buffer<u32, Cuda>,
    way: Way,
) -> Result<Buffer<u32, Cuda>> {
    let mut grid = cx.buffer((CELLS * CELLS) as usize)?;
    cx.zero(&mut grid)?;
    let threads = if let Way::ReadBack = way { cx.read(count)?[0] as usize } else { CAPACITY };
    let bounds = Bounds { least: float3(0.0, 0.0, 0.0), most: float3(1.0, 1.0, 1.0) };
    for _ in 0..LAUNCHES {
        let kernel = Rasterize { points: points.buffer(), count: count.buffer(), bounds, grid: grid.buffer_mut() };
        match way {
            Way::Counted => cx.launch_counted(count, threads, kernel)?,
            Way::ReadBack | Way::WholeCapacity => cx.launch_over(threads, kernel)?,
        }
    }
    Ok(grid)
}

pub(crate) fn sparse_cloud(report: &mut Report) -> Result<()> {
    let Some(device) = report.gpu::<Cuda>()? else { return Ok(()) };
    let cloud: Vec<_> = (0..CAPACITY).map(|_| float4(fastrand::f32(), fastrand::f32(), 0.0, 0.0)).collect();
    let graph_for = |way: Way| -> Result<_> {
        let mut graph = Graph::new(&device);
        let (points, count) = (graph.input("points"), graph.input("count"));
        graph.upload(points, CAPACITY, &cloud)?;
        graph.upload(count, 1, &[POINTS])?;
        let grid = graph.add(RasterizeNode { points, count, way: way.into() });
        Ok((graph.output(grid), graph))
    };
    let mut graphs = [graph_for(Way::Counted)?, graph_for(Way::ReadBack)?, graph_for(Way::WholeCapacity)?];
    let device = &device;
    let [mut first, mut second, mut third] =
        graphs.each_mut().map(|(_, graph)| move || time(16, || graph.run(), || device.synchronize()));
    let [counted, read_back, whole] = medians(101, [&mut first, &mut second, &mut third])?;
    for (grid, graph) in &graphs {
        ensure(graph.get(*grid)?.read()?.iter().sum::<u32>() == LAUNCHES as u32 * POINTS, "the grid")?;
    }
    let work = |what| format!("8 counted CUDA launches, 100,000 of 2,000,000 points: {what} time");
    report.add(&work("host"), Seconds(counted.host), "reading the count back", Seconds(read_back.host), Target::None);
    report.add(&work("wall"), Seconds(counted.wall), "reading the count back", Seconds(read_back.wall), Target::None);
    report.add(&work("wall"), Seconds(counted.wall), "the whole capacity", Seconds(whole.wall), Target::None);
    Ok(())
}
