//! Entry points and their execution modes.

use crate::binary::{HEADER_WORDS, Instruction, Operands};
use crate::error::{Error, Fault, Result};
use crate::translator::Translator;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use spirv::{ExecutionMode, ExecutionModel, Op};
use tepui_ir::{DepthPromise, OutputPrimitive, Stage, TessDomain, TessSpacing};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    pub name: String,
    pub stage: Stage,
}

/// The chosen entry point.
#[derive(Clone, Copy, Default)]
pub struct Entry<'a> {
    pub position: usize,
    pub function: u32,
    /// The global variables that it lists.
    pub interface: &'a [u32],
    /// OpenGL's `pixel_center_integer`.
    pub has_integer_centers: bool,
    /// Some width must round to nearest even, so no conversion may be left out.
    pub rounds_to_even: bool,
}

fn read(operands: Operands<'_>) -> Result<(EntryPoint, &[u32])> {
    let number = operands.get(0)?;
    let stage =
        match ExecutionModel::from_u32(number).ok_or_else(|| invalid!("there is no execution model {number}"))? {
            ExecutionModel::Vertex => Stage::Vertex,
            ExecutionModel::TessellationControl => Stage::TessControl,
            ExecutionModel::TessellationEvaluation => Stage::TessEval,
            ExecutionModel::Geometry => Stage::Geometry,
            ExecutionModel::Fragment => Stage::Fragment,
            ExecutionModel::GLCompute => Stage::Compute,
            model => return Err(unsupported!("{model:?} shaders")),
        };
    let (name, interface) = operands.string(2)?;
    Ok((EntryPoint { name, stage }, interface))
}

pub fn list(words: &[u32]) -> core::result::Result<Vec<EntryPoint>, Error> {
    let (mut position, mut found) = (HEADER_WORDS, Vec::new());
    while position < words.len() {
        let placed = |fault: Fault| fault.at(words, position);
        let instruction = Instruction::at(words, position).map_err(placed)?;
        match instruction.op {
            Op::EntryPoint => found.push(read(instruction.operands).map_err(placed)?.0),
            Op::Name | Op::Decorate | Op::Function => break,
            _ => {}
        }
        position += instruction.word_count();
    }
    Ok(found)
}

