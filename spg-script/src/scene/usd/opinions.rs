//! Reads a prim from the layers that have opinions about it.
//!
//! openusd composes the prim, but does not say which layer a value is from, nor rank defaults, time samples and
//! splines against each other as USD does.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use openusd::pcp::{Node, PrimIndex};
use openusd::sdf::{self, FieldKey, LayerOffset, Value, expr};
use openusd::usd::{Attribute, Stage};
use spg_abi::{Number, Numbers};
use spg_runtime::Result;

use super::files::SceneFiles;
use super::instances::{Place, dissolve_above};
use super::letters::restore;
use super::prim::{Prim, Property};
use super::text::ANIMATION_BLOCK;
use super::timeline::Timeline;
use super::value::{Datum, convert, dtype_named};
use super::{doubts, nodes, offsets, schemas, spline_formats, variants};
use crate::scene::limits::MAX_NESTING;
use crate::scene::mistake::{mistake, wrong};

/// A place in a layer that contributes to a prim.
struct Site<'a> {
    layer: String,
    node: &'a Node,
    /// From the layer's time to the stage's.
    offset: LayerOffset,
    /// Whether the layer names value clips for the prim or one above it.
    has_clips: bool,
}

struct Reader<'a> {
    stage: &'a Stage,
    files: &'a SceneFiles,
    place: &'a Place,
    index: &'a PrimIndex,
    /// Strongest first.
    sites: Vec<Site<'a>>,
}

/// An active prim as openusd has it. That holds until the next edit of a layer.
pub(super) struct Composed {
    on_stage: sdf::Path,
    pub(super) place: Place,
    pub(super) index: PrimIndex,
    /// A warning, if USD may compose it otherwise.
    doubt: Option<String>,
}

/// What to do about the instances above a prim.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Instances {
    /// There are none.
    None,
    Dissolve,
    /// That is an edit, after which openusd composes much of the stage anew.
    DissolveIfInDoubt,
}

/// The prim at `path`, if there is an active one.
pub(super) fn read_prim(stage: &Stage, files: &SceneFiles, path: &str) -> Result<Option<Prim>> {
    let Some(on_stage) = sdf::Path::new(path).ok().filter(is_prim_path) else { return Ok(None) };
    Composed::at(stage, &on_stage, Instances::Dissolve)?
        .map(|composed| composed.read(stage, files, |_| true))
        .transpose()
}

impl Composed {
    /// Corrects the layers until openusd composes the prim as USD would.
    pub(super) fn at(stage: &Stage, on_stage: &sdf::Path, mut instances: Instances) -> Result<Option<Self>> {
        // Each correction may uncover variants nested in those before.
        let mut rounds = 0..MAX_NESTING;
        let (place, index, doubt) = loop {
            let place = match instances {
                Instances::None => Place::outside_instances(on_stage),
                Instances::Dissolve => dissolve_above(stage, on_stage).and_then(|()| Place::of(stage, on_stage))?,
                Instances::DissolveIfInDoubt => Place::of(stage, on_stage)?,
            };
            let index = stage.prim(place.path.clone()).prim_index().graph().map_err(wrong)?;
            if rounds.next().is_none() {
                let doubt =
                    "one layer comes into it with two lists of `variantSets`, and one is ignored; make them alike";
                break (place, index, Some(doubt.into()));
            }
            if !variants::follow_lists(stage, &index)? {
                let doubt = doubts::about(stage, &index, place.instance());
                if doubt.is_none() || instances != Instances::DissolveIfInDoubt {
                    break (place, index, doubt);
                }
                instances = Instances::Dissolve;
            }
        };
        let prim = stage.prim(place.path.clone());
        let is_there = prim.is_valid().map_err(wrong)? && prim.is_active().map_err(wrong)?;
        Ok(is_there.then(|| Self { on_stage: on_stage.clone(), place, index, doubt }))
    }

