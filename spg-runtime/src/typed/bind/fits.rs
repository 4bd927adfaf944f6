//! The rule book as traits: what a resource must be to fit a parameter.

use super::markers::*;
use crate::base::backing::{Layered1D, Layered2D, Pitched, Storage, Tex1D, Tex2D, Tex3D, Typed};
use crate::base::types::*;
use crate::base::{Element, Texel};
use crate::typed::api::{Api, Cuda, Vulkan};

/// The API of a frame that can launch kernels of `Kernel`.
#[diagnostic::on_unimplemented(
    message = "a `Frame<{Self}>` cannot launch a kernel that runs on `{Kernel}`",
    note = "launch the kernel's twin in the other language, or make this a node on `Frame<{Kernel}>`",
    note = "a shader runs on both APIs if `build.rs` calls `Builder::slang_on_cuda`"
)]
pub trait Runs<Kernel> {}

/// The API of a resource that kernels of `Kernel` can bind.
#[diagnostic::on_unimplemented(
    message = "this resource belongs to `{Self}`, but the kernel runs on `{Kernel}`",
    note = "make it on the `{Kernel}` device, or move it there with `graph.hand_over(..)`"
)]
pub trait SharesDevice<Kernel> {}

/// A backing that a kernel can sample or load as `Rank`.
#[diagnostic::on_unimplemented(
    message = "the kernel reads a `{Rank}` texture, but this resource is `{Self}`",
    note = "bind a texture of that rank: make one with `cx.image(..)`, and fill it with `cx.copy(..)`",
    note = "only `tex1Dfetch` reads `LinearMemory`, which is a storage buffer bound with `.linear_texture()`"
)]
pub trait SampledAs<Rank> {}

/// A backing that a kernel can use as a surface of `Rank`.
#[diagnostic::on_unimplemented(
    message = "the kernel uses a `{Rank}` surface, but this resource is `{Self}`",
    note = "bind a texture of that rank, made by `cx.image(..)` with a size of that rank"
)]
pub trait SurfaceFor<Rank> {}

/// A backing that a kernel which addresses `Rank` can read as linear memory.
#[diagnostic::on_unimplemented(
    message = "`.linear_texture()` binds a storage buffer for `tex1Dfetch`, but this is `{Self}` for a `{Rank}` read",
    note = "`tex1Dfetch` reads a buffer, and `tex1D`, `tex2D` and `tex3D` read a texture, bound with `.texture()`",
    note = "change the kernel's read, or copy between the two with `cx.convert(..)`"
)]
pub trait LinearFor<Rank> {}

/// An element that a texture can read from linear memory, where nothing pads it.
#[diagnostic::on_unimplemented(
    message = "a texture cannot read elements of `{Self}` from linear memory",
    note = "use one, two or four components of up to 32 bits, or read the buffer through a pointer"
)]
pub trait LinearTexel {}

/// A backing of plain memory.
#[diagnostic::on_unimplemented(
    message = "the kernel takes a storage buffer, but this resource is `{Self}`",
    note = "a `Typed` buffer binds to Slang's `Buffer` with `.typed()`, and a texture with `.texture()`; `cx.convert(..)` copies either into a storage buffer"
)]
pub trait IsStorage {}

/// The backing of a typed buffer.
#[diagnostic::on_unimplemented(
    message = "the shader takes a typed buffer, but this resource is `{Self}`",
    note = "a `Storage` buffer binds to `StructuredBuffer` or `ByteAddressBuffer` with `.buffer()`; `cx.convert(..)` copies it into a typed buffer"
)]
pub trait IsTyped {}

/// An element that a kernel of `Api` can read as `Read`.
#[diagnostic::on_unimplemented(
    message = "the kernel reads `{Read}` values, which elements of `{Self}` cannot give on `{Api}`",
    note = "floats come from `half` and `float`, from `uchar4` as 0..1, and in CUDA C++ from any 8-bit or 16-bit integer; integers come from integers of the same sign",
    note = "change the kernel's read, or bind a resource of another element"
)]
pub trait ReadAs<Read, Api> {}

/// [`ReadAs`] from the side of the read, which rustc judges only once it knows the field's type. It would otherwise
/// take the read from any `ReadAs` bound of a generic node.
pub trait ReadFrom<T, Api> {}

impl<T: ReadAs<Read, Api>, Read, Api> ReadFrom<T, Api> for Read {}

/// An element of a buffer that a kernel which declares `Declared` can take.
#[diagnostic::on_unimplemented(
    message = "the kernel declares elements of `{Declared}`, but this buffer holds `{Self}`",
    note = "make the buffer of `{Declared}`; a struct is one type in CUDA and Slang if build.rs calls `Builder::shared_types`",
    note = "where the stride is wider than the element, as for `StructuredBuffer<float3>`, wrap each one in `Padded(..)`"
)]
pub trait ElementFor<Declared> {}

