//! cuBLAS, the CUDA driver and wgpu at their places in a frame.
//!
//! A test that captures runs alone, since other tests wait for the whole context, which a capture forbids.

#![allow(unsafe_code, reason = "the libraries' calls are unsafe")]

use std::sync::{Arc, OnceLock};

use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N;
use cudarc::cublas::sys::cublasSetWorkspace_v2;
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};
use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, sys};
use spg::interop::cudarc_0_19::{self, Memory};
use spg::interop::wgpu_31::{self, wgpu};
use spg::prelude::*;
use spg::{DeviceKind, Error, Result, SimulatorOptions};
use spg_tests::kernels::graphs::steps_cu::CountUp;
use spg_tests::{counts, cuda, gpu, gpu_alone, vulkan};

use super::nodes::*;

type Numbers = Buffer<f32, Cuda>;

#[spg::node]
fn plus_one(cx: &mut Frame<Cuda>, input: &Numbers) -> Result<Numbers> {
    let mut total = cx.buffer(input.shape())?;
    cx.zero(&mut total)?;
    let length = input.len().try_into()?;
    cx.launch_over(input.len(), CountUp { length, input: input.buffer(), total: total.buffer_mut() })?;
    Ok(total)
}

/// `scale` times the product of two matrices that are stored row by row.
fn product(left: &[f32], right: &[f32], [rows, inner, columns]: [usize; 3], scale: f32) -> Vec<f32> {
    let at = |y: usize, x: usize| (0..inner).map(|k| left[y * inner + k] * right[k * columns + x]).sum::<f32>();
    (0..rows * columns).map(|index| scale * at(index / columns, index % columns)).collect()
}

#[spg::node]
fn multiply(
    cx: &mut Frame<Cuda>,
    left: &Numbers,
    right: &Numbers,
    scale: f32,
    is_captured: bool,
    workspace: Option<&Buffer<u8, Cuda>>,
    blas: &mut Arc<OnceLock<CudaBlas>>,
) -> Result<Numbers> {
    let (Size2D { width: inner, height: rows }, columns) = (left.size_2d()?, right.size_2d()?.width);
    let mut result = cx.buffer([rows, columns])?;
    if cx.device_info()?.kind() != DeviceKind::Gpu {
        cx.on_host((left, right, &mut result), move |(left, right, result)| {
            result.copy_from_slice(&product(left, right, [rows, inner, columns], scale));
            Ok(())
        })?;
        return Ok(result);
    }
    let ([m, n, k], blas) = ([columns, rows, inner].map(|side| side as i32), blas.clone());
    let (transa, transb) = (CUBLAS_OP_N, CUBLAS_OP_N);
    let config = GemmConfig { transa, transb, m, n, k, alpha: scale, lda: m, ldb: k, beta: 0.0, ldc: m };
    let workspace =
        workspace.map(|bytes| cudarc_0_19::address(bytes).map(|address| (address, bytes.len()))).transpose()?;
    let work = move |stream: &Arc<CudaStream>,
                     (left, right, result): (&Memory<f32>, &Memory<f32>, &mut Memory<f32>)| {
        let blas = blas.get_or_init(|| CudaBlas::new(stream.clone()).unwrap());
        if let Some((address, bytes)) = workspace {
            // SAFETY: the graph holds that buffer for as long as the handle.
            unsafe { cublasSetWorkspace_v2(*blas.handle(), address as _, bytes) }.result().map_err(Error::other)?;
        }
        // SAFETY: the sides are those of the buffers.
        unsafe { blas.gemm(config, right, left, result) }.map_err(Error::other)
    };
    match is_captured {
        // SAFETY: it touches only what it names, and the handle's own memory.
        true => unsafe { cudarc_0_19::record_capturable(cx, (left, right, &mut result), work) },
        false => cudarc_0_19::record(cx, (left, right, &mut result), work),
    }?;
    Ok(result)
}

