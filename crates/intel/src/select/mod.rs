//! Selects machine instructions for lowered IR, in one forward walk.
//!
//! A value need not get an instruction: a negation, a half of a wider value or a pushed constant is only a way to read
//! some register, and a comparison waits until a flag is needed. `uses.rs` decides that beforehand.

mod arithmetic;
mod bits;
mod carry;
mod compute;
mod convert;
mod emit;
mod flags;
mod flow;
mod fragment;
mod memory;
mod message;
mod multiply;
mod pixel_output;
mod rounding;
mod scopes;
mod subgroup;
mod ternary;
mod texture;
mod urb;
mod uses;
mod val;
mod vertex_stages;

use crate::bindings::Bindings;
use crate::divergence::Divergence;
use crate::interface::Interface;
use crate::mir::{Code, VReg};
use crate::payload::Payload;
use crate::push::PushPlan;
use crate::{Error, Launch, Options, PushSource, Simd, SystemWord, origins};
use alloc::format;
use alloc::vec::Vec;
use tepui_ir::{Func, Op, Shader, Space, Stage, SystemValue, Value, ValueMap, Width};
use tepui_isa::{GRF_BYTES, GRF_COUNT, Opcode, Reg, Target, Type};
use tepui_opt::Known;
use uses::{Takes, Use};
pub use val::natural_size;
use val::{Home, Val};

/// A lowered shader, and all that is settled about it before a SIMD width is.
pub struct Job<'a> {
    pub shader: &'a Shader,
    pub options: &'a Options,
    pub bindings: &'a Bindings,
    pub interface: &'a Interface,
    pub push: &'a PushPlan,
    pub launch: &'a Launch,
    pub divergence: &'a Divergence,
}

#[derive(Clone, Copy)]
struct Selected {
    val: Val,
    /// The instruction, or the first of one for each half, that alone wrote it and may still be changed.
    writer: Option<u32>,
}

struct Selector<'a> {
    job: &'a Job<'a>,
    func: &'a Func,
    payload: &'a Payload,
    simd: u8,
    /// Whether registers are scarce enough to pay a move for packing a narrow value.
    is_tight: bool,
    uses: ValueMap<Use>,
    known: Option<ValueMap<Known>>,
    code: Code,
    selected: ValueMap<Selected>,
    components: Vec<Val>,
    payload_vregs: [Option<VReg>; GRF_COUNT as usize],
    /// In the body.
    position: usize,
    /// The first instruction since the last jump or join.
    block_start: usize,
    /// How many instructions have been told their origin.
    attributed: usize,
    scopes: scopes::Scopes,
    constants: scopes::Constants,
    /// Parameters that had to be copied, by their length and their place in a run.
    payload_copies: scopes::Recent<(Val, u8, u8)>,
    /// By their offsets and gather channel.
    sampler_headers: scopes::Recent<u32>,
    /// Descriptor indices, as scalars.
    elements: scopes::Cache<Value, Val>,
    flags: flags::Flags,
    flow: flow::Flow,
    carries: carry::Carries,
    memory: memory::Memory,
    urb: urb::Urb,
    pixels: fragment::Pixels,
    rounds_toward_zero: bool,
    lane_index: Option<Val>,
    barrier_header: Option<Val>,
}

pub fn select(job: &Job, payload: &Payload, simd: Simd, is_tight: bool) -> Result<Code, Error> {
    let func = &job.shader.func;
    let uses = uses::find_uses(func, &job.divergence.of_lanes, job.options.optimize);
    let kept_copies = match (job.options.optimize, is_tight) {
        (false, _) => 0,
        (true, true) => 4,
        (true, false) => 16,
    };
    let mut selector = Selector {
        job,
        func,
        payload,
        simd: simd as u8,
        is_tight,
        carries: carry::Carries::find(job, &uses, simd),
        uses,
        known: None,
        code: Code { insts: Vec::with_capacity(func.body.len() * (1 + simd as usize / 32) + 16), ..Code::default() },
        selected: ValueMap::new(func, Selected { val: Val::DEFERRED, writer: None }),
        components: Vec::new(),
        payload_vregs: [None; GRF_COUNT as usize],
        position: 0,
        block_start: 0,
        attributed: 0,
        scopes: scopes::Scopes::new(),
        constants: scopes::Constants::default(),
        payload_copies: scopes::Recent::new(kept_copies),
        sampler_headers: scopes::Recent::new(kept_copies / 4),
        elements: scopes::Cache::default(),
        flags: flags::Flags::default(),
        flow: flow::Flow::default(),
        memory: memory::Memory::default(),
        urb: urb::Urb::default(),
        pixels: fragment::Pixels::default(),
        rounds_toward_zero: false,
        lane_index: None,
        barrier_header: None,
    };
    selector.begin();
    for (position, &value) in func.body.iter().enumerate() {
        selector.position = position;
        selector.instruction(value)?;
        selector.attribute_to(value);
    }
    selector.end();
    func.body.last().inspect(|&&last| selector.attribute_to(last));
    Ok(selector.code)
}

