//! What nodes take as points, and what they give.

use std::marker::PhantomData;

use spg::by_name::{CustomPort, Payload};
use spg::types::{float3, float4};
use spg::{Api, Buffer, Frame, HandOver, PortType, Result};

use crate::kernels::points::rearrange_slang::{NUMBERS_A_THREAD, NewCloud};
use crate::parallel::check_length;

/// Points, each with x, y, z and any further fields.
///
/// - In a buffer, all are valid. Its elements are `float3` or `float4`, or `f32` with the fields along the last axis.
/// - A [`Cloud`] has a count on the device.
/// - A lidar's composite has the planes `Coordinates`, shaped `[3, capacity]`, and `Counts`. Its other channels of one
///   `f32` for each point are further fields, with `Intensity` first. Implement this trait for such a one of your own.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not hold points",
    note = "points are a buffer of `f32`, `float3` or `float4`, a `Cloud`, or a lidar's composite"
)]
pub trait Points: PortType {
    /// The API of its device.
    type Api: Api;
}

macro_rules! hold_points {
    ($($holder:ty),+) => {$(
        impl<A: Api> Points for $holder {
            type Api = A;
        }
    )+};
}

hold_points!(Buffer<f32, A>, Buffer<float3, A>, Buffer<float4, A>, Cloud<A>, AnyPoints<A>);

/// Points whose number only the device knows.
#[derive(Debug, spg_macros::Composite)]
pub struct Cloud<A: Api> {
    /// Shaped `[capacity, fields]`. The rows after the count mean nothing.
    pub points: Buffer<f32, A>,
    /// One number: how many points are valid.
    pub count: Buffer<u32, A>,
}

impl<A: Api> Cloud<A> {
    /// Waits for the device, and reads the fields of the valid points, row by row.
    pub fn read(&self) -> Result<Vec<f32>> {
        let count = self.count.view(..1)?.read()?[0] as usize;
        let fields = self.points.shape().lengths().last().copied().unwrap_or(1);
        self.points.view(..count.saturating_mul(fields).min(self.points.len()))?.read()
    }

    /// One for a kernel to fill, through [`field`](Self::field).
    pub(super) fn blank(cx: &mut Frame<A>, capacity: usize, fields: usize) -> Result<Self> {
        check_length("points", capacity * fields)?;
        Ok(Self { points: cx.buffer([capacity, fields])?, count: cx.buffer(1)? })
    }

    /// The extent of that kernel. Even if there are no points, a thread writes the count.
    pub(super) fn threads(&self) -> usize {
        self.points.len().div_ceil(NUMBERS_A_THREAD as usize).max(1)
    }

    pub(super) fn field(&mut self) -> NewCloud<'_, A> {
        NewCloud { numbers: self.points.buffer_mut(), count: self.count.buffer_mut() }
    }
}

/// [`Points`] of any kind, as Python and scenes give them. The node that takes them checks them.
#[derive(Debug)]
pub struct AnyPoints<A>(Payload, PhantomData<A>);

impl<A: Api> CustomPort for AnyPoints<A> {
    fn pack(&self) -> Result<Payload> {
        Ok(self.0.clone())
    }

    fn unpack(payload: &Payload) -> Result<Self> {
        Ok(Self(payload.clone(), PhantomData))
    }
}

impl<A: Api, To: Api> HandOver<To> for AnyPoints<A> {
    type Moved = AnyPoints<To>;
}
