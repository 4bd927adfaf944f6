//! Slang's `Buffer` and `RWBuffer`, which Vulkan holds in 2D textures without showing it.

use spg::Api;
use spg::ErrorKind;
use spg::prelude::*;

use super::{assert_fails, device};
use spg_tests::kernels::resources::typed_slang::{Halve, Tally};

/// On both sides of the width at which the texture behind a buffer gets a second row.
const LENGTHS: [usize; 6] = [1, 100, 8191, 8192, 8193, 20_000];

fn each_binding_converts_its_own_format<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    for length in LENGTHS {
        let bytes: Vec<uchar4> = (0..length).map(|i| uchar4(i as u8 & !7, (i >> 7) as u8 & !7, 0, 248)).collect();
        let from = device.typed_buffer_from(&bytes)?;
        let mut floats = device.typed_buffer::<float4>(length)?;
        let (mut halves, mut to) = (device.typed_buffer::<half4>(length)?, device.typed_buffer::<uchar4>(length)?);
        device.run(|cx| {
            cx.launch_over(length, Halve { from: from.typed(), to: floats.typed_mut() })?;
            cx.launch_over(length, Halve { from: floats.typed(), to: halves.typed_mut() })?;
            cx.launch_over(length, Halve { from: halves.typed(), to: to.typed_mut() })
        })?;
        assert!(
            floats.read()?.iter().zip(&bytes).all(|(float, byte)| (float.x - f32::from(byte.x) / 510.0).abs() < 1e-6)
        );
        let eighths: Vec<uchar4> =
            bytes.iter().map(|&texel| <[u8; 4]>::from(texel).map(|byte| byte / 8).into()).collect();
        assert!(to.read()? == eighths, "{length} elements");
    }
    Ok(())
}

fn lengths_are_true_atomics_work_and_nothing_lies_past_the_end<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    for bin_count in LENGTHS {
        let mut random = fastrand::Rng::with_seed(6);
        let past_the_end = [bin_count as u32, bin_count as u32 + 1, 1 << 31, u32::MAX];
        let values: Vec<u32> = (0..9000).map(|_| random.u32(..bin_count as u32)).chain(past_the_end).collect();
        let mut expected = vec![0_u32; bin_count];
        values[..9000].iter().for_each(|&value| expected[value as usize] += 1);

        let (values, mut bins) = (device.typed_buffer_from(&values)?, device.typed_buffer::<u32>(bin_count)?);
        let mut report = device.buffer::<u32>(3)?;
        let kernel = Tally { values: values.typed(), bins: bins.typed_mut(), report: report.buffer_mut() };
        device.run(|cx| cx.launch_over(values.len(), kernel))?;
        assert!(bins.read()? == expected, "{bin_count} bins");
        assert_eq!(report.read()?, [9004, bin_count as u32, 0]);
    }
    Ok(())
}

fn an_empty_one_binds<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    let (values, mut bins) = (device.typed_buffer_from::<u32>(&[])?, device.typed_buffer::<u32>(0)?);
    let mut report = device.buffer_from(&[9_u32; 3])?;
    device.run(|cx| {
        cx.launch_over(1, Tally { values: values.typed(), bins: bins.typed_mut(), report: report.buffer_mut() })
    })?;
    assert_eq!((bins.read()?, report.read()?), (vec![], vec![0; 3]));
    Ok(())
}

fn atomics_need_whole_words<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    let (values, mut bins) = (device.typed_buffer_from(&[0_u8])?, device.typed_buffer::<u16>(4)?);
    let mut report = device.buffer::<u32>(3)?;
    let kernel = Tally { values: values.typed(), bins: bins.typed_mut(), report: report.buffer_mut() };
    let message = "it uses atomics on `bins`, which need elements of `uint`, `int` or `float`";
    assert_fails(device.run(|cx| cx.launch_over(1, kernel)), ErrorKind::Invalid, &["kernel `tally`", message]);
    Ok(())
}

spg_tests::on_both_apis!(
    each_binding_converts_its_own_format,
    lengths_are_true_atomics_work_and_nothing_lies_past_the_end,
    an_empty_one_binds,
    atomics_need_whole_words,
);
