//! Instances and their meshes in one buffer: first the hierarchy of the instances, then each mesh once.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use spg_runtime::raw::{AnyResource, Payload, PortKind, RawDevice};
use spg_runtime::slang::GeometryRow;
use spg_runtime::{Api, Buffer, Device, Element, Error, ErrorKind, HandOver, PortType, Result, by_name};

use crate::hierarchy::Leaves;
use crate::instance::Instance;
use crate::mesh::Mesh;
use crate::rows::{INSTANCE_ROWS, Kind, NODE_ROWS, Row};

const MAX_BYTES: usize = u32::MAX as usize;

/// What a shader's `RaytracingAccelerationStructure` holds, on a device. Bind it with `.buffer()`.
#[derive(Debug)]
pub struct Geometry<A> {
    rows: Buffer<GeometryRow, A>,
    uploader: Uploader,
}

impl<A: Api> Geometry<A> {
    /// Uploads the instances, and each of their meshes once.
    pub fn new(device: &Device<A>, instances: &[Instance]) -> Result<Self> {
        let mut uploader = Uploader::default();
        Ok(Self { rows: Buffer::from_raw(uploader.upload(device.raw(), instances)?)?, uploader })
    }

    /// Replaces its instances, after all submitted work. Feed it to a graph again afterwards.
    ///
    /// No mesh is built again, and none is uploaded unless one is new or there are more instances than before.
    pub fn update(&mut self, instances: &[Instance]) -> Result<()> {
        self.rows = Buffer::from_raw(self.uploader.upload(self.rows.raw().device(), instances)?)?;
        Ok(())
    }
}

impl<A> Deref for Geometry<A> {
    type Target = Buffer<GeometryRow, A>;

    fn deref(&self) -> &Self::Target {
        &self.rows
    }
}

#[diagnostic::do_not_recommend]
impl<A: Api> PortType for Geometry<A> {
    fn to_payload(&self) -> Result<Payload> {
        self.rows.to_payload()
    }

    fn from_payload(payload: &Payload) -> Result<Self> {
        let help = "give it a geometry, which is made from instances of meshes";
        let rows = Buffer::from_payload(payload).map_err(|error| error.with_help(help))?;
        Ok(Self { rows, uploader: Uploader::default() })
    }

    fn port_kind() -> PortKind {
        Buffer::<GeometryRow, A>::port_kind()
    }
}

impl<A: Api, To: Api> HandOver<To> for Geometry<A> {
    type Moved = Geometry<To>;
}

/// Keeps one device's geometry up to date, for the callers that choose an API as they run.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Uploader {
    buffer: Option<AnyResource>,
    /// The instances that the buffer has room for.
    room: usize,
    /// Each mesh and its first row, by its address.
    meshes: HashMap<usize, (Mesh, usize)>,
}

impl Uploader {
    /// Gives a buffer that holds `instances`: the last one, rewritten in place, if they fit there.
    pub fn upload(&mut self, device: &RawDevice, instances: &[Instance]) -> Result<AnyResource> {
        let fits = instances.len() <= self.room && instances.iter().all(|it| self.meshes.contains_key(&key(&it.mesh)));
        if let Some(buffer) = self.buffer.as_ref().filter(|buffer| fits && buffer.device() == device) {
            let top = self.top(instances);
            buffer.view(0, buffer.description().element, top.len().into())?.write(bytemuck::cast_slice(&top))?;
            return Ok(buffer.clone());
        }
        // A list that keeps growing must not upload every mesh each time.
        let room = if instances.len() > self.room { instances.len().max(self.room * 3 / 2) } else { self.room };
        let mut fresh = Self { buffer: None, room, meshes: HashMap::new() };
        let mut length = NODE_ROWS + room * (INSTANCE_ROWS + NODE_ROWS);
        for Instance { mesh, .. } in instances {
            fresh.meshes.entry(key(mesh)).or_insert_with(|| {
                length += mesh.0.rows.len();
                (mesh.clone(), length - mesh.0.rows.len())
            });
        }
        let buffer = allocate(device, length)?;
        let mut rows = fresh.top(instances);
        rows.resize(length, Row::default());
        for (mesh, first) in fresh.meshes.values() {
            rows[*first..][..mesh.0.rows.len()].copy_from_slice(&mesh.0.rows);
        }
        buffer.write(bytemuck::cast_slice(&rows))?;
        *self = Self { buffer: Some(buffer.clone()), ..fresh };
        Ok(buffer)
    }

    /// The head, and the hierarchy of the instances.
    fn top(&self, instances: &[Instance]) -> Vec<Row> {
        let (shown, boxes): (Vec<_>, Vec<_>) =
            instances.iter().enumerate().filter_map(|(index, it)| Some((index, it.bounds()?))).unzip();
        let instance_rows = |place: usize, _| {
            let instance = &instances[shown[place]];
            instance.rows(shown[place], self.meshes[&key(&instance.mesh)].1)
        };
        let mut rows = vec![Row::default(); NODE_ROWS];
        let leaves = Leaves { kind: Kind::Instance, boxes: &boxes, most_in_a_leaf: 1, rows: &instance_rows };
        rows[0][0] = leaves.append_to(&mut rows).0.0;
        rows
    }
}

fn key(mesh: &Mesh) -> usize {
    Arc::as_ptr(&mesh.0).addr()
}

fn allocate(device: &RawDevice, rows: usize) -> Result<AnyResource> {
    let (element, backing) = (GeometryRow::type_on(device.api()), by_name::Backing::Storage);
    let description = by_name::Description { element, backing, shape: rows.into() };
    if description.bytes() > MAX_BYTES {
        let message = format!("the geometry takes {} MiB, over the limit of 4 GiB", description.bytes() >> 20);
        return Err(Error::new(ErrorKind::Limit, message).with_help("simplify the meshes, or share them as instances"));
    }
    device.allocate(&description).map_err(|error| error.context("the geometry"))
}
