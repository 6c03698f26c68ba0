//! Checks declarations and properties, and answers what is declared.

use crate::error::{Outcome, invalid, require};
use crate::keyword::Keyword;
use crate::*;
use alloc::vec::Vec;
use tepui_ir::Stage;

/// Gallium's `PIPE_MAX_SHADER_SAMPLER_VIEWS`, the largest of its limits on resources and on inputs and outputs.
const MAX_UNITS: u16 = 128;

pub struct Declared<'a> {
    pub stage: Stage,
    pub immediates: usize,
    /// Sorted by file, buffer and first register, each with the highest register that it or an earlier one of its
    /// buffer reaches.
    sorted: Vec<(&'a Declaration, u16)>,
}

fn key(it: &Declaration) -> (File, u16, u16) {
    (it.file, it.buffer.unwrap_or(0), it.first)
}

impl<'a> Declared<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut sorted: Vec<_> = program.declarations().map(|it| (it, it.last)).collect();
        sorted.sort_by_key(|entry| key(entry.0));
        for buffer in sorted.chunk_by_mut(|a, b| (a.0.file, key(a.0).1) == (b.0.file, key(b.0).1)) {
            (1..buffer.len()).for_each(|position| buffer[position].1 = buffer[position].1.max(buffer[position - 1].1));
        }
        Self { stage: program.stage, immediates: program.immediates().count(), sorted }
    }

    pub fn covering(&self, file: File, buffer: u16, index: u16) -> impl Iterator<Item = &'a Declaration> {
        let earlier = &self.sorted[..self.sorted.partition_point(|entry| key(entry.0) <= (file, buffer, index))];
        let near = earlier
            .iter()
            .rev()
            .take_while(move |(it, reach)| (it.file, key(it).1) == (file, buffer) && *reach >= index);
        near.map(|entry| entry.0).filter(move |it| it.last >= index)
    }

    pub fn of_file(&self, file: File) -> impl Iterator<Item = &'a Declaration> {
        let start = self.sorted.partition_point(|entry| entry.0.file < file);
        self.sorted[start..].iter().map(|entry| entry.0).take_while(move |it| it.file == file)
    }

    pub fn check(&self, it: &Declaration) -> Outcome {
        let Declaration { file, first, last, .. } = *it;
        require!(!matches!(file, File::Null | File::Immediate | File::ConstantBuffer), "{file} cannot be declared");
        require!(first <= last, "the range {first}..{last} runs backwards");
        require!(it.usage.0 != 0, "a declaration needs at least one channel");
        require!(
            it.buffer.is_none() || matches!(file, File::Constant | File::Counter),
            "{file} has one index, not two"
        );
        require!(it.buffer.is_none_or(|buffer| buffer < MAX_UNITS), "buffers are numbered below {MAX_UNITS}");
        let limit = if matches!(file, File::Constant | File::Counter | File::Temporary) { 1 << 15 } else { MAX_UNITS };
        require!(last < limit, "{file} registers are numbered below {limit}");
        if let ResourceType::Image { target, .. } | ResourceType::View { target, .. } = it.resource {
            require!(target != Target::Unknown, "a declaration of {file} needs a texture target");
        }
        self.check_interface(it)?;
        // Mesa declares an input or an output again for each variable that is packed into it.
        let is_rival = |other: &Declaration| {
            let is_earlier = other.first < first || core::ptr::from_ref(other) < core::ptr::from_ref(it);
            is_earlier && (it.semantic.is_none() || other.semantic_of(first) != it.semantic)
        };
        require!(!self.covering(file, key(it).1, first).any(is_rival), "{file}[{first}] is declared twice");
        Ok(())
    }

    fn check_interface(&self, it: &Declaration) -> Outcome {
        let (file, stage) = (it.file, self.stage);
        let is_varying = matches!(file, File::Input | File::Output);
        require!(!is_varying || stage != Stage::Compute, "a compute shader has no {file} registers");
        require!(!it.invariant || is_varying, "only inputs and outputs are invariant");
        let interpolates = file == File::Input && stage == Stage::Fragment;
        require!(it.interpolation.is_none() || interpolates, "only a fragment shader's inputs are interpolated");
        let Some(semantic) = it.semantic else {
            let is_attribute = file == File::Input && stage == Stage::Vertex;
            require!(is_attribute || !is_varying && file != File::SystemValue, "{file}[{}] needs a semantic", it.first);
            require!(it.streams == [0; 4], "only outputs have streams");
            return Ok(());
        };
        let fits = semantic_fits(semantic.name, file, stage);
        require!(fits, "{semantic} is not a semantic of {file} registers in {} shaders", stage.name());
        let limit = match (semantic.name, file, stage) {
            (SemanticName::ClipDistance, ..) => 2,
            (SemanticName::Color, File::Output, Stage::Fragment) => 8,
            _ => 256,
        };
        let last = u32::from(semantic.index) + u32::from(it.last - it.first);
        require!(last < limit, "the index of {} is below {limit}", semantic.name);
        Ok(())
    }
}

