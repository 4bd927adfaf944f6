//! Runs the conformance kernels and compares their outputs with those recorded on a GPU by `examples/record`.

mod cases;
mod inputs;

use std::fs::File;
use std::io::Read;

use spg_sim::{Access, Array, Binding, Checks, Kernel, Launch, Memory, Module, Resource, Result, Texels};

use self::cases::{Backing, Case, MAX_COLUMNS, Outcome, PITCH, SCRATCH_WORDS, SHARED_BYTES, UNITS};
use self::inputs::{THREADS, rows};
use crate::nvcc;

fn memory(bytes: &[u8]) -> Memory {
    let memory = Memory::new(bytes.len()).unwrap();
    memory.write(0, bytes).unwrap();
    memory
}

fn download<T: bytemuck::Pod>(memory: &Memory) -> Vec<T> {
    let mut bytes = vec![0; memory.size()];
    memory.read(0, &mut bytes).unwrap();
    bytemuck::pod_collect_to_vec(&bytes)
}

/// Runs in strict mode, which must find nothing but in the kernel that reads exited lanes on purpose.
fn simulate(kernel: &Kernel, case: &Case) -> Result<Outcome> {
    let (rows, scratch) = (memory(bytemuck::cast_slice(&rows())), memory(bytemuck::cast_slice(&case.scratch)));
    let (columns, rules) = (Memory::new(MAX_COLUMNS * THREADS * 4)?, Memory::new(MAX_COLUMNS * 16)?);
    let buffer = |memory, access| Resource::Buffer { memory, range: 0..memory.size(), access };
    let mut resources = vec![buffer(&rows, Access::Read)];
    resources.extend([&columns, &rules, &scratch].map(|memory| buffer(memory, Access::Write)));

    let mut texels = case.image.map(|image| image.bytes()).unwrap_or_default();
    let (linear, mut array) = (memory(&texels), None);
    if let Some(image) = case.image {
        let (memory, format) = (&linear, image.format);
        let source = match image.backing {
            Backing::Array(shape) => {
                let array = array.insert(Array::new(shape, format)?);
                array.write(0, &texels)?;
                Texels::Array(array)
            }
            Backing::Linear { .. } => Texels::Linear { memory, range: 0..memory.size(), format },
            Backing::Pitched { width, height } => {
                Texels::Pitched { memory, offset: 0, width, height, pitch: PITCH, format }
            }
        };
        resources.push(match (image.sampler, source) {
            (None, Texels::Array(array)) => Resource::Surface { array, access: Access::Write },
            (sampler, texels) => Resource::Texture { texels, sampler: sampler.unwrap() },
        });
    }
    let names = ["rows", "words", "rules", "scratch", "image"].into_iter().zip((0..).step_by(8));
    let bindings: Vec<_> =
        names.zip(resources).map(|((name, at), resource)| Binding { name, offset: Some(at), resource }).collect();
    let strict = case.name != "collectives_after_exits";
    let (&Case { grid, block, .. }, checks) = (case, Checks { strict, ..Checks::default() });
    kernel.launch(&Launch {
        grid,
        block,
        shared_bytes: SHARED_BYTES,
        params: &[0; 40],
        bindings: &bindings,
        checks,
        ..Launch::default()
    })?;

    let mut surface = Vec::new();
    if let Some(Resource::Surface { array, .. }) = bindings.last().map(|binding| &binding.resource) {
        array.read(0, &mut texels)?;
        surface = bytemuck::pod_collect_to_vec(&texels);
    }
    Ok(Outcome { rules: download(&rules), columns: download(&columns), scratch: download(&scratch), surface })
}

/// `Kind` in conformance.cuh.
const NEAR_FLOAT: u32 = 2;
const NEAR_DOUBLE: u32 = 3;
const UPPER_HALF: u32 = 4;

