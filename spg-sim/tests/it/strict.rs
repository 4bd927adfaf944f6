//! Races in global memory, undefined values and NaNs, each beside the right forms that come nearest.

use std::sync::LazyLock;

use spg_sim::{Access, Channel, ErrorKind, Memory};

use crate::run::{Run, Source, image, ints, read};

static SOURCE: LazyLock<Source> = LazyLock::new(|| Source::compile("strict.cu", "-arch=compute_80"));

const BLOCKS_HELP: &str = "blocks run in any order: use atomics, a second launch, or `__threadfence` and a flag";
const LANES_HELP: &str = "let every lane take part with a neutral value, or ignore what comes from the others";

/// With every check on.
fn run<'a>(kernel: &'a str, blocks: u32, threads: u32) -> Run<'a> {
    SOURCE.run(kernel, blocks, threads).strict().with(|launch| launch.checks.nan = true)
}

fn holding(values: &[i32]) -> Memory {
    let memory = ints(values.len());
    memory.write(0, bytemuck::cast_slice(values)).unwrap();
    memory
}

fn floats(memory: &Memory) -> Vec<f32> {
    bytemuck::cast_vec(read(memory))
}

#[test]
fn a_racy_kernel_gives_the_result_of_its_blocks_in_order() {
    const CELLS: usize = 5001;
    let start: Vec<_> = (0..CELLS as i32).collect();
    let mut stirred = start.clone();
    (0..20_000).for_each(|i| stirred[i % CELLS] = stirred[(i * 7 + 1) % CELLS].wrapping_mul(3).wrapping_add(i as i32));
    let limited = (0..20_000).fold(0, |value, block| (value + 3).min(block * 2));
    for _ in 0..5 {
        let (sum, last, cells, atomic) = (ints(1), ints(1), holding(&start), ints(1));
        // The lanes of a warp read together, so each warp adds one.
        SOURCE.run("increment", 20_000, 64).out(&sum).go().unwrap();
        SOURCE.run("last_writer", 20_000, 1).out(&last).value(1).go().unwrap();
        SOURCE.run("stir", 20_000, 1).out(&cells).value(CELLS as i32).go().unwrap();
        run("add_then_limit", 20_000, 1).out(&atomic).go().unwrap();
        assert_eq!([&sum, &last, &atomic].map(|it| read(it)[0]), [40_000, 20_000, limited]);
        assert_eq!(read(&cells), stirred);
    }
}

#[test]
fn an_overlap_at_the_end_takes_the_whole_launch_back() {
    const CELLS: usize = 1000 * 256;
    let cells = holding(&vec![7; CELLS]);
    SOURCE.run("late_overlap", 1000, 256).out(&cells).go().unwrap();
    assert!(read(&cells) == [vec![40], vec![8; CELLS - 257], vec![16; 256]].concat());
}

#[test]
fn races_between_blocks() {
    run("stale_ticket", 2, 1).out(&ints(3)).fails(
        ErrorKind::Race,
        &format!(
            "kernel `stale_ticket`: <stale-read>: block (1, 0, 0), thread (0, 0, 0): race: read of 4 bytes at offset 0 \
             of `out`, which thread (0, 0, 0) of block (0, 0, 0) wrote at <stale-add>; {BLOCKS_HELP}"
        ),
    );
    for _ in 0..5 {
        run("increment", 5000, 1).out(&ints(1)).fails(
            ErrorKind::Race,
            &format!(
                "kernel `increment`: <increment>: block (1, 0, 0), thread (0, 0, 0): race: read of 4 bytes at offset 0 \
                 of `out`, which thread (0, 0, 0) of block (0, 0, 0) wrote at <increment>; {BLOCKS_HELP}"
            ),
        );
    }
    run("last_writer", 2, 1).out(&ints(1)).value(1).fails(
        ErrorKind::Race,
        &format!(
            "kernel `last_writer`: <last-writer>: block (1, 0, 0), thread (0, 0, 0): race: write of 4 bytes at offset \
             0 of `out`, which thread (0, 0, 0) of block (0, 0, 0) wrote at <last-writer>; {BLOCKS_HELP}"
        ),
    );
    run("share_of_sum", 2, 1).out(&ints(3)).fails(
        ErrorKind::Race,
        &format!(
            "kernel `share_of_sum`: <share-add>: block (1, 0, 0), thread (0, 0, 0): race: atomic update of 4 bytes at \
             offset 0 of `out`, which thread (0, 0, 0) of block (0, 0, 0) read at <share-read>; {BLOCKS_HELP}"
        ),
    );
}

#[test]
fn races_within_a_block() {
    let out = ints(64);
    let rotate = |threads, sync: i32| run("rotate", 1, threads).out(&out).value(sync);
    rotate(32, 1).go().unwrap();
    out.fill(0..256, 0).unwrap();
    rotate(64, 2).go().unwrap();
    rotate(32, 0).fails(
        ErrorKind::Race,
        "kernel `rotate`: <rotate-write>: block (0, 0, 0), thread (0, 0, 0): race: write of 4 bytes at offset 0 of \
         `out`, which thread (31, 0, 0) read at <rotate-read> with no barrier between",
    );
    rotate(64, 1).fails(
        ErrorKind::Race,
        "kernel `rotate`: <rotate-read>: block (0, 0, 0), thread (63, 0, 0): race: read of 4 bytes at offset 0 of \
         `out`, which thread (0, 0, 0) wrote at <rotate-write> with no barrier between",
    );
}

