//! Any text is PTX or a parse error, and any PTX can be analysed, printed and guarded.

#![no_main]

use spg_abi::{Interface, Language};
use spg_ptx::analysis::{Analysis, misaligned_surface_accesses};
use spg_ptx::passes::guard::{Request, guard};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(module) = spg_ptx::parse(text) else { return };
    _ = spg_ptx::print(&module);
    for kernel in module.entries() {
        let interface = &Interface::new(&kernel.name, Language::Cuda);
        _ = guard(&module, Request { interface, is_wanted: &|_, _| true, original: None, threads: None });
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
