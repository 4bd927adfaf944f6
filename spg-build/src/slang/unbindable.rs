//! The declarations that spg cannot bind, each in words that fit after "it is", with the way out.

pub(super) const ACCELERATION_STRUCTURE: &str =
    "an acceleration structure, which needs a renderer's scene; pass the geometry in a `StructuredBuffer`";
pub(super) const APPEND_BUFFER: &str =
    "an append or consume buffer; use an `RWStructuredBuffer` and count with `InterlockedAdd` on a second one";
pub(super) const BINDING_ARRAY: &str =
    "an array of uniform blocks or of no fixed length; give it a length, and put plain values in one block";
pub(super) const COMBINED_SAMPLER: &str =
    "a combined texture and sampler; declare a texture and a `SamplerState` separately";
pub(super) const COMPARISON_SAMPLER: &str =
    "a comparison sampler, which needs a depth texture; sample with a `SamplerState` and compare in the shader";
pub(super) const CUBE: &str = "a cube texture; use a `Texture2DArray` of six layers";
pub(super) const MULTISAMPLED: &str = "a multisampled texture; use a `Texture2DArray` with a layer for each sample";
pub(super) const POINTER: &str = "a pointer, or holds one; use a `StructuredBuffer` and an index";
pub(super) const TOO_LARGE: &str = "of a type that is too large or nested too deeply; split it into several";
pub(super) const WIDE_TEXELS: &str = "a texture or typed buffer of 64-bit texels; use a `StructuredBuffer`";
pub(super) const UNKNOWN: &str =
    "of a type that spg does not know; use numbers, structs, arrays, textures, buffers and samplers";

pub(super) fn message(name: &str, what: &str) -> String {
    format!("`{name}` cannot be bound: it is {what}")
}
