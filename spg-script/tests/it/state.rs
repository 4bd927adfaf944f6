//! What lasts from frame to frame, and what does not.

use std::sync::atomic::Ordering::Relaxed;

use spg_abi::ApiKind::Cuda;
use spg_runtime::DeviceChoice;
use spg_runtime::raw::{NodeSpec, RawDevice};
use spg_script::Script;
use spg_script::internal::Wiring;

use crate::rig::*;

/// Adds 1 to `scratch`, and puts the sum in `Out`.
fn bump(before: &str, scratch: &str) -> Script {
    let launch = format!("cuda.kernel{{args = {{{scratch}, cuda.array(outputs.Out)}}}}");
    function(FORMS, "bump", &format!("{before}\noutputs.Out = cuda.empty({{1}}, cuda.int) return {launch}"))
}

fn frames(script: Script, count: usize) -> Vec<f64> {
    let mut rig = Rig::new(script, &[], &["Out"]);
    (0..count).map(|_| rig.frame()[0]).collect()
}

#[test]
fn memory_is_kept_while_its_description_is() {
    let resized = "self.memory.n = cuda.empty({rtx.frameId < 3 and 1 or 2}, cuda.int)";
    assert_eq!(frames(bump(resized, "cuda.array(self.memory.n)"), 5), [1.0, 2.0, 3.0, 1.0, 2.0]);
    let by_turns = "local name = 'n' .. rtx.frameId % 2 self.memory[name] = cuda.empty({1}, cuda.int)";
    assert_eq!(frames(bump(by_turns, "cuda.array(self.memory[name])"), 5), [1.0, 1.0, 2.0, 2.0, 3.0]);
    let through_a_local = "local n = cuda.empty({1}, cuda.int) self.memory = {n = n}";
    assert_eq!(frames(bump(through_a_local, "cuda.array(n)"), 2), [1.0, 2.0]);
}

#[test]
fn a_reset_forgets_memory_globals_and_the_frame() {
    let counting = "calls = (calls or 0) + 1 self.memory.n = cuda.empty({1}, cuda.int)";
    for (scratch, sums) in [
        ("cuda.array(self.memory.n)", [1.0, 2.0, 3.0]),
        ("cuda.array({10 * calls + rtx.frameId}, cuda.int)", [11.0, 22.0, 33.0]),
    ] {
        let mut rig = Rig::new(bump(counting, scratch), &[], &["Out"]);
        for _ in 0..2 {
            assert_eq!(sums.map(|_| rig.frame()[0]), sums);
            rig.graph.reset().unwrap();
        }
    }
}

#[test]
fn outputs_are_stateful_by_either_mark() {
    assert_eq!(frames(running("self.stateful = true"), 3), [1.0, 2.0, 3.0]);
    assert_eq!(
        frames(function(FORMS, "count", &COUNT.replace("cuda.int", "cuda.int, cuda.stateful")), 3),
        [1.0, 2.0, 3.0]
    );
}

#[test]
fn an_output_that_is_filled_is_filled_in_every_frame() {
    assert_eq!(frames(function(FORMS, "count", &COUNT.replace("empty({1}", "full({1}, 4")), 3), [5.0; 3]);
    assert_eq!(frames(function(FORMS, "count", &COUNT.replace("empty", "zeros")), 3), [1.0; 3]);
}

#[test]
fn a_kernels_writes_to_an_upload_do_not_last() {
    for (upload, sum) in [
        ("cuda.array({6}, cuda.int)", 7.0),
        ("cuda.zeros({1}, cuda.int)", 1.0),
        ("cuda.static(function() return cuda.ones({4}, cuda.int) end)", 2.0),
    ] {
        assert_eq!(frames(bump("", upload), 3), [sum; 3], "{upload}");
    }
    assert_eq!(frames(bump("", "cuda.array({rtx.frameId // 2}, cuda.int)"), 5), [1.0, 1.0, 2.0, 2.0, 3.0]);
}

#[test]
fn a_steady_frame_allocates_nothing_on_the_device() {
    let own_device = RawDevice::open(Cuda, DeviceChoice::Auto).unwrap();
    let script = bump("self.memory.unused = cuda.empty({1}, cuda.int)", "cuda.array({rtx.frameId}, cuda.int)");
    let mut rig = Rig::on(&own_device, script, &[], Wiring { outputs: vec!["Out".into()], ..Wiring::default() });
    let mut allocations_after = |frames| {
        (0..frames).for_each(|_| rig.graph.run().unwrap());
        own_device.counters().allocations.load(Relaxed)
    };
    assert_eq!(allocations_after(5), allocations_after(20));
}

