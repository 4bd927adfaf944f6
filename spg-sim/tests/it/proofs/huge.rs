//! Kernels that would take minutes or gigabytes to follow to the end.

use std::sync::Arc;

use spg_abi::footprint::{Footprint, Term};

use super::footprint;

/// A kernel that runs `code`, and then writes the byte of `out` that `%r0` names. `%r1` starts as the thread's index.
fn analysed(code: &str) -> Arc<Footprint> {
    let ptx = format!(
        ".version 8.0\n.target sm_90\n.address_size 64
        .entry k(.param .u64 out, .param .u64 data, .param .u64 image, .param .u32 n) {{
        .reg .b32 %r<5000>, %n, %i; .reg .b64 %a, %b; .reg .pred %p<200>;
        ld.param.u32 %n, [n]; mov.u32 %i, 0; mov.u32 %r0, 0; mov.u32 %r1, %tid.x;
        {code}
        ld.param.u64 %a, [out]; cvt.u64.u32 %b, %r0; add.s64 %a, %a, %b; st.global.u8 [%a], 0; ret; }}"
    );
    footprint(&spg_ptx::parse(&ptx).unwrap(), "k")
}

/// Makes each of the registers from `%r2` to `%r{last}` by `step`, where `@0` is its number and `@1` and `@2` come before.
fn chain(last: usize, step: &str) -> String {
    let line =
        |at: usize| (0..3).fold(step.to_owned(), |it, back| it.replace(&format!("@{back}"), &(at - back).to_string()));
    (2..=last).map(line).collect()
}

#[test]
fn the_analysis_gives_up_on_a_huge_kernel() {
    let calls = |depth| format!(".func f{depth}() {{ call f{0}; call f{0}; ret; }}\n", depth + 1);
    let calls: String = (0..20).rev().map(calls).collect();
    let ptx = format!(".version 8.0\n.target sm_90\n.func f20() {{ ret; }}\n{calls}.entry k() {{ call f0; ret; }}");
    assert!(!footprint(&spg_ptx::parse(&ptx).unwrap(), "k").is_whole);

    let looped = |before: &str, body: &str| format!("{before} AGAIN: {body} add.s32 %i, %i, 1; @%p0 bra AGAIN;");
    let recurrence = chain(90, "mul.lo.s32 %r@0, %r@1, %n; mad.lo.s32 %r@0, %r@2, %r1, %r@0;");
    let passed_on = chain(4000, "add.s32 %r@1, %r@0, 1;");
    let huge = [
        "add.s32 %r0, %r0, 1;".repeat(50_000),
        "ld.param.u64 %a, [out];".to_owned() + &"st.global.u8 [%a], 0;".repeat(5000),
        // Each has twice the ways to its start that the last but one has.
        looped("", &format!("mov.u32 %r0, %i; {recurrence} setp.lt.s32 %p0, %r90, %n;")),
        format!("mov.u32 %r0, %n; {} setp.lt.s32 %p0, %r90, 0;", chain(90, "or.b32 %r@0, %r@1, %r@2;")),
        looped(&chain(4000, "mov.u32 %r@0, 0;"), &format!("{passed_on} mov.u32 %r4000, %i; setp.lt.s32 %p0, %i, %n;")),
    ];
    for (index, code) in huge.iter().enumerate() {
        assert!(!analysed(code).is_whole, "kernel {index}");
    }
}

#[test]
fn a_long_sum_is_not_kept_part_by_part() {
    let footprint = analysed(&"mov.u32 %r2, %clock; add.s32 %r0, %r0, %r2;".repeat(15_000));
    assert!(footprint.is_whole);
    assert!(footprint.terms.iter().all(|term| !matches!(term, Term::Sum(_, parts) if parts.len() > 100)));
}
