//! What differs outside the instruction set: shared functions, thread payloads and the sizes of the GT2 parts.

use super::Target;
use crate::message::{Kind, SampleOp};

/// One row of the table of generations. The figures are those that Mesa programs.
#[derive(Debug)]
#[non_exhaustive]
pub struct Machine {
    /// The sampler has the `_lz` operations, `ld2dms_w` and 16-bit results, and `ld` takes u, v, lod and not u, lod, v.
    pub extended_sampler: bool,
    /// Bits 0 to 4 of the sampler table's pointer in a header have a meaning, so they cannot be copied from `r0.3`.
    pub sampler_pointer_flags: bool,
    /// Messages with 64-bit addresses may have 16 lanes, and their atomics 64 bits.
    pub wide_a64: bool,
    pub float_atomics: bool,
    pub render_target_reads: bool,
    /// A pixel shader can write the stencil reference, and can read its coverage after the depth test.
    pub stencil_export: bool,
    /// The extended descriptor of a render target write says what its header otherwise does.
    pub headerless_target_writes: bool,
    /// A thread of more than eight lanes can write two colours.
    pub wide_dual_source: bool,
    /// A typed message needs a header, which says what pixels take part.
    pub typed_headers: bool,
    /// Shared memory lies outside the L3 cache, and has fences of its own.
    pub separate_shared_memory: bool,
    /// A tessellation control thread serves one control point of eight patches.
    pub eight_patches: bool,
    /// The first word of a patch's header can turn off the evaluation stage's cache, and must be cleared.
    pub patch_cache_bit: bool,
    /// The tessellator adds points to the edges of some quads with an inner level of 1.
    pub quad_level_erratum: bool,
    pub most_samples: u32,
    /// Levels of a 1D surface lie side by side, and a 3D surface is laid out as an array. Otherwise a 1D surface is laid
    /// out as a 2D one, and each level of a 3D surface has its slices together, 2^level of them in a row.
    pub uniform_surface_layout: bool,
    /// The stencil buffer's packet has a size, and the stencil buffer does not take the depth buffer's.
    pub sized_stencil_buffer: bool,

    /// The bits of `r0.2` that a compute thread passes on to name its barrier.
    pub barrier_id_mask: u32,
    /// Where `r0.2` of a tessellation control thread has the thread's number.
    pub control_instance_shift: u32,
    /// Where it has the barrier's id, which the message takes from bit 24 on.
    pub control_barrier_shift: u32,
    /// Where that message has the number of threads.
    pub control_count_shift: u32,
    /// The dword, counted from `r0.0`, in which a pixel thread has its facing, layer and viewport.
    pub primitive_dword: usize,

    /// The size that each code of an interface descriptor means; 0 but for the first where the code is reserved.
    pub shared_memory_kilobytes: &'static [u32],
    /// The most that the vertex, control, evaluation and geometry stages run, then a pixel dispatcher, and compute.
    pub threads: [u32; 6],
    /// The thread ids of each stage, all of which need scratch space.
    pub scratch_ids: [u32; 6],
    /// The register that shares out the L3 cache, and its value without and with shared memory.
    pub l3_partition: (u64, [u32; 2]),
    /// What that leaves for the URB.
    pub urb_kilobytes: u32,
    /// For the four stages before the clipper.
    pub most_urb_entries: [u32; 4],
    /// The fewest entries that the vertex stage needs when there is tessellation.
    pub tessellated_vertex_entries: u32,
    /// The register and the value that make pushed buffer 0 an absolute address, as the other three are.
    pub absolute_constants: (u64, u32),
}

