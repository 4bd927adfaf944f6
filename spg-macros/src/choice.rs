//! `#[derive(Choice)]`.

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Fields, LitStr};

pub(crate) fn expand(item: &DeriveInput) -> syn::Result<TokenStream> {
    let ident = &item.ident;
    let variants = match &item.data {
        Data::Enum(data) if !data.variants.is_empty() => &data.variants,
        _ => return Err(syn::Error::new_spanned(ident, "`Choice` is for an enum with at least one variant")),
    };
    let mut names = Vec::new();
    for variant in variants {
        if !matches!(variant.fields, Fields::Unit) {
            return Err(syn::Error::new_spanned(&variant.fields, "a choice is only a name; remove these fields"));
        }
        let name = match variant.attrs.iter().find(|attribute| attribute.path().is_ident("name")) {
            Some(respelled) => respelled.parse_args::<LitStr>()?.value(),
            None => variant.ident.unraw().to_string().to_snake_case(),
        };
        if names.contains(&name) {
            return Err(syn::Error::new_spanned(&variant.ident, format!("two variants are both called `{name}`")));
        }
        names.push(name);
    }
    let variants: Vec<_> = variants.iter().map(|variant| &variant.ident).collect();
    let positions = 0..names.len();

    Ok(quote! {
        impl ::spg::__private::Written for #ident {
            fn value_kind() -> ::spg::__private::ValueKind {
                ::spg::__private::ValueKind::Choice(&[#(#names),*])
            }

            fn from_fitted(literal: &::spg::__private::Literal) -> Self {
                match literal.position(&[#(#names),*]) {
                    #(::core::option::Option::Some(#positions) => Self::#variants,)*
                    _ => ::core::unreachable!(),
                }
            }

            fn to_literal(&self) -> ::spg::__private::Literal {
                ::spg::__private::Literal::Text(match self { #(Self::#variants => #names,)* }.into())
            }
        }
    })
}
