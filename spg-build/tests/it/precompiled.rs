//! PTX, cubins and fatbins that nvcc made by itself.

use std::process::Command;
use std::sync::LazyLock;

use spg_abi::Code;
use spg_build::tools::Tool;

use crate::support::{Project, installed, kernel, layout, uses};

const SOURCE: &str = "struct P { float a; double b; }; struct Big { int table[2000]; };
    extern \"C\" __global__ void __launch_bounds__(64) k(float* out, short s, P p, cudaTextureObject_t t, size_t n) {
        out[n] = s + p.b + tex2D<int>(t, 0, 0);
    }
    namespace n { __global__ void big(char c, Big big) {} }";

/// Each file's name and contents.
static FILES: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| {
    let project = Project::new();
    project.write("k.cu", SOURCE);
    let both = "-fatbin k.ptx -gencode=arch=compute_75,code=[sm_90,compute_75]";
    let is_cuda_12 = Tool::Nvcc.version(&installed(Tool::Nvcc)).unwrap().starts_with("12.");
    let steps = [
        ("k.ptx", "-ptx k.cu -arch=compute_75".to_owned()),
        ("k.cubin", "-cubin k.ptx -arch=sm_90".to_owned()),
        ("code.fatbin", "-fatbin k.ptx -gencode=arch=compute_75,code=sm_90 -Xfatbin=-compress-all".to_owned()),
        ("default.fatbin", both.to_owned()),
        ("plain.fatbin", format!("{both} --no-compress")),
        ("lz4.fatbin", if is_cuda_12 { both.to_owned() } else { format!("{both} --compress-mode=speed") }),
    ];
    let make = |(name, arguments): (&'static str, String)| {
        let mut nvcc = Command::new(installed(Tool::Nvcc));
        assert!(
            nvcc.current_dir(project.path(""))
                .args(arguments.split(' '))
                .args(["-o", name])
                .status()
                .unwrap()
                .success()
        );
        (name, std::fs::read(project.path(name)).unwrap())
    };
    steps.map(make).into()
});

#[test]
fn each_is_described_as_far_as_it_can_be_with_no_compiler() {
    let mut project = Project::new();
    project.options.nvcc = Some(project.path("absent"));
    for (name, bytes) in &*FILES {
        let compiled = project.compile(project.write(name, bytes)).unwrap();
        let Code::Cuda { architectures, ptx, .. } = &*compiled.entries[0].code else { panic!() };
        assert_eq!(**architectures, if *name == "k.ptx" { vec![] } else { vec![90] }, "{name}");
        assert_eq!(ptx.is_empty(), ["k.cubin", "code.fatbin"].contains(name), "{name}");

        let k = kernel(&compiled, "k");
        let places: Vec<_> = k.params.iter().map(|param| (param.offset, param.ty.size())).collect();
        assert_eq!((places, k.max_threads), (vec![(0, 8), (8, 2), (16, 16), (32, 8), (40, 8)], Some(64)), "{name}");
        assert_eq!(layout(kernel(&compiled, "n::big"))[1], "parameter 2@4: 8000 bytes", "{name}");
        if !ptx.is_empty() {
            assert_eq!(uses(k), ["parameter 1: written", "parameter 4: Tex2D Signed"], "{name}");
        }
    }
}

#[test]
fn damaged_files_are_errors_and_never_panics() {
    let project = Project::new();
    project.write("text.cubin", "not code");
    assert_eq!(
        project.error("text.cubin"),
        "text.cubin is not a cubin, or is damaged\nhelp: make it with `nvcc -cubin`"
    );
    for (name, bytes) in &FILES[1..] {
        assert!(project.error(project.write(name, &bytes[..bytes.len() / 2])).contains("is damaged"), "{name}");
    }

    let seconds = std::env::var("SPG_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(seconds);
    for seed in (0..).take_while(|&seed| seed < 600 || std::time::Instant::now() < deadline) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (name, mut bytes) = FILES[random.usize(..FILES.len())].clone();
        for _ in 0..random.usize(1..8) {
            let reach = random.usize(1..=bytes.len());
            bytes[random.usize(..reach)] = random.u8(..);
        }
        if let Err(error) = project.compile(project.write(name, bytes)) {
            assert!(error.to_string().contains(name), "seed {seed}: {error}");
        }
    }
}
