//! The fallback values of USD's own schemas, which openusd does not know.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use openusd::sdf::{self, FieldKey, Value};

use super::prim::Property;
use super::timeline::Timeline;
use super::value::{Asset, Datum, convert};

#[derive(Default)]
struct Schema {
    base: Option<String>,
    /// Each property's name, type and fallback.
    properties: Vec<(String, String, Timeline)>,
}

static SCHEMAS: LazyLock<HashMap<String, Schema>> = LazyLock::new(|| {
    let layer = openusd::usda::parse(include_str!("schemas.usda")).expect("the list of schemas parses");
    let mut schemas = HashMap::<String, Schema>::new();
    for (path, spec) in layer.iter() {
        let schema = schemas.entry(path.prim_path().as_str()[1..].to_owned()).or_default();
        let type_name = match spec.get(FieldKey::TypeName.as_str()) {
            Some(Value::Token(name)) => Some(name.as_str()),
            _ => None,
        };
        let Some((_, name)) = sdf::Path::split_property(path) else {
            schema.base = type_name.map(str::to_owned);
            continue;
        };
        let type_name = type_name.unwrap_or("rel");
        let datum = match spec.get(FieldKey::Default.as_str()) {
            Some(value) => convert(value.clone(), type_name, |_| Asset::default()).unwrap_or_default(),
            None => Some(Datum::Texts(Vec::new())),
        };
        schema.properties.extend(datum.map(|it| (name.to_owned(), type_name.to_owned(), Timeline::constant(it))));
    }
    schemas
});

/// The schema `name` and its bases, nearest first.
fn lineage(name: &str) -> impl Iterator<Item = (&'static String, &'static Schema)> {
    std::iter::successors(SCHEMAS.get_key_value(name), |(_, schema)| SCHEMAS.get_key_value(schema.base.as_ref()?))
}

/// Whether a type is `base` or derives from it, unless USD does not define the type.
pub(super) fn is_a(type_name: &str, base: &str) -> Option<bool> {
    SCHEMAS.contains_key(type_name).then(|| lineage(type_name).any(|(name, _)| name == base))
}

/// Adds the fallbacks of a prim's type, or of an applied schema such as `CollectionAPI:lights`. Earlier ones win.
pub(super) fn add_fallbacks(schema: &str, properties: &mut BTreeMap<String, Property>, wanted: fn(&str) -> bool) {
    let (schema, instance) = schema.split_once(':').unwrap_or((schema, ""));
    let declared = lineage(schema).flat_map(|(_, schema)| &schema.properties);
    for (name, type_name, fallback) in declared.filter(|(name, ..)| wanted(name)) {
        let name = name.replace("__INSTANCE_NAME__", instance);
        let property = properties.entry(name).or_insert_with(|| Property::new(type_name, Ok(None)));
        property.fallback.get_or_insert_with(|| fallback.clone());
    }
}
