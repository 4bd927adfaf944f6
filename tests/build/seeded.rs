//! The kernels and the test cases for random struct layouts.
//!
//! Each kernel reads every number of one struct twice, from an argument and from the second element of a buffer. It
//! also copies that element to the first, for the host to decode.

use crate::layouts::{Inventor, Language};

const CUDA_CASES: usize = 24;
/// Each costs a run of slangc.
const SLANG_CASES: usize = 10;

/// The name and text of each file.
pub(crate) fn files(seed: u64) -> [(&'static str, String); 4] {
    let (cuda, cuda_cases) = language(Language::Cuda, CUDA_CASES, seed);
    let (slang, slang_cases) = language(Language::Slang, SLANG_CASES, seed);
    let cuda = format!("#include <cuda_fp16.h>\n{cuda}");
    [("seeded.cu", cuda), ("cuda_cases.rs", cuda_cases), ("seeded.slang", slang), ("slang_cases.rs", slang_cases)]
}

fn language(language: Language, cases: usize, seed: u64) -> (String, String) {
    let mut inventor = Inventor::new(language, seed);
    let (mut kernels, mut tests) = (String::new(), String::new());
    for case in 0..cases {
        let structure = inventor.structure(0);
        let mut leaves = Vec::new();
        let value = inventor.fill(&structure, "value", &mut leaves);
        let stored = inventor.fill(&structure, "list[1]", &mut leaves);
        let reads =
            leaves.iter().enumerate().map(|(index, (path, _))| format!("    numbers[{index}] = (float){path};\n"));
        let head = signature(language, case, &structure.name);
        kernels += &format!("{head} {{\n{}    list[0] = list[1];\n}}\n", reads.collect::<String>());
        let numbers: Vec<i32> = leaves.iter().map(|leaf| leaf.1).collect();
        tests += &format!("case!(case{case}, Case{case}, {value}, {stored}, {numbers:?});\n");
    }
    (inventor.definitions + &kernels, tests)
}

fn signature(language: Language, case: usize, ty: &str) -> String {
    let block = ["ConstantBuffer", "ParameterBlock"][case % 2];
    match language {
        Language::Cuda => format!("__global__ void case{case}({ty} value, {ty}* list, float* numbers)"),
        Language::Slang => format!(
            "[numthreads(1, 1, 1)]\nvoid case{case}(uniform {block}<{ty}> value, \
             uniform RWStructuredBuffer<{ty}> list, uniform RWStructuredBuffer<float> numbers)"
        ),
    }
}
