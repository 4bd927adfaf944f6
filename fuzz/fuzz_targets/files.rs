//! Any bytes are a point cloud, an array, a PGM or PPM image, a Y4M stream or a calibration, or are refused.

#![no_main]

#[path = "../../spg-cli/tests/it/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::exercise(bytes);
});
