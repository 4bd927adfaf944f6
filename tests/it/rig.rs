//! The example rig, against the same pipeline on the host in double precision.

#[path = "../../examples/rig/node.rs"]
mod node;

use std::array::from_fn;

use node::Rig;
use spg::prelude::*;
use spg::{DeviceKind, Result, SimulatorOptions};
use spg_tests::{counts, kernels};

use crate::nodes::picture::Picture;

const SIDE: usize = 64;

struct HostCamera {
    /// The channel of each of the first four pixels.
    mosaic: [usize; 4],
    size: Size2D,
    gain: f64,
    color: Vec<[f64; 3]>,
}

impl HostCamera {
    fn channel(&self, x: usize, y: usize) -> usize {
        self.mosaic[y % 2 * 2 + x % 2]
    }

    fn capture(&self, photo: &Picture, light: f64, shift: usize) -> Vec<u16> {
        let pixel = |x, y| photo.at((100 + shift + 3 * x) as isize, (50 + 3 * y) as isize)[self.channel(x, y)];
        let Size2D { width, height } = self.size;
        (0..width * height).map(|at| (f64::from(pixel(at % width, at / width)) * 16.0 * light) as u16).collect()
    }

    /// A pixel keeps its own colour, and gets the mean of its neighbours of each other one.
    fn develop(&mut self, raw: &[u16]) {
        let Size2D { width, height } = self.size;
        let around = |at: usize, side: usize| [at.abs_diff(1), at, side - 1 - (side - 1).abs_diff(at + 1)];
        let color = |x: usize, y: usize, channel: usize| {
            let mut places: Vec<_> =
                around(y, height).into_iter().flat_map(|y| around(x, width).map(|x| (x, y))).collect();
            places.retain(|&place| {
                self.channel(place.0, place.1) == channel && (self.channel(x, y) != channel || place == (x, y))
            });
            let mean = places.iter().map(|(x, y)| f64::from(raw[y * width + x])).sum::<f64>() / places.len() as f64;
            (mean * self.gain / 4095.0).min(1.0)
        };
        self.color = (0..width * height).map(|at| from_fn(|channel| color(at % width, at / width, channel))).collect();
        let total: f64 = self.color.iter().map(|[r, g, b]| 0.2126 * r + 0.7152 * g + 0.0722 * b).sum();
        self.gain = (self.gain * (0.18 * self.color.len() as f64 / total).sqrt()).clamp(0.125, 64.0);
    }

    fn planes(&self) -> impl Iterator<Item = f64> {
        let taps = |at: usize, side: usize| {
            let place = ((at as f64 + 0.5) / SIDE as f64 * side as f64 - 0.5).clamp(0.0, side as f64 - 1.0);
            [(place.floor() as usize, 1.0 - place.fract()), (place.ceil() as usize, place.fract())]
        };
        (0..3 * SIDE * SIDE).map(move |at| {
            let (columns, rows) = (taps(at % SIDE, self.size.width), taps(at / SIDE % SIDE, self.size.height));
            let texel = |x: usize, y: usize| self.color[y * self.size.width + x][at / (SIDE * SIDE)];
            2.0 * rows.iter().flat_map(|&(y, v)| columns.map(|(x, u)| u * v * texel(x, y))).sum::<f64>() - 1.0
        })
    }
}

/// Points on a lattice of eighths of a metre, which floats hold exactly, with some that are no numbers.
fn sweep(random: &mut fastrand::Rng, length: usize) -> Vec<float4> {
    let mut within = |metres: i16| match random.u8(..50) {
        0 => f32::NAN,
        _ => f32::from(random.i16(-8 * metres..8 * metres)) / 8.0,
    };
    (0..length).map(|_| float4(within(20), within(20), within(4), 1.0)).collect()
}

fn grid_of(sweeps: &[Vec<float4>]) -> Vec<u32> {
    let mut grid = vec![0; 32 * 32];
    for point in sweeps.iter().flatten() {
        if [point.x, point.y].iter().all(|at| (-16.0..16.0).contains(at)) && (-1.0..3.0).contains(&point.z) {
            grid[(point.y + 16.0) as usize * 32 + (point.x + 16.0) as usize] += 1;
        }
    }
    grid
}

