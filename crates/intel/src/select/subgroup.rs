//! Ops across the lanes of a thread.

use super::Selector;
use super::arithmetic::{commutative_instruction, operand_type, result_type};
use super::emit::Lanes;
use super::uses::Takes;
use super::val::{HALF, Home, Val};
use crate::mir::Form;
use tepui_ir::{AluOp, Func, Op, Stage, SubgroupOp, SystemValue, Value};
use tepui_isa::{CondMod, Flag, GRF_BYTES, Inst, Opcode, Region, Type};

enum QuadPattern {
    Broadcast(u8),
    Swap,
}

/// What the lane operand of a shuffle does, if it is one of the quad operations.
fn quad_pattern(func: &Func, lane: Value) -> Option<QuadPattern> {
    let (op, &[x, y]) = func.alu(lane)? else { return None };
    let is_own = func[x].op == Op::System(SystemValue::SubgroupInvocation);
    match (op, func.constant(y)?.bits) {
        (AluOp::Xor, 1) if is_own => Some(QuadPattern::Swap),
        (AluOp::And, mask) if is_own && mask & 31 == 28 => Some(QuadPattern::Broadcast(0)),
        (AluOp::IAdd | AluOp::Or, lane @ 1..4) => {
            matches!(quad_pattern(func, x)?, QuadPattern::Broadcast(0)).then_some(QuadPattern::Broadcast(lane as u8))
        }
        _ => None,
    }
}