fn semantic_fits(name: SemanticName, file: File, stage: Stage) -> bool {
    use SemanticName::*;
    use Stage::*;
    let (is_system, is_input, is_output) = (file == File::SystemValue, file == File::Input, file == File::Output);
    let is_varying = is_input || is_output && stage != Fragment;
    match name {
        Position => is_input || is_output || is_system && stage == Fragment,
        Color => is_input || is_output,
        BackColor | Fog | PointSize | Generic | Normal | EdgeFlag | ClipDistance | ClipVertex | TexCoord
        | ViewportMask => is_varying,
        ViewportIndex | Layer => is_varying,
        Face | PointCoord => stage == Fragment && (is_input || is_system),
        PrimitiveId => is_varying || is_system && !matches!(stage, Vertex | Compute),
        Stencil => stage == Fragment && is_output,
        SampleMask => stage == Fragment && (is_output || is_system),
        SampleId | SamplePosition | HelperInvocation => stage == Fragment && is_system,
        InstanceId | VertexId | VertexIdNoBase | BaseVertex | BaseInstance | DrawId => stage == Vertex && is_system,
        GridSize | BlockId | BlockSize | ThreadId | WorkDimensions | UserDataAmd => stage == Compute && is_system,
        InvocationId => matches!(stage, TessControl | Geometry) && is_system,
        Patch => stage == TessControl && is_output || stage == TessEval && is_input,
        TessOuter | TessInner => stage == TessControl && is_output || stage == TessEval && (is_input || is_system),
        TessCoord => stage == TessEval && is_system,
        VerticesIn => matches!(stage, TessControl | TessEval) && is_system,
        SubgroupSize | SubgroupInvocation | SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask
        | SubgroupLtMask => is_system,
    }
}

pub fn check_property(name: PropertyName, value: u32) -> Outcome {
    use Primitive::*;
    let is_one_of = |primitives: &[Primitive]| primitives.iter().any(|primitive| primitive.number() == value);
    let fits = match name {
        PropertyName::InputPrimitive => is_one_of(&[Points, Lines, Triangles, LinesAdjacency, TrianglesAdjacency]),
        PropertyName::OutputPrimitive => is_one_of(&[Points, LineStrip, TriangleStrip]),
        PropertyName::TessPrimitive => is_one_of(&[Lines, Triangles, Quads]),
        PropertyName::CoordOrigin | PropertyName::PixelCenter | PropertyName::NextShader => {
            name.value_name(value).is_some()
        }
        PropertyName::TessSpacing => value <= 2,
        PropertyName::DepthLayout => value <= 4,
        PropertyName::ClipDistances | PropertyName::CullDistances => value <= 8,
        PropertyName::VerticesOut => (1..=32).contains(&value),
        PropertyName::Invocations => value <= 127,
        PropertyName::MaxOutputVertices
        | PropertyName::BlockWidth
        | PropertyName::BlockHeight
        | PropertyName::BlockDepth => value <= 1024,
        _ => true,
    };
    match name.value_name(value) {
        _ if fits => Ok(()),
        Some(value) => Err(invalid!("{name} cannot be {value}")),
        None => Err(invalid!("{name} cannot be {value}")),
    }
}
