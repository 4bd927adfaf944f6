//! What becomes of a shader that goes past the end of something.

use spg::prelude::*;
use spg::{Api, ErrorKind, Proofs, Result, SimulatorOptions};
use spg_tests::kernels::both_apis::edges_slang::{Bump, Reach, Row, Spell, Stray, Tickets};
use spg_tests::{cuda, cuda_with, gpu, shared};

/// Runs `reach` on views in the middle of one buffer. Gives that buffer, the row, and what the shader saw.
fn reach(device: &Device<Cuda>, which: u32, at: i32) -> Result<(Vec<u32>, Vec<Row>, Vec<u32>)> {
    device.set_proofs(Proofs::Skipped);
    let mut whole = device.buffer_from(&[1_u32; 16])?;
    let (mut rows, mut seen) = (device.buffer::<Row>(1)?, device.buffer_from(&[9, 0])?);
    let [front, mut back] = whole.split_at_mut(8)?;
    let (from, mut to) = (front.view(2..6)?, back.view_mut(2..6)?);
    let (rows_field, seen_field) = (rows.buffer_mut(), seen.buffer_mut());
    let kernel = Reach { which, at, from: from.buffer(), to: to.buffer_mut(), rows: rows_field, seen: seen_field };
    device.run(|cx| cx.launch_over(1, kernel))?;
    Ok((whole.read()?, rows.read()?, seen.read()?))
}

#[test]
fn the_simulator_names_the_line_and_the_array_of_an_overrun() {
    let faults = [
        ("read", "`from`"),
        ("write", "`to`"),
        ("atomic update", "`to`"),
        ("write", "shared `tile`"),
        ("write", "`rows.cells`"),
        ("read", "an array"),
    ];
    for (which, (verb, array)) in (0..).zip(faults) {
        let simulator = || Device::simulator(SimulatorOptions::default());
        assert!(reach(&simulator(), which, 3).is_ok());
        // The last would wrap around to the start in 32 bits.
        for at in [4, -1, 1 << 30] {
            let error = reach(&simulator(), which, at).unwrap_err();
            let offset = 4 * i64::from(at);
            let words = format!("out-of-bounds {verb} of 4 bytes at offset {offset} of {array}, which has 16 bytes");
            assert!(error.kind() == ErrorKind::DeviceLost && error.message().contains(&words), "{error}");
            let location = error.location().unwrap();
            assert_eq!((&*location.file, location.line), ("kernels/both_apis/edges.slang", 13 + which));
        }
    }
}

#[test]
fn on_a_gpu_an_overrun_reaches_no_other_memory() -> Result<()> {
    let Some(device) = gpu(cuda_with(Proofs::Skipped)) else { return Ok(()) };
    for which in 0..6 {
        for at in [4, 5, -1, 1 << 30, i32::MIN] {
            let read = if matches!(which, 0 | 5) { 0 } else { 9 };
            assert_eq!(
                reach(&device, which, at)?,
                (vec![1; 16], vec![Row::default()], vec![read, 40]),
                "{which}, {at}"
            );
        }
    }
    Ok(())
}

#[test]
fn on_cuda_the_last_word_of_a_view_of_bytes_stops_at_its_end() -> Result<()> {
    let device = cuda();
    for length in 4..=8_usize {
        let (mut whole, mut seen) = (device.buffer_from(&[1_u8; 12])?, device.buffer::<u32>(2)?);
        let mut bytes = whole.view_mut(0..length)?;
        device.run(|cx| {
            cx.launch_over(length.div_ceil(4), Bump { bytes: bytes.buffer_mut(), seen: seen.buffer_mut() })
        })?;
        assert_eq!(whole.read()?, std::array::from_fn::<u8, 12, _>(|at| 1 + 2 * u8::from(at < length)));
        let last = std::array::from_fn(|at| u8::from(4 + at < length));
        assert_eq!(seen.read()?, [0x0101_0101, u32::from_le_bytes(last)]);
    }
    Ok(())
}

#[test]
fn strict_mode_lets_a_last_word_be_written_and_tells_the_true_size() -> Result<()> {
    let device = Device::simulator(SimulatorOptions::default().strict(true));
    let spell = |words: usize| {
        device.run(|cx| {
            let mut bytes = cx.buffer::<u8>(7)?;
            cx.launch_over(words, Spell { bytes: bytes.buffer_mut() }).map(|()| bytes)
        })
    };
    assert_eq!(spell(2)?.read()?, [1, 2, 3, 4, 1, 2, 3]);
    let error = spell(3).unwrap_err();
    assert!(error.message().contains("at offset 8 of `bytes`, which has 7 bytes"), "{error}");
    Ok(())
}

fn far_outside_a_texture_reads_give_zero_and_writes_do_nothing<A: Api>() -> Result<()> {
    let (device, white) = (shared::<A>(), [uchar4(255, 255, 255, 255); 4]);
    let far = [2, -1, 1 << 16, 1 << 28, 1 << 30, i32::MAX, i32::MIN];
    let places = device.buffer_from(&far.map(|far| [int2(far, 0), int2(1, far)]).concat())?;
    let read = device.image_from(LayeredSize2D { width: 2, height: 2, layers: 1 }, &white)?;
    let mut updated = device.image_from(Size2D { width: 2, height: 2 }, &white)?;
    let mut seen = device.buffer_from(&[float4(9.0, 9.0, 9.0, 9.0); 14])?;
    let kernel =
        Stray { places: places.buffer(), read: read.texture(), updated: updated.surface(), seen: seen.buffer_mut() };
    device.run(|cx| cx.launch_over(14, kernel))?;
    assert_eq!((seen.read()?, updated.read()?), (vec![float4::default(); 14], white.to_vec()));
    Ok(())
}

fn an_atomic_on_a_texture_gives_what_was_there<A: Api>() -> Result<()> {
    let device = shared::<A>();
    let mut counters = device.image_from(Size3D { width: 2, height: 2, depth: 3 }, &[100_u32; 12])?;
    let mut taken = device.buffer::<u32>(256)?;
    device.run(|cx| cx.launch_over(256, Tickets { counters: counters.surface(), taken: taken.buffer_mut() }))?;
    let mut taken = taken.read()?;
    taken.sort_unstable();
    assert_eq!(taken, (100..228).flat_map(|ticket| [ticket; 2]).collect::<Vec<_>>());
    assert_eq!(counters.read()?, [100, 100, 100, 100, 100, 100, 100, 100, 100, 228, 100, 228]);
    Ok(())
}

spg_tests::on_both_apis!(
    far_outside_a_texture_reads_give_zero_and_writes_do_nothing,
    an_atomic_on_a_texture_gives_what_was_there,
);
