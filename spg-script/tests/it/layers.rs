//! Layered textures, made and taken.

use spg_abi::ApiKind::Cuda;
use spg_abi::Backing::{Layered1D, Layered2D, Tex2D, Tex3D};

use super::cuda::volume;
use super::rig::*;

const COUNTING: [f64; 6] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];

fn read_in_cuda(entry: &str) -> spg_script::Script {
    let launch = "cuda.kernel{args = {cuda.TextureObject(inputs.In), cuda.array(outputs.Out)}, block = {3}}";
    function(PARTS, entry, &format!("outputs.Out = cuda.empty({{3}}, cuda.float) return {launch}"))
}

#[test]
fn slices_and_rows_are_taken_as_layers() {
    for backing in [Tex3D, Layered2D] {
        let input = |api| [("In", floats(api, backing, &[3, 1, 2], &COUNTING))];
        assert_eq!(run(read_in_cuda("read_layers"), &input(Cuda)), [2.0, 4.0, 6.0]);
        let bind = "slang.Texture2DArray(inputs.In), slang.RWStructuredBuffer(outputs.Out)";
        assert_eq!(run(shader("read_layers", "empty({3}, slang.float)", bind), &input(SLANG_API)), [2.0, 4.0, 6.0]);
    }
    for backing in [Tex2D, Layered1D] {
        let input = [("In", floats(Cuda, backing, &[3, 2], &COUNTING))];
        assert_eq!(run(read_in_cuda("read_rows"), &input), [2.0, 4.0, 6.0]);
    }
    assert_refused(read_in_cuda("read_layers"), &[("In", described("float", Tex2D, &[3, 2]))], "a layered 2D texture");
}

#[test]
fn an_image_has_layers_if_it_says_so_or_the_kernel_addresses_them() {
    for image in ["image({2, 3, 4}, cuda.int)", "image({2, 3, 4}, cuda.int, cuda.stateful, cuda.layered)"] {
        let launch = "cuda.kernel{args = {cuda.SurfaceObject(outputs.Out)}, block = {1}}";
        let in_cuda = function(PARTS, "write_layers", &format!("outputs.Out = cuda.{image} return {launch}"));
        for script in [in_cuda, shader("write_layers", image, "slang.RWTexture2DArray(outputs.Out)")] {
            let mut rig = Rig::new(script, &[], &["Out"]);
            assert_eq!(rig.frame(), volume());
            assert_eq!(*rig.output(0).description(), describe("int", Layered2D, &[4, 2, 3]));
        }
    }
    assert_refused(running("cuda.empty({2, 2}, cuda.int, cuda.layered)"), &[], "`layered` needs an image");
}
