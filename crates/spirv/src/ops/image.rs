//! Images and samplers as operands, and the instructions that read, write and measure an image without a sampler.

use crate::binary::{Operands, Operation};
use crate::error::Result;
use crate::memory::{NON_UNIFORM_HANDLE, Pointer, Target};
use crate::module::{Class, Flags, Number};
use crate::operands::{Operand, Vector};
use crate::translator::Translator;
use smallvec::{SmallVec, smallvec};
use spirv::{ImageOperands, Op};
use tepui_ir::Width::W32;
use tepui_ir::{
    AluOp, Dim, Image, ImageType, Op as IrOp, ResourceId, ResourceKind, Stage, SystemValue, Tex, TexArgs, TexKind,
    Type, Value,
};

pub(super) const TEXEL: Type = Type::vector(W32, 4);

/// An image operand, with its sampler if it has one.
#[derive(Clone, Copy)]
pub(super) struct Handle {
    pub image: ResourceId,
    pub sampler: Option<ResourceId>,
    pub indices: [Value; 2],
    pub non_uniform: bool,
    pub ty: ImageType,
    pub declared: crate::module::Image,
}

/// The ids of an instruction's optional operands.
#[derive(Default)]
pub(super) struct Extras {
    pub bias: Option<u32>,
    pub lod: Option<u32>,
    pub gradients: Option<[u32; 2]>,
    pub offset: Option<u32>,
    pub offsets: Option<u32>,
    pub sample: Option<u32>,
    pub min_lod: Option<u32>,
}

impl Extras {
    pub fn read(operands: &[u32]) -> Result<Self> {
        let (mask, mut next) = (ImageOperands::from_bits_truncate(operands.first().copied().unwrap_or(0)), 0);
        let mut take = |flag| {
            next += usize::from(mask.contains(flag));
            mask.contains(flag).then(|| Operands(operands).get(next)).transpose()
        };
        let (bias, lod) = (take(ImageOperands::BIAS)?, take(ImageOperands::LOD)?);
        let gradients = take(ImageOperands::GRAD)?.zip(take(ImageOperands::GRAD)?).map(Into::into);
        let offset = take(ImageOperands::CONST_OFFSET)?.or(take(ImageOperands::OFFSET)?);
        let (offsets, sample) = (take(ImageOperands::CONST_OFFSETS)?, take(ImageOperands::SAMPLE)?);
        let min_lod = take(ImageOperands::MIN_LOD)?;
        take(ImageOperands::MAKE_TEXEL_AVAILABLE)?;
        take(ImageOperands::MAKE_TEXEL_VISIBLE)?;
        Ok(Self { bias, lod, gradients, offset, offsets: offsets.or(take(ImageOperands::OFFSETS)?), sample, min_lod })
    }
}

impl Handle {
    fn storage(&self) -> Image {
        Image { resource: self.image, non_uniform: self.non_uniform }
    }
}

