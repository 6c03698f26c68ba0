//! The state of one translation, and its steps in order.

use crate::binary::{Instruction, instructions};
use crate::entry::Entry;
use crate::error::{Error, Fault, Result};
use crate::interface::Interface;
use crate::lines::Lines;
use crate::memory::Memory;
use crate::module::{Block, Module, TypeId};
use crate::{Options, limits};
use alloc::vec::Vec;
use tepui_ir::{Builder, Shader, Stage, Value};

pub struct Translator<'a> {
    pub module: Module<'a>,
    pub options: &'a Options<'a>,
    pub entry: Entry<'a>,
    pub b: Builder,
    pub shader: Shader,
    pub memory: Memory,
    pub interface: Interface,
    /// The scalars of all values. Each id's have the widths that its type gives them.
    pub scalars: Vec<Value>,
    /// The word at which the instruction in hand starts.
    pub position: usize,
    /// All arithmetic is exact.
    pub is_exact: bool,
    /// The instruction in hand reads 32-bit floats as halves, and widens its result.
    pub is_relaxed: bool,
    lines: Option<Lines<'a>>,
    work: usize,
}

impl<'a> Translator<'a> {
    /// Reads the declarations, and chooses the entry point.
    pub fn new(words: &'a [u32], options: &'a Options<'a>) -> core::result::Result<Self, Error> {
        let expected_values = (words.len() / 4).min(1 << 16) + 32;
        let mut translator = Self {
            module: Module::new(words),
            options,
            entry: Entry::default(),
            b: Builder::new(options.optimize, expected_values),
            shader: Shader::new(Stage::Compute),
            memory: Memory::with_capacity(expected_values / 4),
            interface: Interface::default(),
            scalars: Vec::with_capacity(2 * expected_values),
            position: 0,
            is_exact: options.exact,
            is_relaxed: false,
            lines: options.lines.then(|| Lines::new(words)),
            work: 0,
        };
        translator.placing(|translator| {
            translator.read_declarations()?;
            require!(translator.position < words.len(), "the module is truncated: it ends before its first function");
            translator.module.scan_functions(&mut translator.position)?;
            translator.choose_entry_point()
        })?;
        Ok(translator)
    }

    pub fn translate(mut self) -> core::result::Result<Shader, Error> {
        self.placing(|translator| {
            translator.read_execution_modes()?;
            translator.declare_interface()?;
            translator.initialize_variables()?;
            crate::flow::translate_entry_point(translator)?;
            translator.position = translator.entry.position;
            translator.store_final_outputs()
        })?;
        let Self { b, mut shader, module, position, lines, .. } = self;
        shader.sources = lines.map(Lines::into_sources).unwrap_or_default();
        let too_large = || Fault::limit(limits::WORK.most, limits::WORK.what).at(module.words, position);
        shader.func = b.finish_with_escapes(limits::INSTRUCTIONS.most).ok_or_else(too_large)?;
        crate::interface::drop_undefined_stores(&mut shader);
        Ok(shader)
    }

    /// Places a fault of `step` at the instruction that was in hand.
    pub fn placing<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> core::result::Result<T, Error> {
        step(self).map_err(|fault| fault.at(self.module.words, self.position))
    }

    /// Follows an instruction of debug information.
    pub fn note_line(&mut self, instruction: Instruction) {
        if let Some(line) = self.lines.as_mut().and_then(|lines| lines.set_by(instruction)) {
            self.b.line = line;
        }
    }

    /// Takes a block's first line ahead of time, for its phis and for the loop that it heads.
    #[inline]
    pub fn note_first_line(&mut self, block: Block) {
        if let Some(lines) = &mut self.lines {
            let mut inside = instructions(&self.module.words[..block.terminator as usize], block.start as usize);
            self.b.line = inside.find_map(|instruction| lines.set_by(instruction)).unwrap_or(self.b.line);
        }
    }

    /// Counts work that is about to be done.
    #[inline]
    pub fn charge(&mut self, steps: usize) -> Result {
        self.work = self.work.saturating_add(steps);
        limits::WORK.check(self.work)
    }

    /// Counts a walk through a whole value.
    #[inline]
    pub fn charge_for(&mut self, ty: TypeId) -> Result {
        let parts = self.module[ty].parts as usize;
        limits::VALUE_PARTS.check(parts)?;
        self.charge(parts)
    }

    #[inline]
    pub fn check_size(&self) -> Result {
        limits::INSTRUCTIONS.check(self.b.func().value_count())
    }

    pub fn check_merge_work(&self) -> Result {
        limits::WORK.check(self.work + self.b.merge_work())
    }

    pub fn require_stage(&self, stage: Stage) -> Result {
        require!(self.shader.stage == stage, "only a {stage:?} shader has this instruction");
        Ok(())
    }
}
