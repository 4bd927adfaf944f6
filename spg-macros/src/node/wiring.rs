//! The structs with which a node is wired into a graph.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Ident;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::Visit;

use super::signature::{NodeFn, Parameter, Role};

/// `FadeNode` has a field for each input with no default. Setting a default turns it into `TunedFadeNode`, which has
/// room for them all, so that a plain struct literal needs no `..`.
pub(super) fn expand(node: &NodeFn) -> TokenStream {
    let NodeFn { vis, name, wiring, generics, output, .. } = node;
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let tuned = format_ident!("Tuned{wiring}");
    let (optional, required): (Vec<_>, Vec<_>) = node.inputs().partition(|input| input.has_default());

    let fields = required.iter().map(|input| {
        let (name, docs, ty) = (&input.name, docs(input), field_type(input));
        quote!(#docs pub #name: #ty)
    });
    let marker = marker_field(node, &required);
    let setting_types: Vec<_> = optional.iter().map(|input| field_type(input)).collect();
    let unset = optional.iter().map(|_| quote!(::core::option::Option::None));
    let untuned = quote!(#tuned(self, #(#unset),*));

    let (mut first_setters, mut setters) = (Vec::new(), Vec::new());
    for (position, (input, ty)) in optional.iter().zip(&setting_types).enumerate() {
        let (name, docs, field) = (&input.name, docs(input), syn::Index::from(position + 1));
        let parameter = quote!(value: impl ::core::convert::Into<#ty>);
        first_setters
            .push(quote!(#docs pub fn #name(self, #parameter) -> #tuned #type_generics { #untuned.#name(value) }));
        setters.push(quote! {
            #docs pub fn #name(mut self, #parameter) -> Self {
                self.#field = ::core::option::Option::Some(value.into());
                self
            }
        });
    }

    let mut settings = (1..).map(syn::Index::from);
    let sources = node.inputs().map(|input| {
        let (name, value_type) = (&input.name, input.value_type());
        match input.role {
            Role::Resource { optional: true } => quote!(::spg::__private::Wires::optional(self.0.#name)),
            Role::List => quote!(::spg::__private::Wires::list(self.0.#name)),
            Role::Value { default: Some(_), .. } => {
                let field = settings.next();
                quote!(#value_type.wires(graph, self.#field))
            }
            Role::Value { .. } => quote!(#value_type.wires(graph, ::core::option::Option::Some(self.0.#name))),
            _ => quote!(::core::option::Option::Some(self.0.#name.raw()).into()),
        }
    });
    let outputs = quote_spanned!(output.span()=> <#output as ::spg::Outputs>);
    let ports = quote_spanned!(output.span()=> #outputs::Ports);
    let doc = format!("Wires [`{}()`] into a graph, by `graph.add({wiring} {{ .. }})`.", name.unraw());

    quote! {
        #[doc = #doc]
        #[must_use = "add it to a graph"]
        #[allow(dead_code)]
        #vis struct #wiring #generics #where_clause { #(#fields,)* #marker }

        #[doc(hidden)]
        #[must_use = "add it to a graph"]
        #[allow(dead_code)]
        #vis struct #tuned #generics (#wiring #type_generics, #(::core::option::Option<#setting_types>),*) #where_clause;

        #[allow(dead_code, clippy::should_implement_trait, clippy::wrong_self_convention)]
        impl #impl_generics #wiring #type_generics #where_clause { #(#first_setters)* }

        #[allow(dead_code, clippy::should_implement_trait, clippy::wrong_self_convention)]
        impl #impl_generics #tuned #type_generics #where_clause { #(#setters)* }

        impl #impl_generics ::spg::Node for #wiring #type_generics #where_clause {
            type Ports = #ports;

            fn add_to(self, graph: &mut ::spg::Graph) -> #ports {
                graph.add(#untuned)
            }
        }

        impl #impl_generics ::spg::Node for #tuned #type_generics #where_clause {
            type Ports = #ports;

            fn add_to(self, graph: &mut ::spg::Graph) -> #ports {
                let sources: ::std::vec::Vec<::spg::__private::Wires> = ::std::vec![#(#sources),*];
                #outputs::ports(&graph.add_described::<#wiring #type_generics>(sources))
            }
        }
    }
}

fn field_type(Parameter { held, role, .. }: &Parameter) -> TokenStream {
    match role {
        Role::Resource { optional: true } => quote!(::core::option::Option<::spg::Port<#held>>),
        Role::List => quote!(::std::vec::Vec<::spg::Port<#held>>),
        Role::Value { .. } => quote!(::spg::Setting<#held>),
        _ => quote!(::spg::Port<#held>),
    }
}

fn docs(input: &Parameter) -> TokenStream {
    let (name, own) = (input.name.unraw(), &input.docs);
    let summary = match &input.role {
        Role::Value { default: Some(default), .. } => {
            format!("Sets `{name}`, which is `{}` by default.", default.to_token_stream())
        }
        _ => format!("The input `{name}`."),
    };
    quote!(#[doc = #summary] #[doc = ""] #(#own)*)
}

/// A field for the type parameters that no other field mentions, such as the API of a node with no input.
fn marker_field(node: &NodeFn, fields: &[&Parameter]) -> Option<TokenStream> {
    struct Unmentioned<'a>(Vec<&'a Ident>);

    impl Visit<'_> for Unmentioned<'_> {
        fn visit_ident(&mut self, ident: &Ident) {
            self.0.retain(|param| *param != ident);
        }
    }

    let mut unmentioned = Unmentioned(node.generics.type_params().map(|param| &param.ident).collect());
    fields.iter().for_each(|field| unmentioned.visit_type(&field.held));
    let params = unmentioned.0;
    (!params.is_empty()).then(|| {
        quote! {
            /// Carries the type parameters that no input settles.
            pub types: ::core::marker::PhantomData<(#(#params),*)>
        }
    })
}
