//! Copies between backings, and views of a part of a buffer.

use spg::prelude::*;
use spg::{Api, ErrorKind};
use spg_abi::Backing;

use super::untyped::*;
use super::{assert_fails, device, picture};
use spg_tests::kernels::resources::storage_slang::Count;

fn every_backing_copies_into_every_other<A: Api>(buffers: &[Backing]) {
    let device = device::<A>();
    // One of each size of texel, and one that is held with padding.
    for dtype in ["uchar", "half", "uchar4", "short4", "float3", "uint4"].map(|name| name.parse().unwrap()) {
        let (backings, bytes) = ([&TEXTURES, buffers].concat(), random_elements(dtype, 2));
        for &source in &backings {
            let from = filled(&device, dtype, source, &bytes);
            let targets: Vec<_> = backings.iter().map(|&target| blank(&device, dtype, target)).collect();
            assert!(targets.iter().all(|new| new.read().unwrap() == vec![0; bytes.len()]));
            device.run(|cx| targets.iter().try_for_each(|to| cx.raw().copy(&from, to))).unwrap();
            for to in &targets {
                assert_eq!(to.read().unwrap(), bytes, "from a {source} to a {}", to.description());
            }
            device.run(|cx| cx.raw().zero(&from)).unwrap();
            assert_eq!(from.read().unwrap(), vec![0; bytes.len()], "a zeroed {dtype} {source}");
        }
    }
}

#[test]
fn cuda_copies_between_all_backings() {
    every_backing_copies_into_every_other::<Cuda>(&[Backing::Storage, Backing::Typed]);
}

#[test]
fn vulkan_copies_between_all_backings() {
    every_backing_copies_into_every_other::<Vulkan>(&[Backing::Storage, Backing::Typed]);
}

/// Does the same to a buffer and to a `Vec`, at every alignment.
fn views_touch_only_their_own_bytes<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    let mut random = fastrand::Rng::with_seed(3);
    let mut expected = vec![0_u8; 61];
    let mut buffer = device.buffer::<u8>(expected.len())?;
    for round in 0..120 {
        let length = random.usize(0..=20);
        let start = random.usize(..=expected.len() - length);
        let (range, bytes) = (start..start + length, (0..length).map(|_| random.u8(1..)).collect::<Vec<_>>());
        match round % 4 {
            0 => buffer.view_mut(range.clone())?.write(&bytes)?,
            1 if length > 0 => {
                let texture = device.image_from(length, &bytes)?;
                device.run(|cx| cx.copy(&texture, &mut *buffer.view_mut(range.clone())?))?;
            }
            2 => {
                device.run(|cx| cx.zero(&mut *buffer.view_mut(range.clone())?))?;
                expected[range].fill(0);
                continue;
            }
            _ => {
                let [front, mut back] = buffer.split_at_mut(expected.len() - length)?;
                let source = front.view(start / 2..start / 2 + length)?;
                device.run(|cx| cx.copy(&source, &mut *back))?;
                let end = expected.len() - length;
                expected.copy_within(start / 2..start / 2 + length, end);
                continue;
            }
        }
        expected[range.clone()].copy_from_slice(&bytes);
        assert_eq!(buffer.view(range)?.read()?, bytes);
        assert_eq!(buffer.read()?, expected, "round {round}");
    }
    Ok(())
}

#[test]
fn cuda_views_touch_only_their_own_bytes() -> spg::Result<()> {
    views_touch_only_their_own_bytes::<Cuda>()
}

#[test]
fn vulkan_views_touch_only_their_own_bytes() -> spg::Result<()> {
    views_touch_only_their_own_bytes::<Vulkan>()
}

fn a_shader_reads_one_part_of_a_buffer_and_writes_another<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    let mut buffer = device.buffer_from(&(0..132).collect::<Vec<u32>>())?;
    let [front, mut back] = buffer.split_at_mut(128)?;
    let from = front.view(64..67)?;
    device.run(|cx| cx.launch_over(3, Count { from: from.buffer(), to: back.buffer_mut() }))?;
    assert_eq!(back.read()?, [3, 65, 66, 67]);

    let empty = front.view(5..5)?;
    device.run(|cx| cx.launch_over(3, Count { from: empty.buffer(), to: back.buffer_mut() }))?;
    assert_eq!(back.read()?, [0, 65, 66, 67]);

    let unaligned = front.view(1..4)?;
    // A few devices bind from any word.
    match device.run(|cx| cx.launch_over(3, Count { from: unaligned.buffer(), to: back.buffer_mut() })) {
        Ok(()) => assert_eq!(back.read()?, [3, 2, 3, 4]),
        refused => {
            assert_fails(refused, ErrorKind::Invalid, &["kernel `count`", "parameter `from`", "starts at byte 4"])
        }
    }
    Ok(())
}

fn an_empty_buffer_binds_and_has_no_length<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    let (empty, mut to) = (device.buffer_from::<u32>(&[])?, device.buffer_from(&[9_u32, 9])?);
    device.run(|cx| cx.launch_over(1, Count { from: empty.buffer(), to: to.buffer_mut() }))?;
    assert_eq!((empty.read()?, to.read()?), (vec![], vec![0, 9]));
    Ok(())
}

#[test]
fn vulkan_transfers_keep_their_order_without_waiting() -> spg::Result<()> {
    // Large enough to go through a GPU's copy engine.
    let (device, size) = (device::<Vulkan>(), Size2D { width: 601, height: 437 });
    let (mut texture, mut staging) = (device.image::<uchar4, _>(size)?, device.staging(size.width * size.height)?);
    let mut reads = Vec::new();
    for frame in 0..12 {
        if frame % 4 != 3 {
            staging.elements_mut()?.copy_from_slice(&picture(size, frame));
            texture.write_staged(&mut staging)?;
        } else {
            texture.write(&picture(size, frame))?;
        }
        reads.push(texture.read_later()?);
    }
    device.synchronize()?;
    for (mut read, frame) in reads.into_iter().zip(0..) {
        assert!(read.is_ready()?);
        assert!(read.wait()? == picture(size, frame), "frame {frame}");
    }
    Ok(())
}

spg_tests::on_both_apis!(
    a_shader_reads_one_part_of_a_buffer_and_writes_another,
    an_empty_buffer_binds_and_has_no_length,
);
