//! `#[derive(Outputs)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::DeriveInput;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

pub(crate) fn expand(item: &DeriveInput) -> syn::Result<TokenStream> {
    let fields = crate::fields::named(item, "Outputs")?;
    let DeriveInput { vis, ident, generics, .. } = item;
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let ports = format_ident!("{}Ports", ident.unraw());
    let doc = format!("The ports of a node that returns [`{ident}`].");

    let names = fields.iter().map(|(name, _)| name.unraw().to_string());
    let declarations = fields.iter().map(|(name, field)| {
        let (vis, ty, doc) = (&field.vis, &field.ty, format!("The output `{}`.", name.unraw()));
        quote!(#[doc = #doc] #vis #name: ::spg::Port<#ty>)
    });
    let stores = fields.iter().enumerate().map(|(index, (name, field))| {
        let ty = &field.ty;
        quote_spanned!(ty.span()=> io.set_output(#index, <#ty as ::spg::PortType>::to_payload(&self.#name)?);)
    });
    let types = fields.iter().map(|(_, field)| &field.ty);
    let wraps = fields.iter().enumerate().map(|(index, (name, _))| quote!(#name: ::spg::Port::from_raw(raw[#index])));

    Ok(quote! {
        #[doc = #doc]
        #[allow(dead_code)]
        #vis struct #ports #generics #where_clause { #(#declarations,)* }

        impl #impl_generics ::core::clone::Clone for #ports #type_generics #where_clause {
            fn clone(&self) -> Self { *self }
        }

        impl #impl_generics ::core::marker::Copy for #ports #type_generics #where_clause {}

        #[diagnostic::do_not_recommend]
        impl #impl_generics ::spg::Outputs for #ident #type_generics #where_clause {
            type Ports = #ports #type_generics;

            const NAMES: &'static [&'static str] = &[#(#names),*];

            fn store(self, io: &mut ::spg::__private::NodeIo<'_>) -> ::spg::Result<()> {
                #(#stores)*
                ::core::result::Result::Ok(())
            }

            fn port_kinds() -> ::std::vec::Vec<::spg::__private::PortKind> {
                ::std::vec![#(::spg::__private::Ask::<#types>::OF.port_kind()),*]
            }

            fn ports(raw: &[::spg::__private::RawPort]) -> Self::Ports {
                #ports { #(#wraps,)* }
            }
        }
    })
}
