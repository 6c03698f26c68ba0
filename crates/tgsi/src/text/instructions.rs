//! Parses instructions and their operands.

use super::cursor::Cursor;
use crate::error::{Outcome, invalid, require};
use crate::keyword::Keyword;
use crate::opcode::Meaning;
use crate::*;
use alloc::vec::Vec;
use smallvec::SmallVec;

pub fn instruction(cursor: &mut Cursor) -> Outcome<Instruction> {
    cursor.line = cursor.next_line();
    if cursor.sees_digit() {
        cursor.number(u32::MAX)?;
        cursor.expect(":")?;
    }
    let mut it = mnemonic(cursor)?;
    let info = it.opcode.info();
    if info.samples || matches!(info.meaning, Meaning::Texture(_)) {
        it.texture = Some(Texture { target: Target::Unknown, returns: None, offsets: Vec::new() });
    }
    if matches!(info.meaning, Meaning::Load | Meaning::Store | Meaning::Atomic(_)) {
        it.memory = Some(Memory::PLAIN);
    }
    let mut more = sees_operand(cursor);
    while more {
        operand(cursor, &mut it)?;
        more = cursor.eat(",");
    }
    if cursor.next_line() == cursor.line && sees_operand(cursor) {
        return Err(cursor.expected("`,`"));
    }
    it.check_counts()?;
    if cursor.eat(":") {
        require!(it.opcode.takes_label(), "{} takes no label", it.opcode);
        it.label = Some(cursor.number(0xff_ffff)?);
    }
    // Tokens have a word for it only if there is something to say.
    it.texture.take_if(|texture| !info.samples && texture.offsets.is_empty());
    Ok(it)
}

fn mnemonic(cursor: &mut Cursor) -> Outcome<Instruction> {
    if cursor.peek_word().is_empty() {
        return Err(cursor.expected("a declaration or an instruction"));
    }
    let word = cursor.word();
    let capitals: SmallVec<[u8; 32]> = word.bytes().map(|byte| byte.to_ascii_uppercase()).collect();
    let mut name = str::from_utf8(&capitals).unwrap_or_default();
    let [precise, saturate] =
        ["_PRECISE", "_SAT"].map(|suffix| name.strip_suffix(suffix).map(|stem| name = stem).is_some());
    let opcode = Opcode::from_name(name).ok_or_else(|| invalid!("`{word:.40}` is not an opcode"))?;
    Ok(Instruction { saturate, precise, ..Instruction::new(opcode) })
}

fn sees_operand(cursor: &Cursor) -> bool {
    let mut ahead = *cursor;
    // `IMM[0] FLT32` starts the next item.
    let defines_immediate = ahead.eat_word("IMM")
        && ahead.eat("[")
        && !ahead.word().is_empty()
        && ahead.eat("]")
        && ahead.eat_keyword::<ImmediateType>().is_some();
    cursor.sees("-") || cursor.sees("|") || cursor.sees_register() && !defines_immediate
}

fn operand(cursor: &mut Cursor, it: &mut Instruction) -> Outcome {
    let info = it.opcode.info();
    if !sees_operand(cursor) {
        return suffix(cursor, it);
    }
    if it.dsts.len() < info.dsts.into() {
        it.dsts.push(Dst { register: register(cursor)?, mask: mask(cursor)? });
        return Ok(());
    }
    match &mut it.texture {
        Some(texture) if it.srcs.len() == info.srcs.into() && (texture.target != Target::Unknown || !info.samples) => {
            texture.offsets.push(texture_offset(cursor)?);
        }
        _ => it.srcs.push(source(cursor)?),
    }
    Ok(())
}

/// A texture target, a memory qualifier or a format.
fn suffix(cursor: &mut Cursor, it: &mut Instruction) -> Outcome {
    let info = it.opcode.info();
    if it.srcs.len() < info.srcs.into() && Target::from_name(cursor.peek_word()).is_none() {
        return Err(cursor.expected("a register"));
    }
    if let Some(texture) = it.texture.as_mut().filter(|_| info.samples) {
        texture.target = cursor.keyword()?;
    } else if it.memory.is_some() || it.opcode == Opcode::RESQ {
        let memory = it.memory.get_or_insert(Memory::PLAIN);
        if let Some(qualifier) = cursor.eat_keyword::<Qualifier>() {
            memory.qualifiers |= 1 << qualifier.number();
        } else if let Some(target) = cursor.eat_keyword() {
            memory.target = target;
        } else {
            let format = cursor.eat_keyword();
            memory.format =
                format.ok_or_else(|| cursor.expected("a qualifier, a texture target or an image format"))?;
        }
    } else {
        return Err(invalid!("{} cannot have {} after its operands", it.opcode, cursor.found()));
    }
    Ok(())
}

