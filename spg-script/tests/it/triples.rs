//! Triples of 12 bytes, which a shader has 16 bytes apart.

use spg_abi::Backing::Storage;
use spg_runtime::raw::Payload;
use spg_script::Script;

use super::rig::*;
use super::slang::buffers;
use super::structs::launch;

/// Gives the second triple, and a 1.
fn second(triples: &str) -> Script {
    let bind = format!("slang.RWStructuredBuffer(outputs.Out), slang.StructuredBuffer({triples})");
    buffers("pad", "empty({1}, slang.float4)", &bind)
}

const TWELVE: &str = "{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}";

#[test]
fn uploads_are_repacked() {
    let counting: Vec<f64> = (1..=12).map(f64::from).collect();
    let inputs = [("spots", Payload::Value(array("float3", &counting)))];
    for triples in [
        "inputs.spots",
        "slang.array(inputs.spots)",
        &format!("slang.array({TWELVE}, slang.float3)"),
        "slang.array({1, 2, 3, 4, 5, 6}, slang.float)",
        "slang.array({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 11, 12}}, slang.float)",
        "{{1, 2, 3}, {4, 5, 6}}",
        "slang.array({1, 2, 3, 0, 4, 5, 6, 0}, slang.float)",
        "slang.array({{1, 2, 3, 7}, {4, 5, 6, 8}, {0, 0, 0, 9}}, slang.float)",
    ] {
        assert_eq!(run(second(triples), &inputs), [4.0, 5.0, 6.0, 1.0], "{triples}");
    }
    assert_eq!(run(second("slang.full({2}, {4, 5, 6}, slang.float3)"), &[]), [4.0, 5.0, 6.0, 1.0]);
}

#[test]
fn structs_of_triples_are_repacked() {
    for segments in [
        &format!("slang.array({TWELVE}, slang.float3)"),
        "{{{1, 2, 3}, {4, 5, 6}}, {from = {7, 8, 9}, to = {10, 11, 12}}}",
    ] {
        let bind = format!("slang.StructuredBuffer({segments}), slang.RWStructuredBuffer(outputs.Out)");
        assert_eq!(run(shader("segment", "empty({1}, slang.float)", &bind), &[]), [11.0], "{segments}");
    }
}

#[test]
fn a_flat_list_that_could_be_either_is_not_guessed_in_silence() {
    assert_refused(second(&format!("slang.array({TWELVE}, slang.float)")), &[], "show how they are grouped");
    let mut rig = Rig::new(second("slang.array({1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0}, slang.float)"), &[], &["Out"]);
    assert_eq!(rig.frame(), [4.0, 5.0, 6.0, 1.0]);
    assert!(rig.messages.take()[0].contains("may or may not hold their padding"));
}

#[test]
fn buffers_of_triples_are_refused_and_padded_ones_are_read() {
    for (dtype, shape) in
        [("float3", &[4][..]), ("float", &[4, 3]), ("float", &[2, 2, 3]), ("float", &[6]), ("int3", &[4])]
    {
        assert_refused(second("inputs.In"), &[("In", described(dtype, Storage, shape))], "16 bytes apart");
        let output = format!("empty({{{}}}, slang.{dtype})", format!("{shape:?}").trim_matches(['[', ']']));
        let script = shader("point", &output, "slang.RWStructuredBuffer(outputs.Out)");
        assert_refused(script, &[], "16 bytes apart");
    }
    let counting: Vec<f64> = (0..12).map(f64::from).collect();
    for (binder, shape) in [("inputs.In", &[3, 4][..]), ("slang.array(inputs.In, slang.float4)", &[12])] {
        assert_eq!(run(second(binder), &[("In", floats(SLANG_API, Storage, shape, &counting))]), [4.0, 5.0, 6.0, 1.0]);
    }
}

#[test]
fn a_flat_buffer_is_taken_as_padded_unless_the_output_has_one_for_each_triple() {
    let counting: Vec<f64> = (0..12).map(f64::from).collect();
    let inputs = [("In", floats(SLANG_API, Storage, &[12], &counting))];
    assert_eq!(run_warned(second("inputs.In"), &inputs, "show how they are grouped"), [4.0, 5.0, 6.0, 1.0]);
    let bind = "slang.RWStructuredBuffer(outputs.Out), slang.StructuredBuffer(inputs.In)";
    for output in ["empty({4}, slang.float4)", "empty({4, 4}, slang.float)"] {
        assert_refused(buffers("pad", output, bind), &[("In", described("float", Storage, &[12]))], "16 bytes apart");
    }
    let body = "outputs.Out = slang.empty({12}, slang.float)
        return slang.compute{bind = {slang.RWStructuredBuffer(outputs.Out)}, grid = {3}}";
    assert_warns(function(SHADERS, "point", body), &[], "16 bytes apart");
}

#[test]
fn triples_pass_for_four_components_only_where_the_output_suits_that() {
    let quads = |count| launch("quads", count, "cuda.array(inputs.In)");
    let triples = [("In", described("float3", Storage, &[4]))];
    let rows = [("In", described("float", Storage, &[4, 3]))];
    for (count, inputs) in [(1, &triples), (4, &triples), (4, &rows)] {
        assert_refused(quads(count), inputs, "16 bytes apart");
    }
    for (count, inputs) in [(3, &triples), (12, &triples), (1, &rows)] {
        assert_warns(quads(count), inputs, "or state the kernel's dtype");
    }
    assert_refused(launch("quads", 1, "cuda.array({{1, 2, 3}, {4, 5, 6}}, cuda.float)"), &[], "16 bytes apart");
    for inputs in [triples, rows] {
        assert_eq!(check(launch("quads", 1, "cuda.array(inputs.In, cuda.float4)"), &inputs).unwrap(), [""; 0]);
    }
}
