//! What scripts are given and what they build, free of Lua. Nothing here changes once it is made.

use std::fmt;
use std::sync::Arc;

use spg_abi::{Backing, Description, Dtype, Number, Numbers, Rank, RayStage, Sampling, Value};
use spg_runtime::raw::checking::Values;

use crate::limits::Charge;

pub(crate) struct Item {
    pub(crate) kind: Kind,
    /// The script's line that made it, or 0.
    pub(crate) line: u32,
    pub(crate) _charge: Option<Charge>,
}

pub(crate) enum Kind {
    /// A resource input, or a composite's channel.
    Input {
        name: Arc<str>,
        place: InputPlace,
        description: Description,
    },
    /// A value input, or a composite's parameter.
    ValueInput {
        name: Arc<str>,
        value: Value,
    },
    Composite {
        name: Arc<str>,
    },
    /// What a dtype's constructor gives.
    Value(Constant),
    /// What `image` and `empty` give.
    Described {
        description: Description,
        stateful: bool,
    },
    /// An entry of `outputs` or `self.memory`; the `order`th that the call made.
    Assigned {
        role: Role,
        name: Arc<str>,
        order: i64,
        resource: Arc<Item>,
    },
    Upload(Upload),
    /// A struct, an array or a buffer's elements, whose types the kernel gives.
    Table(Part),
    Bound(Bound),
    Sampler(Sampling),
    Block(Vec<Arc<Item>>),
    Group {
        entries: Vec<Arc<Item>>,
        space: Option<u32>,
    },
    Launch(Launch),
    Call(Call),
}

/// A table of the script's own, or an entry of one.
#[derive(Clone)]
pub(crate) enum Part {
    /// Never a table.
    Item(Arc<Item>),
    Number(Number),
    Name(Arc<str>),
    List(Vec<Part>),
    Members(Vec<(String, Part)>),
}

/// Which of a node's inputs, and which channel of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct InputPlace {
    pub(crate) input: usize,
    pub(crate) channel: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Output,
    Memory,
}

/// Numbers that go by value.
pub(crate) struct Constant {
    pub(crate) numbers: Numbers,
    /// The value input that they are.
    pub(crate) input: Option<Arc<str>>,
    pub(crate) layout: Option<Layout>,
}

#[derive(Clone)]
pub(crate) struct Upload {
    pub(crate) values: Values,
    /// Whether the dtype is merely that of a value input, since the script stated none.
    pub(crate) is_dtype_implied: bool,
    /// The length of the inner lists that it was made from, where its dtype does not group the numbers.
    pub(crate) row: Option<usize>,
    /// The value input that it is.
    pub(crate) input: Option<Arc<str>>,
    pub(crate) layout: Option<Layout>,
}

/// Where a script says that a value lies in a block.
#[derive(Clone, Default)]
pub(crate) struct Layout {
    pub(crate) offset: Option<usize>,
    /// Outermost first; 0 leaves one to the shader.
    pub(crate) strides: Vec<usize>,
    /// The old form of a matrix's strides.
    pub(crate) is_row_major: Option<bool>,
    pub(crate) stride: Option<usize>,
}

