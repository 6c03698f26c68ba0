//! Applies the table's formulas to the channels that an instruction writes.

use super::Lowering;
use crate::error::Outcome;
use crate::opcode::{Formula, Signature, Type, Vector};
use crate::{Instruction, Mask, Opcode, OutputMode, Src};
use smallvec::SmallVec;
use tepui_ir::Width::{W32, W64};
use tepui_ir::{AluOp, Builder, Value, derived};

impl Lowering<'_> {
    pub(super) fn scalar(&mut self, it: &Instruction, (types, result): Signature, formula: Formula) -> Outcome {
        let mask = it.dsts[0].mask;
        let is_wide = result.width() == W64 || types[0].width() == W64;
        let mut lanes = [None; 4];
        let mut channels = [self.b.undef(W32); 4];
        for (position, channel) in mask.channels().enumerate() {
            let lane = match it.opcode.info().mode {
                OutputMode::Replicated => 0,
                _ if !is_wide => channel,
                _ if result.width() == W64 || formula.compares() && mask != Mask(0b11) => channel / 2,
                _ => position % 2,
            };
            let value = match lanes[lane] {
                Some(value) => value,
                None => *lanes[lane].insert(self.lane(it, (types, result), formula, lane)?),
            };
            channels[channel] = derived::unpack_bits(&mut self.b, value, W32, channel as u32 % 2);
        }
        self.write_channels(&it.dsts[0], channels)
    }

    /// The result for one channel, or for one pair of them if the opcode has 64-bit operands.
    fn lane(&mut self, it: &Instruction, (types, result): Signature, formula: Formula, lane: usize) -> Outcome<Value> {
        let mut sources = SmallVec::<[Value; 4]>::new();
        for (position, src) in it.srcs.iter().enumerate() {
            let ty = types[position.min(types.len() - 1)];
            let channel = if ty.width() == W64 || it.opcode == Opcode::DLDEXP { 2 * lane } else { lane };
            sources.push(self.source(src, channel, ty)?);
        }
        if self.legacy_math && matches!(it.opcode, Opcode::MUL | Opcode::MAD | Opcode::FMA | Opcode::LRP) {
            [sources[0], sources[1]] = self.zero_wins(it.opcode, sources[0], sources[1]);
        }
        let value = formula.build(&mut self.b, result, &sources);
        let value = self.widen(value);
        Ok(self.saturate(it, value))
    }

    pub(super) fn vector(
        &mut self,
        it: &Instruction,
        ty: Type,
        build: fn(&mut Builder, &[Vector]) -> Vector,
    ) -> Outcome {
        let mut sources =
            it.srcs.iter().map(|src| self.sources(src, ty)).collect::<Outcome<SmallVec<[Vector; 3]>>>()?;
        if let ([left, right, ..], true) = (&mut sources[..], self.legacy_math)
            && matches!(it.opcode, Opcode::DP2 | Opcode::DP3 | Opcode::DP4 | Opcode::DP2A)
        {
            left.iter_mut().zip(right).for_each(|(x, y)| [*x, *y] = self.zero_wins(it.opcode, *x, *y));
        }
        let result = build(&mut self.b, &sources);
        self.write_result(it, result)
    }

    /// Two factors, of which each is zero if the other is. `LRP` reads its weight twice, so that stays.
    fn zero_wins(&mut self, opcode: Opcode, x: Value, y: Value) -> [Value; 2] {
        let zero = self.b.u32(0);
        let [left, right] = [(x, y), (y, x)].map(|(factor, other)| {
            let is_zero = self.b.alu(AluOp::FEq, [other, zero]);
            self.b.alu(AluOp::Select, [is_zero, zero, factor])
        });
        [if opcode == Opcode::LRP { x } else { left }, right]
    }

    pub(super) fn split_double(&mut self, it: &Instruction) -> Outcome {
        let double = self.source(&it.srcs[0], 0, Type::Double)?;
        let (significand, exponent) = derived::frexp(&mut self.b, double);
        let halves = [0, 1, 0, 1].map(|half| derived::unpack_bits(&mut self.b, significand, W32, half));
        self.write_channels(&it.dsts[0], halves)?;
        self.write_channels(&it.dsts[1], [exponent; 4])
    }

    /// A source after its swizzle and modifiers. A 64-bit one starts at `channel`.
    pub(super) fn source(&mut self, src: &Src, channel: usize, ty: Type) -> Outcome<Value> {
        let mut value = self.read(&src.register, src.swizzle[channel])?;
        if ty.width() == W64 {
            let high = self.read(&src.register, src.swizzle[channel + 1])?;
            value = self.b.alu(AluOp::Pack, [value, high]);
        }
        Ok(self.modify(src, ty, value))
    }

    pub(super) fn sources(&mut self, src: &Src, ty: Type) -> Outcome<Vector> {
        let [x, y, z, w] = [0, 1, 2, 3].map(|channel| self.source(src, channel, ty));
        Ok([x?, y?, z?, w?])
    }

    pub(super) fn modify(&mut self, src: &Src, ty: Type, mut value: Value) -> Value {
        let is_float = matches!(ty, Type::Float | Type::Double);
        if src.absolute {
            value = self.b.alu(if is_float { AluOp::FAbs } else { AluOp::IAbs }, [value]);
        }
        if src.negate {
            value = self.b.alu(if is_float { AluOp::FNeg } else { AluOp::INeg }, [value]);
        }
        value
    }

    fn saturate(&mut self, it: &Instruction, value: Value) -> Value {
        if it.saturate { self.b.alu(AluOp::FSat, [value]) } else { value }
    }

    pub(super) fn write_result(&mut self, it: &Instruction, result: Vector) -> Outcome {
        let channels = result.map(|value| self.saturate(it, value));
        self.write_channels(&it.dsts[0], channels)
    }
}
