//! The float modes in `cr0` (Tiger Lake manual, volume 9, "Control Register").

use super::Selector;
use super::emit::Lanes;
use super::val::{Home, Val};
use tepui_ir::AluOp::{self, *};
use tepui_ir::Width;
use tepui_isa::{Inst, Opcode, Reg, ThreadControl, Type};

const ROUND_TOWARD_ZERO: u32 = 3 << 4;
/// For 16, 32 and 64 bits. Denormals are flushed when a thread starts.
const KEEP_DENORMALS: [u32; 3] = [1 << 10, 1 << 7, 1 << 6];

impl Selector<'_> {
    fn change_control(&mut self, op: Opcode, bits: u32) {
        let control = Val::new(Home::Architecture(Reg::Control), Type::UD, 0);
        let thread_control =
            if self.target().has_software_scoreboard() { ThreadControl::Normal } else { ThreadControl::Switch };
        self.emit_for(Lanes::ONE, op, control, &[control, Val::dword(bits)])
            .with(|inst| Inst { thread_control, ..inst });
    }

    /// The mode that holds at every jump and join.
    fn usually_rounds_toward_zero(&self) -> bool {
        self.job.shader.modes.floats.round_toward_zero.contains(&true)
    }

    pub fn set_float_controls(&mut self) {
        let kept = self.job.shader.modes.floats.preserve_denormals.into_iter().zip(KEEP_DENORMALS);
        self.rounds_toward_zero = self.usually_rounds_toward_zero();
        let bits = kept.chain([(self.rounds_toward_zero, ROUND_TOWARD_ZERO)]).filter(|it| it.0).map(|it| it.1).sum();
        if bits != 0 {
            self.change_control(Opcode::Or, bits);
        }
    }

    fn set_rounding(&mut self, toward_zero: bool) {
        match (core::mem::replace(&mut self.rounds_toward_zero, toward_zero), toward_zero) {
            (false, true) => self.change_control(Opcode::Or, ROUND_TOWARD_ZERO),
            (true, false) => self.change_control(Opcode::And, !ROUND_TOWARD_ZERO),
            _ => {}
        }
    }

    pub fn set_usual_rounding(&mut self) {
        self.set_rounding(self.usually_rounds_toward_zero());
    }

    pub fn set_rounding_for(&mut self, op: AluOp, width: Width) {
        match op {
            FConvert | FConvertRtz => self.set_rounding(op == FConvertRtz),
            FAdd | FMul | FFma | FLerp | FFract | UToF | IToF => {
                let index = width.bytes().trailing_zeros().saturating_sub(1) as usize;
                self.set_rounding(self.job.shader.modes.floats.round_toward_zero[index]);
            }
            FRcp | FSqrt | FRsq | FExp2 | FLog2 | FPow | FSin | FCos => self.set_usual_rounding(),
            _ => {}
        }
    }
}
