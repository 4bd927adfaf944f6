//! Points as kernels see them: rows of floats. `kernels/points/cloud.slang` is the other side.

use spg::by_name::{AnyComposite, AnyResource, Description, Payload, pack};
use spg::types::{float3, float4};
use spg::{Api, Buffer, Element, Frame, Result};

use super::cloud::Points;
use crate::error::invalid;
use crate::kernels::points::rearrange_slang::{self, Interleave};
use crate::parallel::{Count, check_length, row_count, share_as};
use crate::resources::{channel, describe, in_storage, rows_and_count};

pub(super) struct Rows<A> {
    pub(super) numbers: Buffer<f32, A>,
    pub(super) fields: usize,
    pub(super) count: Count<A>,
}

impl<A: Api> Rows<A> {
    /// Shares rows, and interleaves planes.
    pub(super) fn of(cx: &mut Frame<A>, points: &impl Points<Api = A>) -> Result<Self> {
        Self::of_payload(cx, &pack(points)?)
    }

    fn of_payload(cx: &mut Frame<A>, payload: &Payload) -> Result<Self> {
        let help = "give an array of points × fields, a cloud with `Points` and `Count`, \
            or a lidar's `Coordinates` and `Counts`";
        let composite = match payload {
            Payload::Resource(rows) => return Self::over(&in_storage(cx, rows)?, None),
            Payload::Composite(composite) => composite,
            _ => return Err(invalid("expected points, but got a value", help)),
        };
        if let Some((rows, count)) = rows_and_count(composite) {
            return Self::over(&in_storage(cx, rows)?, Some(count));
        }
        if let Some((coordinates, counts)) = channel(composite, "Coordinates").zip(channel(composite, "Counts")) {
            return Self::interleave(cx, composite, coordinates, counts);
        }
        Err(invalid(format!("expected points, but got {}", describe(composite)), help))
    }

    fn over(rows: &AnyResource, count: Option<&AnyResource>) -> Result<Self> {
        let description = rows.description();
        let fields = fields_of(description)?;
        let numbers: Buffer<f32, A> = share_as(rows)?;
        check_length("points", numbers.len())?;
        let capacity = numbers.len() / fields;
        // A count is of the rows along the first axis, and the kernels take it for one of points.
        if count.is_some() && row_count(description) != capacity {
            let message = format!("a {description} has a count of rows, but a row is not one point");
            return Err(invalid(message, "shape it as points × fields before it is compacted or counted"));
        }
        Ok(Self { count: Count::new(rows, capacity, count)?, numbers, fields })
    }

    fn interleave(
        cx: &mut Frame<A>,
        lidar: &AnyComposite,
        coordinates: &AnyResource,
        counts: &AnyResource,
    ) -> Result<Self> {
        let description = coordinates.description();
        let capacity = description.count() / 3;
        if description.element != f32::TYPE
            || ![&[3, capacity][..], &[3 * capacity]].contains(&description.shape.lengths())
        {
            let help = "give float32 shaped [3, capacity], with every x, then every y, then every z";
            return Err(invalid(format!("`Coordinates` is a {description}"), help));
        }
        let is_field = |it: &Description| it.element == f32::TYPE && it.count() == capacity;
        let mut others: Vec<_> = lidar.channels.iter().filter(|it| &*it.0 != "Coordinates").collect();
        // Left out, it would give its place to the next field.
        if let Some((_, intensity)) = others.iter().find(|it| &*it.0 == "Intensity" && !is_field(it.1.description())) {
            let message = format!("`Intensity` is a {}", intensity.description());
            return Err(invalid(message, format!("give a float32 for each of the {capacity} points, or leave it out")));
        }
        others.retain(|(_, channel)| is_field(channel.description()));
        others.sort_by_key(|(name, _)| &**name != "Intensity");

        let fields = 3 + others.len();
        check_length("points", capacity * fields)?;
        let count = Count::new(coordinates, capacity, Some(counts))?;
        let mut numbers = cx.buffer([capacity, fields])?;
        let others = others.into_iter().zip(3..).map(|((_, plane), field)| (plane, 1, field));
        for (planes, plane_count, first_field) in [(coordinates, 3, 0)].into_iter().chain(others) {
            let planes: Buffer<f32, A> = share_as(planes)?;
            let kernel = Interleave {
                planes: planes.buffer(),
                plane_count,
                count: count.field(),
                first_field,
                fields: fields as u32,
                rows: numbers.buffer_mut(),
            };
            cx.launch_over(planes.len(), kernel)?;
        }
        Ok(Self { numbers, fields, count })
    }

    pub(super) fn capacity(&self) -> usize {
        self.count.capacity
    }

    pub(super) fn field(&self) -> rearrange_slang::Rows<'_, A> {
        rearrange_slang::Rows { numbers: self.numbers.buffer(), fields: self.fields as u32, count: self.count.field() }
    }
}

fn fields_of(description: &Description) -> Result<usize> {
    let refusal = |help: &str| Err(invalid(format!("a {description} does not hold points"), help));
    match (description.element, description.shape.lengths()) {
        (element, _) if element == float3::TYPE => Ok(3),
        (element, _) if element == float4::TYPE => Ok(4),
        (element, _) if element != f32::TYPE => refusal("convert it to float32"),
        (_, &[_, .., fields]) if fields >= 3 => Ok(fields),
        _ => refusal("shape it as points × fields, with x, y and z first"),
    }
}