#[test]
fn the_rig_agrees_with_the_host() -> Result<()> {
    for device in [spg_tests::cuda(), Device::simulator(SimulatorOptions::default().strict(true))] {
        let (mut rig, photo, mut random) = (Rig::new(&device)?, Picture::photograph(), fastrand::Rng::with_seed(1));
        let camera =
            |mosaic, width, height| HostCamera { mosaic, size: Size2D { width, height }, gain: 1.0, color: Vec::new() };
        let (mut cameras, mut sweeps) = ([camera([0, 1, 1, 2], 70, 45), camera([2, 1, 1, 0], 33, 50)], Vec::new());
        for tick in 0..14 {
            let delivers = [tick % 4 != 3, tick % 2 == 1];
            for (index, (ports, camera)) in [&rig.front, &rig.rear].into_iter().zip(&mut cameras).enumerate() {
                if delivers[index] {
                    let raw = camera.capture(&photo, if tick < 7 { 0.9 } else { 0.05 }, 5 * tick);
                    rig.graph.upload(ports.raw, camera.size, &raw)?;
                    camera.develop(&raw);
                }
            }
            if tick % 3 == 1 {
                let length = if tick == 7 { 0 } else { random.usize(500..3000) };
                rig.graph.upload(rig.sweep, length, sweeps.push_mut(sweep(&mut random, length)))?;
            }
            rig.graph.run()?;

            assert_eq!((rig.graph.is_new(rig.images), rig.graph.is_new(rig.grid)), (tick > 0, tick % 3 == 1));
            if tick == 0 {
                continue;
            }
            for (ports, camera) in [&rig.front, &rig.rear].into_iter().zip(&cameras) {
                let gain = f64::from(rig.graph.get(ports.exposure)?.read()?[0].gain);
                assert!((gain / camera.gain - 1.0).abs() < 1e-4, "tick {tick}: {gain} for {}", camera.gain);
            }
            let images = rig.graph.get(rig.images)?;
            assert_eq!(images.shape().lengths(), [2, 3, SIDE, SIDE]);
            for (found, expected) in images.read()?.into_iter().zip(cameras.iter().flat_map(HostCamera::planes)) {
                // The texture unit's weights have eight bits, and a half has eleven.
                assert!((found.to_f64() - expected).abs() < 0.005, "tick {tick}: {found} for {expected}");
            }
            assert_eq!(rig.graph.get(rig.grid)?.read()?, grid_of(&sweeps[sweeps.len().saturating_sub(2)..]));
        }
    }
    Ok(())
}

/// A read-back would end the replay, and with it the one submission of each frame.
#[test]
fn a_steady_frame_of_the_rig_allocates_nothing_and_reads_nothing_back() -> Result<()> {
    let device = spg_tests::steady::<Cuda>();
    let (mut rig, mut random) = (Rig::new(&device)?, fastrand::Rng::with_seed(2));
    let (size, raw) = (Size2D { width: 8, height: 8 }, [500; 64]);
    let mut run = |ticks: std::ops::Range<usize>| {
        ticks.into_iter().try_for_each(|tick| {
            rig.graph.upload(rig.front.raw, size, &raw)?;
            if tick % 2 == 0 {
                rig.graph.upload(rig.rear.raw, size, &raw)?;
            }
            if tick % 3 == 0 {
                let length = if tick < 12 { 900 + tick } else { random.usize(950..1100) };
                rig.graph.upload(rig.sweep, length, &sweep(&mut random, length))?;
            }
            rig.graph.run()
        })
    };
    run(0..30)?;
    let [allocations, objects, submissions] = counts(&device);
    run(30..180)?;
    let replays = if device.info().kind() == DeviceKind::Simulator { 0 } else { 150 };
    assert_eq!(counts(&device), [allocations, objects, submissions + replays]);
    Ok(())
}
