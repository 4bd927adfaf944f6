//! What Vulkan costs: submitting small nodes, taking a frame over from CUDA, and uploading one.

use spg::interop::cudarc_0_19::stream;
use spg::interop::wgpu_31::{self, wgpu};
use spg::prelude::*;
use spg::{Error, Result};
use spg_tests::kernels::resources::step_slang::Step;
use wgpu::util::DeviceExt;

use crate::copy_rate::noise;
use crate::hand_written::{GRID_SIDE, NODES, SIZE};
use crate::harness::Figure::{BytesPerSecond, Seconds};
use crate::harness::{Report, Target, ensure};
use crate::timing::{medians, time};

const FRAME: Size2D = Size2D { width: 3840, height: 2160 };
const FRAME_PIXELS: usize = FRAME.width * FRAME.height;

/// Few enough that spg, which bounds the frames in flight, does not wait for the device within a batch.
const FRAMES_A_BATCH: usize = 16;

type Image = Texture2D<uchar4, Vulkan>;

#[spg::node]
fn step(cx: &mut Frame<Vulkan>, from: &Image, #[default(1)] amount: u32) -> Result<Image> {
    let mut to = cx.image(from.size())?;
    cx.launch(Step { amount, from: from.texture(), to: to.surface() })?;
    Ok(to)
}

/// The same chain in plain wgpu: one pipeline, one pass, and bind groups that are made once.
struct HandWritten {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::ComputePipeline,
    groups: Vec<wgpu::BindGroup>,
    /// The input, then the two that the nodes write in turn.
    images: [Image; 3],
}

impl HandWritten {
    const SHADER: &str = "
        @group(0) @binding(0) var<uniform> amount: u32;
        @group(0) @binding(1) var source: texture_2d<f32>;
        @group(0) @binding(2) var destination: texture_storage_2d<rgba8unorm, write>;
        @compute @workgroup_size(16, 16)
        fn main(@builtin(global_invocation_id) at: vec3<u32>) {
            textureStore(destination, at.xy, textureLoad(source, at.xy, 0) + f32(amount) / 255.0);
        }";

    fn new(owner: &Device<Vulkan>) -> Result<Self> {
        let (device, queue) = wgpu_31::device(owner)?;
        let source = wgpu::ShaderSource::Wgsl(Self::SHADER.into());
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let images = [owner.image(SIZE)?, owner.image(SIZE)?, owner.image(SIZE)?];
        let view = |image| wgpu_31::texture(image).map(|texture| texture.create_view(&Default::default()));
        let views = images.iter().map(view).collect::<Result<Vec<_>>>()?;
        let group = |node: usize| {
            let (contents, usage) = (&1_u32.to_ne_bytes(), wgpu::BufferUsages::UNIFORM);
            let amount = device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
            let [from, to] = [if node == 0 { 0 } else { 2 - node % 2 }, 1 + node % 2]
                .map(|image| wgpu::BindingResource::TextureView(&views[image]));
            let entry = |(resource, binding)| wgpu::BindGroupEntry { binding, resource };
            let entries: Vec<_> = [amount.as_entire_binding(), from, to].into_iter().zip(0..).map(entry).collect();
            let layout = &pipeline.get_bind_group_layout(0);
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
        };
        let groups = (0..NODES).map(group).collect();
        Ok(Self { device, queue, pipeline, groups, images })
    }

    fn frame(&self) -> Result<()> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        for group in &self.groups {
            pass.set_bind_group(0, group, &[]);
            pass.dispatch_workgroups(GRID_SIDE, GRID_SIDE, 1);
        }
        drop(pass);
        self.queue.submit([encoder.finish()]);
        Ok(())
    }
}

pub(crate) fn sixteen_nodes(report: &mut Report) -> Result<()> {
    let Some(device) = report.gpu::<Vulkan>()? else { return Ok(()) };
    let (hand, mut graph) = (HandWritten::new(&device)?, Graph::new(&device));
    let input = graph.input("input");
    graph.feed(input, &device.image(SIZE)?)?;
    let last = (0..NODES).fold(input, |from, _| graph.add(StepNode { from }));
    let output = graph.output(last);

    let [by_hand, ours] = medians(
        301,
        [&mut || time(FRAMES_A_BATCH, || hand.frame(), || device.synchronize()), &mut || {
            time(FRAMES_A_BATCH, || graph.run(), || device.synchronize())
        }],
    )?;
    let expected = vec![uchar4::from([NODES as u8; 4]); SIZE.width * SIZE.height];
    ensure(hand.images[2].read()? == expected, "the hand-written pass")?;
    ensure(graph.get(output)?.read()? == expected, "the graph")?;
    let mut row =
        |work, ours, theirs, target| report.add(work, Seconds(ours), "hand-written wgpu", Seconds(theirs), target);
    row("16 Slang nodes at 256×256: host time", ours.host, by_hand.host, Target::AtMost(1.15));
    row("16 Slang nodes at 256×256: wall time", ours.wall, by_hand.wall, Target::None);
    Ok(())
}