pub(crate) struct Bound {
    pub(crate) binder: Binder,
    /// An input, an upload, a table, or something described or assigned.
    pub(crate) resource: Arc<Item>,
    /// What `array(resource, dtype)` calls its elements.
    pub(crate) dtype: Option<Dtype>,
    pub(crate) sampling: Sampling,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binder {
    Array,
    /// `uint64(buffer)`
    Address,
    TextureObject,
    SurfaceObject,
    Texture {
        rank: Rank,
        writes: bool,
    },
    StructuredBuffer {
        writes: bool,
    },
    ByteAddressBuffer {
        writes: bool,
    },
    Buffer {
        writes: bool,
    },
    /// `binding("scene", geometry)`
    Scene,
}

pub(crate) struct Launch {
    pub(crate) language: spg_abi::Language,
    /// `args`, or the flat `bind` list.
    pub(crate) arguments: Vec<Arc<Item>>,
    pub(crate) groups: Vec<Arc<Item>>,
    pub(crate) constants: Vec<(String, Part)>,
    /// `block` or `numthreads`.
    pub(crate) block: Option<[usize; 3]>,
    pub(crate) grid: Option<[usize; 3]>,
    pub(crate) shared_bytes: usize,
    pub(crate) rays: Option<Rays>,
    /// Fields that mean nothing, each with the nearest that does.
    pub(crate) unknown_fields: Vec<(String, &'static str)>,
}

/// The two launches of a ray-generation shader.
pub(crate) enum Rays {
    Query,
    Pipeline(Box<ShaderTable>),
}

pub(crate) struct ShaderTable {
    /// Each shader's name, with its miss index or 0.
    pub(crate) shaders: Vec<(RayStage, usize, String)>,
    pub(crate) payload_size: Option<usize>,
    pub(crate) attribute_size: Option<usize>,
}

/// All that one call of a script states.
pub(crate) struct Call {
    pub(crate) launch: Arc<Item>,
    /// Outputs and memory in the order of their assignment, all of the kind [`Kind::Assigned`].
    pub(crate) assigned: Vec<Arc<Item>>,
    pub(crate) all_stateful: bool,
}

impl Item {
    /// Something that the host made, which counts against no limit.
    pub(crate) fn given(kind: Kind) -> Arc<Self> {
        Arc::new(Self { kind, line: 0, _charge: None })
    }

    /// The description of any kind of resource.
    pub(crate) fn description(&self) -> Option<Description> {
        match &self.kind {
            Kind::Input { description, .. } | Kind::Described { description, .. } => Some(*description),
            Kind::Assigned { resource, .. } | Kind::Bound(Bound { resource, .. }) => resource.description(),
            Kind::Upload(upload) => Some(upload.values.description()),
            _ => None,
        }
    }

    /// What an entry or `array` stands for, and otherwise itself.
    pub(crate) fn origin(self: &Arc<Self>) -> &Arc<Self> {
        match &self.kind {
            Kind::Assigned { resource, .. } | Kind::Bound(Bound { binder: Binder::Array, resource, .. }) => {
                resource.origin()
            }
            _ => self,
        }
    }

    /// Whether it is this entry of `outputs` or `self.memory`.
    pub(crate) fn is_entry(&self, of: Role, called: &str) -> bool {
        matches!(&self.kind, Kind::Assigned { role, name, .. } if *role == of && **name == *called)
    }

    /// The value input that it is, or was made from as it is.
    pub(crate) fn input_name(&self) -> Option<Arc<str>> {
        match &self.kind {
            Kind::ValueInput { name, .. } => Some(name.clone()),
            Kind::Value(Constant { input, .. }) | Kind::Upload(Upload { input, .. }) => input.clone(),
            _ => None,
        }
    }

    pub(crate) fn layout(&self) -> Option<&Layout> {
        match &self.kind {
            Kind::Value(Constant { layout, .. }) | Kind::Upload(Upload { layout, .. }) => layout.as_ref(),
            _ => None,
        }
    }
}

impl Part {
    /// Calls `visit` with itself and all that it holds, and with how deep each lies.
    pub(crate) fn walk(&self, depth: usize, visit: &mut impl FnMut(&Self, usize)) {
        visit(self, depth);
        match self {
            Self::List(parts) => parts.iter().for_each(|part| part.walk(depth + 1, visit)),
            Self::Members(members) => members.iter().for_each(|(_, part)| part.walk(depth + 1, visit)),
            _ => {}
        }
    }

    /// What it holds on the heap.
    pub(crate) fn bytes(&self) -> usize {
        let mut bytes = 0;
        self.walk(0, &mut |part, _| {
            bytes += match part {
                Self::Name(name) => name.len(),
                Self::List(parts) => size_of_val(&**parts),
                Self::Members(members) => members.iter().map(|member| size_of_val(member) + member.0.len()).sum(),
                Self::Item(_) | Self::Number(_) => 0,
            }
        });
        bytes
    }
}

impl Launch {
    /// The entries of its list or its groups.
    pub(crate) fn bindings(&self) -> impl Iterator<Item = &Arc<Item>> {
        let grouped = self.groups.iter().flat_map(|group| match &group.kind {
            Kind::Group { entries, .. } => &entries[..],
            _ => &[],
        });
        self.arguments.iter().chain(grouped)
    }

