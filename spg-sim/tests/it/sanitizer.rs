//! Each finding with its exact message, beside the nearest launch that is right.

use std::sync::LazyLock;

use spg_sim::{Access, Channel, Checks, ErrorKind, Memory, Module, Resource, Sampler, Texels};

use crate::run::{Run, Source, image, ints, read};

static SOURCE: LazyLock<Source> = LazyLock::new(|| Source::compile("faults.cu", "-arch=compute_75"));

fn run<'a>(kernel: &'a str, blocks: u32, threads: u32) -> Run<'a> {
    SOURCE.run(kernel, blocks, threads)
}

#[test]
fn global_memory_out_of_bounds() {
    let (input, output, short) = (ints(6400), ints(6400), ints(1000));
    let copy = |output, shift: i32| run("copy", 100, 64).buffer("in", &input, Access::Read).out(output).value(shift);
    copy(&output, 0).strict().go().unwrap();
    // Every later block faults too, on whichever core.
    for _ in 0..20 {
        copy(&short, 0).fails(
            ErrorKind::OutOfBounds,
            "kernel `copy`: <copy-write>: block (15, 0, 0), thread (40, 0, 0): out-of-bounds write of 4 \
             bytes at offset 4000 of `out`, which has 4000 bytes",
        );
    }
    for shift in [-1, i32::MIN, i32::MAX] {
        let offset = i64::from(shift) * 4;
        copy(&output, shift).fails(
            ErrorKind::OutOfBounds,
            &format!(
                "kernel `copy`: <copy-read>: block (0, 0, 0), thread (0, 0, 0): out-of-bounds read of 4 bytes \
             at offset {offset} of `in`, which has 25600 bytes"
            ),
        );
    }
}

#[test]
fn views_are_checked_against_their_own_range() {
    let memory = ints(8);
    memory.write(0, bytemuck::cast_slice(&[1, 2, 3])).unwrap();
    let view = |range, access| Resource::Buffer { memory: &memory, range, access };
    let copy = |threads| {
        run("copy", 1, threads).bind("in", view(0..12, Access::Read)).bind("out", view(16..24, Access::Write)).value(0)
    };
    copy(2).go().unwrap();
    assert_eq!(read(&memory), [1, 2, 3, 0, 1, 2, 0, 0]);
    copy(3).fails(
        ErrorKind::OutOfBounds,
        "kernel `copy`: <copy-write>: block (0, 0, 0), thread (2, 0, 0): out-of-bounds write of 4 \
             bytes at offset 8 of `out`, which has 8 bytes",
    );
}

#[test]
fn pointers_to_nothing() {
    let start = "kernel `count`: <count>: block (0, 0, 0), thread (0, 0, 0): out-of-bounds atomic update of 4 \
             bytes at";
    run("count", 1, 1)
        .value(0u64)
        .value(3)
        .fails(ErrorKind::OutOfBounds, &format!("{start} offset 12 from a null pointer"));
    let (unbound, empty) = (ints(4), ints(0));
    let message = format!("{start} {:#x}, which is in nothing that the launch binds", unbound.address());
    run("count", 1, 1).value(unbound.address()).value(0).fails(ErrorKind::OutOfBounds, &message);
    run("count", 1, 1)
        .out(&empty)
        .value(0)
        .fails(ErrorKind::OutOfBounds, &format!("{start} offset 0 of `out`, which has 0 bytes"));
}

#[test]
fn misaligned_access() {
    let data = ints(8);
    run("misaligned", 1, 1).out(&data).go().unwrap();
    run("misaligned", 1, 2).out(&data).fails(
        ErrorKind::Misaligned,
        "kernel `misaligned`: <misaligned>: block (0, 0, 0), thread (1, 0, 0): misaligned write of 8 \
             bytes at offset 4 of `out`, which has 32 bytes: the address must be a multiple of 8",
    );
}

