//! Gives a phi and its operands one virtual register wherever no lane needs two of them at once, and turns the
//! remaining copies of each edge into a sequence. Also puts the hoisted instructions in their places.
//!
//! Liveness here is that of one lane: what only the second arm of an `if` reads is dead in the first. That holds for
//! registers written under the mask. Scalars are not, so for them both arms of a divergent `if` count.

use crate::mir::{Class, Code, Form, LOOP_START, Mir, VReg, VRegMap};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;
use smallvec::SmallVec;
use tepui_isa::Opcode;

/// Instruction `n` reads at point `2n` and writes at `2n + 1`. Sorted and disjoint.
type Segments = SmallVec<[Range<u32>; 2]>;

pub fn coalesce(code: &mut Code) {
    if code.hoisted.is_empty() && !code.insts.iter().any(|mir| mir.form == Form::PhiCopy) {
        return;
    }
    let mut webs = Webs::new(code);
    webs.find_segments(code);
    for mir in code.insts.iter().filter(|mir| is_candidate(code, mir)) {
        if let (Some(dst), Some(src)) = (mir.dst, mir.src[0]) {
            webs.join(dst, src);
        }
    }
    rename(code, &mut webs);
}

/// Whether the copy does nothing if its two virtual registers are one.
fn is_plain_copy(mir: &Mir) -> bool {
    let (dst, src) = (&mir.inst.dst, &mir.inst.src[0]);
    mir.may_overwrite(0)
        && (src.reg, src.offset, src.negate, src.abs) == (dst.reg, dst.offset, false, false)
        && src.ty.size() <= dst.ty.size()
        && (src.ty.size() == dst.ty.size() || src.ty.size() == 1)
}

fn is_candidate(code: &Code, mir: &Mir) -> bool {
    let (Form::PhiCopy, Some(dst), Some(src)) = (mir.form, mir.dst, mir.src[0]) else { return false };
    let (dst, src) = (code.vregs[dst], code.vregs[src]);
    is_plain_copy(mir) && dst.class == src.class && dst.class != Class::Block && dst.bytes == src.bytes
}

/// The code between two brackets.
#[derive(Clone, Copy)]
struct Arm {
    parent: usize,
    start: u32,
    kind: ArmKind,
}

#[derive(Clone, Copy)]
enum ArmKind {
    Then { divergent: bool },
    Else { divergent: bool, if_position: u32 },
    Loop { end: u32 },
}

/// The arms, and for each instruction the one in which it reads.
fn find_arms(code: &Code) -> (Vec<Arm>, Vec<u32>) {
    let mut arms = vec![Arm { parent: 0, start: 0, kind: ArmKind::Then { divergent: false } }];
    let mut arm_of = Vec::with_capacity(code.insts.len());
    let mut current = 0;
    for (position, mir) in code.insts.iter().enumerate() {
        arm_of.push(current as u32);
        let (open, start) = (arms[current], position as u32);
        let (parent, kind) = match (mir.inst.op, open.kind) {
            (Opcode::If, _) => {
                (current, ArmKind::Then { divergent: code.divergent_ifs.binary_search(&position).is_ok() })
            }
            (Opcode::Else, ArmKind::Then { divergent }) => {
                (open.parent, ArmKind::Else { divergent, if_position: open.start })
            }
            (LOOP_START, _) => (current, ArmKind::Loop { end: 0 }),
            (Opcode::Endif | Opcode::While, kind) => {
                if let ArmKind::Loop { .. } = kind {
                    arms[current].kind = ArmKind::Loop { end: start };
                }
                current = open.parent;
                continue;
            }
            _ => continue,
        };
        current = arms.len();
        arms.push(Arm { parent, start, kind });
    }
    (arms, arm_of)
}

struct Member {
    vreg: VReg,
    birth: Option<u32>,
    /// An index into the members: its own, for the one that stands for the web and holds its segments.
    leader: usize,
    segments: Segments,
}

struct Webs {
    member_of: VRegMap<Option<u32>>,
    members: Vec<Member>,
}

impl Webs {
    fn new(code: &Code) -> Self {
        let mut webs = Self { member_of: VRegMap::new(code, None), members: Vec::new() };
        for vreg in
            code.insts.iter().filter(|mir| is_candidate(code, mir)).flat_map(|mir| [mir.dst, mir.src[0]]).flatten()
        {
            webs.member_of[vreg].get_or_insert_with(|| {
                webs.members.push(Member { vreg, birth: None, leader: webs.members.len(), segments: Segments::new() });
                webs.members.len() as u32 - 1
            });
        }
        webs
    }

    fn find_segments(&mut self, code: &Code) {
        let (arms, arm_of) = find_arms(code);
        let mut edge = 0;
        for (position, mir) in code.insts.iter().enumerate() {
            if mir.form == Form::PhiCopy && edge < position {
                edge = position + code.insts[position..].iter().take_while(|mir| mir.form == Form::PhiCopy).count();
            }
            let point = 2 * if mir.form == Form::PhiCopy { edge } else { position } as u32;
            let mut touch = |vreg: VReg, end: u32, writes: bool| {
                let Some(member) = self.member_of[vreg] else { return };
                let member = &mut self.members[member as usize];
                match member.birth {
                    // A copy at a `break` writes only the lanes that leave.
                    _ if writes && mir.form == Form::PhiCopy => {
                        member.segments.extend((code.insts[edge].inst.op != Opcode::Break).then_some(point + 1..end));
                    }
                    None if writes => {
                        member.birth = Some(position as u32);
                        member.segments.push(point + 1..end);
                    }
                    // Without a birth it was hoisted, to some place before here.
                    birth => {
                        let scalar = code.vregs[vreg].class == Class::Scalar;
                        live_back_to(birth, end, &arms, arm_of[position], scalar, &mut member.segments);
                    }
                }
            };
            for (index, src) in mir.src.iter().enumerate() {
                let early = mir.form == Form::PhiCopy || mir.may_overwrite(index);
                src.inspect(|&vreg| touch(vreg, point + if early { 1 } else { 2 }, false));
            }
            if let Form::Send(send) = mir.form {
                code.payload(send).iter().filter_map(|part| part.vreg).for_each(|vreg| touch(vreg, point + 2, false));
                code.response(send).iter().filter_map(|part| part.vreg).for_each(|vreg| touch(vreg, point + 2, true));
            } else if let Some(vreg) = mir.dst.filter(|_| mir.form != Form::Declare) {
                touch(vreg, point + 2, true);
            }
        }
        self.members.iter_mut().for_each(|member| normalize(&mut member.segments));
    }

