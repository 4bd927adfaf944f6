//! A graph that is fed from the command line, and its outputs by name.

use spg::named::{AnyResource, Payload};
use spg::{Graph, Output};

use super::calibration::Camera;
use super::context::Context;
use super::feed::Feed;
use crate::failure::{Failure, Result};
use crate::report::listed;
use crate::video::Reader;

/// A graph with its inputs and outputs.
pub(crate) struct Job {
    pub(crate) graph: Graph,
    pub(super) feeds: Vec<Feed>,
    pub(super) cameras: Vec<Camera>,
    /// A kernel has one, with no name: a composite of all that its script describes.
    pub(crate) outputs: Vec<(String, Output<Payload>)>,
}

/// A video that has no more frames.
pub(crate) struct Ended {
    pub(crate) name: String,
    /// Whether another has more.
    pub(crate) is_early: bool,
}

impl Job {
    /// The videos that it reads.
    pub(crate) fn videos(&self) -> impl Iterator<Item = &Reader> {
        self.feeds.iter().flat_map(Feed::videos)
    }

    /// Waits for the next frame of each video. Nothing on the device changes, so the last frame's results stay.
    pub(crate) fn advance_videos(&mut self) -> Result<Option<Ended>> {
        let mut ended = Vec::new();
        for feed in &mut self.feeds {
            ended.extend(feed.advance_videos()?);
        }
        let is_early = ended.len() < self.videos().count();
        Ok(ended.pop().map(|name| Ended { name, is_early }))
    }

    /// Loads what the frame needs, and submits it.
    pub(crate) fn run_frame(&mut self, frame: u64, context: &Context) -> Result {
        self.feeds.iter_mut().try_for_each(|feed| feed.fill(&mut self.graph, frame, context))?;
        let inputs = || self.feeds.iter().flat_map(Feed::descriptions);
        self.cameras.iter().filter_map(|camera| camera.misfit(inputs())).for_each(|misfit| context.warn_once(misfit));
        Ok(self.graph.run()?)
    }

    /// What an output held in the last frame. `Cloud.Counts` is one channel of a composite, and a cloud is
    /// just its points.
    pub(crate) fn output(&self, name: &str) -> Result<AnyResource> {
        let port = |name: &str| self.outputs.iter().find(|(known, _)| known == name).map(|(_, port)| *port);
        let (port, channel) = match (port(name), name.rsplit_once('.')) {
            (None, _) if port("").is_some() => (port(""), Some(name)),
            (None, Some((owner, channel))) => (port(owner), Some(channel)),
            (port, _) => (port, None),
        };
        match (port.map(|port| self.graph.get(port)).transpose()?, channel) {
            (Some(Payload::Resource(resource)), None) => Ok(resource),
            (Some(Payload::Composite(composite)), _) => {
                if channel.is_none()
                    && let Some(rows) = composite.read_counted()?
                {
                    return Ok(rows);
                }
                let found = composite.channels.iter().find(|(known, _)| Some(&**known) == channel);
                found.map(|(_, resource)| resource.clone()).ok_or_else(|| {
                    let channels =
                        composite.channels.iter().map(|(channel, _)| format!("{}.{channel}", composite.name));
                    Failure::new(format!(
                        "`{name}` is not a channel of the composite; save one of {}",
                        listed(channels)
                    ))
                })
            }
            _ => {
                let known = listed(self.outputs.iter().map(|(name, _)| name));
                Err(Failure::new(format!("there is no output `{name}`; the outputs are: {known}")))
            }
        }
    }
}
