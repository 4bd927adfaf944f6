//! Writing a Y4M stream.

use std::io::Write;

use super::matrix::Matrix;

/// Writes 8-bit frames: grey as it is, and RGBA as YUV of limited range whose chroma is not subsampled.
pub(crate) struct Y4mWriter<W> {
    stream: W,
    /// `None` for grey.
    matrix: Option<Matrix>,
    /// Until it is written.
    header: String,
    planes: Vec<u8>,
}

impl<W: Write> Y4mWriter<W> {
    /// The frames are grey if there is no matrix.
    pub(crate) fn new(stream: W, size: [usize; 2], rate: [u32; 2], matrix: Option<Matrix>) -> Self {
        let ([width, height], [frames, seconds]) = (size, rate);
        let colour = if matrix.is_some() { "C444 XCOLORRANGE=LIMITED" } else { "Cmono XCOLORRANGE=FULL" };
        let header = format!("YUV4MPEG2 W{width} H{height} F{frames}:{seconds} Ip A1:1 {colour}\n");
        Self { stream, matrix, header, planes: Vec::new() }
    }

    /// Writes the packed pixels of one frame.
    pub(crate) fn write(&mut self, pixels: &[u8]) -> std::io::Result<()> {
        self.stream.write_all((std::mem::take(&mut self.header) + "FRAME\n").as_bytes())?;
        let Some(matrix) = self.matrix else { return self.stream.write_all(pixels) };
        let pixels = pixels.as_chunks::<4>().0;
        self.planes.resize(3 * pixels.len(), 0);
        for (at, &[red, green, blue, _]) in pixels.iter().enumerate() {
            let [luma, u, v] = matrix.to_yuv([red, green, blue].map(|level| f32::from(level) * (1.0 / 255.0)));
            // The halves round to the nearest.
            self.planes[at] = (16.5 + 219.0 * luma) as u8;
            self.planes[pixels.len() + at] = (128.5 + 224.0 * u) as u8;
            self.planes[2 * pixels.len() + at] = (128.5 + 224.0 * v) as u8;
        }
        self.stream.write_all(&self.planes)
    }
}
