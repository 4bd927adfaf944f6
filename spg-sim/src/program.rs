//! A kernel and all that it calls, decoded into one list of operations.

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
    Sample(Sample),
    SurfaceLoad(SurfaceAccess),
    SurfaceStore(SurfaceAccess),
    Fence,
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strength {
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

pub(crate) struct Atomic {
    /// For each element: where the old value goes, and the two operands.
    pub(crate) elements: Vec<[Reg; 3]>,
    pub(crate) element_size: usize,
    pub(crate) update: Update,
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
