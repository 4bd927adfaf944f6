//! Putting what a kernel's body does into its interface.

use spg_abi::{Interface, Location, ResourceKind, ResourceType, Scalar, SlotPlace, Type, Warning};
use spg_ptx::analysis::{self, Analysis, Role, Usage, Writes};
use spg_ptx::{Module, Position};

/// Narrows the declared types by the use that the kernel makes of them in all of `modules`.
pub(super) fn apply(interface: &mut Interface, modules: &[&Module]) {
    let kernels: Vec<_> =
        modules.iter().filter_map(|&module| Some((module, module.function(&interface.symbol)?))).collect();
    let analyses: Vec<_> = kernels.iter().map(|(module, kernel)| Analysis::of(module, kernel)).collect();
    for (index, param) in interface.params.iter_mut().enumerate() {
        let usage = |offsets: &[usize]| {
            let usages = analyses.iter().flat_map(|body| offsets.iter().map(move |&at| body.usage(index, at as u64)));
            usages.fold(Usage::default(), Usage::with)
        };
        narrow(&mut param.ty, &[0], &usage);
        // Every word counts, since a launch by name may give a resource for an integer.
        let write_only = (0..param.ty.size()).step_by(8).filter(|&word| usage(&[word]).is_write_only());
        interface.write_only.extend(write_only.map(|word| SlotPlace::Data(param.offset + word)));
    }

    let slots = interface.slots();
    for (module, kernel) in kernels {
        interface.footprints.push(spg_ptx::footprint(module, kernel, &slots).into());
        let declared = interface.location.clone();
        let locate = |position: Option<Position>| position.map_or_else(|| declared.clone(), Location::from);
        interface.stack_grows |= analysis::stack_grows(module, kernel);
        if let Some(sync) = analysis::grid_sync(module, kernel).filter(|_| interface.grid_sync.is_none()) {
            let location = locate(sync.position);
            let message = format!(
                "`{}` cannot be launched, since `grid.sync()` needs a cooperative launch, which spg does not have; \
                 split the kernel in two there",
                interface.name
            );
            interface.grid_sync = Some(location.clone());
            interface.warnings.push(Warning { location, message, api: None });
        }
        for access in analysis::misaligned_surface_accesses(module, kernel) {
            let location = locate(module.user_position(access.function, access.instruction));
            let (name, size) = (&interface.name, access.size);
            let message = format!(
                "in `{name}`, the x of this surface access is not a multiple of its {size} bytes, so a GPU will \
                 fault; a surface's x counts bytes, not elements: multiply the element's index by {size}"
            );
            let warning = Warning { location, message, api: None };
            if !interface.warnings.contains(&warning) {
                interface.warnings.push(warning);
            }
        }
    }
}

/// The elements of an array share one type, so `offsets` has the place of each.
fn narrow(ty: &mut Type, offsets: &[usize], usage: &impl Fn(&[usize]) -> Usage) {
    match ty {
        Type::Struct(structure) => {
            for field in &mut structure.fields {
                narrow(&mut field.ty, &offsets.iter().map(|start| start + field.offset).collect::<Vec<_>>(), usage);
            }
        }
        Type::Array { element, length, stride } => {
            let elements = offsets.iter().flat_map(|start| (0..*length).map(|index| *start + index * *stride));
            narrow(element, &elements.collect::<Vec<_>>(), usage);
        }
        Type::Resource(ResourceType { kind: ResourceKind::Pointer { .. }, writes, .. }) => {
            let usage = usage(offsets);
            if let Some(role @ (Role::Texture | Role::Surface)) = usage.role() {
                *ty = resource(role, usage);
                return;
            }
            // `const` is believed unless the body is seen to break it.
            *writes = match usage.writes() {
                Writes::Never => false,
                Writes::Maybe => *writes,
                Writes::Certainly => true,
            };
        }
        // To C++ both handles are `unsigned long long`, so the body outranks the declaration.
        Type::Resource(ResourceType { kind, .. }) => {
            let usage = usage(offsets);
            let declared =
                if matches!(kind, ResourceKind::SurfaceObject { .. }) { Role::Surface } else { Role::Texture };
            *ty = resource(usage.role().filter(|role| *role != Role::Pointer).unwrap_or(declared), usage);
        }
        Type::Vector { scalar: Scalar::Uint64, lanes: 1, .. } => {
            let usage = usage(offsets);
            if let Some(role @ (Role::Texture | Role::Surface)) = usage.role() {
                *ty = resource(role, usage);
            }
        }
        Type::Opaque { size: 8, .. } => {
            let usage = usage(offsets);
            if let Some(role) = usage.role() {
                *ty = resource(role, usage);
            }
        }
        _ => {}
    }
}

fn resource(role: Role, usage: Usage) -> Type {
    let kind = match role {
        Role::Pointer => ResourceKind::Pointer { pointee: None },
        Role::Surface => ResourceKind::SurfaceObject { rank: usage.surface_rank() },
        Role::Texture => ResourceKind::TextureObject { rank: usage.texture_rank(), read: usage.texture_class() },
    };
    let writes = role != Role::Texture && usage.writes() != Writes::Never;
    Type::Resource(ResourceType { kind, writes, descriptor: None })
}
