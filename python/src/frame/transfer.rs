//! An array's way out: as bytes, or as a loan to another library.

use std::sync::Arc;

use pyo3::prelude::*;
use spg::named::{AnyResource, ApiKind};
use spg::{Error, ErrorKind};

use super::current::{is_in_graph, with};
use super::{Frame, Need, host};
use crate::array::{Contents, Data, Operand, Owner};
use crate::device::{Device, Open};
use crate::error::Result;
use crate::gpu::{Gpu, Loan, Stream};
use crate::wait;

/// Its packed bytes, after all launches so far.
pub(crate) fn read(py: Python<'_>, array: &Arc<Data>) -> Result<Vec<u8>> {
    let is_on_host = matches!(array.owner, Owner::Host { .. });
    if is_in_graph() {
        with(py, |frame| if is_on_host && !frame.writes_to_host() { Ok(()) } else { frame.flush(py) })?;
    }
    let shared = |open| {
        with(py, |frame| {
            let buffer = frame.bind_as_buffer(py, array, &open)?;
            frame.flush(py).map(|()| buffer)
        })
    };
    let resource = match &array.owner {
        Owner::Host { .. } => return Ok(host::packed(py, array)?),
        Owner::Guest(guest) => shared(Device::of_gpu(py, guest.gpu)?)?,
        Owner::Spg(contents) => match Contents::of(contents) {
            Contents::Unset | Contents::Zeros => return zeros(array.bytes()),
            Contents::Bytes(bytes) => return Ok(bytes.to_vec()),
            Contents::Placed(_, resource) => resource,
            Contents::Lent(open, ..) => shared(open)?,
        },
    };
    wait::read(py, resource)
}

/// One of our arrays on a GPU, or a copy of it, for a consumer that works in `stream`.
pub(crate) fn lend(py: Python<'_>, array: &Arc<Data>, stream: Option<Stream>, copies: bool) -> Result<Loan> {
    let Owner::Spg(contents) = &array.owner else { unreachable!("other arrays are lent by their libraries") };
    let (open, lent) = match Contents::of(contents) {
        Contents::Placed(open, _) => (open, None),
        Contents::Lent(open, resource, _) => (open, Some(resource)),
        _ => (Device::or_default(py, None)?.get().open(py, ApiKind::Cuda)?, None),
    };
    let gpu = open.gpu.as_ref().expect("other devices lend copies on the host");
    let _former_context = gpu.former_context();
    let buffer = with(py, |frame| {
        let buffer = frame.bind_as_buffer(py, array, &open)?;
        if copies { frame.copy_of(&buffer, buffer.description()) } else { Ok(lent.unwrap_or(buffer)) }
    })?;
    let address = Gpu::address(&buffer)?;
    if !copies {
        *contents.lock() = Contents::Lent(open.clone(), buffer.clone(), address);
    }
    stream.filter(|stream| !stream.is_ours()).into_iter().try_for_each(|stream| gpu.lead(stream))?;
    Ok(Loan::buffer(gpu, buffer, address, stream.is_some_and(Stream::is_ours)))
}

impl Frame {
    fn bind_as_buffer(&mut self, py: Python<'_>, array: &Arc<Data>, open: &Arc<Open>) -> Result<AnyResource> {
        let (operand, used) = (Operand { data: array.clone(), is_bare: false }, array.as_buffer().into());
        self.enter(py, open)?;
        Ok(self.bind(py, Need { operand: &operand, used: &used, is_written: false, open })?.resource)
    }
}

fn zeros(length: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let no_room = |_| Error::new(ErrorKind::OutOfMemory, format!("the host cannot spare {length} bytes"));
    bytes.try_reserve_exact(length).map_err(no_room)?;
    bytes.resize(length, 0);
    Ok(bytes)
}
