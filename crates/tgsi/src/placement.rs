//! Which descriptor, attribute or varying each TGSI register stands for. Reading TGSI follows a placement, and
//! writing it makes one.

use crate::*;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use tepui_ir::Stage;

/// The descriptor set that [`Placement::of`] gives each file. A register's number is its binding plus its element.
pub mod set {
    pub const BUFFERS: u32 = 0;
    pub const CONSTANTS: u32 = 1;
    /// `SVIEW[n]`, with `SAMP[n]`.
    pub const TEXTURES: u32 = 2;
    pub const IMAGES: u32 = 3;
    pub const COUNTERS: u32 = 4;
    /// The `SAMP[n]` of `SAMPLE` and its kin.
    pub const SAMPLERS: u32 = 5;
    /// The colour targets as textures, for `FBFETCH`.
    pub const COLOR_TARGETS: u32 = 6;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    pub bindings: Vec<Binding>,
    /// The location of each `IN` register of a vertex shader, and its name.
    pub attributes: Vec<(u8, String)>,
    /// The location of each varying that is not built in.
    pub varyings: Vec<(Semantic, u8)>,
    /// TGSI does not state it.
    pub shared_bytes: u32,
    /// Whether `COLOR[1]` is the second source of blending, and not a target.
    pub dual_source: bool,
}

/// Consecutive registers of `SAMP`, `SVIEW`, `IMAGE` or `BUFFER`, or consecutive buffers of `CONST` or `HWATOMIC`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub file: File,
    pub first: u16,
    pub count: u16,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// One element for each register.
    Descriptor(Descriptor),
    /// Register `i * samplers + j` is element `i` of a texture with element `j` of a sampler.
    Pair {
        texture: Descriptor,
        sampler: Descriptor,
        samplers: u16,
    },
    PushConstants,
    /// Four integers: the base vertex, the base instance, the draw index and the view index.
    DrawParameters,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Descriptor {
    pub name: String,
    pub set: u32,
    pub binding: u32,
}

/// How many locations the varyings of a pipeline have.
const LOCATIONS: u8 = 32;

impl Placement {
    /// The placement of TGSI that came with none. `pipeline` has all the stages that are compiled together.
    pub fn of(program: &Program, pipeline: &[&Program], shared_bytes: u32) -> Self {
        let inputs = program.declarations().filter(|it| it.file == File::Input && program.stage == Stage::Vertex);
        let attributes = inputs.map(|it| u8::try_from(it.last).unwrap_or(u8::MAX)).max();
        Self {
            bindings: bindings(program),
            attributes: attributes
                .iter()
                .flat_map(|&last| 0..=last)
                .map(|index| (index, format!("IN[{index}]")))
                .collect(),
            varyings: varyings(pipeline),
            shared_bytes: if program.declarations().any(|it| it.file == File::Memory) { shared_bytes } else { 0 },
            dual_source: false,
        }
    }

    /// The binding that holds a unit. An indirect unit may start outside the binding that it reaches.
    pub(crate) fn binding(&self, file: File, unit: Index) -> Option<&Binding> {
        let mut of_file = self.bindings.iter().filter(|binding| binding.file == file);
        let holds = |it: &&Binding| (0..it.count.into()).contains(&(i32::from(unit.base) - i32::from(it.first)));
        of_file.clone().find(holds).or_else(|| unit.indirect.and(of_file.next_back()))
    }
}

fn bindings(program: &Program) -> Vec<Binding> {
    let mut bindings = Vec::new();
    let indirect: Vec<_> =
        program.instructions().flat_map(Instruction::registers).filter(|it| it.unit().indirect.is_some()).collect();
    let names_views = program.instructions().flat_map(Instruction::registers).any(|it| it.file == File::View);
    let files = [
        (File::Buffer, set::BUFFERS),
        (File::Constant, set::CONSTANTS),
        (File::View, set::TEXTURES),
        (File::Sampler, if names_views { set::SAMPLERS } else { set::TEXTURES }),
        (File::Image, set::IMAGES),
        (File::Counter, set::COUNTERS),
    ];
    for (file, set) in files.into_iter().filter(|&(file, _)| names_views || file != File::View) {
        let mut units = units(program, file);
        let mut bind = |first: u16, last: u16| {
            let source =
                Source::Descriptor(Descriptor { name: format!("{file}[{first}]"), set, binding: first.into() });
            bindings.push(Binding { file, first, count: (last - first).saturating_add(1), source });
        };
        // Nothing says how far an index reaches, so the file is one array. Buffer 0 of the constants is seldom in it.
        let lowest_base = indirect.iter().filter(|it| it.file == file).map(|it| it.unit().base).min();
        let singles = lowest_base
            .map_or(units.len(), |base| usize::from(file == File::Constant && base > 0 && units.first() == Some(&0)));
        let array = units.split_off(singles);
        units.iter().for_each(|&unit| bind(unit, unit));
        array.first().zip(array.last()).into_iter().for_each(|(&first, &last)| bind(first, last));
    }
    bindings
}

