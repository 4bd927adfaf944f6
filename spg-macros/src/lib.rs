//! The node attribute and the derives of spg. Use them through the `spg` library, which re-exports them.

mod choice;
mod composite;
mod docs;
mod errors;
mod fields;
mod node;
mod outputs;

use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Makes a function a node that graphs and scenes can run. The function stays callable by itself.
///
/// Its signature is its ports:
///
/// | parameter | meaning |
/// |---|---|
/// | `cx: &mut Frame<A>`, first | the API that it runs on |
/// | `&T`, or `Option<&T>` | a texture, buffer or composite that comes in |
/// | `&[&T]` | any number of those |
/// | `T`, `&str` or `&[T]` | a value that comes in; `#[default(..)]` makes it optional |
/// | `&mut T` | memory that is kept between frames: a `State`, or any `Default + Clone` value |
/// | `-> Result<T>` | one output; several in a tuple, or in a struct that derives [`Outputs`](derive@Outputs); or `()` |
///
/// For `fn fade` it defines `FadeNode`, with a field for each input that has no default and a method for each that
/// has one: `graph.add(FadeNode { color }.amount(0.25))`.
#[proc_macro_attribute]
pub fn node(arguments: TokenStream, item: TokenStream) -> TokenStream {
    node::expand(arguments.into(), item.into()).into()
}

/// Lets a node return several resources, as the fields of a struct.
///
/// For `struct Split` it defines `SplitPorts`, with a port for each field, which is what `Graph::add` gives.
#[proc_macro_derive(Outputs)]
pub fn derive_outputs(item: TokenStream) -> TokenStream {
    outputs::expand(&parse_macro_input!(item)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets a struct of buffers and values travel through one port, as a sensor's output does.
///
/// Each field is a channel on the device, unless `#[param]` makes it a value on the host. Scripts and scenes know a
/// channel by its name in `UpperCamelCase` and a parameter in `lowerCamelCase`; `#[channel("name")]` and
/// `#[param("name")]` choose another. A struct whose only type parameter is its API can be handed over, and
/// `Graph::channels` gives a port for each channel.
#[proc_macro_derive(Composite, attributes(channel, param))]
pub fn derive_composite(item: TokenStream) -> TokenStream {
    composite::expand(&parse_macro_input!(item)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets scenes and Python give a node's option as text. It is for an enum whose variants have no fields.
///
/// A variant is its name in `snake_case`, or what `#[name("RGGB")]` says. Case and underscores do not matter.
#[proc_macro_derive(Choice, attributes(name))]
pub fn derive_choice(item: TokenStream) -> TokenStream {
    choice::expand(&parse_macro_input!(item)).unwrap_or_else(syn::Error::into_compile_error).into()
}
