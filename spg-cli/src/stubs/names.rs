//! A kernel's names in Python.

use spg::named::{Kernel, Module, Parameter};

const RESERVED: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";

/// The keyword of each. A name that Python cannot spell gets `_`s, until it is none of the others.
pub fn keywords<'a>(parameters: impl Iterator<Item = Parameter<'a>>) -> Vec<String> {
    let mut names: Vec<String> = parameters.map(|parameter| parameter.name().into_owned()).collect();
    for index in 0..names.len() {
        if is_reserved(&names[index]) || identifier(&names[index]) != names[index] {
            names[index] = unused(&identifier(&names[index]), &names);
        }
    }
    names
}

/// With as many `_`s after it as make it neither reserved nor taken.
pub(super) fn unused(name: &str, taken: &[String]) -> String {
    let mut name = name.to_owned();
    while is_reserved(&name) || taken.contains(&name) {
        name.push('_');
    }
    name
}

fn is_reserved(name: &str) -> bool {
    RESERVED.split(' ').any(|word| word == name)
}

/// The attribute of its module that gives a kernel, unless it is a template or shares its name.
pub fn attribute(module: &Module, kernel: &Kernel) -> Option<String> {
    fn plain(kernel: &Kernel) -> &str {
        kernel.name().rsplit("::").next().unwrap_or_default()
    }
    let name = plain(kernel);
    let is_alone = name == kernel.name() || module.kernels().iter().filter(|it| plain(it) == name).count() == 1;
    let others = module.kernels().iter().map(plain).filter(|other| *other != name);
    (is_alone && identifier(name) == name).then(|| unused(name, &Vec::from_iter(others.map(str::to_owned))))
}

/// With `_` for whatever a name cannot have.
pub(super) fn identifier(text: &str) -> String {
    let start = if text.starts_with(char::is_numeric) { "_" } else { "" };
    format!("{start}{}", text.replace(|letter: char| !letter.is_alphanumeric(), "_"))
}
