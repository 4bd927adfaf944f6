//! `#[derive(Composite)]`.

use heck::{ToLowerCamelCase, ToUpperCamelCase};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{DeriveInput, Field, GenericParam, Ident, LitStr, Meta};

use crate::errors::Errors;

/// A field, with the name that scripts know it by.
struct Member<'a> {
    field: &'a Ident,
    declared: &'a Field,
    name: String,
    is_param: bool,
    span: proc_macro2::Span,
}

pub(crate) fn expand(item: &DeriveInput) -> syn::Result<TokenStream> {
    let mut errors = Errors::default();
    let mut members: Vec<Member<'_>> = Vec::new();
    for (ident, field) in crate::fields::named(item, "Composite")? {
        let Some(member) = errors.keep(Member::parse(ident, field)) else { continue };
        if members.iter().any(|other| other.name == member.name && other.is_param == member.is_param) {
            errors.add(ident, format!("two fields are both called `{}`; rename one", member.name));
        }
        members.push(member);
    }
    errors.finish()?;

    let DeriveInput { ident, generics, .. } = item;
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (name, doc) = (ident.unraw().to_string(), crate::docs::text(&item.attrs));
    let writes = members.iter().map(|Member { field, name, is_param, span, .. }| match is_param {
        true => quote_spanned!(*span=> writer.param(#name, &self.#field)?;),
        false => quote_spanned!(*span=> writer.channel(#name, &self.#field);),
    });
    let reads = members.iter().map(|Member { field, name, is_param, span, .. }| match is_param {
        true => quote_spanned!(*span=> #field: reader.param(#name)?),
        false => quote_spanned!(*span=> #field: reader.channel(#name)?),
    });
    let names = |are_params: bool| members.iter().filter(move |it| it.is_param == are_params).map(|it| &it.name);
    let (channel_names, param_names) = (names(false), names(true));
    let (hand_over, channels) = (hand_over(item), channels(item, &members));

    Ok(quote! {
        #[diagnostic::do_not_recommend]
        impl #impl_generics ::spg::PortType for #ident #type_generics #where_clause {
            fn to_payload(&self) -> ::spg::Result<::spg::__private::Payload> {
                let mut writer = ::spg::__private::CompositeWriter::new(#name, #doc);
                #(#writes)*
                ::core::result::Result::Ok(writer.finish())
            }

            fn from_payload(payload: &::spg::__private::Payload) -> ::spg::Result<Self> {
                let reader = ::spg::__private::CompositeReader::new(payload)?;
                ::core::result::Result::Ok(Self { #(#reads,)* })
            }

            fn port_kind() -> ::spg::__private::PortKind {
                ::spg::__private::PortKind::Composite {
                    name: #name,
                    channels: &[#(#channel_names),*],
                    params: &[#(#param_names),*],
                }
            }
        }

        #hand_over
        #channels
    })
}

impl<'a> Member<'a> {
    fn parse(ident: &'a Ident, field: &'a Field) -> syn::Result<Self> {
        let mut marks = field.attrs.iter().filter(|it| it.path().is_ident("param") || it.path().is_ident("channel"));
        let mark = marks.next();
        if let Some(second) = marks.next() {
            return Err(syn::Error::new_spanned(second, "a field is one channel or one parameter; remove this"));
        }
        let is_param = mark.is_some_and(|mark| mark.path().is_ident("param"));
        let name = match mark.filter(|mark| !matches!(mark.meta, Meta::Path(_))) {
            Some(renamed) => renamed.parse_args::<LitStr>()?.value(),
            None if is_param => ident.unraw().to_string().to_lower_camel_case(),
            None => ident.unraw().to_string().to_upper_camel_case(),
        };
        Ok(Self { field: ident, declared: field, name, is_param, span: field.ty.span() })
    }
}

/// `HasChannels`. Its struct of ports has no name outside the block, so it collides with none of the user's.
fn channels(item: &DeriveInput, members: &[Member<'_>]) -> TokenStream {
    let DeriveInput { vis, ident, generics, .. } = item;
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let ports = format_ident!("ChannelsOf{}", ident.unraw());
    let channels = || members.iter().filter(|member| !member.is_param);
    let names = channels().map(|channel| &channel.name);
    let declarations =
        channels().map(|Member { field, declared: Field { vis, ty, .. }, .. }| quote!(#vis #field: ::spg::Port<#ty>));
    let wraps =
        channels().enumerate().map(|(index, Member { field, .. })| quote!(#field: ::spg::Port::from_raw(raw[#index])));
    quote! {
        const _: () = {
            #[doc(hidden)]
            #[allow(dead_code, missing_debug_implementations, non_snake_case, unnameable_types)]
            #vis struct #ports #generics #where_clause {
                #(#declarations,)*
                __composite: ::core::marker::PhantomData<fn() -> #ident #type_generics>,
            }

            impl #impl_generics ::core::clone::Clone for #ports #type_generics #where_clause {
                fn clone(&self) -> Self { *self }
            }

            impl #impl_generics ::core::marker::Copy for #ports #type_generics #where_clause {}

            #[diagnostic::do_not_recommend]
            impl #impl_generics ::spg::HasChannels for #ident #type_generics #where_clause {
                type Ports = #ports #type_generics;

                const CHANNELS: &'static [&'static str] = &[#(#names),*];

                fn ports(raw: &[::spg::__private::RawPort]) -> Self::Ports {
                    #ports { #(#wraps,)* __composite: ::core::marker::PhantomData }
                }
            }
        };
    }
}

/// `HandOver`, for a struct whose one parameter is bounded by `Api` alone.
fn hand_over(item: &DeriveInput) -> Option<TokenStream> {
    let [GenericParam::Type(api)] = &item.generics.params.iter().collect::<Vec<_>>()[..] else { return None };
    let [syn::TypeParamBound::Trait(bound)] = &api.bounds.iter().collect::<Vec<_>>()[..] else { return None };
    let ident = &item.ident;
    (bound.path.segments.last()?.ident == "Api" && item.generics.where_clause.is_none()).then(|| {
        quote! {
            impl<From: ::spg::Api, To: ::spg::Api> ::spg::HandOver<To> for #ident<From> {
                type Moved = #ident<To>;
            }
        }
    })
}
