//! Follows instructions from the IR to the finished kernel, by their tags.

use crate::Annotations;
use crate::mir::Mir;
use tepui_ir::{Shader, Value};
use tepui_isa::Inst;

pub fn tag(insts: &mut [Mir], origin: Value) {
    insts.iter_mut().for_each(|mir| mir.inst.tag = origin.as_u32() + 1);
}

/// Counts what allocation has added with the instruction that needs it.
pub fn spread(insts: &mut [Inst]) {
    let first = insts.iter().position(|inst| inst.tag != 0).unwrap_or(0);
    for index in (first + 1..insts.len()).rev() {
        if insts[index - 1].tag == 0 {
            insts[index - 1].tag = insts[index].tag;
        }
    }
}

pub fn annotations(shader: &Shader, insts: &[Inst]) -> Annotations {
    let origins = insts.iter().map(|inst| inst.tag.checked_sub(1).map(Value::from_u32)).collect();
    Annotations { shader: shader.clone(), origins }
}
