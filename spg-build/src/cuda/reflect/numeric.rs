//! The values of a file's numeric constants, as libclang works them out.

use std::collections::HashMap;
use std::fmt::Write;

use clang_sys::*;
use spg_abi::{Class, Number, Scalar};

use super::{comments, input, types};
use crate::cuda::clang::{self, Cursor, Tree};
use crate::cuda::nvcc::Unit;
use crate::error::Result;
use crate::job::Job;
use crate::numeric::{self, Candidate, NumericConstant};

/// The start of the names of variables that hold a macro's value. The macro's index follows.
const VALUE: &str = "spg_value_";
/// The same for the declarations that show that the parser got past a macro.
const PAST: &str = "spg_past_";

/// The constants that have one value in all of `units`, which leaves out those that depend on the GPU.
///
/// `declares_any` tells whether there may be others than macros.
pub(super) fn constants(job: &Job, units: &[&Unit], declares_any: bool) -> Result<Vec<NumericConstant>> {
    let mut all = in_unit(job, units[0], declares_any)?;
    for unit in &units[1..] {
        if !all.is_empty() {
            let others = in_unit(job, unit, declares_any)?;
            all.retain(|constant| others.iter().any(|other| other.agrees_with(constant)));
        }
    }
    Ok(all)
}

fn in_unit(job: &Job, unit: &Unit, declares_any: bool) -> Result<Vec<NumericConstant>> {
    let macros = numeric::macros(&numeric::read_all(&unit.dependencies), job.options);
    if macros.is_empty() && !declares_any {
        return Ok(Vec::new());
    }
    let (source, files) = (input::text(job, unit, [].iter())?, input::decoded_files(unit));
    let mut arguments = input::arguments(job, unit);
    // A value may need `M_PI`, or test for it.
    arguments.push("-DSPG_ALL_HEADERS".into());

    let (mut found, mut waiting) = (Vec::new(), &macros[..]);
    loop {
        let tree = Tree::parse(&[&source, probes(waiting).as_bytes()].concat(), &files, &arguments)?;
        let mut probes = Cursor::root(&tree).children();
        probes.retain(|child| !child.is_in_system_header());
        let probes: HashMap<String, Cursor> = probes.into_iter().map(|child| (child.name(), child)).collect();
        // A macro that opens a bracket swallows the probes after its own.
        let parsed = (0..waiting.len()).take_while(|index| probes.contains_key(&format!("{PAST}{index}"))).count();
        for (index, candidate) in waiting[..parsed].iter().enumerate() {
            found.extend(probes.get(&format!("{VALUE}{index}")).and_then(|it| variable(candidate.clone(), *it)));
        }
        waiting = waiting.get(parsed + 1..).filter(|_| probes.contains_key(PAST)).unwrap_or_default();
        if waiting.is_empty() {
            found.extend(declared(&tree));
            return Ok(found);
        }
    }
}

/// The call takes exactly one expression, so a list is no value.
fn probes(macros: &[Candidate]) -> String {
    let mut text =
        format!("int {PAST};\ntemplate <class spg_T> constexpr spg_T spg_same(spg_T spg_x) {{ return spg_x; }}\n");
    for (index, Candidate { name, .. }) in macros.iter().enumerate() {
        _ = writeln!(text, "#ifdef {name}\nconst auto {VALUE}{index} = spg_same({name});\n#endif\n;int {PAST}{index};");
    }
    text
}

/// The constants of the user's files that are no macros.
pub(super) fn declared(tree: &Tree) -> Vec<NumericConstant> {
    let mut found = Vec::new();
    visit(Cursor::root(tree), "", &mut found);
    found
}

fn visit(scope: Cursor, prefix: &str, found: &mut Vec<NumericConstant>) {
    let candidate =
        |cursor: Cursor| Candidate { name: format!("{prefix}{}", cursor.name()), location: comments::location(cursor) };
    for child in scope.children().into_iter().filter(|child| child.is_in_user_file()) {
        let name = child.name();
        match child.kind() {
            CXCursor_Namespace | CXCursor_StructDecl | CXCursor_ClassDecl if !name.is_empty() => {
                visit(child, &format!("{prefix}{name}::"), found);
            }
            CXCursor_Namespace | CXCursor_LinkageSpec | CXCursor_UnexposedDecl => visit(child, prefix, found),
            CXCursor_VarDecl => found.extend(variable(candidate(child), child)),
            CXCursor_EnumDecl if types::name(child.ty().canonical()).ends_with("Unnamed") => {
                let Some(scalar) = scalar(child.ty()) else { continue };
                for variant in child.children().into_iter().filter(|it| it.kind() == CXCursor_EnumConstantDecl) {
                    found.extend(NumericConstant::new(candidate(variant), scalar, enumerator(variant, scalar)));
                }
            }
            _ => {}
        }
    }
}

fn variable(candidate: Candidate, declaration: Cursor) -> Option<NumericConstant> {
    let scalar = scalar(declaration.ty()).filter(|_| declaration.ty().is_const() && !declaration.is_invalid())?;
    NumericConstant::new(candidate, scalar, declaration.evaluate()?)
}

fn enumerator(variant: Cursor, scalar: Scalar) -> Number {
    Number::Integer(match scalar.class() {
        Class::Signed => variant.enum_value(true).into(),
        _ => variant.enum_value(false).cast_unsigned().into(),
    })
}

/// An enum that states no integer is an `int` if that holds it, as in arithmetic.
fn scalar(ty: clang::Type) -> Option<Scalar> {
    let (ty, declaration) = (ty.canonical(), ty.canonical().declaration());
    match ty.kind() {
        CXType_LongDouble => Some(Scalar::Double),
        CXType_Enum => {
            let held = types::scalar(declaration.integer_type().canonical())?;
            let (start, _) = declaration.extent();
            let is_stated = start.text[start.offset..].iter().find(|byte| b":{".contains(byte)) == Some(&b':');
            let mut variants = declaration.children().into_iter().filter(|it| it.kind() == CXCursor_EnumConstantDecl);
            let fits = variants.all(|variant| variant.enum_value(false) <= i32::MAX.into());
            Some(if held == Scalar::Uint && fits && !is_stated { Scalar::Int } else { held })
        }
        _ => types::scalar(ty),
    }
}
