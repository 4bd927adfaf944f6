//! A CUDA file's structs, through bindgen.
//!
//! bindgen cannot read a `.cu` file, so it is given a header of only the types, printed from their reflection. The
//! `repr(C)` structs that it makes give the generated code its offsets, and the compiler asserts them.

use std::collections::BTreeSet;
use std::fmt::Write;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use sha2::{Digest, Sha256};
use spg_abi::{Class, ResourceKind, StructType, Type};

use super::codec::literal;
use super::names::{self, Case};
use crate::compiled::Compiled;
use crate::error::{Error, Result};

/// Runs bindgen on the types of a freshly compiled CUDA file. The result is cached in [`Compiled::bindings`].
pub(crate) fn bindings(compiled: &Compiled) -> Result<String> {
    let mut header = Header::default();
    let params = compiled.entries.iter().flat_map(|entry| &entry.interface.params);
    params.chain(compiled.constants.iter().map(|constant| &constant.field)).for_each(|field| header.add(&field.ty));
    if header.text.is_empty() {
        return Ok(String::new());
    }
    let builder = bindgen::Builder::default().header_contents("types.h", &header.text).detect_include_paths(false);
    let builder = builder.use_core().layout_tests(true).derive_debug(false).formatter(bindgen::Formatter::None);
    let bindings = builder.disable_header_comment().generate();
    Ok(bindings
        .map_err(|error| Error::new(format!("bindgen cannot lay out the kernel's structs: {error}")))?
        .to_string())
}

#[derive(Default)]
struct Header {
    text: String,
    defined: BTreeSet<String>,
}

impl Header {
    fn add(&mut self, ty: &Type) {
        match ty {
            Type::Array { element, .. } => self.add(element),
            Type::Resource(resource) => {
                if let ResourceKind::Pointer { pointee: Some(pointee) } = &resource.kind {
                    self.add(pointee);
                }
            }
            Type::Struct(structure) if self.defined.insert(name(structure)) => {
                structure.fields.iter().for_each(|field| self.add(&field.ty));
                _ = writeln!(self.text, "struct {} {}", name(structure), body(structure));
            }
            _ => {}
        }
    }
}

/// A name that depends on the layout alone, since the cache keeps it while files move.
fn name(structure: &StructType) -> String {
    let digest = Sha256::digest(body(structure));
    let readable: String =
        Case::UpperCamel.apply(&names::short(&structure.name), "").chars().filter(char::is_ascii).collect();
    digest[..4].iter().fold(format!("c_{readable}_"), |name, byte| format!("{name}{byte:02x}"))
}

/// The members that C can declare with the same offsets, each with its index.
fn members(structure: &StructType) -> impl Iterator<Item = (usize, &spg_abi::Field)> {
    let mut end = 0;
    structure.fields.iter().enumerate().filter(move |(_, field)| {
        let fits = field.ty.size() > 0 && field.offset >= end && field.offset + field.ty.size() <= structure.size;
        end = if fits { field.offset + field.ty.size() } else { end };
        fits
    })
}

/// The struct's definition in C. What `alignas` or packing did to it is spelt out in bytes.
fn body(structure: &StructType) -> String {
    let (mut text, mut end) = ("{ ".to_owned(), 0_usize);
    for (index, field) in members(structure) {
        let (mut element, mut lengths, mut align) = declarator(&field.ty);
        if field.offset % align != 0 || align > structure.align {
            (element, lengths, align) = bytes(field.ty.size());
        }
        if end.next_multiple_of(align) != field.offset {
            _ = write!(text, "unsigned char gap{index}[{}]; ", field.offset - end);
        }
        _ = write!(text, "{element} member{index}{lengths}; ");
        end = field.offset + field.ty.size();
    }
    if end.next_multiple_of(structure.align.max(1)) < structure.size {
        _ = write!(text, "unsigned char tail[{}]; ", structure.size - end);
    }
    text + &format!("}} __attribute__((aligned({})));", structure.align.max(1))
}

fn bytes(size: usize) -> (String, String, usize) {
    ("unsigned char".to_owned(), format!("[{size}]"), 1)
}

/// A member's element type, array lengths and alignment.
fn declarator(ty: &Type) -> (String, String, usize) {
    match ty {
        &Type::Vector { scalar, lanes, .. } => {
            let element = match (scalar.class(), scalar.size()) {
                (Class::Float, 4) => "float",
                (Class::Float, 8) => "double",
                (_, 1) => "unsigned char",
                (_, 2) => "unsigned short",
                (_, 4) => "unsigned int",
                _ => "unsigned long long",
            };
            (element.to_owned(), if lanes == 1 { String::new() } else { format!("[{lanes}]") }, scalar.size())
        }
        Type::Enum(enumeration) => declarator(&Type::packed(spg_abi::Dtype::of(enumeration.scalar))),
        Type::Array { element, length, stride } if *stride == element.size() => {
            let (element, lengths, align) = declarator(element);
            (element, format!("[{length}]{lengths}"), align)
        }
        Type::Struct(structure) => (format!("struct {}", name(structure)), String::new(), structure.align.max(1)),
        Type::Resource(_) => ("unsigned long long".to_owned(), String::new(), 8),
        _ => bytes(ty.size()),
    }
}

/// The struct as bindgen declared it, in the module `__layout` of the file that defines it.
pub(super) struct Bound {
    pub(super) size: TokenStream,
    /// The offset of each field.
    pub(super) offsets: Vec<TokenStream>,
    /// Holds bindgen's layout to the one that was checked against the PTX.
    pub(super) assertions: TokenStream,
}

pub(super) fn bound(structure: &StructType) -> Bound {
    let name: Ident = names::ident(&name(structure));
    let size = quote!(::core::mem::size_of::<__layout::#name>());
    let reflected: Vec<_> = structure.fields.iter().map(|field| literal(field.offset)).collect();
    let mut offsets: Vec<TokenStream> = reflected.iter().map(|offset| quote!(#offset)).collect();
    let mut checks = Vec::new();
    for (index, _) in members(structure) {
        let (member, expected) = (format_ident!("member{index}"), &reflected[index]);
        offsets[index] = quote!(::core::mem::offset_of!(__layout::#name, #member));
        let offset = &offsets[index];
        checks.push(quote!(::core::assert!(#offset == #expected);));
    }
    let expected = literal(structure.size);
    Bound { assertions: quote!(const _: () = { ::core::assert!(#size == #expected); #(#checks)* };), size, offsets }
}
