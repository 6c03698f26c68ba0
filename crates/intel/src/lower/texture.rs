//! Samples that the sampler cannot take as they are.

use super::{Lowered, Lowering, Values, emit, for_each_distinct};
use crate::Error;
use tepui_ir::AluOp::*;
use tepui_ir::Width::W32;
use tepui_ir::{Builder, Dim, Func, Op, Stage, Tex, TexArgs, TexKind, Type, Value};
use tepui_isa::Erratum;

const FOUR: Type = Type::vector(W32, 4);

/// The offsets as a message header holds them, if they are constants from -8 to 7.
pub fn immediate_offsets(func: &Func, offsets: &[Value]) -> Option<u32> {
    offsets.iter().zip([8, 4, 0]).try_fold(0, |bits, (&offset, shift)| {
        let offset = func.constant(offset)?.signed();
        (-8..8).contains(&offset).then_some(bits | (offset as u32 & 15) << shift)
    })
}

impl Lowering<'_> {
    pub(super) fn texture_is_needed(&self, value: Value, tex: Tex) -> bool {
        let func = &self.shader.func;
        let args = tex.split(func.args(value));
        tex.dim == Dim::Cube
            || self.halves_size(func, tex, args)
            || args.indices.iter().any(|&index| func.constant(index).is_none())
            || tex.min_lod && (matches!(tex.kind, TexKind::Grad | TexKind::Lod) || !self.samples_with_minimum())
            || tex.offset && (tex.kind == TexKind::Fetch || immediate_offsets(func, args.offset).is_none())
    }

    /// Whether it asks for the size of a level that must be worked out from level 0's.
    fn halves_size(&self, func: &Func, tex: Tex, args: TexArgs) -> bool {
        tex.kind == TexKind::Size
            && self.options.target.has_erratum(Erratum::SizeOfLevel)
            && func.constant(args.level[0]).is_none_or(|level| level.bits != 0)
    }

    /// Whether the sampler takes a minimum for a level that it works out itself.
    fn samples_with_minimum(&self) -> bool {
        self.shader.stage != Stage::Fragment || self.options.target.machine().extended_sampler
    }

    pub(super) fn lower_texture(&self, b: &mut Builder, mut tex: Tex, args: &[Value]) -> Lowered {
        let args = tex.split(args);
        let texture = self.clamp_index(b, tex.texture, args.indices[0]);
        let sampler =
            if tex.sampler == tex.texture { texture } else { self.clamp_index(b, tex.sampler, args.indices[1]) };
        let mut coords = Values::from_slice(args.coords);
        if tex.kind == TexKind::Fetch && core::mem::take(&mut tex.offset) {
            coords.iter_mut().zip(args.offset).for_each(|(coord, &offset)| *coord = b.alu(IAdd, [*coord, offset]));
        }
        if tex.offset && !matches!(tex.kind, TexKind::Gather(_)) && immediate_offsets(b.func(), args.offset).is_none() {
            return Err(Error::Unsupported(
                "a texel offset, other than a gather's, that is no constant from -8 to 7".into(),
            ));
        }
        if tex.dim == Dim::Cube && !coords.is_empty() {
            normalize(b, &mut coords[..3]);
        }
        let result = for_each_distinct(b, &[texture, sampler], tex.non_uniform, FOUR, |b, indices| {
            if self.halves_size(b.func(), tex, args) {
                return size_of_level(b, tex, indices, args.level[0]);
            }
            let mut level = args.level.first().copied();
            // The sampler takes no gradients for a cube, and none together with a minimum level.
            if tex.kind == TexKind::Grad && (tex.dim == Dim::Cube || tex.min_lod) {
                level = Some(level_of_detail(b, tex, TexArgs { indices, ..args }));
                tex.kind = TexKind::Lod;
            }
            if tex.min_lod && matches!(tex.kind, TexKind::Sample | TexKind::Bias) && !self.samples_with_minimum() {
                let own = implicit_level(b, tex, TexArgs { indices, coords: &coords, ..args });
                level = Some(level.map_or(own, |bias| b.alu(FAdd, [own, bias])));
                tex.kind = TexKind::Lod;
            }
            if tex.kind == TexKind::Lod && core::mem::take(&mut tex.min_lod) {
                level = level.map(|level| b.alu(FMax, [level, args.min_lod[0]]));
            }
            let [.., ddx, ddy, offset, min_lod] = tex.arg_counts();
            let (ddx, ddy, offset) = (&args.ddx[..ddx], &args.ddy[..ddy], &args.offset[..offset]);
            let (level, min_lod) = (level.as_slice(), &args.min_lod[..min_lod]);
            let args = TexArgs { indices, coords: &coords, level, ddx, ddy, offset, min_lod, ..args };
            emit(b, Op::Texture(tex), FOUR, &args.join())
        });
        Ok(result)
    }
}

