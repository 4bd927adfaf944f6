//! Eight threads that share both devices and some resources, each doing a seeded series of everything.
//!
//! Every shared picture is flat between frames and uneven within one, so a frame or transfer that is cut into shows.

use std::thread;

use fastrand::Rng;
use spg::prelude::*;
use spg::{Output, Result, Variable};
use spg_tests::kernels::graphs::constant_cu::{AddLevel, LEVEL};

use super::nodes::*;

const THREADS: u64 = 8;

/// The value of a picture that must be flat.
#[track_caller]
fn flat(texels: &[f32]) -> f32 {
    assert!(texels.iter().all(|&texel| texel == texels[0]), "it saw part of another thread's work: {texels:?}");
    texels[0]
}

/// One thread's handles to what all share on one device.
struct Shared<A> {
    device: Device<A>,
    /// Overwritten by everybody.
    camera: Image<A>,
    /// Counts frames.
    total: Image<A>,
    counted: f32,
}

impl<A: Steps> Shared<A> {
    fn new(device: Device<A>) -> Result<Self> {
        Ok(Self { camera: device.image(SIZE)?, total: device.image(SIZE)?, device, counted: 0.0 })
    }

    fn share(&self) -> Result<Self> {
        let (camera, total) = (shared(&self.device, &self.camera)?, shared(&self.device, &self.total)?);
        Ok(Self { device: self.device.clone(), camera, total, counted: 0.0 })
    }

    fn act(&mut self, random: &mut Rng) -> Result<()> {
        let value = f32::from(random.u8(..));
        let texels = mapped(SIZE, 0.0, |_| value);
        match random.u8(..7) {
            0 => self.camera.write(&texels)?,
            1 => {
                let mut staging = self.device.staging(texels.len())?;
                staging.elements_mut()?.copy_from_slice(&texels);
                self.camera.write_staged(&mut staging)?;
            }
            2 => _ = flat(&self.camera.read()?),
            3 => assert!(flat(&self.total.read_later()?.wait()?) >= self.counted),
            4 => {
                // Adds 1 in two uneven parts.
                let rising = self.device.image_from(SIZE, &ramp(SIZE, 0.0))?;
                self.device.run(|cx| {
                    let falling = affine(cx, &rising, -1.0, 1.0)?;
                    [&rising, &falling].into_iter().try_for_each(|part| A::add_to(cx, part, &mut self.total))
                })?;
                self.counted += 1.0;
            }
            5 => {
                let difference = self.device.run(|cx| {
                    let negated = affine(cx, &self.camera, -1.0, 0.0)?;
                    sum(cx, &self.camera, Some(&negated))
                })?;
                assert_eq!(flat(&difference.read()?), 0.0, "the camera changed within a frame");
            }
            _ => {
                let size = Size2D { width: random.usize(1..70), height: random.usize(1..9) };
                let input = self.device.image_from(size, &ramp(size, value))?;
                let read = self.device.run(|cx| affine(cx, &input, 2.0, 0.0))?.read_later()?;
                drop(input);
                assert_eq!(read.wait()?, mapped(size, value, |x| 2.0 * x));
            }
        }
        Ok(())
    }
}

#[spg::node]
fn set_level(cx: &mut Frame<Cuda>, input: &Image<Cuda>, level: f32) -> Result<Image<Cuda>> {
    cx.set_constant(LEVEL, &level)?;
    affine(cx, input, 1.0, 0.0)
}

#[spg::node]
fn plus_level(cx: &mut Frame<Cuda>, input: &Image<Cuda>) -> Result<Buffer<f32, Cuda>> {
    let mut total: Buffer<f32, Cuda> = cx.convert(input)?;
    cx.launch_over(input.len(), AddLevel { length: input.len().try_into()?, total: total.buffer_mut() })?;
    Ok(total)
}

/// Sets a constant, takes the camera through Vulkan and back, subtracts the camera, and adds the constant.
struct RoundTrip {
    graph: Graph,
    level: Variable<f32>,
    output: Output<Buffer<f32, Cuda>>,
}

impl RoundTrip {
    fn new(cuda: &Shared<Cuda>, vulkan: &Device<Vulkan>) -> Result<Self> {
        let mut graph = Graph::new(&cuda.device);
        let (camera, level) = (graph.input("camera"), graph.variable(0.0));
        let copy = graph.add(SetLevelNode { input: camera, level: level.into() });
        let there = graph.hand_over(copy, vulkan);
        let negated = graph.add(AffineNode { input: there }.gain(-1.0));
        let back = graph.hand_over(negated, &cuda.device);
        let zeros = graph.add(SumNode { first: camera, second: Some(back) });
        let output = graph.add(PlusLevelNode { input: zeros });
        let output = graph.output(output);
        graph.feed(camera, &cuda.camera)?;
        Ok(Self { graph, level, output })
    }

    fn check(&mut self, level: f32) -> Result<()> {
        self.graph.set(self.level, level)?;
        self.graph.run()?;
        assert_eq!(flat(&self.graph.get(self.output)?.read()?), level);
        Ok(())
    }
}

/// Gives how many frames it added to each total.
fn take_part(seed: u64, mut cuda: Shared<Cuda>, mut vulkan: Shared<Vulkan>) -> Result<[f32; 2]> {
    let mut random = Rng::with_seed(seed);
    let mut round_trip = RoundTrip::new(&cuda, &vulkan.device)?;
    for _ in 0..150 {
        match random.u8(..20) {
            0 => round_trip = RoundTrip::new(&cuda, &vulkan.device)?,
            1..5 => round_trip.check(random.u8(..).into())?,
            5..13 => cuda.act(&mut random)?,
            _ => vulkan.act(&mut random)?,
        }
    }
    Ok([cuda.counted, vulkan.counted])
}

#[test]
fn eight_threads_share_devices_and_resources() -> Result<()> {
    let (cuda, vulkan) = (Shared::new(spg_tests::cuda())?, Shared::new(spg_tests::vulkan())?);
    let mut threads = Vec::new();
    for seed in 0..THREADS {
        let (cuda, vulkan) = (cuda.share()?, vulkan.share()?);
        threads.push(thread::spawn(move || take_part(seed, cuda, vulkan)));
    }
    let counts = threads.into_iter().map(|thread| thread.join().unwrap()).collect::<Result<Vec<_>>>()?;
    let expected = [0, 1].map(|api| counts.iter().map(|count| count[api]).sum::<f32>());
    assert_eq!([flat(&cuda.total.read()?), flat(&vulkan.total.read()?)], expected);
    Ok(())
}
