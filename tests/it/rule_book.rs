//! The binder traits allow exactly what the rule book allows, for every dtype, backing, rank and read.

use std::marker::PhantomData;

use spg::backing::{Backing, Layered1D, Layered2D, Pitched, Storage, Tex1D, Tex2D, Tex3D, Typed};
use spg::bind::*;
use spg::types::*;
use spg::{Cuda, Element, Texel, Vulkan};
use spg_abi::rules::{self, Caller, Severity, Verdict};
use spg_abi::{Class, Description, Dtype, Filter, Rank, ResourceKind, ResourceType, Sampling, Shape, Type};

/// Whether a type has a trait. An inherent constant is preferred to a trait's, but only where its bound holds.
macro_rules! has {
    ($ty:ty: $($bound:tt)+) => {{
        struct Probe<T>(PhantomData<T>);
        #[allow(dead_code)]
        trait Lacks {
            const HAS: bool = false;
        }
        impl<T> Lacks for Probe<T> {}
        #[allow(dead_code)]
        impl<T: $($bound)+> Probe<T> {
            const HAS: bool = true;
        }
        Probe::<$ty>::HAS
    }};
}

macro_rules! for_every_dtype {
    ($check:ident) => {
        let checked = for_every_dtype!($check:
            bool bool2 bool3 bool4 i8 char2 char3 char4 u8 uchar2 uchar3 uchar4 i16 short2 short3 short4
            u16 ushort2 ushort3 ushort4 i32 int2 int3 int4 u32 uint2 uint3 uint4 i64 u64 f16 half2 half3 half4
            f32 float2 float3 float4 f64 double2 double3 double4 quath quatf quatd
            float2x2 float3x3 float4x4 double2x2 double3x3 double4x4 bf16 bfloat162
        );
        assert!(Dtype::all().all(|dtype| checked.contains(&dtype.into())));
    };
    ($check:ident: $($ty:ident)+) => { [$({ $check!($ty); <$ty as Element>::TYPE }),+] };
}

fn describe<T: Element, B: Backing>() -> Description {
    Description {
        element: T::TYPE,
        backing: B::KIND,
        shape: Shape::new(&[2; 3][..B::KIND.axes().unwrap_or(1)]).unwrap(),
    }
}

fn allows(verdict: Verdict) -> bool {
    verdict.err().is_none_or(|violation| violation.rule.severity(Caller::Rust) != Severity::Error)
}

#[track_caller]
fn agree<T: Element, B: Backing>(compiles: bool, kind: ResourceKind) {
    let (declared, given) = (ResourceType { kind, writes: false, descriptor: None }, describe::<T, B>());
    assert_eq!(compiles, allows(rules::check_resource(&declared, &given)), "a {given} for {:?}", declared.kind);
}

fn texture_object(rank: Option<Rank>, read: Option<Class>) -> ResourceKind {
    ResourceKind::TextureObject { rank, read }
}

#[test]
fn formats_and_reads() {
    macro_rules! check {
        ($ty:ident) => {
            assert_eq!(has!($ty: Texel), allows(rules::check_description(&describe::<$ty, Tex2D>())), stringify!($ty));
            assert_eq!(has!($ty: Texel), allows(rules::check_description(&describe::<$ty, Typed>())), stringify!($ty));
            agree::<$ty, Tex2D>(has!($ty: ReadAs<AnyRead, Cuda>), texture_object(None, None));
            check!($ty: Float Signed Unsigned);
        };
        ($ty:ident: $($read:ident)+) => {$(
            let read = Class::$read;
            let (in_cuda, in_slang) = (has!($ty: ReadAs<$read, Cuda>), has!($ty: ReadAs<$read, Vulkan>));
            agree::<$ty, Tex2D>(in_cuda, texture_object(None, Some(read)));
            agree::<$ty, Storage>(in_cuda && has!($ty: LinearTexel), texture_object(Some(Rank::Linear), Some(read)));
            agree::<$ty, Tex2D>(in_slang, ResourceKind::Texture { rank: Rank::Tex2D, read });
            agree::<$ty, Typed>(in_slang, ResourceKind::TypedBuffer { read });
        )+};
    }
    for_every_dtype!(check);
}

