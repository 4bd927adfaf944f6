//! Bad accesses under the guard, on a GPU or in the simulator. The unguarded simulator says what each report must be.

use std::sync::LazyLock;

use spg::named::{self, Argument};
use spg::prelude::*;
use spg::{DeviceKind, Error, ErrorKind, LayeredSize2D, Proofs, Result, SimulatorOptions};
use spg_tests::kernels::both_apis::edges_slang;
use spg_tests::kernels::guards::{copy_cu, others_cu, reach_cu};
use spg_tests::{counts, guarded};

/// What a launch gave, and the numbers that it left.
type Outcome = (Result<()>, Vec<i32>);

fn unguarded() -> Device<Cuda> {
    let device = Device::simulator(SimulatorOptions::default());
    device.set_guard(false);
    device.set_proofs(Proofs::Skipped);
    device
}

fn finish(device: &Device<Cuda>, record: impl FnOnce(&mut Frame<Cuda>) -> Result<()>) -> Result<()> {
    device.run(record).and_then(|()| device.synchronize())
}

/// Holds a guarded launch's error to the simulator's, and gives what it left.
#[track_caller]
fn faults(device: &Device<Cuda>, launch: impl Fn(&Device<Cuda>) -> Outcome) -> Vec<i32> {
    let expected = launch(&unguarded()).0.expect_err("the simulator finds it");
    let (outcome, left) = launch(device);
    let parts = |error: &Error| (error.kind(), error.message().to_owned(), error.location().cloned());
    assert_eq!(outcome.err().as_ref().map(parts), Some(parts(&expected)));
    device.synchronize().expect("it is reported once");
    left
}

/// The same for a correct launch.
#[track_caller]
fn passes(device: &Device<Cuda>, launch: impl Fn(&Device<Cuda>) -> Outcome) {
    let ((expected, right), (outcome, left)) = (launch(&unguarded()), launch(device));
    expected.and(outcome).unwrap();
    assert_eq!(left, right);
}

/// The middle four are what a kernel of `reach.cu` gets.
const WHOLE: [i32; 12] = [9, 9, 9, 9, 1, 2, 3, 4, 9, 9, 9, 9];

/// Gives all of [`WHOLE`], and then what the kernel saw.
fn reach(device: &Device<Cuda>, kernel: &str, at: i32) -> Outcome {
    static FILE: LazyLock<named::Module> = LazyLock::new(|| named::load("kernels/guards/reach.cu").unwrap());
    let kernel = FILE.kernel(kernel).unwrap();
    let (mut whole, mut seen) = (device.buffer_from(&WHOLE).unwrap(), device.buffer::<i32>(1).unwrap());
    let outcome = finish(device, |cx| {
        let (call, mut values) = (kernel.over(Extent::blocks(2).block(8).shared_bytes(16)), whole.view_mut(4..8)?);
        call.arg("at", [at, 0]).arg("values", &mut *values).arg("seen", &mut seen).launch(cx)
    });
    (outcome, [whole.read().unwrap_or_default(), seen.read().unwrap_or_default()].concat())
}

#[test]
fn every_kind_of_access_is_skipped_and_reported_as_the_simulator_does() {
    // What each has seen, where the other 15 threads read a 1, and the bad read gives zero.
    let kernels = [
        ("read_buffer", 15),
        ("write_buffer", 0),
        ("update_buffer", 0),
        ("read_vector", 0),
        ("read_bytes", 0),
        ("either_buffer", 0),
        ("static_shared", 15 + 16),
        ("dynamic_shared", 15),
        ("local_array", 15),
        ("device_variable", 15),
        ("constant_variable", 15),
        ("called_with_buffer", 15),
        ("called_with_shared", 15),
        ("called_with_local", 15),
        ("recursive", 1),
        ("kept_in_an_array", 0),
        ("trusting", 0),
        ("asserting", 0),
        ("trusting_a_callee", 0),
        ("asserting_in_a_callee", 0),
    ];
    let device = guarded();
    for (kernel, seen) in kernels {
        for at in [4, -2] {
            assert_eq!(faults(&device, |device| reach(device, kernel, at)), [&WHOLE[..], &[seen]].concat(), "{kernel}");
        }
        passes(&device, |device| reach(device, kernel, 2));
    }
}

