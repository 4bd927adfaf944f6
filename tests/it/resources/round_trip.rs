//! Every legal pairing of dtype, backing and rank goes through a kernel and comes back byte for byte.

use spg::prelude::*;
use spg::raw::AnyResource;
use spg::{Api, Launch};
use spg_abi::{Backing, Class, Dtype, ResourceKind, Scalar, rules};

use super::untyped::*;
use super::{cuda_step, device, picture, step, stepped};
use spg_tests::kernels::resources::{storage_cu, storage_slang, texels_cu, texels_slang};

/// The reads that an API allows on a dtype.
fn reads(api: spg_abi::ApiKind, dtype: Dtype) -> impl Iterator<Item = Class> {
    [dtype.scalar().class()].into_iter().chain(rules::reads_normalized(api, dtype).then_some(Class::Float))
}

/// A buffer for what a kernel sees of each element of `resources` resources, four components at a time.
fn notebook<A: Api>(device: &Device<A>, read: Class, resources: usize) -> AnyResource {
    let dtype = match read {
        Class::Float => "float4",
        Class::Signed => "int4",
        Class::Unsigned => "uint4",
    };
    allocate(device, dtype.parse().unwrap(), Backing::Storage, (resources * COUNT).into())
}

/// Integers that are read as floats are scaled to 0..1, or to -1..1.
fn assert_saw(notebook: &AnyResource, dtype: Dtype, sources: &[(Backing, Vec<u8>)]) {
    let read = notebook.description().element.dtype().unwrap().scalar();
    let full_scale = match (read, dtype.scalar()) {
        (Scalar::Float, Scalar::Uchar) => Some(255.0),
        (Scalar::Float, Scalar::Char) => Some(127.0),
        (Scalar::Float, Scalar::Ushort) => Some(65535.0),
        (Scalar::Float, Scalar::Short) => Some(32767.0),
        _ => None,
    };
    let seen = numbers(read, &notebook.read().unwrap());
    for ((backing, bytes), seen) in sources.iter().zip(seen.chunks(4 * COUNT)) {
        let seen = seen.chunks(4).flat_map(|texel| &texel[..dtype.components()]);
        for (at, (held, &seen)) in numbers(dtype.scalar(), bytes).into_iter().zip(seen).enumerate() {
            let is_right = full_scale.map_or(seen == held, |scale: f64| (seen - (held / scale).max(-1.0)).abs() < 1e-6);
            assert!(is_right, "number {at} of a {dtype} {backing} is {held}, and was read as {seen}");
        }
    }
}

fn sources(dtype: Dtype, backings: impl IntoIterator<Item = Backing>) -> Vec<(Backing, Vec<u8>)> {
    backings.into_iter().zip(0..).map(|(backing, seed)| (backing, random_elements(dtype, seed))).collect()
}

/// Each source, followed by an empty resource like it.
fn with_targets<A: Api>(device: &Device<A>, dtype: Dtype, sources: &[(Backing, Vec<u8>)]) -> Vec<AnyResource> {
    sources
        .iter()
        .flat_map(|(backing, bytes)| [filled(device, dtype, *backing, bytes), blank(device, dtype, *backing)])
        .collect()
}

fn assert_mirrored(pairs: &[AnyResource], dtype: Dtype, sources: &[(Backing, Vec<u8>)]) {
    for ((backing, bytes), pair) in sources.iter().zip(pairs.chunks(2)) {
        assert_eq!(pair[1].read().unwrap(), reversed(bytes, dtype.size()), "{dtype} {backing}");
    }
}

fn slang_textures_and_typed_buffers<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    for dtype in texel_dtypes() {
        let sources = sources(dtype, TEXTURES.into_iter().chain([Backing::Typed]));
        for read in reads(spg_abi::ApiKind::Vulkan, dtype) {
            let (seen, pairs) = (notebook(&device, read, sources.len()), with_targets(&device, dtype, &sources));
            let resources: Vec<_> = [&seen].into_iter().chain(&pairs).collect();
            match read {
                Class::Float => launch::<texels_slang::Floats<A>>(&device, COUNT, &[], &resources),
                Class::Signed => launch::<texels_slang::Ints<A>>(&device, COUNT, &[], &resources),
                Class::Unsigned => launch::<texels_slang::Uints<A>>(&device, COUNT, &[], &resources),
            }
            assert_saw(&seen, dtype, &sources);
            assert_mirrored(&pairs, dtype, &sources);
        }
    }
    Ok(())
}

#[test]
fn cuda_textures() {
    let device = device::<Cuda>();
    for dtype in texel_dtypes() {
        let sources = sources(dtype, TEXTURES);
        let textures: Vec<_> = sources.iter().map(|(backing, bytes)| filled(&device, dtype, *backing, bytes)).collect();
        for read in reads(spg_abi::ApiKind::Cuda, dtype) {
            let seen = notebook(&device, read, sources.len());
            let resources: Vec<_> = [&seen].into_iter().chain(&textures).collect();
            match read {
                Class::Float => launch::<texels_cu::FetchFloat4>(&device, COUNT, &[], &resources),
                Class::Signed => launch::<texels_cu::FetchInt4>(&device, COUNT, &[], &resources),
                Class::Unsigned => launch::<texels_cu::FetchUint4>(&device, COUNT, &[], &resources),
            }
            assert_saw(&seen, dtype, &sources);
        }
    }
}

