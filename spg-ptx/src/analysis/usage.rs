//! What is known about the use of one value.

use spg_abi::{Class, Rank};

use crate::{Instruction, Type};

/// What a value is, going by its use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Role {
    Pointer,
    Texture,
    Surface,
}

/// Whether a kernel writes through a pointer or surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writes {
    /// It provably does not.
    Never,
    /// It could not be ruled out.
    Maybe,
    /// The value, perhaps with an offset, is the address or surface of a store or an atomic operation.
    Certainly,
}

const CLASSES: [Class; 3] = [Class::Float, Class::Signed, Class::Unsigned];

/// Where each group of marks starts. A group has a bit for each of its values, and one more for any other.
const TEXTURE_RANKS: u32 = 0;
const SURFACE_RANKS: u32 = 7;
const READ_CLASSES: u32 = 14;
const ADDRESS: u32 = 1 << 18;
const STORE: u32 = 1 << 19;
const LOST: u32 = 1 << 20;
const NUMBER: u32 = 1 << 21;
const LOAD: u32 = 1 << 22;

/// The uses of a value. Each set of marks holds the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Of the value itself.
    exact: u32,
    /// Of the value plus an offset.
    shifted: u32,
    /// Of anything that it may have gone into.
    possible: u32,
}

impl Usage {
    pub(super) const LOST: Self = Self::marked(LOST);
    pub(super) const ADDRESS: Self = Self::marked(ADDRESS);
    pub(super) const LOAD: Self = Self::marked(LOAD);
    pub(super) const STORE: Self = Self::marked(STORE);
    pub(super) const UPDATE: Self = Self::marked(LOAD | STORE);
    /// It is subtracted, multiplied or the like. Then it may cancel out of an address, as `a` does in `b + (a + i - a)`.
    pub(super) const NUMBER: Self = Self::marked(NUMBER);

    const fn marked(marks: u32) -> Self {
        Self { exact: marks, shifted: marks, possible: marks }
    }

    /// The use that a texture or surface instruction makes of its handle.
    pub(super) fn of_handle(instruction: &Instruction) -> Self {
        let integer_coordinates = instruction.types().nth(1) == Some(Type::S32);
        let rank = instruction.modifiers().find_map(|modifier| match modifier {
            "1d" if integer_coordinates && instruction.opcode() == "tex" => Some(Rank::Linear),
            "1d" => Some(Rank::Tex1D),
            "2d" => Some(Rank::Tex2D),
            "3d" => Some(Rank::Tex3D),
            "a1d" => Some(Rank::Layered1D),
            "a2d" => Some(Rank::Layered2D),
            _ => None,
        });
        let rank = 1 << rank.map_or(Rank::ALL.len(), |rank| rank as usize);
        let class = 1
            << match instruction.types().next() {
                Some(Type::S32) => Class::Signed as usize,
                Some(Type::U32) => Class::Unsigned as usize,
                Some(ty) if ty.is_float() => Class::Float as usize,
                _ => CLASSES.len(),
            };
        Self::marked(match instruction.opcode() {
            "tex" | "tld4" => rank << TEXTURE_RANKS | class << READ_CLASSES | LOAD,
            "suld" => rank << SURFACE_RANKS | LOAD,
            "sust" => rank << SURFACE_RANKS | STORE,
            "sured" => rank << SURFACE_RANKS | LOAD | STORE,
            _ => LOST,
        })
    }

    /// The uses of a value that is used in both ways.
    #[must_use]
    pub fn with(self, other: Self) -> Self {
        Self {
            exact: self.exact | other.exact,
            shifted: self.shifted | other.shifted,
            possible: self.possible | other.possible,
        }
    }

    /// What this use of a sum means for its terms.
    pub(super) fn shifted(self) -> Self {
        Self { exact: 0, ..self }
    }

    /// What this use of a value means for those that may have gone into it.
    pub(super) fn blurred(self) -> Self {
        Self { exact: 0, shifted: 0, ..self }
    }

    /// What the value must be, if it is itself used in just one way.
    pub fn role(self) -> Option<Role> {
        let uses = |group: u32| self.exact >> group & 0x7F != 0;
        match (self.exact & ADDRESS != 0, uses(TEXTURE_RANKS), uses(SURFACE_RANKS)) {
            (true, false, false) => Some(Role::Pointer),
            (false, true, false) => Some(Role::Texture),
            (false, false, true) => Some(Role::Surface),
            _ => None,
        }
    }

    /// How it is addressed as a texture, if every use is known and they all agree.
    pub fn texture_rank(self) -> Option<Rank> {
        self.only(TEXTURE_RANKS, &Rank::ALL)
    }

    /// What it is read as, if every use is known and they all agree.
    pub fn texture_class(self) -> Option<Class> {
        self.only(READ_CLASSES, &CLASSES)
    }

    /// How it is addressed as a surface, if every use is known and they all agree.
    pub fn surface_rank(self) -> Option<Rank> {
        self.only(SURFACE_RANKS, &Rank::ALL)
    }

    /// Whether the kernel writes through it.
    pub fn writes(self) -> Writes {
        if self.shifted & STORE != 0 && self.possible & NUMBER == 0 {
            Writes::Certainly
        } else if self.possible & (STORE | LOST) != 0 {
            Writes::Maybe
        } else {
            Writes::Never
        }
    }

    /// Whether the kernel may store through it, and provably neither reads through it nor updates atomically.
    pub fn is_write_only(self) -> bool {
        self.possible & (LOAD | STORE | LOST) == STORE
    }

    fn only<T: Copy>(self, group: u32, values: &[T]) -> Option<T> {
        let marks = self.possible >> group & ((2 << values.len()) - 1);
        let is_settled = self.possible & LOST == 0 && marks.is_power_of_two();
        values.get(marks.trailing_zeros() as usize).copied().filter(|_| is_settled)
    }
}