/// Runs a kernel, the product and a kernel on changing data, and gives the CUDA graphs that the last frame launched.
fn multiply_between_kernels(
    sides @ [rows, inner, columns]: [usize; 3],
    is_captured: bool,
    has_workspace: bool,
) -> Result<u64> {
    let device = spg_tests::steady::<Cuda>();
    let mut graph = Graph::new(&device);
    let (input, right, scale) = (graph.input("left"), graph.input("right"), graph.variable(0.0));
    let workspace = has_workspace.then(|| graph.input("workspace"));
    workspace.map_or(Ok(()), |workspace| graph.feed(workspace, &device.buffer(32 << 20)?))?;
    let left = graph.add(PlusOneNode { input });
    let multiplied =
        graph.add(MultiplyNode { left, right, scale: scale.into(), is_captured: is_captured.into(), workspace });
    let result = graph.add(PlusOneNode { input: multiplied });
    let result = graph.output(result);

    let mut random = fastrand::Rng::with_seed(5);
    let mut numbers = |count: usize| (0..count).map(|_| f32::from(random.i8(-2..3))).collect::<Vec<_>>();
    let weights = numbers(inner * columns);
    graph.upload(right, [inner, columns], &weights)?;
    let mut launched = 0;
    for frame in [1.0, 2.0, 3.0, 4.0, 5.0, 6.0] {
        let given = numbers(rows * inner);
        graph.upload(input, [rows, inner], &given)?;
        graph.set(scale, frame)?;
        let [.., before] = counts(&device);
        graph.run()?;
        launched = counts(&device)[2] - before;
        let plus_one = |numbers: Vec<f32>| numbers.into_iter().map(|number| number + 1.0).collect::<Vec<_>>();
        assert_eq!(graph.get(result)?.read()?, plus_one(product(&plus_one(given), &weights, sides, frame)));
    }
    Ok(launched)
}

#[test]
fn a_node_multiplies_on_any_device() -> Result<()> {
    multiply_between_kernels([5, 7, 3], false, false).map(drop)
}

