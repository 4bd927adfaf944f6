//! Points in Rust's typed API.

extern crate spg_runtime as spg;

use spg::types::*;
use spg::{Api, Buffer, Cuda, Device, Frame, Graph, Vulkan};
use spg_rays::{Geometry, Instance, Mesh};
use spg_vision::*;

/// A lidar's composite of a user's own.
#[derive(spg_macros::Composite)]
struct Sweep<A: Api> {
    coordinates: Buffer<f32, A>,
    intensity: Buffer<f32, A>,
    counts: Buffer<i32, A>,
}

impl<A: Api> Points for Sweep<A> {
    type Api = A;
}

fn follows_a_count_that_changes<A: Api>(device: &Device<A>) -> spg::Result<()> {
    let mut graph = Graph::new(device);
    let sweep = graph.input::<Sweep<A>>("sweep");
    let (low, high) = (float3(0.0, 0.0, 0.0).into(), float3(9.0, 9.0, 9.0).into());
    let near = graph.add(CropBoxNode { points: sweep, low, high });
    let thinned = graph.add(VoxelDownsampleNode { points: near, leaf: float3(2.0, 2.0, 2.0).into() });
    let thinned = graph.output(thinned);

    let [x, y, z] = [[5.0, 20.0, 1.0, 4.0], [0.0; 4], [1.0; 4]];
    let both = [1.0, 0.0, 1.0, 30.0, 4.5, 0.0, 1.0, 25.0];
    for (count, expected) in [(4, &both[..]), (0, &[]), (2, &[5.0, 0.0, 1.0, 10.0]), (4, &both)] {
        let given = Sweep {
            coordinates: device.shaped_buffer_from([3, 4], [x, y, z].as_flattened())?,
            intensity: device.buffer_from(&[10.0, 20.0, 30.0, 40.0])?,
            counts: device.buffer_from(&[count])?,
        };
        graph.feed(sweep, &given)?;
        graph.run()?;
        assert_eq!(graph.get(thinned)?.read()?, expected);
    }
    Ok(())
}

#[test]
fn a_graph_follows_a_count_that_changes() -> spg::Result<()> {
    follows_a_count_that_changes(&Device::<Cuda>::new()?)?;
    follows_a_count_that_changes(&Device::<Vulkan>::new()?)
}

#[test]
fn compact_moves_whole_elements() -> spg::Result<()> {
    let device = Device::<Cuda>::new()?;
    let values = device.buffer_from(&[int3(1, 2, 3), int3(4, 5, 6), int3(7, 8, 9)])?;
    let keep = device.buffer_from(&[0_u32, 7, 1])?;
    let kept = device.run(|cx| compact(cx, &values, &keep, None))?;
    assert_eq!(kept.count.read()?, [2]);
    assert_eq!(kept.values.view(..2)?.read()?, [int3(4, 5, 6), int3(7, 8, 9)]);
    Ok(())
}

/// The proofs of these kernels would take the host far longer than the GPU takes for a sweep.
#[test]
fn sweeps_of_changing_length_are_not_judged_until_they_settle() -> spg::Result<()> {
    let mut graph = Graph::new(&Device::<Cuda>::new()?);
    graph.make_reports(true);
    let sweep = graph.input::<Buffer<float4, Cuda>>("sweep");
    let (low, high) = (float3(0.0, 0.0, 0.0).into(), float3(1.0, 1.0, 1.0).into());
    let near = graph.add(CropBoxNode { points: sweep, low, high });
    let near = graph.output(near);
    let mut is_proved = |length: usize| {
        graph.upload(sweep, length, &vec![float4(0.5, 0.5, 0.5, 7.0); length])?;
        graph.run()?;
        assert_eq!(graph.get(near)?.count.read()?, [length as u32]);
        spg::Result::Ok(graph.report().unwrap().launches[0].is_proved)
    };
    let verdicts = (1..=12).chain([12; 4]).map(&mut is_proved).collect::<spg::Result<Vec<_>>>()?;
    assert_eq!(verdicts, [&[true; 9][..], &[false; 5], &[true; 2]].concat());
    Ok(())
}

#[spg_macros::node]
fn depth_ahead<A: Api>(cx: &mut Frame<A>, scene: &Geometry<A>) -> spg::Result<Buffer<f32, A>> {
    let matrix = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    Ok(depth_camera(cx, scene, 1, 1, matrix, None, 0.0, 99.0, 1.0)?.depth)
}

#[test]
fn a_graph_follows_a_geometry_on_both_apis() -> spg::Result<()> {
    let (cuda, vulkan) = (Device::<Cuda>::new()?, Device::<Vulkan>::new()?);
    let mut graph = Graph::new(&cuda);
    let scene = graph.input::<Geometry<Cuda>>("scene");
    let moved = graph.hand_over(scene, &vulkan);
    let (here, there) = (graph.add(DepthAheadNode { scene }), graph.add(DepthAheadNode { scene: moved }));
    let (here, there) = (graph.output(here), graph.output(there));

    let wall = Mesh::new(&[[-1.0, -1.0, 0.0], [3.0, -1.0, 0.0], [-1.0, 3.0, 0.0]], &[[0, 1, 2]])?;
    let at = |z| Instance::new(&wall).at([[1., 0., 0., 0.], [0., 1., 0., 0.], [0., 0., 1., z], [0., 0., 0., 1.]]);
    let mut geometry = Geometry::new(&cuda, &[])?;
    // The list grows, moves in place, and shrinks.
    for (count, depth) in [(0, 0.0_f32), (1, 2.0), (1, 3.0), (1, 4.0), (1, 5.0), (9, 6.0), (2, 7.0)] {
        geometry.update(&vec![at(-f64::from(depth))?; count])?;
        graph.feed(scene, &geometry)?;
        graph.run()?;
        assert_eq!([graph.get(here)?.read()?, graph.get(there)?.read()?], [[depth]; 2]);
    }
    Ok(())
}
