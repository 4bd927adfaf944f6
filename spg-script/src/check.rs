//! Checking a script against descriptions of its inputs, with no device.

use std::any::Any;
use std::sync::Arc;

use spg_abi::{Backing, Description, Shape};
use spg_runtime::raw::{AnyComposite, NodeSpec, Payload, RawDevice, element_on};
use spg_runtime::{Element, Error, ErrorKind, Graph, Result, Texel, TextureSize};

use crate::input::{Input, unknown_type};
use crate::log::Level;
use crate::node::Wiring;
use crate::script::Script;

/// Descriptions of a script's inputs, for [`Script::check`].
///
/// A name with a dot, such as `Cloud.Counts`, is one channel or parameter of a composite.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    inputs: Vec<(String, Input)>,
    mistake: Option<Error>,
}

impl Inputs {
    /// No inputs yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a texture. The type of `size` gives its rank.
    #[must_use]
    pub fn texture<T: Texel>(self, name: &str, size: impl TextureSize) -> Self {
        fn backing<S: TextureSize>(_: S) -> Backing {
            <S::Backing as spg_runtime::backing::Backing>::KIND
        }
        self.resource::<T>(name, backing(size), size.into())
    }

    /// Adds a storage buffer.
    #[must_use]
    pub fn buffer<T: Element>(self, name: &str, shape: impl Into<Shape>) -> Self {
        self.resource::<T>(name, Backing::Storage, shape.into())
    }

    /// Adds a typed buffer, as a shader's `RWBuffer` makes.
    #[must_use]
    pub fn typed_buffer<T: Texel>(self, name: &str, shape: impl Into<Shape>) -> Self {
        self.resource::<T>(name, Backing::Typed, shape.into())
    }

    /// Adds a value: a dtype, a `Vec` of one, a `usize` or a `String`.
    #[must_use]
    pub fn value(self, name: &str, value: impl Any + Send + Sync) -> Self {
        match Payload::Host(Arc::new(value)).to_value() {
            Some(value) => self.with(name, Input::Value(value)),
            None => Self { mistake: Some(unknown_type(name)), ..self },
        }
    }

    fn resource<T: Element>(self, name: &str, backing: Backing, shape: Shape) -> Self {
        self.with(name, Input::Resource(Description { element: T::type_on(spg_abi::ApiKind::Cuda), backing, shape }))
    }

    fn with(mut self, name: &str, input: Input) -> Self {
        let Some((composite, part)) = name.split_once('.') else {
            self.inputs.push((name.to_owned(), input));
            return self;
        };
        let index = self.inputs.iter().position(|(name, _)| name == composite).unwrap_or_else(|| {
            let empty = Input::Composite { name: "".into(), doc: "".into(), channels: Vec::new(), params: Vec::new() };
            self.inputs.push((composite.to_owned(), empty));
            self.inputs.len() - 1
        });
        match (&mut self.inputs[index].1, input) {
            (Input::Composite { channels, .. }, Input::Resource(description)) => {
                channels.push((part.into(), description))
            }
            (Input::Composite { params, .. }, Input::Value(value)) => params.push((part.into(), value)),
            _ => {
                self.mistake = Some(Error::new(
                    ErrorKind::Invalid,
                    format!("`{composite}` is no composite, so it has no `{part}`"),
                ))
            }
        }
        self
    }
}

impl Script {
    /// Runs the script once on such inputs, and checks its launch against the kernel and an H100's limits. It needs
    /// no device, and runs no kernel.
    pub fn check(&self, inputs: &Inputs) -> Result<()> {
        inputs.mistake.clone().map_or(Ok(()), Err)?;
        self.dry_run(&inputs.inputs, Wiring::default())
    }

    /// [`check`](Self::check) for `build.rs`: warnings go to cargo, which is also told to check again when a file
    /// changes. Return the result from `main`, and a mismatch fails `cargo build`.
    pub fn check_in_build(&self, inputs: &Inputs) -> Result<()> {
        self.dependencies().for_each(|path| println!("cargo::rerun-if-changed={}", one_line(&path.to_string_lossy())));
        let to_cargo = self.clone().log(|message| {
            if message.level() == Level::Warning {
                message.text.lines().for_each(|line| println!("cargo::warning={}", one_line(line)));
            }
        });
        to_cargo.check(inputs)
    }

    /// Runs one frame with no device. The names in `wiring.inputs` are replaced by those of `inputs`.
    #[doc(hidden)]
    pub fn dry_run(&self, inputs: &[(String, Input)], wiring: Wiring) -> Result<()> {
        let (device, mut graph) = (RawDevice::dry(self.api()), Graph::without_devices());
        graph.add_raw_device(&device);
        let mut ports = Vec::new();
        for (name, input) in inputs {
            let payload = stand_in(&device, input).map_err(|error| error.context(format!("input `{name}`")))?;
            ports.push((name.clone(), Some(graph.add_value(payload))));
        }
        let names = inputs.iter().map(|(name, _)| name.clone()).collect();
        let outputs = [wiring.outputs.clone(), vec![String::new()]].concat();
        let node = Box::new(self.raw_node(Wiring { inputs: names, gives_all: true, ..wiring })?);
        let ports =
            graph.add_raw(NodeSpec { name: node.entry().into(), api: self.api(), inputs: ports, outputs, node });
        ports.iter().for_each(|&port| graph.want(port));
        graph.run()
    }
}

fn stand_in(device: &RawDevice, input: &Input) -> Result<Payload> {
    let allocate =
        |it: &Description| device.allocate(&Description { element: element_on(it.element, device.api()), ..*it });
    Ok(match input {
        Input::Resource(description) => Payload::Resource(allocate(description)?),
        Input::Value(value) => Payload::Value(value.clone()),
        Input::Composite { name, doc, channels, params } => {
            let channels =
                channels.iter().map(|(name, it)| Ok((name.clone(), allocate(it)?))).collect::<Result<_>>()?;
            Payload::Composite(Arc::new(AnyComposite {
                name: name.clone(),
                doc: doc.clone(),
                channels,
                params: params.clone(),
            }))
        }
    })
}

/// Keeps a path or a script's words from becoming a second command to cargo.
fn one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}
