//! Between RGB and YUV.

/// The weights of red and blue in luma, which a stream does not state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Matrix([f32; 2]);

impl Matrix {
    pub(crate) const BT601: Self = Self([0.299, 0.114]);
    pub(crate) const BT709: Self = Self([0.2126, 0.0722]);
    pub(crate) const BT2020: Self = Self([0.2627, 0.0593]);

    /// Luma and colours are in 0..1, and chroma in ±0.5.
    pub(super) fn to_rgb(self, luma: f32, u: f32, v: f32) -> [f32; 3] {
        let [of_red, of_blue] = self.0;
        let (red, blue) = (luma + 2.0 * (1.0 - of_red) * v, luma + 2.0 * (1.0 - of_blue) * u);
        [red, (luma - of_red * red - of_blue * blue) / (1.0 - of_red - of_blue), blue]
    }

    pub(super) fn to_yuv(self, [red, green, blue]: [f32; 3]) -> [f32; 3] {
        let [of_red, of_blue] = self.0;
        let luma = of_red * red + (1.0 - of_red - of_blue) * green + of_blue * blue;
        [luma, (blue - luma) / (2.0 * (1.0 - of_blue)), (red - luma) / (2.0 * (1.0 - of_red))]
    }
}