#[test]
fn cuda_surfaces() {
    let device = device::<Cuda>();
    for dtype in texel_dtypes() {
        let sources = sources(dtype, TEXTURES);
        let pairs = with_targets(&device, dtype, &sources);
        let resources: Vec<_> = pairs.iter().collect();
        match dtype.size() {
            1 => launch::<texels_cu::MirrorChar>(&device, COUNT, &[], &resources),
            2 => launch::<texels_cu::MirrorShort>(&device, COUNT, &[], &resources),
            4 => launch::<texels_cu::MirrorInt>(&device, COUNT, &[], &resources),
            8 => launch::<texels_cu::MirrorInt2>(&device, COUNT, &[], &resources),
            _ => launch::<texels_cu::MirrorInt4>(&device, COUNT, &[], &resources),
        }
        assert_mirrored(&pairs, dtype, &sources);
    }
}

/// 7 rows of 15 elements, 32 elements apart, and the buffer that they are in.
fn pitched(device: &Device<Cuda>, dtype: Dtype) -> (AnyResource, AnyResource) {
    let whole = allocate(device, dtype, Backing::Storage, [7, 32].into());
    (whole.pitched(15, 7, 32 * dtype.size()).unwrap(), whole)
}

#[test]
fn cuda_textures_over_buffers() {
    let device = device::<Cuda>();
    for dtype in texel_dtypes().filter(|dtype| dtype.components() != 3) {
        let sources = sources(dtype, [Backing::Storage, Backing::Pitched]);
        let (linear, (rows, _)) = (filled(&device, dtype, Backing::Storage, &sources[0].1), pitched(&device, dtype));
        rows.write(&sources[1].1).unwrap();
        for read in reads(spg_abi::ApiKind::Cuda, dtype) {
            let seen = notebook(&device, read, sources.len());
            let resources = [&seen, &linear, &rows];
            match read {
                Class::Float => launch::<texels_cu::FetchLinearFloat4>(&device, COUNT, &[], &resources),
                Class::Signed => launch::<texels_cu::FetchLinearInt4>(&device, COUNT, &[], &resources),
                Class::Unsigned => launch::<texels_cu::FetchLinearUint4>(&device, COUNT, &[], &resources),
            }
            assert_saw(&seen, dtype, &sources);
        }
    }
}

#[test]
fn cuda_pointers_to_buffers_and_pitched_views() {
    let device = device::<Cuda>();
    for dtype in Dtype::all() {
        let (size, sources) = (dtype.size(), sources(dtype, [Backing::Storage]));
        let pair = with_targets(&device, dtype, &sources);
        launch::<storage_cu::ReverseRows>(
            &device,
            Extent::blocks(1).block(COUNT),
            &[size, COUNT, 0],
            &[&pair[0], &pair[1]],
        );
        assert_mirrored(&pair, dtype, &sources);

        let [(from, _), (to, whole)] = [(); 2].map(|()| pitched(&device, dtype));
        from.write(&sources[0].1).unwrap();
        launch::<storage_cu::ReverseRows>(&device, Extent::blocks(7).block(15), &[size, 15, 32 * size], &[&from, &to]);
        let rows: Vec<_> = sources[0].1.chunks(15 * size).map(|row| reversed(row, size)).collect();
        assert_eq!(to.read().unwrap(), rows.concat(), "{dtype}");
        let with_gaps: Vec<u8> = rows.into_iter().flat_map(|row| [row, vec![0; 17 * size]].concat()).collect();
        assert_eq!(whole.read().unwrap(), with_gaps, "{dtype}");
    }
}

fn slang_byte_address_buffers<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    for dtype in Dtype::all() {
        let sources = sources(dtype, [Backing::Storage]);
        let pair = with_targets(&device, dtype, &sources);
        launch::<storage_slang::ReverseBytes<A>>(
            &device,
            COUNT * dtype.size(),
            &[dtype.size(), COUNT],
            &[&pair[0], &pair[1]],
        );
        assert_mirrored(&pair, dtype, &sources);
    }
    Ok(())
}

/// The count is odd, so the lengths of the narrow buffers are right only if their padding is not counted.
fn slang_structured_buffers<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    let program = storage_slang::ReverseElements::<A>::kernel().load(device.raw()).unwrap();
    let dtype = |slot: &spg_abi::Slot| match &slot.ty.kind {
        ResourceKind::StructuredBuffer { element, .. } => element.dtype().unwrap(),
        other => panic!("{other:?}"),
    };
    let dtypes: Vec<Dtype> = program.slots().iter().map(dtype).collect();
    let buffers: Vec<_> =
        dtypes.iter().map(|&dtype| filled(&device, dtype, Backing::Storage, &random_elements(dtype, 1))).collect();
    launch::<storage_slang::ReverseElements<A>>(&device, COUNT, &[], &buffers.iter().collect::<Vec<_>>());
    assert_eq!(dtypes.len(), 29);
    for (dtype, buffer) in dtypes.into_iter().zip(buffers) {
        assert_eq!(buffer.read().unwrap(), reversed(&random_elements(dtype, 1), dtype.size()), "{dtype}");
    }
    Ok(())
}

#[test]
fn sizes_that_fit_no_pitch_and_no_block() -> spg::Result<()> {
    let (cuda, vulkan) = (device::<Cuda>(), device::<Vulkan>());
    for (width, height) in [(1, 5), (3, 2), (7, 1), (10, 257), (257, 10), (65, 17)] {
        let size = Size2D { width, height };
        let texels = picture(size, 1);
        let (on_cuda, on_vulkan) = (cuda.image_from(size, &texels)?, vulkan.image_from(size, &texels)?);
        assert_eq!(cuda.run(|cx| cuda_step(cx, &on_cuda, 9))?.read()?, stepped(&texels, 9));
        assert_eq!(vulkan.run(|cx| step(cx, &on_vulkan, 9))?.read()?, stepped(&texels, 9));
    }
    Ok(())
}

spg_tests::on_both_apis!(slang_textures_and_typed_buffers, slang_byte_address_buffers, slang_structured_buffers,);
