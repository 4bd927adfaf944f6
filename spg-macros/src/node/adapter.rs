//! Describes a node by name, and calls its function with a graph's untyped ports.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{GenericParam, Ident};

use super::signature::{NodeFn, Parameter, Role};

pub(super) fn expand(node: &NodeFn) -> TokenStream {
    let NodeFn { name, wiring, generics, api, output, .. } = node;
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    // Hygiene keeps these apart from the user's own names, which a default may mention.
    let [recorder, io, memory] = ["recorder", "io", "memory"].map(|name| Ident::new(name, Span::mixed_site()));

    let (mut fetches, mut arguments, mut memories) = (Vec::new(), Vec::new(), Vec::new());
    for parameter in &node.parameters {
        if let Role::Memory = parameter.role {
            let held = &parameter.held;
            let kept = format_ident!("memory_{}", memories.len(), span = Span::mixed_site());
            arguments.push(quote!(#kept.get::<#held>()));
            memories.push((kept, quote!(::spg::__private::Memory::new::<#held>())));
        } else {
            let (fetch, argument) = input(parameter, fetches.len(), &io);
            fetches.push(fetch);
            arguments.push(argument);
        }
    }
    let (kept, new_memories): (Vec<_>, Vec<_>) = memories.into_iter().unzip();
    let type_arguments = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    });
    let manual = super::manual::expand(node);
    let name_text = name.unraw().to_string();
    let inputs = node.inputs().map(|input| input.name.unraw().to_string());
    let outputs = quote_spanned!(output.span()=> <#output as ::spg::Outputs>);

    quote! {
        impl #impl_generics ::spg::__private::Described for #wiring #type_generics #where_clause {
            fn signature() -> ::spg::__private::Signature {
                ::spg::__private::Signature {
                    name: #name_text,
                    api: <#api as ::spg::Api>::KIND,
                    inputs: &[#(#inputs),*],
                    outputs: #outputs::NAMES,
                }
            }

            #manual

            #[allow(unused_variables, clippy::clone_on_copy, clippy::useless_conversion, clippy::needless_match)]
            fn instance() -> ::std::boxed::Box<dyn ::spg::__private::RawNode> {
                ::spg::__private::function_node(::std::vec![#(#new_memories),*], |#recorder, #io, #memory| {
                    let [#(#kept),*] = #memory else { ::core::unreachable!() };
                    #(#fetches)*
                    #outputs::store(#name::<#(#type_arguments),*>(::spg::Frame::from_raw(#recorder), #(#arguments),*)?, #io)
                })
            }
        }
    }
}

/// The statement that fetches an input, and the expression that passes it on.
fn input(parameter: &Parameter, index: usize, io: &Ident) -> (TokenStream, TokenStream) {
    let Parameter { held, declared, .. } = parameter;
    let fetched = format_ident!("input_{index}", span = Span::mixed_site());
    let missing = quote!(return ::core::result::Result::Err(#io.missing(#index)));
    let (value_type, ask) = (parameter.value_type(), parameter.ask());
    let (fetch, given, absent) = match &parameter.role {
        Role::List => {
            let fetch = quote_spanned!(held.span()=> let #fetched = #io.list::<#held>(#index)?;);
            return (fetch, quote!(&#fetched.iter().collect::<::std::vec::Vec<_>>()));
        }
        Role::Value { default, borrowed: true } => {
            let absent = default.as_ref().map_or(missing, |default| quote!(#default));
            (quote!(#value_type.borrowed(#io, #index, #ask.parse())), quote!(given), absent)
        }
        Role::Value { default, borrowed: false } => {
            // Naming the type puts a mismatch on the default itself.
            let absent = default.as_ref().map_or(missing, |default| quote!({ let default: #held = #default; default }));
            (quote!(#value_type.owned(#io, #index, #ask.parse())), quote!(given), absent)
        }
        role => {
            let fetch = quote_spanned!(held.span()=> #io.resource::<#held>(#index));
            match role {
                Role::Resource { optional: true } => {
                    (fetch, quote!(::core::option::Option::Some(given)), quote!(::core::option::Option::None))
                }
                _ => (fetch, quote!(given), missing),
            }
        }
    };
    let borrow = (!matches!(parameter.role, Role::Value { borrowed: false, .. })).then(|| quote!(&));
    let argument = quote! {{
        let argument: #declared = match #borrow #fetched {
            ::core::option::Option::Some(given) => #given,
            ::core::option::Option::None => #absent,
        };
        argument
    }};
    (quote!(let #fetched = #fetch?;), argument)
}
