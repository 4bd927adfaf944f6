//! Doc comments as text.

use syn::{Attribute, Expr, Lit};

pub(crate) fn text(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
        _ => None,
    };
    attributes.iter().filter(|it| it.path().is_ident("doc")).filter_map(line).collect::<Vec<_>>().join("\n")
}
