//! Runs one instruction that is not control flow, lane by lane from the lowest.

use super::{Bits, Emitted, Machine, Problem, Subgroup, lanes};
use crate::{AluOp, Io, Op, Scalar, Stage, SystemValue, Value, Width};
use smallvec::SmallVec;

pub(super) type Components = [Bits; 4];

pub(super) fn single(bits: Bits) -> Components {
    [bits, None, None, None]
}

/// Operands of 32 bits that must be defined.
pub(super) fn words(args: &[Bits]) -> Result<SmallVec<[u32; 16]>, Problem> {
    args.iter().map(|bits| bits.map(|bits| bits as u32).ok_or(Problem::Undefined)).collect()
}

impl Machine<'_> {
    pub(super) fn execute(&mut self, subgroup: &mut Subgroup, value: Value) -> Result<(), Problem> {
        let func = &self.shader.func;
        let op = func[value].op;
        if matches!(op, Op::Demote | Op::Terminate) {
            let killed = self.where_true(subgroup, value)?;
            lanes(killed).for_each(|lane| self.invocations[(subgroup.first + lane) as usize].is_helper = true);
            let ended = if op == Op::Terminate { killed } else { 0 };
            (subgroup.alive, subgroup.active) = (subgroup.alive & !ended, subgroup.active & !ended);
            return Ok(());
        }
        for lane in lanes(subgroup.active) {
            let args: SmallVec<[Bits; 16]> =
                func.args(value).iter().map(|&arg| self.get(subgroup, arg, lane)).collect();
            let invocation = subgroup.first + lane;
            let result = match op {
                Op::Alu(op) => single(self.arithmetic(op, value, &args)),
                Op::Extract(component) => single(subgroup.registers[self.cell(func.args(value)[0], component, lane)]),
                Op::System(which) => single(Some(self.system(invocation, which)?.into())),
                Op::Subgroup(op) => single(self.across_subgroup(subgroup, op, value, lane)),
                Op::Derivative(kind) => single(self.derivative(subgroup, kind, func.args(value)[0], lane)),
                Op::Texture(tex) => self.texture(subgroup, tex, value, lane, &args)?,
                Op::Load(access) | Op::Store(access) | Op::Atomic(access, _) | Op::BufferSize(access) => {
                    self.access_memory(invocation, access, value, &args)?
                }
                Op::ImageLoad(image) | Op::ImageStore(image) | Op::ImageAtomic(image, _) | Op::ImageSize(image) => {
                    self.access_image(invocation, op, image.resource, &args)?
                }
                _ => single(self.interface(invocation, value, &args)?),
            };
            self.set(subgroup, value, lane, &result);
        }
        Ok(())
    }

    fn arithmetic(&mut self, op: AluOp, value: Value, args: &[Bits]) -> Bits {
        use AluOp::*;
        let (func, width) = (&self.shader.func, self.shader.func.width(value));
        match (op, args) {
            (Select, &[condition, a, b]) => return if condition? != 0 { a } else { b },
            (And, _) if args.contains(&Some(0)) => return Some(0),
            (Or, _) if args.contains(&Some(width.mask())) => return Some(width.mask()),
            (UDiv | UMod | IDiv | IRem, [_, Some(0)]) => return None,
            _ => {}
        }
        let scalars = func.args(value).iter().zip(args).map(|(&arg, &bits)| Some(Scalar::new(func.width(arg), bits?)));
        Some(self.host.arithmetic(op, width, &scalars.collect::<Option<SmallVec<[Scalar; 4]>>>()?).bits)
    }

    pub(super) fn combine(&mut self, op: AluOp, width: Width, operands: [Bits; 2]) -> Bits {
        Some(self.host.arithmetic(op, width, &[operands[0]?, operands[1]?].map(|bits| Scalar::new(width, bits))).bits)
    }

    fn system(&mut self, invocation: u32, which: SystemValue) -> Result<u32, Problem> {
        let ([x, y, _], size) = (self.shader.modes.workgroup_size.map(|size| size.max(1)), self.group.subgroup_size);
        Ok(match which {
            SystemValue::LocalInvocationId(0) => invocation % x,
            SystemValue::LocalInvocationId(1) => invocation / x % y,
            SystemValue::LocalInvocationId(_) => invocation / x / y,
            SystemValue::LocalInvocationIndex => invocation,
            SystemValue::InvocationId if self.shader.stage == Stage::TessControl => invocation,
            SystemValue::SubgroupSize => size,
            SystemValue::SubgroupInvocation => invocation % size,
            SystemValue::SubgroupId => invocation / size,
            SystemValue::NumSubgroups => self.group.invocations.div_ceil(size),
            SystemValue::IsHelper => self.invocations[invocation as usize].is_helper.into(),
            _ => self.host.system(invocation, which)?,
        })
    }

    fn interface(&mut self, invocation: u32, value: Value, args: &[Bits]) -> Result<Bits, Problem> {
        let func = &self.shader.func;
        let place = |io: Io| {
            let indices = words(&args[..2])?;
            let step = u8::try_from(indices[1]).ok().filter(|&step| step < io.span);
            Ok((indices[0], step.and_then(|step| io.slot.plus(step)).ok_or(Problem::BadAccess)?, io.component))
        };
        let own = &mut self.invocations[if self.shader.stage == Stage::TessControl { 0 } else { invocation as usize }];
        match func[value].op {
            Op::LoadInput(io) => {
                let (vertex, slot, component) = place(io)?;
                return self.host.input(invocation, vertex, slot, component);
            }
            Op::Interpolate(io, how) => {
                return self.host.interpolate(invocation, io.slot, io.component, how, &words(args)?);
            }
            Op::LoadOutput(io) => return Ok(own.outputs.get(&place(io)?).map(|scalar| scalar.bits)),
            Op::StoreOutput(io) => {
                own.outputs.remove(&place(io)?);
                let stored = args[2].map(|bits| Scalar::new(func.width(func.args(value)[2]), bits));
                own.outputs.extend(Some(place(io)?).zip(stored));
            }
            Op::EmitVertex { stream } => {
                own.emitted.push(Emitted::Vertex { stream, outputs: core::mem::take(&mut own.outputs) })
            }
            Op::EndPrimitive { stream } => own.emitted.push(Emitted::EndOfPrimitive { stream }),
            // Memory is always in order here.
            _ => {}
        }
        Ok(None)
    }
}
