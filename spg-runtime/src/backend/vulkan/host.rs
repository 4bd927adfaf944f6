//! Read-backs and staging.

use std::sync::Arc;

use super::copy_engine::{CopyEngine, Uploader};
use super::host_buffer::HostBuffer;
use super::place::{Bytes, Place};
use super::submitter::Submitter;
use crate::base::Result;
use crate::untyped::{Backend, Download, Region, StagingMemory};

/// A copy to the host that may still be under way.
pub(super) struct ReadBack {
    submitter: Arc<Submitter>,
    /// Only `drop` takes it.
    host: Option<HostBuffer>,
}

impl ReadBack {
    pub(super) fn start(submitter: &Arc<Submitter>, from: Place<'_>) -> Result<Self> {
        let mut host = submitter.record(|recording| {
            let host = submitter.host.lock().take(&submitter.gpu, from.length())?;
            recording.copy(from, Place::Bytes(Bytes::front(&host.buffer, from.length())))?;
            let for_host = wgpu::wgt::BufferTransition { buffer: &host.buffer.raw, state: wgpu::BufferUses::MAP_READ };
            recording.encoder().transition_resources([for_host].into_iter(), [].into_iter());
            Ok(host)
        })?;
        host.busy_until = submitter.gpu.last_submission();
        Ok(Self { submitter: submitter.clone(), host: Some(host) })
    }
}

impl Download for ReadBack {
    fn is_ready(&mut self) -> Result<bool> {
        self.host.as_ref().map_or(Ok(true), |host| self.submitter.gpu.is_done(host.busy_until))
    }

    fn finish(mut self: Box<Self>, bytes: &mut [u8]) -> Result<()> {
        if let Some(host) = &mut self.host {
            bytes.copy_from_slice(&host.bytes(&self.submitter.gpu)?[..bytes.len()]);
        }
        Ok(())
    }
}

impl Drop for ReadBack {
    fn drop(&mut self) {
        if let Some(host) = self.host.take() {
            self.submitter.host.lock().give_back(host);
        }
    }
}

/// A host buffer that the caller fills.
pub(super) struct Staging {
    uploader: Option<Uploader>,
    host: HostBuffer,
    submitter: Arc<Submitter>,
}

impl Staging {
    pub(super) fn new(submitter: &Arc<Submitter>, engine: Option<&Arc<CopyEngine>>, length: usize) -> Result<Self> {
        let host = HostBuffer::new(&submitter.gpu, length as u64)?;
        let engine = engine.filter(|_| host.buffer.length >= Uploader::WORTHWHILE);
        let uploader = engine.map(|engine| Uploader::new(submitter, engine, &host.buffer)).transpose()?;
        Ok(Self { uploader, host, submitter: submitter.clone() })
    }
}

impl StagingMemory for Staging {
    fn bytes(&mut self) -> Result<&mut [u8]> {
        self.uploader.as_ref().map_or(Ok(()), Uploader::wait)?;
        self.host.bytes(&self.submitter.gpu)
    }

    fn upload(&mut self, _: &dyn Backend, to: &Region) -> Result<()> {
        if let Some(uploader) = &mut self.uploader {
            return uploader.upload(to.into());
        }
        let from = Bytes::front(&self.host.buffer, self.host.buffer.length);
        let submitted = self.submitter.record(|recording| recording.copy(Place::Bytes(from), to.into()));
        self.host.busy_until = self.submitter.gpu.last_submission();
        submitted
    }
}
