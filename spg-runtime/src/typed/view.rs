//! Views of a storage buffer: a part of it, its rows, or its bytes as other elements.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::ops::{Bound, Deref, DerefMut, RangeBounds};

use spg_abi::{ApiKind, Form, misplaced};

use super::api::{Api, Cuda};
use super::resource::{Buffer, Resource};
use crate::base::backing::{Pitched, Storage};
use crate::base::{Element, Error, Result, Size2D, refuse_addresses};
use crate::untyped::AnyResource;

/// A borrowed view of a storage buffer. It binds, copies and reads like a resource of its own.
#[derive(Debug)]
pub struct View<'a, T, B, A>(Resource<T, B, A>, PhantomData<&'a ()>);

/// A [`View`] through which a kernel can write.
#[derive(Debug)]
pub struct ViewMut<'a, T, B, A>(Resource<T, B, A>, PhantomData<&'a mut ()>);

impl<T: Element, A: Api> Buffer<T, A> {
    /// Views a range of its elements, counted in memory order.
    ///
    /// A Vulkan device binds only views that start at a multiple of its alignment, which is at most 256 bytes.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T, Storage, A>> {
        self.part(range).map(View::wrap)
    }

    /// As [`view`](Self::view), for writing.
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T, Storage, A>> {
        self.part(range).map(ViewMut::wrap)
    }

    /// Views the elements before `middle` and those from it on, so that one launch can read one and write the other.
    pub fn split_at_mut(&mut self, middle: usize) -> Result<[ViewMut<'_, T, Storage, A>; 2]> {
        Ok([self.part(..middle)?, self.part(middle..)?].map(ViewMut::wrap))
    }

    /// Views its bytes as elements of `U`, along one axis. They must come out even.
    ///
    /// Two types that have the same members in different places are refused, as a struct of CUDA and of Slang may be.
    /// Other bytes cannot be viewed as a [`DeviceAddress`](crate::cuda::DeviceAddress), or as anything that holds one.
    pub fn reinterpret<U: Element>(&self) -> Result<View<'_, U, Storage, A>> {
        self.regroup::<U>().map(View::wrap)
    }

    /// As [`reinterpret`](Self::reinterpret), for writing. Elements that hold an address cannot be written as others.
    pub fn reinterpret_mut<U: Element>(&mut self) -> Result<ViewMut<'_, U, Storage, A>> {
        check_no_address_is_made::<U, T>()?;
        self.regroup::<U>().map(ViewMut::wrap)
    }

    fn part(&self, range: impl RangeBounds<usize>) -> Result<AnyResource> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len(),
        };
        if start > end || end > self.len() {
            return Err(Error::invalid(format!(
                "the view {start}..{end} is outside a buffer of {} elements",
                self.len()
            )));
        }
        let element = self.raw().description().element;
        self.raw().view(start * element.size(), element, (end - start).into())
    }

    fn regroup<U: Element>(&self) -> Result<AnyResource> {
        check_no_address_is_made::<T, U>()?;
        check_members_lie_alike::<T, U>(A::KIND)?;
        let (whole, element) = (self.raw().description(), U::type_on(A::KIND));
        let size = element.size();
        let offset = self.raw().region().offset;
        if size == 0 || !whole.bytes().is_multiple_of(size) || !offset.is_multiple_of(align_of::<U>()) {
            return Err(Error::invalid(format!(
                "the {} bytes of a {whole}, at offset {offset}, are not whole and aligned elements of `{}`",
                whole.bytes(),
                U::TYPE
            ))
            .with_help("view a part that is"));
        }
        self.raw().view(0, element, (whole.bytes() / size).into())
    }
}

impl<T: Element> Buffer<T, Cuda> {
    /// Views it as rows that start `pitch_bytes` apart. The view binds as a pointer or as a 2D texture.
    ///
    /// For a texture, the pitch must be a multiple of 32 bytes.
    pub fn pitched(&self, size: Size2D, pitch_bytes: usize) -> Result<View<'_, T, Pitched, Cuda>> {
        self.raw().pitched(size.width, size.height, pitch_bytes).map(View::wrap)
    }

    /// As [`pitched`](Self::pitched), for writing.
    pub fn pitched_mut(&mut self, size: Size2D, pitch_bytes: usize) -> Result<ViewMut<'_, T, Pitched, Cuda>> {
        self.raw().pitched(size.width, size.height, pitch_bytes).map(ViewMut::wrap)
    }
}

impl<T: Element> Resource<T, Pitched, Cuda> {
    /// The bytes from the start of one row to the start of the next.
    pub fn pitch_bytes(&self) -> usize {
        self.raw().region().pitch
    }
}

fn check_no_address_is_made<From: Element, To: Element>() -> Result<()> {
    if TypeId::of::<From>() == TypeId::of::<To>() { Ok(()) } else { refuse_addresses(To::TYPE) }
}

fn check_members_lie_alike<From: Element, To: Element>(api: ApiKind) -> Result<()> {
    let (from, to) = (From::type_on(api), To::type_on(api));
    // Dtypes have no gaps, and a lone number is how one looks at raw memory.
    let dtypes = [from.dtype(), to.dtype()];
    if dtypes.iter().all(Option::is_some) || dtypes.iter().flatten().any(|it| it.form() == Form::Vector(1)) {
        return Ok(());
    }
    let Some(what) = misplaced((From::layout_on(api), from.size()), (To::layout_on(api), to.size())) else {
        return Ok(());
    };
    let (from, to) = (type_name::<From>(), type_name::<To>());
    Err(Error::invalid(format!("`{from}` cannot be viewed as `{to}`: they keep {what} in different places")).with_help(
        "convert the elements on the host or in a kernel; with `Builder::shared_types`, a struct of CUDA and Slang is \
         one type, which a hand-over repacks",
    ))
}

macro_rules! borrowed {
    ($($view:ident)+) => {$(
        impl<T, B, A> $view<'_, T, B, A> {
            fn wrap(raw: AnyResource) -> Self {
                Self(Resource::wrap(raw), PhantomData)
            }
        }

        impl<T, B, A> Deref for $view<'_, T, B, A> {
            type Target = Resource<T, B, A>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    )+};
}

borrowed!(View ViewMut);

impl<T, B, A> DerefMut for ViewMut<'_, T, B, A> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
