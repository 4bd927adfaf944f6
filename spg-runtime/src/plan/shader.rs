//! Turns the launch of a shader on CUDA into that of an ordinary kernel, which is all that the back ends see.

use std::sync::Arc;

use smallvec::SmallVec;
use spg_abi::{ApiKind, Backing, Description, ResourceKind, Sampling, Slot};
use spg_spirv::ptx::{Bound, Parameter};

use super::device_work::DeviceWork;
use super::pool::Usage;
use crate::base::backing::{Storage, describe};
use crate::base::{Error, Limits, Result};
use crate::untyped::{AnyResource, Binding, Command, CudaShader, Indexing, LaunchCommand, Region};

impl Limits {
    /// A shader's grid may be as long on every axis as along x, since it is then folded.
    pub(super) fn for_shaders(&self) -> Self {
        Self { grid: [self.grid[0]; 3], ..*self }
    }
}

impl DeviceWork {
    /// Records the launch of the kernel for what a shader's launch binds.
    pub(super) fn push_shader(&mut self, node: usize, mut launch: LaunchCommand) -> Result<()> {
        self.translate_launch(node, &mut launch).map_err(|error| error.in_kernel(&launch.program.interface))
    }

    fn translate_launch(&mut self, node: usize, launch: &mut LaunchCommand) -> Result<()> {
        let take = |binding: &mut Binding| Binding { region: binding.region.take(), ..*binding };
        let given: SmallVec<[Binding; 8]> =
            self.record.bindings[launch.bindings.clone()].iter_mut().map(take).collect();
        let bound = launch.program.slots.iter().zip(&given).map(|(slot, binding)| bound(slot, binding));
        let bound: SmallVec<[Bound; 8]> = bound.collect::<Result<_>>()?;
        let folded = self.folded(launch)?;
        let kernel = launch.program.object::<CudaShader>().kernel(&self.device, &bound, folded.is_some())?;
        let region = |slot: usize| given[slot].region.as_ref().expect("only a sampler is bound to nothing");

        let interface = &kernel.program.interface;
        let (start, first_binding) = (self.record.data.len(), self.record.bindings.len());
        let holds_data = kernel.parameters.first() == Some(&Parameter::Data);
        if holds_data {
            self.record.data.extend_from_within(launch.data.clone());
        }
        self.record.data.resize(start + interface.data_size, 0);
        let (mut scratch, mut copies_back) = (Vec::new(), Vec::new());
        for (&parameter, field) in kernel.parameters.iter().zip(&interface.params) {
            let mut bind = |region: Arc<Region>, sampling, writable| {
                self.record.bindings.push(Binding { region: Some(region), sampling, writable });
            };
            let mut set = |number: usize| {
                let number = u32::try_from(number).unwrap_or(u32::MAX);
                self.record.data[start + field.offset..][..4].copy_from_slice(&number.to_le_bytes());
            };
            match parameter {
                Parameter::Data => {}
                Parameter::Length { slot, start, stride } => {
                    set(region(slot).span().len().saturating_sub(start) / stride)
                }
                Parameter::Count { slot } => set(region(slot).description.count()),
                Parameter::Side { slot, axis } => set(region(slot).description.extent()[axis]),
                Parameter::Groups { axis } => set(launch.grid[axis] as usize),
                Parameter::Texture { slot, sampling, .. } => bind(region(slot).clone(), sampling, false),
                Parameter::Surface { slot } => bind(region(slot).clone(), Sampling::default(), given[slot].writable),
                Parameter::Buffer { slot, align } => {
                    check_alignment(&field.name, region(slot), align)?;
                    let ends_in_word = align >= 4 && !region(slot).span().len().is_multiple_of(4);
                    let buffer = if ends_in_word { region(slot).whole_words().into() } else { region(slot).clone() };
                    bind(buffer, Sampling::default(), given[slot].writable);
                }
                Parameter::DataBuffer => {
                    let description = describe::<u8, Storage>(ApiKind::Cuda, launch.data.len());
                    let to = self.bind_scratch(node, &description, false, &mut scratch)?;
                    self.push(node, Command::Upload { to, data: launch.data.clone() });
                }
                Parameter::StandIn { slot } => {
                    let (texture, writable) = (region(slot).clone(), given[slot].writable);
                    let description = Description { backing: Backing::Typed, ..texture.description };
                    let buffer = self.bind_scratch(node, &description, writable, &mut scratch)?;
                    self.push(node, Command::Copy { from: texture.clone(), to: buffer.clone() });
                    copies_back.extend(writable.then_some(Command::Copy { from: buffer, to: texture }));
                }
            }
        }
        let mut kernel_launch = LaunchCommand {
            program: kernel.program.clone(),
            grid: folded.unwrap_or(launch.grid),
            count: launch.count.take(),
            data: start..self.record.data.len(),
            bindings: first_binding..self.record.bindings.len(),
            indexing: Indexing::Unjudged,
            parts: 0..0,
            ..*launch
        };
        kernel_launch.indexing = self.judge(&kernel_launch, holds_data.then_some(&launch.program.interface))?;
        self.push(node, Command::Launch(kernel_launch));
        copies_back.into_iter().for_each(|copy| self.push(node, copy));
        Ok(())
    }

