//! Scripts as people save them, and kernels that come compiled.

use std::io::Write;
use std::path::Path;

use spg_abi::{ApiKind, Backing, Code};
use spg_build::internal::{Compiler, Options};
use spg_runtime::DeviceKind;
use spg_script::Script;

use crate::cuda::{FADE, ramp};
use crate::rig::*;
use crate::slang::{GAPS, MIX_PARTS, mix_case};

#[test]
fn line_ends_marks_and_encodings_change_nothing() {
    let clean = b"-- caf\xe9 au lait\nfunction count(inputs, outputs)\n    error('here') -- \xb5s\nend\n";
    let with_ends = |end: &[u8]| clean.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(end);
    let text: String = with_ends(b"\r\n").into_iter().map(char::from).collect();
    let marked = format!("\u{feff}{text}");
    let utf16 = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect();
    let unicode = [text.into(), marked.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
    for lua in [clean.to_vec(), with_ends(b"\r\n"), with_ends(b"\r")].into_iter().chain(unicode) {
        assert_refused(script(FORMS, lua), &[], "here\n --> forms.cu.lua:3:5\n  |\n3 |     error('here') -- µs\n");
    }
}

#[test]
fn a_stray_byte_in_a_comment_changes_no_string() {
    let lua = |mark: &[u8]| [mark, b"-- caf\xe9\nfunction count() error(#'\xc3\xb6\xe9' .. ' bytes') end"].concat();
    for mark in [&b""[..], b"\xef\xbb\xbf"] {
        assert_refused(script(FORMS, lua(mark)), &[], "3 bytes\n --> forms.cu.lua:2:");
    }
}

#[test]
fn what_is_no_script_says_why() {
    let open = |lua: &[u8]| running("").replace_source(lua).unwrap_err().to_string();
    assert!(open(b"\x1bLuaT\0").contains("binary chunk"));
    assert!(open(b"\xef\xbb\xbf\x1bLuaT\0").contains("binary chunk"));
    assert_refused(script(FORMS, "\nfunction count(\n= end"), &[], "--> forms.cu.lua:3:");
    let error = Script::open("tests/kernels/forms.cu").unwrap_err().to_string();
    assert!(error.contains("needs its launch script") && error.contains("forms.cu.lua"), "{error}");
}

fn code(kernel: &str) -> Code {
    let compiled = Compiler::new(Options::default()).compile(Path::new("tests/kernels").join(kernel)).unwrap();
    Code::clone(&compiled.entries[0].code)
}

fn open(name: &str, code: &[u8], entry: &str, body: &str) -> Script {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), code).unwrap();
    let lua = format!("function {entry}(inputs, outputs)\n{body}\nend");
    std::fs::write(folder.path().join(format!("{name}.lua")), lua).unwrap();
    Script::open(folder.path().join(name)).unwrap()
}

fn precompiled_cuda() -> [(&'static str, Vec<u8>); 2] {
    let Code::Cuda { ptx, binary, .. } = code(FORMS) else { unreachable!() };
    [("Förms.PTX", ptx.as_bytes().to_vec()), ("forms.fatbin", binary.to_vec())]
}

fn assert_runs((name, code): &(&str, Vec<u8>)) {
    let (color, faded) = ramp(7, 3);
    assert_eq!(run(open(name, code, "fade", FADE), &[("Color", color), ("amount", given("float", &[0.5]))]), faded);

    // Nothing in the body shows that the first parameter is a pointer.
    let body = "outputs.Out = cuda.empty({}, cuda.uint64)
        return cuda.kernel{args = {cuda.ones({1}, cuda.float), cuda.array(outputs.Out)}}";
    assert_ne!(run(open(name, code, "address", body), &[]), [0.0]);
}

#[test]
fn ptx_runs() {
    assert_runs(&precompiled_cuda()[0]);
}

#[test]
fn machine_code_runs() {
    if device(ApiKind::Cuda).info().kind() != DeviceKind::Gpu {
        // The test harness hides what `eprintln!` prints in a test that passes.
        return writeln!(std::io::stderr(), "skipped: files::machine_code_runs needs a GPU").unwrap();
    }
    assert_runs(&precompiled_cuda()[1]);
}

#[test]
fn compiled_cuda_is_checked_as_far_as_it_tells() {
    let inputs = [("Color", described("uchar4", Backing::Tex2D, &[3, 7]))];
    let fade = |(name, code): &(&str, Vec<u8>), right, wrong| {
        open(name, code, "fade", &FADE.replace("inputs.amount", "1").replace(right, wrong))
    };
    let files = precompiled_cuda();
    for file in &files {
        assert_eq!(check(fade(file, "", ""), &inputs).unwrap(), [""; 0]);
        assert_refused(fade(file, "cuda.float(", "cuda.double("), &inputs, "parameter 3: expected");
        assert_refused(fade(file, "cuda.float(1),", ""), &inputs, "expected 5 arguments");
    }
    assert_refused(fade(&files[1], "SurfaceObject(outputs.Out)", "SurfaceObject(color)"), &inputs, "is read-only");
    assert_refused(fade(&files[0], "cuda.float(", "cuda.int("), &inputs, "expected `float`, but got `int`");
    assert_refused(fade(&files[0], "TextureObject(color)", "array({1}, cuda.int)"), &inputs, "parameter 4");
}

#[test]
fn ptx_takes_typed_members_and_constants_by_their_sizes() {
    let Code::Cuda { ptx, .. } = code(PARTS) else { unreachable!() };
    let script = |entry, fields: &str| {
        let body = format!(
            "outputs.Out = cuda.empty({{2}}, cuda.float) local out = cuda.array(outputs.Out)\nreturn cuda.kernel{{block = {{2}}, {fields}}}"
        );
        open("parts.ptx", ptx.as_bytes(), entry, &body)
    };
    assert_eq!(run(script("options", "args = {{cuda.float(2), cuda.int(3)}, out}"), &[]), [2.0, 3.0]);
    assert_refused(script("options", "args = {{2, 3}, out}"), &[], "give each member its dtype");
    assert_refused(script("options", "args = {{cuda.float(2), cuda.double(3)}, out}"), &[], "take 8 bytes");
    assert_eq!(run(script("weigh", "args = {out}, constants = {gains = cuda.float2(1, 2)}"), &[]), [101.0, 102.0]);
    assert_warns(script("weigh", "args = {out}"), &[], "constant `gains`");
}

#[test]
fn spirv_runs_under_the_scripts_name_for_it() {
    let Code::Spirv(spirv) = code("mix.slang") else { unreachable!() };
    let (inputs, mixed) = mix_case();
    for bindings in ["slang.bind({block, a, b, out, a}, 1), slang.bind({gains}, 2)", "bind = {block, a, b, out, gains}"]
    {
        let body = format!("{MIX_PARTS} return slang.compute{{{bindings}, numthreads = {{8, 4, 1}}}}");
        assert_eq!(run(open("mix.spv", &spirv, "blend", &body), &inputs), mixed);
        assert_eq!(run(open("mix.spv", &spirv, "blend", &body).entry("blend"), &inputs), mixed);
    }
}

#[test]
fn a_script_still_fits_when_spirv_has_lost_a_resource_and_a_bool() {
    let Code::Spirv(spirv) = code("gaps.slang") else { unreachable!() };
    assert_eq!(run(open("gaps.spv", &spirv, "last_row", GAPS), &[]), [12.0, 13.0, 14.0, 15.0]);
}
