//! Hand-overs between CUDA and Vulkan: on the device where both are one GPU, and through the host elsewhere.

use spg::backing::Backing;
use spg::prelude::*;
use spg::{DeviceKind, Element, Resource};

use super::{CudaStepNode, StepNode, device, picture, stepped};

/// Nothing waits until every frame is submitted, and the size grows and shrinks on the way.
#[test]
fn consecutive_frames_cross_both_ways_in_order() -> spg::Result<()> {
    let (cuda, vulkan) = (device::<Cuda>(), device::<Vulkan>());
    let is_one_gpu = [cuda.info(), vulkan.info()].iter().all(|info| info.kind() == DeviceKind::Gpu);
    let mut graph = Graph::new(&cuda);
    let (input, amount) = (graph.input("picture"), graph.variable(0));
    let first = graph.add(CudaStepNode { from: input, amount: amount.into() });
    let there = graph.hand_over(first, &vulkan);
    let second = graph.add(StepNode { from: there, amount: 10.into() });
    let back = graph.hand_over(second, &cuda);
    let third = graph.add(CudaStepNode { from: back, amount: 100.into() });
    let output = graph.output(third);

    let scale = if is_one_gpu { 60 } else { 1 };
    let sizes =
        [(17, 9), (33, 19), (5, 3)].map(|(width, height)| Size2D { width: width * scale + 1, height: height * scale });
    let pictures = sizes.map(|size| picture(size, 1));
    let inputs: Vec<_> = (0..3).map(|at| cuda.image_from(sizes[at], &pictures[at])).collect::<Result<_, _>>()?;
    let mut reads = Vec::new();
    for frame in 0..24 {
        graph.feed(input, &inputs[frame as usize / 8])?;
        graph.set(amount, frame)?;
        graph.run()?;
        reads.push(graph.get(output)?.read_later()?);
    }
    for (read, frame) in reads.into_iter().zip(0..) {
        assert!(read.wait()? == stepped(&pictures[frame as usize / 8], frame + 110), "frame {frame}");
    }
    assert_eq!(graph.to_string().contains("through the host"), !is_one_gpu, "{graph}");
    Ok(())
}

fn crosses<T: Element + PartialEq + std::fmt::Debug, B: Backing>(
    from: Resource<T, B, Cuda>,
    cuda: &Device<Cuda>,
    vulkan: &Device<Vulkan>,
    expected: &[T],
) -> spg::Result<()> {
    let mut graph = Graph::new(cuda);
    let input = graph.input("anything");
    let there = graph.hand_over(input, vulkan);
    let back = graph.hand_over(there, cuda);
    let (there, back) = (graph.output(there), graph.output(back));
    graph.feed(input, &from)?;
    graph.run()?;
    assert_eq!(graph.get(there)?.read()?, expected);
    assert_eq!(graph.get(back)?.read()?, expected);
    Ok(())
}

#[test]
fn every_backing_crosses() -> spg::Result<()> {
    let (cuda, vulkan) = (device::<Cuda>(), device::<Vulkan>());
    let triples: Vec<float3> = (0..105).map(|i| float3(i as f32, -1.0, 0.5 * i as f32)).collect();
    let bytes: Vec<u8> = (0..105).collect();
    crosses(cuda.buffer_from(&bytes)?, &cuda, &vulkan, &bytes)?;
    crosses(cuda.buffer_from(&triples)?, &cuda, &vulkan, &triples)?;
    crosses(cuda.buffer::<u8>(0)?, &cuda, &vulkan, &[])?;
    crosses(cuda.image_from(105, &bytes)?, &cuda, &vulkan, &bytes)?;
    crosses(cuda.image_from(Size2D { width: 15, height: 7 }, &triples)?, &cuda, &vulkan, &triples)?;
    crosses(cuda.image_from(Size3D { width: 3, height: 5, depth: 7 }, &bytes)?, &cuda, &vulkan, &bytes)?;
    crosses(cuda.image_from(LayeredSize1D { width: 21, layers: 5 }, &bytes)?, &cuda, &vulkan, &bytes)?;
    crosses(cuda.image_from(LayeredSize2D { width: 7, height: 5, layers: 3 }, &triples)?, &cuda, &vulkan, &triples)
}
