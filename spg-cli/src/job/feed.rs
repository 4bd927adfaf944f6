//! How the inputs reach a graph in each frame.

use std::sync::Arc;

use spg::Graph;
use spg::io::{HostArray, Request};
use spg::named::{AnyComposite, AnyDevice, AnyPort, AnyResource, Payload};
use spg_abi::{Description, Dtype, Form, Scalar, Value};

use super::context::Context;
use super::inputs::{Inputs, Origin, Source, member};
use super::lidar::{self, add_lidar_capacity};
use crate::failure::{Failure, Result};
use crate::video::Reader;

/// An input of a graph that is a resource or a composite.
pub(super) struct Feed {
    name: String,
    /// What a composite calls itself.
    pub(super) title: Arc<str>,
    pub(super) port: AnyPort,
    device: AnyDevice,
    /// The channels that a composite starts with.
    order: Vec<String>,
    parts: Vec<Part>,
    /// What each channel holds now. A resource that is no composite has no name.
    held: Vec<(Arc<str>, AnyResource)>,
    params: Vec<(Arc<str>, Value)>,
}

struct Part {
    source: Source,
    video: Option<Reader>,
    /// The video's frame that is to run next.
    next: Option<HostArray>,
}

impl Feed {
    /// What fills `port` with the input `name`. The channels of a composite start with those in `order`.
    pub(super) fn new(inputs: &Inputs, name: &str, order: &[String], port: AnyPort, device: AnyDevice) -> Result<Self> {
        let mut parts = Vec::new();
        for source in inputs.resources.iter().filter(|it| it.name == name || member(&it.name, name).is_some()) {
            let mut source = source.clone();
            let video = match &source.origin {
                Origin::File(file, request) if file.is_video() && !source.is_lidar => {
                    Some(Reader::open(&file.at(0), request, inputs.matrix).map_err(source.blame())?)
                }
                _ => None,
            };
            source.is_lidar |=
                source.name == name && order.iter().any(|it| it == lidar::COORDINATES) && source.is_cloud();
            parts.push(Part { source, video, next: None });
        }
        let params = inputs.values.iter().filter_map(|it| Some((member(&it.name, name)?.into(), it.value.clone())));
        let (title, order, params) = (name.into(), order.into(), params.collect());
        Ok(Self { name: name.into(), title, port, device, order, parts, held: Vec::new(), params })
    }

    pub(super) fn videos(&self) -> impl Iterator<Item = &Reader> {
        self.parts.iter().filter_map(|part| part.video.as_ref())
    }

    /// Those of what the last `fill` loaded.
    pub(super) fn descriptions(&self) -> impl Iterator<Item = &Description> {
        self.held.iter().map(|(_, resource)| resource.description())
    }

    /// Waits for the next frame of each of its videos, and names those that have none.
    pub(super) fn advance_videos(&mut self) -> Result<Vec<String>> {
        let mut ended = Vec::new();
        for Part { source, video, next } in &mut self.parts {
            let Some(video) = video else { continue };
            *next = video.next().map_err(source.blame())?;
            ended.extend(next.is_none().then(|| video.name().to_owned()));
        }
        Ok(ended)
    }

    pub(super) fn fill(&mut self, graph: &mut Graph, frame: u64, context: &Context) -> Result {
        let is_first = self.held.is_empty();
        let mut has_changed = false;
        for index in 0..self.parts.len() {
            let refreshed = self.refresh(index, is_first, frame, context);
            has_changed |= refreshed.map_err(self.parts[index].source.blame())?;
        }
        if has_changed {
            graph.feed(self.port, &self.payload())?;
        }
        Ok(())
    }

    /// Brings one part up to `frame`, and says whether it changed.
    fn refresh(&mut self, index: usize, is_first: bool, frame: u64, context: &Context) -> Result<bool> {
        let Part { source, next, .. } = &mut self.parts[index];
        let channel: Arc<str> = member(&source.name, &self.name).unwrap_or_default().into();
        let array = match (next.take(), &source.origin) {
            (Some(array), _) => array,
            (None, Origin::File(name, request)) if is_first || name.is_sequence() => {
                let mut request: Request = request.clone();
                if source.is_lidar {
                    request.dtype = Dtype::new(Scalar::Float, Form::Vector(4));
                }
                let array = spg::io::read(name.at(frame), &request)?;
                array.warnings.iter().for_each(|warning| context.warn_once(format!("{name}: {warning}")));
                array
            }
            (None, Origin::Described(_)) if source.is_lidar => return Err(Failure::usage("--lidar needs a file")),
            (None, Origin::Described(description)) if is_first => {
                self.held.push((channel, self.device.allocate(description)?));
                return Ok(true);
            }
            _ => return Ok(false),
        };
        if !source.is_lidar {
            return self.hold(&channel, &array).map(|()| true);
        }
        if array.description.shape.lengths().len() != 1 {
            return Err(Failure::new(format!("a lidar needs a point cloud, and this is a {}", array.description)));
        }
        lidar::channels(&array).iter().try_for_each(|(channel, array)| self.hold(channel, array)).map(|()| true)
    }

    fn hold(&mut self, channel: &str, array: &HostArray) -> Result {
        match self.held.iter_mut().find(|(name, _)| &**name == channel) {
            // The same resource again lets a frame be replayed.
            Some((_, resource)) if *resource.description() == array.description => resource.write(&array.bytes)?,
            Some((_, resource)) => *resource = array.upload(&self.device)?,
            None => self.held.push((channel.into(), array.upload(&self.device)?)),
        }
        Ok(())
    }

    /// What the last `fill` loaded.
    fn payload(&self) -> Payload {
        if let [(channel, resource)] = &self.held[..]
            && channel.is_empty()
        {
            return Payload::Resource(resource.clone());
        }
        let mut channels = self.held.clone();
        channels.sort_by_key(|(name, _)| self.order.iter().position(|it| **it == **name).unwrap_or(self.order.len()));
        let mut composite =
            AnyComposite { name: self.title.clone(), doc: "".into(), channels, params: self.params.clone() };
        add_lidar_capacity(&mut composite);
        Payload::Composite(Arc::new(composite))
    }
}

impl Source {
    /// Names the input that a failure is about, for `map_err`.
    fn blame(&self) -> impl Fn(Failure) -> Failure {
        |failure| failure.context(format_args!("input `{}`", self.name))
    }

    /// Whether it is a buffer from a file whose name is that of a point cloud.
    fn is_cloud(&self) -> bool {
        let Origin::File(file, Request { backing: Some(_), .. }) = &self.origin else { return false };
        let path = file.at(0);
        ["pcd", "ply", "bin"].iter().any(|known| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(known)))
    }
}
