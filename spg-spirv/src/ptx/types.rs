//! SPIR-V's types as scalars at offsets. Vectors and matrices are arrays, and images and samplers are integers.

use std::collections::HashMap;
use std::rc::Rc;

use rspirv::spirv::{Decoration, Op, Word};
use spg_abi::Scalar;

use super::{only_on_vulkan, over_limit};
use crate::error::{Result, malformed};
use crate::index::{Index, Operands, Target};

/// The most scalars that one value may have.
const MAX_SCALARS: u64 = 1 << 18;
const MAX_DEPTH: u64 = 64;

pub(super) struct Type {
    pub(super) shape: Shape,
    /// The number of its scalars.
    pub(super) count: u64,
    /// Its size and alignment, where no decoration lays it out.
    pub(super) size: u64,
    align: u64,
}

pub(super) enum Shape {
    Scalar(Scalar),
    /// The array of a buffer has no length.
    Array {
        element: Rc<Type>,
        length: Option<u32>,
        stride: u64,
    },
    Struct(Vec<Member>),
}

pub(super) struct Member {
    pub(super) name: String,
    pub(super) offset: u64,
    pub(super) ty: Rc<Type>,
}

/// How a type lies in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Packing {
    /// As in C, for memory that the host never sees.
    Tight,
    /// As the module says. Matrices follow the struct member that holds them.
    Decorated(Option<Target>),
}

pub(super) struct Types<'a> {
    index: &'a Index<'a>,
    known: HashMap<(Word, Packing), Rc<Type>>,
}

impl<'a> Types<'a> {
    pub(super) fn new(index: &'a Index<'a>) -> Self {
        Self { index, known: HashMap::new() }
    }

    pub(super) fn get(&mut self, id: Word, packing: Packing) -> Result<Rc<Type>> {
        self.nested(id, packing, 0)
    }

    fn nested(&mut self, id: Word, packing: Packing, depth: u64) -> Result<Rc<Type>> {
        if let Some(known) = self.known.get(&(id, packing)) {
            return Ok(known.clone());
        }
        if depth > MAX_DEPTH {
            return Err(over_limit(depth, "types within one another", MAX_DEPTH));
        }
        let ty = self.read(id, packing, depth + 1)?;
        self.known.insert((id, packing), ty.clone());
        Ok(ty)
    }

    fn read(&mut self, id: Word, packing: Packing, depth: u64) -> Result<Rc<Type>> {
        let (index, ty) = (self.index, self.index.definition(id)?);
        let decorated = |target, decoration, tight| match packing {
            Packing::Tight => Ok(tight),
            Packing::Decorated(_) => index.number(target, decoration).map(u64::from),
        };
        Ok(match (ty.op(), packing) {
            (Op::TypeBool, _) => Type::scalar(Scalar::Bool),
            (Op::TypeInt | Op::TypeFloat, _) => {
                Type::scalar(index.numeric(id).map_err(|_| only_on_vulkan("this kind of float"))?.0)
            }
            (Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage, _) => Type::scalar(Scalar::Uint),
            (Op::TypeMatrix, Packing::Decorated(Some(member))) => {
                let (scalar, rows) = index.numeric(ty.id(0)?)?;
                let mut strides = [index.number(member, Decoration::MatrixStride)?.into(), scalar.size() as u64];
                if index.has(member, Decoration::RowMajor) {
                    strides.reverse();
                }
                let column = Type::array(Type::scalar(scalar), Some(rows), strides[1]);
                Type::array(column, Some(ty.literal(1)?), strides[0])
            }
            (Op::TypeVector | Op::TypeMatrix, _) => {
                let element = self.nested(ty.id(0)?, packing, depth)?;
                Type::array(element.clone(), Some(ty.literal(1)?), element.size)
            }
            (Op::TypeArray | Op::TypeRuntimeArray, _) => {
                let element = self.nested(ty.id(0)?, packing, depth)?;
                let stride = decorated((id, None), Decoration::ArrayStride, element.size)?;
                let unknown = || only_on_vulkan("an array whose length takes this much arithmetic on constants");
                let length = ty.id(1).ok().map(|length| index.constant(length).ok_or_else(unknown));
                Type::array(element, length.transpose()?, stride)
            }
            (Op::TypeStruct | Op::TypeVoid, _) => {
                let mut members = Vec::new();
                let (mut count, mut size, mut align) = (0_u64, 0_u64, 1);
                for (member, number) in ty.ids().zip(0..) {
                    let target = (id, Some(number));
                    let inner = if packing == Packing::Tight { packing } else { Packing::Decorated(Some(target)) };
                    let ty = self.nested(member, inner, depth)?;
                    let offset = decorated(target, Decoration::Offset, size.next_multiple_of(ty.align))?;
                    count = capped(count + ty.count);
                    size = capped(offset + ty.size);
                    align = align.max(ty.align);
                    members.push(Member { name: index.name(target).to_owned(), offset, ty });
                }
                Rc::new(Type { shape: Shape::Struct(members), count, size: size.next_multiple_of(align), align })
            }
            (Op::TypePointer, _) => return Err(only_on_vulkan("a pointer that is stored, or chosen as it runs")),
            _ => return Err(only_on_vulkan(format_args!("a value of Op{}", ty.class.opname))),
        })
    }
}

/// Far over every limit, and far from overflowing.
fn capped(number: u64) -> u64 {
    number.min(1 << 40)
}

impl Type {
    pub(super) fn scalar(scalar: Scalar) -> Rc<Self> {
        let size = scalar.size() as u64;
        Rc::new(Self { shape: Shape::Scalar(scalar), count: 1, size, align: size })
    }

    pub(super) fn array(element: Rc<Self>, length: Option<u32>, stride: u64) -> Rc<Self> {
        let times = |one: u64| capped(one.saturating_mul(length.unwrap_or(0).into()));
        let (count, size, align) = (times(element.count), times(stride), element.align);
        Rc::new(Self { shape: Shape::Array { element, length, stride }, count, size, align })
    }

    /// Its scalars in order, each with its offset.
    pub(super) fn scalars(&self) -> Result<Vec<(Scalar, u64)>> {
        if self.count > MAX_SCALARS {
            return Err(over_limit(self.count, "numbers in one value", MAX_SCALARS));
        }
        let mut scalars = Vec::new();
        self.flatten(0, &mut scalars);
        Ok(scalars)
    }

    fn flatten(&self, start: u64, scalars: &mut Vec<(Scalar, u64)>) {
        match &self.shape {
            _ if self.count == 0 => {}
            Shape::Scalar(scalar) => scalars.push((*scalar, start)),
            Shape::Array { element, length, stride } => {
                (0..length.unwrap_or(0)).for_each(|at| element.flatten(start + u64::from(at) * stride, scalars));
            }
            Shape::Struct(members) => members.iter().for_each(|it| it.ty.flatten(start + it.offset, scalars)),
        }
    }

    /// The type of a member or an element, and the number of scalars before it.
    pub(super) fn part(&self, at: u32) -> Result<(Rc<Self>, usize)> {
        match &self.shape {
            Shape::Array { element, length: Some(length), .. } if at < *length => {
                Ok((element.clone(), element.count.saturating_mul(at.into()) as usize))
            }
            Shape::Struct(members) if (at as usize) < members.len() => {
                let before: u64 = members[..at as usize].iter().map(|member| member.ty.count).sum();
                Ok((members[at as usize].ty.clone(), before as usize))
            }
            _ => Err(malformed("an index leads outside its type")),
        }
    }
}
