//! Images and arrays as people save them. tests/files/make.py wrote them with the same formulas.

use crate::project::{Array, Project, fixture, npy, scene, var};

/// Its scene publishes its one input as it is.
pub(crate) fn project() -> Project {
    let project = Project::new();
    project.write("copy.usda", scene("X", &[var("X", "X", "")]));
    project
}

pub(crate) fn copy(input: &str, output: &str) -> String {
    format!("run copy.usda --device cpu {input} --output X={output}")
}

fn load(project: &Project, name: &str, dtype: &str) -> Array {
    project.write(name, fixture(name));
    project.succeeds(&copy(&format!("--texture X={name}{dtype}"), "out.npy"));
    project.array("out.npy")
}

/// The test picture, with `convert` applied to each pixel's red, green, blue and alpha.
fn picture<const N: usize>(descr: &str, convert: impl Fn([f64; 4]) -> [f64; N]) -> Array {
    let pixel = |at: u32| {
        let (x, y) = (f64::from(at % 5), f64::from(at / 5));
        convert([50.0 * x, 100.0 * y, 17.0 * (x + y), 255.0 - 10.0 * x])
    };
    let shape = if N == 1 { vec![3, 5] } else { vec![3, 5, N] };
    Array { descr: descr.into(), shape, numbers: (0..15).flat_map(pixel).collect() }
}

fn deep(byte: f64) -> f64 {
    byte * 200.0 + 1.0
}

fn float(byte: f64) -> f64 {
    byte / 16.0 - 2.0
}

#[test]
fn every_8_bit_image_loads_as_uchar4() {
    let project = project();
    let board = |[_, _, sum, _]: [f64; 4]| (sum / 17.0 % 2.0) * 255.0;
    for (names, expected) in [
        (&["interlaced.png", "palette.png", "lzw.tiff", "extra-band.tiff"][..], picture("u1", |it| it)),
        (
            &["rgb.png", "rgb.npy", "palette.tiff", "low-palette.tiff", "cmyk.tiff"],
            picture("u1", |[r, g, b, _]| [r, g, b, 255.0]),
        ),
        (&["grey.png", "white-grey.tiff"], picture("u1", |[_, _, b, _]| [b, b, b, 255.0])),
        (&["grey-alpha.png", "grey-alpha.tiff"], picture("u1", |[_, _, b, a]| [b, b, b, a])),
        (&["1-bit.png", "1-bit.tiff", "fax.tiff"], picture("u1", |it| [board(it), board(it), board(it), 255.0])),
    ] {
        names.iter().for_each(|name| assert_eq!(load(&project, name, ""), expected, "{name}"));
    }
}

#[test]
fn deeper_files_keep_their_precision() {
    let project = project();
    let opaque = |[r, g, b, _]: [f64; 4]| [float(r), float(g), float(b), 1.0];
    for (names, expected) in [
        (&["16-bit.png"][..], picture("u2", |it| it.map(deep))),
        (&["16-bit-grey.png"], picture("u2", |[_, _, b, _]| [deep(b), deep(b), deep(b), 65535.0])),
        (&["big-endian-planes.tiff"], picture("u2", |[r, g, b, _]| [deep(r), deep(g), deep(b), 65535.0])),
        (&["half.exr"], picture("f2", |it| it.map(float))),
        (&["half-rgb.exr"], picture("f2", opaque)),
        (&["float-rgb.exr"], picture("f4", opaque)),
        (&["float.exr", "version-2.npy", "version-3.npy", "fortran-big-endian.npy"], picture("f4", |it| it.map(float))),
    ] {
        names.iter().for_each(|name| assert_eq!(load(&project, name, ""), expected, "{name}"));
    }
}

#[test]
fn a_stated_dtype_converts() {
    let project = project();
    let unit = |byte: f64| f64::from((byte / 255.0) as f32);
    for (name, dtype, expected) in [
        ("depth.exr", ":float", picture("f4", |[_, _, b, _]| [float(b)])),
        ("depth.tiff", ":half", picture("f2", |[_, _, b, _]| [float(b)])),
        ("white-depth.tiff", ":float", picture("f4", |[_, _, b, _]| [float(b)])),
        ("rgb.npy", ":float4", picture("f4", |[r, g, b, _]| [r, g, b, 255.0])),
        ("rgb-int.npy", ":uchar4", picture("u1", |[r, g, b, _]| [r, g, b, 255.0])),
        ("float64.npy", ":float4", picture("f4", |it| it.map(float))),
        ("palette.png", ":float3", picture("f4", |[r, g, b, _]| [r, g, b].map(unit))),
        ("16-bit.png", ":uchar4", picture("u1", |it| it.map(|byte| (deep(byte) / 257.0).round()))),
        ("grey.png", ":int", picture("i4", |[_, _, b, _]| [b])),
    ] {
        assert_eq!(load(&project, name, dtype), expected, "{name}");
    }
}

