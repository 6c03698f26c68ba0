//! Everything that a driver needs to launch a pipeline. The manual's `abi.md` says what to do with it.
//!
//! The JSON, the C header and the Rust module of a pipeline have these same records and fields.

use crate::bake::VERSION;
use crate::bake::model::{Baked, Field, Record, Type, Value, records};
use crate::mirror::mirror;
use crate::{Stage, TessDomain};
use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use tepui_intel::{self as intel, Launch, state};
use tepui_ir::{self as ir, Slot};
use tepui_isa::state as isa;
use tepui_spirv::opengl;

mirror! {
    /// What a slot of the binding table holds.
    SurfaceKind = intel::Surface {
        RenderTarget, UniformBuffer, StorageBuffer, Texture, StorageImage, ConstantData, BufferAddresses
    }
    /// Where pushed data comes from.
    PushSource = intel::PushSource {
        /// Eight words: the work group count in x, y and z; the base vertex; the base instance; the draw index; the
        /// view index; and one unused.
        System,
        PushConstants,
        UniformBuffer,
    }
    /// How an image's channels hold numbers.
    Encoding = ir::Encoding { Float, Unorm, Snorm, Uint, Sint }
    /// The type of a shader's variable, without its width.
    NumberKind = ir::NumberKind { Float, Sint, Uint }
    /// What an OpenGL shader's resource is.
    ResourceKind = opengl::ResourceKind { DefaultBlock, UniformBlock, StorageBlock, AtomicCounters, Sampler, Image }
    /// What the caller does with a packet.
    Role = state::Role {
        /// A whole command.
        Command,
        /// The part of a command that the shaders decide. The caller sets its own fields with a bitwise or.
        Partial,
        /// A structure for dynamic state.
        Structure,
    }
    /// What the caller adds at a patch.
    Address = state::Address {
        /// The program's code, from the instruction base: a multiple of 64, in two dwords.
        Code,
        /// Its scratch space, from the general state base: a multiple of 1024, in two dwords.
        Scratch,
        /// From the surface state base: a multiple of 32 below 65536.
        BindingTable,
        /// From the dynamic state base: a multiple of 32.
        Samplers,
    }
    /// How the tessellator divides an edge.
    Spacing = ir::TessSpacing { Equal, FractionalEven, FractionalOdd }
    /// What a geometry shader emits.
    Primitive = ir::OutputPrimitive { Points, LineStrip, TriangleStrip }
    /// How the depth that a shader writes compares with the primitive's.
    DepthPromise = ir::DepthPromise { Any, Greater, Less, Unchanged }
    /// Where a fragment shader's attribute comes from.
    AttributeSource = intel::AttributeSource { Vertex, PointCoord, PrimitiveId }
}

/// The launch data of one stage, if it is that stage's.
macro_rules! launch {
    ($program:ident, $stage:ident, $of:expr) => {
        if let Launch::$stage(launch) = &$program.launch { Some($of(launch)) } else { None }
    };
}

