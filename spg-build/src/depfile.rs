//! The Makefile rules in which compilers list the files they read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::paths;

/// The prerequisites in the dependency file at `path`, each once, as the compiler spelt them.
pub(crate) fn read(path: &Path) -> Result<Vec<PathBuf>> {
    Ok(parse(&std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?))
}

/// Any text parses. A backslash that escapes nothing is kept, as Windows paths need.
fn parse(text: &[u8]) -> Vec<PathBuf> {
    let mut rules = Rules::default();
    let mut rest = text;
    while let [byte, tail @ ..] = rest {
        rest = match (byte, tail) {
            (b'\\', [b'\n', tail @ ..] | [b'\r', b'\n', tail @ ..]) => {
                rules.end_word();
                tail
            }
            (b'\\', [escaped @ (b' ' | b'\t' | b'#' | b':' | b'[' | b']' | b'\\'), after @ ..])
                // Two backslashes start a network path, unless a third shows that they are escaped.
                if *escaped != b'\\' || !rules.word.is_empty() || after.starts_with(b"\\") =>
            {
                rules.word.push(*escaped);
                after
            }
            (b'$', [b'$', tail @ ..]) => {
                rules.word.push(b'$');
                tail
            }
            (b':', [] | [b' ' | b'\t' | b'\r' | b'\n', ..]) if !rules.past_targets => {
                rules.end_word();
                rules.past_targets = true;
                tail
            }
            (b' ' | b'\t' | b'\r' | b'\n', _) => {
                rules.end_word();
                rules.past_targets &= *byte != b'\n';
                tail
            }
            _ => {
                rules.word.push(*byte);
                tail
            }
        };
    }
    rules.end_word();
    rules.prerequisites
}

#[derive(Default)]
struct Rules {
    word: Vec<u8>,
    past_targets: bool,
    seen: HashSet<Vec<u8>>,
    prerequisites: Vec<PathBuf>,
}

impl Rules {
    fn end_word(&mut self) {
        let word = std::mem::take(&mut self.word);
        if self.past_targets && !word.is_empty() && self.seen.insert(word.clone()) {
            self.prerequisites.push(paths::from_bytes(word));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use super::*;

    fn parsed(text: &str) -> Vec<String> {
        parse(text.as_bytes()).iter().map(|path| path.display().to_string()).collect()
    }

    #[test]
    fn reads_each_compilers_style() {
        assert_eq!(parsed("k.o: k.cu /a\\ $$b\\#/\"é.h \\\n /c:d.h\n/c:d.h:\n"), ["k.cu", "/a $b#/\"é.h", "/c:d.h"]);
        assert_eq!(parsed("C:/k.ptx : k.cu \\\r\n    C:/My\\ Files/a.h\r\n"), ["k.cu", "C:/My Files/a.h"]);
        assert_eq!(parsed(r"C\:\\k.spv: C\:\\src\\k\[1\].slang"), [r"C:\src\k[1].slang"]);
        assert_eq!(parsed(r"k.o: C:\src\k.h \\host\share\k.h"), [r"C:\src\k.h", r"\\host\share\k.h"]);
    }

    #[test]
    fn escaped_paths_come_back_and_damage_is_harmless() {
        let seconds = std::env::var("SPG_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
        let deadline = Instant::now() + Duration::from_secs(seconds);
        let letters: Vec<char> = "ab./ \t#$:\\[]\"'é日%".chars().collect();
        for seed in (0..).take_while(|&seed| seed < 2000 || Instant::now() < deadline) {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut text = "out\\ put.o:".to_owned();
            let mut expected = Vec::new();
            for index in 0..random.usize(..6) {
                let name: String = (0..random.usize(..12)).map(|_| letters[random.usize(..letters.len())]).collect();
                expected.push(format!("/{index}{name}"));
                text += [" ", " \\\n  ", "\t", " \\\r\n", "\nother.o: "][random.usize(..5)];
                text.extend(expected[index].chars().map(|letter| match letter {
                    '$' => "$$".to_owned(),
                    ' ' | '\t' | '#' | '\\' => format!("\\{letter}"),
                    _ => letter.to_string(),
                }));
            }
            assert_eq!(parsed(&text), expected, "seed {seed}");

            let mut damaged = text.into_bytes();
            for _ in 0..4 {
                let at = random.usize(..damaged.len());
                damaged[at] = random.u8(..);
            }
            assert!(parse(&damaged).iter().all(|path| !path.as_os_str().is_empty()), "seed {seed}");
        }
    }
}
