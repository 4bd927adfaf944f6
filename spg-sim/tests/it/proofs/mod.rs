//! Holds the prover to the simulator, on generated kernels and arguments. `SPG_FUZZ_SECONDS` keeps it going.
//!
//! For each launch it looks for the smallest buffer that is proved and the largest that is refused, since a prover that
//! is wrong is wrong there first.

mod awkward;
mod huge;
mod kernels;

use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use spg_abi::footprint::Footprint;
use spg_abi::{Location, ResourceKind, ResourceType, Slot};
use spg_proof::{Prover, Verdict};
use spg_sim::{Access, Array, Binding, Channel, Checks, ErrorKind, Format, Memory, Resource, Shape};

use crate::nvcc;

const KERNELS_A_FILE: usize = 120;
const LAUNCHES_A_KERNEL: usize = 6;
const MOST_ELEMENTS: usize = 1 << 12;

struct Arguments {
    grid: [u32; 3],
    block: [u32; 3],
    params: Vec<u8>,
    image: [usize; 2],
}

struct Kernel {
    simulated: spg_sim::Kernel,
    footprint: Arc<Footprint>,
    /// What to print if it fails.
    source: String,
}

#[derive(Debug, Default)]
struct Tally {
    kernels: usize,
    proved: usize,
    wrong: usize,
    unknown: usize,
}

#[test]
fn no_correct_launch_is_refused_and_no_wrong_one_is_proved() {
    let setting = |name| std::env::var(name).map_or(0, |number| number.parse().unwrap());
    let (deadline, mut seed) =
        (Instant::now() + Duration::from_secs(setting("SPG_FUZZ_SECONDS")), setting("SPG_FUZZ_SEED"));
    let mut tally = Tally::default();
    while tally.kernels == 0 || Instant::now() < deadline {
        check_file(seed, &mut tally);
        seed += 1;
    }
    println!("{tally:?}");
    // A prover that never decides would pass the rest.
    assert!(tally.proved > tally.unknown && tally.wrong > tally.unknown, "{tally:?}");
}

fn check_file(seed: u64, tally: &mut Tally) {
    let mut random = Rng::with_seed(seed);
    let sources: Vec<_> = (0..KERNELS_A_FILE).map(|index| kernels::kernel(&format!("k{index}"), &mut random)).collect();
    let ptx = compiled(&sources.concat(), if seed % 4 == 3 { &["--use_fast_math"] } else { &[] });

    let (code, files) = ptx.split_at(ptx.find("\t.file").unwrap());
    let (head, entries) = code.split_once(".visible .entry").unwrap();
    for (entry, (index, source)) in entries.split(".visible .entry").zip(sources.iter().enumerate()) {
        for entry in [entry.to_owned(), kernels::mutated(entry, &mut random)] {
            let source = format!("seed {seed}:\n{source}{entry}");
            let Some(kernel) = Kernel::load(&format!("{head}.visible .entry{entry}{files}"), index, source) else {
                continue;
            };
            (0..LAUNCHES_A_KERNEL).for_each(|_| kernel.check(&Arguments::random(&mut random), &mut random, tally));
            tally.kernels += 1;
        }
    }
}

/// For a kernel whose first three parameters are resources.
fn footprint(module: &spg_ptx::Module, name: &str) -> Arc<Footprint> {
    let ty = ResourceType { kind: ResourceKind::Pointer { pointee: None }, writes: true, descriptor: None };
    let (path, declaration, location) = (String::new(), String::new(), Location::default());
    let first = Slot { is_write_only: false, path, declaration, location, offset: 0, ty };
    let slots = [0, 8, 16].map(|offset| Slot { offset, ..first.clone() });
    spg_ptx::footprint(module, module.function(name).unwrap(), &slots).into()
}

/// The PTX of these kernels.
fn compiled(kernels: &str, flags: &[&str]) -> String {
    let file = tempfile::Builder::new().suffix(".cu").tempfile().unwrap();
    std::fs::write(&file, kernels::PRELUDE.to_owned() + kernels).unwrap();
    nvcc::compile(file.path().to_str().unwrap(), &[&["-lineinfo", "-w", "-arch=compute_90a"], flags].concat())
}

impl Arguments {
    fn random(random: &mut Rng) -> Self {
        let mut number = || match random.u8(..24) {
            0 => i64::from(i32::MAX) - random.i64(..4).rem_euclid(4),
            1 => -random.i64(0..6),
            2 => 1 << random.u32(8..34),
            3..10 => random.i64(1..5),
            _ => random.i64(1..40),
        };
        let mut params = vec![0; 24];
        params.extend(number().to_le_bytes());
        (0..3).for_each(|_| params.extend((number() as i32).to_le_bytes()));
        let (margin, step, pitch) = (number() as i16 % 5, number() as u8, number() as i32);
        let scales = [0.5, 1.0, 1.0 / 3.0, 0.1, 2.5, -0.75, 0.0, 1e20, f32::NAN, random.f32() * 4.0];
        params.extend(random.choice(scales).unwrap().to_le_bytes());
        params.extend(margin.to_le_bytes().into_iter().chain([step, 0]));
        params.extend(pitch.wrapping_mul(if random.u8(..4) == 0 { 1 } else { 4 }).to_le_bytes());
        Self {
            grid: [random.u32(1..5), random.u32(1..3), 1],
            block: [random.choice([1, 3, 4, 8, 16]).unwrap(), random.u32(1..4), 1],
            params,
            image: [random.usize(1..80), random.usize(1..80)],
        }
    }
}