    /// Binds a buffer from the pool, which must be `kept` until the launch has been recorded.
    fn bind_scratch(
        &mut self,
        node: usize,
        description: &Description,
        writable: bool,
        kept: &mut Vec<AnyResource>,
    ) -> Result<Arc<Region>> {
        let buffer = self.create(node, description, Usage::Intermediate)?;
        let region = buffer.region().clone();
        self.record.bindings.push(Binding { region: Some(region.clone()), sampling: Sampling::default(), writable });
        kept.push(buffer);
        Ok(region)
    }

    /// For a grid that is too long along y or z, one that has all its groups along x.
    fn folded(&self, launch: &LaunchCommand) -> Result<Option<[u32; 3]>> {
        let (grid @ [x, y, z], [most, side, _]) = (launch.grid, self.limits.grid);
        if grid.iter().zip(self.limits.grid).all(|(&side, limit)| side <= limit) {
            return Ok(None);
        }
        if launch.count.is_some() {
            let message = format!("a counted grid of {x}×{y}×{z} blocks is over the limit of {side} along y and z");
            return Err(Error::limit(message).with_help("use larger blocks, or a smaller capacity"));
        }
        match grid.into_iter().try_fold(1, u32::checked_mul).filter(|&groups| groups <= most) {
            Some(groups) => Ok(Some([groups, 1, 1])),
            None => {
                Err(Error::limit(format!("a grid of {x}×{y}×{z} blocks is over the limit of {most} blocks in all"))
                    .with_help("split the launch"))
            }
        }
    }
}

#[inline]
fn bound(slot: &Slot, binding: &Binding) -> Result<Bound> {
    let Some(region) = binding.region.as_deref() else {
        return match slot.ty.kind {
            ResourceKind::Sampler => Ok(Bound::Sampler(binding.sampling)),
            _ => Err(Error::invalid(format!("parameter `{}`: expected a `{}`, but got none", slot.path, slot.ty))),
        };
    };
    let Description { element, backing, .. } = region.description;
    Ok(match element.dtype().filter(|_| backing.has_format()) {
        Some(dtype) => Bound::Texels(backing, dtype),
        None => Bound::Buffer { odd_bytes: (region.span().len() % 4) as u8 },
    })
}

#[inline]
fn check_alignment(name: &str, region: &Region, align: usize) -> Result<()> {
    if region.offset.is_multiple_of(align) || region.span().is_empty() {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "parameter `{name}`: the shader takes {align} bytes at a time, but the view starts at byte {}",
        region.offset
    ))
    .with_help("align it, copy it, or bind the whole buffer and pass an index"))
}