#[test]
fn backings_and_ranks() {
    macro_rules! check {
        ($($backing:ident)+) => {$(
            agree::<f32, $backing>(has!($backing: IsStorage), ResourceKind::Pointer { pointee: None });
            agree::<f32, $backing>(has!($backing: IsStorage), ResourceKind::ByteAddressBuffer);
            agree::<f32, $backing>(has!($backing: IsTyped), ResourceKind::TypedBuffer { read: Class::Float });
            check!($backing: AnyRank = None, LinearMemory = Some(Rank::Linear), Tex1D = Some(Rank::Tex1D),
                Tex2D = Some(Rank::Tex2D), Tex3D = Some(Rank::Tex3D), Layered1D = Some(Rank::Layered1D),
                Layered2D = Some(Rank::Layered2D));
        )+};
        ($backing:ident: $($marker:ident = $rank:expr),+) => {$(
            let (rank, is_sampled): (Option<Rank>, _) = ($rank, has!($backing: SampledAs<$marker>));
            agree::<f32, $backing>(is_sampled || has!($backing: LinearFor<$marker>), texture_object(rank, None));
            // Surfaces and Slang textures have no linear form, and only CUDA has pitched views.
            if rank != Some(Rank::Linear) {
                agree::<f32, $backing>(has!($backing: SurfaceFor<$marker>), ResourceKind::SurfaceObject { rank });
            }
            if let Some(rank) = rank.filter(|&rank| rank != Rank::Linear && $backing::KIND != Pitched::KIND) {
                agree::<f32, $backing>(is_sampled, ResourceKind::Texture { rank, read: Class::Float });
            }
        )+};
    }
    check!(Tex1D Tex2D Tex3D Layered1D Layered2D Storage Typed Pitched);
}

#[test]
fn buffer_elements() {
    macro_rules! check {
        ($ty:ident) => {
            agree::<$ty, Storage>(has!($ty: ElementFor<AnyElement>), ResourceKind::Pointer { pointee: None });
            check!($ty: $ty u8 i32 u32 f32 float4 float2x2);
        };
        ($ty:ident: $($declared:ident)+) => {$(
            let dtype = <$declared as Element>::TYPE.dtype().unwrap();
            // A kernel cannot declare a quaternion.
            if Type::packed(dtype).dtype() == Some(dtype) {
                let pointee = Some(Box::new(Type::packed(dtype)));
                agree::<$ty, Storage>(has!($ty: ElementFor<$declared>), ResourceKind::Pointer { pointee });
            }
        )+};
    }
    for_every_dtype!(check);
    let padded =
        || ResourceKind::StructuredBuffer { element: Box::new(Type::packed("float3".parse().unwrap())), stride: 16 };
    type Declared = spg::Padded<float3, 16>;
    agree::<Declared, Storage>(has!(Declared: ElementFor<Declared>), padded());
    agree::<float3, Storage>(has!(float3: ElementFor<Declared>), padded());
    agree::<float4, Storage>(has!(float4: ElementFor<Declared>), padded());
}

#[test]
fn filters() {
    let allows_filter = |filter, read, given| {
        allows(rules::check_texture_sampling(Some(read), &given, Sampling { filter, ..Sampling::default() }))
    };
    macro_rules! check {
        ($ty:ident) => { check!($ty: Float Signed Unsigned); };
        ($ty:ident: $($read:ident)+) => {$(
            if has!($ty: ReadAs<$read, Cuda>) {
                let (read, given) = (Class::$read, describe::<$ty, Tex2D>());
                assert_eq!(has!(LinearFilter: Filters<$read>), allows_filter(Filter::Linear, read, given), "{given}");
                assert_eq!(has!(PointFilter: Filters<$read>), allows_filter(Filter::Point, read, given), "{given}");
            }
        )+};
    }
    for_every_dtype!(check);
}
