//! The command streamer: reads packets and hands them to the pipelines.

use std::collections::HashMap;

use tepui_isa::state::*;

use crate::compute::Compute;
use crate::fault::{Result, bail, ensure};
use crate::gpu::Gpu;
use crate::memory::canonical;
use crate::render;
use crate::word::Word;

/// Stops a batch that loops, or that runs on into zeros, which are `MI_NOOP`.
const PACKET_LIMIT: u32 = 1 << 20;

/// The memory-mapped registers that commands have loaded. The others are zero.
#[derive(Default)]
pub struct Mmio(HashMap<u64, u32>);

impl Mmio {
    pub fn get(&self, offset: u64) -> u32 {
        self.0.get(&offset).copied().unwrap_or(0)
    }
}

#[derive(Default)]
struct Streamer {
    /// `None` once the batch has ended.
    next: Option<u64>,
    /// Where a second-level batch returns to.
    caller: Option<u64>,
    pipeline: Pipeline,
    mmio: Mmio,
    compute: Compute,
    render: render::State,
}

pub fn run(gpu: &mut Gpu, batch: u64) -> Result {
    let mut streamer = Streamer { next: Some(canonical(batch)), ..Streamer::default() };
    let mut words = Vec::new();
    for _ in 0..PACKET_LIMIT {
        let Some(address) = streamer.next else { return Ok(()) };
        let length = packet_length(gpu.memory.load(address, 4).bits);
        words.clear();
        words.extend(gpu.memory.words(address).take(length).map(|word| word.bits));
        streamer.next = Some(address + 4 * length as u64);
        if let Some(trace) = &gpu.options.trace {
            trace.packet(gpu.target(), address, &words);
        }
        let done = gpu.spend(length as u64).and_then(|()| streamer.execute(gpu, &words));
        done.map_err(|fault| fault.within(format_args!("{} at {address:#x}", describe(words[0]))))?;
    }
    bail!("the batch has no {} in its first {PACKET_LIMIT} packets", MiBatchBufferEnd::NAME)
}

/// Faults in other packets carry the packet's name already.
fn describe(header: u32) -> &'static str {
    match packet_opcode(header) {
        GpgpuWalker::OPCODE => GpgpuWalker::NAME,
        Primitive::OPCODE => Primitive::NAME,
        _ => "the packet",
    }
}

impl Streamer {
    fn execute(&mut self, gpu: &mut Gpu, words: &[u32]) -> Result {
        let target = gpu.target();
        match packet_opcode(words[0]) {
            MiNoop::OPCODE => {}
            MiBatchBufferEnd::OPCODE => self.next = self.caller.take(),
            MiBatchBufferStart::OPCODE => self.jump(&MiBatchBufferStart::unpack(target, words)?)?,
            MiLoadRegisterImm::OPCODE => {
                let (pairs, rest) = words[1..].as_chunks::<2>();
                ensure!(rest.is_empty(), "{} has a register without a value", MiLoadRegisterImm::NAME);
                self.mmio.0.extend(pairs.iter().map(|&[offset, value]| (offset.into(), value)));
            }
            MiLoadRegisterMem::OPCODE => {
                let load = MiLoadRegisterMem::unpack(target, words)?;
                let Some(value) = gpu.memory.load(load.memory_address, 4).defined() else {
                    bail!("{} loads an undefined value", MiLoadRegisterMem::NAME)
                };
                self.mmio.0.insert(load.register_address, value);
            }
            PipelineSelect::OPCODE => {
                let select = PipelineSelect::unpack(target, words)?;
                if select.mask_bits & 3 == 3 {
                    self.pipeline = select.pipeline_selection;
                }
            }
            PipeControl::OPCODE => pipe_control(gpu, &PipeControl::unpack(target, words)?)?,
            StateBaseAddress::OPCODE => set_bases(gpu, &StateBaseAddress::unpack(target, words)?),
            GpgpuWalker::OPCODE => {
                self.require(Pipeline::Gpgpu)?;
                self.compute.dispatch(gpu, GpgpuWalker::unpack(target, words)?, &self.mmio)?;
            }
            Primitive::OPCODE => {
                self.require(Pipeline::Render)?;
                render::draw(gpu, &self.render, Primitive::unpack(target, words)?, &self.mmio)?;
            }
            _ if self.render.set(target, words)? => {}
            _ if self.compute.set_state(gpu, words)? => {}
            _ => bail!("the command {:#010x} is unknown or not modelled", words[0]),
        }
        Ok(())
    }

    fn jump(&mut self, start: &MiBatchBufferStart) -> Result {
        if start.second_level_batch_buffer {
            ensure!(self.caller.is_none(), "{} calls from a second-level batch", MiBatchBufferStart::NAME);
            self.caller = self.next;
        }
        self.next = Some(canonical(start.batch_buffer_start_address));
        Ok(())
    }

    fn require(&self, pipeline: Pipeline) -> Result {
        let selected = self.pipeline;
        ensure!(selected == pipeline, "{} has chosen {selected:?}, and this needs {pipeline:?}", PipelineSelect::NAME);
        Ok(())
    }
}

/// Each draw and dispatch ends before the next packet, and only instructions are cached, so there is little to do.
fn pipe_control(gpu: &mut Gpu, control: &PipeControl) -> Result {
    if control.instruction_cache_invalidate_enable {
        gpu.invalidate_instructions();
    }
    match control.post_sync_operation {
        PostSync::None => Ok(()),
        PostSync::Immediate => {
            gpu.memory.store(control.address, 4, Word::known(control.immediate_data as u32))?;
            gpu.memory.store(control.address + 4, 4, Word::known((control.immediate_data >> 32) as u32))
        }
        other => bail!("{}: the post-sync operation {other:?} is not modelled", PipeControl::NAME),
    }
}

fn set_bases(gpu: &mut Gpu, new: &StateBaseAddress) {
    let bases = &mut gpu.bases;
    for (base, modify, address) in [
        (&mut bases.surface, new.surface_state_base_address_modify_enable, new.surface_state_base_address),
        (&mut bases.dynamic, new.dynamic_state_base_address_modify_enable, new.dynamic_state_base_address),
        (&mut bases.instruction, new.instruction_base_address_modify_enable, new.instruction_base_address),
    ] {
        if modify {
            *base = canonical(address);
        }
    }
}
