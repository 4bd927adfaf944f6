//! Loading code, and saying why it does not fit this GPU or driver.

use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::{Arc, Weak};

use cudarc::driver::sys::{self, CUfunction_attribute as Attribute, CUjit_option as JitOption, CUresult};
use cudarc::driver::{DriverError, result};
use parking_lot::Mutex;
use spg_abi::{Code, Interface};

use super::context::{Context, LaunchedKernel, describe};
use super::driver::Handle;
use crate::backend::simulator::stack_bytes;
use crate::base::{Error, ErrorKind, KernelLimits, Result};
use crate::untyped::{Original, own};

pub(super) struct Module(Arc<Loaded>);

struct Loaded {
    context: Arc<Context>,
    raw: Handle<sys::CUmod_st>,
    followers: Mutex<Vec<Follower>>,
    /// The modules whose variables it uses.
    _originals: Vec<Arc<Loaded>>,
}

/// Another module's copy of a `__constant__` variable.
struct Follower {
    module: Weak<Loaded>,
    original: sys::CUdeviceptr,
    address: sys::CUdeviceptr,
}

pub(super) struct Function {
    pub(super) raw: Handle<sys::CUfunc_st>,
    /// The size of its arguments, if the driver can take them in one piece, which is the quicker way.
    pub(super) packed_bytes: Option<usize>,
    pub(super) suspect: Arc<LaunchedKernel>,
}

impl Module {
    pub(super) fn load(context: &Arc<Context>, code: &Code) -> Result<Self> {
        load_code(context, code).map(|raw| Self::new(context, raw, Vec::new()))
    }

    fn new(context: &Arc<Context>, raw: sys::CUmodule, originals: Vec<Arc<Loaded>>) -> Self {
        Self(Arc::new(Loaded {
            context: context.clone(),
            raw: Handle(raw),
            followers: Mutex::default(),
            _originals: originals,
        }))
    }

    pub(super) fn function(&self, symbol: &str) -> Result<sys::CUfunction> {
        // SAFETY: the module is loaded.
        let found = unsafe { result::module::get_function(self.0.raw.0, c_string(symbol)?) };
        if found == Err(DriverError(CUresult::CUDA_ERROR_NOT_FOUND)) {
            return Err(Error::new(ErrorKind::Unsupported, "the code for this GPU does not have it")
                .with_help("see what its source asks of `__CUDA_ARCH__`, and name this GPU in SPG_CUDA_ARCH"));
        }
        self.0.context.check(found, "find the kernel")
    }

    /// The address and size of a `__device__` or `__constant__` variable.
    pub(super) fn variable(&self, symbol: &str) -> Result<(sys::CUdeviceptr, usize)> {
        let (mut address, mut size) = (0, 0);
        // SAFETY: the pointers are to live locals.
        let found =
            unsafe { sys::cuModuleGetGlobal_v2(&mut address, &mut size, self.0.raw.0, c_string(symbol)?.as_ptr()) };
        self.0.context.call(found, "find a constant").map(|()| (address, size))
    }

    /// Fills a `__constant__` variable, in the stream's order.
    pub(super) fn set_variable(&self, symbol: &str, bytes: &[u8]) -> Result<()> {
        let (context, (address, size)) = (&self.0.context, self.variable(symbol)?);
        if size != bytes.len() {
            return Err(Error::invalid(format!("the constant `{symbol}` has {size} bytes, but got {}", bytes.len())));
        }
        let mut followers = self.0.followers.lock();
        followers.retain(|follower| follower.module.strong_count() > 0);
        let copies = followers.iter().filter(|follower| follower.original == address);
        let mut copies = copies.filter_map(|follower| Some((follower.module.upgrade()?, follower.address)));
        // SAFETY: the sizes agree, and the driver has taken pageable bytes when it returns.
        let set =
            |to| context.check(unsafe { result::memcpy_htod_async(to, bytes, context.raw_stream()) }, "set a constant");
        set(address).and_then(|()| copies.try_for_each(|(_loaded, address)| set(address)))
    }

