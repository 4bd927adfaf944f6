#![allow(unused_variables)]

include!("../prelude.rs");

#[spg::node]
fn writes_input(cx: &mut Frame<Cuda>, color: &mut Texture2D<uchar4, Cuda>) -> spg::Result<Photo<Cuda>> {
    unimplemented!()
}

#[spg::node]
fn takes_input(cx: &mut Frame<Cuda>, color: Texture2D<uchar4, Cuda>) -> spg::Result<Photo<Cuda>> {
    unimplemented!()
}

#[spg::node]
fn takes_state(cx: &mut Frame<Cuda>, trail: State<Photo<Cuda>>) -> spg::Result<Photo<Cuda>> {
    unimplemented!()
}

#[spg::node]
fn unnamed(cx: &mut Frame<Cuda>, (x, y): (f32, f32)) -> spg::Result<Photo<Cuda>> {
    unimplemented!()
}

#[spg::node]
fn opaque(cx: &mut Frame<Cuda>, amount: impl Into<f32>) -> spg::Result<Photo<Cuda>> {
    unimplemented!()
}

#[spg::node]
fn default_resource(cx: &mut Frame<Cuda>, #[default(0)] color: &Photo<Cuda>) -> spg::Result<Photo<Cuda>> {
    unimplemented!()
}

#[spg::node]
fn bare_default(cx: &mut Frame<Cuda>, #[default] amount: f32) -> spg::Result<Photo<Cuda>> {
    unimplemented!()
}

#[spg::node]
fn default_of_another_type(cx: &mut Frame<Cuda>, #[default("half")] amount: f32) -> spg::Result<Photo<Cuda>> {
    unimplemented!()
}

#[spg::node]
fn borrowed_value(cx: &mut Frame<Cuda>, amount: &f32) -> spg::Result<Photo<Cuda>> {
    unimplemented!()
}
