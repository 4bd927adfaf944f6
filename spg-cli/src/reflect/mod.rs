//! `spg reflect`: a kernel's entry points and what each takes.

mod json;
mod text;

use spg::named::Module;

use crate::failure::Result;
use crate::report;

pub(crate) fn run(module: &Module, as_json: bool) -> Result {
    module.warnings().iter().for_each(|warning| report::labelled("warning", warning));
    if as_json {
        report::print(format_args!("{:#}", json::document(module)))
    } else {
        report::print(text::describe(module))
    }
}
