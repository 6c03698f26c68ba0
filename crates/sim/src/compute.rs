//! The GPGPU pipeline: walks work groups, and runs the threads of each between its barriers.

use tepui_isa::GRF_BYTES;
use tepui_isa::state::*;

use crate::Stats;
use crate::commands::Mmio;
use crate::eu::{FloatMode, Focus, Shader, ShaderState, Thread, run_group};
use crate::fault::{Result, ensure, fault};
use crate::gpu::Gpu;
use crate::shared::{Host, LocalMemory};
use crate::word::{Word, low_bits};

/// `GPGPU_DISPATCHDIMX`; Y and Z follow.
const DISPATCH_DIMENSIONS: u64 = 0x2500;
/// In `r0.2`. Any would do; one that is not zero shows whether a kernel passes it on.
const BARRIER_ID: u32 = 5 << 24;
/// About how many threads a core takes at a time.
const THREADS_PER_JOB: usize = 64;

/// The state that a walker uses.
#[derive(Default)]
pub struct Compute {
    vfe: Option<MediaVfeState>,
    curbe: Vec<Word>,
    descriptors: Vec<InterfaceDescriptor>,
}

impl Compute {
    /// Takes a packet, if it is one of this pipeline's.
    pub fn set_state(&mut self, gpu: &Gpu, words: &[u32]) -> Result<bool> {
        match packet_opcode(words[0]) {
            MediaVfeState::OPCODE => self.vfe = Some(MediaVfeState::unpack(gpu.target(), words)?),
            MediaCurbeLoad::OPCODE => {
                let load = MediaCurbeLoad::unpack(gpu.target(), words)?;
                let (address, bytes) = (load.curbe_data_start_address, load.curbe_total_data_length);
                let aligned = address.is_multiple_of(64) && bytes.is_multiple_of(GRF_BYTES);
                ensure!(aligned, "{}: the address or the length is not aligned", MediaCurbeLoad::NAME);
                gpu.spend(u64::from(bytes / 4))?;
                self.curbe = gpu.memory.words(gpu.bases.dynamic + address).take(bytes as usize / 4).collect();
            }
            MediaInterfaceDescriptorLoad::OPCODE => {
                let load = MediaInterfaceDescriptorLoad::unpack(gpu.target(), words)?;
                let start = gpu.bases.dynamic + load.interface_descriptor_data_start_address;
                let offsets = (0..load.interface_descriptor_total_length).step_by(4 * InterfaceDescriptor::LENGTH);
                gpu.spend(load.interface_descriptor_total_length.into())?;
                let states = offsets.map(|offset| gpu.memory.state(start + u64::from(offset)));
                let unpack =
                    |state: [u32; InterfaceDescriptor::LENGTH]| Ok(InterfaceDescriptor::unpack(gpu.target(), &state)?);
                self.descriptors = states.map(unpack).collect::<Result<_>>()?;
            }
            MediaStateFlush::OPCODE => _ = MediaStateFlush::unpack(gpu.target(), words)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn dispatch(&self, gpu: &Gpu, walker: GpgpuWalker, mmio: &Mmio) -> Result {
        let dispatch = self.prepare(gpu, &walker)?;
        let start =
            [walker.thread_group_id_starting_x, walker.thread_group_id_starting_y, walker.thread_group_id_starting_z];
        ensure!(start == [0; 3], "a walk that does not start at group 0 is not modelled");
        let [x, y, z] = if walker.indirect_parameter_enable {
            [0, 4, 8].map(|offset| mmio.get(DISPATCH_DIMENSIONS + offset))
        } else {
            [walker.thread_group_id_x_dimension, walker.thread_group_id_y_dimension, walker.thread_group_id_z_dimension]
        }
        .map(|size| size as usize);
        let groups = x.saturating_mul(y).saturating_mul(z);
        gpu.spend(groups.saturating_mul(dispatch.threads) as u64)?;
        let per_job = THREADS_PER_JOB.div_ceil(dispatch.threads);
        let workspace = || ((0..dispatch.threads).map(|_| Thread::new()).collect::<Vec<_>>(), Group::default());
        gpu.spread(
            groups.div_ceil(per_job),
            dispatch.shader.program.is_order_free,
            workspace,
            |(threads, group), job| {
                let mut stats = Stats::default();
                for index in (job * per_job..groups).take(per_job) {
                    let id = [index % x, index / x % y, index / x / y].map(|id| id as u32);
                    dispatch.run_group(index, id, threads, group)?;
                    threads.iter_mut().for_each(|thread| stats += thread.take_stats());
                }
                gpu.record(stats)
            },
        )
    }

    fn prepare<'a>(&'a self, gpu: &'a Gpu, walker: &GpgpuWalker) -> Result<Dispatch<'a>> {
        let vfe = self.vfe.as_ref().ok_or_else(|| fault!("no {} came before", MediaVfeState::NAME))?;
        let index = walker.interface_descriptor_offset as usize;
        let descriptor =
            self.descriptors.get(index).ok_or_else(|| fault!("interface descriptor {index} is not loaded"))?;
        let threads = thread_count(gpu, walker, descriptor)?;
        let name = InterfaceDescriptor::NAME;
        let (machine, code) = (gpu.target().machine(), descriptor.shared_local_memory_size);
        let kilobytes = machine.shared_memory_kilobytes.get(code as usize).filter(|&&size| size != 0 || code == 0);
        let kilobytes = kilobytes.ok_or_else(|| fault!("{name}: {code} is not the code of a size of shared memory"))?;
        ensure!(descriptor.constant_urb_entry_read_offset == 0, "{name}: a constant read offset is not modelled");
        let (common, own) =
            (descriptor.cross_thread_constant_data_read_length, descriptor.constant_urb_entry_read_length);
        let needed = common + own * threads;
        for (packet, registers) in
            [(MediaCurbeLoad::NAME, self.curbe.len() as u32 / 8), (MediaVfeState::NAME, vfe.curbe_allocation_size)]
        {
            ensure!(needed <= registers, "{name} pushes {needed} registers, and {packet} provides {registers}");
        }
        let state = ShaderState {
            kernel: descriptor.kernel_start_pointer,
            binding_table: descriptor.binding_table_pointer,
            samplers: descriptor.sampler_state_pointer,
            scratch_base: vfe.scratch_space_base_pointer,
            scratch_size: vfe.per_thread_scratch_space,
            float_mode: FloatMode::new(descriptor.rounding_mode, descriptor.denorm_mode),
        };
        let lanes = low_bits(8 << walker.simd_size as u32);
        let (common, per_thread) = self.curbe.split_at(8 * common as usize);
        Ok(Dispatch {
            shader: Shader::new(gpu, "compute", state)?,
            descriptor,
            shared_bytes: 1024 * u64::from(*kilobytes),
            barrier: descriptor.barrier_enable.then_some(machine.barrier_id_mask),
            threads: threads as usize,
            lanes: lanes & walker.bottom_execution_mask,
            last_lanes: walker.right_execution_mask,
            common,
            per_thread,
        })
    }
}

fn thread_count(gpu: &Gpu, walker: &GpgpuWalker, descriptor: &InterfaceDescriptor) -> Result<u32> {
    let flat = walker.thread_height_counter_maximum == 0 && walker.thread_depth_counter_maximum == 0;
    ensure!(flat, "thread counters in more than one dimension are not modelled");
    let (threads, limit) = (walker.thread_width_counter_maximum + 1, gpu.options.target.max_threads_per_group());
    ensure!(threads <= limit, "a work group has {threads} threads, and at most {limit} fit");
    let (name, declared) = (InterfaceDescriptor::NAME, descriptor.threads_in_group);
    ensure!(threads == declared, "the walker starts {threads} threads for each group, and {name} says {declared}");
    Ok(threads)
}

struct Dispatch<'a> {
    shader: Shader<'a>,
    descriptor: &'a InterfaceDescriptor,
    shared_bytes: u64,
    barrier: Option<u32>,
    threads: usize,
    lanes: u32,
    last_lanes: u32,
    common: &'a [Word],
    per_thread: &'a [Word],
}

/// What the threads of one work group share.
#[derive(Default)]
struct Group {
    memory: LocalMemory,
    /// The bits of its id, if the group has a barrier.
    barrier: Option<u32>,
}

impl Host for Group {
    fn shared_memory(&mut self) -> Result<&mut LocalMemory> {
        Ok(&mut self.memory)
    }

