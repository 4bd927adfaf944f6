//! What PTX says by itself.

use cpp_demangle::DemangleOptions;
use spg_abi::{Field, Interface, Language, Location, Scalar, Type};
use spg_ptx::{Function, Module, Variable};

use crate::error::Result;
use crate::job::Job;

/// The most bytes of parameters that any GPU takes.
const MAX_PARAMETER_BYTES: u64 = 32764;

pub(super) fn parse(job: &Job, ptx: &str) -> Result<Module> {
    let module =
        spg_ptx::parse(ptx).map_err(|cause| job.failure(&format!("its PTX cannot be read: {cause}")).because(cause))?;
    if let Some(kernel) = module.entries().find(|kernel| data_size(kernel) > MAX_PARAMETER_BYTES) {
        let (name, size) = (Name::of(&kernel.name).plain, data_size(kernel));
        return Err(job
            .failure(&format!("`{name}` has {size} bytes of parameters, and a GPU takes {MAX_PARAMETER_BYTES}"))
            .help("pass large tables behind a pointer"));
    }
    Ok(module)
}

fn data_size(kernel: &Function) -> u64 {
    let last = kernel.param_offsets().into_iter().zip(&kernel.params).next_back();
    last.map_or(0, |(offset, param)| offset.saturating_add(param.size()))
}

/// A symbol as C++ spells it.
pub(super) struct Name {
    /// Such as `filters::blur<float, 3>`, without unnamed namespaces.
    pub(super) plain: String,
    /// Such as `(float*, int)`, if the symbol is that of a mangled function.
    pub(super) parameters: Option<String>,
}

impl Name {
    pub(super) fn of(symbol: &str) -> Self {
        let parsed = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok()).flatten();
        let spell = |options: DemangleOptions| {
            Some(without_hidden_namespaces(&parsed.as_ref()?.demangle_with_options(&options.no_return_type()).ok()?))
        };
        let plain = spell(DemangleOptions::new().no_params()).unwrap_or_else(|| symbol.to_owned());
        let whole = spell(DemangleOptions::new()).unwrap_or_default();
        let parameters = whole.strip_prefix(&plain).filter(|rest| rest.starts_with('(')).map(str::to_owned);
        Self { plain, parameters }
    }

    /// Whether it belongs to one of the toolkit's libraries, which bring kernels of their own.
    pub(super) fn is_from_library(&self) -> bool {
        ["cub::", "thrust::", "cuda::", "cooperative_groups::"].iter().any(|library| self.plain.starts_with(library))
    }
}

/// Replaces the literals among a template's arguments, which demangle as `(unsigned int)4`, by what `spell` makes of
/// their type and value, or else by the bare value.
pub(super) fn rewrite_casts(name: &str, spell: impl Fn(&str, &str) -> Option<String>) -> String {
    let mut pieces = name.split('(');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let (ty, rest) = piece.split_once(')').unwrap_or_default();
        let (value, rest) =
            rest.split_at(rest.find(|it: char| it != '-' && !it.is_ascii_digit()).unwrap_or(rest.len()));
        match value {
            "" => format!("{text}({piece}"),
            _ => text + &spell(ty, value).unwrap_or_else(|| value.to_owned()) + rest,
        }
    })
}

/// Drops unnamed namespaces, and those in which nvcc puts what is `static`.
pub(super) fn without_hidden_namespaces(name: &str) -> String {
    let mut name = name.replace("(anonymous namespace)::", "");
    while let Some(start) = name.find("_INTERNAL_").filter(|&at| at == 0 || name[..at].ends_with([' ', '<', '(', ':']))
        && let Some(length) = name[start..].find("::")
    {
        name.replace_range(start..start + length + 2, "");
    }
    name
}

/// Takes nvcc's process id and working folder out of the symbols of what is `static` or in an unnamed namespace, so that
/// the code for every architecture has the same ones.
pub(super) fn with_stable_symbols(ptx: &str) -> String {
    let mut ptx = ptx.to_owned();
    for (start, stable) in [("_INTERNAL_", "14_INTERNAL_unit"), ("_GLOBAL__N__", "12_GLOBAL__N_1")] {
        // A mangled name follows its length, which for these has two digits.
        let mangled = |(at, _): (usize, &str)| {
            let digits = at.checked_sub(2)?;
            ptx.get(digits..at + usize::from(ptx.get(digits..at)?.parse::<u8>().ok()?))
        };
        if let Some(name) = ptx.match_indices(start).filter_map(mangled).find(|name| name.contains("_7_unit_cu_")) {
            ptx = ptx.replace(name, stable);
        }
    }
    ptx
}

