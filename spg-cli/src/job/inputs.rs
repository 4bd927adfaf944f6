//! The inputs on the command line, and how they reach a graph each frame.

use std::sync::Arc;

use spg::Graph;
use spg::io::Request;
use spg::named::{AnyComposite, AnyDevice, AnyPort, AnyResource, Payload};
use spg_abi::{Backing, Description, Dtype, Number, Numbers, Scalar, Shape, Value};

use super::context::{Context, Mode};
use crate::arguments::JobArguments;
use crate::failure::{Failure, Result};
use crate::values::{Assignment, Binding, Contents, FileName};

/// Every `--texture`, `--buffer` and `--set`.
pub(crate) struct Inputs {
    pub(super) resources: Vec<Source>,
    pub(super) values: Vec<Assignment>,
}

/// One `--texture` or `--buffer`.
#[derive(Clone)]
pub(super) struct Source {
    pub(super) name: String,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    File(FileName, Request),
    Described(Description),
}

/// An input of a graph that is a resource or a composite.
pub(super) struct Feed {
    name: String,
    /// What a composite calls itself.
    pub(super) title: Arc<str>,
    pub(super) port: AnyPort,
    device: AnyDevice,
    /// The resource or each channel, with what it holds now.
    parts: Vec<(Source, Option<AnyResource>)>,
    params: Vec<(Arc<str>, Value)>,
}

/// What follows `owner.` in `name`.
pub(super) fn member<'a>(name: &'a str, owner: &str) -> Option<&'a str> {
    name.strip_prefix(owner)?.strip_prefix('.')
}

impl Inputs {
    pub(crate) fn new(arguments: &JobArguments, mode: Mode) -> Result<Self> {
        let textures = arguments.textures.iter().map(|binding| Source::new(binding, None, mode));
        let buffers = arguments.buffers.iter().map(|binding| Source::new(binding, Some(Backing::Storage), mode));
        let mut inputs =
            Self { resources: textures.chain(buffers).collect::<Result<_>>()?, values: arguments.values.clone() };
        arguments.layers.iter().try_for_each(|layer| inputs.choose_layer(layer))?;
        let names: Vec<&str> = inputs.names().collect();
        for (index, name) in names.iter().enumerate() {
            if names[..index].contains(name) {
                return Err(Failure::usage(format!("the input `{name}` is given twice; give it once")));
            }
            if let Some(other) = names.iter().find(|other| member(other, name).is_some()) {
                return Err(Failure::usage(format!("`{name}` is given both whole and as a composite with `{other}`")));
            }
        }
        Ok(inputs)
    }

    fn choose_layer(&mut self, Assignment { name, text, .. }: &Assignment) -> Result {
        match self.resources.iter_mut().find(|source| source.name == *name).map(|source| &mut source.origin) {
            Some(Origin::File(_, request)) if request.layer.is_none() => request.layer = Some(text.clone()),
            Some(Origin::File(..)) => return Err(Failure::usage(format!("`{name}` is given two layers; give it one"))),
            _ => return Err(Failure::usage(format!("--layer names `{name}`, but no such input is given a file"))),
        }
        Ok(())
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.resources.iter().map(|it| it.name.as_str()).chain(self.values.iter().map(|it| it.name.as_str()))
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &FileName> {
        self.resources.iter().filter_map(|source| match &source.origin {
            Origin::File(name, _) => Some(name),
            Origin::Described(_) => None,
        })
    }

    /// What fills `port` with the input `name`. The channels of a composite start with those in `order`.
    pub(super) fn feed(&self, name: &str, order: &[String], port: AnyPort, device: AnyDevice) -> Feed {
        let sources =
            self.resources.iter().filter(|source| source.name == name || member(&source.name, name).is_some());
        let mut parts: Vec<_> = sources.map(|source| (source.clone(), None)).collect();
        let place = |source: &Source| order.iter().position(|channel| member(&source.name, name) == Some(channel));
        parts.sort_by_key(|(source, _)| place(source).unwrap_or(order.len()));
        let params = self.values.iter().filter_map(|it| Some((member(&it.name, name)?.into(), it.value.clone())));
        Feed { name: name.into(), title: name.into(), port, device, parts, params: params.collect() }
    }
}

impl Source {
    /// `backing` is `None` for a texture.
    fn new(binding: &Binding, backing: Option<Backing>, mode: Mode) -> Result<Self> {
        let Binding { name, contents, dtype } = binding.clone();
        let origin = match contents {
            Contents::File(file) => {
                let mut request = Request::default();
                request.backing = backing;
                request.dtype = dtype;
                Origin::File(file, request)
            }
            Contents::Size(sides) if mode == Mode::Check => Origin::Described(
                describe(sides, backing, dtype).map_err(|cause| Failure::usage(format!("input `{name}`: {cause}")))?,
            ),
            Contents::Size(_) => {
                return Err(Failure::usage(format!(
                    "input `{name}` needs a file; only `spg check` takes a size instead"
                )));
            }
        };
        Ok(Self { name, origin })
    }

