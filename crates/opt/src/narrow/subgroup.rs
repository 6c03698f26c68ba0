//! Reductions and scans by shuffles, which read only lanes that run.
//!
//! Sums of floats depend on their order, which is the usual one: a whole subgroup is folded in halves, and otherwise
//! the total of each run of lanes is added to all of the next.

use super::term::Term;
use tepui_ir::AluOp::{self, UFindMsb, UMin};
use tepui_ir::Width::{W32, W64};
use tepui_ir::{Op, SubgroupOp, SystemValue};

pub fn combines_lanes(op: Op) -> Option<(SubgroupOp, AluOp)> {
    use SubgroupOp::*;
    let Op::Subgroup(kind @ (Reduce { op, .. } | InclusiveScan(op) | ExclusiveScan(op))) = op else { return None };
    Some((kind, op))
}

pub fn combine_lanes((kind, op): (SubgroupOp, AluOp), x: Term) -> Term {
    let system = |value| x.make(|b| b.emit(Op::System(value), W32, &[]));
    let yes = x.make(|b| b.bool(true));
    let running = x.make(|b| b.emit(Op::Subgroup(SubgroupOp::Ballot), W32, &[yes.value]));
    let (own, size) = (system(SystemValue::SubgroupInvocation), system(SystemValue::SubgroupSize));
    let (lanes, one) = (Lanes { op, own, running }, x.constant(W32, 1));
    match kind {
        SubgroupOp::Reduce { cluster: 0, .. } => {
            let total = lanes.fold_halves(x, size);
            total.make(|b| b.emit(Op::Subgroup(SubgroupOp::ReadFirst), W64, &[total.value]))
        }
        SubgroupOp::Reduce { cluster: 1, .. } => x,
        SubgroupOp::Reduce { cluster, .. } => {
            let cluster = size.op(UMin, i32::from(cluster));
            let neighbours = x.constant(W32, -1) >> -cluster << (own & -cluster);
            lanes.last_of(lanes.scan(x, 0, cluster), neighbours).unless(cluster.is(size), lanes.fold_halves(x, size))
        }
        SubgroupOp::ExclusiveScan(_) => lanes.last_of(lanes.scan(x, 1, size), (one << own) - 1),
        _ => lanes.scan(x, 0, size),
    }
}

#[derive(Clone, Copy)]
struct Lanes<'a> {
    op: AluOp,
    own: Term<'a>,
    running: Term<'a>,
}

impl<'a> Lanes<'a> {
    /// `x` of the last lane in `mask` that runs, or the op's identity.
    fn last_of(self, x: Term<'a>, mask: Term<'a>) -> Term<'a> {
        let mask = mask & self.running;
        let lane = mask.unary(UFindMsb).unless(mask.is(0), self.own);
        let fetched = x.make(|b| b.emit(Op::Subgroup(SubgroupOp::Shuffle), W64, &[x.value, lane.value]));
        fetched.unless(mask.is(0), self.op.identity(W64).map_or(0, |identity| identity.bits))
    }

    /// After each step, a lane has the total of the lanes whose numbers are its own modulo `distance`.
    fn fold_halves(self, x: Term<'a>, size: Term<'a>) -> Term<'a> {
        Term::repeat([x, size >> 1, x.constant(W32, 1)], |[x, distance, multiples]| {
            let partners = multiples << ((self.own ^ distance) & (distance + distance - 1));
            (
                [x.op(self.op, self.last_of(x, partners)), distance >> 1, multiples | multiples << distance],
                distance.is(1),
            )
        })[0]
    }

    /// Within each `cluster`, as if every lane lay `shift` further on.
    fn scan(self, x: Term<'a>, shift: i32, cluster: Term<'a>) -> Term<'a> {
        let (place, one) = (self.own + shift, x.constant(W32, 1));
        Term::repeat([x, one], |[x, run]| {
            let run_before = ((one << run) - 1) << ((place ^ run) & -run) >> shift;
            let total = x.op(self.op, self.last_of(x, run_before));
            ([x.unless((place & run).is_not(0), total), run + run], (run + run).reaches(cluster))
        })[0]
    }
}
