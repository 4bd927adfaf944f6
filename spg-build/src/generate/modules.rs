//! The tree of modules, which mirrors the kernel folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use proc_macro2::TokenStream;
use quote::quote;

use super::docs::{self, Root};
use super::names::{Case, ident};
use crate::compiled::Compiled;
use crate::error::{Error, Result};
use crate::paths;

/// One compiled file of a build.
pub(crate) struct KernelFile {
    /// Its path within the kernel folder, which names its module.
    pub(crate) relative: PathBuf,
    /// Its absolute path.
    pub(crate) path: PathBuf,
    pub(crate) compiled: Compiled,
}

impl KernelFile {
    /// The package's folder or, for a file outside it, the one that holds the kernel folder.
    pub(super) fn root(&self) -> Root {
        let package = std::env::var_os("CARGO_MANIFEST_DIR").map(|folder| paths::absolute(Path::new(&folder)));
        let above_kernels = || self.path.ancestors().take(self.relative.iter().count() + 2).last().map(Path::to_owned);
        Root(package.filter(|package| self.path.starts_with(package)).or_else(above_kernels).unwrap_or_default())
    }
}

/// The way from `mod kernels` to a file's module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ModulePath(Vec<String>);

impl ModulePath {
    pub(super) fn of(file: &KernelFile) -> Self {
        Self(file.relative.iter().map(|part| Case::Snake.apply(&part.to_string_lossy(), "unnamed")).collect())
    }

    pub(super) fn parts(&self) -> &[String] {
        &self.0
    }

    /// The module's own name.
    pub(super) fn name(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// The path within `OUT_DIR` of the folder that holds the module's files.
    pub(super) fn folder(&self) -> String {
        self.0[..self.0.len().saturating_sub(1)]
            .iter()
            .fold("spg_kernels".to_owned(), |path, name| format!("{path}/{name}"))
    }

    /// The path within `OUT_DIR` of the module's Rust.
    pub(super) fn file(&self) -> String {
        format!("{}/{}.rs", self.folder(), self.name())
    }

    /// The Rust path from this module to `other`. It is relative, since `mod kernels` may be anywhere.
    pub(super) fn to(&self, other: &Self) -> TokenStream {
        let shared = self.0.iter().zip(&other.0).take_while(|(ours, theirs)| ours == theirs).count();
        let up = self.0[shared..].iter().map(|_| quote!(super));
        let down = other.0[shared..].iter().map(|name| ident(name));
        quote!(#(#up)::* #(::#down)*)
    }
}

#[derive(Default)]
pub(super) struct Tree<'a> {
    children: BTreeMap<String, Tree<'a>>,
    /// The first file that is in this module, and whether the module is that file's own.
    owner: Option<(&'a KernelFile, bool)>,
}

impl<'a> Tree<'a> {
    pub(super) fn insert(&mut self, file: &'a KernelFile) -> Result<()> {
        let (path, mut node) = (ModulePath::of(file), self);
        for (depth, name) in path.0.iter().enumerate() {
            let is_own = depth + 1 == path.0.len();
            node = node.children.entry(name.clone()).or_default();
            if let Some((other, _)) = node.owner.filter(|&(_, is_others_own)| is_own || is_others_own) {
                let (first, second, module) = (other.path.display(), file.path.display(), path.0[..=depth].join("::"));
                return Err(Error::new(format!("{first} and {second} both need the module `kernels::{module}`"))
                    .help("rename one of them: case and punctuation do not tell modules apart"));
            }
            node.owner.get_or_insert((file, is_own));
        }
        Ok(())
    }

    /// The modules below this one.
    pub(super) fn items(&self) -> TokenStream {
        let module = |(name, child): (&String, &Self)| {
            let name = ident(name);
            let Some((file, true)) = child.owner else {
                let items = child.items();
                return quote! {
                    /// The kernels of one folder.
                    #[allow(unreachable_pub, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
                    pub mod #name { #items }
                };
            };
            let shown = docs::code(&file.relative.display().to_string().replace('\\', "/"));
            let (docs, source) = (docs::attributes(&[format!("The kernels of {shown}.")]), ModulePath::of(file).file());
            quote! {
                #docs
                #[allow(unused, unreachable_pub, nonstandard_style, missing_debug_implementations)]
                #[allow(missing_copy_implementations, unused_qualifications, unused_results, rustdoc::all)]
                #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
                pub mod #name { include!(#source); }
            }
        };
        self.children.iter().map(module).collect()
    }
}
