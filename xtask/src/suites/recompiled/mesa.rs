//! Reads back from a capture what the application had asked of Mesa.

use crate::memory_image::{ADDRESS_MASK, MemoryImage};
use anyhow::{Context as _, Result, bail, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use tepui_driver::{Bindings, Buffer, Framebuffer, Indices, Memory, Resource, Sampler, VertexAttribute};
use tepui_intel::Descriptor;
use tepui_isa::Target;
use tepui_isa::state::*;

/// Only its captures are read back.
const TARGET: Target = Target::Skl;
const PUSH_CONSTANT_BYTES: usize = 128;

#[derive(Deserialize)]
struct Description {
    resources: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    kind: String,
    address: String,
    binding: Option<u32>,
    format: Option<String>,
    #[serde(default)]
    bytes: u32,
}

pub struct Capture {
    pub bindings: Bindings,
    pub work: Work,
}

pub enum Work {
    Dispatch([u32; 3]),
    Draw(Box<DrawCall>),
}

pub struct DrawCall {
    pub framebuffer: Framebuffer,
    pub raster: Raster,
    pub attributes: Vec<VertexAttribute>,
    pub indices: Option<Indices>,
    pub topology: Topology,
    pub base_vertex: i32,
    pub primitive: Primitive,
}

/// The batch's packets, in order.
struct Commands<'a> {
    memory: &'a MemoryImage,
    packets: Vec<Vec<u32>>,
}

/// A surface of a binding table, with the sampler that goes with it if it is a texture.
type Bound = (RenderSurfaceState, Sampler);

impl Capture {
    pub fn decode(description: &[u8], memory: &MemoryImage) -> Result<Self> {
        let (description, commands) = (serde_json::from_slice::<Description>(description)?, Commands::new(memory)?);
        let listed: Vec<_> = description
            .resources
            .iter()
            .map(|own| Ok((own, u64::from_str_radix(&own.address[2..], 16)?)))
            .collect::<Result<_>>()?;
        let is_texture = |address| listed.iter().any(|(own, at)| *at == address && own.kind == "texture");
        let surfaces = commands.surfaces(is_texture)?;
        let mut bindings = Bindings { push_constants: commands.push_constants()?, ..Default::default() };
        let mut colors = Vec::new();
        for &(resource, address) in &listed {
            let bound = || surfaces.get(&address).with_context(|| format!("no surface at {address:#x}"));
            if resource.kind == "target" {
                colors.push(bound()?.0);
            }
            let Some(binding) = resource.binding else { continue };
            let element = bindings.resources.keys().filter(|other| other.binding == binding).count() as u32;
            let descriptor = Descriptor { set: 0, binding, element };
            let Some(name) = &resource.format else {
                bindings.resources.insert(descriptor, Resource::Buffer(Buffer { address, bytes: resource.bytes }));
                continue;
            };
            // Mesa may have bound a storage image under another format.
            let format = Format::ALL.iter().find(|format| format.name() == name.replace("SFLOAT", "FLOAT"));
            let surface = RenderSurfaceState { surface_format: *format.context("an unknown format")?, ..bound()?.0 };
            bindings.resources.insert(descriptor, Resource::Image { texture: surface, storage: surface });
            bindings.samplers.insert(descriptor, bound()?.1);
        }
        Ok(Self { bindings, work: commands.work(colors)? })
    }
}

impl<'a> Commands<'a> {
    fn new(memory: &'a MemoryImage) -> Result<Self> {
        let (mut address, mut packets) = (memory.batch()?, Vec::new());
        loop {
            let header = memory.words(address, 1)[0];
            if packet_opcode(header) == MiBatchBufferEnd::OPCODE {
                return Ok(Self { memory, packets });
            }
            ensure!(packets.len() < 10_000, "the batch does not end");
            packets.push(memory.words(address, packet_length(header)));
            address += 4 * packet_length(header) as u64;
        }
    }

    fn all(&self, opcode: u16) -> impl DoubleEndedIterator<Item = &[u32]> {
        self.packets.iter().map(Vec::as_slice).filter(move |words| packet_opcode(words[0]) == opcode)
    }

