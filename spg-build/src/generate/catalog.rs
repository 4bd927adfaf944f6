//! The Rust type for each of a kernel's types. A struct that several files share is defined once, in the first.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use serde::{Deserialize, Serialize};
use spg_abi::{Class, Field, Language, Location, ResourceKind, ResourceType, Scalar, StructType, Type};

use super::codec::{self, literal};
use super::modules::ModulePath;
use super::names::{self, Case, Namespace};
use super::resources;

/// What a type is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Role {
    /// Part of a launch, where a resource is bound and borrowed.
    Argument,
    /// Part of a buffer or a constant, where a pointer is only its address.
    Stored,
}

/// A generated type.
pub(super) struct Definition {
    pub(super) key: Key,
    pub(super) home: Home,
    pub(super) name: Ident,
    /// The first of this crate's modules that has it, and its name there.
    pub(super) exported: Option<(ModulePath, Ident)>,
    pub(super) language: Language,
    /// The type where it was first met.
    pub(super) ty: Type,
    pub(super) kind: Kind,
    /// Its layout in CUDA, if it has one.
    pub(super) in_cuda: Option<Type>,
    /// Its layout in a Slang buffer, once one holds it.
    pub(super) stored: Option<Type>,
}

/// Where a type is defined.
pub(super) enum Home {
    Module(ModulePath),
    /// In the crate `name`, whose module has the Rust path `module`.
    Library {
        name: String,
        module: String,
    },
}

pub(super) enum Kind {
    Enum,
    /// With the Rust type of each field.
    Struct {
        fields: Vec<TokenStream>,
        borrows: bool,
    },
    /// A value of the Rust type `inner` in a layout that is not its own.
    Wrapper {
        inner: TokenStream,
        stride: usize,
    },
}

/// What makes two types the same Rust type.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Key {
    Own(Language, Type, Role),
    /// The name and members, wherever they were declared.
    Shared(Type),
    Wrapper(Type, usize),
}

/// Every generated type of a build.
pub(super) struct Catalog {
    pub(super) definitions: Vec<Definition>,
    /// Whether Slang structs that borrow resources are generic over the API.
    pub(super) slang_on_cuda: bool,
    indices: HashMap<Key, usize>,
    /// Whether languages and crates share types.
    shares: bool,
}

impl Catalog {
    pub(super) fn new(shares: bool) -> Self {
        Self { definitions: Vec::new(), indices: HashMap::new(), shares, slang_on_cuda: false }
    }

    /// Adds a type, unless there is one with its key. Returns the index of that key.
    pub(super) fn define(&mut self, definition: Definition) -> usize {
        *self.indices.entry(definition.key.clone()).or_insert_with(|| {
            self.definitions.push(definition);
            self.definitions.len() - 1
        })
    }

    /// slangc shows an enum as its integer, and the source does not always tell. Another declaration may.
    fn key_of(&self, outline: Type, language: Language) -> Key {
        let key = Key::Shared(outline.clone());
        if language == Language::Cuda || self.indices.contains_key(&key) {
            return key;
        }
        let is_meant = |known: &&Definition| matches!(&known.key, Key::Shared(other) if is_blurred(&outline, other));
        self.definitions.iter().find(is_meant).map_or(key, |known| known.key.clone())
    }

    /// The key under which a struct or enum is shared, if it can be.
    fn shared_key(&self, ty: &Type, language: Language, role: Role) -> Option<Key> {
        let binds = ty.holds_resources() && (role == Role::Argument || language == Language::Slang);
        let key = (self.shares && !binds).then(|| self.key_of(outline(ty, false), language))?;
        // Slang code writes a struct member by member, but CUDA code relies on the type's own layout.
        let fits = |known: &Definition| known.in_cuda.as_ref().is_some_and(|it| outline(it, true) == outline(ty, true));
        let known = self.indices.get(&key).filter(|_| language == Language::Cuda && matches!(ty, Type::Struct(_)));
        known.is_none_or(|&index| fits(&self.definitions[index])).then_some(key)
    }
}

/// The types that one file's module can name.
pub(super) struct Scope<'a> {
    catalog: &'a mut Catalog,
    module: ModulePath,
    language: Language,
    pub(super) namespace: Namespace,
    /// The launch struct being generated, after which a second version of a struct is named.
    pub(super) user: String,
    names: HashMap<usize, Ident>,
    /// `use` items for the types that other modules define.
    pub(super) imports: Vec<TokenStream>,
}

pub(super) fn scalar(scalar: Scalar) -> TokenStream {
    match scalar {
        Scalar::Bool => quote!(bool),
        Scalar::Char => quote!(i8),
        Scalar::Uchar => quote!(u8),
        Scalar::Short => quote!(i16),
        Scalar::Ushort => quote!(u16),
        Scalar::Int => quote!(i32),
        Scalar::Uint => quote!(u32),
        Scalar::Int64 => quote!(i64),
        Scalar::Uint64 => quote!(u64),
        Scalar::Half => quote!(::spg::types::f16),
        Scalar::Bfloat16 => quote!(::spg::types::bf16),
        Scalar::Float => quote!(f32),
        Scalar::Double => quote!(f64),
    }
}

