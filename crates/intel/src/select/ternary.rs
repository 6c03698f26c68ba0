//! Instructions of three sources, whose operands have rules of their own.

use super::Selector;
use super::emit::Lanes;
use super::val::Val;
use tepui_ir::{Scalar, Value, Width};
use tepui_isa::{GRF_BYTES, Opcode, Type};

impl Selector<'_> {
    pub fn ternary(&mut self, value: Value, op: Opcode, sources: [Val; 3]) -> Val {
        if self.target().has_align16() {
            return self.ternary_in_rows(value, op, sources);
        }
        let ty = sources[0].ty;
        let sources: [Val; 3] = core::array::from_fn(|index| {
            short_immediate(sources[index]).filter(|_| index == 0).unwrap_or_else(|| self.in_register(sources[index]))
        });
        // `iga64` takes a destination only at a multiple of 8 bytes.
        let dst = self.result(value, ty, if self.is_uniform(value) { 8 } else { ty.size() as u8 });
        self.emit(op, dst, &sources);
        dst
    }

    /// In Align16 they take no immediates and no gaps, and write whole rows of 16 bytes. So a uniform result
    /// is the first lane of a register of its own.
    fn ternary_in_rows(&mut self, value: Value, op: Opcode, sources: [Val; 3]) -> Val {
        let (ty, uniform) = (sources[0].ty, self.is_uniform(value));
        let lanes = if uniform { Lanes::unmasked((GRF_BYTES / ty.size()).min(8) as u8) } else { self.all_lanes() };
        let place =
            |this: &mut Self| if uniform { this.block(GRF_BYTES, ty) } else { this.per_lane(ty, ty.size() as u8) };
        let sources = sources.map(|source| {
            let is_scalar = source.is_uniform() && ty.size() < 8 && source.offset % 4 == 0;
            if is_scalar || u32::from(source.pitch) == ty.size() && source.offset % 16 == 0 {
                return self.in_register(source);
            }
            let (copy, bits) = (place(self), Type::int(ty.size(), false));
            self.emit_for(
                lanes,
                Opcode::Mov,
                copy.typed(bits),
                &[Val { negate: false, abs: false, ..source }.typed(bits)],
            );
            Val { negate: source.negate, abs: source.abs, ..copy }
        });
        let dst = place(self);
        self.selected[value].writer = Some(self.code.insts.len() as u32);
        self.emit_for(lanes, op, dst, &sources);
        if uniform { dst.spaced(0) } else { dst }
    }
}

/// A constant in the 16 bits that the first source has room for. A denormal half might be flushed.
fn short_immediate(val: Val) -> Option<Val> {
    let bits = val.bits()?;
    match val.ty {
        Type::HF => Some(val),
        Type::F => {
            let half = Scalar::from_float(Width::W16, Scalar::new(Width::W32, bits).float());
            let is_same = Scalar::from_float(Width::W32, half.float()).bits == bits;
            (is_same && matches!(half.bits >> 10 & 0x1f, 1..0x1f)).then(|| Val::imm(Type::HF, half.bits))
        }
        _ => None,
    }
}
