//! The way of a pipeline through the back end.

use crate::allocate::Prepared;
use crate::bindings::Bindings;
use crate::divergence::Divergence;
use crate::interface::{Interface, interfaces};
use crate::payload::Payload;
use crate::push::PushPlan;
use crate::select::{Job, select};
use crate::widths::{narrow_output, settle_subgroups, why_not_wider, widths};
use crate::{Error, Launch, Options, Program, Simd, finish, launch, lower, origins, pressure};
use alloc::string::ToString;
use alloc::vec;
use alloc::vec::Vec;
use tepui_ir::Shader;
use tepui_isa::GRF_COUNT;

/// The payload leaves at least this many registers free for computing.
const WORKING_REGISTERS: u32 = 32;
const MOST_SCRATCH_BYTES: u64 = 2 << 20;

/// Optimizes, links and compiles `shaders`, which are in pipeline order.
pub fn compile(mut shaders: Vec<Shader>, options: &Options) -> Result<Vec<Program>, Error> {
    shaders.iter_mut().try_for_each(|shader| settle_subgroups(shader, options))?;
    tepui_opt::optimize_pipeline(&mut shaders, &options.for_optimizer())?;
    let interfaces = interfaces(&shaders, &options.key)?;
    shaders.into_iter().zip(&interfaces).map(|(shader, interface)| compile_stage(shader, interface, options)).collect()
}

fn compile_stage(mut shader: Shader, interface: &Interface, options: &Options) -> Result<Program, Error> {
    options.begin("lower");
    let key = &options.key;
    lower::spread_samples(&mut shader, options.optimize);
    lower::mend_quad_levels(&mut shader, interface, options);
    let bindings = Bindings::new(&shader, options, launch::render_targets(&shader, key)?)?;
    lower::lower(&mut shader, &bindings, interface, options)?;
    options.begin("analyse");
    let mut described = launch::describe(&shader, interface, options)?;
    let narrow_output = narrow_output(&described, options.target);
    let widths = if narrow_output.is_some() { vec![Simd::Simd8] } else { widths(&shader, options)? };
    let widest = widths[0];
    let room = (GRF_COUNT - WORKING_REGISTERS).saturating_sub(Payload::new(&shader, &described, 0, widest).end);
    let push = PushPlan::new(&shader, key, room)?;
    if push.ranges.is_empty() {
        launch::fill_empty_payload(&mut described, options.target);
    }
    let divergence = Divergence::new(&shader, options.target);
    let estimate = pressure::estimate(&shader.func, &divergence.of_lanes);

    // The estimate rules widths out; the selected code, which costs little, decides between the rest.
    let narrowest = widths[widths.len() - 1];
    let mut widest_needs = estimate.registers(widest).max(pressure::COMFORTABLE + 1);
    let mut candidates = widths.into_iter().filter(|&simd| simd == narrowest || estimate.may_fit(simd));
    let (simd, launch, payload, prepared) = loop {
        let simd = candidates.next().unwrap_or(narrowest);
        let (mut launch, payload) = (described.clone(), Payload::new(&shader, &described, push.registers(), simd));
        if payload.end > GRF_COUNT - 4 && simd != narrowest {
            continue;
        }
        Error::check_limit("registers for its inputs", payload.end.into(), (GRF_COUNT - 4).into())?;
        if let Launch::Compute(launch) = &mut launch {
            payload.complete(launch, simd);
        }
        let job = Job {
            shader: &shader,
            options,
            bindings: &bindings,
            interface,
            push: &push,
            launch: &launch,
            divergence: &divergence,
        };
        options.begin("select");
        let code = select(&job, &payload, simd, estimate.is_tight(simd))?;
        options.begin("coalesce");
        let prepared = Prepared::new(code);
        if simd == narrowest || prepared.pressure <= pressure::COMFORTABLE {
            break (simd, launch, payload, prepared);
        }
        widest_needs = prepared.pressure;
    };

    let private_bytes = lower::private_bytes(&shader) * u64::from(simd.lanes());
    Error::check_limit("bytes of scratch space", private_bytes, MOST_SCRATCH_BYTES)?;
    options.begin("allocate");
    let allocated = prepared.allocate(private_bytes as u32, options)?;
    Error::check_limit("bytes of scratch space", allocated.scratch_bytes.into(), MOST_SCRATCH_BYTES)?;
    let (code, insts) = finish::finish(allocated.insts, simd, options)?;
    let annotations = options.annotate.then(|| origins::annotations(&shader, &insts));
    Ok(Program {
        target: options.target,
        stage: shader.stage,
        code,
        simd,
        payload_start_register: payload.push_start as u8,
        why_not_wider: why_not_wider(&shader, options, simd, narrow_output, (simd < widest).then_some(widest_needs)),
        payload_registers: payload.end,
        surfaces: bindings.surfaces,
        samplers: bindings.samplers,
        push: push.ranges,
        scratch_bytes_per_thread: if allocated.scratch_bytes == 0 {
            0
        } else {
            allocated.scratch_bytes.next_power_of_two().max(1024)
        },
        writes_memory: shader.func.body.iter().any(|&value| launch::writes_memory(shader.func[value].op)),
        constant_data: shader.constant_data,
        launch,
        annotations,
    })
}

impl From<tepui_opt::Error> for Error {
    fn from(error: tepui_opt::Error) -> Self {
        match error {
            tepui_opt::Error::Internal { .. } => Self::Internal { pass: "the optimizer", found: error.to_string() },
            _ => Self::Invalid(error.to_string()),
        }
    }
}