#[test]
fn write_through_an_input() {
    let bins = ints(4);
    run("count", 1, 1).buffer("bins", &bins, Access::Read).value(1).fails(
        ErrorKind::ReadOnly,
        "kernel `count`: <count>: block (0, 0, 0), thread (0, 0, 0): atomic update of 4 bytes at \
             offset 4 of `bins`, which has 16 bytes and is read-only",
    );
    run("count", 500, 100).out(&bins).value(1).go().unwrap();
    assert_eq!(read(&bins), [0, 50_000, 0, 0]);
}

#[test]
fn shared_memory_out_of_bounds() {
    let out = ints(8);
    run("shared_neighbours", 1, 8).out(&out).value(0).go().unwrap();
    run("shared_neighbours", 1, 8).out(&out).value(1).fails(
        ErrorKind::OutOfBounds,
        "kernel `shared_neighbours`: <shared-neighbours>: block (0, 0, 0), thread (7, 0, 0): \
             out-of-bounds write of 4 bytes at offset 32 of shared `first`, which has 32 bytes",
    );
    run("dynamic_shared", 1, 16).with(|launch| launch.shared_bytes = 64).go().unwrap();
    run("dynamic_shared", 1, 16).with(|launch| launch.shared_bytes = 16).fails(
        ErrorKind::OutOfBounds,
        "kernel `dynamic_shared`: <dynamic-shared>: block (0, 0, 0), thread (4, 0, 0): out-of-bounds \
             write of 4 bytes at offset 16 of dynamic shared `row`, which has 16 bytes",
    );
}

#[test]
fn local_memory() {
    let out = ints(1);
    let local = |index: i32| run("local_array", 1, 1).out(&out).value([5, index]).strict();
    let start = "kernel `local_array`: <local-array>: block (0, 0, 0), thread (0, 0, 0):";
    local(5).go().unwrap();
    assert_eq!(read(&out), [7]);
    local(6).fails(
        ErrorKind::OutOfBounds,
        &format!(
            "{start} out-of-bounds read of 4 bytes at offset 24 of the local memory of `local_array`, \
             which has 24 bytes"
        ),
    );
    local(2).fails(
        ErrorKind::UnwrittenRead,
        &format!(
            "{start} read of 4 bytes at offset 8 of the local memory of `local_array`, which nothing has \
             written"
        ),
    );
}

#[test]
fn constants_and_arguments() {
    let out = ints(1);
    let constant = run("constant_array", 1, 1).out(&out).value(2);
    let module = constant.module.clone();
    module.write_global("taps", 8, &1.5f32.to_le_bytes()).unwrap();
    constant.go().unwrap();
    assert_eq!((read(&out)[0] as u32, read(module.global("total").unwrap())[0]), (1.5f32.to_bits(), 1));
    run("constant_array", 1, 1).out(&out).value(3).fails(
        ErrorKind::OutOfBounds,
        "kernel `constant_array`: <constant-array>: block (0, 0, 0), thread (0, 0, 0): out-of-bounds \
             read of 4 bytes at offset 12 of `taps`, which has 12 bytes",
    );
    run("argument_array", 1, 1).out(&out).value([2, 10, 11, 12, 13]).go().unwrap();
    assert_eq!(read(&out), [12]);
    run("argument_array", 1, 1).out(&out).value([4; 5]).fails(
        ErrorKind::OutOfBounds,
        "kernel `argument_array`: <argument-array>: block (0, 0, 0), thread (0, 0, 0): out-of-bounds \
             read of 4 bytes at offset 16 of parameter 3, which has 16 bytes",
    );
}

