//! Instructions and their operands.

use std::sync::Arc;

use crate::{RegisterId, Type};

/// An index into [`Function::locations`](crate::Function::locations).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocationId(pub(crate) u32);

impl LocationId {
    /// The index.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// A `.loc` directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// A key of [`Module::files`](crate::Module::files).
    pub file: u32,
    /// The line from 1, or 0 for code of the compiler's own.
    pub line: u32,
    /// The column.
    pub column: u32,
    /// The call that this code was inlined into. It always has a lower index.
    pub inlined_at: Option<LocationId>,
}

/// One instruction, known to this crate or not.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instruction {
    /// The opcode with its modifiers, such as `ld.global.v4.f32`.
    pub mnemonic: Arc<str>,
    /// The predicate that it runs under.
    pub guard: Option<Guard>,
    /// The operands as written, destination first.
    pub operands: Vec<Operand>,
    /// Where it came from in the source, if the PTX has line information.
    pub location: Option<LocationId>,
    /// Its line in the PTX text, from 1.
    pub ptx_line: u32,
}

impl Instruction {
    /// The opcode alone, such as `ld`.
    pub fn opcode(&self) -> &str {
        self.mnemonic.split('.').next().unwrap_or_default()
    }

    /// The modifiers in order, without their dots. Types are among them.
    pub fn modifiers(&self) -> impl Iterator<Item = &str> + Clone {
        self.mnemonic.split('.').skip(1)
    }

    /// How many values it moves at once: 4 for `.v4`.
    pub(crate) fn lanes(&self) -> u32 {
        [("v2", 2), ("v4", 4), ("v8", 8)].into_iter().find(|(name, _)| self.has(name)).map_or(1, |(_, lanes)| lanes)
    }

    /// Whether it has this modifier.
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers().any(|candidate| candidate == modifier)
    }

    /// Whether it works on floats and names no rounding, so that the GPU's compiler may contract it with another.
    pub(crate) fn is_unrounded(&self) -> bool {
        self.types().any(Type::is_float) && !self.modifiers().any(|it| matches!(it, "rn" | "rz" | "rm" | "rp"))
    }

    /// The modifiers that are types, in order.
    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.modifiers().filter_map(Type::from_name)
    }
}

/// `@p` or `@!p`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    /// The predicate.
    pub register: RegisterId,
    /// Whether the instruction runs where the predicate is false.
    pub negated: bool,
}

/// A literal, or the value of a constant expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    /// An integer; unsigned values above `i64::MAX` wrap.
    Int(i64),
    /// The bits of a `0f` literal.
    F32(u32),
    /// The bits of a `0d` or decimal literal.
    F64(u64),
}

impl Constant {
    /// The bits of this constant where a value of type `ty` is expected.
    pub fn bits(self, ty: Type) -> u64 {
        match (self, ty) {
            (Self::Int(value), Type::F32) => (value as f32).to_bits().into(),
            (Self::Int(value), Type::F64) => (value as f64).to_bits(),
            (Self::Int(value), _) => value as u64,
            (Self::F32(bits), Type::F64) => f64::from(f32::from_bits(bits)).to_bits(),
            (Self::F32(bits), _) => bits.into(),
            (Self::F64(bits), Type::F32 | Type::B32) => (f64::from_bits(bits) as f32).to_bits().into(),
            (Self::F64(bits), _) => bits,
        }
    }
}

/// A variable or function named by an instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// An index into [`Function::params`](crate::Function::params).
    Param(usize),
    /// An index into [`Function::returns`](crate::Function::returns).
    Return(usize),
    /// An index into [`Function::locals`](crate::Function::locals).
    Local(usize),
    /// Any other name: a module-level variable or function (which need not exist), or a call's prototype.
    Module(Arc<str>),
}

/// What an address is relative to.
#[derive(Clone, Debug, PartialEq)]
pub enum Base {
    /// The value of a register.
    Register(RegisterId),
    /// The address of a variable.
    Symbol(Symbol),
    /// Nothing: the offset is the address.
    Absolute,
}

/// An operand of an [`Instruction`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Operand {
    /// `%r1`
    Register(RegisterId),
    /// `!%p1`, or `-%r1` in a video instruction.
    Negated(RegisterId),
    /// `%r1.b0` in a video instruction, with the selector.
    Part(RegisterId, Arc<str>),
    /// A `%` name that was not declared, whole: `%tid.x`.
    Special(Arc<str>),
    /// `42`, `0f3F800000`
    Constant(Constant),
    /// A variable or function, plus a byte offset: `table+4`.
    Symbol(Symbol, i64),
    /// A label, as the index of the instruction that follows it.
    Label(usize),
    /// A `.branchtargets` list, as instruction indices.
    Labels(Arc<[usize]>),
    /// `[%rd1+4]`, with the byte offset.
    Address(Base, i64),
    /// `[%rd1, {%f1, %f2}]`: a texture or surface first, its coordinates last, and perhaps a sampler between.
    Image(Vec<Operand>),
    /// `{%r1, %r2}`
    Vector(Vec<Operand>),
    /// `(param0, param1)` in a call.
    List(Vec<Operand>),
    /// `%r1|%p1`
    Pair(Box<[Operand; 2]>),
    /// `_`
    Sink,
    /// The rest of an instruction whose operands have a syntax unknown to this crate.
    Unparsed,
}

impl Operand {
    /// The register, if this is a plain register.
    pub fn register(&self) -> Option<RegisterId> {
        if let Self::Register(register) = self { Some(*register) } else { None }
    }

    /// The operands inside a vector, list, pair or image; otherwise the operand itself.
    pub fn elements(&self) -> &[Operand] {
        match self {
            Self::Vector(elements) | Self::List(elements) | Self::Image(elements) => elements,
            Self::Pair(pair) => &**pair,
            other => std::slice::from_ref(other),
        }
    }

    /// The instructions that it lets a branch go to.
    pub fn labels(&self) -> &[usize] {
        match self {
            Self::Label(target) => std::slice::from_ref(target),
            Self::Labels(targets) => targets,
            _ => &[],
        }
    }

    /// The variable or function that it names, as a value or as an address.
    pub fn symbol(&self) -> Option<&Symbol> {
        match self {
            Self::Symbol(symbol, _) | Self::Address(Base::Symbol(symbol), _) => Some(symbol),
            _ => None,
        }
    }
}