    /// The prim with just the properties that are `wanted`.
    pub(super) fn read(self, stage: &Stage, files: &SceneFiles, wanted: fn(&str) -> bool) -> Result<Prim> {
        let Self { on_stage, place, index, doubt } = self;
        let prim = stage.prim(place.path.clone());
        let reader = Reader { stage, files, place: &place, index: &index, sites: sites(stage, &index) };
        let mut relationships = prim.relationships().map_err(wrong)?;
        relationships.retain(|relationship| wanted(name_of(relationship.path())));
        let mut is_edited = false;
        for relationship in &relationships {
            for site in &reader.sites {
                is_edited |= gather_targets(stage, site, name_of(relationship.path()))?;
            }
        }
        if is_edited && let Some(anew) = Self::at(stage, &on_stage, Instances::Dissolve)? {
            return anew.read(stage, files, wanted);
        }
        let mut properties = BTreeMap::new();
        for attribute in prim.attributes().map_err(wrong)?.iter().filter(|it| wanted(name_of(it.path()))) {
            properties.insert(restore(name_of(attribute.path())), reader.property(attribute)?);
        }
        for relationship in relationships {
            let targets = Timeline::constant(Datum::Texts(reader.spelled(relationship.targets().map_err(wrong)?)));
            properties.insert(restore(name_of(relationship.path())), Property::new("rel", Ok(Some(targets))));
        }
        let type_name = prim.type_name().map_err(wrong)?.map(String::from).unwrap_or_default();
        schemas::add_fallbacks(&type_name, &mut properties, wanted);
        for applied in prim.api_schemas().map_err(wrong)? {
            schemas::add_fallbacks(applied.as_str(), &mut properties, wanted);
        }
        let is_xformable = schemas::is_a(&type_name, "Xformable").unwrap_or(true);
        Ok(Prim { path: on_stage.to_string(), type_name, is_xformable, properties, ignored: doubt })
    }
}

pub(super) fn is_prim_path(path: &sdf::Path) -> bool {
    path.is_abs() && !path.is_property_path() && path.prim_element_count() <= MAX_NESTING
}

fn name_of(property: &sdf::Path) -> &str {
    property.split_property().map_or("", |(_, name)| name)
}

fn sites<'a>(stage: &Stage, index: &'a PrimIndex) -> Vec<Site<'a>> {
    let site = |node: &'a Node, id, offset: LayerOffset| {
        let identifier = stage.layer_identifier(id)?;
        let layer = stage.layer(&identifier)?;
        let has_clips = node.path().ancestors().any(|path| layer.data().has_field(&path, FieldKey::Clips.as_str()));
        (has_clips || layer.data().has_spec(node.path())).then(|| {
            let offset = offsets::to_stage(stage, index, node).concatenate(&offset);
            Site { layer: identifier, node, offset, has_clips }
        })
    };
    let layers = |node| stage.node_layer_stack(node).into_iter().filter_map(move |(id, offset)| site(node, id, offset));
    index.nodes().flat_map(layers).collect()
}

/// Moves the targets that were spelled as connections for the parser to where they belong, if there are any.
fn gather_targets(stage: &Stage, site: &Site, name: &str) -> Result<bool> {
    let path = site.node.path().append_property(name).map_err(wrong)?;
    let [targets, connections] = [FieldKey::TargetPaths, FieldKey::ConnectionPaths].map(|key| key.as_str());
    let list = |key| nodes::field(&*stage.layer(&site.layer)?, &path, key)?.try_as_path_list_op();
    let (Some(mut all), Some(more)) = (list(targets), list(connections)) else { return Ok(false) };
    all.merge_op(more);
    let gather = |edit: &mut sdf::LayerEdit| {
        edit.data_mut().set_field(&path, targets, Value::PathListOp(all));
        edit.data_mut().erase_field(&path, connections);
        Ok(())
    };
    stage.layer_mut(&site.layer).map_or(Ok(false), |mut layer| layer.edit(gather)).map_err(wrong)
}