    /// Loads PTX that keeps the originals loaded, and whose constants always hold what theirs do.
    pub(super) fn load_beside(context: &Arc<Context>, ptx: String, originals: &[Original<'_>]) -> Result<Self> {
        let kept = originals.iter().map(|original| own::<Self>(original.module).0.clone()).collect();
        // Whatever the linker refuses, the loader explains.
        let linked = link(&ptx).and_then(|cubin| load_image(&cubin).ok());
        let loaded = Self::new(context, linked.map_or_else(|| load_code(context, &Code::from_ptx(ptx)), Ok)?, kept);
        originals.iter().try_for_each(|original| own::<Self>(original.module).lead(&loaded, original.constants))?;
        Ok(loaded)
    }

    fn lead(&self, loaded: &Self, constants: &[[String; 2]]) -> Result<()> {
        let (context, mut followers) = (&self.0.context, self.0.followers.lock());
        for [symbol, copy] in constants {
            let ((original, size), (address, own_size)) = (self.variable(symbol)?, loaded.variable(copy)?);
            if size != own_size {
                return Err(Error::new(ErrorKind::Unsupported, format!("`{symbol}` has another size in its PTX")));
            }
            // SAFETY: both have that size, and neither is unloaded before the stream is done.
            let copied = unsafe { result::memcpy_dtod_async(address, original, size, context.raw_stream()) };
            context.check(copied, "copy a constant")?;
            followers.push(Follower { module: Arc::downgrade(&loaded.0), original, address });
        }
        Ok(())
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: the GPU is done with it, and its kernels kept it alive.
        self.raw.retire(&self.context.retired, |module| _ = unsafe { sys::cuModuleUnload(module) });
    }
}

impl Function {
    pub(super) fn load(module: &Module, interface: &Interface) -> Result<(Self, KernelLimits)> {
        let context = &module.0.context;
        let raw = module.function(&interface.symbol)?;
        let ask = |attribute| -> Result<usize> {
            // SAFETY: the function was just found.
            Ok(context
                .check(unsafe { result::function::get_function_attribute(raw, attribute) }, "ask a kernel's limits")?
                .try_into()?)
        };
        let shared =
            context.attribute(sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
        let limits = KernelLimits {
            threads: ask(Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?.try_into()?,
            dynamic_shared_bytes: shared.saturating_sub(ask(Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?),
        };
        let opt_in = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: as above. Without this a launch gets at most 48 KB; it costs launches that ask for less nothing.
        let allowed = unsafe { sys::cuFuncSetAttribute(raw, opt_in, limits.dynamic_shared_bytes.try_into()?) };
        context.call(allowed, "allow shared memory")?;
        if interface.stack_grows {
            reserve_stack(context, ask(Attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?)?;
        }
        let suspect = context.register(format!("`{}` ({})", interface.name, interface.location));
        Ok((Self { raw: Handle(raw), packed_bytes: packed_bytes(interface), suspect }, limits))
    }
}

/// Up to the end of the last parameter, since the driver refuses trailing padding.
fn packed_bytes(Interface { params, .. }: &Interface) -> Option<usize> {
    // Only the driver knows where a parameter aligned above 16 bytes goes: that depends on the GPU.
    let may_be_overaligned = params.iter().any(|param| param.ty.size().is_multiple_of(32));
    params.iter().map(|param| param.offset + param.ty.size()).max().filter(|_| !may_be_overaligned)
}

/// Makes each thread's stack hold a kernel's own `frame` and its calls. It never shrinks, since others may need it.
fn reserve_stack(context: &Context, frame: usize) -> Result<()> {
    // Devices on one GPU share the limit.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _alone = ONE_AT_A_TIME.lock();
    let limit = sys::CUlimit::CU_LIMIT_STACK_SIZE;
    let present = context.check(result::ctx::get_limit(limit), "ask the size of the stack")?;
    let mut calls = stack_bytes()?;
    while calls > present.saturating_sub(frame) {
        match result::ctx::set_limit(limit, frame.saturating_add(calls)) {
            Err(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY | CUresult::CUDA_ERROR_INVALID_VALUE)) => {
                let message = format!("the GPU has no room for {calls} bytes of stack for each thread");
                // Whoever asks for more than the default needs it.
                if calls > spg_sim::Checks::default().stack_bytes {
                    return Err(Error::new(ErrorKind::OutOfMemory, message).with_help("lower SPG_STACK_BYTES"));
                }
                // Shallow recursion must still run on a GPU that is nearly full.
                tracing::warn!("{message}, so deep recursion may lose it");
                calls /= 2;
            }
            outcome => return context.check(outcome, "enlarge the stack"),
        }
    }
    Ok(())
}

fn load_code(context: &Context, code: &Code) -> Result<sys::CUmodule> {
    let Code::Cuda { binary, architectures, ptx, newer_ptx } = code else {
        return Err(Error::invalid("CUDA cannot load SPIR-V").with_help("use a Vulkan device"));
    };
    let mut refusal = (CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU, String::new());
    // The driver refuses PTX for a later GPU, so this ends at the newest that fits.
    let texts = newer_ptx.iter().rev().chain([ptx]).map(|text| text.as_bytes());
    for image in [&**binary].into_iter().chain(texts).filter(|image| !image.is_empty()) {
        match load_image(image) {
            Ok(raw) => return Ok(raw),
            Err(refused) => refusal = refused,
        }
    }
    let (major, minor) = context.check(context.cudarc().compute_capability(), "ask the GPU's architecture")?;
    let mut driver = 0;
    // SAFETY: the pointer is to a live local.
    context.call(unsafe { sys::cuDriverGetVersion(&mut driver) }, "ask the driver's version")?;
    let machine = Machine { architecture: (major * 10 + minor).try_into()?, driver };
    let (result, log) = refusal;
    match machine.mismatch(result, architectures, ptx) {
        Some(mismatch) => Err(mismatch),
        None if log.is_empty() => Err(context.call(result, "load the code").expect_err("it was refused")),
        None => Err(Error::new(ErrorKind::Unsupported, format!("{}: {log}", describe(DriverError(result))))),
    }
}

/// Compiles PTX. The loader would do so under a lock that every launch needs.
fn link(ptx: &str) -> Option<Vec<u8>> {
    let (mut text, mut linker) = (CString::new(ptx).ok()?.into_bytes_with_nul(), null_mut());
    let (mut cubin, mut size, kind) = (null_mut(), 0, sys::CUjitInputType::CU_JIT_INPUT_PTX);
    // SAFETY: the pointers are to live locals, and the cubin is copied before its linker is destroyed.
    unsafe {
        sys::cuLinkCreate_v2(0, null_mut(), null_mut(), &mut linker).result().ok()?;
        let (start, name) = (text.as_mut_ptr().cast(), c"rewritten".as_ptr());
        let added = sys::cuLinkAddData_v2(linker, kind, start, text.len(), name, 0, null_mut(), null_mut()).result();
        let linked = added.and_then(|()| sys::cuLinkComplete(linker, &mut cubin, &mut size).result());
        let copy = linked.ok().map(|()| std::slice::from_raw_parts(cubin.cast::<u8>(), size).to_vec());
        _ = sys::cuLinkDestroy(linker);
        copy
    }
}

/// Loads a fatbin, cubin or PTX, or gives the driver's refusal and its compiler's log.
fn load_image(image: &[u8]) -> Result<sys::CUmodule, (CUresult, String)> {
    // The driver wants a fatbin aligned, and PTX ended by a zero.
    let mut aligned = vec![0_u64; image.len() / 8 + 1];
    bytemuck::cast_slice_mut(&mut aligned)[..image.len()].copy_from_slice(image);
    let (mut module, mut log) = (null_mut(), [0_u8; 2048]);
    let mut options = [JitOption::CU_JIT_ERROR_LOG_BUFFER, JitOption::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut(log.len())];
    // SAFETY: the image is a compiler's output, and the options describe the log.
    match unsafe {
        sys::cuModuleLoadDataEx(&mut module, aligned.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr())
    } {
        CUresult::CUDA_SUCCESS => Ok(module),
        refusal => Err((refusal, String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']).to_owned())),
    }
}

fn c_string(symbol: &str) -> Result<CString> {
    CString::new(symbol).map_err(|_| Error::invalid(format!("the symbol {symbol:?} has a zero byte in it")))
}

struct Machine {
    /// 90 for `sm_90`.
    architecture: u32,
    /// 12040 for CUDA 12.4.
    driver: i32,
}

impl Machine {
    /// The explanation, if the code was refused for being built for another GPU or a newer driver.
    fn mismatch(&self, refusal: CUresult, architectures: &[u32], ptx: &str) -> Option<Error> {
        let directive = |name: &str| {
            ptx.lines()
                .find_map(|line| line.trim().strip_prefix(name)?.split([' ', '\t', ',']).find(|word| !word.is_empty()))
        };
        let (gpu, driver) = (self.architecture, format!("{}.{}", self.driver / 1000, self.driver % 1000 / 10));
        if refusal == CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION {
            let version = directive(".version").unwrap_or("unknown");
            let message =
                format!("its PTX is version {version}, which is newer than this driver for CUDA {driver} reads");
            let help = format!("update the driver, or set SPG_NVCC to an nvcc of CUDA {driver} or older");
            return Some(Error::new(ErrorKind::Unsupported, message).with_help(help));
        }
        let target = directive(".target");
        // PTX runs on later GPUs too, unless a letter ties it to one.
        let target_fits = target
            .and_then(|target| target.strip_prefix("sm_")?.parse::<u32>().ok())
            .is_some_and(|oldest| oldest <= gpu);
        if refusal != CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU && (target.is_none() || target_fits) {
            return None;
        }
        let machine_code = architectures.iter().map(|architecture| format!("machine code for sm_{architecture}"));
        let built: Vec<String> = machine_code.chain(target.map(|target| format!("PTX for {target}"))).collect();
        let built = if built.is_empty() { "code for other GPUs".to_owned() } else { built.join(" and ") };
        let message = format!("this GPU is sm_{gpu}, but the kernel has only {built}");
        Some(Error::new(ErrorKind::Unsupported, message).with_help(format!("build it with SPG_CUDA_ARCH={gpu}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TURING: Machine = Machine { architecture: 75, driver: 12040 };
    const PTX: &str = "// header\n.version 9.0\n.target sm_90\n.address_size 64\n";

    #[test]
    fn newer_ptx_names_both_versions_and_the_setting() {
        assert_eq!(
            TURING.mismatch(CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION, &[90], PTX).unwrap().to_string(),
            "its PTX is version 9.0, which is newer than this driver for CUDA 12.4 reads; update the driver, or set \
             SPG_NVCC to an nvcc of CUDA 12.4 or older"
        );
    }

    #[test]
    fn code_for_another_gpu_names_both_architectures_and_the_setting() {
        assert_eq!(
            TURING.mismatch(CUresult::CUDA_ERROR_INVALID_PTX, &[90], PTX).unwrap().to_string(),
            "this GPU is sm_75, but the kernel has only machine code for sm_90 and PTX for sm_90; build it with \
             SPG_CUDA_ARCH=75"
        );
    }

    #[test]
    fn bad_ptx_for_this_gpu_is_no_mismatch() {
        assert!(TURING.mismatch(CUresult::CUDA_ERROR_INVALID_PTX, &[], ".version 8.0\n.target sm_75\n").is_none());
    }
}