/// A null surface's extents stay zero.
fn size_of_level(b: &mut Builder, tex: Tex, indices: &[Value], level: Value) -> Values {
    let base_level = b.u32(0);
    let mut size = emit(b, Op::Texture(tex), FOUR, &[indices[0], indices[1], base_level]);
    for extent in &mut size[..if tex.dim == Dim::Cube { 2 } else { tex.dim.axes() }] {
        let (halved, least) = (b.alu(UShr, [*extent, level]), b.alu_imm(UMin, *extent, 1));
        *extent = b.alu(UMax, [halved, least]);
    }
    size
}

/// The sampler wants a direction whose largest component is 1 or -1.
fn normalize(b: &mut Builder, direction: &mut [Value]) {
    let [x, y, z] = [0, 1, 2].map(|axis| b.alu(FAbs, [direction[axis]]));
    let larger = b.alu(FMax, [x, y]);
    let largest = b.alu(FMax, [larger, z]);
    let scale = b.alu(FRcp, [largest]);
    direction.iter_mut().for_each(|component| *component = b.alu(FMul, [*component, scale]));
}

/// The level that the sampler would select, before it is clamped.
fn implicit_level(b: &mut Builder, tex: Tex, args: TexArgs) -> Value {
    let query = Tex { kind: TexKind::QueryLod, compare: false, offset: false, min_lod: false, ..tex };
    emit(b, Op::Texture(query), FOUR, &[args.indices, &args.coords[..query.arg_counts()[1]]].concat())[1]
}

/// The level that the gradients select (Vulkan specification, "Scale Factor Operation").
fn level_of_detail(b: &mut Builder, tex: Tex, args: TexArgs) -> Value {
    let query = Tex { kind: TexKind::Size, compare: false, offset: false, min_lod: false, sampler: tex.texture, ..tex };
    let (index, base_level) = (args.indices[0], b.u32(0));
    let size = emit(b, Op::Texture(query), FOUR, &[index, index, base_level]);
    let [across, down] = [args.ddx, args.ddy].map(|gradient| {
        let gradient = if tex.dim == Dim::Cube { on_face(b, args.coords, gradient) } else { gradient.into() };
        let mut length_squared = None;
        for (&rate, &extent) in gradient.iter().zip(&size) {
            let extent = b.convert(UToF, W32, extent);
            let texels = b.alu(FMul, [rate, extent]);
            length_squared = Some(match length_squared {
                Some(sum) => b.alu(FFma, [texels, texels, sum]),
                None => b.alu(FMul, [texels, texels]),
            });
        }
        length_squared.unwrap_or(base_level)
    });
    let (longer, half) = (b.alu(FMax, [across, down]), b.float(W32, 0.5));
    let twice = b.alu(FLog2, [longer]);
    b.alu(FMul, [twice, half])
}

/// How fast the two coordinates on a cube's face change, when `direction` changes by `gradient`.
fn on_face(b: &mut Builder, direction: &[Value], gradient: &[Value]) -> Values {
    let [x, y, z] = [0, 1, 2].map(|axis| b.alu(FAbs, [direction[axis]]));
    let x_or_y = b.alu(FMax, [x, y]);
    let (z_is_major, y_beats_x) = (b.alu(FGe, [z, x_or_y]), b.alu(FGe, [y, x]));
    let mut major_last = |v: &[Value]| {
        let (minor, major) = (b.alu(Select, [y_beats_x, v[0], v[1]]), b.alu(Select, [y_beats_x, v[1], v[0]]));
        [minor, b.alu(Select, [z_is_major, major, v[2]]), b.alu(Select, [z_is_major, v[2], major])]
    };
    let (at, change) = (major_last(direction), major_last(gradient));
    let (inverse, half) = (b.alu(FRcp, [at[2]]), b.float(W32, 0.5));
    let (growth, scale) = (b.alu(FMul, [change[2], inverse]), b.alu(FMul, [inverse, half]));
    let shrinkage = b.alu(FNeg, [growth]);
    let rate = |axis: usize| {
        let numerator = b.alu(FFma, [at[axis], shrinkage, change[axis]]);
        b.alu(FMul, [numerator, scale])
    };
    (0..2).map(rate).collect()
}
