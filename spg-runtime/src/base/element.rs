//! How Rust values become device bytes.

use std::any::TypeId;
use std::borrow::Cow;

use spg_abi::{ApiKind, Dtype, ElementType, Layout, Scalar};

use super::error::{Error, Result};
use super::known::{Known, repack_for};
use super::repack::Repack;

/// A value that a resource can hold or a kernel can take.
///
/// The dtypes of [`types`](crate::types), arrays of elements, and the structs and enums generated from kernels are
/// elements. Each writes itself in the kernel's layout, so the Rust type needs no padding.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be held by a resource",
    note = "use a number, a vector such as `uchar4`, or a struct generated from the kernel's own declaration"
)]
pub trait Element: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const TYPE: ElementType;

    /// Where `encode` puts its members.
    #[doc(hidden)]
    const LAYOUT: &'static Layout = &match Self::TYPE {
        ElementType::Dtype(dtype) => Layout::Packed(dtype),
        ElementType::Other { size, .. } => {
            Layout::Array { element: &Layout::Packed(Dtype::of(Scalar::Uchar)), length: size, stride: 1 }
        }
    };

    /// For a struct of both languages, its size and layout in a shader's buffer, if that is not CUDA's.
    #[doc(hidden)]
    const IN_SLANG: Option<(usize, &'static Layout)> = None;

    /// What the description of a resource on `api` calls it.
    #[doc(hidden)]
    #[inline]
    fn type_on(api: ApiKind) -> ElementType {
        match Self::TYPE {
            ElementType::Dtype(_) => Self::TYPE,
            _ => Known::of(TypeId::of::<Self>(), (Self::TYPE, Self::LAYOUT), Self::IN_SLANG).element(api),
        }
    }

    /// Where a resource on `api` has its members.
    #[doc(hidden)]
    fn layout_on(api: ApiKind) -> &'static Layout {
        Self::IN_SLANG.filter(|_| api == ApiKind::Vulkan).map_or(Self::LAYOUT, |(_, layout)| layout)
    }

    /// Writes it at the start of `bytes`, leaving padding as it is.
    #[doc(hidden)]
    fn encode(&self, bytes: &mut [u8]);

    /// Reads it from the start of `bytes`, which may hold anything.
    #[doc(hidden)]
    fn decode(bytes: &[u8]) -> Self;

    /// The elements' own memory, if that is already their device layout.
    #[doc(hidden)]
    fn as_bytes(_: &[Self]) -> Option<&[u8]> {
        None
    }

    /// As `as_bytes`, for types of which any bytes are a value.
    #[doc(hidden)]
    fn as_bytes_mut(_: &mut [Self]) -> Option<&mut [u8]> {
        None
    }
}

/// An element with a texture format, which textures and typed buffers need.
///
/// These are the scalars of up to 32 bits with one, two or four components, and `float3`, `int3` and `uint3`, which
/// the device holds in four.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no texture format",
    label = "textures and typed buffers cannot hold this",
    note = "use four components instead of three, 32 bits instead of 64, or a storage buffer, which holds any element"
)]
pub trait Texel: Element {}

/// An element followed by padding, for buffers whose elements are `STRIDE` bytes apart.
///
/// Slang's `StructuredBuffer<float3>` takes a buffer of `Padded<float3, 16>`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Padded<T, const STRIDE: usize>(pub T);

impl<T: Element, const STRIDE: usize> Element for Padded<T, STRIDE> {
    const TYPE: ElementType = {
        assert!(STRIDE >= T::TYPE.size(), "the stride is smaller than the element");
        ElementType::Other { name: "padded element", size: STRIDE, holds_address: T::TYPE.holds_address() }
    };
    const LAYOUT: &'static Layout = T::LAYOUT;

    fn encode(&self, bytes: &mut [u8]) {
        self.0.encode(bytes);
    }

    fn decode(bytes: &[u8]) -> Self {
        Self(T::decode(bytes))
    }
}

impl<T, const STRIDE: usize> From<T> for Padded<T, STRIDE> {
    fn from(element: T) -> Self {
        Self(element)
    }
}

