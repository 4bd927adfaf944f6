//! A table in a `ParameterBlock`, spread over the shader's fields.

use spg_abi::Leaf;
use spg_abi::rules::Rule;
use spg_runtime::by_name::Argument;
use spg_runtime::raw::checking::{Given, list};

use super::translator::{Param, Translator};
use crate::item::Part;

/// A struct or an array is known here by the start that its leaves' paths share.
pub(super) struct Spread<'s, 'a> {
    pub(super) translator: &'s mut Translator<'a>,
    pub(super) block: &'s Param<'a>,
    pub(super) all: &'s [Leaf<'a>],
    /// Those of `all` that are in the block.
    pub(super) fields: &'s [usize],
    pub(super) arguments: &'s mut [Option<Argument<'static>>],
}

impl<'s> Spread<'s, '_> {
    /// Fills the largest struct or array that starts with the leaf `first` and looks like the table.
    pub(super) fn table(&mut self, first: usize, table: &Part, may_be_whole: bool) {
        let path = &*self.all[first].path;
        let around = std::iter::successors(Some(""), |outer| step(path, outer)).filter(|outer| {
            let inside = || self.fields.iter().filter(|&&index| step(&self.all[index].path, outer).is_some());
            let is_whole = inside().count() == self.fields.len() && self.parts(outer).len() > 1;
            inside().all(|&index| self.arguments[index].is_none()) && (may_be_whole || !is_whole)
        });
        let around: Vec<&str> = around.collect();
        let is_like = |outer: &&&str| match (table, self.parts(outer)) {
            (Part::Members(members), parts) => members.iter().any(|(name, _)| parts.iter().any(|part| part.0 == name)),
            (Part::List(_), parts) if parts.first().is_some_and(|part| part.0.starts_with('[')) => true,
            (Part::List(entries), parts) => entries.len() == parts.len() && parts.len() > 1,
            _ => false,
        };
        let unlike = around.iter().find(|outer| self.parts(outer).len() > 1 && matches!(table, Part::Members(_)));
        let outer = around.iter().find(is_like).or(unlike).map_or(path, |outer| outer);
        self.fill(outer, table);
    }

    fn fill(&mut self, path: &str, given: &Part) {
        if let Some(&index) = self.fields.iter().find(|&&index| self.all[index].path == path) {
            let mut argument = self.translator.part(given, self.block.line);
            if let Given::Values(values) = &mut argument.given {
                self.translator.as_word(values, self.all[index].ty);
            }
            self.arguments[index] = Some(argument);
            return;
        }
        let parts = self.parts(path);
        let is_array = parts.first().is_some_and(|part| part.0.starts_with('['));
        let names = || list(parts.iter().map(|part| part.0));
        match given {
            Part::Members(members) => {
                if let Some((name, _)) = members.iter().find(|(name, _)| parts.iter().all(|part| part.0 != name)) {
                    return self.refuse(path, format!("one of {}", names()), format!("`{name}`"));
                }
                for (name, path) in &parts {
                    match members.iter().find(|member| member.0 == *name) {
                        Some((_, member)) => self.fill(path, member),
                        None => self.refuse(path, "a value".to_owned(), "nothing".to_owned()),
                    }
                }
            }
            Part::List(entries) if entries.len() == parts.len() || (is_array && entries.len() < parts.len()) => {
                parts.iter().zip(entries).for_each(|((_, path), entry)| self.fill(path, entry));
                parts[entries.len()..].iter().for_each(|(_, path)| self.skip(path));
            }
            other => {
                let found = self.translator.part(other, self.block.line).to_string();
                self.refuse(path, format!("a table of {}", names()), found);
            }
        }
    }

    /// Leaves a part zero.
    fn skip(&mut self, path: &str) {
        let is_inside = |leaf: &Leaf| leaf.path == path || step(&leaf.path, path).is_some();
        for &index in self.fields.iter().filter(|&&index| is_inside(&self.all[index])) {
            self.arguments[index] = Some(Given::Skipped.into());
        }
    }

    fn refuse(&mut self, path: &str, expected: String, found: String) {
        self.skip(path);
        let path = if path.is_empty() { self.block.path.clone() } else { path.to_owned() };
        let violation = Rule::ArgumentCount.broken(expected, found, "give each of the shader's fields once");
        self.translator.report(&Param { path, ..self.block.clone() }, violation);
    }

    /// The members or elements of `outer`, each with its name or index and its path.
    fn parts(&self, outer: &str) -> Vec<(&'s str, &'s str)> {
        let all = self.all;
        let mut paths: Vec<&str> = self.fields.iter().filter_map(|&index| step(&all[index].path, outer)).collect();
        paths.dedup();
        paths.into_iter().map(|path| (path[outer.len()..].trim_start_matches('.'), path)).collect()
    }
}

/// The start of `path` that is one step longer than `outer`, if it leads through that.
fn step<'p>(path: &'p str, outer: &str) -> Option<&'p str> {
    let rest = path.strip_prefix(outer).filter(|rest| outer.is_empty() || rest.starts_with(['.', '[']))?;
    let next = rest.match_indices(['.', '[']).find(|(at, _)| *at > 0);
    Some(&path[..outer.len() + next.map_or(rest.len(), |(at, _)| at)])
}
