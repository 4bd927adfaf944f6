//! Composed prims as plain data.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use openusd::sdf::{self, FieldKey};
use openusd::usd::{Attribute, Stage};
use spg_runtime::Result;

use super::files::Files;
use super::timeline::Timeline;
use super::value::{Datum, convert};
use crate::scene::limits::{MAX_NESTING, MAX_PRIMS, too_many_prims};
use crate::scene::mistake::{mistake, wrong};

#[derive(Debug)]
pub(in crate::scene) struct Prim {
    pub(in crate::scene) path: String,
    pub(in crate::scene) type_name: String,
    pub(in crate::scene) properties: BTreeMap<String, Property>,
}

/// An attribute, or a relationship, whose value is then its targets.
#[derive(Debug)]
pub(in crate::scene) struct Property {
    pub(in crate::scene) type_name: String,
    pub(in crate::scene) connections: Vec<String>,
    pub(in crate::scene) timeline: Timeline,
}

impl Prim {
    pub(in crate::scene) fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// The value of a property that is not meant to vary.
    pub(in crate::scene) fn uniform(&self, name: &str) -> Option<&Datum> {
        self.properties.get(name)?.timeline.samples().next()
    }

    /// A token or string, unless it is empty.
    pub(in crate::scene) fn text(&self, name: &str) -> Option<&str> {
        match self.uniform(name)? {
            Datum::Token(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    /// A list of tokens, or a relationship's targets.
    pub(in crate::scene) fn texts(&self, name: &str) -> &[String] {
        match self.uniform(name) {
            Some(Datum::Texts(texts)) => texts,
            _ => &[],
        }
    }

    /// The prim at `path`, if there is an active one.
    pub(super) fn read(stage: &Stage, files: &Files, path: &str) -> Result<Option<Self>> {
        let Some(prim) = sdf::Path::new(path).ok().filter(is_prim_path).map(|path| stage.prim(path)) else {
            return Ok(None);
        };
        if !prim.is_valid().map_err(wrong)? || !prim.is_active().map_err(wrong)? {
            return Ok(None);
        }
        let mut properties = BTreeMap::new();
        for attribute in prim.attributes().map_err(wrong)? {
            let property = read_attribute(&attribute, files).map_err(|error| error.context(attribute.path()))?;
            properties.insert(property_name(attribute.path()), property);
        }
        for relationship in prim.relationships().map_err(wrong)? {
            let targets = relationship.targets().map_err(wrong)?.iter().map(ToString::to_string).collect();
            let timeline = Timeline::constant(Some(Datum::Texts(targets)));
            let property = Property { type_name: "rel".into(), connections: Vec::new(), timeline };
            properties.insert(property_name(relationship.path()), property);
        }
        let type_name = prim.type_name().map_err(wrong)?.map(String::from).unwrap_or_default();
        Ok(Some(Self { path: path.to_owned(), type_name, properties }))
    }
}

fn is_prim_path(path: &sdf::Path) -> bool {
    path.is_abs() && !path.is_property_path() && path.prim_element_count() <= MAX_NESTING
}

fn property_name(path: &sdf::Path) -> String {
    path.split_property().map(|(_, name)| name.to_owned()).unwrap_or_default()
}

fn read_attribute(attribute: &Attribute, files: &Files) -> Result<Property> {
    let type_name = attribute.type_name().map_err(wrong)?.map(String::from).unwrap_or_default();
    let connections = attribute.connections().map_err(wrong)?.iter().map(ToString::to_string).collect();
    let timeline = match catch_unwind(AssertUnwindSafe(|| read_timeline(attribute, &type_name, files))) {
        Ok(Ok(timeline)) => timeline,
        // openusd fails on these in a binary layer when they are empty.
        _ if matches!(&*type_name, "string[]" | "asset[]") => Timeline::constant(Some(Datum::Texts(Vec::new()))),
        Ok(Err(error)) => return Err(error.with_help("if the layer is binary, save it as .usda")),
        Err(panic) => resume_unwind(panic),
    };
    Ok(Property { type_name, connections, timeline })
}

/// The strongest layer with any value decides, and is what asset paths are relative to.
fn read_timeline(attribute: &Attribute, type_name: &str, files: &Files) -> Result<Timeline> {
    for (layer, path) in attribute.property_stack().map_err(wrong)? {
        let field = |key: FieldKey| {
            let Some(layer) = attribute.stage().layer(&layer) else { return Ok(None) };
            layer.data().try_field(&path, key.as_str()).map(|value| value.map(|it| it.into_owned())).map_err(wrong)
        };
        let convert = |value: sdf::Value| {
            convert(files.restore_sign(layer.as_ref(), value), type_name, layer.as_ref()).map_err(wrong)
        };
        if matches!(field(FieldKey::TimeSamples)?, Some(sdf::Value::TimeSamples(samples)) if !samples.is_empty()) {
            // Asked of the stage, which applies the layer's offset and scale.
            let samples = attribute.time_samples().map_err(wrong)?.unwrap_or_default().into_iter();
            return samples.map(|(time, it)| Ok((time, convert(it)?))).collect::<Result<_>>().map(Timeline::sampled);
        }
        if let Some(value) = field(FieldKey::Default)? {
            return convert(value).map(Timeline::constant);
        }
    }
    Ok(Timeline::default())
}

/// The paths of the active, defined prims of the types `wanted`, in the order of the scene. Materials are skipped.
pub(super) fn find(stage: &Stage, wanted: &[&str]) -> Result<Vec<String>> {
    let (mut found, mut count) = (Vec::new(), 0);
    let roots = stage.root_prims().map_err(wrong)?;
    let mut pending: Vec<_> = roots.iter().rev().map(|name| (stage.prim(format!("/{}", name.as_str())), 1)).collect();
    while let Some((prim, depth)) = pending.pop() {
        count += 1;
        if count > MAX_PRIMS {
            return Err(too_many_prims());
        }
        if depth > MAX_NESTING {
            return Err(mistake(format!("its prims nest over the limit of {MAX_NESTING} levels"), "flatten the scene"));
        }
        let type_name = prim.type_name().map_err(wrong)?.map(String::from).unwrap_or_default();
        let is_class = prim.specifier().map_err(wrong)? == Some(sdf::Specifier::Class);
        if is_class || type_name == "Material" || !prim.is_active().map_err(wrong)? {
            continue;
        }
        if wanted.contains(&type_name.as_str()) {
            found.push(prim.path().to_string());
        }
        pending.extend(prim.children().map_err(wrong)?.into_iter().rev().map(|child| (child, depth + 1)));
    }
    Ok(found)
}
