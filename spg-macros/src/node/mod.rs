//! `#[spg::node]`.

mod adapter;
mod manual;
mod signature;
mod wiring;

use proc_macro2::TokenStream;
use quote::quote;
use signature::NodeFn;
use syn::{FnArg, ItemFn};

pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let Ok(mut function) = syn::parse2::<ItemFn>(item.clone()) else {
        let first = item.clone().into_iter().next();
        let error = syn::Error::new_spanned(first, "`#[spg::node]` goes on a function").into_compile_error();
        return quote!(#error #item);
    };
    let generated = NodeFn::parse(&arguments, &function).map_or_else(syn::Error::into_compile_error, |node| {
        let (wiring, adapter) = (wiring::expand(&node), adapter::expand(&node));
        quote!(#wiring #adapter)
    });
    // The function comes out even after an error, so that its callers add no errors of their own.
    for input in &mut function.sig.inputs {
        if let FnArg::Typed(parameter) = input {
            parameter.attrs.retain(|attribute| !["default", "doc"].iter().any(|ours| attribute.path().is_ident(ours)));
        }
    }
    quote!(#[allow(clippy::too_many_arguments)] #function #generated)
}