const SKYLAKE: Machine = Machine {
    extended_sampler: true,
    sampler_pointer_flags: false,
    wide_a64: true,
    float_atomics: true,
    render_target_reads: true,
    stencil_export: true,
    headerless_target_writes: false,
    wide_dual_source: true,
    typed_headers: false,
    separate_shared_memory: false,
    eight_patches: false,
    patch_cache_bit: false,
    quad_level_erratum: false,
    most_samples: 16,
    uniform_surface_layout: true,
    sized_stencil_buffer: false,
    barrier_id_mask: 0x8f00_0000,
    control_instance_shift: 17,
    control_barrier_shift: 13,
    control_count_shift: 9,
    primitive_dword: 0,
    shared_memory_kilobytes: &[0, 1, 2, 4, 8, 16, 32, 64],
    threads: [336, 336, 336, 336, 64, 168],
    // Ids count as if the slice had four subslices, though it has three.
    scratch_ids: [336, 336, 336, 336, 256, 256],
    l3_partition: (0x7034, [0x6000_0060, 0x6000_0021]),
    urb_kilobytes: 384,
    most_urb_entries: [1856, 672, 1120, 640],
    tessellated_vertex_entries: 64,
    absolute_constants: (0x20d8, 0x10_0010),
};

const BROADWELL: Machine = Machine {
    extended_sampler: false,
    wide_a64: false,
    float_atomics: false,
    render_target_reads: false,
    stencil_export: false,
    wide_dual_source: false,
    typed_headers: true,
    patch_cache_bit: true,
    quad_level_erratum: true,
    most_samples: 8,
    uniform_surface_layout: false,
    barrier_id_mask: 0x0f00_0000,
    shared_memory_kilobytes: &[0, 4, 8, 0, 16, 0, 0, 0, 32, 0, 0, 0, 0, 0, 0, 0, 64],
    // The geometry stage is told half of its threads.
    threads: [504, 504, 504, 252, 63, 168],
    scratch_ids: [504, 504, 504, 504, 384, 168],
    most_urb_entries: [2560, 504, 1536, 960],
    tessellated_vertex_entries: 192,
    absolute_constants: (0x20c0, 0x40_0040),
    ..SKYLAKE
};

const TIGER_LAKE: Machine = Machine {
    sampler_pointer_flags: true,
    headerless_target_writes: true,
    wide_dual_source: false,
    separate_shared_memory: true,
    eight_patches: true,
    sized_stencil_buffer: true,
    barrier_id_mask: 0x7f00_0000,
    control_instance_shift: 16,
    control_barrier_shift: 24,
    control_count_shift: 8,
    primitive_dword: 9,
    threads: [546, 336, 546, 336, 64, 672],
    scratch_ids: [546, 336, 546, 336, 1024, 768],
    // Shared memory is no longer part of the cache.
    l3_partition: (0xb134, [0xb000_0040; 2]),
    // With four banks, as the smallest parts have.
    urb_kilobytes: 496,
    most_urb_entries: [3576, 1548, 3576, 1548],
    ..SKYLAKE
};

impl Target {
    #[doc(hidden)]
    pub const fn machine(self) -> &'static Machine {
        match self {
            Self::Bdw => &BROADWELL,
            Self::Skl => &SKYLAKE,
            Self::Tgl => &TIGER_LAKE,
        }
    }
}

impl Machine {
    /// Whether a shared function answers the message.
    pub const fn has_message(&self, kind: Kind) -> bool {
        use SampleOp::{Ld2dmsW, LdLz, SampleCLz, SampleLz};
        match kind {
            Kind::Sample { op: SampleLz | SampleCLz | LdLz | Ld2dmsW, .. } | Kind::Sample { half: true, .. } => {
                self.extended_sampler
            }
            Kind::UntypedAtomic { op, .. } | Kind::A64Atomic { op, .. } if op.is_float() => self.float_atomics,
            Kind::A64Untyped { simd: 16, .. }
            | Kind::A64Scattered { simd: 16, .. }
            | Kind::A64Atomic { wide: true, .. } => self.wide_a64,
            Kind::RenderTargetRead { .. } => self.render_target_reads,
            Kind::RenderTargetWrite { index, first_alpha, .. } if index != 0 || first_alpha => {
                self.headerless_target_writes
            }
            _ => true,
        }
    }
}
