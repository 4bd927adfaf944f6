//! Text files as people save them.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// The text of a whole file in UTF-8, UTF-16 or one legacy encoding, with `\n` for every line end.
pub fn decode(bytes: &[u8]) -> String {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // A Western domain makes Latin-1 win where a file has too few letters to tell. A byte-order mark beats the guess.
    let (text, ..) = Encoding::decode(detector.guess(Some(b"fr"), Utf8Detection::Allow), bytes);
    text.replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn marks_and_line_ends_leave_no_trace() {
        assert_eq!(decode("größe 日本\r\n©\r".as_bytes()), "größe 日本\n©\n");
        assert_eq!(decode(b"\xEF\xBB\xBF\xC3\xA9"), "é");
        assert_eq!(decode(b"\xFF\xFE\xE9\0\r\0\n\0"), "é\n");
    }

    #[test]
    fn a_little_latin_1_is_read_as_that() {
        for text in ["@é.usda@", "inputs.Größe", "\"µm\"", "// 90°", "ÅÄÖ", "año", "\"Ærø\"", "ação"] {
            assert_eq!(decode(&text.chars().map(|letter| letter as u8).collect::<Vec<_>>()), text);
        }
    }
}