#[test]
fn surfaces() {
    let array = image(Channel::U8, 4);
    let paint = |block, scale: i32, access| {
        array.forget().unwrap();
        run("paint", 1, 1)
            .with(|launch| launch.block = block)
            .bind("image", Resource::Surface { array: &array, access })
            .value(scale)
            .strict()
    };
    let start = "kernel `paint`: <paint>: block (0, 0, 0), thread";
    paint([4, 2, 1], 4, Access::Fill).go().unwrap();
    paint([3, 2, 1], 4, Access::Write).go().unwrap();
    paint([3, 2, 1], 4, Access::Fill).fails(
        ErrorKind::UnwrittenOutput,
        "kernel `paint`: no thread wrote 2 of the 8 texels of `image`, the first at x = 3, y = 0",
    );
    paint([4, 2, 1], 1, Access::Write).fails(
        ErrorKind::Misaligned,
        &format!(
            "{start} (1, 0, 0): misaligned surface write of 4 bytes at x = 1, y = 0 of `image`, which has \
             4x2 texels of 4 bytes: x counts bytes, and must be a multiple of 4"
        ),
    );
    paint([4, 3, 1], 4, Access::Write).fails(
        ErrorKind::OutOfBounds,
        &format!(
            "{start} (0, 2, 0): out-of-bounds surface write of 4 bytes at x = 0, y = 2 of `image`, which \
             has 4x2 texels of 4 bytes (x counts bytes, and a row has 16)"
        ),
    );
    paint([1, 1, 1], 4, Access::Read).fails(
        ErrorKind::ReadOnly,
        &format!(
            "{start} (0, 0, 0): surface write of 4 bytes at x = 0, y = 0 of `image`, which has 4x2 texels \
             of 4 bytes and is read-only"
        ),
    );
}

#[test]
fn textures() {
    let (array, out) = (image(Channel::F32, 1), ints(1));
    let sample = |resource| run("sample", 1, 1).bind("image", resource).out(&out).strict();
    let texture = Resource::Texture { texels: Texels::Array(&array), sampler: Sampler::default() };
    let start = "kernel `sample`: <sample>: block (0, 0, 0), thread (0, 0, 0):";
    array.forget().unwrap();
    sample(texture.clone()).fails(
        ErrorKind::UnwrittenRead,
        &format!("{start} texture read at x = 1, y = 0 of `image`, which nothing has written"),
    );
    array.write(4, &[1, 0, 0, 1]).unwrap();
    sample(texture).go().unwrap();
    assert_eq!(read(&out), [0x0100_0001]);
    sample(Resource::Surface { array: &array, access: Access::Read })
        .fails(ErrorKind::InvalidHandle, &format!("{start} `image` is used as a 2D texture, but is a 2D surface"));
    run("sample", 1, 1)
        .value(0u64)
        .out(&out)
        .fails(ErrorKind::InvalidHandle, &format!("{start} 0x0 is not a texture that the launch binds"));
}

#[test]
fn barriers_that_not_all_can_reach() {
    let out = ints(128);
    run("split_barrier", 1, 40).out(&out).go().unwrap();
    run("split_barrier", 1, 128).out(&out).fails(
        ErrorKind::Barrier,
        "kernel `split_barrier`: <split-first>: block (0, 0, 0), thread (0, 0, 0): not all threads \
             can reach this barrier: thread (40, 0, 0) waits at <split-second>",
    );
    run("partial_shuffle", 1, 16).out(&out).go().unwrap();
    run("partial_shuffle", 1, 32).out(&out).fails(
        ErrorKind::Barrier,
        "kernel `partial_shuffle`: <partial-shuffle>: block (0, 0, 0), thread (0, 0, 0): not all \
             threads can reach this warp-level operation: thread (16, 0, 0) waits at <after-shuffle>",
    );
}

