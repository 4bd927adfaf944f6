//! Reads a node function's signature as ports.

use heck::ToUpperCamelCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{
    Attribute, Expr, FnArg, GenericArgument, Generics, Ident, ItemFn, Pat, PatType, PathArguments, ReturnType, Type,
    Visibility, parse_quote, parse_quote_spanned,
};

use crate::errors::Errors;

const LIST: &str = "take a list of inputs as `&[&T]`";
const STATE: &str = "the graph keeps a node's state; take it by `&mut`";

pub(super) struct NodeFn {
    pub(super) vis: Visibility,
    pub(super) name: Ident,
    pub(super) doc: String,
    /// The struct that wires it: `FadeNode` for `fade`.
    pub(super) wiring: Ident,
    pub(super) generics: Generics,
    pub(super) api: Type,
    pub(super) parameters: Vec<Parameter>,
    pub(super) output: Type,
}

pub(super) struct Parameter {
    pub(super) name: Ident,
    pub(super) docs: Vec<Attribute>,
    /// The type as the function declares it.
    pub(super) declared: Type,
    /// The type that the graph holds: without the reference, and `String` for `&str`.
    pub(super) held: Type,
    pub(super) role: Role,
}

pub(super) enum Role {
    Resource {
        optional: bool,
    },
    /// Any number of resources or composites.
    List,
    Value {
        default: Option<Box<Expr>>,
        borrowed: bool,
    },
    Memory,
}

impl NodeFn {
    pub(super) fn parse(arguments: &TokenStream, function: &ItemFn) -> syn::Result<Self> {
        let signature = &function.sig;
        let mut errors = Errors::default();
        if !arguments.is_empty() {
            errors.add(arguments, "`#[spg::node]` takes no arguments; the function's signature is its ports");
        }
        if let Some(keyword) = &signature.asyncness {
            errors.add(keyword, "a node records its launches and returns; remove `async`");
        }
        if let syn::Safety::Unsafe(keyword) = &signature.safety {
            errors.add(keyword, "a graph calls its nodes without `unsafe`; remove it");
        }
        if let Some(lifetime) = signature.generics.lifetimes().next() {
            errors.add(lifetime, "a node borrows its inputs for one call only; remove the lifetime");
        }
        let api = errors.keep(frame_api(signature));
        let output = errors.keep(output_type(signature));
        let parameters = signature.inputs.iter().skip(1).filter_map(|input| match input {
            FnArg::Typed(parameter) => errors.keep(Parameter::parse(parameter)),
            FnArg::Receiver(_) => None,
        });
        let parameters = parameters.collect();
        errors.finish()?;
        let (Some(api), Some(output)) = (api, output) else { unreachable!("their errors were returned") };
        let name = signature.ident.clone();
        let wiring = format_ident!("{}Node", name.unraw().to_string().to_upper_camel_case(), span = name.span());
        Ok(Self {
            vis: function.vis.clone(),
            name,
            doc: crate::docs::text(&function.attrs),
            wiring,
            generics: signature.generics.clone(),
            api,
            parameters,
            output,
        })
    }

    /// The parameters that the graph wires, in order.
    pub(super) fn inputs(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| !matches!(parameter.role, Role::Memory))
    }
}

