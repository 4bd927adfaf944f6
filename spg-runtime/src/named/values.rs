//! Numbers on the host, on their way into a launch's data or a buffer.

use std::borrow::Cow;
use std::sync::Arc;

use spg_abi::rules::{self, Violation};
use spg_abi::{Backing, Description, Dtype, Form, Number, Numbers, Scalar, Shape, Type};

/// One element of a dtype, or an array of them.
#[derive(Clone)]
pub struct Values {
    /// The type of each element.
    pub dtype: Dtype,
    /// How many there are.
    pub shape: Shape,
    /// All elements, or a pattern that repeats.
    pub bytes: Arc<[u8]>,
    /// False for one element by itself.
    pub is_array: bool,
    /// False if nobody chose the dtype, so that the numbers take the parameter's.
    pub is_typed: bool,
}

impl Values {
    /// The same bytes.
    pub fn of(numbers: &Numbers) -> Self {
        Self {
            dtype: numbers.dtype(),
            shape: numbers.count().into(),
            bytes: numbers.bytes().clone(),
            is_array: numbers.is_array(),
            is_typed: true,
        }
    }

    /// The buffer that holds them.
    pub fn description(&self) -> Description {
        Description { element: self.dtype.into(), backing: Backing::Storage, shape: self.shape }
    }

    /// Whether they are known to be zeros at a glance.
    pub fn is_zero(&self) -> bool {
        self.bytes.len() <= 1024 && self.bytes.iter().all(|&byte| byte == 0)
    }

    /// Every element. Check the size first.
    pub fn contents(&self) -> Cow<'_, [u8]> {
        match self.description().bytes() {
            size if size == self.bytes.len() => Cow::Borrowed(&self.bytes),
            size => Cow::Owned(self.bytes.repeat(size / self.bytes.len())),
        }
    }

    /// The number of all their components.
    pub fn component_count(&self) -> usize {
        self.description().count().saturating_mul(self.dtype.components())
    }

    /// The bytes of each component.
    pub fn components(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks(self.dtype.scalar().size()).cycle().take(self.component_count())
    }

    pub(super) fn numbers(&self) -> impl Iterator<Item = Number> {
        self.components().map(|bytes| Number::read(self.dtype.scalar(), bytes))
    }

    /// The same numbers as `scalar`, if they fit. Only matrices stay grouped.
    pub(super) fn converted(&self, scalar: Scalar) -> Result<Self, Violation> {
        let mut bytes = vec![0; self.component_count() * scalar.size()];
        for (number, place) in self.numbers().zip(bytes.chunks_mut(scalar.size())) {
            rules::write_exactly(number, scalar, place)?;
        }
        let (count, components) = (self.description().count(), self.dtype.components());
        let (dtype, shape) = match Dtype::new(scalar, self.dtype.form()) {
            Some(matrix) if matches!(matrix.form(), Form::Matrix(_)) => (matrix, self.shape),
            _ if count > 1 && components > 1 => (Dtype::of(scalar), [count, components].into()),
            _ => (Dtype::of(scalar), self.component_count().into()),
        };
        let is_array = self.is_array || components > dtype.components();
        Ok(Self { dtype, shape, bytes: bytes.into(), is_array, is_typed: true })
    }

    /// Elements of `element`, `stride` bytes apart, unless the numbers are not whole ones or take over `most` bytes.
    pub(super) fn laid_out(&self, element: &Type, stride: usize, most: usize) -> Option<Self> {
        let (scalar, numbers) = element.uniform_scalars()?;
        if scalar != self.dtype.scalar() || numbers == 0 || !self.component_count().is_multiple_of(numbers) {
            return None;
        }
        let count = self.component_count() / numbers;
        // A pattern that repeats is laid out once, however many it fills.
        let stored = self.bytes.len() / scalar.size();
        let distinct = if numbers.is_multiple_of(stored) { count.min(1) } else { stored / numbers };
        let mut bytes = vec![0; distinct.checked_mul(stride).filter(|&size| size <= most)?];
        let mut components = self.components();
        (0..distinct).for_each(|index| scatter(element, &mut components, &mut bytes[index * stride..]));
        let is_whole = numbers.is_multiple_of(stored) || stored.is_multiple_of(numbers);
        is_whole.then(|| Self::from_bytes(count, stride, bytes))
    }

    /// Whether the same number stands wherever elements of this stride would have a gap.
    pub(super) fn looks_padded(&self, element: &Type, stride: usize) -> bool {
        let width = self.dtype.scalar().size();
        let mut is_gap = vec![true; stride.div_ceil(width)];
        element.for_each_number(0, &mut |offset, _| is_gap[offset / width] = false);
        let mut gaps = self.bytes.chunks(width).zip(is_gap.iter().cycle()).filter(|(_, is_gap)| **is_gap);
        gaps.next().is_none_or(|first| gaps.all(|gap| gap == first))
    }

    pub(super) fn from_bytes(count: usize, stride: usize, bytes: Vec<u8>) -> Self {
        let dtype = Dtype::of(Scalar::Uchar);
        Self { dtype, shape: [count, stride].into(), bytes: bytes.into(), is_array: true, is_typed: true }
    }
}

/// Puts the next of `components` where the type has each of its numbers.
pub(super) fn scatter<'a>(ty: &Type, components: &mut impl Iterator<Item = &'a [u8]>, data: &mut [u8]) {
    ty.for_each_number(0, &mut |offset, _| {
        if let Some(bytes) = components.next() {
            data[offset..][..bytes.len()].copy_from_slice(bytes);
        }
    });
}
