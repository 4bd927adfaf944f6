include!("../prelude.rs");

fn in_cuda(cx: &mut Frame<Cuda>, values: &Buffer<i32, Cuda>, total: &mut Buffer<i32, Cuda>) {
    _ = cx.launch(kernel::Sum { values: values.buffer(), count: 3, total: total.buffer_mut() });
}