/// A line for each column, and for the memory after them, in which the simulator differs from the GPU.
fn differences(outcome: &Outcome, recorded: &[u32]) -> Vec<String> {
    let simulated = outcome.words();
    if simulated.len() != recorded.len() {
        return vec![format!("{} words, but {} were recorded: record again", simulated.len(), recorded.len())];
    }
    let used = (simulated.len() - SCRATCH_WORDS - outcome.surface.len()) / THREADS;
    let column = |column: usize| {
        let [kind, line, relative, absolute] = outcome.rules[..used].get(column).copied().unwrap_or_default();
        let value = |words: &[u32], at: usize| match kind {
            NEAR_DOUBLE => f64::from_bits(u64::from(words[at]) | u64::from(words[at + THREADS]) << 32),
            _ => f32::from_bits(words[at]).into(),
        };
        let agrees = |at: usize| match (kind, value(&simulated, at), value(recorded, at)) {
            (UPPER_HALF, ..) => true,
            (NEAR_FLOAT | NEAR_DOUBLE, ours, theirs) => {
                let bound = f64::from(f32::from_bits(absolute)) + f64::from(f32::from_bits(relative)) * theirs.abs();
                ours == theirs
                    || (ours.is_nan() && theirs.is_nan())
                    || (theirs.is_finite() && (ours - theirs).abs() <= bound)
            }
            _ => simulated[at] == recorded[at],
        };
        let wrong: Vec<_> = (column * THREADS..simulated.len()).take(THREADS).filter(|&at| !agrees(at)).collect();
        let example = |&at: &usize| format!("[{}] {:#x} for {:#x}", at % THREADS, simulated[at], recorded[at]);
        let examples: Vec<_> = wrong.iter().take(4).map(example).collect();
        let place = if column < used { format!("line {line}, column {column}") } else { "memory".to_owned() };
        (!wrong.is_empty()).then(|| format!("{place}: {} differ: {}", wrong.len(), examples.join(", ")))
    };
    (0..simulated.len().div_ceil(THREADS)).filter_map(column).collect()
}

fn conforms(name: &str, rewrite: fn(String) -> String) {
    let unit = UNITS.iter().find(|unit| unit.name == name).unwrap();
    let ptx = rewrite(nvcc::compile(unit.file, unit.flags));
    let module = Module::load(&ptx).unwrap();
    let path = nvcc::tests_dir().join("recordings").join(name).with_extension("zip");
    let mut recordings = zip::ZipArchive::new(File::open(path).unwrap()).unwrap();
    let (mut failures, mut compared) = (Vec::new(), 0);
    for entry in spg_ptx::parse(&ptx).unwrap().entries() {
        let kernel = module.kernel(&entry.name);
        for case in cases::cases(unit, &entry.name) {
            let mut recorded = Vec::new();
            recordings.by_name(&case.name).expect(&case.name).read_to_end(&mut recorded).unwrap();
            let found = match kernel.clone().and_then(|kernel| simulate(&kernel, &case)) {
                Ok(outcome) => differences(&outcome, &bytemuck::pod_collect_to_vec(&recorded)),
                Err(error) => vec![error.to_string()],
            };
            failures.extend(found.into_iter().map(|difference| format!("{}: {difference}", case.name)));
            compared += 1;
        }
    }
    assert!(failures.is_empty(), "the simulator differs from the GPU:\n{}", failures.join("\n"));
    assert_eq!(compared, recordings.len(), "some recordings have no kernel");
}

#[test]
fn printed_ptx_does_the_same() {
    for name in ["control", "control_debug", "sm90"] {
        conforms(name, |ptx| spg_ptx::print(&spg_ptx::parse(&ptx).unwrap()).unwrap());
    }
}

macro_rules! units {
    ($($name:ident)*) => {
        $(#[test]
        fn $name() {
            conforms(stringify!($name), |ptx| ptx);
        })*

        #[test]
        fn every_unit_has_a_test() {
            assert_eq!(UNITS.iter().map(|unit| unit.name).collect::<Vec<_>>(), [$(stringify!($name)),*]);
        }
    };
}

units!(integer float half maths control control_debug warp warp_sm90 sm90 image);
