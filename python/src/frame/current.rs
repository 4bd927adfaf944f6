//! Which frame a thread's launches go to.

use std::cell::Cell;
use std::time::Duration;

use parking_lot::Mutex;
use pyo3::prelude::*;

use super::Frame;
use crate::error::{Result, refusal, without_panic};

thread_local! {
    /// That of the decorated function that is running.
    static GRAPH: Cell<Option<Box<Frame>>> = const { Cell::new(None) };
    static SKIPS_LAUNCHES: Cell<bool> = const { Cell::new(false) };
}

/// Frames that no thread is recording.
#[derive(Default)]
#[expect(clippy::vec_box, reason = "a frame moves twice for each launch")]
pub(crate) struct Spares(Mutex<Vec<Box<Frame>>>);

impl Spares {
    #[inline]
    fn begin(&self, is_graph: bool, repeats: bool) -> Box<Frame> {
        let mut frame = self.0.lock().pop().unwrap_or_default();
        (frame.is_graph, frame.repeats) = (is_graph, repeats);
        frame.frames.begin(repeats);
        frame
    }

    #[inline]
    fn end<T>(&self, py: Python<'_>, mut frame: Box<Frame>, recorded: Result<T>) -> Result<T> {
        let result = frame.end(py, recorded);
        self.0.lock().push(frame);
        result
    }

    /// Makes one frame of the launches in `function`, unless this thread is making one.
    pub(super) fn record_graph<T>(&self, py: Python<'_>, function: impl FnOnce() -> Result<T>) -> Result<T> {
        if is_in_graph() {
            return function();
        }
        GRAPH.set(Some(self.begin(true, true)));
        let recorded = without_panic(function);
        match GRAPH.take() {
            Some(frame) => without_panic(|| self.end(py, frame, recorded)),
            // A panic took it.
            None => recorded.and(Err(spg::Error::other("the graph's frame was lost to an earlier error").into())),
        }
    }

    /// The same, for the time that the devices take. Later frames are measured too.
    pub(super) fn measure_graph(&self, py: Python<'_>, function: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let mut frame = self.0.lock().pop().unwrap_or_default();
        frame.frames.measure();
        self.0.lock().push(frame);
        self.record_graph(py, function)?;
        Ok(self.0.lock().iter_mut().map(|frame| frame.frames.take_time()).sum())
    }
}

/// Records in the frame of the decorated function that is running, or else in one that is then submitted.
#[inline]
pub(crate) fn with<T>(py: Python<'_>, record: impl FnOnce(&mut Frame) -> Result<T>) -> Result<T> {
    static ALONE: Spares = Spares(Mutex::new(Vec::new()));
    with_one_of(py, &ALONE, false, record)
}

/// As [`with`], for work that is the same from call to call. By itself it is a frame of `spares`.
pub(crate) fn with_repeating<T>(
    py: Python<'_>,
    spares: &Spares,
    record: impl FnOnce(&mut Frame) -> Result<T>,
) -> Result<T> {
    with_one_of(py, spares, true, record)
}

#[inline]
fn with_one_of<T>(
    py: Python<'_>,
    spares: &Spares,
    repeats: bool,
    record: impl FnOnce(&mut Frame) -> Result<T>,
) -> Result<T> {
    if let Some(mut frame) = GRAPH.take() {
        let recorded = record(&mut frame);
        GRAPH.set(Some(frame));
        return recorded;
    }
    let mut frame = spares.begin(false, repeats);
    let recorded = record(&mut frame);
    spares.end(py, frame, recorded)
}

pub(super) fn is_in_graph() -> bool {
    let frame = GRAPH.take();
    let is_there = frame.is_some();
    GRAPH.set(frame);
    is_there
}

/// For what would not be in order with launches that have yet to be submitted.
pub(crate) fn refuse_in_graph(what: &str) -> Result<()> {
    match is_in_graph() {
        true => Err(refusal(format!("{what} inside an `spg.graph`"), "do that before or after the call")),
        false => Ok(()),
    }
}

#[inline]
pub(crate) fn skips_launches() -> bool {
    SKIPS_LAUNCHES.get()
}

/// Calls a function for the shapes of its results alone.
#[pyfunction]
pub(crate) fn without_launches<'py>(function: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let former = SKIPS_LAUNCHES.replace(true);
    let result = function.call0();
    SKIPS_LAUNCHES.set(former);
    result
}
