//! A kernel's names in Python.

use spg::named::{Kernel, Module};

const RESERVED: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";

/// A parameter's name, with `_` after one that Python reserves.
pub fn keyword(name: &str) -> String {
    if RESERVED.split(' ').any(|word| word == name) { format!("{name}_") } else { name.to_owned() }
}

/// The attribute of its module that gives a kernel, unless it is a template or shares its name.
pub fn attribute(module: &Module, kernel: &Kernel) -> Option<String> {
    fn plain(kernel: &Kernel) -> &str {
        kernel.name().rsplit("::").next().unwrap_or_default()
    }
    let name = plain(kernel);
    let is_alone = name == kernel.name() || module.kernels().iter().filter(|it| plain(it) == name).count() == 1;
    (is_alone && identifier(name) == name).then(|| keyword(name))
}

/// With `_` for whatever a name cannot have.
pub(super) fn identifier(text: &str) -> String {
    let start = if text.starts_with(char::is_numeric) { "_" } else { "" };
    format!("{start}{}", text.replace(|letter: char| !letter.is_alphanumeric(), "_"))
}
