//! Any text is PTX or a parse error, and any PTX can be analysed.

#![no_main]

use spg_ptx::analysis::{Analysis, misaligned_surface_accesses};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(module) = spg_ptx::parse(text) else { return };
    for kernel in module.entries() {
        assert_eq!(kernel.param_offsets().len(), kernel.params.len());
        kernel.max_threads();
        misaligned_surface_accesses(&module, kernel);
        let analysis = Analysis::of(&module, kernel);
        for (index, param) in kernel.params.iter().enumerate() {
            analysis.usage(index, 0);
            analysis.usage(index, param.size().saturating_sub(8));
        }
    }
});
