//! Finds the RenderVars that a user asks for, in however many products.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use spg_runtime::{Error, Result};

use super::mistake::{listed, mistake};
use super::products::{Product, Products, publishes, source_name};
use super::usd::Prim;

/// An output of a run.
pub(super) struct Wanted<'a> {
    /// What the user calls it: its `sourceName` or its path.
    pub(super) name: &'a str,
    pub(super) var: &'a Arc<Prim>,
    pub(super) product: &'a Product,
}

/// The outputs `names` or, with none, all. A name is first looked for in the `chosen` product.
pub(super) fn find<'a>(products: &'a Products, chosen: Option<&str>, names: &'a [String]) -> Result<Vec<Wanted<'a>>> {
    let names: Vec<&str> = names.iter().map(|name| without_channel(products, name)).collect();
    let all: Vec<&Product> = products.all.iter().collect();
    let likely = match chosen {
        Some(chosen) => vec![products.called(chosen)?],
        None => {
            let computing = narrowed(&all, Product::computes);
            narrowed(&computing, |product| names.iter().all(|name| product.publishes(name)))
        }
    };
    if names.is_empty() {
        return everything(&likely);
    }
    // A choice that gives none of the outputs is a slip, which other products must not hide.
    let may_stray = chosen.is_none() || names.iter().any(|name| likely[0].listed.has(name));
    let find_one = |name: &'a str| {
        let strays = may_stray && !likely.iter().any(|product| product.own.has(name));
        one(if strays || name.starts_with('/') { &all } else { &likely }, name)
    };
    names.iter().copied().map(find_one).collect()
}

/// `Cloud` for `Cloud.Counts`, unless that is a RenderVar itself.
fn without_channel<'a>(products: &Products, name: &'a str) -> &'a str {
    let owner = name.rsplit_once('.').map(|(owner, _)| owner);
    owner.filter(|owner| !products.vars.has(name) && products.vars.has(owner)).unwrap_or(name)
}

/// Those that fit or, if none does, all.
fn narrowed<'a>(products: &[&'a Product], fits: impl Fn(&Product) -> bool) -> Vec<&'a Product> {
    let fitting: Vec<_> = products.iter().copied().filter(|product| fits(product)).collect();
    if fitting.is_empty() { products.to_vec() } else { fitting }
}

/// What each product publishes or, if that is nothing, lists. Outputs that share a name go by their paths.
fn everything<'a>(products: &[&'a Product]) -> Result<Vec<Wanted<'a>>> {
    let mut all = Vec::new();
    for &product in products {
        if product.listed.in_order.is_empty() {
            let nothing =
                mistake(format!("{} wants nothing", product.prim.path), "list its RenderVars in `rel orderedVars`");
            return Err(product.fault.clone().unwrap_or(nothing));
        }
        let computes = product.computes();
        for var in product.listed.in_order.iter().filter(|var| publishes(var) || !computes) {
            all.push(one(&[product], source_name(var))?);
        }
    }
    let mut seen = HashSet::new();
    all.retain(|wanted| seen.insert(&wanted.var.path));
    let mut uses = HashMap::<&str, usize>::new();
    for wanted in &all {
        *uses.entry(wanted.name).or_default() += 1;
    }
    for wanted in all.iter_mut().filter(|wanted| uses[wanted.name] > 1) {
        wanted.name = &wanted.var.path;
    }
    Ok(all)
}

/// The listed RenderVar called `name`. One that publishes wins over the input whose name it takes.
fn one<'a>(products: &[&'a Product], name: &'a str) -> Result<Wanted<'a>> {
    let in_product = |&product: &&'a Product| product.listed.called(name).map(move |var| Wanted { name, var, product });
    let mut found: Vec<Wanted> = products.iter().flat_map(in_product).collect();
    if found.iter().any(|it| publishes(it.var)) {
        found.retain(|it| publishes(it.var));
    }
    let Some(first) = found.first() else { return Err(absent(products, name)) };
    let is_together = |other: &Wanted| other.product.prim.path == first.product.prim.path;
    let is_rival = |other: &&Wanted| other.var.path != first.var.path && (publishes(other.var) || !is_together(other));
    match found.iter().find(is_rival) {
        None => first.product.fault.clone().map_or_else(|| Ok(found.swap_remove(0)), Err),
        Some(other) if is_together(other) => Err(mistake(
            format!("{} and {} both publish `{name}`", first.var.path, other.var.path),
            "give one another sourceName",
        )),
        Some(_) => Err(mistake(
            format!("it has several products with `{name}`: {}", listed(found.iter().map(|it| &it.product.prim.path))),
            format!("name it by its path, such as {}, or choose one (`--product`, `Scene::product`)", first.var.path),
        )),
    }
}

fn absent(products: &[&Product], name: &str) -> Error {
    if let Some(fault) = products.iter().find_map(|product| product.fault.clone()) {
        return fault;
    }
    if let Some((product, var)) = products.iter().find_map(|it| Some((&it.prim.path, it.own.called(name).next()?))) {
        return mistake(format!("{product} does not want `{name}`"), format!("add <{}> to its orderedVars", var.path));
    }
    let owner = if let [only] = products { &only.prim.path } else { "it" };
    let vars = products.iter().flat_map(|product| &product.listed.in_order);
    let offered = listed(vars.map(|var| if name.starts_with('/') { &var.path } else { source_name(var) }));
    mistake(format!("{owner} has no output `{name}`"), format!("it has: {offered}"))
}