#[test]
fn races_in_shared_memory() {
    let out = ints(64);
    let reverse = |barriers: [i32; 2]| run("reverse", 1, 64).out(&out).value(barriers);
    reverse([0, 0]).go().unwrap();
    reverse([1, 1]).strict().go().unwrap();
    assert_eq!(read(&out), (1..=64).rev().collect::<Vec<_>>());
    reverse([0, 1]).strict().fails(
        ErrorKind::Race,
        "kernel `reverse`: <reverse-write>: block (0, 0, 0), thread (32, 0, 0): race: write of 4 \
             bytes at offset 128 of shared `tile`, which thread (31, 0, 0) read at <reverse-read> with no \
             barrier between",
    );
    reverse([1, 0]).strict().fails(
        ErrorKind::Race,
        "kernel `reverse`: <reverse-read>: block (0, 0, 0), thread (32, 0, 0): race: read of 4 bytes \
             at offset 124 of shared `tile`, which thread (31, 0, 0) wrote at <reverse-reuse> with no \
             barrier between",
    );
}

#[test]
fn reads_of_what_nothing_wrote() {
    let (input, out) = (ints(4), ints(4));
    run("histogram", 3, 64).out(&out).value(1).strict().go().unwrap();
    run("histogram", 3, 64).out(&out).value(0).strict().fails(
        ErrorKind::UnwrittenRead,
        "kernel `histogram`: <histogram>: block (0, 0, 0), thread (0, 0, 0): atomic update of 4 bytes \
             at offset 0 of shared `bins`, which nothing has written",
    );
    input.forget().unwrap();
    input.fill(0..12, 1).unwrap();
    out.forget().unwrap();
    let copy =
        |threads| run("copy", 1, threads).buffer("in", &input, Access::Read).buffer("out", &out, Access::Fill).value(0);
    copy(4).strict().fails(
        ErrorKind::UnwrittenRead,
        "kernel `copy`: <copy-read>: block (0, 0, 0), thread (3, 0, 0): read of 4 bytes at offset 12 \
             of `in`, which nothing has written",
    );
    copy(3).strict().fails(
        ErrorKind::UnwrittenOutput,
        "kernel `copy`: no thread wrote 4 of the 16 bytes of `out`, the first at offset 12",
    );
    copy(4).go().unwrap();
}

#[test]
fn assertions_and_stack_overflow() {
    run("_ZN6checks8positiveEi", 1, 1).value(1).go().unwrap();
    run("_ZN6checks8positiveEi", 1, 1).value(0).fails(
        ErrorKind::Assertion,
        "kernel `checks::positive`: <positive>: block (0, 0, 0), thread (0, 0, 0): assertion `value > \
             0` failed",
    );
    let out = ints(1);
    run("recurse", 1, 1).out(&out).value(1000).go().unwrap();
    assert_eq!(read(&out), [(1..=1000).fold(0, |below, depth| below % 7 + depth)]);
    run("recurse", 1, 1).out(&out).value(-1).with(|launch| launch.checks.stack_bytes = 1 << 20).fails(
        ErrorKind::StackOverflow,
        "kernel `recurse`: <descend>: block (0, 0, 0), thread (0, 0, 0): stack overflow on calling \
             `descend`: a thread may nest 4096 calls and use 524288 bytes",
    );
}

#[test]
fn runaway_kernels_end() {
    let out = ints(1);
    let limited = |kernel| {
        run(kernel, 1 << 30, 64)
            .out(&out)
            .with(|launch| launch.checks = Checks { step_limit: 1000, ..Checks::default() })
    };
    let end = "block (0, 0, 0), thread (0, 0, 0): the block is still running after 1000 steps; look for a \
             loop that never ends, or raise the step limit";
    limited("spin")
        .with(|launch| launch.block = [1; 3])
        .fails(ErrorKind::StepLimit, &format!("kernel `spin`: <spin>: {end}"));
    limited("wander").value(1).fails(ErrorKind::StepLimit, &format!("kernel `wander`: <wander>: {end}"));
}

#[test]
fn the_order_of_atomics_is_the_same_on_every_run() {
    let (length, items) = (ints(1), ints(2000));
    run("append", 2000, 1).out(&length).out(&items).go().unwrap();
    assert_eq!(read(&items), (0..2000).collect::<Vec<_>>());
}

