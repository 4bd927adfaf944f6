//! A file's numeric constants as Rust constants.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use spg_abi::{Number, Scalar};
use syn::visit_mut::{self, VisitMut};

use super::catalog;
use super::docs::{self, Root};
use super::names::{self, Case, Namespace};
use crate::numeric::NumericConstant;

/// Call it after the launch structs and `__constant__` variables, whose names come first.
pub(super) fn items(constants: &[NumericConstant], namespace: &mut Namespace, root: &Root) -> TokenStream {
    let mut seen = HashSet::new();
    let constants: Vec<_> = constants.iter().filter(|constant| seen.insert(&constant.name)).collect();
    let mut namesakes = HashMap::<String, usize>::new();
    constants.iter().for_each(|constant| *namesakes.entry(names::short(&constant.name)).or_default() += 1);
    let wish = |name: &str| match names::short(name) {
        short if namesakes[&short] == 1 => names::verbatim(&short),
        _ => names::verbatim(&name.replace("::", "_")),
    };
    let wishes: Vec<_> = constants.iter().map(|constant| (&*constant.name, wish(&constant.name))).collect();
    let item = |(constant, name): (&&NumericConstant, Ident)| {
        let docs = docs::attributes(&[format!("{}{}.", docs::code(&constant.name), root.cite(&constant.location))]);
        let (ty, value) = (catalog::scalar(constant.scalar), value(constant.scalar, constant.value()));
        quote!(#docs pub const #name: #ty = #value;)
    };
    constants.iter().zip(namespace.claim_all(Case::ShoutySnake, &wishes)).map(item).collect()
}

fn value(scalar: Scalar, number: Number) -> TokenStream {
    let ty = catalog::scalar(scalar);
    let literal = match (scalar, number) {
        (Scalar::Bool, _) => return if number == Number::Integer(0) { quote!(false) } else { quote!(true) },
        (_, Number::Integer(integer)) => Literal::i128_unsuffixed(integer),
        (_, Number::Float(float)) if float.is_nan() => return quote!(#ty::NAN),
        (_, Number::Float(f64::INFINITY)) => return quote!(#ty::INFINITY),
        (_, Number::Float(f64::NEG_INFINITY)) => return quote!(#ty::NEG_INFINITY),
        (Scalar::Double, Number::Float(float)) => Literal::f64_unsuffixed(float),
        (_, Number::Float(float)) => Literal::f32_unsuffixed(float as f32),
    };
    if matches!(scalar, Scalar::Half | Scalar::Bfloat16) {
        quote!(#ty::from_f32_const(#literal))
    } else {
        quote!(#literal)
    }
}

/// Renames the variables of generated code that a constant would turn into patterns, as one called `value` would.
pub(super) fn keep_variables_apart(file: &mut syn::File) {
    let name = |item: &syn::Item| if let syn::Item::Const(it) = item { Some(it.ident.clone()) } else { None };
    Renamer { constants: file.items.iter().filter_map(name).collect(), renamed: HashSet::new() }.visit_file_mut(file);
}

struct Renamer {
    constants: HashSet<Ident>,
    /// The variables among them that have been declared so far.
    renamed: HashSet<Ident>,
}

impl Renamer {
    fn rename(&self, name: &mut Ident) {
        while self.constants.contains(name) {
            *name = format_ident!("{name}_");
        }
    }
}

impl VisitMut for Renamer {
    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        self.renamed.insert(pattern.ident.clone());
        self.rename(&mut pattern.ident);
    }

    fn visit_expr_path_mut(&mut self, expression: &mut syn::ExprPath) {
        if expression.path.get_ident().is_some_and(|name| self.renamed.contains(name)) {
            self.rename(&mut expression.path.segments[0].ident);
        }
        visit_mut::visit_expr_path_mut(self, expression);
    }
}
