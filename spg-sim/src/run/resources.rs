//! What a launch can reach: its bindings, its arguments and its module's variables.

use std::borrow::Cow;
use std::ptr;

use super::image::Image;
use crate::launch::unflatten;
use crate::module::Loaded;
use crate::program::Program;
use crate::storage::Storage;
use crate::{Access, Binding, Channel, Error, ErrorKind, Launch, Resource, Result, address};

pub(super) struct Resources<'a> {
    /// In order of address.
    regions: Vec<Region<'a>>,
    /// By the index of their binding.
    images: Vec<Option<Image<'a>>>,
    pub(super) params: &'a Storage,
    /// Each memory that the launch may write, once.
    pub(super) writable: Vec<&'a Storage>,
}

/// A run of addresses that a kernel may use.
#[derive(Clone)]
pub(super) struct Region<'a> {
    pub(super) name: Cow<'a, str>,
    pub(super) kind: RegionKind,
    pub(super) base: u64,
    pub(super) size: usize,
    pub(super) storage: &'a Storage,
    /// The offset of `base` in the storage.
    pub(super) start: usize,
    /// The index of the storage in [`Resources::writable`]. A read-only view has one too, if another view is not.
    pub(super) writable: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RegionKind {
    Writable,
    Input,
    Constant,
    /// A parameter passed by value.
    Argument,
    Shared,
    DynamicShared,
    /// The shared memory that the driver sets aside, zeroed, for cooperative groups.
    Reserved,
}

impl Region<'_> {
    pub(super) fn describe(&self) -> String {
        match self.kind {
            RegionKind::Argument | RegionKind::Reserved => self.name.to_string(),
            RegionKind::Shared => format!("shared `{}`", self.name),
            RegionKind::DynamicShared => format!("dynamic shared `{}`", self.name),
            _ => format!("`{}`", self.name),
        }
    }

    pub(super) fn is_writable(&self) -> bool {
        !matches!(self.kind, RegionKind::Input | RegionKind::Constant | RegionKind::Argument)
    }

    /// How far an address is from the bytes of the region.
    fn distance(&self, address: u64) -> u64 {
        self.base.saturating_sub(address) + address.saturating_add(1).saturating_sub(self.base + self.size as u64)
    }
}

fn about(binding: &Binding<'_>) -> impl Fn(Error) -> Error {
    move |error| error.at(format_args!("`{}`", binding.name))
}

impl<'a> Resources<'a> {
    /// The launch's arguments, with the addresses and handles filled in.
    pub(super) fn params(launch: &Launch<'_>) -> Result<Storage> {
        let params = Storage::new(launch.params.len())?;
        params.write(0, launch.params)?;
        for (index, binding) in launch.bindings.iter().enumerate() {
            let value = match &binding.resource {
                Resource::Buffer { memory, range, .. } => memory.address().wrapping_add(range.start as u64),
                _ => address::HANDLES + index as u64,
            };
            binding
                .offset
                .map(|offset| params.write(offset, &value.to_le_bytes()))
                .transpose()
                .map_err(about(binding))?;
        }
        Ok(params)
    }

    pub(super) fn new(
        module: &'a Loaded,
        program: &Program,
        entry: usize,
        launch: &Launch<'a>,
        params: &'a Storage,
    ) -> Result<Self> {
        let (mut regions, mut images) = (Vec::new(), Vec::new());
        for binding in launch.bindings {
            images.push(Image::new(binding).map_err(about(binding))?);
            if let Resource::Buffer { memory, range, access } = &binding.resource {
                let (storage, start, size) = (memory.storage(), range.start, range.len());
                storage.range(start, size).map_err(about(binding))?;
                let kind = if *access == Access::Read { RegionKind::Input } else { RegionKind::Writable };
                regions.push(Region {
                    name: binding.name.into(),
                    kind,
                    base: memory.address() + start as u64,
                    size,
                    storage,
                    start,
                    writable: None,
                });
            }
        }
        regions.extend(module.globals.iter().map(|global| Region {
            name: global.name.as_str().into(),
            kind: if global.is_constant { RegionKind::Constant } else { RegionKind::Writable },
            base: global.memory.address(),
            size: global.memory.size(),
            storage: global.memory.storage(),
            start: 0,
            writable: None,
        }));
        let kernel = &module.ptx.functions[entry];
        regions.extend(program.addressed_params.iter().map(|&(index, start)| Region {
            name: format!("parameter {}", index + 1).into(),
            kind: RegionKind::Argument,
            base: address::middle(address::PARAM_WINDOWS.start + index as u64),
            size: kernel.params[index].size() as usize,
            storage: params,
            start,
            writable: None,
        }));
        regions.sort_by_key(|region| region.base);
        let buffers = regions.iter().filter(|region| region.is_writable()).map(|region| region.storage);
        let surfaces = images.iter().flatten().filter(|image| image.is_writable).map(|image| image.storage);
        let mut writable: Vec<_> = buffers.chain(surfaces).collect();
        writable.sort_by_key(|&storage| ptr::from_ref(storage));
        writable.dedup_by_key(|storage| ptr::from_ref(*storage));
        let index = |storage: &Storage| writable.binary_search_by_key(&ptr::from_ref(storage), |&it| it).ok();
        regions.iter_mut().for_each(|region| region.writable = index(region.storage));
        images.iter_mut().flatten().for_each(|image| image.writable = index(image.storage));
        Ok(Self { regions, images, params, writable })
    }

    /// The region that an access means, though it may lie outside: among views of one memory, the one that fits best.
    pub(super) fn region(&self, address: u64, size: usize, writes: bool) -> Option<&Region<'a>> {
        let window = address::window(address);
        let first = self.regions.partition_point(|region| address::window(region.base) < window);
        let views = self.regions[first..].iter().take_while(|region| address::window(region.base) == window);
        let last = address.saturating_add(size as u64 - 1);
        views.min_by_key(|view| (view.distance(address), view.distance(last), writes && !view.is_writable()))
    }

    /// Whether the launch binds a surface of floats.
    pub(super) fn has_float_surface(&self) -> bool {
        self.images.iter().flatten().any(|image| image.sampler.is_none() && image.format.channel == Channel::F32)
    }

    pub(super) fn image(&self, handle: u64) -> Option<&Image<'a>> {
        self.images.get(usize::try_from(handle.checked_sub(address::HANDLES)?).ok()?)?.as_ref()
    }

    /// Strict mode's look at the outputs, once the launch has ended.
    pub(super) fn check_filled(&self, launch: &Launch<'_>) -> Result<()> {
        for binding in launch.bindings.iter().filter(|_| launch.checks.strict) {
            let (name, message) = (binding.name, |text: String| Err(Error::new(ErrorKind::UnwrittenOutput, text)));
            match &binding.resource {
                Resource::Buffer { memory, range, access: Access::Fill } => {
                    if let Some((first, count)) = memory.storage().unwritten(range.clone(), 1) {
                        let size = range.len();
                        return message(format!(
                            "no thread wrote {count} of the {size} bytes of `{name}`, the first at offset {first}"
                        ));
                    }
                }
                Resource::Surface { array, access: Access::Fill } => {
                    let texel = array.format().size();
                    if let Some((first, count)) = array.storage().unwritten(0..array.size(), texel) {
                        let (all, at) = (array.size() / texel, unflatten(first as u64, array.shape().extent()));
                        let at = super::image::geometry(array.shape()).coordinates(at.map(i64::from));
                        return message(format!(
                            "no thread wrote {count} of the {all} texels of `{name}`, the first at {at}"
                        ));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
