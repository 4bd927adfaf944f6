//! A folder to run the command in.

use std::path::{Path, PathBuf};
use std::process::Command;

use half::f16;
use tempfile::TempDir;

pub(crate) struct Project(TempDir);

pub(crate) struct Outcome {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// A `.npy` file in C order.
#[derive(Debug, PartialEq)]
pub(crate) struct Array {
    pub(crate) descr: String,
    pub(crate) shape: Vec<usize>,
    pub(crate) numbers: Vec<f64>,
}

/// `Out[i] = In[i] * gain + Plus[i]`, in both languages. `Plus` is optional.
const GAIN: [(&str, &str); 4] = [
    (
        "gain.cu",
        r#"extern "C" __global__ void gain(int count, float factor, const float* in, const float* plus, float* out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) out[i] = in[i] * factor + plus[i];
}"#,
    ),
    (
        "gain.cu.lua",
        r#"function gain(inputs, outputs)
    local count = inputs.In.shape[1]
    outputs.Out = cuda.empty({ count }, cuda.float)
    local plus = inputs.Plus and cuda.array(inputs.Plus) or cuda.zeros({ count }, cuda.float)
    return cuda.kernel { args = { cuda.int(count), cuda.float(inputs.gain), cuda.array(inputs.In), plus, cuda.array(outputs.Out) } }
end"#,
    ),
    (
        "gain.slang",
        r#"struct Values { int count; float factor; };
ParameterBlock<Values> values;
StructuredBuffer<float> input;
StructuredBuffer<float> plus;
RWStructuredBuffer<float> output;
[shader("compute")] [numthreads(64, 1, 1)]
void gain(uint i : SV_DispatchThreadID) {
    if (i < values.count) output[i] = input[i] * values.factor + plus[i];
}"#,
    ),
    (
        "gain.slang.lua",
        r#"function gain(inputs, outputs)
    local count = inputs.In.shape[1]
    outputs.Out = slang.empty({ count }, slang.float)
    return slang.compute { bind = {
        slang.ParameterBlock(slang.int(count), slang.float(inputs.gain)),
        slang.StructuredBuffer(inputs.In),
        slang.StructuredBuffer(inputs.Plus or slang.zeros({ count }, slang.float)),
        slang.RWStructuredBuffer(outputs.Out),
    } }
end"#,
    ),
];

pub(crate) fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(name)).unwrap()
}

/// A scene of one product, whose `orderedVars` are `wanted`.
pub(crate) fn scene(wanted: &str, prims: &[String]) -> String {
    format!("#usda 1.0\n{}", product("Main", wanted, prims))
}

pub(crate) fn product(name: &str, wanted: &str, prims: &[String]) -> String {
    let wanted: Vec<String> = wanted.split(' ').map(|var| format!("<{var}>")).collect();
    format!("def RenderProduct \"{name}\" {{\nrel orderedVars = [{}]\n{}}}\n", wanted.join(", "), prims.concat())
}

/// A RenderVar that publishes the output `Out` of the node `from`, if that is not empty.
pub(crate) fn var(name: &str, source_name: &str, from: &str) -> String {
    let connection = if from.is_empty() { String::new() } else { format!(".connect = <../{from}.outputs:Out>") };
    format!("def RenderVar \"{name}\" {{\nstring sourceName = \"{source_name}\"\nopaque omni:rtx:aov{connection}\n}}\n")
}

/// A node of `gain.cu` or `gain.slang`. An input that starts in lower case is a node, and any other a RenderVar.
pub(crate) fn gain(name: &str, extension: &str, factor: f32, inputs: &[&str]) -> String {
    let connect = |(port, from): (&&str, &&str)| {
        let property = if from.starts_with(char::is_lowercase) { "outputs:Out" } else { "omni:rtx:aov" };
        format!("opaque inputs:{port}.connect = <../{from}.{property}>\n")
    };
    format!(
        "def Shader \"{name}\" {{\nasset info:spg:sourceAsset = @gain.{extension}@\n\
         token info:spg:sourceAsset:subIdentifier = \"gain\"\nfloat inputs:gain = {factor}\nopaque outputs:Out\n{}}}\n",
        ["In", "Plus"].iter().zip(inputs).map(connect).collect::<String>()
    )
}

pub(crate) fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

impl Project {
    /// Holds the `gain` kernels, and `in.npy` with the floats 1, 2 and 3.
    pub(crate) fn new() -> Self {
        let project = Self(TempDir::with_prefix("spg café ").unwrap());
        GAIN.iter().for_each(|(name, text)| project.write(name, text));
        project.write_floats("in.npy", "3,", &[1.0, 2.0, 3.0]);
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn write_floats(&self, name: &str, shape: &str, floats: &[f32]) {
        self.write(name, npy("<f4", shape, &floats.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>()));
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.0.path().read_dir().unwrap().map(|it| it.unwrap().file_name().display().to_string()).collect();
        names.sort();
        names
    }

    pub(crate) fn array(&self, name: &str) -> Array {
        let bytes = self.read(name);
        let (header, data) = bytes[10..].split_at(u16::from_le_bytes([bytes[8], bytes[9]]).into());
        let header = str::from_utf8(header).unwrap();
        let descr = header.split('\'').nth(3).unwrap()[1..].to_owned();
        let shape =
            header.split(['(', ')']).nth(1).unwrap().split(',').filter_map(|it| it.trim().parse().ok()).collect();
        let number = |it: &[u8]| match &*descr {
            "u1" => it[0].into(),
            "u2" => u16::from_le_bytes(it.try_into().unwrap()).into(),
            "u4" => u32::from_le_bytes(it.try_into().unwrap()).into(),
            "u8" => u64::from_le_bytes(it.try_into().unwrap()) as f64,
            "i4" => i32::from_le_bytes(it.try_into().unwrap()).into(),
            "f2" => f16::from_le_bytes(it.try_into().unwrap()).into(),
            "f4" => f32::from_le_bytes(it.try_into().unwrap()).into(),
            _ => f64::from_le_bytes(it.try_into().unwrap()),
        };
        Array { numbers: data.chunks(descr[1..].parse().unwrap()).map(number).collect(), descr, shape }
    }

    pub(crate) fn numbers(&self, name: &str) -> Vec<f64> {
        self.array(name).numbers
    }

    /// The command with these space-separated arguments.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spg"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    #[track_caller]
    pub(crate) fn succeeds(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments)).expect(0, &[])
    }

    #[track_caller]
    pub(crate) fn fails(&self, arguments: &str, words: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments)).expect(1, words)
    }
}

impl Outcome {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }

    /// Checks the exit code, and that standard error has all of `words` and no trace of a panic.
    #[track_caller]
    pub(crate) fn expect(self, code: i32, words: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        for word in words {
            assert!(self.stderr.contains(word), "no `{word}` in: {}", self.stderr);
        }
        self
    }
}
