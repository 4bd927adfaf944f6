//! A launch's block and grid.

use spg_abi::{Description, Language, Value};
use spg_runtime::{Extent, Size3D};

use super::translator::Translator;
use crate::input::Input;
use crate::item::{Role, script_shape};
use crate::report::Problem;

/// The default CUDA block for an output of rank 0 or 1.
const FLAT_BLOCK: usize = 256;

impl Translator<'_> {
    pub(super) fn first_output(&self) -> Option<&Description> {
        self.targets.iter().find(|target| target.role == Role::Output).map(|target| &target.description)
    }

    pub(super) fn choose_extent(&mut self) -> Extent {
        let Some(shape) = self.first_output().map(script_shape) else { return Extent::threads(0) };
        let threads = match shape[..] {
            [] => [1, 1, 1],
            [width] => [width, 1, 1],
            [height, width, ref rest @ ..] => {
                [width, height, rest.iter().fold(1, |depth: usize, it| depth.saturating_mul(*it))]
            }
        };
        let block = match (self.interface.language, self.interface.required_block) {
            (Language::Slang, Some(_)) => None,
            (Language::Slang, None) => self.launch.block,
            (Language::Cuda, required) => self.launch.block.or_else(|| self.block_from_inputs()).or_else(|| {
                let most = self.interface.max_threads.map_or(FLAT_BLOCK, |most| FLAT_BLOCK.min(most as usize));
                (shape.len() < 2 && required.is_none()).then_some([most, 1, 1])
            }),
        };
        if self.launch.grid.is_some_and(|grid| grid.contains(&0)) {
            let problem = Problem::error(self.line, "the grid has no blocks, so nothing would write the outputs");
            self.problems.push(problem.help("round up, as `math.ceil(width / 16)` does"));
        }
        let size = |[width, height, depth]: [usize; 3]| Size3D { width, height, depth };
        let extent = self.launch.grid.map_or(Extent::threads(size(threads)), |grid| Extent::blocks(size(grid)));

        block.map_or(extent, |block| extent.block(size(block))).shared_bytes(self.launch.shared_bytes)
    }

    /// The block that the value inputs `blockDimX`, `blockDimY` and `blockDimZ` state, if any of them is there.
    fn block_from_inputs(&self) -> Option<[usize; 3]> {
        let sides = ["blockDimX", "blockDimY", "blockDimZ"].map(|name| {
            match &self.context.inputs.iter().find(|seen| seen.name == name)?.input {
                Some(Input::Value(Value::Numbers(numbers))) => Some(numbers.components().next()?.to_f64() as usize),
                _ => None,
            }
        });
        sides.iter().any(Option::is_some).then(|| sides.map(|side| side.unwrap_or(1)))
    }
}
