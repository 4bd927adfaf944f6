//! Shaders whose bindings, formats and features wgpu would not take as they are.

use spg::Api;
use spg::Texel;
use spg::bind::{Float, ReadAs};
use spg::prelude::*;

use super::device;
use spg_tests::kernels::resources::{arrays_slang, bindings_slang, features_slang};

/// Runs `accumulate` twice on a target of `T`.
fn accumulated<T: Texel + ReadAs<Float, Vulkan>>(device: &Device<impl Api>) -> spg::Result<Vec<T>> {
    let size = Size2D { width: 2, height: 1 };
    let (depth, offsets) = (device.image_from(size, &[0.125_f32, 0.25])?, device.buffer_from(&[0.2_f32, 0.75])?);
    let (unused_picture, mut unused_buffer) = (device.image::<float4, _>(size)?, device.buffer::<f32>(1)?);
    let mut target = device.image::<T, _>(size)?;
    for factor in [1.0, 2.0] {
        let kernel = bindings_slang::Accumulate {
            unused_picture: unused_picture.texture(),
            depth: depth.texture(),
            unused_sampler: Sampler::point().state(),
            offsets: offsets.buffer(),
            unused_buffer: unused_buffer.buffer_mut(),
            target: target.surface(),
            scale: bindings_slang::Scale { factor },
        };
        device.run(|cx| cx.launch(kernel))?;
    }
    target.read()
}

fn one_shader_with_scattered_bindings_reads_and_writes_each_format<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    assert_eq!(accumulated::<float4>(&device)?, [float4(0.375, 0.4, 1.5, 0.5), float4(0.75, 0.4, 1.5, 0.5)]);
    assert_eq!(accumulated::<f16>(&device)?, [0.375, 0.75].map(f16::from_f32));
    assert_eq!(accumulated::<half4>(&device)?[1].z, f16::from_f32(1.5));
    // Each pass rounds to a byte: 0.25 is 64, and 64 / 255 + 0.5 is 191.5.
    let bytes = accumulated::<uchar4>(&device)?;
    assert_eq!(bytes[0], uchar4(96, 102, 255, 128));
    assert!(matches!(bytes[1].x, 191 | 192));
    Ok(())
}

fn each_thread_can_pick_its_own_element_of_an_array_of_resources<A: Api>() -> spg::Result<()> {
    let (device, size) = (device::<A>(), Size2D { width: 1, height: 1 });
    let bytes = device.image_from(size, &[uchar4(255, 0, 255, 0)])?;
    let floats = device.image_from(size, &[float4(0.2, 0.4, 0.6, 2.0)])?;
    let (mut to_bytes, mut to_floats) = (device.image::<uchar4, _>(size)?, device.image::<float4, _>(size)?);
    let mut lists = [device.buffer_from(&[1_u32])?, device.buffer_from(&[2, 0, 0])?, device.buffer_from(&[3, 100])?];
    let kernel = arrays_slang::Scatter {
        pictures: [bytes.texture(), floats.texture()],
        copies: [to_bytes.surface(), to_floats.surface()],
        lists: lists.each_mut().map(|list| list.buffer_mut()),
    };
    device.run(|cx| cx.launch_over(3, kernel))?;
    assert_eq!((to_bytes.read()?[0], to_floats.read()?[0]), (uchar4(51, 102, 153, 255), float4(1.0, 0.0, 1.0, 0.0)));
    assert_eq!([lists[0].read()?, lists[1].read()?, lists[2].read()?], [vec![11], vec![23, 0, 0], vec![32, 106]]);
    Ok(())
}

fn entry_point_uniforms_may_be_larger_than_push_constants<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    let table = features_slang::Table { rows: std::array::from_fn(|row| float4(row as f32, 1.0, 2.0, -(row as f32))) };
    let mut rows = device.buffer::<float4>(24)?;
    device.run(|cx| cx.launch_over(24, features_slang::WideUniforms { table, rows: rows.buffer_mut() }))?;
    assert_eq!(rows.read()?, table.rows);
    Ok(())
}

pub(super) fn arithmetic(device: &Device<impl Api>) -> spg::Result<(Vec<f64>, Vec<u64>, Vec<f32>)> {
    let (mut results, mut total, mut sum) =
        (device.buffer::<f64>(4)?, device.buffer::<u64>(1)?, device.buffer::<f32>(1)?);
    let kernel = features_slang::Arithmetic {
        small: f16::from_f32(1.5),
        precise: 1e-12,
        byte: 200,
        results: results.buffer_mut(),
        total: total.buffer_mut(),
        sum: sum.buffer_mut(),
    };
    device.run(|cx| cx.launch_over(4, kernel))?;
    Ok((results.read()?, total.read()?, sum.read()?))
}

fn narrow_and_wide_numbers_waves_and_atomics_are_turned_on<A: Api>() -> spg::Result<()> {
    assert_eq!(arithmetic(&device::<A>())?, (vec![2.25, 1.0 + 1e-12, 144.0, 4.0], vec![4 << 40], vec![2.0]));
    Ok(())
}

fn a_byte_address_buffer_takes_any_type_and_textures_take_atomics<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    let mut bytes = device.buffer_from(&[0_u32, 0x0403_0201, 0, 0])?;
    let mut least = device.image::<i32, _>(Size2D { width: 2, height: 1 })?;
    let mut sums = device.image::<u32, _>(LayeredSize1D { width: 1, layers: 2 })?;
    let kernel =
        features_slang::AliasesAndAtomics { bytes: bytes.buffer_mut(), least: least.surface(), sums: sums.surface() };
    device.run(|cx| cx.launch_over(4, kernel))?;
    assert_eq!(bytes.read()?, [1.0_f32.to_bits(), 0x0403_0201, 0x0002_0001, 0x0004_0003]);
    assert_eq!((least.read()?, sums.read()?), (vec![0, -3], vec![2, 4]));
    Ok(())
}

spg_tests::on_both_apis!(
    one_shader_with_scattered_bindings_reads_and_writes_each_format,
    each_thread_can_pick_its_own_element_of_an_array_of_resources,
    entry_point_uniforms_may_be_larger_than_push_constants,
    narrow_and_wide_numbers_waves_and_atomics_are_turned_on,
    a_byte_address_buffer_takes_any_type_and_textures_take_atomics,
);
