//! From libclang's types to the interface's.

use std::collections::BTreeSet;

use clang_sys::*;
use spg_abi::{Class, EnumType, ResourceKind, ResourceType, Scalar, Type};

use crate::cuda::clang;
use crate::cuda::ptx::without_hidden_namespaces;

/// Limits on one parameter's type, whose description can grow exponentially with its source.
const MAX_DEPTH: usize = 24;
const MAX_PARTS: usize = 20_000;

/// Why a type has no description.
pub(super) enum Problem {
    /// No launch could fill it safely.
    Refused(String),
    /// libclang did not see what nvcc saw.
    NotUnderstood(String),
}

impl Problem {
    /// Puts the subject before the reason: `name`, or `otherwise` if that is empty.
    pub(super) fn within(self, otherwise: &str, name: &str) -> Self {
        let subject = if name.is_empty() { otherwise.to_owned() } else { format!("`{name}`") };
        match self {
            Self::Refused(reason) => Self::Refused(format!("{subject} {reason}")),
            Self::NotUnderstood(reason) => Self::NotUnderstood(format!("{subject} {reason}")),
        }
    }

    pub(super) fn unknown(ty: clang::Type) -> Self {
        Self::NotUnderstood(format!("needs the type `{}`, whose size libclang does not know", ty.spelling()))
    }
}

#[derive(Default)]
pub(super) struct Reader {
    /// Whether bfloat16 is a number and a union of like members is its first.
    pub(super) is_exact: bool,
    /// Instances of templates that were pointed to but had no layout.
    pub(super) incomplete: BTreeSet<String>,
    /// Whether this is behind a pointer. Pointers there are not followed, which also ends linked lists.
    is_behind_pointer: bool,
    /// How many types enclose this one, and how many have been read since the outermost.
    depth: usize,
    parts: usize,
}

impl Reader {
    pub(super) fn new(is_exact: bool) -> Self {
        Self { is_exact, ..Self::default() }
    }

    /// As [`Self::value`], but an array is a pointer.
    pub(super) fn parameter(&mut self, ty: clang::Type) -> Result<Type, Problem> {
        match ty.canonical().kind() {
            CXType_ConstantArray | CXType_IncompleteArray => {
                Ok(self.pointer(part(ty, clang::Type::element), ty.is_const()))
            }
            _ => self.value(ty),
        }
    }

    pub(super) fn value(&mut self, ty: clang::Type) -> Result<Type, Problem> {
        self.parts = if self.depth == 0 { 0 } else { self.parts + 1 };
        if self.depth > MAX_DEPTH || self.parts > MAX_PARTS {
            return Err(Problem::Refused(format!(
                "has a type that nests more than {MAX_DEPTH} deep or has more than {MAX_PARTS} members"
            )));
        }
        self.depth += 1;
        let described = self.describe(ty);
        self.depth -= 1;
        described
    }

    fn describe(&mut self, ty: clang::Type) -> Result<Type, Problem> {
        if let Some(kind) = handle(ty) {
            let writes = !matches!(kind, ResourceKind::TextureObject { .. });
            return Ok(Type::Resource(ResourceType { kind, writes, descriptor: None }));
        }
        let canonical = ty.canonical();
        if let Some(scalar) = scalar(canonical) {
            return Ok(vector(scalar, 1));
        }
        let is_function = matches!(canonical.pointee().kind(), CXType_FunctionProto | CXType_FunctionNoProto);
        let size = canonical.size().ok_or_else(|| Problem::unknown(ty));
        match canonical.kind() {
            CXType_Pointer | CXType_LValueReference | CXType_RValueReference if !is_function => {
                Ok(self.pointer(part(ty, clang::Type::pointee), canonical.pointee().is_const()))
            }
            CXType_Pointer | CXType_LValueReference | CXType_RValueReference | CXType_MemberPointer => {
                Err(Problem::Refused(
                    "holds a pointer to a function or member; pass an enum and switch on it in the kernel".into(),
                ))
            }
            CXType_ConstantArray | CXType_IncompleteArray => {
                let element = self.value(part(ty, clang::Type::element))?;
                Ok(Type::Array {
                    stride: element.size(),
                    length: canonical.length().unwrap_or(0),
                    element: element.into(),
                })
            }
            CXType_Enum => enumeration(canonical).ok_or_else(|| Problem::unknown(ty)),
            CXType_Record => self.record(canonical, size?),
            _ => Ok(Type::Opaque { name: name(canonical), size: size? }),
        }
    }

