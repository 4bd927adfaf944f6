//! What a library crate tells the build scripts of the crates that depend on it, through cargo's `links` metadata.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use spg_abi::{Language, Type};

use super::catalog::{Catalog, Definition, Home, Key, Kind};
use super::names;
use crate::error::{Error, Result};
use crate::out_dir::OutDir;

const FILE: &str = "spg_library.json";
const METADATA: &str = "SPG_LIBRARY";

/// A library's headers and types.
#[derive(Serialize, Deserialize)]
pub(crate) struct Library {
    /// The path of its `mod kernels`, as the crate that reads this names it.
    #[serde(skip)]
    path: String,
    /// Where its kernels look for headers.
    pub(crate) folders: Vec<PathBuf>,
    types: Vec<Export>,
    slang_on_cuda: bool,
}

#[derive(Serialize, Deserialize)]
struct Export {
    key: Key,
    /// The way from the library's `mod kernels` to a module that has it.
    module: Vec<String>,
    name: String,
    is_struct: bool,
    borrows: bool,
    language: Language,
    ty: Type,
    in_cuda: Option<Type>,
    stored: Option<Type>,
}

impl Library {
    /// Whether the crate that is being built has a `links` key, without which cargo passes nothing on.
    pub(super) fn is_being_built() -> bool {
        std::env::var_os("CARGO_MANIFEST_LINKS").is_some_and(|links| !links.is_empty())
    }

    /// Reads what the dependency with the `mod kernels` at `path` has left.
    pub(crate) fn find(path: &str) -> Result<Self> {
        let path = path.trim_start_matches("::");
        let parsed = syn::parse_str::<syn::Path>(path).ok();
        let name = parsed.filter(|it| it.segments.len() > 1).map(|it| it.segments[0].ident.to_string());
        let name = name.ok_or_else(|| {
            Error::new(format!("{path:?} is not the path of a library's kernels"))
                .help("give one like `sensors::kernels`")
        })?;
        let file = std::env::var_os(format!("DEP_{}_{METADATA}", name.to_uppercase())).ok_or_else(|| {
            Error::new(format!("no dependency called `{name}` shares its kernels' types")).help(format!(
                "list it under `[dependencies]`; it needs `links = \"{name}\"` in its `[package]`, and \
                 `.shared_types()` in its build script"
            ))
        })?;
        let bytes = std::fs::read(&file).map_err(|cause| Error::io("read", file.as_ref(), cause))?;
        let library = serde_json::from_slice(&bytes).map_err(|cause| {
            Error::new(format!("`{name}` was built by another version of spg-build")).help("use one").because(cause)
        })?;
        Ok(Self { path: path.to_owned(), ..library })
    }

    /// Offers every type of `catalog` that this crate's modules have.
    pub(super) fn publish(catalog: &Catalog, folders: &[PathBuf], out: &OutDir) -> Result<()> {
        let export = |definition: &Definition| {
            let (module, name) = definition.exported.as_ref()?;
            Some(Export {
                key: definition.key.clone(),
                module: module.parts().to_vec(),
                name: name.to_string().trim_start_matches("r#").to_owned(),
                is_struct: matches!(definition.kind, Kind::Struct { .. }),
                borrows: matches!(definition.kind, Kind::Struct { borrows: true, .. }),
                language: definition.language,
                ty: definition.ty.clone(),
                in_cuda: definition.in_cuda.clone(),
                stored: definition.stored.clone(),
            })
        };
        let types = catalog.definitions.iter().filter_map(export).collect();
        let library =
            Self { path: String::new(), folders: folders.to_vec(), types, slang_on_cuda: catalog.slang_on_cuda };
        let json = serde_json::to_vec(&library).map_err(|cause| Error::new(format!("cannot write {FILE}: {cause}")))?;
        out.write(FILE, json)?;
        println!("cargo::metadata={METADATA}={}", out.path().join(FILE).display());
        Ok(())
    }

    /// Makes its types the ones that kernels with the same declarations get.
    pub(super) fn add_to(&self, catalog: &mut Catalog) {
        for Export { key, module, name, is_struct, borrows, language, ty, in_cuda, stored } in &self.types {
            // Such a struct has a parameter for the API in only one of the two crates.
            if *borrows && *language == Language::Slang && self.slang_on_cuda != catalog.slang_on_cuda {
                continue;
            }
            let module: String = module.iter().map(|part| format!("::{}", names::ident(part))).collect();
            let library = self.path.split("::").next().unwrap_or_default().to_owned();
            catalog.define(Definition {
                key: key.clone(),
                home: Home::Library { name: library, module: format!("::{}{module}", self.path) },
                name: names::ident(name),
                exported: None,
                language: *language,
                ty: ty.clone(),
                kind: if *is_struct { Kind::Struct { fields: Vec::new(), borrows: *borrows } } else { Kind::Enum },
                in_cuda: in_cuda.clone(),
                stored: stored.clone(),
            });
        }
    }
}
