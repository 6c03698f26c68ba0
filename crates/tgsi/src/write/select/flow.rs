//! Control flow. Each phi is a lane that is copied to on every way into it.

use super::Selector;
use crate::Opcode;
use crate::write::code::{Home, Word};
use alloc::vec::Vec;
use smallvec::SmallVec;
use tepui_ir::{Brackets, Func, Op, Value};

pub struct Flow {
    brackets: Brackets,
    /// For each open loop, the positions of its brackets and how many breaks it has had.
    loops: Vec<([usize; 2], usize)>,
}

impl Flow {
    pub fn new(func: &Func) -> Self {
        Self { brackets: Brackets::new(func), loops: Vec::new() }
    }
}

impl Selector<'_> {
    pub(super) fn bracket(&mut self, position: usize) {
        let value = self.func.body[position];
        let condition = self.func.args(value).first().map(|&condition| self.float(condition));
        match self.func[value].op {
            Op::If => self.code.control(Opcode::UIF, condition),
            Op::Else => {
                self.enter_phis(self.flow.brackets.closing(position), 0);
                self.code.control(Opcode::ELSE, None);
            }
            Op::EndIf => {
                self.enter_phis(position, 1);
                self.code.control(Opcode::ENDIF, None);
            }
            Op::Loop => {
                self.enter_phis(position, 0);
                self.flow.loops.push(([position, self.flow.brackets.closing(position)], 0));
                self.code.control(Opcode::BGNLOOP, None);
            }
            Op::Break => {
                let innermost = self.flow.loops.last_mut().expect("a break is inside a loop");
                let ([_, end], way) = *innermost;
                innermost.1 += 1;
                self.when(self.func.args(value)[0], Opcode::BRK, |this| this.enter_phis(end, way));
            }
            _ => {
                let ([start, _], _) = self.flow.loops.pop().expect("brackets match");
                self.enter_phis(start, 1);
                self.code.control(Opcode::ENDLOOP, None);
            }
        }
    }

    /// Runs `before` and then a jump, where a condition holds.
    pub(super) fn when(&mut self, condition: Value, jump: Opcode, before: impl FnOnce(&mut Self)) {
        let condition = Some(self.float(condition)).filter(|&word| word != Word::immediate(u32::MAX));
        if condition.is_some() {
            self.code.control(Opcode::UIF, condition);
        }
        before(self);
        self.code.control(jump, None);
        if condition.is_some() {
            self.code.control(Opcode::ENDIF, None);
        }
    }

    /// Copies operand `way` of each phi after a bracket.
    fn enter_phis(&mut self, bracket: usize, way: usize) {
        let func = self.func;
        let phis: Vec<Value> = func.phis_after(bracket).iter().copied().filter(|&phi| self.live.has(phi)).collect();
        if way == 0 {
            self.place_phis(&phis);
        }
        // A loop's phi is always written before the loop, which is how allocation knows that it outlives a round.
        let is_header = func[func.body[bracket]].op == Op::Loop;
        let mut copies = Vec::new();
        for &phi in phis.iter().filter(|&&phi| is_header || func[func.args(phi)[way]].op != Op::Undef) {
            copies
                .extend(self.halves(phi).into_iter().zip(self.halves(func.args(phi)[way])).take(self.half_count(phi)));
        }
        copies.retain(|(to, from)| to != from);
        // The copies happen at once, so a phi that another reads is set aside first.
        let written: Vec<Word> = copies.iter().map(|copy| copy.0).collect();
        for (_, from) in copies.iter_mut().filter(|(_, from)| is_header && written.contains(&from.home.word(from.lane)))
        {
            *from = self.code.op(Opcode::MOV, [*from]);
        }
        copies.sort_by_key(|(to, _)| to.home);
        for register in copies.chunk_by(|a, b| a.0.home == b.0.home) {
            let words: SmallVec<[_; 4]> = register.iter().map(|&(to, from)| (to.lane as usize, from)).collect();
            self.code.copy(register[0].0.home, &words, false);
        }
    }

    /// Phis share a register if their first operands do, and their last are made alike.
    fn place_phis(&mut self, phis: &[Value]) {
        let mut open: Vec<((Home, Op), Word)> = Vec::new();
        for &phi in phis {
            if self.half_count(phi) == 2 {
                let home = self.code.register(true);
                self.words[phi] = [0, 1, 0, 1].map(|lane| home.word(lane));
                continue;
            }
            let args = self.func.args(phi);
            let last = match self.func[args[args.len() - 1]].op {
                Op::Const(_) | Op::Extract(_) | Op::Interpolate(..) | Op::LoadInput(_) => Op::Undef,
                op => op,
            };
            let kinship = (self.float(args[0]).home, last);
            let next = open.iter().position(|entry| entry.0 == kinship).map(|position| open.swap_remove(position).1);
            let word = next.unwrap_or_else(|| self.code.register(false).word(0));
            open.extend((word.lane < 3).then_some((kinship, word.home.word(word.lane + 1))));
            self.words[phi] = [word; 4];
        }
    }
}
