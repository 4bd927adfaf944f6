//! Where the numbers of a Rust element lie on a device.

use crate::{Class, Dtype, Form, Scalar};

/// An element's parts and their places. Unlike a [`Type`](crate::Type), generated code can state one as a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's line covers its fields")]
pub enum Layout {
    /// A dtype without padding.
    Packed(Dtype),
    /// Slang's `bool`, which takes four bytes.
    WideBool,
    /// `length` elements, `stride` bytes apart. A matrix is an array of its rows.
    Array { element: &'static Layout, length: usize, stride: usize },
    /// The name, offset and layout of each member.
    Struct(&'static [(&'static str, usize, Layout)]),
}

/// The numbers of one member, over all the arrays that it is in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// The way to it, such as `pose.x`. It is empty outside a struct.
    pub path: String,
    /// The type of each number.
    pub scalar: Scalar,
    /// The bytes that each takes.
    pub width: usize,
    /// The lengths of those arrays and of its own axes, outermost first.
    pub shape: Vec<usize>,
    /// Where each number is, with the last axis varying fastest.
    pub offsets: Vec<usize>,
}

impl Column {
    /// One number at the start.
    pub fn of(scalar: Scalar, width: usize) -> Self {
        Self { path: String::new(), scalar, width, shape: Vec::new(), offsets: vec![0] }
    }

    /// Itself in each of `length` elements, `stride` bytes apart.
    #[must_use]
    pub fn repeated(mut self, length: usize, stride: usize) -> Self {
        self.shape.insert(0, length);
        self.offsets = (0..length).flat_map(|index| self.offsets.iter().map(move |at| index * stride + at)).collect();
        self
    }

    /// Itself within the member `name` of a struct, which starts at `offset`.
    #[must_use]
    pub fn within(mut self, name: &str, offset: usize) -> Self {
        self.path = if self.path.is_empty() { name.to_owned() } else { format!("{name}.{}", self.path) };
        self.offsets.iter_mut().for_each(|at| *at += offset);
        self
    }
}

impl Layout {
    /// Its members that are no structs, in the order of declaration.
    pub fn columns(&self) -> Vec<Column> {
        match *self {
            Self::Packed(dtype) => {
                let size = dtype.scalar().size();
                let number = Column::of(dtype.scalar(), size);
                vec![match dtype.form() {
                    Form::Vector(1) => number,
                    Form::Matrix(rows) => {
                        let rows = usize::from(rows);
                        number.repeated(rows, size).repeated(rows, rows * size)
                    }
                    Form::Vector(_) | Form::Quaternion => number.repeated(dtype.components(), size),
                }]
            }
            Self::WideBool => vec![Column::of(Scalar::Bool, size_of::<u32>())],
            Self::Array { element, length, stride } => {
                element.columns().into_iter().map(|column| column.repeated(length, stride)).collect()
            }
            Self::Struct(members) => {
                let of_member = |&(name, offset, layout): &(&'static str, usize, Self)| {
                    layout.columns().into_iter().map(move |column| column.within(name, offset))
                };
                members.iter().flat_map(of_member).collect()
            }
        }
    }

    /// The struct that an element of `size` bytes is an array of, with its own size; or else the element itself.
    fn unit(&self, size: usize) -> (&Self, usize) {
        let inner = if let Self::Array { element, stride, .. } = self { element.unit(*stride) } else { (self, size) };
        if matches!(inner.0, Self::Struct(_)) { inner } else { (self, size) }
    }
}

/// What two elements, each with its size, both have but keep in different places. Then neither's bytes are the other.
///
/// Elements that have other members altogether, such as a struct and its words, have nothing to disagree on.
pub fn misplaced(first: (&Layout, usize), second: (&Layout, usize)) -> Option<String> {
    let [(ours, our_size), (theirs, their_size)] = [first, second].map(|(layout, size)| layout.unit(size));
    let (ours, theirs) = (ours.columns(), theirs.columns());
    let namesakes = ours.iter().filter_map(|own| Some((own, theirs.iter().find(|other| other.path == own.path)?)));
    let mut is_related = false;
    for (own, other) in namesakes {
        let is_named = !own.path.is_empty();
        let is_twin = own.shape == other.shape && own.scalar.size() == other.scalar.size();
        // Of a `float3` and the `float4` that pads it, only the numbers in both count.
        let [own_places, other_places] = [own, other].map(|it| if is_twin { it.offsets.clone() } else { sorted(it) });
        let agree = own_places.iter().zip(&other_places).all(|(own, other)| own == other);
        if is_named && !(agree && own.width == other.width) {
            return Some(format!("the member `{}`", own.path));
        } else if is_twin && !agree {
            return Some("their numbers".to_owned());
        }
        is_related |= is_named;
    }
    let [(our_places, our_kinds), (their_places, their_kinds)] = [&ours, &theirs].map(|columns| numbers(columns));
    let has_same_numbers = our_kinds == their_kinds;
    if has_same_numbers && our_places != their_places {
        return Some("their numbers".to_owned());
    }
    ((is_related || has_same_numbers) && our_size != their_size).then(|| "each element after the first".to_owned())
}

fn sorted(column: &Column) -> Vec<usize> {
    let mut offsets = column.offsets.clone();
    offsets.sort_unstable();
    offsets
}

/// The offset and width of each number in memory order, and what it is apart from its sign.
fn numbers(columns: &[Column]) -> (Vec<[usize; 2]>, Vec<Scalar>) {
    let mut all = Vec::new();
    for Column { scalar, width, offsets, .. } in columns {
        let is_unsigned = |other: &Scalar| other.class() == Class::Unsigned && *other != Scalar::Bool;
        let unsigned = Scalar::ALL.into_iter().filter(is_unsigned).find(|other| other.size() == scalar.size());
        let kind = unsigned.filter(|_| scalar.class() == Class::Signed).unwrap_or(*scalar);
        all.extend(offsets.iter().map(|&offset| ([offset, *width], kind)));
    }
    all.sort_unstable();
    all.into_iter().unzip()
}
