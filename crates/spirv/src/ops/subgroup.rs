//! Instructions over a subgroup, which has at most 32 invocations: a ballot's later words are zero.

use crate::binary::{Operands, Operation};
use crate::error::Result;
use crate::module::Number;
use crate::translator::Translator;
use spirv::{GroupOperation, Op, Scope};
use tepui_ir::derived::{self, Invocations};
use tepui_ir::{AluOp, SubgroupOp, SystemValue, Value, Width};

pub fn is_subgroup_op(op: Op) -> bool {
    has_scope(op) || is_legacy(op)
}

fn has_scope(op: Op) -> bool {
    (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&op) || op == Op::GroupNonUniformRotateKHR
}

fn is_legacy(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        SubgroupBallotKHR
            | SubgroupFirstInvocationKHR
            | SubgroupReadInvocationKHR
            | SubgroupAllKHR
            | SubgroupAnyKHR
            | SubgroupAllEqualKHR
    )
}

fn reduction(op: Op) -> Option<AluOp> {
    use Op::*;
    Some(match op {
        GroupNonUniformIAdd => AluOp::IAdd,
        GroupNonUniformFAdd => AluOp::FAdd,
        GroupNonUniformIMul => AluOp::IMul,
        GroupNonUniformFMul => AluOp::FMul,
        GroupNonUniformSMin => AluOp::IMin,
        GroupNonUniformUMin => AluOp::UMin,
        GroupNonUniformFMin => AluOp::FMin,
        GroupNonUniformSMax => AluOp::IMax,
        GroupNonUniformUMax => AluOp::UMax,
        GroupNonUniformFMax => AluOp::FMax,
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => AluOp::And,
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => AluOp::Or,
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => AluOp::Xor,
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn subgroup(&mut self, mut o: Operation) -> Result {
        use Op::*;
        if has_scope(o.op) {
            require!(self.constant_u32(o.args.get(0)?)? == Scope::Subgroup as u32, "the scope must be the subgroup");
            o.args = Operands(o.args.from(1));
        }
        if let Some(op) = reduction(o.op) {
            return self.reduce(o, op);
        }
        let truth = match o.op {
            GroupNonUniformElect => derived::elect(&mut self.b),
            GroupNonUniformAll | SubgroupAllKHR => {
                self.condition(o.args.get(0)?).map(|x| derived::vote_all(&mut self.b, x))?
            }
            GroupNonUniformAny | SubgroupAnyKHR => {
                self.condition(o.args.get(0)?).map(|x| derived::vote_any(&mut self.b, x))?
            }
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
                let x = self.vector(o.args.get(0)?)?;
                derived::vote_equal(&mut self.b, &x, x.number == Number::Float)
            }
            GroupNonUniformBallot | SubgroupBallotKHR => {
                let condition = self.condition(o.args.get(0)?)?;
                let (votes, zero) = (derived::ballot(&mut self.b, condition), self.b.u32(0));
                return self.result(o, &[votes, zero, zero, zero]);
            }
            GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => self.ballot_bit(o)?,
            GroupNonUniformBallotBitCount | GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => {
                return self.count_ballot(o);
            }
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => {
                return self.across(o, 0, SubgroupOp::ReadFirst, None);
            }
            _ => {
                let source = self.source_invocation(o)?;
                return self.across(o, 0, SubgroupOp::Shuffle, Some(source));
            }
        };
        self.result(o, &[truth])
    }

    /// Applies `op` to each component of operand number `operand`.
    fn across(&mut self, o: Operation, operand: usize, op: SubgroupOp, invocation: Option<Value>) -> Result {
        let x = self.vector(o.args.get(operand)?)?;
        let results = x.map(|index| derived::subgroup_op(&mut self.b, op, x[index], invocation));
        self.result(o, &results)
    }

    fn reduce(&mut self, o: Operation, op: AluOp) -> Result {
        let is_float = self.vector(o.args.get(1)?)?.number == Number::Float;
        require!(is_float == op.reads_floats(), "the operand's type does not fit the instruction");
        let op = match GroupOperation::from_u32(o.args.get(0)?) {
            Some(GroupOperation::Reduce) => SubgroupOp::Reduce { op, cluster: 0 },
            Some(GroupOperation::InclusiveScan) => SubgroupOp::InclusiveScan(op),
            Some(GroupOperation::ExclusiveScan) => SubgroupOp::ExclusiveScan(op),
            Some(GroupOperation::ClusteredReduce) => match self.cluster_size(o.args.get(2)?)? {
                1 => return self.copy(o, o.args.get(1)?),
                size => SubgroupOp::Reduce { op, cluster: if size < 32 { size as u8 } else { 0 } },
            },
            _ => return Err(invalid!("this group operation lacks its capability")),
        };
        self.across(o, 1, op, None)
    }

    fn cluster_size(&mut self, id: u32) -> Result<u32> {
        let size = self.constant_u32(id)?;
        require!(size.is_power_of_two(), "a cluster's size is a power of two");
        Ok(size)
    }

    /// The invocation that a broadcast, shuffle, swap or rotation reads.
    fn source_invocation(&mut self, o: Operation) -> Result<Value> {
        let given = self.word(o.args.get(1)?)?;
        let op = match o.op {
            Op::GroupNonUniformShuffleXor | Op::GroupNonUniformQuadSwap => AluOp::Xor,
            Op::GroupNonUniformShuffleUp => AluOp::ISub,
            Op::GroupNonUniformShuffleDown | Op::GroupNonUniformRotateKHR => AluOp::IAdd,
            Op::GroupNonUniformQuadBroadcast => AluOp::Or,
            _ => return Ok(given),
        };
        let own = derived::subgroup_invocation(&mut self.b);
        let args = match o.op {
            Op::GroupNonUniformQuadSwap => [own, self.b.alu_imm(AluOp::IAdd, given, 1)],
            Op::GroupNonUniformQuadBroadcast => [self.b.alu_imm(AluOp::And, own, !3), given],
            _ => [own, given],
        };
        let source = self.b.alu(op, args);
        if o.op != Op::GroupNonUniformRotateKHR {
            return Ok(source);
        }
        let size = match o.args.get(2) {
            Ok(cluster) => self.cluster_size(cluster).map(|size| self.b.u32(size))?,
            Err(_) => self.system(SystemValue::SubgroupSize),
        };
        let (within, changed) = (self.b.alu_imm(AluOp::ISub, size, 1), self.b.alu(AluOp::Xor, [own, source]));
        let changed_within = self.b.alu(AluOp::And, [changed, within]);
        Ok(self.b.alu(AluOp::Xor, [own, changed_within]))
    }

    fn ballot_word(&mut self, id: u32) -> Result<Value> {
        let ballot = self.integers(id)?;
        require!(ballot.width == Width::W32, "a ballot is made of 32-bit words");
        Ok(ballot[0])
    }

    fn ballot_bit(&mut self, o: Operation) -> Result<Value> {
        let word = self.ballot_word(o.args.get(0)?)?;
        let is_own = o.op == Op::GroupNonUniformInverseBallot;
        let index = if is_own { derived::subgroup_invocation(&mut self.b) } else { self.word(o.args.get(1)?)? };
        let shifted = self.b.alu(AluOp::UShr, [word, index]);
        let bit = self.b.alu_imm(AluOp::And, shifted, 1);
        Ok(self.b.alu_imm(AluOp::INe, bit, 0))
    }

    fn count_ballot(&mut self, o: Operation) -> Result {
        let (op, operand, which) = match (o.op, GroupOperation::from_u32(o.args.get(0)?)) {
            (Op::GroupNonUniformBallotFindLSB, _) => (AluOp::FindLsb, 0, Invocations::All),
            (Op::GroupNonUniformBallotFindMSB, _) => (AluOp::UFindMsb, 0, Invocations::All),
            (_, Some(GroupOperation::Reduce)) => (AluOp::BitCount, 1, Invocations::All),
            (_, Some(GroupOperation::InclusiveScan)) => (AluOp::BitCount, 1, Invocations::AtOrBelow),
            (_, Some(GroupOperation::ExclusiveScan)) => (AluOp::BitCount, 1, Invocations::Below),
            _ => return Err(invalid!("bits are counted by a reduction or a scan")),
        };
        let mut word = self.ballot_word(o.args.get(operand)?)?;
        let is_ballot = self.b.func()[word].op == tepui_ir::Op::Subgroup(SubgroupOp::Ballot);
        if which != Invocations::All || !is_ballot {
            let mask = derived::subgroup_mask(&mut self.b, which);
            word = self.b.alu(AluOp::And, [word, mask]);
        }
        let count = self.b.alu(op, [word]);
        self.integer_results(o, &[count])
    }
}
