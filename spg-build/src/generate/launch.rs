//! An entry point's launch struct, and a file's constants.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use spg_abi::footprint::{Access, Target};
use spg_abi::{ApiKind, Constant, Field, Interface, ResourceKind};

use super::catalog::{Role, Scope};
use super::codec::{Offset, Transfer};
use super::docs::{self, Root};
use super::names::{self, Case};
use super::resources;

/// `entry` is the expression that makes its `EmbeddedKernel`.
pub(super) fn items(
    interface: &Interface,
    name: &Ident,
    entry: &TokenStream,
    scope: &mut Scope<'_>,
    root: &Root,
) -> TokenStream {
    let covered = covered_texture(interface);
    let declaration = declaration(interface, name, &summary(interface, covered.as_deref(), root), scope, root);
    let kernel = quote!(static KERNEL: ::spg::__private::EmbeddedKernel = #entry; &KERNEL);
    let writes = writes(interface, &quote!(self));
    let implementation = implementation(interface, name, &kernel, &writes, covered.is_some());
    quote!(#declaration #implementation)
}

/// `<'a>`, if its struct borrows.
pub(super) fn lifetime(interface: &Interface) -> Option<TokenStream> {
    interface.params.iter().any(|param| resources::borrows(&param.ty)).then(|| quote!(<'a>))
}

/// A struct with a field for each parameter.
pub(super) fn declaration(
    interface: &Interface,
    name: &Ident,
    summary: &str,
    scope: &mut Scope<'_>,
    root: &Root,
) -> TokenStream {
    let (params, lifetime) = (&interface.params, lifetime(interface));
    scope.user = name.to_string();
    let fields = names::fields(params, "arg");
    let types: Vec<_> = params.iter().map(|param| scope.rust_type(&param.ty, Role::Argument)).collect();
    let field_docs = params.iter().map(|param| root.field(param, resources::remark(&param.ty)));
    let derives = if lifetime.is_some() { quote!(Debug) } else { quote!(Clone, Copy, Debug, PartialEq) };
    let docs = docs::attributes(&[docs::prose(&interface.docs), summary.to_owned()]);
    quote! {
        #docs
        #[derive(#derives)]
        #[must_use = "nothing runs until this is given to `launch` or `launch_over`"]
        pub struct #name #lifetime {
            #(#field_docs pub #fields: #types,)*
        }
    }
}

/// The statements that give `args` the fields of the struct at the Rust place `owner`.
pub(super) fn writes(Interface { params, language, .. }: &Interface, owner: &TokenStream) -> TokenStream {
    let write = |(param, field): (&Field, Ident)| {
        Transfer::Launch.statements(&param.ty, &quote!(#owner.#field), &Offset::at(param.offset), *language)
    };
    params.iter().zip(names::fields(params, "arg")).map(write).collect()
}

/// `Launch` with these bodies for its methods, and perhaps `Covers`.
pub(super) fn implementation(
    interface: &Interface,
    name: &Ident,
    kernel: &TokenStream,
    writes: &TokenStream,
    covers: bool,
) -> TokenStream {
    let elided = lifetime(interface).map(|_| quote!(<'_>));
    let api = match interface.api {
        ApiKind::Cuda => quote!(::spg::Cuda),
        ApiKind::Vulkan => quote!(::spg::Vulkan),
    };
    let covers = covers.then(|| quote!(#[diagnostic::do_not_recommend] impl ::spg::Covers for #name #elided {}));
    quote! {
        impl ::spg::Launch for #name #elided {
            type Api = #api;

            #[inline]
            fn kernel() -> &'static ::spg::__private::EmbeddedKernel {
                #kernel
            }

            #[inline]
            fn write(self, args: &mut ::spg::__private::Arguments<'_>) {
                #writes
            }
        }

        #covers
    }
}

/// The texture that the kernel writes, if it writes exactly one.
pub(super) fn covered_texture(interface: &Interface) -> Option<String> {
    let mut written = interface.slots().into_iter().filter(|slot| {
        slot.ty.writes && matches!(slot.ty.kind, ResourceKind::SurfaceObject { .. } | ResourceKind::Texture { .. })
    });
    written.next().filter(|_| written.next().is_none()).map(|slot| slot.path)
}

fn summary(interface: &Interface, covered: Option<&str>, root: &Root) -> String {
    let origin = format!("Launches {}{}.", docs::code(&interface.name), root.cite(&interface.location));
    let extent = match covered {
        Some(texture) => format!("`launch` runs a thread for each texel of {}.", docs::code(texture)),
        None => "Give `launch_over` its extent.".to_owned(),
    };
    let block = match (interface.required_block, interface.max_threads) {
        (Some([x, y, z]), _) => format!("A block is {x}×{y}×{z} threads."),
        (None, Some(most)) => format!("A block has at most {most} threads."),
        (None, None) => String::new(),
    };
    let shared = if interface.uses_dynamic_shared() { "It takes dynamic shared memory." } else { "" };
    let launching = [origin, extent, block, shared.to_owned()].into_iter().filter(|line| !line.is_empty());
    format!("{}\n\n{}", launching.collect::<Vec<_>>().join("\n"), indexing(interface, root))
}

/// What can be said of its indexing before the values and sizes of a launch are known.
fn indexing(interface: &Interface, root: &Root) -> String {
    let Some(footprint) = interface.footprints.first() else {
        let on_cuda = "On CUDA its indexing is checked before each launch, and on Vulkan it is not.";
        return if interface.api == ApiKind::Cuda { on_cuda } else { "Its indexing is not checked on Vulkan." }.into();
    };
    if !footprint.is_whole {
        return "Its indexing cannot be proved: the kernel is too large or too tangled to follow.".into();
    }
    let (has_data, slots) = (footprint.has_data(), interface.slots());
    let mut open: Vec<String> = Vec::new();
    for Access { target, location, place, .. } in footprint.checked() {
        let (target, location) = (&footprint.targets[*target], &footprint.locations[*location]);
        let name = docs::prose(&spg_ptx::target_name(target, &slots));
        let is_open = *target == Target::Unknown || place.terms().iter().any(|term| has_data[term.index()]);
        if is_open && !open.iter().any(|told| told.starts_with(&name)) {
            open.push(name + &root.cite(location));
        }
    }
    match open.join(", ") {
        open if open.is_empty() => {
            "No index is read from memory. Each launch is checked by its values and sizes.".into()
        }
        open => format!("Data decides an index into {open}. A launch is proved only if the kernel bounds that."),
    }
}

/// A typed constant for each `__constant__` variable in the `EmbeddedModule` called `module`.
pub(super) fn constants(constants: &[Constant], module: &Ident, scope: &mut Scope<'_>, root: &Root) -> TokenStream {
    let shout = |name: &str| Case::ShoutySnake.apply(name, "UNNAMED");
    let short = |constant: &Constant| shout(&names::short(&constant.field.name));
    let wish = |constant: &Constant| match constants.iter().filter(|other| short(other) == short(constant)).count() {
        1 => short(constant),
        _ => shout(&constant.field.name),
    };
    let wishes: Vec<_> = constants.iter().map(|constant| (&*constant.field.name, wish(constant))).collect();
    let names = scope.namespace.claim_all(Case::ShoutySnake, &wishes);
    let item = |(Constant { symbol, field, .. }, name): (&Constant, Ident)| {
        let docs = root.field(field, "Set it with `Frame::set_constant`.".to_owned());
        let ty = scope.element(&field.ty, field.ty.size());
        quote!(#docs pub const #name: ::spg::cuda::Constant<#ty> = ::spg::cuda::Constant::new(&#module, #symbol);)
    };
    constants.iter().zip(names).map(item).collect()
}