/// Each frame is waited for, so this is the whole delay from one API to the other.
fn hand_over<From: spg::Api, To: spg::Api>(report: &mut Report, work: &str) -> Result<()> {
    let (Some(from), Some(to)) = (report.gpu::<From>()?, report.gpu::<To>()?) else { return Ok(()) };
    let pixels = noise(FRAME_PIXELS);
    let picture = from.image_from(FRAME, &pixels)?;
    let build = |through_host: bool| -> Result<_> {
        let mut graph = Graph::new(&from);
        let input = graph.input("frame");
        graph.feed(input, &picture)?;
        let moved = Port::<Texture2D<uchar4, To>>::from_raw(graph.add_hand_over(input.raw(), to.raw(), through_host));
        Ok((graph.output(moved), graph))
    };
    let ((direct_output, mut direct), (hosted_output, mut hosted)) = (build(false)?, build(true)?);
    let frame = |graph: &mut Graph| time(1, || graph.run(), || to.synchronize());
    let [on_device, through_host] = medians(31, [&mut || frame(&mut direct), &mut || frame(&mut hosted)])?;
    ensure(direct.get(direct_output)?.read()? == pixels && hosted.get(hosted_output)?.read()? == pixels, work)?;
    report.add(work, Seconds(on_device.wall), "through the host", Seconds(through_host.wall), Target::AtMost(0.2));
    Ok(())
}

pub(crate) fn hand_overs(report: &mut Report) -> Result<()> {
    hand_over::<Cuda, Vulkan>(report, "CUDA to Slang hand-over of a 4K frame")?;
    hand_over::<Vulkan, Cuda>(report, "Slang to CUDA hand-over of a 4K frame")
}

pub(crate) fn upload(report: &mut Report) -> Result<()> {
    const BYTES: usize = FRAME_PIXELS * size_of::<uchar4>();
    let (Some(cuda), Some(device)) = (report.gpu::<Cuda>()?, report.gpu::<Vulkan>()?) else { return Ok(()) };
    let (pixels, mut staging, mut texture) = (noise(FRAME_PIXELS), device.staging(FRAME_PIXELS)?, device.image(FRAME)?);
    staging.elements_mut()?.copy_from_slice(&pixels);

    let stream = stream(&cuda)?;
    // SAFETY: it is filled before it is read.
    #[allow(unsafe_code, reason = "the baseline is written against cudarc")]
    let mut pinned = unsafe { stream.context().alloc_pinned::<u8>(BYTES) }.map_err(Error::other)?;
    let pinned = pinned.as_mut_slice().map_err(Error::other)?;
    pinned.fill(1);
    let mut target = stream.alloc_zeros::<u8>(BYTES).map_err(Error::other)?;

    let mut buffer = device.buffer(FRAME_PIXELS)?;
    let staging = std::cell::RefCell::new(staging);

    let mut copy = || time(8, || stream.memcpy_htod(pinned, &mut target).map_err(Error::other), || cuda.synchronize());
    let mut to_texture = || time(8, || texture.write_staged(&mut staging.borrow_mut()), || device.synchronize());
    let mut to_buffer = || time(8, || buffer.write_staged(&mut staging.borrow_mut()), || device.synchronize());
    let [copied, textures, buffers] =
        medians(21, [&mut copy, &mut to_texture, &mut to_buffer])?.map(|it| BytesPerSecond(BYTES as f64 / it.wall));
    ensure(texture.read()? == pixels && buffer.read()? == pixels, "the upload")?;
    for (work, rate) in [("texture", textures), ("buffer", buffers)] {
        let work = format!("Vulkan upload of a 4K {work} from staging");
        report.add(&work, rate, "a pinned CUDA copy", copied, Target::AtLeast(0.9));
    }
    Ok(())
}
