//! Where the numbers of a Rust element lie on a device.

use crate::{Class, Dtype, Field, Form, Scalar, Type};

/// An element's parts and their places. Unlike a [`Type`], generated code can state one as a constant.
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
    /// The bytes between neighbours along each axis.
    strides: Vec<usize>,
    start: usize,
}

impl Column {
    /// One number at the start.
    pub fn of(scalar: Scalar, width: usize) -> Self {
        Self { path: String::new(), scalar, width, shape: Vec::new(), strides: Vec::new(), start: 0 }
    }

    /// Where each number is, with the last axis varying fastest.
    pub fn offsets(&self) -> Vec<usize> {
        self.shape.iter().zip(&self.strides).fold(vec![self.start], |starts, (&length, &stride)| {
            starts.iter().flat_map(|start| (0..length).map(move |index| start + index * stride)).collect()
        })
    }

    /// Itself in each of `length` elements, `stride` bytes apart.
    #[must_use]
    pub fn repeated(mut self, length: usize, stride: usize) -> Self {
        self.shape.insert(0, length);
        self.strides.insert(0, stride);
        self
    }

    /// Itself within the member `name` of a struct, which starts at `offset`.
    #[must_use]
    pub fn within(mut self, name: &str, offset: usize) -> Self {
        self.path = if self.path.is_empty() { name.to_owned() } else { format!("{name}.{}", self.path) };
        self.start += offset;
        self
    }

    fn bytes(&self) -> usize {
        self.shape.iter().product::<usize>() * self.width
    }

    /// Whether it may be all that is known of a union or of bit fields.
    fn is_bytes(&self) -> bool {
        self.scalar == Scalar::Uchar && !self.shape.is_empty()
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

    /// What a kernel that declares the struct `declared`, of `size` bytes as it is itself, would look for elsewhere.
    pub fn misplaced_for(&self, declared: &Type, size: usize) -> Option<String> {
        let (own, own_size) = self.unit(size);
        let declared = Some(declared.innermost()).filter(|ty| matches!(ty, Type::Struct(_)))?;
        compare((&own.columns(), own_size), (&columns_of(declared), declared.size()))
    }

    /// The struct that an element of `size` bytes is an array of, with its own size; or else the element itself.
    fn unit(&self, size: usize) -> (&Self, usize) {
        let inner = if let Self::Array { element, stride, .. } = self { element.unit(*stride) } else { (self, size) };
        if matches!(inner.0, Self::Struct(_)) { inner } else { (self, size) }
    }
}

/// As [`Layout::columns`].
fn columns_of(ty: &Type) -> Vec<Column> {
    let plain = |scalar: Scalar| Column::of(scalar, scalar.size());
    vec![match *ty {
        Type::Vector { scalar, lanes: 1, lane_size } => Column::of(scalar, lane_size),
        Type::Vector { scalar, lanes, lane_size } => Column::of(scalar, lane_size).repeated(lanes, lane_size),
        Type::Matrix { scalar, rows, columns, row_stride, column_stride } => {
            let entry = if scalar == Scalar::Bool { Column::of(scalar, size_of::<u32>()) } else { plain(scalar) };
            entry.repeated(columns, column_stride).repeated(rows, row_stride)
        }
        Type::Enum(ref enumeration) => plain(enumeration.scalar),
        Type::Opaque { .. } | Type::Resource(_) => plain(Scalar::Uchar).repeated(ty.size(), 1),
        Type::Array { ref element, length, stride } => {
            return columns_of(element).into_iter().map(|column| column.repeated(length, stride)).collect();
        }
        Type::Struct(ref structure) => {
            let of_field = |Field { name, offset, ty, .. }: &Field| {
                columns_of(ty).into_iter().map(|column| column.within(name, *offset)).collect::<Vec<_>>()
            };
            return structure.fields.iter().flat_map(of_field).collect();
        }
    }]
}

/// What two elements, each with its size, both have but keep in different places. Then neither's bytes are the other.
///
/// Elements that have other members altogether, such as a struct and its words, have nothing to disagree on.
pub fn misplaced(first: (&Layout, usize), second: (&Layout, usize)) -> Option<String> {
    let [(ours, our_size), (theirs, their_size)] = [first, second].map(|(layout, size)| layout.unit(size));
    compare((&ours.columns(), our_size), (&theirs.columns(), their_size))
}

fn compare((ours, our_size): (&[Column], usize), (theirs, their_size): (&[Column], usize)) -> Option<String> {
    if (ours, our_size) == (theirs, their_size) {
        return None;
    }
    let namesakes = ours.iter().filter_map(|own| Some((own, theirs.iter().find(|other| other.path == own.path)?)));
    let mut is_related = false;
    for (own, other) in namesakes {
        let is_named = !own.path.is_empty();
        let is_twin = own.shape == other.shape && own.scalar.size() == other.scalar.size();
        // Of a `float3` and the `float4` that pads it, only the numbers in both count.
        let [own_places, other_places] = [own, other].map(|it| if is_twin { it.offsets() } else { sorted(it) });
        let agree = own_places.iter().zip(&other_places).all(|(own, other)| own == other);
        let is_in_place = match own.is_bytes() == other.is_bytes() {
            true => agree && own.width == other.width,
            false => own.start == other.start && own.bytes() == other.bytes(),
        };
        if is_named && !is_in_place {
            return Some(format!("the member `{}`", own.path));
        } else if is_twin && !agree {
            return Some("their numbers".to_owned());
        }
        is_related |= is_named;
    }
    let [(our_places, our_kinds), (their_places, their_kinds)] = [ours, theirs].map(numbers);
    let has_same_numbers = our_kinds == their_kinds;
    if has_same_numbers && our_places != their_places {
        return Some("their numbers".to_owned());
    }
    ((is_related || has_same_numbers) && our_size != their_size).then(|| "each element after the first".to_owned())
}

fn sorted(column: &Column) -> Vec<usize> {
    let mut offsets = column.offsets();
    offsets.sort_unstable();
    offsets
}

/// The offset and width of each number in memory order, and what it is apart from its sign.
fn numbers(columns: &[Column]) -> (Vec<[usize; 2]>, Vec<Scalar>) {
    let mut all = Vec::new();
    for column @ Column { scalar, width, .. } in columns {
        let is_unsigned = |other: &Scalar| other.class() == Class::Unsigned && *other != Scalar::Bool;
        let unsigned = Scalar::ALL.into_iter().filter(is_unsigned).find(|other| other.size() == scalar.size());
        let kind = unsigned.filter(|_| scalar.class() == Class::Signed).unwrap_or(*scalar);
        all.extend(column.offsets().into_iter().map(|offset| ([offset, *width], kind)));
    }
    all.sort_unstable();
    all.into_iter().unzip()
}
