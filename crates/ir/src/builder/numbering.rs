//! Finds the visible instruction that equals a new one.
//!
//! Arithmetic is not hashed. Each value lists the instructions whose newest operand it is, and a new value has few
//! readers, which were made just before and are still in the cache. Only what overflows such a list, and the
//! constants and the other ops, go into a table.

use super::{Builder, OUTERMOST, Scope};
use crate::{Func, Op, Type, Value, Width};
use alloc::vec::Vec;
use core::hash::BuildHasher;
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use hashbrown::{DefaultHashBuilder, HashTable};

const LONGEST_LIST: usize = 8;
/// Words below this are found by their number.
const SMALL_WORDS: usize = 64;

#[derive(Clone, Copy)]
struct Record {
    scope: Scope,
    last_reader: PackedOption<Value>,
    /// In the list that it is in itself.
    earlier_reader: PackedOption<Value>,
}

pub(super) struct Numbering {
    records: Vec<Record>,
    table: HashTable<Value>,
    hasher: DefaultHashBuilder,
    small_words: [PackedOption<Value>; SMALL_WORDS],
    truths: [PackedOption<Value>; 2],
    /// By the logarithm of the width.
    undefined: [PackedOption<Value>; 7],
}

impl Numbering {
    pub(super) fn with_capacity(values: usize) -> Self {
        Self {
            records: Vec::with_capacity(values),
            table: HashTable::with_capacity(values / 4),
            hasher: DefaultHashBuilder::default(),
            small_words: [None.into(); SMALL_WORDS],
            truths: [None.into(); 2],
            undefined: [None.into(); 7],
        }
    }
}

#[inline]
fn hash(hasher: &DefaultHashBuilder, op: &Op, ty: Type, args: &[Value]) -> u64 {
    match op {
        Op::Const(bits) => hasher.hash_one(bits.wrapping_add(ty.width as u64)),
        _ => hasher.hash_one((op, args)),
    }
}

#[inline]
fn equals(func: &Func, known: Value, op: Op, ty: Type, args: &[Value]) -> bool {
    let same_op = match (func[known].op, op) {
        (Op::Alu(a), Op::Alu(b)) => a == b,
        (Op::Extract(a), Op::Extract(b)) => a == b,
        (Op::Const(a), Op::Const(b)) => a == b,
        (Op::Alu(_) | Op::Extract(_) | Op::Const(_), _) => false,
        (a, b) => a == b,
    };
    // Equal ops have equally many operands.
    same_op && func[known].ty == ty && func.args(known).iter().zip(args).all(|(a, b)| a == b)
}

impl Builder {
    #[inline]
    pub fn constant(&mut self, width: Width, bits: u64) -> Value {
        let bits = bits & width.mask();
        match self.small_constant(width, bits).and_then(|known| known.expand()) {
            Some(known) => known,
            None => self.find_or_make_constant(width, bits),
        }
    }

    #[inline]
    fn small_constant(&mut self, width: Width, bits: u64) -> Option<&mut PackedOption<Value>> {
        match width {
            Width::W32 => self.numbering.small_words.get_mut(bits as usize),
            Width::W1 => self.numbering.truths.get_mut(bits as usize),
            _ => None,
        }
    }

    fn find_or_make_constant(&mut self, width: Width, bits: u64) -> Value {
        let next = Value::new(self.func.value_count());
        match self.small_constant(width, bits) {
            Some(slot) => *slot = next.into(),
            None => return self.number_by_hash(Op::Const(bits), width.into(), &[]),
        }
        self.make(Op::Const(bits), width.into(), &[], OUTERMOST)
    }

    #[inline]
    pub fn undef(&mut self, width: Width) -> Value {
        let slot = width.bits().ilog2() as usize;
        self.numbering.undefined[slot].expand().unwrap_or_else(|| {
            let value = self.make(Op::Undef, width.into(), &[], OUTERMOST);
            self.numbering.undefined[slot] = value.into();
            value
        })
    }

    #[inline]
    pub(super) fn make(&mut self, op: Op, ty: Type, args: &[Value], scope: Scope) -> Value {
        self.numbering.records.push(Record { scope, last_reader: None.into(), earlier_reader: None.into() });
        self.func.make_at(self.line, op, ty, self.exact && matches!(op, Op::Alu(_)), args)
    }

    #[inline]
    pub(super) fn is_visible(&self, value: Value) -> bool {
        self.scope_is_open[self.numbering.records[value.index()].scope.0 as usize]
    }

    fn reuse(&mut self, known: Value) -> Value {
        let inst = &mut self.func[known];
        inst.exact |= self.exact && matches!(inst.op, Op::Alu(_));
        known
    }

    /// The visible instruction that equals this one, made if there is none. It has at least one operand.
    #[inline]
    pub(super) fn number_by_reader(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let newest = args.iter().fold(0, |newest, arg| arg.index().max(newest));
        // Readers in closed scopes are all later than those in open ones, so the list is a stack.
        let mut last = self.numbering.records[newest].last_reader;
        while let Some(closed) = last.expand().filter(|&reader| !self.is_visible(reader)) {
            last = self.numbering.records[closed.index()].earlier_reader;
        }
        self.numbering.records[newest].last_reader = last;
        let (mut next, mut length) = (last, 0);
        while let Some(reader) = next.expand() {
            if equals(&self.func, reader, op, ty, args) {
                return self.reuse(reader);
            }
            (next, length) = (self.numbering.records[reader.index()].earlier_reader, length + 1);
        }
        if length == LONGEST_LIST {
            return self.number_by_hash(op, ty, args);
        }
        let value = self.append(op, ty, args);
        self.numbering.records[value.index()].earlier_reader = last;
        self.numbering.records[newest].last_reader = value.into();
        value
    }

    /// As [`Self::number_by_reader`], for any op.
    pub(super) fn number_by_hash(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let key = hash(&self.numbering.hasher, &op, ty, args);
        if let Some(&known) = self.numbering.table.find(key, |&other| equals(&self.func, other, op, ty, args)) {
            if self.is_visible(known) {
                return self.reuse(known);
            }
            self.numbering
                .table
                .find_entry(key, |&other| other == known)
                .into_iter()
                .for_each(|entry| _ = entry.remove());
        }
        let value =
            if matches!(op, Op::Const(_)) { self.make(op, ty, args, OUTERMOST) } else { self.append(op, ty, args) };
        let (func, Numbering { table, hasher, .. }) = (&self.func, &mut self.numbering);
        table.insert_unique(key, value, |&other| hash(hasher, &func[other].op, func[other].ty, func.args(other)));
        value
    }
}
