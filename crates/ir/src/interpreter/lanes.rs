//! Instructions that read other lanes. What comes from a lane that is not active is undefined.

use super::execute::{Components, words};
use super::{Bits, Machine, Problem, Sample, Subgroup, lanes};
use crate::{AluOp, Derivative, SubgroupOp, Tex, Value, Width};

impl Machine<'_> {
    fn in_lane(&self, subgroup: &Subgroup, value: Value, lane: u64) -> Bits {
        let lane = lanes(subgroup.active).find(|&active| u64::from(active) == lane)?;
        self.get(subgroup, value, lane)
    }

    pub(super) fn across_subgroup(&mut self, subgroup: &Subgroup, op: SubgroupOp, value: Value, lane: u32) -> Bits {
        let (args, width) = (self.shader.func.args(value), self.shader.func.width(value));
        let below = |count: u32| !u32::MAX.unbounded_shl(count);
        let (op, mask) = match op {
            SubgroupOp::Ballot => {
                return lanes(subgroup.active).map(|lane| Some(self.get(subgroup, args[0], lane)? << lane)).sum();
            }
            SubgroupOp::ReadFirst => return self.get(subgroup, args[0], subgroup.active.trailing_zeros()),
            SubgroupOp::Shuffle => return self.in_lane(subgroup, args[0], self.get(subgroup, args[1], lane)?),
            SubgroupOp::Reduce { op, cluster: 0 } => (op, u32::MAX),
            SubgroupOp::Reduce { op, cluster } => (op, below(cluster.into()) << (lane - lane % u32::from(cluster))),
            SubgroupOp::InclusiveScan(op) => (op, below(lane + 1)),
            SubgroupOp::ExclusiveScan(op) => (op, below(lane)),
        };
        let mut members = lanes(subgroup.active & mask);
        let Some(first) = members.next() else { return op.identity(width).map(|identity| identity.bits) };
        members.fold(self.get(subgroup, args[0], first), |sum, lane| {
            self.combine(op, width, [sum, self.get(subgroup, args[0], lane)])
        })
    }

    pub(super) fn derivative(&mut self, subgroup: &Subgroup, kind: Derivative, x: Value, lane: u32) -> Bits {
        let step = if kind.vertical { 2 } else { 1 };
        let from = u64::from(lane) & if kind.fine { !step } else { !3 };
        let negated = self.in_lane(subgroup, x, from).map(|bits| bits ^ 1 << 31);
        self.combine(AluOp::FAdd, Width::W32, [self.in_lane(subgroup, x, from + step), negated])
    }

    pub(super) fn texture(
        &mut self,
        subgroup: &Subgroup,
        tex: Tex,
        value: Value,
        lane: u32,
        args: &[Bits],
    ) -> Result<Components, Problem> {
        words(&args[..2])?;
        let Ok(operands) = words(args) else { return Ok([None; 4]) };
        let coords = tex.split(self.shader.func.args(value)).coords;
        let mut quad = tex.kind.takes_derivatives().then_some([[0; 3]; 4]);
        for (corner, other) in quad.iter_mut().flatten().zip(u64::from(lane & !3)..) {
            for (word, &coord) in corner.iter_mut().zip(coords) {
                let Some(bits) = self.in_lane(subgroup, coord, other) else { return Ok([None; 4]) };
                *word = bits as u32;
            }
        }
        self.host.texture(Sample { tex, operands: &operands, quad })
    }
}