/// The same for the names of inlined functions, which the line information has as lists of bytes.
pub(super) fn with_stable_debug_names(ptx: &str) -> String {
    let Some((code, names)) = ptx.split_once(".section\t.debug_str") else { return ptx.to_owned() };
    let bytes_of =
        |line: &str| line.strip_prefix(".b8 ")?.split(',').map(|byte| byte.parse().ok()).collect::<Option<Vec<u8>>>();
    let mut stable = format!("{code}.section\t.debug_str");
    for lines in
        names.lines().collect::<Vec<_>>().chunk_by(|one, next| one.starts_with(".b8 ") && next.starts_with(".b8 "))
    {
        match lines.iter().map(|line| bytes_of(line)).collect::<Option<Vec<_>>>() {
            Some(bytes) => {
                let name = with_stable_symbols(&String::from_utf8_lossy(&bytes.concat()));
                stable += &format!(".b8 {}\n", name.bytes().map(|byte| byte.to_string()).collect::<Vec<_>>().join(","));
            }
            None => stable += &(lines.join("\n") + "\n"),
        }
    }
    stable
}

/// Refuses a kernel whose parameters differ among those of `modules` that have it.
pub(super) fn check_alike(job: &Job, interface: &Interface, modules: &[&Module]) -> Result<()> {
    let places = |module: &Module| module.function(&interface.symbol).map(|it| (it.param_offsets(), data_size(it)));
    let modules: Vec<_> = modules.iter().filter(|module| places(module).is_some()).collect();
    let Some([first, other]) = modules.array_windows().find(|[first, other]| places(first) != places(other)) else {
        return Ok(());
    };
    let Interface { name, location, .. } = interface;
    Err(job
        .failure(&format!("{location}: `{name}` is not declared alike for {} and {}", first.target, other.target))
        .at(location.clone())
        .help("let `__CUDA_ARCH__` change a kernel's body, and never its parameters"))
}

/// A kernel with unnamed parameters of the types that PTX gives them.
pub(super) fn bare_interface(job: &Job, module: &Module, kernel: &Function) -> Interface {
    let position = kernel.instructions.iter().find_map(|first| module.positions(kernel, first).last());
    let location = match position {
        Some(position) => Location { file: position.path.to_owned(), line: position.line },
        None => Location { file: job.source.display().to_string(), line: 0 },
    };
    let field = |(param, offset): (&Variable, u64)| {
        let count = if param.count == 1 { String::new() } else { format!("[{}]", param.count) };
        let declaration = format!(".param .{} {}{count}", format!("{:?}", param.ty).to_lowercase(), param.name);
        unnamed_field(declaration, &location, offset as usize, bare_type(param))
    };
    Interface {
        required_block: kernel.required_block,
        max_threads: kernel.max_threads(),
        ..interface(&kernel.name, &location, kernel.params.iter().zip(kernel.param_offsets()).map(field).collect())
    }
}

pub(super) fn interface(symbol: &str, location: &Location, params: Vec<Field>) -> Interface {
    Interface {
        name: rewrite_casts(&Name::of(symbol).plain, |_, _| None),
        location: location.clone(),
        data_size: params.iter().map(|param| param.offset + param.ty.size()).max().unwrap_or(0),
        params,
        ..Interface::new(symbol, Language::Cuda)
    }
}

pub(super) fn unnamed_field(declaration: String, location: &Location, offset: usize, ty: Type) -> Field {
    Field { name: String::new(), declaration, docs: String::new(), location: location.clone(), offset, ty }
}

pub(super) fn bytes(size: usize) -> Type {
    Type::Opaque { name: format!("{size} bytes"), size }
}

/// Eight bytes may be a number, a pointer or a handle, which only the body can tell.
fn bare_type(param: &Variable) -> Type {
    use spg_ptx::Type::{F32, F64, S8, S16, S32, U8, U16, U32};
    let scalar = match param.ty {
        _ if param.count != 1 => return bytes(param.size() as usize),
        S8 => Scalar::Char,
        U8 => Scalar::Uchar,
        S16 => Scalar::Short,
        U16 => Scalar::Ushort,
        S32 => Scalar::Int,
        U32 => Scalar::Uint,
        F32 => Scalar::Float,
        F64 => Scalar::Double,
        _ => return bytes(param.size() as usize),
    };
    Type::Vector { scalar, lanes: 1, lane_size: scalar.size() }
}

/// Gives overloads their parameter lists, so that each name stands for one kernel.
pub(super) fn name_overloads(kernels: &mut [Interface]) {
    let mut counts = std::collections::HashMap::new();
    kernels.iter().for_each(|kernel| *counts.entry(kernel.name.clone()).or_insert(0) += 1);
    for kernel in kernels.iter_mut().filter(|kernel| counts[&kernel.name] > 1) {
        kernel.name += &Name::of(&kernel.symbol).parameters.unwrap_or_default();
    }
}
