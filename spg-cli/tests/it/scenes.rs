//! `spg run` and `spg check` on a scene.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use crate::project::{Outcome, Project, fixture, gain, npy, product, scene, var};

const RUN: &str = "run s.usda --buffer In=in.npy --output Out=o.npy";

pub(crate) fn package(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in files {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(contents).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// `In` through `nodes` to the `Out` of the node `z`.
fn through(nodes: &[String]) -> String {
    scene("In Out", &[&[var("In", "In", ""), var("Out", "Out", "z")], nodes].concat())
}

/// The first number of each frame's output.
fn frames(project: &Project, inputs: &str, count: usize) -> Vec<f64> {
    project.succeeds(&format!("run s.usda {inputs} --output Out=o{{frame}}.npy --frames {count}"));
    (0..count).map(|frame| project.numbers(&format!("o{frame}.npy"))[0]).collect()
}

#[test]
fn nodes_of_both_languages_fan_out_and_join_and_others_do_not_run() {
    let project = Project::new();
    let nodes = [
        gain("z", "cu", 1.0, &["b", "Mid"]),
        gain("b", "slang", 10.0, &["a", "In"]),
        gain("a", "cu", 2.0, &["In"]),
        var("Mid", "Mid", "a"),
        gain("idle", "absent", 1.0, &["idle"]),
    ];
    project.write("s.usda", through(&nodes));
    project.succeeds(RUN).expect(0, &["CUDA", "Vulkan"]);
    assert_eq!(project.numbers("o.npy"), [23.0, 46.0, 69.0]);
    project.succeeds(&format!("{RUN} --set a.gain=1"));
    assert_eq!(project.numbers("o.npy"), [12.0, 24.0, 36.0]);
    project.fails(&format!("{RUN} --set gian=1"), &["`gian`", "`a.gain`"]);

    project.write("s.usda", through(&[gain("z", "cu", 2.0, &["In"])]));
    assert!(!project.succeeds(RUN).stderr.contains("Vulkan"));
}

#[test]
fn assets_are_relative_to_the_layer_that_names_them_and_the_strongest_opinion_wins() {
    let project = Project::new();
    for name in ["gain.cu", "gain.cu.lua"] {
        project.write(&format!("lib/kernels/{name}"), project.read(name));
        std::fs::remove_file(project.path(name)).unwrap();
    }
    let definition = gain("Gain", "cu", 2.0, &[]).replace("@gain", r"@..\kernels\gain");
    project.write("lib/defs/gain.usda", format!("#usda 1.0\n(defaultPrim = \"Gain\")\n{definition}"));
    let node = "def \"z\" (references = @defs/gain.usda@) {\n token inputs:In.connect = </Main/In.omni:rtx:aov>\n \
                float inputs:gain.timeSamples = { 0: 3, 2: 5 }\n}\n";
    project.write("lib/base.usda", through(&[node.into()]));
    let root = "#usda 1.0\n(subLayers = [@lib/base.usda@ (offset = 1)])\n";
    project.write("s.usda", root);
    assert_eq!(frames(&project, "--buffer In=in.npy", 5), [3.0, 3.0, 4.0, 5.0, 5.0]);
    project.write("s.usda", format!("{root}over \"Main\" {{ over \"z\" {{ float inputs:gain = 7 }} }}"));
    assert_eq!(frames(&project, "--buffer In=in.npy", 2), [7.0, 7.0]);

    project.write("lib/defs/gain.usda", "#usda 1.0\ndef Shader \"Gain\" {\n  float = 3\n}");
    project.fails(RUN, &["gain.usda:3", "syntax error"]);
    project.write("lib/defs/gain.usda", format!("#usda 1.0\n(defaultPrim = \"Gain\")\n{definition}"));
    let inner = "def \"P\" (references = @lib/base.usda@</Main>) {}";
    project.write("s.usda", format!("#usda 1.0\ndef \"W\" (references = @gone.usda@) {{\n{inner}\n}}"));
    project.succeeds(RUN).expect(0, &["warning: /W refers to", "gone.usda"]);
    project.write("s.usda", root);
    std::fs::remove_file(project.path("lib/base.usda")).unwrap();
    project.fails(RUN, &["lib/base.usda", "not found"]);
}

#[test]
fn every_kind_of_value_arrives_from_text_and_from_binary() {
    let project = Project::new();
    project
        .write("emit.cu", "__global__ void emit(int n, const double* in, double* out) { while (n--) out[n] = in[n]; }");
    project.write(
        "emit.cu.lua",
        r#"function emit(inputs, outputs)
            assert(inputs.word.value == 'say "hi"' and inputs.flag.value == true and #inputs.nothing.value == 0)
            assert(cuda.uint64(inputs.large).value == cuda.uint64(-1).value)
            assert(inputs.negative.value == -5 and inputs.levels.value[16] == 0.25 and inputs.ranks.value[16] == 15)
            local list = {}
            local function add(value)
                if type(value) == "table" then for _, item in ipairs(value) do add(item) end
                elseif type(value) == "boolean" then add(value and 1 or 0)
                else list[#list + 1] = value end
            end
            for _, name in ipairs { "small", "color", "turn", "matrix", "counts", "pairs", "ramp", "steps", "blink", "path" } do
                add(inputs[name].value)
            end
            local camera = rtx.product.cameras[1]
            add { rtx.product.resolution, camera.focalLength, camera.world_matrix }
            outputs.Out = cuda.empty({ #list }, cuda.double)
            local args = { cuda.int(#list), cuda.array(list, cuda.double), cuda.array(outputs.Out) }
            return cuda.kernel { args = args, block = { 1 }, grid = { 1 } }
        end"#,
    );
    let constants = [0.5, 1., 2., 3., 1., 2., 3., 4., 1., 2., 3., 4., 7., 4e9, 1., 2., 3., 4.];
    // The matrices are what Pixar's USD computes.
    let camera = |x: f64| [64., 32., 35., 0., 2., 0., 0., -2., 0., 0., 0., 0., 0., 2., 0., x, 12., 2., 1.];
    let expected = [
        [&constants[..], &[0., 1., 0., 0., 8.], &camera(1.)].concat(),
        [&constants[..], &[0.75, 1., 1., 1., 6.], &camera(2.)].concat(),
    ];

    let text = String::from_utf8(fixture("values.usda")).unwrap();
    let latin_1 = text.replace("// Every", "// Für every").replace('\n', "\r\n").chars().map(|it| it as u8).collect();
    for (name, contents) in [
        ("a.usda", fixture("values.usda")),
        ("a.usdc", fixture("values.usdc")),
        ("misnamed.usda", fixture("values.usdc")),
        ("LATIN.USDA", latin_1),
        ("wide.usda", format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("mac.usda", text.replace('\n', "\r").into()),
        ("bom.usd", format!("\u{feff}{text}").into()),
    ] {
        project.write(name, contents);
        project.succeeds(&format!("run {name} --output Out=o{{frame}}.npy --frames 2"));
        let rounded = |name: &str| project.numbers(name).iter().map(|it| (it * 1e6).round() / 1e6).collect::<Vec<_>>();
        assert_eq!([rounded("o0.npy"), rounded("o1.npy")], expected, "{name}");
    }
}

#[test]
fn a_package_holds_kernels_headers_scripts_and_assets() {
    let project = Project::new();
    let kernel =
        format!("#include \"../common/bias.h\"\n{}", project.text("gain.cu").replace("plus[i]", "plus[i] + BIAS"));
    let script = project.text("gain.cu.lua").replace("cuda.array(inputs.Plus)", "cuda.array(inputs.Plus, cuda.float)");
    let node = gain("z", "cu", 2.0, &["In"])
        .replace("@gain", "@k/gain")
        .replace("float in", "asset inputs:Plus = @t.bin@\nfloat in");
    let (layer, table) = (through(&[node]), [10_f32, 20.0, 30.0].map(f32::to_le_bytes).concat());
    let pack = |script: &str| {
        let files = [("k/gain.cu", kernel.as_bytes()), ("k/gain.cu.lua", script.as_bytes()), ("t.bin", &table)];
        package(&[&[("root.usda", layer.as_bytes()), ("common/bias.h", b"#define BIAS 100\n")], &files[..]].concat())
    };
    project.write("p.usdz", pack(&script));
    project.write("s.usda", "#usda 1.0\ndef \"Outer\" (references = @p.usdz@</Main>) {}");
    std::fs::create_dir(project.path("tmp")).unwrap();
    for scene in ["p.usdz", "s.usda"] {
        let mut run = project.command(&RUN.replace("s.usda", scene));
        // The first run has filled the cache, wherever the package was unpacked.
        run.env("TMPDIR", project.path("tmp")).envs((scene == "s.usda").then_some(("SPG_NVCC", "absent")));
        Outcome::of(&mut run).expect(0, &[]);
        assert_eq!(project.numbers("o.npy"), [112.0, 124.0, 136.0]);
        assert_eq!(project.path("tmp").read_dir().unwrap().count(), 0);
    }
    project.write("p.usdz", pack(&script.replace("cuda.int(", "cuda.float(")));
    project.fails(RUN, &["p.usdz/k/gain.cu.lua:5", "p.usdz/k/gain.cu:2"]);
    project.write("p.usdz", &pack(&script)[..200]);
    project.fails(&RUN.replace("s.usda", "p.usdz"), &["p.usdz", "damaged"]);
}

#[test]
fn the_past_is_zeros_at_first_and_after_a_change_of_shape() {
    let project = Project::new();
    for (frame, count) in [1, 1, 1, 2, 2, 2].into_iter().enumerate() {
        project.write_floats(&format!("in{frame}.npy"), &format!("{count},"), &vec![frame as f32 + 1.0; count]);
    }
    for (nodes, expected) in [
        (vec![gain("z", "cu", 100.0, &["In", "Past"]), var("Past", "In:-2", "")], [100., 200., 301., 400., 500., 604.]),
        (vec![gain("z", "slang", 1.0, &["In", "Past"]), var("Past", "Out:-1", "")], [1., 3., 6., 4., 9., 15.]),
        (
            vec![gain("a", "cu", 2.0, &["Past", "In"]), gain("z", "slang", 1.0, &["a"]), var("Past", "Out:-1", "")],
            [1., 4., 11., 4., 13., 32.],
        ),
        (
            vec![
                gain("a", "cu", 2.0, &["In"]),
                var("A", "A", "a"),
                var("Past", "A:-1", ""),
                gain("z", "cu", 1.0, &["Past"]),
            ],
            [0., 2., 4., 0., 8., 10.],
        ),
    ] {
        project.write("s.usda", through(&nodes));
        assert_eq!(frames(&project, "--buffer In=in{frame}.npy", 6), expected);
    }
    project.write("s.usda", through(&[gain("z", "cu", 1.0, &["Past"]), var("Past", "In:-9", "")]));
    project.fails(RUN, &["In:-9", "limit is 8"]);
}

#[test]
fn feedback_starts_from_zeros_of_the_outputs_own_dtype() {
    let project = Project::new();
    project.write("bytes.npy", npy("|u1", "3,", &[1, 2, 3]));
    project.write("gain.cu", project.text("gain.cu").replace("const float* in", "const unsigned char* in"));
    project.write("s.usda", through(&[gain("z", "cu", 0.5, &["In", "Past"]), var("Past", "Out:-1", "")]));
    assert_eq!(frames(&project, "--buffer In=bytes.npy --device cpu", 3), [0.5, 1.0, 1.5]);
}

#[test]
fn a_graph_may_publish_under_the_name_of_its_input() {
    let project = Project::new();
    project
        .write("s.usda", scene("In Out", &[var("In", "In", ""), var("Out", "In", "z"), gain("z", "cu", 2.0, &["In"])]));
    project.succeeds("run s.usda --buffer In=in.npy --output In=o.npy");
    assert_eq!(project.numbers("o.npy"), [2.0, 4.0, 6.0]);
}

#[test]
fn a_name_that_several_products_publish_needs_a_path_or_a_choice() {
    let project = Project::new();
    let prims = |factor: f32| [var("In", "In", ""), var("Out", "Out", "z"), gain("z", "cu", factor, &["In"])];
    let viewport = product("Viewport", "In", &[var("In", "In", "")]);
    project.write("s.usda", format!("#usda 1.0\n{viewport}{}", product("A", "Out", &prims(2.0))));
    project.succeeds(RUN);
    project.write("s.usda", project.text("s.usda") + &product("B", "Out", &prims(3.0)));
    project.fails(RUN, &["`/A`, `/B`", "--product"]);
    project.fails(&format!("{RUN} --product /C"), &["`/C`", "`/A`"]);
    project.succeeds(&format!("{RUN} --product /B"));
    assert_eq!(project.numbers("o.npy"), [3.0, 6.0, 9.0]);
    assert_eq!(project.succeeds("check s.usda --buffer In=4:float").stdout.matches("Out:").count(), 2);
    project.succeeds(&format!("{RUN} --product A --output /B/Out=b.npy"));
    assert_eq!([project.numbers("o.npy"), project.numbers("b.npy")], [[2.0, 4.0, 6.0], [3.0, 6.0, 9.0]]);
    project.fails(&format!("{RUN} --product A --output /B/Typo=b.npy"), &["no output `/B/Typo`", "`/B/Out`"]);
}

#[test]
fn one_run_fills_several_products() {
    let project = Project::new();
    let first = product("A", "Mid", &[var("In", "In", ""), var("Mid", "Mid", "z"), gain("z", "cu", 2.0, &["In"])]);
    let second = product("B", "Out", &[var("Out", "Out", "z"), gain("z", "cu", 10.0, &["../A/Mid"])]);
    project.write("s.usda", format!("#usda 1.0\n{first}{second}"));
    for choice in ["", "--product B"] {
        project.succeeds(&format!("{RUN} --output Mid=m.npy {choice}"));
        assert_eq!([project.numbers("m.npy"), project.numbers("o.npy")], [[2.0, 4.0, 6.0], [20.0, 40.0, 60.0]]);
    }
    project.fails(&format!("{RUN} --product A"), &["/A has no output `Out`"]);
}

#[test]
fn inputs_of_one_name_in_two_products_are_two_and_so_are_their_pasts() {
    let project = Project::new();
    project.write_floats("right.npy", "3,", &[5.0; 3]);
    let eye = [var("Eye", "Eye", ""), var("Past", "Eye:-1", "")];
    for (reads, expected) in [(["../Left/Eye", "Eye"], [105.0, 105.0]), (["../Left/Past", "Past"], [0.0, 105.0])] {
        let right = [&eye[..], &[var("Out", "Out", "z"), gain("z", "cu", 100.0, &reads)]].concat();
        let products = product("Left", "Eye", &eye) + &product("Right", "Eye Out", &right);
        project.write("s.usda", format!("#usda 1.0\n{products}"));
        assert_eq!(frames(&project, "--buffer /Left/Eye=in.npy --buffer /Right/Eye=right.npy", 2), expected);
        assert_eq!(frames(&project, "--buffer Eye=in.npy --buffer /Right/Eye=right.npy", 2), expected);
    }
    let run = "run s.usda --output Out=o.npy --frames 2 --buffer";
    project
        .succeeds(&format!("{run} Eye=in.npy"))
        .expect(0, &["warning: `Eye` feeds each of `/Left/Eye`, `/Right/Eye`"]);
    assert_eq!(project.numbers("o.npy"), [101.0, 202.0, 303.0]);
    project.fails(&format!("{run} /Left/Eye=in.npy"), &["nothing is given for the input `/Right/Eye`"]);
}

#[test]
fn loops_that_follow_or_cross_each_other_all_start_from_zeros() {
    let project = Project::new();
    let looped = |name: &str, inputs: &[&str]| {
        let upper = name.to_uppercase();
        var(&upper, &upper, name)
            + &var(&format!("Past{upper}"), &format!("{upper}:-1"), "")
            + &gain(name, "cu", 1.0, inputs)
    };
    for (nodes, expected) in [
        // Three running sums of 1.
        ([looped("a", &["In", "PastA"]), looped("b", &["a", "PastB"]), looped("z", &["b", "PastZ"])], [1., 4., 10.]),
        // a = 1 + b', b = a + z', z = b + a'.
        ([looped("a", &["In", "PastB"]), looped("b", &["a", "PastZ"]), looped("z", &["b", "PastA"])], [1., 4., 10.]),
        // a = 1 + z', b = a + b', z = b.
        ([looped("a", &["In", "PastZ"]), looped("b", &["a", "PastB"]), looped("z", &["b"])], [1., 3., 7.]),
    ] {
        project.write("s.usda", through(&nodes));
        assert_eq!(frames(&project, "--buffer In=in.npy", 3), expected);
    }
}

#[test]
fn a_script_waits_until_a_composite_has_a_past() {
    let project = Project::new();
    let script = project.text("gain.cu.lua").replace("inputs.In", "inputs.In.tensors.Range");
    project.write("gain.cu.lua", script.replacen("outputs)", "outputs) print('called in ' .. rtx.frameId)", 1));
    project.write(
        "s.usda",
        scene("Out", &[var("Old", "Scan:-2", ""), var("Out", "Out", "z"), gain("z", "cu", 2.0, &["Old"])]),
    );
    let said = project.succeeds("run s.usda --buffer Scan.Range=in.npy --output Out=o{frame}.npy --frames 3").stderr;
    assert!(said.matches("called in").count() == 1 && said.contains("called in 2"), "{said}");
    assert_eq!([project.numbers("o1.npy"), project.numbers("o2.npy")], [[0.0; 3], [2.0, 4.0, 6.0]]);
}

#[test]
fn any_attribute_is_set_by_its_path_and_a_file_can_stand_for_a_value() {
    let project = Project::new();
    let linked = "float inputs:gain.connect = </Eye.focalLength>\nuint64 inputs:Plus";
    let node = gain("z", "cu", 1.0, &["In"]).replace("float inputs:gain = 1", linked);
    project.write("s.usda", through(&[node]) + "def Camera \"Eye\" {}");
    assert_eq!(frames(&project, "--buffer In=in.npy", 1), [50.0]);
    assert_eq!(frames(&project, "--buffer In=in.npy --set /Eye.focalLength=35", 1), [35.0]);
    assert_eq!(frames(&project, "--buffer In=in.npy --set gain=2 --buffer z.Plus=in.npy", 1), [3.0]);
    project.fails(&format!("{RUN} --set /Eye.focal=35"), &["no such attribute", "`focalLength`"]);
    project.fails(&format!("{RUN} --set gain=high"), &["`float`", "`high` is not a number"]);
}

#[test]
fn what_is_ignored_draws_a_warning() {
    let project = Project::new();
    let good = through(&[gain("z", "cu", 2.0, &["In"])]);
    let clips = "(clips = { dictionary default = { asset[] assetPaths = [@clip.usda@] } })";
    let looping = "float inputs:gain.spline = { loop: (0, 2, 0, 1, 0), 0: 7; post linear, 1: 8 }\nfloat in";
    let clipped = good.replace("\"z\" {", &format!("\"z\" {clips} {{\nfloat[] inputs:Plus"));
    let rig = good.replace("\"z\" {", "\"z\" (inherits = </_Gain>\nvariantSets = \"v\") {");
    let chosen = "def \"Chosen\" (references = </Main>) { over \"z\" (variants = { string v = \"a\" }) {} }";
    let instance = "\ndef \"Asset\" { def \"Main\" (references = </Main>) {} }\n\
                    def \"Instance\" (instanceable = true\nreferences = </Asset>) { over \"Main\" { over \"z\" {} } }";
    project.write("rig.usda", rig + chosen + instance);
    let in_instance = "#usda 1.0\ndef \"Rig\" (instanceable = true\nreferences = @rig.usda@</Main>) { over \"z\" {} }\n\
                       class \"_Gain\" {\nfloat inputs:gain = 2\n}";
    let into_instance = "#usda 1.0\ndef \"Copy\" (references = @rig.usda@</Instance/Main>) {}";
    let twice =
        "#usda 1.0\ndef \"Main\" (references = [@rig.usda@</Main>, @rig.usda@</Chosen>]) {}\nclass \"_Gain\" {}";
    for (scene, words) in [
        (into_instance.into(), "it refers to /Instance/Main/z in an instance, and gets overrides"),
        (twice.into(), "the class /_Gain comes into it by two arcs"),
        (good.replace("float in", looping), "/Main/z.inputs:gain: its spline is ignored"),
        (in_instance.into(), "the scene's override of /_Gain is ignored inside /Rig"),
        (in_instance.replace("</Main>", "</Chosen>"), "a choice of variant may be ignored inside /Rig"),
        (clipped, "/Main/z.inputs:Plus: value clips are ignored"),
    ] {
        project.write("s.usda", scene);
        project.succeeds(RUN).expect(0, &[words]);
        assert_eq!(project.numbers("o.npy"), [2.0, 4.0, 6.0]);
    }
}

#[test]
fn a_layer_is_read_in_one_encoding() {
    let project = Project::new();
    project.write("größe.usda", through(&[gain("z", "cu", 2.0, &["In"])]));
    let latin_1 = b"#usda 1.0\n(subLayers = [@gr\xf6\xdfe.usda@])\n# \xa9 2024\n".to_vec();
    let marked = ["\u{feff}#usda 1.0\n(subLayers = [@größe.usda@])\n".as_bytes(), b"# \xa9 2024\n"].concat();
    for layer in [latin_1, marked] {
        project.write("s.usda", layer);
        assert_eq!(frames(&project, "--buffer In=in.npy", 1), [2.0]);
    }
}

#[test]
fn a_kernel_may_be_named_in_a_package_by_a_file_uri_or_by_an_expression() {
    let project = Project::new();
    let files = [("gain.cu", &project.read("gain.cu")[..]), ("gain.cu.lua", &project.read("gain.cu.lua"))];
    project.write("p.usdz", package(&[&[("root.usda", &b"#usda 1.0"[..])], &files[..]].concat()));
    let uri = format!("file://{}", project.path("gain.cu").display()).replace(' ', "%20");
    let good = through(&[gain("z", "cu", 2.0, &["In"])]);
    let good = good.replace("1.0\n", "1.0\n(expressionVariables = { string KIND = \"cu\" })\n");
    for name in ["p.usdz[gain.cu]", &uri, "`\"./gain.${KIND}\"`"] {
        project.write("s.usda", good.replace("@gain.cu@", &format!("@{name}@")));
        assert_eq!(frames(&project, "--buffer In=in.npy", 1), [2.0], "{name}");
    }
}

#[test]
fn built_ins_run_in_whichever_language_has_a_compiler() {
    let project = Project::new();
    let built_in = |name: &str, id: &str, ports: &str| {
        format!("def Shader \"{name}\" {{\ntoken info:id = \"spg:rtx.spg.stdlib/{id}\"\n{ports}\n}}\n")
    };
    let input = "<../In.omni:rtx:aov>";
    let nodes = [
        built_in("a", "Add", &format!("opaque inputs:A.connect = {input}\nopaque inputs:B.connect = {input}")),
        built_in(
            "b",
            "Multiply",
            &format!("opaque inputs:A.connect = <../a.outputs:Result>\nopaque inputs:B.connect = {input}"),
        ),
        built_in("c", "Scale", "opaque inputs:Input.connect = <../b.outputs:Result>\nfloat inputs:scaleY = 2"),
        built_in(
            "z",
            "Swizzle",
            "opaque inputs:Input.connect = <../c.outputs:Output>\ntoken inputs:swizzle = \"YX01\"",
        ),
    ];
    project.write("s.usda", through(&nodes).replace("z.outputs:Out", "z.outputs:Output"));
    project.write("rgba.npy", npy("|u1", "1, 2, 4", &[51, 200, 9, 9, 51, 200, 9, 9]));
    project.write("pairs.npy", npy("|u1", "1, 2, 2", &[51, 200, 51, 200]));
    for (missing, api) in [("SPG_SLANGC", "CUDA"), ("SPG_NVCC", "Vulkan")] {
        for (file, pixel) in [("rgba.npy", &[200.0, 20.0, 0.0, 255.0][..]), ("pairs.npy", &[200.0, 20.0])] {
            let mut run = project.command(&format!("run s.usda --texture In={file} --output Out=o.npy"));
            if api == "Vulkan" {
                // The shared cache would stand in for nvcc.
                run.env("SPG_CACHE_DIR", project.path("cache")).env(missing, "absent");
            }
            Outcome::of(&mut run).expect(0, &[api]);
            assert_eq!(
                (project.array("o.npy").shape, project.numbers("o.npy")),
                (vec![2, 1, pixel.len()], pixel.repeat(2))
            );
        }
    }
}

#[test]
fn mistakes_in_a_scene_are_named_with_their_fix() {
    let project = Project::new();
    let good = through(&[gain("z", "cu", 1.0, &["In"])]);
    let cycle =
        through(&[gain("z", "cu", 1.0, &["b"]), gain("a", "cu", 1.0, &["In", "b"]), gain("b", "cu", 1.0, &["a"])]);
    for (scene, words) in [
        (cycle, &["cycle: /Main/a -> /Main/b -> /Main/a", ":-1"][..]),
        (good.replace("<../z.", "<../y."), &["/Main/Out", "no active prim /Main/y"]),
        (good.replace("z.outputs:Out", "z.outputs:Typo"), &["no output `Typo`", "`Out`"]),
        (good.replace("z.outputs:Out", "Out.omni:rtx:aov"), &["cycle", "/Main/Out"]),
        (good.replace(", <Out>", ""), &["add </Main/Out> to its orderedVars"]),
        (good.replace("<In>", "<Gone>"), &["/Main/Gone", "orderedVars"]),
        (good.replace("@gain.cu@", "@gone.cu@"), &["/Main/z", "gone.cu"]),
        (good.replace("= \"gain\"", "= \"loss\""), &["/Main/z", "`loss`", "`gain`"]),
        (good.replace("asset info:spg:sourceAsset = @gain.cu@", "token info:id = \"x\""), &["id `x`", "stdlib/Add"]),
        (good.replace("float inputs:gain = 1", "float3 inputs:gain = (1, 2)"), &["s.usda:15", "3 numbers"]),
        (
            good.replace("<../z.", "<../Paint/z.").replace("def Shader", "def Material \"Paint\" {\ndef Shader") + "}",
            &["/Main/Paint/z is under a Material"],
        ),
        (good.replace("RenderProduct", "Scope"), &["no RenderProduct"]),
        (good[..good.len() - 3].into(), &["s.usda:", "ends early"]),
        ("<html>".into(), &["not a USD layer"]),
    ] {
        project.write("s.usda", scene);
        project.fails(RUN, words);
    }
    project.write(
        "s.usda",
        good.replace("\"In\"\nopaque", "\"Cloud\"\ntoken[] channels = [\"Coordinates\", \"Counts\"]\nopaque"),
    );
    project.fails(RUN, &["no input `In`", "--buffer Cloud.Coordinates=FILE --buffer Cloud.Counts=FILE"]);
    assert!(!project.path("o.npy").exists());
}
