//! Gives any shader random bytes, and compares what two devices make of them.

use fastrand::Rng;
use spg::Result;
use spg::named::{AnyDevice, Kernel};
use spg::prelude::*;
use spg::raw::Argument;
use spg_abi::{
    ApiKind, Backing, Class, Description, Dtype, ElementType, Filter, Number, ResourceKind, Sampling, Scalar, Shape,
    Slot, Type, rules,
};

/// The elements of each buffer.
const LENGTH: usize = 1024;

/// The differences that a failure lists.
const LISTED: usize = 24;

/// One launch, with all that it is given.
pub(crate) struct Trial {
    kernel: Kernel,
    data: Vec<u8>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) extent: Extent,
}

/// What one slot gets: a resource with its contents, or a sampler.
pub(crate) struct Input {
    slot: Slot,
    pub(crate) resource: Option<(Description, Vec<u8>)>,
    pub(crate) sampling: Sampling,
}

/// How far apart two results may be.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    /// For floats, relative to the larger of 1 and the value.
    pub(crate) floats: f64,
    /// For bytes that a shader writes as floats.
    pub(crate) steps: f64,
}

impl Trial {
    /// Numbers are small, so that they can be counts and indices. Texels take their whole range.
    pub(crate) fn new(kernel: &Kernel, random: &mut Rng) -> Self {
        let interface = kernel.interface();
        let mut data = vec![0; interface.data_size];
        for leaf in interface.leaves() {
            leaf.ty.for_each_number(leaf.offset, &mut |at, scalar| write_small(scalar, 0.0, &mut data[at..], random));
        }
        let inputs = interface.slots().into_iter().map(|slot| Input::new(slot, random)).collect();
        Self { kernel: kernel.clone(), data, inputs, extent: Extent::blocks(1) }
    }

    /// What each resource holds after the launch.
    pub(crate) fn run(&self, device: &AnyDevice) -> Result<Vec<Vec<u8>>> {
        let program = self.kernel.load(device.raw())?.program(&self.kernel.views()[0])?;
        let make = |(description, bytes): &(Description, Vec<u8>)| {
            device.allocate(description).and_then(|resource| resource.write(bytes).map(|()| resource))
        };
        let resources = self.inputs.iter().map(|input| input.resource.as_ref().map(make).transpose());
        let resources = resources.collect::<Result<Vec<_>>>()?;
        let launch = |recorder: &mut spg::raw::Recorder| {
            recorder.launch(&program, Some(self.extent), |arguments| {
                arguments.data().copy_from_slice(&self.data);
                for (Input { slot, sampling, .. }, resource) in self.inputs.iter().zip(&resources) {
                    arguments.bind(Argument {
                        resource: resource.as_ref(),
                        sampling: *sampling,
                        writable: slot.ty.writes,
                    });
                }
            })
        };
        match device {
            AnyDevice::Cuda(device) => device.run(|cx| launch(cx.raw()))?,
            AnyDevice::Vulkan(device) => device.run(|cx| launch(cx.raw()))?,
            _ => unreachable!("there are two APIs"),
        }
        resources.iter().map(|resource| resource.as_ref().map_or(Ok(Vec::new()), |it| it.read())).collect()
    }

    /// The first numbers in which two runs differ. Padding is left out.
    pub(crate) fn difference(&self, [first, second]: &[Vec<Vec<u8>>; 2], tolerance: Tolerance) -> Option<String> {
        self.inputs.iter().zip(first.iter().zip(second)).find_map(|(input, (first, second))| {
            let (description, _) = input.resource.as_ref()?;
            let (ty, stride) = input.element(description);
            let mut differences = Vec::new();
            for start in (0..first.len()).step_by(stride) {
                ty.for_each_number(start, &mut |at, scalar| {
                    let [a, b] = [first, second].map(|bytes| Number::read(scalar, &bytes[at..at + scalar.size()]));
                    if differences.len() < LISTED && !input.are_alike(scalar, a, b, tolerance) {
                        differences.push(format!("{a} and {b} at element {}, byte {}", start / stride, at - start));
                    }
                });
            }
            let name = &input.slot.path;
            (!differences.is_empty()).then(|| format!("in `{name}` ({description}): {}", differences.join("; ")))
        })
    }

    /// Whether a run changed anything, without which its agreeing with another would mean nothing.
    pub(crate) fn has_effect(&self, results: &[Vec<u8>]) -> bool {
        self.inputs.iter().zip(results).any(|(input, after)| input.resource.as_ref().is_some_and(|it| it.1 != *after))
    }
}

