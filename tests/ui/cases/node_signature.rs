#![allow(unused_variables)]

include!("../prelude.rs");

#[spg::node]
struct NotAFunction;

#[spg::node(cuda)]
fn with_arguments(cx: &mut Frame<Cuda>) -> spg::Result<Photo<Cuda>> {
    unimplemented!()
}

#[spg::node]
async fn waits(cx: &mut Frame<Cuda>) -> spg::Result<Photo<Cuda>> {
    unimplemented!()
}

#[spg::node]
unsafe fn needs_unsafe(cx: &mut Frame<Cuda>) -> spg::Result<Photo<Cuda>> {
    unimplemented!()
}

#[spg::node]
fn no_frame(color: &Photo<Cuda>) -> spg::Result<Photo<Cuda>> {
    unimplemented!()
}

#[spg::node]
fn shared_frame(cx: &Frame<Cuda>) -> spg::Result<Photo<Cuda>> {
    unimplemented!()
}

#[spg::node]
fn no_output(cx: &mut Frame<Cuda>) {
    unimplemented!()
}

#[spg::node]
fn no_result(cx: &mut Frame<Cuda>) -> Photo<Cuda> {
    unimplemented!()
}

#[spg::node]
fn tuple_with_a_number(cx: &mut Frame<Cuda>) -> spg::Result<(Photo<Cuda>, f32)> {
    unimplemented!()
}

#[spg::node]
fn number(cx: &mut Frame<Cuda>) -> spg::Result<f32> {
    unimplemented!()
}
