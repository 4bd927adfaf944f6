//! Finding the declaration behind a symbol.

use std::collections::HashMap;

use clang_sys::*;
use spg_abi::Location;

use super::comments;
use super::input::PROBE;
use crate::cuda::clang::{Cursor, Tree};
use crate::cuda::ptx::{Name, rewrite_casts};

/// A kernel.
pub(super) struct Declared<'a> {
    /// With its namespaces and template arguments.
    pub(super) name: String,
    /// The function, whose parameters have their final types.
    pub(super) entity: Cursor<'a>,
    /// The text that has its names and comments: its definition, or that of its template.
    pub(super) written: Cursor<'a>,
}

impl<'a> Declared<'a> {
    /// `None` if they do not match the function's one for one, as with a pack.
    pub(super) fn written_parameters(&self) -> Option<Vec<Cursor<'a>>> {
        let mut parameters = self.written.children();
        parameters.retain(|child| child.kind() == CXCursor_ParmDecl);
        (parameters.len() == self.entity.parameters().len()).then_some(parameters)
    }
}

/// What the user's files declare.
#[derive(Default)]
pub(super) struct Declarations<'a> {
    /// Kernels and their templates by their own names, in the order of the source, each with its namespaces.
    kernels: HashMap<String, Vec<(String, Cursor<'a>)>>,
    /// By their names with namespaces.
    constants: HashMap<String, Cursor<'a>>,
    probes: HashMap<String, Cursor<'a>>,
    /// By their names with namespaces.
    enums: HashMap<String, Cursor<'a>>,
}

impl<'a> Declarations<'a> {
    pub(super) fn of(tree: &'a Tree) -> Self {
        let mut declarations = Self::default();
        declarations.visit(Cursor::root(tree), "");
        declarations
    }

    fn visit(&mut self, scope: Cursor<'a>, prefix: &str) {
        for child in scope.children().into_iter().filter(|child| !child.is_in_system_header()) {
            let name = child.name();
            match child.kind() {
                CXCursor_Namespace if !name.is_empty() => self.visit(child, &format!("{prefix}{name}::")),
                CXCursor_Namespace | CXCursor_LinkageSpec | CXCursor_UnexposedDecl => self.visit(child, prefix),
                CXCursor_FunctionDecl | CXCursor_FunctionTemplate if is_marked(child, "spg_kernel") => {
                    self.kernels.entry(name).or_default().push((prefix.to_owned(), child));
                }
                CXCursor_StructDecl | CXCursor_ClassDecl => self.visit(child, &format!("{prefix}{name}::")),
                CXCursor_EnumDecl => drop(self.enums.insert(format!("{prefix}{name}"), child)),
                CXCursor_VarDecl if name.starts_with(PROBE) => drop(self.probes.insert(name, child)),
                CXCursor_VarDecl if is_marked(child, "spg_constant") => {
                    self.constants.insert(format!("{prefix}{name}"), child);
                }
                _ => {}
            }
        }
    }

    /// The kernel that had this `index` when the probes were written.
    pub(super) fn kernel(&self, index: usize, name: &Name) -> Option<Declared<'a>> {
        let probe = |form: &str| function_in(*self.probes.get(&format!("{PROBE}{index}_{form}"))?);
        let (name, entity) = match probe("by_name").or_else(|| probe("by_type")) {
            Some(entity) => (self.with_enumerators(&name.plain), entity),
            // The symbol of an `extern "C"` kernel lacks its namespaces.
            None => {
                let own_name = name.plain.rsplit("::").next()?;
                let fits = |(prefix, cursor): &&(String, Cursor)| match name.parameters {
                    Some(_) => format!("{prefix}{own_name}") == name.plain,
                    None => cursor.symbol() == own_name,
                };
                let mut fitting = self.kernels.get(own_name)?.iter().filter(fits);
                let (prefix, entity) = fitting.next_back()?;
                if !fitting.all(|(_, other)| other.is_same(*entity)) {
                    return None;
                }
                (format!("{prefix}{own_name}"), *entity)
            }
        };
        let namesakes = || self.kernels.get(&entity.name()).into_iter().flatten().map(|(_, cursor)| *cursor);
        let written = [Some(entity), entity.template()].into_iter().flatten().find_map(|wanted| {
            let declarations = namesakes().filter(|cursor| cursor.is_same(wanted));
            declarations.max_by_key(|cursor| !is_prototype(*cursor))
        });
        Some(Declared { name, entity, written: written.unwrap_or(entity) })
    }

    /// Turns each `(Mode)1` among a template's arguments into `Mode::Fast`.
    fn with_enumerators(&self, name: &str) -> String {
        rewrite_casts(name, |ty, value| {
            let (constants, value) = (self.enums.get(ty)?.children(), value.parse::<i128>().ok()? as i64);
            let constants = constants.iter().filter(|child| child.kind() == CXCursor_EnumConstantDecl);
            let mut named = constants.filter(|constant| constant.enum_value(value < 0) == value);
            Some(format!("{ty}::{}", named.next()?.name()))
        })
    }

    /// The defined templates of kernels, by their names with namespaces.
    pub(super) fn templates(&self) -> impl Iterator<Item = (String, Location)> {
        let all = self.kernels.values().flatten();
        let templates = all.filter(|(_, cursor)| cursor.kind() == CXCursor_FunctionTemplate && !is_prototype(*cursor));
        templates.map(|(prefix, cursor)| (format!("{prefix}{}", cursor.name()), comments::location(*cursor)))
    }

    pub(super) fn constant(&self, name: &str) -> Option<Cursor<'a>> {
        self.constants.get(name).copied()
    }
}

fn is_marked(declaration: Cursor, mark: &str) -> bool {
    declaration.children().iter().any(|child| child.kind() == CXCursor_AnnotateAttr && child.name() == mark)
}

/// A skipped body is not in the tree, so only the text tells a definition from a prototype.
fn is_prototype(function: Cursor) -> bool {
    let (_, end) = function.extent();
    end.text[end.offset..].trim_ascii_start().starts_with(b";")
}

fn function_in(expression: Cursor) -> Option<Cursor> {
    let named = expression.referenced().filter(|_| expression.kind() == CXCursor_DeclRefExpr);
    let function = named.filter(|named| named.kind() == CXCursor_FunctionDecl);
    function.or_else(|| expression.children().into_iter().find_map(function_in))
}
