//! Chooses what the hardware copies into registers before a thread starts.

use crate::{Descriptor, Error, Key, PushRange, PushSource};
use alloc::vec::Vec;
use tepui_ir::{Op, ResourceId, Shader, Space, Stage, SystemValue};
use tepui_isa::GRF_BYTES;

/// 3DSTATE_CONSTANT has four buffers, of 64 registers together.
const MOST_RANGES: usize = 4;
const MOST_REGISTERS: u32 = 64;

pub struct PushPlan {
    pub ranges: Vec<PushRange>,
    /// Whether push constants are read at offsets that are not constant, and so must stay in one piece.
    pub is_indexed: bool,
}

/// Registers `first..end` of a uniform buffer, and how many loads read them.
#[derive(Clone, Copy)]
struct Run {
    buffer: Descriptor,
    first: u32,
    end: u32,
    loads: u32,
}

impl PushPlan {
    /// Uniform buffers are pushed only as far as all ranges fit in `room` registers.
    pub fn new(shader: &Shader, key: &Key, room: u32) -> Result<Self, Error> {
        let func = &shader.func;
        let (mut uses_system, mut is_indexed, mut constants) = (false, false, None::<(u32, u32)>);
        let mut runs = Vec::new();
        for &value in &func.body {
            let registers = || {
                let (offset, ty) = (func.constant(func.args(value)[1])?.bits as u32, func[value].ty);
                let end = offset.checked_add(ty.width.bytes() * u32::from(ty.components))?;
                Some((offset / GRF_BYTES, end.div_ceil(GRF_BYTES)))
            };
            match func[value].op {
                Op::System(system) => uses_system |= is_pushed(system),
                Op::Load(access) if access.space == Space::Push => {
                    let all = shader.push_bytes.div_ceil(GRF_BYTES).max(1);
                    is_indexed |= registers().is_none();
                    let (first, end) = registers().map_or((0, all), |(first, end)| (first.min(all - 1), end.min(all)));
                    constants = Some(constants.map_or((first, end), |known| (known.0.min(first), known.1.max(end))));
                }
                // A compute thread gets a copy that the driver makes, and a buffer may change after that.
                Op::Load(access) if shader.stage != Stage::Compute && !key.robust => {
                    if let (Space::Uniform(resource), Some((first, end))) = (access.space, registers())
                        && let Some(element) = func.constant(func.args(value)[0])
                        && let Some(buffer) = descriptor(shader, resource, element.bits as u32)
                    {
                        runs.push(Run { buffer, first, end, loads: 1 });
                    }
                }
                _ => {}
            }
        }
        let mut plan = Self { ranges: Vec::new(), is_indexed };
        plan.ranges.extend(uses_system.then(|| range(PushSource::System, 0, 1)));
        plan.ranges.extend(constants.map(|(first, end)| range(PushSource::PushConstants, first, end)));
        Error::check_limit("registers of push constants", plan.registers().into(), MOST_REGISTERS.into())?;
        let room = room.min(MOST_REGISTERS).saturating_sub(plan.registers());
        let chosen = choose(runs, MOST_RANGES - plan.ranges.len(), room);
        plan.ranges.extend(chosen.iter().map(|run| range(PushSource::UniformBuffer(run.buffer), run.first, run.end)));
        Ok(plan)
    }

    pub fn registers(&self) -> u32 {
        self.ranges.iter().map(|range| range.size_bytes / GRF_BYTES).sum()
    }

    /// Where the byte at `offset` of `source` lies, counted from the start of the pushed data.
    pub fn locate(&self, source: PushSource, offset: u32) -> Option<u32> {
        let mut start = 0;
        for range in &self.ranges {
            if range.source == source && offset.wrapping_sub(range.offset_bytes) < range.size_bytes {
                return Some(start + offset - range.offset_bytes);
            }
            start += range.size_bytes;
        }
        None
    }
}

pub fn descriptor(shader: &Shader, resource: ResourceId, element: u32) -> Option<Descriptor> {
    shader.resources.get(usize::from(resource.0)).map(|it| Descriptor { set: it.set, binding: it.binding, element })
}

fn is_pushed(system: SystemValue) -> bool {
    use SystemValue::*;
    matches!(system, NumWorkgroups(_) | VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex | ViewIndex)
}

fn range(source: PushSource, first: u32, end: u32) -> PushRange {
    PushRange {
        source,
        offset_bytes: first.saturating_mul(GRF_BYTES),
        size_bytes: (end - first).saturating_mul(GRF_BYTES),
    }
}

/// At most `count` runs, of `room` registers together.
fn choose(mut runs: Vec<Run>, count: usize, room: u32) -> Vec<Run> {
    runs.sort_unstable_by_key(|run| (run.buffer, run.first));
    runs.dedup_by(|next, kept| {
        let touches = next.buffer == kept.buffer && next.first <= kept.end;
        if touches {
            (kept.end, kept.loads) = (kept.end.max(next.end), kept.loads + next.loads);
        }
        touches
    });
    if runs.len() > MOST_REGISTERS as usize {
        runs.sort_by_key(|run| core::cmp::Reverse(run.loads));
        runs.truncate(MOST_REGISTERS as usize);
        runs.sort_unstable_by_key(|run| (run.buffer, run.first));
    }
    while runs.len() > count {
        let size: u32 = runs.iter().map(|run| run.end - run.first).sum();
        let gaps = runs.windows(2).enumerate().filter(|(_, pair)| pair[0].buffer == pair[1].buffer);
        match gaps.map(|(index, pair)| (pair[1].first - pair[0].end, index)).min() {
            Some((gap, index)) if size + gap <= room => {
                let next = runs.remove(index + 1);
                (runs[index].end, runs[index].loads) = (next.end, runs[index].loads + next.loads);
            }
            _ => drop(runs.remove((0..runs.len()).min_by_key(|&index| runs[index].loads).unwrap_or(0))),
        }
    }
    runs.sort_by_key(|run| core::cmp::Reverse(run.loads * MOST_REGISTERS / (run.end - run.first)));
    let mut left = room;
    runs.retain_mut(|run| {
        run.end = run.end.min(run.first + left);
        left -= run.end - run.first;
        run.end > run.first
    });
    runs
}
