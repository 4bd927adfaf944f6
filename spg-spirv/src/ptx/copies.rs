//! Drops the copies between registers that nothing reads.
//!
//! Each store to a variable writes one, though most loads take the stored value itself. The driver would drop them too,
//! but the simulator would run them, and fusion would count them against a kernel's length.

use std::collections::{HashMap, HashSet};

/// A kernel's body without them, and without the locations that then have no instruction.
pub(super) fn without_unread(body: &str) -> String {
    let (mut sources, mut waiting) = (HashMap::<&str, Vec<&str>>::new(), Vec::new());
    for line in body.lines() {
        match copy(line) {
            Some((to, from)) => sources.entry(to).or_default().extend(registers(from)),
            None => waiting.extend(registers(line)),
        }
    }
    let mut read = HashSet::new();
    while let Some(register) = waiting.pop() {
        read.insert(register);
        waiting.extend(sources.remove(register).into_iter().flatten());
    }
    let is_location = |line: &str| line.starts_with("\t.loc ");
    let mut lines = body.lines().filter(|line| copy(line).is_none_or(|(to, _)| read.contains(to))).peekable();
    let mut kept = String::new();
    while let Some(line) = lines.next() {
        if !(is_location(line) && lines.peek().is_some_and(|next| is_location(next))) {
            kept.extend([line, "\n"]);
        }
    }
    kept
}

/// The register that a line copies to, and what it copies.
fn copy(line: &str) -> Option<(&str, &str)> {
    let (_, operands) = line.strip_prefix("\tmov.")?.split_once(' ')?;
    operands.split_once(", ").filter(|(to, _)| to.starts_with('%'))
}

fn registers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| letter != '%' && !letter.is_ascii_alphanumeric()).filter(|word| word.starts_with('%'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_copies_that_lead_to_a_use_stay() {
        let body = "\t.loc 1 1 0\n\tmov.b32 %r1, %r10;\n\t.loc 1 2 0\n\tmov.b32 %r2, %r3;\n\tmov.b32 %r4, %r1;\n\
                    \tmov.b32 %r3, 7;\n\t@%p1 st.global.b32 [%rd1+0], %r2;\n";
        let kept = "\t.loc 1 2 0\n\tmov.b32 %r2, %r3;\n\tmov.b32 %r3, 7;\n\t@%p1 st.global.b32 [%rd1+0], %r2;\n";
        assert_eq!(super::without_unread(body), kept);
    }
}
