//! Viewing one struct as another, where each language has a type of its own.

use spg::named::AnyResource;
use spg::prelude::*;
use spg::{Element, Padded};
use spg_tests::kernels::layout::{particle_cu as cu, particle_slang as slang};

fn view<From: Element, To: Element>() -> Result<(), String> {
    let buffer = spg_tests::vulkan().buffer::<From>(48).unwrap();
    buffer.reinterpret::<To>().map(drop).map_err(|error| error.to_string())
}

#[test]
fn types_whose_members_lie_differently_are_refused() {
    assert!(view::<cu::Particle, slang::Particle>().unwrap_err().contains("the member `velocity` in different places"));
    assert!(view::<slang::Particle, [cu::Particle; 2]>().is_err());
    assert!(view::<cu::Renamed, slang::Particle>().is_err());
    assert!(view::<float3, Padded<float3, 16>>().is_err());
    assert!(view::<float4x4, slang::Float4x4Element>().is_err());
}

#[test]
fn types_that_agree_and_raw_numbers_are_viewed() -> Result<(), String> {
    view::<cu::Range, slang::Range>()?;
    view::<cu::Renamed, cu::Particle>()?;
    view::<cu::Padded, slang::Particle>()?;
    view::<float4, Padded<float3, 16>>()?;
    view::<slang::Particle, float4>()?;
    view::<u8, slang::Particle>()
}

#[test]
fn a_resource_of_any_type_tells_two_structs_of_one_name_and_size_apart() -> spg::Result<()> {
    let any = AnyResource::from(&spg_tests::vulkan().buffer::<cu::Particle>(1)?);
    assert!(Buffer::<slang::Particle, Vulkan>::try_from(any.clone()).is_err());
    Buffer::<cu::Particle, Vulkan>::try_from(any).map(drop)
}
