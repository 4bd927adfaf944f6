//! A kernel and all that it calls, decoded into one list of operations.

use std::sync::atomic::AtomicBool;

use spg_ptx::Type;
use spg_ptx::analysis::Contents;

use crate::float::Float;
use crate::registers::{Reg, Registers, Slot};

pub(crate) const MAX_SHARED_BYTES: u32 = 227 * 1024;

/// The most local memory that a thread may have, as on hardware.
pub(crate) const MAX_STACK_BYTES: usize = 512 * 1024;

/// The most bytes that one lane moves in one access.
pub(crate) const MAX_ACCESS_BYTES: usize = 32;

/// An index into [`Program::ops`].
pub(crate) type Pc = u32;

#[derive(Default)]
pub(crate) struct Program {
    /// Callees come before callers, and a branch's arms before the place where they meet. Always running the lanes
    /// with the lowest index is then enough to bring them together again.
    pub(crate) ops: Vec<Op>,
    /// For each operation, the indices of its PTX function and instruction.
    pub(crate) origins: Vec<(usize, usize)>,
    /// For each operation, what it does to registers if it is an [`Action::Compute`].
    pub(crate) flows: Vec<Flow>,
    /// By the index of the PTX function; `None` for those that the kernel cannot reach.
    pub(crate) routines: Vec<Option<Routine>>,
    pub(crate) start: Pc,
    pub(crate) slots: Slot,
    /// The slots that a thread could read before it writes them.
    pub(crate) carried: Vec<Slot>,
    /// Slots that no instruction writes. Those that differ from warp to warp come first.
    pub(crate) inputs: Vec<(Slot, Input)>,
    /// The first stands for dynamic shared memory, which follows the others.
    pub(crate) shared: Vec<SharedVariable>,
    pub(crate) static_shared_bytes: u32,
    /// The kernel's parameters whose address is taken, each by index and offset.
    pub(crate) addressed_params: Vec<(usize, usize)>,
    pub(crate) param_bytes: usize,
    pub(crate) uses_stack: bool,
    /// Whether a GPU cannot size its stack beforehand, so that `Checks::stack_bytes` limits it.
    pub(crate) stack_grows: bool,
    /// Whether the order in which blocks run can show in the results.
    pub(crate) observes_order: bool,
    /// Whether cores have met in memory in an earlier launch, which they then probably would again.
    pub(crate) has_overlapped: AtomicBool,
    /// The last atomic operation, other than counting, that may go to shared memory, and to global memory.
    pub(crate) last_atomics: [Pc; 2],
}

pub(crate) struct Routine {
    pub(crate) start: Pc,
    pub(crate) params: Vec<Argument>,
    pub(crate) returns: Vec<Argument>,
    /// The sizes of its `.local` and of its `.param` variables.
    pub(crate) frame: [usize; 2],
    /// The slots that hold its values from one basic block to another.
    pub(crate) slots: Vec<Slot>,
}

/// Where one side of a call keeps an argument or result.
#[derive(Clone, Copy)]
pub(crate) enum Argument {
    Register(Reg),
    Param { offset: usize, size: usize },
}

pub(crate) struct SharedVariable {
    pub(crate) name: String,
    pub(crate) start: usize,
    pub(crate) size: usize,
    /// Whether it is the driver's and not the kernel's.
    pub(crate) is_reserved: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    Constant(u32),
    /// Up to four bytes of the launch's arguments.
    Param {
        offset: usize,
        size: usize,
        signed: bool,
    },
    BlockSize(usize),
    GridSize(usize),
    DynamicSharedBytes,
    Lane,
    /// The lanes that are below, equal to and above this one, where chosen.
    LaneMask([bool; 3]),
    Thread(usize),
    Block(usize),
    Warp,
}

impl Program {
    /// Where the next shared variable would start.
    pub(crate) fn shared_end(&self) -> usize {
        self.shared.last().map_or(0, |last| (last.start + last.size).next_multiple_of(16))
    }
}

pub(crate) struct Op {
    pub(crate) action: Action,
    pub(crate) guard: Option<Guard>,
    /// The steps that it costs beyond the first, when all lanes run it.
    pub(crate) weight: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Guard {
    pub(crate) slot: Slot,
    pub(crate) negated: bool,
}

pub(crate) type Compute = Box<dyn Fn(&mut Registers) + Send + Sync>;

/// How a computed value depends on its sources.
pub(crate) struct Flow {
    pub(crate) dest: Reg,
    pub(crate) sources: [Reg; 4],
    pub(crate) rule: Rule,
    pub(crate) nans: Nans,
}

impl Flow {
    pub(crate) const NONE: Self = Self { dest: Reg::SINK, sources: [Reg::ZERO; 4], rule: Rule::All, nans: Nans::Moved };
}

/// Which sources matter to the result.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    All,
    /// The third, and the one of the first two that it chooses.
    Select,
    /// If either of the first two is zero, the other does not.
    Product,
    /// If either predicate is true, the other does not.
    Either,
}

/// What an operation has to do with NaNs, with the type of its result.
#[derive(Clone, Copy)]
pub(crate) enum Nans {
    /// It may carry the bits of one.
    Moved,
    Dropped,
    Converted(Type),
    /// It may make one from numbers.
    Made(Type),
    /// It may give a literal one, which a library function has in place of making it.
    Literal(Type),
}

impl Nans {
    /// How far up each number lies in a value.
    pub(crate) fn parts(ty: Type) -> impl Iterator<Item = u32> {
        [0, 16].into_iter().take(1 + usize::from(matches!(ty, Type::F16x2 | Type::Bf16x2)))
    }

