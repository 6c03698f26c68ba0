//! Prints as Mesa's virgl driver does, byte for byte.

use crate::keyword::Keyword;
use crate::*;
use core::fmt::{Display, Formatter, Result, Write};
use tepui_ir::Stage;

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "{}", self.stage.name())?;
        let (mut immediates, mut instructions, mut depth) = (0u32.., 0u32.., 0usize);
        for item in &self.items {
            match item {
                Item::Property(name, value) => match name.value_name(*value) {
                    Some(value) => write!(f, "PROPERTY {name} {value}")?,
                    None => write!(f, "PROPERTY {name} {value}")?,
                },
                Item::Declaration(it) => declaration(f, it, self.stage)?,
                Item::Immediate(it) => write!(f, "IMM[{}] {it}", immediates.next().unwrap_or(0))?,
                Item::Instruction(it) => {
                    use Opcode as O;
                    let closes = matches!(it.opcode, O::ELSE | O::ENDIF | O::ENDLOOP | O::ENDSUB);
                    depth = depth.saturating_sub(closes.into());
                    let indent = 2 * depth.min(crate::check::MAX_DEPTH);
                    write!(f, "{:3}: {:indent$}{it}", instructions.next().unwrap_or(0), "")?;
                    depth += usize::from(matches!(it.opcode, O::IF | O::UIF | O::ELSE | O::BGNLOOP | O::BGNSUB));
                }
            }
            f.write_char('\n')?;
        }
        Ok(())
    }
}

fn declaration(f: &mut Formatter, it: &Declaration, stage: Stage) -> Result {
    write!(f, "DCL {}", it.file)?;
    if it.is_per_vertex(stage) || it.file == File::Input && stage == Stage::Geometry {
        f.write_str("[]")?;
    }
    if let Some(buffer) = it.buffer {
        write!(f, "[{buffer}]")?;
    }
    if it.first == it.last {
        write!(f, "[{}]{}", it.first, it.usage)?;
    } else {
        write!(f, "[{}..{}]{}", it.first, it.last, it.usage)?;
    }
    if let Some(array) = it.array {
        write!(f, ", ARRAY({array})")?;
    }
    flag(f, it.local, ", LOCAL")?;
    if let Some(semantic) = it.semantic {
        write!(f, ", {semantic}")?;
    }
    if it.streams != [0; 4] {
        let [x, y, z, w] = it.streams;
        write!(f, ", STREAM({x}, {y}, {z}, {w})")?;
    }
    resource(f, it.resource)?;
    match it.interpolation {
        Some((mode, InterpolationPoint::Center)) => write!(f, ", {mode}")?,
        Some((mode, point)) => write!(f, ", {mode}, {point}")?,
        None => {}
    }
    flag(f, it.invariant, ", INVARIANT")
}

fn resource(f: &mut Formatter, resource: ResourceType) -> Result {
    match resource {
        ResourceType::None => Ok(()),
        ResourceType::Image { target, format, writable, raw } => {
            write!(f, ", {target}, {format}")?;
            flag(f, writable, ", WR")?;
            flag(f, raw, ", RAW")
        }
        ResourceType::View { target, returns } if returns == [returns[0]; 4] => write!(f, ", {target}, {}", returns[0]),
        ResourceType::View { target, returns: [x, y, z, w] } => write!(f, ", {target}, {x}, {y}, {z}, {w}"),
        ResourceType::AtomicBuffer => f.write_str(", ATOMIC"),
        ResourceType::Memory(ty) => write!(f, ", {ty}"),
    }
}

fn flag(f: &mut Formatter, set: bool, text: &str) -> Result {
    if set { f.write_str(text) } else { Ok(()) }
}

fn letters(f: &mut Formatter, channels: impl IntoIterator<Item = usize>) -> Result {
    f.write_char('.')?;
    channels.into_iter().try_for_each(|channel| f.write_char(['x', 'y', 'z', 'w'][channel % 4]))
}

impl Display for Semantic {
    fn fmt(&self, f: &mut Formatter) -> Result {
        if self.index != 0 || matches!(self.name, SemanticName::Generic | SemanticName::TexCoord) {
            write!(f, "{}[{}]", self.name, self.index)
        } else {
            self.name.fmt(f)
        }
    }
}

impl Display for Immediate {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{} {{", self.ty)?;
        for (position, words) in self.words.chunks(self.ty.words()).enumerate() {
            flag(f, position > 0, ", ")?;
            let bits = words.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word));
            match self.ty {
                ImmediateType::Float32 => write!(f, "{bits:#010x}")?,
                ImmediateType::Float64 if f64::from_bits(bits).is_finite() => write!(f, "{:?}", f64::from_bits(bits))?,
                ImmediateType::Float64 => write!(f, "{bits:#018x}")?,
                ImmediateType::Uint32 | ImmediateType::Uint64 => write!(f, "{bits}")?,
                ImmediateType::Int32 => write!(f, "{}", bits as i32)?,
                ImmediateType::Int64 => write!(f, "{}", bits as i64)?,
            }
        }
        f.write_char('}')
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.opcode.fmt(f)?;
        flag(f, self.saturate, "_SAT")?;
        flag(f, self.precise, "_PRECISE")?;
        let dsts = self.dsts.iter().map(|dst| dst as &dyn Display);
        for (position, operand) in dsts.chain(self.srcs.iter().map(|src| src as &dyn Display)).enumerate() {
            flag(f, position > 0, ",")?;
            write!(f, " {operand}")?;
        }
        if let Some(texture) = &self.texture {
            if self.opcode.info().samples {
                write!(f, ", {}", texture.target)?;
            }
            for offset in &texture.offsets {
                write!(f, ", {}", offset.register)?;
                letters(f, offset.swizzle[..3].iter().map(|&channel| channel.into()))?;
            }
        }
        if let Some(memory) = self.memory {
            Qualifier::ALL.iter().filter(|&&it| memory.has(it)).try_for_each(|it| write!(f, ", {it}"))?;
            if memory.target != Target::Buffer {
                write!(f, ", {}", memory.target)?;
            }
            if memory.format != Format::NONE {
                write!(f, ", {}", memory.format)?;
            }
        }
        self.label.map_or(Ok(()), |label| write!(f, " :{label}"))
    }
}

/// Nothing for all four channels.
impl Display for Mask {
    fn fmt(&self, f: &mut Formatter) -> Result {
        if *self == Self::ALL { Ok(()) } else { letters(f, self.channels()) }
    }
}

impl Display for Dst {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{}{}", self.register, self.mask)
    }
}

impl Display for Src {
    fn fmt(&self, f: &mut Formatter) -> Result {
        flag(f, self.negate, "-")?;
        flag(f, self.absolute, "|")?;
        self.register.fmt(f)?;
        if self.swizzle != Self::IDENTITY {
            letters(f, self.swizzle.map(usize::from))?;
        }
        flag(f, self.absolute, "|")
    }
}

impl Display for Register {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.file.fmt(f)?;
        self.outer.iter().chain([&self.index]).try_for_each(|index| index.fmt(f))
    }
}

impl Display for Index {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Some(indirect) = self.indirect else { return write!(f, "[{}]", self.base) };
        write!(f, "[{}[{}]", indirect.file, indirect.index)?;
        letters(f, [indirect.channel.into()])?;
        if self.base != 0 {
            write!(f, "{:+}", self.base)?;
        }
        f.write_char(']')?;
        if indirect.array != 0 { write!(f, "({})", indirect.array) } else { Ok(()) }
    }
}
