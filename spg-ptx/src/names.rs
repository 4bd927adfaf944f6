//! The names that users wrote, from the symbols that C++ made of them.

/// Splits off one `<length><identifier>`.
fn identifier(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

/// The qualified name without its argument types, or the symbol itself where it is not mangled.
pub fn plain(symbol: &str) -> String {
    let demangled = || {
        let mangled = symbol.strip_prefix("_Z")?;
        if let Some(local) = mangled.strip_prefix('Z') {
            // A variable in a function: the function, `E`, the variable, and perhaps `_0` to tell equal names apart.
            let candidates = local.rmatch_indices('E').filter_map(|(at, _)| identifier(&local[at + 1..]));
            let mut names = candidates.filter(|(_, rest)| rest.chars().all(|c| c == '_' || c.is_ascii_digit()));
            return names.next().map(|(name, _)| name.to_owned());
        }
        let Some(mut rest) = mangled.strip_prefix('N') else {
            return identifier(mangled.trim_start_matches('L')).map(|(name, _)| name.to_owned());
        };
        let mut path = Vec::new();
        while let Some((name, after)) = identifier(rest.trim_start_matches('L')) {
            path.extend((!name.starts_with("_GLOBAL__N") && !name.starts_with("_INTERNAL")).then_some(name));
            rest = after;
        }
        (!path.is_empty()).then(|| path.join("::"))
    };
    demangled().unwrap_or_else(|| symbol.to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn symbols_become_source_names() {
        let symbols = ["blur", "_Z4blurPfi", "_ZN3img4blurIfEEvPT_", "_ZZ4blurPfiE4tile", "_ZZ1kE4tile_0", "_Z99x"];
        assert_eq!(symbols.map(super::plain), ["blur", "blur", "img::blur", "tile", "tile", "_Z99x"]);
    }
}
