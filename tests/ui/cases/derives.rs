include!("../prelude.rs");

#[derive(spg::Outputs)]
struct Unnamed(Photo<Cuda>, Photo<Cuda>);

#[derive(spg::Outputs)]
struct Borrowed<'a> {
    color: &'a Photo<Cuda>,
}

#[derive(spg::Outputs)]
struct HostValue {
    mean: f32,
}

#[derive(spg::Composite)]
enum Either {}

#[derive(spg::Composite)]
struct UnmarkedParameter {
    max_points: u32,
}

#[derive(spg::Composite)]
struct SameName {
    counts: Buffer<u32, Cuda>,
    #[channel("Counts")]
    totals: Buffer<u32, Cuda>,
}
