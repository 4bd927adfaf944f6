//! The kinds of mistake, and how much each matters.

use std::fmt;

/// A kind of binding mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// An argument is missing or extra.
    ArgumentCount,
    /// A value for a resource, or one kind of resource for another.
    Binder,
    /// A buffer for a texture, or the reverse.
    Backing,
    /// A typed buffer read as a storage buffer, or the reverse.
    BufferKind,
    /// A texture addressed with the wrong coordinates.
    Rank,
    /// A texture's slices or rows taken as layers, or the reverse, which needs a copy.
    Layers,
    /// An input given to a parameter that is declared writable, or that the kernel is known to write.
    WritesInput,
    /// An input given to a pointer that lacks `const`, where the kernel's body does not show it to be unwritten.
    MayWriteInput,
    /// Host data given to a pointer that may be written, where the writes would not last.
    WritesUpload,
    /// An integer given to a pointer.
    Address,
    /// Fewer elements than an array has.
    ShortArray,
    /// One resource is both read and written through two parameters.
    Aliasing,
    /// A value of the wrong width or component count, or an integer for a float, or the reverse.
    ValueType,
    /// A value whose bits are packed for a struct or a `bfloat16`.
    RawBits,
    /// A signed number for an unsigned one, or the reverse.
    Signedness,
    /// A buffer whose scalar type is not the pointer's.
    BufferScalar,
    /// A buffer of the right scalars, grouped into other elements: `float` for `float2*`.
    BufferGrouping,
    /// A buffer whose elements are not as far apart as the shader's.
    Stride,
    /// Numbers that may or may not be as far apart as the kernel's elements.
    LikelyStride,
    /// An element type with no texel format, in a texture or typed buffer.
    NoFormat,
    /// A shape that the backing cannot have.
    Shape,
    /// A read that the texture's format cannot give.
    ReadType,
    /// A linear filter on a read that cannot be filtered.
    Filter,
    /// Wrap or mirror addressing with coordinates that are not normalised.
    AddressMode,
    /// Two value inputs whose names match each other's parameters.
    SwappedNames,
    /// The kernel reads a `__constant__` variable that has no value.
    UnsetConstant,
}

/// Who makes the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    /// A generated launch struct, or a launch by name.
    Rust,
    /// A Lua launch script. These are treated leniently wherever working nodes break the rule.
    Script,
}

/// How much a breach matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// It passes in silence.
    Allowed,
    /// It is reported, and the launch goes ahead.
    Warning,
    /// There is no launch.
    Error,
}

impl Rule {
    /// Every rule.
    #[rustfmt::skip]
    pub const ALL: [Self; 26] = {
        use Rule::*;
        [
            ArgumentCount, Binder, Backing, BufferKind, Rank, WritesInput, MayWriteInput, Aliasing, ValueType,
            Signedness, BufferScalar, BufferGrouping, Stride, NoFormat, Shape, ReadType, Filter, AddressMode,
            SwappedNames, WritesUpload, Address, ShortArray, Layers, LikelyStride, UnsetConstant, RawBits,
        ]
    };

    /// How much a breach by `caller` matters.
    pub const fn severity(self, caller: Caller) -> Severity {
        match (caller, self) {
            (Caller::Script, Self::MayWriteInput | Self::BufferGrouping | Self::Layers) => Severity::Allowed,
            (Caller::Script, Self::WritesUpload | Self::Address | Self::ShortArray) => Severity::Allowed,
            (Caller::Script, Self::Signedness | Self::BufferScalar | Self::SwappedNames) => Severity::Warning,
            (Caller::Script, Self::LikelyStride | Self::UnsetConstant | Self::RawBits) => Severity::Warning,
            _ => Severity::Error,
        }
    }

    /// A breach of it.
    pub fn broken(self, expected: impl fmt::Display, found: impl fmt::Display, fix: impl fmt::Display) -> Violation {
        Violation { rule: self, expected: expected.to_string(), found: found.to_string(), fix: fix.to_string() }
    }
}

/// A breach of a rule. The caller adds the kernel and the parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The rule.
    pub rule: Rule,
    /// What would have been right.
    pub expected: String,
    /// What was given.
    pub found: String,
    /// How to mend it.
    pub fix: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expected {}, but got {}; {}", self.expected, self.found, self.fix)
    }
}

impl std::error::Error for Violation {}

/// The gravest breach, if there is one.
pub type Verdict = Result<(), Violation>;
