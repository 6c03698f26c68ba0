//! TGSI sections, and the detour that any shader can take through TGSI.

use crate::error::{Error, ErrorKind, Result};
use crate::script::{Code, Script, Unit};
use tepui_intel::{Descriptor, Options, Program, PushSource, Surface};
use tepui_ir::{Shader, Stage};
use tepui_tgsi::{self as tgsi, Place, Placement, Source, WriteOptions, set};

/// A script's TGSI, each with the line that it starts on.
pub(crate) struct Sections(Vec<(usize, tgsi::Program)>);

fn in_section(first_line: usize) -> impl Fn(tgsi::Error) -> Error {
    move |error| {
        let line = if let Some(Place::Line(line)) = error.place { line as usize } else { 0 };
        Error::new(error.problem).at(first_line + line - 1)
    }
}

fn reading_options(script: &Script, options: &Options) -> tgsi::Options {
    tgsi::Options {
        optimize: options.optimize,
        exact: options.exact,
        samples: options.key.samples,
        color_targets: options.key.color_targets.unwrap_or(1),
        block_size: options.key.tgsi_block_size,
        lower_left_origin: script.setup.is_opengl(),
    }
}

impl Sections {
    pub fn parse(script: &Script) -> Result<Self> {
        let mut programs = Vec::new();
        for section in &script.sections {
            let Code::Tgsi(text) = &section.code else { continue };
            let program = tgsi::Program::parse(text).map_err(in_section(section.first_line))?;
            let problem = if program.stage != section.stage {
                format!("this section is for a {} shader, and its TGSI is a {} shader", section.stage, program.stage)
            } else if script.sections.iter().filter(|other| other.stage == section.stage).count() > 1 {
                "only GLSL can have several sections for one stage".into()
            } else {
                programs.push((section.first_line, program));
                continue;
            };
            return Err(Error::new(problem).at(section.first_line - 1));
        }
        Ok(Self(programs))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The compute shader, or else the other stages.
    pub fn translate(&self, script: &Script, compute: bool, options: &Options) -> Result<Vec<Shader>> {
        let wanted = || self.0.iter().filter(|(_, program)| (program.stage == Stage::Compute) == compute);
        let pipeline: Vec<_> = wanted().map(|(_, program)| program).collect();
        let translate = |(first_line, program): &(usize, tgsi::Program)| {
            let mut placement = Placement::of(program, &pipeline, options.key.tgsi_shared_bytes);
            if script.setup.is_opengl() {
                use_opengl_units(&mut placement);
            }
            tgsi::to_ir(program, &placement, reading_options(script, options)).map_err(in_section(*first_line))
        };
        wanted().map(translate).collect()
    }

    /// A script binds each register by its own number, even in a file that the shader indexes.
    pub fn number_by_register(&self, programs: &mut [Program]) {
        let renumber =
            |it: &mut Descriptor| *it = Descriptor { set: it.set, binding: it.binding + it.element, element: 0 };
        for program in programs.iter_mut().filter(|program| self.0.iter().any(|(_, own)| own.stage == program.stage)) {
            program.samplers.iter_mut().for_each(renumber);
            for surface in &mut program.surfaces {
                if let Surface::UniformBuffer(it)
                | Surface::StorageBuffer(it)
                | Surface::Texture(it)
                | Surface::StorageImage { descriptor: it, .. } = surface
                {
                    renumber(it);
                }
            }
            for range in &mut program.push {
                if let PushSource::UniformBuffer(it) = &mut range.source {
                    renumber(it);
                }
            }
        }
    }
}

fn use_opengl_units(placement: &mut Placement) {
    for binding in &mut placement.bindings {
        let Source::Descriptor(descriptor) = &mut binding.source else { continue };
        descriptor.set = match descriptor.set {
            set::IMAGES | set::SAMPLERS => Unit::Texture as u32,
            set::COUNTERS => Unit::AtomicCounters as u32,
            other => other,
        };
    }
}

/// Links the stages and writes them as `--emit tgsi` does, then reads the text back with the same descriptors.
pub(crate) fn detour(script: &Script, mut shaders: Vec<Shader>, options: &Options) -> Result<Vec<Shader>> {
    tepui_opt::optimize_pipeline(&mut shaders, &options.for_optimizer()).map_err(Error::new)?;
    let writing = WriteOptions {
        expand: tepui_opt::expand,
        unsized_array_length: options.key.unsized_array_length,
        lower_left_origin: script.setup.is_opengl(),
        origin: None,
    };
    let there_and_back = |shader| {
        let written = tgsi::from_ir(shader, &shaders, &writing).map_err(Error::new)?;
        let program = tgsi::Program::parse(&written.program.to_string());
        let read =
            program.and_then(|program| tgsi::to_ir(&program, &written.placement, reading_options(script, options)));
        read.map_err(|error| Error {
            kind: ErrorKind::Bug,
            ..Error::new(format_args!("in the TGSI that was written, {error}"))
        })
    };
    shaders.iter().map(there_and_back).collect()
}
