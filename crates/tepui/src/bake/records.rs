//! What a baked pipeline holds. `docs/abi.md` explains it.

use super::VERSION;
use super::model::{Baked, Bytes, Choice, Field, Record, Type, Value, Word, choices, records};
use crate::output::{self, Address, AttributeSource, DepthPromise, Encoding, Launch, OutputPrimitive, PushSource};
use crate::output::{Role, Slot, TessSpacing};
use crate::{Stage, TessDomain};
use alloc::vec::Vec;
use tepui_ir::NumberKind;
use tepui_spirv::opengl;

choices! {
    Stage = Stage { Vertex, TessControl, TessEval, Geometry, Fragment, Compute }
    SurfaceKind = output::Surface { RenderTarget, UniformBuffer, StorageBuffer, Texture, StorageImage, ConstantData, BufferAddresses }
    PushSource = PushSource { System, PushConstants, UniformBuffer }
    Encoding = Encoding { Float, Unorm, Snorm, Uint, Sint }
    NumberKind = NumberKind { Float, Sint, Uint }
    ResourceKind = opengl::ResourceKind { DefaultBlock, UniformBlock, StorageBlock, AtomicCounters, Sampler, Image }
    Role = Role { Command, Partial, Structure }
    Address = Address { Code, Scratch, BindingTable, Samplers }
    Domain = TessDomain { Triangles, Quads, Isolines }
    Spacing = TessSpacing { Equal, FractionalEven, FractionalOdd }
    Primitive = OutputPrimitive { Points, LineStrip, TriangleStrip }
    DepthPromise = DepthPromise { Any, Greater, Less, Unchanged }
    AttributeSource = AttributeSource { Vertex, PointCoord, PrimitiveId }
}

/// The launch data of one stage, if it is that stage's.
macro_rules! launch {
    ($program:ident, $stage:ident, $of:expr) => {
        if let Launch::$stage(launch) = &$program.launch { Some($of(launch)) } else { None }
    };
}

