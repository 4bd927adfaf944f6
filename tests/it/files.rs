//! Images and arrays go into either backing and come back exactly.

use image::{DynamicImage, ImageBuffer, Rgb, Rgba};
use ndarray::{Array, Array2, s};
use spg::Api;
use spg::io::{from_image, from_ndarray, load, load_layer, save, to_image, to_ndarray};
use spg::prelude::*;
use spg_tests::{cuda, vulkan};

fn images_come_back<A: Api>(device: &Device<A>) {
    let bytes = DynamicImage::from(ImageBuffer::from_fn(7, 3, |x, y| Rgba([x as u8, y as u8, 200, 9])));
    let texture: Texture2D<uchar4, A> = from_image(device, &bytes).unwrap();
    let buffer: Buffer<uchar4, A> = from_image(device, &bytes).unwrap();
    assert_eq!((texture.width(), texture.read().unwrap()[9]), (7, uchar4(2, 1, 200, 9)));
    assert_eq!([to_image(&texture).unwrap(), to_image(&buffer).unwrap()], [bytes.clone(), bytes]);

    let floats = DynamicImage::from(ImageBuffer::from_fn(5, 2, |x, y| Rgb([x as f32 / 3.0, -(y as f32), 1e9])));
    let texture: Texture2D<float3, A> = from_image(device, &floats).unwrap();
    assert_eq!(to_image(&texture).unwrap(), floats);
}

fn arrays_come_back<A: Api>(device: &Device<A>) {
    let whole = Array::from_shape_fn((2, 6, 3), |(lane, x, y)| (100 * y + 10 * x + lane) as i16);
    let strided = whole.slice(s![.., ..;2, ..]).reversed_axes();
    let texture: Texture2D<short2, A> = from_ndarray(device, &strided).unwrap();
    let volume: Texture3D<i16, A> = from_ndarray(device, &strided).unwrap();
    let buffer: Buffer<short2, A> = from_ndarray(device, &strided).unwrap();
    for back in [to_ndarray::<i16, _, _, _>(&texture), to_ndarray(&volume), to_ndarray(&buffer)] {
        assert_eq!(back.unwrap(), strided.into_dyn());
    }
    let elements =
        Array2::from_shape_fn((3, 3), |(y, x)| short2((100 * y + 20 * x) as i16, (100 * y + 20 * x + 1) as i16));
    assert_eq!(to_ndarray::<short2, _, _, _>(&texture).unwrap(), elements.view().into_dyn());
    let again: Texture2D<short2, A> = from_ndarray(device, &elements).unwrap();
    assert_eq!(again.read().unwrap(), texture.read().unwrap());

    let refusal = to_ndarray::<f32, _, _, _>(&texture).unwrap_err().to_string();
    assert!(refusal.contains("neither `short2` elements nor their components"), "{refusal}");
    let refusal = from_ndarray(device, &strided).map(|_: Texture1D<short2, A>| ()).unwrap_err().to_string();
    assert!(refusal.contains("1D texture") && refusal.contains("[3, 3]"), "{refusal}");
}

fn files_come_back<A: Api>(device: &Device<A>) {
    let folder = tempfile::tempdir().unwrap();
    let texels: Vec<ushort4> = (0..6).map(|it| ushort4(it, 300 * it, 65_535 - it, 40_000)).collect();
    let texture = device.image_from(Size2D { width: 3, height: 2 }, &texels).unwrap();
    for name in ["a.png", "a.tiff", "a.exr"] {
        save(&texture, folder.path().join(name)).unwrap();
        assert_eq!(image::open(folder.path().join(name)).unwrap().to_rgba16()[(2, 1)], Rgba([5, 1500, 65_530, 40_000]));
    }
    let alpha: Texture2D<u16, A> = load_layer(device, folder.path().join("a.exr"), "A").unwrap();
    assert_eq!(alpha.read().unwrap(), [40_000; 6]);
    save(&texture, folder.path().join("a.npy")).unwrap();
    for name in ["a.png", "a.npy"] {
        let buffer: Buffer<ushort4, A> = load(device, folder.path().join(name)).unwrap();
        assert_eq!((buffer.shape(), buffer.read().unwrap()), ([2, 3].into(), texels.clone()));
    }
}

#[test]
fn on_cuda() {
    [images_come_back, arrays_come_back, files_come_back].iter().for_each(|check| check(&cuda()));
}

#[test]
fn on_vulkan() {
    [images_come_back, arrays_come_back, files_come_back].iter().for_each(|check| check(&vulkan()));
}
