//! Values as Python and scenes write them, and their conversion to a node's parameters.

use std::fmt;
use std::sync::Arc;

use spg_abi::{Class, Dtype, Number, Numbers, Scalar, Value, npy};

use crate::base::types::with_every_dtype;
use crate::base::{Element, Error, Result, Size2D, encode_all};

/// A value whose type is not yet known.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Literal {
    None,
    Number(Number),
    Text(Arc<str>),
    List(Vec<Self>),
}

/// The literals that a parameter takes.
#[derive(Clone, Debug, PartialEq)]
pub enum ValueKind {
    /// A number that fits this type.
    Number(Scalar),
    /// A whole number of 0 or more.
    Count,
    /// Any text.
    Text,
    /// One of these names, regardless of case and underscores.
    Choice(&'static [&'static str]),
    /// Items of one kind: this many, or any number.
    List(Box<Self>, Option<usize>),
    /// That, or none.
    Optional(Box<Self>),
}

/// A type that can be written as a [`Literal`].
pub trait Written: Clone {
    /// How it is written.
    fn value_kind() -> ValueKind;

    /// From what [`ValueKind::fit`] gave.
    fn from_fitted(literal: &Literal) -> Self;

    /// The reverse.
    fn to_literal(&self) -> Literal;
}

/// Whether two names are the same but for case and underscores.
pub fn is_same_name(one: &str, other: &str) -> bool {
    let letters = |name: &str| name.replace('_', "").to_lowercase();
    one == other || letters(one) == letters(other)
}

impl Literal {
    /// The items of a list. Anything else has none.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// Its position among the names of a choice that it was fitted to.
    pub fn position(&self, names: &[&str]) -> Option<usize> {
        let Self::Text(text) = self else { return None };
        let exact = names.iter().position(|name| **name == **text);
        exact.or_else(|| names.iter().position(|name| is_same_name(name, text)))
    }

    pub(super) fn parse<T: Written>(&self) -> Result<T> {
        Ok(T::from_fitted(&T::value_kind().fit(self)?))
    }

    fn numbers(&self) -> Vec<Number> {
        match self {
            Self::Number(number) => vec![*number],
            other => other.items().iter().flat_map(Self::numbers).collect(),
        }
    }

    /// The lengths of its lists, from the outside in, going by their first items.
    fn shape(&self) -> Vec<usize> {
        let first_lists = std::iter::successors(Some(self), |list| list.items().first());
        first_lists.filter(|it| matches!(it, Self::List(_))).map(|list| list.items().len()).collect()
    }

    pub(super) fn of_numbers(numbers: &Numbers) -> Self {
        let mut items: Vec<Self> = numbers.components().map(Self::Number).collect();
        for &length in npy::component_axes(numbers.dtype()).iter().rev() {
            items = rows(&items, length);
        }
        if numbers.is_array() { Self::List(items) } else { items.remove(0) }
    }
}

fn rows(items: &[Literal], length: usize) -> Vec<Literal> {
    items.chunks(length.max(1)).map(|row| Literal::List(row.to_vec())).collect()
}

impl From<&Value> for Literal {
    fn from(value: &Value) -> Self {
        match value {
            Value::Numbers(numbers) => Self::of_numbers(numbers),
            Value::Token(token) => Self::Text(token.clone()),
            Value::Asset { path, .. } => Self::Text(path.display().to_string().into()),
        }
    }
}

impl ValueKind {
    /// The literal in just this form, with nothing rounded off or wrapped.
    ///
    /// One number fills a vector, a matrix may be flat, and lists of one item may be added or left out. None is a list
    /// of nothing, and a 4×4 matrix may lack the last row of a pose.
    pub fn fit(&self, given: &Literal) -> Result<Literal> {
        self.fitted(given).map_err(|part| {
            let culprit = if part == *given { String::new() } else { format!(" that has {part}") };
            Error::invalid(format!("expected {self}, but got {given}{culprit}"))
        })
    }

    /// The error is the number or text that does not fit, or else the whole.
    fn fitted(&self, given: &Literal) -> Result<Literal, Literal> {
        let fits = match (self, given) {
            (Self::Optional(_), Literal::None) | (Self::Text, Literal::Text(_)) => true,
            (Self::Optional(kind), _) => return kind.fitted(given),
            (_, Literal::List(items)) if items.len() == 1 && given.shape().len() > self.depth() => {
                return self.fitted(&items[0]);
            }
            (Self::List(item, length), _) => return Self::fitted_list(item, *length, given),
            (Self::Number(scalar), Literal::Number(number)) => {
                let is_whole = matches!(number, Number::Integer(_));
                (is_whole || scalar.class() == Class::Float) && number.kept_as(*scalar).is_some()
            }
            (Self::Count, Literal::Number(Number::Integer(count))) => usize::try_from(*count).is_ok(),
            (Self::Choice(names), _) => given.position(names).is_some(),
            _ => false,
        };
        if fits { Ok(given.clone()) } else { Err(given.clone()) }
    }

    fn fitted_list(item: &Self, length: Option<usize>, given: &Literal) -> Result<Literal, Literal> {
        let mut items = match (given, item) {
            (Literal::List(flat), Self::List(_, row)) if given.shape().len() == 1 => {
                rows(flat, row.unwrap_or(flat.len()))
            }
            (Literal::List(items), _) => items.clone(),
            (Literal::None, _) if length.is_none() => Vec::new(),
            (Literal::None, _) | (_, Self::List(..)) => return Err(given.clone()),
            (lone, _) => vec![lone.clone(); length.unwrap_or(1)],
        };
        if let (3, Some(4), Self::List(_, Some(4))) = (items.len(), length, item) {
            items.push([0_i32, 0, 0, 1].to_literal());
        }
        let has_rows_alike = items.iter().all(|row| item.depth() == 0 || row.items().len() == items[0].items().len());
        if length.is_some_and(|length| length != items.len()) || !has_rows_alike {
            return Err(given.clone());
        }
        let fitted = items.iter().map(|given| item.fitted(given)).collect::<Result<_, _>>();
        fitted.map(Literal::List).map_err(|part| if matches!(part, Literal::List(_)) { given.clone() } else { part })
    }

