//! Repacking a buffer of structs on a CUDA device, by a kernel that is written for the two layouts.

use std::sync::Arc;

use smallvec::SmallVec;
use spg_abi::{
    Backing, Code, Description, Dtype, Field, Interface, Language, ResourceKind, ResourceType, Scalar, SlotPlace, Type,
};

use super::device_work::DeviceWork;
use super::pool::Usage;
use crate::base::{Extent, REPACKER, Repack, Result, repack_for};
use crate::untyped::{AnyResource, Binding, Command, LaunchCommand, Program, RawDevice, Record, Region};

impl DeviceWork {
    /// Records a copy of `from` in the layout that `repack` leads to.
    pub(super) fn repacked(
        &mut self,
        node: usize,
        from: Arc<Region>,
        repack: &'static Repack,
        usage: Usage,
    ) -> Result<AnyResource> {
        let dense = Description { backing: Backing::Storage, ..from.description };
        let to = self.create(node, &Description { element: repack.to, ..dense }, usage)?;
        self.repack(node, from, to.region().clone(), repack).map(|()| to)
    }

    /// Records a launch of a shader on CUDA. It gets a copy, in its own layout, of each buffer that has CUDA's.
    pub(super) fn push_repacking(&mut self, node: usize, mut launch: LaunchCommand) -> Result<()> {
        let (layouts, mut copies) = (launch.program.interface.language.default_api(), SmallVec::<[_; 4]>::new());
        let mut bindings: SmallVec<[Binding; 8]> = self.record.bindings.drain(launch.bindings.clone()).collect();
        for (Binding { region, writable, .. }, slot) in bindings.iter_mut().zip(&launch.program.slots) {
            let Some(region) = region else { continue };
            let Some(repack) = repack_for(region.description.element, layouts) else { continue };
            let copy = self.repacked(node, region.clone(), repack, Usage::Intermediate)?;
            let own = std::mem::replace(region, copy.region().clone());
            copies.push((copy, (*writable && slot.ty.writes).then_some(own)));
        }
        // The launch's bindings and data must be the last of the record again.
        let Record { bindings: all, data, .. } = &mut self.record;
        launch.bindings = all.len()..all.len() + bindings.len();
        all.extend(bindings);
        if !copies.is_empty() {
            data.extend_from_within(launch.data.clone());
            launch.data = data.len() - launch.data.len()..data.len();
        }
        self.push_shader(node, launch)?;
        for (copy, written) in copies {
            if let Some((to, repack)) = written.zip(repack_for(copy.description().element, self.device.api())) {
                self.repack(node, copy.region().clone(), to, repack)?;
            }
        }
        Ok(())
    }

    fn repack(&mut self, node: usize, from: Arc<Region>, to: Arc<Region>, repack: &'static Repack) -> Result<()> {
        // The kernel knows no pitch, so rows go through a plain buffer.
        if let Some(rows) = [from.description, to.description].into_iter().find(|it| it.backing == Backing::Pitched) {
            let dense = Description { backing: Backing::Storage, ..rows };
            let held = self.create(node, &dense, Usage::Intermediate)?;
            let between = held.region().clone();
            if rows == from.description {
                self.push(node, Command::Copy { from, to: between.clone() });
                return self.repack(node, between, to, repack);
            }
            self.repack(node, from, between.clone(), repack)?;
            self.push(node, Command::Copy { from: between, to });
            return Ok(());
        }
        let known = self.repackers.iter().find(|(known, _)| std::ptr::eq(*known, repack));
        let program = match known {
            Some((_, program)) => program.clone(),
            None => self.repackers.push_mut((repack, load(&self.device, repack)?)).1.clone(),
        };
        let units = to.description.bytes() / repack.unit;
        self.launch(node, program, Some(Extent::threads(units)), |arguments| {
            arguments.value(0, &(units as u64));
            let bind = |region, writable| Binding { region: Some(region), sampling: Default::default(), writable };
            arguments.record.bindings.extend([bind(from, false), bind(to, true)]);
        })
    }
}

fn load(device: &RawDevice, repack: &Repack) -> Result<Arc<Program>> {
    let module = device.load(&Code::from_ptx(ptx(repack)))?;
    let pointer = |writes| {
        Type::Resource(ResourceType { kind: ResourceKind::Pointer { pointee: None }, writes, descriptor: None })
    };
    let params = vec![
        Field::bare("units", 0, Type::packed(Dtype::of(Scalar::Uint64))),
        Field::bare("from", 8, pointer(false)),
        Field::bare("to", 16, pointer(true)),
    ];
    let write_only = vec![SlotPlace::Data(16)];
    let interface = Interface { params, data_size: 24, write_only, ..Interface::new(REPACKER, Language::Cuda) };
    Program::load(device, &module, interface)
}

/// Each thread writes one unit, so that neighbours write neighbours. A table says where in its element each comes from.
fn ptx(&Repack { from, to, ref runs, unit }: &Repack) -> String {
    let mut sources = vec!["-1".to_owned(); to.size() / unit];
    for run in runs {
        (0..run.length).step_by(unit).for_each(|at| sources[(run.to + at) / unit] = (run.from + at).to_string());
    }
    let (count, sources, stride, bits) = (sources.len(), sources.join(", "), from.size(), 8 * unit);
    format!(
        ".version 6.0
        .target sm_50
        .address_size 64
        .global .align 4 .s32 sources[{count}] = {{{sources}}};
        .visible .entry {REPACKER}(.param .u64 units, .param .u64 from, .param .u64 to)
        {{
            .reg .pred %is;
            .reg .b32 %block, %threads, %thread, %value;
            .reg .b64 %index, %element, %place, %source, %address;
            mov.u32 %block, %ctaid.x;
            mov.u32 %threads, %ntid.x;
            mov.u32 %thread, %tid.x;
            cvt.u64.u32 %index, %thread;
            mad.wide.u32 %index, %block, %threads, %index;
            ld.param.u64 %place, [units];
            setp.ge.u64 %is, %index, %place;
            @%is ret;
            div.u64 %element, %index, {count};
            mad.lo.s64 %place, %element, -{count}, %index;
            mov.u64 %address, sources;
            mad.lo.u64 %address, %place, 4, %address;
            ld.global.s32 %source, [%address];
            setp.ge.s64 %is, %source, 0;
            mad.lo.u64 %source, %element, {stride}, %source;
            ld.param.u64 %address, [from];
            add.u64 %address, %address, %source;
            mov.u32 %value, 0;
            @%is ld.u{bits} %value, [%address];
            ld.param.u64 %address, [to];
            mad.lo.u64 %address, %index, {unit}, %address;
            st.u{bits} [%address], %value;
            ret;
        }}
        "
    )
}