/// The declared registers of a file, or its buffers if it has such, in order.
fn units(program: &Program, file: File) -> Vec<u16> {
    let declarations = program.declarations().filter(|it| it.file == file);
    let has_buffers = matches!(file, File::Constant | File::Counter);
    let units = |it: &Declaration| {
        if has_buffers { it.buffer.unwrap_or(0)..=it.buffer.unwrap_or(0) } else { it.first..=it.last.min(255) }
    };
    let mut units: Vec<u16> = declarations.flat_map(units).collect();
    units.sort_unstable();
    units.dedup();
    units
}

/// Where a varying goes unless another has taken the place. It depends on nothing else, so stages compiled apart agree.
fn usual_location(Semantic { name, index }: Semantic) -> Option<u16> {
    use SemanticName::*;
    let (first, count) = match name {
        Generic => (0, LOCATIONS.into()),
        Normal => (15, 1),
        ViewportMask => (16, 1),
        EdgeFlag => (17, 1),
        ClipVertex => (18, 1),
        BackColor => (19, 2),
        Fog => (21, 1),
        Color => (22, 2),
        TexCoord => (24, 8),
        _ => return None,
    };
    Some(if index < count { first + index } else { LOCATIONS.into() })
}

/// Those for which there is no room are left out.
fn varyings(pipeline: &[&Program]) -> Vec<(Semantic, u8)> {
    let mut wanted = Vec::new();
    for program in pipeline {
        let is_target_or_attribute =
            |file| matches!((program.stage, file), (Stage::Fragment, File::Output) | (Stage::Vertex, File::Input));
        for it in program.declarations().filter(|it| !is_target_or_attribute(it.file)) {
            let semantics = it.range().take(256).filter_map(|register| it.semantic_of(register));
            wanted.extend(semantics.filter_map(|semantic| Some((usual_location(semantic)?, semantic))));
        }
    }
    wanted.sort_unstable_by_key(|&(location, semantic)| (semantic.name != SemanticName::Generic, location, semantic));
    wanted.dedup();
    let mut holders = [None; LOCATIONS as usize];
    wanted.retain(|&(location, semantic)| match holders.get_mut(usize::from(location)) {
        Some(holder @ None) => holder.replace(semantic).is_some(),
        _ => true,
    });
    let free = holders.iter_mut().filter(|holder| holder.is_none());
    free.zip(wanted).for_each(|(holder, (_, semantic))| *holder = Some(semantic));
    holders.into_iter().zip(0..).filter_map(|(holder, location)| Some((holder?, location))).collect()
}

/// A line for each thing that the program's user must bind.
impl fmt::Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (register, (location, name)) in self.attributes.iter().enumerate() {
            writeln!(f, "IN[{register}] = attribute {name}{}(location {location})", space_after(name))?;
        }
        for Binding { file, first, count, source } in &self.bindings {
            let last = if *count > 1 { format!("..{}", first + count - 1) } else { String::new() };
            writeln!(f, "{file}[{first}{last}]{} = {source}", if *file == File::Constant { "[]" } else { "" })?;
        }
        if self.shared_bytes > 0 {
            writeln!(f, "MEMORY[0] = {} bytes of shared memory", self.shared_bytes)?;
        }
        if self.dual_source {
            writeln!(f, "COLOR[1] = the second source of blending")?;
        }
        Ok(())
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Descriptor(descriptor) => descriptor.fmt(f),
            Self::Pair { texture, sampler, samplers: 1 } => write!(f, "{texture} with {sampler}"),
            Self::Pair { texture, sampler, samplers } => {
                write!(f, "each of {texture} with the {samplers} of {sampler}")
            }
            Self::PushConstants => f.write_str("the push constants"),
            Self::DrawParameters => f.write_str("the base vertex, base instance, draw index and view index"),
        }
    }
}

impl fmt::Display for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}(set {}, binding {})", self.name, space_after(&self.name), self.set, self.binding)
    }
}

fn space_after(name: &str) -> &'static str {
    if name.is_empty() { "" } else { " " }
}
