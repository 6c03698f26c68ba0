//! What selection has made and can use again, for as long as it dominates.

use super::val::Val;
use crate::mir::VReg;
use alloc::vec;
use alloc::vec::Vec;
use core::hash::Hash;
use hashbrown::HashMap;

/// The code between two brackets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scope(u32);

pub struct Scopes {
    is_open: Vec<bool>,
    nest: Vec<Scope>,
    loops: usize,
    /// The scope around the outermost open loop, and the position before that loop.
    before_loops: Option<(Scope, usize)>,
}

impl Scopes {
    pub fn new() -> Self {
        Self { is_open: vec![true], nest: Vec::new(), loops: 0, before_loops: None }
    }

    pub fn current(&self) -> Scope {
        self.nest.last().copied().unwrap_or(Scope(0))
    }

    pub fn is_open(&self, scope: Scope) -> bool {
        self.is_open[scope.0 as usize]
    }

    pub fn is_outermost(&self) -> bool {
        self.nest.is_empty()
    }

    pub fn in_loop(&self) -> bool {
        self.loops > 0
    }

    /// The innermost scope that is in no loop, and the position at its end unless that is the current one.
    pub fn outside_loops(&self) -> (Scope, Option<usize>) {
        self.before_loops.map_or((self.current(), None), |(scope, position)| (scope, Some(position)))
    }

    pub fn open(&mut self) {
        self.nest.push(Scope(self.is_open.len() as u32));
        self.is_open.push(true);
    }

    pub fn close(&mut self) {
        self.nest.pop().into_iter().for_each(|scope| self.is_open[scope.0 as usize] = false);
    }

    pub fn open_loop(&mut self, position: usize) {
        self.before_loops.get_or_insert((self.nest.last().copied().unwrap_or(Scope(0)), position));
        self.loops += 1;
        self.open();
    }

    pub fn close_loop(&mut self) {
        self.close();
        self.loops -= 1;
        self.before_loops.take_if(|_| self.loops == 0);
    }
}

pub struct Cache<K, V>(HashMap<K, (V, Scope)>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Hash + Eq, V: Copy> Cache<K, V> {
    pub fn find(&self, key: &K, scopes: &Scopes) -> Option<V> {
        self.0.get(key).filter(|entry| scopes.is_open(entry.1)).map(|entry| entry.0)
    }

    pub fn remember(&mut self, key: K, value: V, scope: Scope) -> V {
        self.0.insert(key, (value, scope));
        value
    }

    pub fn retain(&mut self, keep: impl Fn(&K) -> bool) {
        self.0.retain(|key, _| keep(key));
    }
}

/// A cache of the last few entries, each of which keeps a register from other uses.
pub struct Recent<K> {
    entries: Vec<(K, Val, Scope)>,
    capacity: usize,
}

impl<K: PartialEq> Recent<K> {
    pub fn new(capacity: usize) -> Self {
        Self { entries: Vec::new(), capacity }
    }

    pub fn find(&mut self, key: &K, scopes: &Scopes) -> Option<Val> {
        let index = self.entries.iter().position(|entry| entry.0 == *key && scopes.is_open(entry.2))?;
        self.entries[..=index].rotate_right(1);
        Some(self.entries[0].1)
    }

    pub fn remember(&mut self, key: K, val: Val, scope: Scope) -> Val {
        self.entries.insert(0, (key, val, scope));
        self.entries.truncate(self.capacity);
        val
    }
}

/// The move of a 32-bit constant, which can take a second one along.
#[derive(Clone, Copy)]
pub struct HalfUsed {
    pub vreg: VReg,
    /// Among the instructions, or the hoisted ones.
    pub index: usize,
    pub is_hoisted: bool,
    pub scope: Scope,
}

#[derive(Default)]
pub struct Constants {
    by_bits: Cache<u64, Val>,
    pub half_used: Option<HalfUsed>,
}

impl Constants {
    pub fn find(&self, bits: u64, scopes: &Scopes) -> Option<Val> {
        self.by_bits.find(&bits, scopes)
    }

    pub fn remember(&mut self, bits: u64, val: Val, scope: Scope) -> Val {
        self.by_bits.remember(bits, val, scope)
    }
}
