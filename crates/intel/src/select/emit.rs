//! Makes virtual registers, and the instructions between them.

use super::Selector;
use super::uses::Takes;
use super::val::{HALF, Home, Val, natural_size};
use crate::mir::{Class, Form, Mir, VReg, VRegInfo};
use tepui_ir::{Value, Width};
use tepui_isa::{GRF_BYTES, Inst, Opcode, Src, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    pub first: u8,
    pub count: u8,
    pub masked: bool,
}

impl Lanes {
    pub const ONE: Self = Self::unmasked(1);
    /// The dwords of one register.
    pub const REGISTER: Self = Self::unmasked(8);

    pub const fn unmasked(count: u8) -> Self {
        Self { first: 0, count, masked: false }
    }

    /// In runs of at most `most`.
    pub fn slices(self, most: u8) -> impl Iterator<Item = Self> {
        let count = self.count.min(most);
        (self.first..self.first + self.count).step_by(count.into()).map(move |first| Self { first, count, ..self })
    }
}

/// The instructions, one for each half, that an operation has just become.
pub struct Emitted<'a>(pub &'a mut [Mir]);

impl Emitted<'_> {
    pub fn with(self, change: impl Fn(Inst) -> Inst) -> Self {
        self.0.iter_mut().for_each(|mir| mir.inst = change(mir.inst));
        self
    }

    pub fn form(self, form: Form) -> Self {
        self.0.iter_mut().for_each(|mir| mir.form = form);
        self
    }
}

