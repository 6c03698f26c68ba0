//! System values.

use super::Lowering;
use crate::error::{Outcome, unsupported};
use crate::{File, PropertyName, SemanticName};
use tepui_ir::Width::{W1, W32};
use tepui_ir::derived::{self, Invocations};
use tepui_ir::{AluOp, Op, SystemValue as S, Value};

impl Lowering<'_> {
    pub(super) fn system(&mut self, value: S) -> Value {
        self.b.emit(Op::System(value), W32, &[])
    }

    /// A scalar comes in every channel, and a short vector is filled with zeros.
    pub(super) fn system_value(&mut self, name: SemanticName, file: File, channel: u8) -> Outcome<Value> {
        use SemanticName::*;
        let value = match name {
            GridSize | BlockId | ThreadId | BlockSize | TessCoord if channel == 3 => return Ok(self.b.u32(0)),
            SamplePosition if channel >= 2 => return Ok(self.b.u32(0)),
            GridSize => S::NumWorkgroups(channel),
            BlockId => S::WorkgroupId(channel),
            ThreadId => S::LocalInvocationId(channel),
            TessCoord => S::TessCoord(channel),
            SamplePosition => S::SamplePosition(channel),
            VertexId => S::VertexIndex,
            BaseVertex => S::BaseVertex,
            BaseInstance => S::BaseInstance,
            DrawId => S::DrawIndex,
            PrimitiveId => S::PrimitiveId,
            InvocationId => S::InvocationId,
            VerticesIn => S::PatchVertices,
            SampleId => S::SampleId,
            SampleMask => S::SampleMask,
            SubgroupSize => S::SubgroupSize,
            SubgroupInvocation => S::SubgroupInvocation,
            _ => return self.computed_system_value(name, file, channel),
        };
        Ok(self.system(value))
    }

    fn computed_system_value(&mut self, name: SemanticName, file: File, channel: u8) -> Outcome<Value> {
        use SemanticName::*;
        Ok(match (name, self.registers.was_helper) {
            (BlockSize, _) => self.b.u32(self.shader.modes.workgroup_size[usize::from(channel)]),
            (InstanceId, _) => self.difference(S::InstanceIndex, S::BaseInstance),
            (VertexIdNoBase, _) => self.difference(S::VertexIndex, S::BaseVertex),
            (HelperInvocation, Some(was_helper)) => self.widen(was_helper),
            (Position, _) => self.position(channel),
            (Face, _) => self.face(file, channel),
            (SubgroupEqMask, _) => self.subgroup_mask(Invocations::Equal, channel),
            (SubgroupGeMask, _) => self.subgroup_mask(Invocations::AtOrAbove, channel),
            (SubgroupGtMask, _) => self.subgroup_mask(Invocations::Above, channel),
            (SubgroupLeMask, _) => self.subgroup_mask(Invocations::AtOrBelow, channel),
            (SubgroupLtMask, _) => self.subgroup_mask(Invocations::Below, channel),
            _ => return Err(unsupported!("the system value {name}")),
        })
    }

    fn difference(&mut self, index: S, base: S) -> Value {
        let args = [self.system(index), self.system(base)];
        self.b.alu(AluOp::ISub, args)
    }

    fn position(&mut self, channel: u8) -> Value {
        let position = self.system(S::FragCoord(channel));
        let is_integer = channel < 2 && self.program.property(PropertyName::PixelCenter) == Some(1);
        if is_integer { derived::with_float(&mut self.b, AluOp::FAdd, position, -0.5) } else { position }
    }

    /// A float with a sign as an input, and a mask as a system value.
    fn face(&mut self, file: File, channel: u8) -> Value {
        let is_front = self.b.emit(Op::System(S::FrontFacing), W1, &[]);
        match (file, channel) {
            (File::Input, 0) => {
                let args = [is_front, self.b.float(W32, 1.0), self.b.float(W32, -1.0)];
                self.b.alu(AluOp::Select, args)
            }
            (File::Input, _) => self.b.float(W32, (channel / 3).into()),
            (_, 0) => self.widen(is_front),
            _ => self.b.u32((channel / 3).into()),
        }
    }

    /// 64 bits, of which no subgroup needs the upper half.
    fn subgroup_mask(&mut self, which: Invocations, channel: u8) -> Value {
        if channel.is_multiple_of(2) { derived::subgroup_mask(&mut self.b, which) } else { self.b.u32(0) }
    }
}
