//! Submitting a frame, in order with the libraries whose arrays it uses.

use std::sync::Arc;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smallvec::SmallVec;
use spg::named::ApiKind;

use super::Frame;
use crate::array::Owner;
use crate::device::Open;
use crate::error::Result;
use crate::gpu::{Gpu, Library, Stream, Torch};
use crate::helpers;
use crate::wait::interruptibly;

const CUDA: usize = ApiKind::Cuda as usize;
const VULKAN: usize = ApiKind::Vulkan as usize;

impl Frame {
    /// Makes it the frame's device of its API. What was recorded for another is submitted first.
    #[inline]
    pub(crate) fn enter(&mut self, py: Python<'_>, open: &Arc<Open>) -> Result<()> {
        let api = open.device.api() as usize;
        if self.devices[api].as_ref().is_some_and(|known| !Arc::ptr_eq(known, open)) {
            self.flush(py)?;
            self.start_afresh();
        }
        if self.devices[api].is_none() {
            self.frames.add_device(open.device.raw())?;
            self.devices[api] = Some(open.clone());
            // The frame began without this device.
            self.frames.begin(self.repeats);
        }
        if !std::mem::replace(&mut self.uses[api], true) && self.former_context.is_none() {
            self.former_context = open.gpu.as_ref().and_then(Gpu::former_context);
        }
        Ok(())
    }

    /// Submits what has been recorded, and goes on with the frame.
    pub(crate) fn flush(&mut self, py: Python<'_>) -> Result<()> {
        let submitted = self.submit(py);
        self.staged.clear();
        self.frames.begin(self.repeats);
        submitted
    }

    /// Submits the frame if it was recorded without error, and drops it otherwise.
    #[inline]
    pub(super) fn end<T>(&mut self, py: Python<'_>, recorded: Result<T>) -> Result<T> {
        self.outlived.clear();
        self.outlived.extend(self.placed.drain(..).map(|array| array.strong_count() > 0));
        let result = match recorded {
            Ok(value) => self.submit(py).map(|()| value),
            Err(failure) => {
                py.detach(|| self.frames.discard());
                Err(failure)
            }
        };
        self.end_visits();
        self.staged.clear();
        self.uses = [false; 2];
        self.former_context = None;
        result
    }

    #[inline]
    fn submit(&mut self, py: Python<'_>) -> Result<()> {
        match self.devices[CUDA].clone().filter(|_| !self.visits.is_empty()) {
            Some(open) => self.submit_in_order(py, &open)?,
            None => self.submit_alone(py)?,
        }
        self.fill_host_arrays(py)
    }

    #[inline]
    fn submit_in_order(&mut self, py: Python<'_>, open: &Arc<Open>) -> Result<()> {
        let gpu = open.gpu.as_ref().expect("only a GPU is visited");
        let streams = self.other_streams(py, gpu.index).and_then(|streams| {
            streams.iter().try_for_each(|&stream| gpu.follow(stream))?;
            Ok(streams)
        });
        let streams = streams.inspect_err(|_| self.frames.discard())?;
        // Some of a frame may run even if the rest fails.
        let submitted = self.submit_alone(py);
        let is_far_ahead = gpu.keeper.keep(py, self.visits.iter().map(|visit| (visit.address, &visit.array)));
        let ordered = streams.iter().try_for_each(|&stream| gpu.lead(stream));
        submitted.and(ordered.map_err(Into::into))?;
        self.tell_autograd(py)?;
        let cannot_follow = self.visits.iter().any(|visit| visit.library == Library::Unknown);
        if is_far_ahead || cannot_follow { open.synchronize(py) } else { Ok(()) }
    }

    /// A GPU takes the work and returns. Any other device may do it on the spot.
    #[inline]
    fn submit_alone(&mut self, py: Python<'_>) -> Result<()> {
        let simulates = self.uses[CUDA] && self.devices[CUDA].as_ref().is_some_and(|open| open.gpu.is_none());
        if !simulates && !self.uses[VULKAN] {
            return Ok(py.detach(|| self.frames.submit())?);
        }
        let mut frames = std::mem::take(&mut self.frames);
        let done = interruptibly(py, move || Ok((frames.submit(), frames)));
        let submitted;
        (submitted, self.frames) = done.inspect_err(|_| self.start_afresh())?;
        Ok(submitted?)
    }

    fn start_afresh(&mut self) {
        (*self.frames, self.devices, self.uses, self.visits, self.views) = Default::default();
    }

    /// The current streams of the visited libraries, but for our own.
    #[inline]
    fn other_streams(&self, py: Python<'_>, gpu: usize) -> Result<SmallVec<[Stream; 2]>> {
        let mut streams = SmallVec::new();
        match Torch::get(py).filter(|_| self.visits.iter().all(|visit| visit.library == Library::Torch)) {
            Some(torch) => streams.push(torch.current_stream(py, gpu)?),
            None => {
                let all = helpers::arrays(py)?.call_method1(intern!(py, "current_streams"), (gpu,))?;
                streams.extend(all.extract::<Vec<usize>>()?.into_iter().map(Stream));
            }
        }
        streams.retain(|stream: &mut Stream| !stream.is_ours());
        Ok(streams)
    }

    #[inline]
    fn tell_autograd(&self, py: Python<'_>) -> PyResult<()> {
        let mut tensors = SmallVec::<[_; 4]>::new();
        for visit in self.visits.iter().filter(|visit| visit.is_written && visit.library == Library::Torch) {
            if let Owner::Guest(guest) = &visit.array.owner {
                tensors.push(&guest.source);
            }
        }
        match Torch::get(py) {
            Some(torch) if !tensors.is_empty() => torch.note_written(PyTuple::new(py, tensors)?),
            _ => Ok(()),
        }
    }
}
