//! Reading the declarations of the kernels and constants that the PTX has.

#![allow(non_upper_case_globals, reason = "libclang's constants are matched by their own names")]

mod comments;
mod declarations;
mod input;
mod numeric;
mod records;
mod types;

use std::collections::HashSet;

use spg_abi::{Constant, Field, Interface, Location, Type};
use spg_ptx::{Function, Space};

use self::declarations::{Declarations, Declared};
use self::types::{Problem, Reader};
use super::clang::Tree;
use super::nvcc::Unit;
use super::ptx::{self, Name};
use crate::error::Result;
use crate::job::Job;
use crate::numeric::NumericConstant;
use crate::text;

/// How often the file is parsed again to complete types, each time reaching one pointer deeper.
const MAX_PASSES: usize = 4;

#[derive(Default)]
pub(super) struct Reflection {
    /// As declared: the body has not narrowed them yet.
    pub(super) kernels: Vec<Interface>,
    pub(super) constants: Vec<Constant>,
    pub(super) numbers: Vec<NumericConstant>,
    pub(super) warnings: Vec<String>,
    /// The templates of kernels in the file itself, by their names with namespaces.
    templates: Vec<(String, Location)>,
}

/// Does the slow things that are done once in a process. What fails here is reported when it is needed.
pub(super) fn prepare() {
    let _ = super::clang::libclang_version();
    super::host_headers::search_path();
}

/// The kernels and constants of all `units`. Those that only a later one has come last.
pub(super) fn reflect(job: &Job, units: &[&Unit]) -> Result<Reflection> {
    let mut all = Reflection::default();
    let mut seen = HashSet::new();
    for unit in units {
        let constants = unit.module.variables.iter().filter(|variable| variable.space == Space::Const);
        let symbols = unit.module.entries().map(|kernel| &*kernel.name).chain(constants.map(|it| &*it.name));
        let new: HashSet<&str> = symbols.filter(|symbol| seen.insert(*symbol)).collect();
        if new.is_empty() || kernels_of(unit).is_empty() {
            continue;
        }
        let Reflection { kernels, constants, numbers, mut warnings, templates } = reflect_unit(job, unit)?;
        all.kernels.extend(kernels.into_iter().filter(|kernel| new.contains(&*kernel.symbol)));
        all.constants.extend(constants.into_iter().filter(|constant| new.contains(&*constant.symbol)));
        warnings.retain(|warning| !all.warnings.contains(warning));
        all.warnings.extend(warnings);
        all.templates = templates;
        all.numbers.extend(numbers);
    }
    if !job.options.for_run_time && !all.kernels.is_empty() {
        // A macro that the kernel never uses must not stop its build, even if libclang fails on it.
        all.numbers = numeric::constants(job, units, !all.numbers.is_empty()).unwrap_or_default();
    }
    let compiled: Vec<Name> = units.iter().flat_map(|unit| kernels_of(unit)).map(|(_, name)| name).collect();
    if compiled.is_empty() {
        explain_absence(job, units, &mut all);
    }
    for (name, location) in &all.templates {
        if !compiled.iter().any(|kernel| kernel.plain.split('<').next() == Some(name)) {
            all.warnings.push(format!(
                "{location}: the template `{name}` has no instance, so it cannot be launched; add one, as in \
                 `template __global__ void {name}<…>(…);`"
            ));
        }
    }
    Ok(all)
}

/// Finds out why a file that speaks of kernels has none. Such a file needs no libclang, so that may be missing.
fn explain_absence(job: &Job, units: &[&Unit], reflection: &mut Reflection) {
    let text = text::decode(&std::fs::read(job.source).unwrap_or_default());
    if !text.contains("__global__") {
        return;
    }
    reflection.templates = reflect_unit(job, units[0]).unwrap_or_default().templates;
    if reflection.templates.is_empty() && text.contains("#if") {
        let targets: Vec<&str> = units.iter().map(|unit| unit.module.target.as_str()).collect();
        reflection.warnings.push(format!(
            "{}: `#if` leaves it no kernel for {}; define what it tests with `-D` or `Builder::define`, or name \
             another GPU in SPG_CUDA_ARCH",
            job.source.display(),
            targets.join(", ")
        ));
    }
}

fn kernels_of(unit: &Unit) -> Vec<(&Function, Name)> {
    let named = unit.module.entries().map(|kernel| (kernel, Name::of(&kernel.name)));
    named.filter(|(_, name)| !name.is_from_library()).collect()
}

fn reflect_unit(job: &Job, unit: &Unit) -> Result<Reflection> {
    let kernels = kernels_of(unit);
    let mut arguments = input::arguments(job, unit);
    let mut text = input::text(job, unit, "", kernels.iter().map(|(_, name)| name))?;
    let files = input::decoded_files(unit);
    let mut tree = Tree::parse(&text, &files, &arguments)?;
    if !tree.errors().is_empty() {
        arguments.push("-DSPG_ALL_HEADERS".into());
        tree = Tree::parse(&text, &files, &arguments)?;
    }
    let mut passes = 1..MAX_PASSES;
    loop {
        let mut reader = Reader::new(job.options.has_exact_types());
        let reflection = read(job, unit, &kernels, &tree, &mut reader);
        // With the bodies skipped, nothing may have needed the template that a pointer points to.
        let demands = input::demands(reader.incomplete);
        if demands.is_empty() || passes.next().is_none() {
            return Ok(reflection);
        }
        text.extend(demands.bytes());
        tree = Tree::parse(&text, &files, &arguments)?;
    }
}