#[test]
fn cublas_joins_the_replayed_graph_or_runs_between_two() -> Result<()> {
    let Some(_) = gpu_alone() else { return Ok(()) };
    assert_eq!(multiply_between_kernels([64, 48, 32], true, true)?, 1);
    assert_eq!(multiply_between_kernels([32, 20_000, 32], true, true)?, 1);
    assert_eq!(multiply_between_kernels([64, 48, 32], false, false)?, 2);
    // Without a workspace, cuBLAS allocates one in the stream.
    assert_eq!(multiply_between_kernels([32, 20_000, 32], true, false)?, 2);
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Habit {
    Waits,
    QueuesNothing,
    ChangesItsForm,
    TakesAnotherStream,
}

/// Copies its input, as a library with a bad habit would.
#[spg::node]
fn awkward(cx: &mut Frame<Cuda>, input: &Numbers, habit: Habit) -> Result<Numbers> {
    let (mut output, copies) = (cx.buffer(input.len())?, 1 + cx.index() % 2);
    // SAFETY: it touches only what it names.
    unsafe {
        cudarc_0_19::record_capturable(cx, (input, &mut output), move |stream, (input, output)| {
            let mut copy = |stream: &Arc<CudaStream>| stream.memcpy_dtod(input, output);
            match habit {
                Habit::Waits => copy(stream).and_then(|()| stream.synchronize()),
                Habit::QueuesNothing => Ok(()),
                Habit::ChangesItsForm => (0..copies).try_for_each(|_| copy(stream)),
                Habit::TakesAnotherStream => copy(&stream.context().default_stream()),
            }
            .map_err(Error::other)
        })
    }?;
    Ok(output)
}

#[test]
fn awkward_work_is_right_or_refused() -> Result<()> {
    let Some(device) = gpu_alone() else { return Ok(()) };
    let run = |habit: Habit| {
        let mut graph = Graph::new(&device);
        let input = graph.input("numbers");
        let before = graph.add(PlusOneNode { input });
        let copied = graph.add(AwkwardNode { input: before, habit: habit.into() });
        let after = graph.add(PlusOneNode { input: copied });
        let output = graph.output(after);
        for frame in [1.0, 2.0, 3.0, 4.0, 5.0] {
            graph.upload(input, 100, &[frame; 100])?;
            graph.run()?;
            assert!(habit == Habit::QueuesNothing || graph.get(output)?.read()? == [frame + 2.0; 100]);
        }
        Ok(())
    };
    run(Habit::Waits)?;
    run(Habit::ChangesItsForm)?;
    assert_mentions(run(Habit::QueuesNothing), &["node `awkward`", "queued nothing"]);
    assert_mentions(run(Habit::TakesAnotherStream), &["node `awkward`", "the stream that the work was given"]);
    Ok(())
}

#[test]
fn a_texture_is_lent_as_its_array() -> Result<()> {
    let Some(device) = gpu(cuda()) else { return Ok(()) };
    let (input, mut row) = (device.image_from(SIZE, &ramp(SIZE, 0.0))?, device.buffer::<f32>(SIZE.width)?);
    device.run(|cx| {
        let doubled = affine(cx, &input, 2.0, 0.0)?;
        cudarc_0_19::record(cx, (&doubled, &mut row), |stream, (array, row)| {
            // SAFETY: the array's first row fills the buffer. The call is in no stream, so it is waited for all round.
            stream
                .synchronize()
                .and_then(|()| unsafe { sys::cuMemcpyAtoD_v2(row.address(), array, 0, 4 * SIZE.width) }.result())
                .and_then(|()| stream.context().synchronize())
                .map_err(Error::other)
        })
    })?;
    assert_eq!(row.read()?, mapped(SIZE, 0.0, |x| 2.0 * x)[..SIZE.width]);
    Ok(())
}

#[test]
fn the_simulator_points_to_the_host() {
    let recorded = Device::simulator(SimulatorOptions::default()).run(|cx| {
        let buffer = cx.buffer::<f32>(1)?;
        cudarc_0_19::record(cx, &buffer, |_, _| Ok(()))
    });
    assert_mentions(recorded, &["simulator", "on_host"]);
}

#[test]
fn memory_that_a_frame_has_yet_to_write_is_not_handed_out() -> Result<()> {
    let (device, pointer) = (cuda(), ["would run before", "cudarc_0_19::record(cx, ..)"]);
    let (input, mut kept) = (device.image_from(SIZE, &ramp(SIZE, 0.0))?, device.buffer::<f32>(95)?);
    device.run(|cx| {
        let image = affine(cx, &input, 1.0, 0.0)?;
        cx.copy(&image, &mut kept)?;
        assert_mentions(cudarc_0_19::array(&image), &pointer);
        assert_mentions(cudarc_0_19::address(&kept), &pointer);
        assert_mentions(cudarc_0_19::lend_pod::<_, f32>(&mut kept), &pointer);
        Ok(())
    })?;
    if device.info().kind() == DeviceKind::Gpu {
        let in_frame =
            device.run(|cx| cx.zero(&mut kept).and_then(|()| cudarc_0_19::address_for_kernels(cx, &kept)))?;
        assert_eq!(in_frame, cudarc_0_19::address(&kept)?);
    }

    let (device, pointer) = (vulkan(), ["would run before", "wgpu_31::record(cx, ..)"]);
    let (input, mut kept) = (device.image_from(SIZE, &ramp(SIZE, 0.0))?, device.buffer::<f32>(95)?);
    device.run(|cx| {
        let image = affine(cx, &input, 1.0, 0.0)?;
        cx.copy(&image, &mut kept)?;
        assert_mentions(wgpu_31::texture(&image), &pointer);
        assert_mentions(wgpu_31::buffer(&kept), &pointer);
        wgpu_31::texture(&input).map(drop)
    })
}

const SQUARE: &str = "
    @group(0) @binding(0) var input: texture_2d<f32>;
    @group(0) @binding(1) var<storage, read_write> output: array<f32>;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) at: vec3<u32>) {
        let texel = textureLoad(input, at.xy, 0).x;
        output[at.y * textureDimensions(input).x + at.x] = texel * texel;
    }";