#[test]
fn an_access_far_outside_or_misaligned_leaves_the_device_usable() {
    let device = guarded();
    for (kernel, at) in [("read_buffer", i32::MAX), ("write_buffer", i32::MIN), ("read_vector", 1), ("read_vector", 3)]
    {
        assert_eq!(faults(&device, |device| reach(device, kernel, at))[..12], WHOLE);
    }
}

#[test]
fn a_thread_that_would_read_zeros_for_ever_ends() {
    let device = guarded();
    for kernel in ["search", "search_by_calls", "stepping"] {
        assert_eq!(faults(&device, |device| reach(device, kernel, 4))[12], 15, "{kernel}");
        passes(&device, |device| reach(device, kernel, 1));
    }
}

#[test]
fn pointers_in_a_struct_have_their_own_bounds() {
    let clear = |device: &Device<Cuda>, at: [i32; 2]| {
        let [mut a, mut b, mut c] = [2, 3, 4].map(|length| device.buffer_from(&vec![1.0_f32; length]).unwrap());
        let outcome = finish(device, |cx| {
            let layers = others_cu::Layers { planes: [a.buffer_mut(), b.buffer_mut(), c.buffer_mut()], count: 3 };
            let at = cx.buffer_from(&at)?;
            cx.launch_over(Extent::ONE_THREAD, others_cu::ClearLayer { layers, at: at.buffer() })
        });
        (outcome, [a, b, c].iter().flat_map(|it| it.read().unwrap_or_default()).map(|it| it as i32).collect())
    };
    let device = guarded();
    passes(&device, |device| clear(device, [3, 2]));
    assert_eq!(faults(&device, |device| clear(device, [3, 1])), [1; 9]);
}

#[test]
fn a_null_pointer_is_called_one() -> Result<()> {
    let optional = named::load("kernels/guards/others.cu")?.kernel("optional")?;
    let left = faults(&guarded(), |device| {
        let mut seen = device.buffer_from(&[9]).unwrap();
        let call = optional.over(Extent::ONE_THREAD).arg("at", [2]).arg("extra", Argument::null());
        (finish(device, |cx| call.arg("seen", &mut seen).launch(cx)), seen.read().unwrap_or_default())
    });
    assert_eq!(left, [0]);
    Ok(())
}

#[test]
fn surfaces_do_not_trap() {
    let read = |device: &Device<Cuda>, at: [i32; 2]| {
        let mut image = device.image_from(Size2D { width: 3, height: 2 }, &[1_f32, 2., 3., 4., 5., 6.]).unwrap();
        let (at, mut seen) = (device.buffer_from(&at).unwrap(), device.buffer_from(&[9.0]).unwrap());
        let kernel = others_cu::TouchSurface { at: at.buffer(), image: image.surface(), seen: seen.buffer_mut() };
        let outcome = finish(device, |cx| cx.launch_over(Extent::ONE_THREAD, kernel));
        (outcome, seen.read().unwrap_or_default().into_iter().map(|it| it as i32).collect())
    };
    let write = |device: &Device<Cuda>, at: [i32; 3]| {
        let mut layers = device.image::<f32, _>(LayeredSize2D { width: 3, height: 2, layers: 4 }).unwrap();
        let at = device.buffer_from(&at).unwrap();
        let kernel = others_cu::TouchLayers { at: at.buffer(), layers: layers.surface() };
        let outcome = finish(device, |cx| cx.launch_over(Extent::ONE_THREAD, kernel));
        (outcome, layers.read().unwrap_or_default().into_iter().map(|it| it as i32).collect())
    };
    let device = guarded();
    passes(&device, |device| read(device, [8, 1]));
    passes(&device, |device| write(device, [8, 1, 3]));
    for at in [[12, 0], [-4, 0], [0, 2], [0, -1], [2, 0]] {
        assert_eq!(faults(&device, |device| read(device, at)), [0]);
    }
    for at in [[0, 0, 4], [0, 2, 0], [12, 0, 0]] {
        assert_eq!(faults(&device, |device| write(device, at)), [0; 24]);
    }
}

