//! What a fragment thread reads: its payload (Tiger Lake manual, volume 9, "PS Thread Payload"), and its neighbours.

use super::Selector;
use super::emit::Lanes;
use super::flags::LIVE_PIXELS;
use super::message::{Request, registers};
use super::scopes::Cache;
use super::val::{HALF, Val};
use crate::launch::{attribute_of, barycentric_mode, writes_memory};
use crate::mir::VReg;
use crate::{FragmentLaunch, Launch};
use alloc::vec::Vec;
use tepui_ir::{Derivative, Interpolation, Io, Op, SamplePoint, Slot, SystemValue, Value, Width};
use tepui_isa::message::{InterpolateAt, Kind};
use tepui_isa::{Detail, GRF_BYTES, Inst, MathFn, Opcode, PredMode, Predicate, Region, Type};

/// The bytes of an attribute's component in the payload: the slopes in x and y, a gap, and the value at the origin.
const PLANE_BYTES: u32 = 16;

/// IR instructions, the stores of the outputs among them.
const CHEAP_REST: usize = 24;

#[derive(Default)]
pub struct Pixels {
    /// What the pixel interpolator has been asked.
    barycentrics: Cache<(Interpolation, [Option<Value>; 2]), Val>,
    weights: Cache<Option<VReg>, [Val; 2]>,
    coordinates: Cache<(), Val>,
    pub outputs: Vec<(Io, Val)>,
    pub halts: bool,
}

