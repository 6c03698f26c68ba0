//! Reads inputs, and reads and writes a control shader's outputs.
//!
//! An index that steps evenly through slots becomes the slot operand, in the stages that have one. Any other index
//! selects among loads, or guards a store, for each value that it can have.

use super::{Leaf, Place};
use crate::binary::Operation;
use crate::error::Result;
use crate::memory::{Offset, Target};
use crate::module::{Flags, Number};
use crate::translator::Translator;
use smallvec::{SmallVec, smallvec};
use tepui_ir::{AluOp, Interpolation, Io, Op, SamplePoint, Slot, Stage, Value, Width};

/// The operands of an access, and how many slots they can reach.
#[derive(Clone, Copy)]
struct Reach {
    vertex: Value,
    slot: Value,
    span: u8,
}

/// The point at which an interpolation function asks for an input, with its operands.
type Request<'a> = Option<(SamplePoint, &'a [Value])>;

impl Leaf {
    fn numbered_slot(&self) -> Option<(bool, u32, u8)> {
        match self.place {
            Place::Slot(Slot::Location(number), component) => Some((false, number.into(), component)),
            Place::Slot(Slot::Patch(number), component) => Some((true, number.into(), component)),
            _ => None,
        }
    }

    fn interpolation(&self, request: Request) -> Option<Interpolation> {
        let declared = match self.flags {
            flags if flags.contains(Flags::SAMPLE) => SamplePoint::Sample,
            flags if flags.contains(Flags::CENTROID) => SamplePoint::Centroid,
            _ => SamplePoint::Center,
        };
        let is_flat = self.flags.contains(Flags::FLAT) || self.number != Number::Float || self.width == Width::W64;
        let (perspective, at) =
            (!self.flags.contains(Flags::NO_PERSPECTIVE), request.map_or(declared, |request| request.0));
        (!is_flat).then_some(Interpolation { perspective, at })
    }
}

