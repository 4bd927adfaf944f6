//! A Mesh's faces as triangles.

use std::collections::BTreeSet;

use glam::{DVec3, Vec3};
use spg_rays::Mesh;
use spg_runtime::Result;

use super::findings::Fault;
use super::readings::Readings;
use crate::scene::limits::MAX_CONCAVE_CORNERS;
use crate::scene::mistake::wrong;

#[derive(Default)]
pub(super) struct Polygons {
    pub(super) points: Vec<[f32; 3]>,
    /// The corners of each face, which add up to the number of `indices`.
    counts: Vec<usize>,
    indices: Vec<i64>,
    holes: BTreeSet<i64>,
    is_left_handed: bool,
}

/// The faces that have one kind of fault.
#[derive(Default)]
struct Faulty {
    count: usize,
    first: String,
}

impl Polygons {
    pub(super) fn of(readings: &Readings) -> Result<Self> {
        let (counts, indices) = (readings.integers("faceVertexCounts")?, readings.integers("faceVertexIndices")?);
        if let Some(face) = counts.iter().position(|&count| count < 0) {
            return Err(wrong(format!("`faceVertexCounts` gives face {face} {} corners", counts[face])));
        }
        let (sum, given) = (counts.iter().copied().map(i128::from).sum::<i128>(), indices.len());
        if sum != given as i128 {
            return Err(wrong(format!("`faceVertexCounts` adds up to {sum}, but `faceVertexIndices` has {given}")));
        }
        Ok(Self {
            points: readings.elements("points", |point| point.map(|coordinate| coordinate as f32))?,
            counts: counts.into_iter().map(|count| count as usize).collect(),
            indices,
            holes: readings.integers("holeIndices")?.into_iter().collect(),
            is_left_handed: readings.token("orientation") == Some("leftHanded"),
        })
    }

    pub(super) fn add_face(&mut self, corners: &[usize]) {
        self.counts.push(corners.len());
        self.indices.extend(corners.iter().map(|&index| index as i64));
    }

    /// The number and the indices of each face that is not a hole.
    fn faces(&self) -> impl Iterator<Item = (i64, &[i64])> {
        let mut rest = &self.indices[..];
        let faces = self.counts.iter().filter_map(move |&count| rest.split_off(..count));
        (0..).zip(faces).filter(|(number, _)| !self.holes.contains(number))
    }

    pub(super) fn triangle_count(&self) -> usize {
        self.faces().map(|(_, indices)| indices.len().saturating_sub(2)).sum()
    }

    /// The mesh, and what to say of the faces that rays pass through.
    pub(super) fn into_mesh(mut self) -> Result<(Mesh, Vec<(Fault, String)>)> {
        let (triangles, faults) = self.triangles();
        self.points.push([0.0; 3]);
        Ok((Mesh::new(&self.points, &triangles)?, faults))
    }

    /// A broken face keeps its triangles' numbers, with all their corners at one point past the last.
    pub(super) fn triangles(&self) -> (Vec<[u32; 3]>, Vec<(Fault, String)>) {
        let mut triangles = Vec::with_capacity(self.triangle_count());
        let (mut broken, mut without_area, mut corners) = (Faulty::default(), Faulty::default(), Vec::new());
        for (number, indices) in self.faces() {
            let first = triangles.len();
            let mut add = |[a, b, c]: [usize; 3]| {
                let in_order = if self.is_left_handed { [a, c, b] } else { [a, b, c] };
                triangles.push(in_order.map(|corner| indices[corner] as u32));
            };
            match self.find_corners(indices, &mut corners).and_then(|()| split(&corners, &mut add)) {
                Ok(()) if fan(&corners).all(|area| area == DVec3::ZERO) => without_area.note(number, "has no area"),
                Ok(()) => {}
                Err(cause) => broken.note(number, &cause),
            }
            triangles.resize(first + indices.len().saturating_sub(2), [self.points.len() as u32; 3]);
        }
        let faults = [(Fault::BrokenFaces, broken), (Fault::FacesWithoutArea, without_area)];
        (triangles, faults.into_iter().filter_map(|(fault, faces)| Some((fault, faces.text()?))).collect())
    }

    fn find_corners(&self, indices: &[i64], corners: &mut Vec<DVec3>) -> Result<(), String> {
        corners.clear();
        for &index in indices {
            match usize::try_from(index).ok().and_then(|index| self.points.get(index)).copied().map(Vec3::from) {
                Some(point) if point.is_finite() => corners.push(point.as_dvec3()),
                Some(point) => return Err(format!("has point {index}, which is at {point}")),
                None => return Err(format!("has the index {index}, but there are {} points", self.points.len())),
            }
        }
        Ok(())
    }
}

impl Faulty {
    fn note(&mut self, face: i64, cause: &str) {
        if self.count == 0 {
            self.first = format!("face {face} {cause}");
        }
        self.count += 1;
    }

    fn text(self) -> Option<String> {
        match self.count {
            0 => None,
            1 => Some(format!("{}, so it is not traced", self.first)),
            count => Some(format!("{}, so it and {} more like it are not traced", self.first, count - 1)),
        }
    }
}

/// Twice the area of each triangle round the first corner, along its normal.
fn fan(corners: &[DVec3]) -> impl Iterator<Item = DVec3> {
    (2..corners.len()).map(|last| (corners[last - 1] - corners[0]).cross(corners[last] - corners[0]))
}

/// Gives `add` two triangles fewer than there are corners, which turn as the face does.
fn split(corners: &[DVec3], add: &mut impl FnMut([usize; 3])) -> Result<(), String> {
    let normal: DVec3 = fan(corners).sum();
    if fan(corners).all(|area| area.dot(normal) >= 0.0) {
        (2..corners.len()).for_each(|last| add([0, last - 1, last]));
        return Ok(());
    }
    if corners.len() > MAX_CONCAVE_CORNERS {
        return Err(format!("is concave, and over the limit of {MAX_CONCAVE_CORNERS} corners for that"));
    }
    let axis = normal.abs().max_position();
    let flat = corners.iter().map(|corner| [corner[(axis + 1) % 3], corner[(axis + 2) % 3]]);
    let mut ears: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut ears);
    let sides = ears.chunks_exact(3).flat_map(|ear| [(ear[0], ear[1]), (ear[1], ear[2]), (ear[2], ear[0])]);
    let cuts: BTreeSet<_> = sides.map(|(from, to)| (from.min(to) as usize, from.max(to) as usize)).collect();

    // Only its cuts are taken, since earcut drops corners that lie in a line, and that would open cracks.
    let mut waiting = vec![(0, corners.len() - 1)];
    while let Some((first, last)) = waiting.pop() {
        if last - first > 1 {
            let middle = cuts.range((first, first + 1)..(first, last)).next_back().map_or(first + 1, |cut| cut.1);
            add([first, middle, last]);
            waiting.extend([(middle, last), (first, middle)]);
        }
    }
    Ok(())
}