/// A filter that can be applied to a read of `Read`.
#[diagnostic::on_unimplemented(
    message = "a linear filter needs a float read, but the kernel reads `{Read}` integers",
    note = "use `Sampler::point()`, or read floats in the kernel, as `tex2D<float4>` does"
)]
pub trait Filters<Read> {}

/// The access of a parameter that a shared borrow can be bound to.
#[diagnostic::on_unimplemented(
    message = "the kernel writes this parameter, so a shared borrow cannot be bound to it",
    label = "this lends the resource for reading only",
    note = "bind an output of its own with `.surface()`, `.buffer_mut()` or `.typed_mut()`",
    note = "if a CUDA kernel never writes it, add `const`, or vouch for it with `.buffer_unwritten()` or `.surface_unwritten()`"
)]
pub trait Unwritten {}

/// Implements a trait for each listed type, without rustc listing them all again in an error.
macro_rules! allow {
    ($($fit:path => $($ty:ty),+;)+) => {$($(
        #[diagnostic::do_not_recommend]
        impl $fit for $ty {}
    )+)+};
}

allow! {
    SampledAs<Tex1D> => Tex1D;
    SampledAs<Tex2D> => Tex2D, Pitched;
    SampledAs<Tex3D> => Tex3D;
    SampledAs<Layered1D> => Layered1D;
    SampledAs<Layered2D> => Layered2D;
    SampledAs<AnyRank> => Tex1D, Tex2D, Tex3D, Layered1D, Layered2D, Pitched;
    SurfaceFor<Tex1D> => Tex1D;
    SurfaceFor<Tex2D> => Tex2D;
    SurfaceFor<Tex3D> => Tex3D;
    SurfaceFor<Layered1D> => Layered1D;
    SurfaceFor<Layered2D> => Layered2D;
    SurfaceFor<AnyRank> => Tex1D, Tex2D, Tex3D, Layered1D, Layered2D;
    LinearFor<LinearMemory> => Storage;
    LinearFor<AnyRank> => Storage;
    LinearTexel => bool, bool2, bool4, i8, char2, char4, u8, uchar2, uchar4, i16, short2, short4, u16, ushort2, ushort4;
    LinearTexel => i32, int2, int4, u32, uint2, uint4, f16, half2, half4, f32, float2, float4;
    IsStorage => Storage, Pitched;
    IsTyped => Typed;
    ReadAs<Float, Cuda> => i8, char2, char4, u8, uchar2, uchar4, i16, short2, short4, u16, ushort2, ushort4;
    ReadAs<Float, Vulkan> => uchar4;
    Filters<Float> => LinearFilter;
    Filters<AnyRead> => LinearFilter;
    Unwritten => ReadOnly;
}

macro_rules! read_as_stored {
    ($($read:ident => $($ty:ty),+;)+) => {$(
        allow! { ReadAs<$read, Cuda> => $($ty),+; ReadAs<$read, Vulkan> => $($ty),+; }
    )+};
}

read_as_stored! {
    Float => f16, half2, half4, f32, float2, float3, float4;
    Signed => i8, char2, char4, i16, short2, short4, i32, int2, int3, int4;
    Unsigned => bool, bool2, bool4, u8, uchar2, uchar4, u16, ushort2, ushort4, u32, uint2, uint3, uint4;
}

#[diagnostic::do_not_recommend]
impl<A: Api> Runs<A> for A {}

#[diagnostic::do_not_recommend]
impl<A: Api> SharesDevice<A> for A {}

#[diagnostic::do_not_recommend]
impl<A: Api> SharesDevice<SlangOn<A>> for A {}

#[diagnostic::do_not_recommend]
impl<T: ReadAs<Read, Vulkan>, Read, A> ReadAs<Read, SlangOn<A>> for T {}

impl<T: Texel> ReadAs<AnyRead, Cuda> for T {}

#[diagnostic::do_not_recommend]
impl<T: Element> ElementFor<T> for T {}

#[diagnostic::do_not_recommend]
impl<T: Element> ElementFor<AnyElement> for T {}

#[diagnostic::do_not_recommend]
impl<Read> Filters<Read> for PointFilter {}

/// rustc judges a bound before it knows the field's type, unless two impls might fit. Its message then has `_` for
/// what the kernel declares, or is not ours at all. These impls fit no field, and make it wait.
macro_rules! wait_for_the_field {
    ($($fit:ident),+) => {$(
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<T> $fit<[(); 0]> for T {}

        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<T> $fit<[(); 1]> for T {}
    )+};
}

wait_for_the_field!(Runs, SharesDevice, SampledAs, SurfaceFor, LinearFor);
