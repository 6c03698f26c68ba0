//! Numbers the constant buffers, samplers, images and buffers that a shader uses, in the order of their bindings.

use crate::error::{Outcome, inexpressible};
use crate::write::WriteOptions;
use crate::write::select::Liveness;
use crate::*;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use tepui_ir::{
    Access, Func, NumberKind, Op, ResourceId, ResourceKind, Shader, Space, SystemValue, Tex, TexKind, Value,
};

/// Gallium's limit on each of these files.
const MAX_UNITS: u32 = 32;

/// A constant buffer that is indexed is declared as large as OpenGL's drivers allow: 64 KiB.
const INDEXED_CONSTANTS: u16 = 4096;

/// What needs registers of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    PushConstants,
    /// A buffer or an image. The resources that share a buffer's binding are all named by the first.
    Descriptor(ResourceId),
    /// virglrenderer gives a sampler one type, so comparing takes another.
    Texture {
        texture: ResourceId,
        sampler: ResourceId,
        compare: bool,
    },
    DrawParameters,
}

/// How many elements of a descriptor array, and of its sampler's, are reached.
#[derive(Clone, Copy, Default)]
struct Reach {
    counts: [u32; 2],
    is_indexed: bool,
}

pub struct Resources {
    entries: Vec<(Need, Binding, ResourceType)>,
    push_bytes: u32,
}

fn descriptor_need(shader: &Shader, id: ResourceId) -> Need {
    let wanted = shader.resource(id);
    let same = shader
        .resources
        .iter()
        .position(|it| (it.set, it.binding, it.kind) == (wanted.set, wanted.binding, wanted.kind));
    Need::Descriptor(same.map_or(id, |first| ResourceId(first as u16)))
}

fn texture_need(tex: &Tex, compare: bool) -> Need {
    Need::Texture { texture: tex.texture, sampler: tex.sampler, compare }
}

/// With the descriptors that the first operands index.
fn need(shader: &Shader, op: Op) -> Outcome<Option<(Need, [Option<ResourceId>; 2])>> {
    use SystemValue::{BaseInstance, BaseVertex, DrawIndex, InstanceIndex, ViewIndex};
    let (need, indexed, non_uniform) = match op {
        Op::Load(access) | Op::Store(access) | Op::Atomic(access, _) | Op::BufferSize(access) => match access {
            Access { space: Space::Uniform(id) | Space::Storage(id), .. } => {
                (descriptor_need(shader, id), [Some(id), None], access.non_uniform)
            }
            Access { space: Space::Push, .. } => (Need::PushConstants, [None; 2], false),
            _ => return Ok(None),
        },
        Op::ImageLoad(image) | Op::ImageStore(image) | Op::ImageAtomic(image, _) | Op::ImageSize(image) => {
            (descriptor_need(shader, image.resource), [Some(image.resource), None], image.non_uniform)
        }
        Op::Texture(tex) if matches!(shader.resource(tex.texture).kind, ResourceKind::StorageImage(..)) => {
            (descriptor_need(shader, tex.texture), [Some(tex.texture), None], tex.non_uniform)
        }
        Op::Texture(tex) => {
            let sampler = Some(tex.sampler).filter(|&sampler| sampler != tex.texture);
            (texture_need(&tex, tex.compare), [Some(tex.texture), sampler], tex.non_uniform)
        }
        Op::System(BaseVertex | BaseInstance | InstanceIndex | DrawIndex | ViewIndex) => {
            (Need::DrawParameters, [None; 2], false)
        }
        _ => return Ok(None),
    };
    match indexed[0].filter(|_| non_uniform) {
        Some(id) => Err(inexpressible!("a non-uniform index into `{}`", shader.resource(id).name)),
        None => Ok(Some((need, indexed))),
    }
}

