//! Structs, classes and unions.

use clang_sys::*;
use spg_abi::{Field, Scalar, StructType, Type};

use super::comments;
use super::types::{Problem, Reader, name, scalar, vector};
use crate::cuda::clang::{self, Cursor};

/// The fields of a record, those of its bases and unnamed members among them.
struct Members {
    fields: Vec<Field>,
    /// False if some of them overlap, are bit fields, or are at offsets that libclang does not tell.
    is_plain: bool,
}

impl Reader {
    pub(super) fn record(&mut self, ty: clang::Type, size: usize) -> Result<Type, Problem> {
        let (name, declaration) = (name(ty), ty.declaration());
        if let Some(vector) = built_in_vector(ty, &name, self.is_exact) {
            return Ok(vector);
        }
        if self.is_exact
            && declaration.kind() == CXCursor_UnionDecl
            && let Some(mut member) = self.like_member(ty, size)
        {
            if let Type::Struct(inner) = &mut member
                && inner.name.ends_with("::Unnamed")
                && !name.ends_with("Unnamed")
            {
                inner.name = name;
            }
            return Ok(member);
        }
        let Members { fields, is_plain } = self.members(ty)?;
        if is_plain {
            let (docs, location) = (comments::above(declaration), comments::location(declaration));
            return Ok(Type::Struct(StructType { name, docs, location, size, align: ty.align().unwrap_or(1), fields }));
        }
        if fields.iter().any(|field| field.ty.holds_resources()) {
            return Err(Problem::Refused(format!(
                "has a pointer or handle in `{name}`, which is not a plain struct; pass that as a parameter of its own"
            )));
        }
        Ok(Type::Opaque { name, size })
    }

    /// The first member of a union, if all of them fill it with the same numbers in the same places.
    fn like_member(&mut self, union: clang::Type, size: usize) -> Option<Type> {
        let numbers = |ty: &Type| {
            let mut numbers = Vec::new();
            ty.for_each_number(0, &mut |offset, scalar| numbers.push((offset, scalar)));
            numbers
        };
        let member = |field: Cursor| self.value(field.ty()).ok().filter(|_| !field.is_bit_field());
        let members: Vec<Type> = union.fields().into_iter().map(member).collect::<Option<_>>()?;
        let first = numbers(members.first()?);
        let fills_it = first.iter().map(|(_, scalar)| scalar.size()).sum::<usize>() == size;
        let are_alike = members.iter().all(|member| numbers(member) == first);
        members.into_iter().next().filter(|_| fills_it && are_alike)
    }

    fn members(&mut self, ty: clang::Type) -> Result<Members, Problem> {
        let declaration = ty.declaration();
        let mut members = self.inherited(ty)?;
        members.is_plain &= declaration.kind() != CXCursor_UnionDecl;
        for field in ty.fields() {
            // The limits on a type come first: for an offset, libclang walks all of it.
            let field_type = self.value(field.ty())?;
            let offset = field.offset().ok_or_else(|| Problem::unknown(ty))?;
            members.is_plain &= !field.is_bit_field();
            let mut described = comments::field(field, offset, field_type);
            let is_anonymous = described.name.is_empty() && !field.is_bit_field();
            match &mut described.ty {
                Type::Struct(inner) if is_anonymous => {
                    members.fields.extend(inner.fields.drain(..).map(|it| Field { offset: offset + it.offset, ..it }));
                    continue;
                }
                _ if is_anonymous => described.name = first_name(field),
                _ => {}
            }
            name_after_field(&mut described.ty, &described.name);
            // A base's field of the same name is hidden, but its bytes must be given too.
            for hidden in
                members.fields.iter_mut().filter(|other| other.name.trim_start_matches("base_") == described.name)
            {
                hidden.name.insert_str(0, "base_");
            }
            members.fields.push(described);
        }
        let in_order = members.fields.windows(2).all(|pair| pair[0].offset + pair[0].ty.size() <= pair[1].offset);
        let is_accounted_for = members.fields.first().map_or(ty.size() == ty.align(), |first| first.offset == 0);
        members.is_plain &= in_order && is_accounted_for;
        Ok(members)
    }

    /// libclang does not tell where a base is, so only those are placed whose offset every C++ ABI agrees on.
    fn inherited(&mut self, ty: clang::Type) -> Result<Members, Problem> {
        let declaration = ty.declaration();
        let mut children = declaration.children();
        let is_member = |child: &Cursor| matches!(child.kind(), CXCursor_FieldDecl | CXCursor_CXXBaseSpecifier);
        // An implicit instance has no children: its template has them.
        if let Some(template) = declaration.template().filter(|_| !children.iter().any(is_member)) {
            children = template.children();
        }
        if children.iter().any(|child| child.is_virtual()) {
            return Err(Problem::Refused(format!(
                "holds a `{}`, which has virtual members; pass a plain struct",
                name(ty)
            )));
        }
        let mut members = Members { fields: Vec::new(), is_plain: true };
        let (mut data_end, mut padded_end) = (0_usize, 0_usize);
        for base in children.iter().filter(|child| child.kind() == CXCursor_CXXBaseSpecifier) {
            let base = base.ty().canonical();
            // One that depends on a template's arguments shows as bytes that no field accounts for.
            let Some((size, align)) = base.size().zip(base.align()) else {
                members.is_plain &= ty.fields().first().is_some_and(|first| first.offset() == Some(0));
                continue;
            };
            let inherited = self.members(base)?;
            members.is_plain &= inherited.is_plain;
            let Some(last) = inherited.fields.last() else { continue };
            let start = padded_end.next_multiple_of(align);
            members.is_plain &= start == data_end.next_multiple_of(align);
            (data_end, padded_end) = (start + last.offset + last.ty.size(), start + size);
            members
                .fields
                .extend(inherited.fields.into_iter().map(|field| Field { offset: start + field.offset, ..field }));
        }
        Ok(members)
    }
}

/// `float4`, `dim3`, `__half`, `__half2` and their like.
fn built_in_vector(ty: clang::Type, name: &str, is_exact: bool) -> Option<Type> {
    match name {
        "__nv_bfloat16" if is_exact => Some(vector(Scalar::Bfloat16, 1)),
        "__nv_bfloat162" if is_exact => Some(vector(Scalar::Bfloat16, 2)),
        "__half" => Some(vector(Scalar::Half, 1)),
        "__half2" => Some(vector(Scalar::Half, 2)),
        _ if ty.declaration().is_in_system_header() && ty.declaration().place().file.ends_with("vector_types.h") => {
            let fields = ty.fields();
            Some(vector(scalar(fields.first()?.ty().canonical())?, fields.len()))
        }
        _ => None,
    }
}

/// An anonymous union goes by the name of its first member.
fn first_name(field: Cursor) -> String {
    let first = || field.ty().canonical().fields().first().copied().map(first_name);
    Some(field.name()).filter(|name| !name.is_empty()).or_else(first).unwrap_or_else(|| "unnamed".to_owned())
}

/// Calls the type of `struct { … } size;` within `Scene` `Scene::size`.
fn name_after_field(ty: &mut Type, field: &str) {
    let name = match ty {
        Type::Array { element, .. } => return name_after_field(element, field),
        Type::Struct(StructType { name, .. }) | Type::Opaque { name, .. } => name,
        Type::Enum(enumeration) => &mut enumeration.name,
        _ => return,
    };
    if let Some(scope) = name.strip_suffix("::Unnamed") {
        *name = format!("{scope}::{field}");
    }
}
