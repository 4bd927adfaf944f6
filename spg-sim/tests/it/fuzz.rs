//! Seeded property tests. `SPG_FUZZ_SECONDS` makes the one on PTX run for that long.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use fastrand::Rng;
use spg_sim::{Access, AddressMode, Array, Binding, Channel, Checks, Filter, Format, Launch, Memory, Module};
use spg_sim::{ReadMode, Resource, Sampler, Shape, Texels};

use crate::nvcc;

const HOSTILE: &[&str] = &[
    "0",
    "1",
    "-1",
    "31",
    "32",
    "64",
    "255",
    "65536",
    "2147483647",
    "4294967295",
    "9223372036854775807",
    "0x8000000000000000",
    "0f7FC00000",
    "0fFF800000",
    "0f7F7FFFFF",
    "1e400",
    "pred",
    "b8",
    "s8",
    "u16",
    "s64",
    "b128",
    "f16x2",
    "f64",
    "v4",
    "v8",
    "sat",
    "ftz",
    "shared",
    "local",
    "param",
    "reg",
    "_",
    "{",
    "}",
    "[",
    "(",
    "\"",
    "/*",
    "é",
    "",
];

/// Each kernel of a file as a module of its own, with the file's variables and device functions.
fn single_kernels(ptx: &str) -> Vec<String> {
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim().starts_with(".loc\t");
    let text = ptx.split(".section").next().unwrap().lines().filter(is_code).collect::<Vec<_>>().join("\n");
    let mut pieces = text.split(".visible .entry");
    let mut common = pieces.next().unwrap().to_owned();
    let bodies = pieces.map(|piece| {
        let (body, rest) = piece.split_at(piece.find("ret;\n}").map_or(piece.len(), |at| at + "ret;\n}".len()));
        common.push_str(rest);
        body
    });
    bodies.collect::<Vec<_>>().iter().map(|body| format!("{common}\n.entry{body}")).collect()
}

fn mutate(text: &str, random: &mut Rng) -> String {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let kernel = lines.iter().position(|line| line.starts_with(".entry")).unwrap();
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !"%$_".contains(c);
    for _ in 0..random.usize(1..4) {
        let range = if random.u8(..4) == 0 { 0..lines.len() } else { kernel..lines.len() };
        let (at, other) = (random.usize(range.clone()), random.usize(range));
        let (line, donor) = (lines[at].clone(), lines[other].clone());
        let mut word = |line: &str| {
            random
                .choice(line.split(is_separator).filter(|word| !word.is_empty()).collect::<Vec<_>>())
                .unwrap_or("")
                .to_owned()
        };
        let (old, new) = (word(&line), word(&donor));
        lines[at] = match random.u8(..10) {
            0 => String::new(),
            1 => donor,
            2 => format!("{line}\n{donor}"),
            3..6 => line.replacen(&old, &new, 1),
            _ => line.replacen(&old, random.choice(HOSTILE).unwrap(), 1),
        };
    }
    lines.join("\n")
}

