//! Waves of 32 lanes on CUDA, against plain Rust.

use spg::Result;
use spg::types::uint2;
use spg_tests::cuda;
use spg_tests::kernels::both_apis::waves_slang::{Diverge, Exchange, Leave, Vote};

/// What one wave of `diverge` gives.
fn diverged(values: &[u32]) -> Vec<u32> {
    let lanes = |keeps: &dyn Fn(u32) -> bool| -> Vec<usize> {
        (0..values.len()).filter(|&lane| !values[lane].is_multiple_of(7) && keeps(values[lane])).collect()
    };
    let of = |lanes: Vec<usize>| lanes.into_iter().map(|lane| values[lane]);
    let counts_in =
        |value: u32, round: u32| !(value >> round).is_multiple_of(4) && (0..=round).all(|it| (value >> it) % 8 != 1);
    let results = |(lane, &own): (usize, &u32)| {
        let before = |keeps: &dyn Fn(u32) -> bool| lanes(keeps).into_iter().filter(|&it| it < lane).collect::<Vec<_>>();
        let rounds = (0..6).filter(|&round| counts_in(own, round));
        let mut results = [
            values.iter().sum(),
            if own % 2 == 0 {
                of(before(&|it| it % 2 == 0)).sum()
            } else {
                of(lanes(&|it| it % 2 == 1)).fold(0, u32::max)
            },
            if own % 5 == 0 { 0 } else { lanes(&|it| it % 5 != 0).len() as u32 },
            lanes(&|_| true).iter().map(|lane| 1 << lane).sum(),
            rounds.map(|round| lanes(&|it| counts_in(it, round)).len() as u32).sum(),
            match own % 3 {
                0 => of(lanes(&|it| it % 3 == 0)).next().unwrap_or(0),
                _ => of(lanes(&|it| it % 3 != 0)).fold(0, |a, b| a ^ b),
            },
            before(&|it| it % 4 == own % 4).len() as u32,
            if before(&|_| true).is_empty() { 100 } else { lane as u32 },
        ];
        if own % 7 == 0 {
            results[1..].fill(0);
        }
        results
    };
    values.iter().enumerate().flat_map(results).collect()
}

#[test]
fn a_wave_operation_takes_the_lanes_that_came_the_same_way() -> Result<()> {
    let device = cuda();
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let values: Vec<u32> = (0..72).map(|_| random.u32(..1000)).collect();
        let (given, mut seen) = (device.buffer_from(&values)?, device.buffer::<u32>(8 * 72)?);
        device.run(|cx| cx.launch_over(1, Diverge { given: given.buffer(), seen: seen.buffer_mut() }))?;
        let expected: Vec<u32> = values.chunks(32).flat_map(diverged).collect();
        for (thread, (seen, expected)) in seen.read()?.chunks(8).zip(expected.chunks(8)).enumerate() {
            assert_eq!(seen, expected, "seed {seed}, thread {thread}");
        }
    }
    Ok(())
}

#[test]
fn a_vote_on_a_flag_is_not_inverted() -> Result<()> {
    let (device, values) = (cuda(), Vec::from_iter(0..32_u32));
    let (given, mut seen) = (device.buffer_from(&values)?, device.buffer::<uint2>(32)?);
    device.run(|cx| cx.launch_over(1, Vote { given: given.buffer(), seen: seen.buffer_mut() }))?;
    let flagged: u32 = values.iter().filter(|value| format!("{value:b}").contains("101")).map(|lane| 1 << lane).sum();
    assert_eq!(seen.read()?, [uint2(flagged, !flagged); 32]);
    Ok(())
}

#[test]
fn lanes_exchange_numbers_of_every_width() -> Result<()> {
    let (device, mut random) = (cuda(), fastrand::Rng::with_seed(1));
    let values: Vec<i32> = (0..32).map(|_| random.i32(-99..100)).collect();
    let (given, mut seen) = (device.buffer_from(&values)?, device.buffer::<f64>(8 * 32)?);
    device.run(|cx| cx.launch_over(1, Exchange { given: given.buffer(), seen: seen.buffer_mut() }))?;
    let least = f64::from(*values.iter().min().unwrap());
    for (lane, seen) in seen.read()?.chunks(8).enumerate() {
        let alike = (0..32).filter(|&other| values[other] & 3 == values[lane] & 3);
        let expected = [
            least,
            f64::from(values[..lane].iter().sum::<i32>()) / 4.0,
            values[(lane * 5 + 1) % 32].into(),
            -least,
            (values[lane ^ 1] + 1000 * values[lane / 4 * 4 + 2]).into(),
            1.0,
            alike.map(|other| 1_u32 << other).sum::<u32>().into(),
            values[..lane].iter().fold(32.0, |sign, &value| if value < 0 { -sign } else { sign }),
        ];
        assert_eq!(seen, expected, "lane {lane}");
    }
    Ok(())
}

#[test]
fn a_lane_that_has_returned_holds_up_no_barrier() -> Result<()> {
    let device = cuda();
    let mut seen = device.buffer::<u32>(64)?;
    device.run(|cx| cx.launch_over(1, Leave { rounds: 3, seen: seen.buffer_mut() }))?;
    let expected = (0..64_u32).map(|thread| {
        let rank = |round| (0..thread % 32).filter(|lane| lane % 8 > round).count() as u32;
        (0..(thread % 8).min(3)).map(rank).sum::<u32>() + if thread % 8 < 3 { 0 } else { 2000 }
    });
    assert_eq!(seen.read()?, expected.collect::<Vec<_>>());
    Ok(())
}