records! {
    /// The whole pipeline.
    Pipeline(pipeline: &crate::Pipeline) {
        /// Of this format.
        version: u32 = VERSION;
        target: String = pipeline.target.name().into();
        /// In pipeline order.
        programs: Vec<Program> = pipeline.placed_programs().map(|(at, one)| Program::of(pipeline, one, at)).collect();
        /// Every packet that depends on the shaders.
        state: Vec<Packet> = pipeline.state.iter().map(Packet::of).collect();
        /// Only for OpenGL's shaders.
        opengl: Option<OpenGl> = pipeline.opengl.as_ref().map(OpenGl::of);
    }

    /// One stage.
    Program(pipeline: &crate::Pipeline, program: &intel::Program, offset: usize) {
        stage: Stage = program.stage.into();
        /// Load it at a multiple of 64 bytes.
        code: Vec<u8> = program.code.clone();
        /// Where the code lies in the output of `--emit bin`.
        binary_offset_bytes: u32 = offset as u32;
        /// Narrowest first. The hardware takes up to three for a fragment shader; tepui makes one.
        kernels: Vec<Kernel> = [Kernel::of(program)].into();
        /// What each slot of the binding table holds.
        surfaces: Vec<Surface> = program.surfaces.iter().map(|&surface| Surface::of(pipeline, surface)).collect();
        /// What each entry of the sampler table holds.
        samplers: Vec<Descriptor> = program.samplers.iter().map(|&one| Descriptor::of(pipeline, one)).collect();
        /// What the hardware copies into registers, in order.
        push: Vec<PushRange> = program.push.iter().map(|range| PushRange::of(pipeline, range)).collect();
        /// The contents of the surface of that kind.
        constant_data: Vec<u8> = program.constant_data.clone();
        scratch_bytes_per_thread: u32 = program.scratch_bytes_per_thread;
        /// The scratch space to allocate, for all threads.
        scratch_kib: u32 = (state::scratch_bytes(program) / 1024) as u32;
        writes_memory: bool = program.writes_memory;
        /// Only in a pipeline with a vertex shader, and not for the fragment shader.
        urb: Option<Urb> = urb(pipeline, program).map(Urb::of);
        /// Of this field and the next five, only the stage's own is there.
        vertex: Option<Vertex> = launch!(program, Vertex, |launch| Vertex::of(pipeline, launch));
        tess_control: Option<TessControl> = launch!(program, TessControl, TessControl::of);
        tess_eval: Option<TessEval> = launch!(program, TessEval, TessEval::of);
        geometry: Option<Geometry> = launch!(program, Geometry, Geometry::of);
        fragment: Option<Fragment> = launch!(program, Fragment, Fragment::of);
        compute: Option<Compute> = launch!(program, Compute, Compute::of);
    }

    /// A stage's share of the URB, as the packed state has it.
    Urb(urb: isa::Urb) {
        offset_kib: u32 = 8 * urb.urb_starting_address;
        entry_bytes: u32 = 64 * (urb.urb_entry_allocation_size + 1);
        entries: u32 = urb.number_of_urb_entries;
    }

    /// A stage's code at one SIMD width.
    Kernel(program: &intel::Program) {
        simd: u32 = program.simd.lanes();
        /// From the start of the program's code.
        offset_bytes: u32 = 0;
        size_bytes: u32 = program.code.len() as u32;
        /// Where push data starts, after the fixed part of the thread's payload.
        payload_start_register: u32 = program.payload_start_register.into();
    }

    /// One element of a binding.
    Descriptor(pipeline: &crate::Pipeline, descriptor: intel::Descriptor) {
        /// As the shader has it; may be empty.
        name: String = resource_name(pipeline, descriptor).into();
        set: u32 = descriptor.set;
        binding: u32 = descriptor.binding;
        element: u32 = descriptor.element;
    }

    /// A slot of the binding table.
    Surface(pipeline: &crate::Pipeline, surface: intel::Surface) {
        kind: SurfaceKind = surface.into();
        descriptor: Option<Descriptor> = surface_descriptor(surface).map(|one| Descriptor::of(pipeline, one));
        /// The colour target, if it is one.
        target: Option<u32> =
            if let intel::Surface::RenderTarget(target) = surface { Some(target.into()) } else { None };
        /// The format that a storage image's surface must have instead of the image's own.
        view: Option<Format> =
            if let intel::Surface::StorageImage { view, .. } = surface { view.map(Format::of) } else { None };
    }

    /// An image's format.
    Format(format: ir::ImageFormat) {
        /// Of red, green, blue and alpha, from the lowest bit up.
        channel_bits: Vec<u32> = format.bits.map(u32::from).into();
        encoding: Encoding = format.encoding.into();
    }

    /// Data that a thread finds in its registers. Offset and size are multiples of 32 bytes.
    PushRange(pipeline: &crate::Pipeline, range: &intel::PushRange) {
        source: PushSource = range.source.into();
        descriptor: Option<Descriptor> = match range.source {
            intel::PushSource::UniformBuffer(one) => Some(Descriptor::of(pipeline, one)),
            _ => None,
        };
        offset_bytes: u32 = range.offset_bytes;
        size_bytes: u32 = range.size_bytes;
    }

    /// What launches a vertex shader.
    Vertex(pipeline: &crate::Pipeline, launch: &intel::VertexLaunch) {
        /// What the shader declares.
        inputs: Vec<VertexInput> = pipeline.vertex_inputs.iter().map(VertexInput::of).collect();
        /// The location that each vertex element feeds with four words.
        element_locations: Vec<u32> = launch.attributes.iter().copied().map(u32::from).collect();
        /// Whether one more element follows, with the vertex id in word 2 and the instance id in word 3.
        uses_ids: bool = launch.uses_ids;
        output: VertexLayout = VertexLayout::of(&launch.output);
    }

    /// An input variable of a vertex shader.
    VertexInput(input: &ir::IoVariable) {
        name: String = input.name.clone();
        location: Option<u32> = location(input.slot);
        locations: u32 = input.span.into();
        first_word: u32 = input.component.into();
        words: u32 = input.components.into();
        kind: NumberKind = input.kind.into();
        width_bits: u32 = input.width.bits();
    }

    /// A vertex that a stage writes to the URB.
    VertexLayout(layout: &intel::VertexLayout) {
        /// The size of a vertex in the URB.
        size_bytes: u32 = layout.rows() * ROW_BYTES;
        /// The varyings, each of four words.
        varyings: Vec<Varying> =
            (2..).zip(&layout.varyings).filter_map(|(row, slot)| Some(Varying::of(row, location((*slot)?)?))).collect();
        writes_point_size: bool = layout.writes_point_size;
        writes_layer: bool = layout.writes_layer;
        writes_viewport_index: bool = layout.writes_viewport_index;
        clip_distances: u32 = layout.clip_distances.into();
        cull_distances: u32 = layout.cull_distances.into();
    }

    /// Four words of a vertex.
    Varying(row: u32, location: u32) {
        /// Linking may have changed it.
        location: u32 = location;
        offset_bytes: u32 = row * ROW_BYTES;
    }

    /// What launches a tessellation control shader.
    TessControl(launch: &intel::TessControlLaunch) {
        input_vertices: u32 = launch.input_vertices;
        threads_per_patch: u32 = launch.instances;
        /// The size of a patch in the URB.
        patch_bytes: u32 = launch.patch_rows * ROW_BYTES;
    }

    /// What launches a tessellation evaluation shader.
    TessEval(launch: &intel::TessEvalLaunch) {
        domain: TessDomain = launch.domain.into();
        spacing: Spacing = launch.spacing.into();
        clockwise: bool = launch.clockwise;
        point_mode: bool = launch.point_mode;
        pushed_bytes_per_patch: u32 = launch.pushed_row_pairs * 2 * ROW_BYTES;
        output: VertexLayout = VertexLayout::of(&launch.output);
    }

    /// What launches a geometry shader.
    Geometry(launch: &intel::GeometryLaunch) {
        input_vertices: u32 = launch.modes.input_vertices;
        output_primitive: Primitive = launch.modes.output.into();
        max_vertices: u32 = launch.modes.max_vertices;
        invocations: u32 = launch.modes.invocations;
        uses_primitive_id: bool = launch.uses_primitive_id;
        pushed_bytes_per_vertex: u32 = launch.pushed_row_pairs * 2 * ROW_BYTES;
        control_data_bytes: u32 = launch.control_data_row_pairs * 2 * ROW_BYTES;
        output: VertexLayout = VertexLayout::of(&launch.output);
    }

    /// What launches a fragment shader.
    Fragment(launch: &intel::FragmentLaunch) {
        /// Where in a vertex the attributes start.
        attributes_offset_bytes: u32 = launch.first_row_pair * 2 * ROW_BYTES;
        attributes: Vec<Attribute> = launch.attributes.iter().map(Attribute::of).collect();
        /// The bits of 3DSTATE_WM's barycentric interpolation mode.
        barycentric_modes: u32 = launch.barycentric_modes.into();
        per_sample: bool = launch.per_sample;
        early_tests: bool = launch.early_tests;
        discards: bool = launch.discards;
        /// Absent if depth is not written.
        computed_depth: Option<DepthPromise> = launch.computed_depth.map(Into::into);
        writes_stencil: bool = launch.writes_stencil;
        writes_sample_mask: bool = launch.writes_sample_mask;
        /// A bit for each colour target that is written.
        written_targets: u32 = launch.written_targets.into();
        dual_source: bool = launch.dual_source;
    }

    /// Four words that a fragment shader interpolates.
    Attribute(attribute: &intel::Attribute) {
        source: AttributeSource = attribute.source.into();
        flat: bool = attribute.flat;
    }

    /// What launches a compute shader.
    Compute(launch: &intel::ComputeLaunch) {
        workgroup_size: Vec<u32> = launch.workgroup_size.into();
        threads_per_workgroup: u32 = launch.threads;
        shared_bytes: u32 = launch.shared_bytes;
        uses_barrier: bool = launch.uses_barrier;
        /// Follows the push ranges in the CURBE.
        per_thread_data: Vec<u8> = launch.per_thread_data.clone();
    }

    /// One command, or one structure in memory.
    Packet(packet: &state::Packet) {
        /// The manual's name.
        name: String = packet.name.into();
        /// A whole command; a part, to be or-ed with the caller's fields; or a structure for dynamic state.
        role: Role = packet.role.into();
        words: Box<[u32]> = packet.words[..].into();
        /// Where the caller adds addresses.
        patches: Vec<Patch> = packet.patches.iter().map(Patch::of).collect();
    }

    /// A place where the caller adds an address. The low bits there hold an offset or other fields.
    Patch(patch: &state::Patch) {
        /// An index into the words. The addresses of code and scratch space take two.
        dword: u32 = patch.dword.into();
        stage: Stage = patch.stage.into();
        address: Address = patch.address.into();
    }

    /// Where the uniforms and resources of OpenGL's shaders were put.
    OpenGl(program: &opengl::Program) {
        /// What the buffer of loose uniforms holds at first.
        default_block: Vec<u8> = program.default_block.clone();
        uniforms: Vec<Uniform> = program.uniforms.iter().map(Uniform::of).collect();
        resources: Vec<Resource> = program.resources.iter().map(Resource::of).collect();
    }

    /// A block, sampler or image of OpenGL's shaders.
    Resource(resource: &opengl::Resource) {
        name: String = resource.name.clone();
        kind: ResourceKind = resource.kind.into();
        /// In set 0.
        binding: u32 = resource.binding;
        first_element: u32 = resource.first;
        elements: u32 = resource.count;
        /// OpenGL's own binding point or unit, of the first element.
        unit: u32 = resource.unit;
        /// Of a buffer, without its runtime array.
        size_bytes: u32 = resource.size;
    }

    /// A uniform that is loose, or in a block.
    Uniform(uniform: &opengl::Uniform) {
        name: String = uniform.name.clone();
        /// Of its buffer, in set 0.
        binding: u32 = uniform.binding;
        offset_bytes: u32 = uniform.offset;
        kind: NumberKind = uniform.kind.into();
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

fn location(slot: Slot) -> Option<u32> {
    if let Slot::Location(location) = slot { Some(location.into()) } else { None }
}

fn urb(pipeline: &crate::Pipeline, program: &intel::Program) -> Option<isa::Urb> {
    let stage = |packet: &state::Packet| isa::Urb::stage(isa::packet_opcode(packet.words[0]));
    let mut packets = pipeline.state.iter().filter(|packet| packet.role == state::Role::Command);
    let own = packets.find(|packet| stage(packet).is_some_and(|stage| stage as usize == program.stage as usize))?;
    isa::Urb::unpack(pipeline.target, &own.words).ok()
}

fn resource_name(pipeline: &crate::Pipeline, descriptor: intel::Descriptor) -> &str {
    let mut resources = pipeline.resources.iter();
    let found = resources.find(|resource| (resource.set, resource.binding) == (descriptor.set, descriptor.binding));
    found.map_or("", |resource| &resource.name)
}

fn surface_descriptor(surface: intel::Surface) -> Option<intel::Descriptor> {
    use intel::Surface::{StorageBuffer, StorageImage, Texture, UniformBuffer};
    match surface {
        UniformBuffer(one) | StorageBuffer(one) | Texture(one) | StorageImage { descriptor: one, .. } => Some(one),
        _ => None,
    }
}
