//! What a script reads from a stage, against what OpenUSD read from it for tests/usd/record.py.
//!
//! `SPG_USD_FOLDER` names another folder of recorded scenes, each of which refers to parts/probe.usda as these do.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use spg::script::{Level, Limits, Scene};
use spg::{Buffer, Cuda, Device, DeviceChoice, Graph};

const FRAMES: usize = 16;

/// The value in each frame, by prim and attribute. The last one stays.
type Answers = BTreeMap<(String, String), Vec<Value>>;

fn recorded(scene: &Path) -> Answers {
    let text = std::fs::read_to_string(scene.with_extension("jsonl")).unwrap();
    let text = text.replace("$FOLDER", scene.parent().unwrap().to_str().unwrap());
    let lines = text.lines().map(|line| serde_json::from_str::<Vec<Value>>(line).unwrap());
    lines.map(|line| (key(&line), line[2..].to_vec())).collect()
}

fn key(line: &[Value]) -> (String, String) {
    (line[0].as_str().unwrap().to_owned(), line[1].as_str().unwrap().to_owned())
}

/// Runs the probe on `prims`.
fn probed(scene: &Path, prims: &BTreeSet<&str>) -> spg::Result<Answers> {
    let messages = Arc::new(Mutex::new(Vec::new()));
    let sink = messages.clone();
    let mut limits = Limits::default();
    limits.instructions = 1 << 32;
    limits.memory_bytes = 1 << 30;
    limits.log_bytes = 1 << 30;
    limits.time = Duration::from_secs(60);
    let scene = Scene::open(scene)?.limits(limits).log(move |message| sink.lock().unwrap().push(message.clone()));
    let mut answers = Answers::from([(("/".into(), "products".into()), vec![json!(Vec::from_iter(scene.products()))])]);

    // The script takes the paths from the names of a composite's parameters.
    let params = prims.iter().map(|&path| (path.into(), spg::named::Value::Token("".into()))).collect();
    let questions = spg::named::AnyComposite { params, ..Default::default() };
    let mut graph = Graph::new(&Device::<Cuda>::open(DeviceChoice::Cpu)?);
    let port = graph.input("questions");
    graph.feed(port, &questions)?;
    let outputs = scene.product("/Probe").input("Questions", port).add_to(&mut graph)?;
    let done: spg::Port<Buffer<f32, Cuda>> = outputs.port(&mut graph, "Done")?;
    graph.output(done);

    for frame in 0..FRAMES {
        graph.run()?;
        for message in messages.lock().unwrap().drain(..) {
            let text = message.to_string();
            if message.level() == Level::Warning {
                continue;
            }
            let line: Vec<Value> = serde_json::from_str(&text[text.find("[\"/").unwrap()..]).unwrap();
            answers.entry(key(&line)).or_insert(vec![Value::Null; FRAMES])[frame] = line[2].clone();
        }
    }
    Ok(answers)
}

/// USD rounds at each step of its arithmetic on floats and halves, and spg once.
fn is_close(read: &Value, expected: &Value, tolerance: f64) -> bool {
    match (read, expected) {
        (Value::Array(read), Value::Array(expected)) => {
            read.len() == expected.len() && read.iter().zip(expected).all(|(a, b)| is_close(a, b, tolerance))
        }
        (Value::Number(read), Value::Number(expected)) if read.is_f64() && expected.is_f64() => {
            let [read, expected] = [read, expected].map(|number| number.as_f64().unwrap());
            (read - expected).abs() <= tolerance * expected.abs().max(1.0)
        }
        _ => read == expected,
    }
}

fn differences(scene: &Path) -> Vec<String> {
    let expected = recorded(scene);
    let prims = expected.keys().map(|(prim, _)| prim.as_str()).filter(|prim| *prim != "/").collect();
    let read = match probed(scene, &prims) {
        Ok(answers) => answers,
        Err(error) => return vec![format!("{}: {error}", scene.display())],
    };
    let difference = |key: &(String, String)| {
        let at = |answers: &Answers, frame: usize| {
            answers.get(key).map_or(Value::Null, |values| values[frame.min(values.len() - 1)].clone())
        };
        // A curve that USD must keep from running backwards is nearly upright, which magnifies any error.
        let tolerance = if matches!(&*key.1, "halves" | "regressive") { 1e-3 } else { 2e-6 };
        let frame = (0..FRAMES).find(|&frame| !is_close(&at(&read, frame), &at(&expected, frame), tolerance))?;
        let (read, expected) = (at(&read, frame), at(&expected, frame));
        Some(format!("{} {}.{} in frame {frame}: {read}, not {expected}", scene.display(), key.0, key.1))
    };
    let keys: BTreeSet<_> = read.keys().chain(expected.keys()).collect();
    keys.into_iter().filter_map(difference).collect()
}

fn own_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/usd")
}

#[test]
fn a_script_reads_what_openusd_reads_from_text_and_binary_layers() {
    let folder = std::env::var_os("SPG_USD_FOLDER").map_or_else(own_folder, PathBuf::from);
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut scenes: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|it| it == "usda" || it == "usdc")).collect();
    scenes.sort();
    assert!(!scenes.is_empty());
    let differences: Vec<String> = scenes.iter().flat_map(|scene| differences(scene)).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
