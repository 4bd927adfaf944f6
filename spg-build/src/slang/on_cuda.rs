//! Which shaders can run on CUDA. They are translated as they are launched, so this only tries that out.

use spg_abi::{ApiKind, Code, Interface, Language, ResourceKind};
use spg_spirv::ptx::Shader;

use super::own_interfaces;
use crate::compiled::{Compiled, Entry};

/// Gives the entry points that can run on CUDA that API, and warns of the others.
pub(crate) fn admitted(mut compiled: Compiled) -> Compiled {
    if compiled.language != Language::Slang {
        return compiled;
    }
    for (own, Entry { interface, code }) in own_interfaces(&compiled.entries).iter().zip(&mut compiled.entries) {
        match obstacle(code, own) {
            None => interface.run_slang_on(ApiKind::Cuda),
            Some(cause) => {
                compiled.warnings.push(format!("{}: `{}` runs only on Vulkan: {cause}", own.location, own.name))
            }
        }
    }
    compiled
}

fn obstacle(code: &Code, interface: &Interface) -> Option<String> {
    let Code::Spirv(spirv) = code else { return None };
    if interface.slots().iter().all(|slot| slot.ty.kind == ResourceKind::Sampler) {
        return Some("a launch struct takes its API from its resources; give it one, or launch it by name".into());
    }
    Shader::new(spirv, interface).err().map(|error| format!("{error}; {}", error.help()))
}
