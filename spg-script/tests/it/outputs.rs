//! Outputs that are assigned twice, start as copies, or are read by their own launch.

use spg_abi::ApiKind::Cuda;
use spg_abi::Backing::{Storage, Tex2D};

use super::rig::*;

fn count(code: &str, argument: &str) -> spg_script::Script {
    function(FORMS, "count", &format!("{code}\nreturn cuda.kernel{{args = {{{argument}}}}}"))
}

#[test]
fn writes_reach_an_output_however_it_is_named() {
    let once = "local sevens = cuda.full({2}, 7, cuda.int) outputs.Out = sevens";
    let twice = format!("outputs.Out = cuda.zeros({{1}}, cuda.int) {once}");
    let wrapped = twice.replace("= sevens", "= cuda.array(sevens)");
    let listed = twice.replace("cuda.full({2}, 7,", "cuda.array({7, 7},");
    for code in [once, &twice, &wrapped, &listed] {
        for argument in
            ["cuda.array(outputs.Out)", "cuda.array(sevens)", "sevens", "cuda.array(cuda.array(sevens, cuda.int))"]
        {
            let mut rig = Rig::new(count(code, argument), &[], &["Out"]);
            assert_eq!([rig.frame(), rig.frame()], [[8.0, 7.0]; 2], "{argument} after {code}");
        }
    }
}

#[test]
fn memory_that_is_assigned_twice_keeps_its_writes() {
    let body = "
        self.memory.M = cuda.empty({5}, cuda.int)
        self.memory.M = cuda.zeros({1}, cuda.int)
        outputs.Out = cuda.empty({1}, cuda.int)
        return cuda.kernel{args = {cuda.array(self.memory.M), cuda.array(outputs.Out)}}";
    let mut rig = Rig::new(function(FORMS, "bump", body), &[], &["Out"]);
    assert_eq!([rig.frame(), rig.frame(), rig.frame()], [[1.0], [2.0], [3.0]]);
}

#[test]
fn an_upload_beside_the_output_that_it_fills_is_an_upload() {
    let body = "
        local fives = cuda.full({1}, 5, cuda.int)
        outputs.Out = fives
        return cuda.kernel{args = {cuda.array(fives), cuda.array(outputs.Out)}}";
    assert_eq!(run(function(FORMS, "bump", body), &[]), [6.0]);
}

#[test]
fn writes_that_miss_an_output_are_reported() {
    let zeros = "cuda.zeros({1}, cuda.int)";
    assert_warns(count(&format!("outputs.Out = {zeros}"), zeros), &[], "the kernel's writes go to an upload");
    let both = format!("outputs.A = {zeros} outputs.Out = outputs.A");
    assert_warns(count(&both, "cuda.array(outputs.A)"), &[], "the kernel's writes go to output `A`");
    assert_refused(
        count(&format!("outputs.Out = {zeros} {both}"), "cuda.array(outputs.Out)"),
        &[],
        "describes several",
    );
}

#[test]
fn an_output_starts_as_a_copy_of_an_input() {
    let in_cuda = "outputs.Out = inputs.In return cuda.kernel{args = {cuda.array(outputs.Out)}, block = {3}}";
    let in_slang = "outputs.Out = inputs.In return slang.compute{bind = {slang.RWStructuredBuffer(outputs.Out)}}";
    for (api, file, body) in [(Cuda, PARTS, in_cuda), (SLANG_API, SHADERS, in_slang)] {
        let inputs = [("In", floats(api, Storage, &[3], &[1.0, 2.0, 3.0]))];
        let frames = |before: &str| {
            let mut rig = Rig::new(function(file, "twice", &format!("{before} {body}")), &inputs, &["Out"]);
            [rig.frame(), rig.frame()]
        };
        assert_eq!(frames(""), [[2.0, 4.0, 6.0]; 2]);
        assert_eq!(frames("outputs.Out = cuda.empty({1}, cuda.int)"), [[2.0, 4.0, 6.0]; 2]);
        assert_eq!(frames("self.stateful = true"), [[2.0, 4.0, 6.0], [4.0, 8.0, 12.0]]);
        assert_eq!(read(inputs[0].1.resources().next().unwrap()), [1.0, 2.0, 3.0]);
    }
}

#[test]
fn a_texture_of_the_launchs_own_output_shows_it_as_it_was() {
    let in_cuda = "cuda.kernel{args = {cuda.TextureObject(outputs.Out), cuda.SurfaceObject(outputs.Out)}, block = {3}}";
    let in_slang = "slang.compute{bind = {slang.Texture2D(outputs.Out), slang.RWTexture2D(outputs.Out)}}";
    for (api, file, launch) in [(Cuda, PARTS, in_cuda), (SLANG_API, SHADERS, in_slang)] {
        let shift = |output: &str| function(file, "shift", &format!("outputs.Out = {output} return {launch}"));
        let mut rig = Rig::new(shift("cuda.image(3, 1, cuda.float, cuda.stateful)"), &[], &["Out"]);
        assert_eq!([rig.frame(), rig.frame(), rig.frame()], [[1.0; 3], [2.0; 3], [3.0; 3]]);
        let inputs = [("In", floats(api, Tex2D, &[1, 3], &[10.0, 20.0, 30.0]))];
        assert_eq!(run(shift("inputs.In"), &inputs), [11.0, 11.0, 21.0]);
    }
}

#[test]
fn an_rw_buffer_that_is_only_read_takes_an_input() {
    let inputs = [("In", floats(SLANG_API, Storage, &[2], &[5.0, 6.0]))];
    for source in ["RWStructuredBuffer(inputs.In)", "StructuredBuffer(inputs.In)", "RWStructuredBuffer({5, 6})"] {
        let bind = format!("slang.{source}, slang.RWStructuredBuffer(outputs.Out)");
        assert_eq!(run(shader("copy", "empty({2}, slang.float)", &bind), &inputs), [5.0, 6.0]);
    }
    let swapped = shader(
        "copy",
        "empty({2}, slang.float)",
        "slang.RWStructuredBuffer(outputs.Out), slang.RWStructuredBuffer(inputs.In)",
    );
    assert_refused(swapped, &[("In", described("float", Storage, &[2]))], "input `In`, which is read-only");
}
