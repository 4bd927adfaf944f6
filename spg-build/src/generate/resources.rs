//! The field types of resources, which are named for what the kernel declares and does.

use proc_macro2::TokenStream;
use quote::quote;
use spg_abi::{Class, Rank, ResourceKind, ResourceType, Type};

/// `element_type` gives the Rust type of a buffer's elements from their type and stride.
pub(super) fn field_type(
    resource: &ResourceType,
    element_type: impl FnOnce(&Type, usize) -> TokenStream,
) -> TokenStream {
    let by_access = |reads: TokenStream, writes: TokenStream| if resource.writes { writes } else { reads };
    let access = by_access(quote!(::spg::bind::ReadOnly), quote!(::spg::bind::ReadWrite));
    match &resource.kind {
        ResourceKind::Pointer { pointee } => {
            let element = match pointee {
                Some(pointee) if pointee.size() > 0 => element_type(pointee, pointee.size()),
                _ => quote!(::spg::bind::AnyElement),
            };
            quote!(::spg::cuda::Pointer<'a, #element, #access>)
        }
        ResourceKind::TextureObject { rank, read } => {
            let (rank, read) = (rank_marker(*rank), read_marker(*read));
            quote!(::spg::cuda::TextureObject<'a, #rank, #read>)
        }
        ResourceKind::SurfaceObject { rank } => {
            let rank = rank_marker(*rank);
            quote!(::spg::cuda::SurfaceObject<'a, #rank, #access>)
        }
        ResourceKind::Texture { rank, read } => {
            let name = by_access(quote!(Texture), quote!(RWTexture));
            let (rank, read) = (rank_marker(Some(*rank)), read_marker(Some(*read)));
            quote!(::spg::slang::#name<'a, #rank, #read>)
        }
        kind if kind.is_geometry() => quote!(::spg::slang::StructuredBuffer<'a, ::spg::slang::GeometryRow>),
        ResourceKind::StructuredBuffer { element, stride } => {
            let name = by_access(quote!(StructuredBuffer), quote!(RWStructuredBuffer));
            let element = element_type(element, *stride);
            quote!(::spg::slang::#name<'a, #element>)
        }
        ResourceKind::ByteAddressBuffer => {
            let name = by_access(quote!(ByteAddressBuffer), quote!(RWByteAddressBuffer));
            quote!(::spg::slang::#name<'a>)
        }
        ResourceKind::TypedBuffer { read } => {
            let (name, read) = (by_access(quote!(Buffer), quote!(RWBuffer)), read_marker(Some(*read)));
            quote!(::spg::slang::#name<'a, #read>)
        }
        ResourceKind::Sampler => quote!(::spg::slang::SamplerState),
    }
}

fn rank_marker(rank: Option<Rank>) -> TokenStream {
    match rank {
        None => quote!(::spg::bind::AnyRank),
        Some(Rank::Linear) => quote!(::spg::bind::LinearMemory),
        Some(Rank::Tex1D) => quote!(::spg::backing::Tex1D),
        Some(Rank::Tex2D) => quote!(::spg::backing::Tex2D),
        Some(Rank::Tex3D) => quote!(::spg::backing::Tex3D),
        Some(Rank::Layered1D) => quote!(::spg::backing::Layered1D),
        Some(Rank::Layered2D) => quote!(::spg::backing::Layered2D),
    }
}

fn read_marker(read: Option<Class>) -> TokenStream {
    match read {
        None => quote!(::spg::bind::AnyRead),
        Some(Class::Float) => quote!(::spg::bind::Float),
        Some(Class::Signed) => quote!(::spg::bind::Signed),
        Some(Class::Unsigned) => quote!(::spg::bind::Unsigned),
    }
}

/// Whether its Rust type needs a lifetime: it holds a resource other than a sampler.
pub(super) fn borrows(ty: &Type) -> bool {
    match ty {
        Type::Resource(resource) => resource.kind != ResourceKind::Sampler,
        Type::Array { element, .. } => borrows(element),
        Type::Struct(structure) => structure.fields.iter().any(|field| borrows(&field.ty)),
        _ => false,
    }
}

/// What a field's docs add to its declaration: how to bind it, and what its type could not settle.
pub(super) fn remark(ty: &Type) -> String {
    let ResourceType { kind, writes, .. } = match ty {
        Type::Resource(resource) => resource,
        Type::Opaque { .. } => return "spg knows only its size, so give its bytes.".to_owned(),
        _ => return String::new(),
    };
    let binder = match (kind, writes) {
        (ResourceKind::Sampler, _) => return "Make it with `Sampler::state`.".to_owned(),
        _ if kind.is_geometry() => return "Bind a `spg::rays::Geometry` with `.buffer()`.".to_owned(),
        (ResourceKind::TextureObject { rank: Some(Rank::Linear), .. }, _) => "linear_texture",
        (ResourceKind::TextureObject { .. }, _) | (ResourceKind::Texture { .. }, false) => "texture",
        (ResourceKind::SurfaceObject { .. }, false) => "surface_ref",
        (ResourceKind::SurfaceObject { .. } | ResourceKind::Texture { .. }, true) => "surface",
        (ResourceKind::TypedBuffer { .. }, false) => "typed",
        (ResourceKind::TypedBuffer { .. }, true) => "typed_mut",
        (_, false) => "buffer",
        (_, true) => "buffer_mut",
    };
    let unsettled = match kind {
        ResourceKind::TextureObject { rank: None, read: None } => "how it is used, so any texture is accepted",
        ResourceKind::TextureObject { rank: None, .. } | ResourceKind::SurfaceObject { rank: None } => {
            "its rank, so a texture of any rank is accepted"
        }
        ResourceKind::TextureObject { read: None, .. } => "how it is read, so any element is accepted",
        _ => return format!("Bind it with `.{binder}()`."),
    };
    format!("Bind it with `.{binder}()`. The kernel's body does not settle {unsettled}.")
}