    fn barrier(&mut self, id: Word) -> Result {
        let mask = self.barrier.ok_or_else(|| fault!("{} does not enable the barrier", InterfaceDescriptor::NAME))?;
        let right = id.map(|bits| bits & mask) == Word::known(BARRIER_ID);
        ensure!(right, "dword 2 of the message is not the barrier id from r0.2");
        Ok(())
    }

    fn end_compute_thread(&mut self) -> Result {
        Ok(())
    }
}

impl Dispatch<'_> {
    fn start(&self, thread: &mut Thread, index: usize, [x, y, z]: [u32; 3]) -> Result {
        let lanes = if index + 1 == self.threads { self.lanes & self.last_lanes } else { self.lanes };
        ensure!(lanes != 0, "the execution masks leave a thread without lanes");
        let mut payload = thread.start(&self.shader, lanes);
        for (dword, value) in [(1, x), (2, BARRIER_ID), (6, y), (7, z)] {
            payload.header(dword, value);
        }
        let own = 8 * self.descriptor.constant_urb_entry_read_length as usize;
        payload.push_words(self.common)?;
        payload.push_words(&self.per_thread[index * own..][..own])
    }

    fn invocation(&self, group: usize, thread: usize, lane: usize) -> Focus {
        let [width, last_width] = [self.lanes, self.lanes & self.last_lanes].map(|lanes| lanes.count_ones() as usize);
        Focus::Invocation((group * ((self.threads - 1) * width + last_width) + thread * width + lane) as u64)
    }

    fn run_group(&self, number: usize, id: [u32; 3], threads: &mut [Thread], group: &mut Group) -> Result {
        group.memory.reset("shared memory", self.shared_bytes);
        group.barrier = self.barrier;
        threads.iter_mut().enumerate().try_for_each(|(index, thread)| self.start(thread, index, id))?;
        for (index, thread) in threads.iter_mut().enumerate() {
            thread.follow(&self.shader, |lane| self.invocation(number, index, lane));
        }
        run_group(threads, &self.shader, group, |index| format!("compute thread {index} of work group {id:?}"))
    }
}