fn needs(shader: &Shader, live: &Liveness, unsized_length: u32) -> Outcome<Vec<(Need, Reach)>> {
    let func: &Func = &shader.func;
    let only_asks = |value: &Value| match func[*value].op {
        Op::Texture(tex) => !tex.kind.uses_sampler() || tex.kind == TexKind::QueryLod,
        _ => false,
    };
    let mut needs = BTreeMap::<Need, Reach>::new();
    // Queries come last, as they can use the unit of a lookup that compares.
    for value in live.values(func).filter(|value| !only_asks(value)).chain(live.values(func).filter(only_asks)) {
        let Some((mut need, indexed)) = need(shader, func[value].op)? else { continue };
        if let (Op::Texture(tex), true) = (func[value].op, only_asks(&value) && !needs.contains_key(&need)) {
            need = Some(texture_need(&tex, true)).filter(|shadow| needs.contains_key(shadow)).unwrap_or(need);
        }
        let reach = needs.entry(need).or_insert(Reach { counts: [1; 2], is_indexed: false });
        for ((count, id), &index) in reach.counts.iter_mut().zip(indexed).zip(func.args(value)) {
            let Some(id) = id else { continue };
            let known = func.constant(index).map(|index| (index.bits as u32).saturating_add(1));
            *count = known.or(shader.resource(id).count).unwrap_or(unsized_length).max(*count);
            reach.is_indexed |= known.is_none();
        }
    }
    Ok(needs.into_iter().collect())
}

fn descriptor(shader: &Shader, id: ResourceId) -> Descriptor {
    let resource = shader.resource(id);
    Descriptor { name: resource.name.clone(), set: resource.set, binding: resource.binding }
}

fn describe(shader: &Shader, need: Need, reach: Reach) -> Outcome<(File, Source, ResourceType)> {
    let (id, sampler, compare) = match need {
        Need::PushConstants => return Ok((File::Constant, Source::PushConstants, ResourceType::None)),
        Need::DrawParameters => return Ok((File::Constant, Source::DrawParameters, ResourceType::None)),
        Need::Descriptor(id) => (id, None, false),
        Need::Texture { texture, sampler, compare } => (texture, Some(sampler).filter(|&it| it != texture), compare),
    };
    let (texture, samplers) = (descriptor(shader, id), reach.counts[1] as u16);
    let source = match sampler {
        Some(sampler) => Source::Pair { texture, sampler: descriptor(shader, sampler), samplers },
        None => Source::Descriptor(texture),
    };
    let (file, ty, layout) = match shader.resource(id).kind {
        ResourceKind::UniformBuffer => return Ok((File::Constant, source, ResourceType::None)),
        ResourceKind::StorageImage(ty, layout) => (File::Image, ty, layout),
        ResourceKind::Texture(ty) | ResourceKind::CombinedSampler(ty) => (File::Sampler, ty, None),
        _ => return Ok((File::Buffer, source, ResourceType::None)),
    };
    let name = &shader.resource(id).name;
    let target = Target::of(ty.dim, ty.arrayed, compare)
        .ok_or_else(|| inexpressible!("the kind of texture that `{name}` is"))?;
    if file == File::Sampler {
        let returns = match ty.texel {
            NumberKind::Float => ReturnType::Float,
            NumberKind::Sint => ReturnType::Sint,
            NumberKind::Uint => ReturnType::Uint,
        };
        return Ok((file, source, ResourceType::View { target, returns: [returns; 4] }));
    }
    let format =
        layout.map_or(Some(Format::NONE), Format::of).ok_or_else(|| inexpressible!("the format of `{name}`"))?;
    Ok((file, source, ResourceType::Image { target, format, writable: true, raw: false }))
}

impl Resources {
    pub fn new(shader: &Shader, live: &Liveness, options: &WriteOptions) -> Outcome<Self> {
        let mut needs = needs(shader, live, options.unsized_array_length)?;
        needs.sort_by_key(|&(need, reach)| match need {
            Need::PushConstants => (0, 0, 0),
            // virglrenderer counts an index into constant buffers from buffer 1, whatever its base.
            Need::Descriptor(id) if reach.is_indexed && shader.resource(id).kind == ResourceKind::UniformBuffer => {
                (1, 0, 0)
            }
            Need::Descriptor(id) | Need::Texture { texture: id, .. } => {
                (2, shader.resource(id).set, shader.resource(id).binding)
            }
            Need::DrawParameters => (3, 0, 0),
        });
        let mut resources = Self { entries: Vec::new(), push_bytes: shader.push_bytes };
        for (need, reach) in needs {
            let (file, source, ty) = describe(shader, need, reach)?;
            let count = reach.counts[0].saturating_mul(reach.counts[1]);
            let lowest = match &source {
                Source::Descriptor(it) | Source::Pair { texture: it, .. } if options.origin.is_some() => it.binding,
                // Buffer 0 is set from memory, not bound.
                Source::Descriptor(_) if file == File::Constant => 1,
                _ => 0,
            };
            let first = (lowest..MAX_UNITS).find(|&first| resources.is_free(file, first, count));
            let first = first
                .ok_or_else(|| inexpressible!("more than {MAX_UNITS} {file} bindings, which {source} would need"))?;
            resources.entries.push((need, Binding { file, first: first as u16, count: count as u16, source }, ty));
        }
        Ok(resources)
    }