impl Parameter {
    fn parse(parameter: &PatType) -> syn::Result<Self> {
        let Pat::Ident(pattern) = &*parameter.pat else {
            return Err(syn::Error::new_spanned(&parameter.pat, "a port needs a name; bind this parameter to one"));
        };
        let declared = ungroup(&parameter.ty);
        if let Some(opaque) = find_impl_trait(declared) {
            return Err(syn::Error::new_spanned(opaque, "a port needs a type that can be named; use a type parameter"));
        }
        let mut defaults = parameter.attrs.iter().filter(|attribute| attribute.path().is_ident("default"));
        let default = defaults.next();
        if let Some(second) = defaults.next() {
            return Err(syn::Error::new_spanned(second, "this parameter already has a default"));
        }
        let value = |borrowed| -> syn::Result<Role> {
            let parse = |attribute: &Attribute| match attribute.meta {
                syn::Meta::List(_) => attribute.parse_args(),
                _ => Err(syn::Error::new_spanned(attribute, "give the value in brackets, as in `#[default(0.5)]`")),
            };
            Ok(Role::Value { default: default.map(parse).transpose()?, borrowed })
        };
        let (held, role) = match (declared, first_argument(declared, "Option")) {
            (Type::Reference(memory), _) if memory.mutability.is_some() => {
                if is_resource(&memory.elem) {
                    let message =
                        "a node cannot write its input; return a new resource, or keep one as `&mut State<..>`";
                    return Err(syn::Error::new_spanned(declared, message));
                }
                ((*memory.elem).clone(), Role::Memory)
            }
            (Type::Reference(shared), _) => match ungroup(&shared.elem) {
                Type::Slice(syn::TypeSlice { elem, .. }) => match ungroup(elem) {
                    Type::Reference(item) if item.lifetime.is_none() && item.mutability.is_none() => {
                        ((*item.elem).clone(), Role::List)
                    }
                    _ if is_resource(elem) => return Err(syn::Error::new_spanned(declared, LIST)),
                    _ => (parse_quote_spanned!(elem.span()=> ::std::vec::Vec<#elem>), value(true)?),
                },
                // A composite of the user's may be called `State` too.
                _ if first_argument(&shared.elem, "State").is_some_and(is_resource) => {
                    return Err(syn::Error::new_spanned(declared, STATE));
                }
                Type::Path(text) if text.path.is_ident("str") => (parse_quote!(::std::string::String), value(true)?),
                resource => (resource.clone(), Role::Resource { optional: false }),
            },
            (_, Some(Type::Reference(shared))) if shared.mutability.is_none() => {
                ((*shared.elem).clone(), Role::Resource { optional: true })
            }
            _ if first_argument(declared, "Vec").is_some_and(is_resource) => {
                return Err(syn::Error::new_spanned(declared, LIST));
            }
            (_, Some(resource)) if is_resource(resource) => {
                return Err(syn::Error::new_spanned(declared, "take an optional input as `Option<&T>`"));
            }
            _ if is_resource(declared) => {
                return Err(syn::Error::new_spanned(declared, "other nodes may read this input too; take it by `&`"));
            }
            _ if first_argument(declared, "State").is_some() => {
                return Err(syn::Error::new_spanned(declared, STATE));
            }
            _ => (declared.clone(), value(false)?),
        };
        if let (Some(attribute), Role::Resource { .. } | Role::List | Role::Memory) = (default, &role) {
            let message =
                "only a value has a default; an optional resource is an `Option<&..>`, and memory starts as `Default`";
            return Err(syn::Error::new_spanned(attribute, message));
        }
        let docs = parameter.attrs.iter().filter(|attribute| attribute.path().is_ident("doc")).cloned().collect();
        Ok(Self { name: pattern.ident.clone(), docs, declared: declared.clone(), held, role })
    }

    /// Every use has the same text and place, so that rustc reports a wrong type once.
    pub(super) fn value_type(&self) -> TokenStream {
        let held = &self.held;
        quote_spanned!(held.span()=> ::spg::__private::ValueType::<#held>::new())
    }

    /// What tells whether its type can be written outside Rust, and how.
    pub(super) fn ask(&self) -> TokenStream {
        let held = &self.held;
        quote_spanned!(held.span()=> ::spg::__private::Ask::<#held>::OF)
    }

    pub(super) fn has_default(&self) -> bool {
        matches!(self.role, Role::Value { default: Some(_), .. })
    }
}

fn frame_api(signature: &syn::Signature) -> syn::Result<Type> {
    let message = "a node's first parameter is `cx: &mut Frame<Cuda>` or `cx: &mut Frame<Vulkan>`";
    match signature.inputs.first() {
        None => Err(syn::Error::new(signature.paren_token.span.join(), message)),
        Some(FnArg::Receiver(receiver)) => {
            Err(syn::Error::new_spanned(receiver, "a node is a free function; keep what lasts in a `&mut` parameter"))
        }
        Some(FnArg::Typed(first)) => match ungroup(&first.ty) {
            Type::Reference(frame) if frame.mutability.is_some() => first_argument(&frame.elem, "Frame").cloned(),
            _ => None,
        }
        .ok_or_else(|| syn::Error::new_spanned(&first.ty, message)),
    }
}

fn output_type(signature: &syn::Signature) -> syn::Result<Type> {
    let message = "a node returns `spg::Result<T>`, where `T` is its output, a tuple or struct of outputs, or `()`";
    let ReturnType::Type(_, returned) = &signature.output else {
        return Err(syn::Error::new_spanned(&signature.ident, message));
    };
    match first_argument(returned, "Result") {
        Some(output) if find_impl_trait(output).is_none() => Ok(output.clone()),
        _ => Err(syn::Error::new_spanned(returned, message)),
    }
}

/// The `T` of `Name<T, ..>`.
fn first_argument<'a>(ty: &'a Type, name: &str) -> Option<&'a Type> {
    let Type::Path(path) = ungroup(ty) else { return None };
    let PathArguments::AngleBracketed(list) = &path.path.segments.last().filter(|last| last.ident == name)?.arguments
    else {
        return None;
    };
    match list.args.first()? {
        GenericArgument::Type(first) => Some(ungroup(first)),
        _ => None,
    }
}

/// By spg's own names, which is enough for a better message. An alias gets the trait's message instead.
fn is_resource(ty: &Type) -> bool {
    ["Resource", "Texture1D", "Texture2D", "Texture3D", "LayeredTexture1D", "LayeredTexture2D", "Buffer", "TypedBuffer"]
        .iter()
        .any(|name| first_argument(ty, name).is_some())
}

/// Looks through the invisible brackets that `macro_rules` puts around a type.
fn ungroup(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungroup(&group.elem),
        Type::Paren(paren) => ungroup(&paren.elem),
        _ => ty,
    }
}

fn find_impl_trait(ty: &Type) -> Option<&syn::TypeImplTrait> {
    struct Finder<'a>(Option<&'a syn::TypeImplTrait>);

    impl<'a> Visit<'a> for Finder<'a> {
        fn visit_type_impl_trait(&mut self, found: &'a syn::TypeImplTrait) {
            self.0.get_or_insert(found);
        }
    }

    let mut finder = Finder(None);
    finder.visit_type(ty);
    finder.0
}