impl Translator<'_> {
    pub fn choose_entry_point(&mut self) -> Result {
        require!(!self.module.entry_points.is_empty(), "the module ends without an entry point");
        let (mut all, mut matches) = (Vec::new(), 0);
        for &position in &self.module.entry_points {
            self.position = position as usize;
            let operands = self.module.instruction(position)?.operands;
            let (point, interface) = read(operands)?;
            let (name, stage) = (self.options.entry, self.options.stage);
            if name.is_none_or(|name| name == point.name) && stage.is_none_or(|stage| stage == point.stage) {
                self.entry = Entry { position: self.position, function: operands.get(1)?, interface, ..self.entry };
                self.shader.stage = point.stage;
                matches += 1;
            }
            all.push(point);
        }
        if matches == 1 {
            return Ok(());
        }
        let listed: Vec<_> = all.iter().take(16).map(|point| format!("`{}` ({:?})", point.name, point.stage)).collect();
        let problem = if matches == 0 { "no entry point has that name and stage" } else { "choose an entry point" };
        Err(Fault::options(format_args!("{problem}: the module has {}", listed.join(", "))))
    }

    pub fn read_execution_modes(&mut self) -> Result {
        if self.shader.stage == Stage::Geometry {
            self.shader.modes.geometry.invocations = 1;
        }
        for position in core::mem::take(&mut self.module.execution_modes) {
            self.position = position as usize;
            let operands = self.module.instruction(position)?.operands;
            let [function, number] = operands.first()?;
            if function == self.entry.function {
                let mode = ExecutionMode::from_u32(number).ok_or_else(|| unsupported!("execution mode {number}"))?;
                self.set_mode(mode, Operands(operands.from(2)))?;
            }
        }
        self.position = self.entry.position;
        if self.shader.stage == Stage::Compute {
            if let Some(constant) = self.module.workgroup_size.filter(|&id| self.module.is_constant(id)) {
                let size = self.vector(constant)?;
                require!(size.len() == 3, "the work group's size has three components");
                for axis in 0..3 {
                    self.shader.modes.workgroup_size[axis] = self.known_u32(size[axis])?;
                }
            }
            require!(!self.shader.modes.workgroup_size.contains(&0), "the work group has no size, or one of zero");
        }
        let has_input = self.shader.stage != Stage::Geometry || self.shader.modes.geometry.input_vertices > 0;
        require!(has_input, "a geometry shader names its input primitive");
        if self.shader.modes.floats.round_toward_zero.contains(&true) {
            self.b.leave_rounding_to_the_target();
        }
        // Stages that share an invariant output must compute it alike, whatever else they compute.
        self.is_exact |= self.module.has_invariants && self.shader.stage < Stage::Fragment;
        Ok(())
    }

    fn set_mode(&mut self, mode: ExecutionMode, values: Operands) -> Result {
        use ExecutionMode::*;
        let (modes, is_geometry) = (&mut self.shader.modes, self.shader.stage == Stage::Geometry);
        let (tessellation, geometry, fragment) = (&mut modes.tessellation, &mut modes.geometry, &mut modes.fragment);
        match mode {
            LocalSize => modes.workgroup_size = values.first()?,
            LocalSizeId => {
                for (axis, id) in values.first::<3>()?.into_iter().enumerate() {
                    self.shader.modes.workgroup_size[axis] = self.constant_u32(id)?;
                }
            }
            Invocations => geometry.invocations = values.get(0)?.max(1),
            InputPoints => geometry.input_vertices = 1,
            InputLines => geometry.input_vertices = 2,
            Triangles if is_geometry => geometry.input_vertices = 3,
            InputLinesAdjacency => geometry.input_vertices = 4,
            InputTrianglesAdjacency => geometry.input_vertices = 6,
            OutputVertices if is_geometry => geometry.max_vertices = values.get(0)?,
            OutputPoints => geometry.output = OutputPrimitive::Points,
            OutputLineStrip => geometry.output = OutputPrimitive::LineStrip,
            OutputTriangleStrip => geometry.output = OutputPrimitive::TriangleStrip,
            OutputVertices => tessellation.output_vertices = Some(values.get(0)?),
            Triangles => tessellation.domain = Some(TessDomain::Triangles),
            Quads => tessellation.domain = Some(TessDomain::Quads),
            Isolines => tessellation.domain = Some(TessDomain::Isolines),
            SpacingEqual => tessellation.spacing = Some(TessSpacing::Equal),
            SpacingFractionalEven => tessellation.spacing = Some(TessSpacing::FractionalEven),
            SpacingFractionalOdd => tessellation.spacing = Some(TessSpacing::FractionalOdd),
            VertexOrderCw | VertexOrderCcw => tessellation.clockwise = Some(mode == VertexOrderCw),
            PointMode => tessellation.point_mode = true,
            EarlyFragmentTests => fragment.early_tests = true,
            PostDepthCoverage => fragment.post_depth_coverage = true,
            DepthGreater => fragment.depth = DepthPromise::Greater,
            DepthLess => fragment.depth = DepthPromise::Less,
            DepthUnchanged => fragment.depth = DepthPromise::Unchanged,
            PixelCenterInteger => self.entry.has_integer_centers = true,
            DenormPreserve => modes.floats.preserve_denormals[float_index(values.get(0)?)?] = true,
            DenormFlushToZero => modes.floats.flush_denormals[float_index(values.get(0)?)?] = true,
            RoundingModeRTZ => modes.floats.round_toward_zero[float_index(values.get(0)?)?] = true,
            RoundingModeRTE => self.entry.rounds_to_even = true,
            OriginUpperLeft if self.options.opengl.is_some() => {
                return Err(unsupported!("OpenGL's `origin_upper_left`"));
            }
            Xfb => return Err(unsupported!("transform feedback")),
            OriginUpperLeft
            | OriginLowerLeft
            | DepthReplacing
            | StencilRefReplacingEXT
            | LocalSizeHint
            | LocalSizeHintId
            | SignedZeroInfNanPreserve
            | FPFastMathDefault
            | SubgroupUniformControlFlowKHR
            | MaximallyReconvergesKHR => {}
            _ => return Err(unsupported!("the execution mode {mode:?}")),
        }
        self.is_exact |=
            matches!(mode, DenormFlushToZero | RoundingModeRTZ | SignedZeroInfNanPreserve | FPFastMathDefault);
        Ok(())
    }
}

/// The entry of [`tepui_ir::FloatControls`] for floats of so many bits.
pub fn float_index(bits: u32) -> Result<usize> {
    [16, 32, 64].iter().position(|&known| known == bits).ok_or_else(|| invalid!("no float has {bits} bits"))
}
