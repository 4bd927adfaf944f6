//! What `run` and `check` share: a kernel or a scene, made into a graph that is fed from the command line.

mod context;
mod inputs;
mod kernel;
mod scene;

use spg::named::{AnyResource, Payload};
use spg::script::internal::RawScene;
use spg::{Graph, Output};

pub(crate) use self::context::{Context, Mode};
use self::inputs::Feed;
pub(crate) use self::inputs::Inputs;
pub(crate) use self::kernel::script_path;
use crate::arguments::JobArguments;
use crate::failure::{Failure, Result};
use crate::report::listed;

/// A graph with its inputs and outputs.
pub(crate) struct Job {
    pub(crate) graph: Graph,
    feeds: Vec<Feed>,
    /// A kernel has one, with no name: a composite of all that its script describes.
    pub(crate) outputs: Vec<(String, Output<Payload>)>,
}

/// Refuses a file of no known kind, and options that do not go with its kind.
pub(crate) fn check_usage(arguments: &JobArguments) -> Result {
    match (RawScene::is_scene(&arguments.path), &arguments.entry, &arguments.product) {
        (true, Some(_), _) => Err(Failure::usage("--entry is for a kernel; a scene names its entry points itself")),
        (false, _, Some(_)) => Err(Failure::usage("--product is for a scene (.usda, .usdc or .usdz)")),
        (false, ..) => kernel::check_kind(&arguments.path),
        (true, ..) => Ok(()),
    }
}

impl Job {
    /// The jobs that compute the outputs `wanted`: one, unless a check covers every product of a scene.
    pub(crate) fn build(
        arguments: &JobArguments,
        inputs: &Inputs,
        wanted: &[&str],
        context: &Context,
    ) -> Result<Vec<Self>> {
        if RawScene::is_scene(&arguments.path) {
            scene::build(arguments, inputs, wanted, context)
        } else {
            kernel::build(arguments, inputs, wanted, context).map(|job| vec![job])
        }
    }

    /// Loads what the frame needs, and submits it.
    pub(crate) fn run_frame(&mut self, frame: u64, context: &Context) -> Result {
        self.feeds.iter_mut().try_for_each(|feed| feed.fill(&mut self.graph, frame, context))?;
        Ok(self.graph.run()?)
    }

    /// What an output held in the last frame. `Cloud.Counts` is one channel of a composite.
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
            _ => Err(no_such_output(name, self.outputs.iter().map(|(name, _)| name))),
        }
    }
}

fn no_such_output(name: &str, known: impl IntoIterator<Item = impl std::fmt::Display>) -> Failure {
    Failure::new(format!("there is no output `{name}`; the outputs are: {}", listed(known)))
}