    /// Whether it binds this entry of `outputs` or `self.memory`.
    pub(crate) fn binds(&self, role: Role, name: &str) -> bool {
        let is_it = |item: &Item| matches!(&item.kind, Kind::Bound(bound) if bound.resource.is_entry(role, name));
        self.bindings().any(|item| {
            let mut is_found = is_it(item);
            if let Kind::Table(table) = &item.kind {
                table.walk(0, &mut |part, _| is_found |= matches!(part, Part::Item(item) if is_it(item)));
            }
            is_found
        })
    }
}

impl Upload {
    pub(crate) fn of(numbers: &Numbers) -> Self {
        Self {
            values: Values { is_array: true, ..Values::of(numbers) },
            is_dtype_implied: false,
            row: None,
            input: None,
            layout: None,
        }
    }
}

impl Binder {
    fn writes(self) -> bool {
        match self {
            Self::Array | Self::Address | Self::TextureObject | Self::Scene => false,
            Self::SurfaceObject => true,
            Self::Texture { writes, .. }
            | Self::StructuredBuffer { writes }
            | Self::ByteAddressBuffer { writes }
            | Self::Buffer { writes } => writes,
        }
    }
}

/// A shape as scripts see it: a texture's third axis comes last, though it is the outermost in memory.
pub(crate) fn script_shape(description: &Description) -> Vec<usize> {
    match *description.shape.lengths() {
        [depth, height, width] if description.backing.is_texture() => vec![height, width, depth],
        ref lengths => lengths.to_vec(),
    }
}

/// The texture that a script means by this shape.
pub(crate) fn texture(dtype: spg_abi::ElementType, shape: &[usize]) -> Option<Description> {
    let (backing, shape) = match *shape {
        [width] => (Backing::Tex1D, width.into()),
        [height, width] => (Backing::Tex2D, [height, width].into()),
        [height, width, depth] => (Backing::Tex3D, [depth, height, width].into()),
        _ => return None,
    };
    Some(Description { element: dtype, backing, shape })
}

impl fmt::Display for Binder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Array => return f.write_str("array"),
            Self::Address => return f.write_str("uint64"),
            Self::TextureObject => return f.write_str("cuda.TextureObject"),
            Self::SurfaceObject => return f.write_str("cuda.SurfaceObject"),
            Self::Texture { rank: Rank::Linear | Rank::Tex1D, .. } => "Texture1D",
            Self::Texture { rank: Rank::Tex2D, .. } => "Texture2D",
            Self::Texture { rank: Rank::Tex3D, .. } => "Texture3D",
            Self::Texture { rank: Rank::Layered1D, .. } => "Texture1DArray",
            Self::Texture { rank: Rank::Layered2D, .. } => "Texture2DArray",
            Self::StructuredBuffer { .. } => "StructuredBuffer",
            Self::ByteAddressBuffer { .. } => "ByteAddressBuffer",
            Self::Buffer { .. } => "Buffer",
            Self::Scene => "binding",
        };
        write!(f, "slang.{}{name}", if self.writes() { "RW" } else { "" })
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Output { "output" } else { "memory" })
    }
}

/// What messages call it.
impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Input { name, .. } => write!(f, "input `{name}`"),
            Kind::ValueInput { name, .. } => write!(f, "value input `{name}`"),
            Kind::Composite { name } => write!(f, "composite `{name}`"),
            Kind::Value(Constant { numbers, .. }) => write!(f, "a `{}` value", numbers.dtype()),
            Kind::Described { description, .. } => write!(f, "a {description}"),
            Kind::Assigned { role, name, .. } => write!(f, "{role} `{name}`"),
            Kind::Upload(upload) => write!(f, "an uploaded array of `{}`", upload.values.dtype),
            Kind::Table(_) => f.write_str("a table"),
            Kind::Bound(Bound { binder, resource, .. }) => write!(f, "`{binder}` of {resource}"),
            Kind::Sampler(_) => f.write_str("`slang.SamplerState`"),
            Kind::Block(_) => f.write_str("`slang.ParameterBlock`"),
            Kind::Group { .. } => f.write_str("a group from `slang.bind`"),
            Kind::Launch(_) | Kind::Call(_) => f.write_str("a launch"),
        }
    }
}