impl Reader<'_> {
    fn spelled(&self, targets: Vec<sdf::Path>) -> Vec<String> {
        targets.into_iter().map(|target| restore(self.place.on_stage(target).as_str())).collect()
    }

    fn property(&self, attribute: &Attribute) -> Result<Property> {
        let type_name = attribute.type_name().map_err(wrong)?.map(String::from).unwrap_or_default();
        let mut ignored = Vec::new();
        let authored = self.timeline(attribute, &mut ignored).map_err(|error| error.context(attribute.path()));
        let connections = self.spelled(attribute.connections().map_err(wrong)?);
        Ok(Property { connections, ignored, ..Property::new(&type_name, authored) })
    }

    /// The strongest site with any value decides.
    fn timeline(&self, attribute: &Attribute, ignored: &mut Vec<String>) -> Result<Option<Timeline>> {
        let mut may_vary = true;
        for site in &self.sites {
            let varying = if may_vary { self.varying(attribute, site, ignored)? } else { None };
            let default = self.field(attribute, site, FieldKey::Default.as_str())?;
            let blocks_animation =
                matches!(default, Some(Value::Value)) || self.field(attribute, site, ANIMATION_BLOCK)?.is_some();
            match (varying, default) {
                (Some(timeline), _) => return Ok(Some(timeline)),
                (_, Some(_)) if blocks_animation => may_vary = false,
                (_, Some(value)) => return Ok(self.datum(attribute, site, value, ignored)?.map(Timeline::constant)),
                (None, None) => {}
            }
            if site.has_clips && may_vary {
                ignored.push("value clips are ignored; if they hold its values, flatten the scene".into());
            }
        }
        Ok(None)
    }

    /// The time samples or else the spline of one site.
    fn varying(&self, attribute: &Attribute, site: &Site, ignored: &mut Vec<String>) -> Result<Option<Timeline>> {
        if let Some(Value::TimeSamples(samples)) = self.field(attribute, site, FieldKey::TimeSamples.as_str())?
            && !samples.is_empty()
        {
            let convert = |(time, value)| Ok((time, self.datum(attribute, site, value, ignored)?));
            let samples = samples.into_iter().map(convert).collect::<Result<_>>()?;
            return Ok(Some(Timeline::sampled(samples, site.offset)));
        }
        let spline = match self.field(attribute, site, "spline")? {
            None => return Ok(None),
            Some(Value::String(text)) => spline_formats::from_text(&restore(&text)),
            Some(Value::UcharVec(bytes)) => spline_formats::from_binary(&bytes),
            Some(_) => None,
        };
        let type_name = self.type_name(attribute, site)?;
        let dtype = dtype_named(&type_name).filter(|_| matches!(&*type_name, "half" | "float" | "double"));
        let timeline = spline.zip(dtype).map(|(spline, dtype)| Timeline::spline(spline, dtype, site.offset));
        if timeline.is_none() {
            let limit = "spg reads those of half, float and double that have no inner loop or loop boundary";
            ignored.push(format!("its spline is ignored: {limit}; bake it to time samples"));
        }
        Ok(timeline)
    }

    fn field(&self, attribute: &Attribute, site: &Site, field: &str) -> Result<Option<Value>> {
        let Some(layer) = self.stage.layer(&site.layer) else { return Ok(None) };
        let path = site.node.path().append_property(name_of(attribute.path())).map_err(wrong)?;
        let unreadable = |cause| mistake(cause, "spg cannot read this value from a binary layer; save it as .usda");
        Ok(layer.data().try_field(&path, field).map_err(unreadable)?.map(|value| value.into_owned()))
    }

    /// The type that `site` gives the attribute, which other sites may not.
    fn type_name(&self, attribute: &Attribute, site: &Site) -> Result<String> {
        let name = match self.field(attribute, site, FieldKey::TypeName.as_str())? {
            Some(Value::Token(name)) => Some(name),
            _ => attribute.type_name().map_err(wrong)?,
        };
        Ok(name.map(String::from).unwrap_or_default())
    }

    fn datum(
        &self,
        attribute: &Attribute,
        site: &Site,
        value: Value,
        ignored: &mut Vec<String>,
    ) -> Result<Option<Datum>> {
        let find = |written: &str| {
            let name = self.evaluate(written, site.node).unwrap_or_else(|cause| {
                ignored.push(format!("its expression {written} is ignored: {cause}"));
                written.to_owned()
            });
            self.files.asset(&name, Path::new(&site.layer))
        };
        let type_name = self.type_name(attribute, site)?;
        Ok(match convert(value, &type_name, find).map_err(wrong)? {
            Some(Datum::Numbers(times)) if type_name.starts_with("timecode") => {
                let moved = times.components().map(|time| Number::Float(site.offset.apply(time.to_f64())));
                Numbers::collect(times.dtype(), times.is_array(), moved).ok().map(Datum::Numbers)
            }
            other => other,
        })
    }

    /// The value of `name`, if it is an expression. A layer's variables win over those of the layers that it refers to.
    fn evaluate(&self, name: &str, node: &Node) -> Result<String, String> {
        if !expr::is_expression(name) {
            return Ok(name.to_owned());
        }
        let mut variables = HashMap::new();
        for node in nodes::chain(self.index, node) {
            let layer = self.stage.layer_identifier(node.layer_id()).and_then(|it| self.stage.layer(&it));
            if let Some(Ok(own)) = layer.as_ref().map(|layer| expr::read_expression_variables(layer.data())) {
                expr::compose_over(&mut variables, &own);
            }
        }
        let evaluated = expr::evaluate_string(name, &variables);
        // A variable may be unset if the expression allows for that.
        let is_unset = |variable: &&String| !variables.contains_key(*variable) && !name.contains("defined(");
        match (evaluated.errors.first(), evaluated.used_variables.iter().find(is_unset)) {
            (Some(cause), _) => Err(cause.clone()),
            (_, Some(variable)) => Err(format!("`expressionVariables` has no `{variable}`")),
            _ => Ok(evaluated.value.unwrap_or_default()),
        }
    }
}
