//! A launch's `constants`, and the value inputs that are named like one.

use spg_runtime::by_name::{Argument, Kernel};
use spg_runtime::raw::Recorder;
use spg_runtime::raw::checking::{Loaded, check_constants_are_set};

use super::prepared::Prepared;
use super::translator::{Translator, problem};
use crate::input::Input;
use crate::item::{Item, Kind, Part};
use crate::report::Problem;

impl Translator<'_> {
    pub(super) fn constants(&mut self) -> Vec<(String, Argument<'static>)> {
        let mut parts = self.ray_shaders();
        parts.extend(self.launch.constants.iter().cloned());
        for constant in self.context.kernel.constants() {
            let name = constant.name();
            let is_taken = parts.iter().any(|(stated, _)| *stated == name)
                || self.named.iter().any(|(input, _)| **input == *name)
                || self.interface.params.iter().any(|param| param.name == name);
            let input = self.context.inputs.iter().find(|seen| seen.name == name && !is_taken);
            let Some(Input::Value(value)) = input.and_then(|seen| seen.input.as_ref()) else { continue };
            // The script may mean something else by it.
            if self.context.script.has_word(&name) {
                let title =
                    format!("input `{name}` does not set the constant `{name}`, since the script uses that name");
                let help = "set it in the launch's `constants`, or rename one of the two";
                self.problems.push(Problem::warning(self.line, title).help(help));
            } else {
                let item = Item::given(Kind::ValueInput { name: (*name).into(), value: value.clone() });
                parts.push((name.into_owned(), Part::Item(item)));
            }
        }
        parts.into_iter().map(|(name, part)| (name, self.part(&part, self.line))).collect()
    }
}

/// A warning for each variable that the kernel reads and that has no value.
pub(crate) fn unset_constants(
    kernel: &Kernel,
    launch: &Prepared,
    loaded: &Loaded,
    recorder: &Recorder,
) -> Vec<Problem> {
    let mut findings = check_constants_are_set(kernel, &launch.checked, loaded, recorder);
    for finding in &mut findings {
        finding.line = launch.line;
        finding.violation.fix = "set it in the launch's `constants`, or by a value input of its name".to_owned();
    }
    findings.into_iter().map(|finding| problem(finding, kernel.interface())).collect()
}
