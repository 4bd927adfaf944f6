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

/// libclang poses as gcc 4. These lines make it another compiler, to show what depends on that.
const AS_OTHER_COMPILER: &str = "#undef __clang__\n#undef __GNUC__\n#define __GNUC__ 99\n";

/// The constants that have one value in all of `units`, which leaves out those that depend on the GPU.
///
/// `declares_any` tells whether there may be others than macros.
pub(super) fn constants(job: &Job, units: &[&Unit], declares_any: bool) -> Result<Vec<NumericConstant>> {
    let texts = numeric::read_all(&units[0].dependencies);
    let macros = numeric::macros(&texts, job.options);
    if macros.is_empty() && !declares_any {
        return Ok(Vec::new());
    }
    let by_name = |unit, preface| -> Result<HashMap<_, _>> {
        let reversed = in_unit(job, unit, preface, &macros)?.into_iter().rev();
        Ok(reversed.map(|constant| (constant.name.clone(), constant)).collect())
    };
    let mut all = in_unit(job, units[0], "", &macros)?;
    for unit in &units[1..] {
        if !all.is_empty() {
            let others = by_name(unit, "")?;
            all.retain(|own| others.get(&own.name).is_some_and(|other| other.agrees_with(own)));
        }
    }
    if !all.is_empty() && texts.iter().any(|(_, text)| text.contains("__clang__") || text.contains("__GNUC__")) {
        // The system's headers may not parse like that, so only another value counts.
        let others = by_name(units[0], AS_OTHER_COMPILER)?;
        all.retain(|own| others.get(&own.name).is_none_or(|other| other.agrees_with(own)));
    }
    Ok(all)
}

fn in_unit(job: &Job, unit: &Unit, preface: &str, macros: &[Candidate]) -> Result<Vec<NumericConstant>> {
    let (source, files) = (input::text(job, unit, preface, [].iter())?, input::decoded_files(unit));
    let mut arguments = input::arguments(job, unit);
    // A value may need `M_PI`, or test for it.
    arguments.push("-DSPG_ALL_HEADERS".into());

    let (mut found, mut waiting) = (Vec::new(), macros);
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
    text += numeric::WITHOUT_PLACES;
    for (index, Candidate { name, .. }) in macros.iter().enumerate() {
        _ = writeln!(text, "#ifdef {name}\nconst auto {VALUE}{index} = spg_same({name});\n#endif\n;int {PAST}{index};");
    }
    text
}

/// The constants of the user's files that are no macros.
pub(super) fn declared(tree: &Tree) -> Vec<NumericConstant> {
    let mut found = Vec::new();
    visit(Cursor::root(tree), &mut found);
    found
}

fn visit(scope: Cursor, found: &mut Vec<NumericConstant>) {
    for child in scope.children().into_iter().filter(|child| child.is_in_user_file()) {
        match child.kind() {
            CXCursor_Namespace | CXCursor_LinkageSpec | CXCursor_UnexposedDecl => visit(child, found),
            CXCursor_StructDecl | CXCursor_ClassDecl if !child.name().is_empty() => visit(child, found),
            CXCursor_VarDecl => found.extend(candidate(child).and_then(|it| variable(it, child))),
            CXCursor_EnumDecl if types::name(child.ty().canonical()).ends_with("Unnamed") => {
                let Some(scalar) = scalar(child.ty()) else { continue };
                for variant in child.children().into_iter().filter(|it| it.kind() == CXCursor_EnumConstantDecl) {
                    let value = enumerator(variant, scalar);
                    found.extend(candidate(variant).and_then(|it| NumericConstant::new(it, scalar, value)));
                }
            }
            _ => {}
        }
    }
}

/// `None` for a member of a template or of its instances.
fn candidate(declaration: Cursor) -> Option<Candidate> {
    let mut name = declaration.name();
    for owner in std::iter::successors(declaration.owner(), |it| it.owner()) {
        match owner.kind() {
            _ if owner.kind() == CXCursor_ClassTemplate || owner.template().is_some() => return None,
            CXCursor_Namespace | CXCursor_StructDecl | CXCursor_ClassDecl if !owner.name().is_empty() => {
                name = format!("{}::{name}", owner.name());
            }
            _ => {}
        }
    }
    Some(Candidate { name, location: comments::location(declaration) })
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
