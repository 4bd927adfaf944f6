//! `--calibration`. python/tests/test_files.py has the forms of the file.

use crate::project::{Project, fixture, scene, var};

/// Its kernel gives cx, the second coefficient, and whether the lens is a fisheye.
fn project() -> Project {
    let project = Project::new();
    project.write("ost.yaml", fixture("ost.yaml"));
    project.write("fisheye.yaml", project.text("ost.yaml").replace("plumb_bob", "equidistant"));
    project.write(
        "k.cu",
        r#"extern "C" __global__ void k(const float* matrix, const float* lens, int is_fisheye, float* out) {
    out[0] = matrix[2], out[1] = lens[1], out[2] = is_fisheye;
}"#,
    );
    project.write(
        "k.cu.lua",
        "function k(i, o) o.Out = cuda.empty({ 3 }, cuda.float)
            local matrix, lens = cuda.array(i.camera_matrix, cuda.float), cuda.array(i.coefficients, cuda.float)
            local is_fisheye = cuda.int(i.model and i.model.value == 'equidistant' and 1 or 0)
            return cuda.kernel { args = { matrix, lens, is_fisheye, cuda.array(o.Out) }, block = { 1 }, grid = { 1 } }
        end",
    );
    project
}

#[test]
fn a_script_gets_the_parts_that_it_mentions() {
    let project = project();
    let run = "run k.cu --device cpu --output Out=o.npy --calibration";
    assert_eq!(project.succeeds(&format!("{run} fisheye.yaml")).stderr, "");
    assert_eq!(project.numbers("o.npy"), [320.25, 0.125, 1.0]);
    project.succeeds(&format!("{run} ost.yaml --set coefficients=1,2,3,4,5"));
    assert_eq!(project.numbers("o.npy"), [320.25, 2.0, 0.0]);
}

#[test]
fn a_scenes_node_gets_the_parts_that_it_has() {
    let project = project();
    let node = "def Shader \"k\" {\nasset info:spg:sourceAsset = @k.cu@\nopaque outputs:Out\n\
                matrix3d inputs:camera_matrix = ((1, 0, 0), (0, 1, 0), (0, 0, 1))\nfloat[] inputs:coefficients = []\n}\n";
    project.write("s.usda", scene("Out", &[var("Out", "Out", "k"), node.into()]));
    let run = "run s.usda --device cpu --output Out=o.npy --calibration";
    for file in ["ost.yaml", "k=ost.yaml"] {
        project.succeeds(&format!("{run} {file}"));
        assert_eq!(project.numbers("o.npy"), [320.25, 0.125, 0.0]);
    }
    project.fails(&format!("{run} fisheye.yaml"), &["fisheye", "no input `model`"]);
    project.fails(&format!("{run} other=ost.yaml"), &["`other.camera_matrix`"]);
}

#[test]
fn an_image_of_another_size_draws_a_warning() {
    let project = project();
    project.write("k.cu.lua", project.text("k.cu.lua").replace("local matrix", "local _ = i.X local matrix"));
    let check = |input: &str| project.succeeds(&format!("check k.cu --calibration ost.yaml {input}")).stderr;
    assert!(
        check("--texture X=320x200:uchar4").contains("ost.yaml is for images of 640×480, but the input is 320×200")
    );
    assert_eq!(check("--texture X=640x480:uchar4"), "");
    assert_eq!(check("--buffer X=1000x4:float"), "");
}
