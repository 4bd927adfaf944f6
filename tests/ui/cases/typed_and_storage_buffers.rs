include!("../prelude.rs");

fn typed_as_storage(colors: &TypedBuffer<float4, Vulkan>, first: &mut Buffer<float4, Vulkan>) {
    _ = shader::FirstStored { colors: colors.buffer(), first: first.buffer_mut() };
}

fn typed_binder_for_storage(colors: &TypedBuffer<float4, Vulkan>, first: &mut Buffer<float4, Vulkan>) {
    _ = shader::FirstStored { colors: colors.typed(), first: first.buffer_mut() };
}

fn storage_as_typed(colors: &Buffer<float4, Vulkan>, first: &mut Buffer<float4, Vulkan>) {
    _ = shader::FirstTyped { colors: colors.typed(), first: first.buffer_mut() };
}

fn storage_binder_for_typed(colors: &Buffer<float4, Vulkan>, first: &mut Buffer<float4, Vulkan>) {
    _ = shader::FirstTyped { colors: colors.buffer(), first: first.buffer_mut() };
}