#[test]
fn an_exr_is_placed_in_its_display_window() {
    let project = project();
    let data = picture("f4", |it| it.map(float)).numbers;
    let mut framed = vec![0.0; 5 * 8 * 4];
    for (y, row) in data.chunks(20).enumerate() {
        framed[((y + 1) * 8 + 2) * 4..][..20].copy_from_slice(row);
    }
    let cropped = load(&project, "cropped.exr", "");
    assert_eq!((cropped.shape, cropped.numbers), (vec![5, 8, 4], framed));
    let overscanned = load(&project, "overscan.exr", "");
    assert_eq!((overscanned.shape, &overscanned.numbers[..]), (vec![1, 3, 4], &data[24..36]));
}

#[test]
fn one_layer_or_page_is_read_and_can_be_chosen() {
    let project = project();
    let rgb = |[r, g, b, _]: [f64; 4]| [float(r), float(g), float(b), 1.0];
    let bgr = |[r, g, b, a]: [f64; 4]| rgb([b, g, r, a]);
    for (name, choice, expected) in [
        ("shadow.exr", "", picture("f4", rgb)),
        ("shadow.exr", " --layer X=shadow", picture("f4", |it| it.map(float))),
        ("shadow.exr", ":float --layer X=Z", picture("f4", |it| [float(it[3])])),
        ("beauty.exr", "", picture("f4", rgb)),
        ("beauty.exr", " --layer X=albedo", picture("f4", bgr)),
        ("beauty.exr", ":float2 --layer X=motion", picture("f4", |[_, _, b, a]| [float(b), float(a)])),
        ("beauty.exr", ":float --layer X=beauty.G", picture("f4", |it| [float(it[1])])),
        ("yuv.exr", ":float", picture("f4", |it| [float(it[0])])),
        ("yuv.exr", ":float --layer X=höhe", picture("f4", |it| [float(it[3])])),
        ("stereo.exr", "", picture("f4", |it| it.map(float))),
        ("stereo.exr", " --layer X=right", picture("f4", bgr)),
        ("pages.tiff", ":float", picture("f4", |it| [float(it[0])])),
        ("pages.tiff", ":float --layer X=2", picture("f4", |it| [float(it[2])])),
    ] {
        assert_eq!(load(&project, name, choice), expected, "{name}{choice}");
    }
    for (name, choice, words) in [
        ("passes.exr", "", &["`diffuse`, `specular`", "--layer"][..]),
        ("beauty.exr", "--layer X=depth", &["no layer or channel `depth`", "`motion`"]),
        ("pages.tiff", "--layer X=4", &["no page `4`", "0 to 3"]),
        ("rgb.png", "--layer X=0", &["has no layers"]),
    ] {
        project.write(name, fixture(name));
        project.fails(&format!("check copy.usda --texture X={name} {choice}"), words);
    }
}

#[test]
fn tiles_planes_and_bands_of_a_tiff_are_all_kept() {
    let project = project();
    let tile = picture("u1", |it| it).numbers;
    let tiled = (0..21 * 20 * 4).map(|at| tile[at / 80 % 3 * 20 + at % 20]);
    assert_eq!(load(&project, "tiled-planes.tiff", "").numbers, tiled.collect::<Vec<_>>());

    let sparse = [[1.0; 16], [-9999.0; 16]].concat().repeat(16);
    assert_eq!(load(&project, "sparse.tiff", ":int").numbers, sparse);

    assert_eq!(load(&project, "six-bands.tiff", ""), picture("u1", |it| it));
    project.succeeds(&copy("--buffer X=six-bands.tiff", "all.npy"));
    assert_eq!(project.array("all.npy"), picture("u1", |[r, g, b, a]| [r, g, b, a, r + 1.0, g + 1.0]));
    project.write("64-bit.tiff", fixture("64-bit.tiff"));
    project.succeeds(&copy("--buffer X=64-bit.tiff", "all.npy"));
    assert_eq!(project.array("all.npy"), picture("u8", |it| it));

    for name in ["pair-pages.tiff", "pair-planes.tiff"] {
        assert_eq!(load(&project, name, ":float2"), picture("f4", |[r, g, _, _]| [float(r), float(g)]), "{name}");
    }
}

