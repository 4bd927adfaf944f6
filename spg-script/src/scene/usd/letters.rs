//! A plain spelling for the letters that openusd's parser refuses in a name or a string.

/// Stands before the six hexadecimal digits of a letter.
const MARK: &str = "_spgU";

/// `text` with each letter for which `is_refused` holds spelled out.
pub(super) fn hide(text: &str, is_refused: fn(char) -> bool) -> String {
    let mut plain = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_refused(letter) {
            plain += &format!("{MARK}{:06x}", u32::from(letter));
        } else {
            plain.push(letter);
        }
    }
    plain
}

/// The reverse of [`hide`].
pub(super) fn restore(plain: &str) -> String {
    let restored = |part: &str| {
        let (digits, rest) = part.split_at_checked(6)?;
        Some(format!("{}{rest}", char::from_u32(u32::from_str_radix(digits, 16).ok()?)?))
    };
    let mut parts = plain.split(MARK);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| text + &restored(part).unwrap_or_else(|| format!("{MARK}{part}")))
}
