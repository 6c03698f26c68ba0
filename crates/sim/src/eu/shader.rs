//! A kernel together with the state that all of its threads share.

use std::sync::Arc;

use super::{FloatMode, Program, Trace};
use crate::fault::{Result, ensure};
use crate::gpu::Gpu;
use crate::shared::Resources;

/// The code of 2 MiB.
const LARGEST_SCRATCH_SIZE: u32 = 11;

/// The fields that every stage's launch state has. Pointers are offsets from their bases.
#[derive(Clone, Copy, Default)]
pub struct ShaderState {
    pub kernel: u64,
    pub binding_table: u64,
    pub samplers: u64,
    /// Zero if the stage has no scratch space.
    pub scratch_base: u64,
    /// Log2 of the kilobytes that each thread has.
    pub scratch_size: u32,
    pub float_mode: FloatMode,
}

pub struct Shader<'a> {
    pub program: Arc<Program>,
    pub resources: Resources<'a>,
    pub state: ShaderState,
    pub group_limit: u64,
    pub trace: Option<&'a Trace>,
}

impl<'a> Shader<'a> {
    pub fn new(gpu: &Gpu<'a>, stage: &str, state: ShaderState) -> Result<Self> {
        ensure!(state.scratch_size <= LARGEST_SCRATCH_SIZE, "the {stage} stage has over 2 MiB of scratch for a thread");
        let program = gpu.program(state.kernel).map_err(|fault| fault.within(format_args!("the {stage} kernel")))?;
        let (group_limit, trace) = (gpu.options.limits.group, gpu.options.trace.as_ref());
        Ok(Self { program, resources: Resources::new(gpu, &state), state, group_limit, trace })
    }
}