records! {
    Pipeline(pipeline: &crate::Pipeline) {
        /// Of this format.
        version: u32 = VERSION;
        target: &str = pipeline.target.name();
        /// In pipeline order.
        programs: Vec<Program> = pipeline.placed_programs().map(|(at, one)| Program::of(pipeline, one, at)).collect();
        /// Every packet that depends on the shaders.
        state: Vec<Packet> = pipeline.state.iter().map(Packet::of).collect();
        /// Only for OpenGL's shaders.
        opengl: Option<OpenGl> = pipeline.opengl.as_ref().map(OpenGl::of);
    }

    Program(pipeline: &crate::Pipeline, program: &output::Program, offset: usize) {
        stage: Stage = program.stage;
        /// Load it at a multiple of 64 bytes.
        code: Bytes = Bytes(program.code.clone());
        /// Where the code lies in the output of `--emit bin`.
        binary_offset_bytes: u32 = offset as u32;
        /// Narrowest first.
        kernels: Vec<Kernel> = program.kernels.iter().map(Kernel::of).collect();
        /// What each slot of the binding table holds.
        surfaces: Vec<Surface> = program.surfaces.iter().map(|&surface| Surface::of(pipeline, surface)).collect();
        /// What each entry of the sampler table holds.
        samplers: Vec<Descriptor> = program.samplers.iter().map(|&one| Descriptor::of(pipeline, one)).collect();
        /// What the hardware copies into registers, in order.
        push: Vec<PushRange> = program.push.iter().map(|range| PushRange::of(pipeline, range)).collect();
        /// The contents of the surface of that kind.
        constant_data: Bytes = Bytes(program.constant_data.clone());
        scratch_bytes_per_thread: u32 = program.scratch_bytes_per_thread;
        /// The scratch space to allocate, for all threads.
        scratch_kib: u32 = (output::scratch_bytes(program) / 1024) as u32;
        writes_memory: bool = program.writes_memory;
        /// Of this field and the next five, only the stage's own is there.
        vertex: Option<Vertex> = launch!(program, Vertex, |launch| Vertex::of(pipeline, launch));
        tess_control: Option<TessControl> = launch!(program, TessControl, TessControl::of);
        tess_eval: Option<TessEval> = launch!(program, TessEval, TessEval::of);
        geometry: Option<Geometry> = launch!(program, Geometry, Geometry::of);
        fragment: Option<Fragment> = launch!(program, Fragment, Fragment::of);
        compute: Option<Compute> = launch!(program, Compute, Compute::of);
    }

    Kernel(kernel: &output::Kernel) {
        simd: u32 = kernel.simd.lanes();
        /// From the start of the program's code.
        offset_bytes: u32 = kernel.offset_bytes;
        size_bytes: u32 = kernel.size_bytes;
        /// Where push data starts, after the fixed part of the thread's payload.
        payload_start_register: u8 = kernel.payload_start_register;
    }

    Descriptor(pipeline: &crate::Pipeline, descriptor: output::Descriptor) {
        /// As the shader has it; may be empty.
        name: &str = resource_name(pipeline, descriptor);
        set: u32 = descriptor.set;
        binding: u32 = descriptor.binding;
        element: u32 = descriptor.element;
    }

    Surface(pipeline: &crate::Pipeline, surface: output::Surface) {
        kind: output::Surface = surface;
        descriptor: Option<Descriptor> = surface_descriptor(surface).map(|one| Descriptor::of(pipeline, one));
        /// The colour target, if it is one.
        target: Option<u8> = if let output::Surface::RenderTarget(target) = surface { Some(target) } else { None };
        /// The format that a storage image's surface must have instead of the image's own.
        view: Option<Format> =
            if let output::Surface::StorageImage { view, .. } = surface { view.map(Format::of) } else { None };
    }

    Format(format: output::ImageFormat) {
        /// Of red, green, blue and alpha, from the lowest bit up.
        channel_bits: Vec<u8> = format.bits.into();
        encoding: Encoding = format.encoding;
    }

    PushRange(pipeline: &crate::Pipeline, range: &output::PushRange) {
        source: PushSource = range.source;
        descriptor: Option<Descriptor> =
            if let PushSource::UniformBuffer(one) = range.source { Some(Descriptor::of(pipeline, one)) } else { None };
        offset_bytes: u32 = range.offset_bytes;
        size_bytes: u32 = range.size_bytes;
    }

    Vertex(pipeline: &crate::Pipeline, launch: &output::VertexLaunch) {
        /// What the shader declares.
        inputs: Vec<VertexInput> = pipeline.vertex_inputs.iter().map(VertexInput::of).collect();
        /// The location that each vertex element feeds with four words.
        element_locations: Vec<u8> = launch.attributes.clone();
        /// Whether one more element follows, with the vertex id in word 2 and the instance id in word 3.
        uses_ids: bool = launch.uses_ids;
        output: VertexLayout = VertexLayout::of(&launch.output);
    }

    VertexInput(input: &tepui_ir::IoVariable) {
        name: &str = &input.name;
        location: Option<u8> = location(input.slot);
        locations: u8 = input.span;
        first_word: u8 = input.component;
        words: u8 = input.components;
        kind: NumberKind = input.kind;
        width_bits: u32 = input.width.bits();
    }

    VertexLayout(layout: &output::VertexLayout) {
        /// The size of a vertex in the URB.
        size_bytes: u32 = layout.rows() * ROW_BYTES;
        /// The varyings, each of four words.
        varyings: Vec<Varying> =
            (2..).zip(&layout.varyings).filter_map(|(row, slot)| Some(Varying::of(row, location((*slot)?)?))).collect();
        writes_point_size: bool = layout.writes_point_size;
        writes_layer: bool = layout.writes_layer;
        writes_viewport_index: bool = layout.writes_viewport_index;
        clip_distances: u8 = layout.clip_distances;
        cull_distances: u8 = layout.cull_distances;
    }

    Varying(row: u32, location: u8) {
        /// Linking may have changed it.
        location: u8 = location;
        offset_bytes: u32 = row * ROW_BYTES;
    }

    TessControl(launch: &output::TessControlLaunch) {
        input_vertices: u32 = launch.input_vertices;
        threads_per_patch: u32 = launch.instances;
        /// The size of a patch in the URB.
        patch_bytes: u32 = launch.patch_rows * ROW_BYTES;
    }

    TessEval(launch: &output::TessEvalLaunch) {
        domain: TessDomain = launch.domain;
        spacing: TessSpacing = launch.spacing;
        clockwise: bool = launch.clockwise;
        point_mode: bool = launch.point_mode;
        pushed_bytes_per_patch: u32 = launch.pushed_row_pairs * 2 * ROW_BYTES;
        output: VertexLayout = VertexLayout::of(&launch.output);
    }

    Geometry(launch: &output::GeometryLaunch) {
        input_vertices: u32 = launch.modes.input_vertices;
        output_primitive: OutputPrimitive = launch.modes.output;
        max_vertices: u32 = launch.modes.max_vertices;
        invocations: u32 = launch.modes.invocations;
        uses_primitive_id: bool = launch.uses_primitive_id;
        pushed_bytes_per_vertex: u32 = launch.pushed_row_pairs * 2 * ROW_BYTES;
        control_data_bytes: u32 = launch.control_data_row_pairs * 2 * ROW_BYTES;
        output: VertexLayout = VertexLayout::of(&launch.output);
    }

    Fragment(launch: &output::FragmentLaunch) {
        /// Where in a vertex the attributes start.
        attributes_offset_bytes: u32 = launch.first_row_pair * 2 * ROW_BYTES;
        attributes: Vec<Attribute> = launch.attributes.iter().map(Attribute::of).collect();
        /// The bits of 3DSTATE_WM's barycentric interpolation mode.
        barycentric_modes: u8 = launch.barycentric_modes;
        per_sample: bool = launch.per_sample;
        early_tests: bool = launch.early_tests;
        discards: bool = launch.discards;
        /// Absent if depth is not written.
        computed_depth: Option<DepthPromise> = launch.computed_depth;
        writes_stencil: bool = launch.writes_stencil;
        writes_sample_mask: bool = launch.writes_sample_mask;
        /// A bit for each colour target that is written.
        written_targets: u8 = launch.written_targets;
        dual_source: bool = launch.dual_source;
    }

    Attribute(attribute: &output::Attribute) {
        source: AttributeSource = attribute.source;
        flat: bool = attribute.flat;
    }

    Compute(launch: &output::ComputeLaunch) {
        workgroup_size: Vec<u32> = launch.workgroup_size.into();
        threads_per_workgroup: u32 = launch.threads;
        shared_bytes: u32 = launch.shared_bytes;
        uses_barrier: bool = launch.uses_barrier;
        /// Follows the push ranges in the CURBE.
        per_thread_data: Bytes = Bytes(launch.per_thread_data.clone());
    }

    Packet(packet: &output::Packet) {
        /// The manual's name.
        name: &str = packet.name;
        /// A whole command; a part, to be or-ed with the caller's fields; or a structure for dynamic state.
        role: Role = packet.role;
        words: Vec<Word> = packet.words.iter().copied().map(Word).collect();
        /// Where the caller adds addresses.
        patches: Vec<Patch> = packet.patches.iter().map(Patch::of).collect();
    }

    Patch(patch: &output::Patch) {
        /// An index into the words. The addresses of code and scratch space take two.
        dword: u8 = patch.dword;
        stage: Stage = patch.stage;
        address: Address = patch.address;
    }

    OpenGl(program: &opengl::Program) {
        /// What the buffer of loose uniforms holds at first.
        default_block: Bytes = Bytes(program.default_block.clone());
        uniforms: Vec<Uniform> = program.uniforms.iter().map(Uniform::of).collect();
        resources: Vec<Resource> = program.resources.iter().map(Resource::of).collect();
    }

    Resource(resource: &opengl::Resource) {
        name: &str = &resource.name;
        kind: opengl::ResourceKind = resource.kind;
        /// In set 0.
        binding: u32 = resource.binding;
        first_element: u32 = resource.first;
        elements: u32 = resource.count;
        /// OpenGL's own binding point or unit, of the first element.
        unit: u32 = resource.unit;
        /// Of a buffer, without its runtime array.
        size_bytes: u32 = resource.size;
    }

    Uniform(uniform: &opengl::Uniform) {
        name: &str = &uniform.name;
        /// Of its buffer, in set 0.
        binding: u32 = uniform.binding;
        offset_bytes: u32 = uniform.offset;
        kind: NumberKind = uniform.kind;
        width_bits: u32 = uniform.width.bits();
        rows: u32 = uniform.rows;
        columns: u32 = uniform.columns;
        elements: u32 = uniform.count;
        array_stride_bytes: u32 = uniform.array_stride;
        matrix_stride_bytes: u32 = uniform.matrix_stride;
        row_major: bool = uniform.row_major;
    }
}

const ROW_BYTES: u32 = 16;

fn location(slot: Slot) -> Option<u8> {
    if let Slot::Location(location) = slot { Some(location) } else { None }
}

fn resource_name(pipeline: &crate::Pipeline, descriptor: output::Descriptor) -> &str {
    let mut resources = pipeline.resources.iter();
    let found = resources.find(|resource| (resource.set, resource.binding) == (descriptor.set, descriptor.binding));
    found.map_or("", |resource| &resource.name)
}

fn surface_descriptor(surface: output::Surface) -> Option<output::Descriptor> {
    use output::Surface::{StorageBuffer, StorageImage, Texture, UniformBuffer};
    match surface {
        UniformBuffer(one) | StorageBuffer(one) | Texture(one) | StorageImage { descriptor: one, .. } => Some(one),
        _ => None,
    }
}
