//! The composite that scripts know as a lidar's.

use std::sync::Arc;

use spg::io::HostArray;
use spg::named::{AnyComposite, AnyResource};
use spg_abi::{Backing, Description, Dtype, Number, Numbers, Scalar, Shape, Value};

pub(super) const COORDINATES: &str = "Coordinates";

/// The channels for a cloud of `float` x, y, z and intensity. They have room for one point even if it is empty.
pub(super) fn channels(cloud: &HostArray) -> [(&'static str, HostArray); 3] {
    let points = cloud.bytes.as_chunks::<16>().0;
    let capacity = points.len().max(1);
    let mut planes = vec![0; 16 * capacity];
    for (field, plane) in planes.chunks_exact_mut(4 * capacity).enumerate() {
        let numbers = plane.as_chunks_mut::<4>().0.iter_mut().zip(points);
        numbers.for_each(|(number, point)| *number = point.as_chunks().0[field]);
    }
    let intensity = planes.split_off(12 * capacity);
    let buffer = |scalar: Scalar, shape: Shape, bytes: Vec<u8>| {
        HostArray::new(Description { element: Dtype::of(scalar).into(), backing: Backing::Storage, shape }, bytes)
    };
    [
        (COORDINATES, buffer(Scalar::Float, [3, capacity].into(), planes)),
        ("Intensity", buffer(Scalar::Float, [capacity].into(), intensity)),
        ("Counts", buffer(Scalar::Int, [1].into(), (points.len() as i32).to_le_bytes().into())),
    ]
}

/// Gives a lidar's composite its `maxPoints`, unless it has them.
pub fn add_lidar_capacity(AnyComposite { channels, params, .. }: &mut AnyComposite) {
    const MAX_POINTS: &str = "maxPoints";
    if params.iter().all(|(name, _)| &**name != MAX_POINTS) {
        params.extend(lidar_capacity(channels).map(|capacity| (MAX_POINTS.into(), capacity)));
    }
}

/// A lidar's `maxPoints`, which its `Coordinates` of the shape {3, capacity} imply.
fn lidar_capacity(channels: &[(Arc<str>, AnyResource)]) -> Option<Value> {
    let (_, coordinates) = channels.iter().find(|(name, _)| &**name == COORDINATES)?;
    let &[3, capacity] = coordinates.description().shape.lengths() else { return None };
    Numbers::collect(Dtype::of(Scalar::Int), false, [Number::Integer(capacity as i128)]).ok().map(Value::Numbers)
}
