//! Loads, stores and atomics. A helper's stores reach only its own arrays.

use super::execute::{Components, single, words};
use super::{Bits, Bytes, Machine, Problem};
use crate::{Access, AluOp, AtomicOp, Op, ResourceId, Space, Value, Width};

/// The memory of one invocation's access.
#[derive(Clone, Copy)]
struct Target {
    invocation: u32,
    space: Space,
    index: u32,
    width: Width,
}

fn little_endian(bytes: impl DoubleEndedIterator<Item = Option<u8>>) -> Bits {
    bytes.rev().try_fold(0, |bits, byte| Some(bits << 8 | u64::from(byte?)))
}

impl Machine<'_> {
    pub(super) fn access_memory(
        &mut self,
        invocation: u32,
        access: Access,
        value: Value,
        args: &[Bits],
    ) -> Result<Components, Problem> {
        let (func, space, index) = (&self.shader.func, access.space, words(&args[..1])?[0]);
        let [_, offset, data @ ..] = args else {
            return Ok(single(Some(self.host.memory(space, index, 0)?.0.0.len() as u64)));
        };
        let offset = offset.ok_or(Problem::Undefined)?;
        if offset % u64::from(access.align) != 0 {
            return Err(Problem::BadAccess);
        }
        let width = func.width(func.args(value).get(2).map_or(value, |&data| data));
        let target = Target { invocation, space, index, width };
        let offsets = (0..).map(|component| offset.wrapping_add(component * u64::from(width.bytes())));
        let mut result = [None; 4];
        for (bits, offset) in result.iter_mut().zip(offsets.clone()).take(func[value].ty.components.into()) {
            *bits = self.read(target, offset)?;
        }
        if self.invocations[invocation as usize].is_helper && !data.is_empty() && !matches!(space, Space::Local(_)) {
            return Ok([None; 4]);
        }
        if let Op::Atomic(_, op) = func[value].op {
            let new = self.atomic(op, width, result[0], data);
            self.write(target, offset, new)?;
        } else {
            data.iter().zip(offsets).try_for_each(|(&bits, offset)| self.write(target, offset, bits))?;
        }
        Ok(result)
    }

    /// `None` past the end of a buffer.
    fn bytes(&mut self, target: Target, offset: u64) -> Result<Option<&mut [Option<u8>]>, Problem> {
        let (memory, offset) = match target.space {
            Space::Shared => (&mut self.shared, offset),
            Space::Local(local) => {
                let fresh = || Bytes::undefined(self.shader.locals[usize::from(local.0)] as usize);
                (self.locals.entry((target.invocation, local.0)).or_insert_with(fresh), offset)
            }
            space => self.host.memory(space, target.index, offset)?,
        };
        match (memory.number(offset, target.width), target.space) {
            (None, Space::Shared | Space::Local(_) | Space::Global | Space::Push) => Err(Problem::BadAccess),
            (bytes, _) => Ok(bytes),
        }
    }

    fn read(&mut self, target: Target, offset: u64) -> Result<Bits, Problem> {
        if target.space == Space::Constant {
            let rest = self.shader.constant_data.get(offset as usize..);
            let bytes = rest.and_then(|rest| rest.get(..target.width.bytes() as usize)).ok_or(Problem::BadAccess)?;
            return Ok(little_endian(bytes.iter().copied().map(Some)));
        }
        Ok(self.bytes(target, offset)?.map_or(Some(0), |bytes| little_endian(bytes.iter().copied())))
    }

    fn write(&mut self, target: Target, offset: u64, bits: Bits) -> Result<(), Problem> {
        for (index, byte) in self.bytes(target, offset)?.into_iter().flatten().enumerate() {
            *byte = bits.map(|bits| bits.to_le_bytes()[index]);
        }
        Ok(())
    }

    /// What memory holds afterwards.
    fn atomic(&mut self, op: AtomicOp, width: Width, old: Bits, operands: &[Bits]) -> Bits {
        let op = match op {
            AtomicOp::Exchange => return operands[0],
            AtomicOp::CompareExchange => return if old? == operands[1]? { operands[0] } else { old },
            AtomicOp::Add => AluOp::IAdd,
            AtomicOp::IMin => AluOp::IMin,
            AtomicOp::UMin => AluOp::UMin,
            AtomicOp::IMax => AluOp::IMax,
            AtomicOp::UMax => AluOp::UMax,
            AtomicOp::And => AluOp::And,
            AtomicOp::Or => AluOp::Or,
            AtomicOp::Xor => AluOp::Xor,
            AtomicOp::FAdd => AluOp::FAdd,
            AtomicOp::FMin => AluOp::FMin,
            AtomicOp::FMax => AluOp::FMax,
        };
        self.combine(op, width, [old, operands[0]])
    }

    pub(super) fn access_image(
        &mut self,
        invocation: u32,
        op: Op,
        image: ResourceId,
        args: &[Bits],
    ) -> Result<Components, Problem> {
        let data_count = match op {
            Op::ImageStore(_) => 4,
            Op::ImageAtomic(_, op) => op.data_count(),
            _ => 0,
        };
        let (place, data) = args.split_at(args.len() - data_count);
        let place = words(place)?;
        match op {
            Op::ImageSize(_) => self.host.image_size(image, place[0]),
            Op::ImageLoad(_) => self.host.read_image(image, &place),
            _ if self.invocations[invocation as usize].is_helper => Ok([None; 4]),
            Op::ImageAtomic(_, op) => {
                let old = self.host.read_image(image, &place)?;
                let new = self.atomic(op, Width::W32, old[0], data);
                self.host.write_image(image, &place, single(new)).map(|()| old)
            }
            _ => {
                self.host.write_image(image, &place, core::array::from_fn(|channel| data[channel])).map(|()| [None; 4])
            }
        }
    }
}
