//! TIFF, with samples of every scalar: depth maps and scientific cameras use more kinds than photos do.

mod colors;
mod page;
mod pairs;
mod samples;
mod write;

use spg_runtime::Result;
use tiff::tags::Tag;

use self::page::Page;
pub(super) use self::write::encode;
use super::pixels::Pixels;
use crate::io::array::Request;

pub(super) fn decode(bytes: Vec<u8>, request: &Request, warnings: &mut Vec<String>) -> Result<Pixels> {
    let mut page = Page::open(bytes)?;
    if let (None, Some(height)) = (&request.layer, pairs::height(&mut page)) {
        if request.dtype.is_some_and(|dtype| dtype.components() == 2) {
            return pairs::read(&mut page, height);
        }
        warnings
            .push("its pages or planes are the rows of an array of pairs; state two components to read that".into());
    }
    page.choose(request.layer.as_deref(), warnings)?;
    let model = colors::Model::of(&mut page)?;
    let bands = samples::read(&mut page)?;
    let orientation = page.number(Tag::Orientation, 1);
    drop(page);
    model.apply(bands)?.upright(orientation)
}
