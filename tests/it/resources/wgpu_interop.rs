//! spg inside a program that has its own wgpu device.

use spg::ErrorKind;
use spg::interop::wgpu_31::{self, wgpu};
use spg::prelude::*;
use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::{assert_fails, device, picture, step, stepped};
use spg_tests::kernels::resources::storage_slang::Count;

const SIZE: Size2D = Size2D { width: 64, height: 3 };

fn open(features: impl FnOnce(&wgpu::Adapter) -> wgpu::Features) -> (wgpu::Device, wgpu::Queue) {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    (descriptor.backends, descriptor.flags) = (wgpu::Backends::VULKAN, wgpu::InstanceFlags::empty());
    let adapter = pollster::block_on(wgpu::Instance::new(descriptor).request_adapter(&Default::default())).unwrap();
    let descriptor = wgpu::DeviceDescriptor {
        required_features: features(&adapter),
        required_limits: adapter.limits(),
        ..Default::default()
    };
    pollster::block_on(adapter.request_device(&descriptor)).unwrap()
}

fn texture(device: &wgpu::Device, format: TextureFormat, usage: TextureUsages) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 64, height: 3, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

fn buffer(device: &wgpu::Device, words: &[u32], usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(words),
        usage,
    })
}

/// Reads with wgpu alone what `copy` puts in a buffer.
fn read(
    (device, queue): &(wgpu::Device, wgpu::Queue),
    bytes: usize,
    copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
) -> Vec<u8> {
    let host = buffer(device, &vec![0; bytes / 4], BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    let mut encoder = device.create_command_encoder(&Default::default());
    copy(&mut encoder, &host);
    queue.submit([encoder.finish()]);
    host.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    host.get_mapped_range(..).unwrap().to_vec()
}

#[test]
fn a_callers_texture_goes_in_and_ours_comes_out() -> spg::Result<()> {
    let theirs = open(wgpu_31::features);
    let device = wgpu_31::adopt_device(&theirs.0, &theirs.1)?;
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(256), rows_per_image: None };
    let camera =
        texture(&theirs.0, TextureFormat::Rgba8Unorm, TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST);
    let shared: Texture2D<uchar4, Vulkan> = wgpu_31::adopt_texture(&device, &camera)?;
    // Written after it was adopted, so a copy would miss it.
    theirs.1.write_texture(camera.as_image_copy(), bytemuck::cast_slice(&picture(SIZE, 1)), layout, camera.size());
    drop(camera);

    let result = device.run(|cx| step(cx, &shared, 3))?;
    let ours = wgpu_31::texture(&result)?;
    let bytes = read(&theirs, 256 * 3, |encoder, buffer| {
        encoder.copy_texture_to_buffer(ours.as_image_copy(), wgpu::TexelCopyBufferInfo { buffer, layout }, ours.size());
    });
    assert_eq!(bytes, bytemuck::cast_slice::<_, u8>(&stepped(&picture(SIZE, 1), 3)));
    Ok(())
}

#[test]
fn buffers_are_shared_both_ways_on_a_device_of_ours() -> spg::Result<()> {
    let device = device::<Vulkan>();
    let lent = wgpu_31::device(&device)?;
    let theirs = buffer(&lent.0, &[5, 6, 7, 8], BufferUsages::STORAGE);
    let (from, mut to) = (wgpu_31::adopt_buffer::<u32>(&device, &theirs, 3)?, device.buffer::<u32>(4)?);
    device.run(|cx| cx.launch_over(3, Count { from: from.buffer(), to: to.buffer_mut() }))?;

    let tail = to.view(1..)?;
    let ours = wgpu_31::buffer(&tail)?;
    let size = ours.size.unwrap().get();
    let bytes = read(&lent, 12, |encoder, host| encoder.copy_buffer_to_buffer(ours.buffer, ours.offset, host, 0, size));
    assert_eq!(bytes, bytemuck::cast_slice::<u32, u8>(&[6, 7, 8]));
    Ok(())
}

#[test]
fn what_does_not_fit_is_refused() -> spg::Result<()> {
    let (plain, plain_queue) = open(|_| wgpu::Features::empty());
    let missing = ["`Features::PASSTHROUGH_SHADERS`", "`wgpu_31::features(&adapter)`"];
    assert_fails(wgpu_31::adopt_device(&plain, &plain_queue), ErrorKind::Unsupported, &missing);

    let (theirs, queue) = open(|_| wgpu_31::REQUIRED_FEATURES);
    assert_fails(
        wgpu_31::adopt_device(&theirs, &plain_queue),
        ErrorKind::Invalid,
        &["queue belongs to another device"],
    );
    let device = wgpu_31::adopt_device(&theirs, &queue)?;
    assert_fails(super::bindings::arithmetic(&device), ErrorKind::Unsupported, &["`half`", "`Features::SHADER_F16`"]);

    let adopt = |buffer: wgpu::Buffer, length: usize| wgpu_31::adopt_buffer::<u32>(&device, &buffer, length);
    assert_fails(adopt(buffer(&theirs, &[0; 2], BufferUsages::STORAGE), 3), ErrorKind::Invalid, &["12 bytes", "has 8"]);
    assert_fails(
        adopt(buffer(&theirs, &[0], BufferUsages::VERTEX), 1),
        ErrorKind::Invalid,
        &["`BufferUsages::STORAGE`"],
    );
    assert_fails(adopt(buffer(&plain, &[0], BufferUsages::STORAGE), 1), ErrorKind::Invalid, &["another wgpu device"]);
    assert_fails(adopt(buffer(&theirs, &[0], BufferUsages::STORAGE), 1)?.read(), ErrorKind::Other, &["COPY_SRC"]);

    let sampled = texture(&theirs, TextureFormat::Rgba8Unorm, TextureUsages::TEXTURE_BINDING);
    let floats: spg::Result<Texture2D<float4, Vulkan>> = wgpu_31::adopt_texture(&device, &sampled);
    assert_fails(floats, ErrorKind::Invalid, &["Rgba32Float", "Rgba8Unorm"]);
    let volume: spg::Result<Texture3D<uchar4, Vulkan>> = wgpu_31::adopt_texture(&device, &sampled);
    assert_fails(volume, ErrorKind::Invalid, &["3D texture", "D2"]);
    assert_eq!(device.buffer_from(&[1_u8, 2, 3])?.read()?, [1, 2, 3]);
    Ok(())
}

#[test]
fn a_lost_device_stays_lost() -> spg::Result<()> {
    let (theirs, queue) = open(wgpu_31::features);
    let device = wgpu_31::adopt_device(&theirs, &queue)?;
    let from = device.image_from(SIZE, &picture(SIZE, 1))?;
    theirs.destroy();
    let lost = ["the Vulkan device is lost"];
    assert_fails(device.run(|cx| step(cx, &from, 1)), ErrorKind::DeviceLost, &lost);
    assert_fails(from.read(), ErrorKind::DeviceLost, &lost);
    assert_fails(device.buffer::<u8>(1), ErrorKind::DeviceLost, &lost);
    assert_fails(device.synchronize(), ErrorKind::DeviceLost, &lost);
    Ok(())
}
