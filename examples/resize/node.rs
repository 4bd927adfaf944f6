use spg::prelude::*;

use super::kernels::resize_cu::Resize;

/// Resizes a photo by linear interpolation.
#[spg::node]
pub(crate) fn resize(
    cx: &mut Frame<Cuda>,
    photo: &Texture2D<uchar4, Cuda>,
    size: Size2D,
) -> spg::Result<Texture2D<uchar4, Cuda>> {
    let mut resized = cx.image(size)?;
    let [width, height] = resized.sides();
    cx.launch(Resize {
        width,
        height,
        photo: photo.texture_with(Sampler::linear().normalized()),
        resized: resized.surface(),
    })?;
    Ok(resized)
}