/// Loads a module and runs its kernels on the arguments of the conformance kernels. Says whether any was launched.
fn exercise(ptx: &str, random: &mut Rng) -> bool {
    let Ok(module) = Module::load(ptx) else { return false };
    let buffers = [120 * 256, 65536, 1024, 1024].map(|size| Memory::new(size).unwrap());
    let noise: Vec<_> = std::iter::repeat_with(|| random.u8(..)).take(buffers[0].size()).collect();
    buffers[0].write(0, &noise).unwrap();
    buffers[3].write(0, bytemuck::cast_slice(&[1f32.to_bits(), 9f32.to_bits(), random.u32(..), 4])).unwrap();

    let [width, height, depth] = [(); 3].map(|()| random.u32(1..9));
    let shapes = [
        Shape::D1 { width },
        Shape::D2 { width, height },
        Shape::D3 { width, height, depth },
        Shape::Layered2D { width, height, layers: depth },
    ];
    let channel = random.choice([Channel::U8, Channel::I8, Channel::I16, Channel::F16, Channel::F32]).unwrap();
    let array = Array::new(random.choice(shapes).unwrap(), Format { channel, channels: 1 << random.u32(..3) }).unwrap();
    array.write(0, &noise[..array.size()]).unwrap();
    let sampler = Sampler {
        filter: if random.bool() { Filter::Linear } else { Filter::Point },
        address: [(); 3].map(|()| {
            random.choice([AddressMode::Clamp, AddressMode::Border, AddressMode::Wrap, AddressMode::Mirror]).unwrap()
        }),
        normalized_coordinates: random.bool(),
        read: ReadMode::NormalizedFloat,
    };
    let image = match ptx.contains("suld") || ptx.contains("sust") {
        true => Resource::Surface { array: &array, access: Access::Fill },
        false => Resource::Texture { texels: Texels::Array(&array), sampler },
    };
    let resources =
        buffers.iter().map(|memory| Resource::Buffer { memory, range: 0..memory.size(), access: Access::Write });
    let bind = |(index, resource)| Binding { name: "any", offset: Some(8 * index), resource };
    let bindings: Vec<_> = resources.chain([image]).enumerate().map(bind).collect();
    let (block, checks) = (
        [random.u32(1..=128), 1, 1],
        Checks { strict: random.bool(), nan: random.bool(), step_limit: 50_000, ..Checks::default() },
    );
    let launch = Launch {
        grid: [random.u32(1..3), 1, 1],
        block,
        shared_bytes: 1024,
        params: &[0; 40],
        bindings: &bindings,
        reads_outputs: random.bool(),
        checks,
    };

    let names = ptx.split(".entry ").skip(1).filter_map(|rest| rest.split('(').next());
    let kernels = names.filter_map(|name| module.kernel(name).ok());
    let outcomes: Vec<_> = kernels.map(|kernel| kernel.launch_capturing(&launch, &mut Vec::new())).collect();
    !outcomes.is_empty()
}

#[test]
fn mutated_ptx_never_panics() {
    let seconds = std::env::var("SPG_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let files: &[_] = if seconds == 0 {
        &["control", "image", "integer"]
    } else {
        &["control", "image", "integer", "float", "half", "sm90", "warp"]
    };
    let compile =
        |file: &&str| single_kernels(&nvcc::compile(&format!("{file}.cu"), &["-lineinfo", "-arch=compute_90"]));
    let corpus: Vec<_> = files.iter().flat_map(compile).collect();
    let (deadline, mut launched) = (Instant::now() + Duration::from_secs(seconds), 0);
    let mut seed = 0;
    while seed < 1000 || Instant::now() < deadline {
        let mut random = Rng::with_seed(seed);
        let ptx = mutate(random.choice(&corpus).unwrap(), &mut random);
        let outcome = catch_unwind(AssertUnwindSafe(|| exercise(&ptx, &mut random)));
        launched += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed} panicked on:\n{ptx}")));
        seed += 1;
    }
    println!("{seed} mutants, of which {launched} were launched");
    assert!(launched > seed / 10, "only {launched} of {seed} mutants got as far as a launch");
}

#[test]
fn memory_behaves_like_a_byte_vector() {
    let mut random = Rng::with_seed(1);
    let (memory, mut model) = (Memory::new(37).unwrap(), vec![0; 37]);
    for _ in 0..2000 {
        let start = random.usize(..=37);
        let range = start..random.usize(start..=37);
        let mut bytes: Vec<_> = range.clone().map(|_| random.u8(..)).collect();
        match random.u8(..3) {
            0 => {
                memory.write(start, &bytes).unwrap();
                model[range].copy_from_slice(&bytes);
            }
            1 => {
                memory.fill(range.clone(), start as u8).unwrap();
                model[range].fill(start as u8);
            }
            _ => {
                memory.read(start, &mut bytes).unwrap();
                assert_eq!(bytes, model[range]);
            }
        }
    }
}
