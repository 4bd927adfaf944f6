include!("../prelude.rs");

fn in_cuda(cx: &mut Frame<Cuda>, size: Size2D) {
    _ = cx.image::<uchar3, _>(size);
    _ = cx.image::<char3, _>(size);
    _ = cx.image::<half3, _>(size);
}

fn in_slang(device: &Device<Vulkan>, size: Size2D) {
    _ = device.image::<short3, _>(size);
    _ = device.image::<ushort3, _>(size);
    _ = device.image::<f64, _>(size);
}
