//! A SPIR-V module under construction, which can be written as words or as text for `spirv-as`.

use spirv::Op;
use std::collections::HashMap;
use std::fmt::{self, Display};

const VERSION_1_5: u32 = 0x0001_0500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Id(Id),
    Word(u32),
    Long(u64),
    Named(u32, String),
    Text(&'static str),
}

impl Operand {
    /// A mask with no bit set.
    pub fn none() -> Self {
        Self::Named(0, "None".into())
    }

    /// A word that `spirv-as` takes as it is, where it would read a number as a float's value.
    pub fn raw(word: u32) -> Self {
        Self::Named(word, format!("!{word:#x}"))
    }
}

impl From<Id> for Operand {
    fn from(id: Id) -> Self {
        Self::Id(id)
    }
}

impl From<u32> for Operand {
    fn from(word: u32) -> Self {
        Self::Word(word)
    }
}

impl From<&'static str> for Operand {
    fn from(text: &'static str) -> Self {
        Self::Text(text)
    }
}

macro_rules! named_operands {
    ($($name:ident),*) => {$(
        impl From<spirv::$name> for Operand {
            fn from(value: spirv::$name) -> Self {
                Self::Named(value as u32, format!("{value:?}"))
            }
        }
    )*};
}
named_operands!(AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel);
named_operands!(GlslStd450Op, GroupOperation, MemoryModel, StorageClass);

macro_rules! operands {
    ($($operand:expr),* $(,)?) => { vec![$($crate::random::module::Operand::from($operand)),*] };
}
pub(super) use operands;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub ty: Option<Id>,
    pub result: Option<Id>,
    pub operands: Vec<Operand>,
}

impl Instruction {
    pub fn plain(op: Op, operands: Vec<Operand>) -> Self {
        Self { op, ty: None, result: None, operands }
    }

    fn encode(&self, words: &mut Vec<u32>) {
        let start = words.len();
        words.push(self.op as u32);
        words.extend(self.ty.iter().chain(&self.result).map(|id| id.0));
        for operand in &self.operands {
            match operand {
                Operand::Id(Id(word)) | Operand::Word(word) | Operand::Named(word, _) => words.push(*word),
                Operand::Long(bits) => words.extend([*bits as u32, (bits >> 32) as u32]),
                Operand::Text(text) => {
                    let bytes = [text.as_bytes(), &[0; 4]].concat();
                    words.extend(bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)));
                }
            }
        }
        words[start] |= ((words.len() - start) as u32) << 16;
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Id(result)) = self.result {
            write!(f, "%{result} = ")?;
        }
        write!(f, "Op{:?}", self.op)?;
        self.ty.map(Operand::Id).iter().chain(&self.operands).try_for_each(|operand| match operand {
            Operand::Id(Id(id)) => write!(f, " %{id}"),
            Operand::Word(word) => write!(f, " {word}"),
            Operand::Long(bits) => write!(f, " {bits}"),
            Operand::Named(_, name) => write!(f, " {name}"),
            Operand::Text(text) => write!(f, " {text:?}"),
        })
    }
}

#[derive(Default)]
pub struct Module {
    pub preamble: Vec<Instruction>,
    pub decorations: Vec<Instruction>,
    globals: Vec<Instruction>,
    pub functions: Vec<Instruction>,
    last_id: u32,
    interned: HashMap<(Op, Option<Id>, Vec<Operand>), Id>,
}

impl Module {
    pub fn id(&mut self) -> Id {
        self.last_id += 1;
        Id(self.last_id)
    }

    pub fn global(&mut self, op: Op, ty: Option<Id>, operands: Vec<Operand>) -> Id {
        let id = self.id();
        self.globals.push(Instruction { op, ty, result: Some(id), operands });
        id
    }

    /// A type or a constant, which is declared once.
    pub fn intern(&mut self, op: Op, ty: Option<Id>, operands: Vec<Operand>) -> Id {
        let key = (op, ty, operands);
        if let Some(&id) = self.interned.get(&key) {
            return id;
        }
        let id = self.global(op, ty, key.2.clone());
        self.interned.insert(key, id);
        id
    }

    pub fn decorate(&mut self, operands: Vec<Operand>) {
        self.decorations.push(Instruction::plain(Op::Decorate, operands));
    }

    fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        [&self.preamble, &self.decorations, &self.globals, &self.functions].into_iter().flatten()
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut words = vec![spirv::MAGIC_NUMBER, VERSION_1_5, 0, self.last_id + 1, 0];
        self.instructions().for_each(|instruction| instruction.encode(&mut words));
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.instructions().try_for_each(|instruction| writeln!(f, "{instruction}"))
    }
}
