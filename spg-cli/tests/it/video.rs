//! Video through ffmpeg, which also makes the inputs and judges the outputs, and Y4M on pipes.

#![cfg(unix)]

use std::fs::{File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use crate::files::{copy, project};
use crate::project::{Outcome, Project};

/// Five frames of smooth colour, each unlike the others.
const CLIP: &str = "-f lavfi -i color=s=32x24:r=12,format=gbrp,geq=r=40+5*X:g=30+8*Y:b=20+40*N,trim=end_frame=5";
const TO_RGBA: &str = "-f rawvideo -pix_fmt rgba -";

fn ffmpeg(project: &Project, arguments: &str) -> Vec<u8> {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error", "-y"]).args(arguments.split_whitespace()).current_dir(project.path(""));
    let output = command.output().expect("these tests need ffmpeg, which scripts/install-packages.sh installs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The bytes of all frames that spg reads.
fn frames(project: &Project, input: &str) -> Vec<u8> {
    let folder = tempfile::tempdir_in(project.path("")).unwrap();
    let name = folder.path().file_name().unwrap().display();
    assert_eq!(project.succeeds(&copy(&format!("--texture X={input}"), &format!("{name}/%d.raw"))).stderr, "");
    (0..folder.path().read_dir().unwrap().count()).flat_map(|it| project.read(&format!("{name}/{it}.raw"))).collect()
}

#[track_caller]
fn assert_near(actual: &[u8], expected: &[u8], steps: u8) {
    assert_eq!(actual.len(), expected.len());
    let worst = actual.iter().zip(expected).map(|(actual, expected)| actual.abs_diff(*expected)).max().unwrap();
    assert!(worst <= steps, "they differ by {worst}");
}

fn grey_stream(frames: u8) -> Vec<u8> {
    let frames = (0..frames).flat_map(|level| [&b"FRAME\n"[..], &[level; 6]].concat());
    b"YUV4MPEG2 W3 H2 F25:1 Ip A1:1 Cmono XCOLORRANGE=FULL\n".iter().copied().chain(frames).collect()
}

#[test]
fn a_files_matrix_and_range_are_heeded() {
    let project = project();
    let original = ffmpeg(&project, &format!("{CLIP} {TO_RGBA}"));
    for (matrix, range) in [("bt709", "tv"), ("bt470bg", "pc")] {
        let conversion = format!("-vf scale=out_color_matrix={}:out_range={range},format=yuv444p", &matrix[..5]);
        ffmpeg(&project, &format!("{CLIP} {conversion} -colorspace {matrix} -color_range {range} -c:v ffv1 a.mkv"));
        assert_near(&frames(&project, "a.mkv"), &original, 2);
    }
}

#[test]
fn every_frame_comes_once_whatever_its_time() {
    let project = project();
    ffmpeg(&project, &format!("{CLIP} -vf setpts=N*N*N -c:v png -f matroska uneven.mkv"));
    assert_eq!(frames(&project, "uneven.mkv"), ffmpeg(&project, &format!("{CLIP} {TO_RGBA}")));
}

#[test]
fn a_turned_video_comes_upright() {
    let project = project();
    ffmpeg(&project, &format!("{CLIP} -c:v png a.mov"));
    // The track's matrix becomes a quarter turn clockwise, as a phone writes it.
    let mut file = project.read("a.mov");
    let at = file.windows(4).rposition(|it| it == b"tkhd").unwrap() + 44;
    file[at..at + 20].copy_from_slice([0, 1 << 16, 0, -1 << 16, 0_i32].map(i32::to_be_bytes).as_flattened());
    project.write("a.mov", file);
    assert_eq!(frames(&project, "a.mov"), ffmpeg(&project, &format!("{CLIP} -vf transpose=clock {TO_RGBA}")));
}

#[test]
fn y4m_is_read_in_every_sampling() {
    let project = project();
    let odd = "crop=31:23:0:0:exact=1";
    let original = ffmpeg(&project, &format!("{CLIP},{odd} {TO_RGBA}"));
    for (conversion, choice, steps) in [
        ("format=yuv444p", "", 2),
        ("format=yuvj444p", "", 2),
        ("format=yuva444p", "", 2),
        ("format=yuv444p10", "", 2),
        ("scale=out_color_matrix=bt709,format=yuv444p", " --matrix bt709", 2),
        ("format=yuv422p", "", 5),
        ("format=yuv411p", "", 9),
        ("format=yuv420p", "", 9),
    ] {
        ffmpeg(&project, &format!("{CLIP},{conversion},{odd} -strict -1 a.y4m"));
        assert_near(&frames(&project, &format!("a.y4m{choice}")), &original, steps);
    }
}

#[test]
fn sixteen_bits_of_depth_come_through() {
    let project = project();
    let depths: Vec<u8> = (0..64_u16).flat_map(|it| (it * 1021).to_le_bytes()).collect();
    project.write("depth.raw", &depths);
    ffmpeg(&project, "-f rawvideo -pix_fmt gray16le -s 8x4 -i depth.raw -strict -1 a.y4m");
    project.succeeds(&copy("--texture X=a.y4m:ushort --encoding X=ffv1", "a.mkv"));
    assert_eq!(ffmpeg(&project, "-i a.mkv -f rawvideo -pix_fmt gray16le -"), depths);
    assert_eq!(frames(&project, "a.mkv:ushort"), depths);
}

#[test]
fn a_saved_video_keeps_the_frames_the_size_and_the_rate() {
    let project = project();
    for size in ["32:24", "31:23"] {
        ffmpeg(&project, &format!("{CLIP},crop={size} -c:v png a.mkv"));
        let original = ffmpeg(&project, &format!("-i a.mkv {TO_RGBA}"));
        let others = "--output X=b.mkv --encoding b.mkv=ffv1 --output X=b.y4m --output X=last.raw";
        project.succeeds(&copy(&format!("--texture X=a.mkv {others}"), "b.mp4"));
        for (name, steps) in [("b.mkv", 0), ("b.y4m", 2), ("b.mp4", 20)] {
            assert_near(&ffmpeg(&project, &format!("-i {name} -r 12 {TO_RGBA}")), &original, steps);
        }
        assert_eq!(project.read("last.raw"), original[original.len() / 5 * 4..]);
    }
    project.succeeds(&copy("--texture X=a.mkv --frames 2 --fps 29.97", "c.y4m"));
    assert!(project.read("c.y4m").starts_with(b"YUV4MPEG2 W31 H23 F2997:100 "));
    assert_eq!(ffmpeg(&project, &format!("-i c.y4m {TO_RGBA}")).len(), 2 * 31 * 23 * 4);
    project.succeeds(&copy("--texture X=a.mkv --frames 9", "c.y4m")).expect(0, &["a.mkv, which has only 5 frames"]);
}

#[test]
fn a_name_is_a_local_files_and_nothing_else() {
    let project = project();
    let original = ffmpeg(&project, &format!("{CLIP} -c:v png a.mkv {TO_RGBA}"));
    let mut before = "a.mkv";
    for name in ["-y.mkv", "concat:a.mkv|a.mkv", "pipe:1.mkv", "$(id);'%03d'.mkv"] {
        project.succeeds(&copy(&format!("--texture X={before} --encoding X=png"), name));
        assert!(project.path(name).is_file());
        before = name;
    }
    assert_eq!(frames(&project, before), original);
    project.write("misnamed.avi", "P2 1 1 255 7");
    assert_eq!(frames(&project, "misnamed.avi"), [7, 7, 7, 255]);
    project.write("list.mp4", "ffconcat version 1.0\nfile a.mkv\n");
    project.fails(&copy("--texture X=list.mp4", "out.png"), &["cannot load list.mp4"]);
}

#[test]
fn a_truncated_video_is_an_error_and_leaves_no_output() {
    let project = project();
    project.write("out.mp4", "before");
    for (name, options, words) in [
        ("a.mkv", "-c:v png", "truncated or damaged after"),
        ("a.mov", "-c:v png -movflags faststart", "truncated or damaged"),
        ("a.mp4", "", "truncated or damaged"),
        ("a.y4m", "-pix_fmt yuv444p", "its frame 2 has"),
    ] {
        ffmpeg(&project, &format!("{CLIP} {options} {name}"));
        let file = project.read(name);
        project.write(name, &file[..file.len() * 59 / 100]);
        let before = project.names();
        project.fails(&copy(&format!("--texture X={name}"), "out.mp4"), &[name, words]);
        assert_eq!((project.names(), project.text("out.mp4")), (before, "before".into()));
    }
    project.write("empty.y4m", grey_stream(0));
    project.fails(&copy("--texture X=empty.y4m", "out.png"), &["no frame"]);
}

#[test]
fn a_missing_or_failing_ffmpeg_is_named() {
    let project = project();
    project.write("a.y4m", grey_stream(9));
    project.write("a.mp4", "");
    project.write("failing/ffmpeg", "#!/bin/sh\necho out of order >&2\nexit 3\n");
    std::fs::set_permissions(project.path("failing/ffmpeg"), Permissions::from_mode(0o755)).unwrap();
    let before = project.names();
    let run = |path: &str, input: &str, output: &str| {
        Outcome::of(project.command(&copy(&format!("--texture X={input}"), output)).env("PATH", project.path(path)))
    };
    run("none", "a.mp4", "b.y4m").expect(1, &["a.mp4", "install ffmpeg"]);
    run("none", "a.y4m", "b.mp4").expect(1, &["b.mp4", "install ffmpeg"]);
    run("failing", "a.y4m", "b.mp4").expect(1, &["b.mp4", "out of order"]);
    project.fails(&copy("--texture X=a.y4m --encoding X=none-such", "b.mp4"), &["none-such"]);
    assert_eq!(project.names(), before);
    run("none", "a.y4m:uchar", "b.y4m").expect(0, &[]);
    assert_eq!(project.read("b.y4m"), grey_stream(9));
}

#[test]
fn each_frame_on_a_pipe_is_answered_before_the_next_comes() {
    let project = project();
    let mut command = project.command(&copy("--texture X=-:uchar --output X=last.raw --report r.json", "-"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let stream = grey_stream(3);
    let (first, others) = stream.split_at(stream.len() - 24);
    for part in [first].into_iter().chain(others.chunks(12)) {
        input.write_all(part).unwrap();
        let mut answer = vec![0; part.len()];
        output.read_exact(&mut answer).unwrap();
        assert_eq!(answer, part);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
    assert_eq!(project.read("last.raw"), [2; 6]);
    assert!(project.text("r.json").contains("launches"));
}

#[test]
fn a_closed_pipe_ends_the_run_unless_a_file_is_written_too() {
    let project = project();
    project.write("a.y4m", grey_stream(200));
    project.write("a.pgm", "P2 1 1 255 7");
    for options in ["--texture X=a.pgm --frames 10000000", "--texture X=a.y4m:uchar --output X=b.y4m"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Outcome::of(project.command(&copy(options, "-")).stdout(writer)).expect(0, &[]).stderr, "");
    }
    assert_eq!(project.read("b.y4m"), grey_stream(200));
}

#[cfg(target_os = "linux")]
#[test]
fn what_a_kernel_prints_stays_out_of_the_stream() {
    let project = project();
    project.write("k.cu", r#"extern "C" __global__ void k(unsigned char* out) { printf("hello\n"); *out = 'A'; }"#);
    project.write("k.cu", format!("#include <cstdio>\n{}", project.text("k.cu")));
    project.write(
        "k.cu.lua",
        "function k(i, o) o.Out = cuda.empty({ 1, 1 }, cuda.uchar)\n\
         return cuda.kernel { args = { cuda.array(o.Out) }, block = { 1 }, grid = { 1 } } end",
    );
    let outcome = project.succeeds("run k.cu --device cpu --frames 1 --output Out=-").expect(0, &["hello"]);
    assert!(outcome.stdout.starts_with("YUV4MPEG2 W1 H1 F30:1") && outcome.stdout.ends_with("FULL\nFRAME\nA"));
}

#[test]
fn a_pipe_serves_one_input_once() {
    let project = project();
    project.write("a.y4m", grey_stream(1));
    let run =
        |arguments: &str| Outcome::of(project.command(arguments).stdin(File::open(project.path("a.y4m")).unwrap()));
    assert!(run("check copy.usda --texture X=-").expect(0, &[]).stdout.contains("uchar4 2D texture of 3×2"));
    run("check copy.usda --texture X=- --texture Y=-").expect(2, &["one standard input"]);
    run(&copy("--texture X=- --watch", "b.png")).expect(2, &["--watch"]);
    project.fails("check copy.usda --texture X=-", &["standard input", "empty"]);
}

#[test]
fn motion_jpeg_is_not_taken_for_its_first_picture() {
    let project = project();
    for count in [1, 5] {
        ffmpeg(&project, &format!("{CLIP} -frames:v {count} a.mjpeg"));
        assert_eq!(frames(&project, "a.mjpeg"), ffmpeg(&project, &format!("-i a.mjpeg {TO_RGBA}")));
    }
}

#[test]
fn a_transport_stream_must_end_with_a_whole_packet() {
    let project = project();
    for name in ["a.ts", "a.m2ts"] {
        ffmpeg(&project, &format!("{CLIP} {name}"));
        assert_eq!(frames(&project, name).len(), 5 * 32 * 24 * 4);
        let file = project.read(name);
        project.write(name, &file[..file.len() - 101]);
        project.fails(&copy(&format!("--texture X={name}"), "out.y4m"), &[name, "truncated"]);
    }
}
