//! The resources that foreign work uses, and the forms in which it gets them.

use std::sync::Arc;

use super::api::Api;
use super::frame::Frame;
use super::resource::Resource;
use crate::base::backing::Backing;
use crate::base::{Element, Result, decode_all, encode_all};
use crate::untyped::{Access, AnyResource, ForeignWork, RawDevice, Region};

/// What foreign work uses: `&resource` to read it, `&mut resource` to write it too, or a tuple of those.
///
/// The work gets them in the same order, each in the form that `Form` stands for: see [`Frame::on_host`].
#[diagnostic::on_unimplemented(
    message = "foreign work cannot use `{Self}`",
    note = "name each resource of this frame's API by `&` or `&mut`, as in `(&input, &mut output)`; a view is `&*view`"
)]
pub trait Uses<Form, A> {
    #[doc(hidden)]
    type Loan: Loan;

    #[doc(hidden)]
    fn loan(self, used: &mut Used) -> Result<Self::Loan>;
}

/// The resources of one piece of foreign work.
#[derive(Default)]
pub struct Used(pub(crate) Vec<(AnyResource, Access)>);

/// What is kept of resources between the recording of foreign work and its running.
pub trait Loan: Send + 'static {
    /// What the work gets.
    type Lent<'a>;

    fn lend(&mut self) -> Result<Self::Lent<'_>>;

    /// Follows the work, if that succeeded.
    fn take_back(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A form in which elements of `T` in `B` can be lent.
pub trait Lends<T, B, const WRITES: bool> {
    type Loan: Loan;

    fn loan(resource: &AnyResource) -> Result<Self::Loan>;
}

impl<T, B, A, Form: Lends<T, B, false>> Uses<Form, A> for &Resource<T, B, A> {
    type Loan = Form::Loan;

    fn loan(self, used: &mut Used) -> Result<Self::Loan> {
        used.0.push((self.raw().clone(), Access::Read));
        Form::loan(self.raw())
    }
}

impl<T, B, A, Form: Lends<T, B, true>> Uses<Form, A> for &mut Resource<T, B, A> {
    type Loan = Form::Loan;

    fn loan(self, used: &mut Used) -> Result<Self::Loan> {
        used.0.push((self.raw().clone(), Access::Write));
        Form::loan(self.raw())
    }
}

macro_rules! tuples {
    ($($($part:ident $index:tt)+;)+) => {$(
        impl<Form, A, $($part: Uses<Form, A>),+> Uses<Form, A> for ($($part,)+) {
            type Loan = ($($part::Loan,)+);

            fn loan(self, used: &mut Used) -> Result<Self::Loan> {
                Ok(($(self.$index.loan(used)?,)+))
            }
        }

        impl<$($part: Loan),+> Loan for ($($part,)+) {
            type Lent<'a> = ($($part::Lent<'a>,)+);

            fn lend(&mut self) -> Result<Self::Lent<'_>> {
                Ok(($(self.$index.lend()?,)+))
            }

            fn take_back(&mut self) -> Result<()> {
                $(self.$index.take_back()?;)+
                Ok(())
            }
        }
    )+};
}

tuples! {
    P 0 Q 1;
    P 0 Q 1 R 2;
    P 0 Q 1 R 2 S 3;
    P 0 Q 1 R 2 S 3 T 4;
    P 0 Q 1 R 2 S 3 T 4 U 5;
}

impl<A: Api> Frame<A> {
    /// Runs `work` on the host at this place in the frame, on any device. It gets `&[T]` for each `&resource` and
    /// `&mut [T]` for each `&mut resource`, row by row.
    ///
    /// It is called while the frame is submitted, which then waits for the device and copies each resource.
    pub fn on_host<L: Loan>(
        &mut self,
        uses: impl Uses<Slices, A, Loan = L>,
        work: impl for<'a> FnOnce(L::Lent<'a>) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let mut work = Some(work);
        self.foreign(uses, |mut loan| {
            ForeignWork::Host(Box::new(move || {
                work.take().map_or(Ok(()), |work| work(loan.lend()?))?;
                loan.take_back()
            }))
        })
    }

    pub(crate) fn foreign<Form, L>(
        &mut self,
        uses: impl Uses<Form, A, Loan = L>,
        work: impl FnOnce(L) -> ForeignWork,
    ) -> Result<()> {
        let mut used = Used::default();
        let loan = uses.loan(&mut used)?;
        self.raw().foreign(A::KIND, &used.0, work(loan))
    }
}

/// Lends resources as slices on the host.
pub enum Slices {}

/// A resource with room for its elements on the host.
pub struct HostCopy<T, const WRITES: bool> {
    region: Arc<Region>,
    device: RawDevice,
    elements: Vec<T>,
}

impl<T: Element, B: Backing, const WRITES: bool> Lends<T, B, WRITES> for Slices
where
    HostCopy<T, WRITES>: Loan,
{
    type Loan = HostCopy<T, WRITES>;

    fn loan(resource: &AnyResource) -> Result<Self::Loan> {
        Ok(HostCopy { region: resource.region().clone(), device: resource.device().clone(), elements: Vec::new() })
    }
}

impl<T: Element, const WRITES: bool> HostCopy<T, WRITES> {
    fn read(&mut self) -> Result<&mut [T]> {
        let Self { region, device, elements } = self;
        let description = &region.description;
        *elements = decode_all(description.count(), description.element, |bytes| device.backend().read(region, bytes))?;
        Ok(elements)
    }
}

impl<T: Element> Loan for HostCopy<T, false> {
    type Lent<'a> = &'a [T];

    fn lend(&mut self) -> Result<&[T]> {
        Ok(self.read()?)
    }
}

impl<T: Element> Loan for HostCopy<T, true> {
    type Lent<'a> = &'a mut [T];

    fn lend(&mut self) -> Result<&mut [T]> {
        self.read()
    }

    fn take_back(&mut self) -> Result<()> {
        self.device.backend().write(&self.region, &encode_all(&self.elements, self.region.description.element))
    }
}
