//! Constants, buffers, counters, shared memory and images.

use super::Lowering;
use super::registers::REGISTER_BYTES;
use crate::error::{Outcome, invalid, unsupported};
use crate::opcode::{Type, Update};
use crate::*;
use smallvec::{SmallVec, smallvec};
use tepui_ir::Width::W32;
use tepui_ir::{
    Access, AluOp, AtomicOp, Builder, Dim, Image, ImageType, Op, Resource, ResourceId, ResourceKind, Space,
    SystemValue, Tex, TexKind, Value,
};

/// A word of memory or a texel, with the operands that every access to it starts with.
struct Location {
    kind: LocationKind,
    args: SmallVec<[Value; 10]>,
}

#[derive(Clone, Copy)]
enum LocationKind {
    Words(Access),
    Texel(Image),
}

const TEXEL: tepui_ir::Type = tepui_ir::Type::vector(W32, 4);

impl<'a> Lowering<'a> {
    /// The binding of a register, and the register's place in it.
    pub(super) fn binding(&mut self, register: &Register) -> Outcome<(&'a Binding, Value)> {
        let binding = self.placement.binding(register.file, register.unit());
        let binding = binding.ok_or_else(|| invalid!("nothing is bound to {register}"))?;
        let element = if binding.count == 1 { self.b.u32(0) } else { self.index(register.unit(), binding.first)? };
        Ok((binding, element))
    }

    pub(super) fn resource(&mut self, descriptor: &Descriptor, count: u16, kind: ResourceKind) -> ResourceId {
        let (&Descriptor { set, binding, .. }, resources) = (descriptor, &mut self.shader.resources);
        let known = resources.iter().position(|it| (it.set, it.binding, it.kind) == (set, binding, kind));
        ResourceId(known.unwrap_or_else(|| {
            resources.push(Resource { name: descriptor.name.clone(), set, binding, count: Some(count.into()), kind });
            resources.len() - 1
        }) as u16)
    }

    /// The descriptor of a register, and the element of it.
    pub(super) fn descriptor(&mut self, register: &Register, kind: ResourceKind) -> Outcome<(ResourceId, Value)> {
        match self.binding(register)? {
            (Binding { source: Source::Descriptor(descriptor), count, .. }, element) => {
                Ok((self.resource(descriptor, *count, kind), element))
            }
            _ => Err(invalid!("{register} is not bound to a descriptor")),
        }
    }

    pub(super) fn read_constant(&mut self, register: &Register, channel: u8) -> Outcome<Value> {
        use SystemValue::{BaseInstance, BaseVertex, DrawIndex, ViewIndex};
        let (space, element) = match self.binding(register)? {
            (Binding { source: Source::DrawParameters, .. }, _) => {
                return Ok(self.system([BaseVertex, BaseInstance, DrawIndex, ViewIndex][usize::from(channel)]));
            }
            (Binding { source: Source::PushConstants, first, .. }, element) => {
                let declarations = self
                    .program
                    .declarations()
                    .filter(|it| it.file == File::Constant && it.buffer.unwrap_or(0) == *first);
                self.shader.push_bytes =
                    declarations.map(|it| (u32::from(it.last) + 1) * REGISTER_BYTES).max().unwrap_or(0);
                (Space::Push, element)
            }
            _ => self
                .descriptor(register, ResourceKind::UniformBuffer)
                .map(|(id, element)| (Space::Uniform(id), element))?,
        };
        // A register that an index chooses is fetched whole, so that its channels share the message.
        let (components, first) = if register.indirects().next().is_some() { (4, 0) } else { (1, channel) };
        let offset = self.offset(register.index, 0, REGISTER_BYTES, 4 * u32::from(first))?;
        let loaded = self.b.emit(
            Op::Load(Access::new(space, 4 * components)),
            tepui_ir::Type::vector(W32, components),
            &[element, offset],
        );
        Ok(self.b.extract(loaded, channel - first))
    }

    fn image(&mut self, it: &Instruction, register: &Register) -> Outcome<(Image, ImageType, Value)> {
        let images = || self.program.declarations().filter(|it| it.file == File::Image);
        let declared = images().find(|it| it.covers(register.index.base)).or(images().next()).map(|it| it.resource);
        let (target, format) = match (it.memory, declared) {
            // Mesa counts an indirect image from 0, so only the instruction says which kind it is.
            (Some(memory), _)
                if register.index.indirect.is_some()
                    && memory != Memory { qualifiers: memory.qualifiers, ..Memory::PLAIN } =>
            {
                (memory.target, memory.format)
            }
            (Some(memory), Some(ResourceType::Image { target, format: Format::NONE, .. })) => (target, memory.format),
            (_, Some(ResourceType::Image { raw: true, .. })) => return Err(unsupported!("a RAW image")),
            (_, Some(ResourceType::Image { target, format, .. })) => (target, format),
            _ => return Err(invalid!("{register} is not declared")),
        };
        let ty = ImageType { dim: target.dim(), arrayed: target.is_arrayed(), texel: format.kind() };
        let (resource, element) = self.descriptor(register, ResourceKind::StorageImage(ty, format.layout()))?;
        Ok((Image { resource, non_uniform: false }, ty, element))
    }

