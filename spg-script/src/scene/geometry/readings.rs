//! The attributes that give a prim its contents, at one time.

use std::hash::{Hash, Hasher};

use spg_abi::{Number, Numbers};
use spg_runtime::Result;

use crate::input::is_same_data;
use crate::scene::attributes::Attributes;
use crate::scene::edits::LOCAL_MATRIX;
use crate::scene::mistake::wrong;
use crate::scene::usd::{Datum, Prim};

const MESH: &[&str] = &["points", "faceVertexCounts", "faceVertexIndices", "holeIndices", "orientation"];
const SHAPE: &[&str] = &["axis", "size", "radius", "radiusBottom", "radiusTop", "height", "width", "length"];
const POINTS: &[&str] =
    &["protoIndices", "positions", "orientations", "orientationsf", "scales", "ids", "invisibleIds"];
const ANY_PRIM: &[&str] = &["visibility", "purpose", "prototypes", "xformOpOrder", LOCAL_MATRIX];

/// Whether a property can matter to rays. No other is read, since normals and primvars are most of a file.
pub(super) fn is_read(name: &str) -> bool {
    name.starts_with("xformOp:") || [ANY_PRIM, MESH, SHAPE, POINTS].iter().any(|names| names.contains(&name))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Mesh,
    Shape,
    Instancer,
}

impl Kind {
    /// `None` for a type that has no contents, or none that are traced.
    pub(super) fn of(prim: &Prim) -> Option<Self> {
        match &*prim.type_name {
            "Mesh" => Some(Self::Mesh),
            "PointInstancer" => Some(Self::Instancer),
            "Cube" | "Plane" | "Sphere" | "Cone" | "Cylinder" | "Cylinder_1" | "Capsule" | "Capsule_1" => {
                Some(Self::Shape)
            }
            _ => None,
        }
    }
}

/// Those that have a value. Two are equal if they hold the same, whichever prims they are from.
#[derive(Clone, Default)]
pub(super) struct Readings(Vec<(&'static str, Datum)>);

impl Readings {
    pub(super) fn of(attributes: &Attributes, prim: &Prim, kind: Kind, time: f64) -> Result<Self> {
        let names = match kind {
            Kind::Mesh => MESH,
            Kind::Shape => SHAPE,
            Kind::Instancer => POINTS,
        };
        let mut readings = Vec::new();
        for &name in names.iter().filter(|name| prim.properties.contains_key(**name)) {
            readings.extend(attributes.own(prim, name)?.and_then(|it| it.at(time)).map(|datum| (name, datum)));
        }
        Ok(Self(readings))
    }

    fn get(&self, name: &str) -> Option<&Datum> {
        self.0.iter().find(|(known, _)| *known == name).map(|(_, datum)| datum)
    }

    pub(super) fn token(&self, name: &str) -> Option<&str> {
        if let Datum::Token(token) = self.get(name)? { Some(token) } else { None }
    }

    /// The elements of an attribute, each of `N` numbers. One with no value has none.
    pub(super) fn elements<T, const N: usize>(&self, name: &str, convert: impl Fn([f64; N]) -> T) -> Result<Vec<T>> {
        let Some(numbers) = self.numbers(name, N)? else { return Ok(Vec::new()) };
        let mut components = numbers.components().map(Number::to_f64);
        Ok((0..numbers.count()).map(|_| convert(std::array::from_fn(|_| components.next().unwrap_or(0.0)))).collect())
    }

    pub(super) fn integers(&self, name: &str) -> Result<Vec<i64>> {
        Ok(self.numbers(name, 1)?.map(integers).unwrap_or_default())
    }

    pub(super) fn number(&self, name: &str) -> Result<Option<f64>> {
        Ok(self.elements(name, |[number]| number)?.first().copied())
    }

    fn numbers(&self, name: &str, components: usize) -> Result<Option<&Numbers>> {
        match self.get(name) {
            None => Ok(None),
            Some(Datum::Numbers(numbers)) if numbers.dtype().components() == components => Ok(Some(numbers)),
            Some(_) => Err(wrong(format!("`{name}` is not of the type that USD gives it"))),
        }
    }
}

pub(super) fn integers(numbers: &Numbers) -> Vec<i64> {
    let whole = |number| match number {
        Number::Integer(integer) => integer as i64,
        Number::Float(float) => float as i64,
    };
    numbers.components().map(whole).collect()
}

impl PartialEq for Readings {
    /// It reads no array that both share.
    fn eq(&self, other: &Self) -> bool {
        let is_same = |(one, other): (&(&str, Datum), &(&str, Datum))| match (one, other) {
            ((name, Datum::Numbers(one)), (other_name, Datum::Numbers(other))) => {
                (name, one.dtype()) == (other_name, other.dtype()) && is_same_data(one.bytes(), other.bytes())
            }
            _ => one == other,
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(is_same)
    }
}

impl Eq for Readings {}

impl Hash for Readings {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for (_, datum) in &self.0 {
            if let Datum::Numbers(numbers) = datum {
                numbers.bytes().hash(state);
            }
        }
    }
}