#[test]
fn an_asynchronous_copy_is_checked_at_both_ends() {
    let copy = |device: &Device<Cuda>, at: [i32; 3]| {
        // A view, since compute-sanitizer wants all 16 bytes to be allocated.
        let whole = device.buffer_from(&Vec::from_iter(1..=512)).unwrap();
        let (at, values) = (device.buffer_from(&at).unwrap(), whole.view(..6).unwrap());
        let mut seen = device.buffer::<i32>(4).unwrap();
        let kernel = copy_cu::CopyAsync { at: at.buffer(), values: values.buffer(), seen: seen.buffer_mut() };
        (finish(device, |cx| cx.launch_over(Extent::ONE_THREAD, kernel)), seen.read().unwrap_or_default())
    };
    let device = guarded();
    // What it does not take of the source need not be there.
    for at in [[0, 0, 16], [4, 0, 8], [400, 0, 0]] {
        passes(&device, |device| copy(device, at));
    }
    assert_eq!(faults(&device, |device| copy(device, [4, 0, 16])), [0; 4]);
    assert_eq!(faults(&device, |device| copy(device, [0, 4, 16])), [9; 4]);
}

#[test]
fn a_table_of_pointers_may_lead_anywhere_but_to_null() -> Result<()> {
    let device = guarded();
    let (mut values, mut table) = (device.buffer_from(&[1, 2])?, device.buffer::<u64>(2)?);
    let mut seen = device.buffer_from(&[9, 2])?;
    // The simulator lets a launch reach only what it binds.
    let target = if device.info().kind() == DeviceKind::Gpu { &mut values } else { &mut seen };
    let note = others_cu::NoteAddress { place: 0, values: target.buffer_mut(), table: table.buffer_mut() };
    device.run(|cx| cx.launch_over(Extent::ONE_THREAD, note))?;
    let outcome = finish(&device, |cx| {
        let follow = others_cu::FollowTable { table: table.buffer(), seen: seen.buffer_mut() };
        cx.launch_over(Extent::blocks(1).block(2), follow)
    });
    let error = outcome.unwrap_err().to_string();
    assert!(
        error.ends_with("thread (1, 0, 0): out-of-bounds read of 4 bytes at offset 4 from a null pointer"),
        "{error}"
    );
    assert_eq!(seen.read()?, [2, 0]);
    Ok(())
}

#[test]
fn guarded_and_unguarded_kernels_share_their_variables() -> Result<()> {
    let device = guarded();
    let (at, mut seen) = (device.buffer_from(&[1])?, device.buffer::<i32>(2)?);
    let mut add = |is_guarded, step: Option<i32>| {
        device.set_guard(is_guarded);
        device.run(|cx| {
            step.into_iter().try_for_each(|step| cx.set_constant(others_cu::STEPS, &[0, step]))?;
            cx.launch_over(Extent::ONE_THREAD, others_cu::AddStep { at: at.buffer(), seen: seen.buffer_mut() })
        })?;
        seen.read()
    };
    assert_eq!([add(false, Some(1))?, add(true, None)?, add(true, Some(10))?], [[1, 11], [2, 12], [12, 13]]);
    assert_eq!([add(false, None)?, add(false, Some(100))?, add(true, None)?], [[22, 14], [122, 15], [222, 16]]);
    Ok(())
}

#[spg::node]
fn mark(cx: &mut Frame<Cuda>, at: &Buffer<i32, Cuda>, count: &Buffer<u32, Cuda>) -> Result<Buffer<i32, Cuda>> {
    let mut marks = cx.buffer(4)?;
    cx.zero(&mut marks)?;
    let kernel = others_cu::Mark { at: at.buffer(), marks: marks.buffer_mut() };
    cx.launch_counted(count, Extent::blocks(3).block(1), kernel)?;
    Ok(marks)
}

#[test]
fn a_replayed_graph_names_the_node_and_goes_on() -> Result<()> {
    let mut graph = Graph::new(&guarded());
    let (fine, at, count) = (graph.input("fine"), graph.input("at"), graph.input("count"));
    let first = graph.add(MarkNode { at: fine, count });
    let second = graph.scope("rear", |graph| graph.add(MarkNode { at, count }));
    graph.output(first);
    let marks = graph.output(second);
    graph.upload(fine, 3, &[0, 1, 2])?;
    graph.upload(at, 3, &[0, 3, 4])?;
    for blocks in [2, 2, 2, 2, 3, 2, 3, 3, 2] {
        graph.upload(count, 1, &[blocks])?;
        match graph.run().and_then(|()| graph.synchronize()) {
            Ok(()) => assert_eq!(blocks, 2),
            Err(error) => {
                let (message, tail) = (error.message(), "block (2, 0, 0), thread (0, 0, 0): out-of-bounds write");
                assert!(message.starts_with("node `rear/mark`: kernel `mark`") && message.contains(tail), "{error}");
                assert_eq!((blocks, error.kind()), (3, ErrorKind::DeviceLost));
            }
        }
        assert_eq!(graph.get(marks)?.read()?, [1, 0, 0, 1]);
    }
    Ok(())
}

