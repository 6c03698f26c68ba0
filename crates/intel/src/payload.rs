//! Which registers hold what when a thread starts: a fixed part, the pushed data, then the stage's inputs.

use crate::{ComputeLaunch, FragmentLaunch, Launch, Simd};
use smallvec::SmallVec;
use tepui_ir::{Op, Shader, SystemValue};
use tepui_isa::GRF_BYTES;

#[derive(Default)]
pub struct Payload {
    pub push_start: u32,
    pub input_start: u32,
    pub end: u32,
    /// What a compute thread gets of its own, and where.
    pub per_thread: SmallVec<[(SystemValue, u32); 5]>,
    pub pixels: PixelFields,
}

/// Where the first 16 pixels have each field. The next 16 have theirs `half_registers` later.
#[derive(Default)]
pub struct PixelFields {
    pub barycentrics: [Option<u32>; 6],
    pub depth: Option<u32>,
    pub w: Option<u32>,
    pub sample_position: Option<u32>,
    pub coverage: Option<u32>,
    pub half_registers: u32,
}

impl Payload {
    pub fn new(shader: &Shader, launch: &Launch, push_registers: u32, simd: Simd) -> Self {
        let mut payload = Self::default();
        let (fixed, inputs) = match launch {
            Launch::Vertex(launch) => {
                (2, 4 * (launch.attributes.len() as u32 + u32::from(launch.uses_ids)).next_multiple_of(2))
            }
            Launch::TessControl(launch) if launch.eight_patches => {
                (2 + u32::from(launch.uses_primitive_id) + launch.input_vertices, 0)
            }
            Launch::TessControl(_) => (5, 0),
            Launch::TessEval(launch) => (5, launch.pushed_row_pairs),
            Launch::Geometry(launch) => (2 + u32::from(launch.uses_primitive_id) + launch.modes.input_vertices, 0),
            Launch::Fragment(launch) => (payload.pixels.place(launch, simd), 2 * launch.attributes.len() as u32),
            Launch::Compute(_) => (1, payload.place_per_thread(shader, 1 + push_registers, simd)),
        };
        Self { push_start: fixed, input_start: fixed + push_registers, end: fixed + push_registers + inputs, ..payload }
    }

    /// Returns how many registers that takes.
    fn place_per_thread(&mut self, shader: &Shader, start: u32, simd: Simd) -> u32 {
        use SystemValue::{LocalInvocationId, LocalInvocationIndex, SubgroupId};
        let mut next = start;
        for &value in &shader.func.body {
            if let Op::System(system @ (LocalInvocationId(_) | LocalInvocationIndex | SubgroupId)) =
                shader.func[value].op
                && self.per_thread.iter().all(|entry| entry.0 != system)
            {
                self.per_thread.push((system, next));
                next += dwords_of(system, simd) * 4 / GRF_BYTES;
            }
        }
        next - start
    }

    /// Fills in what depends on the SIMD width. Invocations are numbered with x changing fastest.
    pub fn complete(&self, launch: &mut ComputeLaunch, simd: Simd) {
        let [width, height, depth] = launch.workgroup_size;
        launch.threads = (width * height * depth).div_ceil(simd.lanes());
        launch.uses_barrier &= launch.threads > 1;
        launch.per_thread_data.reserve(((self.end - self.input_start) * GRF_BYTES * launch.threads) as usize);
        for thread in 0..launch.threads {
            for &(system, _) in &self.per_thread {
                let (divisor, modulus) = match system {
                    SystemValue::LocalInvocationId(0) => (1, width),
                    SystemValue::LocalInvocationId(1) => (width, height),
                    SystemValue::LocalInvocationId(_) => (width * height, depth),
                    SystemValue::SubgroupId => (simd.lanes(), u32::MAX),
                    _ => (1, u32::MAX),
                };
                for index in (thread * simd.lanes()..).take(dwords_of(system, simd) as usize) {
                    launch.per_thread_data.extend((index / divisor % modulus).to_le_bytes());
                }
            }
        }
    }
}

fn dwords_of(system: SystemValue, simd: Simd) -> u32 {
    if system == SystemValue::SubgroupId { GRF_BYTES / 4 } else { simd.lanes() }
}

impl PixelFields {
    /// Returns the size of the fixed part.
    fn place(&mut self, launch: &FragmentLaunch, simd: Simd) -> u32 {
        let (halves, dwords) = (simd.lanes().div_ceil(16), simd.lanes().min(16) / 8);
        let start = 1 + halves;
        let mut size = 0;
        let mut field = |is_present: bool, registers: u32| {
            let first = is_present.then_some(start + size);
            size += u32::from(is_present) * registers;
            first
        };
        self.barycentrics = core::array::from_fn(|mode| field(launch.barycentric_modes >> mode & 1 != 0, 2 * dwords));
        self.depth = field(launch.uses_depth, dwords);
        self.w = field(launch.uses_w, dwords);
        self.sample_position = field(launch.uses_sample_position, 1);
        self.coverage = field(launch.uses_coverage_mask, dwords);
        self.half_registers = size;
        start + halves * size
    }
}
