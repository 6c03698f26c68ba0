//! Sampling, and queries of textures.

use super::Lowering;
use crate::error::{Outcome, invalid};
use crate::opcode::{Level, Lookup, Type, Vector};
use crate::*;
use alloc::format;
use smallvec::SmallVec;
use tepui_ir::Width::W32;
use tepui_ir::{
    AluOp, Dim, ImageType, NumberKind, Op, ResourceKind, Stage, SystemValue, Tex, TexArgs, TexKind, Value, derived,
};

/// A texture and its sampler. The fields of `tex` that say how to sample are still to be set.
#[derive(Clone, Copy)]
struct Unit {
    tex: Tex,
    indices: [Value; 2],
    target: Target,
}

/// The operands of a lookup. How many of each count is up to the `Tex`.
#[derive(Clone, Copy)]
struct Operands {
    coords: Vector,
    reference: Value,
    level: Value,
    gradients: [Vector; 2],
    offset: Vector,
}

/// Direct3D's standard sample positions for 1, 2, 4, 8 and 16 samples, one after the other, as `x << 4 | y` in
/// sixteenths of a pixel.
const SAMPLE_POSITIONS: [u8; 31] = [
    0x88, 0xcc, 0x44, 0x62, 0xe6, 0x2a, 0xae, 0x95, 0x7b, 0xd9, 0x53, 0x3d, 0x17, 0xbf, 0xf1, 0x99, 0x75, 0x5a, 0xc7,
    0x36, 0xad, 0xdb, 0xb3, 0x6e, 0x81, 0x42, 0x2c, 0x08, 0xf4, 0xef, 0x10,
];

