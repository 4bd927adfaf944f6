//! Declarations that get no field: an error if the shader uses them, and otherwise a warning.

use spg_abi::{Location, Warning};
use spg_spirv::Unbindable;
use spg_spirv::reflect::{Content, Variable};

use super::places::{self, Places, Position};
use super::values::Obstacle;
use crate::error::{Error, Result};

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
            Obstacle::Unbindable(what) if is_used => errors.push(refusal(name, what, &location)),
            Obstacle::Unbindable(what) => {
                let message = format!("{}. Nothing uses it, so it is left out", what.error(name));
                warnings.push(Warning { location, message, api: None });
            }
            Obstacle::Unused => {}
            Obstacle::Disagreement(how) => errors.push(
                error_at(&location, format!("`{name}` cannot be bound safely: {how}"))
                    .help("declare it with plainer types, or use the compiler that `spg setup` installs"),
            ),
        }
    }
    if errors.is_empty() {
        errors.extend(places.unclaimed.iter().map(|it| unexplained(&it.name, it, entry)));
    }
    errors.extend(places::clash(variables).map(|clash| error_at(entry, clash)));
    Error::gather(errors).map(|()| warnings)
}

/// The error for a variable of the SPIR-V that gets no field.
pub(super) fn unexplained(name: &str, variable: &Variable, location: &Location) -> Error {
    match variable.content {
        _ if name == "__slang_resource_heap" => refusal(name, Unbindable::HEAP, location),
        Content::Unbindable(what) => refusal(name, what, location),
        _ => refusal(name, Unbindable::UNKNOWN, location),
    }
}

fn refusal(name: &str, what: Unbindable, location: &Location) -> Error {
    let error = what.error(name);
    error_at(location, &error).help(error.help()).because(error)
}

pub(super) fn error_at(location: &Location, message: impl std::fmt::Display) -> Error {
    Error::new(format!("{location}: {message}")).at(location.clone())
}
