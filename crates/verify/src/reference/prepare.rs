//! Spells out what the IR leaves open in the way that the compiler settles it, so that results can be equal.

use crate::Error;
use tepui_ir::AluOp::{self, And, FAdd, FMul, FRcp, FSqrt, IEq, INe, Select};
use tepui_ir::{Builder, Op, Shader, Space, SubgroupOp, SystemValue, Value, Width, rewrite};
use tepui_isa::Target;

/// For subgroups of `lanes` invocations.
pub fn prepare(shader: &Shader, target: Target, lanes: u32) -> Result<Shader, Error> {
    if shader.modes.floats.round_toward_zero.contains(&true) {
        return Err(Error::Incomparable("the interpreter does not round toward zero".into()));
    }
    let func = rewrite(&shader.func, false, |rewriter, value, args| {
        let (b, inst) = (&mut rewriter.b, &shader.func[value]);
        match inst.op {
            Op::Alu(op) if matches!(op, FRcp | FSqrt) || op.is_approximate(inst.ty.width) => {
                tepui_intel::approximation(b, target, op, inst.ty.width, args)
            }
            Op::Subgroup(op) => in_order(b, op, args[0], lanes),
            op => {
                let (indices, rest) = args.split_at(uniform_indices(op));
                let indices: Vec<_> = indices.iter().map(|&index| undefined_unless_uniform(b, index)).collect();
                (!indices.is_empty()).then(|| b.emit(op, inst.ty, &[&indices, rest].concat()))
            }
        }
    });
    Ok(Shader { func, ..shader.clone() })
}

/// How many descriptor indices the op starts with that all invocations must agree on.
fn uniform_indices(op: Op) -> usize {
    match op {
        Op::Load(access) | Op::Store(access) | Op::Atomic(access, _) | Op::BufferSize(access) => {
            usize::from(matches!(access.space, Space::Uniform(_) | Space::Storage(_)) && !access.non_uniform)
        }
        Op::ImageLoad(image) | Op::ImageStore(image) | Op::ImageAtomic(image, _) | Op::ImageSize(image) => {
            usize::from(!image.non_uniform)
        }
        Op::Texture(tex) if !tex.non_uniform => 2,
        _ => 0,
    }
}

fn undefined_unless_uniform(b: &mut Builder, index: Value) -> Value {
    if b.func().constant(index).is_some() {
        return index;
    }
    let (first, undefined) = (b.emit(Op::Subgroup(SubgroupOp::ReadFirst), Width::W32, &[index]), b.undef(Width::W32));
    let agrees = b.alu(IEq, [index, first]);
    b.alu(Select, [agrees, index, undefined])
}

/// Sums and products of floats depend on their order: a whole subgroup is folded in halves, and the rest are scans.
fn in_order(b: &mut Builder, op: SubgroupOp, x: Value, lanes: u32) -> Option<Value> {
    let (alu, cluster) = match op {
        SubgroupOp::Reduce { op, cluster } => (op, if cluster == 0 { lanes } else { lanes.min(cluster.into()) }),
        SubgroupOp::InclusiveScan(op) | SubgroupOp::ExclusiveScan(op) => (op, lanes),
        _ => return None,
    };
    let identity = alu.identity(b.width(x)).filter(|_| matches!(alu, FAdd | FMul)).map(|scalar| b.scalar(scalar))?;
    let mut row = every_lane(b, x, identity, lanes);
    match op {
        SubgroupOp::Reduce { .. } if cluster == lanes => return Some(fold_halves(b, alu, &row)),
        SubgroupOp::ExclusiveScan(_) => row.insert(0, identity),
        _ => {}
    }
    for run in (0..cluster.ilog2()).map(|step| 1 << step) {
        for lane in (0..lanes as usize).filter(|lane| lane & run != 0) {
            row[lane] = b.alu(alu, [row[lane], row[lane / run * run - 1]]);
        }
    }
    let last_of_cluster = if let SubgroupOp::Reduce { .. } = op { cluster - 1 } else { 0 };
    let own = b.emit(Op::System(SystemValue::SubgroupInvocation), Width::W32, &[]);
    Some((0..lanes).fold(identity, |other, lane| {
        let is_own = b.alu_imm(IEq, own, lane.into());
        b.alu(Select, [is_own, row[(lane | last_of_cluster) as usize], other])
    }))
}

/// `x` of each lane, or `identity` where it does not run.
fn every_lane(b: &mut Builder, x: Value, identity: Value, lanes: u32) -> Vec<Value> {
    let yes = b.bool(true);
    let active = b.emit(Op::Subgroup(SubgroupOp::Ballot), Width::W32, &[yes]);
    let of_lane = |lane| {
        let (index, bit) = (b.u32(lane), b.alu_imm(And, active, 1 << lane));
        let (value, runs) =
            (b.emit(Op::Subgroup(SubgroupOp::Shuffle), b.width(x), &[x, index]), b.alu_imm(INe, bit, 0));
        b.alu(Select, [runs, value, identity])
    };
    (0..lanes).map(of_lane).collect()
}

fn fold_halves(b: &mut Builder, op: AluOp, row: &[Value]) -> Value {
    let (low, high) = row.split_at(row.len() / 2);
    let folded: Vec<_> = low.iter().zip(high).map(|(&low, &high)| b.alu(op, [low, high])).collect();
    if folded.is_empty() { row[0] } else { fold_halves(b, op, &folded) }
}
