//! Rust names for a kernel's names, whatever they hold.

use std::collections::{HashMap, HashSet};

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span};
use spg_abi::{Field, Interface};

/// Lone Greek letters, which rustc warns of since they look like Latin ones, are spelt out.
const GREEK: &str = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma \
                     sigma tau upsilon phi chi psi omega";

#[derive(Clone, Copy, Debug)]
pub(super) enum Case {
    Snake,
    UpperCamel,
    ShoutySnake,
}

impl Case {
    /// `name` in this case, or `fallback` if nothing of it is left. The result may be a keyword.
    pub(super) fn apply(self, name: &str, fallback: &str) -> String {
        let plain: String = name.chars().map(spell).collect();
        let cased = match self {
            Self::Snake => plain.to_snake_case(),
            Self::UpperCamel => plain.to_upper_camel_case(),
            Self::ShoutySnake => plain.to_shouty_snake_case(),
        };
        let cased: String = cased.chars().filter(|&letter| may_continue(letter)).collect();
        match cased.chars().next() {
            None => fallback.to_owned(),
            Some(first) if !is_identifier(&format!("{first}_")) => format!("_{cased}"),
            // These cannot be raw identifiers.
            _ if matches!(&*cased, "self" | "Self" | "super" | "crate") => format!("{cased}_"),
            _ => cased,
        }
    }

    fn numbered(self, name: &str, number: usize) -> String {
        let needs_gap = !matches!(self, Self::UpperCamel) || name.ends_with(|last: char| last.is_ascii_digit());
        format!("{}{}{number}", name.trim_end_matches('_'), if needs_gap { "_" } else { "" })
    }
}

/// `name` as it is, if a constant can have it without hiding one of Rust's own or of the generated code's. Greek is
/// spelt out.
pub(super) fn verbatim(name: &str) -> String {
    const RESERVED: [&str; 10] = ["_", "self", "Self", "super", "crate", "None", "Some", "Ok", "Err", "drop"];
    if name.chars().any(|letter| spell(letter).len() > letter.len_utf8()) {
        return Case::ShoutySnake.apply(name, "UNNAMED");
    }
    let plain: String = name.chars().map(|letter| if may_continue(letter) { letter } else { '_' }).collect();
    match plain.chars().next() {
        Some(first) if !is_identifier(&format!("{first}_")) => format!("_{plain}"),
        _ if RESERVED.contains(&&*plain) || plain.starts_with("__CODE_") => format!("{plain}_"),
        _ => plain,
    }
}

fn spell(letter: char) -> String {
    let lower = letter.to_lowercase().next().filter(|&lower| lower != 'µ').unwrap_or('μ');
    let greek = u32::from(lower).checked_sub('α'.into()).and_then(|index| GREEK.split(' ').nth(index as usize));
    match greek {
        Some(name) => format!("_{name}_"),
        None if may_continue(letter) => letter.to_string(),
        None => "_".to_owned(),
    }
}

fn is_identifier(text: &str) -> bool {
    syn::parse_str::<Ident>(text).is_ok_and(|ident| ident == text)
}

fn may_continue(letter: char) -> bool {
    letter == '_' || letter.is_alphanumeric() && (letter.is_ascii() || is_identifier(&format!("x{letter}")))
}

/// The identifier for a result of [`Case::apply`]: raw if it is a keyword in any edition.
pub(super) fn ident(name: &str) -> Ident {
    if is_identifier(name) && name != "gen" {
        Ident::new(name, Span::call_site())
    } else {
        Ident::new_raw(name, Span::call_site())
    }
}

/// The names in use in one module, struct or enum.
#[derive(Debug, Default)]
pub(super) struct Namespace(HashSet<String>);

impl Namespace {
    /// Takes the first of `wishes` that is free, or else the last with a number.
    pub(super) fn claim(&mut self, case: Case, wishes: &[String]) -> Ident {
        let last = wishes.last().map_or("", String::as_str);
        let mut candidates = wishes.iter().cloned().chain((2..).map(|number| case.numbered(last, number)));
        let name = candidates.find(|name| !self.0.contains(name)).unwrap_or_default();
        self.0.insert(name.clone());
        ident(&name)
    }

    /// Gives each `(original, wish)` a name of its own. The result does not depend on their order: a name that needed
    /// no change comes first, and the rest go by their spelling.
    pub(super) fn claim_all(&mut self, case: Case, wishes: &[(&str, String)]) -> Vec<Ident> {
        let mut order: Vec<usize> = (0..wishes.len()).collect();
        order.sort_by_key(|&index| (wishes[index].0 != wishes[index].1, wishes[index].0.is_empty(), wishes[index].0));
        let mut granted: Vec<Option<Ident>> = vec![None; wishes.len()];
        for &index in &order {
            let wish = &wishes[index].1;
            granted[index] = self.0.insert(wish.clone()).then(|| ident(wish));
        }
        for &index in &order {
            granted[index].get_or_insert_with(|| self.claim(case, std::slice::from_ref(&wishes[index].1)));
        }
        granted.into_iter().flatten().collect()
    }
}

