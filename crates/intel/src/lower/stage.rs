//! Inputs, outputs and system values: addresses them in the URB, and turns what is known of the pipeline into constants.

use super::{Lowering, Values, for_each_distinct, one};
use crate::interface::is_per_vertex;
use tepui_ir::AluOp::*;
use tepui_ir::Width::W32;
use tepui_ir::{Builder, Inst, Interpolation, Io, Op, SamplePoint, Stage, SystemValue, Value};

impl Lowering<'_> {
    pub(super) fn stage_is_needed(&self, op: Op) -> bool {
        match op {
            Op::System(system) => self.known_value(system).is_some() || self.is_local_index(system),
            Op::LoadInput(io) | Op::LoadOutput(io) => self.is_in_patch(op, io) || io.span > 1,
            Op::EmitVertex { .. } | Op::EndPrimitive { .. } => true,
            Op::StoreOutput(io) => self.is_in_patch(op, io) || self.shader.stage == Stage::Geometry,
            Op::Interpolate(_, Interpolation { at, .. }) => {
                at == SamplePoint::AtOffset
                    || at == SamplePoint::AtSample
                    || at != SamplePoint::Center && self.is_single_sampled()
            }
            _ => false,
        }
    }

    fn is_single_sampled(&self) -> bool {
        self.options.key.samples <= 1
    }

    fn is_in_patch(&self, op: Op, io: Io) -> bool {
        let stage = if matches!(op, Op::LoadInput(_)) { Stage::TessEval } else { Stage::TessControl };
        self.shader.stage == stage && is_per_vertex(io.slot)
    }

    fn known_value(&self, system: SystemValue) -> Option<u32> {
        let size = self.shader.modes.workgroup_size;
        match system {
            SystemValue::LocalInvocationId(axis) if size[usize::from(axis)] == 1 => Some(0),
            SystemValue::LocalInvocationIndex if size == [1; 3] => Some(0),
            SystemValue::PatchVertices if self.shader.stage == Stage::TessControl => {
                Some(self.interface.patch.input_vertices)
            }
            SystemValue::PatchVertices => Some(self.interface.patch.output_vertices),
            SystemValue::InvocationId
                if self.shader.stage == Stage::Geometry && self.shader.modes.geometry.invocations <= 1 =>
            {
                Some(0)
            }
            SystemValue::SampleId if self.is_single_sampled() => Some(0),
            SystemValue::SamplePosition(_) if self.is_single_sampled() => Some(0.5f32.to_bits()),
            _ => None,
        }
    }

    /// Whether it is the index in a work group of one dimension, which the payload then need not bring twice.
    fn is_local_index(&self, system: SystemValue) -> bool {
        system == SystemValue::LocalInvocationIndex && self.shader.modes.workgroup_size[1..] == [1, 1]
    }

    pub(super) fn lower_stage(&mut self, b: &mut Builder, inst: Inst, args: &[Value]) -> Values {
        match inst.op {
            Op::System(system) => one(match self.known_value(system) {
                Some(bits) => b.u32(bits),
                None => b.emit(Op::System(SystemValue::LocalInvocationId(0)), W32, &[]),
            }),
            Op::LoadInput(io) | Op::LoadOutput(io) => {
                // An index may be out of range, and the read must still stay inside the entry.
                let is_known = b.func().constant(args[1]).is_some();
                let slot = if is_known { args[1] } else { b.alu_imm(UMin, args[1], (io.span - 1).into()) };
                let address = self.address_in_urb(b, inst.op, io, &[args[0], slot]);
                one(b.emit(inst.op, W32, &address))
            }
            Op::StoreOutput(io) => {
                let [vertex, slot] = self.address_in_urb(b, inst.op, io, args);
                match &mut self.geometry {
                    Some(counters) => counters.hold(io, args[2]),
                    None => b.effect(inst.op, &[vertex, slot, args[2]]),
                }
                Values::new()
            }
            Op::Interpolate(io, interpolation) => self.interpolate(b, io, interpolation, args),
            op => {
                self.geometry.iter_mut().for_each(|counters| counters.lower(b, op));
                Values::new()
            }
        }
    }

    /// The vertices of a patch share one entry, so there the vertex becomes part of the row.
    fn address_in_urb(&self, b: &mut Builder, op: Op, io: Io, args: &[Value]) -> [Value; 2] {
        if !self.is_in_patch(op, io) {
            return [args[0], args[1]];
        }
        let start = b.alu_imm(IMul, args[0], self.interface.patch.vertex_rows().into());
        [b.u32(0), b.alu(IAdd, [start, args[1]])]
    }

    fn interpolate(&self, b: &mut Builder, io: Io, interpolation: Interpolation, args: &[Value]) -> Values {
        let op = |at| Op::Interpolate(io, Interpolation { at, ..interpolation });
        match interpolation.at {
            // The pixel interpolator takes signed sixteenths of a pixel in four bits.
            SamplePoint::AtOffset => {
                let sixteenths = [args[0], args[1]].map(|offset| {
                    let sixteen = b.float(W32, 16.0);
                    let scaled = b.alu(FMul, [offset, sixteen]);
                    let whole = b.convert(FToI, W32, scaled);
                    b.alu_imm(IMin, whole, 7)
                });
                one(b.emit(op(SamplePoint::AtOffset), W32, &sixteenths))
            }
            SamplePoint::AtSample if !self.is_single_sampled() => {
                let sample = b.alu_imm(And, args[0], (self.options.key.samples - 1).into());
                for_each_distinct(b, &[sample], true, W32.into(), |b, sample| {
                    one(b.emit(op(SamplePoint::AtSample), W32, sample))
                })
            }
            _ => one(b.emit(op(SamplePoint::Center), W32, &[])),
        }
    }
}