impl Translator<'_> {
    /// `OpSampledImage` and `OpImage`.
    pub(super) fn recombine_handles(&mut self, operation: Operation) -> Result {
        let mut scalars = SmallVec::<[Value; 4]>::new();
        for &id in operation.args.0.iter().take(2) {
            let handle = self.operand(id)?;
            require!(self.module[handle.ty].is_handle(), "%{id} is not an image or a sampler");
            scalars.extend_from_slice(&self.handle_scalars(id, handle)[..2]);
        }
        self.result(operation, &scalars)
    }

    fn resource_of(&self, scalar: Value) -> Result<(ResourceId, bool)> {
        let unknown = || unsupported!("an image or sampler that is chosen other than by indexing an array of them");
        let bits = self.b.func().constant(scalar).ok_or_else(unknown)?.bits as u32;
        Ok((ResourceId(bits as u16), bits & NON_UNIFORM_HANDLE != 0))
    }

    pub(super) fn handle(&mut self, id: u32) -> Result<Handle> {
        let operand = self.operand(id)?;
        self.handle_from(operand, self.module.id(id)?.flags)
    }

    fn handle_from(&mut self, operand: Operand, flags: Flags) -> Result<Handle> {
        require!(self.module.image(operand.ty).is_some(), "the operand is not an image");
        let scalars = &self.scalars[operand.range()];
        let (image, sampler) =
            (self.resource_of(scalars[0])?, scalars.get(2).map(|&scalar| self.resource_of(scalar)).transpose()?);
        let kind = |id: ResourceId| self.shader.resources.get(usize::from(id.0)).map(|resource| resource.kind);
        let (
            Some(ResourceKind::Texture(ty) | ResourceKind::CombinedSampler(ty) | ResourceKind::StorageImage(ty, _)),
            Some(declared),
        ) = (kind(image.0), self.image_of(image.0))
        else {
            return Err(invalid!("the image does not come from a variable"));
        };
        let indices = [scalars[1], scalars[scalars.len() - 1]];
        let is_marked = flags.contains(Flags::NON_UNIFORM) || image.1 || sampler.is_some_and(|sampler| sampler.1);
        let non_uniform = is_marked && indices.iter().any(|&index| self.b.func().constant(index).is_none());
        let sampler = sampler
            .map(|sampler| sampler.0)
            .filter(|&id| matches!(kind(id), Some(ResourceKind::Sampler | ResourceKind::CombinedSampler(_))));
        Ok(Handle { image: image.0, sampler, indices, non_uniform, ty, declared })
    }

    /// The first `count` components of an operand, as 32-bit floats or signed integers.
    pub fn coordinates(&mut self, id: u32, count: usize, are_floats: bool) -> Result<Vector> {
        let given = if are_floats { self.floats(id)? } else { self.integers(id)? };
        require!(given.len() >= count, "%{id} has fewer than {count} components");
        let (op, used) = (
            if are_floats { AluOp::FConvert } else { AluOp::IConvert },
            Vector::new(&given[..count], W32, given.number),
        );
        Ok(used.map(|index| self.b.convert(op, W32, used[index])))
    }

    pub(super) fn texture(&mut self, kind: TexKind, handle: &Handle, args: TexArgs) -> Value {
        let sampler = handle.sampler.filter(|_| kind.uses_sampler());
        let tex = Tex {
            kind,
            texture: handle.image,
            sampler: sampler.unwrap_or(handle.image),
            dim: handle.ty.dim,
            arrayed: handle.ty.arrayed,
            compare: !args.reference.is_empty(),
            offset: !args.offset.is_empty(),
            min_lod: !args.min_lod.is_empty(),
            non_uniform: handle.non_uniform,
        };
        let indices = [handle.indices[0], handle.indices[usize::from(sampler.is_some())]];
        self.b.emit(IrOp::Texture(tex), TEXEL, &TexArgs { indices: &indices, ..args }.join())
    }

    /// Defines a result as the components of a texel, each of which `component` gives.
    pub(super) fn texel_result(
        &mut self,
        operation: Operation,
        mut component: impl FnMut(&mut Self, u8) -> Value,
    ) -> Result {
        let ty = self.module[self.module.type_id(operation.result_type)?];
        require!(ty.is_vector_or_scalar() && ty.number != Number::Bool, "the result must be numbers");
        let op = if ty.number == Number::Float { AluOp::FConvert } else { AluOp::IConvert };
        let mut values = SmallVec::<[Value; 4]>::new();
        for index in 0..ty.scalars as u8 {
            let word = component(self, index);
            values.push(self.b.convert(op, ty.width, word));
        }
        self.result(operation, &values)
    }

    pub(super) fn image_read(&mut self, operation: Operation) -> Result {
        let ([image, coordinates], extras) = (operation.args.first()?, Extras::read(operation.args.from(2))?);
        let handle = self.handle(image)?;
        let texel = if handle.declared.is_storage {
            let args = self.texel_place(&handle, coordinates, extras.sample)?;
            self.b.emit(IrOp::ImageLoad(handle.storage()), TEXEL, &args)
        } else {
            self.fetch(&handle, coordinates, &extras)?
        };
        self.texel_result(operation, |t, index| t.b.extract(texel, index))
    }

    fn fetch(&mut self, handle: &Handle, coordinates: u32, extras: &Extras) -> Result<Value> {
        require!(handle.ty.dim != Dim::Cube, "a cube cannot be fetched from");
        let axes = handle.ty.dim.axes();
        let mut coords = self.coordinates(coordinates, axes + usize::from(handle.ty.arrayed), false)?;
        if handle.declared.dim == spirv::Dim::DimSubpassData {
            self.require_stage(Stage::Fragment)?;
            coords = coords.map(|axis| {
                let center = self.system(SystemValue::FragCoord(axis as u8));
                let pixel = self.b.convert(AluOp::FToI, W32, center);
                self.multiply_add(pixel, 1, coords[axis])
            });
        }
        let level = match extras.sample.or(extras.lod) {
            Some(id) => self.word(id)?,
            None => self.b.u32(0),
        };
        let offset = extras.offset.map(|id| self.coordinates(id, axes, false)).transpose()?;
        let args = TexArgs {
            coords: &coords,
            level: &[level],
            offset: offset.as_deref().unwrap_or_default(),
            ..TexArgs::default()
        };
        Ok(self.texture(TexKind::Fetch, handle, args))
    }

    /// The operands that name a texel of a storage image.
    fn texel_place(&mut self, handle: &Handle, coordinates: u32, sample: Option<u32>) -> Result<SmallVec<[Value; 12]>> {
        require!(handle.declared.is_storage && handle.sampler.is_none(), "the image is not a storage image");
        let mut args: SmallVec<_> = smallvec![handle.indices[0]];
        args.extend_from_slice(&self.coordinates(coordinates, handle.ty.texel_coords(), false)?);
        if handle.ty.dim == Dim::Multisampled {
            args.push(self.word(sample.ok_or_else(|| invalid!("the sample is missing"))?)?);
        }
        Ok(args)
    }

    pub(super) fn image_write(&mut self, operands: Operands) -> Result {
        let ([image, coordinates, texel], extras) = (operands.first()?, Extras::read(operands.from(3))?);
        let (handle, texel) = (self.handle(image)?, self.vector(texel)?);
        let mut args = self.texel_place(&handle, coordinates, extras.sample)?;
        for index in 0..4 {
            args.push(match texel.get(index) {
                Some(&component) => self.b.convert(texel.number.resizing(), W32, component),
                None => self.b.u32(0),
            });
        }
        self.b.effect(IrOp::ImageStore(handle.storage()), &args);
        Ok(())
    }

    pub(super) fn texel_pointer(&mut self, operation: Operation) -> Result {
        let ([image, coordinates, sample], ty) = (operation.args.first()?, self.module.type_id(operation.result_type)?);
        let (pointer, pointee) = (self.pointer(image)?, self.module.pointee(ty)?);
        require!(self.module[pointee].class == Class::Scalar, "a texel pointer points to a scalar");
        let image = self.load(&pointer, Default::default())?;
        let handle = self.handle_from(image, self.module.id(operation.result)?.flags)?;
        let (args, first) = (self.texel_place(&handle, coordinates, Some(sample))?, self.scalars.len() as u32);
        self.scalars.extend_from_slice(&args);
        let target = Target::Texel { image: handle.storage(), first, count: args.len() as u32 };
        self.define_pointer(operation.result, ty, Pointer::new(target, pointee))
    }

    pub(super) fn size(&mut self, handle: &Handle, level: Value) -> Value {
        if handle.declared.is_storage && handle.sampler.is_none() {
            self.b.emit(IrOp::ImageSize(handle.storage()), TEXEL, &handle.indices[..1])
        } else {
            self.texture(TexKind::Size, handle, TexArgs { level: &[level], ..TexArgs::default() })
        }
    }

    pub(super) fn image_query(&mut self, operation: Operation) -> Result {
        let handle = self.handle(operation.args.get(0)?)?;
        let level =
            if operation.op == Op::ImageQuerySizeLod { self.word(operation.args.get(1)?)? } else { self.b.u32(0) };
        let answer = match operation.op {
            Op::ImageQuerySamples => self.texture(TexKind::Samples, &handle, TexArgs::default()),
            _ => self.size(&handle, level),
        };
        let is_levels = operation.op == Op::ImageQueryLevels;
        self.texel_result(operation, |t, index| t.b.extract(answer, if is_levels { 3 } else { index }))
    }
}
