//! What a CUDA kernel can take besides numbers and plain pointers.

use spg::Result;
use spg::cuda::{DeviceAddress, Pointer};
use spg::prelude::*;
use spg_tests::cuda;
use spg_tests::kernels::cuda::arguments_cu::*;

#[test]
fn constants_keep_their_initialiser_until_set_and_then_their_value() -> Result<()> {
    let device = cuda();
    let mut results = [device.buffer::<f32>(1)?, device.buffer(1)?, device.buffer(1)?];
    let [first, second, third] = &mut results;
    device.run(|cx| {
        cx.set_constant(TAPS, &[1.0, 2.0, 3.0])?;
        cx.launch_over(1, ApplyTaps { out: first.buffer_mut() })?;
        cx.set_constant(BIAS, &5000)?;
        cx.launch_over(1, ApplyTaps { out: second.buffer_mut() })
    })?;
    device.run(|cx| cx.launch_over(1, ApplyTaps { out: third.buffer_mut() }))?;
    assert_eq!([first.read()?, second.read()?, third.read()?], [[421.0], [5321.0], [5321.0]]);
    Ok(())
}

#[test]
fn a_pointer_may_be_null() -> Result<()> {
    let device = cuda();
    let (extra, mut with, mut without) =
        (device.buffer_from(&[41])?, device.buffer::<i32>(1)?, device.buffer::<i32>(1)?);
    device.run(|cx| {
        cx.launch_over(1, AddOptional { extra: extra.buffer(), out: with.buffer_mut() })?;
        cx.launch_over(1, AddOptional { extra: Pointer::null(), out: without.buffer_mut() })
    })?;
    assert_eq!([with.read()?, without.read()?], [[42], [1]]);
    Ok(())
}

#[test]
fn dynamic_shared_memory_is_sized_by_the_extent() -> Result<()> {
    let device = cuda();
    let mut values = device.buffer_from(&Vec::from_iter(0..70))?;
    let extent = Extent::blocks(1).block(70).shared_bytes(70 * size_of::<i32>());
    device.run(|cx| cx.launch_over(extent, Reverse { values: values.buffer_mut() }))?;
    assert_eq!(values.read()?, Vec::from_iter((0..70).rev()));
    Ok(())
}

#[test]
fn pointers_in_a_struct_are_bound_like_parameters() -> Result<()> {
    let device = cuda();
    let (small, large) = (device.buffer_from(&[1.0_f32, 2.0, 4.0])?, device.buffer_from(&[100.0_f32])?);
    let mut total = device.buffer::<f32>(1)?;
    let spans = [Span { values: small.buffer(), count: 2 }, Span { values: large.buffer(), count: 1 }];
    device.run(|cx| cx.launch_over(1, SumSpans { job: Job { spans, total: total.buffer_mut() } }))?;
    assert_eq!(total.read()?, [103.0]);
    Ok(())
}

#[test]
fn pointers_in_a_buffer_are_addresses_that_only_kernels_make() -> Result<()> {
    let device = cuda();
    let mut links = device.buffer_from(&[10, 20].map(|value| Link { next: DeviceAddress::NULL, value }))?;
    let mut out = device.buffer::<i32>(1)?;
    device.run(|cx| cx.launch_over(1, Chain { links: links.buffer_mut(), out: out.buffer_mut() }))?;
    assert_eq!(out.read()?, [21]);
    assert_ne!(links.read()?[0].next, DeviceAddress::NULL);
    Ok(())
}

#[test]
fn other_bytes_cannot_be_viewed_as_an_address() -> Result<()> {
    let (mut numbers, mut links) = (cuda().buffer_from(&[0xdead_u64, 0xbeef])?, cuda().buffer::<Link>(1)?);
    let refusals = [
        numbers.reinterpret::<DeviceAddress>().map(drop),
        numbers.reinterpret::<[DeviceAddress; 2]>().map(drop),
        numbers.reinterpret::<spg::Padded<DeviceAddress, 16>>().map(drop),
        numbers.reinterpret_mut::<Link>().map(drop),
        links.reinterpret::<DeviceAddress>().map(drop),
        links.reinterpret_mut::<u64>().map(drop),
    ];
    for error in refusals.map(Result::unwrap_err) {
        assert!(error.help().is_some_and(|help| help.contains("DeviceAddress::from_raw")), "{error}");
    }
    // A graph turns a borrowed view into a handle that can write.
    let mut graph = Graph::new(&cuda());
    let input = graph.input("view");
    let output = graph.output(input);
    graph.feed(input, &*links.reinterpret::<u64>()?)?;
    let mut view = graph.get(output)?;
    assert!(view.write(&[0xdead, 0]).is_err() && cuda().run(|cx| cx.copy(&numbers, &mut view)).is_err());
    assert_eq!(links.reinterpret::<u64>()?.read()?, [0, 0]);
    assert_eq!(links.reinterpret_mut::<Link>()?.len(), 1);
    Ok(())
}

#[test]
fn a_void_pointer_takes_any_element() -> Result<()> {
    let device = cuda();
    let (words, mut out) = (device.buffer_from(&[0x1234_u16])?, device.buffer::<i32>(1)?);
    device.run(|cx| cx.launch_over(1, FirstByte { bytes: words.buffer(), out: out.buffer_mut() }))?;
    assert_eq!(out.read()?, [0x34]);
    Ok(())
}
