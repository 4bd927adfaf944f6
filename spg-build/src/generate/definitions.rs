//! A kernel's structs and enums as plain Rust types.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use spg_abi::{Class, Dtype, EnumType, Field, Language, Scalar, StructType, Type};

use super::catalog::{self, Definition, Kind};
use super::codec::{Offset, Transfer, literal};
use super::docs::{self, Root};
use super::names::{self, Case, Namespace};
use super::{layout, members, resources};

/// The standard library has `Default` for arrays up to this long.
const DEFAULT_ARRAY_LENGTH: usize = 32;

pub(super) fn items(definition: &Definition, root: &Root) -> TokenStream {
    let Definition { name, language, ty, kind, in_cuda, stored, .. } = definition;
    match (kind, ty) {
        (Kind::Wrapper { inner, stride }, _) => wrapper(name, ty, inner, *stride),
        (Kind::Struct { fields, borrows }, Type::Struct(structure)) => {
            let holds_bindings = *borrows || (*language == Language::Slang && ty.holds_resources());
            let derives = match (borrows, holds_bindings || has_long_array(structure)) {
                (true, _) => quote!(Debug),
                (false, true) => quote!(Clone, Copy, Debug, PartialEq),
                (false, false) => quote!(Clone, Copy, Debug, Default, PartialEq),
            };
            let declaration = declare(name, structure, fields, &derives, *borrows, root);
            let own = in_cuda.as_ref().or(stored.as_ref()).unwrap_or(ty);
            let layouts = layouts(own, stored.as_ref().filter(|it| in_cuda.is_some() && !members::lie_alike(own, it)));
            let element = match language {
                _ if holds_bindings => None,
                Language::Cuda => Some(cuda_element(name, structure, &layouts)),
                Language::Slang => slang_element(name, own, &layouts),
            };
            let assertions = (*language == Language::Cuda).then(|| layout::bound(structure).assertions);
            let default = (!holds_bindings && has_long_array(structure)).then(|| zeroed_default(name, structure));
            quote!(#declaration #default #element #assertions)
        }
        (_, Type::Enum(enumeration)) => newtype(name, enumeration),
        _ => TokenStream::new(),
    }
}

fn declare(
    name: &Ident,
    structure: &StructType,
    types: &[TokenStream],
    derives: &TokenStream,
    borrows: bool,
    root: &Root,
) -> TokenStream {
    let origin = format!("The struct {}{}.", docs::code(&structure.name), root.cite(&structure.location));
    let docs = docs::attributes(&[docs::prose(&structure.docs), origin]);
    let is_address = |field: &Field| !borrows && resources::borrows(&field.ty);
    let remark = |field: &Field| if is_address(field) { String::new() } else { resources::remark(&field.ty) };
    let field_docs = structure.fields.iter().map(|field| root.field(field, remark(field)));
    let fields = names::fields(&structure.fields, "field");
    let lifetime = borrows.then(|| quote!(<'a>));
    quote!(#docs #[derive(#derives)] pub struct #name #lifetime { #(#field_docs pub #fields: #types,)* })
}

fn has_long_array(structure: &StructType) -> bool {
    structure.fields.iter().any(|field| is_long(&field.ty))
}

fn is_long(ty: &Type) -> bool {
    match ty {
        Type::Array { element, length, .. } => *length > DEFAULT_ARRAY_LENGTH || is_long(element),
        Type::Opaque { size, .. } => *size > DEFAULT_ARRAY_LENGTH,
        _ => false,
    }
}

fn zeroed(ty: &Type) -> TokenStream {
    match ty {
        Type::Array { element, .. } if is_long(ty) => {
            let element = zeroed(element);
            quote!([#element; _])
        }
        Type::Opaque { .. } => quote!([0; _]),
        _ => quote!(::core::default::Default::default()),
    }
}

fn zeroed_default(name: &Ident, structure: &StructType) -> TokenStream {
    let (fields, values) =
        (names::fields(&structure.fields, "field"), structure.fields.iter().map(|it| zeroed(&it.ty)));
    quote! {
        impl ::core::default::Default for #name {
            fn default() -> Self { Self { #(#fields: #values),* } }
        }
    }
}

/// The constants of an `Element` impl that say where its members are.
fn layouts(own: &Type, in_slang: Option<&Type>) -> TokenStream {
    let in_slang = in_slang.map(|ty| {
        let (size, layout) = (literal(ty.size()), members::layout(ty));
        quote! {
            const IN_SLANG: ::core::option::Option<(usize, &'static ::spg::__private::Layout)> =
                ::core::option::Option::Some((#size, &#layout));
        }
    });
    let own = members::layout(own);
    quote!(const LAYOUT: &'static ::spg::__private::Layout = &#own; #in_slang)
}

/// `transfer` gives the statements that move the Rust place that it is passed.
fn element(
    name: &Ident,
    size: &TokenStream,
    holds_address: bool,
    layouts: &TokenStream,
    transfer: impl Fn(Transfer, TokenStream) -> TokenStream,
) -> TokenStream {
    let shown = name.to_string();
    let (encode, decode) = (transfer(Transfer::Encode, quote!(self)), transfer(Transfer::Decode, quote!(value)));
    quote! {
        impl ::spg::Element for #name {
            const TYPE: ::spg::__private::ElementType =
                ::spg::__private::ElementType::Other { name: #shown, size: #size, holds_address: #holds_address };
            #layouts

            fn encode(&self, bytes: &mut [u8]) { #encode }

            fn decode(bytes: &[u8]) -> Self {
                let mut value: Self = ::core::default::Default::default();
                #decode
                value
            }
        }
    }
}

fn cuda_element(name: &Ident, structure: &StructType, layouts: &TokenStream) -> TokenStream {
    let layout::Bound { size, offsets, .. } = layout::bound(structure);
    let names = names::fields(&structure.fields, "field");
    let holds_address = structure.fields.iter().any(|field| field.ty.holds_resources());
    element(name, &size, holds_address, layouts, |transfer, value| {
        let fields = structure.fields.iter().zip(&names).zip(offsets.iter().cloned().map(Offset::computed));
        fields
            .map(|((field, name), at)| transfer.statements(&field.ty, &quote!(#value.#name), &at, Language::Cuda))
            .collect()
    })
}

/// A struct with a uniform block of its own inside has no one layout, and so is no element.
fn slang_element(name: &Ident, ty: &Type, layouts: &TokenStream) -> Option<TokenStream> {
    let (mut is_contiguous, size) = (true, literal(ty.size()));
    ty.for_each_number(0, &mut |offset, _| is_contiguous &= offset < ty.size());
    let transfer = |transfer: Transfer, value| transfer.statements(ty, &value, &Offset::default(), Language::Slang);
    is_contiguous.then(|| element(name, &quote!(#size), ty.holds_resources(), layouts, transfer))
}

/// The `Element` impl of a tuple struct that holds one `ty`.
fn newtype_element(name: &Ident, ty: &Type, size: usize) -> TokenStream {
    let size = literal(size);
    element(name, &quote!(#size), ty.holds_resources(), &layouts(ty, None), |transfer, value| {
        transfer.statements(ty, &quote!(#value.0), &Offset::default(), Language::Slang)
    })
}

fn wrapper(name: &Ident, ty: &Type, inner: &TokenStream, stride: usize) -> TokenStream {
    let summary = format!("A {} as a `StructuredBuffer` holds it, in {stride} bytes.", docs::code(&ty.to_string()));
    let (docs, zero, element) = (docs::attributes(&[summary]), zeroed(ty), newtype_element(name, ty, stride));
    quote! {
        #docs
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct #name(pub #inner);

        impl ::core::default::Default for #name {
            fn default() -> Self { Self(#zero) }
        }

        impl ::core::convert::From<#inner> for #name {
            fn from(value: #inner) -> Self { Self(value) }
        }

        #element
    }
}

/// A kernel may store any number in an enum, and variants may be equal or be flags, so it is no Rust `enum`.
fn newtype(name: &Ident, enumeration: &EnumType) -> TokenStream {
    let EnumType { scalar, variants, .. } = enumeration;
    let scalar = if *scalar == Scalar::Bool { Scalar::Uchar } else { *scalar };
    let wishes: Vec<_> = variants.iter().map(|(name, _)| (&**name, Case::UpperCamel.apply(name, "Unnamed"))).collect();
    let constants = Namespace::default().claim_all(Case::UpperCamel, &wishes);
    let unused_bits = 64 - 8 * scalar.size();
    let values = variants.iter().map(|(_, value)| match scalar.class() {
        Class::Signed => Literal::i64_unsuffixed(value << unused_bits >> unused_bits),
        _ => Literal::u64_unsuffixed(value.cast_unsigned() << unused_bits >> unused_bits),
    });
    let constant_docs = variants.iter().map(|(name, _)| docs::attributes(&[docs::code(name)]));
    let docs = docs::attributes(&[format!("The enum {}. Its variants are constants.", docs::code(&enumeration.name))]);
    let (integer, shown) = (catalog::scalar(scalar), name.to_string());
    let labels = constants.iter().map(Ident::to_string);
    let element = newtype_element(name, &Type::packed(Dtype::of(scalar)), scalar.size());
    quote! {
        #docs
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct #name(pub #integer);

        impl #name {
            #(#constant_docs pub const #constants: Self = Self(#values);)*
        }

        impl ::core::fmt::Debug for #name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                match *self {
                    #(Self::#constants => f.write_str(#labels),)*
                    Self(other) => f.debug_tuple(#shown).field(&other).finish(),
                }
            }
        }

        impl ::core::ops::BitOr for #name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self { Self(self.0 | other.0) }
        }

        #element
    }
}