impl Translator<'_> {
    /// Loads `count` scalars into the list, or stores those from `source` on.
    pub fn transfer_interface(
        &mut self,
        variable: u32,
        vertex: Value,
        offset: Offset,
        count: u32,
        source: Option<usize>,
    ) -> Result {
        let declared = &self.interface.variables[variable as usize];
        let (first, is_output) = (declared.leaves.start, declared.is_output);
        require!(is_output || source.is_none(), "an input cannot be written");
        for index in 0..count as usize {
            let (offset, reach) = self.reach(first + index, vertex, offset)?;
            match source {
                Some(source) => self.store_leaf(first + index, offset, reach, self.scalars[source + index]),
                None => {
                    let leaf = |t: &Self, at| t.interface.leaves[first + index + at as usize];
                    let value = self.choose(offset, |t, at| Ok(t.load_leaf(leaf(t, at), reach, is_output, None)))?;
                    self.scalars.push(value);
                }
            }
        }
        Ok(())
    }

    /// Moves the dynamic part of an offset from leaf `first` into the slot operand, if it can be.
    fn reach(&mut self, first: usize, vertex: Value, offset: Offset) -> Result<(Offset, Reach)> {
        self.charge(offset.count as usize)?;
        self.check_size()?;
        let is_indexable = !matches!(self.shader.stage, Stage::Vertex | Stage::Fragment);
        Ok(match offset.dynamic.filter(|_| is_indexable).zip(self.slot_stride(first, offset)) {
            Some((dynamic, stride)) => {
                let (slot, span) = (self.multiply(dynamic, stride.into()), (offset.count - 1) * stride + 1);
                (Offset { constant: offset.constant, ..Offset::default() }, Reach { vertex, slot, span: span as u8 })
            }
            None => (offset, Reach { vertex, slot: self.b.u32(0), span: 1 }),
        })
    }

    fn slot_stride(&self, first: usize, offset: Offset) -> Option<u32> {
        let mut slots = offset.candidates().map(|(_, at)| self.interface.leaves[first + at as usize].numbered_slot());
        let ((is_patch, start, component), (_, second, _)) = (slots.next()??, slots.clone().next()??);
        let stride = second.checked_sub(start).filter(|&stride| stride > 0)?;
        slots
            .zip(1..)
            .all(|(slot, index)| slot == Some((is_patch, start + index * stride, component)))
            .then_some(stride)
    }

    fn load_leaf(&mut self, leaf: Leaf, reach: Reach, is_output: bool, request: Request) -> Value {
        let interpolation = leaf.interpolation(request).filter(|_| self.shader.stage == Stage::Fragment);
        let mut word = |index: u8| match leaf.place {
            Place::Slot(slot, component) => {
                let io = Io { slot, component: component + index, span: reach.span };
                match interpolation {
                    Some(how) => {
                        self.b.emit(Op::Interpolate(io, how), Width::W32, request.map_or(&[], |request| request.1))
                    }
                    None if is_output => self.b.emit(Op::LoadOutput(io), Width::W32, &[reach.vertex, reach.slot]),
                    None => self.b.emit(Op::LoadInput(io), Width::W32, &[reach.vertex, reach.slot]),
                }
            }
            Place::System(built_in, component) if index == 0 => self.built_in_value(built_in, component),
            Place::System(..) => self.b.u32(0),
            Place::Absent => self.b.undef(Width::W32),
        };
        if leaf.width == Width::W64 {
            let words = [word(0), word(1)];
            return self.b.alu(AluOp::Pack, words);
        }
        let word = word(0);
        self.b.convert(leaf.number.resizing(), leaf.width, word)
    }

    /// The components that an output's scalar becomes.
    pub(super) fn components(&mut self, leaf: Leaf, value: Value) -> SmallVec<[(Io, Value); 2]> {
        let Place::Slot(slot, component) = leaf.place else { return SmallVec::new() };
        let io = |index: u8| Io { slot, component: component + index, span: 1 };
        if leaf.width == Width::W64 {
            let low = self.b.convert(AluOp::UConvert, Width::W32, value);
            smallvec![(io(0), low), (io(1), self.b.alu(AluOp::UnpackHigh, [value]))]
        } else {
            smallvec![(io(0), self.b.convert(leaf.number.resizing(), Width::W32, value))]
        }
    }

    fn store_leaf(&mut self, first: usize, offset: Offset, reach: Reach, value: Value) {
        for (index, at) in offset.candidates() {
            let leaf = self.interface.leaves[first + at as usize];
            if leaf.width != self.b.width(value) || matches!(self.b.func()[value].op, Op::Undef) {
                continue;
            }
            let components = self.components(leaf, value);
            let is_chosen = match offset.dynamic {
                Some(dynamic) => self.b.alu_imm(AluOp::IEq, dynamic, index.into()),
                None => self.b.bool(true),
            };
            self.b.if_then(is_chosen, |b| {
                for (io, word) in components {
                    b.effect(Op::StoreOutput(Io { span: reach.span, ..io }), &[reach.vertex, reach.slot, word]);
                }
            });
        }
    }

    /// `interpolateAtCentroid` and its kin.
    pub fn interpolate(&mut self, operation: Operation, at: SamplePoint) -> Result {
        self.require_stage(Stage::Fragment)?;
        let pointer = self.pointer(operation.args.get(0)?)?;
        let Target::Interface { variable, vertex: Some(vertex) } = pointer.target else {
            return Err(invalid!("only an input can be interpolated"));
        };
        let args: SmallVec<[Value; 2]> = match at {
            SamplePoint::AtSample => smallvec![self.word(operation.args.get(1)?)?],
            SamplePoint::AtOffset => self.coordinates(operation.args.get(1)?, 2, true)?.iter().copied().collect(),
            _ => SmallVec::new(),
        };
        require!(self.module[pointer.pointee].is_vector_or_scalar(), "only a scalar or a vector can be interpolated");
        let (first, reach) =
            (self.interface.variables[variable as usize].leaves.start, Reach { vertex, slot: vertex, span: 1 });
        let mut values = SmallVec::<[Value; 4]>::new();
        for index in 0..self.module[pointer.pointee].scalars as usize {
            let leaf = |t: &Self, offset| t.interface.leaves[first + index + offset as usize];
            values.push(self.choose(pointer.offset, |t, offset| {
                Ok(t.load_leaf(leaf(t, offset), reach, false, Some((at, &args))))
            })?);
        }
        self.result(operation, &values)
    }
}
