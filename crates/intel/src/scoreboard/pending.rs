//! What may still be under way at some point of a kernel.

use tepui_isa::{Access, Regs};

pub const TOKENS: u8 = 16;
/// An instruction has finished once this many more have run in order (Mesa, `brw_lower_scoreboard.cpp`).
const PIPELINE_DEPTH: usize = 10;
const FARTHEST: u8 = 7;

/// A bit for each token.
pub type Tokens = u16;

pub fn each(tokens: Tokens) -> impl Iterator<Item = u8> {
    tepui_isa::set_bits(tokens.into()).map(|token| token as u8)
}

#[derive(Clone, Copy, Default)]
pub struct Waits {
    /// 0 for none.
    pub distance: u8,
    /// For their results, and for them to have read their sources.
    pub results: Tokens,
    pub sources: Tokens,
}

#[derive(Clone, Default)]
pub struct Pending {
    /// The last instructions that ran in order, the latest at `latest`.
    in_order: [Access; PIPELINE_DEPTH],
    latest: usize,
    by_token: [Access; TOKENS as usize],
    /// All that the tokens stand for, and perhaps more.
    any_token: Access,
}

fn joined(one: Access, other: Access) -> Access {
    Access { reads: one.reads | other.reads, writes: one.writes | other.writes }
}

impl Pending {
    fn slot(&self, distance: usize) -> usize {
        (self.latest + PIPELINE_DEPTH + 1 - distance) % PIPELINE_DEPTH
    }

    /// Instructions that run in order also read in order, so among them only a write is waited for.
    pub fn waits(&self, access: Access, in_order: bool) -> Waits {
        let touched = access.reads | access.writes;
        let hinders = |&distance: &usize| {
            let earlier = &self.in_order[self.slot(distance)];
            earlier.writes.meets(touched) || !in_order && earlier.reads.meets(access.writes)
        };
        let distance = (1..=PIPELINE_DEPTH).find(hinders).map_or(0, |distance| FARTHEST.min(distance as u8));
        let mut waits = Waits { distance, ..Waits::default() };
        if self.any_token.writes.meets(touched) || self.any_token.reads.meets(access.writes) {
            for (token, earlier) in self.by_token.iter().enumerate() {
                waits.results |= Tokens::from(earlier.writes.meets(touched)) << token;
                waits.sources |= Tokens::from(earlier.reads.meets(access.writes)) << token;
            }
        }
        Waits { sources: waits.sources & !waits.results, ..waits }
    }

    /// The tokens whose instructions may not have written their results.
    pub fn results(&self) -> Tokens {
        (0..TOKENS)
            .filter(|&token| self.by_token[usize::from(token)].writes != Regs::default())
            .map(|token| 1 << token)
            .sum()
    }

    pub fn finish(&mut self, results: Tokens, sources: Tokens) {
        if results | sources != 0 {
            each(results).for_each(|token| self.by_token[usize::from(token)] = Access::default());
            each(sources).for_each(|token| self.by_token[usize::from(token)].reads = Regs::default());
            self.any_token = self.by_token.into_iter().fold(Access::default(), joined);
        }
    }

    pub fn start_in_order(&mut self, access: Access) {
        self.latest = (self.latest + 1) % PIPELINE_DEPTH;
        self.in_order[self.latest] = access;
    }

    pub fn start(&mut self, token: u8, access: Access) {
        self.by_token[usize::from(token)] = joined(self.by_token[usize::from(token)], access);
        self.any_token = joined(self.any_token, access);
    }

    pub fn is_free(&self, token: u8) -> bool {
        self.by_token[usize::from(token)] == Access::default()
    }

    /// Adds what is pending on another path, and says whether any of it was new.
    pub fn join(&mut self, other: &Self) -> bool {
        let mut grew = false;
        let mut add = |to: &mut Access, more: Access| grew |= core::mem::replace(to, joined(*to, more)) != *to;
        for distance in 1..=PIPELINE_DEPTH {
            let slot = self.slot(distance);
            add(&mut self.in_order[slot], other.in_order[other.slot(distance)]);
        }
        self.by_token.iter_mut().zip(other.by_token).for_each(|(to, more)| add(to, more));
        self.any_token = joined(self.any_token, other.any_token);
        grew
    }
}