    fn leader(&mut self, mut member: usize) -> usize {
        while self.members[member].leader != member {
            self.members[member].leader = self.members[self.members[member].leader].leader;
            member = self.members[member].leader;
        }
        member
    }

    fn join(&mut self, a: VReg, b: VReg) {
        let (Some(a), Some(b)) = (self.member_of[a], self.member_of[b]) else { return };
        let (mut large, mut small) = (self.leader(a as usize), self.leader(b as usize));
        if self.members[large].segments.len() < self.members[small].segments.len() {
            (large, small) = (small, large);
        }
        let taken = &self.members[large].segments;
        let collides = |new: &Range<u32>| {
            taken.get(taken.partition_point(|old| old.end <= new.start)).is_some_and(|old| old.start < new.end)
        };
        if large != small && !self.members[small].segments.iter().any(collides) {
            self.members[small].leader = large;
            for new in core::mem::take(&mut self.members[small].segments) {
                let taken = &mut self.members[large].segments;
                taken.insert(taken.partition_point(|old| old.end <= new.start), new);
            }
        }
    }

    fn rename(&mut self, vreg: &mut Option<VReg>) {
        if let Some(member) = vreg.and_then(|vreg| self.member_of[vreg]) {
            let leader = self.leader(member as usize);
            *vreg = Some(self.members[leader].vreg);
        }
    }
}

/// Adds the path from a value's birth to a use that ends at point `end`.
fn live_back_to(birth: Option<u32>, mut end: u32, arms: &[Arm], arm: u32, scalar: bool, segments: &mut Segments) {
    let mut arm = arm as usize;
    while arm != 0 && birth.is_none_or(|birth| arms[arm].start > birth) {
        match arms[arm].kind {
            ArmKind::Loop { end: loop_end } => end = 2 * loop_end + 2,
            ArmKind::Else { divergent, if_position } if !(scalar && divergent) => {
                segments.push(2 * arms[arm].start + 2..end);
                end = 2 * if_position + 1;
            }
            _ => {}
        }
        arm = arms[arm].parent;
    }
    let start = birth.map_or(0, |birth| 2 * birth + 1);
    match segments.last_mut() {
        Some(last) if last.start == start => last.end = last.end.max(end),
        _ => segments.push(start..end),
    }
}

fn normalize(segments: &mut Segments) {
    segments.sort_unstable_by_key(|segment| segment.start);
    segments.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
}

fn rename(code: &mut Code, webs: &mut Webs) {
    code.parts.iter_mut().for_each(|part| webs.rename(&mut part.vreg));
    let old = core::mem::take(&mut code.insts);
    code.insts.reserve(old.len() + code.hoisted.len());
    let mut hoisted = core::mem::take(&mut code.hoisted).into_iter().peekable();
    let mut readers = VRegMap::new(code, 0);
    let mut copies = Vec::new();
    for (position, mir) in old.iter().enumerate() {
        let early = core::iter::from_fn(|| hoisted.next_if(|entry| entry.0 == position).map(|entry| entry.1));
        for mut mir in early.chain([*mir]) {
            webs.rename(&mut mir.dst);
            mir.src.iter_mut().for_each(|src| webs.rename(src));
            match mir.form {
                Form::Phi => {}
                Form::PhiCopy if mir.dst == mir.src[0] && is_plain_copy(&mir) => {}
                Form::PhiCopy => copies.push(Mir { form: Form::Plain, ..mir }),
                _ => {
                    sequence(code, &mut copies, &mut readers);
                    code.insts.push(mir);
                }
            }
        }
    }
}

/// Appends `copies` so that none overwrites what a later one reads. `readers` is all zeros before and after.
fn sequence(code: &mut Code, copies: &mut Vec<Mir>, readers: &mut VRegMap<u32>) {
    let source = |copy: &Mir| copy.src[0].filter(|&src| Some(src) != copy.dst);
    copies.iter().filter_map(source).for_each(|src| readers[src] += 1);
    while !copies.is_empty() {
        let waiting = copies.len();
        copies.retain(|copy| {
            let blocked = copy.dst.is_some_and(|dst| readers[dst] > 0);
            if !blocked {
                code.insts.push(*copy);
                source(copy).inspect(|&src| readers[src] -= 1);
            }
            blocked
        });
        // Only cycles are left: one copy takes a detour through a new register.
        if copies.len() == waiting
            && let Some(copy) = copies.first_mut()
            && let (Some(dst), Some(src)) = (copy.dst, copy.src[0])
        {
            let detour = code.vregs.push(code.vregs[dst]);
            readers.grow(code, 0);
            code.insts.push(Mir { dst: Some(detour), ..*copy });
            readers[src] -= 1;
            readers[detour] += 1;
            copy.src[0] = Some(detour);
            copy.inst.src[0] = copy.inst.dst.as_src(copy.inst.exec_size);
        }
    }
}
