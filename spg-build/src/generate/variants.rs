//! Choosing a kernel by a value: an instance of a template, or the specialization constants of a shader.
//!
//! A launch struct can gain no field, so the choice goes beside it, in a struct that wraps it.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use spg_abi::{Interface, Specialization};

use super::catalog::{Role, Scope};
use super::codec::literal;
use super::docs::{self, Root};
use super::families::{Family, families};
use super::launch;
use super::names::{self, Case, Namespace};

/// Types of Rust's prelude and of spg's, which a glob import of a kernel's module must not hide.
const IN_PRELUDES: &str = "Address Box Buffer Clone Copy Cuda Default Device Drop Extend Extent Frame From Graph Into \
                           Option Port Result Sampler Send State String Sync Vec Vulkan";

/// `names` has the launch struct of each of `interfaces`. Call it after those, whose types' names come first.
pub(super) fn items(interfaces: &[Interface], names: &[Ident], scope: &mut Scope<'_>, root: &Root) -> TokenStream {
    let mut items = TokenStream::new();
    for family in families(interfaces) {
        items.extend(family_items(&family, interfaces, names, scope, root));
    }
    for (interface, name) in interfaces.iter().zip(names) {
        items.extend(specialization_items(interface, name, scope, root));
    }
    items
}

/// The struct that wraps a launch struct with what was chosen.
struct Wrapper<'a> {
    name: Ident,
    fields: &'a Ident,
    interface: &'a Interface,
    constants: Vec<Constant>,
}

/// A specialization constant, and the start of the method that sets it.
struct Constant {
    id: u32,
    method: Ident,
    signature: TokenStream,
}

