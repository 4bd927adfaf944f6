//! Where a kernel's accesses go, in terms of what is known at a launch.
//!
//! `spg_ptx::footprint` works it out from PTX, and `spg-proof` puts a launch's values in.

mod bounds;
mod term;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::bounds::{Bounds, product};
pub use self::term::{Binary, FloatOperator, Input, Integer, Precision, Rounding, Term, TermId, Unary};
use crate::Location;

/// What a translated shader calls when an index is out of range, with a text and two numbers for its two `{}`.
pub const FAILED_CHECK: &str = "__spg_overrun";

/// Every access of one kernel, and of the functions that it calls.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footprint {
    /// The target of the PTX that it describes, such as 90.
    pub architecture: u32,
    /// False if the analysis gave up. The lists are then empty, and the kernel may do anything.
    pub is_whole: bool,
    /// What the kernel does that keeps it in a launch of its own, in words that follow its name.
    pub obstacle: Option<String>,
    /// The length of the kernel's own code.
    pub instructions: usize,
    /// Each refers only to those before it.
    pub terms: Vec<Term>,
    /// What the accesses reach.
    pub targets: Vec<Target>,
    /// Their source lines. The file is empty if the PTX does not tell.
    pub locations: Vec<Location>,
    /// In the order of the code. An instruction has one for each call that leads to it, and each target it may have.
    pub accesses: Vec<Access>,
}

/// What one instruction does to one target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    /// The instruction.
    pub site: Site,
    /// An index into [`Footprint::locations`].
    pub location: usize,
    /// An index into [`Footprint::targets`].
    pub target: usize,
    /// What it does there.
    pub effect: Effect,
    /// How many bytes it moves, but for those at the end that a compiler has added to a load.
    pub bytes: u32,
    /// What its address must be a multiple of.
    pub alignment: u32,
    /// Whether it is a load, store or texture read of the kernel's own code that a register could stand in for.
    pub is_plain: bool,
    /// Where in the target.
    pub place: Place,
    /// A term that is not zero where it is misaligned within an aligned resource, unless it never is.
    pub misalignment: Option<TermId>,
    /// Holds for exactly the threads and iterations that make it.
    pub condition: TermId,
}

/// An instruction, by its index in a function of a parsed module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the line above covers both")]
pub struct Site {
    pub function: usize,
    pub instruction: usize,
}

/// What an access reaches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant's line covers its fields")]
pub enum Target {
    /// The resource in one of the interface's slots.
    Slot(usize),
    /// A variable of the module or of a function, or a parameter.
    Variable { symbol: String, memory: Memory, bytes: u64 },
    /// The launch's dynamic shared memory.
    DynamicShared,
    /// A shader's own check, which is reached only by a bad index. Its place's x and y fill the two `{}` of the text.
    FailedCheck(String),
    /// Something that the code does not tell, such as what a loaded pointer points at.
    Unknown,
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "CUDA's own names")]
pub enum Memory {
    Shared,
    Local,
    Constant,
    Global,
    Parameter,
}

/// What an access does to its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Effect {
    Read,
    Write,
    Atomic,
}

/// Where in its target an access is. Coordinates are x, y and z; a layer comes after the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant's line covers its fields")]
pub enum Place {
    /// Bytes from the start.
    Offset(TermId),
    /// In a surface, whose x counts bytes. Unless it `traps`, it may be past the edge.
    Surface { at: [TermId; 3], traps: bool, stores_floats: bool },
    /// In a texture, which may be read anywhere. The terms are floats if the instruction's are.
    Texture([TermId; 3]),
}

impl Access {
    /// Its condition, and its offset or coordinates.
    pub fn terms(&self) -> impl Iterator<Item = TermId> {
        self.place.terms().iter().copied().chain([self.condition])
    }
}

impl Place {
    /// Its one offset or its three coordinates.
    pub fn terms(&self) -> &[TermId] {
        match self {
            Self::Offset(offset) => std::slice::from_ref(offset),
            Self::Surface { at, .. } | Self::Texture(at) => at,
        }
    }

    /// As [`terms`](Self::terms).
    pub fn terms_mut(&mut self) -> &mut [TermId] {
        match self {
            Self::Offset(offset) => std::slice::from_mut(offset),
            Self::Surface { at, .. } | Self::Texture(at) => at,
        }
    }
}

impl Footprint {
    /// For each term, whether it is made of data.
    pub fn has_data(&self) -> Vec<bool> {
        let mut has_data: Vec<bool> = Vec::with_capacity(self.terms.len());
        for term in &self.terms {
            let mut own = matches!(term, Term::Input(Input::Data(..)));
            term.each_operand(|operand| own |= has_data[operand.index()]);
            has_data.push(own);
        }
        has_data
    }

    /// The accesses that may go outside their targets.
    pub fn checked(&self) -> impl Iterator<Item = &Access> {
        let is_check = |access: &Access| matches!(self.targets[access.target], Target::FailedCheck(_));
        self.accesses.iter().filter(move |access| is_check(access) || !matches!(access.place, Place::Texture(_)))
    }

    /// Whether it may write through a pointer that is not followed.
    pub fn may_write_anywhere(&self) -> bool {
        let is_wild = |access: &Access| access.effect != Effect::Read && self.targets[access.target] == Target::Unknown;
        !self.is_whole || self.accesses.iter().any(is_wild)
    }

    /// The inputs that these terms are made of.
    pub fn inputs(&self, of: impl IntoIterator<Item = TermId>) -> impl Iterator<Item = Input> {
        let used = self.terms.iter().zip(Term::used_by(&self.terms, of));
        used.filter_map(|(term, is_used)| match term {
            Term::Input(input) if is_used => Some(*input),
            _ => None,
        })
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Atomic => "atomic update",
        })
    }
}
