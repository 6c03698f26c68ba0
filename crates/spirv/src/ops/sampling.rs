//! The instructions that take a sampler.

use super::image::{Extras, Handle};
use crate::binary::Operation;
use crate::error::Result;
use crate::module::Class;
use crate::operands::Vector;
use crate::translator::Translator;
use spirv::Op;
use tepui_ir::Width::W32;
use tepui_ir::{AluOp, Dim, Stage, TexArgs, TexKind, Value};

fn slice(vector: &Option<Vector>) -> &[Value] {
    vector.as_deref().unwrap_or_default()
}

impl Translator<'_> {
    pub(super) fn sample(&mut self, operation: Operation) -> Result {
        use Op::*;
        let ([image, coordinates], op) = (operation.args.first()?, operation.op);
        let handle = self.handle(image)?;
        require!(handle.sampler.is_some(), "the image has no sampler");
        require!(!matches!(handle.ty.dim, Dim::Buffer | Dim::Multisampled), "such an image cannot be sampled");
        let compares = matches!(
            op,
            ImageSampleDrefImplicitLod
                | ImageSampleDrefExplicitLod
                | ImageSampleProjDrefImplicitLod
                | ImageSampleProjDrefExplicitLod
                | ImageDrefGather
        );
        let projects = (ImageSampleProjImplicitLod..=ImageSampleProjDrefExplicitLod).contains(&op);
        let extras = Extras::read(operation.args.from(2 + usize::from(compares || op == ImageGather)))?;

        let axes = handle.ty.dim.axes();
        let count = axes + usize::from(handle.ty.arrayed && op != ImageQueryLod);
        let mut coords = self.coordinates(coordinates, count, true)?;
        let mut reference = compares.then(|| self.coordinates(operation.args.get(2)?, 1, true)).transpose()?;
        if projects {
            let divisor = self.coordinates(coordinates, count + 1, true)?[count];
            let scale = self.b.alu(AluOp::FRcp, [divisor]);
            coords = self.scaled(coords, &[scale; 4]);
            reference = reference.map(|reference| self.scaled(reference, &[scale]));
        }
        let mut gradients = [None; 2];
        for (gradient, id) in gradients.iter_mut().zip(extras.gradients.into_iter().flatten()) {
            *gradient = Some(self.coordinates(id, axes, true)?);
        }
        if handle.declared.dim == spirv::Dim::DimRect {
            let scales = self.texel_size(&handle);
            coords = self.scaled(coords, &scales);
            gradients = gradients.map(|gradient| gradient.map(|gradient| self.scaled(gradient, &scales)));
        }
        let (kind, level) = self.sampling_kind(operation, &extras)?;
        let offset = extras.offset.map(|id| self.coordinates(id, axes, false)).transpose()?;
        let min_lod = extras.min_lod.map(|id| self.coordinates(id, 1, true)).transpose()?;
        let [ddx, ddy] = if kind == TexKind::Grad { gradients.each_ref().map(slice) } else { [&[][..]; 2] };
        let (reference, offset, min_lod) = (slice(&reference), slice(&offset), slice(&min_lod));
        let args =
            TexArgs { indices: &[], coords: &coords, reference, level: level.as_slice(), ddx, ddy, offset, min_lod };
        if let Some(offsets) = extras.offsets {
            return self.gather_at_offsets(operation, kind, &handle, args, offsets);
        }
        let texel = self.texture(kind, &handle, args);
        self.texel_result(operation, |t, index| t.b.extract(texel, index))
    }

    /// Multiplies as many components as there are scales.
    fn scaled(&mut self, x: Vector, scales: &[Value]) -> Vector {
        x.map(|index| scales.get(index).map_or(x[index], |&scale| self.b.alu(AluOp::FMul, [x[index], scale])))
    }

    /// OpenGL's rectangle textures are addressed in texels, and samplers take fractions of the extent.
    fn texel_size(&mut self, handle: &Handle) -> [Value; 2] {
        let level = self.b.u32(0);
        let size = self.size(handle, level);
        [0, 1].map(|axis| {
            let extent = self.b.extract(size, axis);
            let extent = self.b.convert(AluOp::UToF, W32, extent);
            self.b.alu(AluOp::FRcp, [extent])
        })
    }

    /// The kind of sample, and its level or bias.
    fn sampling_kind(&mut self, operation: Operation, extras: &Extras) -> Result<(TexKind, Option<Value>)> {
        let mut level = |id| self.coordinates(id, 1, true).map(|level| Some(level[0]));
        Ok(match (operation.op, extras) {
            (Op::ImageDrefGather, _) => (TexKind::Gather(0), None),
            (Op::ImageGather, _) => {
                let component = self.constant_u32(operation.args.get(2)?)?;
                require!(component < 4, "a texel has no component {component}");
                (TexKind::Gather(component as u8), None)
            }
            (Op::ImageQueryLod, _) => self.require_stage(Stage::Fragment).map(|()| (TexKind::QueryLod, None))?,
            (_, &Extras { lod: Some(id), .. }) => (TexKind::Lod, level(id)?),
            (_, Extras { gradients: Some(_), .. }) => (TexKind::Grad, None),
            // Without derivatives, OpenGL samples the first level.
            _ if self.shader.stage != Stage::Fragment => (TexKind::Lod, Some(self.b.u32(0))),
            (_, &Extras { bias: Some(id), .. }) => (TexKind::Bias, Some(self.coordinates(id, 1, true)?[0])),
            _ => (TexKind::Sample, None),
        })
    }

    /// Each component is the lower left texel of a gather at its own offset, which a gather returns last.
    fn gather_at_offsets(
        &mut self,
        operation: Operation,
        kind: TexKind,
        handle: &Handle,
        args: TexArgs,
        offsets: u32,
    ) -> Result {
        let offsets = self.operand(offsets)?;
        let ty = &self.module[offsets.ty];
        let is_array =
            ty.class == Class::Array && self.module[ty.element].class == Class::Vector && ty.number.is_integer();
        require!(is_array && ty.scalars == 8 && matches!(kind, TexKind::Gather(_)), "only a gather takes four offsets");
        require!(handle.ty.dim == Dim::D2, "only an image of two dimensions takes four offsets");
        self.texel_result(operation, |t, index| {
            let first = offsets.first as usize + 2 * usize::from(index);
            let offset = [first, first + 1].map(|at| t.b.convert(AluOp::IConvert, W32, t.scalars[at]));
            let gathered = t.texture(kind, handle, TexArgs { offset: &offset, ..args });
            t.b.extract(gathered, 3)
        })
    }
}
