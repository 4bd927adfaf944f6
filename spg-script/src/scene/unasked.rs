//! The inputs that a node which traces rays takes, and that its scene has not authored.

use spg_abi::ElementType;
use spg_runtime::Result;
use spg_runtime::raw::{PortKind, RawPort, Takes, is_same_name};

use super::sensor::Quantity;
use super::work::Work;
use crate::camera::SCENE;

pub(super) struct Unasked {
    /// The input that takes the stage's geometry.
    pub(super) geometry: &'static str,
    /// The inputs that the product and its camera can fill.
    pub(super) values: Vec<(&'static str, Quantity)>,
    /// Whether it has a camera matrix, authored or not.
    pub(super) takes_lens: bool,
    /// The width and the height, where they are authored.
    pub(super) sides: [(&'static str, Option<RawPort>); 2],
}

impl Unasked {
    /// `None` for a node that traces nothing, or that is given a geometry.
    pub(super) fn of(work: &Work, wired: &[(String, RawPort)]) -> Result<Option<Self>> {
        let port = |name: &str| wired.iter().find(|(wired, _)| is_same_name(wired, name)).map(|(_, port)| *port);
        let (geometry, inputs) = match work {
            Work::Script(script) if script.takes_geometry() => (Some(SCENE), &[][..]),
            Work::Function(_, function) => {
                let inputs = function.signature.inputs;
                let place = (function.manual)()?.inputs.iter().position(|(_, takes)| is_geometry(takes));
                (place.map(|place| inputs[place]), inputs)
            }
            _ => return Ok(None),
        };
        let known = || inputs.iter().filter_map(|&name| Some((name, Quantity::called(name)?)));
        Ok(geometry.filter(|name| port(name).is_none()).map(|geometry| Self {
            geometry,
            values: known().filter(|(name, _)| port(name).is_none()).collect(),
            takes_lens: known().any(|(_, quantity)| quantity == Quantity::CameraMatrix),
            sides: ["width", "height"].map(|name| (name, port(name))),
        }))
    }
}

fn is_geometry(takes: &Takes) -> bool {
    let (Takes::One(kind) | Takes::Optional(kind)) = takes else { return false };
    matches!(kind, PortKind::Resource { element, .. } if *element == ElementType::GEOMETRY_ROW)
}