/// The field for each member. One with no name is called `stand_in` and its place, counted from 1.
pub(super) fn fields(members: &[Field], stand_in: &str) -> Vec<Ident> {
    let wish = |(member, place): (&'_ Field, usize)| Case::Snake.apply(&member.name, &format!("{stand_in}{place}"));
    let wishes: Vec<_> = members.iter().map(|it| &*it.name).zip(members.iter().zip(1..).map(wish)).collect();
    Namespace::default().claim_all(Case::Snake, &wishes)
}

/// A C++ or Slang name without any namespaces: `a::f<b::T, -1>` gives `f<T, minus 1>`.
pub(super) fn short(name: &str) -> String {
    let mut short = String::new();
    for (index, part) in name.replace("(anonymous namespace)", "").split("::").enumerate() {
        if index > 0 {
            short.truncate(short.trim_end_matches(may_continue).len());
        }
        short.push_str(part);
    }
    short.replace('-', "minus ")
}

/// A function's name without the list of parameters that marks an overload.
pub(super) fn without_parameters(name: &str) -> &str {
    let mut depth = 0;
    let list = name.char_indices().rev().find(|&(_, letter)| {
        depth += i32::from(letter == ')') - i32::from(letter == '(');
        depth == 0
    });
    list.filter(|&(_, letter)| letter == '(').map_or(name, |(start, _)| &name[..start])
}

/// The launch struct of each entry point: its short name if that tells it apart, then its name with namespaces, and
/// for overloads with the types of the parameters in which they differ.
pub(super) fn launch_structs(interfaces: &[Interface], namespace: &mut Namespace) -> Vec<Ident> {
    let camel = |name: &str| Case::UpperCamel.apply(name, "Kernel");
    let mut by_short_name: HashMap<String, Vec<&Interface>> = HashMap::new();
    let short_name = |interface: &Interface| camel(&short(without_parameters(&interface.name)));
    interfaces.iter().for_each(|interface| by_short_name.entry(short_name(interface)).or_default().push(interface));
    let wish = |interface: &Interface| {
        let (name, own) = (without_parameters(&interface.name), short_name(interface));
        let rivals = &by_short_name[&own];
        let overloads: Vec<_> = rivals.iter().filter(|other| without_parameters(&other.name) == name).collect();
        let base = if overloads.len() == rivals.len() { own } else { camel(name) };
        let type_at = |of: &Interface, index: usize| of.params.get(index).map(|it| short(&it.ty.to_string()));
        let differs = |&index: &usize| overloads.iter().any(|other| type_at(other, index) != type_at(interface, index));
        let types = (0..interface.params.len()).filter(differs).filter_map(|index| type_at(interface, index));
        types.fold(base, |name, ty| name + Case::UpperCamel.apply(&ty, "").trim_matches('_'))
    };
    let wishes: Vec<_> = interfaces.iter().map(|interface| (&*interface.symbol, wish(interface))).collect();
    namespace.claim_all(Case::UpperCamel, &wishes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn snake(names: &[&str]) -> Vec<String> {
        let wishes: Vec<_> = names.iter().map(|name| (*name, Case::Snake.apply(name, "unnamed"))).collect();
        Namespace::default().claim_all(Case::Snake, &wishes).iter().map(Ident::to_string).collect()
    }

    #[test]
    fn awkward_names_become_identifiers() {
        assert_eq!(
            snake(&["scaleX", "in", "gen", "self", "3d", "größe", "Δt", "a$b", "__"]),
            ["scale_x", "r#in", "r#gen", "self_", "_3d", "größe", "delta_t", "a_b", "unnamed"]
        );
        assert_eq!(Case::UpperCamel.apply(&short("a::b::fill<c::Rgb, -1>"), ""), "FillRgbMinus1");
    }

    #[test]
    fn a_collision_is_settled_the_same_way_in_any_order() {
        assert_eq!(snake(&["N", "n", "n_2"]), ["n_3", "n", "n_2"]);
        assert_eq!(snake(&["n_2", "n", "N"]), ["n_2", "n", "n_3"]);
    }

    #[test]
    fn any_text_gives_one_identifier() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..3000 {
            let limit = *random.choice(&['\u{7f}', '\u{3ff}', '\u{33ff}', char::MAX]).unwrap();
            let name: String = (0..random.usize(..5)).map(|_| random.char('\0'..=limit)).collect();
            for case in [Case::Snake, Case::UpperCamel, Case::ShoutySnake] {
                let text = ident(&case.apply(&short(&name), "x")).to_string();
                assert!(syn::parse_str::<Ident>(&text).is_ok(), "{name:?} gave {text:?}");
            }
        }
    }
}
