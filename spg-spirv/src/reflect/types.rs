//! SPIR-V's types of plain values as spg's.

use rspirv::spirv::{Decoration, Op, Word};
use spg_abi::{Field, Location, StructType, Type};

use crate::index::{Index, Operands, Target};
use crate::unbindable::Unbindable;

/// The most nested types that one variable may have. It also ends a type that contains itself.
const MAX_PARTS: usize = 100_000;
const MAX_DEPTH: usize = 64;

/// A value, or what stands in its way.
pub(super) type Bindable<T> = Result<T, Unbindable>;

/// Reads the type of one variable.
pub(super) struct Reader<'a> {
    index: &'a Index<'a>,
    parts: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(index: &'a Index<'a>) -> Self {
        Self { index, parts: 0 }
    }

    /// `member` is the struct member that holds it, whose decorations lay out its matrices.
    fn value(&mut self, id: Word, member: Target, depth: usize) -> Bindable<Type> {
        self.parts += 1;
        if self.parts > MAX_PARTS || depth > MAX_DEPTH {
            return Err(Unbindable::TOO_LARGE);
        }
        let ty = self.index.definition(id)?;
        let value = match ty.op() {
            // What SPIR-V calls a column is what the kernel's first index picks, which Slang calls a row.
            Op::TypeMatrix if ty.literal(1)? <= 4 => {
                let (scalar, columns) = self.index.numeric(ty.id(0)?)?;
                let mut row_stride = self.index.number(member, Decoration::MatrixStride)? as usize;
                let mut column_stride = scalar.size();
                if self.index.has(member, Decoration::RowMajor) {
                    std::mem::swap(&mut row_stride, &mut column_stride);
                }
                let rows = ty.literal(1)? as usize;
                Type::Matrix { scalar, rows, columns: columns as usize, row_stride, column_stride }
            }
            Op::TypeArray => {
                let (element, stride) = self.elements(id, member, depth)?;
                let length = self.index.constant(ty.id(1)?).ok_or(Unbindable::UNKNOWN)?;
                Type::Array { element, length: length as usize, stride }
            }
            Op::TypeStruct => match self.structure(id, depth)? {
                // slangc wraps each array in a struct of its own.
                mut it if it.name.starts_with("_Array_") && it.fields.len() == 1 => it.fields.remove(0).ty,
                structure => Type::Struct(structure),
            },
            Op::TypePointer => return Err(Unbindable::POINTER),
            _ => {
                let (scalar, lanes) = self.index.numeric(id)?;
                Type::Vector { scalar, lanes: lanes as usize, lane_size: scalar.size() }
            }
        };
        if value.size() > u32::MAX as usize { Err(Unbindable::TOO_LARGE) } else { Ok(value) }
    }

    /// The element and the stride of an array.
    pub(super) fn elements(&mut self, array: Word, member: Target, depth: usize) -> Bindable<(Box<Type>, usize)> {
        let element = self.value(self.index.definition(array)?.id(0)?, member, depth + 1)?;
        match self.index.number((array, None), Decoration::ArrayStride)? {
            0 => Err(Unbindable::UNKNOWN),
            stride => Ok((Box::new(element), stride as usize)),
        }
    }

    pub(super) fn structure(&mut self, id: Word, depth: usize) -> Bindable<StructType> {
        let mut fields = Vec::new();
        for (ty, member) in self.index.definition(id)?.ids().zip(0..) {
            let target = (id, Some(member));
            let ty = self.value(ty, target, depth + 1)?;
            let offset = self.index.number(target, Decoration::Offset)? as usize;
            fields.push(Field::bare(self.index.name(target), offset, ty));
        }
        let name = self.index.name((id, None));
        Ok(StructType {
            name: name.trim_end_matches("_std140").trim_end_matches("_std430").to_owned(),
            docs: String::new(),
            location: Location::default(),
            size: fields.iter().map(|field| field.offset + field.ty.size()).max().unwrap_or(0),
            align: 1,
            fields,
        })
    }
}
