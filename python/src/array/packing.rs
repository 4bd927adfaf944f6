//! Moving an array's numbers to where a kernel keeps them, and back.

use spg_abi::{Scalar, Type};

use super::item::{Member, Record, dtype_name};
use crate::error::{Result, refusal};

/// The places of the numbers of one element: first in the array, then on the device.
#[derive(PartialEq)]
pub(crate) struct Packing {
    strides: [usize; 2],
    /// The offsets of each number, and its size.
    numbers: Vec<([usize; 2], usize)>,
}

impl Packing {
    /// For numbers that follow each other in an array. `None` if the kernel has them so too.
    pub(super) fn of_numbers(element: &Type, stride: usize, scalar: Scalar) -> Option<Self> {
        let (mut numbers, size) = (Vec::new(), scalar.size());
        element.for_each_number(0, &mut |offset, _| numbers.push(([numbers.len() * size, offset], size)));
        Self { strides: [numbers.len() * size, stride], numbers }.unless_idle()
    }

    /// For records, whose fields go by their names. `None` if the kernel has them in the same places.
    pub(super) fn of_records(element: &Type, stride: usize, record: &Record, size: usize) -> Result<Option<Self>> {
        let (mut wanted, mut numbers) = (Vec::new(), Vec::new());
        add_members(element, "", 0, &mut wanted)?;
        let mut paths: Vec<&str> = wanted.iter().map(|member| &*member.path).collect();
        paths.sort_unstable();
        paths.dedup();
        for path in paths {
            let [given, wanted] =
                [&record.numbers, &wanted].map(|all| Vec::from_iter(all.iter().filter(|it| it.path == path)));
            if given.len() != wanted.len() || given[0].scalar != wanted[0].scalar {
                let message = format!("expected {} for `{element}.{path}`, but got {}", count(&wanted), count(&given));
                return Err(refusal(message, "give the array's dtype such a field"));
            }
            numbers.extend(given.iter().zip(wanted).map(|(from, to)| ([from.offset, to.offset], to.scalar.size())));
        }
        Ok(Self { strides: [size, stride], numbers }.unless_idle())
    }

    pub(crate) fn for_device(&self, array: &[u8]) -> Vec<u8> {
        let mut device = vec![0; array.len() / self.strides[0] * self.strides[1]];
        self.copy(0, array, &mut device);
        device
    }

    /// The array keeps the fields that the kernel lacks.
    pub(crate) fn back_into(&self, device: &[u8], array: &mut [u8]) {
        self.copy(1, device, array);
    }

    fn copy(&self, side: usize, from: &[u8], to: &mut [u8]) {
        for (from, to) in from.chunks_exact(self.strides[side]).zip(to.chunks_exact_mut(self.strides[1 - side])) {
            for &(offsets, size) in &self.numbers {
                to[offsets[1 - side]..][..size].copy_from_slice(&from[offsets[side]..][..size]);
            }
        }
    }

    fn unless_idle(self) -> Option<Self> {
        let is_idle = self.strides[0] == self.strides[1] && self.numbers.iter().all(|([from, to], _)| from == to);
        (!is_idle && !self.strides.contains(&0)).then_some(self)
    }
}

fn count(numbers: &[&Member]) -> String {
    numbers.first().map_or("no such field".into(), |first| format!("{} of {}", numbers.len(), dtype_name(first.scalar)))
}

fn add_members(ty: &Type, path: &str, offset: usize, members: &mut Vec<Member>) -> Result<()> {
    let mut add = |offset, scalar| members.push(Member { path: path.to_owned(), scalar, offset });
    match ty {
        Type::Struct(structure) => {
            for field in &structure.fields {
                let path = if path.is_empty() { field.name.clone() } else { format!("{path}.{}", field.name) };
                add_members(&field.ty, &path, offset + field.offset, members)?;
            }
        }
        Type::Array { element, length, stride } => {
            (0..*length).try_for_each(|index| add_members(element, path, offset + index * stride, members))?;
        }
        Type::Opaque { size, .. } => (0..*size).for_each(|byte| add(offset + byte, Scalar::Uchar)),
        Type::Resource(_) => {
            return Err(refusal(
                format!("an array cannot hold `{path}`, a `{ty}`"),
                "make that a parameter of its own",
            ));
        }
        _ => ty.for_each_number(offset, &mut add),
    }
    Ok(())
}
