//! What each op takes and yields.

use super::{Check, require};
use crate::Width::{W1, W8, W32, W64};
use crate::*;
use smallvec::SmallVec;

const OPERANDS: &str = "wrong number or widths of operands";
const RESULT: &str = "wrong type of result";

pub(super) fn check(shader: &Shader, value: Value) -> Check {
    let func = &shader.func;
    let (Inst { op, ty, .. }, args) = (func[value], func.args(value));
    if let Op::Extract(component) = op {
        let &[vector] = args else { return Err(OPERANDS) };
        let source = func[vector].ty;
        require(source.components > component.max(1), "the operand is no vector with this component")?;
        return require(ty == source.width.into(), RESULT);
    }
    require(args.iter().all(|&arg| func[arg].ty.components == 1), "an operand is not a scalar")?;
    let widths = args.iter().map(|&arg| func.width(arg)).collect();
    Typed { shader, ty, args, widths }.check(op)
}

struct Typed<'a> {
    shader: &'a Shader,
    ty: Type,
    args: &'a [Value],
    widths: SmallVec<[Width; 16]>,
}

impl Typed<'_> {
    fn is(&self, operands: &[Width], result: impl Into<Type>) -> Check {
        require(self.widths[..] == *operands, OPERANDS)?;
        require(self.ty == result.into(), RESULT)
    }

    fn takes_words(&self, count: usize, result: impl Into<Type>) -> Check {
        self.is(&SmallVec::<[Width; 16]>::from_elem(W32, count), result)
    }

    fn is_zero(&self, operand: usize) -> bool {
        self.shader.func[self.args[operand]].op == Op::Const(0)
    }

    fn in_stage(&self, stage: Stage) -> Check {
        require(self.shader.stage == stage, "this stage does not have this op")
    }

    fn resource(&self, id: ResourceId) -> Result<ResourceKind, &'static str> {
        self.shader.resources.get(usize::from(id.0)).map(|resource| resource.kind).ok_or("no such resource")
    }

    fn check(&self, op: Op) -> Check {
        let width = self.ty.width;
        match op {
            Op::Const(_) | Op::Undef => Err("constants stand in no body"),
            Op::Alu(op) => require(self.ty.components == 1, RESULT).and(op.check_widths(&self.widths, width)),
            Op::Extract(_) => Ok(()),
            Op::If | Op::Break => self.is(&[W1], Type::VOID),
            Op::Else | Op::EndIf | Op::Loop | Op::EndLoop | Op::Barrier(_) => self.is(&[], Type::VOID),
            Op::Phi => self.is(&SmallVec::<[Width; 4]>::from_elem(width, self.args.len()), width),
            Op::Load(access) | Op::Store(access) | Op::Atomic(access, _) => self.check_memory(op, access),
            Op::BufferSize(access) => self.check_space(access.space).and(self.is(&[W32], W32)),
            Op::Texture(tex) => self.check_texture(tex),
            Op::ImageLoad(image) | Op::ImageStore(image) | Op::ImageAtomic(image, _) | Op::ImageSize(image) => {
                self.check_image(op, image)
            }
            Op::System(SystemValue::FrontFacing | SystemValue::IsHelper) => self.is(&[], W1),
            Op::System(SystemValue::Clock) => self.is(&[], Width::W64),
            Op::System(_) => self.is(&[], W32),
            Op::Subgroup(op) => self.check_subgroup(op),
            Op::LoadInput(io) => self.is(&[W32, W32], width).and_then(|()| self.check_input(io)),
            Op::LoadOutput(io) => {
                self.in_stage(Stage::TessControl)?;
                self.is(&[W32, W32], width).and_then(|()| self.check_io(io, width))
            }
            Op::StoreOutput(io) => self.check_store_output(io),
            Op::Interpolate(io, Interpolation { at, .. }) => {
                self.in_stage(Stage::Fragment).and(require(io.component < 4, "a slot has four components"))?;
                self.takes_words(
                    usize::from(at == SamplePoint::AtSample) + 2 * usize::from(at == SamplePoint::AtOffset),
                    W32,
                )
            }
            Op::EmitVertex { .. } | Op::EndPrimitive { .. } => {
                self.in_stage(Stage::Geometry).and(self.is(&[], Type::VOID))
            }
            Op::Derivative(_) => self.is(&[W32], W32),
            Op::Demote | Op::Terminate => self.in_stage(Stage::Fragment).and(self.is(&[W1], Type::VOID)),
        }
    }

    fn check_space(&self, space: Space) -> Check {
        match space {
            Space::Uniform(id) => require(self.resource(id)? == ResourceKind::UniformBuffer, "not a uniform buffer"),
            Space::Storage(id) => require(self.resource(id)? == ResourceKind::StorageBuffer, "not a storage buffer"),
            Space::Local(id) => require(usize::from(id.0) < self.shader.locals.len(), "no such local array"),
            _ => Ok(()),
        }
    }

    fn check_memory(&self, op: Op, access: Access) -> Check {
        self.check_space(access.space)?;
        let data = self.widths.strip_prefix(&[W32, access.space.offset_width()]).ok_or(OPERANDS)?;
        let width = data.first().copied().unwrap_or(self.ty.width);
        require(width != W1 && data.iter().all(|&other| other == width), OPERANDS)?;
        let (operands, components, result) = match op {
            Op::Load(_) => (0, self.ty.components.into(), self.ty),
            Op::Atomic(_, op) => (op.data_count(), 1, width.into()),
            _ => (data.len(), data.len(), Type::VOID),
        };
        require(data.len() == operands, OPERANDS).and(require(self.ty == result, RESULT))?;
        require((1..=4).contains(&components), "an access has one to four components")?;
        require(components == 1 || !matches!(access.space, Space::Local(_)), "a local array is accessed by scalars")?;
        require(data.is_empty() || !Access::new(access.space, 1).is_read_only(), "this memory cannot be written")?;
        let indexed = matches!(access.space, Space::Uniform(_) | Space::Storage(_));
        require(indexed || self.is_zero(0), "only buffers have a descriptor index")?;
        let aligned = access.align.is_power_of_two() && (width.bytes()..=16).contains(&access.align.into());
        require(aligned, "the alignment is a power of two, from a component's size to 16")
    }

    fn check_texture(&self, tex: Tex) -> Check {
        let readable = !matches!(
            self.resource(tex.texture)?,
            ResourceKind::UniformBuffer | ResourceKind::StorageBuffer | ResourceKind::Sampler
        );
        require(readable, "not a texture")?;
        let samples = matches!(self.resource(tex.sampler)?, ResourceKind::Sampler | ResourceKind::CombinedSampler(_));
        require(samples || !tex.kind.uses_sampler(), "not a sampler")?;
        self.takes_words(tex.arg_counts().iter().sum(), Type::vector(W32, 4))
    }

    fn check_image(&self, op: Op, image: Image) -> Check {
        let ResourceKind::StorageImage(ty, _) = self.resource(image.resource)? else {
            return Err("not a storage image");
        };
        let place = 1 + ty.texel_coords() + usize::from(ty.dim == Dim::Multisampled);
        match op {
            Op::ImageLoad(_) => self.takes_words(place, Type::vector(W32, 4)),
            Op::ImageStore(_) => self.takes_words(place + 4, Type::VOID),
            Op::ImageAtomic(_, op) => self.takes_words(place + op.data_count(), W32),
            _ => self.takes_words(1, Type::vector(W32, 4)),
        }
    }

    fn check_subgroup(&self, op: SubgroupOp) -> Check {
        let width = self.ty.width;
        require(width != W1, RESULT)?;
        match op {
            SubgroupOp::Ballot => self.is(&[W1], W32),
            SubgroupOp::ReadFirst => self.is(&[width], width),
            SubgroupOp::Shuffle => self.is(&[width, W32], width),
            SubgroupOp::Reduce { op, .. } | SubgroupOp::InclusiveScan(op) | SubgroupOp::ExclusiveScan(op) => {
                require(op.identity(width).is_some(), "subgroups do not reduce with this op")?;
                self.is(&[width], width)
            }
        }
    }

    fn check_io(&self, io: Io, width: Width) -> Check {
        require(width == W32, "an input or output has 32 bits")?;
        require(io.component < 4 && io.span > 0, "a slot has four components, and a span at least one slot")
    }

    fn check_input(&self, io: Io) -> Check {
        self.check_io(io, self.ty.width)?;
        let direct = matches!(self.shader.stage, Stage::Vertex | Stage::Fragment);
        require(!direct || (self.is_zero(0) && self.is_zero(1)), "this stage does not index its inputs")
    }

    fn check_store_output(&self, io: Io) -> Check {
        let width = *self.widths.get(2).ok_or(OPERANDS)?;
        self.is(&[W32, W32, width], Type::VOID).and(self.check_io(io, width))?;
        let indexes = self.shader.stage == Stage::TessControl;
        require(indexes || (self.is_zero(0) && self.is_zero(1)), "this stage does not index its outputs")
    }
}

impl AluOp {
    pub(crate) fn check_widths(self, operands: &[Width], width: Width) -> Check {
        use AluOp::*;
        require(operands.len() == self.arity(), OPERANDS)?;
        let first = operands[0];
        let expected = match self.shape() {
            Shape::Word => [W32; 4],
            Shape::Shift => [first, W32, W32, W32],
            Shape::Select => [W1, width, width, width],
            _ => [first; 4],
        };
        require(expected.starts_with(operands), OPERANDS)?;
        let own_width = (self.shape() == Shape::Convert && width != W1).then_some(width);
        require(self.result_width(first, operands[operands.len() - 1]).or(own_width) == Some(width), RESULT)?;
        let takes_booleans = matches!(self, And | Or | Xor | Not | IEq | INe | Select | UConvert | IConvert);
        require(first != W1 || takes_booleans, "this op takes no 1-bit operands")?;
        require(!self.reads_floats() || first > W8, "there are no 8-bit floats")?;
        require(!matches!(self, UToF | IToF | FConvert | FConvertRtz) || width > W8, "there are no 8-bit floats")?;
        require(!matches!(self, FExp2 | FLog2 | FPow | FSin | FCos) || width != W64, "this op has no 64-bit form")
    }
}
