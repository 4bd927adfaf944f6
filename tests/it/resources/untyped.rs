//! The untyped layer, so that one loop covers every dtype.

use spg::raw::{AnyResource, Argument};
use spg::types::f16;
use spg::{Api, Device, Extent, Launch};
use spg_abi::{Backing, Description, Dtype, ElementType, Scalar, Shape, Type};

/// The elements of each resource here.
pub(super) const COUNT: usize = 105;

pub(super) const TEXTURES: [Backing; 5] =
    [Backing::Tex1D, Backing::Tex2D, Backing::Tex3D, Backing::Layered1D, Backing::Layered2D];

/// No side is a multiple of any alignment, and no two are equal.
pub(super) fn shape_of(backing: Backing) -> Shape {
    match backing {
        Backing::Tex2D | Backing::Pitched => [7, 15].into(),
        Backing::Tex3D => [7, 5, 3].into(),
        Backing::Layered1D => [5, 21].into(),
        Backing::Layered2D => [3, 5, 7].into(),
        Backing::Tex1D | Backing::Storage | Backing::Typed => COUNT.into(),
    }
}

pub(super) fn texel_dtypes() -> impl Iterator<Item = Dtype> {
    Dtype::all().filter(|dtype| dtype.texel_channels().is_some())
}

pub(super) fn allocate<A: Api>(device: &Device<A>, dtype: Dtype, backing: Backing, shape: Shape) -> AnyResource {
    device.raw().allocate(&Description { element: ElementType::Dtype(dtype), backing, shape }).unwrap()
}

pub(super) fn blank<A: Api>(device: &Device<A>, dtype: Dtype, backing: Backing) -> AnyResource {
    allocate(device, dtype, backing, shape_of(backing))
}

pub(super) fn filled<A: Api>(device: &Device<A>, dtype: Dtype, backing: Backing, bytes: &[u8]) -> AnyResource {
    let resource = blank(device, dtype, backing);
    resource.write(bytes).unwrap();
    resource
}

/// [`COUNT`] elements. Floats are normal numbers, which every unit passes on unchanged.
pub(super) fn random_elements(dtype: Dtype, seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut bytes: Vec<u8> = (0..COUNT * dtype.size()).map(|_| random.u8(..)).collect();
    for number in bytes.chunks_mut(dtype.scalar().size()) {
        let top = number.last_mut().unwrap();
        match dtype.scalar() {
            Scalar::Bool => *top &= 1,
            Scalar::Half | Scalar::Float | Scalar::Double => *top = *top & 0xbf | 0x20,
            _ => {}
        }
    }
    bytes
}

pub(super) fn numbers(scalar: Scalar, bytes: &[u8]) -> Vec<f64> {
    let number = |bytes: &[u8]| match scalar {
        Scalar::Bool | Scalar::Uchar => bytes[0].into(),
        Scalar::Char => (bytes[0] as i8).into(),
        Scalar::Short => i16::from_le_bytes(bytes.try_into().unwrap()).into(),
        Scalar::Ushort => u16::from_le_bytes(bytes.try_into().unwrap()).into(),
        Scalar::Int => i32::from_le_bytes(bytes.try_into().unwrap()).into(),
        Scalar::Uint => u32::from_le_bytes(bytes.try_into().unwrap()).into(),
        Scalar::Half => f16::from_le_bytes(bytes.try_into().unwrap()).to_f64(),
        Scalar::Float => f32::from_le_bytes(bytes.try_into().unwrap()).into(),
        other => panic!("{other:?} has no texel format"),
    };
    bytes.chunks(scalar.size()).map(number).collect()
}

pub(super) fn reversed(bytes: &[u8], element_size: usize) -> Vec<u8> {
    bytes.chunks(element_size).rev().flatten().copied().collect()
}

/// Launches a kernel with a resource for each slot, and `values` for its other parameters, which are all `uint`.
pub(super) fn launch<K: Launch>(
    device: &Device<K::Api>,
    extent: impl Into<Extent>,
    values: &[usize],
    resources: &[&AnyResource],
) {
    let program = K::kernel().load(device.raw()).unwrap();
    let leaves = program.interface().leaves();
    let offsets = leaves.iter().filter(|leaf| !matches!(leaf.ty, Type::Resource(_))).map(|leaf| leaf.offset);
    let launched = device.run(|cx| {
        cx.raw().launch(&program, Some(extent.into()), |arguments| {
            offsets.zip(values).for_each(|(offset, &value)| arguments.value(offset, &(value as u32)));
            for (&resource, slot) in resources.iter().zip(program.slots()) {
                arguments.bind(Argument { resource: Some(resource), writable: slot.ty.writes, ..Argument::default() });
            }
        })
    });
    launched.unwrap();
}
