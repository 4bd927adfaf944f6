//! Any bytes are reflected and rewritten, or refused.

#![no_main]

#[path = "../../spg-spirv/tests/it/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|code: &[u8]| {
    exercise::exercise(code);
});
