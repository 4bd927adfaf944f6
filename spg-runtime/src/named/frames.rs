//! Frames for a caller in another language, which cannot record them inside a closure.

use std::time::Duration;

use crate::base::Result;
use crate::plan::Recorder;
use crate::untyped::RawDevice;

/// One frame after another, with the same pools. Dropping it drops the frame that is open.
#[derive(Default)]
pub struct Frames {
    recorder: Recorder,
    is_measured: bool,
}

impl Frames {
    /// Adds the device of one API, at any time.
    pub fn add_device(&mut self, device: &RawDevice) -> Result<()> {
        self.recorder.add_device(device)
    }

    /// Opens a frame, which is replayed if it `repeats`.
    #[inline]
    pub fn begin(&mut self, repeats: bool) {
        self.recorder.begin_frame(repeats, self.is_measured);
    }

    /// Has the devices time the frames that are opened from now on. Those are neither fused nor replayed.
    pub fn measure(&mut self) {
        self.is_measured = true;
    }

    /// How long the devices took for the last frame, if it was measured.
    pub fn take_time(&mut self) -> Duration {
        self.recorder.take_spans().into_iter().map(|span| span.time.end - span.time.start).sum()
    }

    /// Says whether the resources that are created from now on are likely to outlive the frame.
    #[inline]
    pub fn expect_kept(&mut self, are_kept: bool) {
        self.recorder.begin_node(0, are_kept);
    }

    /// The open frame.
    #[inline]
    pub fn recorder(&mut self) -> &mut Recorder {
        &mut self.recorder
    }

    /// Submits the open frame, without waiting for a GPU.
    #[inline]
    pub fn submit(&mut self) -> Result<()> {
        self.recorder.end_frame(Ok(())).inspect_err(|_| self.recorder.zero_abandoned())?;
        self.recorder.devices().try_for_each(RawDevice::check_guard)
    }

    /// Drops the open frame.
    pub fn discard(&mut self) {
        self.recorder.drop_frame();
        self.recorder.zero_abandoned();
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        self.recorder.drop_frame();
    }
}
