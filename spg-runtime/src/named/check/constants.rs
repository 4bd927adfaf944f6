//! `__constant__` variables and specialization constants.

use std::sync::Arc;

use spg_abi::Field;
use spg_abi::rules::Rule;

use super::checker::{Checker, Finding, list};
use super::place::{Place, Root};
use crate::named::argument::Argument;
use crate::named::checked::{CheckedLaunch, Variable};
use crate::named::code::Loaded;
use crate::named::kernel::Kernel;
use crate::plan::Recorder;

impl<'a> Checker<'_, 'a> {
    pub(super) fn constants(&mut self, constants: &[(String, Argument<'a>)]) {
        let (kernel, interface) = (self.kernel, self.interface);
        for (position, (name, argument)) in constants.iter().enumerate() {
            let specialization = interface.specializations.iter().position(|constant| constant.field.name == *name);
            if constants[..position].iter().any(|(earlier, _)| earlier == name) {
                let violation = Rule::ArgumentCount.broken(format!("one constant `{name}`"), "two", "remove one");
                self.allows_at(None, argument.remarks.line, Err(violation));
            } else if let Some(index) = specialization {
                let bytes = self.constant(&interface.specializations[index].field, argument);
                let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                Arc::make_mut(&mut self.launch.interface).specialize(index, bits);
            } else if let Some(variable) = kernel.variables().find(|variable| variable.field.name == *name) {
                let bytes = self.constant(&variable.field, argument).into();
                self.launch.variables.push(Variable { symbol: variable.symbol.as_str().into(), bytes });
            } else {
                let expected = format!("one of its constants ({})", list(kernel.constant_fields().map(|it| &it.name)));
                let fix = "correct the name, or declare it so that it can be set";
                let violation = Rule::ArgumentCount.broken(expected, format!("`{name:.100}`"), fix);
                self.allows_at(None, argument.remarks.line, Err(violation));
            }
        }
    }

    fn constant(&mut self, field: &Field, argument: &Argument<'a>) -> Vec<u8> {
        let mut bytes = vec![0; field.ty.size()];
        self.fill(&Place::new(Root::Data, field, 0), argument, &mut bytes);
        bytes
    }
}

/// Finds the variables that the kernel reads and that neither their declarations, this launch nor an earlier one set.
pub fn check_constants_are_set(
    kernel: &Kernel,
    launch: &CheckedLaunch,
    loaded: &Loaded,
    recorder: &Recorder,
) -> Vec<Finding> {
    let is_set = |symbol: &str| {
        launch.variables.iter().any(|variable| *variable.symbol == *symbol) || recorder.has_set(&loaded.module, symbol)
    };
    let finding = |field: &Field| Finding {
        violation: Rule::UnsetConstant.broken(
            "a value, since the kernel reads it",
            "none, so it holds zeros",
            "set it with `constant`, or give it a value where it is declared",
        ),
        parameter: Some((field.name.clone(), field.clone(), field.ty.clone())),
        line: 0,
    };
    let unset = kernel.blank_constants().filter(|blank| !blank.has_initializer && !is_set(&blank.symbol));
    unset.map(|blank| finding(&blank.field)).collect()
}