fn read(job: &Job, unit: &Unit, kernels: &[(&Function, Name)], tree: &Tree, reader: &mut Reader) -> Reflection {
    let declarations = Declarations::of(tree);
    let mut reflection = Reflection { numbers: numeric::declared(tree), ..Reflection::default() };
    for (index, (kernel, name)) in kernels.iter().enumerate() {
        let bare = ptx::bare_interface(job, &unit.module, kernel);
        let declared = declarations.kernel(index, name);
        if declared.as_ref().is_some_and(|declared| declared.entity.is_in_system_header()) {
            continue;
        }
        let not_found = || Problem::NotUnderstood("its declaration was not found".into());
        let result = match &declared {
            None if name.plain.contains('{') => Err(Problem::Refused("it is instantiated with a lambda".into())),
            None => Err(not_found()),
            Some(declared) => describe(reader, declared, kernel, bare.clone()),
        };
        let location = declared.map_or(bare.location.clone(), |declared| comments::location(declared.written));
        match result {
            Ok(interface) => reflection.kernels.push(interface),
            Err(Problem::Refused(reason)) => {
                reflection.warnings.push(format!("{location}: `{}` cannot be launched, since {reason}", bare.name));
            }
            Err(Problem::NotUnderstood(reason)) => {
                let cause = tree.errors().first().map(|error| format!("\nlibclang said: {error}")).unwrap_or_default();
                reflection.warnings.push(format!(
                    "{location}: the parameters of `{}` are known only by their PTX types, since {reason}{cause}",
                    bare.name
                ));
                reflection.kernels.push(bare);
            }
        }
    }
    let source = job.source.display().to_string();
    reflection
        .kernels
        .sort_by_key(|Interface { location, .. }| (location.file != source, location.file.clone(), location.line));
    ptx::name_overloads(&mut reflection.kernels);
    reflection.templates = declarations.templates().filter(|(_, location)| location.file == source).collect();
    reflection.templates.sort_by_key(|(_, location)| location.line);

    for variable in unit.module.variables.iter().filter(|variable| variable.space == Space::Const) {
        let name = Name::of(&variable.name).plain;
        // The compiler may have copied the value of a `const` one into the code.
        let Some(declared) = declarations.constant(&name).filter(|declared| !declared.ty().is_const()) else {
            continue;
        };
        match reader.value(declared.ty()) {
            Ok(ty) if ty.size() as u64 == variable.size() => {
                let field = Field { name, ..comments::field(declared, 0, ty) };
                let has_initializer = comments::has_initializer(declared);
                reflection.constants.push(Constant { symbol: variable.name.to_string(), has_initializer, field });
            }
            _ => {
                let location = comments::location(declared);
                reflection
                    .warnings
                    .push(format!("{location}: `{name}` cannot be set, since its type is not plain data"));
            }
        }
    }
    reflection
}

/// Gives the parameters of `bare` their names and types, if the PTX agrees with them.
fn describe(
    reader: &mut Reader,
    declared: &Declared,
    kernel: &Function,
    bare: Interface,
) -> Result<Interface, Problem> {
    let (typed, written) = (declared.entity.parameters(), declared.written_parameters());
    if declared.entity.is_invalid() || typed.len() != kernel.params.len() {
        return Err(Problem::NotUnderstood("its declaration is not plain C++".into()));
    }
    let docs = comments::above(declared.written);
    let mut params = Vec::new();
    for (index, (typed, param)) in typed.into_iter().zip(&kernel.params).enumerate() {
        let written = written.as_ref().map_or(typed, |written| written[index]);
        let about = |problem: Problem| problem.within(&format!("parameter {}", index + 1), &written.name());
        let ty = reader.parameter(typed.ty()).map_err(about)?;
        let is_float = matches!(ty, Type::Vector { scalar, lanes: 1, .. } if scalar.class() == spg_abi::Class::Float);
        let align = if let Type::Struct(structure) = &ty { structure.align } else { 1 };
        if ty.size() as u64 != param.size() || align > param.align as usize || param.ty.is_float() && !is_float {
            let found = &bare.params[index].declaration;
            return Err(about(Problem::NotUnderstood(format!("is `{ty}` to libclang but `{found}` to nvcc"))));
        }
        let mut field = comments::field(written, bare.params[index].offset, ty);
        if declared.entity.template().is_some() {
            field.declaration = comments::spelt(typed.ty(), &field.name);
        }
        // A macro puts the whole kernel in one place, so the comment there is not the parameter's.
        if field.docs.is_empty() || written.extent().0.offset == declared.written.extent().0.offset {
            field.docs = comments::about_parameter(&docs, &field.name);
        }
        params.push(field);
    }
    number_namesakes(&mut params);
    Ok(Interface {
        name: declared.name.clone(),
        docs: comments::without_parameters(&docs),
        location: comments::location(declared.written),
        params,
        ..bare
    })
}

/// The parameters that a pack expands to all have its name.
fn number_namesakes(params: &mut [Field]) {
    for run in params.chunk_by_mut(|first, second| !first.name.is_empty() && first.name == second.name) {
        if run.len() > 1 {
            run.iter_mut().enumerate().for_each(|(index, param)| param.name += &format!("_{index}"));
        }
    }
}