#[spg::node]
fn square(cx: &mut Frame<Vulkan>, input: &Image<Vulkan>, rows: u32) -> Result<Image<Vulkan>> {
    let mut squares = cx.buffer::<f32>(input.size())?;
    wgpu_31::record(cx, (input, &mut squares), move |device, encoder, (input, squares)| {
        let source = wgpu::ShaderSource::Wgsl(SQUARE.into());
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let view = input.create_view(&Default::default());
        let entries = &[
            wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&view) },
            wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Buffer(squares) },
        ];
        let layout = &pipeline.get_bind_group_layout(0);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(
            0,
            &device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }),
            &[],
        );
        pass.dispatch_workgroups(input.width(), rows, 1);
        Ok(())
    })?;
    cx.convert(&squares)
}

#[test]
fn a_wgpu_pass_runs_between_two_shaders_in_one_submission() -> Result<()> {
    let device = Device::<Vulkan>::new()?;
    let (mut graph, input) = graph_with_input(&device)?;
    let (offset, rows) = (graph.variable(0.0), graph.variable(u32::MAX));
    let before = graph.add(AffineNode { input }.offset(offset));
    let squared = graph.add(SquareNode { input: before, rows: rows.into() });
    let after = graph.add(AffineNode { input: squared }.gain(2.0));
    let output = graph.output(after);
    assert_mentions(graph.run(), &["wgpu refused it"]);
    graph.set(rows, 5)?;
    for frame in [1.0, 2.0, 3.0] {
        graph.set(offset, frame)?;
        let [.., submissions] = counts(&device);
        graph.run()?;
        assert_eq!(counts(&device)[2], submissions + 1);
        assert_eq!(graph.get(output)?.read()?, mapped(SIZE, frame, |x| 2.0 * x * x));
    }
    Ok(())
}

/// Copies weights, which it sets up in the stream when it is first called.
#[spg::node]
fn set_up(cx: &mut Frame<Cuda>, input: &Numbers, weights: &mut Arc<OnceLock<CudaSlice<f32>>>) -> Result<Numbers> {
    let (mut output, weights) = (plus_one(cx, input)?, weights.clone());
    // SAFETY: it touches only what it names, a constant, and the weights, which the graph keeps.
    unsafe {
        cudarc_0_19::record_capturable(cx, &mut output, move |stream, output| {
            let weights = weights.get_or_init(|| stream.clone_htod(&[7.0; 100]).unwrap());
            sys::cuMemcpyDtoDAsync_v2(output.address(), weights.device_ptr(stream).0, 400, stream.cu_stream())
                .result()
                .map_err(Error::other)
        })
    }?;
    Ok(output)
}

#[test]
fn a_library_sets_itself_up_outside_a_capture_for_each_node_and_after_a_reset() -> Result<()> {
    let Some(device) = gpu_alone() else { return Ok(()) };
    let mut graph = Graph::new(&device);
    graph.follow_new_inputs(true);
    let cameras = ["front", "rear"].map(|name| {
        let input = graph.input(name);
        let weights = graph.add(SetUpNode { input });
        (input, graph.output(weights))
    });
    for frame in 0..12 {
        let (input, output) = cameras[frame % 2];
        if frame % 4 == 3 {
            graph.reset()?;
        }
        graph.upload(input, 100, &[0.0; 100])?;
        graph.run()?;
        assert_eq!(graph.get(output)?.read()?, [7.0; 100], "frame {frame}");
    }
    Ok(())
}
