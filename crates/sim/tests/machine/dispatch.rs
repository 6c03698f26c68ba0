//! A compute dispatch around a piece of assembly.

use tepui_isa::Target;
use tepui_isa::message::Kind;
use tepui_isa::state::*;

use crate::image::{BINDING_TABLE, Image, OUTPUT, send_inst, surface};

/// The body starts with the thread's number in `r1.0`, `inputs` from `r2` on, and the lane's number in `r20` and `r21`.
/// What it leaves in `r10` goes to the output, eight dwords for each thread. Surface 0 is that buffer.
#[derive(Default)]
pub struct Dispatch {
    pub body: String,
    pub inputs: Vec<u32>,
    /// Besides the first.
    pub more_threads: u32,
    pub more_groups: u32,
    pub simd: SimdSize,
    pub surfaces: Vec<RenderSurfaceState>,
    pub sampler: SamplerState,
    /// What the surfaces point into.
    pub image: Image,
}

pub fn kernel(body: &str) -> Image {
    Dispatch { body: body.into(), ..Default::default() }.build()
}

pub fn kernel_on(target: Target, body: &str) -> Image {
    Dispatch { body: body.into(), image: Image { target, ..Image::default() }, ..Default::default() }.build()
}

impl Dispatch {
    fn text(&self) -> String {
        let store =
            send_inst(8, Kind::Untyped { surface: 0, write: true, simd: 8, channels: 1 }, false, (0, 0), (100, 2));
        let end = send_inst(8, Kind::EndThread, false, (0, 0), (127, 1));
        let [store, end] = [store, end].map(|inst| inst.text(self.image.target));
        let annotate = |text| if self.image.target.has_software_scoreboard() { text } else { "" };
        let (after, token, idle) = (annotate("{@1}"), annotate("{@1,$15}"), annotate("(W) sync.nop null {@1}"));
        format!(
            "(W) mov (8) r22:uw 0x76543210:v; (W) mov (8) r20:d r22:uw {after}; (W) add (8) r21:d r20:d 8:d {after}
             {idle}
             {}
             (W) shl (1) r99:d r1<0;1,0>:d 3:d; add (8) r100:d r20:d r99<0;1,0>:d {after}
             shl (8) r100:d r100:d 2:d {after}; mov (8) r101:ud r10:ud; {store} {token}
             (W) mov (8) r127:ud r0:ud; {idle}
             (W) {end}",
            self.body
        )
    }

    pub fn build(mut self) -> Image {
        let (target, threads, text) = (self.image.target, self.more_threads + 1, self.text());
        self.inputs.resize(self.inputs.len().next_multiple_of(8), 0);
        let pushed: Vec<_> = (0..threads).flat_map(|thread| [&[thread; 8], &self.inputs[..]].concat()).collect();
        let image = &mut self.image;
        let output =
            RenderSurfaceState { surface_pitch: 0, ..surface(SurfaceType::Buffer, Format::RAW, [128, 8, 1], OUTPUT) };
        image.bind(&[&[output], &self.surfaces[..]].concat());
        let descriptor = InterfaceDescriptor {
            kernel_start_pointer: image.kernel(&text),
            sampler_state_pointer: image.add(&self.sampler.pack(target).unwrap()),
            binding_table_pointer: BINDING_TABLE,
            threads_in_group: threads,
            constant_urb_entry_read_length: 1 + self.inputs.len() as u32 / 8,
            shared_local_memory_size: 1,
            barrier_enable: true,
            ..Default::default()
        };
        let select = PipelineSelect { pipeline_selection: Pipeline::Gpgpu, mask_bits: 3, ..Default::default() };
        let vfe =
            MediaVfeState { curbe_allocation_size: 256, scratch_space_base_pointer: 2 * OUTPUT, ..Default::default() };
        let push = MediaCurbeLoad {
            curbe_total_data_length: 4 * pushed.len() as u32,
            curbe_data_start_address: image.add(&pushed),
        };
        let load = MediaInterfaceDescriptorLoad {
            interface_descriptor_total_length: 32,
            interface_descriptor_data_start_address: image.add(&descriptor.pack(target).unwrap()),
        };
        let walker = GpgpuWalker {
            simd_size: self.simd,
            thread_width_counter_maximum: self.more_threads,
            thread_group_id_x_dimension: 1 + self.more_groups,
            thread_group_id_y_dimension: 1,
            thread_group_id_z_dimension: 1,
            right_execution_mask: u32::MAX,
            bottom_execution_mask: u32::MAX,
            ..Default::default()
        };
        let (state, end) = (
            [&push.pack(target).unwrap()[..], &load.pack(target).unwrap()].concat(),
            MiBatchBufferEnd {}.pack(target).unwrap(),
        );
        image.add(
            &[
                &select.pack(target).unwrap()[..],
                &vfe.pack(target).unwrap(),
                &state,
                &walker.pack(target).unwrap(),
                &end,
            ]
            .concat(),
        );
        self.image
    }
}