fn source(cursor: &mut Cursor) -> Outcome<Src> {
    let (negate, absolute) = (cursor.eat("-"), cursor.eat("|"));
    let register = register(cursor)?;
    let swizzle = match channels(cursor)?[..] {
        [] => Src::IDENTITY,
        [x] => [x; 4],
        [x, y, z, w] => [x, y, z, w],
        _ => return Err(invalid!("a swizzle has one letter or four")),
    };
    if absolute {
        cursor.expect("|")?;
    }
    Ok(Src { register, swizzle, absolute, negate })
}

fn texture_offset(cursor: &mut Cursor) -> Outcome<Src> {
    let register = register(cursor)?;
    require!(register == Register::new(register.file, register.index.base), "a texture offset is a direct register");
    let swizzle = match channels(cursor)?[..] {
        [] => [0, 1, 2, 2],
        [x] => [x; 4],
        [x, y, z] | [x, y, z, _] => [x, y, z, z],
        _ => return Err(invalid!("the swizzle of a texture offset has three letters")),
    };
    Ok(Src { swizzle, ..Src::new(register) })
}

pub fn mask(cursor: &mut Cursor) -> Outcome<Mask> {
    let channels = channels(cursor)?;
    require!(channels.is_sorted_by(|a, b| a < b), "a mask names each channel once, in the order xyzw");
    Ok(if channels.is_empty() { Mask::ALL } else { Mask(channels.iter().map(|channel| 1 << channel).sum()) })
}

/// The letters after a dot, if there is one.
fn channels(cursor: &mut Cursor) -> Outcome<SmallVec<[u8; 8]>> {
    if !cursor.eat(".") {
        return Ok(SmallVec::new());
    }
    let channel = |letter: u8| b"xyzw".iter().position(|&name| name == letter.to_ascii_lowercase()).map(|it| it as u8);
    let channels: Option<SmallVec<_>> = cursor.peek_word().bytes().map(channel).collect();
    let channels = channels.filter(|it| !it.is_empty()).ok_or_else(|| cursor.expected("the letters x, y, z and w"))?;
    cursor.word();
    Ok(channels)
}

fn register(cursor: &mut Cursor) -> Outcome<Register> {
    let file = cursor.keyword()?;
    let first = index(cursor)?;
    Ok(if cursor.sees("[") {
        Register { file, outer: Some(first), index: index(cursor)? }
    } else {
        Register { file, outer: None, index: first }
    })
}

/// `[3]`, or `[ADDR[0].x+3](1)` with its optional parts.
fn index(cursor: &mut Cursor) -> Outcome<Index> {
    cursor.expect("[")?;
    let Some(file) = cursor.eat_keyword() else {
        let base = signed(cursor)?;
        cursor.expect("]")?;
        return Ok(Index::direct(base));
    };
    cursor.expect("[")?;
    let index = signed(cursor)?;
    cursor.expect("]")?;
    let channel = match channels(cursor)?[..] {
        [] => 0,
        [channel] => channel,
        _ => return Err(invalid!("an index comes from one channel")),
    };
    let base = if cursor.eat("+") || cursor.sees("-") { signed(cursor)? } else { 0 };
    cursor.expect("]")?;
    let mut array = 0;
    if cursor.eat("(") {
        array = cursor.number(1023)? as u16;
        cursor.expect(")")?;
    }
    Ok(Index { base, indirect: Some(Indirect { file, index, channel, array }) })
}

fn signed(cursor: &mut Cursor) -> Outcome<i16> {
    Ok(if cursor.eat("-") { (cursor.number(0x8000)? as i16).wrapping_neg() } else { cursor.number(0x7fff)? as i16 })
}