    fn depth(&self) -> usize {
        match self {
            Self::List(item, _) => 1 + item.depth(),
            Self::Optional(kind) => kind.depth(),
            _ => 0,
        }
    }

    fn of_dtype(dtype: Dtype) -> Self {
        let wrap = |item, length| Self::List(Box::new(item), Some(length));
        npy::component_axes(dtype).into_iter().rev().fold(Self::Number(dtype.scalar()), wrap)
    }

    fn plural(&self) -> String {
        match self {
            Self::Number(scalar) => format!("`{}`s", scalar.name()),
            Self::Count => "counts".into(),
            Self::List(item, Some(length)) => format!("rows of {length} {}", item.plural()),
            Self::List(item, None) => format!("equally long rows of {}", item.plural()),
            other => format!("items, each {other}"),
        }
    }
}

impl fmt::Display for ValueKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(scalar @ (Scalar::Int | Scalar::Int64)) => write!(f, "an `{}`", scalar.name()),
            Self::Number(scalar) => write!(f, "a `{}`", scalar.name()),
            Self::Count => f.write_str("a count of 0 or more"),
            Self::Text => f.write_str("text"),
            Self::Choice(names) => write!(f, "one of `{}`", names.join("`, `")),
            Self::List(item, Some(length)) => write!(f, "{length} {}", item.plural()),
            Self::List(item, None) => write!(f, "a list of {}", item.plural()),
            Self::Optional(kind) => kind.fmt(f),
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, &self.shape()[..]) {
            (Self::None, _) => f.write_str("none"),
            (Self::Number(number), _) => number.fmt(f),
            (Self::Text(text), _) => write!(f, "the text `{text:.80}`"),
            (Self::List(_), [length]) => write!(f, "a list of {length}"),
            (Self::List(_), shape) => write!(f, "a list in the shape {shape:?}"),
        }
    }
}

fn element_from<T: Element>(fitted: &Literal) -> T {
    T::decode(Numbers::collect(dtype_of::<T>(), false, fitted.numbers()).expect("it was fitted").bytes())
}

pub(super) fn numbers_of<T: Element>(elements: &[T], is_array: bool) -> Numbers {
    Numbers::from_bytes(dtype_of::<T>(), is_array, &*encode_all(elements, T::TYPE)).expect("they are whole elements")
}

pub(super) fn dtype_of<T: Element>() -> Dtype {
    const { T::TYPE.dtype().expect("only dtypes are converted") }
}

macro_rules! dtypes {
    ($($ty:ident)+) => {{$(
        impl Written for $ty {
            #[inline]
            fn value_kind() -> ValueKind {
                ValueKind::of_dtype(dtype_of::<Self>())
            }

            #[inline]
            fn from_fitted(literal: &Literal) -> Self {
                element_from(literal)
            }

            #[inline]
            fn to_literal(&self) -> Literal {
                Literal::of_numbers(&numbers_of(std::slice::from_ref(self), false))
            }
        }
    )+}};
}

const _: () = with_every_dtype!(dtypes);

impl Written for usize {
    fn value_kind() -> ValueKind {
        ValueKind::Count
    }

    fn from_fitted(literal: &Literal) -> Self {
        u64::from_fitted(literal) as Self
    }

    fn to_literal(&self) -> Literal {
        (*self as u64).to_literal()
    }
}

impl Written for Size2D {
    fn value_kind() -> ValueKind {
        <[usize; 2]>::value_kind()
    }

    fn from_fitted(literal: &Literal) -> Self {
        let [width, height] = Written::from_fitted(literal);
        Self { width, height }
    }

    fn to_literal(&self) -> Literal {
        [self.width, self.height].to_literal()
    }
}

impl Written for String {
    fn value_kind() -> ValueKind {
        ValueKind::Text
    }

    fn from_fitted(literal: &Literal) -> Self {
        let Literal::Text(text) = literal else { unreachable!("it was fitted") };
        text.to_string()
    }

    fn to_literal(&self) -> Literal {
        Literal::Text(self.as_str().into())
    }
}

impl<T: Written, const LENGTH: usize> Written for [T; LENGTH] {
    fn value_kind() -> ValueKind {
        ValueKind::List(Box::new(T::value_kind()), Some(LENGTH))
    }

    fn from_fitted(literal: &Literal) -> Self {
        std::array::from_fn(|index| T::from_fitted(&literal.items()[index]))
    }

    fn to_literal(&self) -> Literal {
        Literal::List(self.iter().map(T::to_literal).collect())
    }
}

impl<T: Written> Written for Vec<T> {
    fn value_kind() -> ValueKind {
        ValueKind::List(Box::new(T::value_kind()), None)
    }

    fn from_fitted(literal: &Literal) -> Self {
        literal.items().iter().map(T::from_fitted).collect()
    }

    fn to_literal(&self) -> Literal {
        Literal::List(self.iter().map(T::to_literal).collect())
    }
}

impl<T: Written> Written for Option<T> {
    fn value_kind() -> ValueKind {
        ValueKind::Optional(Box::new(T::value_kind()))
    }

    fn from_fitted(literal: &Literal) -> Self {
        (*literal != Literal::None).then(|| T::from_fitted(literal))
    }

    fn to_literal(&self) -> Literal {
        self.as_ref().map_or(Literal::None, T::to_literal)
    }
}
