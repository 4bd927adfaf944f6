//! How long the work of measured frames took.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde_json::{Value, json};
use spg_abi::ApiKind;

use super::Graph;
use crate::base::Result;
use crate::plan::{Owner, Span, Track};

/// A trace keeps the latest, so that measuring can stay on.
const SPANS_KEPT: usize = 100_000;

const TRACKS: [(Track, &str); 4] = [
    (Track::Transfers, "uploads and hand-overs"),
    (Track::Device(ApiKind::Cuda), "CUDA"),
    (Track::Device(ApiKind::Vulkan), "Vulkan"),
    (Track::Host, "host"),
];

/// The time of one node or upload in the last frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeTime {
    /// The node's name, or `upload` and the input's.
    pub name: String,
    /// From the start of its first command to the end of its last.
    pub time: Duration,
}

#[derive(Default)]
pub(super) struct Times {
    pub(super) is_on: bool,
    /// Oldest first, each with its frame.
    spans: VecDeque<(u64, Span)>,
}

impl Times {
    #[inline]
    pub(super) fn note(&mut self, frame: u64, spans: impl IntoIterator<Item = Span>) {
        for span in spans {
            if self.spans.len() == SPANS_KEPT {
                self.spans.pop_front();
            }
            self.spans.push_back((frame, span));
        }
    }
}

impl Graph {
    /// Turns the measuring of nodes, uploads and hand-overs on or off. Turning it on starts a new trace.
    ///
    /// A measured frame is not replayed, and waits for the device, so that no two of its parts overlap.
    pub fn measure_nodes(&mut self, on: bool) {
        if on && !self.times.is_on {
            self.times.spans.clear();
        }
        self.times.is_on = on;
    }

    /// Waits for the last frame, and gives the time of each upload and node that had work in it, if it was measured.
    pub fn node_times(&mut self) -> Result<Vec<NodeTime>> {
        self.synchronize()?;
        let mut totals = BTreeMap::<Owner, Duration>::new();
        let latest = self.times.spans.iter().rev().take_while(|(frame, _)| frame + 1 >= self.frames_run);
        for (_, Span { owner, time, .. }) in latest.filter(|(frame, _)| *frame < self.frames_run) {
            *totals.entry(*owner).or_default() += time.end - time.start;
        }
        Ok(totals.into_iter().map(|(owner, time)| NodeTime { name: self.name_of(owner), time }).collect())
    }

    /// The measured frames in the JSON trace format that Perfetto and Chrome open, up to their last 100,000 parts.
    pub fn to_trace(&self) -> String {
        let tracks = TRACKS.iter().zip(1..).map(|((_, name), id): (_, u32)| {
            json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": id, "args": {"name": name}})
        });
        let began = self.times.spans.iter().map(|(_, span)| span.time.start).min();
        let microseconds = |time: Duration| time.as_nanos() as f64 / 1000.0;
        let spans = self.times.spans.iter().map(|(frame, Span { owner, track, time })| {
            json!({
                "ph": "X",
                "name": self.name_of(*owner),
                "pid": 1,
                "tid": TRACKS.iter().position(|(known, _)| known == track).map(|index| index + 1),
                "ts": began.map(|began| microseconds(time.start - began)),
                "dur": microseconds(time.end - time.start),
                "args": {"frame": frame},
            })
        });
        json!({"traceEvents": Value::from_iter(tracks.chain(spans))}).to_string()
    }

    fn name_of(&self, owner: Owner) -> String {
        match owner {
            Owner::Input(port) => format!("upload {}", self.ports[port].name),
            Owner::Node(node) => self.nodes[node].name.clone(),
        }
    }
}
