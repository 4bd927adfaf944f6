//! Past a limit comes a refusal that names it, under a cap on memory.

#![cfg(unix)]

use std::process::Command;

use crate::project::{Outcome, Project, fixture, gain, npy, scene, var};
use crate::scenes::package;

/// Checks `arguments` with 1 GiB of address space and 60 seconds of processor time.
fn capped(project: &Project, arguments: &str) -> Outcome {
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -v 1048576; ulimit -t 60; exec \"$0\" check \"$@\"", env!("CARGO_BIN_EXE_spg")]);
    Outcome::of(shell.args(arguments.split(' ')).current_dir(project.path("")))
}

fn patched(name: &str, marker: &[u8], offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut file = fixture(name);
    let at = file.windows(marker.len()).position(|window| window == marker).unwrap() + offset;
    file[at..at + bytes.len()].copy_from_slice(bytes);
    file
}

#[test]
fn a_header_that_claims_too_much_is_refused_before_memory_is_taken() {
    let project = Project::new();
    project.write("s.usda", scene("X", &[var("X", "X", "")]));
    for (file, words) in [
        (patched("rgb.png", b"IHDR", 4, &[0, 1, 0, 0, 0, 1, 0, 0]), &["65536×65536", "limit"][..]),
        (patched("orientation-2.jpg", b"\xFF\xC0", 5, &[0xFF; 4]), &["65535×65535", "limit"]),
        (patched("float.exr", b"dataWindow", 29, &[0, 0, 1, 0, 0, 0, 1, 0]), &["65537×65537", "limit"]),
        (npy("<f4", "4294967296, 4294967296", &[]), &["limit of 16 GiB"]),
        (npy("<f4", "1000000000,", &[]), &["truncated"]),
        (npy("<f4", &"(".repeat(30_000), &[]), &["structured"]),
        (b"P5 16000 16000 65535 ".to_vec(), &["truncated"]),
        (b"FIELDS x y z\nPOINTS 1000000000\nDATA ascii\n1 2 3".to_vec(), &["only 1 of"]),
        (b"FIELDS x\nCOUNT 1000000000\nPOINTS 0\nDATA binary\n".to_vec(), &["limit of 65536"]),
        (b"FIELDS x\nPOINTS 536870912\nDATA binary_compressed\n\x01\0\0\0\0\0\0\x80a".to_vec(), &["damaged"]),
        (b"ply\nformat ascii 1.0\nelement vertex 9999999999\nproperty int x\nend_header\n".to_vec(), &["only 0 of"]),
    ] {
        project.write("huge", file);
        capped(&project, "s.usda --texture X=huge").expect(1, words);
    }
    project.write("huge.y4m", "YUV4MPEG2 W16384 H16384 C444p16\nFRAME\n");
    capped(&project, "s.usda --texture X=huge.y4m").expect(1, &["has 0 of 1610612736 bytes"]);
    capped(&project, "s.usda --texture X=/dev/zero").expect(1, &["does not know"]);
    capped(&project, "s.usda --texture X=999999x999999:float4").expect(1, &["limit"]);
}

#[test]
fn a_scene_past_a_limit_is_refused() {
    let project = Project::new();
    let link = |index: usize| gain(&format!("n{index}"), "cu", 1.0, &[&format!("n{}", index + 1)]);
    let chain: Vec<String> = (0..10_002).map(link).chain([var("Out", "Out", "n0")]).collect();
    for index in 0..70 {
        project.write(&format!("{index}.usda"), format!("#usda 1.0\n(subLayers = [@{}.usda@])", index + 1));
    }
    let arcs = |count: usize, arc: fn(usize) -> String| -> Vec<u8> {
        let prims: String = (0..count).map(|index| format!("def \"a{index}\" ({}) {{}}\n", arc(index + 1))).collect();
        format!("#usda 1.0\n{prims}").into()
    };
    for (layer, words) in [
        (format!("#usda 1.0\n{}", "def \"a\" {".repeat(100_000)).into_bytes(), "limit of 256 levels"),
        (scene("Out", &chain).into(), "limit of 10000 nodes"),
        (format!("#usda 1.0\n{}", "def \"a\" {}".repeat(250_001)).into(), "limit of 250000 prims"),
        (arcs(5000, |next| format!("inherits = </a{next}>")), "limit of 64 in a chain"),
        (arcs(40, |next| format!("references = [</a{next}>, </a{}>]", next + 1)), "limit of 4096 for one prim"),
        (format!("#usda 1.0\n(subLayers = [@`{}`@])", "not(".repeat(100_000)).into(), "limit of 8192 bytes"),
        (project.read("0.usda"), "limit of 64 layers"),
        (package(&[("../a.usda", b"#usda 1.0")]), "outside the package"),
    ] {
        project.write("s.usda", layer);
        capped(&project, "s.usda").expect(1, &[words]);
    }
    std::fs::File::create(project.path("s.usda")).unwrap().set_len(2 << 30).unwrap();
    capped(&project, "s.usda").expect(1, &["limit of 1 GiB"]);
}

#[test]
fn a_damaged_binary_layer_is_an_error_and_no_crash() {
    let project = Project::new();
    let mut random = fastrand::Rng::with_seed(3);
    let rounds = std::env::var("SPG_FUZZ_SECONDS").map_or(100, |seconds| 20 * seconds.parse::<usize>().unwrap());
    for round in 0..rounds {
        let mut layer = fixture("values.usdc");
        let at = random.usize(8..layer.len());
        if round % 10 == 0 {
            layer.truncate(at)
        } else {
            layer[at] = random.u8(..)
        }
        project.write("s.usdc", layer);
        // It has no kernel beside it, so it fails even where the damage is harmless.
        let outcome = capped(&project, "s.usdc");
        assert_eq!(outcome.code, Some(1), "byte {at}: {}", outcome.stderr);
        assert!(!outcome.stderr.contains("panicked"), "byte {at}: {}", outcome.stderr);
    }
}
