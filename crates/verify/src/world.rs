//! The memory that a pipeline starts with, which the interpreter and the simulator each get a copy of.

use crate::Error;
use std::collections::BTreeMap;
use tepui_driver::{Bindings, Buffer, Heap, Image, Pipeline, Resource, Shape};
use tepui_intel::{Descriptor, Program};
use tepui_isa::Target;

/// Well above what the interpreter allows, as one of its instructions can take many.
const GROUP_STEPS: u64 = 1 << 28;

pub struct Region {
    pub name: String,
    pub address: u64,
    pub bytes: Vec<u8>,
    pub image: Option<Image>,
}

pub struct World {
    pub regions: Vec<Region>,
    /// Indices of regions.
    pub bound: BTreeMap<Descriptor, usize>,
    /// The region that device addresses point into.
    pub addressed: Option<usize>,
    pub bindings: Bindings,
    heap: Heap,
}

impl World {
    pub fn new(target: Target) -> Self {
        let (regions, bound, addressed, bindings) = Default::default();
        Self { regions, bound, addressed, bindings, heap: Heap::new(target) }
    }

    /// Returns the region's index, as does the next.
    pub fn add_buffer(&mut self, name: String, bytes: Vec<u8>) -> Result<usize, Error> {
        let address = self.heap.allocate(bytes.len() as u64)?.address;
        self.regions.push(Region { name, address, bytes, image: None });
        Ok(self.regions.len() - 1)
    }

    /// The image starts as zeros.
    pub fn add_image(&mut self, name: String, shape: Shape) -> Result<usize, Error> {
        let image = Image::new(&mut self.heap, shape)?;
        let Buffer { address, bytes } = image.memory;
        self.regions.push(Region { name, address, bytes: vec![0; bytes as usize], image: Some(image) });
        Ok(self.regions.len() - 1)
    }

    pub fn bind(&mut self, descriptor: Descriptor, region: usize) {
        let resource = match &self.regions[region] {
            Region { image: Some(image), .. } => Resource::Image { texture: image.texture(), storage: image.storage() },
            buffer => Resource::Buffer(buffer.buffer()),
        };
        self.bindings.resources.insert(descriptor, resource);
        self.bound.insert(descriptor, region);
    }

    /// Runs the command buffer that `record` writes, and returns the memory afterwards.
    pub fn simulate(
        &mut self,
        target: Target,
        programs: &[Program],
        record: impl FnOnce(&Pipeline, &mut Device, &Bindings) -> Result<u64, tepui_driver::Error>,
    ) -> Result<tepui_sim::Memory, Error> {
        let mut device = Device(tepui_sim::Memory::new());
        self.regions.iter().for_each(|region| device.0.write(region.address, &region.bytes));
        let pipeline = Pipeline::load(&mut device, &mut self.heap, programs.to_vec())?;
        let batch = record(&pipeline, &mut device, &self.bindings)?;
        let (parallel, limits) = (false, tepui_sim::Limits { group: GROUP_STEPS, ..Default::default() });
        let options = tepui_sim::Options { target, parallel, limits, ..Default::default() };
        tepui_sim::run(&mut device.0, batch, &options)?;
        Ok(device.0)
    }
}

impl Region {
    pub fn buffer(&self) -> Buffer {
        Buffer { address: self.address, bytes: self.bytes.len() as u32 }
    }

    /// Where a texel's bytes are, if this is an image that has it.
    pub fn texel(&self, [x, y, slice, sample]: [u32; 4]) -> Option<std::ops::Range<usize>> {
        let image = self.image.as_ref()?;
        let Shape { format, width, height, slices, samples, .. } = image.shape;
        (x < width && y < height && slice < slices && sample < samples).then(|| {
            let start = (image.row_address(0, slice, sample, y) - self.address) as u32 + x * format.bytes();
            start as usize..(start + format.bytes()) as usize
        })
    }

    /// The coordinates of all texels, as [`Self::texel`] takes them.
    pub fn texels(&self) -> Vec<[u32; 4]> {
        let Some(Shape { width, height, slices, samples, .. }) = self.image.map(|image| image.shape) else {
            return Vec::new();
        };
        let place = |n: u32| [n % width, n / width % height, n / width / height % slices, n / width / height / slices];
        (0..width * height * slices * samples).map(place).collect()
    }
}

pub struct Device(tepui_sim::Memory);

impl tepui_driver::Memory for Device {
    fn read(&self, address: u64, bytes: &mut [u8]) {
        self.0.read(address, bytes);
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.0.write(address, bytes);
    }
}
