//! Types that both languages and several crates share.

use std::path::Path;

use spg_abi::{Language, StructType, Type};

use super::catalog::{Catalog, Definition, Home, Kind};
use super::members;
use crate::error::{Error, Result};

/// Gives the structs of a library's headers the layouts that its own kernels do not show, for other crates' kernels.
pub(super) fn forecast_layouts(catalog: &mut Catalog) {
    for definition in catalog.definitions.iter_mut().filter(|it| matches!(it.home, Home::Module(_))) {
        let Some(header) = plain_struct(definition).map(|it| it.location.file.to_lowercase()) else { continue };
        let forecast = |language| members::forecast(&definition.ty, language).map(|(ty, _)| ty);
        if matches!(definition.kind, Kind::Struct { .. }) && !header.ends_with(".cu") {
            definition.stored = definition.stored.take().or_else(|| forecast(Language::Slang));
            if !header.ends_with(".slang") && definition.in_cuda.is_none() {
                definition.in_cuda = forecast(Language::Cuda);
            }
        }
    }
}

/// Refuses a library's struct that came out differently here. Warns of one that the two languages see differently.
pub(super) fn check(catalog: &Catalog) -> Result<Vec<String>> {
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    let structs = || catalog.definitions.iter().filter_map(|it| Some((it, plain_struct(it)?)));
    for (own, structure) in structs().filter(|(it, _)| matches!(it.home, Home::Module(_))) {
        let is_struct = |definition: &Definition| matches!(definition.kind, Kind::Struct { .. });
        let StructType { name, location, .. } = structure;
        for (other, _) in structs().filter(|(it, theirs)| is_struct(it) && is_from_one_header(structure, theirs)) {
            if let Home::Library { name: library, .. } = &other.home {
                errors.push(mismatch(own, other, library, structure));
                break;
            }
            if (own.language, other.language) == (Language::Slang, Language::Cuda) && is_struct(own) {
                let [here, there] = members::difference(&own.ty, &other.ty, false);
                let cause = format!("Slang sees {here} where CUDA sees {there}");
                warnings.push(format!("{location}: `{name}` is two Rust types: {cause}"));
            }
        }
    }
    Error::gather(errors).map(|()| warnings)
}

fn mismatch(own: &Definition, other: &Definition, library: &str, declared: &StructType) -> Error {
    let StructType { name, location, .. } = declared;
    let theirs = if own.language == Language::Cuda { &other.in_cuda } else { &other.stored };
    let [here, there] = members::difference(&own.ty, theirs.as_ref().unwrap_or(&other.ty), theirs.is_some());
    Error::new(format!("{location}: `{name}` has {here} here, but {there} in the library `{library}`"))
        .at(location.clone())
        .help("include the library's own header, with the defines and compiler flags that the library has")
}

/// The struct that it is or wraps, unless that binds resources.
fn plain_struct(definition: &Definition) -> Option<&StructType> {
    let binds = matches!(definition.kind, Kind::Struct { borrows: true, .. })
        || definition.language == Language::Slang && definition.ty.holds_resources();
    if let (Type::Struct(structure), false) = (&definition.ty, binds) { Some(structure) } else { None }
}

/// Only the header's name counts, so that a stale copy of it is found out. A macro may hide where Slang declares one.
fn is_from_one_header(first: &StructType, second: &StructType) -> bool {
    let [ours, theirs] = [first, second].map(|it| Path::new(&it.location.file).file_name());
    first.name == second.name && (ours == theirs || ours.is_none())
}
