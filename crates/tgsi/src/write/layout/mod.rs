//! Which registers hold a shader's descriptors, interface and private arrays, and their declarations.

mod interface;
mod resources;

use super::WriteOptions;
use super::select::{Liveness, Offset};
use crate::error::Outcome;
use crate::*;
use alloc::vec;
use alloc::vec::Vec;
pub use interface::{Interface, channel_of};
pub use resources::Resources;
use tepui_ir::{Access, Op, Shader, Slot, Space};

pub struct Layout {
    pub resources: Resources,
    pub interface: Interface,
    /// One for each private array.
    pub arrays: Vec<Array>,
    shared_bytes: u32,
    dual_source: bool,
}

#[derive(Clone, Copy)]
pub struct Array {
    pub first: u32,
    pub rows: u32,
    /// 16, or 4 if an index can pick any word, as TGSI cannot index channels.
    pub row_bytes: u32,
}

impl Layout {
    pub fn new(shader: &Shader, live: &Liveness, options: &WriteOptions) -> Outcome<Self> {
        let ops = || live.values(&shader.func).map(|value| shader.func[value].op);
        let shares = |op| matches!(op, Op::Load(it) | Op::Store(it) | Op::Atomic(it, _) if it.space == Space::Shared);
        Ok(Self {
            resources: Resources::new(shader, live, options)?,
            interface: Interface::new(shader, ops(), options.origin.map(|origin| origin.placement))?,
            arrays: arrays(shader, live),
            shared_bytes: if ops().any(shares) { shader.shared_bytes.max(4) } else { 0 },
            dual_source: ops().any(|op| matches!(op, Op::StoreOutput(io) if io.slot == Slot::SecondColor)),
        })
    }

    pub fn first_free_temporary(&self) -> u32 {
        self.arrays.last().map_or(0, |last| last.first.saturating_add(last.rows))
    }

    /// Declares all but the allocated temporaries and the address registers.
    pub fn declare(self, instructions: &[Instruction], items: &mut Vec<Item>) -> Placement {
        let mut declarations = Vec::new();
        let interface = self.interface.declare(&mut declarations);
        let bindings = self.resources.declare(instructions, &mut declarations);
        if self.shared_bytes > 0 {
            declarations.push(Declaration {
                resource: ResourceType::Memory(MemoryType::Shared),
                ..Declaration::new(File::Memory, 0, 0)
            });
        }
        for (array, id) in self.arrays.iter().zip(1..).filter(|(array, _)| array.rows > 0) {
            let registers =
                Declaration::new(File::Temporary, array.first as u16, (array.first + array.rows - 1) as u16);
            declarations.push(Declaration { array: Some(id), ..registers });
        }
        items.extend(declarations.into_iter().map(Item::Declaration));
        Placement { bindings, shared_bytes: self.shared_bytes, dual_source: self.dual_source, ..interface }
    }
}

fn arrays(shader: &Shader, live: &Liveness) -> Vec<Array> {
    let func = &shader.func;
    let mut row_bytes: Vec<Option<u32>> = vec![None; shader.locals.len()];
    for value in live.values(func) {
        if let Op::Load(access @ Access { space: Space::Local(id), .. })
        | Op::Store(access @ Access { space: Space::Local(id), .. }) = func[value].op
        {
            let needed = if Offset::new(func, func.args(value)[1], access.align).knows_channel { 16 } else { 4 };
            let row_bytes = &mut row_bytes[usize::from(id.0)];
            *row_bytes = Some(needed.min(row_bytes.unwrap_or(16)));
        }
    }
    let mut next = 0u32;
    let array = |(bytes, row_bytes): (&u32, Option<u32>)| {
        let rows = row_bytes.map_or(0, |row_bytes| bytes.div_ceil(row_bytes).max(1));
        let first = next;
        next = next.saturating_add(rows);
        Array { first, rows, row_bytes: row_bytes.unwrap_or(16) }
    };
    shader.locals.iter().zip(row_bytes).map(array).collect()
}