    fn last(&self, opcode: u16) -> Result<&[u32]> {
        self.all(opcode).next_back().with_context(|| format!("the batch has no packet {opcode:#x}"))
    }

    fn of_stage(&self, stage_of: fn(u16) -> Option<Stage>, stage: Stage) -> Option<&[u32]> {
        self.packets.iter().map(Vec::as_slice).rfind(|words| stage_of(packet_opcode(words[0])) == Some(stage))
    }

    fn bases(&self) -> Result<StateBaseAddress> {
        Ok(StateBaseAddress::unpack(TARGET, self.last(StateBaseAddress::OPCODE)?)?)
    }

    /// For each stage: where its binding table is, how long it is, and where its samplers are.
    fn tables(&self) -> Result<Vec<(u64, u32, u64)>> {
        if let Ok(load) = self.last(MediaInterfaceDescriptorLoad::OPCODE) {
            let offset = MediaInterfaceDescriptorLoad::unpack(TARGET, load)?.interface_descriptor_data_start_address;
            let words =
                self.memory.words(self.bases()?.dynamic_state_base_address + offset, InterfaceDescriptor::LENGTH);
            let own = InterfaceDescriptor::unpack(TARGET, &words)?;
            // The count is one more than the table has.
            return Ok(vec![(
                own.binding_table_pointer,
                own.binding_table_entry_count.saturating_sub(1),
                own.sampler_state_pointer,
            )]);
        }
        let counts = [
            Vs::unpack(TARGET, self.last(Vs::OPCODE)?)?.binding_table_entry_count,
            Hs::unpack(TARGET, self.last(Hs::OPCODE)?)?.binding_table_entry_count,
            Ds::unpack(TARGET, self.last(Ds::OPCODE)?)?.binding_table_entry_count,
            Gs::unpack(TARGET, self.last(Gs::OPCODE)?)?.binding_table_entry_count,
            Ps::unpack(TARGET, self.last(Ps::OPCODE)?)?.binding_table_entry_count,
        ];
        let pointer = |stage_of, stage| self.of_stage(stage_of, stage).map_or(0, |words| words[1].into());
        let table = |(stage, count)| {
            (
                pointer(BindingTablePointers::stage as fn(_) -> _, stage),
                count,
                pointer(SamplerStatePointers::stage, stage),
            )
        };
        Ok(Stage::ALL.into_iter().zip(counts).map(table).collect())
    }

    /// By address. Mesa numbers samplers in the order of their textures.
    fn surfaces(&self, is_texture: impl Fn(u64) -> bool) -> Result<BTreeMap<u64, Bound>> {
        let (bases, mut surfaces) = (self.bases()?, BTreeMap::new());
        let surface_state = |offset: u64, count| self.memory.words(bases.surface_state_base_address + offset, count);
        let dynamic_state = |offset: u64, count| self.memory.words(bases.dynamic_state_base_address + offset, count);
        for (table, count, mut next_sampler) in self.tables()? {
            for entry in surface_state(table, count as usize) {
                // Mesa leaves a slot that the kernel does not use unset.
                let Ok(surface) =
                    RenderSurfaceState::unpack(TARGET, &surface_state(entry.into(), RenderSurfaceState::LENGTH))
                else {
                    continue;
                };
                let (address, mut sampler) = (surface.surface_base_address & ADDRESS_MASK, Sampler::default());
                if is_texture(address) && surface.surface_type != SurfaceType::Buffer {
                    sampler.state = SamplerState::unpack(TARGET, &dynamic_state(next_sampler, SamplerState::LENGTH))?;
                    sampler.border.copy_from_slice(&dynamic_state(sampler.state.border_color_pointer, 4));
                    next_sampler += 4 * SamplerState::LENGTH as u64;
                }
                surfaces.insert(address, (surface, sampler));
            }
        }
        Ok(surfaces)
    }

