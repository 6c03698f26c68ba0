//! Parses `DCL`, `IMM` and `PROPERTY`, each from after its first word.

use super::cursor::{Cursor, hexadecimal, integer};
use super::instructions::mask;
use crate::error::{Outcome, invalid, require};
use crate::keyword::Keyword;
use crate::*;
use alloc::format;
use smallvec::SmallVec;

const MAX_INDEX: u32 = u16::MAX as u32;

pub fn property(cursor: &mut Cursor) -> Outcome<Item> {
    let name = if cursor.eat_word("MUL_ZERO_WINS") { PropertyName::LegacyMath } else { cursor.keyword()? };
    let spelling = if name == PropertyName::TessPrimitive { PropertyName::InputPrimitive } else { name };
    let mut names = (0..).map_while(|value| spelling.value_name(value));
    let value = match names.position(|value_name| cursor.eat_word(value_name)) {
        Some(value) => value as u32,
        None if cursor.sees_digit() => cursor.number(u32::MAX)?,
        None => return Err(cursor.expected(&format!("a value of {name}"))),
    };
    Ok(Item::Property(name, value))
}

pub fn immediate(cursor: &mut Cursor, position: u32) -> Outcome<Immediate> {
    if cursor.eat("[") {
        let index = cursor.number(u32::MAX)?;
        require!(index == position, "immediates are numbered in order, so this is IMM[{position}], not IMM[{index}]");
        cursor.expect("]")?;
    }
    let ty: ImmediateType = cursor.keyword()?;
    cursor.expect("{")?;
    let mut words = SmallVec::new();
    while words.is_empty() || cursor.eat(",") {
        let text = cursor.literal()?;
        let bits = literal_bits(text, ty).ok_or_else(|| invalid!("`{text:.40}` is not a number of type {ty}"))?;
        words.extend_from_slice(&[bits as u32, (bits >> 32) as u32][..ty.words()]);
        require!(words.len() <= 4, "an immediate holds at most {} numbers of type {ty}", 4 / ty.words());
    }
    cursor.expect("}")?;
    Ok(Immediate { ty, words })
}

/// A hexadecimal float is a bit pattern, as on virgl's wire.
fn literal_bits(text: &str, ty: ImmediateType) -> Option<u64> {
    let bits = 32 * ty.words();
    let number = match ty {
        ImmediateType::Float32 if hexadecimal(text).is_none() => text.parse::<f32>().ok()?.to_bits().into(),
        ImmediateType::Float64 if hexadecimal(text).is_none() => text.parse::<f64>().ok()?.to_bits().into(),
        _ => integer(text)?,
    };
    (-(1 << (bits - 1))..1 << bits).contains(&number).then_some(number as u64)
}

pub fn declaration(cursor: &mut Cursor) -> Outcome<Declaration> {
    let mut it = registers(cursor)?;
    it.usage = mask(cursor)?;
    while cursor.eat(",") {
        attribute(cursor, &mut it)?;
    }
    let needs_target = matches!(it.file, File::Image | File::View) && it.resource == ResourceType::None;
    require!(!needs_target, "a declaration of {} needs a texture target", it.file);
    Ok(it)
}

fn registers(cursor: &mut Cursor) -> Outcome<Declaration> {
    let file = cursor.keyword()?;
    cursor.expect("[")?;
    let is_varying = matches!(file, File::Input | File::Output);
    if is_varying && cursor.eat("]") {
        cursor.expect("[")?;
    }
    let (first, last) = range(cursor)?;
    if !cursor.eat("[") {
        return Ok(Declaration::new(file, first, last));
    }
    // A count of vertices says nothing that the primitive does not.
    let buffer = (!is_varying).then_some(first);
    require!(is_varying || first == last, "each buffer needs a declaration of its own");
    let (first, last) = range(cursor)?;
    Ok(Declaration { buffer, ..Declaration::new(file, first, last) })
}

fn range(cursor: &mut Cursor) -> Outcome<(u16, u16)> {
    let first = cursor.number(MAX_INDEX)?;
    let last = if cursor.eat("..") { cursor.number(MAX_INDEX)? } else { first };
    cursor.expect("]")?;
    Ok((first as u16, last as u16))
}

fn attribute(cursor: &mut Cursor, it: &mut Declaration) -> Outcome {
    if cursor.eat_word("ARRAY") {
        cursor.expect("(")?;
        it.array = Some(cursor.number(1023)? as u16);
        cursor.expect(")")?;
    } else if cursor.eat_word("LOCAL") {
        it.local = true;
    } else if cursor.eat_word("INVARIANT") {
        it.invariant = true;
    } else if matches!(it.file, File::Input | File::Output | File::SystemValue) {
        interface_attribute(cursor, it)?;
    } else {
        it.resource = resource_attribute(cursor, it)?;
    }
    Ok(())
}

fn interface_attribute(cursor: &mut Cursor, it: &mut Declaration) -> Outcome {
    if it.semantic.is_none() {
        let name = cursor.keyword()?;
        let mut index = 0;
        if cursor.eat("[") {
            index = cursor.number(MAX_INDEX)? as u16;
            cursor.expect("]")?;
        }
        it.semantic = Some(Semantic { name, index });
    } else if cursor.eat_word("STREAM") {
        for (stream, before) in it.streams.iter_mut().zip(["(", ",", ",", ","]) {
            cursor.expect(before)?;
            *stream = cursor.number(3)? as u8;
        }
        cursor.expect(")")?;
    } else if let Some(point) = cursor.eat_keyword() {
        it.interpolation = Some((it.interpolation.map_or(InterpolationMode::Constant, |(mode, _)| mode), point));
    } else {
        it.interpolation = Some((cursor.keyword()?, InterpolationPoint::Center));
    }
    Ok(())
}

fn resource_attribute(cursor: &mut Cursor, it: &Declaration) -> Outcome<ResourceType> {
    Ok(match (it.file, it.resource) {
        (File::Image, ResourceType::Image { target, mut format, mut writable, mut raw }) => {
            if cursor.eat_word("WR") {
                writable = true;
            } else if cursor.eat_word("RAW") {
                raw = true;
            } else {
                format = cursor.keyword()?;
            }
            ResourceType::Image { target, format, writable, raw }
        }
        (File::Image, _) => {
            ResourceType::Image { target: cursor.keyword()?, format: Format::NONE, writable: false, raw: false }
        }
        (File::View, ResourceType::None) => view(cursor)?,
        (File::Buffer, _) if cursor.eat_word("ATOMIC") => ResourceType::AtomicBuffer,
        (File::Memory, _) => ResourceType::Memory(cursor.keyword()?),
        _ => return Err(invalid!("a declaration of {} cannot have {}", it.file.name(), cursor.found())),
    })
}

fn view(cursor: &mut Cursor) -> Outcome<ResourceType> {
    let target = cursor.keyword()?;
    cursor.expect(",")?;
    let mut returns = [cursor.keyword()?; 4];
    if cursor.sees(",") {
        for later in &mut returns[1..] {
            cursor.expect(",")?;
            *later = cursor.keyword()?;
        }
    }
    Ok(ResourceType::View { target, returns })
}
