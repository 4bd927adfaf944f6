//! What rewritten kernels need of the simulator.

use spg_abi::Description;

use super::memory::{self, Memory};
use super::{Simulator, translate};
use crate::base::Result;
use crate::untyped::{Object, Original, Region, RunsPtx, own};

impl RunsPtx for Simulator {
    fn architecture(&self, kernel: &Object) -> Result<u32> {
        Ok(own::<spg_sim::Kernel>(kernel).architecture())
    }

    fn variable_address(&self, module: &Object, symbol: &str) -> Option<u64> {
        own::<spg_sim::Module>(module).global(symbol).ok().map(spg_sim::Memory::address)
    }

    fn load_beside(&self, ptx: String, originals: &[Original<'_>]) -> Result<Object> {
        let originals = originals.iter().map(|original| (own(original.module), original.constants));
        Ok(Box::new(spg_sim::Module::load_beside(&ptx, originals).map_err(translate)?))
    }

    fn needs_separate_kernels(&self) -> bool {
        self.stream.checks.nan
    }

    fn mailbox(&self, description: &Description) -> Result<Object> {
        Ok(Box::new(Memory::allocate(description)?))
    }

    fn take_mail(&self, mailbox: &Region) -> Result<Option<Vec<u64>>> {
        let Memory::Linear(linear, _) = mailbox.memory() else { unreachable!("a mailbox is a buffer") };
        let mut first = [0; 8];
        linear.read(0, &mut first).map_err(translate)?;
        if first == [0; 8] {
            return Ok(None);
        }
        let mut words = vec![0; mailbox.description.count()];
        memory::read(mailbox, bytemuck::cast_slice_mut(&mut words))?;
        memory::zero(mailbox).map(|()| Some(words))
    }
}
