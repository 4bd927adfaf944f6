//! The inputs on the command line.

use spg::io::Request;
use spg_abi::{Backing, Description, Dtype, Shape};

use super::context::Mode;
use crate::arguments::JobArguments;
use crate::failure::{Failure, Result};
use crate::values::{Assignment, Binding, Contents, FileName};
use crate::video::Matrix;

/// Every `--texture`, `--buffer`, `--lidar` and `--set`.
pub(crate) struct Inputs {
    pub(super) resources: Vec<Source>,
    pub(super) values: Vec<Assignment>,
    pub(super) matrix: Matrix,
}

/// One `--texture`, `--buffer` or `--lidar`.
#[derive(Clone)]
pub(super) struct Source {
    pub(super) name: String,
    pub(super) origin: Origin,
    pub(super) is_lidar: bool,
}

#[derive(Clone)]
pub(super) enum Origin {
    File(FileName, Request),
    Described(Description),
}

/// What follows `owner.` in `name`.
pub(super) fn member<'a>(name: &'a str, owner: &str) -> Option<&'a str> {
    name.strip_prefix(owner)?.strip_prefix('.')
}

impl Inputs {
    pub(crate) fn new(arguments: &JobArguments, mode: Mode) -> Result<Self> {
        let textures = arguments.textures.iter().map(|binding| Source::new(binding, None, mode));
        let buffers = arguments.buffers.iter().map(|binding| Source::new(binding, Some(Backing::Storage), mode));
        let lidars = arguments.lidars.iter().map(|binding| {
            Source::new(binding, Some(Backing::Storage), mode).map(|source| Source { is_lidar: true, ..source })
        });
        let resources = textures.chain(buffers).chain(lidars).collect::<Result<_>>()?;
        let mut inputs = Self { resources, values: arguments.values.clone(), matrix: arguments.matrix.into() };
        inputs.choose(arguments)?;
        if inputs.files().filter(|file| file.is_standard_stream()).count() > 1 {
            return Err(Failure::usage(
                "two inputs are `-`, and there is one standard input; name a file for the other",
            ));
        }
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

    /// Applies the options that say how to read an input's file.
    fn choose(&mut self, JobArguments { layers, fields, sizes, .. }: &JobArguments) -> Result {
        for (flag, options) in [("--layer", layers), ("--fields", fields), ("--size", sizes)] {
            let is_repeated = |name: &str| options.iter().filter(|other| other.name == name).count() > 1;
            if let Some(Assignment { name, .. }) = options.iter().find(|option| is_repeated(&option.name)) {
                return Err(Failure::usage(format!("`{name}` is given {flag} twice; give it once")));
            }
        }
        for layer in layers {
            self.request("--layer", &layer.name)?.layer = Some(layer.text.clone());
        }
        for option in fields {
            self.request("--fields", &option.name)?.fields = option.words();
        }
        for size @ Assignment { name, text, .. } in sizes {
            let wrong = || Failure::usage(format!("`{text}` is no size; write it as in --size {name}=1920x1080"));
            let [width, height] = size.size().ok_or_else(wrong)?;
            self.request("--size", name)?.raw_shape = Some([height, width].into());
        }
        Ok(())
    }

    fn request(&mut self, flag: &str, name: &str) -> Result<&mut Request> {
        match self.resources.iter_mut().find(|source| source.name == name).map(|source| &mut source.origin) {
            Some(Origin::File(file, _)) if file.is_video() => {
                Err(Failure::usage(format!("{flag} names `{name}`, but does not apply to a video")))
            }
            Some(Origin::File(_, request)) => Ok(request),
            _ => Err(Failure::usage(format!("{flag} names `{name}`, but no such input is given a file"))),
        }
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
        Ok(Self { name, origin, is_lidar: false })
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
