//! Makes the launch structs of a shader generic over the API that runs it.
//!
//! Whatever borrows a resource gains a type parameter, and each resource's field is wrapped in `spg::slang::On`.

use std::collections::HashSet;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident};
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{File, GenericArgument, Item, ItemImpl, PathArguments, PathSegment, Type, TypePath, parse_quote};

/// The launch structs that may run on CUDA come with that API, and the others with Vulkan.
pub(super) fn generalize(items: TokenStream) -> syn::Result<TokenStream> {
    let mut file: File = syn::parse2(items)?;
    let mut names = Names::default();
    names.visit_file(&file);
    let free = (0..).map(|length| format!("A{}", "x".repeat(length))).find(|name| !names.0.contains(name));
    let api = format_ident!("{}", free.unwrap_or_default());

    let blocks = file.items.iter().filter_map(|item| if let Item::Impl(block) = item { Some(block) } else { None });
    let on_vulkan = blocks.filter(|block| {
        block.items.contains(&parse_quote!(
            type Api = ::spg::Vulkan;
        ))
    });
    let vulkan_only: Vec<Type> = on_vulkan.map(|block| (*block.self_ty).clone()).collect();
    for item in &mut file.items {
        match item {
            Item::Struct(structure) if structure.generics.lifetimes().next().is_some() => {
                structure.generics.params.push(parse_quote!(#api = ::spg::Vulkan));
                Rewriter(&api).visit_fields_mut(&mut structure.fields);
            }
            Item::Impl(block) if is_for_a_borrower(block) => {
                if block.trait_.is_some() && vulkan_only.contains(&block.self_ty) {
                    block.generics.where_clause = Some(parse_quote!(where #api: ::spg::bind::Runs<::spg::Vulkan>));
                }
                block.generics.params.push(parse_quote!(#api: ::spg::Api));
                Rewriter(&api).visit_item_impl_mut(block);
            }
            _ => {}
        }
    }
    Ok(file.into_token_stream())
}

fn is_for_a_borrower(block: &ItemImpl) -> bool {
    matches!(&*block.self_ty, Type::Path(TypePath { path, .. }) if path.segments.last().is_some_and(borrows))
}

fn borrows(segment: &PathSegment) -> bool {
    let PathArguments::AngleBracketed(list) = &segment.arguments else { return false };
    matches!(list.args.first(), Some(GenericArgument::Lifetime(_)))
}

/// Every identifier of a file, which the parameter must not hide.
#[derive(Default)]
struct Names(HashSet<String>);

impl Visit<'_> for Names {
    fn visit_ident(&mut self, ident: &Ident) {
        self.0.insert(ident.to_string());
    }
}

/// Passes on the parameter of this name.
struct Rewriter<'a>(&'a Ident);

impl VisitMut for Rewriter<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        let api = self.0;
        let Type::Path(TypePath { path, .. }) = ty else { return };
        let is_own = path.leading_colon.is_none();
        let is_field = path.segments.iter().any(|segment| segment.ident == "slang");
        if *path == parse_quote!(::spg::Cuda) {
            *ty = parse_quote!(#api);
        } else if let Some(last) = path.segments.last_mut().filter(|last| borrows(last)) {
            match &mut last.arguments {
                PathArguments::AngleBracketed(list) if is_own => list.args.push(parse_quote!(#api)),
                _ if is_field => *ty = parse_quote!(::spg::slang::On<#api, #ty>),
                _ => {}
            }
        }
    }
}
