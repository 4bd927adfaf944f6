//! Scripts that misbehave fail by a limit's name, and large honest ones pass.

use spg_runtime::ErrorKind;
use spg_script::Limits;

use crate::rig::*;

#[track_caller]
fn assert_stopped(codes: &[&str], limits: &[&str]) {
    for code in codes {
        let error = check(running(code), &[]).expect_err(code);
        let is_named = limits.iter().any(|limit| error.to_string().contains(&format!("over its {limit} limit")));
        assert!(is_named && error.kind() == ErrorKind::Limit, "{code}\n{error}");
    }
}

#[test]
fn loops_end_at_the_instruction_limit() {
    let endless = "setmetatable({}, {__len = function() return 1 << 60 end})";
    let codes = [
        "while true do end",
        "local function f() return f() end f()",
        "cuda.static(function() ::again:: goto again end)",
        "table.move({}, 1, 1 << 60, 2)",
        &format!("table.insert({endless}, 1, 1)"),
        &format!("table.remove({endless}, 1)"),
        &format!("table.sort({endless})"),
        &format!("table.concat({endless})"),
        "table.concat(setmetatable({}, {__index = type}), '', 1, 1 << 60)",
        "local t = {} for i = 60, 0, -1 do t[1 << i] = 1 end table.insert(t, 1, 1) cuda.array(t, cuda.int) while 1 do end",
        "local t = {} for i = 1, 100 do t[i] = 1 end for i = 1, 4 do local u = {} for j = 1, 100 do u[j] = t end t = u end cuda.array(t, cuda.int)",
        "local s, t = (' '):rep(3e6) .. '1', {} for i = 1, 5e4 do t[i] = s end string.char(table.unpack(t))",
        "local s, t = ('x'):rep(3e6), {} for i = 1, 5e4 do t[i] = s .. '' end math.max(table.unpack(t))",
        "error(setmetatable({}, {__tostring = function() while true do end end}))",
        "local x <close> = setmetatable({}, {__close = function() while true do end end}) while true do end",
    ];
    assert_stopped(&codes[..1], &["instruction"]);
    assert_stopped(&codes, &["instruction", "time", "memory"]);
    let top_level = script(FORMS, "while true do end");
    assert_refused(top_level, &[], "over its instruction limit of 1000000 a call\n --> forms.cu.lua:1:");
}

#[test]
fn a_few_heavy_instructions_end_at_the_time_limit() {
    let mut limits = Limits::default();
    limits.time /= 10;
    for code in [
        "local a, b = ('x'):rep(3e6), ('x'):rep(3e6) while a <= b do end",
        "local s = (' '):rep(3e6) .. '1' while true do local n = s + 1 end",
        "local s = ('x'):rep(2e6) while true do local t = s:upper() end",
    ] {
        assert_refused(running(code).limits(limits), &[], "over its time limit");
    }
}

#[test]
fn hoards_end_at_the_memory_limit() {
    let codes = [
        "local s = 'x' while true do s = s .. s end",
        "string.rep('x', 1 << 40)",
        "string.rep('', 1 << 60, 'x')",
        "string.pack('c2000000000', '')",
        "local t, s = {}, ('x'):rep(1e5) for i = 1, 1e5 do t[i] = s .. i end",
        "local t, s = {}, ('x'):rep(1e6) for i = 1, 1e3 do t[i] = cuda.array(s) end",
    ];
    assert_stopped(&codes, &["memory"]);
    assert_stopped(&["while true do print(('x'):rep(1000)) end", "warning(('x'):rep(70000))"], &["log"]);
}

#[test]
fn enormous_resources_are_refused_before_they_are_made() {
    let codes = [
        "outputs.X = cuda.empty({1 << 40}, cuda.float)",
        "outputs.X = cuda.image(65536, 65536, cuda.float4)",
        "self.memory.X = cuda.empty({1 << 62, 1 << 62}, cuda.float)",
        "for i = 1, 3000 do self.memory['m' .. i] = cuda.empty({1}, cuda.int) end",
    ];
    assert_stopped(&codes, &["resource memory"]);
    for upload in ["zeros({1 << 40}, cuda.int)", "full({1e9}, 3, cuda.int)", "ones({1 << 62, 1 << 62}, cuda.int)"] {
        let body = COUNT.replace("args = {", &format!("args = {{cuda.{upload}, "));
        assert_refused(function(FORMS, "bump", &body), &[], "over its upload memory limit of 256 MiB");
    }
}

