//! From one line of text to an instruction.

use alloc::collections::BTreeMap;
use alloc::format;
use core::ops::Range;

use super::cursor::{Cursor, Parsed};
use super::{Compaction, END_OF_THREAD, Place, SyntaxError, has_unified_send, sfid_suffix, token_suffix};
use crate::{AccessMode, COMPACT_BYTES, Class, CondMod, Desc, Detail, Dst, Inst, MathFn, NATIVE_BYTES, Opcode};
use crate::{PredMode, Predicate, Region, Scoreboard, SendInfo, Sfid, Src, SyncFn, Target, ThreadControl, TokenUse};
use crate::{compact, encode};

/// An instruction whose labels are still names.
pub struct Statement<'a> {
    target: Target,
    inst: Inst,
    pub place: Place,
    /// Of the JIP and the UIP, each with its place.
    labels: [Option<(&'a str, Range<usize>)>; 2],
    compacted: Option<bool>,
}

impl<'a> Cursor<'a> {
    pub fn label_definition(&mut self) -> Option<&'a str> {
        let mut after = self.clone();
        let label = after.word("a label", Some).ok().filter(|_| after.eat(":"))?;
        *self = after;
        Some(label)
    }
}

impl<'a> Statement<'a> {
    pub fn parse(target: Target, text: &mut Cursor<'a>) -> Parsed<Self> {
        let start = text.position();
        let mut this = Self { target, inst: Inst::NOP, place: Place::default(), labels: [None, None], compacted: None };
        if text.eat("(") {
            this.predicate(text)?;
        }
        this.opcode(text)?;
        this.channels(text)?;
        match this.inst.op.class() {
            Class::Send => this.send(text)?,
            Class::Jump | Class::JumpWithUip => this.jump(text)?,
            _ if this.inst.op == Opcode::Sync => this.inst.src[0] = text.tokens()?,
            _ => this.operands(text)?,
        }
        if text.eat("{") {
            this.options(text)?;
        }
        this.place.whole = text.since(start);
        if text.rest().is_empty() || text.eat("\n") || text.eat(";") {
            Ok(this)
        } else {
            Err(text.expected("the end of the instruction"))
        }
    }

    fn predicate(&mut self, text: &mut Cursor) -> Parsed<()> {
        self.inst.no_mask = text.eat("W");
        if !self.inst.no_mask || text.eat("&") {
            let invert = text.eat("~");
            self.inst.flag = text.flag()?;
            let grouped = text.eat(".").then(|| text.word("a group, such as `any8h`", PredMode::from_name));
            self.inst.predicate = Some(Predicate { mode: grouped.unwrap_or(Ok(PredMode::Normal))?, invert });
        }
        text.expect(")")
    }

    fn opcode(&mut self, text: &mut Cursor) -> Parsed<()> {
        self.inst.op = text.word("an opcode", Opcode::from_name)?;
        let suffixed = matches!(self.inst.op, Opcode::Send | Opcode::Sendc) && has_unified_send(self.target);
        if suffixed || matches!(self.inst.op, Opcode::Math | Opcode::Sync) {
            text.expect(".")?;
            self.inst.detail = match self.inst.op {
                Opcode::Math => Detail::Math(text.word("a math function, such as `inv` or `sqt`", MathFn::from_name)?),
                Opcode::Sync => {
                    Detail::Sync(text.word("what to wait for, such as `nop` or `allwr`", SyncFn::from_name)?)
                }
                _ => {
                    let named = |name| Sfid::ALL.iter().copied().find(|&sfid| sfid_suffix(sfid) == name);
                    let sfid = text.word("a shared function, such as `dc1` or `smpl`", named)?;
                    self.inst.op = self.inst.op.split();
                    Detail::Send(SendInfo { sfid, desc: Desc::Imm(0), ex_desc: Desc::Imm(0), eot: false })
                }
            };
        }
        self.inst.acc_write = self.inst.op.is_jump() && text.eat(".b");
        Ok(())
    }

    fn channels(&mut self, text: &mut Cursor) -> Parsed<()> {
        let optional = self.inst.op.class() == Class::Control || self.inst.op == Opcode::Jmpi;
        if text.rest().starts_with("($") || !text.eat("(") {
            return if optional { Ok(()) } else { Err(text.expected("an execution size, such as `(8)`")) };
        }
        let size = |word: &str| word.parse().ok().filter(|size: &u8| size.is_power_of_two() && *size <= 32);
        self.inst.exec_size = text.word("1, 2, 4, 8, 16 or 32 lanes", size)?;
        if text.eat("|") {
            let group = |word: &str| word.strip_prefix('M')?.parse().ok().filter(|group| group % 4 == 0 && *group < 32);
            self.inst.group = text.word("a first channel: `M0`, `M4` and so on to `M28`", group)?;
        }
        text.expect(")")
    }

    fn condition(&mut self, text: &mut Cursor) -> Parsed<()> {
        let start = text.position();
        if text.rest().starts_with("(sat") || !text.eat("(") {
            return Ok(());
        }
        self.inst.cond = Some(text.word("a condition, such as `eq` or `lt`", CondMod::from_name)?);
        text.expect(")")?;
        let flag = text.flag()?;
        if self.inst.predicate.is_some() && flag != self.inst.flag {
            return Err(text.wrong(start, "the condition and the predicate must use the same flag"));
        }
        self.inst.flag = flag;
        Ok(())
    }