impl<'a> Wrapper<'a> {
    fn new(
        fields: &'a Ident,
        interface: &'a Interface,
        instances: &[&Interface],
        scope: &mut Scope<'_>,
        root: &Root,
    ) -> Self {
        let name = scope.namespace.claim(Case::UpperCamel, &[format!("{}Variant", stem(fields))]);
        let mut used: Vec<&Specialization> = instances.iter().flat_map(|it| &it.specializations).collect();
        used.retain(|constant| constant.value.is_some());
        used.sort_by_key(|constant| constant.id);
        used.dedup_by_key(|constant| constant.id);
        let wish =
            |it: &Specialization| format!("with_{}", Case::Snake.apply(&it.field.name, &format!("constant_{}", it.id)));
        let wishes: Vec<_> = used.iter().map(|constant| (&*constant.field.name, wish(constant))).collect();
        let methods = Namespace::default().claim_all(Case::Snake, &wishes);
        let constant = |(Specialization { id, field, .. }, method): (&Specialization, Ident)| {
            let docs = root.field(field, "Sets it for this launch. Each new value makes a pipeline.".to_owned());
            let ty = scope.rust_type(&field.ty, Role::Stored);
            Constant { id: *id, signature: quote!(#docs pub fn #method(self, value: #ty)), method }
        };
        Self { name, fields, interface, constants: used.into_iter().zip(methods).map(constant).collect() }
    }

    /// An expression that wraps `self`, with the `EmbeddedKernel` that `kernel` gives.
    fn wrap(&self, kernel: &TokenStream) -> TokenStream {
        let name = &self.name;
        quote!(#name { fields: self, kernel: #kernel, constants: [::core::option::Option::None; _] })
    }

    /// `first` is the launch struct of a kernel whose data is laid out as that of any that can be chosen.
    fn items(&self, first: &Ident, covers: bool) -> TokenStream {
        let Self { name, fields, interface, constants } = self;
        let (lifetime, count) = (launch::lifetime(interface), literal(constants.len()));
        let docs = docs::attributes(&[format!("A `{fields}` with its variant chosen, ready to launch.")]);
        let setters = constants.iter().enumerate().map(|(index, Constant { signature, .. })| {
            let index = literal(index);
            quote! {
                #signature -> Self {
                    let mut constants = self.constants;
                    constants[#index] = ::core::option::Option::Some(::spg::__private::bits_of(&value));
                    Self { constants: constants, ..self }
                }
            }
        });
        let ids = constants.iter().map(|constant| Literal::u32_unsuffixed(constant.id));
        let writes = launch::writes(interface, &quote!(self.fields));
        let writes = quote!(args.choose(self.kernel, [#(#ids),*], self.constants); #writes);
        let launch = launch::implementation(interface, name, &kernel_of(first), &writes, covers);
        quote! {
            #docs
            #[must_use = "nothing runs until this is given to `launch` or `launch_over`"]
            pub struct #name #lifetime {
                fields: #fields #lifetime,
                kernel: &'static ::spg::__private::EmbeddedKernel,
                constants: [::core::option::Option<u64>; #count],
            }

            impl #lifetime #name #lifetime { #(#setters)* }

            #launch
        }
    }
}

fn stem(name: &Ident) -> String {
    name.to_string().trim_end_matches('_').to_owned()
}

fn kernel_of(launch: &Ident) -> TokenStream {
    quote!(<#launch as ::spg::Launch>::kernel())
}

fn specialization_items(interface: &Interface, name: &Ident, scope: &mut Scope<'_>, root: &Root) -> TokenStream {
    if interface.specializations.iter().all(|constant| constant.value.is_none()) {
        return TokenStream::new();
    }
    let wrapper = Wrapper::new(name, interface, &[interface], scope, root);
    let (lifetime, wrapped, variant) = (launch::lifetime(interface), wrapper.wrap(&kernel_of(name)), &wrapper.name);
    let starters = wrapper
        .constants
        .iter()
        .map(|Constant { method, signature, .. }| quote!(#signature -> #variant #lifetime { #wrapped.#method(value) }));
    let items = wrapper.items(name, launch::covered_texture(interface).is_some());
    quote!(impl #lifetime #name #lifetime { #(#starters)* } #items)
}

fn family_items(
    Family { interface, instances }: &Family,
    interfaces: &[Interface],
    names: &[Ident],
    scope: &mut Scope<'_>,
    root: &Root,
) -> TokenStream {
    let [short, qualified] =
        [&names::short(&interface.name), &interface.name].map(|it| Case::UpperCamel.apply(it, "Kernel"));
    let last = format!("{}Kernel", short.trim_end_matches('_'));
    let mut wishes = vec![short, qualified, last];
    wishes.retain(|wish| IN_PRELUDES.split(' ').all(|taken| taken != wish));
    let name = scope.namespace.claim(Case::UpperCamel, &wishes);
    let members: Vec<&Interface> = instances.iter().map(|(index, _)| &interfaces[*index]).collect();
    let listed = members.iter().map(|it| docs::code(&it.name)).collect::<Vec<_>>().join(", ");
    let summary = format!("The arguments of {listed}{}. `variant` chooses among them.", root.cite(&interface.location));
    let declaration = launch::declaration(interface, &name, &summary, scope, root);

    let column = |at: usize| instances.iter().map(|(_, arguments)| &*arguments[at]).collect::<Vec<_>>();
    let choices: Vec<Choice> = (0..instances[0].1.len()).map(|at| Choice::new(&name, &column(at), scope)).collect();
    let arguments: Vec<Ident> = (1..=choices.len()).map(|place| format_ident!("arg{place}")).collect();
    let (types, definitions) = (choices.iter().map(|it| &it.ty), choices.iter().map(|it| &it.definition));
    let arms = instances.iter().enumerate().map(|(row, (index, _))| {
        let (patterns, kernel) = (choices.iter().map(|choice| &choice.patterns[row]), kernel_of(&names[*index]));
        quote!((#(#patterns,)*) => #kernel,)
    });

    let wrapper = Wrapper::new(&name, interface, &members, scope, root);
    let (lifetime, wrapped, variant) = (launch::lifetime(interface), wrapper.wrap(&quote!(kernel)), &wrapper.name);
    let covered = launch::covered_texture(interface);
    let covers = covered.is_some() && members.iter().all(|member| launch::covered_texture(member) == covered);
    let items = wrapper.items(&names[instances[0].0], covers);
    let template = &interface.name;
    quote! {
        #declaration
        #(#definitions)*

        impl #lifetime #name #lifetime {
            /// Chooses an instance by the template arguments in which they differ. It is an error if there is none.
            #[allow(unreachable_patterns)]
            pub fn variant(self, #(#arguments: #types),*) -> ::spg::Result<#variant #lifetime> {
                let kernel = match (#(#arguments,)*) {
                    #(#arms)*
                    _ => return ::spg::__private::no_instance(#template, &[#(&#arguments),*], #listed),
                };
                ::core::result::Result::Ok(#wrapped)
            }
        }

        #items
    }
}

/// The Rust type of one template argument, and each instance's value of it.
struct Choice {
    ty: TokenStream,
    patterns: Vec<TokenStream>,
    /// The enum, if the arguments are types or enumerators.
    definition: TokenStream,
}

impl Choice {
    fn new(family: &Ident, arguments: &[&str], scope: &mut Scope<'_>) -> Self {
        let plain = |ty, patterns| Self { ty, patterns, definition: TokenStream::new() };
        let integer = |text: &&str| text.trim_end_matches(['u', 'U', 'l', 'L']).parse::<i64>().ok();
        if let Some(integers) = arguments.iter().map(integer).collect::<Option<Vec<_>>>() {
            let ty = if integers.iter().all(|&it| i32::try_from(it).is_ok()) { quote!(i32) } else { quote!(i64) };
            return plain(ty, integers.into_iter().map(Literal::i64_unsuffixed).map(|it| quote!(#it)).collect());
        }
        if let Some(truths) = arguments.iter().map(|text| text.parse::<bool>().ok()).collect::<Option<Vec<_>>>() {
            return plain(quote!(bool), truths.into_iter().map(|it| quote!(#it)).collect());
        }
        let mut distinct = arguments.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        // Slang parts an enum from its variant with a dot.
        let paths: Vec<String> = distinct.iter().map(|argument| argument.replace('.', "::")).collect();
        let owner = |path: &String| Some(names::short(path.rsplit_once("::")?.0));
        let common = owner(&paths[0]).filter(|first| paths.iter().all(|path| owner(path).as_ref() == Some(first)));
        let kind = Case::UpperCamel.apply(&common.unwrap_or_default(), "Type");
        let name = scope.namespace.claim(Case::UpperCamel, &[stem(family) + &kind]);
        let wishes: Vec<_> =
            paths.iter().map(|it| (&**it, Case::UpperCamel.apply(&names::short(it), "Unnamed"))).collect();
        let variants = Namespace::default().claim_all(Case::UpperCamel, &wishes);
        let variant_docs = distinct.iter().map(|argument| docs::attributes(&[docs::code(argument)]));
        let docs = docs::attributes(&[format!("A template argument, for `{family}::variant`.")]);
        let chosen = arguments.iter().map(|argument| &variants[distinct.partition_point(|it| it < argument)]);
        Self {
            ty: quote!(#name),
            patterns: chosen.map(|variant| quote!(#name::#variant)).collect(),
            definition: quote! {
                #docs
                #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
                pub enum #name { #(#variant_docs #variants,)* }
            },
        }
    }
}
