//! Point clouds and raw frames. python/tests/test_files.py has the formats' corners.

use spg::DeviceChoice;
use spg::io::{Draft, Encoding, load, load_fields, load_raw, save};
use spg::prelude::*;

use crate::files::{copy, project};
use crate::project::{Array, Outcome, Project, fixture};

/// Those of tests/files/sweep.pcd, as `pick` takes them from x, y, z, intensity and ring.
fn sweep<const N: usize>(pick: impl Fn([f64; 5]) -> [f64; N]) -> Vec<f64> {
    (0..12).map(f64::from).flat_map(|i| pick([i / 2.0, 0.0 - i, i / 4.0, 10.0 * i, (i / 4.0).floor()])).collect()
}

fn usual() -> Vec<f64> {
    sweep(|[x, y, z, intensity, _]| [x, y, z, intensity])
}

fn with_sweep() -> Project {
    let project = project();
    project.write("a.pcd", fixture("sweep-compressed.pcd"));
    project
}

#[test]
fn what_pcl_writes_is_points_by_four_floats() {
    let project = project();
    for name in ["sweep.pcd", "sweep-binary.pcd", "sweep-compressed.pcd", "sweep-ascii.ply", "sweep-binary.ply"] {
        project.write(name, fixture(name));
        project.succeeds(&copy(&format!("--buffer X={name}"), "out.npy")).expect(0, &["left out", "`ring`", "`pair`"]);
        assert_eq!(project.array("out.npy"), Array { descr: "f4".into(), shape: vec![12, 4], numbers: usual() });
    }
}

#[test]
fn fields_and_a_dtype_give_other_elements() {
    let project = with_sweep();
    for (input, described) in [
        ("--buffer X=a.pcd:float4", "float4 storage buffer of shape [12]"),
        ("--buffer X=a.pcd:double3", "double3 storage buffer of shape [12]"),
        ("--buffer X=a.pcd --fields X=x,pair,ring,y", "float storage buffer of shape [12, 5]"),
        ("--texture X=a.pcd", "float4 2D texture of 4×3"),
        ("--texture X=a.pcd --fields X=z", "float 2D texture of 4×3"),
    ] {
        assert!(project.succeeds(&format!("check copy.usda {input}")).stdout.contains(described), "{input}");
    }
    project.fails("check copy.usda --buffer X=a.pcd --fields X=time", &["no field `time`", "`ring`"]);
    project.fails("check copy.usda --buffer X=a.pcd:float2", &["`float2` does not hold the 4 numbers"]);
    project.fails("check copy.usda --texture X=a.pcd --fields X=x,pair,pair", &["texel does not hold the 5 numbers"]);
    project.fails("check copy.usda --buffer X=a.pcd:int", &["0.5 for `x`"]);
    project.fails("check copy.usda --buffer X=in.npy --fields X=x", &["plain numbers"]);
}

#[test]
fn a_cloud_is_saved_with_the_names_and_the_encoding_given() {
    let project = with_sweep();
    let options =
        "--buffer X=a.pcd:ushort --fields X=ring,intensity --output-fields X=row,level --encoding b.ply=ascii";
    project.succeeds(&copy(&format!("{options} --output X=b.npy"), "b.ply"));
    assert!(project.text("b.ply").contains("property ushort row\nproperty ushort level\nend_header\n0 0\n0 10\n"));
    project.succeeds(&copy("--buffer X=b.npy --fields X=level,row", "back.npy"));
    assert_eq!(project.numbers("back.npy"), sweep(|[.., intensity, ring]| [intensity, ring]));

    project.succeeds(&copy("--buffer X=a.pcd:float4", "b.bin"));
    assert_eq!(project.read("b.bin"), usual().iter().flat_map(|it| (*it as f32).to_le_bytes()).collect::<Vec<_>>());
    Outcome::of(&mut project.command(&copy("--buffer X=a.pcd --encoding Y=ascii", "b.pcd"))).expect(2, &["`Y`"]);
}

#[test]
fn a_cloud_feeds_a_lidars_composite() {
    let project = with_sweep();
    let outputs = "--output X.Coordinates=xyz.npy --output X.Intensity=i.npy --output X.Counts=n.npy";
    let declared = project.text("copy.usda").replace("opaque", "token[] channels = [\"Coordinates\"]\nopaque");
    project.write("declared.usda", declared);
    for input in ["copy.usda --lidar X=a.pcd", "declared.usda --buffer X=a.pcd"] {
        project.succeeds(&format!("run {input} --device cpu {outputs}"));
        let planes = [sweep(|it| [it[0]]), sweep(|it| [it[1]]), sweep(|it| [it[2]])].concat();
        assert_eq!(project.array("xyz.npy"), Array { descr: "f4".into(), shape: vec![3, 12], numbers: planes });
        assert_eq!((project.numbers("i.npy"), project.numbers("n.npy")), (sweep(|it| [it[3]]), vec![12.0]));
    }
    project.write("empty.bin", "");
    project.succeeds(&format!("run copy.usda --lidar X=empty.bin --device cpu {outputs}"));
    assert_eq!(project.numbers("n.npy"), [0.0]);
}

