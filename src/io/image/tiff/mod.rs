//! TIFF, with samples of every scalar: depth maps and scientific cameras use more kinds than photos do.

mod colors;
mod page;
mod samples;
mod write;

use spg_runtime::Result;
use tiff::tags::Tag;

use self::page::Page;
pub(super) use self::write::encode;
use super::pixels::Pixels;

pub(super) fn decode(bytes: Vec<u8>, page: Option<&str>, warnings: &mut Vec<String>) -> Result<Pixels> {
    let mut page = Page::open(bytes, page, warnings)?;
    let model = colors::Model::of(&mut page)?;
    let bands = samples::read(&mut page)?;
    let orientation = page.number(Tag::Orientation, 1);
    drop(page);
    model.apply(bands)?.upright(orientation)
}
