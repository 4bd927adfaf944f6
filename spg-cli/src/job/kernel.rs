//! A kernel and its launch script as a job.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use spg::Graph;
use spg::raw::{NodeIo, NodeSpec, Payload, RawNode, Recorder};
use spg::script::Script;
use spg::script::internal::{RawScriptNode, Wiring};
use spg_abi::Description;
use spg_build::internal::SourceKind;

use super::inputs::member;
use super::{Context, Inputs, Job};
use crate::arguments::JobArguments;
use crate::failure::{Failure, Result};
use crate::report;

/// What the one output of a job holds when no output is named: all that its script describes.
pub(crate) type Described = Vec<(String, Description)>;

pub(crate) fn script_path(kernel: &Path) -> PathBuf {
    kernel.with_added_extension("lua")
}

/// Refuses what is no kernel, with a word on the likely slips.
pub(super) fn check_kind(path: &Path) -> Result {
    if SourceKind::of(path).is_some() {
        return Ok(());
    }
    let failure = Failure::new(format!("{} is neither a kernel nor a scene", path.display()));
    Err(match path.with_extension("") {
        kernel if SourceKind::of(&kernel).is_some() => failure.help(format!("name the kernel, {}", kernel.display())),
        _ => failure.help(format!(
            "name a kernel (.{}) or a scene (.usda, .usdc, .usdz)",
            SourceKind::ALL.map(SourceKind::extension).join(", .")
        )),
    })
}

pub(super) fn build(arguments: &JobArguments, inputs: &Inputs, wanted: &[&str], context: &Context) -> Result<Job> {
    let kernel = &arguments.path;
    context.depend_on([kernel, &script_path(kernel)]);
    let mut script = Script::open(kernel)?.log(context.log());
    context.depend_on(script.dependencies());
    if let Some(entry) = &arguments.entry {
        script = script.entry(entry);
    }

    let mut owners: Vec<&str> = Vec::new();
    for source in &inputs.resources {
        let owner = source.name.split_once('.').map_or(&*source.name, |(composite, _)| composite);
        owners.extend((!owners.contains(&owner)).then_some(owner));
    }
    let values = inputs.values.iter().filter(|it| !owners.iter().any(|owner| member(&it.name, owner).is_some()));
    let names: Vec<String> = owners.iter().copied().chain(values.clone().map(|it| &*it.name)).map(Into::into).collect();
    let mut outputs: Vec<String> = wanted.iter().map(|&name| name.into()).collect();
    outputs.sort();
    outputs.dedup();
    note_unread(&names, &script_path(kernel));
    let wiring = Wiring { inputs: names.clone(), outputs: outputs.clone(), stage: None, values_are_untyped: true };
    let node = script.raw_node(wiring)?;

    let mut graph = Graph::without_devices();
    let device = context.device(script.api())?;
    graph.add_raw_device(&device);
    let feeds: Vec<_> = owners.iter().map(|name| inputs.feed(name, &[], &mut graph, device.clone())).collect();
    let values = values.map(|it| graph.add_value(Payload::Value(it.value.clone())));
    let inputs = names.into_iter().zip(feeds.iter().map(|feed| feed.port).chain(values).map(Some)).collect();
    let name = node.entry().to_owned();
    let node: Box<dyn RawNode> = if outputs.is_empty() {
        outputs.push(String::new());
        Box::new(Describing(node))
    } else {
        Box::new(node)
    };
    let ports = graph.add_raw(NodeSpec { name, api: script.api(), inputs, outputs: outputs.clone(), node });
    ports.iter().for_each(|&port| graph.want(port));
    Ok(Job { graph, feeds, outputs: outputs.into_iter().zip(ports).collect() })
}

/// Only a note, since a script may put a name together as it runs.
fn note_unread(names: &[String], script: &Path) {
    let text = std::fs::read(script).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let is_read = |name: &str| text.contains(name.trim_end_matches(char::is_numeric)) || name.starts_with("blockDim");
    for name in names.iter().filter(|name| !is_read(name)) {
        report::note(format_args!("note: {} does not mention the input `{name}`", script.display()));
    }
}

struct Describing(RawScriptNode);

impl RawNode for Describing {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> spg::Result<()> {
        self.0.run(recorder, io)?;
        io.set_output(0, Payload::Host(Arc::<Described>::new(self.0.described())));
        Ok(())
    }
}
