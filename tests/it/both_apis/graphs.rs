//! Shaders among CUDA kernels in one graph.

use std::sync::atomic::Ordering;

use spg::prelude::*;
use spg::script::Script;
use spg::{Api, Result};
use spg_tests::kernels::bench::{brighten_cu, brighten_slang};
use spg_tests::kernels::graphs::counted_slang::Mark;
use spg_tests::kernels::resources::typed_slang::Halve;

type Image<A> = Texture2D<uchar4, A>;

#[spg::node]
fn in_slang<A: Api>(cx: &mut Frame<A>, color: &Image<A>, amount: i32) -> Result<Image<A>> {
    let mut brighter = cx.image(color.size())?;
    cx.launch(brighten_slang::Brighten { amount, input: color.texture(), output: brighter.surface() })?;
    Ok(brighter)
}

#[spg::node]
fn in_cuda(cx: &mut Frame<Cuda>, color: &Image<Cuda>) -> Result<Image<Cuda>> {
    let (mut brighter, [width, height]) = (cx.image(color.size())?, color.sides());
    cx.launch(brighten_cu::Brighten { width, height, amount: 10, input: color.texture(), output: brighter.surface() })?;
    Ok(brighter)
}

/// One shader runs twice in each frame, and no frame waits for the one before.
#[test]
fn a_shader_joins_a_cuda_graph_with_values_of_its_own_for_each_launch() -> Result<()> {
    let device = spg_tests::steady::<Cuda>();
    let mut graph = Graph::new(&device);
    let (color, amount) = (graph.input("color"), graph.variable(0));
    let first = graph.add(InSlangNode { color, amount: amount.into() });
    let second = graph.add(InCudaNode { color: first });
    let third = graph.add(InSlangNode { color: second, amount: 100.into() });
    let output = graph.output(third);
    graph.feed(color, &device.image_from(Size2D { width: 19, height: 3 }, &[uchar4(1, 2, 3, 4); 57])?)?;

    let counters = device.raw().counters();
    let made = || [&counters.allocations, &counters.objects].map(|count| count.load(Ordering::Relaxed));
    let mut reads = Vec::new();
    for frame in 0..20_u8 {
        let before = made();
        graph.set(amount, frame.into())?;
        graph.run()?;
        assert!(frame < 4 || made() == before, "frame {frame}");
        reads.push((frame, graph.get(output)?.read_later()?));
    }
    for (frame, read) in reads {
        assert_eq!(read.wait()?, [uchar4(111 + frame, 112 + frame, 113 + frame, 4); 57]);
    }
    Ok(())
}

/// `Mark` adds the number of groups to the place of each thread.
#[test]
fn a_count_on_the_device_sets_the_grid_that_a_shader_sees() -> Result<()> {
    let device = spg_tests::cuda();
    let (count, mut marks) = (device.buffer_from(&[33_u32])?, device.buffer::<u32>(128)?);
    let mut mark = |capacity: Extent| {
        device.run(|cx| cx.launch_counted(&count, capacity, Mark { row: 128, marks: marks.buffer_mut() }))
    };
    mark(128.into())?;
    let error = mark(Size2D { width: 128, height: 70_000 }.into()).unwrap_err().to_string();
    assert!(error.contains("a counted grid of 4×70000×1"), "{error}");
    assert_eq!(marks.read()?, [[2; 64], [0; 64]].concat());
    Ok(())
}

#[spg::node]
fn halve(cx: &mut Frame<Cuda>, from: &TypedBuffer<float3, Cuda>) -> Result<TypedBuffer<float3, Cuda>> {
    let mut to = cx.typed_buffer(from.len())?;
    cx.launch_over(from.len(), Halve { from: from.typed(), to: to.typed_mut() })?;
    Ok(to)
}

#[test]
fn a_typed_buffer_that_is_handed_over_serves_a_shader_and_a_script_of_cuda_cpp() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let kernel = folder.path().join("last.cu");
    std::fs::write(&kernel, "__global__ void last(const float3* from, float* to) { *to = from[1].z; }")?;
    let script = "function last(inputs, outputs)
        outputs.to = cuda.empty({1}, cuda.float)
        return cuda.kernel{args = {cuda.array(inputs.from), cuda.array(outputs.to)}, grid = {1}, block = {1}}
    end";
    let (script, vulkan) = (Script::with_source(kernel, script)?, spg_tests::vulkan());

    let mut graph = Graph::new(&vulkan);
    let input = graph.input::<TypedBuffer<float3, Vulkan>>("input");
    let from = graph.hand_over(input, &spg_tests::cuda());
    let halved = graph.add(HalveNode { from });
    let last = graph.add(script.node().input("from", from).output::<Buffer<f32, Cuda>>("to"));
    let (halved, last) = (graph.output(halved), graph.output(last));
    graph.feed(input, &vulkan.typed_buffer_from(&[float3(2.0, 4.0, 6.0), float3(8.0, 10.0, 12.0)])?)?;
    graph.run()?;
    assert_eq!(graph.get(halved)?.read()?, [float3(1.0, 2.0, 3.0), float3(4.0, 5.0, 6.0)]);
    assert_eq!(graph.get(last)?.read()?, [12.0]);
    Ok(())
}
