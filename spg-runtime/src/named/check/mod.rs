//! The one checker of launches that are made at run time. It holds arguments to [`spg_abi::rules`], and lays them out
//! as the kernel has its parameters.

mod checker;
mod constants;
mod parts;
mod place;
mod resources;
mod uploads;

use std::sync::Arc;

use checker::Checker;
pub use checker::{Finding, list};
pub use constants::check_constants_are_set;
use place::{Place, Root};
use spg_abi::rules::Caller;
use spg_abi::{Description, Interface};

use super::argument::Argument;
use super::checked::CheckedLaunch;
use super::kernel::Kernel;

/// Checks `arguments`, which are a list or members, and `constants` against one of a kernel's [`views`](Kernel::views).
///
/// The launch is good unless a finding is an error for `caller`. The size of its first `output` may show how a buffer's
/// numbers are grouped.
pub fn check<'a>(
    kernel: &Kernel,
    interface: &Arc<Interface>,
    arguments: &Argument<'a>,
    constants: &[(String, Argument<'a>)],
    caller: Caller,
    output: Option<&Description>,
) -> (CheckedLaunch<'a>, Vec<Finding>) {
    let launch = CheckedLaunch::new(interface.clone());
    let mut checker = Checker { kernel, interface, caller, output, launch, findings: Vec::new() };
    let places = interface.params.iter().enumerate();
    let places = places.map(|(index, field)| Place::new(Root::Parameter(index), field, field.offset));
    let mut data = vec![0; interface.data_size];
    checker.fields(None, places, arguments, &mut data);
    checker.launch.data = data;
    checker.constants(constants);
    (checker.launch, checker.findings)
}
