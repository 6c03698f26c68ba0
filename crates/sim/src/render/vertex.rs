//! The vertex stage: eight vertices a thread.

use tepui_isa::state::{Stage, Urb, Vs};

use super::State;
use super::fetch::Fetcher;
use super::stage::{Launcher, WIDTH, push_each, push_rows, shader_state};
use super::urb::{Entries, Entry};
use crate::eu::{Focus, Thread};
use crate::fault::{Result, ensure};
use crate::gpu::Gpu;
use crate::word::{Word, low_bits};

pub struct VertexStage<'a> {
    launcher: Launcher<'a>,
    packet: Vs,
    thread: [Thread; 1],
}

impl<'a> VertexStage<'a> {
    pub fn new(gpu: &'a Gpu<'a>, state: &State) -> Result<Self> {
        let (packet, name) = (*state.vs()?, Vs::NAME);
        ensure!(
            packet.enable && packet.simd8_dispatch_enable,
            "{name}: only an enabled SIMD8 vertex shader is modelled"
        );
        ensure!(packet.vertex_urb_entry_read_length > 0, "{name}: the read length must not be zero");
        let launcher = Launcher::new(gpu, state, Stage::Vs, shader_state!(packet, packet.kernel_start_pointer))?;
        let (elements, rows) = (state.elements.len(), launcher.entry_words / 4);
        ensure!(
            elements <= rows,
            "URB overrun: a vertex has {elements} elements, and {} gives its entry {rows} rows",
            Urb::NAME
        );
        Ok(Self { launcher, packet, thread: [Thread::new()] })
    }

    pub fn shade(&mut self, fetcher: &Fetcher, vertices: &[u32], instance: u32) -> Result<Vec<Entry>> {
        let (launcher, packet) = (&self.launcher, &self.packet);
        let mut shaded = Vec::with_capacity(vertices.len());
        for vertices in vertices.chunks(WIDTH) {
            let inputs = vertices.iter().map(|&vertex| fetcher.fetch(vertex, instance)).collect::<Result<Vec<_>>>()?;
            let inputs: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
            let mut entries = Entries::default();
            let payload = &mut self.thread[0].start(&launcher.shader, low_bits(vertices.len() as u32));
            push_each(payload, vertices.iter().map(|_| Word::known(entries.output(launcher.entry_words))))?;
            payload.skip_to(packet.dispatch_grf_start, Vs::NAME)?;
            payload.push_words(&launcher.constants)?;
            push_rows(payload, &inputs, packet.vertex_urb_entry_read_offset, packet.vertex_urb_entry_read_length)?;
            self.thread[0].follow(&launcher.shader, |lane| Focus::Vertex(vertices[lane]));
            let name = |_| format!("the vertex thread of vertices {vertices:?} of instance {instance}");
            shaded.extend(launcher.run(&mut self.thread, entries, name)?);
        }
        Ok(shaded)
    }
}