#[test]
fn every_way_to_wait_reports_it() -> Result<()> {
    let device = guarded();
    let at = device.buffer_from(&[4])?;
    type Wait = fn(&Device<Cuda>, &Buffer<i32, Cuda>) -> Result<()>;
    let waits: [Wait; 3] = [
        |_, values| values.read().map(drop),
        |_, values| values.read_later()?.wait().map(drop),
        |device, _| device.fence()?.wait(),
    ];
    for wait in waits {
        let (mut values, mut seen) = (device.buffer::<i32>(4)?, device.buffer::<i32>(1)?);
        let kernel = reach_cu::WriteBuffer { at: at.buffer(), values: values.buffer_mut(), seen: seen.buffer_mut() };
        let ran = device.run(|cx| cx.launch_over(Extent::blocks(2).block(8), kernel));
        let error = ran.and_then(|()| wait(&device, &values)).unwrap_err();
        assert!(error.message().contains("offset 16 of `values`"), "{error}");
        wait(&device, &values)?;
    }
    Ok(())
}

#[test]
fn the_checks_leave_room_for_the_largest_block() -> Result<()> {
    let device = guarded();
    let (at, values) = (device.buffer_from(&[1; 48])?, device.buffer_from(&[0.0, 2.0])?);
    let mut seen = device.buffer::<f32>(1024)?;
    let kernel = others_cu::Crowded { at: at.buffer(), values: values.buffer(), seen: seen.buffer_mut() };
    device.run(|cx| cx.launch_over(Extent::blocks(1).block(1024), kernel))?;
    assert_eq!(seen.read()?, [192.0; 1024]);
    Ok(())
}

#[test]
fn the_checks_do_not_change_how_floats_are_rounded() -> Result<()> {
    let device = guarded();
    let eliminate = |is_guarded| {
        device.set_guard(is_guarded);
        // The square has one bit too many for a float.
        let mut values = device.buffer_from(&[1.0 + 1.0 / 4096.0, 1.0_f32])?;
        let at = device.buffer_from(&[0, 0, 1])?;
        let kernel = others_cu::Eliminate { at: at.buffer(), values: values.buffer_mut() };
        device.run(|cx| cx.launch_over(Extent::ONE_THREAD, kernel)).and_then(|()| values.read())
    };
    assert_eq!(eliminate(true)?, eliminate(false)?);
    Ok(())
}

#[test]
fn a_shader_tells_of_the_overrun_that_it_skips() {
    let device = guarded();
    device.set_proofs(Proofs::Skipped);
    for (which, at) in (0..6).flat_map(|which| [4, -1, 1 << 30].map(|at| (which, at))) {
        let left = faults(&device, |device| {
            let [from, mut to] = [(); 2].map(|()| device.buffer_from(&[1_u32; 4]).unwrap());
            let (mut rows, mut seen) =
                (device.buffer::<edges_slang::Row>(1).unwrap(), device.buffer_from(&[9, 0]).unwrap());
            let outcome = finish(device, |cx| {
                let (from, to, rows, seen) = (from.buffer(), to.buffer_mut(), rows.buffer_mut(), seen.buffer_mut());
                cx.launch_over(1, edges_slang::Reach { which, at, from, to, rows, seen })
            });
            (outcome, [to, seen].iter().flat_map(|it| it.read().unwrap_or_default()).map(|it| it as i32).collect())
        });
        assert_eq!(left, [1, 1, 1, 1, if matches!(which, 0 | 5) { 0 } else { 9 }, 40], "{which}, {at}");
    }
}

/// How many kernels the device compiled for a launch of `sums` over the values 1 to 4, and its outcome.
fn sums(device: &Device<Cuda>, [first, second]: [i32; 2], at: [i32; 3]) -> (u64, Outcome) {
    let (at, values) = (device.buffer_from(&at).unwrap(), device.buffer_from(&[1, 2, 3, 4]).unwrap());
    let (mut seen, before) = (device.buffer::<i32>(1).unwrap(), counts(device)[1]);
    let kernel = others_cu::Sums { first, second, at: at.buffer(), values: values.buffer(), seen: seen.buffer_mut() };
    let outcome = finish(device, |cx| cx.launch_over(Extent::ONE_THREAD, kernel));
    (counts(device)[1] - before, (outcome, seen.read().unwrap_or_default()))
}