impl Kernel {
    /// `None` if a mutation has made it invalid.
    fn load(ptx: &str, index: usize, source: String) -> Option<Self> {
        let (name, module) = (format!("k{index}"), spg_ptx::parse(ptx).ok()?);
        let footprint = footprint(&module, &name);
        Some(Self { simulated: spg_sim::Module::load(ptx).ok()?.kernel(&name).ok()?, footprint, source })
    }

    fn check(&self, arguments: &Arguments, random: &mut Rng, tally: &mut Tally) {
        let mut prover = Prover::new(self.footprint.clone());
        let sizes: Vec<usize> = (0..=MOST_ELEMENTS).collect();
        let mut judge = |elements| arguments.judged(elements, |launch| prover.judge(launch));
        let first_proved = sizes.partition_point(|&elements| judge(elements) != Verdict::Proved);
        let first_accepted = sizes.partition_point(|&elements| matches!(judge(elements), Verdict::Wrong(_)));
        let mut tried = vec![first_proved.min(MOST_ELEMENTS), first_accepted.saturating_sub(1)];
        tried.dedup();
        for (elements, verdict) in tried.into_iter().map(|elements| (elements, judge(elements))).collect::<Vec<_>>() {
            let outcome = self.simulate(arguments, elements, random);
            let Arguments { grid, block, params, image } = arguments;
            let case = format!("{}\n{verdict:?} of {grid:?} {block:?} {params:?} {image:?} {elements}", self.source);
            match (&verdict, outcome) {
                (_, Err(error)) if !matches!(error.kind(), ErrorKind::OutOfBounds | ErrorKind::Misaligned) => continue,
                (Verdict::Proved, Err(error)) => panic!("{case}, but: {error}"),
                (Verdict::Wrong(_), Ok(_)) => panic!("{case}, but it ran"),
                (Verdict::Unknown(unproved), Err(error)) if self.footprint.is_whole => {
                    let line = |&index: &usize| self.footprint.locations[self.footprint.accesses[index].location].line;
                    assert!(
                        unproved.iter().map(line).any(|it| it == error.location().unwrap().line),
                        "{case}: {error}"
                    );
                }
                (_, Ok(out)) => {
                    let written: Vec<usize> = (0..elements).filter(|&index| out[index] != 0).collect();
                    for index in random.choose_multiple(written, 2) {
                        let may_write = arguments.judged(elements, |it| prover.may_write(it, 0, [4 * index, 0, 0]));
                        assert!(may_write, "{case}, but it wrote element {index}");
                    }
                }
                (_, Err(_)) => {}
            }
            *match verdict {
                Verdict::Proved => &mut tally.proved,
                Verdict::Wrong(_) => &mut tally.wrong,
                Verdict::Unknown(_) => &mut tally.unknown,
            } += 1;
        }
    }

    /// Runs it on random data, and gives the buffer that it writes.
    fn simulate(&self, arguments: &Arguments, elements: usize, random: &mut Rng) -> spg_sim::Result<Vec<i32>> {
        let &Arguments { grid, block, ref params, image: [width, height] } = arguments;
        let (out, data) = (Memory::new(4 * elements)?, Memory::new(4 * kernels::DATA)?);
        let most = random.choice([1, 8, 1000, i32::MAX]).unwrap();
        let numbers: Vec<i32> = (0..kernels::DATA).map(|_| random.i32(-most / 8..most)).collect();
        data.write(0, bytemuck::cast_slice(&numbers))?;
        let shape = Shape::D2 { width: width as u32, height: height as u32 };
        let array = Array::new(shape, Format { channel: Channel::I32, channels: 1 })?;
        let resources = [
            Resource::Buffer { memory: &out, range: 0..out.size(), access: Access::Write },
            Resource::Buffer { memory: &data, range: 0..data.size(), access: Access::Read },
            Resource::Surface { array: &array, access: Access::Write },
        ];
        let binding = |(resource, offset)| Binding { name: "", offset: Some(offset), resource };
        let bindings: Vec<_> = resources.into_iter().zip([0, 8, 16]).map(binding).collect();
        let checks = Checks { step_limit: 100_000, ..Checks::default() };
        self.simulated.launch(&spg_sim::Launch {
            grid,
            block,
            params,
            bindings: &bindings,
            checks,
            ..Default::default()
        })?;
        let mut written = vec![0; elements];
        out.read(0, bytemuck::cast_slice_mut(&mut written)).map(|()| written)
    }
}

impl Arguments {
    fn judged<R>(&self, elements: usize, judge: impl FnOnce(&spg_proof::Launch<'_>) -> R) -> R {
        let &Self { grid, block, ref params, image: [width, height] } = self;
        let buffer = |elements| spg_proof::Resource::Buffer { start: 0, bytes: 4 * elements };
        let resources = [buffer(elements), buffer(kernels::DATA), spg_proof::Resource::Image([4 * width, height, 1])];
        judge(&spg_proof::Launch {
            grid,
            block,
            is_counted: false,
            shared_bytes: 0,
            data: params,
            resources: &resources,
        })
    }
}