#[test]
fn a_raw_frame_has_the_size_that_is_stated() {
    let project = project();
    project.write("a.raw", [1_u16, 2, 3, 4, 5, 4095].map(u16::to_le_bytes).as_flattened());
    project.write("a.pgm", "P2 3 2 4095 1 2 3 4 5 4095");
    for input in ["--texture X=a.raw:ushort --size X=3x2", "--buffer X=a.raw:ushort --size X=3x2", "--buffer X=a.pgm"] {
        project.succeeds(&copy(input, "out.npy"));
        let numbers = vec![1.0, 2.0, 3.0, 4.0, 5.0, 4095.0];
        assert_eq!(project.array("out.npy"), Array { descr: "u2".into(), shape: vec![2, 3], numbers });
    }
    project.fails(&copy("--texture X=a.raw:ushort --size X=4x2", "out.npy"), &["12 bytes", "4×2 of `ushort` takes 16"]);
    project.fails(&copy("--texture X=a.raw --size X=3x2", "out.npy"), &["a size and a dtype"]);
    Outcome::of(&mut project.command(&copy("--texture X=a.raw:ushort --size X=6", "out.npy")))
        .expect(2, &["1920x1080"]);
}

#[test]
fn rust_loads_and_saves_them_by_type() -> spg::Result<()> {
    let (project, device) = (with_sweep(), Device::<Cuda>::open(DeviceChoice::Cpu)?);
    let points: Buffer<float3, Cuda> = load(&device, project.path("a.pcd"))?;
    assert_eq!(points.read()?[2], float3(1.0, -2.0, 0.5));
    save(&points, project.path("b.raw"))?;
    let rows: Texture2D<f32, Cuda> = load_raw(&device, project.path("b.raw"), Size2D { width: 3, height: 12 })?;
    assert_eq!(rows.read()?[6..9], [1.0, -2.0, 0.5]);

    let pairs: Buffer<int2, Cuda> = load_fields(&device, project.path("a.pcd"), &["y", "ring"])?;
    let mut draft = Draft::create(project.path("b.pcd"))?.with_fields(&["u", "v"])?.with_encoding(Encoding::Ascii)?;
    draft.write(&(&pairs).into())?;
    draft.publish()?;
    assert!(project.text("b.pcd").contains("FIELDS u v\nSIZE 4 4\nTYPE I I\n"));
    assert!(project.text("b.pcd").ends_with("\n-10 2\n-11 2\n"));
    Ok(())
}

#[test]
fn a_packed_colour_survives_as_text() {
    let project = project();
    // Blue, green, red and alpha, which are a NaN as a float.
    let header = b"FIELDS x rgb\nSIZE 4 4\nTYPE F F\nWIDTH 1\nDATA binary\n";
    project.write("a.pcd", [&header[..], &[0; 4], &[16, 32, 192, 255]].concat());
    for name in ["b.pcd", "b.ply"] {
        project.succeeds(&copy("--buffer X=a.pcd --fields X=x,rgb --output-fields X=x,rgb --encoding X=ascii", name));
        project.succeeds(&copy(&format!("--buffer X={name} --fields X=red,green,blue"), "out.npy"));
        assert_eq!(project.numbers("out.npy"), [192.0, 32.0, 16.0]);
    }
}

#[test]
fn a_sweep_may_start_as_a_pgm_file_does() {
    let project = project();
    let point = [f32::from_le_bytes(*b"P5 A"), -2.0, 0.5, 0.25];
    project.write("a.bin", point.map(f32::to_le_bytes).as_flattened());
    project.succeeds(&copy("--buffer X=a.bin", "out.npy"));
    assert_eq!(project.numbers("out.npy"), point.map(f64::from));
}

#[test]
fn a_field_of_times_is_not_left_out_in_silence() -> spg::Result<()> {
    let project = project();
    let fields = "[('x', '<f4'), ('y', '<f4'), ('z', '<f4'), ('', '|V4'), ('stamp', '<M8[ns]')]";
    let header = format!("{{'descr': {fields}, 'fortran_order': False, 'shape': (1,)}}\n");
    let file = [&b"\x93NUMPY\x01\x00"[..], &[header.len() as u8, 0], header.as_bytes(), &[0; 24]].concat();
    project.write("a.npy", &file);
    project.succeeds(&copy("--buffer X=a.npy", "out.npy")).expect(0, &["left out: `stamp`;"]);

    // These two are how Python reads and saves a structured array.
    let (_, warnings) = spg::io::internal::read_records(&project.path("a.npy"), &[])?;
    assert!(warnings.concat().ends_with("left out: `stamp`"));
    let losses = Draft::create(project.path("b.pcd"))?.write_records(&file)?;
    assert!(losses.unwrap().ends_with("left out: `stamp`"));
    Ok(())
}
