//! Instances and their meshes in one buffer: first the hierarchy of the instances, then each mesh once.

use std::collections::HashMap;
use std::sync::Arc;

use spg_runtime::{Error, ErrorKind, Result};

use crate::hierarchy::Leaves;
use crate::instance::Instance;
use crate::mesh::Mesh;
use crate::rows::{INSTANCE_ROWS, Kind, Row};

const MAX_BYTES: usize = u32::MAX as usize;

/// Where a geometry's buffer has what.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Layout {
    /// The instances that it has room for.
    room: usize,
    /// Each mesh and its first row, by its address.
    meshes: HashMap<usize, (Mesh, usize)>,
}

impl Layout {
    /// The start of the buffer, rewritten for `instances`, if it has room for them and holds their meshes.
    pub fn start_for(&self, instances: &[Instance]) -> Option<Vec<u8>> {
        let fits = instances.len() <= self.room && instances.iter().all(|it| self.meshes.contains_key(&key(&it.mesh)));
        fits.then(|| self.start(instances))
    }

    /// The layout that follows this one, and all of its buffer.
    pub fn anew_for(&self, instances: &[Instance]) -> Result<(Self, Vec<u8>)> {
        // A list that keeps growing must not upload every mesh each time.
        let room = if instances.len() > self.room { instances.len().max(self.room * 3 / 2) } else { self.room };
        let mut next = Self { room, meshes: HashMap::new() };
        // The first row, and each instance with a node.
        let mut rows = 1 + room * (INSTANCE_ROWS + 1);
        for Instance { mesh, .. } in instances {
            next.meshes.entry(key(mesh)).or_insert_with(|| {
                rows += mesh.0.rows.len();
                (mesh.clone(), rows - mesh.0.rows.len())
            });
        }
        let length = rows * size_of::<Row>();
        if length > MAX_BYTES {
            let message = format!("the geometry takes {} MiB, over the limit of 4 GiB", length >> 20);
            return Err(Error::new(ErrorKind::Limit, message).with_help("simplify the meshes, or share them"));
        }
        let mut bytes = next.start(instances);
        bytes.resize(length, 0);
        for (mesh, first) in next.meshes.values() {
            let own: &[u8] = bytemuck::cast_slice(&mesh.0.rows);
            bytes[first * size_of::<Row>()..][..own.len()].copy_from_slice(own);
        }
        Ok((next, bytes))
    }

    /// The first row, and the hierarchy of the instances.
    fn start(&self, instances: &[Instance]) -> Vec<u8> {
        let (shown, boxes): (Vec<_>, Vec<_>) =
            instances.iter().enumerate().filter_map(|(index, it)| Some((index, it.bounds()?))).unzip();
        let instance_rows = |place: usize, _| {
            let instance = &instances[shown[place]];
            instance.rows(shown[place], self.meshes[&key(&instance.mesh)].1)
        };
        let mut rows = vec![Row::default()];
        let leaves = Leaves { kind: Kind::Instance, boxes: &boxes, most_in_a_leaf: 1, rows: &instance_rows };
        let (root, _) = leaves.append_to(&mut rows);
        rows[0][0][0] = root.0;
        bytemuck::cast_slice(&rows).to_vec()
    }
}

fn key(mesh: &Mesh) -> usize {
    Arc::as_ptr(&mesh.0).addr()
}
