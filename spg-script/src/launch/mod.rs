//! From what a script stated to a launch by name, which the runtime checks against its kernel.

mod arguments;
mod block;
mod constants;
mod geometry;
mod prepared;
mod rays;
mod slang;
mod spread;
mod targets;
mod translator;

use std::sync::Arc;

pub(crate) use constants::unset_constants;
pub(crate) use prepared::{Contents, Prepared, Source, Target};
use spg_abi::rules::{Caller, Severity};
use spg_abi::{Interface, Language};
use spg_runtime::raw::checking::check;
pub(crate) use translator::Context;
use translator::Translator;

use crate::item::{Call, Kind};
use crate::report::Problem;

/// Checks a call. There is a launch unless one of the problems is an error.
pub(crate) fn prepare(context: Context, call: &Call) -> (Option<Prepared>, Vec<Problem>) {
    let mut failures = Vec::new();
    for view in context.kernel.views() {
        match prepare_for(context, view, call) {
            (None, problems) => failures.push(problems),
            success => return success,
        }
    }
    (None, failures.into_iter().min_by_key(Vec::len).unwrap_or_default())
}

fn prepare_for(context: Context, interface: &Arc<Interface>, call: &Call) -> (Option<Prepared>, Vec<Problem>) {
    let Kind::Launch(launch) = &call.launch.kind else { unreachable!("a call ends in a launch") };
    let line = call.launch.line;
    let mut translator = Translator::new(context, interface, launch, line);
    translator.gather_targets(call);
    let arguments = match (interface.language, launch.language) {
        (Language::Cuda, Language::Cuda) => Some(translator.cuda_arguments()),
        (Language::Slang, Language::Slang) => translator.slang_arguments(),
        (Language::Cuda, _) => translator.refuse(line, "it is CUDA, but got `slang.compute`", "return `cuda.kernel`"),
        (Language::Slang, _) => translator.refuse(line, "it is Slang, but got `cuda.kernel`", "return `slang.compute`"),
    };
    let bound = arguments.map(|arguments| {
        let constants = translator.constants();
        let output = translator.first_output();
        let (checked, findings) = check(context.kernel, interface, &arguments, &constants, Caller::Script, output);
        findings.into_iter().for_each(|finding| translator.pass_on(finding));
        (translator.bind(&checked), checked)
    });
    translator.check_names();
    translator.check_for_lost_writes();
    let outputs = translator.check_targets();
    let extent = translator.choose_extent();

    let has_errors = translator.has_errors();
    let Translator { targets, uploads, copies, mut problems, .. } = translator;
    for (name, guess) in &launch.unknown_fields {
        let problem = Problem::warning(line, format!("a launch has no field `{name}`, so it is ignored"));
        problems.push(problem.help(format!("did you mean `{guess}`?")));
    }
    problems.retain(|problem| problem.severity != Severity::Allowed);
    problems.sort_by_key(|problem| problem.line);
    let prepared =
        bound.map(|(sources, checked)| Prepared { checked, sources, targets, uploads, copies, outputs, extent, line });
    (prepared.filter(|_| !has_errors), problems)
}
