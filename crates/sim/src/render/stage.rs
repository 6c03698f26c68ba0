//! What the five programmable stages have in common.

use tepui_isa::state::{Constant, PushConstantAlloc, Stage};

use super::State;
use super::urb::{Entries, Entry, word_of};
use crate::eu::{Payload, Shader, ShaderState, Thread, run_group};
use crate::fault::{Result, ensure};
use crate::gpu::Gpu;
use crate::word::{Lanes, Word};

/// Of every stage but the pixel stage.
pub const WIDTH: usize = 8;
const MAX_PUSHED_REGISTERS: u32 = 64;

/// The fields that each stage's packet has under the same names.
macro_rules! shader_state {
    ($packet:expr, $kernel:expr) => {
        $crate::eu::ShaderState {
            kernel: $kernel,
            scratch_base: $packet.scratch_space_base_pointer,
            scratch_size: $packet.per_thread_scratch_space,
            ..Default::default()
        }
    };
}
pub(super) use shader_state;

pub struct Launcher<'a> {
    pub gpu: &'a Gpu<'a>,
    pub shader: Shader<'a>,
    pub constants: Vec<Word>,
    /// The size of the URB entries that the stage writes.
    pub entry_words: usize,
}

impl<'a> Launcher<'a> {
    pub fn new(gpu: &'a Gpu<'a>, state: &State, stage: Stage, launch: ShaderState) -> Result<Self> {
        let index = stage as usize;
        let launch = ShaderState {
            binding_table: state.binding_tables[index].pointer,
            samplers: state.samplers[index].pointer,
            ..launch
        };
        let name = ["vertex", "tessellation control", "tessellation evaluation", "geometry", "pixel"][index];
        let pushed = &state.constants[index];
        let registers: u32 = pushed.read_lengths.iter().sum();
        let room = (state.push_space[index].constant_buffer_size * 32).min(MAX_PUSHED_REGISTERS);
        ensure!(
            registers <= room,
            "{} pushes {registers} registers to the {name} stage, and {} leaves room for {room}",
            Constant::NAME,
            PushConstantAlloc::NAME
        );
        let ranges = pushed.buffers.into_iter().zip(pushed.read_lengths);
        Ok(Self {
            gpu,
            shader: Shader::new(gpu, name, launch)?,
            constants: ranges
                .flat_map(|(address, length)| gpu.memory.words(address).take(8 * length as usize))
                .collect(),
            entry_words: 16 * (state.urb[index].urb_entry_allocation_size as usize + 1),
        })
    }

    /// Runs started threads, and returns the entries that they wrote.
    pub fn run(
        &self,
        threads: &mut [Thread],
        mut entries: Entries,
        name: impl Fn(usize) -> String,
    ) -> Result<Vec<Entry>> {
        run_group(threads, &self.shader, &mut entries, name)?;
        threads.iter_mut().try_for_each(|thread| self.gpu.record(thread.take_stats()))?;
        let outputs: Vec<_> = entries.finish().collect();
        self.gpu.spend((outputs.len() * self.entry_words / 16) as u64)?;
        Ok(outputs)
    }
}

/// Pushes a register that has a value for each of the first lanes, and is undefined in the rest.
pub fn push_each(payload: &mut Payload, values: impl IntoIterator<Item = Word>) -> Result {
    let mut lanes = Lanes::UNDEFINED;
    values.into_iter().enumerate().for_each(|(lane, word)| lanes.set(lane, word));
    payload.push_lanes(&lanes, WIDTH)
}

/// Pushes pairs of rows of each lane's entry, a register for each dword.
pub fn push_rows(payload: &mut Payload, entries: &[&[Word]], first_pair: u32, pairs: u32) -> Result {
    let mut dwords = 8 * first_pair as usize..8 * (first_pair + pairs) as usize;
    dwords.try_for_each(|dword| push_each(payload, entries.iter().map(|entry| word_of(entry, dword))))
}
