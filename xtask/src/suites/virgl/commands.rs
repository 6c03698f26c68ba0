//! As much of virgl's command stream as the checks need. The numbers are those of `virgl_protocol.h` and `virgl_hw.h`.

use super::library::{Renderer, Resource};
use anyhow::Result;
use tepui_tgsi::Program;

#[derive(Clone, Copy)]
pub enum Command {
    CreateObject = 1,
    BindObject = 2,
    SetViewport = 4,
    SetFramebuffer = 5,
    SetVertexBuffers = 6,
    Clear = 7,
    Draw = 8,
    InlineWrite = 9,
    SetSamplerViews = 10,
    SetConstants = 12,
    BindSamplers = 18,
    SetUniformBuffer = 27,
    BindShader = 31,
    SetShaderBuffers = 34,
    MemoryBarrier = 36,
    LaunchGrid = 37,
    LinkShaders = 52,
}

#[derive(Clone, Copy)]
pub enum Object {
    Blend = 1,
    Rasterizer = 2,
    Shader = 4,
    VertexElements = 5,
    SamplerView = 6,
    Sampler = 7,
    Surface = 8,
}

#[derive(Clone, Copy)]
pub enum Bind {
    RenderTarget = 1 << 1,
    SamplerView = 1 << 3,
    VertexBuffer = 1 << 4,
    ConstantBuffer = 1 << 6,
    ShaderBuffer = 1 << 14,
}

pub const VERTEX: u32 = 0;
pub const FRAGMENT: u32 = 1;
pub const COMPUTE: u32 = 5;
pub const RGBA8: u32 = 67;
const R8: u32 = 64;

/// The most words of data that go into one command.
const CHUNK_WORDS: usize = 16_000;
const SHARED_BYTES: u32 = 1024;

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks(4).map(|word| word.iter().rev().fold(0, |high, &byte| high << 8 | u32::from(byte))).collect()
}

/// Commands for a fresh context.
pub struct Stream<'a> {
    pub renderer: &'a mut Renderer,
    words: Vec<u32>,
    objects: u32,
}

impl<'a> Stream<'a> {
    pub fn new(renderer: &'a mut Renderer) -> Result<Self> {
        renderer.reset()?;
        Ok(Self { renderer, words: Vec::new(), objects: 0 })
    }

    pub fn submit(&mut self) -> Result<()> {
        self.renderer.submit(&std::mem::take(&mut self.words))
    }

    pub fn push(&mut self, command: Command, payload: &[u32]) {
        self.push_for(command, 0, payload);
    }

    fn push_for(&mut self, command: Command, object: u32, payload: &[u32]) {
        self.words.push(command as u32 | object << 8 | (payload.len() as u32) << 16);
        self.words.extend_from_slice(payload);
    }

    pub fn create(&mut self, object: Object, state: &[u32]) -> u32 {
        self.objects += 1;
        self.push_for(Command::CreateObject, object as u32, &[&[self.objects], state].concat());
        self.objects
    }

    pub fn create_and_bind(&mut self, object: Object, state: &[u32]) {
        let handle = self.create(object, state);
        self.push_for(Command::BindObject, object as u32, &[handle]);
    }

    /// Creates and binds the shaders, and returns their handles by stage.
    pub fn shaders(&mut self, programs: &[Program]) -> Result<[u32; 6]> {
        let mut handles = [0; 6];
        for program in programs {
            let stage = [VERTEX, 3, 4, 2, FRAGMENT, COMPUTE][program.stage as usize];
            let (text, tokens) = (format!("{program}\0"), 32 * program.items.len() as u32);
            self.objects += 1;
            for (chunk, index) in words(text.as_bytes()).chunks(CHUNK_WORDS).zip(0..) {
                let place = if index == 0 { text.len() as u32 } else { 1 << 31 | (4 * CHUNK_WORDS as u32 * index) };
                let header = [self.objects, stage, place, tokens, if stage == COMPUTE { SHARED_BYTES } else { 0 }];
                self.push_for(Command::CreateObject, Object::Shader as u32, &[&header, chunk].concat());
            }
            self.push(Command::BindShader, &[self.objects, stage]);
            handles[stage as usize] = self.objects;
        }
        self.submit().map(|()| handles)
    }

    pub fn buffer(&mut self, bind: Bind, data: &[u32]) -> Result<u32> {
        self.resource(Resource { target: 0, format: R8, bind: bind as u32, size: [4 * data.len() as u32, 1] }, data)
    }

    pub fn texture(&mut self, bind: Bind, size: [u32; 2], texels: &[u32]) -> Result<u32> {
        self.resource(Resource { target: 2, format: RGBA8, bind: bind as u32, size }, texels)
    }

    fn resource(&mut self, resource: Resource, data: &[u32]) -> Result<u32> {
        let (handle, [width, height]) = (self.renderer.create(resource)?, resource.size);
        if !data.is_empty() {
            self.push(Command::InlineWrite, &[&[handle, 0, 0, 0, 0, 0, 0, 0, width, height, 1], data].concat());
        }
        Ok(handle)
    }
}
