//! The geometry stage. A thread has eight primitives, or up to eight invocations of one.

use tepui_isa::state::{Gs, Stage, Topology, Urb};

use super::State;
use super::assembly::{Primitive, assemble};
use super::stage::{Launcher, WIDTH, push_each, push_rows, shader_state};
use super::urb::{Entries, Entry, word_of};
use crate::eu::{Focus, Thread};
use crate::fault::{Result, ensure, fault};
use crate::gpu::Gpu;
use crate::word::{Word, low_bits};

const SIMD8: u32 = 3;
/// The dwords before the control data, of which the first counts the vertices.
const COUNT_WORDS: usize = 8;

pub struct GeometryStage<'a> {
    launcher: Launcher<'a>,
    packet: Gs,
    /// The stream that is drawn.
    stream: u32,
    thread: [Thread; 1],
}

/// What one lane works on.
#[derive(Clone, Copy)]
struct Invocation<'a> {
    primitive: &'a Primitive,
    number: u32,
}

impl<'a> GeometryStage<'a> {
    pub fn new(gpu: &'a Gpu<'a>, state: &State) -> Result<Self> {
        let (packet, name) = (state.gs.unwrap_or_default(), Gs::NAME);
        ensure!(packet.dispatch_mode == SIMD8, "{name}: only SIMD8 dispatch is modelled");
        let strips = [Topology::POINT_LIST, Topology::LINE_STRIP, Topology::TRI_STRIP];
        ensure!(strips.contains(&packet.output_topology), "{name}: the output is neither points nor a strip");
        let launcher = Launcher::new(gpu, state, Stage::Gs, shader_state!(packet, packet.kernel_start_pointer))?;
        Ok(Self {
            launcher,
            packet,
            stream: state.streamout.unwrap_or_default().render_stream_select,
            thread: [Thread::new()],
        })
    }

    pub fn run(&mut self, primitives: &[Primitive], draw: &mut dyn FnMut(&Primitive) -> Result) -> Result {
        let count = self.packet.instance_control + 1;
        for primitives in primitives.chunks(if count > 1 { 1 } else { WIDTH }) {
            let invocations =
                primitives.iter().flat_map(|primitive| (0..count).map(move |number| Invocation { primitive, number }));
            for lanes in invocations.collect::<Vec<_>>().chunks(WIDTH) {
                for (entry, lane) in self.run_thread(lanes)?.iter().zip(lanes) {
                    let id = lane.primitive.id;
                    let strips = self.strips(entry).map_err(|fault| {
                        fault.within(format_args!("the geometry shader's output for primitive {id}"))
                    })?;
                    let mut draw = |primitive| draw(&Primitive { id, ..primitive });
                    strips.iter().try_for_each(|strip| assemble(self.packet.output_topology, strip, &mut draw))?;
                }
            }
        }
        Ok(())
    }

    fn run_thread(&mut self, lanes: &[Invocation]) -> Result<Vec<Entry>> {
        let (launcher, packet) = (&self.launcher, &self.packet);
        let inputs = lanes.iter().map(|lane| {
            if packet.discard_adjacency { lane.primitive.corners() } else { lane.primitive.inputs(packet.reorder_mode) }
        });
        let inputs: Vec<_> = inputs.collect();
        let (count, expected) = (inputs[0].len(), packet.expected_vertex_count);
        ensure!(
            count == expected as usize,
            "{} expects {expected} vertices, and the primitives have {count}",
            Gs::NAME
        );
        let mut entries = Entries::default();
        let payload = &mut self.thread[0].start(&launcher.shader, low_bits(lanes.len() as u32));
        push_each(
            payload,
            lanes.iter().map(|lane| Word::known(entries.output(launcher.entry_words) | lane.number << 27)),
        )?;
        if packet.include_primitive_id {
            push_each(payload, lanes.iter().map(|lane| Word::known(lane.primitive.id)))?;
        }
        let instanced = packet.instance_control > 0;
        let mut handle = |vertex: &Entry| Word::known(entries.input(vertex));
        match (packet.include_vertex_handles, instanced) {
            (false, _) => {}
            (true, true) => push_each(payload, inputs[0].iter().map(|vertex| handle(vertex)))?,
            (true, false) => (0..count)
                .try_for_each(|vertex| push_each(payload, inputs.iter().map(|input| handle(input[vertex]))))?,
        }
        payload.skip_to(packet.dispatch_grf_start | packet.dispatch_grf_start_high << 4, Gs::NAME)?;
        payload.push_words(&launcher.constants)?;
        // Mesa reads no pushed vertex in an instanced thread, so nothing vouches for a layout: it stays undefined.
        for vertex in (0..count).filter(|_| !instanced) {
            let rows: Vec<_> = inputs.iter().map(|input| &input[vertex][..]).collect();
            push_rows(payload, &rows, packet.vertex_urb_entry_read_offset, packet.vertex_urb_entry_read_length)?;
        }
        self.thread[0].follow(&launcher.shader, |lane| Focus::Primitive(lanes[lane].primitive.id));
        launcher.run(&mut self.thread, entries, |_| {
            format!("the geometry thread that starts at primitive {}", lanes[0].primitive.id)
        })
    }

    /// The vertices of the drawn stream, split at the cuts.
    fn strips(&self, entry: &[Word]) -> Result<Vec<Vec<Entry>>> {
        let packet = &self.packet;
        let (count, control) = if packet.static_output {
            (Word::known(packet.static_output_vertex_count), 0)
        } else {
            (entry[0], COUNT_WORDS)
        };
        let count = count.defined().ok_or_else(|| fault!("the vertex count is undefined"))? as usize;
        let (control_words, size) =
            (8 * packet.control_data_header_size as usize, 4 * (packet.output_vertex_size as usize + 1));
        let vertices = entry.get(control + control_words..).and_then(|rest| rest.get(..count * size));
        let vertices = vertices
            .ok_or_else(|| fault!("URB overrun: {count} vertices do not fit in the entry that {} gives", Urb::NAME))?;
        let control_bits = |vertex: usize, width: usize| {
            let word = word_of(&entry[control..control + control_words], vertex * width / 32);
            let bits = word.map(|bits| bits >> (vertex * width % 32) & low_bits(width as u32));
            bits.defined().ok_or_else(|| fault!("the control data of vertex {vertex} is undefined"))
        };
        let (has_streams, has_cuts) =
            (control_words > 0 && packet.control_data_format, control_words > 0 && !packet.control_data_format);
        let (mut strips, mut strip) = (Vec::new(), Vec::new());
        for (index, vertex) in vertices.chunks(size).enumerate() {
            if self.stream == if has_streams { control_bits(index, 2)? } else { packet.default_stream_id } {
                strip.push(Entry::from(vertex));
            }
            if index + 1 == count
                || has_cuts && packet.output_topology != Topology::POINT_LIST && control_bits(index, 1)? == 1
            {
                strips.push(std::mem::take(&mut strip));
            }
        }
        Ok(strips)
    }
}
