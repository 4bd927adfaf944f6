//! Compiles the ready-made kernels, and the examples', in the languages whose features are on.

#[cfg(not(feature = "nodes"))]
fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}

#[cfg(feature = "nodes")]
fn main() -> std::io::Result<()> {
    let is_wanted = |path: &std::path::Path| {
        let extension = path.extension().unwrap_or_default();
        cfg!(feature = "cuda") && extension == "cu" || cfg!(feature = "slang") && extension == "slang"
    };
    let folders: &[&str] = if cfg!(feature = "_examples") { &["kernels", "examples/kernels"] } else { &["kernels"] };
    let mut builder = spg_build::Builder::new();
    for folder in folders {
        for entry in std::fs::read_dir(folder)? {
            let path = entry?.path();
            if is_wanted(&path) {
                builder = builder.file(path);
            }
        }
    }
    builder.slang_on_cuda().compile();
    Ok(())
}
