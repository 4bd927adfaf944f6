//! A scene as a job.

use std::collections::HashMap;

use spg::Graph;
use spg::script::BUILT_INS;
use spg::script::internal::{Plan, PlannedInput, RawScene};
use spg_abi::ApiKind;

use super::context::{Context, Mode};
use super::graph::Job;
use super::inputs::{Inputs, member};
use crate::arguments::JobArguments;
use crate::failure::{Failure, Result};
use crate::report::listed;

pub(super) fn build(arguments: &JobArguments, inputs: &Inputs, wanted: &[&str], context: &Context) -> Result<Vec<Job>> {
    let mut scene = RawScene::open(&arguments.path, BUILT_INS, context.watcher())?;
    scene.set_log(context.log());

    let wanted: Vec<&str> = wanted.iter().map(|name| scene.var_behind(name)).collect();
    let products = arguments.product.as_deref().map_or_else(|| scene.candidates(&wanted), |chosen| vec![chosen]);
    if products.len() > 1 && context.mode != Mode::Check {
        let message = format!("it has several products: {}", listed(&products));
        return Err(Failure::from(scene.blame(spg::Error::other(message)))
            .help(format!("choose one, as in `--product {}`", products[0])));
    }
    let mut plans = products.iter().map(|product| scene.plan(product, &wanted)).collect::<spg::Result<Vec<_>>>()?;
    let offered: Vec<PlannedInput> = plans.iter().flat_map(Plan::inputs).cloned().collect();
    check_inputs(&offered, inputs).map_err(|cause| scene.blame(spg::Error::other(cause)))?;
    for value in &inputs.values {
        if !offered.iter().any(|input| member(&value.name, &input.name).is_some()) {
            let results: Vec<_> =
                plans.iter_mut().map(|plan| plan.set(&value.name, &value.value, &value.text)).collect();
            results.into_iter().reduce(|one, other| one.or(other)).transpose()?;
        }
    }
    plans.into_iter().map(|plan| assemble(plan, inputs, context)).collect()
}

fn assemble(plan: Plan, inputs: &Inputs, context: &Context) -> Result<Job> {
    let pipeline = plan.compile(None)?;

    let mut graph = Graph::default();
    let apis = pipeline.apis();
    for &api in &apis {
        graph.add_any_device(&context.device(api)?);
    }
    let (mut feeds, mut ports) = (Vec::new(), HashMap::new());
    for input in pipeline.plan().inputs().iter().filter(|input| input.is_needed) {
        let api = pipeline.reader_of(&input.name).or(apis.first().copied()).unwrap_or(ApiKind::Cuda);
        let feed = inputs.feed(&input.name, &input.channels, &mut graph, context.device(api)?);
        ports.insert(input.name.clone(), feed.port.raw());
        feeds.push(feed);
    }
    let outputs = pipeline.add_to(&mut graph, &ports)?;
    let outputs = outputs.into_iter().map(|(name, port)| (name, graph.output(spg::Port::from_raw(port)))).collect();
    Ok(Job { graph, feeds, outputs })
}

/// Every needed input must be given, and every given one must be the scene's.
fn check_inputs(offered: &[PlannedInput], given: &Inputs) -> std::result::Result<(), String> {
    let is_for = |name: &str, input: &PlannedInput| name == input.name || member(name, &input.name).is_some();
    let names = || given.resources.iter().map(|source| source.name.as_str());
    let needed = || offered.iter().filter(|input| input.is_needed);
    let unknown: Vec<&str> = names().filter(|name| !offered.iter().any(|input| is_for(name, input))).collect();
    let mut missing: Vec<&str> =
        needed().filter(|input| !names().any(|name| is_for(name, input))).map(|input| input.name.as_str()).collect();
    missing.dedup();

    let mut faults = Vec::new();
    faults.extend((!unknown.is_empty()).then(|| format!("it has no input {}", listed(unknown))));
    faults.extend((!missing.is_empty()).then(|| format!("nothing is given for the input {}", listed(missing))));
    if faults.is_empty() {
        return Ok(());
    }
    let mut options: Vec<String> = Vec::new();
    for input in needed() {
        let channels = input.channels.iter().map(|channel| format!("--buffer {}.{channel}=FILE", input.name));
        let whole = input.channels.is_empty().then(|| format!("--texture {}=FILE", input.name));
        options.extend(channels.chain(whole).filter(|option| !options.contains(option)).collect::<Vec<_>>());
    }
    let advice = match &options[..] {
        [] => "it needs no input".into(),
        _ => format!("it needs {} (--texture or --buffer, as its scripts expect)", options.join(" ")),
    };
    Err(format!("{}\nhelp: {advice}", faults.join(", and ")))
}
