//! Runs a decoded program: a grid over the host's cores, a block over its warps, a warp over its lanes.

mod access;
mod atomic;
mod barrier;
mod block;
mod collective;
mod filter;
mod grid;
mod image;
mod printf;
mod race;
mod request;
mod resources;
mod stack;
mod surface;
mod texture;
mod transfer;
mod warp;

use self::race::Shadow;
use self::resources::Resources;
use self::stack::Stack;
use self::transfer::Columns;
use crate::module::Loaded;
use crate::program::{Effect, Pc, Program};
use crate::registers::{Lanes, Registers, lanes};
use crate::storage::Storage;
use crate::{Error, ErrorKind, Launch, names};

pub(crate) use self::grid::run;

/// The most local memory that a thread may have, as on hardware.
pub(crate) const MAX_STACK_BYTES: usize = 512 * 1024;

/// The most bytes that one lane moves in one access.
pub(crate) const MAX_ACCESS_BYTES: usize = 32;

/// What all blocks of a launch share.
struct Context<'a> {
    module: &'a Loaded,
    program: &'a Program,
    entry: usize,
    launch: &'a Launch<'a>,
    resources: Resources<'a>,
    /// For each warp of a block, `threadIdx` in each lane.
    thread_indices: Vec<[Lanes<u32>; 3]>,
    threads: usize,
}

/// The state of a block that its warps share.
struct BlockState {
    index: [u32; 3],
    shared: Storage,
    /// Present in strict mode.
    shadow: Option<Shadow>,
    /// The first read of unwritten shared memory, by thread and operation. It is held back until the block ends, since
    /// a later write may show that the real fault is a missing barrier.
    unwritten_read: Option<(usize, Pc, Error)>,
    /// Whether a thread has read memory in a way that suggests waiting for it to change.
    polled: bool,
    /// Whether a thread has done something that could end another's wait.
    progressed: bool,
}

/// The state of a host thread, which outlasts the blocks that it runs.
#[derive(Default)]
struct Worker {
    /// Steps since a block last ended.
    steps: u64,
    output: Vec<u8>,
    columns: Columns,
    /// Warps that have ended, to be used again. A kernel without barriers only ever needs one.
    spare_warps: Vec<warp::Warp>,
}

/// An error in one lane, not yet given its place.
struct Fault {
    lane: usize,
    error: Error,
}

type Outcome<T = ()> = Result<T, Fault>;

#[cold]
fn fault(lane: usize, kind: ErrorKind, message: String) -> Fault {
    Fault { lane, error: Error::new(kind, message) }
}

/// All that an [`Effect`] can touch.
struct Machine<'a> {
    context: &'a Context<'a>,
    block: &'a mut BlockState,
    worker: &'a mut Worker,
    registers: &'a mut Registers,
    stacks: &'a mut Lanes<Stack>,
    /// The index within the block of the thread in lane 0.
    first_thread: usize,
    pc: Pc,
}

impl Machine<'_> {
    fn apply(&mut self, effect: &Effect) -> Outcome {
        let active = self.registers.active;
        match effect {
            Effect::Load(location, payload) => self.load(location, payload)?,
            Effect::Store(location, payload) => self.store(location, payload)?,
            Effect::Atomic(location, atomic) => self.atomic(location, atomic)?,
            Effect::Copy { to, from, size, valid } => self.copy(to, from, *size, *valid)?,
            Effect::Sample(sample) => self.sample(sample)?,
            Effect::SurfaceLoad(access) => self.surface(access, false)?,
            Effect::SurfaceStore(access) => self.surface(access, true)?,
            Effect::Fence => {
                if let Some(shadow) = &mut self.block.shadow {
                    shadow.publish(self.first_thread);
                }
            }
            Effect::Clock(dest) => lanes(active).for_each(|lane| self.registers.put(*dest, lane, self.worker.steps)),
            Effect::Printf(call) => lanes(active).try_for_each(|lane| self.printf(call, lane))?,
            Effect::AssertionFailure(call) => return Err(self.assertion_failure(call, first_lane(active))),
            Effect::Trap => {
                return Err(fault(first_lane(active), ErrorKind::Assertion, "the kernel trapped".to_owned()));
            }
        }
        Ok(())
    }
}

fn first_lane(mask: u32) -> usize {
    lanes(mask).next().unwrap_or(0)
}

/// `1 byte` or `4 bytes`.
fn bytes(count: usize) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

fn triple<T: std::fmt::Display>([x, y, z]: [T; 3]) -> String {
    format!("({x}, {y}, {z})")
}

/// The x, y and z of the item at `index` in a box of this extent.
fn unflatten(index: u64, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let (width, height) = (u64::from(width), u64::from(height));
    [index % width, index / width % height, index / width / height].map(|coordinate| coordinate as u32)
}

impl Context<'_> {
    #[cold]
    fn locate(&self, error: Error, position: &str, block: [u32; 3], thread: usize) -> Error {
        let kernel = names::plain(&self.module.ptx.functions[self.entry].name);
        error.at(format_args!("kernel `{kernel}`: {position}: block {}, {}", triple(block), self.thread_name(thread)))
    }

    fn position(&self, pcs: impl IntoIterator<Item = Pc>) -> String {
        self.module.position(pcs.into_iter().map(|pc| self.program.origins[pc as usize]))
    }

    fn is_in_cub(&self, pc: Pc) -> bool {
        let (ptx, (function, index)) = (&self.module.ptx, self.program.origins[pc as usize]);
        let function = &ptx.functions[function];
        let innermost = ptx.positions(function, &function.instructions[index]).next();
        innermost.is_some_and(|position| position.path.split(['/', '\\']).any(|folder| folder == "cub"))
    }

    fn thread_name(&self, thread: usize) -> String {
        format!("thread {}", triple(unflatten(thread as u64, self.launch.block)))
    }
}
