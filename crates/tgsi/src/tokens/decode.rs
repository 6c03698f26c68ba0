//! Tokens to a program.

use super::*;
use crate::error::{Outcome, invalid, require};
use crate::keyword::Keyword;
use crate::program::Room;
use crate::*;
use alloc::vec::Vec;

impl Program {
    /// Reads Mesa 22.3's tokens. This is only their layout: [`crate::check`] has the rules.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        Self::only(Self::decode_all(bytes)?)
    }

    /// Reads one program or several, which follow each other.
    pub fn decode_all(bytes: &[u8]) -> Result<Vec<Self>, Error> {
        let (mut reader, mut programs) = (Reader { bytes, position: 0, item_start: 0, room: Room::ALL }, Vec::new());
        while programs.is_empty() || reader.position < bytes.len() {
            programs.push(reader.program().map_err(|problem| problem.at(Place::Offset(reader.item_start as u32)))?);
        }
        Ok(programs)
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
    item_start: usize,
    room: Room,
}

fn keyword<K: Keyword>(number: u32) -> Outcome<K> {
    K::from_number(number).ok_or_else(|| invalid!("no {} has the number {number}", K::KIND))
}

impl Reader<'_> {
    fn word(&mut self) -> Outcome<u32> {
        let bytes = self.bytes[self.position..].first_chunk();
        let bytes = bytes.ok_or_else(|| invalid!("the tokens are cut off after {} bytes", self.bytes.len()))?;
        self.position += 4;
        Ok(u32::from_le_bytes(*bytes))
    }

    fn word_if(&mut self, present: bool) -> Outcome<Option<u32>> {
        present.then(|| self.word()).transpose()
    }

    fn program(&mut self) -> Outcome<Program> {
        self.item_start = self.position;
        self.room.take_one()?;
        let first = self.word()?;
        require!(
            header::SIZE.get(first) == HEADER_WORDS,
            "this is not the header of TGSI tokens, whose first byte is 2"
        );
        let end = self.item_start + 4 * (HEADER_WORDS + header::BODY.get(first)) as usize;
        self.item_start = self.position;
        let mut program = Program { stage: keyword(self.word()?)?, items: Vec::new(), places: Vec::new() };
        while self.position < end {
            self.item_start = self.position;
            self.room.take_one()?;
            program.places.push(Place::Offset(self.position as u32));
            program.items.push(self.item()?);
        }
        require!(self.position == end, "this item runs past the end that the header gives, at offset {end}");

        Ok(program)
    }

    fn item(&mut self) -> Outcome<Item> {
        let first = self.word()?;
        let (kind, length) = (item::KIND.get(first), item::LENGTH.get(first) as usize);
        let item = match kind {
            DECLARATION => Item::Declaration(self.declaration(first)?),
            IMMEDIATE => Item::Immediate(self.immediate(first, length)?),
            INSTRUCTION => Item::Instruction(self.instruction(first)?),
            PROPERTY => Item::Property(keyword(property::NAME.get(first))?, self.word()?),
            _ => return Err(invalid!("no kind of token has the number {kind}")),
        };
        let taken = (self.position - self.item_start) / 4 - usize::from(kind == INSTRUCTION);
        require!(taken == length, "this item gives its length as {length} words, and its fields make it {taken}");
        Ok(item)
    }

    fn declaration(&mut self, first: u32) -> Outcome<Declaration> {
        use declaration::*;
        let registers = self.word()?;
        let [start, last] = [range::FIRST, range::LAST].map(|field| field.get(registers) as u16);
        let mut it = Declaration::new(keyword(FILE.get(first))?, start, last);
        (it.usage, it.invariant, it.local) =
            (Mask(USAGE.get(first) as u8), INVARIANT.is_set(first), LOCAL.is_set(first));
        it.buffer = self.word_if(HAS_BUFFER.is_set(first))?.map(|word| word as u16);
        if let Some(word) = self.word_if(HAS_INTERPOLATION.is_set(first))? {
            it.interpolation =
                Some((keyword(interpolation::MODE.get(word))?, keyword(interpolation::POINT.get(word))?));
        }
        if let Some(word) = self.word_if(HAS_SEMANTIC.is_set(first))? {
            it.semantic = Some(Semantic::new(keyword(semantic::NAME.get(word))?, semantic::INDEX.get(word) as u16));
            it.streams = unpack(semantic::STREAMS.get(word), 2);
        }
        it.resource = match it.file {
            File::Image => self.image()?,
            File::View => self.view()?,
            File::Buffer if ATOMIC.is_set(first) => ResourceType::AtomicBuffer,
            File::Memory => ResourceType::Memory(keyword(MEMORY_TYPE.get(first))?),
            _ => ResourceType::None,
        };
        it.array = self.word_if(HAS_ARRAY.is_set(first))?.map(|word| array::ID.get(word) as u16);
        Ok(it)
    }

    fn image(&mut self) -> Outcome<ResourceType> {
        let word = self.word()?;
        Ok(ResourceType::Image {
            target: keyword(image::TARGET.get(word))?,
            format: keyword(image::FORMAT.get(word))?,
            writable: image::WRITABLE.is_set(word),
            raw: image::RAW.is_set(word),
        })
    }

    fn view(&mut self) -> Outcome<ResourceType> {
        let word = self.word()?;
        let [x, y, z, w] = unpack(view::RETURNS.get(word), 6).map(|number| keyword(number.into()));
        Ok(ResourceType::View { target: keyword(view::TARGET.get(word))?, returns: [x?, y?, z?, w?] })
    }

    fn immediate(&mut self, first: u32, length: usize) -> Outcome<Immediate> {
        let ty: ImmediateType = keyword(immediate::TYPE.get(first))?;
        let count = length.saturating_sub(1);
        require!(
            (1..=4).contains(&count) && count.is_multiple_of(ty.words()),
            "a {ty} immediate cannot have {count} words"
        );
        Ok(Immediate { ty, words: (0..count).map(|_| self.word()).collect::<Outcome<_>>()? })
    }

    fn instruction(&mut self, first: u32) -> Outcome<Instruction> {
        use instruction::*;
        let number = OPCODE.get(first) as u8;
        let opcode = Opcode::from_number(number).ok_or_else(|| invalid!("no opcode has the number {number}"))?;
        let mut it = Instruction {
            saturate: SATURATE.is_set(first),
            precise: PRECISE.is_set(first),
            ..Instruction::new(opcode)
        };
        it.label = self.word_if(HAS_LABEL.is_set(first))?.map(|word| label::TARGET.get(word));
        it.texture = self.word_if(HAS_TEXTURE.is_set(first))?.map(|word| self.texture(word)).transpose()?;
        if let Some(word) = self.word_if(HAS_MEMORY.is_set(first))? {
            let (target, format) = (keyword(memory::TARGET.get(word))?, keyword(memory::FORMAT.get(word))?);
            it.memory = Some(Memory { qualifiers: memory::QUALIFIERS.get(word) as u8, target, format });
        }
        for _ in 0..DSTS.get(first) {
            let word = self.word()?;
            it.dsts.push(Dst { register: self.register(word, &DST)?, mask: Mask(dst::MASK.get(word) as u8) });
        }
        for _ in 0..SRCS.get(first) {
            let word = self.word()?;
            it.srcs.push(Src {
                register: self.register(word, &SRC)?,
                swizzle: unpack(src::SWIZZLE.get(word), 2),
                absolute: src::ABSOLUTE.is_set(word),
                negate: src::NEGATE.is_set(word),
            });
        }
        Ok(it)
    }

    fn texture(&mut self, word: u32) -> Outcome<Texture> {
        let (target, returns) = (keyword(texture::TARGET.get(word))?, keyword(texture::RETURNS.get(word))?);
        let offsets = (0..texture::OFFSETS.get(word)).map(|_| {
            let word = self.word()?;
            let register = Register::new(keyword(offset::FILE.get(word))?, offset::INDEX.get(word) as i16);
            let [x, y, z, _] = unpack(offset::SWIZZLE.get(word), 2);
            Ok(Src { swizzle: [x, y, z, z], ..Src::new(register) })
        });
        Ok(Texture { target, returns: Some(returns), offsets: offsets.collect::<Outcome<_>>()? })
    }

    fn register(&mut self, word: u32, fields: &RegisterFields) -> Outcome<Register> {
        let file = keyword(fields.file.get(word))?;
        let index = self.index(word, fields.index, fields.is_indirect)?;
        let outer = self.word_if(fields.has_outer.is_set(word))?;
        let outer = outer.map(|word| self.index(word, outer::INDEX, outer::IS_INDIRECT)).transpose()?;
        Ok(Register { file, outer, index })
    }

    fn index(&mut self, word: u32, base: Field, is_indirect: Field) -> Outcome<Index> {
        let mut index = Index::direct(base.get(word) as i16);
        if let Some(word) = self.word_if(is_indirect.is_set(word))? {
            index.indirect = Some(Indirect {
                file: keyword(indirect::FILE.get(word))?,
                index: indirect::INDEX.get(word) as i16,
                channel: indirect::CHANNEL.get(word) as u8,
                array: indirect::ARRAY.get(word) as u16,
            });
        }
        Ok(index)
    }
}