    fn pointer(&mut self, pointee: clang::Type, is_const: bool) -> Type {
        let mut described = None;
        if !self.is_behind_pointer {
            let canonical = pointee.canonical();
            if canonical.size().is_none() && canonical.declaration().template().is_some() {
                self.incomplete.insert(name(canonical));
            }
            self.is_behind_pointer = true;
            described = self.value(pointee).ok().filter(|pointee| pointee.size() > 0).map(Box::new);
            self.is_behind_pointer = false;
        }
        let writes = !is_const && !pointee.is_const();
        Type::Resource(ResourceType { kind: ResourceKind::Pointer { pointee: described }, writes, descriptor: None })
    }
}

/// The name with its namespaces and without its qualifiers. A type that has none gets `Unnamed`.
pub(super) fn name(canonical: clang::Type) -> String {
    let spelling = without_hidden_namespaces(&canonical.spelling());
    let mut name = spelling.as_str();
    while let Some(rest) =
        ["const ", "volatile ", "struct ", "enum ", "union "].iter().find_map(|it| name.strip_prefix(it))
    {
        name = rest;
    }
    match name.find("(unnamed").or_else(|| name.find("(anonymous")) {
        Some(at) => format!("{}Unnamed", &name[..at]),
        None => name.to_owned(),
    }
}

pub(super) fn vector(scalar: Scalar, lanes: usize) -> Type {
    Type::Vector { scalar, lanes, lane_size: scalar.size() }
}

pub(super) fn scalar(canonical: clang::Type) -> Option<Scalar> {
    let by_size = |sizes: [Scalar; 4]| sizes.into_iter().find(|scalar| Some(scalar.size()) == canonical.size());
    match canonical.kind() {
        CXType_Bool => Some(Scalar::Bool),
        CXType_Float => Some(Scalar::Float),
        CXType_Double => Some(Scalar::Double),
        CXType_Half | CXType_Float16 => Some(Scalar::Half),
        CXType_Char_U..=CXType_ULongLong => by_size([Scalar::Uchar, Scalar::Ushort, Scalar::Uint, Scalar::Uint64]),
        CXType_Char_S..=CXType_LongLong => by_size([Scalar::Char, Scalar::Short, Scalar::Int, Scalar::Int64]),
        _ => None,
    }
}

/// `ty`, then each type that it is another name for.
fn aliases(ty: clang::Type) -> impl Iterator<Item = clang::Type> {
    std::iter::successors(Some(ty), |ty| match ty.kind() {
        CXType_Elaborated => Some(ty.named()),
        CXType_Typedef => Some(ty.declaration().aliased_type()),
        _ => None,
    })
}

/// The pointee or element, with its typedefs where they can be had.
fn part<'a>(ty: clang::Type<'a>, of: fn(clang::Type<'a>) -> clang::Type<'a>) -> clang::Type<'a> {
    aliases(ty).map(of).find(|part| part.kind() != CXType_Invalid).unwrap_or_else(|| of(ty.canonical()))
}

/// What the toolkit's typedefs of `unsigned long long` stand for.
fn handle(ty: clang::Type) -> Option<ResourceKind> {
    aliases(ty).filter(|alias| alias.kind() == CXType_Typedef).find_map(|alias| match &*alias.declaration().name() {
        "cudaTextureObject_t" | "CUtexObject" => Some(ResourceKind::TextureObject { rank: None, read: None }),
        "cudaSurfaceObject_t" | "CUsurfObject" => Some(ResourceKind::SurfaceObject { rank: None }),
        "CUdeviceptr" => Some(ResourceKind::Pointer { pointee: None }),
        _ => None,
    })
}

fn enumeration(canonical: clang::Type) -> Option<Type> {
    let declaration = canonical.declaration();
    let scalar = scalar(declaration.integer_type().canonical())?;
    let constants = declaration.children().into_iter().filter(|child| child.kind() == CXCursor_EnumConstantDecl);
    let variants: Vec<_> = constants.map(|it| (it.name(), it.enum_value(scalar.class() == Class::Signed))).collect();
    // One without names, such as `std::byte`, is a number.
    Some(if variants.is_empty() {
        vector(scalar, 1)
    } else {
        Type::Enum(EnumType { name: name(canonical), scalar, variants })
    })
}
