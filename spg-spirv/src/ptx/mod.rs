//! Translates a shader into an ordinary CUDA kernel, for one choice of formats and samplers.
//!
//! Both APIs run the same SPIR-V, so a shader has one interface and one layout of its data. The PTX is plain: every
//! call is inlined, every value is a list of scalars in registers, and the driver's compiler does the optimising. Only
//! what constants decide is settled here: branches, and the rounds of a loop that asks to be unrolled.
//!
//! | the shader has | the kernel takes |
//! |---|---|
//! | blocks and uniforms | their bytes as its first parameter, or a pointer to them if they are many |
//! | a structured or byte-address buffer | a pointer and a length |
//! | a typed buffer, or a texture with atomics | a pointer and sides; texels are converted in code |
//! | a texture | a texture object for each sampler that meets it, and one with a border for loads |
//! | a writable texture | a surface object and sides; texels are converted in code |

mod arithmetic;
mod atomics;
mod ceilings;
mod composites;
mod contents;
mod copies;
mod flow;
mod images;
mod maths;
mod memory;
mod parameters;
mod pointers;
mod print;
mod sampling;
mod scopes;
mod texels;
mod translator;
mod types;
mod value;
mod variables;
mod waves;
mod writer;

use std::collections::{HashMap, HashSet};

use rspirv::dr::Module;
use rspirv::spirv::Word;
use spg_abi::{Backing, Class, Dtype, Interface, ResourceKind, Sampling, Scalar, Slot};

pub use self::parameters::Parameter;
use self::translator::Translator;
use self::variables::Findings;
use self::writer::Writer;
use crate::error::{Error, Result};
use crate::index::Index;
use crate::layout::Layout;
use crate::{parse, prune};

/// The lanes of a wave, on every NVIDIA GPU.
const WAVE: u32 = 32;
const MAX_THREADS: u64 = 1024;
const MAX_DEPTH: u32 = 64;

/// One entry point, checked against its interface.
pub struct Shader {
    module: Module,
    main: Word,
    /// The place of each function in the module.
    functions: HashMap<Word, usize>,
    /// Those that have wave operations, or call one that has.
    wave_functions: HashSet<Word>,
    layout: Layout,
    interface: Interface,
    slots: Vec<Slot>,
    workgroup: [u32; 3],
}

/// What a kernel must know about the resource in one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// A storage buffer, which may end within a word.
    Buffer {
        /// Its bytes after the last whole word.
        odd_bytes: u8,
    },
    /// A texture or a typed buffer.
    Texels(Backing, Dtype),
    /// A sampler.
    Sampler(Sampling),
}

/// What becomes of an access past the end of a storage buffer or an array. The kernel's parameters are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overrun {
    /// A read gives zero, and a write does nothing.
    Skipped,
    /// The kernel calls a function that only the simulator has, which ends the launch.
    Reported,
    /// It calls that function and goes on, for the guard to put its own code there.
    SkippedAndReported,
}

/// What a translation depends on.
#[derive(Clone, Copy, Debug)]
pub struct Variant<'a> {
    /// One for each slot of the interface.
    pub bound: &'a [Bound],
    /// Whether all groups are launched along x, and counted off into the grid that the shader sees.
    pub folds_grid: bool,
    /// What becomes of an overrun.
    pub overrun: Overrun,
}

/// A shader as a CUDA kernel.
pub struct Kernel {
    /// Its code, with the lines of the shader's source.
    pub ptx: String,
    /// Its own interface, in which resources keep the shader's names.
    pub interface: Interface,
    /// What each parameter of that interface must be given.
    pub parameters: Vec<Parameter>,
}

impl Shader {
    /// Also translates it once, so that what CUDA cannot run is refused before anything is bound.
    pub fn new(code: &[u8], interface: &Interface) -> Result<Self> {
        let mut module = parse::with_lines(code)?;
        let (main, workgroup) = prune::to_interface(&mut module, interface)?;
        let index = Index::new(&module);
        let layout = Layout::new(&index, interface, 0)?;
        let shader = Self {
            functions: module.functions.iter().zip(0..).filter_map(|(it, at)| Some((it.def_id()?, at))).collect(),
            wave_functions: waves::functions(&index),
            module,
            main,
            layout,
            interface: interface.clone(),
            slots: interface.slots(),
            workgroup,
        };
        shader.check_threads()?;
        let bound: Vec<Bound> = shader.slots.iter().map(|slot| simplest(&slot.ty.kind)).collect();
        shader.translate(Variant { bound: &bound, folds_grid: false, overrun: Overrun::Skipped })?;
        Ok(shader)
    }

    /// The kernel for what a launch binds.
    pub fn translate(&self, variant: Variant<'_>) -> Result<Kernel> {
        let index = Index::new(&self.module);
        let pass = |known: &Findings| Translator::new(self, &index, variant, known, &Writer::default()).run();
        // Where a variable is kept depends on all its uses, and which of them are reached on what is known of it.
        let mut known = Findings::default();
        loop {
            let (kernel, mut found) = pass(&known)?;
            found.indexed.extend(&known.indexed);
            found.rolled.extend(&known.rolled);
            if found.indexed == known.indexed && found.rolled == known.rolled {
                found.are_whole = true;
                return Ok(if found.needs_memory() { pass(&found)?.0 } else { kernel });
            }
            known = found;
        }
    }

    fn threads(&self) -> u64 {
        self.workgroup.iter().fold(1, |all, &side| u64::saturating_mul(all, side.into()))
    }

    fn check_threads(&self) -> Result<()> {
        if self.threads() > MAX_THREADS {
            return Err(over_limit(self.threads(), "threads in `numthreads`", MAX_THREADS));
        }
        if self.workgroup[2] > MAX_DEPTH {
            return Err(over_limit(self.workgroup[2].into(), "threads along z in `numthreads`", MAX_DEPTH.into()));
        }
        match self.interface.wave_size {
            Some(lanes) if lanes != WAVE && self.wave_functions.contains(&self.main) => {
                let cause = format!("it needs waves of {lanes} lanes, but CUDA's have {WAVE}");
                Err(Error::Unsupported(cause, "change `[WaveSize]`, or leave it out"))
            }
            _ => Ok(()),
        }
    }
}

/// Something that every use of a declaration accepts.
fn simplest(kind: &ResourceKind) -> Bound {
    let word = |class| match class {
        Class::Float => Dtype::of(Scalar::Float),
        Class::Signed => Dtype::of(Scalar::Int),
        Class::Unsigned => Dtype::of(Scalar::Uint),
    };
    match *kind {
        ResourceKind::Texture { rank, read } => Bound::Texels(rank.backing(), word(read)),
        ResourceKind::TypedBuffer { read } => Bound::Texels(Backing::Typed, word(read)),
        ResourceKind::Sampler => Bound::Sampler(Sampling::default()),
        _ => Bound::Buffer { odd_bytes: 0 },
    }
}

fn over_limit(used: u64, what: &str, limit: u64) -> Error {
    Error::OverLimit(format!("it has {used} {what}, over CUDA's limit of {limit}"))
}

/// The refusal of something that has no translation.
fn only_on_vulkan(what: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!("CUDA cannot run {what}"), "do without it, or run this shader on Vulkan")
}
