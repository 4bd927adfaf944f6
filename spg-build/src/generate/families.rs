//! The instances of a template or generic that take the same parameters.

use spg_abi::{Field, Interface, ResourceKind, ResourceType, StructType, Type};

use super::names;
use crate::compiled::Entry;

/// Instances that one launch struct can serve.
pub(super) struct Family {
    /// The first instance, with resources that suit them all. Its name has only the arguments that set the family apart.
    pub(super) interface: Interface,
    /// The index of each among the file's entry points, and the arguments in which it differs from the others.
    pub(super) instances: Vec<(usize, Vec<String>)>,
}

/// `blur<float, 3>` as `blur` and its arguments.
fn template(interface: &Interface) -> Option<(&str, Vec<String>)> {
    let (name, list) = names::without_parameters(&interface.name).strip_suffix('>')?.split_once('<')?;
    let mut depth = 0;
    let arguments = list.split(|letter| {
        depth += i32::from("<(".contains(letter)) - i32::from(">)".contains(letter));
        letter == ',' && depth == 0
    });
    Some((name.trim(), arguments.map(|argument| argument.trim().to_owned()).collect()))
}

/// Gives each instance of a Slang generic the globals that any of them uses, so that they have the same fields.
pub(super) fn with_shared_globals(mut own: Vec<Interface>, entries: &[Entry]) -> Vec<Interface> {
    let generic = |interface: &Interface| template(interface).map(|(name, _)| name.to_owned());
    let before = own.clone();
    for (interface, Entry { interface: whole, .. }) in own.iter_mut().zip(entries) {
        let Some(name) = generic(whole) else { continue };
        let used = || before.iter().filter(|other| generic(other).as_ref() == Some(&name)).flat_map(|it| &it.params);
        interface.params.clone_from(&whole.params);
        interface.params.retain(|param| used().any(|it| (&it.name, &it.location) == (&param.name, &param.location)));
    }
    own
}

pub(super) fn families(interfaces: &[Interface]) -> Vec<Family> {
    let mut families: Vec<Family> = Vec::new();
    for (index, interface) in interfaces.iter().enumerate() {
        let Some((name, arguments)) = template(interface) else { continue };
        let joined = families.iter_mut().find_map(|family| {
            let is_kin = family.interface.name == name
                && family.interface.data_size == interface.data_size
                && family.instances.iter().all(|(_, other)| other.len() == arguments.len() && *other != arguments);
            family.interface.params = merge_fields(&family.interface.params, &interface.params).filter(|_| is_kin)?;
            Some(family)
        });
        match joined {
            Some(family) => family.instances.push((index, arguments)),
            None => {
                let interface = Interface { name: name.to_owned(), ..interface.clone() };
                families.push(Family { interface, instances: vec![(index, arguments)] });
            }
        }
    }
    let templates: Vec<String> = families.iter().map(|family| family.interface.name.clone()).collect();
    families.retain(|family| family.instances.len() > 1);
    for Family { interface, instances } in &mut families {
        let first = instances[0].1.clone();
        let varies: Vec<bool> = (0..first.len()).map(|at| instances.iter().any(|it| it.1[at] != first[at])).collect();
        let pick = |all: &[String], wanted: bool| -> Vec<String> {
            all.iter().zip(&varies).filter(|(_, varies)| **varies == wanted).map(|(it, _)| it.clone()).collect()
        };
        instances.iter_mut().for_each(|(_, arguments)| *arguments = pick(arguments, true));
        if templates.iter().filter(|name| **name == interface.name).count() > 1 && varies.contains(&false) {
            interface.name += &format!("<{}>", pick(&first, false).join(", "));
        }
    }
    families
}

fn merge_fields(first: &[Field], second: &[Field]) -> Option<Vec<Field>> {
    let field = |(own, other): (&Field, &Field)| {
        let ty = merge(&own.ty, &other.ty).filter(|_| (&own.name, own.offset) == (&other.name, other.offset))?;
        Some(Field { ty, ..own.clone() })
    };
    (first.len() == second.len()).then(|| first.iter().zip(second).map(field).collect())?
}

/// The type that asks for all that either does. Instances may differ in what their bodies do with a resource.
fn merge(first: &Type, second: &Type) -> Option<Type> {
    match (first, second) {
        (Type::Resource(own), Type::Resource(other)) if own.descriptor == other.descriptor => {
            let kind = merge_kinds(&own.kind, &other.kind)?;
            Some(Type::Resource(ResourceType { kind, writes: own.writes || other.writes, ..*own }))
        }
        (Type::Struct(own), Type::Struct(other)) if (&own.name, own.size) == (&other.name, other.size) => {
            Some(Type::Struct(StructType { fields: merge_fields(&own.fields, &other.fields)?, ..own.clone() }))
        }
        (
            &Type::Array { ref element, length, stride },
            Type::Array { element: other, length: as_long, stride: as_far },
        ) if (length, stride) == (*as_long, *as_far) => {
            Some(Type::Array { element: Box::new(merge(element, other)?), length, stride })
        }
        _ => (first == second).then(|| first.clone()),
    }
}

fn merge_kinds(first: &ResourceKind, second: &ResourceKind) -> Option<ResourceKind> {
    use ResourceKind::{SurfaceObject, TextureObject};
    fn settle<T: PartialEq>(own: Option<T>, other: Option<T>) -> Option<Option<T>> {
        (own.is_none() || other.is_none() || own == other).then(|| own.or(other))
    }
    match (first, second) {
        (&TextureObject { rank, read }, &TextureObject { rank: other_rank, read: other_read }) => {
            Some(TextureObject { rank: settle(rank, other_rank)?, read: settle(read, other_read)? })
        }
        (&SurfaceObject { rank }, &SurfaceObject { rank: other }) => Some(SurfaceObject { rank: settle(rank, other)? }),
        _ => (first == second).then(|| first.clone()),
    }
}
