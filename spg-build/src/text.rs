//! Text files as people save them.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// The text of a whole file in UTF-8, UTF-16 or legacy encodings, with `\n` for every line end.
pub fn decode(bytes: &[u8]) -> String {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let bytes = &bytes[mark..];
    let text = match encoding.decode_without_bom_handling(bytes) {
        // Files that several editors have saved mix encodings, and a stray byte must not garble other lines.
        (_, true) if encoding == UTF_8 => bytes.split_inclusive(|byte| b"\r\n".contains(byte)).map(line).collect(),
        (text, _) => text,
    };
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn line(bytes: &[u8]) -> String {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // A Western domain makes Latin-1 win where there are too few letters to tell.
    detector.guess(Some(b"fr"), Utf8Detection::Allow).decode_without_bom_handling(bytes).0.into()
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn a_stray_byte_leaves_other_lines_alone() {
        let mixed = ["größe 日本\r\n".as_bytes(), b"# \xA9 2024\rgr\xF6\xDFe"].concat();
        assert_eq!(decode(&mixed), "größe 日本\n# © 2024\ngröße");
        assert_eq!(decode(b"\xEF\xBB\xBF// Caf\xE9\n\xC3\xA9"), "// Café\né");
        // A line of symbols alone looks like Cyrillic.
        assert!(decode(b"// \xB1\xBD \xD7 2\xB2\nGr\xF6\xDFe").ends_with("\nGröße"));
        assert_eq!(decode(b"\xFF\xFE\xE9\0\r\0\n\0"), "é\n");
    }

    #[test]
    fn short_lines_of_latin_1_are_read_as_that() {
        for text in ["@é.usda@", "inputs.Größe", "\"µm\"", "// 90°", "ÅÄÖ", "año", "\"Ærø\"", "ação"] {
            assert_eq!(decode(&text.chars().map(|letter| letter as u8).collect::<Vec<_>>()), text);
        }
    }
}