#[test]
fn races_in_a_surface() {
    let array = image(Channel::I32, 1);
    run("smear", 4, 1).surface("image", &array).value(0).go().unwrap();
    run("smear", 4, 1).surface("image", &array).value(1).fails(
        ErrorKind::Race,
        &format!(
            "kernel `smear`: <smear-write>: block (1, 0, 0), thread (0, 0, 0): race: surface write of 4 bytes at x = \
             4, y = 0 of `image`, which thread (0, 0, 0) of block (0, 0, 0) read at <smear-read>; {BLOCKS_HELP}"
        ),
    );
}

#[test]
fn what_only_looks_like_a_race() {
    let (flag, bytes, best) = (ints(1), ints(75), ints(1));
    flag.forget().unwrap();
    run("last_writer", 100, 64).out(&flag).value(0).go().unwrap();
    run("own_byte", 100, 3).out(&bytes).go().unwrap();
    run("largest", 10, 64).out(&best).go().unwrap();
    assert_eq!((read(&flag), read(&bytes), floats(&best)), (vec![1], vec![0x0101_0101; 75], vec![639.]));
    let distances = holding(&[0, 1, 2, 1, 0, 9, 2, 9, 0]);
    run("relax", 3, 3).out(&distances).go().unwrap();
    assert_eq!(read(&distances), [0, 1, 2, 1, 0, 3, 2, 3, 0]);
}

#[test]
fn a_fence_and_a_flag_order_blocks() {
    let out = ints(2 + 5 * 64);
    let sum = |barrier: i32, fence: i32| {
        out.fill(0..out.size(), 0).unwrap();
        run("last_block_sums", 5, 64).out(&out).value([barrier, fence])
    };
    sum(1, 2).go().unwrap();
    assert_eq!(read(&out)[..2], [0, 320]);
    for (barrier, fence, thread) in [(1, 0, 0), (1, 1, 0), (0, 2, 32)] {
        sum(barrier, fence).fails(
            ErrorKind::Race,
            &format!(
                "kernel `last_block_sums`: <part-read>: block (4, 0, 0), thread (0, 0, 0): race: read of 4 bytes at \
                 offset {} of `out`, which thread ({thread}, 0, 0) of block (0, 0, 0) wrote at <part-write>; {BLOCKS_HELP}",
                8 + 4 * thread
            ),
        );
    }
}

#[test]
fn locks_barriers_and_look_backs_across_the_grid() {
    let (counted, swapped, tiles, scanned) = (ints(2), ints(7), ints(3 * 20), ints(64 * 20));
    run("locked", 3, 40).out(&counted).value(1).go().unwrap();
    run("grid_barrier", 3, 64).out(&swapped).go().unwrap();
    run("look_back", 20, 64).out(&tiles).out(&scanned).go().unwrap();
    assert_eq!((read(&counted), read(&swapped)), (vec![0, 120], vec![3, 1, 2, 3, 3, 2, 1]));
    assert_eq!(read(&scanned), (1..=64 * 20).collect::<Vec<_>>());
    assert_eq!(run("locked", 2, 1).out(&counted).value(0).go().unwrap_err().kind(), ErrorKind::Race);
}

#[test]
fn a_read_before_its_copy_is_complete() {
    let (input, out) = (holding(&(0..64).collect::<Vec<_>>()), ints(64));
    let staged = |pending: i32, barrier: i32| {
        run("staged", 2, 64).buffer("in", &input, Access::Read).out(&out).value([pending, barrier])
    };
    staged(1, 0).go().unwrap();
    staged(1, 2).go().unwrap();
    assert_eq!(read(&out), (0..64).rev().collect::<Vec<_>>());
    let start = "kernel `staged`: <staged-read>: block (0, 0, 0), thread (0, 0, 0): race: read of 4 bytes at offset";
    let end =
        "began to copy at <staged-copy> and has not waited for; commit the `cp.async` and wait for its group first";
    staged(2, 0).fails(ErrorKind::Race, &format!("{start} 0 of shared `tile`, which thread (0, 0, 0) {end}"));
    staged(0, 1).fails(ErrorKind::Race, &format!("{start} 252 of shared `tile`, which thread (63, 0, 0) {end}"));
}

