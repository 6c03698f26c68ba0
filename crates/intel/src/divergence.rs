//! Sorts values into those that differ between the lanes of a thread, and uniform ones.
//!
//! Values leave a loop only through its exit phis, so a value that is uniform in each iteration stays uniform, and
//! only those phis become divergent when lanes can leave at different times.

use alloc::vec::Vec;
use tepui_ir::{Func, Op, Shader, Space, Stage, SubgroupOp, SystemValue, Value, ValueMap};
use tepui_isa::Target;

/// Loop phis feed each other backwards. After this many walks they all count as divergent, which ends the search.
const PATIENCE: usize = 6;

pub struct Divergence {
    pub of_lanes: ValueMap<bool>,
    /// Where threads are fused: what may differ between those of one draw or dispatch.
    of_threads: Option<ValueMap<bool>>,
}

impl Divergence {
    pub fn new(shader: &Shader, target: Target) -> Self {
        let (func, eight_patches) = (&shader.func, target.machine().eight_patches);
        let of_threads = target.has_fused_threads().then(|| solve(func, None, |_, op, _| differs_between_threads(op)));
        let of_lanes = solve(func, of_threads.as_ref(), |value, op, divergent| match op {
            Op::System(system) => Some(varies(system, shader.stage, eight_patches)),
            _ => is_divergent(func, value, op, shader.stage, divergent),
        });
        Self { of_lanes, of_threads }
    }

    /// Whether the thread may run both arms of an `if` on `condition`. A fused one follows its partner through them,
    /// and even without lanes it writes scalars.
    pub fn runs_both_arms(&self, condition: Value) -> bool {
        self.of_lanes[condition] || self.of_threads.as_ref().is_some_and(|of_threads| of_threads[condition])
    }
}

/// `rule` gives `None` where the operands decide. A branch on one of `parting` counts as divergent.
fn solve(
    func: &Func,
    parting: Option<&ValueMap<bool>>,
    rule: impl Fn(Value, Op, &ValueMap<bool>) -> Option<bool>,
) -> ValueMap<bool> {
    let mut divergent = ValueMap::new(func, false);
    let mut loop_phis = Vec::new();
    for walks in 0.. {
        loop_phis.clear();
        walk(func, parting, &rule, &mut divergent, &mut loop_phis);
        let mut settled = true;
        for &phi in &loop_phis {
            if !divergent[phi] && (walks >= PATIENCE || divergent[func.args(phi)[1]]) {
                (divergent[phi], settled) = (true, false);
            }
        }
        if settled {
            break;
        }
    }
    divergent
}

struct OpenLoop {
    lanes_leave_apart: bool,
    /// Divergent `If`s that were open at its top.
    outer_ifs: usize,
}

fn walk(
    func: &Func,
    parting: Option<&ValueMap<bool>>,
    rule: impl Fn(Value, Op, &ValueMap<bool>) -> Option<bool>,
    divergent: &mut ValueMap<bool>,
    loop_phis: &mut Vec<Value>,
) {
    let (mut ifs, mut loops) = (Vec::new(), Vec::<OpenLoop>::new());
    let (mut divergent_ifs, mut paths_join) = (0, false);
    for (position, &value) in func.body.iter().enumerate() {
        let any_operand = func.args(value).iter().any(|&arg| divergent[arg]);
        let parts = || any_operand || parting.is_some_and(|parting| parting[func.args(value)[0]]);
        match func[value].op {
            Op::If => {
                ifs.push(parts());
                divergent_ifs += usize::from(parts());
            }
            Op::EndIf => {
                paths_join = ifs.pop() == Some(true);
                divergent_ifs -= usize::from(paths_join);
            }
            Op::Loop => {
                loops.push(OpenLoop { lanes_leave_apart: false, outer_ifs: divergent_ifs });
                loop_phis.extend_from_slice(func.phis_after(position));
                paths_join = false;
            }
            Op::Break => {
                if let Some(open) = loops.last_mut() {
                    open.lanes_leave_apart |= parts() || divergent_ifs > open.outer_ifs;
                }
            }
            Op::EndLoop => paths_join = loops.pop().is_some_and(|open| open.lanes_leave_apart),
            Op::Phi => divergent[value] |= any_operand || paths_join,
            op => divergent[value] = rule(value, op, divergent).unwrap_or(any_operand),
        }
    }
}

fn differs_between_threads(op: Op) -> Option<bool> {
    use SystemValue::*;
    match op {
        Op::Alu(_) | Op::Extract(_) | Op::BufferSize(_) | Op::ImageSize(_) => None,
        Op::Load(access) if access.is_read_only() && !matches!(access.space, Space::Global | Space::Local(_)) => None,
        Op::System(NumWorkgroups(_) | SubgroupSize | NumSubgroups | BaseVertex | BaseInstance | DrawIndex) => {
            Some(false)
        }
        _ => Some(true),
    }
}

fn is_divergent(func: &Func, value: Value, op: Op, stage: Stage, divergent: &ValueMap<bool>) -> Option<bool> {
    match op {
        Op::Alu(_) | Op::Extract(_) | Op::Derivative(_) => None,
        // A message without the mask could follow a pointer that only disabled lanes would have been kept from.
        Op::Load(access) if matches!(access.space, Space::Global | Space::Local(_)) => Some(true),
        Op::Load(_) => Some(divergent[func.args(value)[1]]),
        Op::BufferSize(_) | Op::ImageSize(_) => Some(false),
        Op::Texture(tex) if tex.arg_counts()[1] == 0 => Some(func.args(value)[2..].iter().any(|&arg| divergent[arg])),
        Op::Subgroup(SubgroupOp::Ballot | SubgroupOp::ReadFirst | SubgroupOp::Reduce { cluster: 0, .. }) => Some(false),
        Op::Subgroup(SubgroupOp::Shuffle) => Some(func.args(value).iter().all(|&arg| divergent[arg])),
        // A thread serves one primitive or one patch.
        Op::LoadInput(_) if stage == Stage::Fragment => Some(false),
        Op::LoadInput(_) if stage == Stage::TessEval => None,
        _ => Some(true),
    }
}

fn varies(system: SystemValue, stage: Stage, eight_patches: bool) -> bool {
    use SystemValue::*;
    let serves_patches = stage == Stage::TessControl && eight_patches;
    match system {
        WorkgroupId(_) | NumWorkgroups(_) | SubgroupSize | SubgroupId | NumSubgroups | BaseVertex | BaseInstance
        | DrawIndex | ViewIndex | PatchVertices | FrontFacing | Clock => false,
        PrimitiveId => stage == Stage::Geometry || serves_patches,
        InvocationId => !serves_patches,
        _ => true,
    }
}
