//! Any bytes are a layer or a package that openusd may be given, or are refused.

#![no_main]

use std::panic;

libfuzzer_sys::fuzz_target!(init: forgive_openusd(), |bytes: &[u8]| {
    let _ = panic::catch_unwind(|| spg_script::internal::parse_as_usd(bytes));
});

/// Opening a scene turns openusd's panics into errors. Any other still ends the run.
fn forgive_openusd() {
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("/openusd-")) {
            abort(panic);
        }
    }));
}
