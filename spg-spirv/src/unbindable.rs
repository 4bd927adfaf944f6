//! The declarations that spg cannot bind.

use crate::error::Error;

/// What a declaration is, in words that fit after "it is", and what to declare instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unbindable(pub &'static str, pub &'static str);

#[allow(missing_docs, reason = "each says what it is")]
impl Unbindable {
    pub const ACCELERATION_STRUCTURE: Self = Self(
        "an acceleration structure that no Slang source traces",
        "give spg the `.slang` source of all that traces rays",
    );
    pub const APPEND_BUFFER: Self =
        Self("an append or consume buffer", "use an `RWStructuredBuffer`, and `InterlockedAdd` on a counter");
    pub const BINDING_ARRAY: Self =
        Self("an array of uniform blocks or of no fixed length", "give it a length, and put plain values in one block");
    pub const COMPARISON_SAMPLER: Self =
        Self("a comparison sampler, which needs a depth texture", "use a `SamplerState`, and compare in the shader");
    pub const CUBE: Self = Self("a cube texture", "use a `Texture2DArray` of six layers");
    pub const HEAP: Self = Self("the heap behind `DescriptorHandle`", "declare the texture, buffer or sampler itself");
    pub const MULTISAMPLED: Self = Self("a multisampled texture", "use a `Texture2DArray`, a layer for each sample");
    pub const POINTER: Self = Self("a pointer, or holds one", "use a `StructuredBuffer` and an index");
    pub const TOO_LARGE: Self = Self("of a type that is too large or nested too deeply", "split it into several");
    pub const WIDE_TEXELS: Self = Self("a texture or typed buffer of 64-bit texels", "use a `StructuredBuffer`");
    pub const UNKNOWN: Self =
        Self("of a type that spg does not know", "use numbers, structs, arrays, textures, buffers and samplers");

    /// The error for a shader that uses such a declaration.
    pub fn error(self, name: &str) -> Error {
        Error::Unsupported(format!("`{name}` cannot be bound: it is {}", self.0), self.1)
    }
}

impl From<Error> for Unbindable {
    fn from(_: Error) -> Self {
        Self::UNKNOWN
    }
}