    /// Brings `held` up to `frame`, and says whether it changed.
    fn refresh(
        &self,
        held: &mut Option<AnyResource>,
        device: &AnyDevice,
        frame: u64,
        context: &Context,
    ) -> spg::Result<bool> {
        match (&self.origin, &held) {
            (Origin::File(name, request), _) if held.is_none() || name.is_sequence() => {
                let array = spg::io::read(name.at(frame), request)?;
                for warning in &array.warnings {
                    context.warn_once(format!("{name}: {warning}"));
                }
                // The same resource again lets a frame be replayed.
                match held.as_ref().filter(|resource| *resource.description() == array.description) {
                    Some(resource) => resource.write(&array.bytes)?,
                    None => *held = Some(array.upload(device)?),
                }
            }
            (Origin::Described(description), None) => *held = Some(device.allocate(description)?),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// A texture's size is written width first, and a buffer's shape in memory order.
fn describe(
    mut sides: Vec<usize>,
    backing: Option<Backing>,
    dtype: Option<Dtype>,
) -> std::result::Result<Description, &'static str> {
    let dtype = dtype.ok_or("a size needs a dtype, as in 1920x1080:uchar4")?;
    let backing = match (backing, sides.len()) {
        (Some(buffer), _) => buffer,
        (None, 1) => Backing::Tex1D,
        (None, 2) => Backing::Tex2D,
        (None, 3) => Backing::Tex3D,
        (None, _) => return Err("a texture's size is WIDTH, WIDTHxHEIGHT or WIDTHxHEIGHTxDEPTH"),
    };
    if backing.is_texture() {
        sides.reverse();
    }
    Ok(Description { element: dtype.into(), backing, shape: Shape::new(&sides).ok_or("a buffer has at most 8 axes")? })
}

impl Feed {
    pub(super) fn fill(&mut self, graph: &mut Graph, frame: u64, context: &Context) -> Result {
        let mut has_changed = false;
        for (source, held) in &mut self.parts {
            let refreshed = source.refresh(held, &self.device, frame, context);
            has_changed |= refreshed.map_err(|error| error.context(format_args!("input `{}`", source.name)))?;
        }
        if has_changed {
            graph.feed(self.port, &self.payload())?;
        }
        Ok(())
    }

    /// What the last `fill` loaded.
    fn payload(&self) -> Payload {
        if let [(source, Some(resource))] = &self.parts[..]
            && source.name == self.name
        {
            return Payload::Resource(resource.clone());
        }
        let channel = |(source, held): &(Source, Option<AnyResource>)| {
            Some((member(&source.name, &self.name)?.into(), held.clone()?))
        };
        let channels: Vec<(Arc<str>, AnyResource)> = self.parts.iter().filter_map(channel).collect();
        let mut composite =
            AnyComposite { name: self.title.clone(), doc: "".into(), channels, params: self.params.clone() };
        add_lidar_capacity(&mut composite);
        Payload::Composite(Arc::new(composite))
    }
}

/// Gives a lidar's composite its `maxPoints`, unless it has them.
pub fn add_lidar_capacity(AnyComposite { channels, params, .. }: &mut AnyComposite) {
    const MAX_POINTS: &str = "maxPoints";
    if params.iter().all(|(name, _)| &**name != MAX_POINTS) {
        params.extend(lidar_capacity(channels).map(|capacity| (MAX_POINTS.into(), capacity)));
    }
}

/// A lidar's `maxPoints`, which its `Coordinates` of the shape {3, capacity} imply.
fn lidar_capacity(channels: &[(Arc<str>, AnyResource)]) -> Option<Value> {
    let (_, coordinates) = channels.iter().find(|(name, _)| &**name == "Coordinates")?;
    let &[3, capacity] = coordinates.description().shape.lengths() else { return None };
    Numbers::collect(Dtype::of(Scalar::Int), false, [Number::Integer(capacity as i128)]).ok().map(Value::Numbers)
}
