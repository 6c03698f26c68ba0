//! Which instructions matter, and how often each is read.

use crate::Mask;
use alloc::vec::Vec;
use tepui_ir::{Func, Motion, Op, Value, ValueMap};

pub struct Liveness {
    is_live: ValueMap<bool>,
    readers: ValueMap<u32>,
    components: ValueMap<u8>,
}

impl Liveness {
    pub fn new(func: &Func) -> Self {
        let mut live = Self {
            is_live: ValueMap::new(func, false),
            readers: ValueMap::new(func, 0),
            components: ValueMap::new(func, 0),
        };
        let is_root = |op: Op| op != Op::Phi && matches!(op.motion(), Motion::Effect | Motion::Structure);
        let mut waiting: Vec<Value> = func.body.iter().copied().filter(|&value| is_root(func[value].op)).collect();
        while let Some(value) = waiting.pop() {
            if core::mem::replace(&mut live.is_live[value], true) {
                continue;
            }
            for &arg in func.args(value) {
                live.readers[arg] += 1;
                live.components[arg] |= if let Op::Extract(component) = func[value].op { 1 << component } else { 1 };
                waiting.push(arg);
            }
        }
        live
    }

    pub fn has(&self, value: Value) -> bool {
        self.is_live[value]
    }

    pub fn values(&self, func: &Func) -> impl Iterator<Item = Value> {
        func.body.iter().copied().filter(|&value| self.has(value))
    }

    pub fn is_read_once(&self, value: Value) -> bool {
        self.readers[value] == 1
    }

    /// The components of a vector that are read, or the first if none is.
    pub fn components(&self, value: Value) -> Mask {
        Mask(self.components[value].max(1))
    }
}