    /// Mesa pushes them first, from their start.
    fn push_constants(&self) -> Result<Vec<u8>> {
        let address = match self.last(MediaCurbeLoad::OPCODE) {
            Ok(load) => Some(
                self.bases()?.dynamic_state_base_address
                    + MediaCurbeLoad::unpack(TARGET, load)?.curbe_data_start_address,
            ),
            Err(_) => {
                let constants = Stage::ALL
                    .into_iter()
                    .filter_map(|stage| Constant::unpack(TARGET, self.of_stage(Constant::stage, stage)?).ok());
                constants.flat_map(|constant| constant.buffers).find(|&address| address != 0)
            }
        };
        let mut bytes = vec![0; PUSH_CONSTANT_BYTES];
        self.memory.read(address.unwrap_or_default(), &mut bytes);
        Ok(bytes)
    }

    fn work(&self, colors: Vec<RenderSurfaceState>) -> Result<Work> {
        let launches: Vec<_> = self.all(GpgpuWalker::OPCODE).chain(self.all(Primitive::OPCODE)).collect();
        let [launch] = launches[..] else { bail!("the batch has {} draws and dispatches", launches.len()) };
        if packet_opcode(launch[0]) == GpgpuWalker::OPCODE {
            let walker = GpgpuWalker::unpack(TARGET, launch)?;
            return Ok(Work::Dispatch([
                walker.thread_group_id_x_dimension,
                walker.thread_group_id_y_dimension,
                walker.thread_group_id_z_dimension,
            ]));
        }
        let (primitive, first) = (Primitive::unpack(TARGET, launch)?, colors.first().context("a draw has no target")?);
        let (mut indices, mut base_vertex) = (None, primitive.start_vertex_location as i32);
        if primitive.vertex_access_type {
            let buffer = IndexBuffer::unpack(TARGET, self.last(IndexBuffer::OPCODE)?)?;
            let data = Buffer { address: buffer.buffer_starting_address, bytes: buffer.buffer_size };
            indices = Some(Indices { data, format: buffer.index_format, first: primitive.start_vertex_location });
            base_vertex = primitive.base_vertex_location;
        }
        Ok(Work::Draw(Box::new(DrawCall {
            framebuffer: Framebuffer {
                size: [first.width + 1, first.height + 1],
                samples: 1,
                colors,
                depth: None,
                stencil: None,
            },
            raster: Raster::unpack(TARGET, self.last(Raster::OPCODE)?)?,
            attributes: self.attributes()?,
            topology: VfTopology::unpack(TARGET, self.last(VfTopology::OPCODE)?)?.primitive_topology_type,
            indices,
            base_vertex,
            primitive,
        })))
    }

    /// The elements are in order of location.
    fn attributes(&self) -> Result<Vec<VertexAttribute>> {
        let entries = self.all(VertexBuffer::OPCODE).flat_map(|words| words[1..].chunks(VertexBuffer::LENGTH));
        let buffers: Vec<_> = entries.map(|words| VertexBuffer::unpack(TARGET, words)).collect::<Result<_, _>>()?;
        let steps: Vec<_> = self
            .all(VfInstancing::OPCODE)
            .map(|words| VfInstancing::unpack(TARGET, words))
            .collect::<Result<_, _>>()?;
        let mut attributes = Vec::new();
        for (words, location) in self.last(VertexElement::OPCODE)?[1..].chunks(VertexElement::LENGTH).zip(0..) {
            let element = VertexElement::unpack(TARGET, words)?;
            let Some(buffer) = buffers.iter().rfind(|own| own.vertex_buffer_index == element.vertex_buffer_index)
            else {
                continue;
            };
            let step =
                steps.iter().rfind(|own| own.vertex_element_index == location).filter(|own| own.instancing_enable);
            let offset = element.source_element_offset;
            attributes.push(VertexAttribute {
                location,
                format: element.source_element_format,
                data: Buffer {
                    address: buffer.buffer_starting_address + u64::from(offset),
                    bytes: buffer.buffer_size - offset,
                },
                stride_bytes: buffer.buffer_pitch,
                divisor: step.map(|step| step.instance_data_step_rate),
            });
        }
        Ok(attributes)
    }
}
