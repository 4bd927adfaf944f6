//! One struct in CUDA, in Slang and in two crates.

use sensors::kernels::scan_slang::{Echo, Mirror, Scan, Surface};
use sensors::{AdvanceNode, Particle};
use spg::named::ApiKind;
use spg::prelude::*;
use spg::{Api, SimulatorOptions};
use spg_test_downstream::kernels::label_cu::{Classify, Label, Point, Weigh, Weighted};
use spg_test_downstream::kernels::{label_slang, shade_slang};

use crate::devices::{cuda, vulkan};

pub(crate) fn particles(count: usize) -> Vec<Particle> {
    let particle = |at: f32| Particle {
        position: float3(at, 2.0, 3.0),
        velocity: float3(4.0, -at, 6.0),
        color: float4(0.1, 0.2, 0.3, at + 0.5),
    };
    (0..count).map(|index| particle(index as f32)).collect()
}

pub(crate) fn scans() -> Vec<Scan> {
    let scan = |ring: i32| Scan {
        is_valid: ring % 2 == 0,
        surface: if ring < 4 { Surface::Wall } else { Surface::Road },
        origin: float3(1.0, ring as f32, 3.0),
        echoes: [4.0, 5.0].map(|range| Echo { range, angles: float2(range + 2.0, ring as f32) }),
        is_last: ring > 1,
        ring,
    };
    (0..6).map(scan).collect()
}

#[spg::node]
fn shade<A: Api>(cx: &mut Frame<A>, from: &Buffer<Particle, A>) -> spg::Result<Buffer<Particle, A>> {
    let (mut to, wind) =
        (cx.buffer(from.shape())?, Particle { velocity: float3(1.0, 2.0, 3.0), ..Particle::default() });
    cx.launch_over(from.len(), shade_slang::Shade { from: from.buffer(), to: to.buffer_mut(), wind })?;
    Ok(to)
}

#[test]
fn a_hand_over_repacks_in_both_directions() -> spg::Result<()> {
    let (cuda, vulkan) = (cuda(), vulkan());
    let mut graph = Graph::new(&cuda);
    let input = graph.input::<Buffer<Particle, Cuda>>("particles");
    let from = graph.hand_over(input, &vulkan);
    let shaded = graph.add(ShadeNode { from });
    let shaded = graph.hand_over(shaded, &cuda);
    let moved = graph.add(AdvanceNode { particles: shaded, dt: 2.0.into() });
    let moved = graph.output(moved);

    for count in [3, 1000, 1000, 1000, 0] {
        graph.upload(input, count, &particles(count))?;
        graph.run()?;
        let expected = (0..count).map(|index| index as f32).map(|at| Particle {
            position: float3(at + 10.0, 6.0 - 2.0 * at, 21.0),
            velocity: float3(5.0, 2.0 - at, 9.0),
            color: float4(5.0, 2.0 - at, 9.0, at + 0.5),
        });
        assert_eq!(graph.get(moved)?.read()?, expected.collect::<Vec<_>>());
    }
    let way = if crate::devices::gpu_is_required() { "on the device" } else { "to Vulkan" };
    assert!(graph.to_string().contains(way));
    Ok(())
}

#[test]
fn a_shader_on_cuda_takes_a_buffer_in_cudas_layout() -> spg::Result<()> {
    let (cuda, vulkan) = (cuda(), vulkan());
    let (on_cuda, on_vulkan) = (cuda.buffer_from(&particles(100))?, vulkan.buffer_from(&particles(100))?);
    let shaded = cuda.run(|cx| shade(cx, &on_cuda))?.read()?;
    assert_eq!(shaded[7].velocity, float3(5.0, -5.0, 9.0));
    assert_eq!(shaded, vulkan.run(|cx| shade(cx, &on_vulkan))?.read()?);
    Ok(())
}

#[test]
fn strict_mode_does_not_mind_the_repacking_of_an_unwritten_output() -> spg::Result<()> {
    let device = Device::simulator(SimulatorOptions::default().strict(true));
    let from = device.buffer_from(&particles(3))?;
    let twice = device.run(|cx| shade(cx, &from).and_then(|once| shade(cx, &once)))?;
    assert_eq!(twice.read()?[1].velocity, float3(6.0, 3.0, 12.0));
    Ok(())
}

#[derive(spg::Composite)]
struct Sweep<A: Api> {
    scans: Buffer<Scan, A>,
    labels: Buffer<Label, A>,
}

