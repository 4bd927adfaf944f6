//! `__constant__` variables and specialization constants.

use spg_runtime::raw::Payload;
use spg_script::Script;

use super::rig::*;

pub(crate) fn weigh(constants: &str) -> Script {
    let launch = format!("cuda.kernel{{args = {{cuda.array(outputs.Out)}}, block = {{2}}, constants = {constants}}}");
    function(PARTS, "weigh", &format!("outputs.Out = cuda.empty({{2}}, cuda.float) return {launch}"))
}

#[test]
fn a_launch_sets_variables() {
    assert_eq!(run(weigh("{gains = {1, 2}}"), &[]), [101.0, 102.0]);
    assert_eq!(run(weigh("{gains = cuda.array({3}, cuda.float), bias = -1}"), &[]), [2.0, -1.0]);
    let body = "outputs.Out = cuda.empty({1}, cuda.float)
        return cuda.kernel{args = {cuda.array(outputs.Out)}, constants = {shared_options = {scale = 1.5, count = 4}}}";
    assert_eq!(run(function(PARTS, "shared", body), &[]), [6.0]);
}

#[test]
fn a_value_input_sets_the_constant_of_its_name_unless_the_launch_does() {
    let gains = |numbers| Payload::Value(array("double", numbers));
    let mut rig = Rig::new(weigh("nil"), &[("gains", gains(&[1.0, 2.0]))], &["Out"]);
    assert_eq!([rig.frame(), rig.frame()], [[101.0, 102.0]; 2]);
    rig.set(0, gains(&[3.0, 4.0]));
    assert_eq!(rig.frame(), [103.0, 104.0]);
    assert_eq!(run(weigh("{gains = {5, 6}}"), &[("gains", gains(&[1.0, 2.0]))]), [105.0, 106.0]);
    assert!(weigh("nil").mentions("gains"));
}

#[test]
fn a_variable_keeps_its_value_and_belongs_to_its_node() {
    let script = weigh("rtx.frameId == 0 and {gains = {1, 2}, bias = inputs.set} or {}");
    let mut first = Rig::new(script.clone(), &[("set", given("int", &[10.0]))], &["Out"]);
    let mut second = Rig::new(script, &[], &["Out"]);
    for _ in 0..3 {
        assert_eq!([first.frame(), second.frame()], [[11.0, 12.0], [101.0, 102.0]]);
    }
    assert_eq!(first.messages.take(), [""; 0]);
}

#[test]
fn nodes_that_set_no_constants_share_their_device_variables() {
    let script = function(PARTS, "ticket", &format!("-- It sets no constants.\n{COUNT}"));
    let (mut first, mut second) = (Rig::new(script.clone(), &[], &["Out"]), Rig::new(script, &[], &["Out"]));
    assert_eq!([first.frame(), second.frame(), first.frame()], [[100.0], [101.0], [102.0]]);
}

#[test]
fn an_input_that_the_script_uses_leaves_the_constant_of_its_name_alone() {
    let script = function(PARTS, "ticket", &COUNT.replace("{1}", "{inputs.bias.value}"));
    assert_eq!(run_warned(script, &[("bias", given("int", &[1.0]))], "does not set the constant `bias`"), [100.0]);
}

#[test]
fn a_frame_that_fails_sets_its_variables_again() {
    let body = "outputs.Out = cuda.empty({2}, cuda.float)
        return cuda.kernel{args = {cuda.array(outputs.Out)}, block = {inputs.threads}, constants = {gains = {1, 2}}}";
    let mut rig = Rig::new(function(PARTS, "weigh", body), &[("threads", given("int", &[5000.0]))], &["Out"]);
    assert!(rig.graph.run().is_err());
    rig.set(0, given("int", &[2.0]));
    assert_eq!(rig.frame(), [101.0, 102.0]);
}

#[test]
fn a_variable_that_is_declared_as_zero_has_a_value() {
    assert_eq!(run(function(PARTS, "trimmed", &COUNT.replace("cuda.int", "cuda.float")), &[]), [1.0]);
}

#[test]
fn wrong_constants_are_refused() {
    for (constants, words) in [
        (
            "{gain = 1}",
            "expected one of its constants (`gains`, `shared_options`, `bias`, `trim`, `taps`), but got `gain`",
        ),
        ("{gains = {1, 2, 3}}", "constant `gains`: expected 2 of `float`, but got 3"),
        ("{bias = 0.5}", "constant `bias`: expected a number that fits in `int`"),
        ("{bias = cuda.float(1)}", "expected `int`, but got `float`"),
        ("{gains = cuda.array(outputs.Out)}", "constant `gains`"),
        ("{1, 2}", "expected values by name for `constants`"),
    ] {
        assert_refused(weigh(constants), &[], words);
    }
}

#[test]
fn specialization_constants_follow_the_launch_and_inputs() {
    let stairs = |constants: &str| {
        let launch = format!("bind = {{slang.RWStructuredBuffer(outputs.Out)}}, grid = {{1}}, constants = {constants}");
        function(
            SHADERS,
            "stairs",
            &format!("outputs.Out = slang.zeros({{3}}, slang.float) return slang.compute{{{launch}}}"),
        )
    };
    assert_eq!(run(stairs("nil"), &[]), [0.5, 1.0, 0.0]);
    assert_eq!(run(stairs("{WIDTH = 3, DOWN = true}"), &[("STEP", given("double", &[2.0]))]), [-2.0, -4.0, -6.0]);
    let mut rig = Rig::new(stairs("{STEP = rtx.frameId % 2 + 1}"), &[], &["Out"]);
    assert_eq!([rig.frame()[1], rig.frame()[1], rig.frame()[1]], [2.0, 4.0, 2.0]);
    assert_refused(stairs("{WIDTH = -1}"), &[], "constant `WIDTH`: expected a number that fits in `uint`");
    assert_refused(stairs("{WIDTH = 0}"), &[], "make each side 1 or more");
    assert_refused(stairs("{WIDTH = 5000}"), &[], "over");
}

#[test]
fn the_manuals_example_runs() {
    let mut blocks =
        include_str!("../../../docs/scripts.md").split("```").filter_map(|block| block.strip_prefix("lua"));
    let lua = blocks.find(|lua| lua.contains("constants =")).unwrap();
    assert_eq!(Rig::new(script(PARTS, lua), &[], &["out"]).frame(), [0.125, 0.25, 0.125, 0.125]);
}
