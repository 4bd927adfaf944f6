//! Where the user's macros are defined.
//!
//! nvcc puts its own headers and the host's before every file. A `-D` would rewrite their `width` or `T`, and they
//! would overwrite its `M_PI`. So macros follow those headers, but for the ones that are meant for them.

use crate::options::Options;

/// How the names start by which those headers are configured.
const FOR_HEADERS: [&str; 3] = ["_", "CUDA_", "NDEBUG"];

fn is_early(name: &str, options: &Options) -> bool {
    // A header that a flag includes comes before the file too, and may test any macro.
    let includes_more = options.nvcc_flags.iter().any(|flag| flag.starts_with("-include") || flag.starts_with("--pre"));
    // On Windows nothing reaches the preprocessor but through a shell.
    !cfg!(windows) && (includes_more || FOR_HEADERS.iter().any(|start| name.starts_with(start)))
}

/// The preprocessor's options for those that go before the headers.
pub(super) fn early(options: &Options) -> impl Iterator<Item = String> {
    let defines = options.defines.iter().filter(|(name, _)| is_early(name, options));
    defines.map(|(name, value)| format!("-D{name}={value}"))
}

/// The directives for those that go between the headers and the kernel.
pub(super) fn late(options: &Options) -> String {
    let define = |(name, value): &(String, String)| {
        let identifier = name.split('(').next().unwrap_or(name);
        // The empty line ends a value that ends in a backslash.
        format!("#undef {identifier}\n#line 1 \"<command-line>\"\n#define {name} {value}\n\n")
    };
    options.defines.iter().filter(|(name, _)| !is_early(name, options)).map(define).collect()
}