    #[inline]
    pub(crate) fn is_nan(self, result: u64) -> bool {
        let (Self::Converted(ty) | Self::Made(ty) | Self::Literal(ty)) = self else { return false };
        Float::of(ty).is_some_and(|format| {
            Self::parts(ty).any(|shift| result >> shift & (format.sign() - 1) > format.infinity())
        })
    }
}

pub(crate) enum Action {
    /// Anything that touches only registers.
    Compute(Compute),
    Effect(Box<Effect>),
    Branch(Pc),
    BranchTable(Reg, Box<[Pc]>),
    Call(Box<Call>),
    Return,
    Exit,
    Collective(Box<Collective>),
    Barrier(Box<Barrier>),
}

/// An operation that reaches beyond the registers, and after which its lanes go on to the next.
pub(crate) enum Effect {
    Load(Location, Payload),
    Store(Location, Payload),
    Atomic(Location, Atomic),
    /// `cp.async`, which is done at once. Bytes past `valid` are zero.
    Copy {
        to: Location,
        from: Location,
        size: usize,
        valid: Reg,
    },
    CommitCopies,
    /// Waits for all groups of copies but this many of the latest.
    AwaitCopies(u32),
    Sample(Sample),
    SurfaceLoad(SurfaceAccess),
    SurfaceStore(SurfaceAccess),
    Fence {
        crosses_blocks: bool,
    },
    Clock(Reg),
    Printf(Call),
    AssertionFailure(Call),
    /// A shader's own check has failed. Its arguments are a text, and the numbers for each `{}` in it.
    Overrun(Call),
    Trap,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AddressSpace {
    Generic,
    /// Global and constant memory, and the kernel's parameters.
    Device,
    Shared,
    /// `.local` variables, and `.param` variables other than the kernel's.
    Stack,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Strength {
    #[default]
    Plain,
    Volatile,
    Atomic,
}

#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub(crate) base: Reg,
    pub(crate) offset: i64,
    pub(crate) space: AddressSpace,
    pub(crate) strength: Strength,
}

/// The registers that one access moves, to or from consecutive elements.
pub(crate) struct Payload {
    pub(crate) regs: Vec<Reg>,
    pub(crate) element_size: usize,
    pub(crate) signed: bool,
}

/// Gives the new value from the old one, the two operands and whether the memory is global.
pub(crate) type Update = Box<dyn Fn(u64, u64, u64, bool) -> u64 + Send + Sync>;

/// An operation, a size and whether it has a sign. Updates of different kinds do not commute.
pub(crate) type UpdateKind = (u8, u8, bool);

pub(crate) struct Atomic {
    /// For each element: where the old value goes, and the two operands.
    pub(crate) elements: Vec<[Reg; 3]>,
    pub(crate) element_size: usize,
    pub(crate) update: Update,
    pub(crate) kind: UpdateKind,
    /// Whether the kernel looks at the old value.
    pub(crate) is_read: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Geometry {
    Linear,
    D1,
    D2,
    D3,
    Layered1D,
    Layered2D,
}

/// A handle with x, y, and z or the layer. Coordinates that the geometry lacks are zero.
pub(crate) struct ImageOperand {
    pub(crate) handle: Reg,
    pub(crate) geometry: Geometry,
    pub(crate) coordinates: [Slot; 3],
}

pub(crate) struct Sample {
    pub(crate) image: ImageOperand,
    pub(crate) dests: [Reg; 4],
    /// The channel that `tld4` takes from four texels.
    pub(crate) gather: Option<usize>,
    /// Whether its coordinates are integers. They name a texel, or give zero, whatever the sampler says.
    pub(crate) is_fetch: bool,
}

/// What a surface does with coordinates outside it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Boundary {
    Trap,
    Clamp,
    Zero,
}

pub(crate) struct SurfaceAccess {
    pub(crate) image: ImageOperand,
    pub(crate) boundary: Boundary,
    pub(crate) payload: Payload,
    pub(crate) strength: Strength,
    pub(crate) contents: Contents,
}

pub(crate) struct Call {
    /// The function's address.
    pub(crate) target: Reg,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) results: Vec<Argument>,
}

/// An operation that waits for other lanes of the warp.
pub(crate) struct Collective {
    pub(crate) kind: Exchange,
    pub(crate) members: Reg,
    pub(crate) sources: [Reg; 3],
    pub(crate) dest: Reg,
    pub(crate) predicate: Reg,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exchange {
    Sync,
    ShuffleUp,
    ShuffleDown,
    ShuffleXor,
    ShuffleIndex,
    All,
    Any,
    Uniform,
    Ballot,
    Elect,
    MatchAny,
    MatchAll,
    Add,
    Min { signed: bool },
    Max { signed: bool },
    And,
    Or,
    Xor,
}

impl Exchange {
    pub(crate) fn is_shuffle(self) -> bool {
        matches!(self, Self::ShuffleUp | Self::ShuffleDown | Self::ShuffleXor | Self::ShuffleIndex)
    }
}

/// An operation that waits for other warps of the block.
pub(crate) struct Barrier {
    pub(crate) kind: BarrierKind,
    pub(crate) id: Reg,
    /// How many threads take part, if not all.
    pub(crate) threads: Option<Reg>,
    /// Whether all threads must wait at this very instruction, as for `__syncthreads`.
    pub(crate) aligned: bool,
    pub(crate) vote: Reg,
    pub(crate) dest: Reg,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BarrierKind {
    Sync,
    Arrive,
    Count,
    All,
    Any,
}