impl Selector<'_> {
    pub fn all_lanes(&self) -> Lanes {
        Lanes { first: 0, count: self.simd, masked: true }
    }

    pub fn lanes_of(&self, dst: Val) -> Lanes {
        if dst.is_uniform() { Lanes::ONE } else { self.all_lanes() }
    }

    /// A new place with lanes `pitch` bytes apart.
    pub fn per_lane(&mut self, ty: Type, pitch: u8) -> Val {
        let bytes = u32::from(self.simd.min(HALF)) * u32::from(pitch);
        let first = self.code.vreg(Class::Lanes, bytes);
        if self.simd <= HALF {
            return Val::new(Home::Whole(first), ty, pitch);
        }
        self.code.vreg(Class::Lanes, bytes);
        Val::new(Home::Halves(first), ty, pitch)
    }

    pub fn fresh(&mut self, uniform: bool, ty: Type, pitch: u8) -> Val {
        match uniform {
            true => Val::new(Home::Whole(self.code.vreg(Class::Scalar, pitch.max(4).into())), ty, 0),
            false => self.per_lane(ty, pitch),
        }
    }

    /// A new place with the lanes of `like`, and no gaps.
    pub fn temporary(&mut self, like: Val, ty: Type) -> Val {
        self.fresh(like.is_uniform(), ty, ty.size() as u8)
    }

    /// New whole registers, filled with elements of `ty`.
    pub fn block(&mut self, bytes: u32, ty: Type) -> Val {
        Val::new(Home::Whole(self.code.vreg(Class::Block, bytes)), ty, ty.size() as u8)
    }

    fn arriving(&mut self, first: u32, registers: u32) -> VReg {
        let bytes = (registers * GRF_BYTES) as u16;
        self.code.vregs.push(VRegInfo { class: Class::Block, bytes, arrives_in: Some(first as u8) })
    }

    /// Some registers of the thread's payload, as dwords. They must be asked for in the same pieces each time.
    pub fn payload(&mut self, first: u32, registers: u32) -> Val {
        let vreg = self.payload_vregs[first as usize].unwrap_or_else(|| self.arriving(first, registers));
        self.payload_vregs[first as usize] = Some(vreg);
        Val::new(Home::Whole(vreg), Type::UD, 4)
    }

    /// The same for something that each half has, `distance` registers apart.
    pub fn payload_halves(&mut self, first: u32, registers: u32, distance: u32) -> Val {
        let is_new = self.payload_vregs[first as usize].is_none();
        let val = self.payload(first, registers);
        let (Home::Whole(vreg), true) = (val.home, self.simd > HALF) else { return val };
        if is_new {
            self.arriving(first + distance, registers);
        }
        Val { home: Home::Halves(vreg), ..val }
    }

    /// A dword of `r0`.
    pub fn thread_header(&mut self, dword: u8) -> Val {
        self.payload(0, 1).of_lane(dword)
    }

    /// Runs in the lanes that `dst` has.
    pub fn emit(&mut self, op: Opcode, dst: Val, sources: &[Val]) -> Emitted<'_> {
        self.emit_for(self.lanes_of(dst), op, dst, sources)
    }

    pub fn emit_for(&mut self, lanes: Lanes, op: Opcode, dst: Val, sources: &[Val]) -> Emitted<'_> {
        let start = self.code.insts.len();
        if dst.ty.size() == 8 && !self.target().has_64bit_types() {
            // Only moves are left of 64 bits.
            for offset in [0, 4] {
                let sources = [&[sources[0].field(offset, Type::UD)], &sources[1..]].concat();
                self.emit_for(lanes, op, dst.field(offset, Type::UD), &sources);
            }
            return Emitted(&mut self.code.insts[start..]);
        }
        for Lanes { first, count, masked } in lanes.slices(HALF) {
            let dst = dst.starting_at(first);
            let inst = Inst { group: first, no_mask: !masked, ..Inst::new(op, count, dst.as_dst(), &[]) };
            let mut mir = Mir { dst: dst.vreg(), ..Mir::bare(inst) };
            for (index, source) in sources.iter().enumerate() {
                let source = source.starting_at(first);
                (mir.inst.src[index], mir.src[index]) = (source.as_src(count), source.vreg());
            }
            if !masked {
                self.keep_apart(dst);
            }
            self.code.insts.push(mir);
        }
        Emitted(&mut self.code.insts[start..])
    }

    /// Keeps a place from sharing registers with what other lanes need.
    pub fn keep_apart(&mut self, val: Val) {
        if let Some(info) = val.vreg().map(|vreg| &mut self.code.vregs[vreg]).filter(|info| info.class == Class::Lanes)
        {
            info.class = Class::Block;
        }
    }

    /// Computes into a new place with the lanes of the widest source.
    pub fn compute(&mut self, op: Opcode, ty: Type, sources: &[Val]) -> Val {
        let dst = self.fresh(sources.iter().all(|source| source.is_uniform()), ty, ty.size() as u8);
        self.emit(op, dst, sources);
        dst
    }

    /// A `mov` that applies any modifier.
    pub fn copy_for(&mut self, lanes: Lanes, dst: Val, source: Val) -> Emitted<'_> {
        match source.inverts {
            true => self.emit_for(lanes, Opcode::Not, dst, &[source.inverted()]),
            false => self.emit_for(lanes, Opcode::Mov, dst, &[source]),
        }
    }

    /// A copy of `val`, a value of `width`, without modifiers or gaps.
    pub fn materialize(&mut self, val: Val, width: Width, uniform: bool) -> Val {
        let size = natural_size(width);
        let is_float = val.ty.is_float() && (val.is_modified() || val.ty.size() < width.bytes());
        let ty = if is_float { Type::float(size.into()) } else { Type::int(size.into(), val.ty.is_signed()) };
        let source = if is_float || !val.ty.is_float() { val } else { val.typed(ty) };
        let dst = self.fresh(uniform, ty, size);
        self.copy_for(self.lanes_of(dst), dst, source);
        dst
    }

    /// The forms that an instruction must take to read `val`, a value of `width`.
    pub fn forms(val: Val, width: Width) -> Takes {
        let modifier = match (val.is_modified(), val.inverts, val.ty.is_float()) {
            (false, ..) => Takes::PLAIN,
            (true, true, _) => Takes::INVERSION,
            (true, false, true) => Takes::FLOAT_MODIFIER,
            (true, false, false) => Takes::INTEGER_MODIFIER,
        };
        let extension = match (val.ty.size() < width.bytes(), val.ty.is_float()) {
            (false, _) => Takes::PLAIN,
            (true, true) => Takes::HALF_FLOAT,
            (true, false) => Takes::EXTENSION,
        };
        modifier | extension | if val.pitch > natural_size(width) { Takes::STRIDE } else { Takes::PLAIN }
    }

    /// `value` as an operand of type `ty`, in one of the forms `takes`. Conditions keep their own signed type.
    pub fn read(&mut self, value: Value, ty: Type, takes: Takes) -> Val {
        let (mut val, width) = (self.val(value), self.func.width(value));
        let forms = Self::forms(val, width);
        if !takes.includes(forms) {
            val = self.materialize(val, width, val.is_uniform());
        } else if val.ty.size() < width.bytes() || val.is_modified() && !val.inverts {
            return val;
        }
        if width == Width::W1 { val } else { val.typed(ty) }
    }

    /// The bits of `value`, as unsigned.
    pub fn raw(&mut self, value: Value) -> Val {
        self.read(value, Type::int(self.func.width(value).bytes(), false), Takes::STRIDE)
    }

    /// `val` in a register. Constants are scalars, made once and outside of all loops.
    pub fn in_register(&mut self, val: Val) -> Val {
        let Home::Imm(bits) = val.home else { return val };
        let sign = u64::from(val.ty.is_float()) << (8 * val.ty.size() - 1);
        if let Some(opposite) =
            self.constants.find(bits ^ sign, &self.scopes).filter(|_| sign != 0 && bits & !sign != 0)
        {
            return opposite.typed(val.ty).negated();
        }
        self.constants
            .find(bits, &self.scopes)
            .filter(|it| it.ty.size() >= val.ty.size())
            .unwrap_or_else(|| self.make_constant(bits, val.ty))
            .typed(val.ty)
    }

    /// One 64-bit move makes two smaller constants.
    fn make_constant(&mut self, bits: u64, ty: Type) -> Val {
        let (scope, hoist_to) = self.scopes.outside_loops();
        let is_small = ty.size() <= 4 && self.target().has_64bit_types();
        if let Some(half) = self.constants.half_used.take_if(|half| is_small && self.scopes.is_open(half.scope)) {
            let mir =
                if half.is_hoisted { &mut self.code.hoisted[half.index].1 } else { &mut self.code.insts[half.index] };
            mir.inst.dst.ty = Type::UQ;
            mir.inst.src[0] = Src::imm(Type::UQ, mir.inst.src[0].imm | bits << 32);
            self.code.vregs[half.vreg].bytes = 8;
            return self.constants.remember(
                bits,
                Val::new(Home::Whole(half.vreg), Type::UD, 0).field(4, Type::UD),
                half.scope,
            );
        }
        let raw = Type::int(ty.size().max(4), false);
        let dst = self.fresh(true, raw, raw.size() as u8);
        self.emit(Opcode::Mov, dst, &[Val::imm(raw, bits)]);
        if let Some(position) = hoist_to {
            self.code.hoisted.extend(self.code.insts.pop().map(|mir| (position, mir)));
        }
        if let Some(vreg) = dst.vreg().filter(|_| is_small && self.job.options.optimize) {
            let index = if hoist_to.is_some() { self.code.hoisted.len() } else { self.code.insts.len() } - 1;
            self.constants.half_used =
                Some(super::scopes::HalfUsed { vreg, index, is_hoisted: hoist_to.is_some(), scope });
        }
        self.constants.remember(bits, dst, scope)
    }
}
