//! Generating launch structs.
//!
//! `spg_kernels.rs` holds the tree of modules. Each kernel file's Rust, code and interfaces are in `spg_kernels/`.

mod both_apis;
mod catalog;
mod codec;
mod definitions;
mod docs;
mod embed;
mod families;
mod launch;
mod layout;
mod library;
mod members;
mod modules;
mod names;
mod numeric;
mod resources;
mod sharing;
mod variants;

use std::path::PathBuf;

pub(crate) use layout::bindings;
pub(crate) use library::Library;
pub(crate) use modules::KernelFile;
use proc_macro2::TokenStream;
use quote::quote;
use spg_abi::{Language, Location};

use self::catalog::{Catalog, Home, Scope};
use self::embed::Embedder;
use self::modules::{ModulePath, Tree};
use crate::compiled::Compiled;
use crate::error::{Error, Result};
use crate::out_dir::OutDir;
use crate::slang;

/// What a build that shares its types takes from other crates, and offers them.
pub(crate) struct Sharing {
    pub(crate) libraries: Vec<Library>,
    /// Where its headers are.
    pub(crate) folders: Vec<PathBuf>,
}

/// Writes the Rust for `files`, and gives the warnings about their types.
pub(crate) fn generate(
    files: &[KernelFile],
    sharing: Option<Sharing>,
    slang_on_cuda: bool,
    out: &OutDir,
) -> Result<Vec<String>> {
    let mut files: Vec<&KernelFile> = files.iter().filter(|file| !file.compiled.entries.is_empty()).collect();
    let mut tree = Tree::default();
    Error::gather(files.iter().filter_map(|file| tree.insert(file).err()))?;

    let mut catalog = Catalog::new(sharing.is_some());
    catalog.slang_on_cuda = slang_on_cuda;
    if let Some(Sharing { libraries, .. }) = &sharing {
        libraries.iter().for_each(|library| library.add_to(&mut catalog));
        // A shared struct is defined beside a CUDA kernel, where bindgen's twin of it is.
        files.sort_by_key(|file| file.compiled.language != Language::Cuda);
    }
    let launches: Vec<_> = files.iter().map(|file| launches(file, &mut catalog, out)).collect::<Result<_>>()?;
    let warnings = if sharing.is_some() { sharing::check(&catalog)? } else { Vec::new() };
    if let Some(Sharing { folders, .. }) = sharing.filter(|_| Library::is_being_built()) {
        sharing::forecast_layouts(&mut catalog);
        Library::publish(&catalog, &folders, out)?;
    }
    // Only now is every type known in full: a later file may be the first to put an earlier one's struct in a buffer.
    for (file, launches) in files.iter().zip(launches) {
        let (module, root) = (ModulePath::of(file), file.root());
        let own = catalog
            .definitions
            .iter()
            .filter(|definition| matches!(&definition.home, Home::Module(home) if *home == module));
        let definitions = own.map(|definition| definitions::items(definition, &root));
        let bindings: TokenStream = file.compiled.bindings.parse().map_err(internal)?;
        let layouts = (!bindings.is_empty()).then(|| quote!(mod __layout { #bindings }));
        let mut items = quote!(#launches #(#definitions)* #layouts);
        if slang_on_cuda && file.compiled.language == Language::Slang {
            items = both_apis::generalize(items).map_err(internal)?;
        }
        out.write(module.file(), print(items)?)?;
    }
    out.write("spg_kernels.rs", print(tree.items())?).map(|_| warnings)
}

/// A file's launch structs and constants, with the code that they need and the types that they borrow from others.
fn launches(file: &KernelFile, catalog: &mut Catalog, out: &OutDir) -> Result<TokenStream> {
    let Compiled { language, entries, constants, numbers, .. } = &file.compiled;
    let interfaces: Vec<_> = match language {
        Language::Cuda => entries.iter().map(|entry| entry.interface.clone()).collect(),
        Language::Slang => families::with_shared_globals(slang::own_interfaces(entries), entries),
    };
    let (module, root) = (ModulePath::of(file), file.root());
    let shown = root.shorten(&Location { file: file.path.display().to_string(), line: 0 }).file;
    let embedder = Embedder { out, module: &module, root: &root, file: shown };
    let mut scope = Scope::new(catalog, module.clone(), *language);
    // Kernels are named first, so that it is a struct of the same name that gives way.
    let plain = interfaces.partition_point(|interface| interface.tracing.is_none());
    let mut names = names::launch_structs(&interfaces[..plain], &mut scope.namespace);
    let (codes, code_indices) = file.compiled.codes();

    let mut items = TokenStream::new();
    for (index, interface) in interfaces.iter().enumerate() {
        // Those that trace rays take no name that the others' structs had in a release without them.
        if index == plain {
            names.extend(names::launch_structs(&interfaces[plain..], &mut scope.namespace));
        }
        let entry = embedder.entry(index, interface, code_indices[index])?;
        items.extend(launch::items(interface, &names[index], &entry, &mut scope, &root));
    }
    items.extend(launch::constants(constants, &embed::code_name(0), &mut scope, &root));
    items.extend(numeric::items(numbers, &mut scope.namespace, &root));
    items.extend(variants::items(&interfaces, &names, &mut scope, &root));
    for (index, code) in codes.into_iter().enumerate() {
        items.extend(embedder.code(index, code)?);
    }
    let imports = scope.imports;
    Ok(quote!(#(#imports)* #items))
}

fn print(items: TokenStream) -> Result<String> {
    let mut file = syn::parse2(items).map_err(internal)?;
    numeric::keep_variables_apart(&mut file);
    let text = prettyplease::unparse(&file);
    // prettyplease leaves no line between items.
    let ends_item = |line: &str| line.ends_with([';', '}']) && !line.starts_with([' ', '/']);
    let text: String = text.lines().flat_map(|line| [line, if ends_item(line) { "\n\n" } else { "\n" }]).collect();
    Ok(format!("// Generated by spg-build. Edit the kernel instead.\n\n{}\n", text.trim_end()))
}

fn internal(error: impl std::fmt::Display) -> Error {
    Error::new(format!("the generated Rust is not valid: {error}"))
        .help("this is a bug in spg; please report it with the kernel")
}