impl Selector<'_> {
    /// Each lane's number, as a word.
    pub fn make_lane_index(&mut self) {
        let index = self.block(u32::from(self.simd) * 2, Type::UW);
        self.emit_for(Lanes::REGISTER, Opcode::Mov, index, &[Val::imm(Type::UV, 0x7654_3210)]);
        for done in (3..self.simd.ilog2()).map(|step| 1 << step) {
            let lanes = Lanes::unmasked(done);
            self.emit_for(lanes, Opcode::Add, index.starting_at(done), &[index, Val::word(done.into())]);
        }
        self.lane_index = Some(index);
    }

    pub fn subgroup(&mut self, value: Value, op: SubgroupOp, args: &[Value]) -> Val {
        match op {
            SubgroupOp::Ballot => {
                let condition = self.raw(args[0]);
                self.ballot(condition)
            }
            SubgroupOp::ReadFirst => {
                let x = self.raw(args[0]);
                self.first_live_lane_of(x)
            }
            SubgroupOp::Shuffle => {
                let x = self.raw(args[0]);
                self.within_quads(x, args[1]).unwrap_or_else(|| {
                    let lane = self.raw(args[1]);
                    self.shuffle(x, lane, false)
                })
            }
            SubgroupOp::Reduce { op, cluster } => self.reduce(value, op, args[0], cluster),
            SubgroupOp::InclusiveScan(alu) | SubgroupOp::ExclusiveScan(alu) => {
                let lanes = self.with_identity(alu, args[0], matches!(op, SubgroupOp::ExclusiveScan(_)));
                self.scan(alu, lanes, self.simd);
                lanes
            }
        }
    }

    /// Set for the lanes that run and meet `condition`. A comparison alone leaves the others' bits as they were.
    pub fn flag_of_lanes(&mut self, condition: Val) -> Flag {
        let flag = self.spare_flag();
        let bits = self.flag_bits(flag);
        self.emit(Opcode::Mov, bits, &[Val::imm(bits.ty, 0)]);
        self.emit(Opcode::Mov, Val::null(condition.ty), &[condition]).with(|inst| inst.with_cond(CondMod::Ne, flag));
        self.touch(flag);
        flag
    }

    fn ballot(&mut self, condition: Val) -> Val {
        let flag = self.flag_of_lanes(condition);
        self.compute(Opcode::Mov, Type::UD, &[self.flag_bits(flag)])
    }

    pub fn first_live_lane_of(&mut self, x: Val) -> Val {
        if x.is_uniform() {
            return x;
        }
        // Lanes are filled from the first, but a fragment thread's may have halted.
        if self.scopes.is_outermost() && self.stage() != Stage::Fragment {
            return self.shuffle(x, Val::dword(0), true);
        }
        let live = self.ballot(Val::imm(Type::W, 1));
        let lane = self.compute(Opcode::Fbl, Type::UD, &[live]);
        self.shuffle(x, lane, true)
    }

    fn shuffle(&mut self, x: Val, lane: Val, is_in_range: bool) -> Val {
        if x.is_uniform() {
            return x;
        } else if let Some(lane) = lane.bits() {
            return self.compute(Opcode::Mov, result_type(x.ty), &[x.of_lane(lane as u8 % self.simd)]);
        }
        let mut table = x;
        if let Home::Halves(_) = x.home {
            table = self.block(u32::from(self.simd) * result_type(x.ty).size(), result_type(x.ty));
            self.emit(Opcode::Mov, table, &[x]);
        }
        let mut lane = lane.typed(Type::UW);
        if !is_in_range {
            lane = self.for_gather(Opcode::And, [lane, Val::word((self.simd - 1).into())]);
        }
        let offsets = self.for_gather(Opcode::Shl, [lane, Val::word(table.pitch.ilog2() as u16)]);
        self.gather(table, offsets)
    }

    /// A shuffle that regions can make: from one lane of each quad, or between neighbours.
    fn within_quads(&mut self, x: Val, lane: Value) -> Option<Val> {
        let pattern = quad_pattern(self.func, lane).filter(|_| !x.is_uniform() && x.pitch <= 4)?;
        let dst = self.per_lane(result_type(x.ty), result_type(x.ty).size() as u8);
        match pattern {
            QuadPattern::Broadcast(lane) => {
                let region = Region::new(4 * x.pitch / x.ty.size() as u8, 4, 0);
                self.emit(Opcode::Mov, dst, &[x.field(u32::from(lane * x.pitch), x.ty).through(region)]);
            }
            QuadPattern::Swap => {
                for (half, to) in self.all_lanes().slices(HALF).flat_map(|half| [(half, 0), (half, 1)]) {
                    let every_other = |val: Val, lane: u8| val.starting_at(half.first + lane).spaced(2 * val.pitch);
                    self.emit_for(
                        Lanes::unmasked(half.count / 2),
                        Opcode::Mov,
                        every_other(dst, to),
                        &[every_other(x, 1 - to)],
                    );
                }
            }
        }
        Some(dst)
    }

    /// A step towards the offsets of a gather. The hardware reads for disabled lanes too, so all must stay in range.
    pub fn for_gather(&mut self, op: Opcode, sources: [Val; 2]) -> Val {
        let dst = self.fresh(sources.iter().all(|source| source.is_uniform()), Type::UW, 2);
        self.emit_for(Lanes { masked: false, ..self.lanes_of(dst) }, op, dst, &sources);
        dst
    }

    pub fn word_at_most(&mut self, x: Val, most: u16) -> Val {
        let start = self.code.insts.len();
        let word = self.for_gather(Opcode::Sel, [x.typed(Type::UW), Val::word(most)]);
        self.code.insts[start..].iter_mut().for_each(|mir| mir.inst.cond = Some(CondMod::Lt));
        word
    }

    /// Each lane reads the element of `table` that lies `offsets` bytes, a word, after its first.
    pub fn gather(&mut self, table: Val, offsets: Val) -> Val {
        let dst = self.temporary(offsets, result_type(table.ty));
        for lanes in self.lanes_of(dst).slices(if table.ty.size() == 8 { 8 } else { HALF }) {
            self.emit_for(lanes, Opcode::Mov, dst, &[table.spaced(0), offsets]).form(Form::Gather);
        }
        dst
    }

    /// All lanes of `x` in a row, with the identity of `op` in the disabled ones; if `shifted`, one lane further on.
    fn with_identity(&mut self, op: AluOp, x: Value, shifted: bool) -> Val {
        let (width, every) = (self.func.width(x), Lanes::unmasked(self.simd));
        let (read_as, ty) = (operand_type(op, width), result_type(operand_type(op, width)));
        let (source, bits) = (self.read(x, read_as, Takes::STRIDE), Type::int(ty.size(), ty.is_signed()));
        let identity = Val::imm(read_as, op.identity(width).map_or(0, |identity| identity.bits)).typed(bits);
        let (bytes, margin) = (u32::from(self.simd) * ty.size(), if shifted { GRF_BYTES } else { 0 });
        let padded = self.block(margin + bytes, bits);
        let row = padded.field(margin, bits);
        self.emit_for(every, Opcode::Mov, row, &[identity]);
        self.emit(Opcode::Mov, row, &[if ty.is_float() { source.typed(bits) } else { source }]);
        if !shifted {
            return row.typed(ty);
        }
        let (before, moved) = (padded.field(margin - ty.size(), bits), self.block(bytes, bits));
        self.emit(Opcode::Mov, before.spaced(0), &[identity]);
        self.emit_for(every, Opcode::Mov, moved, &[before]);
        moved.typed(ty)
    }

    fn combine(&mut self, op: AluOp, count: u8, dst: Val, sources: [Val; 2]) {
        let lanes = Lanes::unmasked(count);
        if op == AluOp::IMul && dst.ty.size() == 8 {
            self.multiply_wide(lanes, dst, sources, [false; 2]);
        } else if op == AluOp::IMul && dst.ty.size() == 4 && !self.target().has_dword_multiply() {
            self.multiply_by_words(lanes, dst, sources);
        } else if let Some((opcode, cond)) = commutative_instruction(op) {
            self.emit_for(lanes, opcode, dst, &sources).with(|inst| Inst { cond, ..inst });
        }
    }

    /// Makes each lane the total of its cluster up to itself: the last of each run is added to all of the next.
    fn scan(&mut self, op: AluOp, row: Val, cluster: u8) {
        for run in (0..cluster.ilog2()).map(|step| 1u8 << step) {
            // A destination's lanes are at most 16 bytes apart.
            if run == 1 || run == 2 && row.pitch < 8 {
                let lane = |first| row.starting_at(first).spaced(row.pitch * 2 * run);
                (run..2 * run).for_each(|first| {
                    self.combine(op, self.simd / (2 * run), lane(first), [lane(first), lane(run - 1)])
                });
            } else {
                for first in (run..self.simd).step_by(2 * usize::from(run)) {
                    self.combine(op, run, row.starting_at(first), [row.starting_at(first), row.of_lane(first - 1)]);
                }
            }
        }
    }

    fn reduce(&mut self, value: Value, op: AluOp, x: Value, cluster: u8) -> Val {
        let row = self.with_identity(op, x, false);
        if cluster == 0 || cluster >= self.simd {
            for count in (1..self.simd.ilog2()).rev().map(|step| 1 << step) {
                self.combine(op, count, row, [row, row.starting_at(count)]);
            }
            let total = self.fresh(true, row.ty, row.pitch);
            self.combine(op, 1, total, [row.of_lane(0), row.of_lane(1)]);
            return total;
        }
        self.scan(op, row, cluster);
        let bits = Type::int(row.ty.size(), false);
        let lasts = row.starting_at(cluster - 1).typed(bits);
        let source = if cluster == 1 { lasts } else { lasts.through(Region::new(cluster, cluster, 0)) };
        self.finish(value, Opcode::Mov, bits, &[source]).0
    }
}
