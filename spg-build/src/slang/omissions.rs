//! Declarations that get no field: an error if the shader uses them, and otherwise a warning.

use spg_abi::{Location, Warning};

use super::places::{self, Places, Position};
use super::spirv::{Content, Variable};
use super::unbindable;
use super::values::Obstacle;
use crate::{Error, Result};

pub(super) struct Omission {
    pub(super) position: Position,
    pub(super) location: Location,
    pub(super) obstacle: Obstacle,
    /// Whether it is known already to be part of the SPIR-V.
    pub(super) is_in_use: bool,
}

/// Fails unless each of the `variables` that the entry point at `entry` uses is declared in full, and has a place of
/// its own.
pub(super) fn settle(
    omissions: Vec<Omission>,
    mut places: Places,
    variables: &[Variable],
    entry: &Location,
) -> Result<Vec<Warning>> {
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    for Omission { position, location, obstacle, is_in_use } in omissions {
        let (name, is_used) = (position.shown(), places.claim_around(&position) || is_in_use);
        match obstacle {
            Obstacle::Unbindable(what) if is_used => {
                errors.push(format!("{location}: {}", unbindable::message(name, what)))
            }
            Obstacle::Unbindable(what) => {
                let message = format!("{}. Nothing uses it, so it is left out", unbindable::message(name, what));
                warnings.push(Warning { location, message });
            }
            Obstacle::Disagreement(how) => errors.push(format!(
                "{location}: `{name}` cannot be bound safely: {how}; declare it with plainer types, or use the \
                 compiler that `spg setup` installs"
            )),
        }
    }
    if errors.is_empty() {
        errors.extend(places.unclaimed.iter().map(|variable| {
            let what = if let Content::Unbindable(what) = variable.content { what } else { unbindable::UNKNOWN };
            format!("{entry}: {}", unbindable::message(&variable.name, what))
        }));
    }
    errors.extend(places::clash(variables).map(|clash| format!("{entry}: {clash}")));
    Error::gather(errors.into_iter().map(Error::new)).map(|()| warnings)
}
