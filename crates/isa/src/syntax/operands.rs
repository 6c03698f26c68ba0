//! From text to operands.

use super::cursor::{Cursor, Parsed};
use super::{CHANNELS, REGISTER_NAMES, number};
use crate::{Class, Desc, Dst, Flag, GRF_BYTES, Inst, Reg, Region, Src, Swizzle, Target, Type};

const ELEMENTS: &str = "a number of elements";

fn register_named(word: &str) -> Option<Reg> {
    match word.strip_prefix('r') {
        Some(number) => number.parse().ok().map(Reg::Grf),
        None => REGISTER_NAMES.iter().find(|row| row.1 == word).map(|row| row.0),
    }
}

fn channel(letter: char) -> Option<u8> {
    CHANNELS.iter().position(|&name| name == letter).map(|index| index as u8)
}

impl Cursor<'_> {
    pub fn flag(&mut self) -> Parsed<Flag> {
        let number =
            self.word("a flag register, `f0` or `f1`", |word| ["f0", "f1"].iter().position(|&name| name == word))?;
        let half = if self.at_subregister() && self.eat(".") {
            self.word("0 or 1", |word| ["0", "1"].iter().position(|&name| name == word))?
        } else {
            0
        };
        Ok(Flag((2 * number + half) as u8))
    }

    fn at_subregister(&self) -> bool {
        self.rest().strip_prefix('.').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    }

    /// A register and a subregister, counted in elements.
    fn register(&mut self) -> Parsed<(Reg, u8)> {
        if self.eat("r[") {
            self.expect("a0")?;
            let subreg = if self.eat(".") { self.unsigned("a word of a0")? } else { 0 };
            let has_offset = self.eat(",") || self.eat("+") || self.rest().starts_with('-');
            let offset = if has_offset { self.signed("an offset in bytes")? } else { 0 };
            self.expect("]")?;
            return Ok((Reg::Indirect { subreg, offset }, 0));
        }
        let reg = self.word("a register", register_named)?;
        Ok((reg, if self.at_subregister() && self.eat(".") { self.unsigned("a subregister")? } else { 0 }))
    }

    fn ty(&mut self) -> Parsed<Type> {
        if !self.eat(":") {
            return Err(self.expected("a type, such as `:f`"));
        }
        self.word("a type, such as `f` or `ud`", |word| Type::from_name(&word.to_ascii_lowercase()))
    }

    /// The byte offset of a subregister of the operand that began at `start`.
    fn offset(&self, start: usize, subregister: u8, ty: Type) -> Parsed<u8> {
        let (offset, count) = (u32::from(subregister) * ty.size(), GRF_BYTES / ty.size());
        if offset >= GRF_BYTES {
            return Err(self.wrong(start, format_args!("a register holds only {count} elements of type `{ty}`")));
        }
        Ok(offset as u8)
    }

    pub fn dst(&mut self) -> Parsed<Dst> {
        let start = self.position();
        let (reg, subregister) = self.register()?;
        let (mut stride, mut write_mask) = (1, Dst::XYZW);
        if self.eat("<") {
            stride = self.unsigned(ELEMENTS)?;
            self.expect(">")?;
        }
        if self.eat(".") {
            let mask = |word: &str| word.chars().try_fold(0, |mask, letter| Some(mask | 1 << channel(letter)?));
            write_mask = if self.rest().starts_with(':') { 0 } else { self.word("some of `xyzw`", mask)? };
        }
        let ty = self.ty()?;
        Ok(Dst { reg, offset: self.offset(start, subregister, ty)?, ty, stride, write_mask })
    }

    /// A source of `inst`. One of three may have a shortened region.
    pub fn src(&mut self, target: Target, inst: &Inst) -> Parsed<Src> {
        let (exec_size, ternary) = (inst.exec_size, inst.op.class() == Class::Ternary);
        let start = self.position();
        let inverted = self.eat("~");
        let negate = inverted || self.eat("-");
        let abs = self.eat("(abs)");
        let word = self.peek_word();
        if word.starts_with(|c: char| c.is_ascii_digit()) || ["inf", "nan", "qnan", "snan"].contains(&word) {
            let (literal, ty) = (self.literal(), self.ty()?);
            let bits = number::read(ty, literal, negate && !inverted).map_err(|why| self.wrong(start, why))?;
            return Ok(Src { abs, ..Src::imm(ty, if inverted { !bits } else { bits }) });
        }
        let (reg, subregister) = self.register()?;
        let region = if self.eat("<") { Some(self.region(ternary)?) } else { None };
        let swizzle = if self.eat(".") { self.swizzle()? } else { Swizzle::XYZW };
        let ty = self.ty()?;
        let offset = self.offset(start, subregister, ty)?;
        let mut region = region.unwrap_or(if exec_size > 1 { Region::new(1, 1, 0) } else { Region::SCALAR });
        if let Some(stride) = region.stride(exec_size).filter(|_| ternary && target.has_align16()) {
            // Only the stride is encoded: give the region that decoding gives.
            region = Region::strided(stride, exec_size, ty, offset);
        }
        Ok(Src { negate, abs, swizzle, ..Src::new(reg, offset, ty, region) })
    }

    /// What follows a `<`.
    fn region(&mut self, ternary: bool) -> Parsed<Region> {
        let first = self.word(ELEMENTS, |word| word.parse().ok().filter(|&count| count != Region::ADDRESS_PER_ROW))?;
        let region = if self.eat(",") {
            Region::new(Region::ADDRESS_PER_ROW, first, self.unsigned(ELEMENTS)?)
        } else if ternary && self.rest().starts_with('>') {
            Region::new(first, 1, 0)
        } else {
            self.expect(";")?;
            let second = self.unsigned(ELEMENTS)?;
            if ternary && self.rest().starts_with('>') {
                Region::from_strides(first, second)
            } else {
                self.expect(",")?;
                Region::new(first, second, self.unsigned(ELEMENTS)?)
            }
        };
        self.expect(">")?;
        Ok(region)
    }

    fn swizzle(&mut self) -> Parsed<Swizzle> {
        self.word("four of `xyzw`", |word| {
            let bits = word.chars().rev().try_fold(0u8, |bits, letter| Some(bits << 2 | channel(letter)?));
            bits.filter(|_| word.len() == 4).map(Swizzle)
        })
    }

    /// An operand of a send. Its region and its type may be left out, and the region means nothing.
    pub fn message_registers(&mut self) -> Parsed<(Reg, u8, Type)> {
        let start = self.position();
        let (reg, subregister) = self.register()?;
        if self.eat("<") {
            self.region(true)?;
        }
        let ty = if self.rest().starts_with(':') { self.ty()? } else { Type::UD };
        Ok((reg, self.offset(start, subregister, ty)?, ty))
    }

    /// The source of `sync`: `null`, a mask of tokens, or a list of them as in `($1,$3)`.
    pub fn tokens(&mut self) -> Parsed<Src> {
        if self.eat("null") {
            return Ok(Src::NULL);
        }
        let mut mask = 0;
        if self.eat("(") {
            while !self.eat(")") {
                self.expect("$")?;
                mask |= 1
                    << self.word("a token from 0 to 15", |word| word.parse().ok().filter(|&token: &u8| token < 16))?;
                self.eat(",");
            }
        } else {
            mask = self.unsigned::<u32>("`null`, or a mask of tokens")?;
            self.eat(":ud");
        }
        Ok(Src::imm(Type::UD, mask.into()))
    }

    pub fn descriptor(&mut self) -> Parsed<Desc> {
        let desc = if self.eat("a0.") {
            Desc::Address(self.unsigned("a dword of a0")?)
        } else {
            Desc::Imm(self.unsigned("a descriptor: 32 bits, or a dword of a0")?)
        };
        if self.rest().starts_with(':') {
            self.ty()?;
        }
        Ok(desc)
    }
}