impl<'a> Selector<'a> {
    pub fn fragment_launch(&self) -> Option<&'a FragmentLaunch> {
        if let Launch::Fragment(launch) = self.job.launch { Some(launch) } else { None }
    }

    /// The register after `r0` that each half has: its pixel mask, the positions of its quads, and their samples.
    pub fn subspans(&mut self) -> Val {
        self.payload_halves(1, 1, 1).spaced(0)
    }

    /// Which way the primitive faces, and its layer and viewport.
    fn primitive_dword(&mut self) -> Val {
        match self.target().machine().primitive_dword as u8 {
            dword @ ..8 => self.thread_header(dword),
            dword => self.subspans().spaced(4).of_lane(dword - 8),
        }
    }

    pub fn begin_fragment(&mut self) {
        let cares = |&value: &Value| match self.func[value].op {
            Op::Demote | Op::Terminate | Op::System(SystemValue::IsHelper) => true,
            op => writes_memory(op),
        };
        self.flags.keeps_live_pixels = self.func.body.iter().any(cares);
        if !self.flags.keeps_live_pixels {
            return;
        }
        let condition = |&value: &Value| {
            matches!(self.func[value].op, Op::Demote | Op::Terminate).then(|| self.func.args(value)[0])
        };
        self.flags.marks_dead_pixels =
            self.func.body.iter().find_map(condition).is_some_and(|it| self.is_ordering_of_floats(it));
        let subspans = self.subspans();
        for half in self.all_lanes().slices(HALF) {
            let flag = self.flag_bits(LIVE_PIXELS).field(u32::from(half.first / 8), Type::UW);
            self.emit(self.live_pixels_move(), flag, &[subspans.starting_at(half.first).field(28, Type::UW)]);
            // A thread that halts skips any code that would move them, and its last message needs them.
            self.code.permanent.extend(subspans.starting_at(half.first).vreg());
        }
    }

    /// The instruction between a mask of live pixels and their flag.
    pub fn live_pixels_move(&self) -> Opcode {
        if self.flags.marks_dead_pixels { Opcode::Not } else { Opcode::Mov }
    }

    /// Whether jumping over the rest of the shader saves more than the jumps cost.
    fn is_worth_halting(&self) -> bool {
        let is_costly = |&value: &Value| matches!(self.func[value].op, Op::Texture(_) | Op::Loop | Op::ImageLoad(_));
        let rest = &self.func.body[self.position..];
        self.scopes.in_loop() || rest.len() > CHEAP_REST || rest.iter().any(is_costly)
    }

    /// A discarded pixel goes on as a helper until all of its quad is. In a loop it stops at once, or it might never.
    pub fn discard(&mut self, condition: Value, terminates: bool) {
        if self.val(condition).bits() == Some(0) {
            return;
        }
        self.set_usual_rounding();
        self.kill_where(condition, false);
        if !self.is_worth_halting() {
            return;
        }
        let guard = match terminates && self.scopes.in_loop() {
            true => self.val(condition).bits().is_none().then(|| self.condition(condition, false)),
            false if self.flags.marks_dead_pixels => {
                Some((LIVE_PIXELS, Predicate { mode: PredMode::All4H, invert: false }))
            }
            false => Some((LIVE_PIXELS, Predicate { mode: PredMode::Any4H, invert: true })),
        };
        self.jump(Opcode::Halt, guard);
        self.pixels.halts = true;
    }

    fn pixel_field(&mut self, first: Option<u32>, registers: u32) -> Option<Val> {
        Some(self.payload_halves(first?, registers, self.payload.pixels.half_registers))
    }

    pub fn fragment_value(&mut self, system: SystemValue) -> Option<Val> {
        let (launch, fields, dwords) =
            (self.fragment_launch()?, &self.payload.pixels, u32::from(self.simd.min(HALF)) / 8);
        Some(match system {
            SystemValue::FragCoord(2) => self.pixel_field(fields.depth, dwords)?,
            SystemValue::FragCoord(3) => {
                let (w, inverse) = (self.pixel_field(fields.w, dwords)?.typed(Type::F), self.per_lane(Type::F, 4));
                let reciprocal = Detail::Math(MathFn::Inv);
                self.emit(Opcode::Math, inverse, &[w]).with(|inst| Inst { detail: reciprocal, ..inst });
                inverse
            }
            SystemValue::FragCoord(axis) => {
                let corner =
                    self.pixel_coordinates().field(8 * u32::from(axis), Type::UW).through(Region::new(8, 4, 1));
                let corner = self.compute(Opcode::Mov, Type::F, &[corner]);
                let within = if launch.per_sample {
                    self.fragment_value(SystemValue::SamplePosition(axis))?
                } else {
                    Val::float(0.5)
                };
                self.compute(Opcode::Add, Type::F, &[corner, within])
            }
            SystemValue::SamplePosition(axis) => {
                let sixteenths = self.pixel_field(fields.sample_position, 1)?.field(axis.into(), Type::UB).spaced(2);
                let sixteenths = self.compute(Opcode::Mov, Type::F, &[sixteenths]);
                self.compute(Opcode::Mul, Type::F, &[sixteenths, Val::float(1.0 / 16.0)])
            }
            // The top bit of the first word is set for a back face.
            SystemValue::FrontFacing => {
                let word = self.primitive_dword().typed(Type::W);
                self.compute(Opcode::Asr, Type::D, &[word, Val::imm(Type::D, 15)]).inverted()
            }
            SystemValue::IsHelper => {
                let (helper, zero) = (self.per_lane(Type::D, 4), self.in_register(Val::imm(Type::D, 0)));
                let live = self.flags.live();
                self.emit(Opcode::Sel, helper, &[zero, Val::imm(Type::D, u64::MAX)])
                    .with(|it| it.predicated(live, LIVE_PIXELS));
                helper
            }
            // Four bits for each quad.
            SystemValue::SampleId => {
                let pairs = self.subspans().typed(Type::UB).through(Region::new(1, 8, 0));
                let shifted = self.compute(Opcode::Shr, Type::UW, &[pairs, Val::imm(Type::UV, 0x4444_0000)]);
                self.compute(Opcode::And, Type::UD, &[shifted, Val::dword(0xf)])
            }
            SystemValue::SampleMask if launch.per_sample => {
                let (sample, one) = (self.fragment_value(SystemValue::SampleId)?, self.in_register(Val::dword(1)));
                let (own, covered) =
                    (self.compute(Opcode::Shl, Type::UD, &[one, sample]), self.pixel_field(fields.coverage, dwords)?);
                self.compute(Opcode::And, Type::UD, &[covered, own])
            }
            SystemValue::SampleMask => self.pixel_field(fields.coverage, dwords)?,
            _ => return None,
        })
    }

    /// For each quad, the x of its four pixels and then their y, as words.
    fn pixel_coordinates(&mut self) -> Val {
        self.pixels.coordinates.find(&(), &self.scopes).unwrap_or_else(|| {
            let (all, subspans) = (self.per_lane(Type::UW, 4), self.subspans());
            for quads in self.all_lanes().slices(8) {
                let corners = subspans.starting_at(quads.first).field(8 + u32::from(quads.first % HALF), Type::UW);
                let sources = [corners.through(Region::new(1, 4, 0)), Val::imm(Type::V, 0x1100_1010)];
                self.emit_for(Lanes::unmasked(16), Opcode::Add, all.starting_at(quads.first).spaced(2), &sources);
            }
            self.pixels.coordinates.remember((), all, self.scopes.current())
        })
    }

    fn plane(&mut self, io: Io) -> Option<Val> {
        let attribute = attribute_of(self.fragment_launch()?, &self.job.interface.input, io)?;
        let offset = (4 * attribute + u32::from(io.component)) * PLANE_BYTES;
        Some(
            self.payload(self.payload.input_start + offset / GRF_BYTES, 1).field(offset % GRF_BYTES, Type::F).spaced(0),
        )
    }

    pub fn flat_input(&mut self, io: Io) -> Val {
        let header = self.primitive_dword().field(2, Type::UW);
        match io.slot {
            Slot::Layer => self.compute(Opcode::And, Type::UD, &[header, Val::dword(0x7ff)]),
            Slot::ViewportIndex => {
                let shifted = self.compute(Opcode::Shr, Type::UD, &[header, Val::dword(11)]);
                self.compute(Opcode::And, Type::UD, &[shifted, Val::dword(0xf)])
            }
            _ => self.plane(io).map_or(Val::dword(0), |plane| plane.field(12, Type::UD)),
        }
    }

    pub fn interpolate(&mut self, value: Value, io: Io, interpolation: Interpolation, args: &[Value]) -> Val {
        let barycentrics = match interpolation.at {
            SamplePoint::AtSample | SamplePoint::AtOffset => Some(self.ask_interpolator(interpolation, args)),
            _ => self.pixel_field(
                self.payload.pixels.barycentrics[barycentric_mode(interpolation)],
                u32::from(self.simd.min(HALF)) / 4,
            ),
        };
        match (self.plane(io), barycentrics) {
            (Some(plane), Some(barycentrics)) if self.target().has_opcode(Opcode::Pln) => {
                self.finish(value, Opcode::Pln, Type::F, &[plane, barycentrics.typed(Type::F)]).0
            }
            (Some(plane), Some(barycentrics)) => {
                let [u, v] = self.weights(barycentrics.typed(Type::F));
                let partial = self.compute(Opcode::Mad, Type::F, &[plane.field(12, Type::F), plane, u]);
                self.ternary(value, Opcode::Mad, [partial, plane.field(4, Type::F), v])
            }
            _ => Val::dword(0),
        }
    }

    /// The two barycentric coordinates, which come in turns of eight lanes, each by itself.
    fn weights(&mut self, barycentrics: Val) -> [Val; 2] {
        if self.simd == 8 {
            return [barycentrics, barycentrics.field(GRF_BYTES, Type::F)];
        }
        self.pixels.weights.find(&barycentrics.vreg(), &self.scopes).unwrap_or_else(|| {
            let weights = [0, 1].map(|axis| {
                let weight = self.per_lane(Type::F, 4);
                for lanes in self.all_lanes().slices(8) {
                    let skipped = (axis + u32::from(lanes.first % HALF / 8)) * GRF_BYTES;
                    self.emit_for(lanes, Opcode::Mov, weight, &[barycentrics.field(skipped, Type::F)]);
                }
                weight
            });
            self.pixels.weights.remember(barycentrics.vreg(), weights, self.scopes.current())
        })
    }

    fn ask_interpolator(&mut self, interpolation: Interpolation, args: &[Value]) -> Val {
        let key = (interpolation, [args.first().copied(), args.get(1).copied()]);
        if let Some(known) = self.pixels.barycentrics.find(&key, &self.scopes) {
            return known;
        }
        let (x, y) = (self.raw(args[0]), self.raw(args[args.len() - 1]));
        let (at, data, index) = match (interpolation.at, x.bits().zip(y.bits())) {
            (SamplePoint::AtSample, Some((sample, _))) => (InterpolateAt::Sample, (sample as u8) << 4, None),
            (SamplePoint::AtSample, None) => {
                (InterpolateAt::Sample, 0, Some(self.compute(Opcode::Shl, Type::UD, &[x, Val::dword(4)])))
            }
            (_, Some((x, y))) => (InterpolateAt::SharedOffset, x as u8 & 0xf | (y as u8) << 4, None),
            (_, None) => (InterpolateAt::SlotOffset, 0, None),
        };
        let (answer, thread) = (self.per_lane(Type::F, 8), [registers(self.payload(0, 1), 1)]);
        let request = Request { results: &[Some(answer)], index, ..Request::new(self.all_lanes()) };
        let offsets = [Some(x), Some(y)];
        // A message cannot be empty.
        let request = if at == InterpolateAt::SlotOffset {
            Request { parameters: &offsets, ..request }
        } else {
            Request { leading: &thread, ..request }
        };
        let linear = !interpolation.perspective;
        self.send(request, |lanes| Kind::Interpolate {
            at,
            simd: lanes.count,
            high: lanes.first >= HALF,
            linear,
            data,
        });
        self.pixels.barycentrics.remember(key, answer.spaced(4), self.scopes.current())
    }

    /// A quad's lanes are its top left, top right, bottom left and bottom right pixels.
    pub fn derivative(&mut self, value: Value, derivative: Derivative, x: Value) -> Val {
        let mut x = self.raw(x);
        if x.is_uniform() {
            return Val::dword(0);
        } else if x.pitch != 4 {
            x = self.materialize(x, Width::W32, false);
        }
        let difference = |x: Val, step: u32, region: Region| {
            [x.field(4 * step, Type::F).through(region), x.typed(Type::F).through(region).negated()]
        };
        let sources = match (derivative.vertical, derivative.fine) {
            (false, true) => difference(x, 1, Region::new(2, 2, 0)),
            (vertical, false) => difference(x, 1 + u32::from(vertical), Region::new(4, 4, 0)),
            // No region repeats a pair of lanes, so each column takes an instruction.
            (true, true) => {
                let dst = self.per_lane(Type::F, 4);
                for (half, column) in self.all_lanes().slices(HALF).flat_map(|half| [(half, 0), (half, 1)]) {
                    let [to, from] = [dst, x].map(|val| val.starting_at(half.first + column));
                    let sources = difference(from, 2, Region::new(4, 2, 0));
                    self.emit_for(Lanes::unmasked(half.count / 2), Opcode::Add, to.spaced(8), &sources);
                }
                return dst;
            }
        };
        self.finish(value, Opcode::Add, Type::F, &sources).0
    }
}