impl Input {
    fn new(slot: Slot, random: &mut Rng) -> Self {
        let resource = match &slot.ty.kind {
            ResourceKind::Sampler => None,
            &ResourceKind::Texture { rank, read } => Some(texels(rank.backing(), format(read, random), random)),
            &ResourceKind::TypedBuffer { read } => Some(texels(Backing::Typed, format(read, random), random)),
            kind => {
                let word = Type::packed(Dtype::of(Scalar::Uint));
                let (ty, size) = kind.elements().unwrap_or((&word, 4));
                let mut bytes = vec![0; LENGTH * size];
                for start in (0..bytes.len()).step_by(size) {
                    ty.for_each_number(start, &mut |at, scalar| write_small(scalar, -2.0, &mut bytes[at..], random));
                }
                let element = ElementType::Other { name: "element", size, holds_address: false };
                Some((Description { element, backing: Backing::Storage, shape: LENGTH.into() }, bytes))
            }
        };
        let normalized = resource.is_none() && random.bool();
        let modes = [Address::Clamp, Address::Border, Address::Wrap, Address::Mirror];
        let address = if resource.is_none() { modes[random.usize(..if normalized { 4 } else { 2 })] } else { modes[0] };
        Self { slot, resource, sampling: Sampling { filter: Filter::Point, address, normalized, reads_floats: false } }
    }

    fn element(&self, description: &Description) -> (Type, usize) {
        match (self.slot.ty.kind.elements(), description.element.dtype()) {
            (Some((ty, stride)), _) => (ty.clone(), stride),
            (None, dtype) => (Type::packed(dtype.unwrap_or(Dtype::of(Scalar::Uint))), description.element.size()),
        }
    }

    fn are_alike(&self, scalar: Scalar, a: Number, b: Number, tolerance: Tolerance) -> bool {
        let is_fraction = matches!(
            self.slot.ty.kind,
            ResourceKind::Texture { read: Class::Float, .. } | ResourceKind::TypedBuffer { read: Class::Float }
        );
        let (x, y) = (a.to_f64(), b.to_f64());
        let scale = x.abs().max(1.0);
        let allowed = match scalar {
            // Vulkan may round a half either way.
            Scalar::Half => tolerance.floats.max(1.0 / 1024.0) * scale,
            Scalar::Float | Scalar::Double => tolerance.floats * scale,
            _ if is_fraction => tolerance.steps,
            _ => return a == b,
        };
        x == y || (x - y).abs() <= allowed && x.is_finite() || x.is_nan() && y.is_nan()
    }
}

/// Every format that a shader can read in this way.
pub(crate) fn formats(read: Class) -> Vec<Dtype> {
    let fits = |dtype: &Dtype| {
        dtype.scalar().class() == read || read == Class::Float && rules::reads_normalized(ApiKind::Vulkan, *dtype)
    };
    Dtype::all()
        .filter(|dtype| dtype.texel_channels().is_some() && dtype.scalar() != Scalar::Bool)
        .filter(fits)
        .collect()
}

fn format(read: Class, random: &mut Rng) -> Dtype {
    random.choice(formats(read)).expect("each class has formats")
}

/// A small texture or typed buffer with random contents.
pub(crate) fn texels(backing: Backing, dtype: Dtype, random: &mut Rng) -> (Description, Vec<u8>) {
    let sides: Vec<usize> = (0..backing.axes().unwrap_or(1)).map(|_| random.usize(3..=7)).collect();
    let description = Description { element: dtype.into(), backing, shape: Shape::new(&sides).expect("three at most") };
    let mut bytes = vec![0; description.bytes()];
    match dtype.scalar() {
        float @ (Scalar::Half | Scalar::Float) => {
            bytes.chunks_mut(float.size()).for_each(|number| write_small(float, -2.0, number, random));
        }
        _ => random.fill(&mut bytes),
    }
    (description, bytes)
}

/// A float from `least` to 2, or an integer from 1 to 15.
fn write_small(scalar: Scalar, least: f64, bytes: &mut [u8], random: &mut Rng) {
    let number = match scalar.class() {
        _ if scalar == Scalar::Bool => f64::from(random.u8(..2)),
        Class::Float => least + random.f64() * (2.0 - least),
        _ => f64::from(random.u8(1..16)),
    };
    Number::Float(number).write(scalar, &mut bytes[..scalar.size()]).expect("it fits");
}
