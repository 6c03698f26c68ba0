//! From a baked pipeline to a Skylake command buffer that draws a triangle. `docs/driver.md` explains each step.

use std::error::Error;
use tepui::baked::{Address, Pipeline, PushSource, Role, SurfaceKind, Vertex};
use tepui::simulator::Gpu;
use tepui::{Options, Stage, Target, glsl};

const VERTEX_SHADER: &str = "#version 450
    layout(location = 0) in vec4 corner;
    layout(location = 1) in vec4 color;
    layout(location = 0) out vec4 shade;
    void main() { gl_Position = corner; shade = color; }";

const FRAGMENT_SHADER: &str = "#version 450
    layout(push_constant) uniform Light { float brightness; };
    layout(location = 0) in vec4 shade;
    layout(location = 0) out vec4 pixel;
    void main() { pixel = vec4(shade.rgb * brightness, 1); }";

/// Each has four floats for location 0, and four for location 1.
const VERTICES: [[f32; 8]; 3] = [
    [0.0, -1.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0],
    [-1.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0],
    [1.0, 1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0],
];
const PUSH_CONSTANTS: [f32; 8] = [0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
const WIDTH: u32 = 32;
const HEIGHT: u32 = 12;

const BATCH: u32 = 0x10_0000;
const HEAP: u32 = 0x20_0000;
const PICTURE: u32 = 0x30_0000;

#[derive(Default)]
struct Batch {
    commands: Vec<u32>,
    heap: Vec<u8>,
}

impl Batch {
    fn command(&mut self, opcode: u32, body: &[u32]) {
        self.commands.push(opcode << 16 | (body.len() as u32 - 1));
        self.commands.extend(body);
    }

    /// Returns the offset in the heap, a multiple of 64.
    fn upload(&mut self, bytes: &[u8]) -> u32 {
        let offset = self.heap.len();
        self.heap.extend(bytes);
        self.heap.resize(self.heap.len().next_multiple_of(64), 0);
        offset as u32
    }

    fn state(&mut self, words: &[u32]) -> u32 {
        self.upload(&bytes(words))
    }

    fn floats(&mut self, floats: &[f32]) -> u32 {
        self.state(&floats.iter().map(|float| float.to_bits()).collect::<Vec<_>>())
    }

    fn flush(&mut self) {
        self.command(0x7a00, &[1 << 20 | 1 << 12 | 1 << 5 | 1, 0, 0, 0, 0]); // PIPE_CONTROL: flush and stall
    }
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn begin(batch: &mut Batch) {
    let (zero, heap, all) = (1, HEAP | 1, 0xffff_f001); // Bit 0 says that the field changes.
    batch.flush();
    batch.command(0x6101, &[zero, 0, 0, heap, 0, heap, 0, zero, 0, heap, 0, all, all, all, all, 0, 0, 0]);
    batch.command(0x7a00, &[1 << 11 | 1 << 10 | 1 << 3 | 1 << 2, 0, 0, 0, 0]); // PIPE_CONTROL: invalidate
    batch.commands.push(0x6904_0300); // PIPELINE_SELECT: 3D
    batch.flush();
}

fn launch_state(batch: &mut Batch, pipeline: &Pipeline) {
    let code: Vec<_> = pipeline.programs.iter().map(|program| (program.stage, batch.upload(&program.code))).collect();
    for packet in &pipeline.state {
        let mut words = packet.words.to_vec();
        for patch in &packet.patches {
            assert_eq!(patch.address, Address::Code, "these shaders need no scratch space");
            words[patch.dword as usize] += code.iter().find(|(stage, _)| *stage == patch.stage).unwrap().1;
        }
        match (packet.role, &*packet.name) {
            (Role::Command, _) => {}
            // Clip, by Vulkan's rules, against the viewport and the guard band.
            (Role::Partial, "3DSTATE_CLIP") => words[2] |= 1 << 31 | 1 << 30 | 1 << 28 | 1 << 26,
            // Apply the viewport.
            (Role::Partial, "3DSTATE_SF") => words[1] |= 1 << 1,
            _ => unreachable!("a draw has no other packet"),
        }
        batch.commands.extend(words);
    }
}

fn vertices(batch: &mut Batch, vertex: &Vertex) {
    let address = HEAP + batch.floats(VERTICES.as_flattened());
    batch.command(0x7808, &[1 << 14 | 32, address, 0, size_of_val(&VERTICES) as u32]); // 3DSTATE_VERTEX_BUFFERS
    assert!(!vertex.uses_ids, "ids would need one more element");
    // Valid, as R32G32B32A32_FLOAT, and all four components from the buffer.
    let element = |location: &u32| [1 << 25 | (16 * location), 0x1111_0000];
    let elements: Vec<_> = vertex.element_locations.iter().flat_map(element).collect();
    batch.command(0x7809, &elements); // 3DSTATE_VERTEX_ELEMENTS
    for index in 0..vertex.element_locations.len() as u32 {
        batch.command(0x7849, &[index, 0]); // 3DSTATE_VF_INSTANCING: off
    }
    batch.command(0x780c, &[0]); // 3DSTATE_VF: no primitive restart
    batch.command(0x784b, &[4]); // 3DSTATE_VF_TOPOLOGY: a list of triangles
}

fn resources(batch: &mut Batch, pipeline: &Pipeline) {
    let push_constants = HEAP + batch.floats(&PUSH_CONSTANTS);
    for program in &pipeline.programs {
        let mut constants = [0; 10];
        for (range, slot) in program.push.iter().zip(4 - program.push.len()..) {
            assert_eq!(range.source, PushSource::PushConstants);
            constants[slot / 2] |= (range.size_bytes / 32) << (slot % 2 * 16);
            constants[2 + 2 * slot] = push_constants + range.offset_bytes;
        }
        let mut table = Vec::new();
        for surface in &program.surfaces {
            assert_eq!(surface.kind, SurfaceKind::RenderTarget);
            table.push(batch.state(&color_target()));
        }
        let table = batch.state(&table);
        let is_vertex = program.stage == Stage::Vertex;
        batch.command(if is_vertex { 0x7815 } else { 0x7817 }, &constants); // 3DSTATE_CONSTANT_VS, _PS
        batch.command(if is_vertex { 0x7826 } else { 0x782a }, &[table]); // 3DSTATE_BINDING_TABLE_POINTERS_VS, _PS
    }
}

fn color_target() -> [u32; 16] {
    let mut surface = [0; 16]; // RENDER_SURFACE_STATE
    surface[0] = 1 << 29 | 0xc7 << 18 | 1 << 16 | 1 << 14; // 2D, R8G8B8A8_UNORM, linear
    surface[2] = (HEIGHT - 1) << 16 | (WIDTH - 1);
    surface[3] = 4 * WIDTH - 1;
    surface[5] = 15 << 8; // No mip tail
    surface[7] = 4 << 25 | 5 << 22 | 6 << 19 | 7 << 16; // Red, green, blue and alpha stay in their places
    surface[8] = PICTURE;
    surface
}

fn fixed_function(batch: &mut Batch) {
    let (x, y, corner) = (WIDTH as f32 / 2.0, HEIGHT as f32 / 2.0, (HEIGHT - 1) << 16 | (WIDTH - 1));
    let transform = [x, y, 1.0, x, y, 0.0, 0.0, 0.0];
    let viewport = batch.floats(&[transform, [-1.0, 1.0, -1.0, 1.0, 0.0, 2.0 * x - 1.0, 0.0, 2.0 * y - 1.0]].concat());
    let (depth_range, scissor) = (batch.floats(&[0.0, 1.0]), batch.state(&[0, corner]));
    let (blend, blend_constant) = (batch.state(&[0, 0, 0b1011]), batch.state(&[0; 6]));
    batch.command(0x7821, &[viewport]); // 3DSTATE_VIEWPORT_STATE_POINTERS_SF_CLIP
    batch.command(0x7823, &[depth_range]); // 3DSTATE_VIEWPORT_STATE_POINTERS_CC
    batch.command(0x780f, &[scissor]); // 3DSTATE_SCISSOR_STATE_POINTERS
    batch.command(0x7900, &[0, corner, 0]); // 3DSTATE_DRAWING_RECTANGLE
    batch.command(0x781e, &[0; 4]); // 3DSTATE_STREAMOUT: off
    batch.command(0x7850, &[1 << 26 | 1 << 22 | 1 << 16 | 0b11, 0, 0, 0]); // 3DSTATE_RASTER: no culling
    batch.command(0x780d, &[0]); // 3DSTATE_MULTISAMPLE: one sample
    batch.command(0x7818, &[1]); // 3DSTATE_SAMPLE_MASK
    batch.command(0x784e, &[0; 3]); // 3DSTATE_WM_DEPTH_STENCIL: no tests
    batch.command(0x7805, &[7 << 29 | 1 << 18, 0, 0, 0, 0, 0, 0]); // 3DSTATE_DEPTH_BUFFER: none
    batch.command(0x7806, &[0; 4]); // 3DSTATE_STENCIL_BUFFER: none
    batch.command(0x7807, &[0; 4]); // 3DSTATE_HIER_DEPTH_BUFFER: none
    batch.command(0x7804, &[0; 2]); // 3DSTATE_CLEAR_PARAMS
    batch.command(0x7824, &[blend | 1]); // 3DSTATE_BLEND_STATE_POINTERS: clamp, and do not blend
    batch.command(0x780e, &[blend_constant | 1]); // 3DSTATE_CC_STATE_POINTERS
    batch.command(0x784d, &[1 << 30]); // 3DSTATE_PS_BLEND: a target is written
}

/// Returns four bytes for each pixel.
fn draw(gpu: &mut Gpu) -> Result<Vec<u8>, Box<dyn Error>> {
    let sources = [
        glsl::Source::new("triangle.vert", Stage::Vertex, VERTEX_SHADER),
        glsl::Source::new("triangle.frag", Stage::Fragment, FRAGMENT_SHADER),
    ];
    let modules = glsl::compile(&sources, &glsl::Options::default())?;
    let pipeline = tepui::compile(&modules, &Options::default())?.bake();

    let mut batch = Batch::default();
    begin(&mut batch);
    launch_state(&mut batch, &pipeline);
    vertices(&mut batch, pipeline.programs[0].vertex.as_ref().unwrap());
    resources(&mut batch, &pipeline);
    fixed_function(&mut batch);
    batch.command(0x7b00, &[0, 3, 0, 1, 0, 0]); // 3DPRIMITIVE: three vertices, one instance
    batch.flush();
    batch.commands.push(0x0500_0000); // MI_BATCH_BUFFER_END

    gpu.write(BATCH.into(), &bytes(&batch.commands));
    gpu.write(HEAP.into(), &batch.heap);
    gpu.run(BATCH.into())?;
    Ok(gpu.read(PICTURE.into(), (4 * WIDTH * HEIGHT) as usize))
}

fn main() -> Result<(), Box<dyn Error>> {
    for row in draw(&mut Gpu::new(Target::Skl))?.chunks(4 * WIDTH as usize) {
        let strongest = |pixel: &[u8]| (0..3).filter(|_| pixel[3] != 0).max_by_key(|&channel| pixel[channel]);
        println!(
            "{}",
            row.chunks(4).map(|pixel| strongest(pixel).map_or(".", |at| &"RGB"[at..=at])).collect::<String>()
        );
    }
    Ok(())
}

#[test]
fn every_pixel_is_right_and_one_can_be_traced() {
    let (mut gpu, (sender, lines)) = (Gpu::new(Target::Skl), std::sync::mpsc::channel());
    gpu.trace(tepui::simulator::Focus::Pixel(16, 6), move |line| sender.send(line.to_string()).unwrap());
    for (pixel, index) in draw(&mut gpu).unwrap().chunks(4).zip(0..) {
        let [x, y] =
            [(index % WIDTH, WIDTH), (index / WIDTH, HEIGHT)].map(|(at, size)| (at as f32 + 0.5) / size as f32);
        let weights = [1.0 - y, 0.5 + y / 2.0 - x, x - 0.5 + y / 2.0];
        let [red, green, blue] = weights.map(|weight| weight * 0.5 * 255.0);
        let expected = if weights.iter().all(|&weight| weight > 0.0) { [red, green, blue, 255.0] } else { [0.0; 4] };
        let is_near = |(&found, expected): (&u8, f32)| (f32::from(found) - expected).abs() <= 1.0;
        assert!(pixel.iter().zip(expected).all(is_near), "{index}: {pixel:?}, {expected:?}");
    }
    assert_eq!(lines.try_iter().filter(|line| line.contains("thread")).count(), 1);
}