    fn words(&mut self, it: &Instruction, register: &Register) -> Outcome<(Access, Value)> {
        let (space, element) = match register.file {
            File::Memory => (self.shared_memory()?, self.b.u32(0)),
            File::Constant => {
                self.descriptor(register, ResourceKind::UniformBuffer).map(|(id, it)| (Space::Uniform(id), it))?
            }
            _ => self.descriptor(register, ResourceKind::StorageBuffer).map(|(id, it)| (Space::Storage(id), it))?,
        };
        let volatile =
            it.memory.is_some_and(|memory| memory.has(Qualifier::Coherent) || memory.has(Qualifier::Volatile));
        Ok((Access { volatile: volatile || register.file == File::Counter, ..Access::new(space, 4) }, element))
    }

    fn shared_memory(&mut self) -> Outcome<Space> {
        for declaration in self.program.declarations() {
            if let ResourceType::Memory(ty @ (MemoryType::Global | MemoryType::Private | MemoryType::Input)) =
                declaration.resource
            {
                return Err(unsupported!("{ty} memory, which only OpenCL used,"));
            }
        }
        self.shader.shared_bytes = self.placement.shared_bytes;
        Ok(Space::Shared)
    }

    fn locate(&mut self, it: &Instruction, register: &Register, address: &Src) -> Outcome<Location> {
        if register.file == File::Image {
            let (image, ty, element) = self.image(it, register)?;
            let mut args = smallvec![element];
            for channel in (0..ty.texel_coords()).chain((ty.dim == Dim::Multisampled).then_some(3)) {
                args.push(self.source(address, channel, Type::Int)?);
            }
            return Ok(Location { kind: LocationKind::Texel(image), args });
        }
        let (access, element) = self.words(it, register)?;
        // A counter's index says everything: Mesa repeats its indirect part as the address.
        let offset = match register.file {
            File::Counter => self.offset(register.index, 0, 4, 0)?,
            _ => self.source(address, 0, Type::Int)?,
        };
        Ok(Location { kind: LocationKind::Words(access), args: smallvec![element, offset] })
    }

    pub(super) fn load(&mut self, it: &Instruction) -> Outcome {
        let (resource, mask) = (&it.srcs[0], it.dsts[0].mask);
        let Location { kind, args } = self.locate(it, &resource.register, &it.srcs[1])?;
        let last = mask.channels().map(|channel| resource.swizzle[channel]).max().unwrap_or(0);
        let loaded = match kind {
            LocationKind::Words(access) => self.b.emit(Op::Load(access), tepui_ir::Type::vector(W32, last + 1), &args),
            LocationKind::Texel(image) => self.b.emit(Op::ImageLoad(image), TEXEL, &args),
        };
        let result = resource.swizzle.map(|component| self.b.extract(loaded, component.min(last)));
        self.write_result(it, result)
    }

    pub(super) fn store(&mut self, it: &Instruction) -> Outcome {
        let Dst { register, mask } = &it.dsts[0];
        let Location { kind, mut args } = self.locate(it, register, &it.srcs[0])?;
        let data = self.sources(&it.srcs[1], Type::Float)?;
        match kind {
            LocationKind::Texel(image) => {
                args.extend(data);
                self.b.effect(Op::ImageStore(image), &args);
            }
            LocationKind::Words(access) => {
                let channels: SmallVec<[usize; 4]> = mask.channels().collect();
                for run in channels.chunk_by(|a, b| a + 1 == *b) {
                    let mut args = args.clone();
                    args[1] = self.b.alu_imm(AluOp::IAdd, args[1], 4 * run[0] as u64);
                    args.extend(run.iter().map(|&channel| data[channel]));
                    self.b.effect(Op::Store(access), &args);
                }
            }
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, it: &Instruction, update: Update) -> Outcome {
        let location = self.locate(it, &it.srcs[0].register, &it.srcs[1])?;
        let ty = if it.opcode == Opcode::ATOMFADD { Type::Float } else { Type::Int };
        // TGSI has the comparand first, and the IR has it last.
        let operands =
            it.srcs[2..].iter().rev().map(|src| self.source(src, 0, ty)).collect::<Outcome<SmallVec<[Value; 2]>>>()?;
        let mut args = location.args;
        let operation = |op| match location.kind {
            LocationKind::Words(access) => Op::Atomic(access, op),
            LocationKind::Texel(image) => Op::ImageAtomic(image, op),
        };
        let old = match update {
            Update::Native(op) => {
                args.extend(operands);
                self.b.emit(operation(op), W32, &args)
            }
            Update::Computed(compute) => {
                let update = |b: &mut Builder, old| compute(b, old, operands[0]);
                crate::retry::exchange(
                    &mut self.b,
                    self.program.stage,
                    operation(AtomicOp::CompareExchange),
                    &args,
                    update,
                )
            }
        };
        self.write_result(it, [old; 4])
    }

    pub(super) fn query_size(&mut self, it: &Instruction) -> Outcome {
        let register = &it.srcs[0].register;
        if register.file == File::Buffer {
            let (access, element) = self.words(it, register)?;
            let size = self.b.emit(Op::BufferSize(access), W32, &[element]);
            return self.write_result(it, [size; 4]);
        }
        let (image, ty, element) = self.image(it, register)?;
        let size = self.b.emit(Op::ImageSize(image), TEXEL, &[element]);
        let mut result = [0, 1, 2, 3].map(|component| self.b.extract(size, component));
        result[3] = self.b.u32(1);
        if ty.dim == Dim::Multisampled {
            let tex = Tex::plain(TexKind::Samples, image.resource, ty);
            let samples = self.b.emit(Op::Texture(tex), TEXEL, &[element, element]);
            result[3] = self.b.extract(samples, 0);
        }
        self.write_result(it, result)
    }
}
