//! What only the device can refuse. It stays usable after each.

use spg::prelude::*;
use spg::{Api, ErrorKind};

use super::{assert_fails, cuda_step, device, picture, step, stepped};
use spg_tests::kernels::resources::{features_slang, step_cu, step_slang};

const SMALL: Size2D = Size2D { width: 3, height: 2 };

fn oversized_resources_are_refused<A: Api>() -> spg::Result<()> {
    let (device, huge) = (device::<A>(), 1 << 20);
    let over = ["over this device's limit of"];
    assert_fails(device.image::<u8, _>(huge), ErrorKind::Limit, &over);
    assert_fails(device.image::<u8, _>(Size2D { width: 1, height: huge }), ErrorKind::Limit, &over);
    assert_fails(device.image::<u8, _>(Size3D { width: 1, height: 1, depth: huge }), ErrorKind::Limit, &over);
    assert_fails(device.image::<u8, _>(LayeredSize1D { width: 1, layers: huge }), ErrorKind::Limit, &over);
    assert_fails(device.image::<u8, _>(LayeredSize2D { width: 1, height: 1, layers: huge }), ErrorKind::Limit, &over);
    assert_fails(device.buffer::<u8>(1 << 60), ErrorKind::Limit, &over);
    assert_fails(device.buffer::<float4>(1 << 62), ErrorKind::Invalid, &["overflows"]);
    assert_fails(device.buffer::<u8>([1 << 40, 1 << 40]), ErrorKind::Invalid, &["overflows"]);
    assert_fails(device.image::<u8, _>(Size2D { width: 0, height: 4 }), ErrorKind::Invalid, &["at least one texel"]);
    // Each side is allowed, but no device holds a tebibyte in one texture.
    let error = device.image::<float4, _>(Size3D { width: 4096, height: 4096, depth: 4096 }).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Limit | ErrorKind::OutOfMemory), "{error}");

    assert_fails(device.image_from(SMALL, &[0_u8; 5]), ErrorKind::Invalid, &["holds 6 elements, but the data has 5"]);
    assert_fails(
        device.buffer::<f32>(2)?.write(&[0.0; 3]),
        ErrorKind::Invalid,
        &["holds 2 elements, but the data has 3"],
    );
    assert_eq!(device.image_from(SMALL, &[7_u8; 6])?.read()?, [7; 6]);
    Ok(())
}

#[test]
fn cuda_refuses_oversized_resources() -> spg::Result<()> {
    oversized_resources_are_refused::<Cuda>()
}

#[test]
fn vulkan_refuses_oversized_resources() -> spg::Result<()> {
    let too_long = device::<Vulkan>().typed_buffer::<u8>(1 << 31);
    assert_fails(too_long, ErrorKind::Limit, &["typed buffer", "over this device's limit of", "elements"]);
    oversized_resources_are_refused::<Vulkan>()
}

#[test]
fn cuda_refuses_oversized_launches() -> spg::Result<()> {
    let device = device::<Cuda>();
    let (from, mut to) = (device.image_from(SMALL, &picture(SMALL, 1))?, device.image::<uchar4, _>(SMALL)?);
    let mut launch = |extent: Extent| {
        let kernel = step_cu::Step { width: 3, height: 2, amount: 1, from: from.texture(), to: to.surface() };
        device.run(|cx| cx.launch_over(extent, kernel))
    };
    let one = Extent::threads(SMALL);
    assert_fails(launch(one.block(Size2D { width: 32, height: 16 })), ErrorKind::Limit, &["kernel `step`", "256"]);
    assert_fails(
        launch(one.block(Size3D { width: 1, height: 1, depth: 65 })),
        ErrorKind::Limit,
        &["kernel `step`", "64"],
    );
    assert_fails(launch(one.shared_bytes(1 << 20)), ErrorKind::Limit, &["kernel `step`", "shared"]);
    assert_fails(
        launch(Extent::blocks(Size2D { width: 1, height: 65_536 })),
        ErrorKind::Limit,
        &["kernel `step`", "65535"],
    );
    launch(one)?;
    assert_eq!(to.read()?, stepped(&picture(SMALL, 1), 1));
    Ok(())
}

#[test]
fn vulkan_refuses_oversized_launches() -> spg::Result<()> {
    let device = device::<Vulkan>();
    let mut result = device.buffer::<f32>(1)?;
    let hoarding =
        device.run(|cx| cx.launch_over(1, features_slang::TooMuchShared { i: 0, result: result.buffer_mut() }));
    assert_fails(
        hoarding,
        ErrorKind::Limit,
        &["kernel `tooMuchShared`", "1048576 bytes of `groupshared` memory, over"],
    );
    let crowded = device.run(|cx| cx.launch_over(1, features_slang::TooManyThreads { result: result.buffer_mut() }));
    assert_fails(crowded, ErrorKind::Limit, &["kernel `tooManyThreads`", "4096 threads in `numthreads`, over"]);

    let (from, mut to) = (device.image_from(SMALL, &picture(SMALL, 1))?, device.image::<uchar4, _>(SMALL)?);
    let mut launch = |extent: Extent| {
        device.run(|cx| cx.launch_over(extent, step_slang::Step { amount: 1, from: from.texture(), to: to.surface() }))
    };
    assert_fails(
        launch(Extent::blocks(Size2D { width: 1 << 20, height: 1 << 20 })),
        ErrorKind::Limit,
        &["kernel `step`", "65535² blocks"],
    );
    launch(SMALL.into())?;
    assert_eq!(to.read()?, stepped(&picture(SMALL, 1), 1));
    Ok(())
}

#[test]
fn a_resource_of_another_device_is_refused() -> spg::Result<()> {
    let parts = ["kernel `step`", "parameter `from`", "expected a resource of this device"];
    let foreign = device::<Cuda>().image(SMALL)?;
    assert_fails(Device::new()?.run(|cx| cuda_step(cx, &foreign, 1)), ErrorKind::Invalid, &parts);
    let foreign = device::<Vulkan>().image(SMALL)?;
    assert_fails(Device::new()?.run(|cx| step(cx, &foreign, 1)), ErrorKind::Invalid, &parts);
    Ok(())
}

/// wgpu's default limits stop at a quarter of this.
#[test]
fn a_gpu_holds_a_texture_of_a_gibibyte() -> spg::Result<()> {
    let Some(device) = spg_tests::gpu(device::<Vulkan>()) else { return Ok(()) };
    let size = Size2D { width: 8192, height: 8192 };
    let mut texels = vec![float4::default(); 8192 * 8192];
    (0..texels.len()).step_by(4099).for_each(|at| texels[at].y = at as f32);
    let (texture, mut buffer) = (device.image_from(size, &texels)?, device.buffer::<float4>(texels.len())?);
    device.run(|cx| cx.copy(&texture, &mut buffer))?;
    assert!(bytemuck::cast_slice::<_, u8>(&buffer.read()?) == bytemuck::cast_slice::<_, u8>(&texels));
    Ok(())
}
