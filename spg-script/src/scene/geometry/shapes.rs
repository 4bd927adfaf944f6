//! Cubes, planes and the round shapes, as closed meshes of one size that transforms fit to each prim.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DMat3, DMat4, DVec3};
use spg_runtime::Result;

use super::polygons::Polygons;
use super::readings::Readings;
use crate::scene::mistake::wrong;

/// The sides of a whole circle. They stay within 0.03% of the radius, and a sphere's faces within twice that.
const SIDES: usize = 128;

/// Each lies along Z, round the origin. Lengths are kept as their bits, to be a key.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum UnitShape {
    Cube,
    Plane,
    /// A cylinder or a cone of height 1, by its radii at the bottom and the top.
    Frustum([u64; 2]),
    /// A capsule or a sphere, by those radii and the distance between their centres.
    Capsule([u64; 3]),
}

/// The mesh for a shape of this type, and the transform that gives that the prim's axis and size.
pub(super) fn fit(type_name: &str, readings: &Readings) -> Result<(UnitShape, DMat4)> {
    let length = |name: &str| match readings.number(name)? {
        Some(length) if length.is_finite() && length >= 0.0 => Ok(length),
        Some(length) => Err(wrong(format!("its `{name}` is {length}"))),
        None => Err(wrong(format!("its `{name}` has no value"))),
    };
    let radii = || match type_name {
        "Cylinder_1" | "Capsule_1" => Ok([length("radiusBottom")?, length("radiusTop")?]),
        "Cone" => Ok([length("radius")?, 0.0]),
        _ => length("radius").map(|radius| [radius; 2]),
    };
    let (unit, scale) = match type_name {
        "Cube" => (UnitShape::Cube, DVec3::splat(length("size")?)),
        "Plane" => (UnitShape::Plane, DVec3::new(length("width")?, length("length")?, 1.0)),
        _ => {
            let [bottom, top] = radii()?;
            let (radius, height) = (bottom.max(top), if type_name == "Sphere" { 0.0 } else { length("height")? });
            let in_radii = |length: f64| (length / radius).to_bits();
            match type_name {
                "Sphere" | "Capsule" | "Capsule_1" => {
                    (UnitShape::Capsule([bottom, top, height].map(in_radii)), DVec3::splat(radius))
                }
                _ => (UnitShape::Frustum([bottom, top].map(in_radii)), DVec3::new(radius, radius, height)),
            }
        }
    };
    if scale.min_element() == 0.0 {
        return Err(wrong("one of its sizes is 0"));
    }
    let turn = match readings.token("axis").filter(|_| !matches!(type_name, "Cube" | "Sphere")) {
        Some("X") => DMat3::from_cols(DVec3::NEG_Z, DVec3::Y, DVec3::X),
        Some("Y") => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
        Some("Z") | None => DMat3::IDENTITY,
        Some(other) => return Err(wrong(format!("its `axis` is `{other}`, and not X, Y or Z"))),
    };
    Ok((unit, DMat4::from_mat3(turn * DMat3::from_diagonal(scale))))
}

impl UnitShape {
    pub(super) fn polygons(&self) -> Polygons {
        match self {
            Self::Cube => {
                box_faces(&[[4, 5, 7, 6], [0, 2, 3, 1], [2, 6, 7, 3], [0, 1, 5, 4], [1, 3, 7, 5], [0, 4, 6, 2]], 0.5)
            }
            Self::Plane => box_faces(&[[4, 5, 7, 6]], 0.0),
            Self::Frustum(radii) => {
                let [bottom, top] = radii.map(f64::from_bits);
                turned(vec![[0.0, -0.5], [bottom, -0.5], [top, 0.5], [0.0, 0.5]])
            }
            Self::Capsule(lengths) => turned(capsule_profile(lengths.map(f64::from_bits))),
        }
    }
}

/// A corner's three bits say on which side of the origin it is, from x to z.
fn box_faces(faces: &[[usize; 4]], half_height: f32) -> Polygons {
    let mut polygons = Polygons::default();
    let corner =
        |bits: usize| [(1, 0.5), (2, 0.5), (4, half_height)].map(|(bit, at)| if bits & bit == 0 { -at } else { at });
    polygons.points = (0..8).map(corner).collect();
    faces.iter().for_each(|face| polygons.add_face(face));
    polygons
}

/// From pole to pole round two spheres, which a straight side touches at the same latitude.
fn capsule_profile([bottom, top, height]: [f64; 3]) -> Vec<[f64; 2]> {
    let touched = if bottom == top { 0.0 } else { ((bottom - top) / height).clamp(-1.0, 1.0).asin() };
    let arc = |radius: f64, centre: f64, from: f64, to: f64| {
        let steps = ((to - from) / TAU * SIDES as f64).ceil().max(1.0);
        (0..=steps as usize).map(move |step| {
            let (sine, cosine) = (from + (to - from) * step as f64 / steps).sin_cos();
            [if cosine < 1e-9 { 0.0 } else { radius * cosine }, centre + radius * sine]
        })
    };
    arc(bottom, -height / 2.0, -FRAC_PI_2, touched).chain(arc(top, height / 2.0, touched, FRAC_PI_2)).collect()
}

/// The surface that a rising line of radii and heights sweeps round Z.
fn turned(mut profile: Vec<[f64; 2]>) -> Polygons {
    profile.dedup_by_key(|point| point.map(|length| length as f32));
    let mut polygons = Polygons::default();
    for [radius, z] in &profile {
        let turns = (0..SIDES).map(|side| (TAU * side as f64 / SIDES as f64).sin_cos());
        polygons.points.extend(turns.map(|(sine, cosine)| [radius * cosine, radius * sine, *z].map(|it| it as f32)));
    }
    // A ring of radius 0 is one point.
    let index = |ring: usize, side: usize| ring * SIDES + if profile[ring][0] == 0.0 { 0 } else { side % SIDES };
    for (ring, side) in (1..profile.len()).flat_map(|ring| (0..SIDES).map(move |side| (ring, side))) {
        let mut face = vec![index(ring - 1, side), index(ring - 1, side + 1), index(ring, side + 1), index(ring, side)];
        face.dedup();
        if face.len() > 2 {
            polygons.add_face(&face);
        }
    }
    polygons
}
