//! A scene's RenderProducts and RenderVars, and which belong together.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use spg_runtime::{Error, Result};

use super::mistake::{listed, wrong};
use super::usd::{Document, Prim};

/// The port of a RenderVar.
pub(super) const AOV: &str = "omni:rtx:aov";

pub(super) struct Products {
    pub(super) all: Vec<Product>,
    /// Every RenderVar of the scene.
    pub(super) vars: Vars,
    positions: HashMap<String, usize>,
}

pub(super) struct Product {
    pub(super) prim: Arc<Prim>,
    /// The RenderVars in its `orderedVars`.
    pub(super) listed: Vars,
    /// Those, and the ones that sit under it.
    pub(super) own: Vars,
    /// What is wrong with its `orderedVars`, which matters only if it is used.
    pub(super) fault: Option<Error>,
}

/// Some RenderVars, each once.
#[derive(Default)]
pub(super) struct Vars {
    pub(super) in_order: Vec<Arc<Prim>>,
    /// By path, and by `sourceName` without any `:-N`.
    by_key: HashMap<String, Vec<Arc<Prim>>>,
    paths: HashSet<String>,
}

/// The public name of a RenderVar.
pub(super) fn source_name(var: &Prim) -> &str {
    var.text("sourceName").unwrap_or(var.name())
}

/// Whether a RenderVar publishes something, rather than being an input.
pub(super) fn publishes(var: &Prim) -> bool {
    var.properties.get(AOV).is_some_and(|aov| !aov.connections.is_empty())
}

/// `Color:-2` as `Color` and 2.
pub(super) fn split_age(name: &str) -> (&str, usize) {
    match name.rsplit_once(":-") {
        Some((base, digits)) if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            (base, digits.parse().unwrap_or(usize::MAX))
        }
        _ => (name, 0),
    }
}

impl Vars {
    fn add(&mut self, var: &Arc<Prim>) {
        if self.paths.insert(var.path.clone()) {
            for key in HashSet::from([&var.path, split_age(source_name(var)).0]) {
                self.by_key.entry(key.to_owned()).or_default().push(var.clone());
            }
            self.in_order.push(var.clone());
        }
    }

    /// Those whose path or `sourceName` is `name`.
    pub(super) fn called(&self, name: &str) -> impl Iterator<Item = &Arc<Prim>> {
        self.of_any_age(split_age(name).0).filter(move |var| var.path == name || source_name(var) == name)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.called(name).next().is_some()
    }

    fn of_any_age(&self, name: &str) -> impl Iterator<Item = &Arc<Prim>> + use<'_> {
        self.by_key.get(name).into_iter().flatten()
    }
}

impl Products {
    pub(super) fn read(document: &Document) -> Result<Self> {
        let mut found = document.find(&["RenderProduct", "RenderVar"])?;
        // A layer of nothing but `over`s still runs by itself.
        if found.iter().any(|it| it.is_defined) {
            found.retain(|it| it.is_defined);
        }
        let mut products = Self { all: Vec::new(), vars: Vars::default(), positions: HashMap::new() };
        for prim in found.iter().filter_map(|it| document.prim(it.path.as_str()).transpose()) {
            let prim = prim?;
            if prim.type_name == "RenderProduct" {
                products.positions.insert(prim.path.clone(), products.all.len());
                products.all.push(Product::read(prim, document));
                continue;
            }
            products.vars.add(&prim);
            if let Some(position) = products.position_above(&prim.path) {
                products.all[position].own.add(&prim);
            }
        }
        for var in products.all.iter().flat_map(|product| &product.listed.in_order) {
            products.vars.add(var);
        }
        Ok(products)
    }

    /// The one product with this path or name.
    pub(super) fn called(&self, name: &str) -> Result<&Product> {
        let path = name.trim_end_matches('/');
        let mut named = self.all.iter().filter(|it| it.prim.path == path || it.prim.name() == path);
        named.next().filter(|_| named.next().is_none()).ok_or_else(|| {
            let known = listed(self.all.iter().map(|it| &it.prim.path));
            wrong(format!("`{name}` is not one of its products: {known}"))
        })
    }

    /// The product that a prim or a property sits under.
    pub(super) fn above(&self, path: &str) -> Option<&Product> {
        self.position_above(path).map(|position| &self.all[position])
    }

    /// Whether some product has all of these RenderVars.
    pub(super) fn are_together(&self, paths: &[&str]) -> bool {
        self.all.iter().any(|product| paths.iter().all(|path| product.own.has(path)))
    }

    /// The RenderVar whose past `var` is. It is looked for in the product of `var`, in those `nearby`, then anywhere.
    ///
    /// An input wins over what is published under its name, but that of another product does not count. If there is
    /// no present, the first RenderVar that reads the same past stands for the input.
    pub(super) fn present_of<'a>(&'a self, var: &'a Prim, nearby: impl Iterator<Item = &'a Product>) -> &'a Prim {
        let (name, _) = split_age(source_name(var));
        let present = |vars: &'a Vars| vars.called(name).min_by_key(|it| publishes(it));
        let own = self.above(&var.path).map(|product| &product.own);
        let counts = |it: &&Arc<Prim>| publishes(it) || own.is_none() || !self.are_together(&[&it.path]);
        let elsewhere = || nearby.map(|product| &product.own).chain([&self.vars]).find_map(present).filter(counts);
        let first_past = || own.unwrap_or(&self.vars).of_any_age(name).find(|it| !publishes(it));
        own.and_then(present).or_else(elsewhere).or_else(first_past).map_or(var, Arc::as_ref)
    }

    fn position_above(&self, path: &str) -> Option<usize> {
        path.rmatch_indices('/').find_map(|(end, _)| self.positions.get(&path[..end]).copied())
    }
}

impl Product {
    fn read(prim: Arc<Prim>, document: &Document) -> Self {
        let mut product = Self { prim: prim.clone(), listed: Vars::default(), own: Vars::default(), fault: None };
        for path in prim.texts("orderedVars") {
            let absent =
                || wrong(format!("{} lists <{path}> in orderedVars, but there is no such RenderVar", prim.path));
            match document.prim(path).and_then(|var| var.filter(|it| it.type_name == "RenderVar").ok_or_else(absent)) {
                Ok(var) => {
                    product.listed.add(&var);
                    product.own.add(&var);
                }
                Err(error) => drop(product.fault.get_or_insert(error)),
            }
        }
        product
    }

    /// Whether it lists a RenderVar that publishes something.
    pub(super) fn computes(&self) -> bool {
        self.listed.in_order.iter().any(|var| publishes(var))
    }

    pub(super) fn publishes(&self, name: &str) -> bool {
        self.listed.called(name).any(|var| publishes(var))
    }
}