#[test]
fn what_is_left_out_is_mentioned_once() {
    let project = project();
    for (name, contents, words) in [
        ("pages.tiff", fixture("pages.tiff"), "first of its 4 pages"),
        ("stack.tiff", fixture("stack.tiff"), "pages of its stack"),
        ("pair-planes.tiff", fixture("pair-planes.tiff"), "array of pairs"),
        ("six-bands.tiff", fixture("six-bands.tiff"), "first 4 of its 6 bands"),
        ("beauty.exr", fixture("beauty.exr"), "only `beauty` is read"),
        ("stereo.exr", fixture("stereo.exr"), "only `left` is read"),
        ("yuv.exr", fixture("yuv.exr"), "channels (`U`, `V`) are left out"),
        ("overscan.exr", fixture("overscan.exr"), "outside its display window"),
        ("animated.png", fixture("animated.png"), "animation"),
        ("twice.npy", fixture("rgb.npy").repeat(2), "first of its arrays"),
    ] {
        (0..2).for_each(|frame| project.write(&format!("{frame}{name}"), &contents));
        let outcome = project.succeeds(&copy(&format!("--texture X={{frame}}{name} --frames 2"), "out.npy"));
        assert_eq!(outcome.stderr.matches(words).count(), 1, "{}", outcome.stderr);
    }
}

#[test]
fn a_valid_file_is_never_called_damaged() {
    let project = project();
    for (contents, feature) in [
        (fixture("zstd.exr"), "ZSTD"),
        (fixture("lzma.tiff"), "LZMA"),
        (fixture("12-bit.jpg"), "12-bit"),
        (fixture("times.npy"), "<M8[ns]"),
        (b"P4 1 1 x".to_vec(), "PBM"),
    ] {
        project.write("valid", contents);
        let outcome = project.fails("check copy.usda --texture X=valid", &["unsupported", feature]);
        assert!(!outcome.stderr.contains("damaged"), "{}", outcome.stderr);
    }
}

#[test]
fn bfloat16_is_saved_as_floats() {
    let project = project();
    project.write_floats("a.npy", "1, 2", &[1.0 + 1.0 / 128.0 + 1.0 / 1024.0, -3e38]);
    for format in ["npy", "tiff", "exr"] {
        project.succeeds(&copy("--buffer X=a.npy:bfloat16", &format!("b.{format}")));
        project.succeeds(&copy(&format!("--buffer X=b.{format}:float"), "back.npy"));
        assert_eq!(project.numbers("back.npy"), [1.0 + 1.0 / 128.0, f32::from_bits(0xFF62_0000).into()]);
    }
}

#[test]
fn a_jpeg_is_turned_upright() {
    let project = project();
    for orientation in 2..=8 {
        let loaded = load(&project, &format!("orientation-{orientation}.jpg"), ":uchar");
        assert_eq!(loaded.shape, [16, 24]);
        let blocks = [0, 8, 16, 192, 200, 208].map(|at| loaded.numbers[at]);
        assert_eq!(blocks, [0.0, 40.0, 80.0, 120.0, 160.0, 200.0], "{orientation}");
    }
}

#[test]
fn the_last_axis_is_components_only_where_the_rules_say() {
    let project = project();
    for (shape, option, described) in [
        ("2, 3, 4", "--texture X=a.npy", "float4 2D texture of 3×2"),
        ("4, 6, 1", "--texture X=a.npy", "float 2D texture of 6×4"),
        ("2, 2, 6", "--texture X=a.npy", "float 3D texture of 6×2×2"),
        ("2, 3, 4", "--texture X=a.npy:float", "float 3D texture of 4×3×2"),
        ("6, 4", "--texture X=a.npy", "float 2D texture of 4×6"),
        ("6L, 4L", "--texture X=a.npy:float4", "float4 1D texture of 6"),
        ("2, 3, 4", "--buffer X=a.npy", "float storage buffer of shape [2, 3, 4]"),
        ("8, 3", "--buffer X=a.npy:float3", "float3 storage buffer of shape [8]"),
        ("6, 2, 2", "--buffer X=a.npy:float2x2", "float2x2 storage buffer of shape [6]"),
    ] {
        project.write_floats("a.npy", shape, &[0.0; 24]);
        assert_eq!(
            project.succeeds(&format!("check copy.usda {option}")).stdout,
            format!("ok: copy.usda\n  X: {described}\n")
        );
    }
}

#[test]
fn lossless_formats_give_back_what_was_saved() {
    let project = project();
    for (source, dtype, formats) in [
        ("palette.png", ":uchar4", &["PNG", "Tif", "exr"][..]),
        ("grey-alpha.png", ":uchar2", &["png", "tiff", "exr"]),
        ("16-bit.png", ":ushort4", &["png", "tiff", "exr"]),
        ("grey.png", ":int", &["png", "tiff", "exr"]),
        ("half.exr", ":half4", &["tiff", "EXR"]),
        ("float.exr", ":float3", &["tiff", "exr"]),
        ("depth.exr", ":float", &["tiff", "exr"]),
    ] {
        let original = load(&project, source, dtype);
        for format in formats {
            let saved = project.succeeds(&copy(&format!("--texture X={source}{dtype}"), &format!("saved.{format}")));
            assert_eq!(saved.stderr, "");
            // Content decides, whatever the name says.
            project.write("misnamed.jpg", project.read(&format!("saved.{format}")));
            project.succeeds(&copy(&format!("--texture X=misnamed.jpg{dtype}"), "back.npy"));
            assert_eq!(project.array("back.npy"), original, "{source} through {format}");
        }
    }
}

