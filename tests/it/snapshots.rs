//! The Rust generated for `kernels/snapshot`, which this package also compiles. `SPG_BLESS=1` accepts a change.

macro_rules! snapshot {
    ($name:ident, $file:literal) => {
        #[test]
        fn $name() {
            let generated = include_str!(concat!(env!("OUT_DIR"), $file));
            let expected = include_str!(concat!("../snapshots/", stringify!($name), ".rs.txt"));
            compare(stringify!($name), generated, expected);
        }
    };
}

fn compare(module: &str, generated: &str, expected: &str) {
    // This one line depends on the build machine's GPU.
    let generated: String = generated.split_inclusive('\n').filter(|line| !line.contains("architectures:")).collect();
    if std::env::var_os("SPG_BLESS").is_some() {
        let path = format!("{}/snapshots/{module}.rs.txt", env!("CARGO_MANIFEST_DIR"));
        return std::fs::write(path, generated).unwrap();
    }
    for (index, (generated, expected)) in generated.lines().zip(expected.lines()).enumerate() {
        assert_eq!(generated, expected, "line {}", index + 1);
    }
    assert_eq!(generated.lines().count(), expected.lines().count());
}

snapshot!(tint_cu, "/plain/spg_kernels/tint_cu.rs");
snapshot!(tint_slang, "/plain/spg_kernels/tint_slang.rs");
snapshot!(tint_slang_on_cuda, "/spg_kernels/snapshot/tint_slang.rs");
