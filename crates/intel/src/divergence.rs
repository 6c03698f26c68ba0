//! Sorts values into those that differ between the lanes of a thread, and uniform ones.
//!
//! Values leave a loop only through its exit phis, so a value that is uniform in each iteration stays uniform, and
//! only those phis become divergent when lanes can leave at different times.

use alloc::vec::Vec;
use tepui_ir::{Func, Op, Space, Stage, SubgroupOp, SystemValue, Value, ValueMap};

/// Loop phis feed each other backwards. After this many walks they all count as divergent, which ends the search.
const PATIENCE: usize = 6;

pub fn find_divergent(func: &Func, stage: Stage) -> ValueMap<bool> {
    let mut divergent = ValueMap::new(func, false);
    let mut loop_phis = Vec::new();
    for walks in 0.. {
        loop_phis.clear();
        walk(func, stage, &mut divergent, &mut loop_phis);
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

fn walk(func: &Func, stage: Stage, divergent: &mut ValueMap<bool>, loop_phis: &mut Vec<Value>) {
    let (mut ifs, mut loops) = (Vec::new(), Vec::<OpenLoop>::new());
    let (mut divergent_ifs, mut paths_join) = (0, false);
    for (position, &value) in func.body.iter().enumerate() {
        let any_operand = func.args(value).iter().any(|&arg| divergent[arg]);
        match func[value].op {
            Op::If => {
                ifs.push(any_operand);
                divergent_ifs += usize::from(any_operand);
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
                    open.lanes_leave_apart |= any_operand || divergent_ifs > open.outer_ifs;
                }
            }
            Op::EndLoop => paths_join = loops.pop().is_some_and(|open| open.lanes_leave_apart),
            Op::Phi => divergent[value] |= any_operand || paths_join,
            op => divergent[value] = is_divergent(func, value, op, stage, divergent).unwrap_or(any_operand),
        }
    }
}

/// `None` where the operands decide.
fn is_divergent(func: &Func, value: Value, op: Op, stage: Stage, divergent: &ValueMap<bool>) -> Option<bool> {
    match op {
        Op::Alu(_) | Op::Extract(_) | Op::Derivative(_) => None,
        // A message without the mask could follow a pointer that only disabled lanes would have been kept from.
        Op::Load(access) if matches!(access.space, Space::Global | Space::Local(_)) => Some(true),
        Op::Load(_) => Some(divergent[func.args(value)[1]]),
        Op::BufferSize(_) | Op::ImageSize(_) => Some(false),
        Op::Texture(tex) if tex.arg_counts()[1] == 0 => Some(func.args(value)[2..].iter().any(|&arg| divergent[arg])),
        Op::System(system) => Some(varies(system, stage)),
        Op::Subgroup(SubgroupOp::Ballot | SubgroupOp::ReadFirst | SubgroupOp::Reduce { cluster: 0, .. }) => Some(false),
        Op::Subgroup(SubgroupOp::Shuffle) => Some(func.args(value).iter().all(|&arg| divergent[arg])),
        // A thread serves one primitive or one patch.
        Op::LoadInput(_) if stage == Stage::Fragment => Some(false),
        Op::LoadInput(_) if stage == Stage::TessEval => None,
        _ => Some(true),
    }
}

fn varies(system: SystemValue, stage: Stage) -> bool {
    use SystemValue::*;
    match system {
        WorkgroupId(_) | NumWorkgroups(_) | SubgroupSize | SubgroupId | NumSubgroups | BaseVertex | BaseInstance
        | DrawIndex | ViewIndex | PatchVertices | FrontFacing | Clock => false,
        PrimitiveId => stage == Stage::Geometry,
        _ => true,
    }
}