    fn is_free(&self, file: File, first: u32, count: u32) -> bool {
        let end = first.saturating_add(count);
        let overlaps =
            |it: &Binding| it.file == file && first < u32::from(it.first + it.count) && u32::from(it.first) < end;
        end <= MAX_UNITS && !self.entries.iter().any(|entry| overlaps(&entry.1))
    }

    /// Where the descriptor or the constants that a live instruction reads went.
    pub fn of(&self, shader: &Shader, op: Op) -> Outcome<(&Binding, ResourceType)> {
        let find = |need: Option<Need>| self.entries.iter().find(|entry| Some(entry.0) == need);
        let shadow = if let Op::Texture(tex) = op { Some(texture_need(&tex, true)) } else { None };
        let entry = find(need(shader, op)?.map(|need| need.0)).or(find(shadow)).expect("every need was met");
        Ok((&entry.1, entry.2))
    }

    pub fn declare(self, instructions: &[Instruction], declarations: &mut Vec<Declaration>) -> Vec<Binding> {
        let constants: Vec<_> =
            instructions.iter().flat_map(Instruction::registers).filter(|it| it.file == File::Constant).collect();
        let (start, mut bindings) = (declarations.len(), Vec::new());
        for (need, binding, resource) in self.entries {
            let units = binding.first..binding.first + binding.count;
            if binding.file == File::Constant {
                let most =
                    if need == Need::PushConstants { self.push_bytes.div_ceil(16) as u16 } else { INDEXED_CONSTANTS };
                let reads = constants.iter().filter(|it| units.contains(&(it.unit().base as u16)));
                let size =
                    |it: &&Register| (it.index.base as u16 + 1).max(if it.index.indirect.is_some() { most } else { 0 });
                let Some(size) = reads.map(size).max() else { continue };
                declarations.extend(units.map(|unit| constant_buffer(unit, size)));
            } else {
                declarations
                    .extend(units.flat_map(|unit| unit_declarations(binding.file, unit, resource, instructions)));
            }
            bindings.push(binding);
        }
        if constants.iter().any(|it| it.unit().indirect.is_some()) {
            even_out_constants(declarations);
        }
        declarations[start..].sort_by_key(|it| (it.file, it.buffer, it.first));
        bindings.sort_by_key(|binding| (binding.file, binding.first));
        bindings
    }
}

fn constant_buffer(unit: u16, size: u16) -> Declaration {
    Declaration { buffer: Some(unit).filter(|&unit| unit != 0), ..Declaration::new(File::Constant, 0, size - 1) }
}

/// Once one is indexed, virglrenderer makes all constant buffers one array, which starts after a declared buffer 0.
fn even_out_constants(declarations: &mut Vec<Declaration>) {
    let is_bound = |it: &Declaration| it.file == File::Constant && it.buffer.is_some();
    let last = declarations.iter().filter(|it| is_bound(it)).map(|it| it.last).max().unwrap_or(0);
    declarations.iter_mut().filter(|it| is_bound(it)).for_each(|it| it.last = last);
    if !declarations.iter().any(|it| it.file == File::Constant && it.buffer.is_none()) {
        declarations.push(constant_buffer(0, 1));
    }
}

fn unit_declarations(
    file: File,
    unit: u16,
    mut resource: ResourceType,
    instructions: &[Instruction],
) -> impl Iterator<Item = Declaration> {
    if let ResourceType::Image { writable, .. } = &mut resource {
        let mut written = instructions
            .iter()
            .filter(|it| !matches!(it.opcode, Opcode::LOAD | Opcode::RESQ))
            .flat_map(Instruction::registers);
        *writable =
            written.any(|it| it.file == File::Image && (it.index.indirect.is_some() || it.index.base as u16 == unit));
    }
    let typed =
        Declaration { resource, ..Declaration::new(if file == File::Sampler { File::View } else { file }, unit, unit) };
    (file == File::Sampler).then(|| Declaration::new(file, unit, unit)).into_iter().chain([typed])
}
