//! Text files as people save them.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// The text of a whole file in UTF-8, UTF-16 or a legacy encoding, with `\n` for every line end.
pub fn decode(bytes: &[u8]) -> String {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // A Western domain makes Latin-1 win where a file has too few letters to tell.
    let encoding = detector.guess(Some(b"fr"), Utf8Detection::Allow);
    let (text, ..) = Encoding::decode(encoding, bytes);
    text.replace("\r\n", "\n").replace('\r', "\n")
}