#[test]
fn printf_follows_c_in_the_order_of_blocks() {
    let integers =
        |block| [0, 1].map(|thread| format!("{block}:{thread}|  -42|ff  |+007|010|-1099511627776|z|ab|%|")).concat();
    let floats = "1234.500000|-1234.50|1.234500e+03|1234.5|1.2345E-06|0x1.34ap+10\n".repeat(2);
    assert_eq!(
        run("report", 2, 2).value(1234.5).go().unwrap(),
        [integers(0), floats.clone(), integers(1), floats].concat()
    );
}

#[test]
fn an_older_gpus_code_stands_in_only_if_it_writes_something() {
    let load = |older: &str| {
        let versions = [(90, "barrier.cluster.arrive;"), (75, older)].map(|(gpu, body)| {
            format!(".version 8.0 .target sm_{gpu} .address_size 64 .entry k() {{ .reg .b64 p; {body} ret; }}")
        });
        Module::load_versions(versions.iter().map(String::as_str)).unwrap().kernel("k")
    };
    load("st.global.u32 [p], 1;").unwrap();
    for stub in ["", "trap;"] {
        assert_eq!(load(stub).unwrap_err().help(), Some("run this kernel on a GPU"));
    }
}

#[test]
fn what_is_not_simulated_is_refused_on_loading() {
    run("tensor_cores", 1, 32).fails(
        ErrorKind::Unsupported,
        "kernel `tensor_cores`: <tensor-cores>: `wmma.store.d.sync.aligned.row.m16n16k16.global.f32`: \
         the simulator does not support this instruction; run this kernel on a GPU",
    );
    run("allocate", 1, 1).fails(
        ErrorKind::Unsupported,
        "kernel `allocate`: <allocate>: `call.uni`: the simulator does not support calls to `malloc`, which the \
             module does not define; run this kernel on a GPU",
    );
    let refusal = |body: &str| {
        let module = Module::load(&format!(
            ".version 8.0 .target sm_90 .address_size 64 .entry k() {{ .reg .b32 r;\n{body}; }}"
        ));
        module.unwrap().kernel("k").unwrap_err()
    };
    for (body, what) in [
        ("add.future.s32 r, r, r", "this instruction"),
        ("barrier.cluster.arrive", "this instruction"),
        ("mov.u32 r, %clusterid.x", "the special register `%clusterid.x`"),
    ] {
        let (error, name) = (refusal(body), body.split(' ').next().unwrap());
        assert_eq!(error.message(), format!("kernel `k`: PTX line 2: `{name}`: the simulator does not support {what}"));
        assert_eq!((error.help(), error.location()), (Some("run this kernel on a GPU"), None));
    }
}

#[test]
fn launches_past_a_limit_are_refused() {
    let (kind, out) = (ErrorKind::InvalidArgument, ints(1));
    run("spin", 0, 1).fails(
        kind,
        "kernel `spin`: the grid is [0, 1, 1], but must lie between [1, 1, 1] and [2147483647, 65535, \
             65535]",
    );
    run("spin", 1, 64)
        .with(|launch| launch.block[1] = 32)
        .fails(kind, "kernel `spin`: the block has 2048 threads, but may have at most 1024");
    run("spin", 1, 1).with(|launch| launch.shared_bytes = u32::MAX).fails(
        kind,
        "kernel `spin`: the block needs 4294967295 bytes of shared memory, but may have at most \
             232448",
    );
    run("spin", 1, 1).value(0).fails(kind, "kernel `spin`: it takes 8 bytes of arguments, but was given 4");
    let view = Resource::Buffer { memory: &out, range: 2..8, access: Access::Read };
    run("spin", 1, 1)
        .bind("flag", view)
        .fails(kind, "kernel `spin`: `flag`: 6 bytes at offset 2 do not fit in 4 bytes");
    assert_eq!(Memory::new(usize::MAX).unwrap_err().kind(), ErrorKind::OutOfMemory);
}