#[test]
fn lossy_formats_say_what_they_keep() {
    let project = project();
    project.write_floats("a.npy", "1, 3", &[-1.0, 0.5, 2.0]);
    project.succeeds(&copy("--texture X=a.npy", "a.png")).expect(0, &["warning: a.png", "clamped to 0..1"]);
    project.succeeds(&copy("--texture X=a.png:ushort", "back.npy"));
    assert_eq!(project.numbers("back.npy"), [0.0, 32768.0, 65535.0]);

    let original = load(&project, "orientation-6.jpg", "");
    project.succeeds(&copy("--texture X=orientation-6.jpg", "again.jpeg"));
    project.succeeds(&copy("--texture X=again.jpeg", "back.npy"));
    assert!(project.numbers("back.npy").iter().zip(original.numbers).all(|(back, was)| (back - was).abs() <= 2.0));
}

#[test]
fn an_unusable_file_gets_its_cause_and_the_way_out() {
    let project = project();
    let cut = |name: &str, missing: usize| fixture(name)[..fixture(name).len() - missing].to_vec();
    for (contents, dtype, words) in [
        (fixture("float64.npy"), "", &["float64", "`float4`", "buffer"][..]),
        (npy("|u1", "1, 1, 3", &[0; 3]), ":uchar3", &["`uchar3` has no texture format", "uchar4"]),
        (fixture("version-2.npy"), ":float2", &["last axis of 2", "[3, 5, 4]"]),
        (fixture("version-2.npy"), ":uchar4", &["-2.0", "`uchar` cannot hold"]),
        (fixture("records.npy"), "", &["structured", "one field"]),
        (npy("<c8", "1,", &[0; 8]), "", &["complex", "astype"]),
        (npy("<f4", "0, 4", &[]), "", &["no texel"]),
        (fixture("rgb.png"), ":uchar", &["colour image"]),
        (cut("version-3.npy", 1), "", &["truncated", "240 bytes"]),
        (cut("16-bit.png", 40), "", &["PNG", "truncated"]),
        (cut("orientation-2.jpg", 6), "", &["JPEG", "truncated"]),
        (cut("float.exr", 40), "", &["EXR", "truncated"]),
        (cut("depth.tiff", 20), "", &["TIFF", "truncated"]),
        (b"GIF89a".to_vec(), "", &["GIF", "save it as PNG"]),
        (Vec::new(), "", &["empty"]),
    ] {
        project.write("bad.png", contents);
        project.fails(&copy(&format!("--texture X=bad.png{dtype}"), "out.npy"), words).expect(1, &["bad.png"]);
    }
    assert!(!project.path("out.npy").exists());
}

#[test]
fn outputs_appear_together_and_whole_or_not_at_all() {
    let project = project();
    project.write_floats("a.npy", "2, 2, 5", &[0.0; 20]);
    project.write("kept.png", "before");
    let before = project.names();
    project.fails(&copy("--texture X=a.npy --output X=first.npy", "kept.png"), &["3D texture", ".npy"]);
    project.fails(&copy("--texture X=a.npy", "absent/a.npy"), &["absent does not exist"]);
    assert_eq!((project.names(), project.text("kept.png")), (before, "before".into()));
}

#[cfg(unix)]
#[test]
fn a_tilde_is_the_home_folder() {
    let project = project();
    std::fs::create_dir(project.path("home")).unwrap();
    project.write_floats("home/in.npy", "2,", &[1.0, 2.0]);
    let mut command = project.command(&copy("--buffer X=~/in.npy", "~/out.npy"));
    crate::project::Outcome::of(command.env("HOME", project.path("home"))).expect(0, &[]);
    assert_eq!(project.numbers("home/out.npy"), [1.0, 2.0]);
}

#[test]
fn an_arrays_header_may_have_other_keys() {
    let project = project();
    let header = "{'descr': '|u1', 'unit': None, 'fortran_order': False, 'shape': (2,), 'scale': -1.5e-3}\n";
    project.write("a.npy", [&b"\x93NUMPY\x01\x00"[..], &[header.len() as u8, 0], header.as_bytes(), &[7, 9]].concat());
    project.succeeds(&copy("--buffer X=a.npy", "out.npy"));
    assert_eq!(project.numbers("out.npy"), [7.0, 9.0]);
}
