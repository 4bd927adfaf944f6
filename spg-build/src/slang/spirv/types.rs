//! SPIR-V types as spg's.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Dim, Op, StorageClass, Word};
use spg_abi::{Field, Location, Rank, ResourceKind, Scalar, StructType, Type};

use super::{Content, Index, Target, number};
use crate::slang::unbindable;

/// The most nested types that one variable may have. It also ends a type that contains itself.
const MAX_PARTS: usize = 100_000;
const MAX_DEPTH: usize = 64;

/// A value, or what stands in its way.
type Bindable<T> = Result<T, &'static str>;

impl Index<'_> {
    pub(super) fn content(&self, variable: Word, class: StorageClass, ty: &Instruction) -> Bindable<Content> {
        let target = (ty.result_id.ok_or(unbindable::UNKNOWN)?, None);
        match ty.class.opcode {
            Op::TypeStruct if class == StorageClass::StorageBuffer || self.has(target, Decoration::BufferBlock) => {
                self.storage_buffer(variable, target.0, ty)
            }
            Op::TypeStruct => {
                let block = Reader { index: self, parts: 0 }.structure(ty, 0)?;
                Ok(Content::Block { ty: Type::Struct(block), read: self.members_read(variable, ty) })
            }
            Op::TypeImage => self.image(ty),
            Op::TypeSampler => Ok(Content::Resource { kind: ResourceKind::Sampler, writes: false }),
            Op::TypeSampledImage => Err(unbindable::COMBINED_SAMPLER),
            Op::TypeArray => {
                let (mut element, mut count) = (ty, 1_u32);
                for _ in 0..16 {
                    if element.class.opcode == Op::TypeArray {
                        count = count.saturating_mul(self.constant(element, 1).ok_or(unbindable::BINDING_ARRAY)?);
                        element = self.operand(element, 0).ok_or(unbindable::UNKNOWN)?;
                    }
                }
                if element.class.opcode == Op::TypeArray || count > u16::MAX.into() {
                    return Err(unbindable::TOO_LARGE);
                }
                let content = self.content(variable, class, element)?;
                matches!(content, Content::Resource { .. }).then_some(content).ok_or(unbindable::BINDING_ARRAY)
            }
            Op::TypeRuntimeArray => Err(unbindable::BINDING_ARRAY),
            Op::TypeAccelerationStructureKHR => Err(unbindable::ACCELERATION_STRUCTURE),
            _ => Err(unbindable::UNKNOWN),
        }
    }

    fn storage_buffer(&self, variable: Word, block: Word, ty: &Instruction) -> Bindable<Content> {
        let is_constant = |member: u32| self.has((block, Some(member)), Decoration::NonWritable);
        let writes =
            !self.has((variable, None), Decoration::NonWritable) && !(0..).take(ty.operands.len()).all(is_constant);
        let kind = match self.operand(ty, 0).filter(|it| it.class.opcode == Op::TypeRuntimeArray) {
            Some(array) => {
                let element = Reader { index: self, parts: 0 }.value(self.operand(array, 0), (block, Some(0)), 0)?;
                ResourceKind::StructuredBuffer { element: Box::new(element), stride: self.stride(array)? }
            }
            // Members before the array, as GLSL allows, leave no one element type.
            None => ResourceKind::ByteAddressBuffer,
        };
        Ok(Content::Resource { kind, writes })
    }

    fn image(&self, ty: &Instruction) -> Bindable<Content> {
        let texel = self.operand(ty, 0).and_then(scalar).ok_or(unbindable::UNKNOWN)?;
        let [is_layered, is_multisampled, sampled] = [3, 4, 5].map(|operand| number(ty.operands.get(operand)));
        let read = texel.class();
        let texture = |rank| ResourceKind::Texture { rank, read };
        let kind = match (ty.operands.get(1), is_layered == Some(1)) {
            _ if texel.size() == 8 => return Err(unbindable::WIDE_TEXELS),
            _ if is_multisampled == Some(1) => return Err(unbindable::MULTISAMPLED),
            (Some(Operand::Dim(Dim::Dim1D)), false) => texture(Rank::Tex1D),
            (Some(Operand::Dim(Dim::Dim1D)), true) => texture(Rank::Layered1D),
            (Some(Operand::Dim(Dim::Dim2D)), false) => texture(Rank::Tex2D),
            (Some(Operand::Dim(Dim::Dim2D)), true) => texture(Rank::Layered2D),
            (Some(Operand::Dim(Dim::Dim3D)), false) => texture(Rank::Tex3D),
            (Some(Operand::Dim(Dim::DimBuffer)), false) => ResourceKind::TypedBuffer { read },
            (Some(Operand::Dim(Dim::DimCube)), _) => return Err(unbindable::CUBE),
            _ => return Err(unbindable::UNKNOWN),
        };
        Ok(Content::Resource { kind, writes: sampled == Some(2) })
    }

    fn stride(&self, array: &Instruction) -> Bindable<usize> {
        let stride = array.result_id.and_then(|id| self.decoration((id, None), Decoration::ArrayStride));
        stride.filter(|&stride| stride > 0).map(|stride| stride as usize).ok_or(unbindable::UNKNOWN)
    }
}

