//! Padding, strides and matrix order are right with no help from the user.

use spg::Api;
use spg::prelude::*;
use spg::{Padded, Result};
use spg_tests::kernels::layout::{matrices_slang, padding_cu, padding_slang, relabel_cu, relabel_slang};
use spg_tests::{cuda, shared, vulkan};

#[test]
fn a_cuda_struct_is_one_type_in_every_file_that_includes_it() -> Result<()> {
    let device = cuda();
    let point = |label| padding_cu::Point { position: float3(1.0, 2.0, 3.0), label };
    let (mut points, mut numbers) = (device.buffer_from(&[point(10), point(20)])?, device.buffer::<f32>(2)?);
    device.run(|cx| {
        cx.launch_over(1, padding_cu::ReadPoint { point: point(4), numbers: numbers.buffer_mut() })?;
        let relabel = relabel_cu::Relabel { points: points.buffer_mut(), shape: padding_cu::Shape::Square };
        cx.launch_over(Extent::blocks(1).block(2), relabel)
    })?;
    assert_eq!(numbers.read()?, [3.0, 4.0]);
    assert_eq!(points.read()?, [point(17), point(27)]);
    Ok(())
}

fn a_slang_struct_is_one_type_in_a_uniform_block_and_in_another_files_buffer<A: Api>() -> Result<()> {
    let device = shared::<A>();
    let point = |label| padding_slang::Point { position: float3(1.0, 2.0, 3.0), label, history: [5.0, 7.0] };
    let (mut points, mut numbers) = (device.buffer_from(&[point(10), point(20)])?, device.buffer::<f32>(3)?);
    device.run(|cx| {
        cx.launch_over(1, padding_slang::ReadPoint { point: point(4), numbers: numbers.buffer_mut() })?;
        cx.launch_over(2, relabel_slang::Relabel { points: points.buffer_mut() })
    })?;
    assert_eq!(numbers.read()?, [3.0, 4.0, 7.0]);
    assert_eq!(points.read()?, [point(17), point(27)]);
    Ok(())
}

macro_rules! bools_and_empty_members {
    ($test:ident, $device:ident, $module:ident) => {
        #[test]
        fn $test() -> Result<()> {
            use $module::{AroundEmpty, Empty, Flags, ReadFlags};
            let device = $device();
            let mut numbers = device.buffer::<f32>(5)?;
            let flags = Flags { a: false, b: true, c: 9 };
            let around = AroundEmpty { before: -3, nothing: Empty {}, after: 8 };
            device.run(|cx| cx.launch_over(1, ReadFlags { flags, around, numbers: numbers.buffer_mut() }))?;
            assert_eq!(numbers.read()?, [0.0, 1.0, 9.0, -3.0, 8.0]);
            Ok(())
        }
    };
}

bools_and_empty_members!(cuda_bools_and_empty_members_take_one_byte, cuda, padding_cu);
bools_and_empty_members!(slang_has_the_same_on_cuda, cuda, padding_slang);
bools_and_empty_members!(slang_bools_take_four_bytes_and_empty_members_none, vulkan, padding_slang);

#[test]
fn cuda_parameters_of_mixed_sizes_are_aligned() -> Result<()> {
    use padding_cu::{PointerThenShort, ReadTable, Shape, Table};
    let device = cuda();
    let (mut whole, mut real) = (device.buffer::<i32>(1)?, device.buffer::<f32>(1)?);
    let mut table = Table { shape: Shape::Square, ..Table::default() };
    table.weights[39] = 20.0;
    device.run(|cx| {
        cx.launch_over(1, PointerThenShort { numbers: whole.buffer_mut(), last: -300 })?;
        cx.launch_over(1, ReadTable { first: 100, table, last: 0.5, numbers: real.buffer_mut() })
    })?;
    assert_eq!((whole.read()?, real.read()?), (vec![-300], vec![127.5]));
    assert_eq!(format!("{:?} {:?}", Shape::Square, Shape(3)), "Square Shape(3)");
    Ok(())
}

fn structured_buffers_have_the_shaders_stride<A: Api>() -> Result<()> {
    let device = shared::<A>();
    let triples = device.buffer_from(&[Padded(float3(1.0, 2.0, 3.0)), Padded(float3(4.0, 5.0, 6.0))])?;
    let truths = device.buffer_from(&[false, true, false].map(Padded::<bool, 4>))?;
    let mut numbers = device.buffer::<f32>(4)?;
    let kernel = padding_slang::ReadStrided {
        triples: triples.buffer(),
        truths: truths.buffer(),
        numbers: numbers.buffer_mut(),
    };
    device.run(|cx| cx.launch_over(1, kernel))?;
    assert_eq!(numbers.read()?, [4.0, 6.0, 1.0, 0.0]);
    Ok(())
}

fn a_row_in_rust_is_that_row_in_the_shader_whatever_the_order<A: Api>() -> Result<()> {
    use matrices_slang::{Float4x4Element, ReadRows};
    let device = shared::<A>();
    let counting =
        float4x4 { rows: std::array::from_fn(|row| std::array::from_fn(|column| (row * 4 + column) as f32)) };
    let stored = device.buffer_from(&[Float4x4Element::default(), counting.into()])?;
    let mut rows = device.buffer::<float4>(5)?;
    let kernel = ReadRows {
        by_default: counting,
        by_rows: counting,
        wide: [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]],
        whole: [[-1, -2, -3], [-4, -5, -6]],
        stored: stored.buffer(),
        rows: rows.buffer_mut(),
    };
    device.run(|cx| cx.launch_over(1, kernel))?;
    let last = float4(12.0, 13.0, 14.0, 15.0);
    assert_eq!(rows.read()?, [last, last, last, float4(4.0, 5.0, 6.0, 0.0), float4(-4.0, -5.0, -6.0, 0.0)]);
    assert_eq!(stored.read()?[1].0, counting);
    Ok(())
}

spg_tests::on_both_apis!(
    a_slang_struct_is_one_type_in_a_uniform_block_and_in_another_files_buffer,
    structured_buffers_have_the_shaders_stride,
    a_row_in_rust_is_that_row_in_the_shader_whatever_the_order,
);