    fn operands(&mut self, text: &mut Cursor) -> Parsed<()> {
        if self.inst.op.has_dst() {
            self.condition(text)?;
            let start = text.position();
            self.inst.saturate = text.eat("(sat)");
            self.inst.dst = text.dst()?;
            self.place.dst = Some(text.since(start));
        }
        for index in 0..self.inst.sources().len() {
            let start = text.position();
            self.inst.src[index] = text.src(self.target, &self.inst)?;
            self.place.src[index] = Some(text.since(start));
        }
        Ok(())
    }

    fn send(&mut self, text: &mut Cursor) -> Parsed<()> {
        let start = text.position();
        let (reg, offset, ty) = text.message_registers()?;
        self.inst.dst = Dst::new(reg, offset, ty, 1);
        self.place.dst = Some(text.since(start));
        for index in 0..self.inst.op.source_count() {
            let start = text.position();
            let (reg, offset, ty) = text.message_registers()?;
            self.inst.src[index] = Src::new(reg, offset, ty, Region::SCALAR);
            self.place.src[index] = Some(text.since(start));
        }
        let start = text.position();
        let (sfid, ex_desc, eot) = match (self.inst.send_info(), text.descriptor()?) {
            (Some(from_suffix), ex_desc) => (from_suffix.sfid, ex_desc, false),
            (None, Desc::Imm(bits)) => {
                let sfid = Sfid::from_code(bits & (END_OF_THREAD - 1));
                let sfid = sfid.ok_or_else(|| text.wrong(start, "the low bits name no shared function"))?;
                (sfid, Desc::Imm(bits & !(2 * END_OF_THREAD - 1)), bits & END_OF_THREAD != 0)
            }
            (None, in_address) => (Sfid::Null, in_address, false),
        };
        self.inst.detail = Detail::Send(SendInfo { sfid, desc: text.descriptor()?, ex_desc, eot });
        Ok(())
    }

    fn jump(&mut self, text: &mut Cursor<'a>) -> Parsed<()> {
        let mut distances = [0; 2];
        let count = if self.inst.op.class() == Class::JumpWithUip { 2 } else { 1 };
        for (distance, label) in distances.iter_mut().zip(&mut self.labels).take(count) {
            let start = text.position();
            if text.rest().starts_with(|c: char| c.is_ascii_digit() || c == '-') {
                *distance = text.signed("a distance in bytes")?;
            } else {
                *label = Some((text.word("a label", Some)?, text.since(start)));
            }
        }
        self.inst.detail = Detail::Jump { jip: distances[0], uip: distances[1] };
        Ok(())
    }

    fn options(&mut self, text: &mut Cursor) -> Parsed<()> {
        let (start, mut distance, mut token) = (text.position(), 0, None);
        while !text.eat("}") {
            if distance == 0 && text.eat("@") {
                distance = text.unsigned("a distance from 1 to 7")?;
            } else if token.is_none() && text.eat("$") {
                let number = text.unsigned("a token from 0 to 15")?;
                let waits = [TokenUse::Dst, TokenUse::Src].into_iter().find(|&usage| text.eat(token_suffix(usage)));
                token = Some((number, waits.unwrap_or(TokenUse::Set)));
            } else {
                text.word("an option of this instruction, such as `Compacted`, or `}`", |name| self.option(name))?;
            }
            text.eat(",");
        }
        self.inst.scoreboard = Scoreboard::new(distance, token, self.inst.is_out_of_order())
            .ok_or_else(|| text.wrong(start, "no scoreboard annotation of this instruction says that"))?;
        Ok(())
    }

    fn option(&mut self, name: &str) -> Option<()> {
        let inst = &mut self.inst;
        match (name, &mut inst.detail) {
            ("AccWrEn", _) | ("Serialize", Detail::Send(_)) => inst.acc_write = true,
            ("Align1", _) => inst.access = AccessMode::Align1,
            ("Align16", _) => inst.access = AccessMode::Align16,
            ("Breakpoint", _) => inst.breakpoint = true,
            ("Compacted", _) => self.compacted = Some(true),
            ("NoCompact" | "Uncompacted", _) => self.compacted = Some(false),
            ("EOT", Detail::Send(info)) => info.eot = true,
            ("NoDDChk", _) => inst.no_dep_check = true,
            ("NoDDClr", _) => inst.no_dep_clear = true,
            ("NoMask", _) => inst.no_mask = true,
            _ => inst.thread_control = ThreadControl::from_name(name)?,
        }
        Some(())
    }

    pub fn size(&self, compaction: Compaction) -> u32 {
        let target = self.target;
        let fits = || encode(target, &self.inst).is_ok_and(|native| compact(target, native).is_some());
        let compacted = self
            .compacted
            .unwrap_or_else(|| compaction == Compaction::Automatic && self.inst.prefers_compaction(target) && fits());
        if compacted { COMPACT_BYTES } else { NATIVE_BYTES }
    }

    /// The instruction at `offset`, with the distances to its labels.
    pub fn resolve(&self, offset: u32, labels: &BTreeMap<&str, u32>) -> Parsed<Inst> {
        let Detail::Jump { jip, uip } = self.inst.detail else { return Ok(self.inst) };
        let distance = |index: usize, numeric: i32| match &self.labels[index] {
            None => Ok(numeric),
            Some((name, span)) => labels
                .get(name)
                .map(|to| to.wrapping_sub(offset) as i32)
                .ok_or_else(|| SyntaxError { span: span.clone(), message: format!("there is no label `{name}`") }),
        };
        Ok(Inst { detail: Detail::Jump { jip: distance(0, jip)?, uip: distance(1, uip)? }, ..self.inst })
    }
}