#[test]
fn a_kernel_is_compiled_again_only_for_a_check_that_it_lacks() {
    let device = guarded();
    let compiled = |sizes| {
        let (compiled, (outcome, seen)) = sums(&device, sizes, [1, 2, 0]);
        assert_eq!((outcome.ok(), seen), (Some(()), vec![5]));
        compiled
    };
    assert_eq!([[4, 4], [4, 4], [2, 4]].map(compiled), [1, 0, 0]);
    assert_eq!(faults(&device, |device| sums(device, [8, 4], [5, 2, 0]).1), [3]);
    assert_eq!([[8, 4], [4, 4], [4, 8], [8, 4], [8, 8]].map(compiled), [0, 0, 1, 0, 0]);
    for (at, seen) in [([5, 2, 0], 3), ([1, 6, 0], 2), ([1, 2, 1], 0)] {
        assert_eq!(faults(&device, |device| sums(device, [8, 8], at).1), [seen]);
    }
}

#[test]
fn a_proved_launch_runs_the_kernel_as_it_is() -> Result<()> {
    let device = guarded();
    let (mut values, mut table) = (device.buffer::<i32>(1)?, device.buffer::<u64>(2)?);
    let mut note = |place| {
        let before = counts(&device)[1];
        let kernel = others_cu::NoteAddress { place, values: values.buffer_mut(), table: table.buffer_mut() };
        finish(&device, |cx| cx.launch_over(Extent::ONE_THREAD, kernel)).map(|()| counts(&device)[1] - before)
    };
    assert_eq!([note(0)?, note(1)?], [0, 0]);
    device.set_proofs(Proofs::Skipped);
    assert_eq!(note(1)?, 1);
    assert!(note(2).unwrap_err().message().ends_with("offset 16 of `table`, which has 16 bytes"));
    Ok(())
}

#[test]
fn proved_accesses_take_no_checks() {
    const COUNT: i32 = 40_000;
    let sum = |proofs| {
        // Enough for the plain loop, and not for a check of each read.
        let device = Device::simulator(SimulatorOptions::default().step_limit(10 * COUNT as u64));
        device.set_guard(true);
        device.set_proofs(proofs);
        let (at, values) = (device.buffer_from(&[0])?, device.buffer_from(&vec![1; COUNT as usize])?);
        let mut seen = device.buffer::<i32>(1)?;
        let (at, values) = (at.buffer(), values.buffer());
        let kernel = others_cu::LongSum { count: COUNT, at, values, seen: seen.buffer_mut() };
        device.run(|cx| cx.launch_over(Extent::ONE_THREAD, kernel)).and_then(|()| seen.read())
    };
    assert_eq!(sum(Proofs::Attempted).unwrap(), [COUNT]);
    let error = sum(Proofs::Skipped).unwrap_err().to_string();
    assert!(error.contains("steps"), "{error}");
}

#[test]
fn an_integer_may_get_a_buffer_in_one_launch_and_a_number_in_the_next() -> Result<()> {
    let kernel = named::load("kernels/guards/others.cu")?.kernel("optional_address")?;
    let read = |device: &Device<Cuda>, has_buffer: bool, at: [i32; 2]| {
        let (values, mut seen) = (device.buffer_from(&[1]).unwrap(), device.buffer_from(&[9]).unwrap());
        let call = kernel.over(Extent::ONE_THREAD).arg("at", at);
        let call = if has_buffer { call.arg("address", &values) } else { call.arg("address", 0_u64) };
        (finish(device, |cx| call.arg("seen", &mut seen).launch(cx)), seen.read().unwrap_or_default())
    };
    let device = guarded();
    for has_buffer in [false, true] {
        passes(&device, |device| read(device, has_buffer, [0, 0]));
        assert_eq!(faults(&device, |device| read(device, has_buffer, [0, 1])), [9]);
    }
    assert_eq!(faults(&device, |device| read(device, true, [1, 0])), [0]);
    Ok(())
}

#[test]
fn strict_mode_finds_nothing_wrong_with_the_checks() {
    let device = Device::simulator(SimulatorOptions::default().strict(true).nan(true));
    device.set_guard(true);
    for kernel in ["read_buffer", "static_shared", "called_with_local"] {
        passes(&device, |device| reach(device, kernel, 2));
        faults(&device, |device| reach(device, kernel, 4));
    }
}