impl Selector<'_> {
    fn is_divergent(&self, value: Value) -> bool {
        self.job.divergence.of_lanes[value]
    }

    fn stage(&self) -> Stage {
        self.job.shader.stage
    }

    fn target(&self) -> Target {
        self.job.options.target
    }

    /// Tags the instructions that were made since the last call.
    fn attribute_to(&mut self, origin: Value) {
        if self.job.options.annotate {
            let start = core::mem::replace(&mut self.attributed, self.code.insts.len());
            origins::tag(&mut self.code.insts[start..], origin);
        }
    }

    fn begin(&mut self) {
        let header = self.thread_header(0);
        self.code.permanent.extend(header.vreg());
        let (mut waits, mut uses_lane, mut uses_scratch) = (false, false, false);
        for &value in &self.func.body {
            match self.func[value].op {
                Op::Barrier(barrier) => waits |= barrier.execution,
                Op::System(SystemValue::SubgroupInvocation) => uses_lane = true,
                // Each lane picks its own vertex handle.
                Op::LoadInput(_) => uses_lane |= self.func.constant(self.func.args(value)[0]).is_none(),
                Op::Load(access) | Op::Store(access) => uses_scratch |= matches!(access.space, Space::Local(_)),
                _ => {}
            }
        }
        if waits {
            self.make_barrier_header();
        }
        if uses_lane || matches!(self.job.launch, Launch::TessControl(launch) if !launch.eight_patches) {
            self.make_lane_index();
        }
        if uses_scratch {
            self.make_scratch_header();
        }
        self.set_float_controls();
        match self.stage() {
            Stage::Compute => {}
            Stage::Fragment => self.begin_fragment(),
            _ => self.begin_vertex_stage(),
        }
        self.code.prologue = self.code.insts.len();
        self.skip_spare_lanes();
        self.attributed = self.code.insts.len();
    }

    fn end(&mut self) {
        match self.stage() {
            Stage::Compute => self.end_compute(),
            Stage::Fragment => self.write_pixels(),
            _ => self.end_vertex_stage(),
        }
    }

    fn instruction(&mut self, value: Value) -> Result<(), Error> {
        let (op, args) = (self.func[value].op, self.func.args(value));
        self.flush_stores_before(op);
        let val = match op {
            Op::Alu(op) => self.arithmetic(value, op, args)?,
            Op::Extract(component) => match self.selected[args[0]].val.home {
                Home::Components(first) => self.components[first as usize + usize::from(component)],
                _ => self.selected[args[0]].val,
            },
            Op::Load(access) => self.load(value, access, args),
            Op::Atomic(access, op) => self.atomic(value, access, op, args),
            Op::BufferSize(access) => self.buffer_size(value, access, args[0]),
            Op::Texture(tex) => self.texture(value, tex, args),
            Op::ImageLoad(image) | Op::ImageStore(image) | Op::ImageAtomic(image, _) | Op::ImageSize(image) => {
                self.image(value, image, args)
            }
            Op::System(system) => self.system_value(system).ok_or_else(|| self.misplaced(op))?,
            Op::Subgroup(op) => self.subgroup(value, op, args),
            Op::LoadInput(io) if self.stage() == Stage::Fragment => self.flat_input(io),
            Op::LoadInput(io) => self.vertex_input(value, io, args),
            Op::LoadOutput(io) => self.read_patch(value, io, None, args[1]),
            Op::Interpolate(io, interpolation) => self.interpolate(value, io, interpolation, args),
            Op::Derivative(derivative) => self.derivative(value, derivative, args[0]),
            _ => return self.effect(op, args),
        };
        self.define(value, val);
        Ok(())
    }

    fn effect(&mut self, op: Op, args: &[Value]) -> Result<(), Error> {
        match op {
            Op::Phi => {}
            Op::If | Op::Else | Op::EndIf | Op::Loop | Op::Break | Op::EndLoop => self.control_flow(op, args),
            Op::Store(access) => self.store(access, args),
            Op::Barrier(barrier) => self.barrier(barrier),
            Op::StoreOutput(io) if self.stage() == Stage::Fragment => self.hold_pixel_output(io, args[2]),
            Op::StoreOutput(io) => self.store_output(io, args),
            Op::Demote | Op::Terminate => self.discard(args[0], op == Op::Terminate),
            _ => return Err(self.misplaced(op)),
        }
        Ok(())
    }

    fn misplaced(&self, op: Op) -> Error {
        Error::Unsupported(format!("`{op}` in a {} shader", self.stage()))
    }

    /// An undefined value reads as zero.
    fn val(&self, value: Value) -> Val {
        let inst = &self.func[value];
        match (inst.op, inst.ty.width) {
            (Op::Const(bits), Width::W1) => Val::imm(Type::D, bits.wrapping_neg()),
            (Op::Const(bits), width) => Val::imm(Type::int(width.bytes(), false), bits),
            (Op::Undef, Width::W1) => Val::imm(Type::D, 0),
            (Op::Undef, width) => Val::imm(Type::int(width.bytes(), false), 0),
            _ => self.selected[value].val,
        }
    }

    fn is_uniform(&self, value: Value) -> bool {
        !self.is_divergent(value) && !self.uses[value].takes.includes(Takes::EVERY_LANE)
    }

    /// Gives `val` an instruction after all, if some reader cannot take it as it is.
    fn define(&mut self, value: Value, mut val: Val) {
        if matches!(val.home, Home::Whole(_) | Home::Halves(_)) {
            let (width, entry) = (self.func.width(value), self.uses[value]);
            let forms = Self::forms(val, width);
            let wastes_room = self.is_tight && forms.includes(Takes::STRIDE) && entry.last as usize > self.position + 8;
            if !entry.takes.includes(forms) || wastes_room && !self.shares_register(value) {
                let start = self.code.insts.len() as u32;
                val = self.materialize(val, width, self.is_uniform(value));
                self.selected[value].writer = Some(start);
            }
        }
        self.selected[value].val = val;
    }

    /// Whether it is a part of a value whose other parts are wanted too.
    fn shares_register(&self, value: Value) -> bool {
        use tepui_ir::AluOp::{IConvert, UConvert, UnpackHigh};
        matches!(self.func.alu(value), Some((UConvert | IConvert | UnpackHigh, &[whole])) if self.uses[whole].count > 1)
    }

    /// A new place for `value`, which the next instruction is the only one to write.
    fn result(&mut self, value: Value, ty: Type, pitch: u8) -> Val {
        self.selected[value].writer = Some(self.code.insts.len() as u32);
        self.fresh(self.is_uniform(value), ty, pitch)
    }

    fn known(&mut self, value: Value) -> Known {
        self.known.get_or_insert_with(|| tepui_opt::known_bits(self.job.shader))[value]
    }

    /// The scalar at byte `offset` of the pushed data.
    fn pushed(&mut self, offset: u32) -> Val {
        self.payload(self.payload.push_start + offset / GRF_BYTES, 1).field(offset % GRF_BYTES, Type::UD).spaced(0)
    }

    fn system_word(&mut self, word: u32) -> Option<Val> {
        self.job.push.locate(PushSource::System, 4 * word).map(|offset| self.pushed(offset))
    }

    fn system_value(&mut self, system: SystemValue) -> Option<Val> {
        match system {
            SystemValue::SubgroupSize => Some(Val::dword(self.simd.into())),
            SystemValue::SubgroupInvocation => self.lane_index,
            SystemValue::BaseVertex => self.system_word(SystemWord::BaseVertex as u32),
            SystemValue::BaseInstance => self.system_word(SystemWord::BaseInstance as u32),
            SystemValue::DrawIndex => self.system_word(SystemWord::DrawIndex as u32),
            SystemValue::ViewIndex => self.system_word(SystemWord::ViewIndex as u32),
            SystemValue::Clock => {
                let time = self.fresh(true, Type::UD, 8);
                let counter = Val::new(Home::Architecture(Reg::Timestamp), Type::UD, 4);
                self.emit_for(emit::Lanes::unmasked(2), Opcode::Mov, time.spaced(4), &[counter]);
                Some(time.typed(Type::UQ))
            }
            _ => match self.job.launch {
                Launch::Compute(launch) => self.compute_value(launch, system),
                Launch::Fragment(_) => self.fragment_value(system),
                _ => self.vertex_stage_value(system),
            },
        }
    }
}
