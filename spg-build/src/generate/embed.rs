//! Compiled code and interfaces, as files beside the generated Rust that includes them.

use std::path::Path;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use serde_json::Value;
use spg_abi::{Code, Interface, Location};

use super::docs::Root;
use super::modules::ModulePath;
use crate::error::{Error, Result};
use crate::out_dir::OutDir;

pub(super) fn code_name(index: usize) -> Ident {
    format_ident!("__CODE_{index}")
}

pub(super) struct Embedder<'a> {
    pub(super) out: &'a OutDir,
    pub(super) module: &'a ModulePath,
    pub(super) root: &'a Root,
    /// What messages call the kernel's file.
    pub(super) file: String,
}

impl Embedder<'_> {
    /// Writes a file beside the module's Rust, and returns its name.
    fn write(&self, index: usize, extension: &str, bytes: &[u8]) -> Result<String> {
        let name = format!("{}.{index}.{extension}", self.module.name());
        self.out.write(format!("{}/{name}", self.module.folder()), bytes).map(|_| name)
    }

    /// A static `EmbeddedModule`.
    pub(super) fn code(&self, index: usize, code: &Code) -> Result<TokenStream> {
        let borrowed = quote!(::spg::__private::Cow::Borrowed);
        let code = match code {
            Code::Cuda { binary, architectures, ptx, newer_ptx } => {
                let (binary, ptx) = (self.write(index, "fatbin", binary)?, self.write(index, "ptx", ptx.as_bytes())?);
                let architectures = architectures.iter().copied().map(Literal::u32_unsuffixed);
                let newer = newer_ptx.iter().enumerate();
                let newer = newer.map(|(at, ptx)| self.write(index, &format!("{at}.ptx"), ptx.as_bytes()));
                let newer = newer.collect::<Result<Vec<_>>>()?;
                quote!(Cuda {
                    binary: #borrowed(::core::include_bytes!(#binary)),
                    architectures: #borrowed(&[#(#architectures),*]),
                    ptx: #borrowed(::core::include_str!(#ptx)),
                    newer_ptx: #borrowed(&[#(#borrowed(::core::include_str!(#newer))),*]),
                })
            }
            Code::Spirv(words) => {
                // Like an interface, it names its sources without the build machine's folders.
                let is_source = |text: &str| Path::new(text).is_absolute() && Path::new(text).is_file();
                let shorten = |path: &str| self.root.shorten(&Location { file: path.to_owned(), line: 0 }).file;
                let words = spg_spirv::rename_files(words, |text| is_source(text).then(|| shorten(text)));
                let words = self.write(index, "spv", &words.map_err(|error| Error::new(error.to_string()))?)?;
                quote!(Spirv(#borrowed(::core::include_bytes!(#words))))
            }
        };
        let (name, file) = (code_name(index), &self.file);
        Ok(quote! {
            static #name: ::spg::__private::EmbeddedModule =
                ::spg::__private::EmbeddedModule::new(#file, ::spg::__private::Code::#code);
        })
    }

    /// An expression for the `EmbeddedKernel` of an entry point whose code has the index `code`.
    pub(super) fn entry(&self, index: usize, interface: &Interface, code: usize) -> Result<TokenStream> {
        let mut json = serde_json::to_value(interface).map_err(|error| Error::new(error.to_string()))?;
        self.trim(&mut json);
        let (file, module) = (self.write(index, "json", json.to_string().as_bytes())?, code_name(code));
        Ok(quote!(::spg::__private::EmbeddedKernel::new(&#module, ::core::include_str!(#file))))
    }

    /// Leaves out the comments and the build machine's folders, which a running program has no use for.
    fn trim(&self, json: &mut Value) {
        if let Some(Value::String(file)) = json.get_mut("file") {
            *file = self.root.shorten(&Location { file: std::mem::take(file), line: 0 }).file;
        }
        if let Some(Value::String(docs)) = json.get_mut("docs") {
            docs.clear();
        }
        match json {
            Value::Array(items) => items.iter_mut().for_each(|item| self.trim(item)),
            Value::Object(members) => members.values_mut().for_each(|member| self.trim(member)),
            _ => {}
        }
    }
}