fn array(element: &TokenStream, length: usize) -> TokenStream {
    let length = literal(length);
    quote!([#element; #length])
}

impl<'a> Scope<'a> {
    pub(super) fn new(catalog: &'a mut Catalog, module: ModulePath, language: Language) -> Self {
        let (namespace, user, names, imports) = Default::default();
        Self { catalog, module, language, namespace, user, names, imports }
    }

    pub(super) fn rust_type(&mut self, ty: &Type, role: Role) -> TokenStream {
        match *ty {
            Type::Vector { scalar: lane, lanes: 1, .. } => scalar(lane),
            Type::Vector { .. } | Type::Matrix { .. } if ty.dtype().is_some() => {
                let name = names::ident(&ty.to_string());
                quote!(::spg::types::#name)
            }
            Type::Vector { scalar: lane, lanes, .. } => array(&scalar(lane), lanes),
            Type::Matrix { scalar: entry, rows, columns, .. } => array(&array(&scalar(entry), columns), rows),
            Type::Array { ref element, length, .. } => array(&self.rust_type(element, role), length),
            Type::Opaque { size, .. } => array(&quote!(u8), size),
            Type::Resource(_) if role == Role::Stored => quote!(::spg::cuda::DeviceAddress),
            Type::Resource(ref resource) => resources::field_type(resource, |ty, stride| self.element(ty, stride)),
            Type::Enum(ref enumeration) => {
                let own = || Key::Own(self.language, ty.clone(), Role::Stored);
                let key = self.catalog.shared_key(ty, self.language, role).unwrap_or_else(own);
                let name = self.intern(key, ty, &enumeration.name, Kind::Enum).1;
                quote!(#name)
            }
            Type::Struct(ref structure) => self.structure(ty, structure, role).1,
        }
    }

    fn structure(&mut self, ty: &Type, structure: &StructType, role: Role) -> (usize, TokenStream) {
        let fields = structure.fields.iter().map(|field| self.rust_type(&field.ty, role)).collect();
        let role = role_of(ty, role);
        let borrows = role == Role::Argument && resources::borrows(ty);
        let own = || Key::Own(self.language, essence(ty, self.language == Language::Cuda, role), role);
        let key = self.catalog.shared_key(ty, self.language, role).unwrap_or_else(own);
        let (index, name) = self.intern(key, ty, &structure.name, Kind::Struct { fields, borrows });
        (index, if borrows { quote!(#name<'a>) } else { quote!(#name) })
    }

    /// The Rust type of a buffer's elements, whose `Element` impl has this very layout.
    pub(super) fn element(&mut self, ty: &Type, stride: usize) -> TokenStream {
        let inner = self.rust_type(ty, Role::Stored);
        let is_plain_bool = matches!(ty, Type::Vector { lanes: 1, .. });
        if codec::is_element(ty, self.language) && ty.size() == stride {
            return inner;
        } else if codec::is_element(ty, self.language) || is_plain_bool {
            let stride = literal(stride);
            return quote!(::spg::Padded<#inner, #stride>);
        }
        let layout = essence(ty, true, Role::Stored);
        if let Type::Struct(structure) = ty {
            let index = self.structure(ty, structure, Role::Stored).0;
            let Definition { home, stored, .. } = &mut self.catalog.definitions[index];
            if matches!(home, Home::Module(_)) {
                stored.get_or_insert_with(|| ty.clone());
            }
            if stored.as_ref().is_some_and(|stored| stored.size() == stride && offsets(stored) == offsets(ty)) {
                return inner;
            }
        }
        let (_, name) =
            self.intern(Key::Wrapper(layout, stride), ty, &format!("{ty} element"), Kind::Wrapper { inner, stride });
        quote!(#name)
    }

    /// Defines or imports a type, unless this module has it already. Returns its index and its name here.
    fn intern(&mut self, key: Key, ty: &Type, name: &str, kind: Kind) -> (usize, Ident) {
        let known = self.catalog.indices.get(&key).copied();
        if let Some((index, name)) = known.and_then(|index| Some((index, self.names.get(&index)?))) {
            return (index, name.clone());
        }
        let local = self.claim_name(name, &kind);
        let index = self.catalog.define(Definition {
            key,
            home: Home::Module(self.module.clone()),
            name: local.clone(),
            exported: None,
            language: self.language,
            ty: ty.clone(),
            kind,
            in_cuda: (self.language == Language::Cuda).then(|| ty.clone()),
            stored: None,
        });
        let Definition { home, name, exported, .. } = &mut self.catalog.definitions[index];
        exported.get_or_insert_with(|| (self.module.clone(), local.clone()));
        if known.is_some() {
            let path = match home {
                Home::Module(home) => self.module.to(home),
                Home::Library { module, .. } => module.parse().unwrap_or_default(),
            };
            let alias = (*name != local).then(|| quote!(as #local));
            self.imports.push(quote!(pub use #path::#name #alias;));
        }
        self.names.insert(index, local.clone());
        (index, local)
    }

    fn claim_name(&mut self, name: &str, kind: &Kind) -> Ident {
        let [short, qualified] = [&names::short(name), name].map(|name| Case::UpperCamel.apply(name, "Unnamed"));
        let stem = short.trim_end_matches('_');
        let last = match kind {
            Kind::Struct { borrows: true, .. } if self.user != short => format!("{stem}For{}", self.user),
            Kind::Enum => format!("{stem}Enum"),
            _ => format!("{stem}Struct"),
        };
        self.namespace.claim(Case::UpperCamel, &[short, qualified, last])
    }
}

/// A type with no resource in it is the same in either role.
fn role_of(ty: &Type, role: Role) -> Role {
    if ty.holds_resources() { role } else { Role::Stored }
}

fn offsets(ty: &Type) -> Vec<usize> {
    let mut offsets = Vec::new();
    ty.for_each_number(0, &mut |offset, _| offsets.push(offset));
    offsets
}

/// A type less all that its Rust type does not depend on: comments, descriptors and perhaps the layout.
fn essence(ty: &Type, keeps_layout: bool, role: Role) -> Type {
    let place = |bytes: usize| if keeps_layout { bytes } else { 0 };
    match ty.clone() {
        Type::Matrix { scalar, rows, columns, row_stride, column_stride } => {
            Type::Matrix { scalar, rows, columns, row_stride: place(row_stride), column_stride: place(column_stride) }
        }
        Type::Array { element, length, stride } => {
            Type::Array { element: Box::new(essence(&element, keeps_layout, role)), length, stride: place(stride) }
        }
        Type::Struct(StructType { name, location, size, align, fields, .. }) => {
            let field = |Field { name, offset, ty, .. }| {
                let (declaration, docs, location) = Default::default();
                Field { name, declaration, docs, location, offset: place(offset), ty: essence(&ty, keeps_layout, role) }
            };
            let location = Location { file: same_file(&location.file), ..location };
            let fields = fields.into_iter().map(field).collect();
            Type::Struct(StructType {
                name,
                docs: String::new(),
                location,
                size: place(size),
                align: place(align),
                fields,
            })
        }
        Type::Resource(_) if role == Role::Stored => Type::Opaque { name: "address".to_owned(), size: ty.size() },
        Type::Resource(ResourceType { kind, writes, .. }) => {
            let stored = |element: Box<Type>| Box::new(essence(&element, true, Role::Stored));
            let kind = match kind {
                ResourceKind::Pointer { pointee } => ResourceKind::Pointer { pointee: pointee.map(stored) },
                ResourceKind::StructuredBuffer { element, stride } => {
                    ResourceKind::StructuredBuffer { element: stored(element), stride }
                }
                other => other,
            };
            Type::Resource(ResourceType { kind, writes, descriptor: None })
        }
        other => other,
    }
}

/// A type's name and members, and perhaps their places, less where and in which language it was declared.
fn outline(ty: &Type, keeps_layout: bool) -> Type {
    fn strip(ty: &mut Type) {
        match ty {
            Type::Vector { scalar, lane_size, .. } => *lane_size = scalar.size(),
            Type::Array { element, .. } => strip(element),
            // C++ makes an enum unsigned where Slang makes it signed.
            Type::Enum(enumeration) if enumeration.scalar == Scalar::Uint => enumeration.scalar = Scalar::Int,
            Type::Struct(structure) => {
                (structure.location, structure.align) = Default::default();
                structure.fields.iter_mut().for_each(|field| strip(&mut field.ty));
            }
            _ => {}
        }
    }
    let mut outline = essence(ty, keeps_layout, Role::Stored);
    strip(&mut outline);
    outline
}

/// Whether `seen` is the outline `meant`, but for integers in place of some enums.
fn is_blurred(seen: &Type, meant: &Type) -> bool {
    match (seen, meant) {
        (Type::Vector { scalar, lanes: 1, .. }, Type::Enum(_)) => {
            scalar.class() != Class::Float && scalar.size() == meant.size()
        }
        (Type::Array { element, length, .. }, Type::Array { element: other, length: as_long, .. }) => {
            length == as_long && is_blurred(element, other)
        }
        (Type::Struct(seen), Type::Struct(meant)) => {
            let mut pairs = seen.fields.iter().zip(&meant.fields);
            (&seen.name, seen.fields.len()) == (&meant.name, meant.fields.len())
                && pairs.all(|(seen, meant)| seen.name == meant.name && is_blurred(&seen.ty, &meant.ty))
        }
        _ => seen == meant,
    }
}

/// One spelling for a header that files reach by different ways.
fn same_file(path: &str) -> String {
    std::fs::canonicalize(path).map_or_else(|_| path.to_owned(), |real| real.display().to_string())
}
