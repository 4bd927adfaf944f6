//! Code that moves a Rust value to and from the places where the kernel keeps its numbers.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use spg_abi::{Language, Scalar, Type};

use super::names;

/// A byte offset: a constant, plus a term for each loop that it is in.
#[derive(Clone, Default)]
pub(super) struct Offset {
    bytes: usize,
    terms: Vec<TokenStream>,
}

pub(super) fn literal(number: usize) -> Literal {
    Literal::usize_unsuffixed(number)
}

impl Offset {
    pub(super) fn at(bytes: usize) -> Self {
        Self { bytes, terms: Vec::new() }
    }

    pub(super) fn computed(term: TokenStream) -> Self {
        Self { bytes: 0, terms: vec![term] }
    }

    fn plus(&self, bytes: usize) -> Self {
        Self { bytes: self.bytes + bytes, ..self.clone() }
    }

    /// A new loop variable, and the offset of the element that it picks.
    fn indexed(&self, stride: usize) -> (proc_macro2::Ident, Self) {
        let (index, stride) = (format_ident!("i{}", self.terms.len()), literal(stride));
        let terms = self.terms.iter().cloned().chain([quote!(#index * #stride)]).collect();
        (index, Self { bytes: self.bytes, terms })
    }
}

impl quote::ToTokens for Offset {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let bytes = (self.bytes > 0 || self.terms.is_empty()).then(|| literal(self.bytes).into_token_stream());
        let terms = bytes.iter().chain(&self.terms);
        tokens.extend(quote!(#(#terms)+*));
    }
}

/// Whether the `Element` impl of its Rust type already has this layout.
pub(super) fn is_element(ty: &Type, language: Language) -> bool {
    match *ty {
        Type::Vector { scalar, lane_size, .. } => lane_size == scalar.size(),
        Type::Matrix { scalar, columns, row_stride, column_stride, .. } => {
            scalar != Scalar::Bool && column_stride == scalar.size() && row_stride == columns * column_stride
        }
        Type::Array { ref element, stride, .. } => stride == element.size() && is_element(element, language),
        // A Slang struct has a layout for each kind of buffer.
        Type::Struct(_) => language == Language::Cuda,
        Type::Enum(_) | Type::Opaque { .. } | Type::Resource(_) => true,
    }
}

/// Which way values move.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Transfer {
    /// Into `args`, which also takes resources, in the order of the interface's slots.
    Launch,
    /// Into the slice `bytes`.
    Encode,
    /// Out of the slice `bytes`.
    Decode,
}

const LANES: [&str; 4] = ["x", "y", "z", "w"];

fn array(element: Type, length: usize, stride: usize) -> Type {
    Type::Array { element: Box::new(element), length, stride }
}

impl Transfer {
    /// Statements that move the value at the Rust place `value`.
    pub(super) fn statements(self, ty: &Type, value: &TokenStream, at: &Offset, language: Language) -> TokenStream {
        let part = |ty: &Type, value: TokenStream, at: &Offset| self.statements(ty, &value, at, language);
        let binds = self == Self::Launch && ty.holds_resources();
        match *ty {
            Type::Resource(_) if binds => quote!(args.bind(#value);),
            _ if is_element(ty, language) && !binds => self.element(value, at),
            // Slang's four-byte `bool`.
            Type::Vector { lanes: 1, .. } if self == Self::Decode => {
                quote!(#value = <u32 as ::spg::Element>::decode(&bytes[#at..]) != 0;)
            }
            Type::Vector { lanes: 1, .. } => self.element(&quote!(u32::from(#value)), at),
            Type::Vector { scalar, lanes, lane_size } => {
                let lane = Type::Vector { scalar, lanes: 1, lane_size };
                let names = LANES.map(names::ident).into_iter().take(lanes).enumerate();
                names.map(|(index, name)| part(&lane, quote!(#value.#name), &at.plus(index * lane_size))).collect()
            }
            Type::Matrix { scalar, rows, columns, row_stride, column_stride } => {
                let lane_size = if scalar == Scalar::Bool { size_of::<u32>() } else { scalar.size() };
                let row = array(Type::Vector { scalar, lanes: 1, lane_size }, columns, column_stride);
                let field = ty.dtype().map(|_| quote!(.rows));
                part(&array(row, rows, row_stride), quote!(#value #field), at)
            }
            Type::Array { ref element, length, stride } => {
                let (index, at) = at.indexed(stride);
                if binds {
                    let body = part(element, quote!(item), &at);
                    quote!(for (#index, item) in ::core::iter::IntoIterator::into_iter(#value).enumerate() { #body })
                } else {
                    let (length, body) = (literal(length), part(element, quote!(#value[#index]), &at));
                    quote!(for #index in 0..#length { #body })
                }
            }
            Type::Struct(ref structure) => {
                let fields = structure.fields.iter().zip(names::fields(&structure.fields, "field"));
                fields.map(|(field, name)| part(&field.ty, quote!(#value.#name), &at.plus(field.offset))).collect()
            }
            Type::Enum(_) | Type::Opaque { .. } | Type::Resource(_) => self.element(value, at),
        }
    }

    fn element(self, value: &TokenStream, at: &Offset) -> TokenStream {
        match self {
            Self::Launch => quote!(args.value(#at, &#value);),
            Self::Encode => quote!(::spg::Element::encode(&#value, &mut bytes[#at..]);),
            Self::Decode => quote!(#value = ::spg::Element::decode(&bytes[#at..]);),
        }
    }
}
