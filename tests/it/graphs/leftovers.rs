//! What the pool gives reads as zeros. Each test first leaves sevens in the memory that it will get.

use std::fmt::Debug;
use std::marker::PhantomData;

use spg::backing::Holds;
use spg::prelude::*;
use spg::{Api, DeviceKind, Error, Resource, Result, SimulatorOptions, Texel, TextureSize};
use spg_tests::kernels::graphs::{leftovers_cu, leftovers_slang};
use spg_tests::{counts, cuda, shared, vulkan};

use super::nodes::*;

/// Each half starts where any device can bind a view.
const LENGTH: usize = 128;
const HALF: usize = LENGTH / 2;

type Values<K> = Buffer<u32, <K as Kernels>::Api>;

/// One language on one API. Each launch has a thread for each of `values`.
trait Kernels {
    type Api: Api;

    fn set(cx: &mut Frame<Self::Api>, threads: usize, value: u32, values: &mut Values<Self>) -> Result<()>;
    fn count(cx: &mut Frame<Self::Api>, values: &mut Values<Self>) -> Result<()>;
    fn add(cx: &mut Frame<Self::Api>, input: &Values<Self>, values: &mut Values<Self>) -> Result<()>;
}

struct Cpp;
struct Slang<A>(PhantomData<A>);

macro_rules! kernels {
    ($($module:ident: $language:ty, $file:ident on $api:ty;)+) => {$(
        impl Kernels for $language {
            type Api = $api;

            fn set(cx: &mut Frame<$api>, threads: usize, value: u32, values: &mut Values<Self>) -> Result<()> {
                cx.launch_over(Extent::blocks(threads).block(1), $file::Set { value, values: values.buffer_mut() })
            }

            fn count(cx: &mut Frame<$api>, values: &mut Values<Self>) -> Result<()> {
                cx.launch_over(Extent::blocks(values.len()).block(1), $file::Count { values: values.buffer_mut() })
            }

            fn add(cx: &mut Frame<$api>, input: &Values<Self>, values: &mut Values<Self>) -> Result<()> {
                let extent = Extent::blocks(values.len()).block(1);
                cx.launch_over(extent, $file::Add { input: input.buffer(), values: values.buffer_mut() })
            }
        }

        tests!($module, $language: a_kernel_that_reads_finds_zeros, a_kernel_that_only_writes_pays_nothing,
            views_are_told_apart, it_is_zeros_after_its_frame, it_is_zeros_after_a_read_back, it_is_zeros_after_a_failure);
    )+};
}

