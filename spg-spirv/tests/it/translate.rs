//! The PTX that a GPU gets. The simulator's differs, since it reports overruns.

use std::path::Path;
use std::process::Command;

use spg_abi::{Code, Interface};
use spg_build::internal::{Compiler, Options};
use spg_build::tools::Tool;
use spg_sim::{Access, Binding, Launch, Memory, Module, Resource};
use spg_spirv::ptx::{Bound, Overrun, Parameter, Shader, Variant};

use crate::exercise::translate;

const EDGES: &str = "../tests/kernels/both_apis/edges.slang";
const FILES: [&str; 5] = [
    EDGES,
    "../tests/kernels/both_apis/waves.slang",
    "../tests/it/both_apis/operations.slang",
    "tests/it/everything.slang",
    "tests/it/atomics.slang",
];

fn entries(file: &str) -> Vec<(Vec<u8>, Interface)> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    let compiled = Compiler::new(Options::default()).compile(&path).unwrap();
    let spirv = |code: &Code| if let Code::Spirv(code) = code { code.to_vec() } else { panic!("not SPIR-V") };
    compiled.entries.into_iter().map(|entry| (spirv(&entry.code), entry.interface)).collect()
}

#[test]
fn nvcc_assembles_what_is_written() {
    let (nvcc, folder) = (Tool::Nvcc.find().unwrap(), tempfile::tempdir().unwrap());
    for file in FILES {
        for (index, (code, interface)) in entries(file).iter().enumerate() {
            let ptx = translate(code, interface, index % 2 == 0, Overrun::Skipped).unwrap();
            std::fs::write(folder.path().join("k.ptx"), ptx).unwrap();
            let output = Command::new(&nvcc).args(["-cubin", "k.ptx"]).current_dir(&folder).output().unwrap();
            assert!(output.status.success(), "{}: {}", interface.name, String::from_utf8_lossy(&output.stderr));
        }
    }
}

/// The simulator would refuse any access that got past its guard.
#[test]
fn an_overrun_is_skipped() {
    let entries = entries(EDGES);
    let (code, interface) = entries.iter().find(|(_, interface)| interface.name == "reach").unwrap();
    let bound = vec![Bound::Buffer { odd_bytes: 0 }; interface.slots().len()];
    let variant = Variant { bound: &bound, folds_grid: false, overrun: Overrun::Skipped };
    let kernel = Shader::new(code, interface).unwrap().translate(variant).unwrap();
    let program = Module::load(&kernel.ptx).unwrap().kernel(&kernel.interface.symbol).unwrap();
    let offset = |name| interface.params.iter().find(|it| it.name == name).unwrap().offset;

    for (which, at) in (0..6_u32).flat_map(|which| [4, -1, 1 << 30, i32::MIN].map(|at| (which, at))) {
        let mut params = vec![0; kernel.interface.data_size];
        params[offset("which")..][..4].copy_from_slice(&which.to_le_bytes());
        params[offset("at")..][..4].copy_from_slice(&at.to_le_bytes());
        let buffers = [16, 16, 32, 8].map(|size| (Memory::new(size).unwrap(), size));
        buffers.iter().for_each(|(memory, size)| memory.write(0, &vec![1; *size]).unwrap());
        let mut bindings = Vec::new();
        for (&parameter, field) in kernel.parameters.iter().zip(&kernel.interface.params) {
            if let Parameter::Buffer { slot, .. } = parameter {
                let (memory, size) = &buffers[slot];
                let resource = Resource::Buffer { memory, range: 0..*size, access: Access::Write };
                bindings.push(Binding { name: &field.name, offset: Some(field.offset), resource });
            } else if let Parameter::Length { slot, stride, .. } = parameter {
                params[field.offset] = (buffers[slot].1 / stride) as u8;
            }
        }
        program.launch(&Launch { params: &params, bindings: &bindings, ..Launch::default() }).unwrap();
        let [from, to, rows, seen] = buffers.map(|(memory, size)| {
            let mut bytes = vec![0; size];
            memory.read(0, &mut bytes).map(|()| bytes).unwrap()
        });
        assert!([from, to, rows].concat().iter().all(|&byte| byte == 1), "{which}, {at}");
        assert_eq!(seen[..4], [u8::from(!matches!(which, 0 | 5)); 4], "{which}, {at}");
    }
}

#[test]
fn only_an_index_that_may_leave_its_array_is_checked() {
    let (code, interface) = &entries("tests/it/constants.slang")[1];
    let ptx = translate(code, interface, false, Overrun::Skipped).unwrap();
    let is_checked = ptx.lines().filter(|line| line.contains(".shared.b32")).map(|line| line.contains('@'));
    assert_eq!(is_checked.collect::<Vec<_>>(), [false, true, false, true, true], "{ptx}");
}

#[test]
fn constants_decide_branches_and_unroll_loops() {
    let (code, interface) = &entries("tests/it/constants.slang")[0];
    let ptx = translate(code, interface, false, Overrun::Skipped).unwrap();
    assert_eq!(ptx.matches("ld.global").count(), 5, "{ptx}");
    assert!(["bra ", ".local", "sqrt"].iter().all(|word| !ptx.contains(word)), "{ptx}");
}
