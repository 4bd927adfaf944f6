//! Meshes and geometries. `spg.rays` turns Python's arrays into what these take.

use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::prelude::*;
use spg::rays::{Instance, Layout, write_start};

use super::data::{Contents, Data, Owner};
use crate::error::{Failure, Result};
use crate::frame::refuse_in_graph;
use crate::wait::interruptibly;

#[pyclass(frozen, subclass, module = "spg._native")]
pub(crate) struct Mesh(spg::rays::Mesh);

#[pymethods]
impl Mesh {
    /// From the bytes of triples of `float32` and of `uint32`.
    #[new]
    fn new(py: Python<'_>, points: &[u8], triangles: &[u8]) -> Result<Self> {
        let (points, triangles) = (bytemuck::pod_collect_to_vec(points), bytemuck::pod_collect_to_vec(triangles));
        interruptibly(py, move || Ok(Self(spg::rays::Mesh::new(&points, &triangles)?)))
    }

    #[getter]
    fn degenerate_triangles(&self) -> usize {
        self.0.degenerate_triangles()
    }
}

/// A mesh, and its pose, id, mask and whether it is opaque.
type Placed<'py> = (PyRef<'py, Mesh>, [[f64; 4]; 4], Option<u32>, u8, bool);

/// It is an array that no library can read, so the first kernel that uses it gives it a device.
#[pyclass(frozen, subclass, module = "spg._native")]
pub(crate) struct Geometry(Mutex<(Layout, Arc<Data>)>);

#[pymethods]
impl Geometry {
    #[new]
    fn new(py: Python<'_>, instances: Vec<Placed<'_>>) -> Result<Self> {
        let instances = to_instances(py, instances)?;
        py.detach(|| anew(&Layout::default(), &instances)).map(|made| Self(made.into()))
    }

    fn _update(&self, py: Python<'_>, instances: Vec<Placed<'_>>) -> Result<()> {
        refuse_in_graph("a geometry cannot be updated")?;
        let instances = to_instances(py, instances)?;
        py.detach(|| {
            let (layout, data) = &mut *self.0.lock();
            if let Owner::Spg(contents) = &data.owner
                && let Contents::Placed(_, buffer) = Contents::of(contents)
                && let Some(start) = layout.start_for(&instances)
            {
                return Ok(write_start(&buffer, &start)?);
            }
            (*layout, *data) = anew(layout, &instances)?;
            Ok(())
        })
    }
}

impl Geometry {
    pub(crate) fn data(&self) -> Arc<Data> {
        self.0.lock().1.clone()
    }
}

fn anew(before: &Layout, instances: &[Instance]) -> Result<(Layout, Arc<Data>)> {
    let (layout, bytes) = before.anew_for(instances)?;
    Ok((layout, Arc::new(Data::of_geometry(bytes)?)))
}

fn to_instances(py: Python<'_>, given: Vec<Placed<'_>>) -> Result<Vec<Instance>> {
    let instance = |(index, (mesh, pose, id, mask, is_opaque)): (usize, Placed<'_>)| {
        let placed = Instance::new(&mesh.0).at(pose);
        let placed = placed.map_err(|error| Failure::from(error).about(py, format_args!("instance {index}"), None))?;
        Ok(placed.id(id.unwrap_or(index as u32)).mask(mask).opaque(is_opaque))
    };
    given.into_iter().enumerate().map(instance).collect()
}