#[test]
fn a_shuffle_from_an_absent_lane_counts_once_it_is_used() {
    let out = ints(32);
    run("butterfly", 1, 32).out(&out).go().unwrap();
    run("butterfly", 1, 20).out(&out).fails(
        ErrorKind::AbsentLane,
        &format!(
            "kernel `butterfly`: <butterfly-write>: block (0, 0, 0), thread (0, 0, 0): the write at offset 0 of `out` \
             depends on the shuffle at <butterfly>, where lane 8 reads lane 24, which has exited or does not exist; \
             {LANES_HELP}"
        ),
    );
    run("sum_down", 1, 32).out(&out).value([16, 0]).go().unwrap();
    assert_eq!(read(&out)[0], 32);
    run("sum_down", 1, 32).out(&out).value([16, 1]).fails(
        ErrorKind::AbsentLane,
        &format!(
            "kernel `sum_down`: <sum-down-write>: block (0, 0, 0), thread (31, 0, 0): the write at offset 0 of `out` \
             depends on the shuffle at <sum-down>, where lane 8 reads lane 16, which is outside the mask; {LANES_HELP}"
        ),
    );
}

#[test]
fn a_shuffled_value_may_be_ignored_but_not_decide_a_write() {
    let out = ints(20);
    run("ignoring", 1, 20).out(&out).value(20).go().unwrap();
    assert_eq!(floats(&out)[0], 20. + 20. + 19.);
    run("rising", 1, 20).out(&out).value(19).go().unwrap();
    run("rising", 1, 20).out(&out).value(20).fails(
        ErrorKind::AbsentLane,
        &format!(
            "kernel `rising`: <rising-write>: block (0, 0, 0), thread (19, 0, 0): the write at offset 76 of `out` \
             depends on the shuffle at <rising>, where lane 19 reads lane 20, which has exited or does not exist; \
             {LANES_HELP}"
        ),
    );
}

#[test]
fn cub_and_cooperative_groups_pass_in_a_partial_warp() {
    let out = ints(5 * 80);
    run("libraries", 1, 80).out(&out).go().unwrap();
    let expected = (0..80).flat_map(|thread| {
        let (takes_part, size) = (i32::from(thread % 16 < 5), if thread < 64 { 10 } else { 5 });
        [125, 2 * thread, 8, takes_part * size, takes_part * (thread % 32 / 16 * 5 + thread % 16 + 1)]
    });
    assert_eq!(read(&out), expected.collect::<Vec<_>>());
}

#[test]
fn floats_stored_into_a_texture_of_integers() {
    let (bytes, words, floats) = (image(Channel::U8, 4), image(Channel::I32, 1), image(Channel::F32, 4));
    floats.fill(0..floats.size(), 1).unwrap();
    let put = |kernel, array, value: f32| run(kernel, 1, 1).surface("image", array).value(value);
    put("put_floats", &floats, 0.5).go().unwrap();
    put("put_floats", &bytes, 0.).go().unwrap();
    put("put_words", &bytes, 0.5).go().unwrap();
    put("put_floats", &bytes, 0.5).fails(
        ErrorKind::Unconverted,
        "kernel `put_floats`: <put>: block (0, 0, 0), thread (0, 0, 0): surface write of 16 bytes at x = 0, y = 0 of \
         `image` stores the bits of floats, but its channels are `u8`; a surface converts nothing: convert to the \
         texel's type first, or use a texture of floats",
    );
    for kernel in ["put_either", "put_either_way"] {
        put(kernel, &words, 2.).value(0).go().unwrap();
        assert_eq!(put(kernel, &words, 2.).value(1).go().unwrap_err().kind(), ErrorKind::Unconverted);
    }
    words.fill(0..words.size(), 1).unwrap();
    let copy = |from| run("put_texels", 1, 1).surface("image", &bytes).surface("from", from).go();
    copy(&words).unwrap();
    assert_eq!(copy(&floats).unwrap_err().kind(), ErrorKind::Unconverted);
}

#[test]
fn a_nan_is_reported_where_it_was_made_once_it_is_stored() {
    let out = ints(6);
    let ratio = |operands: [f32; 2]| run("ratio", 1, 2).out(&out).value(operands);
    ratio([100., 1.]).go().unwrap();
    ratio([f32::NAN, 1.]).go().unwrap();
    ratio([100., 101.]).with(|launch| launch.checks.nan = false).go().unwrap();
    ratio([100., 101.]).with(|launch| launch.checks.strict = false).fails(
        ErrorKind::Nan,
        "kernel `ratio`: <ratio-write>: block (0, 0, 0), thread (0, 0, 0): the write at offset 0 of `out` stores a NaN \
         that was made at <ratio> by `div(inf, inf)`",
    );
    run("dropped", 1, 1).out(&out).value(0f32).go().unwrap();
    assert_eq!(floats(&out)[..4], [1., 2., 3., 0.]);
    assert!(floats(&out)[4..].iter().all(|value| value.is_nan()));
}

#[test]
fn nans_from_the_maths_library() {
    for which in 0..11 {
        let out = ints(1);
        let library = |x: f32| run("library", 1, 1).out(&out).value(x).value(which);
        library(0.5).go().unwrap();
        library(f32::NAN).go().unwrap();
        let error = library(-2.).go().expect_err(&which.to_string());
        let place = SOURCE.expand(&format!("made at <made-{which}> by"));
        assert!(error.kind() == ErrorKind::Nan && error.message().contains(&place), "{which}: {error}");
    }
}
