//! An entry point's launch struct, and a file's constants.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use spg_abi::{ApiKind, Constant, Interface, ResourceKind};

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
    let Interface { params, language, .. } = interface;
    scope.user = name.to_string();
    let fields = names::fields(params, "arg");
    let types: Vec<_> = params.iter().map(|param| scope.rust_type(&param.ty, Role::Argument)).collect();
    let field_docs = params.iter().map(|param| root.field(param, resources::remark(&param.ty)));
    let writes = params.iter().zip(&fields).map(|(param, field)| {
        Transfer::Launch.statements(&param.ty, &quote!(self.#field), &Offset::at(param.offset), *language)
    });
    let (derives, declared, elided) = match params.iter().any(|param| resources::borrows(&param.ty)) {
        true => (quote!(Debug), quote!(<'a>), quote!(<'_>)),
        false => (quote!(Clone, Copy, Debug, PartialEq), quote!(), quote!()),
    };
    let api = match interface.api {
        ApiKind::Cuda => quote!(::spg::Cuda),
        ApiKind::Vulkan => quote!(::spg::Vulkan),
    };
    let covered = covered_texture(interface);
    let covers =
        covered.is_some().then(|| quote!(#[diagnostic::do_not_recommend] impl ::spg::Covers for #name #elided {}));
    let docs = docs::attributes(&[docs::prose(&interface.docs), summary(interface, covered.as_deref(), root)]);
    quote! {
        #docs
        #[derive(#derives)]
        #[must_use = "nothing runs until this is given to `launch` or `launch_over`"]
        pub struct #name #declared {
            #(#field_docs pub #fields: #types,)*
        }

        impl ::spg::Launch for #name #elided {
            type Api = #api;

            #[inline]
            fn kernel() -> &'static ::spg::__private::EmbeddedKernel {
                static KERNEL: ::spg::__private::EmbeddedKernel = #entry;
                &KERNEL
            }

            #[inline]
            fn write(self, args: &mut ::spg::__private::Arguments<'_>) {
                #(#writes)*
            }
        }

        #covers
    }
}

/// The texture that the kernel writes, if it writes exactly one.
fn covered_texture(interface: &Interface) -> Option<String> {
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
    [origin, extent, block].join("\n")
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