#[test]
fn memory_that_adds_up_over_frames_is_limited_too() {
    let body = "local name = 'm' .. rtx.frameId self.memory[name] = cuda.empty({1}, cuda.int)\n".to_owned()
        + &COUNT.replace("args = {", "args = {cuda.array(self.memory[name]), ");
    let mut limits = Limits::default();
    limits.resource_bytes = 8 << 20;
    let mut rig = Rig::new(function(FORMS, "bump", &body).limits(limits), &[], &["Out"]);
    let error = (0..20).find_map(|_| rig.graph.run().err()).unwrap();
    assert!(error.to_string().contains("resource memory limit of 8 MiB"), "{error}");
}

#[test]
fn deep_recursion_and_finalisers_are_errors() {
    for code in [
        "local function f() return 1 + f() end f()",
        "local t = setmetatable({}, {}) getmetatable(t).__index = function(t, k) return t[k] .. '' end print(t.x)",
        "local t = setmetatable({}, {__tostring = function(t) return tostring(t) .. '' end}) print(t)",
        "local function f() table.sort({1, 2, 3}, f) end f()",
    ] {
        assert_refused(running(code), &[], "limit");
    }
    assert_refused(running("setmetatable({}, {__gc = function() while true do end end})"), &[], "no finalisers");
    assert_refused(running("getmetatable('').__tostring = print"), &[], "attempt to index a string value");
    assert_refused(
        running("error(setmetatable({}, {__tostring = function() return 'my words' end}))"),
        &[],
        "my words",
    );
    assert_refused(running("local t = {} t[1] = t cuda.array(t, cuda.int)"), &[], "expected a number");
    check(running("local t = {} t.t = t cuda.static(type, t) assert(string.rep('', 1 << 60) == '')"), &[]).unwrap();
}

#[test]
fn only_the_allowed_libraries_exist_and_comments_may_say_anything() {
    let gone = "io os package debug coroutine require load loadfile dofile pcall xpcall \
                string.dump string.find string.match string.gmatch string.gsub";
    let code: String = gone.split(' ').map(|name| format!("assert({name} == nil)\n")).collect();
    check(running(&format!("-- os.execute, io.open, require, load(\n{code}")), &[]).unwrap();
    assert_refused(running("pcall(print)"), &[], "the sandbox has no `pcall`");
    assert_refused(running("local x = ('a'):gsub('a', 'b')"), &[], "the sandbox has no `gsub`");
}

#[test]
fn limits_are_renewed_for_each_call_and_can_be_raised() {
    let mut rig = Rig::new(running("for i = 1, 900000 do end info(('x'):rep(60000))"), &[], &["Out"]);
    (0..3).for_each(|_| rig.graph.run().unwrap());

    let heavy = running("for i = 1, 2000000 do end local s = ('x'):rep(12e6)");
    assert_refused(heavy.clone(), &[], "`Limits::instructions`");
    let mut limits = Limits::default();
    limits.instructions *= 3;
    assert_refused(heavy.clone().limits(limits), &[], "`Limits::memory_bytes`");
    limits.memory_bytes *= 4;
    check(heavy.limits(limits), &[]).unwrap();
}

#[test]
fn a_table_of_250_000_floats_in_the_source_passes() {
    let floats: Vec<f64> = (0..250_000).map(|index| f64::from(index) + 0.5).collect();
    let table = format!("{floats:?}").replace('[', "{").replace(']', "}");
    let launch = |from: &str| {
        let launch = format!(
            "cuda.kernel{{args = {{cuda.int(250000), cuda.array({from}, cuda.float), cuda.array(outputs.Out)}}}}"
        );
        format!(
            "function copy_floats(inputs, outputs) outputs.Out = cuda.empty({{250000}}, cuda.float) return {launch} end"
        )
    };
    for lua in [format!("local floats = {table}\n{}", launch("floats")), launch(&table)] {
        let mut rig = Rig::new(script(FORMS, lua), &[], &["Out"]);
        (0..3).for_each(|_| rig.graph.run().unwrap());
        assert!(read(&rig.output(0)) == floats);
    }
}

#[test]
fn the_host_copes_with_a_heap_that_is_full_to_the_brim() {
    let mut limits = Limits::default();
    for spare in (0..20_000).step_by(999) {
        limits.memory_bytes = spare;
        let code = "local t = {} for i = 1, 250 do t[i] = cuda.int end slang.ParameterBlock(table.unpack(t))";
        assert!(check(running(code).limits(limits), &[]).is_err());
    }
    assert_refused(running("cuda.static(type, ('x'):rep(1e5):byte(1, -1))"), &[], "limit of 256 arguments");
}