impl<T: Element, const LENGTH: usize> Element for [T; LENGTH] {
    const TYPE: ElementType =
        ElementType::Other { name: "array", size: LENGTH * T::TYPE.size(), holds_address: T::TYPE.holds_address() };
    const LAYOUT: &'static Layout = &Layout::Array { element: T::LAYOUT, length: LENGTH, stride: T::TYPE.size() };

    fn encode(&self, bytes: &mut [u8]) {
        encode_into(self, bytes);
    }

    fn decode(bytes: &[u8]) -> Self {
        std::array::from_fn(|index| T::decode(&bytes[index * T::TYPE.size()..]))
    }
}

fn encode_into<T: Element>(elements: &[T], bytes: &mut [u8]) {
    match T::as_bytes(elements) {
        Some(own) => bytes[..own.len()].copy_from_slice(own),
        None => elements.iter().enumerate().for_each(|(index, it)| it.encode(&mut bytes[index * T::TYPE.size()..])),
    }
}

/// How to bring a `T` into the layout of `api`, if `held` is not its own.
fn repack<T: Element>(held: ElementType, api: ApiKind) -> Option<&'static Repack> {
    let own = T::IN_SLANG.map(|_| T::type_on(ApiKind::Cuda)).filter(|&own| own != held)?;
    repack_for(if api == ApiKind::Cuda { held } else { own }, api)
}

/// Writes elements as a resource of `held` has them, leaving padding as it is.
pub(crate) fn encode_to<T: Element>(elements: &[T], held: ElementType, bytes: &mut [u8]) {
    match repack::<T>(held, ApiKind::Vulkan) {
        Some(repack) => repack.apply(&encode_all(elements, repack.from), bytes),
        None => encode_into(elements, bytes),
    }
}

/// The bytes of elements, as a resource of `held` has them.
pub(crate) fn encode_all<T: Element>(elements: &[T], held: ElementType) -> Cow<'_, [u8]> {
    T::as_bytes(elements).map(Cow::Borrowed).unwrap_or_else(|| {
        let mut bytes = vec![0; elements.len() * held.size()];
        encode_to(elements, held, &mut bytes);
        Cow::Owned(bytes)
    })
}

/// `count` elements from the bytes of `held` that `fill` writes, without a second copy where the layouts agree.
pub(crate) fn decode_all<T: Element>(
    count: usize,
    held: ElementType,
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Vec<T>> {
    let size = T::TYPE.size();
    let mut elements = Vec::new();
    elements.try_reserve_exact(count).map_err(|_| Error::out_of_host_memory(count * size))?;
    elements.resize(count, T::decode(&vec![0; size]));
    decode_into(&mut elements, held, fill).map(|()| elements)
}

/// As [`decode_all`], in place of elements that the caller has.
pub(crate) fn decode_into<T: Element>(
    elements: &mut [T],
    held: ElementType,
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<()> {
    if let Some(own) = T::as_bytes_mut(elements) {
        return fill(own);
    }
    let (count, size) = (elements.len(), T::TYPE.size());
    let mut bytes = zeroed(count * held.size())?;
    fill(&mut bytes)?;
    if let Some(repack) = repack::<T>(held, ApiKind::Cuda) {
        repack.apply(&std::mem::replace(&mut bytes, zeroed(count * size)?), &mut bytes);
    }
    elements.iter_mut().enumerate().for_each(|(index, it)| *it = T::decode(&bytes[index * size..]));
    Ok(())
}

/// Host memory whose size a user chose, so that too much is an error and not the end of the process.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(count).map_err(|()| Error::out_of_host_memory(count.saturating_mul(size_of::<T>())))
}

/// For the ways by which safe code could fill elements with any bytes.
pub(crate) fn refuse_addresses(element: ElementType) -> Result<()> {
    if !element.holds_address() {
        return Ok(());
    }
    Err(Error::invalid(format!("`{element}` holds a device address, which other bytes must not be turned into"))
        .with_help("make each with the unsafe `DeviceAddress::from_raw`, or have a kernel write them"))
}