#[test]
fn a_composite_of_nested_structs_enums_and_bools_is_handed_over() -> spg::Result<()> {
    let (cuda, vulkan) = (cuda(), vulkan());
    let mut sweep = Sweep { scans: cuda.buffer_from(&scans())?, labels: cuda.buffer(6)? };
    let kernel = Classify { scans: sweep.scans.buffer(), labels: sweep.labels.buffer_mut() };
    cuda.run(|cx| cx.launch_over(Extent::blocks(6).block(1), kernel))?;

    let mut graph = Graph::new(&cuda);
    let input = graph.input::<Sweep<Cuda>>("sweep");
    let there = graph.hand_over(input, &vulkan);
    let there = graph.output(there);
    graph.feed(input, &sweep)?;
    graph.run()?;
    let mut there = graph.get(there)?;
    vulkan.run(|cx| {
        cx.launch_over(6, Mirror { scans: there.scans.buffer_mut() })?;
        cx.launch_over(6, label_slang::Grow { labels: there.labels.buffer_mut() })
    })?;

    let mut graph = Graph::new(&vulkan);
    let input = graph.input::<Sweep<Vulkan>>("sweep");
    let back = graph.hand_over(input, &cuda);
    let back = graph.output(back);
    graph.feed(input, &there)?;
    graph.run()?;
    let back = graph.get(back)?;
    for ((mut scan, mirrored), label) in scans().into_iter().zip(back.scans.read()?).zip(back.labels.read()?) {
        let size = if scan.ring == 2 { float2(8.0, 5.0) } else { scan.echoes[1].angles };
        let is_moving = [2, 4].contains(&scan.ring);
        assert_eq!(label, Label { surface: scan.surface, center: scan.origin, is_moving, size });
        scan.is_valid ^= true;
        scan.origin.y *= -1.0;
        scan.echoes[1].angles.y *= -1.0;
        assert_eq!(mirrored, scan);
    }
    Ok(())
}

/// The words of `particles(2)[1]` by Vulkan's rule, which gives a `float3` sixteen bytes.
const PADDED: [f32; 12] = [1.0, 2.0, 3.0, 0.0, 4.0, -1.0, 6.0, 0.0, 0.1, 0.2, 0.3, 1.5];

#[test]
fn the_kernel_that_repacks_on_a_gpu_gives_vulkans_layout() -> spg::Result<()> {
    for device in [cuda(), Device::simulator(SimulatorOptions::default())] {
        let (mut rows, scans) = (device.buffer_from(&particles(4))?, device.buffer_from(&scans())?);
        let first_of_each_pair = rows.pitched_mut(Size2D { width: 1, height: 2 }, 48)?;
        let repack = |from| device.run(|cx| cx.raw().repack(from, ApiKind::Vulkan))?.read();
        assert_eq!(repack(first_of_each_pair.raw())?[48..], *PADDED.map(f32::to_le_bytes).as_flattened());
        assert_eq!(repack(scans.raw())?, vulkan().buffer_from(&scans.read()?)?.raw().read()?);
    }
    Ok(())
}

fn transfers<A: Api>(device: &Device<A>) -> spg::Result<()> {
    let (mut buffer, mut staging) = (device.buffer::<Scan>(6)?, device.staging_from(&[Scan::default(); 6])?);
    staging.write(&scans())?;
    buffer.write_staged(&mut staging)?;
    assert_eq!(buffer.read_later()?.wait()?, scans());
    assert_eq!(buffer.view(2..4)?.read()?, scans()[2..4]);
    assert_eq!(device.run(|cx| cx.buffer_from(&scans()))?.read()?, scans());
    assert!(staging.write(&scans()[1..]).unwrap_err().to_string().contains("holds 6 elements, but the data has 5"));

    let array = spg::io::to_ndarray::<Scan, _, _, _>(&buffer)?;
    assert_eq!(array.as_slice(), Some(&scans()[..]));
    let copy: Buffer<Scan, A> = spg::io::from_ndarray(device, &array)?;
    assert_eq!(copy.read()?, scans());
    Ok(())
}

#[test]
fn every_transfer_follows_the_layout_of_the_device() -> spg::Result<()> {
    assert_eq!(vulkan().buffer_from(&particles(2))?.reinterpret::<f32>()?.read()?[12..], PADDED);
    assert_eq!(
        cuda().buffer_from(&particles(2))?.reinterpret::<f32>()?.read()?[12..18],
        [1.0, 2.0, 3.0, 4.0, -1.0, 6.0]
    );
    transfers(&cuda()).and(transfers(&vulkan()))
}

#[test]
fn bfloat16_is_a_number_and_a_union_of_like_members_is_the_first() -> spg::Result<()> {
    let (cuda, by) = (cuda(), Weighted { weight: 3.0, scale: bf16::from_f32(0.5) });
    let mut out = cuda.buffer::<bf16>(1)?;
    cuda.run(|cx| cx.launch_over(1, Weigh { by, point: Point { x: 1.0, y: 2.0, z: 4.0 }, out: out.buffer_mut() }))?;
    assert_eq!(out.read()?, [bf16::from_f32(6.0)]);
    Ok(())
}
