//! A type's members: as the constant that tells the runtime their places, and as each language would lay them out.

use proc_macro2::TokenStream;
use quote::quote;
use spg_abi::{Field, Language, Scalar, StructType, Type};

use super::catalog;
use super::codec::literal;

/// A constant expression for the `Layout` of `ty`.
pub(super) fn layout(ty: &Type) -> TokenStream {
    let array = |element: TokenStream, length: usize, stride: usize| {
        let (length, stride) = (literal(length), literal(stride));
        quote!(::spg::__private::Layout::Array { element: &#element, length: #length, stride: #stride })
    };
    let number = |scalar: Scalar, width: usize| match catalog::scalar(scalar) {
        _ if width != scalar.size() => quote!(::spg::__private::Layout::WideBool),
        ty => quote!(*<#ty as ::spg::Element>::LAYOUT),
    };
    match *ty {
        Type::Vector { scalar, lanes: 1, lane_size } => number(scalar, lane_size),
        Type::Vector { scalar, lane_size, .. } if lane_size == scalar.size() && ty.dtype().is_some() => {
            let name = super::names::ident(&ty.to_string());
            quote!(*<::spg::types::#name as ::spg::Element>::LAYOUT)
        }
        Type::Vector { scalar, lanes, lane_size } => array(number(scalar, lane_size), lanes, lane_size),
        Type::Matrix { scalar, rows, columns, row_stride, column_stride } => {
            let entry = number(scalar, width(scalar, Language::Slang));
            array(array(entry, columns, column_stride), rows, row_stride)
        }
        Type::Array { ref element, length, stride } => array(layout(element), length, stride),
        Type::Enum(ref enumeration) => number(enumeration.scalar, enumeration.scalar.size()),
        Type::Struct(ref structure) => {
            let member = |Field { name, offset, ty, .. }: &Field| {
                let (offset, layout) = (literal(*offset), layout(ty));
                quote!((#name, #offset, #layout))
            };
            let members = structure.fields.iter().map(member);
            quote!(::spg::__private::Layout::Struct(&[#(#members),*]))
        }
        Type::Resource(_) if ty.size() > 0 => number(Scalar::Uint64, ty.size()),
        Type::Opaque { .. } | Type::Resource(_) => array(number(Scalar::Uchar, 1), ty.size(), 1),
    }
}

/// Whether a struct's bytes in CUDA are also its bytes in Slang.
pub(super) fn lie_alike(in_cuda: &Type, in_slang: &Type) -> bool {
    let places = |ty: &Type| {
        let mut places = Vec::new();
        ty.for_each_number(0, &mut |offset, scalar| places.push((offset, scalar == Scalar::Bool)));
        places
    };
    let ours = places(in_cuda);
    in_cuda.size() == in_slang.size() && ours == places(in_slang) && !ours.iter().any(|&(_, is_bool)| is_bool)
}

fn width(scalar: Scalar, language: Language) -> usize {
    if (scalar, language) == (Scalar::Bool, Language::Slang) { size_of::<u32>() } else { scalar.size() }
}

/// `ty` as a buffer of `language` holds it by default, and its alignment. `None` if that language has no such type.
///
/// It is a forecast for a library whose own kernels do not show it. A crate that uses it holds it to the compiler's.
pub(super) fn forecast(ty: &Type, language: Language) -> Option<(Type, usize)> {
    let vector_align = |lanes: usize, width: usize| match (language, lanes) {
        (Language::Cuda, 3) => width,
        (Language::Cuda, _) => (lanes * width).min(16),
        (Language::Slang, _) => lanes.next_power_of_two() * width,
    };
    Some(match *ty {
        Type::Vector { scalar, lanes, .. } => {
            let lane_size = width(scalar, language);
            (Type::Vector { scalar, lanes, lane_size }, vector_align(lanes, lane_size))
        }
        Type::Matrix { scalar, rows, columns, row_stride, column_stride } if language == Language::Slang => {
            let (lane, is_by_rows) = (width(scalar, language), row_stride > column_stride);
            let line = vector_align(if is_by_rows { columns } else { rows }, lane);
            let (row_stride, column_stride) = if is_by_rows { (line, lane) } else { (lane, line) };
            (Type::Matrix { scalar, rows, columns, row_stride, column_stride }, line)
        }
        Type::Array { ref element, length, .. } => {
            let (element, align) = forecast(element, language)?;
            (Type::Array { stride: element.size().next_multiple_of(align), element: Box::new(element), length }, align)
        }
        Type::Enum(_) => (ty.clone(), ty.size()),
        Type::Struct(ref structure) => {
            let (mut fields, mut end, mut align) = (Vec::new(), 0_usize, 1);
            for field in &structure.fields {
                let (ty, own_align) = forecast(&field.ty, language)?;
                let offset = end.next_multiple_of(own_align);
                let is_matrix = matches!(ty, Type::Matrix { .. });
                end = offset + if is_matrix { ty.size().next_multiple_of(own_align) } else { ty.size() };
                align = align.max(own_align);
                fields.push(Field { offset, ty, ..field.clone() });
            }
            let size = Some(end.next_multiple_of(align)).filter(|&size| size > 0)?;
            (Type::Struct(StructType { size, align, fields, ..structure.clone() }), align)
        }
        Type::Matrix { .. } | Type::Opaque { .. } | Type::Resource(_) => return None,
    })
}

/// The first member in which two structs differ, as each has it. Offsets count only if `with_places`.
pub(super) fn difference(ours: &Type, theirs: &Type, with_places: bool) -> [String; 2] {
    let [mut ours, mut theirs] = [ours, theirs].map(|ty| {
        let mut lines = Vec::new();
        list(ty, "", 0, with_places, &mut lines);
        lines.extend(with_places.then(|| format!("a size of {} bytes", ty.size())));
        lines.into_iter()
    });
    loop {
        match [ours.next(), theirs.next()] {
            [Some(own), Some(other)] if own == other => {}
            [None, None] => return ["one layout", "another"].map(str::to_owned),
            pair => return pair.map(|line| line.unwrap_or_else(|| "no more members".to_owned())),
        }
    }
}

fn list(ty: &Type, prefix: &str, start: usize, with_places: bool, lines: &mut Vec<String>) {
    match ty.innermost() {
        Type::Struct(structure) => {
            for Field { name, offset, ty, .. } in &structure.fields {
                let place = if with_places { format!(" at byte {}", start + offset) } else { String::new() };
                lines.push(format!("`{ty} {prefix}{name}`{place}"));
                list(ty, &format!("{prefix}{name}."), start + offset, with_places, lines);
            }
        }
        Type::Enum(it) => lines.extend(it.variants.iter().map(|(name, value)| format!("`{name} = {value}`"))),
        _ => {}
    }
}
