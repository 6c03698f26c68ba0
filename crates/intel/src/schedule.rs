use alloc::vec::Vec;
use tepui_isa::{Inst, Target};
pub fn schedule(insts: &[Inst], _target: Target) -> Vec<Inst> {
    insts.to_vec()
}
