//! Sampler messages (Tiger Lake manual, volume 9, "Sampler Messages"; their Gen9 order as Mesa has it).

use super::Selector;
use super::emit::Lanes;
use super::message::{Operands, Request, registers};
use super::val::{HALF, Val};
use crate::lower::immediate_offsets;
use tepui_ir::{Dim, Stage, Tex, TexArgs, TexKind, Value};
use tepui_isa::message::{Kind, SampleOp};
use tepui_isa::{GRF_BYTES, Opcode, Type};

/// A message has at most 11 registers, the header included.
const MOST_PARAMETERS_AT_SIMD16: usize = 5;
/// A descriptor reaches 16 samplers; the header moves the table for the rest.
const SAMPLERS_IN_REACH: u8 = 16;
const SAMPLER_STATE_BYTES: u32 = 16;

impl Selector<'_> {
    /// A newer sampler returns no more channels than the response has room for, unless a header's mask says otherwise.
    fn sampler_response(&mut self, value: Value, has_header: bool) -> (Operands, Val) {
        let (mut results, val) = self.response(value, 4);
        if has_header || !self.target().machine().extended_sampler {
            results.resize(4, None);
        }
        (results, val)
    }

    pub fn surface_size(&mut self, value: Value, (surface, index): (u8, Option<Val>)) -> Val {
        let (results, val) = self.sampler_response(value, false);
        let request = Request {
            parameters: &[Some(Val::dword(0))],
            results: &results,
            index,
            ..Request::new(self.asking_lanes(value))
        };
        self.send(request, |lanes| Kind::Sample {
            op: SampleOp::ResInfo,
            surface,
            sampler: 0,
            simd: lanes.count,
            half: false,
        });
        val
    }

    pub fn texture(&mut self, value: Value, tex: Tex, args: &[Value]) -> Val {
        let args = tex.split(args);
        let (element, mut index) = self.element(args.indices[0]);
        let surface = self.job.bindings.surface(tex.texture, element);
        let (mut sampler, mut table_offset) = (0, None);
        if tex.kind.uses_sampler() {
            let chosen =
                if args.indices[0] == args.indices[1] { (element, index) } else { self.element(args.indices[1]) };
            (sampler, table_offset) = self.choose_sampler(tex, chosen, &mut index);
        }
        let offsets = immediate_offsets(self.func, args.offset);
        let (op, parameters) = self.sample_parameters(tex, args, offsets.is_some());
        let control = match tex.kind {
            TexKind::Gather(component) => Some(offsets.unwrap_or(0) | u32::from(component) << 16),
            _ => offsets.filter(|&bits| bits != 0 || table_offset.is_some() || parameters.is_empty()),
        };
        let header = control.map(|control| registers(self.sampler_header(control, table_offset), 1));
        let (results, val) = self.sampler_response(value, header.is_some());
        let is_narrow = parameters.len() > MOST_PARAMETERS_AT_SIMD16 || tex.kind == TexKind::Grad;
        let request = Request {
            most_lanes: if is_narrow { 8 } else { HALF },
            leading: header.as_slice(),
            has_header: header.is_some(),
            parameters: &parameters,
            split: usize::from(header.is_none()),
            results: &results,
            index,
            ..Request::new(self.asking_lanes(value))
        };
        self.send(request, |lanes| Kind::Sample { op, surface, sampler, simd: lanes.count, half: false });
        val
    }

    /// The sampler for the descriptor, and the bytes by which the table must move. A dynamic one goes into `index`.
    fn choose_sampler(
        &mut self,
        tex: Tex,
        (element, dynamic): (u32, Option<Val>),
        index: &mut Option<Val>,
    ) -> (u8, Option<Val>) {
        let bindings = self.job.bindings;
        let sampler = bindings.sampler(tex.sampler, element);
        let Some(mut dynamic) = dynamic else {
            let skipped = u32::from(sampler - sampler % SAMPLERS_IN_REACH);
            return (sampler % SAMPLERS_IN_REACH, (skipped > 0).then(|| Val::dword(skipped * SAMPLER_STATE_BYTES)));
        };
        let mut choice = (sampler, None);
        if bindings.sampler(tex.sampler, bindings.last_element(tex.sampler)) >= SAMPLERS_IN_REACH {
            let slot = self.compute(Opcode::Add, Type::UD, &[dynamic, Val::dword(sampler.into())]);
            let skipped = self.compute(Opcode::And, Type::UD, &[slot, Val::dword(!u32::from(SAMPLERS_IN_REACH - 1))]);
            choice =
                (0, Some(self.compute(Opcode::Shl, Type::UD, &[skipped, Val::dword(SAMPLER_STATE_BYTES.ilog2())])));
            dynamic = self.compute(Opcode::And, Type::UD, &[slot, Val::dword(u32::from(SAMPLERS_IN_REACH - 1))]);
        }
        *index = Some(match *index {
            Some(same) if same == dynamic => self.compute(Opcode::Mul, Type::UD, &[dynamic, Val::word(0x101)]),
            other => {
                let shifted = self.compute(Opcode::Shl, Type::UD, &[dynamic, Val::dword(8)]);
                other.map_or(shifted, |surface| self.compute(Opcode::Or, Type::UD, &[shifted, surface]))
            }
        });
        choice
    }

    fn sampler_header(&mut self, control: u32, table_offset: Option<Val>) -> Val {
        if let Some(header) = self.sampler_headers.find(&control, &self.scopes).filter(|_| table_offset.is_none()) {
            return header;
        }
        let (header, thread) = (self.block(GRF_BYTES, Type::UD), self.payload(0, 1));
        self.emit_for(Lanes::REGISTER, Opcode::Mov, header, &[thread]);
        self.emit(Opcode::Mov, header.of_lane(2), &[Val::dword(control)]);
        let mut table = thread.of_lane(3);
        if self.target().machine().sampler_pointer_flags {
            self.emit(Opcode::And, header.of_lane(3), &[table, Val::dword(!0x1f)]);
            table = header.of_lane(3);
        }
        let Some(offset) = table_offset else {
            return self.sampler_headers.remember(control, header, self.scopes.current());
        };
        self.emit(Opcode::Add, header.of_lane(3), &[table, offset]);
        header
    }

    fn sample_parameters(&mut self, tex: Tex, args: TexArgs, offsets_fit: bool) -> (SampleOp, Operands) {
        use SampleOp::*;
        let mut read = |values: &[Value]| -> Operands { values.iter().map(|&value| Some(self.raw(value))).collect() };
        let (coords, level, mut parameters) = (read(args.coords), read(args.level), read(args.reference));
        let (ddx, ddy, offsets, min_lod) = (read(args.ddx), read(args.ddy), read(args.offset), read(args.min_lod));
        let is_extended = self.target().machine().extended_sampler;
        let at_base_level = is_extended && level.iter().flatten().all(|level| level.bits() == Some(0));
        let zero = [Some(Val::dword(0))];
        let (u, rest) = coords.split_at(coords.len().min(1));
        let (v, r) = if rest.is_empty() { (&zero[..], rest) } else { rest.split_at(1) };
        let either = |plain, comparing| if tex.compare { comparing } else { plain };
        let (op, fields): (_, &[&[Option<Val>]]) = match tex.kind {
            TexKind::Sample if self.stage() == Stage::Fragment => (either(Sample, SampleC), &[&coords]),
            TexKind::Sample | TexKind::Lod if at_base_level && !tex.min_lod => {
                (either(SampleLz, SampleCLz), &[&coords])
            }
            TexKind::Sample => {
                let level = if tex.min_lod { &min_lod[..] } else { &zero };
                return (either(SampleL, SampleLC), [&parameters[..], level, &coords].concat().into());
            }
            TexKind::Lod => (either(SampleL, SampleLC), &[&level, &coords]),
            TexKind::Bias => (either(SampleB, SampleBC), &[&level, &coords]),
            TexKind::Grad => {
                for (axis, &coord) in coords.iter().enumerate() {
                    parameters.extend([Some(&coord), ddx.get(axis), ddy.get(axis)].into_iter().flatten().copied());
                }
                (either(SampleD, SampleDC), &[])
            }
            // Samples are never compressed, so their control words are zero.
            TexKind::Fetch if tex.dim == Dim::Multisampled && is_extended => {
                (Ld2dmsW, &[&level, &zero, &zero, &coords])
            }
            TexKind::Fetch if tex.dim == Dim::Multisampled => (Ld2dms, &[&level, &zero, &coords]),
            TexKind::Fetch if at_base_level => (LdLz, &[&coords]),
            TexKind::Fetch if is_extended => (Ld, &[u, v, &level, r]),
            TexKind::Fetch => (Ld, &[u, if level.is_empty() { &zero } else { &level }, rest]),
            TexKind::Gather(_) if offsets_fit => (either(Gather4, Gather4C), &[&coords]),
            TexKind::Gather(_) => (either(Gather4Po, Gather4PoC), &[u, v, &offsets, r]),
            TexKind::QueryLod => (Lod, &[&coords]),
            TexKind::Size => (ResInfo, &[&level]),
            TexKind::Samples => (SampleInfo, &[]),
        };
        fields.iter().for_each(|field| parameters.extend_from_slice(field));
        if tex.min_lod {
            parameters.extend(core::iter::repeat_n(zero[0], 4 - coords.len()).chain(min_lod));
        }
        (op, parameters)
    }
}
