//! What both derives ask of their struct.

use syn::{Data, DeriveInput, Field, Fields, Ident};

/// The named fields, of which there must be at least one.
pub(crate) fn named<'a>(item: &'a DeriveInput, derive: &str) -> syn::Result<Vec<(&'a Ident, &'a Field)>> {
    if let Some(lifetime) = item.generics.lifetimes().next() {
        return Err(syn::Error::new_spanned(
            lifetime,
            format!("a struct that derives `{derive}` owns its resources; remove the lifetime"),
        ));
    }
    match &item.data {
        Data::Struct(data) if matches!(data.fields, Fields::Named(_)) && !data.fields.is_empty() => {
            Ok(data.fields.iter().filter_map(|field| Some((field.ident.as_ref()?, field))).collect())
        }
        _ => Err(syn::Error::new_spanned(
            &item.ident,
            format!("`{derive}` needs a struct with named fields, since ports go by name"),
        )),
    }
}
