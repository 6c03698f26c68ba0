//! A program to tokens.

use super::*;
use crate::error::{Outcome, invalid};
use crate::keyword::Keyword;
use crate::*;
use alloc::vec;
use alloc::vec::Vec;

impl Program {
    /// Mesa 22.3's tokens, which have no numbers for the opcodes that Mesa has retired.
    pub fn encode(&self) -> Result<Vec<u8>, Error> {
        let mut writer = Writer { program: self, words: vec![0, self.stage.number()] };
        for (position, item) in self.items.iter().enumerate() {
            writer.item(item).map_err(|problem| problem.at(self.place(position)))?;
        }
        let body = writer.words.len() as u32 - HEADER_WORDS;
        if body > header::BODY.max() {
            return Err(invalid!("{body} words are more than a stream of tokens can hold").at(None));
        }
        writer.words[0] = header::SIZE.put(HEADER_WORDS) | header::BODY.put(body);
        Ok(writer.words.iter().flat_map(|word| word.to_le_bytes()).collect())
    }
}

struct Writer<'a> {
    program: &'a Program,
    words: Vec<u32>,
}

impl Writer<'_> {
    fn item(&mut self, item: &Item) -> Outcome {
        let start = self.words.len();
        self.words.push(0);
        let (kind, fields) = match item {
            Item::Property(name, value) => {
                self.words.push(*value);
                (PROPERTY, property::NAME.put(name.number()))
            }
            Item::Immediate(it) => {
                self.words.extend_from_slice(&it.words);
                (IMMEDIATE, immediate::TYPE.put(it.ty.number()))
            }
            Item::Declaration(it) => (DECLARATION, self.declaration(it)),
            Item::Instruction(it) => (INSTRUCTION, self.instruction(it)?),
        };
        let length = (self.words.len() - start) as u32 - u32::from(kind == INSTRUCTION);
        self.words[start] = item::KIND.put(kind) | item::LENGTH.put(length) | fields;
        Ok(())
    }

    /// Writes a word that not every item has, and returns the flag that announces it.
    fn optional(&mut self, flag: Field, word: Option<u32>) -> u32 {
        self.words.extend(word);
        flag.put(word.is_some())
    }

    /// Writes all but the first word, and returns that one's fields.
    fn declaration(&mut self, it: &Declaration) -> u32 {
        use declaration::*;
        let interpolation = it
            .interpolation
            .map(|(mode, point)| interpolation::MODE.put(mode.number()) | interpolation::POINT.put(point.number()));
        let streams = semantic::STREAMS.put(pack(it.streams, 2));
        let semantic =
            it.semantic.map(|it| semantic::NAME.put(it.name.number()) | semantic::INDEX.put(it.index) | streams);

        let mut first =
            FILE.put(it.file.number()) | USAGE.put(it.usage.0) | INVARIANT.put(it.invariant) | LOCAL.put(it.local);
        self.words.push(range::FIRST.put(it.first) | range::LAST.put(it.last));
        first |= self.optional(HAS_BUFFER, it.buffer.map(u32::from));
        first |= self.optional(HAS_INTERPOLATION, interpolation);
        first |= self.optional(HAS_SEMANTIC, semantic);
        match it.resource {
            ResourceType::None => {}
            ResourceType::Image { target, format, writable, raw } => {
                let access = image::WRITABLE.put(writable) | image::RAW.put(raw);
                self.words.push(image::TARGET.put(target.number()) | image::FORMAT.put(format.number()) | access);
            }
            ResourceType::View { target, returns } => {
                self.words
                    .push(view::TARGET.put(target.number()) | view::RETURNS.put(pack(returns.map(|it| it as u8), 6)));
            }
            ResourceType::AtomicBuffer => first |= ATOMIC.put(true),
            ResourceType::Memory(ty) => first |= MEMORY_TYPE.put(ty.number()),
        }
        first | self.optional(HAS_ARRAY, it.array.map(|id| array::ID.put(id)))
    }

    fn instruction(&mut self, it: &Instruction) -> Outcome<u32> {
        use instruction::*;
        let number = it.opcode.number().ok_or_else(|| invalid!("{} has no number in Mesa 22.3's tokens", it.opcode))?;
        let mut first = OPCODE.put(number) | SATURATE.put(it.saturate) | PRECISE.put(it.precise);
        first |= DSTS.put(it.dsts.len() as u32) | SRCS.put(it.srcs.len() as u32);
        first |= self.optional(HAS_LABEL, it.label);
        if let Some(texture) = &it.texture {
            first |= HAS_TEXTURE.put(true);
            self.texture(texture, texture.returns.unwrap_or_else(|| self.return_type(it)));
        }
        let memory = it.memory.map(|it| {
            memory::QUALIFIERS.put(it.qualifiers)
                | memory::TARGET.put(it.target.number())
                | memory::FORMAT.put(it.format.number())
        });
        first |= self.optional(HAS_MEMORY, memory);
        for it in &it.dsts {
            self.register(&it.register, &DST, dst::MASK.put(it.mask.0));
        }
        for it in &it.srcs {
            let modifiers = src::ABSOLUTE.put(it.absolute) | src::NEGATE.put(it.negate);
            self.register(&it.register, &SRC, src::SWIZZLE.put(pack(it.swizzle, 2)) | modifiers);
        }
        Ok(first)
    }

    /// What Mesa would have put where text says nothing.
    fn return_type(&self, it: &Instruction) -> ReturnType {
        let unit = it.srcs.iter().find(|src| matches!(src.register.file, File::Sampler | File::View));
        match it.opcode {
            Opcode::TXQ | Opcode::TXQS => ReturnType::Sint,
            Opcode::LODQ => ReturnType::Float,
            _ => unit
                .and_then(|src| self.program.view(src.register.index.base))
                .map_or(ReturnType::Unknown, |view| view.1),
        }
    }

    fn texture(&mut self, it: &Texture, returns: ReturnType) {
        let counts = texture::OFFSETS.put(it.offsets.len() as u32) | texture::RETURNS.put(returns.number());
        self.words.push(texture::TARGET.put(it.target.number()) | counts);
        for Src { register, swizzle, .. } in &it.offsets {
            let place = offset::INDEX.put(register.index.base as u16) | offset::FILE.put(register.file.number());
            self.words.push(place | offset::SWIZZLE.put(pack(*swizzle, 2)));
        }
    }

    fn register(&mut self, it: &Register, fields: &RegisterFields, others: u32) {
        let others = others | fields.file.put(it.file.number()) | fields.has_outer.put(it.outer.is_some());
        self.index(it.index, fields.index, fields.is_indirect, others);
        if let Some(index) = it.outer {
            self.index(index, outer::INDEX, outer::IS_INDIRECT, 0);
        }
    }

    fn index(&mut self, index: Index, base: Field, is_indirect: Field, others: u32) {
        self.words.push(base.put(index.base as u16) | is_indirect.put(index.indirect.is_some()) | others);
        self.words.extend(index.indirect.map(|it| {
            let place = indirect::FILE.put(it.file.number()) | indirect::INDEX.put(it.index as u16);
            place | indirect::CHANNEL.put(it.channel) | indirect::ARRAY.put(it.array)
        }));
    }
}