macro_rules! tests {
    ($module:ident, $language:ty: $($test:ident),+) => {
        mod $module {
            use super::*;
            $(#[test] fn $test() -> Result<()> { super::$test::<$language>(shared()) })+
        }
    };
}

kernels! {
    cpp: Cpp, leftovers_cu on Cuda;
    slang_on_cuda: Slang<Cuda>, leftovers_slang on Cuda;
    slang_on_vulkan: Slang<Vulkan>, leftovers_slang on Vulkan;
}

on_both!(copies_and_host_work_find_zeros, every_texture_is_zeroed, a_failed_frame_zeroes_no_output_that_it_gives_back);

/// Two buffers from the pool that last held sevens.
fn used<A: Api>(cx: &mut Frame<A>) -> Result<[Buffer<u32, A>; 2]> {
    let all = (0..4).map(|_| cx.buffer_from(&[7_u32; LENGTH])).collect::<Result<Vec<_>>>()?;
    cx.read(&all[0])?;
    drop(all);
    Ok([cx.buffer(LENGTH)?, cx.buffer(LENGTH)?])
}

fn a_kernel_that_reads_finds_zeros<K: Kernels>(device: Device<K::Api>) -> Result<()> {
    let counted = device.run(|cx| {
        let [mut values, _] = used(cx)?;
        K::set(cx, 0, 3, &mut values)?;
        K::count(cx, &mut values)?;
        K::count(cx, &mut values).map(|()| values)
    })?;
    assert_eq!(counted.read()?, [2; LENGTH]);
    let added = device.run(|cx| {
        let [input, mut values] = used(cx)?;
        K::add(cx, &input, &mut values).map(|()| values)
    })?;
    assert_eq!(added.read()?, [1; LENGTH]);
    Ok(())
}

/// The gap that it leaves shows that nothing was zeroed.
fn a_kernel_that_only_writes_pays_nothing<K: Kernels>(_: Device<K::Api>) -> Result<()> {
    let [whole, halves] = Device::<K::Api>::new()?.run(|cx| {
        let [mut whole, mut halves] = used(cx)?;
        K::set(cx, 1, 3, &mut whole)?;
        for mut half in halves.split_at_mut(HALF)? {
            K::set(cx, 1, 3, &mut half)?;
        }
        Ok([whole, halves])
    })?;
    assert_eq!((&whole.read()?[..2], &halves.read()?[HALF - 1..=HALF]), (&[3, 7][..], &[7, 3][..]));
    Ok(())
}

fn views_are_told_apart<K: Kernels>(device: Device<K::Api>) -> Result<()> {
    let [first, second] = device.run(|cx| {
        let [mut first, mut second] = used(cx)?;
        K::set(cx, HALF, 3, &mut *first.view_mut(..HALF)?)?;
        K::count(cx, &mut *first.view_mut(HALF..)?)?;
        cx.fill(&mut *second.view_mut(HALF..)?, 5)?;
        K::count(cx, &mut second)?;
        Ok([first, second])
    })?;
    assert_eq!(first.read()?, [[3; HALF], [1; HALF]].concat());
    assert_eq!(second.read()?, [[1; HALF], [6; HALF]].concat());
    Ok(())
}

fn it_is_zeros_after_its_frame<K: Kernels>(device: Device<K::Api>) -> Result<()> {
    let [untouched, mut half] = device.run(|cx| {
        let [untouched, mut half] = used(cx)?;
        K::set(cx, HALF, 3, &mut *half.view_mut(..HALF)?).map(|()| [untouched, half])
    })?;
    assert_eq!(untouched.read()?, [0; LENGTH]);
    for _ in 0..2 {
        device.run(|cx| K::count(cx, &mut half))?;
    }
    assert_eq!(half.read()?, [[5; HALF], [2; HALF]].concat());
    Ok(())
}

fn it_is_zeros_after_a_read_back<K: Kernels>(device: Device<K::Api>) -> Result<()> {
    device.run(|cx| {
        let [read, mut values] = used(cx)?;
        assert_eq!(cx.read(&read)?, [0; LENGTH]);
        for expected in 1..3 {
            K::count(cx, &mut values)?;
            assert_eq!(cx.read(&values)?, [expected; LENGTH]);
        }
        Ok(())
    })
}

fn it_is_zeros_after_a_failure<K: Kernels>(device: Device<K::Api>) -> Result<()> {
    let mut kept = Vec::new();
    let failed = device.run::<()>(|cx| {
        kept.extend(used(cx)?);
        K::set(cx, LENGTH, 3, &mut kept[0])?;
        Err(Error::other("on purpose"))
    });
    assert_mentions(failed, &["on purpose"]);
    device.run(|cx| K::count(cx, &mut kept[0]))?;
    assert_eq!((kept[0].read()?, kept[1].read()?), (vec![1; LENGTH], vec![0; LENGTH]));
    Ok(())
}

fn copies_and_host_work_find_zeros<A: Api>(device: Device<A>) -> Result<()> {
    let mut copy = device.buffer_from(&[1_u32; LENGTH])?;
    device.run(|cx| used(cx).and_then(|[from, _]| cx.copy(&from, &mut copy)))?;
    assert_eq!(copy.read()?, [0; LENGTH]);
    device.run(|cx| {
        let [read, mut written] = used(cx)?;
        cx.on_host((&read, &mut written), |(read, written)| {
            assert_eq!([read, written], [[0; LENGTH]; 2]);
            Ok(())
        })
    })
}

#[test]
fn a_fresh_count_runs_nothing() -> Result<()> {
    let device = cuda();
    let mut values = device.buffer::<u32>(8)?;
    device.run(|cx| {
        let [counts, _] = used(cx)?;
        let kernel = leftovers_cu::Count { values: values.buffer_mut() };
        cx.launch_counted(&*counts.view(..1)?, Extent::blocks(8).block(1), kernel)
    })?;
    assert_eq!(values.read()?, [0; 8]);
    Ok(())
}

#[test]
fn a_fresh_buffer_is_handed_over_as_zeros() -> Result<()> {
    #[spg::node]
    fn blank(cx: &mut Frame<Cuda>) -> Result<Buffer<u32, Cuda>> {
        used(cx).map(|[blank, _]| blank)
    }
    let mut graph = Graph::new(&cuda());
    let blank = graph.add(BlankNode {});
    let moved = graph.hand_over(blank, &vulkan());
    let moved = graph.output(moved);
    graph.run()?;
    assert_eq!(graph.get(moved)?.read()?, [0; LENGTH]);
    Ok(())
}

#[test]
fn a_buffer_whose_address_is_taken_is_zeroed() -> Result<()> {
    let Some(device) = spg_tests::gpu(cuda()) else { return Ok(()) };
    let values = device.run(|cx| {
        let [mut values, _] = used(cx)?;
        spg::interop::cudarc_0_19::address_for_kernels(cx, &values)?;
        Cpp::set(cx, HALF, 3, &mut values).map(|()| values)
    })?;
    assert_eq!(values.read()?, [[3; HALF], [0; HALF]].concat());
    Ok(())
}

#[test]
fn strict_mode_minds_only_what_truly_holds_leftovers() -> Result<()> {
    let device = Device::simulator(SimulatorOptions::default().strict(true));
    a_kernel_that_reads_finds_zeros::<Cpp>(device.clone())?;
    views_are_told_apart::<Slang<Cuda>>(device.clone())?;
    let with_a_gap = device.run(|cx| {
        let [mut values, _] = used(cx)?;
        Cpp::set(cx, HALF, 3, &mut values)?;
        Cpp::count(cx, &mut values)
    });
    assert_mentions(with_a_gap, &["`values`"]);
    Ok(())
}

fn every_texture_is_zeroed<A: Api>(device: Device<A>) -> Result<()> {
    fn check<T: Texel + Copy + Default + PartialEq + Debug, S: TextureSize + Copy, A: Api>(
        device: &Device<A>,
        size: S,
        texel: T,
    ) -> Result<()>
    where
        S::Backing: Holds<T>,
    {
        let fresh: Resource<T, S::Backing, A> = device.run(|cx| {
            cx.image(size).and_then(|mut used| cx.fill(&mut used, texel))?;
            cx.image(size)
        })?;
        assert!(fresh.read()?.iter().all(|found| *found == T::default()), "{fresh:?}");
        Ok(())
    }
    // Rows of these many bytes need each width of store.
    for width in [1, 33, 34, 36, 40, 48, 1040] {
        check(&device, width, 7_u8)?;
        check(&device, Size2D { width, height: 11 }, 7_u8)?;
        check(&device, Size3D { width, height: 11, depth: 3 }, 7_u8)?;
        check(&device, LayeredSize1D { width, layers: 11 }, 7_u8)?;
        check(&device, LayeredSize2D { width, height: 11, layers: 3 }, 7_u8)?;
        check(&device, Size2D { width, height: 11 }, float3(7.0, 7.0, 7.0))?;
        check(&device, Size3D { width, height: 2, depth: 3 }, uchar4(7, 7, 7, 7))?;
    }
    Ok(())
}

/// Adds into a texture that it has not zeroed.
#[spg::node]
fn twice<A: Steps>(cx: &mut Frame<A>, input: &Image<A>) -> Result<Image<A>> {
    let mut total = cx.image(input.size())?;
    A::add_to(cx, input, &mut total)?;
    A::add_to(cx, input, &mut total).map(|()| total)
}

fn a_failed_frame_zeroes_no_output_that_it_gives_back<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let (doubled, closed) = (graph.add(TwiceNode { input }), graph.variable(false));
    let passed = graph.add(GateNode { input: doubled, closed: closed.into() });
    let (doubled, _) = (graph.output(doubled), graph.output(passed));
    graph.run()?;
    graph.set(closed, true)?;
    assert_mentions(graph.run(), &["the gate is closed"]);
    assert_eq!(graph.get(doubled)?.read()?, mapped(SIZE, 0.0, |x| 2.0 * x));
    Ok(())
}

#[test]
fn a_steady_frame_that_zeroes_textures_is_one_graph() -> Result<()> {
    let device = spg_tests::steady::<Cuda>();
    let (mut graph, input) = graph_with_input(&device)?;
    let last = (0..4).fold(input, |input, _| graph.add(TwiceNode { input }));
    let past = graph.previous(last, 2);
    let output = graph.output(past);
    (0..20).try_for_each(|_| graph.run())?;
    let [allocations, objects, submissions] = counts(&device);
    (0..10).try_for_each(|_| graph.run())?;
    let submits = if device.info().kind() == DeviceKind::Simulator { 0 } else { 10 };
    assert_eq!(counts(&device), [allocations, objects, submissions + submits]);
    assert_eq!(graph.get(output)?.read()?, mapped(SIZE, 0.0, |x| 16.0 * x));
    Ok(())
}
