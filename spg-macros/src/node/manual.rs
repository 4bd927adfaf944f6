//! A node's documentation, types and defaults, for callers in other languages.

use proc_macro2::TokenStream;
use quote::quote;

use super::signature::{NodeFn, Parameter, Role};
use crate::docs;

pub(super) fn expand(node: &NodeFn) -> TokenStream {
    let NodeFn { doc, output, .. } = node;
    let inputs = node.inputs().map(|input| {
        let (doc, takes) = (docs::text(&input.docs), takes(input));
        quote!((#doc, ::spg::__private::Takes::#takes))
    });
    quote! {
        fn manual() -> ::spg::Result<::spg::__private::Manual> {
            ::core::result::Result::Ok(::spg::__private::Manual {
                doc: #doc,
                inputs: ::std::vec![#(#inputs),*],
                outputs: ::spg::__private::Ask::<#output>::OF.output_kinds(),
            })
        }
    }
}

fn takes(parameter: &Parameter) -> TokenStream {
    let Parameter { declared, role, .. } = parameter;
    let ask = parameter.ask();
    let Role::Value { default, borrowed } = role else {
        return match role {
            Role::Resource { optional: true } => quote!(Optional(#ask.port_kind())),
            Role::List => quote!(List(#ask.port_kind())),
            _ => quote!(One(#ask.port_kind())),
        };
    };
    let borrow = (!borrowed).then(|| quote!(&));
    let default = match default {
        Some(default) => quote!(::core::option::Option::Some({
            let default: #declared = #default;
            #ask.literal(#borrow default)
        })),
        None => quote!(::core::option::Option::None),
    };
    quote!(Value { kind: #ask.value_kind(), default: #default })
}
