//! The `rtx` table.

use std::sync::Arc;

use spg_abi::{ApiKind::Cuda, Value};
use spg_runtime::Result;
use spg_script::internal::{Attribute, Stage, Wiring};

use crate::rig::*;

/// A product with three cameras, of which the first moves along x and zooms.
struct Rigged;

impl Rigged {
    fn attributes(prim: &str, frame: u64) -> Option<Vec<(&'static str, Attribute)>> {
        let paths = |paths: &[&str]| Attribute::Texts(paths.iter().map(|&path| path.to_owned()).collect());
        Some(match prim {
            "/Render/Product" => vec![
                ("resolution", Attribute::Value(value("int2", &[640.0, 480.0]))),
                ("camera", paths(&["/World/Camera", "/World/Left", "/World/Right"])),
                ("orderedVars", paths(&["/Render/Var"])),
            ],
            "/Render/Var" => vec![("sourceName", Attribute::Value(Value::Token("Color".into())))],
            "/World/Camera" => vec![("focalLength", Attribute::Value(value("float", &[24.0 + frame as f64])))],
            "/World/Left" => Vec::new(),
            _ => return None,
        })
    }
}

impl Stage for Rigged {
    fn product(&self) -> Option<&str> {
        Some("/Render/Product")
    }

    fn attribute_names(&self, prim: &str) -> Result<Option<Vec<String>>> {
        Ok(Self::attributes(prim, 0).map(|all| all.into_iter().map(|(name, _)| name.to_owned()).collect()))
    }

    fn attribute(&self, prim: &str, name: &str, frame: u64) -> Result<Option<Attribute>> {
        Ok(Self::attributes(prim, frame).into_iter().flatten().find(|(known, _)| *known == name).map(|(_, it)| it))
    }

    fn local_matrix(&self, prim: &str, _: u64) -> Result<Option<[f64; 16]>> {
        self.world_matrix(prim, 0)
    }

    fn world_matrix(&self, prim: &str, frame: u64) -> Result<Option<[f64; 16]>> {
        let entry = |index| if index == 12 { frame as f64 } else { f64::from(index % 5 == 0) };
        Ok((prim == "/World/Camera").then(|| std::array::from_fn(entry)))
    }
}

fn rig(code: &str) -> Rig {
    let wiring = Wiring { outputs: vec!["Out".into()], stage: Some(Arc::new(Rigged)), ..Wiring::default() };
    Rig::on(&device(Cuda), running(code), &[], wiring)
}

#[test]
fn prims_read_the_current_frame() {
    let mut rig = rig("
        local product, tiling = rtx.product, rtx.product.tiling
        assert(product.resolution[1] == 640 and product.render_vars[1].sourceName == 'Color' and #product.cameras == 3)
        assert(tiling.count == 3 and tiling.count_x == 2 and tiling.count_y == 2 and tiling.width == 320 and tiling.height == 240)
        camera = camera or product.cameras[1]
        assert(camera == rtx.stage.prim('/World/Camera') and camera.path == '/World/Camera' and camera.absent == nil)
        assert(camera.focalLength == 24 + rtx.frameId and camera.world_matrix[13] == rtx.frameId and camera.local_matrix[13] == 0)
        assert(rtx.stage.prim(camera, '../Left').path == '/World/Left' and rtx.stage.prim('/Render', './Product') == product)
        assert(product.world_matrix == nil and next(camera) == nil and select(2, pairs(camera)).focalLength)
        local found = rtx.stage.query_attributes({camera.path, '/Nowhere'}, {WORLD_MATRIX, 'focalLength'})
        assert(found['/Nowhere'] == nil and found[camera.path][WORLD_MATRIX][13] == rtx.frameId)
        assert(rtx.stage.query_attributes(camera.path, LOCAL_MATRIX)[camera.path][LOCAL_MATRIX][16] == 1)
        assert(rtx.stage.query_attributes('/Render/Var')['/Render/Var'].sourceName == 'Color')
        assert(rtx.stage.prim('/Nowhere') == nil)");
    (0..3).for_each(|_| rig.graph.run().unwrap());
    let messages = rig.messages.take();
    assert!(matches!(&messages[..], [only] if only.contains("the scene has no prim /Nowhere")), "{messages:?}");
}

#[test]
fn prims_are_read_only() {
    let error = portable(rig("rtx.product.resolution = 1").graph.run().unwrap_err());
    assert!(error.contains("prim /Render/Product is read-only") && error.contains("forms.cu.lua:2:"), "{error}");
}

#[test]
fn a_products_camera_gives_inputs_unasked() {
    let mut rig = rig("
        local transform = inputs.sceneTransform.value
        assert(#transform == 16 and transform[1] == 1 and transform[13] == rtx.frameId and inputs['scene'])
        assert(inputs.sceneRenderScaleFactor.value == 1 and math.abs(inputs.sceneMetersPerRenderUnit.value - 0.01) < 1e-9)");
    (0..3).for_each(|_| rig.graph.run().unwrap());
    assert_eq!(run(running("assert(inputs.scene == nil and inputs.sceneTransform == nil)"), &[]), [1.0]);
}
