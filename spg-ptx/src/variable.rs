//! Variables, parameters and their types.

use std::sync::Arc;

/// An index into [`Function::registers`](crate::Function::registers).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RegisterId(pub(crate) u32);

impl RegisterId {
    /// The index.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

macro_rules! types {
    ($($variant:ident $name:literal $size:literal,)*) => {
        /// The type of a register, variable or instruction.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Type {
            $(#[doc = concat!("`.", $name, "`")] $variant,)*
        }

        impl Type {
            /// The type with this name, given without its dot.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// Its name, without the dot.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The size in bytes.
            pub const fn size(self) -> u32 {
                match self {
                    $(Self::$variant => $size,)*
                }
            }
        }
    };
}

types! {
    Pred "pred" 1,
    B8 "b8" 1, B16 "b16" 2, B32 "b32" 4, B64 "b64" 8, B128 "b128" 16,
    U8 "u8" 1, U16 "u16" 2, U32 "u32" 4, U64 "u64" 8, U16x2 "u16x2" 4,
    S8 "s8" 1, S16 "s16" 2, S32 "s32" 4, S64 "s64" 8, S16x2 "s16x2" 4,
    F16 "f16" 2, F16x2 "f16x2" 4, Bf16 "bf16" 2, Bf16x2 "bf16x2" 4, F32 "f32" 4, F64 "f64" 8,
    TexRef "texref" 8, SamplerRef "samplerref" 8, SurfRef "surfref" 8,
}

impl Type {
    /// Whether this is a signed integer type.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16 | Self::S32 | Self::S64 | Self::S16x2)
    }

    /// Whether this is a floating-point type, or a pair of them.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F16x2 | Self::Bf16 | Self::Bf16x2 | Self::F32 | Self::F64)
    }
}

/// A state space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// `.reg`, for the parameters of hand-written device functions.
    Reg,
    /// `.param`
    Param,
    /// `.global`
    Global,
    /// `.const`
    Const,
    /// `.shared`
    Shared,
    /// `.local`
    Local,
}

impl Space {
    /// The space with this name, given without its dot.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "reg" => Self::Reg,
            "param" | "param::entry" | "param::func" => Self::Param,
            "global" => Self::Global,
            "const" => Self::Const,
            "shared" | "shared::cta" => Self::Shared,
            "local" => Self::Local,
            _ => return None,
        })
    }

    /// Its name, without the dot.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Reg => "reg",
            Self::Param => "param",
            Self::Global => "global",
            Self::Const => "const",
            Self::Shared => "shared",
            Self::Local => "local",
        }
    }
}

/// Who else knows a variable or function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Linkage {
    #[default]
    Private,
    Visible,
    Weak,
    Common,
    Extern,
}

impl Linkage {
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "visible" => Self::Visible,
            "weak" => Self::Weak,
            "common" => Self::Common,
            "extern" => Self::Extern,
            _ => return None,
        })
    }

    /// What a declaration starts with.
    pub(crate) fn prefix(self) -> &'static str {
        match self {
            Self::Private => "",
            Self::Visible => ".visible ",
            Self::Weak => ".weak ",
            Self::Common => ".common ",
            Self::Extern => ".extern ",
        }
    }
}

/// A variable or parameter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variable {
    /// The mangled name.
    pub name: Arc<str>,
    /// Where it lives.
    pub space: Space,
    /// The type of one element.
    pub ty: Type,
    /// The number of scalar elements: 1 for a scalar, 0 for an array of no stated size.
    pub count: u64,
    /// The alignment in bytes, a power of two.
    pub align: u32,
    /// Whether it is `.extern`, as dynamic shared memory is.
    pub is_extern: bool,
    /// The initial contents.
    pub initializer: Option<Initializer>,
    /// The register that holds a parameter in the `.reg` space.
    pub register: Option<RegisterId>,
    pub(crate) linkage: Linkage,
    pub(crate) is_array: bool,
    /// Its `.attribute`, as written.
    pub(crate) attribute: Box<str>,
    /// Its `.ptr` with what follows, as written.
    pub(crate) pointee: Box<str>,
}

impl Variable {
    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.count.saturating_mul(self.ty.size().into())
    }

    /// The string that it starts with.
    pub(crate) fn text(&self) -> Option<String> {
        Some(String::from_utf8_lossy(&self.initializer.as_ref()?.bytes).trim_end_matches('\0').to_owned())
    }
}

/// The initial contents of a variable.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Initializer {
    /// The leading bytes, little-endian. The rest of the variable is zero.
    pub bytes: Vec<u8>,
    /// The addresses to write over `bytes` once they are known.
    pub relocations: Vec<Relocation>,
}

/// The address of a variable or function inside an [`Initializer`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Relocation {
    /// The byte offset of the element that takes the address.
    pub at: usize,
    /// The variable or function.
    pub symbol: Arc<str>,
    /// Added to the address.
    pub addend: i64,
    /// Whether the address is generic, and not one within the symbol's own space.
    pub generic: bool,
    /// The bits to shift the address right by; packed structs store an address a byte at a time.
    pub shift: u32,
}
