//! Switches become `If`s. Cases that fall through form a chain, which is entered as a whole: each later case of it is
//! the merge block of an `If` around the earlier ones.

use super::{Step, Walk};
use crate::binary::Operands;
use crate::error::Result;
use crate::module::{BlockId, Merge};
use alloc::vec;
use alloc::vec::Vec;
use smallvec::SmallVec;
use spirv::Op;
use tepui_ir::{AluOp, Value, Width};

/// Up to so many chains nest as `else if`. More follow one another, which keeps the nesting shallow.
const MOST_NESTED_CHAINS: usize = 16;

struct Case {
    block: BlockId,
    /// Whether the selector is one of its literals. `None` for the default.
    is_selected: Option<Value>,
    /// The case that it falls into.
    next: Option<usize>,
    is_fallen_into: bool,
}

/// Each literal of a switch, with its label.
fn literals(operands: Operands<'_>, width: Width) -> impl Iterator<Item = (u64, u32)> {
    operands.from(2).chunks_exact(if width == Width::W64 { 3 } else { 2 }).map(move |words| {
        let (&label, literal) = words.split_last().expect("a chunk is not empty");
        (literal.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word)) & width.mask(), label)
    })
}

impl Walk<'_, '_> {
    pub(super) fn switch(&mut self, from: BlockId, operands: Operands) -> Result {
        let (selector, default) = (self.t.integer(operands.get(0)?)?, self.block_id(operands.get(1)?)?);
        self.t.charge(4 * operands.0.len())?;
        let merge = self.open_selection(from)?;
        require!(merge.is_some(), "a switch needs a merge block");
        let mut cases = self.cases(selector, default, operands)?;
        self.find_fallthroughs(&mut cases)?;

        let mut chains: Vec<SmallVec<[usize; 2]>> = (0..cases.len())
            .filter(|&index| !cases[index].is_fallen_into)
            .map(|first| core::iter::successors(Some(first), |&index| cases[index].next).collect())
            .collect();
        let chained = chains.iter().map(|chain| chain.len()).sum::<usize>();
        require!(chained == cases.len(), "cases fall into each other in a circle");
        // The default's chain needs no condition when it comes last.
        chains.sort_by_key(|chain| chain.iter().any(|&index| cases[index].is_selected.is_none()));

        let (mut steps, is_nested) = (Vec::new(), chains.len() <= MOST_NESTED_CHAINS);
        for (number, chain) in chains.iter().enumerate() {
            let needs_condition = !is_nested || number + 1 < chains.len();
            let conditions = self.chain_conditions(&cases, &chain[..chain.len() - usize::from(!needs_condition)]);
            steps.extend(conditions.last().filter(|_| needs_condition).map(|&condition| Step::If(condition)));
            plan_chain(&mut steps, from, chain.iter().map(|&index| cases[index].block), &conditions);
            steps.extend(needs_condition.then_some(Step::Else { may_absorb: false }));
            steps.extend((!is_nested).then_some(Step::EndIf));
        }
        steps.extend((1..chains.len()).filter(|_| is_nested).map(|_| Step::EndIf));
        self.plan(&steps);
        Ok(())
    }

    /// One case for each block that the switch branches to, sorted by block.
    fn cases(&mut self, selector: Value, default: BlockId, operands: Operands) -> Result<Vec<Case>> {
        let case = |block, is_selected| Case { block, is_selected, next: None, is_fallen_into: false };
        let mut selections = vec![(default, 0)];
        for (literal, label) in literals(operands, self.t.b.width(selector)) {
            selections.push((self.block_id(label)?, literal));
        }
        selections.sort_unstable();
        let mut cases = Vec::new();
        for group in selections.chunk_by(|a, b| a.0 == b.0) {
            let literals = group.iter().filter(|&&(block, _)| block != default);
            let tests: SmallVec<[Value; 4]> =
                literals.map(|&(_, literal)| self.t.b.alu_imm(AluOp::IEq, selector, literal)).collect();
            cases.push(case(group[0].0, self.any(tests)));
        }
        Ok(cases)
    }

    fn any(&mut self, conditions: impl IntoIterator<Item = Value>) -> Option<Value> {
        conditions.into_iter().reduce(|a, b| self.t.b.alu(AluOp::Or, [a, b]))
    }

    /// For each case of a chain, whether it or an earlier one is selected.
    fn chain_conditions(&mut self, cases: &[Case], chain: &[usize]) -> SmallVec<[Value; 2]> {
        let mut conditions = SmallVec::<[Value; 2]>::new();
        for &index in chain {
            let own = cases[index].is_selected.unwrap_or_else(|| {
                let other = self.any(cases.iter().filter_map(|case| case.is_selected));
                let other = other.unwrap_or_else(|| self.t.b.bool(false));
                self.t.b.alu(AluOp::Not, [other])
            });
            conditions.push(conditions.last().map_or(own, |&earlier| self.t.b.alu(AluOp::Or, [earlier, own])));
        }
        conditions
    }

    fn find_fallthroughs(&mut self, cases: &mut [Case]) -> Result {
        let mut any_is_branched_to = false;
        for case in cases.iter() {
            let branches = self.t.module.branches_to(self.block(case.block).label);
            any_is_branched_to |= branches > 0 && self.state(case.block).target.is_none();
        }
        for index in (0..cases.len()).filter(|_| any_is_branched_to) {
            if let Some(next) = self.next_case(cases, index)? {
                require!(!cases[next].is_fallen_into, "two cases fall into the same one");
                (cases[index].next, cases[next].is_fallen_into) = (Some(next), true);
            }
        }
        Ok(())
    }

    /// Searches the blocks of a case for a branch to another. Nested loops and switches cannot have one.
    fn next_case(&mut self, cases: &[Case], index: usize) -> Result<Option<usize>> {
        self.searches += 1;
        let (search, mut pending) = (self.searches, SmallVec::<[BlockId; 16]>::from_slice(&[cases[index].block]));
        while let Some(id) = pending.pop() {
            let state = self.state(id);
            if state.target.is_some() || core::mem::replace(&mut state.search, search) == search {
                continue;
            }
            if let Some(other) = cases.binary_search_by_key(&id, |case| case.block).ok().filter(|&other| other != index)
            {
                return Ok(Some(other));
            }
            self.t.charge(2)?;
            let terminator = self.terminator(id)?;
            let labels = match (&self.t.module.blocks[id as usize].merge, terminator.op) {
                (Merge::Loop { merge, .. }, _) | (Merge::Selection(merge), Op::Switch) => core::slice::from_ref(merge),
                (_, Op::Branch) => &terminator.operands.0[..1],
                (_, Op::BranchConditional) => &terminator.operands.0[1..3],
                _ => &[],
            };
            for &label in labels {
                pending.push(self.block_id(label)?);
            }
        }
        Ok(None)
    }
}

fn plan_chain(
    steps: &mut Vec<Step>,
    from: BlockId,
    blocks: impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + Clone,
    conditions: &[Value],
) {
    for (block, &earlier_is_selected) in blocks.clone().skip(1).zip(conditions).rev() {
        steps.extend([Step::Open(block), Step::If(earlier_is_selected)]);
    }
    for (number, to) in blocks.enumerate() {
        let edge = Step::Edge { from, to };
        match number {
            0 => steps.push(edge),
            _ => steps.extend([Step::Else { may_absorb: false }, edge, Step::EndIf, Step::Close]),
        }
    }
}