fn scalar(ty: &Instruction) -> Option<Scalar> {
    let is_signed = number(ty.operands.get(1)) == Some(1);
    let integer = |signed, unsigned| Some(if is_signed { signed } else { unsigned });
    match (ty.class.opcode, number(ty.operands.first())?) {
        (Op::TypeInt, 8) => integer(Scalar::Char, Scalar::Uchar),
        (Op::TypeInt, 16) => integer(Scalar::Short, Scalar::Ushort),
        (Op::TypeInt, 32) => integer(Scalar::Int, Scalar::Uint),
        (Op::TypeInt, 64) => integer(Scalar::Int64, Scalar::Uint64),
        // A second operand names another encoding, such as bfloat16.
        (Op::TypeFloat, 16) if ty.operands.len() == 1 => Some(Scalar::Half),
        (Op::TypeFloat, 32) => Some(Scalar::Float),
        (Op::TypeFloat, 64) => Some(Scalar::Double),
        _ => None,
    }
}

/// Reads the type of one variable.
struct Reader<'a> {
    index: &'a Index<'a>,
    parts: usize,
}

impl Reader<'_> {
    /// `member` is the struct member that holds it, whose decorations lay out its matrices.
    fn value(&mut self, ty: Option<&Instruction>, member: Target, depth: usize) -> Bindable<Type> {
        self.parts += 1;
        let ty = ty.filter(|_| self.parts < MAX_PARTS && depth < MAX_DEPTH).ok_or(unbindable::TOO_LARGE)?;
        let index = self.index;
        let count = number(ty.operands.get(1)).filter(|count| (1..=4).contains(count)).map(|count| count as usize);
        let vector = |scalar: Scalar, lanes| Type::Vector { scalar, lanes, lane_size: scalar.size() };
        let value = match ty.class.opcode {
            Op::TypeVector => index.operand(ty, 0).and_then(scalar).zip(count).map(|(it, lanes)| vector(it, lanes)),
            Op::TypeMatrix => {
                let row = self.value(index.operand(ty, 0), member, depth + 1)?;
                self.matrix(row, count, member)
            }
            Op::TypeArray => {
                let element = Box::new(self.value(index.operand(ty, 0), member, depth + 1)?);
                let stride = index.stride(ty)?;
                index.constant(ty, 1).map(|length| Type::Array { element, length: length as usize, stride })
            }
            Op::TypeStruct => {
                let mut structure = self.structure(ty, depth)?;
                // slangc wraps each array in a struct of its own.
                let is_wrapper = structure.name.starts_with("_Array_") && structure.fields.len() == 1;
                if is_wrapper { structure.fields.pop().map(|field| field.ty) } else { Some(Type::Struct(structure)) }
            }
            Op::TypePointer => return Err(unbindable::POINTER),
            _ => scalar(ty).map(|scalar| vector(scalar, 1)),
        };
        value.filter(|value| u32::try_from(value.size()).is_ok()).ok_or(unbindable::UNKNOWN)
    }

    /// What SPIR-V calls a column is what the kernel's first index picks, which Slang calls a row.
    fn matrix(&self, row: Type, rows: Option<usize>, member: Target) -> Option<Type> {
        let Type::Vector { scalar, lanes: columns, .. } = row else { return None };
        let stride = self.index.decoration(member, Decoration::MatrixStride)? as usize;
        let is_transposed = self.index.has(member, Decoration::RowMajor);
        let (row_stride, column_stride) = if is_transposed { (scalar.size(), stride) } else { (stride, scalar.size()) };
        Some(Type::Matrix { scalar, rows: rows?, columns, row_stride, column_stride })
    }

    fn structure(&mut self, ty: &Instruction, depth: usize) -> Bindable<StructType> {
        let (index, id) = (self.index, ty.result_id.ok_or(unbindable::UNKNOWN)?);
        let mut fields = Vec::new();
        for (operand, member) in (0..ty.operands.len()).zip(0..) {
            let target = (id, Some(member));
            let ty = self.value(index.operand(ty, operand), target, depth + 1)?;
            let offset = index.decoration(target, Decoration::Offset).ok_or(unbindable::UNKNOWN)? as usize;
            let name = index.name(target).to_owned();
            let declaration = format!("{ty} {name}").trim_end().to_owned();
            fields.push(Field { name, declaration, docs: String::new(), location: Location::default(), offset, ty });
        }
        Ok(StructType {
            name: index.name((id, None)).trim_end_matches("_std140").trim_end_matches("_std430").to_owned(),
            docs: String::new(),
            location: Location::default(),
            size: fields.iter().map(|field| field.offset + field.ty.size()).max().unwrap_or(0),
            align: 1,
            fields,
        })
    }
}