impl Lowering<'_> {
    /// `view` is an `SVIEW` or a `SAMP`, which stands for the view of its number.
    fn unit(&mut self, view: &Register, target: Option<Target>, sampler: Option<&Register>) -> Outcome<Unit> {
        let declared = self.program.view(view.index.base);
        let target = target
            .or(declared.map(|view| view.0))
            .ok_or_else(|| invalid!("{view} does not start at a declared view"))?;
        let ty = ImageType {
            dim: target.dim(),
            arrayed: target.is_arrayed(),
            texel: declared.map_or(NumberKind::Float, |view| view.1.kind()),
        };
        let (texture, sampler) = match (self.binding(view)?, sampler) {
            ((Binding { source: Source::Pair { texture, sampler, samplers }, count, .. }, element), _) => {
                let [outer, inner] = [AluOp::UDiv, AluOp::UMod].map(|op| match (*samplers, op) {
                    (1, AluOp::UDiv) => element,
                    (1, _) => self.b.u32(0),
                    _ => self.b.alu_imm(op, element, (*samplers).into()),
                });
                let texture = self.resource(texture, count / samplers, ResourceKind::Texture(ty));
                ((texture, outer), (self.resource(sampler, *samplers, ResourceKind::Sampler), inner))
            }
            (_, Some(sampler)) => {
                (self.descriptor(view, ResourceKind::Texture(ty))?, self.descriptor(sampler, ResourceKind::Sampler)?)
            }
            _ => {
                let has_sampler = view.file == File::Sampler && !matches!(ty.dim, Dim::Buffer);
                let both = self.descriptor(
                    view,
                    if has_sampler { ResourceKind::CombinedSampler(ty) } else { ResourceKind::Texture(ty) },
                )?;
                (both, both)
            }
        };
        Ok(Unit {
            tex: Tex { sampler: sampler.0, ..Tex::plain(TexKind::Fetch, texture.0, ty) },
            indices: [texture.1, sampler.1],
            target,
        })
    }

    fn blank_operands(&mut self) -> Operands {
        let zero = self.b.u32(0);
        Operands { coords: [zero; 4], reference: zero, level: zero, gradients: [[zero; 4]; 2], offset: [zero; 4] }
    }

    fn look_up(&mut self, Unit { mut tex, mut indices, .. }: Unit, operands: &Operands) -> Vector {
        if !tex.kind.uses_sampler() {
            (tex.sampler, indices[1]) = (tex.texture, indices[0]);
        }
        let [_, coords, reference, level, gradient, _, offset, _] = tex.arg_counts();
        let args = TexArgs {
            indices: &indices,
            coords: &operands.coords[..coords],
            reference: &[operands.reference][..reference],
            level: &[operands.level][..level],
            ddx: &operands.gradients[0][..gradient],
            ddy: &operands.gradients[1][..gradient],
            offset: &operands.offset[..offset],
            min_lod: &[],
        }
        .join();
        let result = self.b.emit(Op::Texture(tex), tepui_ir::Type::vector(W32, 4), &args);
        [0, 1, 2, 3].map(|component| self.b.extract(result, component))
    }

    fn query(&mut self, unit: Unit, kind: TexKind) -> Vector {
        let operands = self.blank_operands();
        self.look_up(Unit { tex: Tex { kind, compare: false, offset: false, ..unit.tex }, ..unit }, &operands)
    }

    pub(super) fn texture(&mut self, it: &Instruction, lookup: Lookup) -> Outcome {
        let of_file = |file| it.srcs.iter().find(|src| src.register.file == file);
        let (view, sampler) = (of_file(File::View), of_file(File::Sampler));
        let mut unit = match view {
            Some(view) => self.unit(&view.register, None, sampler.map(|it| &it.register))?,
            None => self.unit(&it.srcs[it.srcs.len() - 1].register, it.texture.as_ref().map(|it| it.target), None)?,
        };
        let offsets = it.texture.as_ref().map_or(&[][..], |texture| &texture.offsets);
        self.choose_kind(it, lookup.kind, &mut unit)?;
        unit.tex.offset =
            !offsets.is_empty() && !matches!(lookup.kind, TexKind::Size | TexKind::Samples | TexKind::QueryLod);
        let mut operands = self.operands(it, lookup, &unit)?;
        let mut results = SmallVec::<[Vector; 4]>::new();
        for offset in offsets.iter().map(Some).chain(offsets.is_empty().then_some(None)) {
            operands.offset = offset.map_or(Ok(operands.offset), |offset| self.sources(offset, Type::Int))?;
            results.push(self.look_up(unit, &operands));
        }
        let result = match results[..] {
            // Each of four offsets picks the texel at its own origin.
            [x, y, z, w] => [x[3], y[3], z[3], w[3]],
            _ => self.complete(&unit, results[0]),
        };
        let swizzle = view.filter(|_| lookup.kind != TexKind::Size).map_or(Src::IDENTITY, |view| view.swizzle);
        self.write_result(it, swizzle.map(|channel| result[usize::from(channel)]))
    }

    fn choose_kind(&mut self, it: &Instruction, kind: TexKind, Unit { tex, target, .. }: &mut Unit) -> Outcome {
        let is_shadow =
            it.opcode.info().samples && target.is_shadow() && kind.uses_sampler() && kind != TexKind::QueryLod;
        tex.compare = is_shadow || matches!(it.opcode, Opcode::SAMPLE_C | Opcode::SAMPLE_C_LZ);
        tex.kind = match kind {
            TexKind::Sample | TexKind::Bias if self.program.stage != Stage::Fragment => TexKind::Lod,
            TexKind::Gather(_) if it.opcode == Opcode::GATHER4 => TexKind::Gather(it.srcs[2].swizzle[0]),
            TexKind::Gather(_) if !is_shadow => TexKind::Gather(self.small_constant(it, 1)?),
            other => other,
        };
        // Mesa's copies fetch from a cube as from the array of its faces.
        if kind == TexKind::Fetch && tex.dim == Dim::Cube {
            (tex.dim, tex.arrayed) = (Dim::D2, true);
        }
        Ok(())
    }

    fn operands(&mut self, it: &Instruction, Lookup { kind, level }: Lookup, unit: &Unit) -> Outcome<Operands> {
        let ty = if kind.uses_sampler() { Type::Float } else { Type::Int };
        let values = it.srcs.iter().filter(|src| !matches!(src.register.file, File::Sampler | File::View));
        let values = values.map(|src| self.sources(src, ty)).collect::<Outcome<SmallVec<[Vector; 3]>>>()?;
        let (mut operands, target) = (self.blank_operands(), unit.target);
        let Some((&first, extra)) = values.split_first() else { return Ok(operands) };
        operands.coords = first;
        let has_levels = !target.is_rect()
            && target != Target::Buffer
            && (target.dim() != Dim::Multisampled || kind == TexKind::Fetch);
        operands.level = match level {
            Level::Channel(channel) if has_levels => first[channel],
            Level::Extra if has_levels => extra[0][0],
            _ => operands.level,
        };
        if unit.tex.compare {
            let follows_coords = it.opcode.info().samples && target.coords() < 4;
            operands.reference = if follows_coords {
                first[target.coords().max(2)]
            } else {
                extra[0][usize::from(level == Level::Extra)]
            };
        }
        if kind == TexKind::Grad {
            operands.gradients = [extra[0], extra[1]];
        }
        if it.opcode == Opcode::TXP {
            let scale = self.b.alu(AluOp::FRcp, [first[3]]);
            let projected = operands.coords[..target.dim().axes()].iter_mut().chain([&mut operands.reference]);
            projected.for_each(|value| *value = self.b.alu(AluOp::FMul, [*value, scale]));
        }
        if target.is_rect() && kind.uses_sampler() {
            self.normalize(unit, &mut operands);
        }
        Ok(operands)
    }

    /// A rectangle is addressed in texels, and the IR samples from 0 to 1.
    fn normalize(&mut self, unit: &Unit, Operands { coords, gradients: [ddx, ddy], .. }: &mut Operands) {
        for (axis, extent) in self.query(*unit, TexKind::Size).into_iter().enumerate().take(2) {
            let extent = self.b.convert(AluOp::UToF, W32, extent);
            let scale = self.b.alu(AluOp::FRcp, [extent]);
            for value in [&mut coords[axis], &mut ddx[axis], &mut ddy[axis]] {
                *value = self.b.alu(AluOp::FMul, [*value, scale]);
            }
        }
    }

    /// Fills the channels that the IR leaves undefined.
    fn complete(&mut self, Unit { tex, .. }: &Unit, mut result: Vector) -> Vector {
        let zero = self.b.u32(0);
        match tex.kind {
            TexKind::Gather(_) => {}
            TexKind::Samples => result[1..].fill(zero),
            TexKind::QueryLod => result[2..].fill(zero),
            TexKind::Size => {
                result[tex.dim.axes() - usize::from(tex.dim == Dim::Cube) + usize::from(tex.arrayed)..3].fill(zero)
            }
            _ if tex.compare => result = [result[0], result[0], result[0], self.b.float(W32, 1.0)],
            _ => {}
        }
        result
    }

    pub(super) fn query_samples(&mut self, it: &Instruction) -> Outcome {
        let (source, zero) = (&it.srcs[0], self.b.u32(0));
        let mut count = self.b.u32(self.options.samples);
        if source.register.file == File::View {
            let unit = self.unit(&source.register, None, None)?;
            count =
                if unit.tex.dim == Dim::Multisampled { self.query(unit, TexKind::Samples)[0] } else { self.b.u32(1) };
        }
        let mut result = [count, zero, zero, zero];
        if it.opcode == Opcode::SAMPLE_POS {
            let sample = self.source(&it.srcs[1], 0, Type::Int)?;
            [result[0], result[1]] = self.sample_position(count, sample);
        }
        self.write_result(it, source.swizzle.map(|channel| result[usize::from(channel)]))
    }

    fn sample_position(&mut self, count: Value, sample: Value) -> [Value; 2] {
        let b = &mut self.b;
        let last = b.alu_imm(AluOp::IAdd, count, u64::MAX);
        let sample = b.alu(AluOp::And, [sample, last]);
        let entry = b.alu(AluOp::IAdd, [last, sample]);
        let mut position = b.u32(0);
        for (bits, index) in SAMPLE_POSITIONS.into_iter().zip(0..) {
            let args = [b.alu_imm(AluOp::IEq, entry, index), b.u32(bits.into()), position];
            position = b.alu(AluOp::Select, args);
        }
        [b.alu_imm(AluOp::UShr, position, 4), b.alu_imm(AluOp::And, position, 15)].map(|sixteenths| {
            let sixteenths = b.convert(AluOp::UToF, W32, sixteenths);
            derived::with_float(b, AluOp::FMul, sixteenths, 1.0 / 16.0)
        })
    }

    pub(super) fn fetch_color(&mut self, it: &Instruction) -> Outcome {
        let output = &it.srcs[0];
        let semantic =
            self.interface.port(&output.register)?.semantic.filter(|semantic| semantic.name == SemanticName::Color);
        let semantic =
            semantic.ok_or_else(|| invalid!("FBFETCH reads a COLOR output, and {} is not one", output.register))?;
        let target = if self.options.samples > 1 { Target::Multisampled } else { Target::D2 };
        let ty = ImageType { dim: target.dim(), arrayed: false, texel: NumberKind::Float };
        let descriptor =
            Descriptor { name: format!("{semantic}"), set: set::COLOR_TARGETS, binding: semantic.index.into() };
        let tex = Tex::plain(TexKind::Fetch, self.resource(&descriptor, 1, ResourceKind::Texture(ty)), ty);
        let mut operands = self.blank_operands();
        let indices = [operands.level; 2];
        for (coord, axis) in operands.coords.iter_mut().zip(0..2) {
            let position = self.system(SystemValue::FragCoord(axis));
            *coord = self.b.convert(AluOp::FToI, W32, position);
        }
        if target == Target::Multisampled {
            operands.level = self.system(SystemValue::SampleId);
        }
        let color = self.look_up(Unit { tex, indices, target }, &operands);
        self.write_result(it, output.swizzle.map(|channel| color[usize::from(channel)]))
    }
}
