#![allow(unused_variables)]

include!("../prelude.rs");

struct Calibration;

#[derive(Clone)]
struct Filter;

#[spg::node]
fn value_without_clone(cx: &mut Frame<Cuda>, calibration: Calibration) -> spg::Result<()> {
    Ok(())
}

#[spg::node]
fn value_of_one_thread(cx: &mut Frame<Cuda>, #[default(Default::default())] table: std::rc::Rc<u8>) -> spg::Result<()> {
    Ok(())
}

#[spg::node]
fn memory_without_default(cx: &mut Frame<Cuda>, gain: f32, filter: &mut Filter) -> spg::Result<()> {
    Ok(())
}

#[spg::node]
fn takes_an_alias(cx: &mut Frame<Cuda>, color: Photo<Cuda>) -> spg::Result<()> {
    Ok(())
}

#[spg::node]
fn writes_an_alias(cx: &mut Frame<Cuda>, color: &mut Photo<Cuda>) -> spg::Result<()> {
    Ok(())
}

#[spg::node]
fn slice_of_an_alias(cx: &mut Frame<Cuda>, cameras: &[Photo<Cuda>]) -> spg::Result<()> {
    Ok(())
}

#[spg::node]
fn slice_of_textures(cx: &mut Frame<Cuda>, cameras: &[Texture2D<f32, Cuda>]) -> spg::Result<()> {
    Ok(())
}

#[spg::node]
fn vector_of_textures(cx: &mut Frame<Cuda>, cameras: Vec<Texture2D<f32, Cuda>>) -> spg::Result<()> {
    Ok(())
}

#[spg::node]
fn owned_option(cx: &mut Frame<Cuda>, mask: Option<Buffer<u8, Cuda>>) -> spg::Result<()> {
    Ok(())
}

#[spg::node]
fn shared_state(cx: &mut Frame<Cuda>, trail: &State<Texture2D<f32, Cuda>>) -> spg::Result<()> {
    Ok(())
}

#[spg::node]
fn list_of_values(cx: &mut Frame<Cuda>, gains: &[&f32]) -> spg::Result<()> {
    Ok(())
}

#[spg::node]
fn borrowed_struct(cx: &mut Frame<Cuda>, filter: &Filter) -> spg::Result<()> {
    Ok(())
}