#[test]
fn a_frame_that_fails_later_leaves_memory_as_it_was() {
    let counter = bump("self.memory.n = cuda.empty({inputs.size.value}, cuda.int)", "cuda.array(self.memory.n)");
    let mut rig = Rig::new(counter, &[("size", given("int", &[1.0]))], &["Out"]);
    let wiring = Wiring { inputs: vec!["size".into()], outputs: vec!["Out".into()], ..Wiring::default() };
    let ports = rig.graph.add_raw(NodeSpec {
        name: "picky".into(),
        api: Cuda,
        inputs: vec![("size".into(), Some(rig.inputs[0]))],
        outputs: wiring.outputs.clone(),
        node: Box::new(running("assert(inputs.size.value == 1, 'too large')").raw_node(wiring).unwrap()),
    });
    rig.graph.want(ports[0]);
    assert_eq!([rig.frame(), rig.frame()], [[1.0], [2.0]]);
    rig.set(0, given("int", &[2.0]));
    assert!(rig.graph.run().unwrap_err().to_string().starts_with("node `picky`: too large"));
    rig.set(0, given("int", &[1.0]));
    assert_eq!(rig.frame(), [3.0]);
}

/// What the script prints in each of four frames, in which the input `n` is 1, 1, 2 and 2.
fn printed(top: &str, body: &str) -> Vec<String> {
    let script = script(FORMS, format!("{top}\nfunction count(inputs, outputs)\n{body}\n{COUNT} end"));
    let mut rig = Rig::new(script, &[("n", given("int", &[1.0])), ("In", crate::cuda::ramp(3, 2).0)], &["Out"]);
    let mut frame = |n| {
        rig.set(0, given("int", &[n]));
        rig.frame();
        rig.messages.take().iter().map(|line| line.rsplit(": ").next().unwrap()).collect::<Vec<_>>().join(" ")
    };
    [1.0, 1.0, 2.0, 2.0].map(&mut frame).into()
}

#[test]
fn static_computes_again_only_when_an_argument_changes() {
    let top = "local function f(...) print('f') return ... end";
    for argument in
        ["inputs.n.value", "inputs.n", "{size = {inputs.n.value}}", "cuda.int(inputs.n)", "'n' .. inputs.n.value"]
    {
        assert_eq!(printed(top, &format!("cuda.static(f, {argument})")), ["f", "", "f", ""], "{argument}");
    }
    assert_eq!(printed(top, "cuda.static(f, inputs.In.shape, inputs.In, cuda.int)"), ["f", "", "", ""]);
    assert_eq!(
        printed(top, "print(cuda.static(f, 1) + slang.static(f, 2) + cuda.static(f, 1))"),
        ["f f 4", "4", "4", "4"]
    );
    assert_eq!(printed(top, "print(select('#', cuda.static(f, nil, nil)))"), ["f 2", "2", "2", "2"]);
}

#[test]
fn an_inline_closure_is_the_same_function_in_every_frame() {
    let body = "local n = inputs.n.value print(cuda.static(function()\nprint('once') return n end))";
    assert_eq!(printed("", body), ["once 1", "1", "1", "1"]);
    let either = "print(cuda.static(inputs.n.value == 1 and function() return 'a' end or function() return 'b' end))";
    assert_eq!(printed("", either), ["a", "a", "b", "b"]);
}

#[test]
fn locals_of_the_file_last_and_changes_to_inputs_do_not() {
    assert_eq!(
        printed("local calls = 0", "calls = calls + 1 print(calls * 10 + rtx.frameId)"),
        ["10", "21", "32", "43"]
    );
    for change in [
        "local shape = inputs.In.shape shape[1] = shape[1] * 2 print(shape[1])",
        "inputs.extra = (inputs.extra or 3) + 1 print(inputs.extra)",
        "print(inputs.In.rank * 2) inputs.In = nil",
        "local shape = cuda.image(3, 2, cuda.int).shape shape[1] = shape[1] * 2 print(shape[1])",
    ] {
        assert_eq!(printed("", change), ["4"; 4], "{change}");
    }
}
